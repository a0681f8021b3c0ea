"""Turns what git did since the last look into events.

What happened in a repository, however it was done: read from git's own logs.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from backstory.features import tracking
from backstory.features.memory import Memory
from backstory.model import Json
from backstory.store import projects
from backstory.workspace import files, git

if TYPE_CHECKING:
    from backstory.event_data import GitAction, GitData

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_ENTRIES_READ = 100


class Entry(NamedTuple):
    commit: str
    at: float
    subject: str


def stamp(git_dir: Path, branch: str | None) -> str:
    """Changes whenever something below would; it takes no process."""
    common = git.common_dir(git_dir)
    watched = [
        git_dir / "HEAD",
        git_dir / "logs/HEAD",
        common / "reftable/tables.list",
        common / "FETCH_HEAD",
    ]
    watched += [common / "refs/heads", common / "refs/heads" / (branch or "")]
    watched += (common / "logs/refs/remotes" / remote / (branch or "") for remote in _remotes(common))
    if is_unfinished(git_dir):
        watched.append(git_dir / "index")
    return " ".join(map(files.stamp, watched))


def reflog(root: Path, ref: str = "HEAD") -> list[Entry]:
    """Newest first."""
    arguments = ("--walk-reflogs", f"-{_ENTRIES_READ}", "--date=unix", "--format=%H%x00%gd%x00%gs", ref, "--")
    rows = (line.split("\0") for line in (git.run(root, "log", *arguments) or "").split("\n") if line)
    return [
        Entry(commit, float(when.rpartition("{")[2].rstrip("}")), subject) for commit, when, subject in rows
    ]


def last_push(root: Path, git_dir: Path, branch: str | None) -> Entry | None:
    refs = (f"refs/remotes/{remote}/{branch}" for remote in _remotes(git.common_dir(git_dir)) if branch)
    pushes = [
        entry for ref in refs for entry in reflog(root, ref) if entry.subject.startswith("update by push")
    ]
    return max(pushes, key=lambda entry: entry.at, default=None)


def describe(root: Path, commit: str) -> tuple[str, list[str]]:
    """A commit's message and the files that it changed."""
    shown = git.run(root, "show", "--format=%B%x00", "--name-only", "--no-renames", commit, "--") or ""
    message, _, names = shown.partition("\0")
    return message.strip(), [name for name in names.split("\n") if name]


def default_branches(root: Path) -> list[str]:
    """The remote's own first."""
    named = git.run(root, "symbolic-ref", "-q", "refs/remotes/origin/HEAD") or ""
    configured = git.run(root, "config", "init.defaultBranch")
    return list(filter(None, [named.removeprefix("refs/remotes/origin/"), configured, *_USUAL_DEFAULTS]))


def mainlines(root: Path, defaults: list[str]) -> list[str]:
    """The refs of those default branches that exist, here or on `origin`."""
    wanted = [f"refs/{place}/{name}" for name in defaults for place in ("heads", "remotes/origin")]
    existing = (git.run(root, "for-each-ref", "--format=%(refname)", *wanted) or "").split("\n")
    return [ref for ref in existing if ref in wanted]


def unmerged_branches(root: Path, lines: list[str]) -> dict[str, str]:
    """The tip of each branch that has commits in none of `lines`."""
    filters = [f"--no-merged={line}" for line in lines]
    listed = git.run(
        root, "for-each-ref", "--format=%(objectname) %(refname:strip=2)", *filters, "refs/heads"
    )
    return {name: tip for tip, _, name in (row.partition(" ") for row in (listed or "").split("\n") if row)}


def is_merged(root: Path, tip: str, line: str) -> bool:
    """Also by a squash or a rebase: the files that the branch changed are the same in `line`."""
    changed = git.run(root, "diff", "--name-only", "-z", f"{line}...{tip}", "--")
    differing = git.run(root, "diff", "--name-only", "-z", line, tip, "--")
    if changed is None or differing is None:
        return False
    return not set(filter(None, changed.split("\0"))).intersection(differing.split("\0"))


def is_unfinished(git_dir: Path) -> bool:
    return any((git_dir / name).exists() for name in _UNFINISHED)


def has_conflicts(root: Path) -> bool:
    return bool(git.run(root, "ls-files", "--unmerged"))


def _remotes(common: Path) -> list[str]:
    folder = common / "logs/refs/remotes"
    return sorted(entry.name for entry in folder.iterdir()) if folder.is_dir() else ["origin"]


# By how a reflog entry starts; the first that fits counts.
_ACTIONS: "tuple[tuple[str, GitAction], ...]" = (
    (r"commit \(merge\)|merge |pull[^:(]*:", "merge"),
    (r"commit|cherry-pick|revert|am:", "commit"),
    (r"(rebase|pull)[^:]*\(finish\)", "rebase"),
    (r"reset:", "reset"),
)
_MOST_PATHS = 100

Happening = tuple[float, "GitData"]


