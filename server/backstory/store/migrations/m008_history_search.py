"""Gives the words of commits, documents and conversations an index of their own.

They outnumber notes by far, and a search of the notes alone should not grow with them.
"""

from sqlite_utils import Database

TERMS = """
CREATE VIRTUAL TABLE passage_terms_of_history USING fts5(
    terms, tokenize = "porter ascii tokenchars '+#.-'", detail = none, columnsize = 0
)"""

MESSAGES = """
INSERT INTO passage_terms_of_history (rowid, terms)
SELECT p.id, t.terms || ' #' || hex(p.project) FROM passages p CROSS JOIN passage_terms t ON t.rowid = p.id
WHERE p.type = 'message'"""


def migrate(db: Database) -> None:
    db.execute("ALTER TABLE passages ADD COLUMN part INTEGER NOT NULL DEFAULT 0")
    db.execute("ALTER TABLE passages ADD COLUMN minor INTEGER NOT NULL DEFAULT 0")
    db.execute("CREATE INDEX passages_of_type ON passages (project, type)")
    db.execute(TERMS)
    db.execute(MESSAGES)
    db.execute("DELETE FROM passage_terms WHERE rowid IN (SELECT id FROM passages WHERE type = 'message')")
    db.execute("INSERT INTO passage_terms (passage_terms) VALUES ('rebuild')")
