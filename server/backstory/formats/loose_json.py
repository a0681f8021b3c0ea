"""Reads JSON whose shape no host promises: a value of the wrong type counts as empty."""

import json
import re

from backstory.formats.text import well_formed
from backstory.model import Json


def string(value: object) -> str:
    if not isinstance(value, str):
        return ""
    # Looking first spares two copies of a huge tool result.
    return value if value.isascii() or not re.search("[\ud800-\udfff]", value) else well_formed(value)


def text_in(source: object, *keys: str) -> str:
    """Returns the first of `keys` that holds text."""
    return next((text for key in keys if (text := string(mapping(source).get(key)))), "")


def number(value: object) -> int | None:
    return value if isinstance(value, int) and not isinstance(value, bool) else None


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def embedded(value: object) -> Json:
    """Reads an object that may have been stored as JSON text."""
    try:
        return mapping(json.loads(value) if isinstance(value, str) else value)
    except (ValueError, RecursionError):
        return {}


def texts(content: object) -> list[str]:
    """Returns the text of a message's content, which is a string or a list of blocks."""
    blocks = [{"text": content}] if isinstance(content, str) else mappings(content)
    return [text for block in blocks if (text := string(block.get("text")))]


def total(counts: object, *keys: str) -> int:
    return sum(number(mapping(counts).get(key)) or 0 for key in keys)
