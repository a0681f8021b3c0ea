"""Tells which files a note's paths cover, and where a rule's forbidden text stands."""

import re
from collections.abc import Iterable

from backstory.config import TEAM_FILE
from backstory.model import Note
from backstory.rules.paths import is_generated, matched_lengths

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")


def covers(patterns: Iterable[str], path: str) -> bool:
    """Paths start at the project's root, but a glob without a `/` fits at any depth."""
    return any(_covers(pattern.removeprefix("./").strip("/"), path) for pattern in patterns)


def _covers(pattern: str, path: str) -> bool:
    # A real name can look like a glob, as `app/[id]/page.tsx` does.
    if pattern in ("", ".") or f"{path}/".startswith(f"{pattern}/"):
        return True
    if not is_glob(pattern):
        return False
    parts = pattern.split("/") if "/" in pattern else ["**", pattern]
    names = path.split("/")
    return bool(matched_lengths(names, parts) or matched_lengths(names, [_literal(each) for each in parts]))


def _literal(part: str) -> str:
    return part.replace("[", "[[]")


def is_glob(pattern: str) -> bool:
    return any(mark in pattern for mark in "*?[")


def holds_in(rule: Note, path: str) -> bool:
    """A rule on no path holds in all of the project's own files, but for those that state rules."""
    if path == TEAM_FILE:
        return False
    if rule.paths:
        return covers(rule.paths, path)
    return not (rule.anchor or is_generated(path) or path.rpartition("/")[2] in INSTRUCTION_FILES)


def holds_at(rule: Note, path: str, line: int) -> bool:
    """A rule on code holds in that code, which a line right below it may continue."""
    place = rule.place
    is_here = place is not None and place.state != "gone" and place.path == path
    return holds_in(rule, path) or bool(is_here and place and place.start_line <= line <= place.end_line + 1)


def column_of(text: str, line: str) -> int:
    """Finds the text as typed, though not from the middle of a word: `print(` is not in `blueprint(`."""
    at = line.find(text)
    while at > 0 and text[0].isascii() and re.fullmatch(r"[A-Za-z][a-z]|[A-Z]{2}", line[at - 1 : at + 1]):
        at = line.find(text, at + 1)
    return at


def forbidden_in(rule: Note, line: str) -> str | None:
    """A line that quotes the rule does not break it."""
    found = next((text for text in rule.never if column_of(text, line) >= 0), None)
    return None if found and len(rule.text) > len(found) + 10 and rule.text in line else found
