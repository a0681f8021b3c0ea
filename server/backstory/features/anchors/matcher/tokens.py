"""Works out what is left of code when its layout is set aside."""

import re
from binascii import crc32
from collections.abc import Iterable, Sequence
from itertools import pairwise

Words = frozenset[str]

_LAYOUT = b" \t\f\v\r'\"`,;()\\"
_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]|[^\w\s'\"`,;()\\]+"
_TOKEN = r"\w+|\S"
# Formatters put brackets after these words to wrap what follows. What closes the line tells them from a call.
_WRAPPED_UNTIL: dict[str, list[str]] = {
    **{word: [] for word in ("=", ">", "return", "import", "assert")},
    **{word: [":"] for word in ("if", "elif", "while", "in", "with")},
}
_LONGEST_READ_LINE = 1000
_VOCABULARY_BITS = 96


def bare(text: str) -> bytes:
    """Drops the characters that formatters add and remove."""
    return text.encode(errors="replace").translate(None, _LAYOUT)


def short_hash(data: bytes) -> int:
    """Its 23 bits are enough to tell a file's lines apart, and too few to hold one."""
    return crc32(data) >> 9


def telling_hashes(lines: Iterable[str]) -> set[int]:
    """Hashes the lines that are more than a bracket or two."""
    return {short_hash(text) for text in map(bare, lines) if len(text) > 2}


def header_name(row: str) -> bytes:
    """Returns what names a block: its opening row without the parameters, which change and get wrapped."""
    return bare(re.split(r"(?<=\w)\(", row[:_LONGEST_READ_LINE], maxsplit=1)[0])


def without_values(lines: Sequence[str]) -> list[str]:
    """Returns a private file's lines with 8 bits for each value, so that no hash can confirm a guessed
    password.
    """
    split = (re.split(r"(?<=[=:])", line, maxsplit=1) for line in lines)
    return [f"{name}{crc32(bare(value[0])) & 0xFF}" if value else name for name, *value in split]


def words(line: str) -> Words:
    """Returns operators and the parts of names, so that `parse_row` is still much like `parseLedgerRow`."""
    return frozenset(map(str.lower, re.findall(_WORD, line[:_LONGEST_READ_LINE])))


def union(rows: Iterable[Words]) -> Words:
    return frozenset().union(*rows)


def vocabulary(found: Iterable[str]) -> int:
    """Sets a bit for each word, by which short code can be compared when its text was not kept."""
    return sum({1 << crc32(word.encode(errors="replace")) % _VOCABULARY_BITS for word in found})


def vocabulary_likeness(old: int, new: int) -> float:
    """Returns the share of common bits, beyond those that chance would give."""
    sizes = old.bit_count(), new.bit_count()
    by_chance = sizes[0] * sizes[1] / _VOCABULARY_BITS
    return max(0.0, (old & new).bit_count() - by_chance) / max(1.0, sum(sizes) / 2 - by_chance)


def spelling_likeness(one: str, other: str) -> float:
    """Returns the share of common pairs of characters."""
    texts = ("".join(line[:_LONGEST_READ_LINE].split()) + " " for line in (one, other))
    old, new = (set(pairwise(text)) for text in texts)
    return 2 * len(old & new) / max(1, len(old) + len(new))


def renamed_names(old: str, new: str) -> list[str]:
    """Returns the old names, if only names differ and each was replaced throughout by one new name."""
    before, after = re.findall(_TOKEN, old), re.findall(_TOKEN, new)
    pairs = set(zip(before, after, strict=False))
    is_consistent = len(before) == len(after) and len(pairs) == len(set(before)) == len(set(after))
    renames = [(a, b) for a, b in pairs if a != b]
    are_names = all(a.isidentifier() and b.isidentifier() for a, b in renames)
    return [a for a, _ in renames] if is_consistent and are_names else []


def digest(lines: Sequence[str]) -> int:
    """It is equal for the same code in another layout: spacing, line breaks, quotes and optional
    punctuation.
    """
    tokens: list[str] = []
    opened: list[int] = []
    for line in lines:
        row = re.findall(_TOKEN, line.rstrip().rstrip("\\;").replace("'", '"'))
        for position, token in enumerate(row, 1):
            if token in ")]}" and tokens[-1:] == [","]:
                tokens.pop()
            if token == "(":
                opened.append(len(tokens))
            elif token == ")" and opened:
                start = opened.pop()
                if start and _WRAPPED_UNTIL.get(tokens[start - 1]) == row[position:]:
                    del tokens[start]
                    continue
            if token != ";":
                tokens.append(token)
    return crc32(" ".join(tokens).rstrip(" ,").encode(errors="replace"))
