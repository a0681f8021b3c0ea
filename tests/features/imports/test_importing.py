import shutil
import sqlite3
from contextlib import closing

import pytest
from support import import_samples as samples
from support import transcripts
from support.import_samples import SAMPLES, lines, write
from support.secrets import made_up_secrets

from backstory.errors import BackstoryError
from backstory.features import exports, notes
from backstory.features.forgetting import forget
from backstory.features.imports.read import read
from backstory.features.imports.run import import_path, undo
from backstory.model import Chapter
from backstory.store import chapters


def texts(memory):
    return sorted(note.text for note in notes.current(memory))


def one(memory, words):
    (note,) = [note for note in notes.current(memory) if words in note.text]
    return note


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def bring(memory, tmp_path, clock):
    def write_and_import(files, **options):
        clock.advance(seconds=10)
        return import_path(memory, write(tmp_path / "in", files), **options)

    return write_and_import


@pytest.mark.parametrize("name", SAMPLES)
def test_a_dry_run_an_import_a_repeat_and_an_undo(name, memory, bring, tmp_path):
    planned = bring(SAMPLES[name], dry_run=True)
    source = contents(tmp_path / "in")
    assert exports.all_records(memory) == []

    done = bring({})
    assert done["id"]
    assert done == planned | {"dry_run": False, "id": done["id"]}
    assert planned["imported"] > 0
    records = exports.all_records(memory)
    assert len(records) == planned["imported"] + planned["contexts"]

    assert bring({})["summary"] == "nothing new"
    assert import_path(memory, write(tmp_path / "copy", SAMPLES[name]))["summary"] == "nothing new"
    assert exports.all_records(memory) == records

    assert undo(memory)["undone"] == len(records)
    assert exports.all_records(memory) == []
    assert contents(tmp_path / "in") == source
    assert bring({})["imported"] == planned["imported"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_windows_files_read_like_clean_ones(encoding, memory, tmp_path):
    clean = {f"{name}/{path}": text for name, files in SAMPLES.items() for path, text in files.items()}
    saved = {path: text.replace("\n", "\r\n").encode(encoding) for path, text in clean.items()}
    assert read(memory, write(tmp_path / "in", saved)) == read(memory, write(tmp_path / "in", clean))


def test_damaged_files_are_named_and_spoil_nothing(memory, bring):
    report = bring(
        {
            "a.jsonl": '{"text": "one"}{"text": "two"}\n{"text": "cu',
            "b.md": "---\ntitle: a: b\n---\nthree",
            "c.md": "---\ntags: x\n---\n---\ntags: y\n---\nfour",
            "d.md": "",
            "e.md": b"\x89PNG\0\0\0\x01\xff" * 9,
            "f.jsonl": lines({"text": "x" * 200_000}, {"text": "five", "kind": "rumour"}),
        }
    )
    assert texts(memory) == ["a: b: three", "five", "four", "one", "two"]
    places = sorted(skip["where"].rpartition("/")[2] for skip in report["skipped"])
    assert places == ["a.jsonl:2", "b.md:2", "d.md:1", "e.md:1", "f.jsonl:1", "f.jsonl:2"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.md", None, "no such file"),
        ("a.png", b"\x89PNG\0\0\0\x01\xff" * 9, "not a text file"),
        ("package.json", b'{"name": "app"}', "not in a format"),
        (".env", b"MODE=live", "private file"),
        ("a.db", b"SQLite format 3\0" + b"x" * 200, "database cannot be read"),
    ],
)
def test_what_cannot_be_imported_is_refused_with_its_cause(name, content, cause, memory, tmp_path):
    write(tmp_path, {name: content} if content else {})
    with pytest.raises(BackstoryError, match=cause):
        import_path(memory, tmp_path / name)


@pytest.mark.parametrize(
    ("file", "template"),
    [
        ("a.md", "# Queue\nQueue is %s\n# Cache\nThere is none\n"),
        ("a.jsonl", lines({"text": "There is no cache"}, {"text": "Queue is %s"})),
        ("a.jsonl", lines({"id": 7, "text": "%s"}, {"id": 8, "text": "There is no cache"})),
        (".memory.md", "## Semantic Memory\n- **[db]** Queue is %s\n- **[db]** There is no cache\n"),
        ("memory.jsonl", lines({"name": "Queue", "entityType": "x", "observations": ["Is %s", "Is fast"]})),
    ],
)
def test_a_changed_source_updates_in_place_and_undo_restores(file, template, memory, bring):
    bring({file: template % "Redis"})
    old, records = one(memory, "Redis"), exports.all_records(memory)

    report = bring({file: template % "Postgres"})
    assert (report["imported"], report["updated"], len(texts(memory))) == (0, 1, 2)
    new = one(memory, "Postgres")
    assert (new.id, [wording.text for wording in notes.history(memory, new)]) == (old.id, [old.text])

    undo(memory)
    assert exports.all_records(memory) == records


