import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support import import_samples as samples
from support.import_samples import lines, write

from backstory.app import App
from backstory.errors import BackstoryError
from backstory.features import anchors, exports, notes
from backstory.features.forgetting import forget
from backstory.features.imports.readers import own_markdown, recognition
from backstory.features.imports.readers.entries import Source
from backstory.features.imports.run import import_path
from backstory.model import NOTE_KINDS, Note
from backstory.store import chapters

MARKUP = "# Not a heading\n<script>x</script> ![a](b)\n\n```\n- 2026-01-05\n```"
PATHS = {"jsonl": "out.jsonl", "markdown": "out.md", "ai-memory": "out"}


@pytest.fixture
def filled(memory, repo, tmp_path, clock):
    repo.commit("Add tax", {"tax.py": "def tax(total):\n    return total * RATE\n"})
    context = {"type": "context", "name": "billing", "links": [{"kind": "depends", "target": "api"}]}
    foreign = {"text": "Line\u2028separator", "tags": ["a", {"b": 1}], "type": "tip", "id": 3}
    import_path(memory, write(tmp_path / "in", samples.CHAPTERS | {"a.jsonl": lines(context, foreign)}))
    for kind in NOTE_KINDS:
        notes.remember(memory, f"A {kind} with snake_case", kind=kind, context="billing")
        notes.remember(memory, f"global_{kind}", kind=kind, is_global=True)
    notes.remember(memory, MARKUP, critical=True)
    notes.remember(memory, "Rounds once", anchor=anchors.capture(memory, "tax.py", 2, 2))
    notes.remember(memory, "Queue is Postgres", supersedes=notes.remember(memory, "Queue is Redis").id)
    notes.done(memory, notes.remember(memory, "Ship it", kind="task").id)
    clock.advance(seconds=0.25)
    notes.edit(memory, notes.remember(memory, "First wording").id, "Second wording")
    return memory


@pytest.fixture
def elsewhere(repo, tmp_path, clock):
    """A clone on a machine with an empty store."""
    app = App(tmp_path / "second-home", clock=clock)
    yield app.open(repo.clone(tmp_path / "clone").root)
    app.store.close()


def shown(memory):
    return {
        (n.text, n.kind, n.project is None, n.context, n.critical, n.place) for n in notes.current(memory)
    }


def test_json_lines_imports_back_equal(filled, elsewhere, tmp_path):
    exports.export(filled, tmp_path / "first.jsonl")
    assert import_path(elsewhere, tmp_path / "first.jsonl")["skipped"] == []
    exports.export(elsewhere, tmp_path / "second.jsonl")
    exported = (tmp_path / "first.jsonl").read_text(encoding="utf-8")
    assert (tmp_path / "second.jsonl").read_text(encoding="utf-8") == exported
    records = {record.get("text"): record for record in map(json.loads, exported.splitlines())}
    assert records["Line\u2028separator"]["tags"] == ["a", {"b": 1}]
    assert records["Second wording"]["history"][0]["text"] == "First wording"
    assert records["Queue is Redis"]["superseded_by"] == records["Queue is Postgres"]["id"]


@pytest.mark.parametrize("format", PATHS)
def test_an_export_adds_nothing_at_home_and_everything_elsewhere(format, filled, elsewhere, tmp_path):
    path = tmp_path / PATHS[format]
    exports.export(filled, path, format)
    assert import_path(filled, path)["summary"] == "nothing new"
    # A tree names its project, which is on this machine.
    assert import_path(elsewhere, path, project="shop" if format == "ai-memory" else None)["skipped"] == []
    assert shown(elsewhere) == shown(filled)
    (chapter,) = chapters.newest_first(elsewhere.store, elsewhere.project.id)
    assert (chapter.title, chapter.continuity) == ("Exports", ("Add a progress bar",))


