"""Starts the short-lived process that learns. It holds none of its parent's streams."""

import os
import subprocess
import sys

from backstory.features.memory import Memory

_DETACHED_AND_IDLE_ON_WINDOWS = 0x08000000 | 0x00000200 | 0x00004000


def launch(memory: Memory, *, is_final: bool = False) -> subprocess.Popen[bytes]:
    # With -P and another working folder, no file of the repository can pass for a module.
    command = [sys.executable, "-P", "-m", "backstory.hooks.learner", str(memory.checkout.root)]
    return subprocess.Popen(
        [*command, *["--final"] * is_final],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=memory.home,
        env={**os.environ, "BACKSTORY_HOME": str(memory.home)},
        start_new_session=True,
        creationflags=_DETACHED_AND_IDLE_ON_WINDOWS if sys.platform == "win32" else 0,
    )
