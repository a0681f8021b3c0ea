from backstory.formats.labels import Labels, labels_of
from backstory.model import Note


def test_a_plain_note_is_labelled_by_its_kind_alone():
    assert labels_of(Note("x", project="p")) == Labels("fact", "", "", "", "")


def test_labels_say_what_sets_a_note_apart():
    note = Note("x", "task", context="auth", status="done", source="auto:todo")
    assert labels_of(note) == Labels("task", "done", "global", "auth", "automatic")
    assert labels_of(note._replace(source="agent")).author == "from agent"
