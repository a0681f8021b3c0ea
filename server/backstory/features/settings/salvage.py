"""Reads what it can of a TOML file with an error, so that one typo does not undo every other setting."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

_STATEMENT = r"""(?m)^(?=[ \t]*(?:\[+ *[\w.-]+|[\w.-]+ *\]+[ \t]*$|[\w.-]+[ \t]*[=:\[]))"""
_STRING = r"""(?m)^[ \t]*#.*|'([^'\n]+)'?|"((?:\\.|[^"\n])+)"?"""


def tables(text: str) -> Iterator[dict[str, Any]]:
    """Yields a table for each statement. Of a broken list, the strings are kept."""
    section = ""
    for statement in re.split(_STATEMENT, text):
        if header := re.match(r"\s*(?:\[+ *|(?=[\w.-]+ *\]))([\w.-]+)", statement):
            section = f"{header[1]}."
            continue
        try:
            table = tomllib.loads(statement)
        except tomllib.TOMLDecodeError:
            name = re.match(r"\s*([\w.]*(?:patterns|private_files))", statement)
            table = {name[1]: _strings(statement)} if name else {}
        yield {section + name: value for name, value in table.items()}


def _strings(statement: str) -> list[str]:
    return [
        plain or escaped.replace("\\\\", "\\")
        for plain, escaped in re.findall(_STRING, statement)
        if plain or escaped
    ]
