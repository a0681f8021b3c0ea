import pytest

from backstory.errors import BackstoryError
from backstory.features import notes, similar_notes


def test_a_new_note_meets_those_that_are_alike_or_opposed(note, memory):
    similar = note("Invoices are rounded half-even")
    opposed = note("Never round invoices half-even")
    note("Invoices go out on Friday")
    found = similar_notes.neighbours(memory, note("We round all invoices half-even"))
    assert ([n.id for n in found.alike], [n.id for n in found.contradicts]) == ([similar.id], [opposed.id])
    assert len(notes.current(memory)) == 4


@pytest.mark.parametrize("kind", ["task", "debt"])
def test_two_tasks_do_not_contradict(note, memory, kind):
    note("Move billing to Redis", kind=kind)
    assert similar_notes.neighbours(memory, note("Move billing to Frankfurt", kind=kind)).contradicts == []


def test_merging_loses_nothing(note, memory, find):
    older = note("Invoices are rounded half-even", kind="decision", critical=True, context="billing")
    newer = note("We round all invoices half-even")
    note("Invoices go out on Friday")
    assert similar_notes.pairs(memory) == [(older, newer)]
    merged = similar_notes.merge(memory, older.id, newer.id)
    assert (merged.text, merged.kind, merged.critical, merged.context) == (
        newer.text,
        "decision",
        True,
        "billing",
    )
    assert [wording.text for wording in notes.history(memory, merged)] == [older.text]
    assert (similar_notes.pairs(memory), find("half-even")) == ([], [newer.text])


def test_a_merge_that_would_lose_a_note_is_refused(note, memory):
    everywhere, here, replaced = note("Prefer tabs", is_global=True), note("We prefer tabs"), note("Tabs")
    similar_notes.merge(memory, replaced.id, here.id)
    for dropped, kept, cause in (
        (here, here, "itself"),
        (everywhere, here, "global"),
        (here, replaced, "superseded"),
    ):
        with pytest.raises(BackstoryError, match=cause):
            similar_notes.merge(memory, dropped.id, kept.id)
    assert len(notes.current(memory)) == 2
