"""Gathers the backstory of some lines: their notes, conversations, commits and companions, best first."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import Literal, NotRequired, TypedDict, cast

from backstory.errors import Refusal
from backstory.features import anchors
from backstory.features.anchors.locate import Buffers, Locator
from backstory.features.history.documents import is_changelog
from backstory.features.history.excerpts import excerpt, explanation, stems
from backstory.features.history.exchanges.authorship import Written, that_wrote
from backstory.features.history.exchanges.views import exchange_json
from backstory.features.history.lineage import Lineage, Share
from backstory.features.history.past import Past, companions
from backstory.features.history.versions import Version
from backstory.features.history.views import commit_json, section_json
from backstory.features.memory import Memory
from backstory.formats.commits import Commit, references
from backstory.formats.json_views import Correction, NoteJson, note_json
from backstory.formats.text import one_line, plural
from backstory.store import commits as cache
from backstory.store import documents
from backstory.workspace import commits as repository

_MOST_EXCHANGES, _MOST_COMMITS, _MOST_TRIED, _MOST_DOCUMENTS, _MOST_COMPANIONS = 3, 5, 3, 2, 4
_MOST_LINES_FOLLOWED, _FEW_LINES = 300, 5
_LONGEST_FIRST, _LONGEST_LATER = 600, 300
_LEAST_SHARE_OF_THE_BEST = 0.06
_BARE_MESSAGE = 15
_HOUSEKEEPING, _A_FIX, _A_REASON = 0.55, 1.25, 0.25
_LEAST_TIMES, _LEAST_SHARE_OF_CHANGES = 5, 0.3
_MOST_FILES_OF_A_TRY = 20


class WhyNote(NoteJson):
    correction: NotRequired[Correction]


class WhySource(TypedDict):
    """This is a hit, with all the fields of its type."""

    type: Literal["message", "commit", "doc"]
    id: str
    text: str
    score: float
    created: str
    relation: Literal["wrote", "moved", "tried", "reverted", "mentions"]
    lines: list[tuple[int, int]]
    """These runs of the lines that were asked about come from it."""
    changed_since: bool
    correction: NotRequired[Correction]
    """This is the user's latest word against it."""
    request: NotRequired[str]
    reason: NotRequired[str]
    proposal: NotRequired[str]
    published: NotRequired[bool]
    speaker: NotRequired[str]
    author: NotRequired[str]
    files: NotRequired[list[str]]
    reverted_by: NotRequired[str | None]
    references: NotRequired[list[str]]
    merged_as: NotRequired[str]
    """This is the title of the pull request that brought a commit."""
    earlier_path: NotRequired[str]
    path: NotRequired[str]
    line: NotRequired[int]
    title: NotRequired[str]
    status: NotRequired[str | None]


class ChangesWith(TypedDict):
    path: str
    times: int


class Why(TypedDict):
    path: str
    start_line: int | None
    end_line: int | None
    notes: list[WhyNote]
    sources: list[WhySource]
    changes_with: list[ChangesWith]
    notices: list[str]
    """They say what could not be known."""
    page: NotRequired[str]
    """An editor that asks with `show` also gets it all as Markdown."""


