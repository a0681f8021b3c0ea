"""Finds where an open file breaks a rule."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from backstory.errors import Refusal
from backstory.features import anchors
from backstory.features.memory import Memory
from backstory.formats.text import decode, split_lines
from backstory.model import Note
from backstory.rules import reach
from backstory.workspace import changes, git

_MOST_BREACHES = 200


class Breach(NamedTuple):
    rule: Note
    text: str
    line: int
    column: int
    is_new: bool
    """The line was added by the branch or since, so a review would report it."""


def breaches(memory: Memory, path: str, lines: Sequence[str]) -> list[Breach]:
    whole, found = "\n".join(lines), []
    for rule in anchors.rules_in(memory, path, lines):
        if any(text in whole for text in rule.never):
            checkout = memory.checkout
            old = Counter(_lines_at_base(checkout.root, checkout.git_dir, git.head(checkout.git_dir), path))
            for number, line in enumerate(lines, 1):
                if (text := reach.forbidden_in(rule, line)) and reach.holds_at(rule, path, number):
                    old[line.strip()] -= 1
                    found.append(
                        Breach(rule, text, number, reach.column_of(text, line), old[line.strip()] < 0)
                    )
    return sorted(found, key=lambda breach: not breach.is_new)[:_MOST_BREACHES]


@lru_cache(maxsize=32)
def _lines_at_base(root: Path, git_dir: Path | None, head: git.Head, path: str) -> list[str]:
    if not (git_dir and (base := head.commit)):
        return []
    with suppress(Refusal):
        base = changes.span_of(root, git_dir, None).base
    return [line.strip() for line in split_lines(decode(git.file_at(root, base, path) or b""))]
