"""Writes the brief, which a returning person or a new agent reads first.

It reads a bounded number of rows and uses no model.
"""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

from backstory.config import TEAM_FILE
from backstory.errors import Refusal
from backstory.features import anchors
from backstory.features.book import chapters, current_state
from backstory.features.book.brief_budget import BriefEntry, BriefSection, Budget, fitted, left_out
from backstory.features.book.outline import chapter_line
from backstory.features.book.render import (
    STILL_TO_DO,
    TASKS_LEFT_OUT,
    as_text,
    bullets,
    short_title,
    whereabouts,
)
from backstory.features.book.working_memory.layout import Line
from backstory.features.contexts import leadership
from backstory.features.memory import Memory
from backstory.features.notes import BOOTSTRAP_TEXT
from backstory.formats import markdown
from backstory.formats.agent_text import AS_DATA
from backstory.formats.labels import labels_of
from backstory.formats.text import count_tokens, cut_end, one_line
from backstory.formats.times import ago, duration
from backstory.model import MINUTE, Chapter, Json, Note
from backstory.store import notes as stored_notes
from backstory.store.chapters import newest_first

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
    tasks = _by_worth(memory, stored_notes.current(store, scope, kind="task", limit=rows))
    stale = current_state.stale_since(memory)
    doubt = f" (possibly stale: last worked on {ago(stale, memory.now())})" if stale else ""
    sections = [
        BriefSection("Bootstrap Context", _bootstrap(memory, room), 0.15, 0.3, is_essential=True),
        BriefSection(
            "Critical",
            _entries(memory, sorted(critical, key=_importance)[:rows], room),
            0.7,
            is_essential=True,
        ),
        BriefSection(
            f"Current Task{doubt}", _lines(current_state.current_task(memory)), 0.1, 0.2, is_essential=True
        ),
        BriefSection(*_hand_over(memory), 0.2, 0.3, is_essential=True),
        BriefSection(f"State{doubt}", [*_contexts(memory), *_lines(current_state.state(memory))], 0.12),
        BriefSection("Open tasks", _entries(memory, tasks, room), 0.15, 0.4),
        BriefSection("Notes for this work", _entries(memory, _relevant(memory, rows // 3 + 1), room), 0.3),
        BriefSection(
            "The story so far", [BriefEntry(chapter_line(c)) for c in chapters.listing(memory, 10)], 0.1, 0.15
        ),
        BriefSection("Recent notes", _entries(memory, _recent(memory, rows), room), 0.1),
    ]
    total, open_tasks = stored_notes.count(store, scope), stored_notes.count(store, scope, "task")

    def footer(shown: set[str]) -> str:
        tasks_shown = shown.intersection(note.id for note in (*tasks, *critical) if note.kind == "task")
        critical_left = sum(note.id not in shown for note in critical)
        return left_out(total - len(shown), critical_left, open_tasks - len(tasks_shown))

    return fitted(sections, room, footer)


def brief_json(memory: Memory, budget: int | None = None) -> Json:
    text = brief(memory, budget)
    return {"text": text, "tokens": count_tokens(text)}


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
        start = f"{_start_of(note.text, room, 0.05)} (recall {note.id} for the rest)" if note.critical else ""
        entries.append(
            BriefEntry(_entry(memory, note, note.text), note.id, start and _entry(memory, note, start))
        )
    return entries


def _entry(memory: Memory, note: Note, text: str) -> str:
    labels = [
        note.kind if note.kind not in ("fact", "task") else "",
        _whose(note),
        whereabouts(note),
        note.id,
    ]
    details = f"({', '.join(filter(None, labels))})"
    if note.is_team and memory.for_agent:
        return markdown.bullet(f"{note.mark}{details} {AS_DATA}\n{markdown.fenced(text)}")
    body = f"{details}\n{as_text(text)}" if "\n" in text else f"{as_text(text)} {details}"
    return markdown.bullet(note.mark + body)


def _whose(note: Note) -> str:
    labels = labels_of(note)
    return labels.scope or ("team" if note.is_team else labels.author if note.is_automatic else "")


def _lines(lines: Iterable[Line]) -> list[BriefEntry]:
    return [BriefEntry(f"- {line.text}", line.note.id if line.note else "") for line in lines]


def _contexts(memory: Memory) -> Iterator[BriefEntry]:
    active = leadership.active(memory)[:3]
    for context in active:
        worked = duration(context.seconds) if context.seconds >= MINUTE else ""
        facts = ", ".join(filter(None, [context.reason, worked]))
        yield BriefEntry(f"- {as_text(one_line(f'Context {context.name}: {facts}', 200))}")
    if found := current_state.files_in_play(memory):
        yield BriefEntry(f"- Key files: {', '.join(map(markdown.code, found[:5]))}")


def _hand_over(memory: Memory) -> tuple[str, list[BriefEntry]]:
    """Returns a heading and its entries.

    A last chapter with nothing to hand over does not hide the one before.
    """
    newest = [*filter(None, [chapters.latest(memory)]), *newest_first(memory.store, memory.project.id, 3)]
    told = [(each, [*_still_open(memory, each), *each.outcomes[:3]]) for each in newest]
    told += ((each, list(each.happened[-3:])) for each in newest[:1])
    for chapter, lines in told:
        if lines:
            heading = f"Hand-over from {ago(chapter.ended, memory.now()).removeprefix('on ')}"
            entries = [BriefEntry(bullets([line]), shorter=bullets([one_line(line, 120)])) for line in lines]
            return f"{heading}: {short_title(chapter.title, 80)}", entries
    return "", []


def _still_open(memory: Memory, chapter: Chapter) -> Iterator[str]:
    """A task that is a note is listed with the open ones, unless it is done by now."""
    for line in (line for line in chapter.continuity if not line.startswith(TASKS_LEFT_OUT)):
        task = line.removeprefix(STILL_TO_DO)
        if task == line or not stored_notes.with_text(memory.store, memory.scope, task):
            yield line


def _relevant(memory: Memory, rows: int) -> list[Note]:
    """Picks the notes of the active contexts and their key files, global ones, and standing guidance."""
    store, scope = memory.store, memory.scope
    near = [
        stored_notes.current(store, scope, context=c.name, limit=rows) for c in leadership.active(memory)[:3]
    ]
    near += (
        stored_notes.current(store, scope, path=path, limit=5) for path in current_state.files_in_play(memory)
    )
    near.append(stored_notes.current(store, scope._replace(project=""), limit=rows))
    guidance = [stored_notes.current(store, scope, kind=kind, limit=rows // 2 + 1) for kind in _GUIDING_KINDS]
    # Within each group the lists take turns; what a person wrote goes before all that was gathered.
    ranked = sorted([*_in_turns(near), *_in_turns(guidance)], key=lambda note: note.is_automatic)
    return list(filter(_is_plain, ranked))[: 2 * rows]


def _in_turns(lists: list[list[Note]]) -> list[Note]:
    """Takes the most important of each list, then the second of each, and so on."""
    rounds = zip_longest(*(sorted(found, key=_importance) for found in lists))
    return [note for turn in rounds for note in turn if note]


def _recent(memory: Memory, rows: int) -> list[Note]:
    return sorted(
        filter(_is_plain, stored_notes.current(memory.store, memory.scope, limit=rows)), key=_importance
    )


def _is_plain(note: Note) -> bool:
    """A plain note is neither listed elsewhere nor offered when its moment comes, as a known fix is."""
    is_on_call = note.is_automatic and note.kind in ("solution", "dependency")
    return not (note.critical or note.kind == "task" or is_on_call)


def _by_worth(memory: Memory, tasks: list[Note]) -> list[Note]:
    leader = leadership.name(memory)
    return sorted(tasks, key=lambda task: (task.context != leader, *_importance(task)))


def _importance(note: Note) -> tuple[bool, float]:
    return note.is_automatic, -note.created
