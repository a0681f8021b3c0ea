"""Says what each host needs in its configuration, and where that lives."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from backstory.model import Json

SERVER = "backstory"
# A hook ends itself within 2 s, so this only has to be longer. Codex allows 3 at the end of a session.
_TIMEOUT_SECONDS = 10
_CODEX_END_SECONDS = 3
_COPILOT_TOOLS = (
    "Read|Edit|Write|apply_patch|read_bash|write_bash|read_powershell"
    "|read_file|create_file|replace_string_in_file|multi_replace_string_in_file|insert_edit_into_file"
)


class Host(NamedTuple):
    name: str
    program: str
    folder: str
    """This holds its settings, under the home folder."""
    variable: str = ""
    """This is the environment variable that moves that folder."""
    hint: str = "Start a new session to load the memory."


HOSTS = {
    "claude": Host("Claude Code", "claude", ".claude", "CLAUDE_CONFIG_DIR"),
    "codex": Host(
        "Codex",
        "codex",
        ".codex",
        "CODEX_HOME",
        "Start Codex and approve the hooks in /hooks, or it skips them.",
    ),
    "opencode": Host("OpenCode", "opencode", ".config/opencode"),
    "copilot": Host("GitHub Copilot", "copilot", ".copilot", "COPILOT_HOME"),
    "cursor": Host("Cursor", "cursor", ".cursor"),
    "gemini": Host("Gemini CLI", "gemini", ".gemini"),
}


class Wiring(NamedTuple):
    """Describes Backstory's part of one configuration file."""

    path: Path
    hooks: Mapping[str, Json] = {}
    """This is the entry to add to each event's list under `hooks`."""
    servers_key: str = ""
    server: Json | None = None
    versioned: bool = False
    """The host rejects the file unless it says `"version": 1`."""
    script: str | None = None
    """This is the whole file, where it is Backstory's own."""
    retired: bool = False
    """An earlier release wrote this, and connecting takes it out."""
    shared_with: str = ""
    """This other host reads the same entry."""


class Setup(NamedTuple):
    command: Sequence[str]
    """This says how to start Backstory."""
    home: Path
    environment: Mapping[str, str]
    root: Path | None = None
    """This is the project to wire up, in place of the user's own settings."""
    windows: bool = False


def settings_folder(host: str, setup: Setup) -> Path:
    if host == "opencode" and setup.environment.get("XDG_CONFIG_HOME"):
        return Path(setup.environment["XDG_CONFIG_HOME"], "opencode")
    if host == "gemini":
        # This variable stands for the home folder, and not for the settings' own.
        return Path(setup.environment.get("GEMINI_CLI_HOME") or setup.home, HOSTS[host].folder)
    return Path(setup.environment.get(HOSTS[host].variable) or setup.home / HOSTS[host].folder)


def wirings(host: str, setup: Setup, plugin: str) -> list[Wiring]:
    """The file with the hooks comes first. `plugin` is the source of the OpenCode plugin."""
    folder = setup.root / f".{host}" if setup.root else settings_folder(host, setup)
    if host == "opencode":
        return _opencode(folder, setup, plugin)
    build = {"claude": _claude, "codex": _codex, "copilot": _copilot, "cursor": _cursor, "gemini": _gemini}
    return build[host](folder, setup)


def is_our_hook(handler: Any) -> bool:
    """Tells whether an entry runs `backstory hook`, wherever that was installed."""
    command = handler.get("command") if isinstance(handler, dict) else None
    ours = rf"(?i)(?:^|[\s/\\'\"])backstory(?:\.exe)?['\"]? hook (?:{'|'.join(HOSTS)})(?:; exit 0)?$"
    return isinstance(command, str) and re.search(ours, command) is not None


def _claude(folder: Path, setup: Setup) -> list[Wiring]:
    events = {
        "SessionStart": "",
        "SubagentStart": "",
        "UserPromptSubmit": "",
        "PreToolUse": "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit",
        "PostToolUse": "Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit|TaskOutput|BashOutput",
        "PostToolUseFailure": "Bash|PowerShell",
        "PreCompact": "",
        "Stop": "",
        "SessionEnd": "",
    }
    hooks = {event: _group(_shell(setup, "claude"), matcher) for event, matcher in events.items()}
    moved = setup.environment.get(HOSTS["claude"].variable)
    servers = setup.root / ".mcp.json" if setup.root else (folder if moved else setup.home) / ".claude.json"
    # Without `alwaysLoad` the model sees no description until it searches for the tools.
    server = {**_server(setup), "alwaysLoad": True}
    tools = Wiring(servers, {}, "mcpServers", server, shared_with="copilot" if setup.root else "")
    return [Wiring(folder / "settings.json", hooks), tools]


def _codex(folder: Path, setup: Setup) -> list[Wiring]:
    command = _shell(setup, "codex")
    events = ("SessionStart", "SubagentStart", "UserPromptSubmit", "PreCompact", "Stop")
    hooks = {event: _group(command) for event in events} | {
        "PreToolUse": _group(command, "Bash"),
        "PostToolUse": _group(command, "Bash|apply_patch"),
        "SessionEnd": _group(command, timeout=_CODEX_END_SECONDS),
    }
    # Codex starts servers with a reduced environment, in which they would find another store than the hooks.
    server = {**_server(setup), "env_vars": ["BACKSTORY_HOME", "XDG_DATA_HOME"]}
    return [Wiring(folder / "hooks.json", hooks), Wiring(folder / "config.toml", {}, "mcp_servers", server)]