def test_another_batch_under_the_same_name_replaces_nothing(memory, bring):
    bring({"a.jsonl": lines({"text": "note 1"}, {"text": "note 2"})})
    bring({"a.jsonl": lines({"text": "note 3"}, {"text": "note 4"})})
    assert texts(memory) == ["note 1", "note 2", "note 3", "note 4"]


def test_a_task_that_the_source_finished_is_finished(memory, bring):
    bring({"kiln.json": lines({"project_name": "shop", "pending_tasks": ["Rotate the logs"]})})
    bring({"kiln.json": lines({"project_name": "shop", "completed_tasks": ["Rotate the logs"]})})
    assert [record["status"] for record in exports.all_records(memory)] == ["done"]


def test_what_the_user_did_to_a_note_outlasts_importing_again_and_undoing(memory, bring, clock):
    bring({"a.md": "# Queue\nIs Redis\n# Cache\nIs small\n# Logs\nAre JSON\n"})
    clock.advance(seconds=5)
    notes.remember(memory, "Queue is Postgres", supersedes=one(memory, "Redis").id)
    notes.edit(memory, one(memory, "small").id, "The cache holds 1 GB")
    assert bring({})["summary"] == "nothing new"
    assert len(undo(memory)["skipped"]) == 2
    assert texts(memory) == ["Queue is Postgres", "The cache holds 1 GB"]


def test_a_forgotten_note_stays_forgotten_and_leaves_no_byte(memory, bring, tmp_path):
    bring({"a.md": "# Queue\nIs Zanzibar\n# Cache\nIs small\n"})
    bring({"a.md": "# Queue\nIs Zanzibar 2\n# Cache\nIs small\n"})
    exports.export(memory, tmp_path / "old.jsonl")
    forget(memory, one(memory, "Zanzibar").id)

    assert [skip["why"] for skip in bring({})["skipped"]] == ["it was forgotten"]
    bring({"a.md": "# Queue\nIs Zanzibar 3\n# Cache\nIs small\n", "copy.md": "# Queue\nIs Zanzibar 2\n"})
    import_path(memory, tmp_path / "old.jsonl")
    undo(memory)
    assert b"anzibar" not in memory.store.path.read_bytes()


def test_no_secret_reaches_the_store(memory, bring):
    (secret,) = [value for kind, _, value in made_up_secrets() if kind == "GitHub token"]
    record = {"text": f"Use {secret}", "tag": secret, "origin": secret, "context": secret, "id": secret}
    chapter = {"type": "chapter", "title": secret, "started": "2026-01-05", "session": secret}
    assert bring({"a.jsonl": lines(record, chapter), "b.md": f"# {secret}\nText"})["imported"] == 3
    assert secret[4:].lower().encode() not in memory.store.path.read_bytes().lower()
    assert bring({})["summary"] == "nothing new"


def test_companions_come_along_but_never_from_outside_the_folder(memory, tmp_path):
    index = "- [A](a.md) — a\n- [B](../private.md) — b\n- [C](c.md) — c\n"
    write(tmp_path, {"in/MEMORY.md": index, "in/a.md": "Topic A", "private.md": "Not to be read"})
    (tmp_path / "in/c.md").symlink_to(tmp_path / "private.md")
    for path in (tmp_path / "in/MEMORY.md", tmp_path / "in"):
        import_path(memory, path)
        assert "Topic A" in texts(memory)
        assert "Not to be read" not in texts(memory)


def test_an_interrupted_import_leaves_nothing_and_others_write_between_batches(memory, bring):
    def interrupt(stage, done, _total):
        if stage == "Importing" and done:
            with closing(sqlite3.connect(memory.store.path, timeout=0)) as other:
                other.execute("BEGIN IMMEDIATE")
                assert other.execute("SELECT count(*) FROM notes").fetchone() == (done,)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bring({"a.jsonl": lines(*({"text": f"note {number}"} for number in range(600)))}, progress=interrupt)
    assert texts(memory) == []


def test_two_runs_of_one_import_at_once_add_each_note_once(memory, bring):
    bring(samples.JSON_LINES, progress=lambda stage, *_: stage == "Importing" and bring({}))
    assert len(texts(memory)) == 2


TAX = "def tax(total):\n    return round(total * RATE)\n\n\ndef refund(order):\n    return -order.tax\n"


