"""Keeps for `doctor` the failures that nobody was there to see. The file never grows past a bound."""

from contextlib import suppress
from pathlib import Path

from backstory.formats.text import one_line
from backstory.rules.secrets.redaction import redact
from backstory.workspace import files

_LARGEST_BYTES = 200_000


def path(home: Path) -> Path:
    return home / "backstory.log"


def paths(home: Path) -> tuple[Path, Path]:
    """Returns the log, and the one before it."""
    return path(home), home / "backstory.old.log"


def write(home: Path, at: float, where: str, problem: object) -> None:
    from backstory.formats.times import iso  # Every hook loads this module, and few ever write.

    cause = f"{type(problem).__name__}: {problem}" if isinstance(problem, Exception) else str(problem)
    line = f"{iso(at)} {where}: {one_line(redact(cause), 1000)}\n"
    with suppress(OSError):
        files.make_folder(home)
        path(home).touch(mode=0o600)
        if path(home).stat().st_size > _LARGEST_BYTES:
            path(home).replace(paths(home)[1])
            path(home).touch(mode=0o600)
        with path(home).open("a", encoding="utf-8", errors="replace") as file:
            file.write(line)


def last_lines(home: Path, count: int) -> list[str]:
    return files.read_text(path(home)).splitlines()[-count:]
