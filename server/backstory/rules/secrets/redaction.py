"""Takes secrets out of text before it is stored.

Hooks run this, so a pattern is compiled only once a text holds one of its clues.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from backstory.rules.secrets.clues import Clues
from backstory.rules.secrets.syntax import Span
from backstory.rules.secrets.tokens import TOKENS
from backstory.rules.secrets.values import VALUE_CLUES, secret_values

REDACTED = "[redacted]"

_TOKEN_CLUES = [(clue, pattern) for clues, pattern in TOKENS.values() for clue in clues.split()]
_OF_TOKENS = frozenset(clue for clue, _ in _TOKEN_CLUES)
_CLUES = Clues((*_OF_TOKENS, *VALUE_CLUES))
# A token starts a word, or follows an escaped line end, a colour code or a percent escape.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=[\[;\d]\dm)|(?<=%[0-9A-F]{2}))"
_KEY_MARKER = r"-{4,5} ?(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}|PuTTY-User-Key-File-\d"
# Between the lines of a key come line ends, plain or escaped, quotes, line numbers and the like.
_KEY_LINE = r"[\s\S]{0,120}?[A-Za-z0-9+/=]{40,}+"
_KEY_TAIL = r"(?:(?:\s|\\+[nr]){1,40}+[A-Za-z0-9+/=]++(?![^\r\n\\\"']))?"
_LONGEST_KEY = 20_000
# One hook stores a long text several times over: as an event, as an exchange and perhaps as a note.
_WORTH_REMEMBERING = range(10_000, 500_000)


def redact(text: str, extra_patterns: Sequence[str] = ()) -> str:
    """Returns `text` with each secret replaced by a mark, and as many lines as before."""
    # Removing one secret can uncover its neighbour; real text settles in one round.
    for _ in range(4):
        found = _secrets_of_recent(text) if len(text) in _WORTH_REMEMBERING else _secrets(text)
        spans = [*found, *_extra_matches(text, extra_patterns)]
        if not spans:
            break
        text = _without(text, spans)
    return text


@lru_cache(maxsize=6)
def _secrets_of_recent(text: str) -> tuple[Span, ...]:
    return tuple(_secrets(text))


def _secrets(text: str) -> Iterator[Span]:
    lowered = text.replace("İ", "i").lower()  # That letter alone would grow, and shift the positions.
    if "private" in lowered:
        yield from _private_passages(text)
        yield from _private_keys(text)
    held = _CLUES.held_by(lowered)
    if not held.isdisjoint(_OF_TOKENS):
        for pattern in {pattern for clue, pattern in _TOKEN_CLUES if clue in held}:
            for match in re.finditer(_WORD_START + pattern, text):
                yield match.span(match.lastindex or 0)
    yield from secret_values(text, lowered, held)


def _private_passages(text: str) -> Iterator[Span]:
    depth = start = 0
    is_ever_closed = re.search(r"(?i)<\\?/private", text) is not None
    for tag in re.finditer(r"(?i)<(\\?/)?private(?:\s[^<>]{0,100})?>", text):
        if not tag[1] and (depth or is_ever_closed or not _is_mention(tag)):
            start, depth = start if depth else tag.start(), depth + 1
        elif tag[1] and depth:
            depth -= 1
            if not depth:
                yield start, tag.end()
    if depth:
        yield start, len(text)


def _is_mention(tag: re.Match[str]) -> bool:
    """The tag may be quoted as code, or be a type such as `PKey<Private>`."""
    before, after = tag.string[tag.start() - 1 : tag.start()], tag.string[tag.end() : tag.end() + 1]
    return before == after == "`" or (before.isalnum() and tag[0] == "<Private>")


def _private_keys(text: str) -> Iterator[Span]:
    markers = list(re.finditer(_KEY_MARKER, text))
    for before, marker, after in zip([None, *markers], markers, [*markers[1:], None], strict=False):
        if marker[1] != "END":
            yield from _key_from(marker, after)
        elif before is None or before[1] == "END":
            # The start was cut off, so the key is read backwards from its end.
            head = text[before.end() if before else 0 : marker.start()][::-1]
            if body := re.match(f"(?:{_KEY_LINE})++", head):
                yield marker.start() - body.end(), marker.end()


def _key_from(begin: re.Match[str], following: re.Match[str] | None) -> Iterator[Span]:
    rest = begin.string[begin.end() : following.start() if following else None]
    if following and following[1] == "END" and len(rest) < _LONGEST_KEY:
        if re.search(r"[A-Za-z0-9+/]{8}", rest):
            yield begin.start(), following.end()
    elif body := re.match(f"(?:{_KEY_LINE})*+{_KEY_TAIL}", rest):  # noqa: SIM102
        if body.end():
            yield begin.start(), begin.end() + body.end()


def _extra_matches(text: str, patterns: Sequence[str]) -> Iterator[Span]:
    for pattern in patterns:
        try:
            compiled = re.compile(pattern)
        except re.error:
            compiled = re.compile(re.escape(pattern))
        offset = 0
        for piece in text.split(REDACTED):
            for match in compiled.finditer(piece):
                if match[0].strip("\r\n"):
                    yield offset + match.start(), offset + match.end()
            offset += len(piece) + len(REDACTED)


def _without(text: str, spans: Iterable[Span]) -> str:
    pieces = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], REDACTED]
        pieces.append("\n" * text.count("\n", max(start, position), end))
        position = max(position, end)
    return "".join(pieces) + text[position:]
