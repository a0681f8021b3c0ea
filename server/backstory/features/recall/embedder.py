"""Turns text into vectors."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from backstory.errors import Refusal
from backstory.formats.text import one_line
from backstory.workspace.model_files import ModelFiles

Vector = NDArray[np.float32]

_MOST_TOKENS = 256
# English models know about 30,000 pieces of words, multilingual ones over 100,000.
_MULTILINGUAL_VOCABULARY = 60_000


class Embedder:
    """It is safe to share between threads."""

    def __init__(self, files: ModelFiles) -> None:
        try:
            self._load(files)
            self.dimensions = len(self.embed("a first run shows whether the files fit together"))
        # onnxruntime's errors share no narrower base.
        except Exception as error:
            cause = one_line(str(error), 200)
            raise Refusal(f"Cannot load the model in {files.tokenizer.parent}: {cause}") from error

    def _load(self, files: ModelFiles) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(files.tokenizer)
        tokenizer.truncation = Truncation(max_length=_MOST_TOKENS)
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # One core is enough for a sentence, and the editor and the compiler need the others.
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(files.weights, options, ["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self.fingerprint = files.fingerprint()

    def understands(self, text: str) -> bool:
        """To an English model, other scripts, hashes and codes all look alike: it only spells them out."""
        if self._tokenizer.get_vocab_size() > _MULTILINGUAL_VOCABULARY:
            return True
        letters = [letter for letter in text if letter.isalpha()]
        latin = sum(letter < "\u0250" for letter in letters)
        pieces = len(self._tokenizer.encode(text, add_special_tokens=False))
        return latin > 0.7 * len(letters) and pieces <= 0.6 * len(text)

    def common_words(self, most: int) -> dict[str, int]:
        """Gives the English words that are one token each. Vocabularies list the commonest first."""
        tokens = sorted(self._tokenizer.get_vocab().items(), key=lambda token: token[1])
        whole = [(token[1:], id) for token, id in tokens if token.startswith(("▁", "Ġ"))] or tokens
        words = [(word, id) for word, id in whole if len(word) > 2 and word.isascii() and word.isalpha()]
        return dict([(word, id) for word, id in words if word.islower()][:most])

    def embed_tokens(self, tokens: Sequence[int]) -> Vector:
        """Returns a row of unit length for each token, read as a text of its own."""
        first, *_, last = self._tokenizer.encode("a").ids
        pooled = self._pooled([[first, token, last] for token in tokens])
        rows: Vector = pooled / np.linalg.norm(pooled, axis=1, keepdims=True).clip(min=1e-9)
        return rows

    def _pooled(self, texts: Sequence[Sequence[int]]) -> Vector:
        ids = np.array(texts, dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        pooled: Vector = output.mean(axis=1) if output.ndim == 3 else output
        return pooled

    def embed(self, text: str) -> Vector:
        """Returns a vector of unit length. It takes one text, since in an int8 batch each affects
        the others.
        """
        pooled = self._pooled([self._tokenizer.encode(text).ids])[0]
        vector: Vector = (pooled / (np.linalg.norm(pooled) or 1)).astype(np.float32)
        return vector
