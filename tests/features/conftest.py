import pytest

from backstory.features import notes
from backstory.features.recall.search import Filters, recall


@pytest.fixture
def note(memory, clock):
    """Writes a note, an hour after the last."""

    def write(text, **options):
        clock.advance(hours=1)
        return notes.remember(memory, text, **options)

    return write


@pytest.fixture
def find(memory):
    """The texts that a query finds."""
    return lambda query, **filters: [hit.text for hit in recall(memory, query, filters=Filters(**filters))]
