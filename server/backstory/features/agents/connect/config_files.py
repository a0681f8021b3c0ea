"""Reads and writes a host's configuration files, and changes only Backstory's entries in them.

A function that is given a text which it cannot read raises ValueError.
"""

import os
import re
import shutil
import stat
import sys
import tomllib
from collections.abc import Collection
from contextlib import suppress
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any, NamedTuple

from backstory.errors import Refusal
from backstory.features.agents.connect.host_table import SERVER, Wiring, is_our_hook
from backstory.formats import jsonc
from backstory.formats.loose_json import string
from backstory.formats.text import detect_encoding
from backstory.model import Json
from backstory.workspace import files

SCRIPT_MARK = "Written by `backstory connect`"


def is_wired(text: str, wiring: Wiring) -> bool:
    if wiring.script is not None:
        return SCRIPT_MARK in text
    settings = _read(text, wiring)
    hooks = _part(settings, "hooks", dict) if wiring.hooks else {}
    return bool(_our_hooks(hooks)) or SERVER in _part(settings, wiring.servers_key, dict)


def program(text: str, wiring: Wiring) -> str:
    """Returns the executable that the file's server entry starts, if it has one."""
    if not wiring.server:
        return ""
    command = _part(_part(_read(text, wiring), wiring.servers_key, dict), SERVER, dict).get("command")
    return string(command[0] if isinstance(command, list) and command else command)


def containers(text: str, wiring: Wiring) -> list[str]:
    """Lists the keys that `wire` would create but that are there already, and so must outlast `unwire`."""
    if wiring.script is not None:
        return []
    settings = _read(text, wiring)
    events = _part(settings, "hooks", dict) if wiring.hooks else {}
    top = [key for key in ("version", "hooks", wiring.servers_key) if key in settings]
    braces = [] if jsonc.is_blank(text) else ["{}"]
    return braces + top + [event for event in wiring.hooks if event in events]


def wire(text: str, wiring: Wiring) -> str:
    if wiring.script is not None:
        if text.strip() and SCRIPT_MARK not in text:
            raise ValueError("it was not written by Backstory")
        return wiring.script
    if _is_toml(wiring):
        return _wire_toml(text, wiring)
    if jsonc.is_blank(text):
        text += "\n{}\n" if text.strip() else "{}\n"
    if wiring.versioned:
        text = _ensure(text, wiring, "version", 1)
    if wiring.hooks:
        text = _wire_hooks(_ensure(text, wiring, "hooks", {}), wiring)
    if wiring.server:
        text = _ensure(text, wiring, wiring.servers_key, {})
        servers = _part(_read(text, wiring), wiring.servers_key, dict)
        # Keys that the user added to the entry, such as `env`, stay.
        server = _part(servers, SERVER, dict) | wiring.server
        if server != servers.get(SERVER):
            text = jsonc.put(text, (wiring.servers_key, SERVER), server)
    return text


def unwire(text: str, wiring: Wiring, keep: Collection[str]) -> str:
    """Containers that this empties go too, unless they are in `keep`."""
    if not is_wired(text, wiring):
        return text
    if wiring.script is not None:
        return ""
    if _is_toml(wiring):
        return _unwire_toml(text, wiring)
    if wiring.hooks:
        text = _remove_hooks(text, wiring, keep)
    if SERVER in _part(_read(text, wiring), wiring.servers_key, dict):
        text = jsonc.remove(text, (wiring.servers_key, SERVER))
    for key in ("hooks" if wiring.hooks else "", wiring.servers_key):
        if _read(text, wiring).get(key) == {} and key not in keep:
            text = jsonc.remove(text, (key,))
    # Hooks that others have added since need the version too.
    if wiring.versioned and "version" not in keep and ("hooks" in keep or "hooks" not in _read(text, wiring)):
        text = jsonc.remove(text, ("version",))
    if "{}" not in keep and text.endswith("{}\n") and not _read(text, wiring):
        text = text.removesuffix("{}\n").removesuffix("\n")
    return text


