"""Exchanges, the marks that lead from code to them, and the forgotten ones."""

from sqlite_utils import Database


def migrate(db: Database) -> None:
    exchanges = db.create_table(
        "exchanges",
        {"id": str, "project": str, "session": str, "host": str, "at": float, "speaker": str, "branch": str}
        | {"published": int, "sealed": int, "digest": str, "request": str, "steps": str},
        pk="id",
    )
    exchanges.create_index(["project", "session", "at"])
    exchanges.create_index(["project", "at"])
    db.execute(
        """CREATE TABLE exchange_marks (
            mark INTEGER, exchange TEXT, PRIMARY KEY (mark, exchange)) WITHOUT ROWID"""
    )
    db.create_table(
        "forgotten_exchanges",
        {"project": str, "session": str, "digest": str, "at": float},
        pk=("project", "session", "digest", "at"),
    )
