"""Layers settings: the defaults, then the repository, the user's file, the editor and the environment."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from backstory.config import TEAM_FILE
from backstory.errors import StoreError
from backstory.features.settings.sources import ENVIRONMENT_PREFIX, Layered, Sources
from backstory.model import Checkout
from backstory.store import state
from backstory.store.database import Store
from backstory.workspace import files

_VALIDATED: state.Key[tuple[str, tuple[dict[str, Any], dict[str, str], list[str]]] | None] = state.Key(
    "settings", None, "store"
)
"""It holds the sources as JSON, and the fields of the `Layered` that they gave."""


def user_file(home: Path) -> Path:
    return home / "config.toml"


def read_sources(
    home: Path, root: Path, environment: Mapping[str, str], editor: Mapping[str, Any]
) -> Sources:
    own = {
        key: value for key, value in environment.items() if key.startswith(ENVIRONMENT_PREFIX) and "__" in key
    }
    return Sources(_front_matter(root), files.read_text(user_file(home)), dict(editor), own)


def load(
    store: Store, checkout: Checkout, environment: Mapping[str, str], editor: Mapping[str, Any]
) -> Layered:
    """Validation loads pydantic, which hooks cannot afford, so its result is kept until a source changes."""
    sources = read_sources(store.path.parent, checkout.root, environment, editor)
    if not any(sources):
        return Layered({}, {}, [])
    owner = f"{checkout.id}:{'editor' if editor else 'plain'}"
    spelled = json.dumps(sources, sort_keys=True)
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


def _front_matter(root: Path) -> str:
    from backstory.formats import markup, text

    lines = text.split_lines(files.read_inside(root, TEAM_FILE))
    start, end = markup.front_matter(lines) or (0, None)
    return "" if end is None else "\n".join(lines[start:end])
