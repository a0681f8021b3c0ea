"""Turns what people wrote into typed settings. A bad value is reported with its place, and left out.

Where an error may hide a wish for privacy, tracking stops until it is mended.
"""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from backstory.config import TEAM_FILE, Option, all_options
from backstory.features.settings import salvage
from backstory.features.settings.sources import BAD_SETTINGS, ENVIRONMENT_PREFIX, UNREADABLE, Layered, Sources
from backstory.formats.text import one_line
from backstory.formats.validation import problems

_OPTIONS = {option.key: option for option in all_options()}
_DEEPEST_KEY = 4
_LONGEST_FRONT_MATTER = 50_000
# `.memory.md` has its own names for some settings; None marks an entry that sets nothing.
_TEAM_FILE_NAMES = {
    "enabled": "tracking.enabled",
    "compaction.count_based": "retention.compact_entries",
    "compaction.time_based": "retention.compact_hours",
    "compaction.event_based": "retention.compact_on_events",
    "types.episodic.retention": "retention.event_days",
    "types.episodic.enabled": "team.episodic",
    "types.semantic.enabled": "team.semantic",
    "types.semantic.scope": None,
    "version": None,
}

_PRIVACY_LISTS = {"patterns": "privacy.patterns", "private_files": "privacy.private_files"}
_GUARDS = ("tracking.enabled", "tracking.ignore", *_PRIVACY_LISTS.values())
_MAY_GUARD = r"(?i)priva|pattern|track|ignore|enabled(?!\W*true)"

Entries = Iterator[tuple[str, Any]]


def validate(sources: Sources, user_file: Path) -> Layered:
    layered = Layered({}, {}, [])
    layers: list[tuple[str, str, Callable[[], Entries]]] = [
        (TEAM_FILE, sources.front_matter, lambda: _from_front_matter(sources.front_matter)),
        (str(user_file), sources.user_file, lambda: _from_toml(sources.user_file)),
        ("editor settings", "", lambda: _flatten(sources.editor)),
        *((name, name, _variable_reader(name, value)) for name, value in sources.environment.items()),
    ]
    in_doubt = []
    for place, text, read in layers:
        try:
            for key, value in read():
                if problem := _apply(layered, place, key, value):
                    layered.problems.append(f"{place}: {problem}")
                    if _may_guard(place, key, value):
                        in_doubt.append(len(layered.problems) - 1)
                        _hide_anyway(layered, place, key, value)
        except (ValueError, YAMLError, RecursionError) as error:
            layered.problems.append(f"{place} cannot be read: {_cause(error)}")
            if text == UNREADABLE or re.search(_MAY_GUARD, text):
                in_doubt.append(len(layered.problems) - 1)
    if in_doubt:
        layered.values["tracking.enabled"], layered.origins["tracking.enabled"] = False, BAD_SETTINGS
        layered.problems[in_doubt[-1]] += ". Tracking is stopped until this is mended"
    return layered


def _cause(error: Exception) -> str:
    """The errors of YAML quote the repository's text, which an agent that runs a command would read."""
    if not isinstance(error, YAMLError):
        return one_line(str(error), 200)
    mark = getattr(error, "problem_mark", None)
    return "its front matter is not YAML" + (f" at line {mark.line + 2}" if mark else "")


def _apply(layered: Layered, place: str, key: str, value: Any) -> str | None:
    """Returns what is wrong, if anything."""
    option = _OPTIONS.get(key)
    if option is None:
        is_name = place != TEAM_FILE or re.fullmatch(r"(?:[a-z]{1,14}[._]){0,3}[a-z]{1,14}", key)
        return f"there is no setting {one_line(key, 80) if is_name else 'of one of its names'}"
    if place == TEAM_FILE and not option.shared:
        return f"a repository cannot set {key}"
    try:
        _put(layered, place, key, TypeAdapter(_type_of(option)).validate_python(value))
    except ValidationError as error:
        return f"{key} is ignored: {problems(error)[0][1]}"
    return None


