"""Finds values that look like secrets and stand near a telling word, whatever the syntax or the language."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from backstory.rules.secrets import shapes
from backstory.rules.secrets.names import (
    HINT,
    KEY,
    LOGIN,
    PASSWORD,
    SECRET,
    Mention,
    names_a_secret,
    parts_of,
)
from backstory.rules.secrets.shapes import GENERATED, MIXED, ODD, grade
from backstory.rules.secrets.syntax import Span

_REACH = 120
_MOST_LINES = 3
_CANDIDATE = (
    r"(?a)([\"'`])(?P<quoted>[!#-&(-\[\]-_a-~]{6,300}+)\\{0,3}\1"
    r"|[\w!@#$%^&*+~./?-]{6,}+={0,2}(?![\w=])|[\w!@#$%^&*+~./?-]++"
)
# A value after one of these words identifies something, and is no secret.
_LABELS = frozenset(
    """account arn branch build checksum cid commit container digest etag fingerprint guid hash id ids image
    integrity job kid md nonce pod pub public ref request rev revision rsa run serial sha sid sum tag tenant
    thumbprint trace uid uuid version""".split()
)
_OF_DIGESTS = (
    r"(?i)commit|sha-?\d|\bsha\b|hash|sum\b|digest|fingerprint|revert|merge|cherry|checkout|\bgit |\bfix|uuid"
    r"|keyserver|recv-key|gpg"
)
_GIVES_VALUE = r"(?i)(?:\b(?:value|string|default|data|text|is|keys|fill|type)\W{1,6}|^[\W\d]*)$"


def nearby_values(text: str, names: list[Mention]) -> Iterator[Span]:
    starts, pattern, position = [name.start for name in names], re.compile(_CANDIDATE), 0
    for name in names:
        position = max(position, name.start - 2 * _REACH)
        while position < name.end + _REACH:
            if not (found := pattern.search(text, position)):
                return
            position, word = found.end(), found[0]
            if _is_plain(word):
                continue
            start, end = found.span("quoted" if found["quoted"] else 0)
            value = (
                text[start:end]
                if found["quoted"]
                else text[start:end].rstrip(".?").removeprefix("+").removeprefix("**").removesuffix("**")
            )
            if text[end : end + 1] == "=" or "=" in value[-2:]:
                value = re.sub(r"[&?][a-z_]+$", "", value)  # The next name of a query is no part of it.
            if found["quoted"] and re.search(r"[=:,]\w|\w\(", value) and not _is_one_word(value):
                position = start  # It is read word by word.
            elif not _is_plain(value):
                start = text.index(value, start)
                near = names[bisect_left(starts, start - 2 * _REACH) : bisect_left(starts, end + _REACH)]
                if _is_secret(text, (start, start + len(value)), bool(found["quoted"]), near):
                    yield start, start + len(value)


def _is_plain(word: str) -> bool:
    return len(word) < 6 or (word.isalpha() and word[1:].islower())


def _is_one_word(value: str) -> bool:
    return not re.match(r"[\w.-]*[a-z]{3}[=:(,]|[A-Z_]+=", value) and grade(value) >= ODD


def _is_secret(text: str, span: Span, is_quoted: bool, names: list[Mention]) -> bool:
    start, end = span
    value = text[start:end][:300]
    level = grade(value)
    if level == MIXED and (account := re.fullmatch(r"[a-z]\w*[/%]([^/@]{8,})(?:@[\w.-]+)?", value)):
        value = account[1] if account[1] != account[1].lower() else value  # It is a user with a password.
        level = grade(value)
    if level < ODD and not (level == MIXED and shapes.is_chosen(value) and not names_a_secret(value)):
        return False
    before = text[max(0, start - _REACH) : start].rpartition("\n")[2]
    after = text[end : end + _REACH].partition("\n")[0]
    previous = before[-30:].rstrip("\\\"'`:=># ").rpartition(" ")[2]
    label = parts_of(previous)[-1:] if previous[-1:].isalnum() else []
    if not is_quoted and (after[:1] == "(" or shapes.is_code(value)):
        return False
    if (label and label[0] in _LABELS and not after.startswith(" as")) or re.match(
        r"sha\d+-|AAAA|pk_", value
    ):
        return False
    names = [name for name in names if _reaches(text, name, span, before, after)]
    sort = max((name.sort for name in names if not name.is_about or is_quoted), default=0)
    if shapes.is_digest(value):
        is_next = any(name.sort >= KEY and name.end + 1 == start and not name.is_about for name in names)
        return is_next or _is_secret_digest(value, sort, before, after, "".join(label))
    if level == GENERATED:
        return sort >= (SECRET if re.fullmatch(r"[a-z]+(?:-[a-z\d]{1,12})+", value) else HINT)
    if level == ODD:
        is_name = re.fullmatch(
            r"[a-z\d]+(?:[_./-][a-z\d]+)+|[A-Z\d]+(?:[_.-][A-Z\d]+)+|(?:[A-Z]?[a-z]{2,}+)+", value
        )
        return sort == PASSWORD or (
            not is_name and any(name.sort in (LOGIN, SECRET) for name in names) and sort > 0
        )
    is_called = any(name.sort in (LOGIN, SECRET, PASSWORD) and not name.is_about for name in names)
    return is_called and (value[0].isupper() or (sort == PASSWORD and value.isalnum()))


def _is_secret_digest(value: str, sort: int, before: str, after: str, label: str) -> bool:
    """Commit ids and UUIDs look like keys, so they get the benefit of the doubt."""
    is_listed = not before.strip("*| ") and after[:1] == " " and not after.startswith(" is ")
    if is_listed or re.search(_OF_DIGESTS, before + after):
        return False
    if "-" in value:
        return sort >= KEY and label in ("is", "to", "value", "")
    if len(value) == 40 and before[-1:] not in "\"'":
        return sort >= KEY and label not in (
            "in",
            "at",
            "with",
            "since",
            "from",
            "of",
            "after",
            "before",
            "by",
        )
    return sort >= HINT


def _reaches(text: str, name: Mention, span: Span, before: str, after: str) -> bool:
    """A word reaches along its line, and into the next lines only for a value that has no other name."""
    start, end = span
    if name.end > start and name.start < end:
        return False
    between = text[name.end : start] if name.end <= start else text[end : name.start]
    if len(between) > _REACH or (name.is_about and not re.search(r"[(,]", between)):
        return False
    if "\n" not in between:
        return name.sort > HINT or len(between) < _REACH // 3
    if name.start > start or name.sort < KEY or between.count("\n") > _MOST_LINES:
        return False
    is_last = not re.search(r"\w", after.partition("</")[0])
    return is_last and (
        bool(re.search(_GIVES_VALUE, before)) or before.count(":") >= 4 or name.sort == PASSWORD
    )
