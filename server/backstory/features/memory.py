"""Holds what every feature works on: one checkout's view of the store."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from backstory.config import Settings
from backstory.errors import Refusal
from backstory.features import projects
from backstory.features.plugins import Plugins
from backstory.features.settings import layers
from backstory.formats.text import one_line
from backstory.model import Checkout, Project, Scope
from backstory.store import decisions, state
from backstory.store.database import Store
from backstory.workspace import files, log

T = TypeVar("T")


class Memory(NamedTuple):
    store: Store
    settings: Settings
    project: Project
    checkout: Checkout
    now: Callable[[], float]
    plugins: Plugins
    session: str = ""
    """This is an editor window or an agent's conversation; empty in the terminal."""
    for_agent: bool = False
    in_hook: bool = False
    """An agent's session waits for this process, so slow work is left for later."""

    @property
    def home(self) -> Path:
        return self.store.path.parent

    @property
    def folder(self) -> Path:
        """This is where the project's readable files are."""
        return self.home / "projects" / self.project.id

    @property
    def scope(self) -> Scope:
        """What a repository brings reaches an agent only once the user trusts it."""
        sees_team = not self.for_agent or bool(self.read(decisions.TRUSTED))
        return Scope(self.project.id, self.checkout.id, sees_team)

    def project_path(self, file: Path | str) -> str:
        """Takes an absolute path, or one from the project's root."""
        inside = files.relative(self.checkout.root, file)
        if inside is None:
            raise Refusal(f"{one_line(str(file), 200)} is outside the project {self.checkout.root}")
        return inside

    def holding(self, file: Path | str, *, only_known: bool = False) -> "Memory | None":
        """Gives the memory of the project that holds the file, which may lie inside this one or beside it.

        With `only_known` no project is made for it, since looking at a file makes none.
        """
        own = self.checkout.root
        try:
            file = Path(os.path.realpath(own / file))
        except ValueError:
            return None
        root = projects.root_of(file, own if file.is_relative_to(own) else None)
        if root.path == own:
            return self
        if not (projects.is_known(self.store, root) or (root.git_dir and not only_known)):
            return self if file.is_relative_to(own) else None
        project, checkout = projects.identify(self.store, root)
        settings = layers.in_force(self.store, project, checkout, os.environ, {})
        return self._replace(project=project, checkout=checkout, settings=settings)

    def read(self, key: state.Key[T]) -> T:
        return key.read(self.store, self._owner(key))

    def write(self, key: state.Key[T], value: T) -> None:
        key.write(self.store, value, self._owner(key))

    def _owner(self, key: state.Key[T]) -> object:
        return {"checkout": self.checkout.id, "project": self.project.id, "store": None}[key.per]

    def checkout_state(self, name: str, default: Any = None) -> Any:
        """This and the next three keep a plugin's own values. Backstory's have a `state.Key`."""
        return state.get(self.store, f"{name}:{self.checkout.id}", default)

    def put_checkout_state(self, name: str, value: Any) -> None:
        state.put(self.store, f"{name}:{self.checkout.id}", value)

    def project_state(self, name: str, default: Any = None) -> Any:
        return state.get(self.store, f"{name}:{self.project.id}", default)

    def put_project_state(self, name: str, value: Any) -> None:
        state.put(self.store, f"{name}:{self.project.id}", value)

    def log(self, where: str, problem: object) -> None:
        log.write(self.home, self.now(), where, problem)
