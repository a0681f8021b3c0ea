"""Runs the search's model with small additions to its weights, which make it a classifier.

Its usual vectors tell what a text is about, and not whether it is a rule or a reason. The additions (LoRA)
were learned from labels by `benchmarks.lessons`, and fit only the pinned model.
"""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from backstory.features.lessons.onnx_weights import Matrix, Weights

LAYERS, HEADS, WIDTH = 6, 12, 384
MATRICES = (
    *("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "intermediate.dense", "output.dense"),
)
_MOST_TOKENS = 128
_LONGEST = 1000

Additions = Mapping[str, Matrix]


class Encoder:
    def __init__(self, tokenizer: Path, weights: Path) -> None:
        from tokenizers import Tokenizer

        loaded = Tokenizer.from_file(tokenizer)
        loaded.truncation = loaded.padding = None
        self._tokenizer = loaded.compile()
        self.weights = Weights(weights)
        names = (f"encoder.layer.{layer}.{name}" for layer in range(LAYERS) for name in MATRICES)
        self.matrices = {name: self.weights.quantized(f"{name}.weight").rows() for name in names}
        self._tables = [
            self.weights.quantized(f"embeddings.{name}_embeddings.weight")
            for name in ("word", "position", "token_type")
        ]

    def embedded(self, *texts: str) -> Matrix:
        """Gives a row for each token of one text, or of a pair."""
        ids: list[int] = []
        sides: list[int] = []
        for side, text in enumerate(texts):
            *own, end = self._tokenizer.encode(text[:_LONGEST]).ids[side:]
            ids += [*own[: _MOST_TOKENS // len(texts) - 1], end]
            sides += [side] * (len(ids) - len(sides))
        words, places, kinds = self._tables
        return self._normal(words.rows(ids) + places.rows(slice(len(ids))) + kinds.rows(sides), "embeddings")

    def odds(self, additions: Additions, *texts: str) -> Matrix:
        """Gives the logarithm of the odds for each question that the additions answer."""
        rows = self.embedded(*texts)
        for layer in range(LAYERS):
            rows = self._layer(rows, f"encoder.layer.{layer}", additions)
        odds: Matrix = rows.mean(axis=0) @ additions["head"] + additions["bias"]
        return odds

    def _layer(self, rows: Matrix, layer: str, additions: Additions) -> Matrix:
        def through(given: Matrix, matrix: str) -> Matrix:
            name = f"{layer}.{matrix}"
            added = given @ additions[f"{name}.down"] @ additions[f"{name}.up"]
            result: Matrix = given @ self.matrices[name] + self.weights.plain(f"{name}.bias") + added
            return result

        queries, keys, values = (
            through(rows, name).reshape(len(rows), HEADS, -1).swapaxes(0, 1) for name in MATRICES[:3]
        )
        scores = queries @ keys.swapaxes(1, 2) / math.sqrt(WIDTH / HEADS)
        shares = np.exp(scores - scores.max(axis=2, keepdims=True))
        mixed = (shares / shares.sum(axis=2, keepdims=True) @ values).swapaxes(0, 1).reshape(rows.shape)
        rows = self._normal(rows + through(mixed, "attention.output.dense"), f"{layer}.attention.output")
        return self._normal(
            rows + through(_gelu(through(rows, "intermediate.dense")), "output.dense"), f"{layer}.output"
        )

    def _normal(self, rows: Matrix, owner: str) -> Matrix:
        gain, bias = (self.weights.plain(f"{owner}.LayerNorm.{name}") for name in ("weight", "bias"))
        centred = rows - rows.mean(axis=1, keepdims=True)
        normal: Matrix = centred / np.sqrt(centred.var(axis=1, keepdims=True) + 1e-12) * gain + bias
        return normal


def _gelu(rows: Matrix) -> Matrix:
    """This is the usual approximation, since numpy has no error function."""
    smoothed: Matrix = 0.5 * rows * (1 + np.tanh(0.79788456 * rows * (1 + 0.044715 * rows * rows)))
    return smoothed
