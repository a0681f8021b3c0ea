"""Reads many versions of files through one git process."""

import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from backstory.workspace import git

_LARGEST_BYTES = 4_000_000


class Blob(NamedTuple):
    id: str
    content: bytes


class Blobs:
    """It gives what git stores, so no filter or converter of the repository runs. Close it after use."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, name: str) -> Blob | None:
        """Takes a blob's id or `COMMIT:PATH`. None stands for what is absent, too large or no file."""
        self._process = process = self._process or git.start(self._root, "cat-file", "--batch")
        if "\n" in name or not (process and process.stdin and process.stdout):
            return None
        with suppress(OSError):
            process.stdin.write(name.encode(errors="surrogateescape") + b"\n")
            process.stdin.flush()
            header = process.stdout.readline().split()
            if header and not header[-1].isdigit():
                return None
            if len(header) == 3 and int(header[2]) <= _LARGEST_BYTES:
                content = process.stdout.read(int(header[2]) + 1)[:-1]
                return Blob(header[0].decode(), content) if header[1] == b"blob" else None
        # Git gives up at a blob that a partial clone lacks, and a huge one is not worth reading to its end.
        self.close()
        return None

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()
