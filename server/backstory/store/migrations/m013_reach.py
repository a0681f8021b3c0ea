"""Finds the notes that have paths or are rules, which every tool call's hook asks for."""

from sqlite_utils import Database


def migrate(db: Database) -> None:
    reaching = """instr(extra, '"paths"') + instr(extra, '"never"') > 0"""
    db.execute(f"CREATE INDEX notes_reaching ON notes (project, status) WHERE {reaching}")
