"""Makes the patch of uncommitted work: all of it but private files and the lines that hold a secret."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from backstory.config import PATCH_BYTES
from backstory.formats.text import decode
from backstory.model import Checkout
from backstory.rules.paths import is_private
from backstory.workspace import files, uncommitted

Redact = Callable[[str], str]

# Each file is searched for secrets while an agent waits.
_LARGEST_FILE_BYTES = 1_000_000
_MOST_FILES = 1000
_MOST_NAMED = 100
_CONTEXT = 3


class Patch(NamedTuple):
    content: bytes | None
    left_out: list[str]
    """Each names a file, and says why it is missing in whole or in part."""


class _Line(NamedTuple):
    sign: bytes
    text: bytes
    """It has its line end, or git's remark that there is none."""
    is_secret: bool = False


def of(checkout: Checkout, private_globs: Iterable[str], redact: Redact) -> Patch:
    """Returns the changes since HEAD, for `git apply`."""
    contents: dict[str, bytes] = {}
    left_out, room = [], PATCH_BYTES
    for path in uncommitted.changes(checkout):
        if is_private(path, private_globs):
            left_out.append(f"{path} (a private file)")
        elif len(contents) >= _MOST_FILES:
            left_out.append(f"{path} (too many files)")
        elif not files.stamp(checkout.root / path):
            contents[path] = b""
        elif (content := files.read_bytes(checkout.root, path, min(room, _LARGEST_FILE_BYTES))) is None:
            left_out.append(f"{path} (too large, or no plain file)")
        else:
            contents[path] = content
            room -= len(content)
    sections = uncommitted.whole_diffs(checkout, list(contents))
    if sections is None:
        left_out += [f"{path} (git could not read it)" for path in contents]
    kept, room = [], PATCH_BYTES
    for path, section in sections or ():
        part, why = _cleared(section, contents[path], redact) if len(section) <= room else (b"", "too large")
        kept.append(part)
        room -= len(part)
        left_out += [f"{path} ({why})"] if why else []
    if len(left_out) > _MOST_NAMED:
        left_out[_MOST_NAMED:] = [f"and {len(left_out) - _MOST_NAMED} more"]
    return Patch(b"".join(kept) or None, left_out)


def _cleared(section: bytes, content: bytes, redact: Redact) -> tuple[bytes, str]:
    """Returns what may be kept of one file's diff, and why anything is missing."""
    header, is_text, body = section.partition(b"\n@@ ")
    if not is_text:
        text = decode(content).replace("\0", "")
        if b"\nGIT binary patch\n" not in section:
            return section, ""
        # The second half of a binary patch is the old content, which git needs only to undo it.
        forward = section.partition(b"\n\n")[0] + b"\n\n"
        return (forward, "") if redact(text) == text else (b"", "it holds a secret")
    found = re.findall(rb"(?m)^([-+ ])(.*\n(?:\\.*\n)?)", body.partition(b"\n")[2])
    lines = _marked([_Line(*pair) for pair in found], redact)
    if b"\ndeleted file mode " in header and any(line.is_secret for line in lines):
        return b"", "its deletion, since it held a secret"
    safe, missing = _without_secrets(lines)
    hunks = b"".join(_hunks(safe))
    numbers = ", ".join(map(str, missing[:10])) + (" and more" if len(missing) > 10 else "")
    why = f"the change at line {numbers}, for a secret in or beside it" if missing else ""
    return (header + b"\n" + hunks if hunks else b""), why


def _marked(lines: list[_Line], redact: Redact) -> list[_Line]:
    """Each side is redacted whole, since what gives a secret away can lie outside its hunk."""
    for other_side in (b"+", b"-"):
        rows = [row for row, line in enumerate(lines) if line.sign != other_side]
        texts = [lines[row].text.partition(b"\n")[0].decode(errors="replace").rstrip("\r") for row in rows]
        for row, before, after in zip(rows, texts, redact("\n".join(texts)).split("\n"), strict=False):
            if before != after:
                lines[row] = lines[row]._replace(is_secret=True)
    return lines


def _without_secrets(lines: list[_Line]) -> tuple[list[_Line], list[int]]:
    """Takes back the changes that cannot be told without a secret, and gives their line numbers."""
    runs = [list(run) for _, run in groupby(lines, lambda line: line.sign == b" ")]
    safe: list[_Line] = []
    missing, number = [], 1
    for run, following in zip(runs, [*runs[1:], []], strict=False):
        old = [line for line in run if line.sign != b"+"]
        new = [line for line in run if line.sign != b"-"]
        harmless = [line for line in new if not line.is_secret]
        if run[0].sign == b" ":
            safe += run
        # A hunk needs the line after it, or git puts it at the file's end.
        elif any(line.is_secret for line in old + following[:1]) or (new and not harmless):
            missing.append(number)
            safe += [line._replace(sign=b" ") for line in old]
        else:
            missing += [number + row for row, line in enumerate(new) if line.is_secret]
            safe += old + harmless
        number += len(new)
    return safe, missing


def _hunks(lines: list[_Line]) -> Iterator[bytes]:
    """Context stops short of a secret."""
    shown = [False] * len(lines)
    for row in (row for row, line in enumerate(lines) if line.sign != b" "):
        for step in (-1, 1):
            for near in range(row, row + step * (_CONTEXT + 1), step):
                if not 0 <= near < len(lines) or lines[near].is_secret:
                    break
                shown[near] = True
    old_start = new_start = 1
    for is_shown, rows in groupby(range(len(lines)), shown.__getitem__):
        run = [lines[row] for row in rows]
        old, new = (sum(line.sign != sign for line in run) for sign in (b"+", b"-"))
        if is_shown:
            yield b"@@ -%d,%d +%d,%d @@\n" % (old_start - (not old), old, new_start - (not new), new)
            yield from (line.sign + line.text for line in run)
        old_start, new_start = old_start + old, new_start + new


def restoring(save_id: int) -> str:
    """Without `--reject` git applies nothing once one file has survived, as new files do a hard reset."""
    return f"backstory saves {save_id} --patch | git apply --reject"
