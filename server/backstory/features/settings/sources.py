"""Describes the places that settings come from, as text, and what layering them gives."""

from typing import NamedTuple

from backstory.model import Json

ENVIRONMENT_PREFIX = "BACKSTORY_"


class Sources(NamedTuple):
    front_matter: str
    user_file: str
    editor: Json
    environment: dict[str, str]


class Layered(NamedTuple):
    values: Json
    origins: dict[str, str]
    problems: list[str]
