"""Finds the model that the learner may ask. It is the search's, which fetches it."""

from importlib.util import find_spec

from backstory.features.lessons.classifier import Model
from backstory.features.memory import Memory
from backstory.workspace.model_files import ModelFiles, find_model

TUNED_FOR = "Xenova/all-MiniLM-L6-v2"
_LIBRARIES = ("numpy", "tokenizers", "huggingface_hub", "threadpoolctl")
_DOUBT = -1.1


def is_wanted(memory: Memory) -> bool:
    return memory.settings.recall.by_meaning and memory.settings.recall.model == TUNED_FOR


def is_there(memory: Memory) -> bool:
    return _files(memory) is not None


def tuned(memory: Memory) -> Model | None:
    if not (files := _files(memory)):
        return None
    from backstory.features.lessons.reader import Reader

    return Reader(files)


def stand_in(memory: Memory) -> Model | None:
    """Where the model will read a text later, this doubts everything, so that only the plainest is kept."""
    return (lambda _question, *_texts: _DOUBT) if is_there(memory) else None


def _files(memory: Memory) -> ModelFiles | None:
    return find_model(TUNED_FOR) if is_wanted(memory) and all(map(find_spec, _LIBRARIES)) else None
