"""Reads a project's files without leaving it, and writes files whole or not at all.

The readers treat a file that cannot be read like one that is missing.
"""

import os
import stat
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from backstory.config import DOCUMENT_BYTES
from backstory.errors import Refusal
from backstory.formats.text import decode, split_lines
from backstory.model import MINUTE

_DRAFTS = ".backstory-*.tmp"
_ABANDONED_AFTER = 10 * MINUTE


def default_home(environment: Mapping[str, str]) -> Path:
    """Returns the platform's user data folder, worked out here because hooks cannot afford platformdirs."""
    if chosen := environment.get("BACKSTORY_HOME"):
        return Path(chosen).expanduser().absolute()
    folders = {
        "win32": environment.get("LOCALAPPDATA") or "~/AppData/Local",
        "darwin": "~/Library/Application Support",
    }
    folder = folders.get(sys.platform) or environment.get("XDG_DATA_HOME") or "~/.local/share"
    return Path(folder).expanduser() / "backstory"


def relative(root: Path, path: Path | str) -> str | None:
    """Returns the path from the root with `/` and links resolved, or None if it leads out of the project."""
    try:
        return Path(os.path.realpath(root / path)).relative_to(root).as_posix()
    except (ValueError, OSError):
        return None


def read_bytes(root: Path, path: str, limit: int = DOCUMENT_BYTES) -> bytes | None:
    """Returns None unless it is a regular file inside the project, of at most `limit` bytes."""
    inside = relative(root, path)
    if inside is None:
        return None
    try:
        found = (root / inside).stat()
        return (
            (root / inside).read_bytes() if stat.S_ISREG(found.st_mode) and found.st_size <= limit else None
        )
    except OSError:
        return None


def read_lines(root: Path, path: str) -> list[str] | None:
    """Returns lines as an editor shows them, with an empty one after a final line end.

    Binary files give None.
    """
    data = read_bytes(root, path)
    text = None if data is None else decode(data)
    return None if text is None or "\0" in text else split_lines(text)


def read_inside(root: Path, path: str) -> str:
    """Returns the text of a project's file, which is empty where `read_bytes` gives none."""
    return decode(read_bytes(root, path) or b"")


def read_text(path: Path) -> str:
    """Reads a small file of Backstory's or git's. The text is empty if it cannot be read."""
    try:
        return decode(path.read_bytes()) if path.is_file() else ""
    except (OSError, ValueError):
        return ""


def stamp(path: Path) -> str:
    """The stamp changes when the file does, and is empty if there is none."""
    try:
        found = path.stat()
    except (OSError, ValueError):
        return ""
    return f"{found.st_mtime_ns}:{found.st_size}:{found.st_ino}"


def write_atomically(path: Path, content: str | bytes, *, private: bool = True) -> None:
    """Keeps a file's permissions and a symlink's place. A new `private` file is its owner's alone."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(_DRAFTS.replace("*", os.urandom(6).hex()))
    try:
        make_folder(target.parent, private=private)
        draft.touch(mode=0o600 if private else 0o666, exist_ok=False)
        try:
            with draft.open("wb") as file:
                file.write(content.encode(errors="replace") if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
        if not private:  # Backstory's own folders are swept with each backup.
            remove_abandoned(target.parent.glob(_DRAFTS))
    except OSError as error:
        raise Refusal(f"Cannot write {path}: {error.strerror}") from error


def replace(draft: Path, target: Path) -> None:
    """Windows refuses for as long as another program, such as a virus scanner, has the target open."""
    for seconds in (0.01, 0.05, 0.2):
        try:
            draft.replace(target)
        except PermissionError:
            time.sleep(seconds)
        else:
            return
    draft.replace(target)


def drafts_in(folder: Path) -> list[Path]:
    """Lists what `write_atomically` left behind when its process was killed."""
    return list(folder.rglob(_DRAFTS))


def remove_abandoned(drafts: Iterable[Path]) -> None:
    for draft in drafts:
        with suppress(OSError):
            if abs(time.time() - draft.stat().st_mtime) >= _ABANDONED_AFTER:
                draft.unlink()


def make_folder(folder: Path, *, private: bool = True) -> None:
    if not folder.is_dir():
        make_folder(folder.parent, private=private)
        folder.mkdir(mode=0o700 if private else 0o777, exist_ok=True)


def names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except (OSError, ValueError):
        return []


def size_of(path: Path | str) -> int:
    """Returns 0 for anything but a regular file."""
    try:
        return os.path.getsize(path) if os.path.isfile(path) else 0
    except OSError:
        return 0


def tail_of(path: Path | str, most_bytes: int) -> bytes:
    if not (size := size_of(path)):
        return b""
    try:
        with open(path, "rb") as file:
            file.seek(max(0, size - most_bytes))
            return file.read(most_bytes)
    except OSError:
        return b""


_COARSEST_FILE_TIME = 2.0


def file_time() -> float:
    """Returns a moment that every later change to a file comes after. Files go by the real clock."""
    return time.time() - _COARSEST_FILE_TIME


def written_at(path: Path) -> float:
    """Returns 0 if there is no such file."""
    try:
        return path.stat().st_mtime
    except (OSError, ValueError):
        return 0.0


def touched_since(root: Path, paths: Iterable[str], moment: float) -> list[str]:
    def is_touched(path: str) -> bool:
        try:
            found = os.stat(os.path.join(root, path))
        except (OSError, ValueError):
            return False
        return max(found.st_mtime, found.st_ctime) >= moment

    return list(filter(is_touched, paths))
