"""Finds secrets that only their surroundings give away.

There are three ways. The syntax binds a value to a secret's name; a value that looks like no word stands near
such a name; or a place is a secret's by its own syntax, as in a URL. The clearer the tie, the plainer the
value may look.
"""

import re
from collections.abc import Callable, Iterator

from backstory.rules.secrets import shapes
from backstory.rules.secrets.names import NAME_CLUES, mentions, names_a_secret
from backstory.rules.secrets.shapes import GENERATED, MIXED, NO_VALUE, ODD, grade
from backstory.rules.secrets.syntax import Span, Value, bound_values, value_at

_ARGUMENTS = r"\b[^\n|;&]{0,200}? "
_USER_AND = r"[^\s:/\"'<>]{0,100}:"


def secret_values(text: str, lowered: str, held: set[str]) -> Iterator[Span]:
    """`held` has those of `VALUE_CLUES` that the text holds."""
    if "\\" in text or "\x1b" in text:
        # Escaped line ends and colour codes become blanks of the same length.
        text = re.sub(r"\\[nrt]|(?:\x1b|\\u001b)\[[\d;]{0,20}m", _blank, text)
        lowered = text.replace("İ", "i").lower()
        held = set(filter(lowered.__contains__, VALUE_CLUES))
    if names := mentions(text, lowered, held):
        from backstory.rules.secrets.nearby import nearby_values

        position = 0
        for name in names:
            for span in bound_values(text, name) if name.start >= position else ():
                position = span[1]
                yield span
        yield from nearby_values(text, names)
    for clues, pattern, is_secret in _PLACES if held else ():
        if not held.isdisjoint(clues):
            for found in re.finditer(pattern, text):
                is_whole = found.lastindex is not None
                value = (
                    Value(found[1], found.start(1), False, "") if is_whole else value_at(text, found.end())
                )
                if value and grade(value.text[:300]) != NO_VALUE and is_secret(value.text[:300]):
                    yield value.span


def _blank(escape: re.Match[str]) -> str:
    return " \n" if escape[0] == "\\n" else " " * len(escape[0])


def _is_any(value: str) -> bool:
    is_stand_in = value.isupper() and value.replace("_", "").isalpha()
    return value[0] != "-" and not is_stand_in and value not in ("password", "pass", "pwd", "passwd", "token")


def _is_odd(value: str) -> bool:
    return (
        grade(value) >= ODD and not shapes.is_code(value) and not shapes.is_digest(value) and "=" not in value
    )


def _is_odd_password(value: str) -> bool:
    return _is_odd(value) and all(re.search(kind, value) for kind in ("[a-z]", "[A-Z]", r"\d", r"^[^/:.]+$"))


def _is_mixed(value: str) -> bool:
    return grade(value) >= MIXED and len(value) >= 6 and not shapes.is_code(value) and "=" not in value[:-2]


def _is_generated(value: str) -> bool:
    return grade(value) == GENERATED


