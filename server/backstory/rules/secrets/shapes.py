"""Grades a value by its look alone: the less it is like a word or a name, the less context it needs."""

import re
from functools import lru_cache
from itertools import pairwise

NO_VALUE, WORD, MIXED, ODD, GENERATED = range(5)
"""Examples of each are `$TOKEN`, `swordfish`, `hunter2`, `Tr0ub4dor` and twenty random characters."""

# Each row is a letter, then those that rarely follow it in a word.
_RARE_PAIRS = {
    row[0]: row[1:]
    for row in """ajoqz bfghkqvwxz cbgjqwxz dhjkqwxz ejz fbhjkmnqvwxz gbdjkqwxyz hbcfghjkpqvwxz ihijquwy
    jbcdfghijklmnpqrstvwxyz kbfhjkmqvxyz lhjqrwxz mfghjqrvwxz nxz ojqz pgjmqvxz
    qabcdefghijklmnopqrstvwxyz rhjqxz sjxz tjq uhjkquvwxyz vbcdfhjklnqrstuwxyz
    wbgjkmpqtuvwyz xbdghjkmnoquvwxyz yghjkquxyz zbcdfghjklmnpqrstuvwxyz""".split()
}
# These words stand where a value would, in code and in prose.
_NOT_VALUES = frozenset(
    """a an and any are as auto await bool boolean bytes changed char default disabled empty enabled
    error example expired false field file flag for from hashed hidden in include incorrect input
    inherit int integer invalid is mandatory masked missing never new nil no none not null number
    object of off omit on only option optional or placeholder prompt read redacted required same-
    origin self set str string tbd text that the this to todo true undefined unknown unset value
    varchar via when with write wrong yes""".split()
)
_REFERENCE = (
    r"\$[{(]|\$[A-Z_]+\d?$|\$[a-z_]+(?:[A-Z][a-z]+)*$|\$\d$|\$env:|\{\{|\{%|\{[\w.\[\]]*\}|<[A-Za-z_.-]+>?$"
    r"|<[\w |.-]+>|<[%/?<]|%(?:[sv]$|[A-Za-z]\W%|\(|\w+%$)|#\{|[\W_xX0]*$|\[redacted\]"
    r"|[!:@][a-z_]+$|![A-Z][a-z]+$"
    r"|[a-z][a-z0-9+]*://|//\w|arn:|ENC[(\[]|(?:[.~]{0,2}|\$\w+)/[a-z_.-]{2,}(?:/|$)|[A-Z]:\\"
)
_STAND_IN = (
    r"(?i)(?:^|[^a-z])(?:your|insert|replace|placeholder|redacted|dummy|example)(?:[_ -]|$)|[_ -]here$"
    r"|xxxx|\*\*\*|\.\.\.|…"
)
_TERM = (
    r"(?i)(?:(?:base|sha|utf|md|aes|rsa|argon|pbkdf|[hreps]s|ed|oauth|pkcs|x|v|tls|ssl|u?int|float|iso|rfc|cve"
    r"|secp|chacha|ipv|http|python|win|windows|ubuntu|iphone|android|scram-sha|fido|k|i|s|ec|e)"
    r"[-#v]?\d+[a-z]{0,2}\d{0,4}(?:[-_.]\w+)*"
    r"|(?:u?int|float)\d+array|[\d.,:_-]+(?:[a-z]{1,3}|-[a-z-]+|bits?|days?|chars?)?|\d{4}-\d\d-\d\d.*|0x[\da-f]{1,8}|#[\da-f]{3,8}"
    r"|[\w./@^~-]*[@^~-]v?\d+\.\d[\w.-]*|[\w.+-]+@[a-z\d-]+(?:\.[a-z\d-]+)*\.[a-z]{2,}"
    r"|[\w/-]*#L?\d+(?<![a-z]#\d\d))"
)
_JOINED_WORDS = r"@?(?:[A-Z]?[a-z]+|[A-Z]+)(?:[/+-](?:[A-Z]?[a-z]+|[A-Z]+))+"
_FILE = r"[\w./*@&-]*(?:\w\.[a-z]{2,5}\d?|[a-z]{3}/[a-z_-]{3,}/[\w./-]*)(?::[\d-]+)*"
_DIGEST = r"[0-9a-f]{7,}|[0-9A-F]{16,}|[\w-]*?[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"