def test_an_export_is_copied_into_another_project_of_the_same_store(app, filled, tmp_path):
    exports.export(filled, tmp_path / "out.jsonl")
    before, other = exports.all_records(filled), app.open(write(tmp_path / "other", {"a": ""}))
    import_path(other, tmp_path / "out.jsonl")
    assert exports.all_records(filled) == before
    (queue,) = [note for note in notes.current(other) if note.text.startswith("Queue")]
    assert [wording.text for wording in notes.history(other, queue)] == ["Queue is Redis"]
    assert import_path(other, tmp_path / "out.jsonl")["summary"] == "nothing new"


def test_the_newer_wording_wins_whichever_side_has_it(memory, elsewhere, tmp_path, clock):
    note = notes.remember(memory, "Queue is Redis")
    exports.export(memory, tmp_path / "old.jsonl")
    clock.advance(seconds=5)
    notes.edit(memory, note.id, "Queue is Postgres")
    exports.export(memory, tmp_path / "new.jsonl")
    for name in ("old.jsonl", "new.jsonl", "old.jsonl"):
        import_path(elsewhere, tmp_path / name)
    assert [note.text for note in notes.current(elsewhere)] == ["Queue is Postgres"]


def test_notes_keep_the_order_of_their_lines(memory, tmp_path):
    order = [f"note {number}" for number in (5, 3, 9, 1)]
    import_path(memory, write(tmp_path / "in", {"a.jsonl": lines(*({"text": text} for text in order))}))
    assert [record["text"] for record in exports.all_records(memory)] == order


def test_markdown_renders_no_markup_of_a_note(filled, tmp_path):
    exports.export(filled, tmp_path / "out.md")
    html = MarkdownIt().render((tmp_path / "out.md").read_text(encoding="utf-8"))
    assert "&lt;script&gt;" in html
    assert not any(tag in html for tag in ("<script", "<img", "<h1>Not a heading", "Redis"))


@given(
    st.lists(st.sampled_from([*"#-*`>[<\\ \n\t1.a", "```", "---", "2026-01-05"])).map("".join).map(str.strip)
)
def test_any_text_comes_back_from_markdown(text):
    rendered = own_markdown.render("shop", [Note(text or "a", project="shop", created=1.7e9)], [])
    (entry,) = recognition.parse([Source("a.md", rendered)])
    assert entry.value.text.split() == (text or "a").split()


@pytest.mark.parametrize("format", PATHS)
def test_exporting_again_drops_what_was_forgotten(format, memory, tmp_path):
    note = notes.remember(memory, "Zanzibar", kind="decision", context="billing")
    exports.export(memory, tmp_path / "exports" / PATHS[format], format)
    forget(memory, note.id)
    exports.export(memory, tmp_path / "exports" / PATHS[format], format)
    files = [file for file in (tmp_path / "exports").rglob("*") if file.is_file()]
    assert files
    assert not any(b"Zanzibar" in file.read_bytes() for file in files)


def test_an_export_replaces_neither_a_document_nor_another_tools_tree(memory, repo, tmp_path):
    for path in (repo.root / "README.md", write(tmp_path / "ai_memory", samples.TREE)):
        with pytest.raises(BackstoryError, match="not an export"):
            exports.export(memory, path)


def test_the_commands(cli, repo):
    repo.write("notes.jsonl", '{"text": "Use uv"}\n{"text": \n')
    assert "Would import" in cli("import", "notes.jsonl", "--dry-run")
    report = cli.json("import", "notes.jsonl")
    assert (report["imported"], [skip["where"] for skip in report["skipped"]]) == (1, ["notes.jsonl:2"])
    assert cli.json("export", "out", "--format", "ai-memory")["notes"] == 1
    assert "1 change" in cli("import", "--undo")
    assert "no import to undo" in cli.error("import", "--undo")


def test_a_note_whose_code_moved_is_not_doubled_by_its_own_export(memory, repo, tmp_path):
    repo.write("tax.py", "total = price * rate\n")
    notes.remember(memory, "Rounds once", anchor=anchors.capture(memory, "tax.py", 1, 1))
    repo.write("tax.py", "import os\ntotal = price * rate\n")
    exports.export(memory, tmp_path / "out.md")
    import_path(memory, tmp_path / "out.md")
    assert [note.text for note in notes.current(memory)] == ["Rounds once"]
