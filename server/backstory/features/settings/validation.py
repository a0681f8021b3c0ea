"""Turns what people wrote into typed settings. A bad value is reported with its place, and left out."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from backstory.config import TEAM_FILE, Option, all_options
from backstory.features.settings.sources import ENVIRONMENT_PREFIX, Layered, Sources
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

Entries = Iterator[tuple[str, Any]]


def validate(sources: Sources, user_file: Path) -> Layered:
    layered = Layered({}, {}, [])
    layers: list[tuple[str, Callable[[], Entries]]] = [
        (TEAM_FILE, lambda: _from_front_matter(sources.front_matter)),
        (str(user_file), lambda: _flatten(tomllib.loads(sources.user_file))),
        ("editor settings", lambda: _flatten(sources.editor)),
        *((name, _variable_reader(name, value)) for name, value in sources.environment.items()),
    ]
    for place, read in layers:
        try:
            for key, value in read():
                _apply(layered, place, key, value)
        except (ValueError, YAMLError, RecursionError) as error:
            layered.problems.append(f"{place} cannot be read: {one_line(str(error), 200)}")
    return layered


def _apply(layered: Layered, place: str, key: str, value: Any) -> None:
    option = _OPTIONS.get(key)
    if option is None:
        layered.problems.append(f"{place}: there is no setting {one_line(key, 80)}")
    elif place == TEAM_FILE and not option.shared:
        layered.problems.append(f"{place}: a repository cannot set {key}")
    else:
        try:
            layered.values[key] = TypeAdapter(_type_of(option)).validate_python(value)
            layered.origins[key] = place
        except ValidationError as error:
            layered.problems.append(f"{place}: {key} is ignored: {problems(error)[0][1]}")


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
