"""Reads and writes the branch of a git remote that carries a person's memory.

Its local copy lasts for one exchange only.
"""

import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from backstory.errors import BackstoryError, Refusal
from backstory.formats.text import one_line
from backstory.model import HOUR
from backstory.workspace import files, git

BRANCH = "backstory-sync"

_REF = f"refs/heads/{BRANCH}"
_NO_SUCH_BRANCH = 2
_CAUSES = {
    "Host key verification": "SSH does not know this host yet. Connect to it once in a terminal",
    r"Authentication failed|could not read (?:Username|Password)|Permission denied \(|error: 40[13]": (
        "it did not let you in. Check that git can push there from a terminal"
    ),
    "(?i)does not appear to be a git repository|repository (?:'.*' )?not found": (
        "there is no git repository there, or none that you may see"
    ),
    "(?i)could not resolve|(?:failed to|couldn't) connect|connection (?:refused|timed out)|unreachable": (
        "it cannot be reached. Check the address and your network"
    ),
    r"\[remote rejected\]": "it refused the push. Nothing is lost, and the next sync tries again",
}
# The user's credentials and transports apply; their hooks, signing and conversions are for their code.
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.symlinks": "false",
    "protocol.ext.allow": "never",
    "commit.gpgSign": "false",
    "push.gpgSign": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "user.name": "Backstory",
    "user.email": "backstory@localhost",
}


def checked_url(url: str, folder: Path) -> str:
    """A relative path is taken from `folder`."""
    url = url.strip()
    if not url or re.search(r"^-|^(?:ext|fd)::|[\x00-\x1f]", url, re.IGNORECASE):
        raise Refusal("That is not a git remote: give a URL, or the path of a repository")
    is_address = re.match(r"[^/\\:]{2,}:", url)
    return url if is_address else os.path.abspath(folder / os.path.expanduser(url))


def without_credentials(url: str) -> str:
    """An SSH user's name stays, being no secret. Over HTTP the name is often the token."""
    if found := re.fullmatch(r"(.*?(\w+)://)(?:(.*)@)?([^?#]*).*", url):
        start, scheme, user, rest = found.groups()
        if scheme.lower() != "file":
            return f"{start}{user.partition(':')[0]}@{rest}" if user and "ssh" in scheme else start + rest
    return url


def clear_leftovers(parent: Path, older_than: float = HOUR) -> None:
    """Removes the copies of exchanges that were killed."""
    for folder in parent.glob("*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime >= older_than:
                for file in filter(Path.is_file, folder.glob(".git/objects/*/*")):
                    file.chmod(0o600)  # Git makes them read-only, and Windows then refuses to delete them.
                shutil.rmtree(folder)


@contextmanager
def copy_of(url: str, parent: Path, *, may_ask: bool) -> Iterator["Branch"]:
    try:
        files.make_folder(parent)
        clear_leftovers(parent)
        with TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as folder:
            yield Branch(url, Path(folder), may_ask)
    except OSError as error:
        raise Refusal(f"Cannot work in {parent}: {error.strerror}") from error


class Branch:
    def __init__(self, url: str, folder: Path, may_ask: bool) -> None:
        self._url, self._folder = url, folder
        self._environment = {} if may_ask else {"GIT_TERMINAL_PROMPT": "0"}
        # `forget` may remove the copy at any time, and git must not then find a repository above it.
        self._environment["GIT_CEILING_DIRECTORIES"] = str(folder.parent)
        self._settings = _SETTINGS | (git.without_commands(folder) or {})
        self._must("init", "-q", "--template=")
        files.write_atomically(
            folder / ".git/info/attributes", "* -text -filter -ident !working-tree-encoding\n"
        )
        self._tip = self._remote_tip()
        self._fetch()

    def files(self) -> Iterator[tuple[str, str, bytes]]:
        """Returns the stream, name and content of each."""
        for file in sorted(self._folder.glob("streams/*/*.jsonl")):
            if file.is_file():
                yield file.parent.name, file.name, file.read_bytes()

    def add(self, stream: str, new: Iterable[tuple[str, bytes]]) -> None:
        """Files are only ever added, so a push that another machine overtook is simply made again."""
        new = list(new)
        while new:
            for name, content in new:
                files.write_atomically(self._folder / "streams" / stream / name, content)
            self._must("add", "--force", "--ignore-removal", "streams")
            self._must("commit", "-q", "--allow-empty", "-m", f"Add to {stream}")
            status, _, errors = self._git("push", "-q", "--", self._url, f"HEAD:{_REF}")
            if status == 0:
                return
            before, self._tip = self._tip, self._remote_tip()
            if self._tip in (before, None):
                raise self._failure("push", errors)
            self._fetch()

    def _remote_tip(self) -> bytes | None:
        status, output, errors = self._git("ls-remote", "--exit-code", "--", self._url, _REF)
        if status not in (0, _NO_SUCH_BRANCH):
            raise self._failure("ls-remote", errors)
        return output or None

    def _fetch(self) -> None:
        if self._tip:
            options = ("-q", "--depth=1", "--no-tags", "--no-write-fetch-head")
            self._must("fetch", *options, "--", self._url, f"+{_REF}:refs/fetched")
            self._must("reset", "-q", "--hard", "refs/fetched")

    def _must(self, *arguments: str) -> None:
        status, _, errors = self._git(*arguments)
        if status:
            raise self._failure(arguments[0], errors)

    def _git(self, *arguments: str) -> tuple[int, bytes, str]:
        settings = [part for key, value in self._settings.items() for part in ("-c", f"{key}={value}")]
        # It is named so that git never looks for a repository further up, should this one be cleared away.
        return git.execute(self._folder, ["--git-dir=.git", *settings, *arguments], self._environment)

    def _failure(self, step: str, errors: str) -> BackstoryError:
        said = re.sub(r"\w+://[^\s'\"]+", lambda found: without_credentials(found[0]), errors)
        cause = next((cause for words, cause in _CAUSES.items() if re.search(words, said)), None)
        if not cause:
            first = re.sub(r"(?m)^(?:fatal|error|remote): ", "", said.partition("\n\n")[0])
            cause = f"git {step} says “{one_line(first, 300)}”"
        return Refusal(f"Sync with {without_credentials(self._url)} stopped: {cause}")
