"""No process outlives its use."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support.doors import Hook
from support.length import IS_LONG
from support.terminal import BACKSTORY

from backstory.features.agents.hook import spool
from backstory.store import events

HOOKS = 200 if IS_LONG else 8


def processes_in(repo):
    return [process.pid for process in psutil.process_iter(["cwd"]) if process.info["cwd"] == str(repo.root)]


def test_hooks_leave_no_process_and_lose_no_event(memory, repo):

    def run(number):
        return Hook(repo.root).send("PostToolUse", tool_name="Bash", tool_input={"command": f"make {number}"})

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(HOOKS))) == [""] * HOOKS
    assert processes_in(repo) == []
    spool.upkeep(memory)
    assert len(events.latest(memory.store, memory.project.id, "command", -1)) == HOOKS


@pytest.mark.skipif(sys.platform == "win32", reason="There only the end of the input tells")
def test_the_language_server_ends_with_its_parent_although_its_input_stays_open(repo):
    starter = [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"]
    request = b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}'
    with subprocess.Popen([*starter, *BACKSTORY, "lsp"], cwd=repo.root, stdin=-1, stdout=-1) as parent:
        os.write(parent.stdin.fileno(), b"Content-Length: %d\r\n\r\n%s" % (len(request), request))
        assert parent.stdout.readline()
        assert len(processes_in(repo)) == 2
        parent.kill()
        # The output closes only once the server, which shares it, is gone.
        subprocess.run(
            [sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=parent.stdout, timeout=20
        )
    assert processes_in(repo) == []
