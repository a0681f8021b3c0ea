import pytest

from backstory.features import notes


@pytest.fixture
def kept(memory):
    """The texts of the project's notes of one kind, oldest first."""
    return lambda kind="solution": [note.text for note in reversed(notes.current(memory, kind=kind))]
