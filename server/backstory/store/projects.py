"""Stores projects and the checkouts in which they were seen."""

from typing import NamedTuple

from backstory.model import Project
from backstory.store.database import Store


class KnownCheckout(NamedTuple):
    """Describes a checkout as it was last seen."""

    id: int | None
    project: str
    root: str
    common_dir: str | None
    remote: str | None
    root_commit: str | None
    head: str | None


def get(store: Store, project_id: str) -> Project | None:
    row = store.row("SELECT * FROM projects WHERE id = ?", [project_id])
    return Project(*row) if row else None


def everything(store: Store) -> list[Project]:
    return [Project(*row) for row in store.rows("SELECT * FROM projects ORDER BY rowid")]


def put(store: Store, project: Project) -> None:
    store.execute(
        "INSERT INTO projects VALUES (?, ?, ?) "
        "ON CONFLICT (id) DO UPDATE SET name = excluded.name, remote = excluded.remote",
        [project.id, store.redact(project.name), project.remote],
    )


def checkout_at(store: Store, root: str) -> KnownCheckout | None:
    row = store.row("SELECT * FROM checkouts WHERE root = ?", [root])
    return KnownCheckout(*row) if row else None


def checkouts(store: Store) -> list[KnownCheckout]:
    return [KnownCheckout(*row) for row in store.rows("SELECT * FROM checkouts ORDER BY id")]


def put_checkout(store: Store, sighting: KnownCheckout) -> KnownCheckout:
    """Without an id it takes one that was never used, so that it inherits no other checkout's state."""
    with store.transaction():
        checkout = sighting.id or store.value("SELECT coalesce(max(id), 0) + 1 FROM checkouts")
        sighting = sighting._replace(id=checkout)
        store.execute("INSERT OR REPLACE INTO checkouts VALUES (?, ?, ?, ?, ?, ?, ?)", sighting)
    return sighting


def set_head(store: Store, checkout: int, head: str | None) -> None:
    store.execute("UPDATE checkouts SET head = ? WHERE id = ?", [head, checkout])
