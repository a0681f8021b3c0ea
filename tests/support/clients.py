"""The real agent clients, each in a throw-away home with an emptied environment and a mock model."""

import functools
import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from support.tools import TOOLS, unavailable

from backstory.app import App
from backstory.store import events

TESTS = Path(__file__).parents[1]
PINNED = TESTS / "system" / "agents" / "clients"
INSTALLED = TOOLS / "agents"
PROGRAMS = INSTALLED / "node_modules" / ".bin"

CODEX_SETTINGS = """\
model_provider = "mock"
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false }

[model_providers.mock]
name = "mock"
env_key = "MOCK_KEY"
wire_api = "responses"
"""
OPENCODE_SETTINGS = {
    "model": "mock/m",
    "small_model": "mock/m",
    "autoupdate": False,
    "share": "disabled",
    "enabled_providers": ["mock"],
    "provider": {
        "mock": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": "{env:MOCK_URL}/v1", "apiKey": "dummy"},
            "models": {"m": {"limit": {"context": 100_000, "output": 4000}}},
        }
    },
}
GEMINI_SETTINGS = {
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "tools": {"useRipgrep": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}
ENVIRONMENT = {
    "MOCK_URL": "{url}",
    "MOCK_KEY": "dummy",
    "ANTHROPIC_BASE_URL": "{url}",
    "ANTHROPIC_API_KEY": "dummy",
    "GEMINI_API_KEY": "dummy",
    "GOOGLE_GEMINI_BASE_URL": "{url}",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "GEMINI_CLI_NO_RELAUNCH": "true",
    "COPILOT_OFFLINE": "true",
    "COPILOT_AUTO_UPDATE": "false",
    "COPILOT_ALLOW_ALL": "true",
    "COPILOT_PROVIDER_BASE_URL": "{url}/v1",
    "COPILOT_PROVIDER_API_KEY": "dummy",
    "COPILOT_MODEL": "mock",
    "npm_config_registry": "{url}",
    # The clients end a hook after 10 s.
    "BACKSTORY_HOOK_SECONDS": "8",
} | dict.fromkeys(
    (
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_TELEMETRY",
        "DISABLE_AUTOUPDATER",
        "OPENCODE_DISABLE_AUTOUPDATE",
        "OPENCODE_DISABLE_MODELS_FETCH",
        "OPENCODE_DISABLE_LSP_DOWNLOAD",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS",
    ),
    "1",
)


class Heard(NamedTuple):
    """The model's requests as text: the conversation's, and those for titles and summaries."""

    turns: list[str]
    asides: list[str]


def require_clients():
    if problem := _install():
        unavailable(problem)


@functools.cache
def _install():
    """Why the clients cannot be had, if they cannot."""
    wanted, stamp = (PINNED / "package-lock.json").read_bytes(), INSTALLED / "installed-lock.json"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return None
    if not (npm := shutil.which("npm")):
        return "The agent clients need npm"
    shutil.copytree(PINNED, INSTALLED, dirs_exist_ok=True)
    # Not `npm ci`, which refuses a lock that lacks the builds for other platforms.
    done = subprocess.run([npm, "install", "--no-audit", "--no-fund"], cwd=INSTALLED, capture_output=True)
    if done.returncode:
        return f"npm could not install the agent clients: {done.stderr.decode(errors='replace')[-500:]}"
    stamp.write_bytes(wanted)
    return None


@functools.cache
def _loopback_only():
    """A prefix that runs a command in a network namespace of its own, where the machine allows that."""
    unshare, ip = shutil.which("unshare"), shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
    prefix = [unshare, "--map-root-user", "--net", "sh", "-c", f'{ip} link set lo up && exec "$@"', "sh"]
    works = unshare and ip and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0
    return prefix if works else []


class Machine:
    """One user's home folder, in which all the clients and Backstory are set up."""

    def __init__(self, home: Path, project: Path):
        self.home, self.project = home, project
        folders = (Path(shutil.which(program)).parent for program in ("node", "git", "sh"))
        self.environment = ENVIRONMENT | {
            "HOME": str(home),
            "BACKSTORY_HOME": str(home / "backstory"),
            "PATH": os.pathsep.join(map(str, (PROGRAMS, *folders))),
            "PWD": str(project),
            # Copilot unpacks itself here, which takes seconds.
            "XDG_CACHE_HOME": str(INSTALLED / "cache"),
        }
        for path, text in {
            "backstory/config.toml": "recall.by_meaning = false\nbrief.git_milliseconds = 4000",
            ".gemini/settings.json": json.dumps(GEMINI_SETTINGS, indent=2),
            ".codex/config.toml": CODEX_SETTINGS,
            ".config/opencode/opencode.json": json.dumps(OPENCODE_SETTINGS, indent=2),
        }.items():
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            (home / path).write_text(text)

    def backstory(self, *arguments):
        return json.loads(self._run(sys.executable, "-m", "backstory", *arguments, "--json"))

    def count_scripts_as_user(self):
        """The clients run headless here, in place of a person's session."""
        with (self.home / "backstory" / "config.toml").open("a") as settings:
            settings.write("\ntracking.scripts_count_as_user = true\n")

    def events(self, kind):
        memory = App(self.home / "backstory").open(self.project)
        return [(e.session, e.data) for e in events.after(memory.store, memory.checkout.id, 0, kinds=[kind])]

    def stored_notes(self):
        """It only reads, whereas a command would first do the learning that waits."""
        with closing(App(self.home / "backstory").store) as store:
            return store.rows("SELECT text FROM notes")

    def talk(self, host, prompt, *steps, options=()):
        script, requests = self.home / "steps.json", self.home / "requests.json"
        script.write_text(json.dumps(steps))
        mock = (sys.executable, TESTS / "support" / "mock_model.py", script, requests)
        # Without -P, the modules beside the mock would hide those of the standard library.
        self._run(*_loopback_only(), mock[0], "-P", *mock[1:], *_command(host, prompt), *options)
        heard = Heard([], [])
        for request in json.loads(requests.read_text()):
            (heard.asides if request["aside"] else heard.turns).append(json.dumps(request["body"]))
        return heard

    def _run(self, *command):
        done = subprocess.run(command, cwd=self.project, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


def _command(host, prompt):
    if host == "claude":
        allowed = ["--permission-mode", "default", "--allowedTools", "Bash,Read,Edit,Write,mcp__backstory"]
        return ["claude", "-p", prompt, *allowed]
    if host == "codex":
        # The flag stands in for the user's approval of the hooks that the test has just written.
        options = ["--dangerously-bypass-hook-trust", "-s", "workspace-write"]
        options += ["-c", 'model_providers.mock.base_url="{url}/v1"']
        # The mock calls a tool at once, when Codex may still be starting the server.
        options += ["-c", "mcp_servers.backstory.required=true"]
        return ["codex", "exec", *options, prompt]
    if host == "gemini":
        return ["gemini", "-m", "gemini-2.5-flash", "--yolo", "-p", prompt]
    if host == "copilot":
        return ["copilot", "--allow-all", "-p", prompt]
    return ["opencode", "run", prompt]
