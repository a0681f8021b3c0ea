"""Searches by meaning, with one model for the whole process and its vectors kept in step with the store.

numpy and the model's libraries load on first use, and without them search goes by words alone.
"""

import importlib.util
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from backstory.errors import BackstoryError, Refusal, StoreError
from backstory.features.memory import Memory
from backstory.model import DAY, MINUTE
from backstory.store import search_index, search_vectors, state
from backstory.store.database import Store

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

    from backstory.features.recall.embedder import Embedder
    from backstory.features.recall.vectors import Nearness, Vectors

FETCH_PROBLEM = "recall:fetch_problem"
LAST_FETCH_PROBLEM = state.Key[str | None](FETCH_PROBLEM, None, "store")
_LIBRARIES = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")
_FETCH_EVERY = 15 * MINUTE
_BATCH = 16
_ON_THE_SPOT = ((False, 64), (True, 8))
# History can take an hour to read, so all servers together work on it for one second in about four.
_ROUND_SECONDS = 1.0
_BETWEEN_ROUNDS = 3.0
_MOST_IN_A_ROUND = 512
_RECENT = 7 * DAY
_LAST_ROUND = state.Key[tuple[int, float]]("recall:last_round", (0, 0.0), "store")


class Model:
    """Holds a named model, loaded as soon as its files and libraries are there."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.problem = ""
        self.next_fetch = 0.0
        self.done: dict[Path, int] = {}
        """In each store, no passage up to this one waits for a vector."""
        self._embedder: Embedder | None = None
        self._vectors: dict[tuple[Path, str | None], Vectors] = {}
        self._lock = threading.Lock()

    def load(self) -> "Embedder | None":
        """Never touches the network. Where it gives None, `problem` says why."""
        with self._lock:
            if self._embedder is None:
                try:
                    from backstory.features.recall.embedder import Embedder
                    from backstory.workspace.model_files import find_model

                    files = find_model(self.name)
                    self._embedder = files and Embedder(files)
                    self.problem = "" if files else f"The model {self.name} is not on this machine yet"
                except (ImportError, BackstoryError) as error:
                    self.problem = str(error)
            return self._embedder

    def near(
        self, store: Store, embedder: "Embedder", question: str, project: str | None = None
    ) -> "Future[Nearness | None]":
        """Without a project it looks at every project's passages."""
        vectors = self.vectors(store, embedder, project)

        def compare() -> "Nearness | None":
            vector = embedder.embed(question)
            with self._lock:
                return vectors.near(vector)

        return _helpers().submit(compare)

    def vectors(self, store: Store, embedder: "Embedder", project: str | None) -> "Vectors":
        with self._lock:
            return self._current_vectors(store, embedder, project)

    def _current_vectors(self, store: Store, embedder: "Embedder", project: str | None) -> "Vectors":
        from backstory.features.recall.vectors import BLOCK, Vectors

        model = embedder.fingerprint
        last_made, last_passage = search_vectors.last_made(store), search_index.last_passage(store)
        known = self._vectors.get((store.path, project))
        if known is None or known.last_made > last_made or known.last_passage > last_passage:
            known = self._vectors[store.path, project] = Vectors(embedder.dimensions)
        while new := search_vectors.made_after(store, model, project, known.last_made, BLOCK):
            known.extend([(passage, vector) for _, passage, vector in new])
            known.last_made = new[-1]["id"]
        # A few new passages are read on the spot, without a write. A long queue is left to the background.
        seen = max(known.last_passage, self.done.get(store.path, 0))
        for history, most in _ON_THE_SPOT if seen < last_passage else ():
            unread = search_vectors.waiting(store, model, project, history=history, after=seen, most=most + 1)
            if len(unread) <= most:
                known.extend(_embedded(embedder, search_vectors.texts(store, unread, project)))
        known.last_made, known.last_passage = max(known.last_made, last_made), last_passage
        return known


@cache
def model_named(name: str) -> Model:
    return Model(name)


def loaded(memory: Memory) -> "Embedder | None":
    return model_named(memory.settings.recall.model).load() if memory.settings.recall.by_meaning else None


@cache
def _helpers() -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(2, "meaning")


def nearness(memory: Memory, question: str, *, all_projects: bool = False) -> "Callable[[], Nearness | None]":
    """Sets the model to work on another thread, and returns what waits for it."""
    embedder = loaded(memory)
    if embedder is None or not embedder.understands(question):
        return lambda: None
    project = None if all_projects else memory.project.id
    return model_named(memory.settings.recall.model).near(memory.store, embedder, question, project).result


def read_ahead(memory: Memory) -> None:
    """Reads what was just written on another thread, so that the next search need not."""

    def read() -> None:
        if embedder := loaded(memory):
            model_named(memory.settings.recall.model).vectors(memory.store, embedder, memory.project.id)

    _helpers().submit(read)


