"""Answers for the modules and names that a release had and today's code has not.

A name of the released module `features.book.standing` is looked for in `compat/features_book_standing.py`,
which holds whatever was renamed or removed, and then in the module that `moved.MOVED` gives.
"""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

from backstory.compat.moved import MOVED


def released_module(module: str) -> ModuleSpec | None:
    path = module.removeprefix("backstory.")
    is_package = any(old.startswith(f"{path}.") for old in MOVED)
    if is_package or _homes(module):
        return ModuleSpec(module, _Forwarding(), is_package=is_package)
    return None


def released_name(module: str, name: str) -> object:
    if name == "__all__":
        return [each for home in _loaded(module) for each in vars(home) if not each.startswith("_")]
    if not name.startswith("__"):
        for home in _loaded(module):
            if name in vars(home):
                return vars(home)[name]
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


class _Forwarding(Loader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(released_name, module.__name__)


def _homes(module: str) -> list[str]:
    path = module.removeprefix("backstory.")
    kept = f"backstory.compat.{path.replace('.', '_')}"
    return ([kept] if find_spec(kept) else []) + ([f"backstory.{MOVED[path]}"] if path in MOVED else [])


def _loaded(module: str) -> Iterator[ModuleType]:
    return map(import_module, _homes(module))
