"""The branch on which each event happened, and the branch of each chapter."""

from sqlite_utils import Database


def migrate(db: Database) -> None:
    for table in ("events", "chapters"):
        db.execute(f"ALTER TABLE {table} ADD COLUMN branch TEXT NOT NULL DEFAULT ''")
    db.execute("CREATE INDEX chapters_by_branch ON chapters (project, branch, ended)")
