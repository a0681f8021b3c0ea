"""Replaces a file that people edit too, without losing what they write at that very moment.

No check before a rename can see an edit that comes after it. So the old file is set aside instead of
deleted, and looked at afterwards.
"""

import os
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from backstory.errors import Refusal
from backstory.workspace import files

_ASIDE = ".backstory-replaced-*.tmp"
_CURRENT_FOLDER, _EXCHANGE = -100, 2
# A program that opened the file just before it was replaced has this long to write.
_GRACE_SECONDS = 0.05
_MOST_ROUNDS = 100


def swap(path: Path, content: bytes, *, private: bool = True) -> tuple[str, Path | None]:
    """Returns the stamp of the new file, and where the old one now lies, if there was one."""
    target = Path(os.path.realpath(path))
    draft, aside = (target.with_name(_ASIDE.replace("*", os.urandom(6).hex())) for _ in range(2))
    files.write_atomically(draft, content, private=private)
    stamp = files.stamp(draft)
    try:
        if target.is_file():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
            if _exchange(draft, target):
                return stamp, draft
            # Windows refuses this while a program holds the file, and then could not remove the link either.
            files.replace(target, target)
            with suppress(OSError):
                os.link(target, aside)
        files.replace(draft, target)
    except OSError as error:
        for leftover in (draft, aside):
            with suppress(OSError):
                leftover.unlink()
        raise Refusal(f"Cannot write {path}: {error.strerror}") from error
    return stamp, aside if aside.exists() else None


def set_aside(path: Path) -> list[Path]:
    """Lists what `swap` has left beside the file, oldest first."""
    return sorted(Path(os.path.realpath(path)).parent.glob(_ASIDE), key=files.written_at)


def content_of(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def blank(aside: Path, length: int) -> None:
    """Wipes what has been read. Shortening the file would also wipe what is being added to it."""
    with suppress(OSError), aside.open("r+b") as file:
        file.write(b"\n" * length)


def edit(path: Path, change: Callable[[bytes], bytes]) -> bool:
    """Applies a change that does nothing the second time, and says whether it had to write."""
    missed: tuple[bytes, bytes] | None = None
    asides: list[Path] = []
    for _ in range(_MOST_ROUNDS):
        if not (current := content_of(path)):
            time.sleep(_GRACE_SECONDS)  # An editor may have emptied it in order to save.
            current = content_of(path)
        wanted = change(_with_edits(current, *missed) if missed else current)
        if wanted == current:
            for each in asides:
                with suppress(OSError):
                    each.unlink()
            return bool(asides or missed)
        _, aside = swap(path, wanted, private=False)
        time.sleep(_GRACE_SECONDS)
        asides += [aside] if aside else []
        missed = current, content_of(aside) if aside else current
    kept = f", and its earlier text is in {asides[-1].name}" if asides else ""
    raise Refusal(f"Another program keeps writing {path.name}{kept}")


def _with_edits(current: bytes, before: bytes, after: bytes) -> bytes:
    """Repeats in `current` what turned `before` into `after`. Lines that either has gained all stay."""
    from difflib import SequenceMatcher

    base = before.splitlines(keepends=True)
    dropped: set[int] = set()
    added: dict[int, list[list[bytes]]] = {}
    for side in (after, current) if after != before else (current,):
        lines = side.splitlines(keepends=True)
        for tag, start, stop, first, last in SequenceMatcher(None, base, lines, False).get_opcodes():
            if tag != "equal":
                dropped.update(range(start, stop))
                if lines[first:last] not in added.setdefault(start, []):
                    added[start].append(lines[first:last])
    merged: list[bytes] = []
    for row in range(len(base) + 1):
        merged += (line for block in added.get(row, ()) for line in block)
        merged += [] if row in dropped else base[row : row + 1]
    return b"".join(merged)


def _exchange(one: Path, other: Path) -> bool:
    """Linux and macOS swap two names in one step, which also catches an editor that saves by renaming."""
    with suppress(ImportError, AttributeError, OSError):
        import ctypes

        first, second = os.fsencode(one), os.fsencode(other)
        if sys.platform == "darwin":
            return not ctypes.CDLL(None).renamex_np(first, second, _EXCHANGE)
        if sys.platform == "linux":
            return not ctypes.CDLL(None).renameat2(_CURRENT_FOLDER, first, _CURRENT_FOLDER, second, _EXCHANGE)
    return False
