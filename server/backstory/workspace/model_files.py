"""Finds the embedding model's files in a folder or in the hub's cache, and fetches them once."""

import errno
import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from backstory.errors import Refusal
from backstory.formats.text import one_line

TOKENIZER = "tokenizer.json"
# The best comes first: the int8 export is a quarter of the size and faster.
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_ANSWER_SECONDS = 30


class Pin(NamedTuple):
    revision: str
    hashes: dict[str, str]
    """Gives each file's SHA-256, the tokenizer's first."""


PINS = {
    "Xenova/all-MiniLM-L6-v2": Pin(
        "751bff37182d3f1213fa05d7196b954e230abad9",
        {
            TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
            WEIGHTS[0]: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
        },
    )
}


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
    """Never touches the network. A pinned model counts only with the right content."""
    pin = PINS.get(name)
    for folder in _folders(name):
        if pin and all(_has_hash(folder / file, sha256) for file, sha256 in pin.hashes.items()):
            return ModelFiles(*(folder / file for file in pin.hashes))
        weights = next((folder / file for file in WEIGHTS if (folder / file).is_file()), None)
        if not pin and weights and (folder / TOKENIZER).is_file():
            return ModelFiles(folder / TOKENIZER, weights)
    return None


def fetch_model(name: str, *, show_progress: bool) -> ModelFiles:
    if found := find_model(name):
        return found
    if _is_folder(name):
        raise Refusal(f"The model folder {name} needs {TOKENIZER} and one of {', '.join(WEIGHTS)}")
    from huggingface_hub import constants
    from huggingface_hub.utils.tqdm import disable_progress_bars

    # Otherwise the hub is told which coding agent is running.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    # On Windows it would advise Developer Mode, to save space by links that two files do not need.
    constants.HF_HUB_DISABLE_SYMLINKS_WARNING = True
    if not show_progress:
        disable_progress_bars()
    try:
        return _download_pinned(name, PINS[name]) if name in PINS else _download_newest(name)
    # The hub's client raises its own errors, its HTTP library's and the system's.
    except Exception as error:
        raise Refusal(f"Cannot fetch the model {name}: {_cause(error, constants.ENDPOINT)}") from error


def _is_folder(name: str) -> bool:
    # A hub name stays one even if the repository that is open has a folder of that name.
    return name.startswith((".", "~")) or Path(name).is_absolute()


def _folders(name: str) -> Iterator[Path]:
    if _is_folder(name):
        yield Path(name).expanduser()
        return
    # The hub's own look-up loads its HTTP client, which takes longer than the model. The layout is public.
    from huggingface_hub.constants import HF_HUB_CACHE

    cached = Path(HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    if name in PINS:
        yield cached / "snapshots" / PINS[name].revision
    try:
        yield cached / "snapshots" / (cached / "refs" / "main").read_text("ascii").strip()
    except (ValueError, OSError):
        return


def _has_hash(file: Path, sha256: str) -> bool:
    try:
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest() == sha256
    except (ValueError, OSError):
        return False


def _download_pinned(name: str, pin: Pin) -> ModelFiles:
    """The model is public, so the user's token stays at home."""
    from huggingface_hub import hf_hub_download

    # Some mirrors hold only the main branch. The hashes say whether that is the same model.
    revision, _ = _first_on_hub(name, [(pin.revision, TOKENIZER), ("main", TOKENIZER)], token=False)
    paths = []
    for file, sha256 in pin.hashes.items():
        path = Path(hf_hub_download(name, file, revision=revision, token=False))
        if not _has_hash(path, sha256):
            # The copy in the cache may be the damaged one.
            path = Path(hf_hub_download(name, file, revision=revision, token=False, force_download=True))
        if not _has_hash(path, sha256):
            path.unlink()
            raise Refusal(f"the {file} that arrived has the wrong checksum, so it is not used")
        paths.append(path)
    return ModelFiles(*paths)


def _download_newest(name: str) -> ModelFiles:
    """A model that the user chose may be private, so the hub's client may use their token."""
    from huggingface_hub import hf_hub_download

    _, weights = _first_on_hub(name, [("main", file) for file in WEIGHTS], token=None)
    return ModelFiles(Path(hf_hub_download(name, TOKENIZER)), Path(hf_hub_download(name, weights)))


def _first_on_hub(name: str, places: list[tuple[str, str]], token: bool | None) -> tuple[str, str]:
    """A download would retry for half a minute and then blame the connection, whatever went wrong."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    for revision, file in places:
        try:
            url = hf_hub_url(name, file, revision=revision)
            if get_hf_file_metadata(url, token=token, timeout=_ANSWER_SECONDS).commit_hash is None:
                raise Refusal("something other than the hub answered, such as a network's login page")
            return revision, file
        except HfHubHTTPError as error:
            if error.response.status_code not in (403, 404) or (revision, file) == places[-1]:
                raise
    raise AssertionError("No place was given")


def _cause(error: BaseException, endpoint: str) -> str:
    import ssl

    import httpx2
    from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled

    hub = urlsplit(endpoint).hostname
    chain = [error]
    while (deeper := chain[-1].__cause__ or chain[-1].__context__) and deeper not in chain:
        chain.append(deeper)
    # The deepest error is the most exact.
    for link in reversed(chain):
        if isinstance(link, OfflineModeIsEnabled):
            return "HF_HUB_OFFLINE is set"
        if isinstance(link, ssl.SSLCertVerificationError):
            return f"the certificate of {hub} is not trusted. Name your network's authority in SSL_CERT_FILE"
        if isinstance(link, httpx2.ProxyError):
            return f"the proxy refused the connection ({one_line(str(link), 80)})"
        if isinstance(link, HfHubHTTPError):
            return f"{hub} answered {link.response.status_code} {link.response.reason_phrase}"
        if isinstance(link, OSError) and link.errno in (errno.ENOSPC, errno.EDQUOT):
            return "the disk is full"
        if isinstance(link, OSError) and link.filename:
            return f"cannot write {link.filename} ({link.strerror}). HF_HUB_CACHE can name another folder"
        if isinstance(link, httpx2.TransportError):
            way = " through the proxy" if _goes_by_proxy(endpoint) else ""
            return f"{hub} cannot be reached{way} ({one_line(str(link), 80)})"
    return one_line(str(error), 200)


def _goes_by_proxy(endpoint: str) -> bool:
    from urllib.request import getproxies, proxy_bypass

    address = urlsplit(endpoint)
    return bool({address.scheme, "all"} & set(getproxies())) and not proxy_bypass(address.netloc)
