"""Does in the background what a hook cannot wait for: it reads commits' lines, and embeds common words."""

import re
from collections.abc import Iterator, Sequence
from threading import Event

from backstory.features.agents.delivery import lexicon
from backstory.features.agents.delivery.reasons import MOST_FILES, MOST_LINES
from backstory.features.history.exchanges import steps
from backstory.features.memory import Memory
from backstory.features.recall import by_meaning
from backstory.formats.commits import Commit
from backstory.store import commit_lines, search_index
from backstory.workspace import files, git

_BATCH = 100
_WORDS = 16_000
_WORDS_AT_ONCE = 128
# With fewer passages than this a file has few reasons to choose from, and the words cost more than they all.
_ENOUGH_PASSAGES = 200
_REST_SECONDS = 0.05
_done: dict[tuple[object, int], int] = {}


def keep_current(memory: Memory, stop: Event) -> None:
    """A server's background thread calls this every few seconds. With nothing new it costs one query."""
    key, last = (memory.store.path, memory.checkout.id), search_index.last_passage(memory.store)
    if _done.get(key) == last:
        return
    for _ in _steps(memory):
        if stop.wait(_REST_SECONDS):
            return
    _done[key] = last


def catch_up(memory: Memory) -> None:
    for _ in _steps(memory):
        pass


def _steps(memory: Memory) -> Iterator[None]:
    while unread := commit_lines.unread(memory.store, memory.checkout.id, _BATCH):
        telling = [commit for commit in unread.values() if _may_tell(commit)]
        lines = _lines_of(memory, telling) if telling else {}
        commit_lines.put(memory.store, {id: lines.get(commit.hash, {}) for id, commit in unread.items()})
        yield
    if search_index.last_passage(memory.store) >= _ENOUGH_PASSAGES and not lexicon.load(memory):
        yield from _embed_words(memory)


def _may_tell(commit: Commit) -> bool:
    is_narrow = 0 < len(commit.changes) <= MOST_FILES
    return is_narrow and len(commit.prose.split()) >= 8 and not (commit.is_routine or commit.is_cosmetic)


def _lines_of(memory: Memory, commits: Sequence[Commit]) -> dict[str, dict[str, Sequence[int]]]:
    """Where a commit only removed lines, those beside the gap stand for it."""
    options = ("--no-walk=unsorted", "--no-renames", "--no-prefix", "--format=%x00%H", "-p", "-U1")
    shown = git.run(memory.checkout.root, "log", *options, *(commit.hash for commit in commits), "--") or ""
    found: dict[str, dict[str, Sequence[int]]] = {}
    for patch in shown.split("\0")[1:]:
        commit, *diffs = patch.split("\ndiff --git ")
        for diff in diffs:
            head, _, body = diff.partition("\n@@")
            path = re.search(r"(?m)^\+\+\+ (.+?)\t?$", head)
            if path and body.count("\n+") <= MOST_LINES:
                body = body if "\n+" in body else body.replace("\n ", "\n+")
                found.setdefault(commit.strip(), {})[path[1]] = steps.edit(memory, path[1], body, 0).added
    return found


def _embed_words(memory: Memory) -> Iterator[None]:
    if (embedder := by_meaning.loaded(memory)) is None or not (words := embedder.common_words(_WORDS)):
        return
    import numpy as np

    tokens, batches = list(words.values()), []
    for start in range(0, len(tokens), _WORDS_AT_ONCE):
        batches.append(embedder.embed_tokens(tokens[start : start + _WORDS_AT_ONCE]))
        yield
    rows = np.concatenate(batches)
    rows -= rows.mean(axis=0)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-9)
    # A rarer word says more about a text.
    rows *= (np.log(1.5 + np.arange(len(rows)) / 1200) ** 0.6)[:, None]
    packed = (np.round(rows * 127 / np.abs(rows).max()) + lexicon.ZERO).astype(np.uint8)
    head = f"{memory.settings.recall.model}\n{' '.join(words)}\n"
    files.write_atomically(lexicon.path_of(memory), head.encode() + packed.tobytes())
