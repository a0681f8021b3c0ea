"""Wires the features to a store, a clock and each other."""

import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from backstory.errors import Refusal
from backstory.features import projects
from backstory.features.memory import Memory
from backstory.features.plugins import Plugins
from backstory.features.settings import layers
from backstory.model import NOTHING
from backstory.store import state
from backstory.store.database import Store
from backstory.workspace import files, log
from backstory.workspace.roots import find_root


class App:
    def __init__(
        self,
        home: Path | None = None,
        *,
        clock: Callable[[], float] = time.time,
        wait: float = 30.0,
        environment: Mapping[str, str] = os.environ,
    ) -> None:
        """`wait` is how many seconds a write may wait for another process's."""
        self.home = home or files.default_home(environment)
        self.clock = clock
        self.environment = environment
        self.store = Store(self.home / "backstory.db", wait)

    def open(
        self,
        folder: Path,
        *,
        session: str = "",
        for_agent: bool = False,
        in_hook: bool = False,
        fallback_root: Path | None = None,
        editor_settings: Mapping[str, Any] = NOTHING,
    ) -> Memory:
        """Opens the memory of the project that `folder` belongs to."""
        if not os.path.isdir(folder):
            raise Refusal(f"There is no folder {folder}")
        project, checkout = projects.identify(self.store, find_root(folder, fallback_root))
        settings = layers.in_force(self.store, project, checkout, self.environment, editor_settings)
        self.store.secret_patterns = settings.privacy.patterns
        plugins = Plugins(self.store, _built_in_plugins, settings.plugins.disabled, self.log, _hookspecs)
        return Memory(
            self.store, settings, project, checkout, self.clock, plugins, session, for_agent, in_hook
        )

    def tick(self, memory: Memory) -> None:
        """Acts on all that is new. Any process may call it at any time: each event is acted on once."""
        from backstory.features.tick import tick  # Most hooks only record, and need not load it all.

        tick(memory)

    def upkeep(
        self,
        memory: Memory,
        stop: threading.Event | None = None,
        report: Callable[[str, int, int], None] = lambda *_: None,
    ) -> None:
        """Does what nobody should wait for. Each server calls it every few seconds, on its own thread."""
        from backstory.features.upkeep import upkeep

        upkeep(memory, stop or threading.Event(), report)

    def note_keystroke(self) -> None:
        from backstory.store import typing_first

        typing_first.note_keystroke()

    def revision(self) -> int:
        """It grows whenever a note or a chapter changes, in any process."""
        return state.revision(self.store)

    def log(self, where: str, problem: object) -> None:
        log.write(self.home, self.clock(), where, problem)


def _built_in_plugins(hook: str) -> Sequence[object]:
    from backstory.features.book import retention
    from backstory.rules import evidence, triggers

    return [plugin for plugin in (evidence, triggers, retention) if hasattr(plugin, hook)]


def _hookspecs() -> ModuleType:
    from backstory.features import hookspecs

    return hookspecs