def test_a_tour_is_read_at_its_ref_and_follows_the_code(memory, repo, bring):
    repo.commit("Add tax", {"tax.py": TAX})
    repo.git("tag", "v1")
    repo.commit("Add the rate", {"tax.py": f"RATE = 0.2\n\n\n{TAX}"})
    assert bring(samples.TOUR)["skipped"] == []
    assert one(memory, "Billing › Tax: Rounds once.").place == ("tax.py", 5, 5, "fresh")
    assert one(memory, "Reverses tax.").place == ("tax.py", 8, 8, "fresh")


def test_a_tour_without_a_usable_ref_is_not_called_fresh(memory, repo, bring):
    repo.commit("Add tax", {"tax.py": TAX})
    bring(samples.TOUR)
    assert one(memory, "Rounds once.").place == ("tax.py", 2, 2, "changed")


def test_a_committed_tour_without_a_ref_is_read_at_its_commit(memory, repo):
    repo.commit("Add tax and its tour", {"tax.py": TAX} | samples.TOUR)
    repo.commit("Add the rate", {"tax.py": f"RATE = 0.2\n\n\n{TAX}"})
    import_path(memory, repo.root / "billing.tour")
    assert one(memory, "Rounds once.").place == ("tax.py", 5, 5, "changed")


def test_a_pattern_that_would_backtrack_for_ever_does_not(memory, repo, bring):
    repo.write("a.txt", "a" * 200)
    step = {"file": "a.txt", "pattern": "^(a+)+b", "description": "Slow"}
    (skip,) = bring({"a.tour": lines({"title": "T", "steps": [step]})})["skipped"]
    assert "matches its pattern" in skip["why"]


def test_public_anchors_are_captured_and_only_inside_the_project(memory, repo, bring, tmp_path):
    repo.write("tax.py", TAX)
    write(tmp_path, {"outside.py": "OUTSIDE = 1\n"})
    anchors = {
        "here": {"path": "tax.py", "start_line": 5, "end_line": 6},
        "was gone": {"path": "tax.py", "start_line": 1, "end_line": 1, "state": "gone"},
        "missing": {"path": "lost.py", "start_line": 1},
        "garbled": {"path": "tax.py", "start_line": 1, "code": "x = 1", "surroundings": "?!"},
        "up": {"path": "../../outside.py", "start_line": 1},
        "absolute": {"path": str(tmp_path / "outside.py"), "start_line": 1},
    }
    bring({"a.jsonl": lines(*({"text": text, "anchor": anchor} for text, anchor in anchors.items()))})
    repo.write("tax.py", f"import os\n{TAX}")
    assert one(memory, "here").place == ("tax.py", 6, 7, "fresh")
    states = {
        note.text: note.place and note.place.state for note in notes.current(memory) if note.text != "here"
    }
    assert states == {"was gone": "gone", "missing": "gone", "garbled": "gone", "up": None, "absolute": None}
    assert b"OUTSIDE" not in memory.store.path.read_bytes()


@pytest.mark.parametrize("host", [transcripts.Claude, transcripts.Codex, transcripts.OpenCode])
def test_a_transcript_becomes_a_chapter_that_grows_with_it(host, memory, repo, bring):
    talk = host(str(repo.root))
    talk.user("Round the tax to whole cents")
    talk.edit("tax.py", "total * RATE", "round(total * RATE)")
    assert bring({"talk.jsonl": talk.text()})["formats"] == ["transcript"]
    assert bring({})["summary"] == "nothing new"
    talk.user("Now reverse it on refunds")
    talk.edit("refund.py", "pass", "return -tax")
    assert bring({"talk.jsonl": talk.text()})["summary"] == "1 exchange, 1 updated"
    (chapter,) = exports.all_records(memory)
    assert chapter["files"] == ["tax.py", "refund.py"]
    undo(memory)
    assert exports.all_records(memory)[0]["files"] == ["tax.py"]


def test_a_conversation_that_the_hooks_heard_is_not_told_twice(memory, bring):
    chapters.put(memory.store, Chapter("Tax", 1.7e9, 1.7e9, session="claude:abc", project=memory.project.id))
    talk = transcripts.Claude()
    talk.user("Round the tax to whole cents")
    talk.edit("tax.py", "total * RATE", "round(total * RATE)")
    assert bring({"abc.jsonl": talk.text()})["chapters"] == 0


def test_what_backstory_wrote_itself_is_not_imported(app, memory, bring, tmp_path):
    bring(samples.CHAPTERS)
    app.tick(memory)
    shutil.copytree(memory.folder, tmp_path / "copy", ignore=shutil.ignore_patterns("session-context.md"))
    assert import_path(memory, memory.folder)["summary"] == "nothing new"
    report = import_path(memory, tmp_path / "copy")
    assert (report["summary"], report["unchanged"]) == ("nothing new", 1)
