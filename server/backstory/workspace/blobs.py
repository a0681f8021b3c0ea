"""Reads many versions of files through one git process."""

import subprocess
from collections.abc import Sequence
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
        return None if "\n" in name else next(iter(self.read_many([name])), None)

    def read_many(self, names: Sequence[str]) -> list[Blob | None]:
        """Asks for a few dozen at once. The list ends early where git gives up."""
        self._process = process = self._process or git.start(self._root, "cat-file", "--batch")
        found: list[Blob | None] = []
        if not (process and process.stdin and process.stdout):
            return found
        with suppress(OSError):
            process.stdin.write("".join(f"{name}\n" for name in names).encode(errors="surrogateescape"))
            process.stdin.flush()
            while len(found) < len(names) and (header := process.stdout.readline().split()):
                if not header[-1].isdigit():
                    found.append(None)
                    continue
                if int(header[-1]) > _LARGEST_BYTES:
                    break
                content = process.stdout.read(int(header[-1]) + 1)[:-1]
                found.append(Blob(header[0].decode(), content) if header[1] == b"blob" else None)
        # Git gives up at a blob that a partial clone lacks, and a huge one is not worth reading to its end.
        if len(found) < len(names):
            self.close()
        return found

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()
