"""Finds the exchanges and commits behind a file as it is now: narrow ones whose lines still stand."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from backstory.features.agents.delivery.code import Code
from backstory.features.agents.delivery.weighing import reasoning
from backstory.features.memory import Memory
from backstory.formats.commits import prose_of
from backstory.formats.text import cut_at_word
from backstory.model import Note
from backstory.rules.sessions import without_host
from backstory.store import commit_lines, exchanges
from backstory.store.exchanges import Exchange

MOST_FILES = 8
MOST_LINES = 80
LONGEST = 1200
_MOST_COMMITS = 200
_MOST_EXCHANGES = 40
# A long exchange that changed more than this was about several things, and only its lessons count.
_FEW_FILES, _NARROW = 2, 20
_SAME_OPENING = 60
_FEW_WORDS = 7
_TELLING = 80
_REQUEST = 350
WHOLE_FILE = 40
_UNKNOWN_SIZE = 2
_CHORE = r"""(?ix) ^(?:docs|style|refactor|test)\b\S*: | ^(?:rename|refactor|simplify|clean|extract)\b
    | \b(?: lint\w* | typos? | staticcheck | merge\s(?:conflicts?|main|master) | rebase | nits?
    | bump\s(?:\w+\s)?version | commit\s(?:and|&)\spush | (?:review|pr)\s(?:comments|feedback)
    | (?:remove|drop|delete)\s(?:\w+\s)?(?:redundant|unused|dead|duplicated?)
    | (?:fix|update)\s(?:\w+\s)?comments?
    )\b"""


class Reason(NamedTuple):
    type: str
    id: str
    at: float
    text: str
    is_foreign: bool = False
    """It came with the repository."""
    rows: Sequence[int] = ()
    """It wrote these lines of the file, counted from 0."""
    size: int = 0
    """It wrote so many lines, in all its files."""
    note: Note | None = None
    path: str = ""
    """It is given for this file, or else for the request alone."""
    is_whole: bool = True
    """Nothing of what was said had to be left out."""


def of_note(note: Note) -> Reason:
    place = note.place
    rows = range(place.start_line - 1, place.end_line) if place else ()
    return Reason("note", note.id, note.created, note.text, False, rows, len(rows) or WHOLE_FILE, note=note)


def behind(memory: Memory, code: Code, before: float) -> Iterator[Reason]:
    store, scope = memory.store, memory.scope
    for exchange in exchanges.editing(store, scope.project, code.path, before, _MOST_EXCHANGES):
        if (scope.team or not exchange.published) and exchange.session != without_host(memory.session):
            yield from _of_exchange(memory, exchange, code)
    if scope.team:
        found = commit_lines.in_file(store, scope.checkout, code.path, before, _MOST_COMMITS)
        for commit, at, message, files, lines in found:
            if not is_chore(message) and (rows := code.rows_of(lines.get(code.path, ()))):
                size = sum(map(len, lines.values())) + MOST_LINES * (files - len(lines))
                yield Reason("commit", commit, at, prose_of(message), True, rows, size)


def is_routine(request: str, reason: Reason) -> bool:
    """A request that was made before in the same words says nothing of what it is about this time."""
    return bool(request) and request[:_SAME_OPENING] in reason.text


def is_chore(text: str) -> bool:
    """Tidying up decides nothing about what the code does."""
    return re.search(_CHORE, text.partition("\n")[0][:120]) is not None


def _of_exchange(memory: Memory, exchange: Exchange, code: Code) -> Iterator[Reason]:
    written: set[int] = set()
    for step in exchange.steps:
        if step.path == code.path:
            written = (written - set(step.removed)) | set(step.added)
    files = len(exchange.files)
    rows = code.rows_of(written) if files <= MOST_FILES and len(written) <= MOST_LINES else []
    edits = [step for step in exchange.steps if step.kind == "edit"]
    # A change of operators alone leaves no hash, so whether it still stands is not known.
    is_operator = len(edits) == 1 and not (edits[0].added or edits[0].removed)
    if (rows or is_operator) and not is_chore(exchange.request):
        size = sum(len(step.added) for step in edits) or _UNKNOWN_SIZE
        earlier = _leading_to(memory, exchange)
        is_foreign = any(each.published for each in (*earlier, exchange))
        text = told([*earlier, exchange], code.path)
        is_whole = sum(len(each.text) for each in (*earlier, exchange)) < LONGEST
        if is_whole or (rows and files <= _FEW_FILES and size <= _NARROW):
            yield Reason("message", exchange.id, exchange.at, text, is_foreign, rows, size, is_whole=is_whole)


def _leading_to(memory: Memory, exchange: Exchange) -> list[Exchange]:
    """The reason for a bare "go ahead" was given one exchange earlier."""
    if len(exchange.request.split()) > _FEW_WORDS and len(exchange.prose) >= _TELLING:
        return []
    earlier = exchanges.before(memory.store, exchange)
    return [each for each in earlier if not each.files and (memory.scope.team or not each.published)]


def told(talk: Sequence[Exchange], path: str) -> str:
    """Gives all that was said if it is short, and else the requests with the words that explain the edit."""

    def lines(exchange: Exchange, request: str, answer: str) -> list[str]:
        asker = "User" if exchange.speaker == "user" else "Request"
        return [f"{asker}: {request}", *([f"Agent: {answer}"] if answer else [])]

    whole = "\n".join(line for each in talk for line in lines(each, each.request, each.prose))
    if len(whole) <= LONGEST:
        return whole
    requests = [cut_at_word(each.request, _REQUEST // len(talk)) for each in talk]
    room = (LONGEST - sum(map(len, requests))) // len(talk) - 20
    return "\n".join(
        line
        for each, request in zip(talk, requests, strict=True)
        for line in lines(each, request, _explanation(each, path, room))
    )


def _explanation(exchange: Exchange, path: str, room: int) -> str:
    """Agents give a cause just before the edit, and again in closing. Paragraphs stay whole and in order."""
    steps = exchange.steps
    edit = next((number for number, step in enumerate(steps) if step.path == path), len(steps))
    said = [number for number, step in enumerate(steps) if step.kind == "prose"]
    around = sorted({*[number for number in said if number < edit][-3:], *said[-1:]})
    paragraphs = [part for number in around for part in steps[number].text.split("\n\n") if "```" not in part]
    name, kept = path.rpartition("/")[2], set()
    for part in sorted(paragraphs, key=lambda part: -reasoning(part) - (name in part)):
        if _TELLING / 2 <= len(part) < room and (reasoning(part) or name in part) and part not in kept:
            kept.add(part)
            room -= len(part) + 3
    return " … ".join(part for part in dict.fromkeys(paragraphs) if part in kept)