def _put(layered: Layered, place: str, key: str, value: Any) -> None:
    if key in _PRIVACY_LISTS.values():  # No layer uncovers what another hides.
        value = list(dict.fromkeys([*layered.values.get(key, ()), *value]))
    layered.values[key], layered.origins[key] = value, place


def _may_guard(place: str, key: str, value: Any) -> bool:
    """Tells whether a refused entry is, or looks like a misspelling of, one that keeps things unrecorded."""
    if key in _OPTIONS:
        return key in _GUARDS and (place != TEAM_FILE or _OPTIONS[key].shared)
    is_alike = get_close_matches(key, [*_GUARDS, "enabled", "tracking"], cutoff=0.8) or _list_meant(key)
    return value is not True and bool(
        is_alike or key.startswith("privacy") or key.endswith("tracking.enabled")
    )


def _list_meant(key: str) -> str | None:
    alike = get_close_matches(key.rpartition(".")[2], _PRIVACY_LISTS, cutoff=0.8)
    return _PRIVACY_LISTS[alike[0]] if alike else None


def _hide_anyway(layered: Layered, place: str, key: str, value: Any) -> None:
    """Notes are still written by hand while tracking is stopped, and the patterns must reach them."""
    if (meant := _list_meant(key)) and place != TEAM_FILE:
        items = value if isinstance(value, list) else [value]
        _put(layered, place, meant, [item for item in items if isinstance(item, str)])


def _from_toml(text: str) -> Entries:
    if text == UNREADABLE:
        raise ValueError("it cannot be opened")
    try:
        yield from _flatten(tomllib.loads(text))
    except tomllib.TOMLDecodeError:
        for table in salvage.tables(text):
            yield from _flatten(table)
        raise


def _type_of(option: Option[Any]) -> Any:
    kind = type(option.default)
    if option.choices:
        return Literal[option.choices]
    if option.key == "privacy.patterns":
        return list[Annotated[str, AfterValidator(_compiles)]]
    if kind in (int, float):
        return Annotated[kind, Field(ge=option.least, le=option.most or 1e9)]
    return list[str] if kind is list else dict[str, str] if kind is dict else kind


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from error
    return pattern


def _flatten(table: Any, prefix: str = "") -> Entries:
    for name, value in table.items():
        key = f"{prefix}{name}".lower().replace("-", "_")
        if isinstance(value, dict) and key not in _OPTIONS and key.count(".") < _DEEPEST_KEY:
            yield from _flatten(value, f"{key}.")
        else:
            yield key, value


def _from_front_matter(text: str) -> Entries:
    if len(text) > _LONGEST_FRONT_MATTER:
        raise ValueError(f"its front matter is longer than {_LONGEST_FRONT_MATTER:,} characters")
    document = YAML(typ="safe", pure=True).load(text)
    if not isinstance(document, dict):
        return
    sections = {key.partition(".")[0] for key in _OPTIONS}
    table = {name: value for name, value in document.items() if name in sections}
    if isinstance(document.get("memory"), dict):
        table |= document["memory"]
    for name, value in _flatten(table):
        key = _TEAM_FILE_NAMES.get(name, name)
        if key == "retention.event_days" and isinstance(value, str):
            value = re.sub(r"(?i)\s*d(ays?)?$", "", value)
        if key:
            yield key, value


def _variable_reader(name: str, text: str) -> Callable[[], Entries]:
    def read() -> Entries:
        key = name.removeprefix(ENVIRONMENT_PREFIX).lower().replace("__", ".")
        value: Any = text
        if key in _OPTIONS and isinstance(_OPTIONS[key].default, list | dict):
            is_json = text.lstrip().startswith(("[", "{"))
            value = json.loads(text) if is_json else re.findall(r"[^,\s]+", text)
        yield key, value

    return read
