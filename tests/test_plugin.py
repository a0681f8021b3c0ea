import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.work import Work

from backstory.features import notes
from backstory.features.book import chapters
from backstory.workspace import log

PAGE = Path(__file__).parents[1] / "docs" / "plugins.md"
FAILING = """
from backstory.features.book.compaction import Strategy
from backstory.features.hookspecs import hookimpl

@hookimpl
def register_compaction_strategies():
    after = Strategy("after", lambda memory, why: memory.put_project_state("ran_after", why))
    return [Strategy("broken", lambda memory, why: 1 / 0), after]
"""


@pytest.mark.packages
def test_the_documented_plugin_installs_and_works(app, repo, clock, cli, tmp_path, monkeypatch):
    source, target = tmp_path / "backstory-migrations", tmp_path / "site"
    source.mkdir()
    for name, text in re.findall(r"(?s)\n`([\w.]+)`:\n\n```\w+\n(.*?)```", PAGE.read_text("utf-8")):
        (source / name).write_text(text)
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", target, source], check=True)
    monkeypatch.syspath_prepend(target)
    monkeypatch.setenv("PYTHONPATH", str(target))
    repo.write("migrations/002_refunds.sql", "CREATE TABLE refunds (id);\n")

    work = Work(app, app.open(repo.root, session="editor:test"), clock)
    work.edit("migrations/002_refunds.sql")
    note = notes.remember(work.memory, "Refunds have no foreign key yet")
    work.run("alembic upgrade head")
    work.event("closed", why="shutdown")
    assert work.contexts[0] == "schema"
    assert "migrated" in work.triggers
    assert json.loads((work.memory.folder / "schema-notes.json").read_text()) == [note.id]

    def hook(event, **fields):
        payload = {"hook_event_name": event, "session_id": "one", "cwd": str(repo.root), **fields}
        return cli("hook", "claude", stdin=json.dumps(payload))

    assert "The newest migration is 002_refunds.sql." in hook("SessionStart", source="startup")
    assert "never by hand" in hook("UserPromptSubmit", prompt="Please drop table refunds")


def test_a_strategy_that_fails_is_logged_and_the_rest_goes_on(app, repo, clock, home, tmp_path, monkeypatch):
    package = tmp_path / "site" / "failing_strategy-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: failing-strategy\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[backstory]\nfailing = failing_strategy\n")
    (package.parent / "failing_strategy.py").write_text(FAILING)
    monkeypatch.syspath_prepend(package.parent)

    work = Work(app, app.open(repo.root, session="claude:one"), clock)
    work.say("Add paging to the orders endpoint")
    work.say("Orders are paged by cursor now.", "assistant")
    work.event("closed", why="exit")
    assert "plugin broken" in "".join(log.last_lines(home, 100))
    assert work.memory.project_state("ran_after") == "session_end"
    assert len(chapters.listing(work.memory)) == 1