def _wire_hooks(text: str, wiring: Wiring) -> str:
    hooks = _part(_read(text, wiring), "hooks", dict)
    missing = [event for event, entry in wiring.hooks.items() if entry not in _part(hooks, event, list)]
    if not missing and len(_our_hooks(hooks)) == len(wiring.hooks):
        return text
    text = _remove_hooks(text, wiring, keep=wiring.hooks)
    hooks = _read(text, wiring)["hooks"]
    for event, entry in wiring.hooks.items():
        if hooks.get(event) is None:
            text = jsonc.put(text, ("hooks", event), [entry])
        else:
            text = jsonc.put(text, ("hooks", event, len(hooks[event])), entry)
    return text


def _remove_hooks(text: str, wiring: Wiring, keep: Collection[str]) -> str:
    found = _our_hooks(_part(_read(text, wiring), "hooks", dict))
    # They go from the back, so that the indexes of the rest hold.
    for keys in reversed(found):
        text = jsonc.remove(text, ("hooks", *keys))
    hooks = _part(_read(text, wiring), "hooks", dict)
    for event in {keys[0] for keys in found}:
        if not hooks[event] and event not in keep:
            text = jsonc.remove(text, ("hooks", event))
    return text


def _our_hooks(hooks: Json) -> list[tuple[Any, ...]]:
    """Finds the keys of our entries: a whole group, or only our handler where others share the group."""
    found: list[tuple[Any, ...]] = []
    for event, entries in hooks.items():
        for index, entry in enumerate(entries if isinstance(entries, list) else []):
            group = entry.get("hooks") if isinstance(entry, dict) else None
            handlers = group if isinstance(group, list) else [entry]
            ours = [place for place, handler in enumerate(handlers) if is_our_hook(handler)]
            if ours and len(ours) == len(handlers):
                found.append((event, index))
            else:
                found += [(event, index, "hooks", place) for place in ours]
    return found


def _wire_toml(text: str, wiring: Wiring) -> str:
    servers = _part(_read(text, wiring), wiring.servers_key, dict)
    server = wiring.server or {}
    if SERVER not in servers:
        appended = text + _toml_block(text, wiring.servers_key, server)
        try:
            tomllib.loads(appended)
            return appended
        except tomllib.TOMLDecodeError:
            pass  # An inline table cannot be extended from outside.
    import tomlkit  # It is slow to load, and every command loads this module.

    document: Any = tomlkit.parse(text)
    entry = document[wiring.servers_key].setdefault(SERVER, tomlkit.inline_table())
    entry.update(
        {key: value for key, value in server.items() if _part(servers, SERVER, dict).get(key) != value}
    )
    return tomlkit.dumps(document)


def _unwire_toml(text: str, wiring: Wiring) -> str:
    """Works by lines where it can, since tomlkit drops the comments that follow a table along with it."""
    expected = _read(text, wiring)
    del expected[wiring.servers_key][SERVER]
    block = rf"(?m)(?:\r?\n)?^\[{wiring.servers_key}\.{SERVER}(?:\..*)?\]\r?\n(?:[\w\"].*\n?)*"
    cut = re.sub(block, "", text)
    try:
        if {wiring.servers_key: {}} | tomllib.loads(cut) == expected:
            return cut
    except tomllib.TOMLDecodeError:
        pass
    import tomlkit

    document: Any = tomlkit.parse(text)
    del document[wiring.servers_key][SERVER]
    return tomlkit.dumps(document)


def _toml_block(text: str, key: str, server: Json) -> str:
    import tomlkit

    block = ("\n" if text else "") + tomlkit.dumps({key: {SERVER: server}})
    return block.replace("\n", "\r\n") if "\r\n" in text else block


