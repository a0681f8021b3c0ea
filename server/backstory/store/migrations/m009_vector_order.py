"""Numbers the vectors as they are made, which is no longer in the order of their passages."""

from sqlite_utils import Database

# An id is never used twice, so a process can tell what is new from the highest one that it has seen.
VECTORS = """
CREATE TABLE passage_vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    model TEXT NOT NULL,
    passage INTEGER NOT NULL,
    vector BLOB NOT NULL,
    UNIQUE (passage, model)
)"""


def migrate(db: Database) -> None:
    db.execute("ALTER TABLE passage_vectors RENAME TO earlier_vectors")
    db.execute(VECTORS)
    db.execute("INSERT INTO passage_vectors SELECT NULL, model, passage, vector FROM earlier_vectors")
    db.execute("DROP TABLE earlier_vectors")
