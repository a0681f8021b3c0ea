"""Does in the background what a hook cannot wait for: it reads commits' lines, and embeds common words."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from threading import Event
from typing import TYPE_CHECKING

from backstory.features.agents.delivery import lexicon
from backstory.features.agents.delivery.reasons import MOST_FILES, MOST_LINES
from backstory.features.history.exchanges import steps
from backstory.features.memory import Memory
from backstory.features.recall import by_meaning
from backstory.formats.commits import Commit
from backstory.store import commit_lines, search_index, search_vectors
from backstory.workspace import files, git

if TYPE_CHECKING:
    from backstory.features.recall.embedder import Vector

_BATCH = 100
_WORDS = 16_000
_WORDS_AT_ONCE = 128
# With fewer passages than this a file has few reasons to choose from, and the words cost more than they all.
_ENOUGH_PASSAGES = 200
_SAMPLE = 1000
_GROWTH = 8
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
    weighed_at = getattr(lexicon.load(memory), "passages", 0)
    if search_index.last_passage(memory.store) >= max(_ENOUGH_PASSAGES, _GROWTH * weighed_at):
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
                lines = re.findall(r"\n\+(.*)", body) or re.findall(r"\n (.*)", body)
                written = steps.edit(memory, path[1], "\n".join(f"+{line}" for line in lines), 0)
                found.setdefault(commit.strip(), {})[path[1]] = written.added
    return found


def _embed_words(memory: Memory) -> Iterator[None]:
    if (embedder := by_meaning.loaded(memory)) is None or not (words := embedder.common_words(_WORDS)):
        return
    import numpy as np

    # The rows take 25 MB, and a server would keep the memory of each copy, so they are changed in place.
    tokens, rows = list(words.values()), np.empty((len(words), embedder.dimensions), np.float32)
    for start in range(0, len(tokens), _WORDS_AT_ONCE):
        rows[start : start + _WORDS_AT_ONCE] = embedder.embed_tokens(tokens[start : start + _WORDS_AT_ONCE])
        yield
    rows -= rows.mean(axis=0)
    for row in rows:
        row /= np.linalg.norm(row) or 1
    rows *= (np.log(1.5 + np.arange(len(rows)) / 1200) ** 0.6)[:, None]
    _write_words(memory, list(words), rows)


def _write_words(memory: Memory, words: Sequence[str], rows: "Vector") -> None:
    """What the store's texts all have in common is taken out, or any two of them would seem alike."""
    import numpy as np

    last = search_index.last_passage(memory.store)
    sample = search_vectors.texts(memory.store, list(range(last, 0, -(last // _SAMPLE + 1))))
    holders = Counter(word for _, text in sample for word in lexicon.words_in(text))
    counts = np.array([holders[word] for word in words], np.float32)
    rows *= np.log((len(sample) + 4) / (counts + 3))[:, None]
    usual = np.einsum("i,ij->j", counts, rows)
    usual /= np.linalg.norm(usual) or 1
    for row in rows:
        row -= (row @ usual) * usual
    rows *= 127 / max(rows.max(), -rows.min())
    rows += lexicon.ZERO
    packed = np.rint(rows, out=rows).astype(np.uint8)
    head = f"{memory.settings.recall.model}\t{last}\n{' '.join(words)}\n"
    files.write_atomically(lexicon.path_of(memory), head.encode() + packed.tobytes())