def _ensure(text: str, wiring: Wiring, key: str, value: Any) -> str:
    return text if _read(text, wiring).get(key) is not None else jsonc.put(text, (key,), value)


def _read(text: str, wiring: Wiring) -> Json:
    if _is_toml(wiring):
        return tomllib.loads(text)
    settings = {} if jsonc.is_blank(text) else jsonc.loads(text)
    if not isinstance(settings, dict):
        raise ValueError("it does not hold a JSON object")
    return settings


def _part(settings: Json, key: str, kind: type) -> Any:
    value = settings.get(key)
    if value is not None and not isinstance(value, kind):
        raise ValueError(f'"{key}" is not {"a list" if kind is list else "an object"}')
    return value or kind()


def _is_toml(wiring: Wiring) -> bool:
    return wiring.path.suffix == ".toml"


class HostFile(NamedTuple):
    """Its text keeps the line ends, and is written back in the encoding that it came in."""

    path: Path
    text: str = ""
    exists: bool = False
    mark: bytes = b""
    encoding: str = "utf-8"

    def write(self, text: str, *, private: bool) -> None:
        if self.exists and not self.path.stat().st_mode & stat.S_IWUSR:
            raise Refusal(f"Cannot write {self.path}: it is read-only")
        content = self.mark + text.encode(self.encoding, "surrogateescape")
        files.write_atomically(self.path, content, private=private)

    def remove(self, keep: Collection[str]) -> None:
        target = Path(os.path.realpath(self.path)) if self.path.is_symlink() else self.path
        try:
            target.unlink(missing_ok=True)
        except OSError as error:
            raise Refusal(f"Cannot remove {self.path}: {error.strerror}") from error
        prune(self.path.parent, keep)


def prune(innermost: Path, keep: Collection[str]) -> None:
    """Removes empty folders, upwards, until the first that is in `keep`."""
    with suppress(OSError):
        for folder in (innermost, *innermost.parents):
            if str(folder) in keep:
                break
            with suppress(FileNotFoundError):
                folder.rmdir()


def read(path: Path) -> HostFile:
    try:
        data = path.read_bytes()
        mark, encoding = detect_encoding(data)
        encoding = "utf-8" if encoding == "cp1252" else encoding
        return HostFile(path, data[len(mark) :].decode(encoding, "surrogateescape"), True, mark, encoding)
    except FileNotFoundError:
        return HostFile(path)
    except (OSError, UnicodeError) as error:
        raise Refusal(f"Cannot read {path}: {getattr(error, 'strerror', error)}") from error


def own_command() -> list[str]:
    """Returns an absolute path, as agents started from a desktop lack the shell's PATH.

    Links stay unresolved: the one that pipx, uv or Homebrew puts on PATH outlasts what it points to.
    """
    script = _program("backstory", [str(Path(sys.executable).parent)])
    on_path = _program("backstory", os.get_exec_path())
    if on_path and any(
        own and os.path.exists(own) and os.path.samefile(on_path, own) for own in (script, sys.argv[0])
    ):
        return [os.path.abspath(on_path)]
    # Without -P, a repository with a folder named `backstory` would be run in its place.
    return [script] if script else [sys.executable, "-P", "-m", "backstory"]


def is_runnable(program: str) -> bool:
    return _program(program, os.get_exec_path()) is not None


def _program(name: str, folders: list[str]) -> str | None:
    """Given a bare name, `shutil.which` on Windows looks in the working folder first, whoever's that is."""
    endings = os.environ.get("PATHEXT", ".EXE").lower().split(";") if sys.platform == "win32" else []
    spellings = [name] if name.lower().endswith(tuple(endings)) else [name + end for end in endings or [""]]
    places = (os.path.join(folder, each) for folder in folders if os.path.isabs(folder) for each in spellings)
    return next(filter(None, map(shutil.which, places)), None)


def opencode_plugin() -> str:
    return package_files(__package__).joinpath("opencode.js").read_text(encoding="utf-8")