def _opencode(folder: Path, setup: Setup, plugin: str) -> list[Wiring]:
    script = plugin.replace('["backstory"]', json.dumps(list(setup.command)), 1)
    server = {"type": "local", "command": [*setup.command, "mcp"]}
    return [
        Wiring(folder / "plugins" / "backstory.js", script=script),
        Wiring((setup.root or folder) / "opencode.json", {}, "mcp", server),
    ]


def _copilot(folder: Path, setup: Setup) -> list[Wiring]:
    # Copilot denies a tool whose hook fails, as it would once Backstory is uninstalled.
    quoted = " ".join("'" + re.sub("['‘’]", r"\g<0>\g<0>", word) + "'" for word in setup.command)
    handler = {
        "type": "command",
        "command": _shell(setup, "copilot") + "; exit 0",
        "powershell": f"& {quoted} hook copilot; exit 0",
        "timeout": _TIMEOUT_SECONDS,
    }
    # Both of Copilot's engines know these spellings; only one knows `sessionStart`.
    events = "SessionStart SubagentStart UserPromptSubmit PreCompact Stop SessionEnd"
    shells = "Bash|PowerShell|powershell|run_in_terminal"
    hooks = dict.fromkeys(events.split(), handler) | {
        "PreToolUse": {**handler, "matcher": shells},
        "PostToolUse": {**handler, "matcher": f"{shells}|{_COPILOT_TOOLS}"},
        "PostToolUseFailure": {**handler, "matcher": shells},
    }
    server = {"type": "stdio", **_server(setup), "tools": ["*"]}
    if not setup.root:
        return [
            Wiring(folder / "hooks" / "backstory.json", hooks, versioned=True),
            Wiring(folder / "mcp-config.json", {}, "mcpServers", server),
        ]
    return [
        Wiring(setup.root / ".github" / "hooks" / "backstory.json", hooks, versioned=True),
        Wiring(setup.root / ".mcp.json", {}, "mcpServers", _server(setup), shared_with="claude"),
        Wiring(setup.root / ".vscode" / "mcp.json", {}, "servers", server, retired=True),
    ]


def _cursor(folder: Path, setup: Setup) -> list[Wiring]:
    handler = {"command": _shell(setup, "cursor"), "timeout": _TIMEOUT_SECONDS}
    events = "sessionStart beforeSubmitPrompt afterFileEdit afterAgentResponse preCompact sessionEnd"
    hooks = dict.fromkeys(events.split(), handler) | {
        # Cursor can take a silent `preToolUse` for a refusal, and "allow" would skip its own question.
        "afterAgentThought": handler,
        "postToolUse": {**handler, "matcher": "Shell|Read|Write|Delete"},
        "postToolUseFailure": {**handler, "matcher": "Shell"},
    }
    return [
        Wiring(folder / "hooks.json", hooks, versioned=True),
        Wiring(folder / "mcp.json", {}, "mcpServers", _server(setup)),
    ]


def _gemini(folder: Path, setup: Setup) -> list[Wiring]:
    events = dict.fromkeys(("SessionStart", "BeforeAgent", "AfterAgent", "SessionEnd"), "") | {
        # With the trigger "auto" it fires on every turn, whether or not anything is compressed.
        "PreCompress": "manual",
        "BeforeTool": "run_shell_command",
        "AfterTool": "run_shell_command|read_file|write_file|replace",
    }
    command, milliseconds = _shell(setup, "gemini"), _TIMEOUT_SECONDS * 1000
    hooks = {event: _group(command, matcher, milliseconds) for event, matcher in events.items()}
    return [Wiring(folder / "settings.json", hooks, "mcpServers", _server(setup))]


def _group(command: str, matcher: str = "", timeout: int = _TIMEOUT_SECONDS) -> Json:
    handlers = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
    return {"matcher": matcher, **handlers} if matcher else handlers


def _server(setup: Setup) -> Json:
    return {"command": setup.command[0], "args": [*setup.command[1:], "mcp"]}


def _shell(setup: Setup, host: str) -> str:
    words = [*setup.command, "hook", host]
    if not setup.windows:
        return shlex.join(words)
    return " ".join("/".join(map(_windows_name, word.replace("\\", "/").split("/"))) for word in words)


def _windows_name(name: str) -> str:
    """Hosts run a hook in PowerShell, Git Bash or cmd, and PowerShell takes a leading quote for a string.

    Quotes around one folder's name, as in `C:/"Program Files"/x`, mean the same to all three.
    """
    if re.fullmatch(r"[\w:.-]*", name):
        return name
    pieces = re.findall(r"[$`]+|[^$`]+", name)
    return "".join(f"'{piece}'" if piece[0] in "$`" else f'"{piece}"' for piece in pieces)
