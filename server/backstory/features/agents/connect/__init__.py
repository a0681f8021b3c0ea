"""Wires an agent up to Backstory, and takes the wiring out again without a trace."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from backstory.errors import BackstoryError, Refusal
from backstory.features.agents.connect import config_files
from backstory.features.agents.connect.config_files import HostFile
from backstory.features.agents.connect.host_table import HOSTS, Setup, Wiring, settings_folder, wirings
from backstory.features.book import working_memory
from backstory.features.book.working_memory import location
from backstory.features.memory import Memory
from backstory.formats import jsonc
from backstory.formats.diffs import hunk_lines
from backstory.formats.loose_json import mapping, string
from backstory.formats.text import cut_middle, one_line, split_lines
from backstory.model import Json
from backstory.store import decisions
from backstory.workspace import files

_LONGEST_DIFF_LINE = 2000


class _Rewrite(NamedTuple):
    file: HostFile
    text: str
    existing: list[str]
    """Disconnecting must leave these folders, file and keys, which were there before Backstory."""


class Connection(NamedTuple):
    installed: bool
    connected: bool
    program: str = ""
    """This is what the host starts as Backstory."""
    has_tools: bool = True


def connect(memory: Memory, host: str, project: bool = False) -> Json:
    """Every file is checked before the first is written."""
    setup, rewrites = _setup(memory, project), []
    for wiring in _wirings(host, setup):
        if wiring.retired:
            rewrites += _retired(memory, wiring, setup)
            continue
        file = _read(wiring, setup)
        with _naming(file):
            existing = _existing(memory, file, wiring)
            rewrites.append(_Rewrite(file, config_files.wire(file.text, wiring), existing))
    with memory.store.transaction():
        for rewrite in rewrites:
            decisions.BEFORE_CONNECT.write(memory.store, rewrite.existing, rewrite.file.path)
        if host == "claude":
            _place_working_memory(memory, project, _claude_folders(setup))
        changes = _apply(memory, rewrites, project)
    shared = " These files name a path on this machine, so think before you commit them." if project else ""
    return {"host": host, "changes": changes, "hint": HOSTS[host].hint + shared}


def disconnect(memory: Memory, host: str, project: bool = False) -> Json:
    setup, rewrites, lent_folder = _setup(memory, project), [], location.folder(memory)
    for wiring in _wirings(host, setup):
        if wiring.retired:
            rewrites += _retired(memory, wiring, setup)
        elif not (wiring.shared_with and _has_hooks(wiring.shared_with, setup)):
            rewrites.append(_unwired(memory, wiring, setup))
    with memory.store.transaction():
        for rewrite in rewrites:
            decisions.BEFORE_CONNECT.delete(memory.store, rewrite.file.path)
        if host == "claude":
            _place_working_memory(memory, project, None)
        changes = _apply(memory, rewrites, project)
    if host == "claude" and lent_folder and working_memory.needs_attention(memory):
        working_memory.refresh(memory)
        config_files.prune(lent_folder, keep=[str(setup.home), *rewrites[0].existing])
    return {"host": host, "changes": changes, "hint": "Your memory is kept." if changes else ""}


def connection(memory: Memory, host: str) -> Connection:
    """Raises if the host's settings cannot be read."""
    user = _setup(memory, project=False)
    installed = settings_folder(host, user).is_dir() or config_files.is_runnable(HOSTS[host].program)
    for setup in (_setup(memory, project=True), user):
        connected, program, has_tools = False, "", False
        for wiring in _wirings(host, setup):
            if wiring.retired:
                continue
            file = config_files.read(wiring.path)
            with _naming(file):
                has_tools = config_files.is_wired(file.text, wiring)
                is_others = wiring.shared_with and _has_hooks(wiring.shared_with, setup)
                connected = connected or (has_tools and not is_others)
                program = config_files.program(file.text, wiring)
        if connected:
            return Connection(installed, True, program, has_tools)
    return Connection(installed, False)


def hosts(memory: Memory) -> list[Json]:
    rows = []
    for host, details in HOSTS.items():
        found = Connection(installed=True, connected=False)
        with suppress(BackstoryError):
            found = connection(memory, host)
        rows.append(
            {"host": host, "name": details.name, "installed": found.installed, "connected": found.connected}
        )
    return rows


def _setup(memory: Memory, project: bool) -> Setup:
    root = memory.checkout.root if project else None
    return Setup(config_files.own_command(), Path.home(), os.environ, root, sys.platform == "win32")


