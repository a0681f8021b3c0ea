"""Boils the edits between an error and its cure down to one small diff."""

from collections.abc import Iterable, Sequence

from backstory.formats.diffs import Replacement

SMALL_LINES = 40
SMALL_CHARACTERS = 3000
_NEAR_LINES = 5


def net(hunks: Iterable[Replacement]) -> list[Replacement]:
    """Drops the detours, so that a line that was changed twice shows its first and last state."""
    kept: list[Replacement] = []
    for hunk in hunks:
        if any(_repeats(hunk, earlier) for earlier in kept):
            continue
        for index, earlier in enumerate(kept):
            if (added := _reworked(earlier, hunk)) is not None:
                kept[index] = earlier._replace(added=added)
                break
        else:
            kept.append(hunk)
    return [
        hunk for hunk in kept if any(map(str.strip, hunk.removed + hunk.added)) and hunk.removed != hunk.added
    ]


def _repeats(hunk: Replacement, earlier: Replacement) -> bool:
    """An agent and the editor can both report one edit."""
    return (hunk.path, hunk.removed, hunk.added) == (earlier.path, earlier.removed, earlier.added)


def _reworked(earlier: Replacement, later: Replacement) -> tuple[str, ...] | None:
    size = len(later.removed)
    if earlier.path == later.path and size:
        for start in range(len(earlier.added) - size + 1):
            if earlier.added[start : start + size] == later.removed:
                return earlier.added[:start] + later.added + earlier.added[start + size :]
    return None


def curing_hunks(
    hunks: Sequence[Replacement], path: str | None, line: int | None, *, shared: bool = False
) -> Sequence[Replacement]:
    """Gives the hunks to keep for an error at that place; none if no small change explains its cure.

    Hunks at the error come first where the whole is too large, or is `shared` with other errors.
    """
    at, close = near(hunks, path, line, 0), near(hunks, path, line, _NEAR_LINES)
    for choice in (at, hunks, close) if shared else (hunks, close):
        if (
            choice
            and sum(len(hunk.removed + hunk.added) for hunk in choice[: SMALL_LINES + 1]) <= SMALL_LINES
            and len(written(choice)) <= SMALL_CHARACTERS
        ):
            return choice
    return []


def near(hunks: Sequence[Replacement], path: str | None, line: int | None, lines: int) -> list[Replacement]:
    return [hunk for hunk in hunks if _distance(hunk, path, line) <= lines]


def _distance(hunk: Replacement, path: str | None, line: int | None) -> float:
    if not (path and line and hunk.line and is_same_file(hunk.path, path)):
        return float("inf")
    return max(0, hunk.line - line, line - hunk.line - max(len(hunk.removed) - 1, 0))


def is_same_file(one: str, other: str) -> bool:
    """Tools print paths in full or from their working folder, so the longer must end with the shorter."""
    shorter, longer = sorted(
        ("/" + path.replace("\\", "/").removeprefix("./") for path in (one, other)), key=len
    )
    return longer.endswith(shorter)


def written(hunks: Sequence[Replacement]) -> str:
    lines = []
    for hunk in hunks:
        lines.append(f"@@ {hunk.path}:{hunk.line} @@" if hunk.line else f"@@ {hunk.path} @@")
        lines += [f" {hunk.above}"] if hunk.above and hunk.above.strip() else []
        lines += [f"-{line}" for line in hunk.removed] + [f"+{line}" for line in hunk.added]
    return "\n".join(lines)
