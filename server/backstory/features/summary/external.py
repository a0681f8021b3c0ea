"""Runs a command line from the user's own settings as a filter: text in, text out."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping

from backstory.errors import Refusal
from backstory.formats.text import decode, one_line


def pipe_through(command: str, text: str, seconds: float, environment: Mapping[str, str]) -> str:
    # Unlike pipes, files cannot keep us waiting for a child that the program leaves behind.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(text.encode())
        given.seek(0)
        process = subprocess.Popen(
            command,
            shell=True,
            stdin=given,
            stdout=out,
            stderr=err,
            env={**os.environ, **environment},
            start_new_session=True,
        )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            raise Refusal(f"it gave no answer in {seconds:g} s") from None
        finally:
            _stop(process)
        out.seek(0)
        err.seek(0)
        if status:
            complaint = one_line(decode(err.read()).strip().rpartition("\n")[2], 200)
            raise Refusal(f"it exited with status {status}" + (f": {complaint}" if complaint else ""))
        return decode(out.read())


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is not None:
        return
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
