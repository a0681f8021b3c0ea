"""Compares texts line by line, and reads and writes unified diffs.

The libraries load on use, because agents' hooks import this module and never need them.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Hunk(NamedTuple):
    """Holds a piece of a unified diff, whose lines each open with a space, `-` or `+`."""

    start: int
    """This is its first line in the new file, or 0 where that is unknown."""
    lines: list[str]


class Replacement(NamedTuple):
    """Holds lines that replaced others, without context. `line` is 0 where the diff did not say."""

    path: str
    line: int
    removed: tuple[str, ...]
    added: tuple[str, ...]
    above: str | None = None


def one_hunk(before: Sequence[str], after: Sequence[str]) -> Hunk:
    """Marks all between the first and the last difference as changed, which needs no library."""
    shorter = min(len(before), len(after))
    head = tail = 0
    while head < shorter and before[head] == after[head]:
        head += 1
    while tail < shorter - head and before[-1 - tail] == after[-1 - tail]:
        tail += 1
    parts = (
        (" ", after[:head]),
        ("-", before[head : len(before) - tail]),
        ("+", after[head : len(after) - tail]),
        (" ", after[len(after) - tail :]),
    )
    return Hunk(0, [mark + line for mark, lines in parts for line in lines])


def hunk_lines(before: Sequence[str], after: Sequence[str], *, context: int) -> list[str]:
    """Returns a unified diff without the two lines that name the files."""
    from difflib import unified_diff

    return list(unified_diff(before, after, n=context, lineterm=""))[2:]


def changed_lines(diff: str) -> str:
    """Keeps only the lines that a unified diff removes or adds."""
    return "\n".join(re.findall(r"(?m)^(?!\+\+\+ |--- )[+-].*", diff))


def code_diff(old: str, new: str) -> str:
    """Returns a diff for people to read, without line numbers and blind to how deep each side is indented."""
    from textwrap import dedent

    before, after = (dedent(code).split("\n") if code else [] for code in (old, new))
    lines = hunk_lines(before, after, context=2)[1:]
    return "\n".join(" …" if line.startswith("@@") else line for line in lines)


def replacements_between(path: str, before: Sequence[str], after: Sequence[str]) -> list[Replacement]:
    from difflib import SequenceMatcher

    if before[-1:] == after[-1:] == [""]:
        # In a long file the matcher passes over blank lines, and would take this one for changed.
        before, after = before[:-1], after[:-1]
    return [
        Replacement(
            path,
            start + 1,
            tuple(before[start:end]),
            tuple(after[first:last]),
            before[start - 1] if start else None,
        )
        for tag, start, end, first, last in SequenceMatcher(None, before, after).get_opcodes()
        if tag != "equal"
    ]


def replacements_in(path: str, diff: str) -> Iterator[Replacement]:
    """Reads a unified diff of one file, with or without its headers."""
    line = 0
    found = Replacement(path, line, (), ())
    for text in [*re.sub(r"\A--- .*\n\+\+\+ .*\n(?=@@)", "", diff).split("\n"), " "]:
        if text.startswith("-"):
            found = found._replace(removed=(*found.removed, text[1:]))
        elif text.startswith("+"):
            found = found._replace(added=(*found.added, text[1:]))
        elif not text.startswith("\\"):
            if found.removed != found.added:
                yield found
            header = re.match(r"@@ -(\d{1,9})", text)
            line = int(header[1]) if header else line and line + len(found.removed) + 1
            found = Replacement(path, line, (), (), text[1:] if text.startswith(" ") else None)
