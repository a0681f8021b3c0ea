"""Carries a plan out in short transactions, logging each change, and takes an import back."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from backstory.errors import Refusal, StoreError
from backstory.features.history.exchanges import keeping, records
from backstory.features.imports import owners
from backstory.features.imports.plan import Plan, Step
from backstory.features.imports.read import Progress, silent
from backstory.features.memory import Memory
from backstory.formats.text import one_line
from backstory.model import Anchor, Chapter, Context, Note, Skip
from backstory.rules.identity import context_name
from backstory.store import chapters, contexts, exchanges, imports, notes, turns
from backstory.store.contexts import Link
from backstory.store.database import Store
from backstory.store.exchanges import Exchange
from backstory.store.imports import ImportedRow
from backstory.store.notes import Wording
from backstory.store.pace import Pace

T = TypeVar("T")

_STEPS_A_REPORT = 500


def write(memory: Memory, plan: Plan, path: str, progress: Progress = silent) -> int:
    """Writes the whole plan, or none of it if the run is interrupted or the counts differ afterwards."""
    store, written = memory.store, 0

    def write_step(step: Step) -> None:
        nonlocal written
        if not _was_added_meanwhile(memory, plan, step):
            imports.log(store, import_id, [_write(memory, plan, step)])
            written += 1

    with store.transaction():
        import_id = imports.begin(store, memory.project.id, path, plan.now)
        for owner in {step.entry.owner for step in plan.steps if step.entry.owner}:
            owners.register(memory, owner, plan.projects[owner])
    try:
        _in_turns(store, plan.steps, write_step, "Importing", progress)
        if (stored := imports.count_stored(store, import_id)) != written:
            raise Refusal(
                f"The store holds {stored} of {written} imported records, so the import was rolled back"
            )
    except BaseException:
        with suppress(StoreError):  # The log stays, and `import --undo` finishes the job.
            take_back(store, import_id)
        raise
    return import_id


def take_back(store: Store, import_id: int, progress: Progress = silent) -> tuple[int, list[Skip]]:
    """Returns how many changes were reverted, and what was left because it was touched since."""
    changes, skips = imports.changes(store, import_id), []
    _in_turns(store, changes, lambda row: skips.append(_revert(store, row)), "Undoing", progress)
    left = [skip for skip in skips if skip]
    imports.drop(store, import_id)
    return len(changes) - len(left), left


def _in_turns(
    store: Store, items: Sequence[T], work: Callable[[T], object], stage: str, progress: Progress
) -> None:
    pace = Pace(store)
    for start in range(0, len(items), _STEPS_A_REPORT):
        progress(stage, start, len(items))
        turns.each(store, items[start : start + _STEPS_A_REPORT], work, pace)


def _was_added_meanwhile(memory: Memory, plan: Plan, step: Step) -> bool:
    """Another run of the same import may have added it."""
    note = step.value
    if isinstance(note, Exchange):
        before = step.before if isinstance(step.before, Exchange) else None
        return not keeping.is_still_due(memory, keeping.Change(note, before))
    if step.before or not isinstance(note, Note):
        return False
    if note.updated != plan.now or not note.origin:
        return notes.get(memory.store, note.id) is not None
    scope = memory.scope._replace(project=plan.projects[step.entry.owner].id)
    return bool(notes.with_origin(memory.store, scope, note.origin))


def _write(memory: Memory, plan: Plan, step: Step) -> ImportedRow:
    store, project = memory.store, plan.projects[step.entry.owner].id
    value, entry, before = step
    if isinstance(value, Context):
        contexts.put(store, project, value)
        for kind, target in entry.links:
            contexts.put_link(store, project, Link(value.name, kind, context_name(store.redact(target))))
        return ImportedRow("context", project, value.name, value.updated)
    if isinstance(value, Exchange):
        replaced = records.to_record(before) if isinstance(before, Exchange) else None
        return ImportedRow("exchange", project, exchanges.put(store, value).id, 0, replaced)
    if isinstance(value, Chapter):
        return ImportedRow(
            "chapter", project, chapters.put(store, value).id, 0, before._asdict() if before else None
        )
    if not isinstance(before, Note):
        notes.add(store, value)
        for wording in entry.history:
            notes.keep_wording(store, value.id, Wording(*wording))
        return ImportedRow("note", project, value.id, value.updated)
    replaced = before._asdict() | {"extra": dict(before.extra), "history": notes.wordings(store, value.id)}
    if value.text != before.text:
        notes.keep_wording(store, value.id, Wording(plan.now, before.text, "imported"))
    notes.update(store, value)
    return ImportedRow("note", project, value.id, value.updated, replaced)


def _revert(store: Store, change: ImportedRow) -> Skip | None:
    if change.type == "note":
        return _revert_note(store, change)
    if change.type == "exchange" and change.before:
        exchanges.put(store, records.from_record(change.before)._replace(project=change.project))
    elif change.type == "exchange":
        exchanges.drop(store, change.ref)
    elif change.type == "chapter" and change.before:
        chapters.put(store, Chapter(**change.before))
    elif change.type == "chapter":
        chapters.remove(store, change.ref)
    elif (context := contexts.get(store, change.project, change.ref)) and context.updated != change.updated:
        return Skip(f"context {change.ref}", "it was worked on since the import")
    else:
        imports.drop_context(store, change.project, change.ref)
    return None


def _revert_note(store: Store, change: ImportedRow) -> Skip | None:
    note = notes.get(store, change.ref)
    if note and note.updated != change.updated:
        return Skip(f"note {note.id}", f"it was changed since the import: {one_line(note.text, 60)}")
    if change.before is None:
        notes.remove(store, change.ref)
        return None
    fields = dict(change.before)
    imports.drop_wordings(store, change.ref)
    for wording in fields.pop("history"):
        notes.keep_wording(store, change.ref, Wording(*wording))
    notes.update(store, Note(**fields)._replace(anchor=fields["anchor"] and Anchor(*fields["anchor"])))
    return None
