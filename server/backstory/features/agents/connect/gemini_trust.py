"""Tells whether Gemini CLI trusts a folder, by the rules that it applies itself."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from backstory.errors import BackstoryError
from backstory.features.agents.connect.host_table import Setup, settings_folder
from backstory.formats import jsonc
from backstory.formats.loose_json import mapping
from backstory.model import Json
from backstory.workspace.files import read_text


def is_trusted(root: Path, home: Path, environment: Mapping[str, str]) -> bool:
    if (forced := environment.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return forced == "true"
    folder = settings_folder("gemini", Setup((), home, environment))
    security = mapping(_read(folder / "settings.json").get("security"))
    if mapping(security.get("folderTrust")).get("enabled") is False:
        return True
    rules = _read(Path(environment.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or folder / "trustedFolders.json"))
    # The longest rule that reaches the folder decides.
    for path in sorted(rules, key=len, reverse=True):
        reach = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        if root.is_relative_to(os.path.realpath(reach)):
            return bool(rules[path] != "DO_NOT_TRUST")
    return False


def _read(path: Path) -> Json:
    with suppress(BackstoryError, ValueError):
        return mapping(jsonc.loads(read_text(path)))
    return {}
