"""Unified diffs. Their libraries load on use, because agents' hooks import this module and never show one."""

from collections.abc import Sequence


def hunk_lines(before: Sequence[str], after: Sequence[str], *, context: int) -> list[str]:
    """Without the two lines that name the files."""
    from difflib import unified_diff

    return list(unified_diff(before, after, n=context, lineterm=""))[2:]


def code_diff(old: str, new: str) -> str:
    """For people to read: without line numbers, and blind to how deep each piece is indented."""
    from textwrap import dedent

    before, after = (dedent(code).split("\n") if code else [] for code in (old, new))
    lines = hunk_lines(before, after, context=2)[1:]
    return "\n".join(" …" if line.startswith("@@") else line for line in lines)