def why(memory: Memory, path: str, span: tuple[int, int] | None, buffers: Buffers | None = None) -> Why:
    """No `span` means the whole file. It needs no index, though it is quicker with one."""
    lines = Locator(memory, buffers).lines(path)
    if lines is None:
        if (memory.checkout.root / path).is_dir():
            raise Refusal(f"{one_line(path, 200)} is a folder: name a file in it")
        raise Refusal(f"There is no text file {one_line(path, 200)} in this project")
    count = max(1, len(lines) - (not lines[-1]))
    first, last = span or (1, count)
    if not 1 <= first <= len(lines):
        raise Refusal(f"{path} has {plural(count, 'line')}, so there is no line {first}")
    if last < first:
        raise Refusal(f"The range {first}-{last} ends before it starts")
    last = min(last, max(first, count))
    notes = [
        note_json(note)
        for note in anchors.in_file(memory, path, lines, buffers)
        if note.place and note.place.start_line <= last and first <= note.place.end_line
    ]
    notes += (note_json(note) for note in anchors.on_path(memory, path) if not note.anchor)
    start_line, end_line = (first, last) if span else (None, None)
    found = Why(
        path=path,
        start_line=start_line,
        end_line=end_line,
        notes=cast(list[WhyNote], notes),
        sources=[],
        changes_with=[],
        notices=[],
    )
    text = Version("\n".join(lines).encode(errors="replace"))
    rows = _followed(text, first, last)
    ancestry = repository.ancestry(memory.checkout.root, memory.checkout.git_dir)
    if not (ancestry and ancestry.positions):
        found["sources"] = _exchanges(that_wrote(memory, path, lines, first, last, with_moves=True), None)
        found["notices"] = [
            "There are no commits to read." if ancestry else "Git cannot read this repository."
        ]
        return found
    with closing(Past(memory, ancestry)) as past:
        lineage = Lineage(past, path, text, rows)
        committed = {row + 1: at for row, at in lineage.committed.items()}
        written = that_wrote(memory, path, lines, first, last, committed, with_moves=True)
        code = "\n".join(lines[row] for row in rows)
        shares = _best(lineage, code)
        wrote = [_wrote(memory, past, path, share, score, text) for score, share in shares]
        found["sources"] = [
            *_exchanges(written, lineage),
            *wrote[:2],
            *_moved(memory, past, lineage, rows),
            *wrote[2:],
            *_tried(memory, past, path, lineage, is_whole_file=span is None),
            *_documents(memory, path, [share.commit for _, share in shares[:2]], is_whole_file=span is None),
        ]
        _give_reasons(found["sources"], code)
        found["changes_with"] = _changes_with(past, path, lineage)
    found["notices"] = list(_notices(lineage, rows, is_shallow=bool(ancestry.cut)))
    if span and rows and not first <= rows[0] + 1 <= last:
        found["notices"].insert(0, f"There is no code of its own here, so this is about line {rows[0] + 1}.")
    return found


def _followed(text: Version, first: int, last: int) -> list[int]:
    """Of many lines a sample is taken. A lone bracket stands for the line that it closes or opens."""
    rows = [row for row in range(first - 1, min(last, len(text.keys))) if text.keys[row]]
    if rows or first > len(text.keys):
        return rows[:: math.ceil(len(rows) / _MOST_LINES_FOLLOWED) or 1]
    line = text.lines[first - 1]
    depth = len(line) - len(line.lstrip()) if line.strip() else math.inf
    above = (row for row in reversed(range(first)) if text.keys[row] and line.strip() != b"(")
    opener = (row for row in above if len(text.lines[row]) - len(text.lines[row].lstrip()) <= depth)
    below = (row for row in range(first, len(text.keys)) if text.keys[row])
    return list(islice(chain(opener, below, (row for row, key in enumerate(text.keys) if key)), 1))


def _best(lineage: Lineage, code: str) -> list[tuple[float, Share]]:
    """The latest change is never far down: it is the one that the reader may not know of."""
    shares = [share for share in lineage.shares.values() if share.commit.hash not in lineage.undone]
    telling = [share for share in shares if not share.is_cosmetic] or shares
    is_few = len(lineage.committed) <= _FEW_LINES
    # Many lines share a word with any subject, and no one fix explains them.
    named, emphasis = (stems(code), 1.0) if is_few else (set(), 0.5)
    scored = [(share.weight * _worth(share.commit, named, emphasis), share) for share in telling]
    ranked = sorted(scored, key=lambda pair: -pair[0])
    best = [pair for pair in ranked if pair[0] >= _LEAST_SHARE_OF_THE_BEST * ranked[0][0]]
    if scored and is_few:
        latest, place = scored[0], _place_of_latest(scored[0][1], best[0][1])
        if latest not in best[: place + 1]:
            best = [pair for pair in best if pair is not latest]
            best.insert(place, latest)
    return best[:_MOST_COMMITS]


