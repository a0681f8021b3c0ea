"""Leaves search by meaning out where it has no wheels, so that `pip install .` installs the rest."""

import sys
from collections.abc import Iterable
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.specifiers import SpecifierSet
from packaging.tags import platform_tags


def dependencies(lists: dict[str, Any], platforms: Iterable[str], python: str) -> list[str]:
    pythons = filter(None, map(lists["meaning-platforms"].get, platforms))
    has_wheels = any(python in SpecifierSet(versions) for versions in pythons)
    return [*lists["essentials"], *(lists["search-by-meaning"] if has_wheels else [])]


class DependenciesHook(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        metadata["dependencies"] = dependencies(self.config, platform_tags(), python)