@lru_cache(maxsize=4096)
def grade(value: str) -> int:
    if value.lower() in _NOT_VALUES or re.match(_REFERENCE, value) or re.search(_STAND_IN, value):
        return NO_VALUE
    if is_digest(value) and not value.isdigit():
        return GENERATED if len(value) >= 20 else WORD if value.isalpha() else MIXED
    if " " in value or re.fullmatch(_JOINED_WORDS, value) or re.fullmatch(r"0x[\da-fA-F]{40}", value):
        return WORD
    if _is_made_of_words(value):
        return WORD
    has_digit = any(map(str.isdigit, value))
    has_both_cases = value not in (value.lower(), value.upper())
    breaks = sum(map(_is_break, pairwise(value)))
    words = re.findall(r"[A-Z]?[a-z]{3,}", value)
    in_words = sum(len(word) for word in words if not any(map(_is_break, pairwise(word))))
    is_scrambled = has_both_cases and len(value) >= 10 and breaks >= 3 and in_words < 0.45 * len(value)
    is_random = is_scrambled or (breaks >= 3 and breaks >= (0.3 if len(value) >= 20 else 0.34) * len(value))
    if is_random and len(value) >= 20 and not re.search(r"\.[a-z]{2,4}$", value):
        return GENERATED if breaks >= len(value) / 5 or value.isalnum() else MIXED
    if re.fullmatch(_FILE, value) or (re.fullmatch(_TERM, value) and not (is_scrambled and breaks > 4)):
        return WORD
    has_symbol = re.search(r"\w[!@#$%^&*]+\w|\w[!#$%*@]$", value) is not None
    if len(value) >= 8 and (is_random or (has_symbol and has_digit and (has_both_cases or "!" in value))):
        return ODD
    return MIXED if (has_digit or has_symbol) and any(map(str.isalpha, value)) else WORD


def _is_made_of_words(value: str) -> bool:
    """Short words in camel case, and lists of standards, have as many breaks as random text."""
    if "/" in value and all(re.fullmatch(f"{_TERM}|[a-z]+", part) for part in value.split("/")):
        return True
    words = re.findall(r"[A-Z]?[a-z]+|[^/_.-]", value)
    is_spoken = all(len(word) > 1 and re.search("(?i)[aeiouy]", word) for word in words)
    return (
        is_spoken
        and len(value) >= 3.2 * len(words)
        and sum(map(_is_break, pairwise(value))) <= len(words) + 1
    )


def _is_break(pair: tuple[str, str]) -> bool:
    """Words and names seldom switch between digits and letters, start a capital, or hold a rare pair."""
    first, second = pair
    if not (first.isalnum() and second.isalnum()):
        return first in "!@#$%^&*+" and second.isalnum()
    return (
        first.isdigit() != second.isdigit()
        or (first.islower() and second.isupper())
        or second.lower() in _RARE_PAIRS.get(first.lower(), "")
    )


def is_digest(value: str) -> bool:
    """Tells whether it could as well be a commit id, a checksum or a UUID."""
    return re.fullmatch(_DIGEST, value) is not None


def is_chosen(value: str) -> bool:
    """Tells whether it is a password as people make them up: words, then a number."""
    return len(value) >= 8 and bool(re.fullmatch(r"(?:[A-Z]?[a-z]{3,}+[_-]?){1,4}\d{2,}[!@#$%*?]*", value))


def is_term(value: str) -> bool:
    """Tells whether it is an amount, a version, a standard's name, an address or a file."""
    return bool(re.fullmatch(_TERM, value) or re.fullmatch(_FILE, value))


def is_code(value: str) -> bool:
    """Tells whether an unquoted value is a call, an index, a generic type or an attribute."""
    head = re.match(r"[&*!@$(\[{]*[A-Za-z_]\w*(?:(?:[?!]?\.|::|->)[A-Za-z_$]\w*)*", value)
    if head is None or any(grade(name) >= ODD for name in re.findall(r"\w+", head[0])):
        return False
    rest = value[head.end() :]
    if not rest.strip("!?"):
        return bool(re.search(r"\.|::|->|^[&*(\[{]", value)) and not re.search(r"\d\d", value)
    return rest[0] in "([<{:" and (len(rest) < 4 or grade(head[0]) <= WORD or rest[-1] in ")]")
