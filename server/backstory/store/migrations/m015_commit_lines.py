"""Hashes of the lines that each cached commit wrote. They go when their commit does."""

from sqlite_utils import Database


def migrate(db: Database) -> None:
    db.execute("CREATE TABLE history_lines (commit_id INTEGER PRIMARY KEY, lines TEXT NOT NULL)")
    db.execute(
        """CREATE TRIGGER history_lines_go AFTER DELETE ON history_commits
           BEGIN DELETE FROM history_lines WHERE commit_id = old.id; END"""
    )
