"""Asks the model what it makes of a text. `classifier.chance` weighs that with what the words say."""

from functools import cached_property

import numpy as np
from threadpoolctl import ThreadpoolController

from backstory.features.lessons.classifier import FOLDER
from backstory.features.lessons.encoder import Additions, Encoder
from backstory.workspace.model_files import ModelFiles

ANSWERED_BY = {
    "rule": ("typed", 0),
    "choice": ("typed", 1),
    "worth": ("passages", 0),
    "reverses": ("pairs", 0),
}
"""Each question has its file of additions, and its place among their answers."""
# The examples hold many more rules than real talk does, so the model's odds for one are too high.
_EXCESS = {"rule": 1.8}


def additions_of(name: str) -> Additions:
    with np.load(FOLDER / f"{name}.npz") as stored:
        return {key: values.astype(np.float32) for key, values in stored.items()}


class Reader:
    """It takes 50 MB from its first question on, so it is kept for one round of learning only."""

    def __init__(self, files: ModelFiles) -> None:
        self._files = files
        self._pools = ThreadpoolController()
        self._additions: dict[str, Additions] = {}
        self._answers: dict[tuple[str, ...], list[float]] = {}

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(*self._files)

    def __call__(self, question: str, *texts: str) -> float:
        name, place = ANSWERED_BY[question]
        if name not in self._additions:
            self._additions[name] = additions_of(name)
        if (name, *texts) not in self._answers:
            # One core is enough, and the editor and the compiler need the others.
            with self._pools.limit(limits=1):
                self._answers[name, *texts] = self.encoder.odds(self._additions[name], *texts).tolist()
        return self._answers[name, *texts][place] - _EXCESS.get(question, 0)