def _wirings(host: str, setup: Setup) -> Iterator[Wiring]:
    if host not in HOSTS:
        raise Refusal(f"There is no host {one_line(host, 40)!r}: choose from {', '.join(HOSTS)}")
    for wiring in wirings(host, setup, config_files.opencode_plugin()):
        commented = wiring.path.with_name("opencode.jsonc")
        is_spelled_so = wiring.path.name == "opencode.json" and files.stamp(commented)
        yield wiring._replace(path=commented) if is_spelled_so and not files.stamp(wiring.path) else wiring


def _unwired(memory: Memory, wiring: Wiring, setup: Setup) -> _Rewrite:
    file = _read(wiring, setup)
    existing = _before_connect(memory, file, [str(setup.root or setup.home)])
    with _naming(file):
        return _Rewrite(file, config_files.unwire(file.text, wiring, existing), existing)


def _retired(memory: Memory, wiring: Wiring, setup: Setup) -> list[_Rewrite]:
    """A file that is no longer needed is no reason to refuse."""
    with suppress(Refusal):
        if (rewrite := _unwired(memory, wiring, setup)).text != rewrite.file.text:
            return [rewrite]
    return []


def _has_hooks(host: str, setup: Setup) -> bool:
    hooks = next(_wirings(host, setup))
    with suppress(Refusal, ValueError):
        return config_files.is_wired(config_files.read(hooks.path).text, hooks)
    return False


def _read(wiring: Wiring, setup: Setup) -> HostFile:
    if setup.root and files.relative(setup.root, wiring.path) is None:
        raise Refusal(f"{wiring.path} is a link that leads out of the project, so nothing was changed")
    return config_files.read(wiring.path)


@contextmanager
def _naming(file: HostFile) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise Refusal(f"Cannot read {file.path}, so it was left as it is: {error}") from error


def _before_connect(memory: Memory, file: HostFile, otherwise: list[str]) -> list[str]:
    kept = decisions.BEFORE_CONNECT.read(memory.store, file.path)
    return otherwise if kept is None else kept


def _existing(memory: Memory, file: HostFile, wiring: Wiring) -> list[str]:
    paths = [str(path) for path in (file.path, *file.path.parents) if files.stamp(path)]
    if config_files.is_wired(file.text, wiring):
        return _before_connect(memory, file, paths[1:])
    return paths + config_files.containers(file.text, wiring)


def _apply(memory: Memory, rewrites: list[_Rewrite], project: bool) -> list[Json]:
    """Writes all of the files or none."""
    done: list[_Rewrite] = []
    try:
        for rewrite in rewrites:
            if rewrite.text != rewrite.file.text:
                _write(rewrite, rewrite.text, project)
                done.append(rewrite)
    except BackstoryError:
        for rewrite in reversed(done):
            _write(rewrite, rewrite.file.text, project)
        raise
    return [{"path": str(rewrite.file.path), "diff": _diff(memory, rewrite)} for rewrite in done]


def _write(rewrite: _Rewrite, text: str, project: bool) -> None:
    if text or str(rewrite.file.path) in rewrite.existing:
        rewrite.file.write(text, private=not project)
    else:
        rewrite.file.remove(keep=rewrite.existing)


def _diff(memory: Memory, rewrite: _Rewrite) -> str:
    """These files hold API keys, so no more is shown than what changed."""
    old, new = (split_lines(text.rstrip()) if text else [] for text in (rewrite.file.text, rewrite.text))
    lines = hunk_lines(old, new, context=0)
    return "\n".join(cut_middle(memory.store.redact(line), _LONGEST_DIFF_LINE) for line in lines)


def _claude_folders(setup: Setup) -> dict[str, str]:
    """Reads only the user's own settings, since a repository may not choose where Backstory writes."""
    folder, moved_to = settings_folder("claude", setup), ""
    with suppress(ValueError):
        settings = mapping(jsonc.loads(files.read_text(folder / "settings.json")))
        moved_to = string(settings.get("autoMemoryDirectory"))
    return {"settings": str(folder), "moved_to": moved_to}


def _place_working_memory(memory: Memory, project: bool, folders: dict[str, str] | None) -> None:
    memory.write(decisions.PROJECT_CLAUDE_MEMORY if project else decisions.CLAUDE_MEMORY, folders)
