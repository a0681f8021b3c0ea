"""Works out all that an import will change, before the store is touched."""

import json
from collections import defaultdict

from backstory.features.history.exchanges import keeping
from backstory.features.imports import owners
from backstory.features.imports.anchors import Anchoring
from backstory.features.imports.plan import Plan, Step
from backstory.features.imports.plan_notes import NotePlanner
from backstory.features.imports.read import Progress, silent
from backstory.features.imports.readers.entries import Owner, SourceEntry
from backstory.features.memory import Memory
from backstory.formats.markup import heading_key
from backstory.formats.text import plural
from backstory.model import MINUTE, Chapter, Context, Note, Project, Skip
from backstory.rules.identity import context_name, text_digest
from backstory.store import chapters, contexts, exchanges, imports
from backstory.store.exchanges import Exchange


def make_plan(
    memory: Memory,
    entries: list[SourceEntry],
    skips: list[Skip],
    chosen: str | None = None,
    progress: Progress = silent,
) -> Plan:
    assigned = owners.assign(memory, {entry.owner for entry in entries if entry.owner}, chosen)
    projects: dict[Owner | None, Project] = {owner: project for owner, project in assigned.items() if project}
    projects[None] = memory.project
    formats = sorted({entry.format for entry in entries})
    plan = Plan(memory.now(), imports.note_ids(memory.store), skips, formats, projects)
    for project, own in _by_project(plan, entries).items():
        _plan_contexts(memory, project, plan, [(e.value, e) for e in own if isinstance(e.value, Context)])
        NotePlanner(memory, project, plan).plan([(e.value, e) for e in own if isinstance(e.value, Note)])
        _plan_chapters(memory, project, plan, [(e.value, e) for e in own if isinstance(e.value, Chapter)])
    _plan_exchanges(memory, plan, entries)
    _finish_notes(memory, plan, progress)
    return plan


def _by_project(plan: Plan, entries: list[SourceEntry]) -> dict[str, list[SourceEntry]]:
    grouped: dict[str, list[SourceEntry]] = defaultdict(list)
    homeless: dict[Owner, SourceEntry] = {}
    for entry in entries:
        if entry.owner and entry.owner not in plan.projects:
            homeless.setdefault(entry.owner, entry)
        else:
            grouped[plan.projects[entry.owner].id].append(entry)
    for owner, first in homeless.items():
        why = f"this and all else of the project {owner.name!r}: import from there, or name it with --project"
        plan.skips.append(Skip(first.where, why))
    return grouped


def _plan_contexts(
    memory: Memory, project: str, plan: Plan, entries: list[tuple[Context, SourceEntry]]
) -> None:
    """A context that exists keeps its own life."""
    known = {context.name for context in contexts.everything(memory.store, project)} | {""}
    for context, entry in entries:
        name = context_name(memory.store.redact(context.name))
        if name not in known:
            known.add(name)
            created = context.created or plan.now
            plan.steps.append(Step(context._replace(name=name, created=created), entry))


