"""The `backstory` executable as a process."""

import json
import os
import subprocess
import sys

BACKSTORY = [sys.executable, "-m", "backstory"]


class Terminal:
    def __init__(self, folder, **environment):
        self.folder = folder
        self.environment = {name: str(value) for name, value in environment.items()}

    def run(self, *arguments, stdin=b""):
        done = subprocess.run(
            [*BACKSTORY, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | self.environment,
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            timeout=120,
        )
        done.stdout, done.stderr = (
            printed.decode().replace(os.linesep, "\n") for printed in (done.stdout, done.stderr)
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def __call__(self, *arguments, stdin=b""):
        """What a command that must succeed prints."""
        done = self.run(*arguments, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *arguments, stdin=b""):
        return json.loads(self(*arguments, "--json", stdin=stdin))

    def error(self, *arguments, stdin=b""):
        """The one line that a command that must fail prints."""
        done = self.run(*arguments, stdin=stdin)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done
        return done.stderr
