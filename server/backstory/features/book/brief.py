"""Writes the brief, which a returning person or a new agent reads first.

It reads a bounded number of rows and uses no model.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import zip_longest

from backstory.config import TEAM_FILE
from backstory.errors import Refusal
from backstory.features import anchors
from backstory.features.book import chapters, current_state, situation, situation_text, wording
from backstory.features.book.brief_budget import BriefEntry, BriefSection, Budget, fitted, left_out
from backstory.features.book.render import as_text, bullets, short_title, whereabouts, worked
from backstory.features.book.situation import Reading, Situation
from backstory.features.book.working_memory.layout import STATE, Line
from backstory.features.contexts import leadership
from backstory.features.memory import Memory
from backstory.features.notes import BOOTSTRAP_TEXT
from backstory.formats import markdown
from backstory.formats.agent_text import AS_DATA, DISPUTED, as_data
from backstory.formats.labels import labels_of
from backstory.formats.markdown import code
from backstory.formats.text import count_tokens, cut_at_word, cut_end, one_line
from backstory.formats.times import ago, day
from backstory.model import DETACHED, RULE, Json, Note
from backstory.rules.sessions import is_conversation, kind_of
from backstory.store import decisions, lessons
from backstory.store import notes as stored_notes

_TOKENS_A_NOTE = 12
_MOST_ROWS = 2000
_GUIDING_KINDS = ("preference", "pattern", "decision", "architecture")


def brief(memory: Memory, budget: int | None = None, max_bytes: int | None = None) -> str:
    """The brief takes at most `budget` tokens, and at most `max_bytes` as a JSON string."""
    if budget is not None and budget < 1:
        raise Refusal("A budget is a number of tokens above 0")
    room = Budget(budget or memory.settings.brief.budget, max_bytes)
    store, scope = memory.store, memory.scope
    rows = min(room.tokens // _TOKENS_A_NOTE + 1, _MOST_ROWS)
    critical = stored_notes.current(store, scope, critical=True)
    reading, now = situation.read(memory, rows), memory.now()
    tasks, found = reading.tasks, reading.situation
    stale = current_state.stale_since(memory)
    doubt = f" (possibly stale: last worked on {ago(stale, now)})" if stale else ""
    said = _Said()
    task = [*_lines(current_state.typed_task(memory)), *said.entries(_request(memory, found))]
    unfinished = [*said.entries(_unfinished(reading, now)), *_next_task(reading)]
    unfinished += said.entries(situation_text.work_in_git(found))
    hand_over = _hand_over(memory, reading, said)
    sections = [
        BriefSection("Bootstrap Context", _bootstrap(memory, room), 0.15, 0.3, is_essential=True),
        BriefSection(
            "Critical",
            _entries(memory, sorted(critical, key=_importance)[:rows], room),
            0.7,
            is_essential=True,
        ),
        BriefSection(
            "The user's rules", _entries(memory, _rules(memory, rows), room), 0.25, 0.4, is_essential=True
        ),
        BriefSection(f"Current Task{doubt}", task, 0.1, 0.2, is_essential=True),
        BriefSection("Unfinished", unfinished, 0.35, 0.4, is_essential=True),
        BriefSection(*hand_over, 0.35, 0.4, is_essential=True),
        BriefSection(f"State{doubt}", _state(memory, found), 0.12),
        BriefSection(
            "Other work", said.entries(situation_text.other(each, now) for each in found["others"]), 0.15
        ),
        BriefSection("Open tasks", _tasks(memory, reading, room), 0.15, 0.4),
        BriefSection("Notes for this work", _entries(memory, _relevant(memory, rows // 3 + 1), room), 0.3),
        BriefSection("The story so far", _story(memory, reading, said), 0.1, 0.15),
        BriefSection("Recent notes", _entries(memory, _recent(memory, rows), room), 0.1),
        BriefSection("Imported notes", _entries(memory, _imported(memory, rows), room), 0.0),
    ]
    total, open_tasks = stored_notes.count(store, scope), stored_notes.count(store, scope, "task")

    def footer(shown: set[str]) -> str:
        tasks_shown = shown.intersection(note.id for note in (*tasks, *critical) if note.kind == "task")
        critical_left = sum(note.id not in shown for note in critical)
        return left_out(total - len(shown), critical_left, open_tasks - len(tasks_shown))

    unwanted = set(memory.read(decisions.UNHELPFUL))
    if unwanted:
        unwanted |= {note.id for note in lessons.from_sources(store, memory.project.id, unwanted)}
    sections = [
        section._replace(entries=[entry for entry in section.entries if entry.note_id not in unwanted])
        for section in sections
    ]
    return fitted(sections, room, footer)


def brief_json(memory: Memory, budget: int | None = None) -> Json:
    text = brief(memory, budget)
    return {"text": text, "tokens": count_tokens(text)}


def _rules(memory: Memory, rows: int) -> list[Note]:
    """What the user had to say twice comes first, and then the newest."""
    kinds = ("pattern", "preference")
    found = [
        n for kind in kinds for n in stored_notes.current(memory.store, memory.scope, kind=kind, limit=rows)
    ]
    rules = (note for note in found if note.source in (RULE, "user", "agent") and not note.critical)
    return sorted(rules, key=lambda note: ("repeated" not in note.extra, *_importance(note)))


def _bootstrap(memory: Memory, room: Budget) -> list[BriefEntry]:
    text = memory.read(BOOTSTRAP_TEXT).strip() if memory.scope.team else ""
    label = AS_DATA if memory.for_agent else f"From the repository's {TEAM_FILE}:"
    whole, start = (f"{label}\n{markdown.fenced(part)}" for part in (text, _start_of(text, room, 0.1)))
    return [BriefEntry(whole, shorter=start)] if text else []


def _start_of(text: str, room: Budget, share: float) -> str:
    length = min(len(text), room.tokens)
    while length > 10 and room.share(text[:length]) > share:
        length = length * 3 // 4
    return cut_end(text, length)


def _entries(memory: Memory, found: Iterable[Note], room: Budget) -> list[BriefEntry]:
    """Only a critical note is ever shortened."""
    entries = []
    for note in anchors.placed(memory, found):
        start = (
            f"{_start_of(note.text, room, 0.05)} (recall {note.shown_id} for the rest)"
            if note.critical
            else ""
        )
        entries.append(
            BriefEntry(_entry(memory, note, note.text), note.id, start and _entry(memory, note, start))
        )
    return entries


def _entry(memory: Memory, note: Note, text: str) -> str:
    labels = [
        note.kind if note.kind not in ("fact", "task") else "",
        _whose(note),
        (DISPUTED if memory.for_agent else "disputed: confirm or supersede it") if note.is_disputed else "",
        whereabouts(note),
    ]
    details = f"({', '.join(filter(None, labels))})" if any(labels) else ""
    if note.is_foreign and memory.for_agent:
        return markdown.bullet(f"{note.mark}{details} {as_data(note)}\n{markdown.fenced(text)}")
    body = f"{details}\n{as_text(text)}" if "\n" in text else f"{as_text(text)} {details}".rstrip()
    return markdown.bullet(note.mark + body)


def _whose(note: Note) -> str:
    labels = labels_of(note)
    return labels.scope or ("team" if note.is_team else labels.author if note.is_automatic else "")


def _lines(lines: Iterable[Line]) -> list[BriefEntry]:
    return [BriefEntry(f"- {line.text}", line.note.id if line.note else "") for line in lines]


class _Said:
    """Remembers what the brief has said, so that it says nothing twice."""

    def __init__(self) -> None:
        self._text = ""

    def holds(self, text: str) -> bool:
        return _plain(text.removesuffix(" (continued)"))[:70] in self._text

    def entries(self, lines: Iterable[str]) -> list[BriefEntry]:
        entries = []
        for line in lines:
            self._text += f" {_plain(line)}"
            entries.append(BriefEntry(bullets([line]), shorter=bullets([_shorter(line)])))
        return entries


def _shorter(line: str) -> str:
    """A failure that was cured must not be cut down to a failure."""
    failure, cured, cure = line.partition(wording.CURED)
    if cured and line.startswith("`"):
        return re.sub(r"(` (?:failed|had an error)): .*", r"\1", failure) + cured + cure
    return cut_at_word(line, 140)


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _request(memory: Memory, found: Situation) -> Iterator[str]:
    if found["request"]:
        branch = f" on {code(found['branch'])}" if found["branch"] else ""
        yield f"Last request: {found['request']}" + (
            f" ({found['strand']}{branch})" if found["strand"] else ""
        )
    elif context := leadership.chosen(memory):
        yield f"Working on {context}"


def _unfinished(reading: Reading, now: float) -> Iterator[str]:
    found = reading.situation
    for line in found["unfinished"]:
        if line.startswith("The agent ") and reading.chapter_by:
            yield f"T{reading.chapter_by[1:]}{line.removeprefix('The agent')}"
        elif line.startswith(wording.PART_OF) and reading.chapter_by:
            yield f"{line} (the same session)"
        elif not line.startswith(wording.UNFINISHED):
            yield line
        elif found["request"] and _plain(found["request"])[:70] in _plain(line):
            yield "That request has no final answer yet."
        else:
            branch = f" on {code(found['branch'])}" if found["branch"] else ""
            yield line + (f" ({reading.chapter_by}{branch})" if reading.chapter_by else "")
    yield from situation_text.failures(found["failing"], now, found["passed"])


def _next_task(reading: Reading) -> list[BriefEntry]:
    task = reading.situation["next_task"]
    return [BriefEntry(bullets([f"Next: {task['text']}"]), task["id"])] if task else []


def _worth_telling(asked: list[str]) -> list[str]:
    """Gives the first request and the last, the two answers before that, and the last corrections."""
    answered = [line for line in asked[:-1] if "” → " in line]
    corrections = [line for line in asked if line.startswith(wording.CORRECTED)]
    kept = {*answered[-2:], *asked[-1:], *corrections[-3:]}
    # The first answer may have been overturned by one that is left out, so only its request is told.
    first = [re.sub(r"(?s)” → .*", "”", line) for line in asked[:1] if line not in kept]
    return first + [line for line in asked if line in kept]


def _hand_over(memory: Memory, reading: Reading, said: _Said) -> tuple[str, list[BriefEntry]]:
    """Returns a heading and its entries. The latest exchange leads, since it says where the work got to."""
    if (chapter := reading.chapter) is None:
        return "", []
    asked = [line for line in reading.story if line.startswith((wording.ASKED, wording.CORRECTED))]
    rest = [line for line in reading.story if line not in asked and not line.startswith("Noted: ")]
    is_midway = any(line.startswith(wording.LAST_SAID) for line in (*reading.situation["unfinished"], *rest))
    told, label = [], "Before that it had said" if is_midway else "The answer was"
    for line in _worth_telling(asked):
        request, _, answer = line.partition("” → ")
        if line != asked[-1] or not said.holds(request.partition("“")[2]):
            told.append(line)
        else:
            told.append(answer and f"{label}: {answer}")
    earlier = [f"Earlier, {line[0].lower()}{line[1:]}" for line in told[-2::-1]]
    earlier = [line for line in earlier if "” → " in line or not said.holds(line.partition("“")[2])]
    found = reading.situation
    is_open = found["unfinished"] or found["failing"] or reading.tasks or reading.is_chapter_live
    rest = _condensed(rest)
    if asked and not is_open and not chapter.origin:
        rest.insert(0, "The last request was answered.")
    entries = said.entries(filter(None, [*told[-1:], *earlier[:1], *rest[:4], *earlier[1:], *rest[4:]]))
    when = ago(chapter.ended, memory.now()).removeprefix("on ")
    doubt = ", which may still be at work" * reading.is_chapter_live
    whose = f" ({reading.chapter_by}{doubt})" if reading.chapter_by not in ("", "the terminal") else ""
    title = "" if said.holds(chapter.title) else f": {short_title(chapter.title, 140)}"
    said.entries([chapter.title])
    return f"Hand-over from {when}{whose}{title}", entries


def _condensed(lines: list[str]) -> list[str]:
    """Of many commits or finished steps, the last ones say where the work got to."""
    for opening in (wording.COMMITTED, wording.DONE):
        older = [line for line in lines if line.startswith(opening)][:-3]
        lines = [line for line in lines if line not in older]
    cured = [line for line in lines if wording.CURED in line][:-1]
    return [line for line in lines if line not in cured]


def _state(memory: Memory, found: Situation) -> list[BriefEntry]:
    git_says = [
        situation_text.position(found["branch"], found["commit"]),
        found["merged_into"] and f"merged into {code(found['merged_into'])}",
        "nothing uncommitted" if found["uncommitted"] == [] else "",
    ]
    lines = [", ".join(filter(None, git_says))]
    for each in found["passed"][-3:]:
        lines.append(
            f"Passed on its last run: {code(each['command'])}" + " (edited since)" * each["edited_since"]
        )
    edits = [f"{each['path']}:{each['line']}" for each in found["last_edits"][:3]]
    lines.append(f"Last edits: {', '.join(map(code, edits))}" if edits else "")
    named = {*(found["uncommitted"] or ()), *(each["path"] for each in found["last_edits"][:3])}
    if paths := [path for path in current_state.files_in_play(memory) if path not in named]:
        lines.append(f"Key files: {', '.join(map(code, paths[:5]))}")
    if active := leadership.active(memory):
        time = worked(active[0].seconds)
        tags = ", ".join(context.name for context in active[1:])
        lines.append(
            one_line(f"Context: {active[0].name}{time and f' ({time})'}{tags and f', tagged {tags}'}", 200)
        )
    typed = [current_state.note_line(STATE, note) for note in current_state.typed_in(memory, STATE)]
    return _lines(typed) + [BriefEntry(bullets([memory.store.redact(line)])) for line in lines if line]


def _tasks(memory: Memory, reading: Reading, room: Budget) -> list[BriefEntry]:
    entries = []
    for entry in _entries(memory, reading.tasks, room):
        sign = reading.maybe_done.get(entry.note_id)
        question = sign and as_text(f"Finished by {sign}? Then run `backstory done {entry.note_id}`.")
        entries.append(entry._replace(text=f"{entry.text}\n  {question}") if question else entry)
    return entries


def _story(memory: Memory, reading: Reading, said: _Said) -> list[BriefEntry]:
    entries = []
    for chapter in chapters.listing(memory, 10):
        if not said.holds(chapter.title) and chapter.session not in reading.live:
            said.entries([chapter.title])
            whose = kind_of(chapter.session) * is_conversation(chapter.session)
            branch = code(chapter.branch) if chapter.branch not in ("", DETACHED) else ""
            facts = ", ".join(filter(None, [whose, branch]))
            line = f"- {day(chapter.started)} {short_title(chapter.title)}"
            entries.append(BriefEntry(line + (facts and f" ({as_text(facts)})")))
    return entries


def _relevant(memory: Memory, rows: int) -> list[Note]:
    """Picks the notes of the active contexts and their key files, global ones, and standing guidance."""
    store, scope = memory.store, memory.scope
    current = partial(stored_notes.current, store, imported=False)
    near = [current(scope, context=c.name, limit=rows) for c in leadership.active(memory)[:3]]
    near += (
        stored_notes.current(store, scope, path=path, limit=5) for path in current_state.files_in_play(memory)
    )
    near.append(current(scope._replace(project=""), limit=rows))
    guidance = [current(scope, kind=kind, limit=rows // 2 + 1) for kind in _GUIDING_KINDS]
    # Within each group the lists take turns; what a person wrote goes before all that was gathered.
    ranked = sorted([*_in_turns(near), *_in_turns(guidance)], key=lambda note: note.is_automatic)
    return list(filter(_is_plain, ranked))[: 2 * rows]


def _in_turns(lists: list[list[Note]]) -> list[Note]:
    """Takes the most important of each list, then the second of each, and so on."""
    rounds = zip_longest(*(sorted(found, key=_importance) for found in lists))
    return [note for turn in rounds for note in turn if note]


def _recent(memory: Memory, rows: int) -> list[Note]:
    found = stored_notes.current(memory.store, memory.scope, limit=rows, imported=False)
    return sorted(filter(_is_plain, found), key=_importance)


def _imported(memory: Memory, rows: int) -> list[Note]:
    """One imported document can make hundreds, so they get only the room that the work leaves."""
    found = stored_notes.current(memory.store, memory.scope, limit=rows, imported=True)
    return sorted((note for note in found if not note.critical), key=lambda note: note.kind != "task")


def _is_plain(note: Note) -> bool:
    """A plain note is neither listed elsewhere nor offered when its moment comes, as a known fix is."""
    is_on_call = note.is_automatic and note.kind in ("solution", "dependency")
    return not (note.critical or note.kind == "task" or is_on_call)


def _importance(note: Note) -> tuple[bool, float]:
    return note.is_automatic, -note.created
