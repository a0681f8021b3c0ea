"""Finds the embedding model's files, fetches them once, and turns text into vectors."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from backstory.errors import Refusal
from backstory.formats.text import one_line

Vector = NDArray[np.float32]

TOKENIZER = "tokenizer.json"
# The best comes first: the int8 export is a quarter of the size and faster.
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256
# English models know about 30,000 pieces of words, multilingual ones over 100,000.
_MULTILINGUAL_VOCABULARY = 60_000


class ModelFiles(NamedTuple):
    tokenizer: Path
    weights: Path

    def fingerprint(self) -> str:
        """Tells models apart by content, so that vectors of two are never compared."""
        size = self.weights.stat().st_size
        with self.weights.open("rb") as weights:
            weights.seek(size // 2)
            sample = weights.read(1 << 20)
        return hashlib.sha256(b"%d" % size + sample + self.tokenizer.read_bytes()).hexdigest()[:12]


def find_model(name: str) -> ModelFiles | None:
    """Finds the model in a folder or in the hub's cache, without touching the network."""
    tokenizer = _local_file(name, TOKENIZER)
    weights = next(filter(None, (_local_file(name, file) for file in WEIGHTS)), None)
    return ModelFiles(tokenizer, weights) if tokenizer and weights else None


def fetch_model(name: str, *, show_progress: bool) -> ModelFiles:
    if found := find_model(name):
        return found
    if _is_folder(name):
        raise Refusal(f"The model folder {name} needs {TOKENIZER} and one of {', '.join(WEIGHTS)}")
    try:
        return _download(name, show_progress)
    # The hub's client raises its own errors, its HTTP library's and the system's.
    except Exception as error:
        raise Refusal(f"Cannot fetch the model {name}: {one_line(str(error), 200)}") from error


def _download(name: str, show_progress: bool) -> ModelFiles:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not show_progress:
        disable_progress_bars()
    tokenizer = Path(hf_hub_download(name, TOKENIZER))
    failures = []
    for file in WEIGHTS:
        try:
            return ModelFiles(tokenizer, Path(hf_hub_download(name, file)))
        except EntryNotFoundError as error:
            failures.append(error)
    raise Refusal(f"no ONNX weights could be had ({failures[0]})")


def _is_folder(name: str) -> bool:
    # A hub name stays one even if the repository that is open has a folder of that name.
    return name.startswith((".", "~")) or Path(name).is_absolute()


def _local_file(name: str, file: str) -> Path | None:
    if _is_folder(name):
        path = Path(name).expanduser() / file
        return path if path.is_file() else None

    # The hub's own look-up loads its HTTP client, which takes longer than the model. The layout is public.
    from huggingface_hub.constants import HF_HUB_CACHE

    cached = Path(HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    try:
        path = cached / "snapshots" / (cached / "refs" / "main").read_text("ascii").strip() / file
        return path if path.is_file() else None
    except (ValueError, OSError):
        return None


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
