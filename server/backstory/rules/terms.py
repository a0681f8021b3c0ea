"""Cuts text into passages that fit the embedding model, and into search terms.

Terms follow the way developers write: identifiers, paths, flags and versions, in any script. A term never
holds a space or a quote, so a query made of terms cannot be read as search syntax.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from backstory.formats.text import identifier_parts

# In Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, words are not set apart, or carry their particles.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_ASCII_WORD = "[A-Za-z0-9]+"
# The vowel signs of Indic scripts are not letters to `\w`.
_ANY_WORD = r"(?:[^\W_]|[\u0900-\u0963\u0970-\u0dff])+"
_PLAIN_LETTERS = str.maketrans("đĐøØłŁı’", "dDoOlLi'")
_PUNCTUATION = '.,;:!?()[]{}<>*`"'
_LONGEST_TERM = 64
# Unspaced text is cut into overlapping pairs of characters, of which about every other one is a word.
_PAIR_WEIGHT = 0.7

STOP_WORDS = frozenset(
    """a about after again all also am an and any are arent as at be because been before being between both
    but by can cannot cant could did didnt do does doesnt doing dont during each for from had has have having
    he her here hers him his how i if im in into is isnt it its ive just me more most much my no nor not of on
    once only or other our ours over own please s shall she should so some such t than that the their theirs
    them then there these they this those through to too until us very was wasnt we were what when where which
    while who whom whose why will with wont would you your yours""".split()
)


def fold(text: str) -> str:
    """Drops case, accents and compatibility forms such as full-width letters."""
    return _without_accents(text).casefold()


def index_terms(text: str) -> list[str]:
    """Lists every term by which the text can be found, once each."""
    return list(dict.fromkeys(chain.from_iterable(map(_terms_between_spaces, text.split()))))


def first_terms(text: str, most: int) -> list[str]:
    """Gives the start of `index_terms`, and reads no further than that takes."""
    found: dict[str, None] = {}
    for piece in text.split():
        found |= dict.fromkeys(_terms_between_spaces(piece))
        if len(found) >= most:
            break
    return list(found)[:most]


@lru_cache(maxsize=16384)
def _terms_between_spaces(piece: str) -> tuple[str, ...]:
    # Issues' numbers hardly ever recur, so they take the short way too.
    if (bare := piece.strip(_PUNCTUATION).removeprefix("#")).isascii() and bare.isalnum():
        is_plain = bare.isalpha() and (bare.islower() or bare.istitle())
        return (bare.lower()[:_LONGEST_TERM],) if is_plain else terms_of(bare)
    terms: list[str] = []
    for word in words(piece):
        terms += terms_of(word)
        if is_unspaced(word):
            terms += word
    return tuple(terms)


def query_terms(query: str) -> dict[str, float]:
    """Returns the terms to look for, with their weights. Stop words count only when there is nothing else."""
    weights: dict[str, float] = {}
    for word in words(query):
        terms = [term for term in terms_of(word) if len(term) > 1] or terms_of(word)
        # A long identifier says more than a plain word, but not as much as all of its parts would.
        weight = _PAIR_WEIGHT if is_unspaced(word) else len(terms) ** -0.5
        for term in terms:
            weights[term] = max(weight, weights.get(term, 0))
    return {term: weight for term, weight in weights.items() if term not in STOP_WORDS} or weights


def names(text: str) -> set[str]:
    """Returns the terms of whole identifiers, paths and error codes, as against words of prose."""
    code = (word for word in words(text) if re.search(r"[a-z][A-Z_./:]|[A-Z][\d_]", word) and len(word) > 4)
    return {max(terms_of(word), key=len) for word in code}


def words(text: str) -> Iterator[str]:
    """Finds words in the wide sense: `src/net.py`, `--force`, `C++` and a run of Chinese are one each."""
    text = _without_accents(text)
    if text.isascii():
        yield from _word_pattern(_ASCII_WORD).findall(text)
        return
    for position, piece in enumerate(re.split(f"([{_UNSPACED}]+|[{_EMOJI}])", text)):
        yield from [piece] if position % 2 else _word_pattern(_ANY_WORD).findall(piece)


@lru_cache(maxsize=8192)
def stem(term: str) -> str:
    """Drops a common English ending, for comparing texts. The index has SQLite's own stemmer."""
    return re.sub(r"(?<=[a-z]{3})(?:ing|ed|es|e|(?<!s)s)$", "", term)


