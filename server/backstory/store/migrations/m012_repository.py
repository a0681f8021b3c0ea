"""A cache of the commits and documents of each checkout. All of it can be read from the repository again."""

from sqlite_utils import Database

TABLES = [
    """CREATE TABLE history_commits (
        id INTEGER PRIMARY KEY,
        project TEXT NOT NULL,
        hash TEXT NOT NULL,
        at REAL NOT NULL,
        committed REAL NOT NULL,
        author TEXT NOT NULL,
        message TEXT NOT NULL,
        changes TEXT NOT NULL,
        UNIQUE (hash, project)
    )""",
    # A path is kept as its checksum, so a reader checks the commit's own changes.
    """CREATE TABLE history_paths (
        path INTEGER NOT NULL,
        commit_id INTEGER NOT NULL,
        PRIMARY KEY (path, commit_id)
    ) WITHOUT ROWID""",
    """CREATE TABLE history_reach (
        commit_id INTEGER NOT NULL,
        checkout INTEGER NOT NULL,
        reverted_by TEXT,
        PRIMARY KEY (commit_id, checkout)
    ) WITHOUT ROWID""",
    """CREATE TABLE history_sections (
        id TEXT NOT NULL,
        checkout INTEGER NOT NULL,
        project TEXT NOT NULL,
        path TEXT NOT NULL,
        line INTEGER NOT NULL,
        title TEXT NOT NULL,
        status TEXT,
        at REAL NOT NULL,
        text TEXT NOT NULL,
        is_minor INTEGER NOT NULL,
        PRIMARY KEY (id, checkout)
    )""",
    "CREATE INDEX history_sections_by_path ON history_sections (checkout, path)",
    """CREATE TABLE history_files (
        checkout INTEGER NOT NULL,
        path TEXT NOT NULL,
        stamp TEXT NOT NULL,
        PRIMARY KEY (checkout, path)
    )""",
    """CREATE TABLE history_progress (
        checkout INTEGER PRIMARY KEY,
        basis TEXT NOT NULL,
        cut TEXT NOT NULL
    )""",
]


def migrate(db: Database) -> None:
    for table in TABLES:
        db.execute(table)
