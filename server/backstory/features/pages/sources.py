"""Makes the pages about why code is so: its sources, one commit or conversation, and gathered lessons."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

from backstory.errors import Refusal
from backstory.features import notes
from backstory.features.agents.delivery import account
from backstory.features.fixes.lookup import fix_parts
from backstory.features.history import wording
from backstory.features.history.why import Why
from backstory.features.memory import Memory
from backstory.features.pages.render import View, is_here, view
from backstory.features.recall.hit import whole
from backstory.formats.commits import Commit
from backstory.formats.labels import kind_name
from backstory.formats.text import decode, one_line
from backstory.model import Note
from backstory.store import commits as cache
from backstory.store import exchanges
from backstory.store.exchanges import Exchange
from backstory.workspace import commits as repository
from backstory.workspace import git

_MOST_LESSONS, _MOST_DELIVERIES = 50, 200
_WITHOUT_A_SOURCE = {
    "auto:todo": "an agent's to-do list",
    "auto:conversation": "a conversation",
    "auto:rule": "a conversation",
    "auto:commit": "a commit",
}
_BY_KIND = {"solution": "an error that was fixed", "workflow": "commands that were run"}


class Origin(TypedDict):
    id: str
    """This is the note's."""
    source: str | None
    """`view.source` opens it. It is None if nothing is left to open."""
    words: str


class Lesson(NamedTuple):
    note: Note
    origin: Origin


def why(memory: Memory, found: Why) -> View:
    """A gathered note only repeats its source, so it is left out where that is shown."""
    shown = {each["id"] for each in found["sources"]}
    return view(
        memory,
        "why",
        f"Why {found['path'].rpartition('/')[2]}",
        why=found,
        is_repeated=lambda note: note["source"].startswith("auto") and note["from"] in shown,
        place=wording.place(found),
        cards=list(zip(found["sources"], wording.cards(found), strict=True)),
        closing=wording.closing(found | {"changes_with": []}),
    )


def source(memory: Memory, given: str) -> View:
    """Git is asked for a commit, which may be too new or too old for the index."""
    if commit := _commit(memory, given):
        return view(memory, "commit", commit.subject or "Commit", commit=commit)
    hit = whole(memory, given)
    if isinstance(hit.record, Commit):
        return view(memory, "commit", hit.record.subject or "Commit", commit=hit.record)
    if isinstance(hit.record, Exchange):
        return view(
            memory, "conversation", hit.record.request or "Conversation", exchange=hit.record, hit=hit
        )
    error, diff = fix_parts(hit.text)
    if hit.note and hit.note.kind == "solution" and diff:
        return view(memory, "fix", "Known fix", hit=hit, error=error, hunks=list(_hunks(memory, diff)))
    name = kind_name(hit.note) if hit.note else hit.type != "message" and hit.title
    return view(memory, "text", name or hit.type.capitalize(), hit=hit)


def _hunks(memory: Memory, diff: str) -> Iterator[tuple[str, int, bool, str]]:
    """Gives the path and line of each, whether that file is in this project, and its lines."""
    for hunk in filter(None, re.split(r"(?m)^(?=@@ )", diff)):
        head = re.match(r"@@ (.+?)(?::(\d{1,9}))? @@\n", hunk)
        path, line, rest = (head[1], int(head[2] or 0), hunk[head.end() :]) if head else ("", 0, hunk)
        yield path, line, is_here(memory, path), rest


def file_in_commit(memory: Memory, commit: str, path: str, *, before: bool) -> str:
    """A file that was not there is empty."""
    root = memory.checkout.root
    if not (re.fullmatch("[0-9a-f]{40,64}", commit) and git.has_commit(root, commit)):
        raise Refusal("That commit is not in this clone")
    ref = git.run(root, "rev-parse", "-q", "--verify", f"{commit}^") if before else commit
    text = decode((ref and git.file_at(root, ref, path)) or b"")
    return "This is not a text file." if "\0" in text else text


def gathered(memory: Memory) -> View:
    found = notes.current(memory, automatic=True)
    lessons = [Lesson(note, origin(memory, note)) for note in found[:_MOST_LESSONS]]
    return view(memory, "gathered", "Gathered", lessons=lessons, total=len(found))


def delivered(memory: Memory) -> View:
    """What was given again stands once, with its latest reason."""
    found = account.delivered(memory, _MOST_DELIVERIES)
    times = Counter(each["id"] for each in found)
    latest = {each["id"]: each for each in reversed(found)}
    given = [(latest[id], count) for id, count in times.items()]
    return view(memory, "delivered", "Told to agents", given=given[:_MOST_LESSONS])


def origin(memory: Memory, note: Note) -> Origin:
    quoted = str(note.extra.get("from") or "")
    if exchange := quoted and exchanges.get(memory.store, quoted):
        words = f"the conversation “{one_line(exchange.request or exchange.prose, 80)}”"
    elif commit := quoted and (cache.get(memory.store, memory.scope, quoted) or _commit(memory, quoted)):
        words = f"the commit “{one_line(commit.subject, 80)}”"
    else:
        known = _WITHOUT_A_SOURCE.get(":".join(note.source.split(":")[:2])) or _BY_KIND.get(note.kind)
        return Origin(id=note.shown_id, source=None, words=known or "your work")
    return Origin(id=note.shown_id, source=quoted, words=words)


def _commit(memory: Memory, given: str) -> Commit | None:
    is_hash = memory.checkout.git_dir and re.fullmatch("[0-9a-f]{40,64}", given)
    found = repository.read(memory.checkout.root, [given]) if is_hash else []
    return cache.redacted(memory.store, found[0]) if found else None