def waiting(memory: Memory) -> int:
    """Counts the passages that cannot be found by meaning yet."""
    if (embedder := loaded(memory)) is None or _is_done(memory):
        return 0
    last = search_index.last_passage(memory.store)
    if not (count := search_vectors.count_waiting(memory.store, embedder.fingerprint)):
        model_named(memory.settings.recall.model).done[memory.store.path] = last
    return count


def catch_up(memory: Memory, most: int) -> int:
    """Makes that many notes' vectors, unless the store is busy or read-only. Gives how many still wait."""
    if (embedder := loaded(memory)) is None or not waiting(memory):
        return 0
    with suppress(StoreError), memory.store.waiting_at_most(0.1):
        for history, few in ((False, most), (True, _BATCH)):
            list(_make_vectors(memory, embedder, history=history, most=few))
    return waiting(memory)


def index(memory: Memory, report: Callable[[int, int], None]) -> int:
    """Fetches the model if need be and makes every missing vector, reporting those made and those due."""
    embedder = fetched(memory, show_progress=True)
    due, done = search_vectors.count_waiting(memory.store, embedder.fingerprint), 0
    for history in (False, True):
        for made in _make_vectors(memory, embedder, history=history):
            done += made
            report(done, due)
    search_vectors.keep_only(memory.store, embedder.fingerprint)
    return done


def keep_current(memory: Memory, stop: threading.Event | None = None) -> None:
    """A server's background thread calls this every few seconds. With nothing new it costs one query."""
    if not memory.settings.recall.by_meaning:
        return
    model = model_named(memory.settings.recall.model)
    embedder = model.load()
    if embedder is None and memory.now() >= model.next_fetch and not missing_libraries():
        model.next_fetch = memory.now() + _FETCH_EVERY
        with suppress(BackstoryError):
            embedder = fetched(memory, show_progress=False)
    if embedder is None or not waiting(memory):
        return
    stop = stop or threading.Event()
    # An import can bring thousands, and new commits are read between rounds.
    for _ in _make_vectors(memory, embedder, history=False, most=_MOST_IN_A_ROUND):
        if stop.is_set():
            return
    if waiting(memory) and _takes_a_round(memory):
        end = time.monotonic() + _ROUND_SECONDS
        for _ in _make_vectors(memory, embedder, history=True, most=_MOST_IN_A_ROUND):
            if stop.is_set() or time.monotonic() >= end:
                return


def _is_done(memory: Memory) -> bool:
    done = model_named(memory.settings.recall.model).done
    return done.get(memory.store.path) == search_index.last_passage(memory.store)


def _takes_a_round(memory: Memory) -> bool:
    with memory.store.transaction():
        process, at = memory.read(_LAST_ROUND)
        if process != os.getpid() and 0 <= memory.now() - at < _BETWEEN_ROUNDS:
            return False
        memory.write(_LAST_ROUND, (os.getpid(), memory.now()))
    return True


def missing_libraries() -> str:
    """Says what is lacking, or nothing. The extension starts the server first and installs them after."""
    importlib.invalidate_caches()
    names = ", ".join(name for name in _LIBRARIES if not importlib.util.find_spec(name))
    reason = "Search by meaning is not installed where onnxruntime has no wheel, as on Alpine"
    return names and f"Search goes by words, because this Python lacks {names}. {reason}"


def fetched(memory: Memory, *, show_progress: bool) -> "Embedder":
    model = model_named(memory.settings.recall.model)
    if embedder := model.load():
        return embedder
    try:
        from backstory.workspace.model_files import fetch_model

        fetch_model(model.name, show_progress=show_progress)
    except ImportError as error:
        raise Refusal(f"Search by meaning lacks a library: {error}") from error
    except BackstoryError as error:
        memory.write(LAST_FETCH_PROBLEM, memory.store.redact(str(error)))
        raise
    LAST_FETCH_PROBLEM.delete(memory.store)
    if embedder := model.load():
        return embedder
    raise Refusal(model.problem)


def _make_vectors(memory: Memory, embedder: "Embedder", *, history: bool, most: int = -1) -> Iterator[int]:
    """The write lock is taken only to store a finished batch."""
    store, model = memory.store, embedder.fingerprint
    recent = memory.now() - _RECENT
    queue = search_vectors.waiting(store, model, memory.project.id, history=history, most=most, recent=recent)
    size = _BATCH if history and most > 0 else 4 * _BATCH
    for start in range(0, len(queue), size):
        batch = search_vectors.texts(store, queue[start : start + size])
        search_vectors.add(store, model, _embedded(embedder, batch))
        yield len(batch)


def _embedded(embedder: "Embedder", texts: list[tuple[int, str]]) -> list[tuple[int, bytes]]:
    from backstory.features.recall.vectors import packed

    return [(id, packed(embedder.embed(text)) if embedder.understands(text) else b"") for id, text in texts]
