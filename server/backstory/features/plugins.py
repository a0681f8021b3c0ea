"""Calls the hooks of built-in and installed plugins. One that fails is logged and skipped."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import ModuleType, UnionType
from typing import TYPE_CHECKING, Any, TypedDict

from backstory.errors import StoreError
from backstory.store import state
from backstory.store.database import Store
from backstory.workspace import files

if TYPE_CHECKING:
    from pluggy import PluginManager

    class _Found(TypedDict):
        stamps: list[str]
        names: list[str]


ENTRY_POINTS = "backstory"

_FOUND: "state.Key[_Found | None]" = state.Key("plugins", None, "store")
"""There is one value for each Python installation."""


class Plugins:
    """`features.hookspecs` lists the hooks. A built-in plugin is a module with functions of those names."""

    def __init__(
        self,
        store: Store,
        built_in: Callable[[str], Sequence[object]],
        disabled: Sequence[str],
        log: Callable[[str, object], None],
        hookspecs: Callable[[], ModuleType] | None = None,
    ) -> None:
        self._store = store
        self._built_in = built_in
        self._disabled = disabled
        self._log = log
        self._hookspecs = hookspecs

    def call(self, hook: str, **arguments: Any) -> list[Any]:
        """Returns the answers other than None, built-in ones first."""
        answers = [getattr(plugin, hook)(**arguments) for plugin in self._built_in(hook)]
        if self.installed:
            caller = getattr(self._manager.hook, hook, None)
            for method in caller.get_hookimpls() if caller else ():
                wanted = [arguments.get(name) for name in method.argnames]
                answers.append(self.guarded(method.plugin_name, method.function, *wanted))
        return [answer for answer in answers if answer is not None]

    def rows(self, hook: str, row_type: type) -> list[Any]:
        """Returns the table that a `register_…` hook's answers make together."""
        rows: list[Any] = []
        for answer in self.call(hook):
            is_list = isinstance(answer, list | tuple) and not isinstance(answer, row_type)
            for row in answer if is_list else [None]:
                if fault := _fault(row, row_type):
                    self._log(f"plugin hook {hook}", fault)
                else:
                    rows.append(row)
        return rows

    def guarded(self, name: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """Runs a plugin's function, and returns None if it fails."""
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            self._log(f"plugin {name}", error)
            return None

    @cached_property
    def installed(self) -> list[str]:
        """Lists their names. Finding entry points is too slow for hooks, so it waits until packages
        change.
        """
        stamps = [files.stamp(Path(folder)) for folder in sys.path if folder]
        cached = _FOUND.read(self._store, sys.prefix)
        if not cached or cached["stamps"] != stamps:
            from importlib.metadata import entry_points

            cached = {"stamps": stamps, "names": sorted(entry_points(group=ENTRY_POINTS).names)}
            with suppress(StoreError), self._store.waiting_at_most(0):
                _FOUND.write(self._store, cached, sys.prefix)
        return [name for name in cached["names"] if name not in self._disabled]

    @cached_property
    def _manager(self) -> "PluginManager":
        from pluggy import PluginManager

        manager = PluginManager(ENTRY_POINTS)
        if self._hookspecs:
            manager.add_hookspecs(self._hookspecs())
        for name in self.installed:
            self.guarded(name, manager.load_setuptools_entrypoints, ENTRY_POINTS, name)
        return manager


def _fault(row: object, row_type: type) -> str | None:
    """A row is checked once here, so that no loop over the table stops at it."""
    if not isinstance(row, row_type):
        return f"the answer is not a list of {row_type.__name__}"
    for field, kind in row_type.__annotations__.items():
        value = getattr(row, field, None)
        wanted = int | float if kind in (int, float) else getattr(kind, "__origin__", kind)
        if isinstance(wanted, type | UnionType) and not isinstance(value, wanted):
            return f"a {row_type.__name__} is skipped, since its `{field}` cannot be {value!r}"
    return None