def look(memory: Memory) -> None:
    """Git is asked outside the transaction, and only if its files have changed."""
    git_dir = memory.checkout.git_dir
    if git_dir is None:
        return
    head = git.head(git_dir)
    before = memory.checkout_state("git", {})
    current_stamp = stamp(git_dir, head.branch)
    is_paused = tracking.is_paused(memory)
    if current_stamp == before.get("stamp") and before.get("paused") == is_paused:
        return
    # What happened during a pause stays unrecorded.
    known = {} if before.get("paused") else before
    seen: Json = {"stamp": current_stamp, "paused": is_paused, "commit": head.commit}
    happenings = [] if is_paused else list(_happenings(memory, head, known, seen))
    with memory.store.transaction():
        if memory.checkout_state("git", {}) != before:
            return  # Another process saw it first.
        memory.put_checkout_state("git", seen)
        projects.set_head(memory.store, memory.checkout.id, head.commit)
        for at, data in happenings:
            tracking.record(memory, "git", data, at=min(at, memory.now()))


def _data(head: git.Head, action: "GitAction") -> "GitData":
    return {"branch": head.branch, "commit": head.commit, "action": action}


def _happenings(memory: Memory, head: git.Head, before: Json, seen: Json) -> Iterator[Happening]:
    """Fills in `seen` as it goes."""
    root, git_dir, now = memory.checkout.root, memory.checkout.git_dir, memory.now()
    assert git_dir is not None
    entries = reflog(root)
    seen["entries"] = [_mark(entry) for entry in entries[:3]]
    new = _since(entries, before["entries"]) if before else []
    defaults = default_branches(root)
    # A rebase detaches the head for a while, which is not leaving the branch.
    is_rebasing = head.branch is None and is_unfinished(git_dir)
    branch = seen["branch"] = before.get("branch") if is_rebasing else head.branch
    if not before or branch != before["branch"]:
        at = next((entry.at for entry in new if entry.subject.startswith("checkout:")), now)
        yield at, _data(head, "checkout" if before else "seen") | {"is_default": branch in defaults}
    if before and not entries and head.commit != before["commit"] and branch == before["branch"]:
        new = [Entry(head.commit or "", now, "commit")]  # The repository keeps no reflog.
    yield from _head_moves(memory, head, reversed(new))
    yield from _pushes(memory, head, before, seen)
    yield from _conflicts(memory, head, before, seen)
    if lines := mainlines(root, defaults):
        seen["unmerged"] = unmerged_branches(root, lines)
        for name in _merged_branches(memory, lines, before.get("unmerged", {}), seen["unmerged"], new):
            yield now, _data(head, "merged") | {"branch": name}


def _head_moves(memory: Memory, head: git.Head, entries: Iterator[Entry]) -> Iterator[Happening]:
    for entry in entries:
        action = next((action for start, action in _ACTIONS if re.match(start, entry.subject)), None)
        if action == "commit":
            message, paths = describe(memory.checkout.root, entry.commit)
            yield (
                entry.at,
                _data(head, action)
                | {"commit": entry.commit, "message": message, "paths": paths[:_MOST_PATHS]},
            )
        elif action:
            yield entry.at, _data(head, action) | {"commit": entry.commit}


def _pushes(memory: Memory, head: git.Head, before: Json, seen: Json) -> Iterator[Happening]:
    assert memory.checkout.git_dir is not None
    push = last_push(memory.checkout.root, memory.checkout.git_dir, head.branch)
    seen |= {"push": push and _mark(push), "looked": int(memory.now())}
    if not (push and before) or seen["push"] == before["push"]:
        return
    # On another branch than last time, an old push is merely new to this look.
    if head.branch == before["branch"] or push.at >= before["looked"]:
        yield push.at, _data(head, "push")


def _conflicts(memory: Memory, head: git.Head, before: Json, seen: Json) -> Iterator[Happening]:
    assert memory.checkout.git_dir is not None
    unfinished = is_unfinished(memory.checkout.git_dir)
    seen["conflicted"] = unfinished and has_conflicts(memory.checkout.root)
    if seen["conflicted"] and not before.get("conflicted"):
        yield memory.now(), _data(head, "conflict")
    elif before.get("conflicted") and not seen["conflicted"]:
        was_aborted = head.commit == before["commit"] or "(abort)" in reflog(memory.checkout.root)[0].subject
        if unfinished or not was_aborted:
            yield memory.now(), _data(head, "resolved")


def _merged_branches(
    memory: Memory, lines: list[str], before: dict[str, str], now: dict[str, str], entries: list[Entry]
) -> list[str]:
    named = {found[1] for entry in entries if (found := re.match(r"merge (\S+):", entry.subject))}
    landed = {
        name
        for name, tip in before.items()
        if name not in now and any(is_merged(memory.checkout.root, tip, line) for line in lines)
    }
    mainline_names = {line.rpartition("/")[2] for line in lines}
    return sorted(
        name for name in landed | named if name not in now and name.rpartition("/")[2] not in mainline_names
    )


def _since(entries: list[Entry], last_seen: list[str]) -> list[Entry]:
    """A few entries mark the place, since one alone can repeat within a second."""
    marks = [_mark(entry) for entry in entries]
    for index in range(len(marks) + 1):
        if marks[index : index + 3] == last_seen:
            return entries[:index]
    newest_seen = float(last_seen[0].split()[1]) if last_seen else 0
    return [entry for entry in entries if entry.at > newest_seen]


def _mark(entry: Entry) -> str:
    return f"{entry.commit} {entry.at}"
