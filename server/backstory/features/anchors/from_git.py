"""Finds in git the code that a team note was confirmed on. Its entry holds only hashes of it."""

from collections.abc import Iterator, Sequence

from backstory.config import TEAM_FILE
from backstory.features.anchors.locate import Locator
from backstory.features.memory import Memory
from backstory.formats.text import decode, split_lines
from backstory.model import Anchor, Place
from backstory.workspace import git

_MOST_VERSIONS = 20


def confirmed_place(memory: Memory, anchor: Anchor) -> tuple[Sequence[str], Place] | None:
    """Returns a version of the file that has that very code, and where in it."""
    for commit in _commits(memory, anchor):
        if content := git.file_at(memory.checkout.root, commit, anchor.path):
            lines = split_lines(decode(content))
            place = Locator(memory, {anchor.path: lines}).place_in(anchor.path, anchor, None)
            if place and place.state == "fresh":
                return lines, place
    return None


def _commits(memory: Memory, anchor: Anchor) -> Iterator[str]:
    """The file as it was when the entry was committed comes first, then its latest versions."""
    root, seen = memory.checkout.root, set[str]()
    sharing = git.run(root, "log", "--format=%H", f"-S{anchor.surroundings}", "--", TEAM_FILE) or ""
    for start in (*sharing.split()[-1:], "HEAD"):
        options = ("--format=%H", f"-{_MOST_VERSIONS}", start, "--", f":(literal){anchor.path}")
        commits = (git.run(root, "log", *options) or "").split()
        yield from (commit for commit in commits if commit not in seen)
        seen.update(commits)
