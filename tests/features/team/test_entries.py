"""One item of `.memory.md`, as people leave it."""

import pytest

from backstory.features.team import entries
from backstory.model import Anchor


@pytest.mark.parametrize("text", ["Amounts are cents.", "Amounts are cents.\n\nFloats drift."])
def test_words_typed_at_the_end_of_the_line_join_the_text(text):
    anchor = Anchor("money.py", 3, 4, "", "a1.3")
    entry = entries.TeamEntry(text, "abc123", "decision", "billing", False, 1_700_000_000.0, anchor)
    item = entries.render(entry).removeprefix("- ").replace("\n  ", "\n")
    assert entries.parse(f"{item} Taxes too.") == entry._replace(text=f"{text} Taxes too.")
    assert entries.parse(f"{item}  ") == entry


def test_an_entry_that_is_quoted_in_code_stays_text():
    text = "Write `text _2026-01-01T00:00:00+00:00_ <!-- id:abc -->` for each"
    assert entries.parse(text) == entries.TeamEntry(text)
