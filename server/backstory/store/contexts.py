"""Stores contexts with their links, key files and stretches of working time."""

from typing import NamedTuple

from backstory.model import Context, KeyFile
from backstory.store.database import Store

_FIELDS = ", ".join(Context._fields)


class Link(NamedTuple):
    source: str
    kind: str
    target: str
    sightings: int = 0
    """This counts how often the two were worked on together. It is 0 for a link that a person made."""


class Span(NamedTuple):
    context: str
    started: float
    ended: float


def get(store: Store, project: str, name: str) -> Context | None:
    row = store.row(f"SELECT {_FIELDS} FROM contexts WHERE project = ? AND name = ?", [project, name])
    return Context(*row) if row else None


def everything(store: Store, project: str) -> list[Context]:
    """Lists the most recently worked on first."""
    sql = f"SELECT {_FIELDS} FROM contexts WHERE project = ? ORDER BY last_worked DESC, name"
    return [Context(*row) for row in store.rows(sql, [project])]


def put(store: Store, project: str, context: Context) -> None:
    context = context._replace(name=store.redact(context.name), reason=store.redact(context.reason))
    store.execute("INSERT OR REPLACE INTO contexts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [project, *context])


def remove_if_unused(store: Store, project: str, name: str) -> bool:
    removed = store.execute(
        """DELETE FROM contexts WHERE project = :project AND name = :name AND seconds = 0
           AND NOT EXISTS (SELECT 1 FROM notes WHERE project = :project AND context = :name)
           AND NOT EXISTS (SELECT 1 FROM context_links
                           WHERE project = :project AND :name IN (source, target) AND sightings = 0)""",
        {"project": project, "name": name},
    ).rowcount
    if removed:
        store.execute("DELETE FROM key_files WHERE project = ? AND context = ?", [project, name])
        store.execute(
            "DELETE FROM context_links WHERE project = ? AND ? IN (source, target)", [project, name]
        )
    return bool(removed)


def links(store: Store, project: str) -> list[Link]:
    sql = "SELECT source, kind, target, sightings FROM context_links WHERE project = ?"
    return [Link(*row) for row in store.rows(sql, [project])]


def put_link(store: Store, project: str, link: Link) -> None:
    store.execute("INSERT OR REPLACE INTO context_links VALUES (?, ?, ?, ?, ?)", [project, *link])


def remove_link(store: Store, project: str, link: Link) -> None:
    sql = "DELETE FROM context_links WHERE project = ? AND source = ? AND kind = ? AND target = ?"
    store.execute(sql, [project, *link[:3]])


def count_together(store: Store, project: str, one: str, other: str) -> None:
    store.execute(
        "INSERT INTO context_links VALUES (?, ?, 'related', ?, 1) "
        "ON CONFLICT DO UPDATE SET sightings = sightings + 1 WHERE sightings > 0",
        [project, *sorted((one, other))],
    )


def key_files(
    store: Store, project: str, context: str, path: str | None = None
) -> list[tuple[KeyFile, float]]:
    """Returns each with the time at which its interest was measured."""
    rows = store.rows(
        "SELECT path, interest, line, character, at FROM key_files "
        "WHERE project = ? AND context = ? AND path = coalesce(?, path)",
        [project, context, path],
    )
    return [(KeyFile(*row[:4]), row["at"]) for row in rows]


def put_key_file(store: Store, project: str, context: str, file: KeyFile, at: float) -> None:
    values = [project, context, file.path, file.interest, at, file.line, file.character]
    store.execute("INSERT OR REPLACE INTO key_files VALUES (?, ?, ?, ?, ?, ?, ?)", values)


def move_key_files(store: Store, project: str, old: str, new: str) -> None:
    """`old` is a file or a folder."""
    store.execute(
        "UPDATE OR REPLACE key_files SET path = :new || substr(path, length(:old) + 1) "
        "WHERE project = :project AND (path = :old OR substr(path, 1, length(:old) + 1) = :old || '/')",
        {"project": project, "old": old, "new": new},
    )


def drop_key_files_before(store: Store, project: str, at: float) -> None:
    store.execute("DELETE FROM key_files WHERE project = ? AND at < ?", [project, at])


def add_work(store: Store, project: str, span: Span) -> None:
    """Lengthens the stretch that this one continues, if there is one."""
    values = {"project": project} | span._asdict()
    with store.transaction():
        store.execute(
            "UPDATE contexts SET seconds = seconds + :ended - :started, last_worked = :ended "
            "WHERE project = :project AND name = :context",
            values,
        )
        continued = store.execute(
            "UPDATE work_spans SET ended = :ended "
            "WHERE project = :project AND ended = :started AND context = :context",
            values,
        )
        if not continued.rowcount:
            store.execute(
                "INSERT INTO work_spans VALUES (NULL, :project, :context, :started, :ended)", values
            )


def spans(store: Store, project: str, since: float = 0) -> list[Span]:
    """Work with no leading context has the name ""."""
    sql = "SELECT context, started, ended FROM work_spans WHERE project = ? AND ended >= ? ORDER BY ended"
    return [Span(*row) for row in store.rows(sql, [project, since])]
