"""Stores as releases left them. To keep this release's, run from tests/: python -m support.old_stores"""

import gzip
import json
import os
import sqlite3
import tempfile
from contextlib import closing
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from sqlite_utils import Database
from support.agent import Agent
from support.clock import Clock
from support.repository import Repository
from support.work import Work

from backstory.app import App
from backstory.features import anchors, forgetting, notes
from backstory.features.contexts import actions
from backstory.features.imports.run import import_path
from backstory.features.lessons import learning
from backstory.features.sync.run import sync
from backstory.store import schema

FOLDER = Path(__file__).parent.parent / "store" / "stores"
RELEASED = sorted(FOLDER.glob("*.db.gz"))
REMOTE = "https://example.com/acme/shop.git"
CODE = {
    "src/billing/invoice.py": "def total(lines, rate):\n    amount = sum(lines)\n    return amount * rate\n"
}


def unpack(released, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(gzip.decompress(released.read_bytes()))
    return target


def of_schema(number, target):
    """A store after that many migrations, with the rows of the first release that fit it."""
    source = unpack(RELEASED[0], target.with_name("source.db"))
    with closing(sqlite3.connect(target)) as connection:
        database = Database(connection)
        for name in schema.MIGRATIONS[:number]:
            import_module(f"backstory.store.migrations.{name}").migrate(database)
        with closing(sqlite3.connect(source)) as filled:
            for table in set(database.table_names()) & set(Database(filled).table_names()):
                if not table.startswith(("sqlite_", "passage_terms_")):
                    rows = (
                        Database(filled)
                        .table(table)
                        .rows_where(select="rowid, *" if "terms" in table else "*")
                    )
                    database.table(table).insert_all(rows)
        connection.executescript(f"PRAGMA user_version = {number}")
    source.unlink()
    return target


def shop(repo):
    """Makes a repository the project that these stores know."""
    repo.git("remote", "add", "origin", REMOTE)
    repo.commit("Add invoices", CODE)
    return repo


def _fill(folder):
    clock = Clock(1_790_000_000)
    repo, app = shop(Repository.create(folder / "acme" / "shop", clock)), App(folder / "home", clock=clock)
    memory = app.open(repo.root, session="editor:release")
    work, agent, (path,) = Work(app, memory, clock), Agent(app, repo.root), CODE
    actions.start(memory, "billing")
    actions.start(memory, "refunds")
    notes.remember(
        memory, "Invoices round half-even", kind="decision", anchor=anchors.capture(memory, path, 2, 3)
    )
    notes.remember(memory, "Queue is Postgres", supersedes=notes.remember(memory, "Queue is Redis").id)
    notes.edit(
        memory,
        notes.remember(memory, "Đơn hàng 🌱", is_global=True, critical=True).id,
        "缓存失效时先重试三次",
    )
    notes.done(memory, notes.remember(memory, "Send the reminder", kind="task").id)
    forgetting.forget(memory, notes.remember(memory, "A passing thought").id)
    (folder / "notes.jsonl").write_text(json.dumps({"text": "Staging resets at midnight"}))
    import_path(memory, folder / "notes.jsonl")
    work.focus(path)
    agent.start()
    agent.prompt("Fix the rounding of invoice totals")
    agent.run("pytest", "E   NameError: name 'rate' is not defined", exit_code=1)
    agent.edit(path, "sum(lines)", "sum(lines or [])")
    agent.event("PreToolUse", tool_name="Bash", tool_input={"command": "git reset --hard"})
    agent.run("pytest", "1 passed")
    agent.stop("The totals now round once.")
    for prompt in ("no, never use floats for money, use whole cents", "We decided on cron.", "Scratch that."):
        clock.advance(minutes=1)
        agent.prompt(prompt)
        agent.stop()
    learning.catch_up(memory)
    notes.remember(memory, "Billing logs nothing", paths=["src/billing"], never=["print("])
    work.wait(hours=1)
    repo.git("init", "-q", "--bare", folder / "remote.git")
    sync(memory, str(folder / "remote.git"))
    app.store.close()
    return app.store.path


if __name__ == "__main__":
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.com"}
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        kept = FOLDER / f"{version('backstory')}.db.gz"
        kept.write_bytes(gzip.compress(_fill(Path(scratch).resolve()).read_bytes(), mtime=0))
    print(kept)
