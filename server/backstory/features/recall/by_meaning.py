"""Searches by meaning, with one model for the whole process and its vectors kept in step with the store.

numpy and the model's libraries load on first use, and without them search goes by words alone.
"""

import importlib.util
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from backstory.errors import BackstoryError, Refusal, StoreError
from backstory.features.memory import Memory
from backstory.model import MINUTE
from backstory.store import search_index, state
from backstory.store.database import Store

if TYPE_CHECKING:
    from backstory.features.recall.embedder import Embedder
    from backstory.features.recall.vectors import Nearness, Vectors

FETCH_PROBLEM = "recall:fetch_problem"
LAST_FETCH_PROBLEM = state.Key[str | None](FETCH_PROBLEM, None, "store")
_FETCH_EVERY = 15 * MINUTE
_BATCH = 64
_LOADED_AT_ONCE = 1024


class Model:
    """Holds a named model, loaded as soon as its files and libraries are there."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.problem = ""
        self.next_fetch = 0.0
        self._embedder: Embedder | None = None
        self._vectors: dict[Path, Vectors] = {}
        self._lock = threading.Lock()

    def load(self) -> "Embedder | None":
        """Never touches the network. Where it gives None, `problem` says why."""
        with self._lock:
            if self._embedder is None:
                try:
                    from backstory.features.recall.embedder import Embedder, find_model

                    files = find_model(self.name)
                    self._embedder = files and Embedder(files)
                    self.problem = "" if files else f"The model {self.name} is not on this machine yet"
                except (ImportError, BackstoryError) as error:
                    self.problem = str(error)
            return self._embedder

    def near(self, store: Store, embedder: "Embedder", question: str) -> "Nearness | None":
        vector = embedder.embed(question)
        with self._lock:
            return self._current_vectors(store, embedder).near(vector)

    def _current_vectors(self, store: Store, embedder: "Embedder") -> "Vectors":
        from backstory.features.recall.vectors import Vectors

        known = self._vectors.get(store.path)
        if known is None or known.last_id > search_index.last_passage(store):
            known = self._vectors[store.path] = Vectors(embedder.dimensions)
        while new := search_index.after(store, embedder.fingerprint, known.last_id, _LOADED_AT_ONCE):
            known.extend(new)
        # A few new passages are read on the spot, without a write. A long queue is left to the background.
        if 0 < len(unread := search_index.texts_after(store, known.last_id, _BATCH + 1)) <= _BATCH:
            known.extend(_embedded(embedder, unread))
        return known


@cache
def model_named(name: str) -> Model:
    return Model(name)


def loaded(memory: Memory) -> "Embedder | None":
    return model_named(memory.settings.recall.model).load() if memory.settings.recall.by_meaning else None


def nearness(memory: Memory, question: str) -> "Nearness | None":
    embedder = loaded(memory)
    if embedder is None or not embedder.understands(question):
        return None
    return model_named(memory.settings.recall.model).near(memory.store, embedder, question)


def catch_up(memory: Memory, most: int) -> int:
    """Makes about that many vectors, unless the store is busy or read-only. Gives how many still wait."""
    if (embedder := loaded(memory)) is None:
        return 0
    with suppress(StoreError), memory.store.waiting_at_most(0.1):
        for made in _make_vectors(memory.store, embedder):
            if (most := most - made) <= 0:
                break
    return search_index.count_waiting(memory.store, embedder.fingerprint)


def index(memory: Memory, report: Callable[[int, int], None]) -> int:
    """Fetches the model if need be and makes every missing vector, reporting those made and those due."""
    embedder = _fetched(memory, show_progress=True)
    due, done = search_index.count_waiting(memory.store, embedder.fingerprint), 0
    for made in _make_vectors(memory.store, embedder):
        done += made
        report(done, due)
    search_index.keep_only(memory.store, embedder.fingerprint)
    return done


def keep_current(memory: Memory, stop: threading.Event | None = None) -> None:
    """A server's background thread calls this every few seconds. With nothing new it costs two queries."""
    if not memory.settings.recall.by_meaning:
        return
    model = model_named(memory.settings.recall.model)
    embedder = model.load()
    if embedder is None and memory.now() >= model.next_fetch and _has_libraries():
        model.next_fetch = memory.now() + _FETCH_EVERY
        with suppress(BackstoryError):
            embedder = _fetched(memory, show_progress=False)
    if embedder is None:
        return
    for _ in _make_vectors(memory.store, embedder):
        if stop and stop.is_set():
            return


def _has_libraries() -> bool:
    """The extension starts the server first and installs them after."""
    importlib.invalidate_caches()
    return all(map(importlib.util.find_spec, ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")))


def _fetched(memory: Memory, *, show_progress: bool) -> "Embedder":
    model = model_named(memory.settings.recall.model)
    if embedder := model.load():
        return embedder
    try:
        from backstory.features.recall.embedder import fetch_model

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


def _make_vectors(store: Store, embedder: "Embedder") -> Iterator[int]:
    """The write lock is taken only to store a finished batch."""
    model = embedder.fingerprint
    while batch := search_index.texts_after(store, search_index.last_embedded(store, model), _BATCH):
        search_index.add(store, model, _embedded(embedder, batch))
        yield len(batch)


def _embedded(embedder: "Embedder", texts: list[tuple[int, str]]) -> list[tuple[int, bytes]]:
    from backstory.features.recall.vectors import packed

    return [(id, packed(embedder.embed(text)) if embedder.understands(text) else b"") for id, text in texts]
