"""Says what an edit was about by the names in the code."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

_DEFINITION = (
    r"\s*(?:(?:export|default|pub(?:\(\w+\))?|async|public|private|protected|static|abstract)\s+)*"
    r"(?:(?:def|class|func|fn|fun|function|type|interface|struct|enum|trait|impl(?: \w+ for)?)"
    r"\s+(?:\([^)]*\)\s*)?(\w+)"
    r"|const (\w+) = (?:async )?\(.*=>)"
)
_REMINDER = r"(?:#|//|/\*|--|<!--)\s*((?:TODO|FIXME)\b.{4,160})"
_REACH = 200


def defined(lines: Iterable[str]) -> list[str]:
    found = (re.match(_DEFINITION, line[:200]) for line in lines)
    return list(dict.fromkeys(match[1] or match[2] for match in found if match))


def around(source: Sequence[str], numbers: Iterable[int]) -> list[str]:
    """Gives the definitions that hold these lines, the most edited first."""
    names: Counter[str] = Counter()
    for number in list(numbers)[-_REACH:]:
        depth = _REACH
        for line in reversed(source[max(0, number - _REACH) : number] if number <= len(source) else []):
            if line.strip() and (indent := len(line) - len(line.lstrip())) < depth:
                depth = indent
                if name := defined([line]):
                    names.update(name)
                    break
    return [name for name, _ in names.most_common()]


def reminders(source: Sequence[str], numbers: Iterable[int]) -> dict[int, str]:
    """Gives the TODO comments on these lines."""
    lines = ((number, source[number - 1]) for number in sorted(numbers) if 0 < number <= len(source))
    return {number: found[1].strip() for number, line in lines if (found := re.search(_REMINDER, line))}
