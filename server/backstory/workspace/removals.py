"""Finds the commit that took a name out of the code, whatever its message says."""

import re
from functools import lru_cache
from pathlib import Path

from backstory.workspace import git

_SECONDS = 2.0
_MOST_COMMITS = 6
# A name that is in more lines than this has not gone anywhere.
_MOST_LEFT = 30
# A changelog gains the name in the very commit in which the code loses it.
_PROSE = ("*.md", "*.mdx", "*.rst", "*.adoc", "*.txt", "*.lock", "*-lock.*", "CHANGE*", "HISTORY*")
_CODE = (".", *(f":(exclude){pattern}" for pattern in _PROSE))
_PATCHES = ("--format=%x00%H", "--unified=0", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")


@lru_cache(maxsize=32)
def commit_that_removed(root: Path, head: str, name: str) -> str | None:
    """That is the newest which removed more uses than are left. Git looks back for two seconds at most."""
    counts = _output(root, "grep", "-I", "-c", "-h", "-w", "-F", "--no-color", "-e", name, head, "--", *_CODE)
    left = sum(int(count) for count in counts.split() if count.isdigit())
    if left > _MOST_LEFT:
        return None
    log = _output(root, "log", f"-S{name}", f"-{_MOST_COMMITS}", *_PATCHES, "--no-follow", head, "--", *_CODE)
    whole_name = rf"(?m)^([-+])(?!-- |\+\+ |[ \t]*(?:# |//|\* )).*(?<!\w){re.escape(name)}(?!\w)"
    removed = {}
    for commit, _, patch in (entry.partition("\n") for entry in log.split("\0")[1:]):
        signs = re.findall(whole_name, patch)
        removed[commit] = signs.count("-") - signs.count("+")
    # A later commit often clears a last mention away.
    bar = max(left, max(removed.values(), default=0) / 2)
    return next((commit for commit, uses in removed.items() if uses > bar), None)


def _output(root: Path, *arguments: str) -> str:
    """Keeps what git has said when its time is up, or when a partial clone lacks a file."""
    from subprocess import TimeoutExpired

    if not (process := git.start(root, *arguments)):
        return ""
    try:
        output, _ = process.communicate(timeout=_SECONDS)
    except TimeoutExpired:
        process.kill()
        output, _ = process.communicate()
    return output.decode(errors="replace")
