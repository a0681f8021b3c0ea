"""Picks from a repository's own history what is worth knowing before any note exists."""

import re
from collections import Counter
from typing import NamedTuple

from backstory.features.memory import Memory
from backstory.features.pages.render import View, view
from backstory.formats.commits import Commit, reverts_among
from backstory.rules.paths import is_generated
from backstory.store import commits as cache
from backstory.workspace import commits as repository
from backstory.workspace import files, present

_COMMITS_READ, _SHOWN, _FOCUSED, _A_REASON = 400, 3, 8, 60
_NOT_CODE = (
    r"(?i)\.(?:md|rst|txt|json|toml|ya?ml|cfg|ini|lock|mod|sum|svg|png|snap)$|(?:^|/)\.|(?:^|/)[^./]*$"
)
_TEST = r"(?i)(?:^|[/._])(?:tests?|specs?)[/._]"
_NOT_BEHAVIOUR = (
    r"(?i)^(?:chore|test|ci|build|style|refactor|move|rename|update \S+\.\w+)\b"
    r"|\b(?:docs?|docstrings?|comments?|typos?|readme|lint\w*|typing|type (?:hint|annotation)s?)\b"
)
_DEFINITION = r"\s*(?:(?:export|pub|public|async|static)\s+)*(?:def|function|func|fn|class)\s"


class Busy(NamedTuple):
    path: str
    times: int
    commit: Commit
    """Of the file's commits, this one explains the most."""


class Look(NamedTuple):
    commits: int
    busy: list[Busy]
    reverted: list[tuple[Commit, Commit]]


def page(memory: Memory) -> View:
    return view(memory, "first_look", "What history knows", look=look(memory))


def look(memory: Memory) -> Look:
    """It asks git, since on first use nothing has been indexed."""
    root = memory.checkout.root
    newest = present.commits(root, _COMMITS_READ) if memory.checkout.git_dir else None
    read = {each.hash: each for each in repository.read(root, [each.id for each in newest or ()])}
    reverts = reverts_among((each.hash, each.message) for each in read.values())
    undone = {*reverts, *reverts.values()}
    telling = [
        each for each in read.values() if not (each.is_routine or each.is_cosmetic or each.hash in undone)
    ]
    times = Counter(path for each in telling for path in each.changes)
    code = [path for path, _ in times.most_common() if not (re.search(_NOT_CODE, path) or is_generated(path))]
    busy: list[Busy] = []
    for path in sorted(code, key=lambda path: bool(re.search(_TEST, path))):
        if len(busy) < _SHOWN and (root / path).is_file():
            shown = {each.commit.hash for each in busy}
            own = (each for each in telling if path in each.changes)
            best = max(own, key=lambda each: (each.hash not in shown, *_explains(each)))
            busy.append(Busy(path, times[path], cache.redacted(memory.store, best)))
    # A revert that was taken back means that the change stands again.
    pairs = [
        (read[tried], read[revert])
        for tried, revert in reverts.items()
        if tried in read and not re.match(r"(?i)revert\b", read[tried].subject)
    ]
    explained = sorted((pair for pair in pairs if not pair[0].is_routine), key=_code_first)
    store = memory.store
    reverted = [
        (cache.redacted(store, one), cache.redacted(store, other)) for one, other in explained[:_SHOWN]
    ]
    return Look(len(read), busy, reverted)


def _code_first(pair: tuple[Commit, Commit]) -> tuple[bool, float]:
    tried, revert = pair
    return all(re.search(_NOT_CODE, path) for path in tried.files), -revert.at


def _explains(commit: Commit) -> tuple[bool, bool, bool, float]:
    body = commit.prose.partition("\n")[2].strip()
    # A squashed pull request only lists its commits' subjects.
    has_reason = len(body) >= _A_REASON and not body.startswith(("* ", "- "))
    is_about_behaviour = not re.search(_NOT_BEHAVIOUR, commit.subject)
    return is_about_behaviour, has_reason, len(commit.changes) <= _FOCUSED, commit.at


def starting_point(memory: Memory) -> tuple[str, int] | None:
    """Gives a line to try a first note on: a definition in the file that changes most."""
    for each in look(memory).busy:
        lines = list(enumerate(files.read_lines(memory.checkout.root, each.path) or (), 1))
        defining = [number for number, line in lines if re.match(_DEFINITION, line)]
        if written := defining or [number for number, line in lines if line.strip()]:
            return each.path, written[0]
    return None
