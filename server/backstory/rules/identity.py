"""Decides when two spellings name the same remote, project, context or note."""

import re
import sys
import unicodedata
from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from backstory.errors import Refusal
from backstory.formats.text import one_line, well_formed


class _HasId(Protocol):
    @property
    def id(self) -> str: ...


Found = TypeVar("Found", bound=_HasId)

_SHORTEST_ID = 4


def with_id(
    noun: str,
    given: str,
    starting_with: Callable[[str], Sequence[Found]],
    is_visible: Callable[[Found], bool] = lambda _found: True,
) -> Found:
    """Returns the one whose id is `given`, or starts with it. Raises if there is none, or several."""
    wanted = well_formed(given).strip().lower()
    found = starting_with(wanted) if len(wanted) >= _SHORTEST_ID else []
    found = [each for each in found if each.id == wanted] or found
    if len(found) > 1:
        raise Refusal(f"Several {noun}s have an id that starts with {wanted}: give more of it")
    if not (found and is_visible(found[0])):
        raise Refusal(f"There is no {noun} with the id {one_line(wanted, 40)!r}")
    return found[0]


def text_digest(text: str) -> str:
    """It is the same for the same words, however they are wrapped or composed."""
    try:
        # hashlib loads OpenSSL, which would take a tenth of a hook's time.
        sha256 = __import__("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
    except ImportError:
        sha256 = __import__("hashlib").sha256
    words = " ".join(unicodedata.normalize("NFC", text).split())
    return str(sha256(words.encode(errors="replace")).hexdigest()[:24])


def normal_remote(url: str) -> str:
    """Returns `host/path` for any spelling of a remote, without credentials, port or `.git`."""
    url = url.strip().replace("\\", "/")
    if url.startswith("file://"):
        url = url.removeprefix("file://")
    elif found := re.match(r"\w[\w+.-]*://(?:.*@)?([^/:]+)(?::\d*)?([^?#]*)", url) or re.match(
        r"(?:[^/]*@)?([^/:]{2,}):(.*)", url
    ):
        url = f"{found[1].removeprefix('www.')}/{found[2].lstrip('/')}".lower()
    return url.rstrip("/").removesuffix(".git").rstrip("/")


def project_id(parent: str, name: str, path: str, remote: str | None, attempt: int = 0) -> str:
    """Four digits collide now and then; a later `attempt` gives other ones."""
    from hashlib import sha1

    seed = f"{path}{remote or ''}{name}{attempt or ''}"
    digits = sha1(seed.encode(errors="replace"), usedforsecurity=False).hexdigest()[:4]
    parts = (re.sub(r"[^\w.-]+", "-", part).strip("-.")[:40] or "root" for part in (parent, name))
    return "-".join([*parts, digits])


def context_name(words: str) -> str:
    """Turns `feature/Auth_system` into `feature-auth-system`. It is empty if no letter or digit is left."""
    # Combining marks are no word characters to `re`, yet many scripts cannot be spelled without them.
    text = unicodedata.normalize("NFC", words).lower()
    kept = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in text)
    return "-".join(kept.split())[:60].rstrip("-")
