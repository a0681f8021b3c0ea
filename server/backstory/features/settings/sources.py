"""Describes the places that settings come from, as text, and what layering them gives."""

from typing import NamedTuple

from backstory.model import Json

ENVIRONMENT_PREFIX = "BACKSTORY_"
BAD_SETTINGS = "an error in the settings"
"""This is the origin of `tracking.enabled` while a setting that guards privacy may have been misread."""
UNREADABLE = "\0"
"""This stands for the text of a file that is there and cannot be read."""


class Sources(NamedTuple):
    front_matter: str
    user_file: str
    editor: Json
    environment: dict[str, str]


class Layered(NamedTuple):
    values: Json
    origins: dict[str, str]
    problems: list[str]
