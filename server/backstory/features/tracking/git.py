"""Turns what git did since the last look into events."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from backstory.features import tracking
from backstory.features.memory import Memory
from backstory.features.tracking import cursors
from backstory.model import DETACHED
from backstory.store import projects
from backstory.store.state import Key
from backstory.workspace import git, history
from backstory.workspace.history import ReflogEntry

if TYPE_CHECKING:
    from backstory.event_data import GitAction, GitData

# The first pattern that fits the start of a reflog entry counts.
_ACTIONS: "tuple[tuple[str, GitAction], ...]" = (
    (r"commit \(merge\)|merge |pull[^:(]*:", "merge"),
    (r"commit|cherry-pick|revert|am:", "commit"),
    (r"(rebase|pull)[^:]*\(finish\)", "rebase"),
    (r"reset:", "reset"),
)
_MOST_PATHS = 100

Happening = tuple[float, "GitData"]


class Look(TypedDict, total=False):
    """This is how the repository stood at one look. During a pause only the first three keys are kept."""

    stamp: str
    paused: bool
    commit: str | None
    branch: str | None
    entries: list[str]
    push: str | None
    looked: int
    conflicted: bool
    unmerged: dict[str, str]


LAST_LOOK = Key[Look]("git", {}, "checkout")


def look(memory: Memory) -> None:
    """Git is asked outside the transaction, and only if its files have changed."""
    git_dir = memory.checkout.git_dir
    if git_dir is None:
        return
    head = git.head(git_dir)
    before = memory.read(LAST_LOOK)
    current_stamp = history.stamp(git_dir, head.branch)
    is_paused = tracking.is_paused(memory)
    if current_stamp == before.get("stamp") and before.get("paused") == is_paused:
        return
    # What happened during a pause stays unrecorded.
    known: Look = {} if before.get("paused") else before
    seen: Look = {"stamp": current_stamp, "paused": is_paused, "commit": head.commit}
    happenings = [] if is_paused else list(_happenings(memory, head, known, seen))
    with memory.store.transaction():
        if memory.read(LAST_LOOK) != before:
            return  # Another process saw it first.
        memory.write(LAST_LOOK, seen)
        projects.set_head(memory.store, memory.checkout.id, head.commit)
        for at, data in happenings:
            tracking.record(memory, "git", data, at=min(at, memory.now()))


def _data(head: git.Head, action: "GitAction") -> "GitData":
    return {"branch": head.branch, "commit": head.commit, "action": action}


def _happenings(memory: Memory, head: git.Head, before: Look, seen: Look) -> Iterator[Happening]:
    """Fills in `seen` as it goes."""
    root, git_dir, now = memory.checkout.root, memory.checkout.git_dir, memory.now()
    assert git_dir is not None
    entries = history.reflog(root)
    seen["entries"] = [_mark(entry) for entry in entries[:3]]
    new = _since(entries, before["entries"]) if before else _since_work_began(memory, entries)
    defaults = history.default_branches(root)
    # A rebase detaches the head for a while, which is not leaving the branch.
    is_rebasing = head.branch is None and history.is_unfinished(git_dir)
    branch = seen["branch"] = _rebased(git_dir) or before.get("branch") if is_rebasing else head.branch
    if not before or branch != before["branch"]:
        at = next((entry.at for entry in new if entry.subject.startswith("checkout:")), now)
        entered = _data(head._replace(branch=branch), "checkout" if before else "seen")
        yield at, entered | {"is_default": branch in defaults}
    if before and not entries and head.commit != before["commit"] and branch == before["branch"]:
        new = [ReflogEntry(head.commit or "", now, "commit")]  # The repository keeps no reflog.
    yield from _head_moves(memory, head, new[::-1], before.get("branch", branch))
    yield from _pushes(memory, head, before, seen)
    yield from _conflicts(memory, head, before, seen)
    if lines := history.mainlines(root, defaults):
        seen["unmerged"] = history.unmerged_branches(root, lines)
        for name in _merged_branches(memory, lines, before.get("unmerged", {}), seen["unmerged"], new):
            yield now, _data(head, "merged") | {"branch": name}


def _rebased(git_dir: Path) -> str | None:
    branch = git.branch_of_work(git_dir)
    return None if branch == DETACHED else branch


def _since_work_began(memory: Memory, entries: list[ReflogEntry]) -> list[ReflogEntry]:
    """A commit can come between the opening of a window and the first look."""
    first = [] if memory.read(LAST_LOOK) else cursors.unread(memory, cursors.TICK, 1)
    return [entry for entry in entries[:-1] if first and entry.at >= int(first[0].at)]


def _head_moves(
    memory: Memory, head: git.Head, entries: list[ReflogEntry], branch: str | None
) -> Iterator[Happening]:
    """`entries` come oldest first, and start on `branch`. Work can visit other branches between two looks."""
    moves = [re.match(r"checkout: moving from (\S+) to (\S+)", entry.subject) for entry in entries]
    branch = next((_if_branch(move[1]) for move in moves if move), branch)
    for index, entry in enumerate(entries):
        if move := moves[index]:
            # Only leaving a place shows whether it was a branch or a tag.
            is_branch = next((_if_branch(each[1]) for each in moves[index + 1 :] if each), head.branch)
            branch = move[2] if is_branch else None
        elif finish := re.search(r"\(finish\): returning to refs/heads/(\S+)", entry.subject):
            branch = finish[1]
        action = next((action for start, action in _ACTIONS if re.match(start, entry.subject)), None)
        # A renamed branch leaves no such entry.
        there = git.Head(branch if any(moves[index:]) else head.branch or branch, entry.commit)
        if action == "commit":
            message, paths = history.describe(memory.checkout.root, entry.commit)
            yield entry.at, _data(there, action) | {"message": message, "paths": paths[:_MOST_PATHS]}
        elif action:
            yield entry.at, _data(there, action)


def _if_branch(place: str) -> str | None:
    return None if re.fullmatch(r"[0-9a-f]{40,64}", place) else place


def _pushes(memory: Memory, head: git.Head, before: Look, seen: Look) -> Iterator[Happening]:
    assert memory.checkout.git_dir is not None
    push = history.last_push(memory.checkout.root, memory.checkout.git_dir, head.branch)
    seen |= {"push": _mark(push) if push else None, "looked": int(memory.now())}
    if not (push and before) or seen["push"] == before["push"]:
        return
    # On another branch than last time, an old push is merely new to this look.
    if head.branch == before["branch"] or push.at >= before["looked"]:
        yield push.at, _data(head, "push")


def _conflicts(memory: Memory, head: git.Head, before: Look, seen: Look) -> Iterator[Happening]:
    assert memory.checkout.git_dir is not None
    unfinished = history.is_unfinished(memory.checkout.git_dir)
    seen["conflicted"] = unfinished and history.has_conflicts(memory.checkout.root)
    if seen["conflicted"] and not before.get("conflicted"):
        yield memory.now(), _data(head._replace(branch=seen["branch"]), "conflict")
    elif before.get("conflicted") and not seen["conflicted"]:
        latest = history.reflog(memory.checkout.root)[:1]  # A repository may keep none.
        was_aborted = head.commit == before["commit"] or any("(abort)" in entry.subject for entry in latest)
        if unfinished or not was_aborted:
            yield memory.now(), _data(head._replace(branch=seen["branch"]), "resolved")


def _merged_branches(
    memory: Memory, lines: list[str], before: dict[str, str], now: dict[str, str], entries: list[ReflogEntry]
) -> list[str]:
    named = {found[1] for entry in entries if (found := re.match(r"merge (\S+):", entry.subject))}
    landed = {
        name
        for name, tip in before.items()
        if name not in now and any(history.is_merged(memory.checkout.root, tip, line) for line in lines)
    }
    mainline_names = {line.rpartition("/")[2] for line in lines}
    return sorted(
        name for name in landed | named if name not in now and name.rpartition("/")[2] not in mainline_names
    )


def _since(entries: list[ReflogEntry], last_seen: list[str]) -> list[ReflogEntry]:
    """A few entries mark the place, since one alone can repeat within a second."""
    marks = [_mark(entry) for entry in entries]
    for index in range(len(marks) + 1):
        if marks[index : index + 3] == last_seen:
            return entries[:index]
    newest_seen = float(last_seen[0].split()[1]) if last_seen else 0
    return [entry for entry in entries if entry.at > newest_seen]


def _mark(entry: ReflogEntry) -> str:
    return f"{entry.commit} {entry.at}"
