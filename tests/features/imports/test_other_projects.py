"""Sources that cover several projects, and finding what there is to import."""

from contextlib import closing

import pytest
from support import import_samples as samples
from support.import_samples import OBSERVATION, documents, write
from support.repository import Repository

from backstory.errors import BackstoryError
from backstory.features import exports, notes
from backstory.features.imports.discovery import find
from backstory.features.imports.run import import_path
from backstory.store import chapters


def texts(memory):
    return {note.text for note in notes.current(memory)}


def test_the_flat_tree_is_migrated_after_a_backup(memory, tmp_path):
    report = import_path(memory, write(tmp_path / "ai_memory", samples.FLAT_TREE))
    assert (report["notes"], report["chapters"], report["contexts"]) == (8, 1, 1)
    assert [record["name"] for record in exports.all_records(memory) if "name" in record] == ["price-rules"]
    assert [note.text for note in notes.current(memory) if note.project is None] == [
        "Small commits review faster"
    ]
    (backup,) = (memory.home / "backups").glob("*-before-migration-*")
    assert report["backup"] == str(backup)
    assert b"Staging resets" not in backup.read_bytes()


def test_a_migration_whose_counts_differ_is_rolled_back(memory, tmp_path):
    memory.store.execute(
        "CREATE TRIGGER lossy BEFORE INSERT ON notes WHEN new.kind = 'decision' "
        "BEGIN SELECT RAISE(IGNORE); END"
    )
    with pytest.raises(BackstoryError, match="holds 9 of 10 imported records"):
        import_path(memory, write(tmp_path / "ai_memory", samples.FLAT_TREE))
    assert exports.all_records(memory) == []


def test_each_project_of_a_tree_gets_its_own_memory(app, memory, repo, tmp_path):
    namesake = Repository.create(tmp_path / "other" / "shop")
    projects = {
        "projects/a.json": {"project_name": "shop", "root_directory": str(repo.root), "notes": "Ours"},
        "projects/b.json": {"project_name": "shop", "root_directory": str(namesake.root), "notes": "Theirs"},
        "projects/c.json": {
            "project_name": "kiln",
            "git_remote": "git@example.com:a/kiln.git",
            "notes": "Later",
        },
        "projects/d.json": {"project_name": "unknown", "notes": "Nobody's"},
    }
    report = import_path(memory, write(tmp_path / "ai_memory", documents(projects)))
    clone = Repository.create(tmp_path / "clone")
    clone.git("remote", "add", "origin", "https://example.com/a/kiln")
    assert [texts(app.open(each.root)) for each in (repo, namesake, clone)] == [
        {"Ours"},
        {"Theirs"},
        {"Later"},
    ]
    assert len(report["other_projects"]) == 2
    assert "'unknown'" in report["skipped"][0]["why"]

    import_path(memory, tmp_path / "ai_memory", project="unknown")
    assert texts(memory) == {"Ours", "Nobody's"}
    with pytest.raises(BackstoryError, match="it has: kiln, shop, unknown"):
        import_path(memory, tmp_path / "ai_memory", project="typo")


def test_a_running_claude_mem_gives_this_projects_rows_and_is_not_touched(memory, tmp_path):
    changes = [{}, {"type": "sensitive"}, {"project": "kiln"}, {"project": "observer-sessions"}]
    rows = [OBSERVATION | change | {"id": n, "title": f"Row {n}"} for n, change in enumerate(changes, 1)]
    folder = write(tmp_path / "mem", {"log.txt": ""})
    with closing(samples.claude_mem_database(folder / "claude-mem.db", rows)):
        before = {file: file.read_bytes() for file in folder.iterdir()}
        report = import_path(memory, folder / "claude-mem.db")
        assert {file: file.read_bytes() for file in folder.iterdir()} == before
    (note,) = notes.current(memory)
    assert note.text == "Row 1\nRefunds were taxed twice.\n- Tax is applied once\nFiles: tax.py"
    assert (note.kind, note.created, note.source) == ("solution", 1767571200, "import:claude-mem")
    assert [(c.title, c.continuity) for c in chapters.newest_first(memory.store, memory.project.id)] == [
        ("Fix tax", ("Refund",))
    ]
    assert [skip["where"][-5:] for skip in report["skipped"]] == ["row 2", "row 3"]


def test_discovery_offers_only_what_is_new_and_this_projects(memory, repo, tmp_path):
    user = tmp_path / "user"
    slug = "".join(letter if letter.isalnum() else "-" for letter in str(repo.root))
    write(user / ".claude/projects" / slug / "memory", samples.AUTO_MEMORY)
    write(user / ".claude/projects/-another/memory", samples.SESSION_CONTEXT)
    write(user / ".claude/ai_memory", samples.TREE)
    write(repo.root / "memory-bank", samples.MEMORY_BANK)
    write(repo.root, samples.MARKDOWN | {"memory.json": '{"heap": 512}'})
    (repo.root / "AGENTS.md").symlink_to(user / ".claude/projects/-another/memory/session-context.md")

    found = find(memory, {"HOME": str(user)})
    assert [(offer["format"], offer["description"]) for offer in found] == [
        ("markdown", "2 notes"),
        ("memory-bank", "2 notes"),
        ("auto-memory", "3 notes"),
    ]
    import_path(memory, repo.root / "CLAUDE.md")
    assert find(memory, {"HOME": str(user)}) == found[1:]