# Each row has clues, a pattern and a test. The value is the pattern's group, or else what follows it.
_PLACES: list[tuple[tuple[str, ...], str, Callable[[str], bool]]] = [
    (("@",), rf"://{_USER_AND}(?!\d{{1,5}}[/?])([^\s\"<>]{{1,300}}?)@(?=[\w.\[\]:${{}}-]*+(?!@))", _is_any),
    (("@",), r"://([\w-]{20,300})(?::[\w-]{0,20})?@", _is_generated),
    (("@tcp(", "@unix(", "@("), r"\w:([^\s:\"']{1,100})@(?:tcp|unix)?\(", _is_any),
    (("@",), r"\w[:/](?!/)([^\s:/\"'@]{8,100})@[a-z\d/]", _is_odd),
    (("mysql", "mariadb"), rf"(?:mysql|mariadb)[a-z]{{0,8}}{_ARGUMENTS}-p", _is_any),
    (
        ("sshpass", " login", "mongo", "redis-cli"),
        rf"(?:(?:sshpass|(?:docker|podman|az|registry) login|mongo[a-z]{{0,8}}){_ARGUMENTS}-p"
        rf"|redis-cli{_ARGUMENTS}-a) ?",
        _is_any,
    ),
    (
        ("curl", "http"),
        rf" (?:-[uUa] ?|--(?:proxy-)?(?:user|auth)[ =])[\"']?{_USER_AND}(?!//)([^\s\"']++)",
        lambda value: _is_any(value) and (not value.isdigit() or len(value) > 5),
    ),
    (("curl",), r" (?:-u ?|--user[ =])[\"']?([\w-]{20,300}):", _is_generated),
    (
        (" -u",),
        rf" -[uU]{_ARGUMENTS[2:]}-[pPw] ?",
        lambda value: _is_mixed(value) and shapes.is_chosen(value),
    ),
    (
        (" -p", " -w", " -a", " -n", " -k", " -x", " /p"),
        r" (?:-[pPwaANkKX] ?|/[pP][ :])(?=[\"']?[^\s\"']{8})",
        lambda value: _is_odd(value) and not re.search(r"\w[_/-]\w+[_/-]|::", value),
    ),
    (
        (" -p", " /p"),
        r"(?<!mkdir) (?:-[pP] ?|/[pP][ :])",
        lambda value: value[0].isupper() and shapes.is_chosen(value),
    ),
    # This is a line of `.pgpass`: host, port, database, user and password.
    (
        (":543", ":643", ":*:"),
        r"[\w*]:(?:[56]43\d|\*):[\w*-]{1,63}:[\w*.@-]{1,63}:([^\s\"']{4,200}+)",
        lambda value: _is_any(value) and not re.fullmatch(r"[\da-f:/]{1,24}", value),
    ),
    (("identified",), r"(?i)identified (?:with \w{1,40} )?by (?=[\"'])", _is_any),
    (
        ("-stdin", "chpasswd", "sudo -s"),
        r"(?:echo|printf)(?: -n| [\"']?%s[\"']?)? "
        r"(?=[^|\n]{1,300}\|[^|\n]{0,200}(?:-stdin|chpasswd|sudo -S))",
        lambda value: _is_any(value) and "$" not in value[1:-1].partition(":")[2][:1],
    ),
    (("-stdin",), r"-stdin[^<\n]{0,100}<<< ?", _is_any),
    (
        ("authorization",),
        r"(?i)authorization\\?[\"']?\]? ?[:=,] ?\\?[\"']?(?:[a-z]{3,10} )?+([\w.~+/=:-]{8,}+)(?![(\[])",
        lambda value: _is_mixed(value) and not (names_a_secret(value) and grade(value) < ODD),
    ),
    (
        ("bearer ",),
        r"(?i)\bbearer ([\w.~+/=-]{8,}+)",
        lambda value: _is_mixed(value) and not names_a_secret(value),
    ),
    (
        ("cookie", "curl"),
        r"(?:[Cc]ookie: ?|(?:--cookie| -b)[ =][\"']?)((?<=[\"'])[\w.-]{1,60}=[^\n\"'\\]++"
        r"|(?<=: )[\w.-]{1,60}=[^\n\"'\\]++|[\w.-]{1,60}=[^\s\"'\\]++)",
        lambda pairs: any(
            len(each) >= 10 and grade(each) >= MIXED for each in re.findall(r"=([^\s;]+)", pairs)
        ),
    ),
    (("://",), r"/(?:reset|invite|verify|confirm|magic)[a-z-]{0,20}/([\w-]{20,300}+)", _is_odd),
    # A call's last arguments are a user and a password, or a client is made from its key.
    (('")', "')"), r"[\"'], ?[\"']([^\s\"']{10,20})[\"']\)", _is_odd_password),
    (
        ('")', "')"),
        r"\((?:(?<=Client\()|(?<=A[pP][iI]\()|(?<=Bot\()|(?<=init\()|(?<='\)\()|(?<=\"\)\())"
        r"(?:\w{1,30}, ?)?[\"']([\w:.-]{20,300})[\"']",
        lambda value: _is_generated(value) and not (shapes.is_digest(value) and "-" in value),
    ),
    # The first text that a signature or a cipher is made from is its key.
    (
        ("hmac", "cipher", "fernet", "secretkey"),
        r"(?i)(?:hmac|cipher|fernet|secretkey)[\w.:]{0,20}\((?:[\"']?[\w.-]{3,14}[\"']?, ?)?"
        r"(?:\[\]byte\()?(?=b?[\"'])",
        lambda value: grade(value) >= ODD,
    ),
    (("new ",), r"new [A-Z][\w.]{1,40}\([\"']([\w-]{24,300})[\"']", _is_odd),
]
VALUE_CLUES = (*NAME_CLUES, *(clue for clues, _, _ in _PLACES for clue in clues))
