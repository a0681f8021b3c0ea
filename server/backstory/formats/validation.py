"""Pydantic's errors in words."""

from typing import TYPE_CHECKING

from backstory.formats.text import one_line

if TYPE_CHECKING:
    from pydantic import ValidationError


def problems(error: "ValidationError") -> list[tuple[tuple[str, ...], str]]:
    """Gives the path to each bad field, and what is wrong with it."""
    return [
        (tuple(map(str, each["loc"])), each["msg"].removeprefix("Value error, ")) for each in error.errors()
    ]


def explained(error: "ValidationError", most: int = 1) -> str:
    """Names the first few problems in one line. A field's name comes from outside, so it may be long."""
    return "; ".join(
        f"{one_line('.'.join(path), 40)}: {why}" if path else why for path, why in problems(error)[:most]
    )
