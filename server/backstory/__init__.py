"""Keeps released import paths working. `compat` is loaded only once a program asks for one that is gone."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder


def keep_released_names(module: str) -> None:
    """A module calls this when a released name has left it. `compat.finder` says where such names go."""
    own = vars(sys.modules[module])

    def look_up(name: str) -> object:
        # Python itself asks for special names, and for submodules that it has yet to load.
        if name.startswith("_") or PathFinder.find_spec(name, own.get("__path__", [])):
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        from backstory.compat.finder import released_name

        return released_name(module, name)

    own["__getattr__"] = look_up


class _ReleasedPaths:
    """Python asks this finder last, when no file has the name."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not name.startswith("backstory.") or name.startswith("backstory.compat"):
            return None
        from backstory.compat.finder import released_module

        return released_module(name)


sys.meta_path.append(_ReleasedPaths())
