"""Learns from the commits that the user makes, and from the newest in the repository's history."""

from backstory.features.history import commits as history
from backstory.features.lessons import keeping, overturning, placing
from backstory.features.lessons.commit_messages import lessons_in
from backstory.features.memory import Memory
from backstory.model import Note
from backstory.store import commits, events, lessons
from backstory.store.state import Key
from backstory.workspace import git

_READ_FOR = Key[str]("lessons_basis", "", "checkout")
# Older commits stay searchable. As notes they would bury the rest, and few are still true.
_NEWEST = 200
_WIDE = 6


def of_own(memory: Memory) -> None:
    store, project = memory.store, memory.project.id
    for ref in lessons.waiting(store, project, "commit"):
        event, drafts = events.get(store, int(ref)), []
        if event and event.kind == "git":
            commit = event.data.get("commit") or ""
            drafts = _drafts(event.data.get("message") or "", commit, event.at, "auto:commit")
            changed = _changed(memory, commit) if drafts and commit.isalnum() else []
            drafts = [_on(draft, changed) for draft in drafts]
        with store.transaction():
            lessons.drop_waiting(store, project, "commit", ref)
            for draft in drafts:
                keeping.keep(memory, draft)


def of_history(memory: Memory) -> None:
    store = memory.store
    basis = commits.progress(store, memory.checkout.id)[0]
    if not basis or basis == memory.read(_READ_FOR) or not history.is_current(memory):
        return
    newest = commits.newest(store, memory.checkout.id, _NEWEST)
    quoting = lessons.from_sources(store, memory.project.id, [commit.hash for commit in newest])
    read = {note.extra.get("from") for note in quoting}
    for commit in reversed(newest):
        if commit.hash in read or commit.reverted_by or commit.is_routine:
            continue
        for draft in _drafts(commit.message, commit.hash, commit.at, "auto:commit:history"):
            if not draft.is_task:
                with store.transaction():
                    keeping.keep(memory, _on(draft, commit.files))
    reverted = {commit.hash for commit in newest if commit.reverted_by}
    with store.transaction():
        for note in lessons.from_sources(store, memory.project.id, reverted):
            if note.is_automatic and note.status == "current":
                overturning.withdraw(memory, note)
        memory.write(_READ_FOR, basis)


def _drafts(message: str, commit: str, at: float, source: str) -> list[Note]:
    return [
        Note(text, kind, created=at, source=source, extra={"from": commit} if commit else {})
        for kind, text in lessons_in(message)
    ]


def _changed(memory: Memory, commit: str) -> list[str]:
    listed = git.run(
        memory.checkout.root, "diff-tree", "-r", "-z", "--root", "--name-only", "--no-commit-id", commit
    )
    return list(filter(None, (listed or "").split("\0")))


def _on(note: Note, changed: list[str]) -> Note:
    """Of a wide commit's files the reason is about few."""
    named = [path for path in changed if path.rpartition("/")[2] in note.text]
    code_first = sorted(changed, key=lambda path: "test" in path.lower() or path.endswith((".md", ".rst")))
    return placing.on_files(note, named or (code_first if len(changed) <= _WIDE else []))
