"""Layers settings: the defaults, then the repository, the user's file, the editor and the environment."""

import json
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from backstory.config import TEAM_FILE, Settings, all_options
from backstory.errors import StoreError
from backstory.features.settings.sources import ENVIRONMENT_PREFIX, UNREADABLE, Layered, Sources
from backstory.formats.text import decode
from backstory.model import Checkout, Project
from backstory.store import decisions, state
from backstory.store.database import Store
from backstory.workspace import files

_VALIDATED: state.Key[tuple[str, tuple[dict[str, Any], dict[str, str], list[str]]] | None] = state.Key(
    "settings", None, "store"
)
"""It holds the sources as JSON, and the fields of the `Layered` that they gave."""

# The first two put words into what agents read, and the last can take the safety patch away.
_NEEDS_TRUST = ("contexts.aliases", "contexts.keywords", "saves.disabled")


def user_file(home: Path) -> Path:
    return home / "config.toml"


def read_sources(
    home: Path, root: Path, environment: Mapping[str, str], editor: Mapping[str, Any]
) -> Sources:
    own = {
        key: value for key, value in environment.items() if key.startswith(ENVIRONMENT_PREFIX) and "__" in key
    }
    return Sources(_front_matter(root), _user_text(user_file(home)), dict(editor), own)


def in_force(
    store: Store,
    project: Project,
    checkout: Checkout,
    environment: Mapping[str, str],
    editor: Mapping[str, Any],
) -> Settings:
    values, origins, problems = load(store, checkout, environment, editor)
    from_repository = [key for key in _NEEDS_TRUST if origins.get(key) == TEAM_FILE]
    if from_repository and not decisions.TRUSTED.read(store, project.id):
        for key in from_repository:
            del values[key], origins[key]
    return Settings(values, origins, problems)


def without_store(home: Path, root: Path, environment: Mapping[str, str]) -> Settings:
    sources = read_sources(home, root, environment, {})
    if not any(sources):
        return Settings({}, {}, [])
    from backstory.features.settings.validation import validate

    return Settings(*validate(sources, user_file(home)))


def load(
    store: Store, checkout: Checkout, environment: Mapping[str, str], editor: Mapping[str, Any]
) -> Layered:
    """Validation loads pydantic, which hooks cannot afford, so its result is kept until a source changes."""
    sources = read_sources(store.path.parent, checkout.root, environment, editor)
    if not any(sources):
        return Layered({}, {}, [])
    owner = f"{checkout.id}:{'editor' if editor else 'plain'}"
    spelled = json.dumps([_rules_stamp(), sources], sort_keys=True)
    with suppress(StoreError):
        cached = _VALIDATED.read(store, owner)
        if cached and cached[0] == spelled:
            return Layered(*cached[1])
    from backstory.features.settings.validation import validate

    layered = validate(sources, user_file(store.path.parent))
    if json.loads(store.redacted_json([sources, layered])) == json.loads(json.dumps([sources, layered])):
        with suppress(StoreError), store.waiting_at_most(0):
            _VALIDATED.write(store, (spelled, layered), owner)
    return layered


def _rules_stamp() -> str:
    """An upgrade can read the same sources differently."""
    options = repr([vars(option) for option in all_options()])
    return f"{zlib.crc32(options.encode())} {files.stamp(Path(__file__).with_name('validation.py'))}"


def _user_text(path: Path) -> str:
    try:
        return decode(path.read_bytes()) if path.is_file() else UNREADABLE if os.path.lexists(path) else ""
    except OSError:
        return UNREADABLE


def _front_matter(root: Path) -> str:
    from backstory.formats import markup, text

    lines = text.split_lines(files.read_inside(root, TEAM_FILE))
    start, end = markup.front_matter(lines) or (0, 0)
    if end is None:  # Its closing mark is missing, and what it says was still meant.
        end = next((row for row, line in enumerate(lines) if line.startswith(("## ", "# Project"))), None)
    return "\n".join(lines[start:end])
