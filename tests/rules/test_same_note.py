import pytest

from backstory.model import Anchor, Note
from backstory.rules.same_note import are_on_different_code, merged


@pytest.mark.parametrize(
    ("other", "expected"),
    [(None, False), (("a.py", 5, 9), False), (("a.py", 6, 9), True), (("b.py", 3, 5), True)],
)
def test_only_lines_that_do_not_overlap_are_different_code(other, expected):
    assert are_on_different_code(("a.py", 3, 5), other) is expected
    assert are_on_different_code(other, ("a.py", 3, 5)) is expected


def test_a_merged_note_keeps_its_words_and_gains_what_it_lacked():
    gathered = Note("Kept", project="shop", source="auto:commit")
    written = Note("Other", "decision", context="tax", critical=True, anchor=Anchor("a.py", 1, 2))
    assert merged(gathered, written) == written._replace(text="Kept", project="shop")
    assert merged(written, gathered) == written
    assert merged(gathered._replace(project=None), written).anchor is None