def _place_of_latest(latest: Share, best: Share) -> int:
    """A change that gives its reason goes before a bare commit whose work it changed."""
    if latest.commit.is_housekeeping:
        return 2
    is_outdated = len(best.edited_since) == len(best.lines) and not explanation(best.commit.message)
    return 0 if is_outdated and explanation(latest.commit.message) >= _A_REASON else 1


def _moved(memory: Memory, past: Past, lineage: Lineage, rows: Sequence[int]) -> list[WhySource]:
    """Names the last commit that moved most of the lines."""
    for share in lineage.moves.values():
        if 2 * len(share.lines) > len(rows) and share.commit.hash not in lineage.shares:
            source = _commit(memory, past, share.commit, 0.01, "moved")
            if share.path:
                source["earlier_path"] = memory.store.redact(share.path)
            return [source]
    return []


def _worth(commit: Commit, named: set[str], emphasis: float) -> float:
    """A commit explains more the fewer files it changed, and where it gives a reason or names an issue.

    So does one whose subject has the words of the code. A message such as "Stuff" explains nothing,
    and one that tidies explains little.
    """
    prose = commit.prose
    focus = 1 / (1 + math.log10(max(1, len(commit.changes) / 4)))
    if commit.is_routine:
        return 0.3 * focus
    said = 1 if len(prose) > 100 or references(prose) else 0.8 if len(prose) > _BARE_MESSAGE else 0.4
    tells = (_HOUSEKEEPING if commit.is_housekeeping else 1) * (1 + explanation(commit.message))
    tells *= _A_FIX if re.search(r"(?i)\b(?:fix|clos|resolv)e[sd]?:? +\S*#?\d|^fix", prose) else 1
    return (
        focus * said * math.pow(tells, emphasis) * (1 + min(len(named & stems(commit.subject[:300])), 2) / 2)
    )


def _give_reasons(sources: Sequence[WhySource], code: str) -> None:
    for place, source in enumerate(sources):
        if source["type"] == "commit" and source["relation"] != "moved":
            source["reason"] = excerpt(source["text"], code, _LONGEST_LATER if place else _LONGEST_FIRST)


def _exchanges(written: Sequence[Written], lineage: Lineage | None) -> list[WhySource]:
    return [
        _source(
            exchange_json(each.exchange),
            1 / place,
            "moved" if each.is_move else "wrote",
            each.lines,
            reason=each.reason,
            proposal=each.proposal,
        )
        | {"changed_since": bool(lineage and _is_edited_after(each, lineage))}
        for place, each in enumerate(written[:_MOST_EXCHANGES], 1)
    ]


def _is_edited_after(written: Written, lineage: Lineage) -> bool:
    """The exchange's own commit is the first after it. A later one has changed what it wrote."""
    since = [share for share in lineage.shares.values() if share.commit.committed >= written.exchange.at]
    return any(share.edited_since.intersection(line - 1 for line in written.lines) for share in since)


def _wrote(memory: Memory, past: Past, path: str, share: Share, score: float, text: Version) -> WhySource:
    rows = set(share.lines)
    # Blank lines and lone brackets between two of its lines do not part them.
    for row in sorted(share.lines):
        after = next((below for below in range(row + 1, len(text.keys)) if text.keys[below]), row)
        rows.update(range(row, after) if after in share.lines else ())
    source = _commit(memory, past, share.commit, score, "wrote", [row + 1 for row in rows])
    source["changed_since"] = 2 * len(share.edited_since) >= len(share.lines)
    if share.path != path:
        source["earlier_path"] = memory.store.redact(share.path)
    return source


def _tried(
    memory: Memory, past: Past, path: str, lineage: Lineage, *, is_whole_file: bool
) -> Iterator[WhySource]:
    pairs = lineage.tried
    if is_whole_file:
        known = {commit.hash: commit for commit in past.touching(path)}
        undone = (
            commit
            for commit in known.values()
            if commit.reverted_by in known and len(commit.changes) <= _MOST_FILES_OF_A_TRY
        )
        pairs = pairs | {commit.hash: (commit, known[commit.reverted_by or ""]) for commit in undone}
    # A revert that was taken back tried nothing.
    tries = [pair for pair in pairs.values() if not pair[0].subject.startswith('Revert "')]
    for tried, revert in sorted(tries, key=lambda pair: past.position(pair[1]))[:_MOST_TRIED]:
        yield _commit(memory, past, tried, 0.01, "tried")
        yield _commit(memory, past, revert, 0.01, "reverted")


