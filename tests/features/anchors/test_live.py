"""Notes in an open buffer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.billing import BILLING, RETURN, RETURN_LINE, TAX, TAX_LINES
from support.programs import functions, joined, start_of

from backstory.features.anchors import live
from backstory.features.anchors.live import LiveNotes
from backstory.features.anchors.matcher.capture import anchor_at
from backstory.features.anchors.matcher.source import Source
from backstory.model import Note, Place


class Buffer:
    def __init__(self, text, *spans):
        self.lines = text.split("\n")
        anchors = [anchor_at("a.py", *span, lambda _: Source(self.lines)) for span in spans]
        notes = [Note("", id=str(each[:3]), anchor=each, place=Place(*each[:3], "fresh")) for each in anchors]
        self.live = LiveNotes(notes, self.lines)

    def replace(self, start, end, text):
        """Positions are a line, counted from 1, and a column."""
        new = (self.lines[start[0] - 1][: start[1]] + text + self.lines[end[0] - 1][end[1] :]).split("\n")
        self.lines[start[0] - 1 : end[0]] = new
        self.live.edit(start[0], end[0], len(new))
        return self

    def insert(self, line, column, text):
        return self.replace((line, column), (line, column), text)

    def replace_all(self, text):
        return self.replace((1, 0), (len(self.lines), len(self.lines[-1])), text)

    @property
    def places(self):
        return [tuple(note.place[1:]) for note in self.live.places(self.lines)]


@pytest.fixture
def buffer():
    return Buffer(BILLING, (RETURN_LINE, RETURN_LINE), TAX_LINES)


def test_typing_moves_and_changes_notes_without_a_search(buffer, monkeypatch):
    monkeypatch.setattr(live, "locate", None)
    assert buffer.insert(1, 0, "import os\n").places == [(11, 11, "fresh"), (7, 11, "fresh")]
    assert buffer.replace((1, 0), (2, 0), "").places == [(10, 10, "fresh"), (6, 10, "fresh")]
    assert buffer.insert(10, 99, " + shipping_fee_for(order)").places == [
        (10, 10, "changed"),
        (6, 10, "changed"),
    ]
    assert buffer.replace((10, 23), (10, 99), "").places == [(10, 10, "fresh"), (6, 10, "fresh")]
    assert buffer.insert(10, 0, "    audit(order)\n").places == [(11, 11, "fresh"), (6, 11, "changed")]
    assert buffer.replace((10, 0), (11, 0), "").places == [(10, 10, "fresh"), (6, 10, "fresh")]
    assert buffer.insert(10, 99, "\n\nLIMIT = 3").places == [(10, 10, "fresh"), (6, 10, "fresh")]
    assert buffer.insert(10, 16, "\\\n        ").places == [(10, 11, "fresh"), (6, 11, "fresh")]


@pytest.mark.parametrize("other", ["", "something else", BILLING.replace(TAX, "") * 20])
def test_replacing_everything_and_undoing_it_puts_the_notes_back(buffer, other):
    before = buffer.places
    assert [state for *_, state in buffer.replace_all(other).places] == ["gone", "gone"]
    assert buffer.replace_all(BILLING).places == before


@pytest.mark.parametrize("looks_between", [True, False])
def test_cut_and_paste_is_followed(buffer, looks_between):
    buffer.replace((6, 0), (13, 0), "")
    if looks_between:
        assert [state for *_, state in buffer.places] == ["gone", "gone"]
    assert buffer.insert(11, 0, TAX).places == [(15, 15, "fresh"), (11, 15, "fresh")]


def test_one_short_line_is_followed_into_another_function_by_cut_and_paste(buffer):
    assert buffer.replace((10, 0), (11, 0), "").places[0][2] == "gone"
    assert buffer.insert(19, 0, RETURN).places[0] == (19, 19, "fresh")


def test_a_deleted_line_does_not_pass_its_note_to_the_next_or_to_a_twin():
    buffer = Buffer(BILLING.replace(RETURN, RETURN + "    return total * rates\n") + RETURN, (10, 10))
    assert buffer.replace((10, 0), (11, 0), "").places[0][2] == "gone"
    assert buffer.insert(21, 99, "\n").places[0][2] == "gone"


def test_a_line_retyped_bit_by_bit_keeps_its_note_through_a_reload_of_the_buffer(buffer):
    for column, end, text in [(11, 16, "gross"), (19, 23, "share_of(zone)"), (4, 10, "yield"), (16, 17, "/")]:
        assert buffer.replace((10, column), (10, end), text).places[0] == (10, 10, "changed")
    assert buffer.replace_all("\n".join(["import os", *buffer.lines])).places[0] == (11, 11, "changed")


@given(st.integers(0, 999), st.lists(st.tuples(st.integers(0, 29), st.booleans(), st.booleans()), max_size=8))
def test_new_functions_never_disturb_a_note_however_the_editor_reports_them(seed, insertions):
    parts = functions(seed, 30)
    noted = parts[15]
    start, size = start_of(parts, 15), len(noted) - 3
    buffer = Buffer("\n".join(joined(parts)), (start, start + size), (start + size, start + size))
    for (index, as_a_whole, looks), new in zip(insertions, functions(seed + 1000, 8), strict=False):
        line = start_of(parts, index)
        parts.insert(index, new)
        if as_a_whole:
            buffer.replace_all("\n".join(joined(parts)))
        else:
            buffer.insert(line, 0, "\n".join([*new, ""]))
        if looks:
            buffer.live.places(buffer.lines)
    start = start_of(parts, parts.index(noted))
    assert buffer.places == [(start, start + size, "fresh"), (start + size, start + size, "fresh")]
