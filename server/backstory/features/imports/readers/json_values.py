"""Finds the JSON values in a file that may be one document or one value a line, and may be damaged."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic_core import from_json

from backstory.config import NESTING_DEPTH
from backstory.features.imports.readers.entries import Source
from backstory.formats.text import well_formed
from backstory.model import Skip

_STRING_OR_SLIP = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//[^\n]*|,(?=\s*[}\]])')
_TRAILING_COMMA = re.compile(r",\s*[}\]]")
_WRAPPING = re.compile(r"^(?:#|//|```).*", re.MULTILINE)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_GAP = re.compile(r"[\s,\x00\x1e\ufeff]*")
_NEXT_RECORD = re.compile(r'(?<![:,\[ ])\{"')
_RESTARTS = 5


class Value(NamedTuple):
    line: int
    value: Any


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


_DECODER = json.JSONDecoder(strict=False, parse_float=_finite, parse_constant=_finite)


def read_json(source: Source) -> tuple[list[Value], list[Skip]]:
    source = source._replace(text=without_wrapping(source.text))
    found = list(_document(source) if _is_one_document(source.text) else _lines(source))
    return [v for v in found if isinstance(v, Value)], [skip for skip in found if isinstance(skip, Skip)]


def without_wrapping(text: str) -> str:
    """Blanks comment lines, and the code fence that a model may have saved with it."""
    return _WRAPPING.sub("", text)


def _without_slips(text: str) -> str:
    """Hand-edited files have comments and trailing commas."""
    return _STRING_OR_SLIP.sub(lambda match: match[1] or "", text)


def _is_one_document(text: str) -> bool:
    """One value a line never has its records indented under an unfinished first line."""
    first, _, rest = text.strip().partition("\n")
    first = first.strip()
    return first in ("{", "[", "[{") or (
        not first.endswith("}") and rest.lstrip("\n").startswith((" ", "\t"))
    )


def _document(source: Source) -> Iterator[Value | Skip]:
    text = _without_slips(source.text)
    position, line, counted = _skip_gap(text, 0), 1, 0
    while position < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = _decode(text, position)
        except ValueError as error:
            damage = getattr(error, "pos", position)
            damaged_line = text.count("\n", 0, damage) + 1
            if repaired := next(_repairs(text, position, damage), None):
                yield source.skip(damaged_line, _reason(error))
                value, text, position = repaired
            else:
                yield from _intact_part(text[position:damage], line)
                yield source.skip(damaged_line, f"{_reason(error)}; the rest was not read")
                return
        yield Value(line, value)
        position = _skip_gap(text, position)


def _repairs(text: str, start: int, damage: int) -> Iterator[tuple[Any, str, int]]:
    """Offers the value, the new text and the value's end, with a comma added or without the damaged line."""
    lines = text[start:].split("\n")
    index = text.count("\n", start, damage)
    # An unclosed string is only noticed on the line after it.
    shortened = ("\n".join([*lines[:at], "", *lines[at + 1 :]]) for at in (index, max(0, index - 1)))
    for rest in (f"{text[start:damage]},{text[damage:]}", *shortened):
        mended = text[:start] + _without_slips(rest)
        with suppress(ValueError):
            value, end = _decode(mended, _skip_gap(mended, start))
            if isinstance(value, dict | list):
                yield value, mended, end


def _intact_part(text: str, line: int) -> Iterator[Value]:
    try:
        yield Value(line, _checked(from_json(text, allow_partial=True, allow_inf_nan=False)))
    except ValueError:
        return


def _lines(source: Source) -> Iterator[Value | Skip]:
    for number, line in enumerate(source.text.split("\n"), 1):
        if _TRAILING_COMMA.search(line):
            line = _without_slips(line)
        position = _skip_gap(line, 0)
        while position < len(line):
            try:
                value, position = _decode(line, position)
            except ValueError as error:
                yield source.skip(number, _reason(error))
                yield from (Value(number, value) for value in _appended_record(line, position))
                break
            yield Value(number, value)
            position = _skip_gap(line, position)


def _appended_record(line: str, position: int) -> Iterator[Any]:
    """A writer that died in mid-line leaves the next record on that same line."""
    for start in list(_NEXT_RECORD.finditer(line, position + 1))[:_RESTARTS]:
        try:
            value, end = _decode(line, start.start())
        except ValueError:
            continue
        if _skip_gap(line, end) == len(line):
            yield value
            return


def _decode(text: str, position: int) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, position)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    brackets = text.count("{", position, end) + text.count("[", position, end)
    needs_check = brackets > NESTING_DEPTH or _SURROGATE.search(text, position, end)
    return _checked(value) if needs_check else value, end


def _checked(value: Any, depth: int = 0) -> Any:
    if depth > NESTING_DEPTH:
        raise ValueError("nested too deeply")
    if isinstance(value, dict):
        return {well_formed(key): _checked(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_checked(item, depth + 1) for item in value]
    return well_formed(value) if isinstance(value, str) else value


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _reason(error: ValueError) -> str:
    message = error.msg if isinstance(error, json.JSONDecodeError) else str(error)
    return f"not valid JSON: {message.removesuffix(' at').removesuffix(' starting')}"