def _plan_chapters(
    memory: Memory, project: str, plan: Plan, entries: list[tuple[Chapter, SourceEntry]]
) -> None:
    stored = chapters.newest_first(memory.store, project) if entries else []
    by_origin = {chapter.origin: chapter for chapter in stored}
    contents = {_content(chapter) for chapter in stored}
    known = {key for chapter in stored for key in (chapter.id, _likeness(chapter))}
    # Hooks name a conversation `host:id`, and its transcript's file name ends in that id.
    heard = tuple({chapter.session.partition(":")[2] for chapter in stored if not chapter.origin} - {""})
    alike: dict[str, list[Chapter]] = defaultdict(list)
    for chapter in stored:
        alike[str(chapter.started)].append(chapter)
    # Of the copies of one conversation, the longest comes first.
    for chapter, entry in sorted(entries, key=lambda each: (each[0].started, -each[0].ended)):
        origin = f"{memory.store.redact(entry.file)}#{text_digest(entry.group)[:8]}"
        chapter = Chapter(**json.loads(memory.store.redacted_json(chapter._asdict())))
        chapter = chapter._replace(project=project, origin=chapter.origin if chapter.id else origin)
        old = by_origin.pop(origin, None)
        was_heard = entry.format == "transcript" and chapter.session.endswith(heard)
        # Forks begin at the same moment, and their titles follow what each went on to do.
        twins = alike[str(chapter.started)]
        is_fork = entry.format == "transcript" and all(_has_forked(chapter, twin) for twin in twins)
        is_copy = entry.format == "transcript" and any(_is_part_of(chapter, twin) for twin in twins)
        twins.append(chapter)
        if old and _content(chapter) not in contents:
            plan.steps.append(Step(chapter._replace(id=old.id, origin=origin), entry, old))
        elif old or was_heard or is_copy or ({chapter.id, _likeness(chapter)} & known and not is_fork):
            plan.unchanged += 1
        else:
            is_free = chapter.id.isalnum() and not chapters.get(memory.store, chapter.id)
            plan.steps.append(Step(chapter if is_free else chapter._replace(id=""), entry))
        known.add(chapter.id or _likeness(chapter))


def _is_part_of(chapter: Chapter, twin: Chapter) -> bool:
    return twin.session not in ("", chapter.session) and not _has_forked(chapter, twin)


def _has_forked(chapter: Chapter, twin: Chapter) -> bool:
    """Two sessions can open alike. One that has a file or a request of its own is no copy."""
    own, shared = (
        {*each.files, *(line.partition(" → ")[0] for line in each.happened if "“" in line)}
        for each in (chapter, twin)
    )
    return twin.session not in ("", chapter.session) and not own <= shared


def _plan_exchanges(memory: Memory, plan: Plan, entries: list[SourceEntry]) -> None:
    """A folder can hold several copies of a session, and forks that repeat its beginning."""
    sessions: dict[str, dict[str, Step]] = defaultdict(dict)
    seen: dict[tuple[str, float], str] = {}
    for entry in entries:
        if isinstance(entry.value, Exchange):
            new = keeping.named(memory, exchanges.redacted(memory.store, entry.value))
            if seen.setdefault((new.digest, new.at), new.session) == new.session:
                old = sessions[new.session].get(new.id)
                if not (old and isinstance(old.value, Exchange) and len(old.value.steps) >= len(new.steps)):
                    sessions[new.session][new.id] = Step(new, entry)
    oldest = keeping.oldest_kept(memory)
    for steps in sessions.values():
        found = [step.value for step in steps.values() if isinstance(step.value, Exchange)]
        entry = next(iter(steps.values())).entry
        changes = keeping.changes(memory, found)
        plan.steps += (Step(change.exchange, entry, change.before) for change in changes)
        if old_ones := sum(each.at < oldest for each in found):
            why = f"{plural(old_ones, 'exchange')} older than retention.exchange_days allows"
            plan.skips.append(Skip(entry.where, why))


def _likeness(chapter: Chapter) -> str:
    """Returns what stays of a chapter in every format that it is written in."""
    return f"{chapter.started // MINUTE} {heading_key(chapter.title)[:100]}"


def _content(chapter: Chapter) -> tuple[str, ...]:
    return (chapter.title, *chapter.happened, *chapter.decisions, *chapter.outcomes, *chapter.continuity)


def _finish_notes(memory: Memory, plan: Plan, progress: Progress) -> None:
    anchoring = Anchoring(memory, plan.skips)
    for index, step in enumerate(plan.steps):
        note = step.value
        if isinstance(note, Note) and (note.superseded_by or note.anchor or step.entry.pointer):
            progress("Anchoring", index, len(plan.steps))
            successor = note.superseded_by and plan.ids.get(note.superseded_by, note.superseded_by)
            plan.steps[index] = step._replace(
                value=anchoring.anchored(note._replace(superseded_by=successor), step.entry)
            )