def _commit(
    memory: Memory, past: Past, commit: Commit, score: float, relation: str, lines: Collection[int] = ()
) -> WhySource:
    source = _source(commit_json(cache.redacted(memory.store, commit)), score, relation, lines)
    # A squashed pull request names itself, and a later merge only brought a release's branch.
    merge = None if re.search(r"\(#\d+\)$", commit.subject) else past.ancestry.merged_by.get(commit.hash)
    for merged in past.commits([merge] if merge else []):
        subject, _, body = memory.store.redact(merged.prose).partition("\n")
        if named := references(subject) or re.findall(r"(?m)^See merge request \S*(!\d+)", body):
            source["references"] = list(dict.fromkeys([*source["references"], *named]))
            title = body.strip().partition("\n")[0] if merged.is_routine else subject
            source["merged_as"] = title if named[0] in title else f"{title} ({named[0]})".strip()
    return source


def _documents(
    memory: Memory, path: str, best: Sequence[Commit], *, is_whole_file: bool
) -> Iterator[WhySource]:
    """A decision record counts if it came with the code or names its file. For a whole file others do too."""
    came_with = [other for commit in best if len(commit.changes) <= 30 for other in commit.changes]
    sections = documents.about(
        memory.store, memory.checkout.id, path, came_with, records_only=not is_whole_file
    )
    names = re.compile(rf"(?<![\w-]){re.escape(path)}(?![\w-])")
    best_of_file = {
        each.path: each
        for each in sorted(sections, key=lambda each: -len(each.text))
        if each.path != path and ((each.status and each.path in came_with) or names.search(each.text))
    }
    for section in sorted(best_of_file.values(), key=lambda each: (not each.status, -each.at))[
        :_MOST_DOCUMENTS
    ]:
        naming = next(
            (part for part in re.split(r"\n\s*\n|\n(?=\s*[-*|])", section.text) if names.search(part)), ""
        )
        yield _source(section_json(section), 0.005, "mentions", reason=naming)


def _changes_with(past: Past, path: str, lineage: Lineage) -> list[ChangesWith]:
    names = [path, *(other for other in lineage.renamed_from if other != path)]
    touching = {commit.hash: commit for name in names for commit in past.touching(name)}
    usual = (
        ChangesWith(path=each.path, times=each.times)
        for each in companions(sorted(touching.values(), key=past.position), names)
        if each.times >= max(_LEAST_TIMES, _LEAST_SHARE_OF_CHANGES * each.of)
        and (past.root / each.path).is_file()
        and not is_changelog(each.path)
    )
    return list(usual)[:_MOST_COMPANIONS]


def _notices(lineage: Lineage, rows: Sequence[int], *, is_shallow: bool) -> Iterator[str]:
    if lineage.uncommitted:
        share = "This code is" if len(lineage.uncommitted) == len(rows) else "Some of this code is"
        yield f"{share} not committed yet."
    if lineage.is_cut_off and is_shallow:
        yield "The code is older than this shallow clone. To see more: git fetch --unshallow"
    elif lineage.is_cut_off:
        yield "Earlier versions of this code cannot be read: the clone lacks them, or they are too large."


def _source(hit: object, score: float, relation: str, lines: Collection[int] = (), **more: str) -> WhySource:
    runs: list[tuple[int, int]] = []
    for line in sorted(lines):
        runs.append((runs.pop()[0], line) if runs and runs[-1][1] == line - 1 else (line, line))
    fields = {"score": round(score, 3), "relation": relation, "lines": runs, "changed_since": False}
    return cast(WhySource, cast(dict[str, object], hit) | fields | more)
