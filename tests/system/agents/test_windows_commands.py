"""The hook commands written for Windows, run in the shells that hosts use there."""

import subprocess
import sys

import pytest
from support.tools import program

from backstory.features.agents.connect.host_table import HOSTS, Setup, is_our_hook, wirings

FOLDERS = ("Program Files (x86)", "José", "Zoë O'Neil’s $HOME & `co`")
WITH_COMMANDS = [host for host in HOSTS if host != "opencode"]

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The stand-in program is a shell script")


def handlers(tmp_path):
    for folder in FOLDERS:
        script = tmp_path / folder / "backstory"
        script.parent.mkdir()
        script.write_text('#!/bin/sh\necho "$@"\n')
        script.chmod(0o755)
        for host in WITH_COMMANDS:
            entry, *_ = wirings(host, Setup([str(script)], tmp_path, {}, windows=True), "")[0].hooks.values()
            yield entry.get("hooks", [entry])[0]


@pytest.mark.parametrize("shell", ["pwsh", "sh"])
def test_every_hosts_command_runs_from_a_folder_with_a_space_or_an_accent(tmp_path, shell):
    found = list(handlers(tmp_path))
    assert all(map(is_our_hook, found))
    commands = [each.get("powershell" if shell == "pwsh" else "", each["command"]) for each in found]
    script = "\n".join(command.removesuffix("; exit 0") for command in commands)
    runner = [program("pwsh"), "-NoProfile", "-Command"] if shell == "pwsh" else ["sh", "-c"]
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    environment = quiet | {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    done = subprocess.run([*runner, script], capture_output=True, text=True, env=environment)
    assert done.stdout.splitlines() == [f"hook {host}" for host in WITH_COMMANDS] * len(FOLDERS), done.stderr
