"""Remembering, correcting, forgetting and promoting."""

import pytest

from backstory.config import NOTE_BYTES
from backstory.errors import BackstoryError
from backstory.features import anchors, forgetting, notes, promotion
from backstory.model import Note


def texts(memory, **filters):
    return [note.text for note in notes.current(memory, **filters)]


def test_a_note_takes_the_leading_context_and_lists_newest_first(work, memory):
    work.focus("api/a.py")
    notes.remember(memory, "First")
    notes.remember(memory, "Second", kind="Task", context="Cart Page")
    assert [(n.text, n.kind, n.context) for n in notes.current(memory)] == [
        ("Second", "task", "cart-page"),
        ("First", "fact", "api"),
    ]
    assert (texts(memory, kind="task"), texts(memory, context="api")) == (["Second"], ["First"])


def test_the_same_text_twice_is_one_note_that_can_only_gain(memory):
    first = notes.remember(memory, "Amounts are cents", critical=True)
    again = notes.remember(memory, "  Amounts\r\nare cents ", kind="decision")
    assert (again.id, again.critical, again.kind) == (first.id, True, "decision")
    assert len(texts(memory)) == 1


def test_the_same_words_on_other_code_are_another_note(memory, repo):
    repo.write("a.py", "first = load()\nsecond = parse()\n")
    ids = [notes.remember(memory, "Slow", anchor=anchors.capture(memory, "a.py", n, n)).id for n in (1, 1, 2)]
    assert ids[0] == ids[1] != ids[2]


def test_only_global_notes_reach_other_projects(app, memory, tmp_path):
    notes.remember(memory, "Here only")
    notes.remember(memory, "Everywhere", is_global=True)
    promotion.promote(memory, notes.remember(memory, "Promoted").id, "global")
    assert texts(app.open(tmp_path)) == ["Promoted", "Everywhere"]


def test_superseding_and_editing_keep_the_history(memory, clock):
    redis = notes.remember(memory, "Queue is Redis", kind="decision", critical=True)
    postgres = notes.remember(memory, "Queue is Postgress", supersedes=redis.id[:8])
    clock.advance(minutes=1)
    edited = notes.edit(memory, postgres.id, "Queue is Postgres")
    assert (texts(memory), edited.kind, edited.critical) == (["Queue is Postgres"], "decision", True)
    assert [(w.text, w.why) for w in notes.history(memory, edited)] == [
        ("Queue is Redis", "superseded"),
        ("Queue is Postgress", "edited"),
    ]


def test_only_a_task_can_be_done(memory):
    assert notes.done(memory, notes.remember(memory, "Add VAT", kind="task").id).status == "done"
    with pytest.raises(BackstoryError, match="not a task"):
        notes.done(memory, notes.remember(memory, "VAT is 20%").id)
    assert texts(memory) == ["VAT is 20%"]


def test_what_was_forgotten_or_replaced_is_not_gathered_again_but_can_be_said_again(memory):
    forgetting.forget(memory, notes.gather(memory, Note("Use tabs", source="auto:test")).id)
    notes.remember(
        memory, "Use yarn", supersedes=notes.gather(memory, Note("Use npm", source="auto:test")).id
    )
    assert [notes.gather(memory, Note(text)) for text in ("Use tabs", "Use npm")] == [None, None]
    assert notes.remember(memory, "Use tabs").text == "Use tabs"


@pytest.mark.parametrize(
    ("text", "cause"), [("", "some text"), ("\n\t", "some text"), ("é" * NOTE_BYTES, "at most")], ids=range(3)
)
def test_bad_text_is_refused(memory, text, cause):
    with pytest.raises(BackstoryError, match=cause):
        notes.remember(memory, text)


@pytest.mark.parametrize(
    ("before", "added"),
    [
        (b"", "- Lint with café\n".encode()),
        (b"# Rules\n\n- One", "\n- Lint with café\n".encode()),
        (b"\xef\xbb\xbf# Rules\r\n", "\r\n- Lint with café\r\n".encode()),
        ("# R\xe8gles\n\n".encode("cp1252"), "- Lint with café\n".encode("cp1252")),
        ("# Rules\r\n".encode("utf-16"), "\r\n- Lint with café\r\n".encode("utf-16-le")),
    ],
)
def test_promoting_appends_once_and_leaves_every_other_byte(memory, repo, before, added):
    file = repo.write("CLAUDE.md", before)
    note = notes.remember(memory, "Lint with café")
    for _ in range(2):
        assert promotion.promote(memory, note.id)[1] == "CLAUDE.md"
        assert file.read_bytes() == before + added


def test_promoting_follows_a_link_inside_the_project_and_none_out_of_it(memory, repo, tmp_path):
    note, outside = notes.remember(memory, "Lint first"), tmp_path / "outside.md"
    (repo.root / "CLAUDE.md").symlink_to(repo.write("AGENTS.md", ""))
    (repo.root / "MEMORY.md").symlink_to(outside)
    promotion.promote(memory, note.id, "CLAUDE.md")
    assert ((repo.root / "CLAUDE.md").is_symlink(), (repo.root / "AGENTS.md").read_text()) == (
        True,
        "- Lint first\n",
    )
    for target in ("MEMORY.md", "../outside.md", ".git/info.md", "main.py", "globall"):
        with pytest.raises(BackstoryError, match=target):
            promotion.promote(memory, note.id, target)
    assert not outside.exists()
