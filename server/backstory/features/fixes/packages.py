"""Reads the exact versions of a project's direct dependencies, from its manifests and lock files."""

import json
import re
import tomllib
from collections.abc import Callable
from typing import Any, NamedTuple

Read = Callable[[str], str]
"""It gives a file's text by its path from the project's root, or nothing if there is none."""
Versions = dict[str, str]

_REQUIREMENT = r"\s*([A-Za-z0-9][\w.-]*)(?:\[[^\]]*\])?\s*(?:===?\s*(\d[\w.!+]*)(?![\w.*]))?"


class Ecosystem(NamedTuple):
    name: str
    runners: str
    """This pattern matches the commands that run its tests."""
    files: tuple[str, ...]
    read: Callable[[Read], Versions]


def versions(ecosystem: Ecosystem, read: Read) -> Versions:
    """Files that cannot be understood give none."""
    try:
        found = ecosystem.read(read)
        return {name: version for name, version in sorted(found.items()) if _is_plain(name, version)}
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
        return {}


def _is_plain(name: str, version: str) -> bool:
    """A repository chose this text, and it may reach an agent."""
    return bool(
        re.fullmatch(r"[\w@./-]{1,100}", name) and re.fullmatch(r"v?\d+(?:\.[\w!+-]{1,40}){1,5}", version)
    )


def _node(read: Read) -> Versions:
    def load(path: str) -> Any:
        return json.loads(read(path) or "{}")

    manifest, locked = load("package.json"), load("package-lock.json").get("packages", {})
    return {
        name: load(f"node_modules/{name}/package.json").get("version")
        or locked.get(f"node_modules/{name}", {}).get("version", wanted)
        for name, wanted in (manifest.get("dependencies", {}) | manifest.get("devDependencies", {})).items()
    }


def _python(read: Read) -> Versions:
    manifest = tomllib.loads(read("pyproject.toml"))
    wanted = [
        *manifest.get("project", {}).get("dependencies", []),
        *manifest.get("tool", {}).get("poetry", {}).get("dependencies", {}),
        *read("requirements.txt").split("\n"),
    ]
    locked = _locked(read("uv.lock") or read("poetry.lock") or read("pdm.lock"))
    requirements = filter(None, (re.match(_REQUIREMENT, line) for line in wanted))
    pins = {re.sub(r"[_.]", "-", match[1].lower()): match[2] for match in requirements}
    return {name: locked.get(name) or pin or "" for name, pin in pins.items()}


def _rust(read: Read) -> Versions:
    manifest, locked = tomllib.loads(read("Cargo.toml")), _locked(read("Cargo.lock"))
    wanted = manifest.get("dependencies", {}) | manifest.get("workspace", {}).get("dependencies", {})
    return {name: locked.get(name, "") for name in wanted}


def _go(read: Read) -> Versions:
    module = re.sub(r"(?m)^(?:exclude|replace|retract) \([^()]*\)", "", read("go.mod"))
    return dict(re.findall(r"(?m)^(?:require |[ \t]+)(\S+) (v\S+)$", module))


def _locked(text: str) -> Versions:
    """A package that is locked at two versions is left out."""
    found: Versions = {}
    for package in tomllib.loads(text).get("package", []):
        found[package["name"]] = "" if package["name"] in found else package.get("version", "")
    return found


ECOSYSTEMS = (
    Ecosystem(
        "Node",
        r"\b(?:npm|npx|pnpm|yarn|bun|node|jest|vitest|mocha)\b",
        ("package.json", "package-lock.json"),
        _node,
    ),
    Ecosystem(
        "Python",
        r"\b(?:pytest|python[\d.]*|tox|nox|uv|poetry|pdm|hatch)\b",
        ("pyproject.toml", "requirements.txt", "uv.lock", "poetry.lock", "pdm.lock"),
        _python,
    ),
    Ecosystem("Rust", r"\bcargo\b", ("Cargo.toml", "Cargo.lock"), _rust),
    Ecosystem("Go", r"\b(?:go|gotestsum)\b", ("go.mod",), _go),
)