def is_unspaced(word: str) -> bool:
    return not word.isascii() and re.match(f"[{_UNSPACED}]", word) is not None


@lru_cache(maxsize=8192)
def terms_of(word: str) -> tuple[str, ...]:
    """Returns a word's parts, and the parts joined, so that `retry_limit` and `retryLimit` meet."""
    if word.isascii() and (word.isdigit() or (word.isalpha() and (word.islower() or word.istitle()))):
        return (word.lower()[:_LONGEST_TERM],)
    if is_unspaced(word):
        return tuple(first + second for first, second in pairwise(word)) or (word,)
    word = word.removesuffix("'s").replace("'", "")
    terms = []
    if word.startswith("-") or word.endswith(("+", "#")):
        terms.append(word)
    if word.endswith(("+", "#")):
        return (word.casefold()[:_LONGEST_TERM],)
    pieces: list[str] = []
    versions, joints = _splitters()
    for position, piece in enumerate(versions.split(word)):
        if position % 2:
            terms += [piece, ".".join(piece.split(".")[:2])]
        else:
            pieces += filter(None, joints.split(piece))
    parts = [part for name in pieces for part in _camel_parts(name)]
    terms += parts + pieces
    terms += [first + second for first, second in pairwise(parts)]
    terms += ["".join(parts)] if parts else []
    return tuple(dict.fromkeys([term.casefold()[:_LONGEST_TERM] for term in terms]))


@cache
def _splitters() -> tuple[re.Pattern[str], re.Pattern[str]]:
    return re.compile(r"(?:\bv)?(?<!\d)(\d+(?:\.\d+)+)"), re.compile(r"[-_./:\\@]+")


@lru_cache(maxsize=8192)
def _camel_parts(name: str) -> list[str]:
    # A hash has no parts worth finding.
    return [name] if re.fullmatch("[0-9a-f]{7,}", name) else identifier_parts(name)


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


@cache
def _word_pattern(word: str) -> re.Pattern[str]:
    flag, joint, language = r"(?:(?<![\w-])--?(?=[A-Za-z]))?", r"(?:[-./\\@']|::?|_+)", r"(?:\+\+|#)(?!\w)"
    return re.compile(rf"\b[A-Za-z]{language}|{flag}{word}(?:{joint}{word})*")


PASSAGE_CHARACTERS = 700
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


class Passage(NamedTuple):
    """Holds a text that search can find, or one part of a long one. Ids rise in the order of writing."""

    id: int
    type: str
    ref: str
    project: str | None
    at: float
    text: str
    context: str | None = None
    source: str | None = None
    path: str | None = None
    part: int = 0
    """In an exchange, part 0 is the request."""
    minor: bool = False
    session: str | None = None
    heading: str | None = None
    """This is a document's path, a line end, and its section's title."""

    @property
    def is_history(self) -> bool:
        return self.type != "note" and self.type != "chapter"


def passages(text: str) -> list[str]:
    pieces = []
    start = 0
    while len(text) - start > PASSAGE_CHARACTERS:
        end = _best_break(text, start + PASSAGE_CHARACTERS // 2, start + PASSAGE_CHARACTERS)
        pieces.append(text[start:end])
        start = end
    return [piece.strip() for piece in (*pieces, text[start:]) if piece.strip()]


def _best_break(text: str, earliest: int, latest: int) -> int:
    for mark in _BREAKS:
        if (found := text.rfind(mark, earliest, latest)) >= 0:
            return found + len(mark)
    return latest
