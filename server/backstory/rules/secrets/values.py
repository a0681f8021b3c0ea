"""Finds secrets that only their surroundings give away: a name, a flag, a header, a URL or a sentence."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

Span = tuple[int, int]

# A quoted value may sit inside JSON, where its quotes are escaped, and may be cut off.
_VALUE = (
    r"(?:[bru]?(?P<quote>\\{0,3}[\"'`])(?:[\"']{2})?(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n])){0,8000}+)"
    r"|(?P<bare>(?:[^\s\"'`\\\x1b]|\\(?![nr\"']))++))"
)
_PASSWORD = r"pass(?:word|wd|phrase|code)?|pwd?"
_KEY = (
    r"secret|token|credentials?|auth|"
    r"(?:api|access|account|app|auth|client|encryption|license|master|private|secret|signing)[_ .-]?key|_key"
)
_NAME = rf"(?P<name>{_PASSWORD}|{_KEY})(?:[_-]?(?:base|value|data|prod|dev|live|test|\d{{1,2}}))?"
_NAME_CLUES = "pass pw secret token credential auth key"

# These words stand where a value would, in code and in prose.
_NOT_VALUES = frozenset(
    """a an and any are as auto bool boolean bytes char default disabled empty enabled error expired false
    field file for from hashed in include incorrect input inherit int integer invalid is missing new nil no
    none not null number object of off omit on option optional or prompt read required same-origin self set
    str string text that the this to true undefined unknown value varchar via when with write wrong yes
    """.split()
)
_PLACEHOLDER = (
    r"\$[{(]|\$[A-Z_]+\d?$|\$[a-z_]+$|\$env:|\{\{|\{[\w.\[\]]*\}|<[A-Za-z_.-]+>?$|<[\w .-]+>"
    r"|%(?:[sv]$|\(|\w+%)|#\{"
    r"|[\W_xX]*$|(?:your|my)[_ -][a-z_ -]+$|\[redacted\]"
)
_EXPRESSION = r"[&*!@$(\[{]*[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*"


class Rule(NamedTuple):
    clues: str
    pattern: str
    is_secret: Callable[[re.Match[str], str], bool]


def secret_values(text: str, lowered: str) -> Iterator[Span]:
    # Every test run prints these, and its hook would wait for the password patterns to compile.
    lowered = lowered.replace("passed", " ").replace("passing", " ")
    for clues, rule in _RULES:
        if any(map(lowered.__contains__, clues)):
            yield from _spans(rule, text)


def _spans(rule: Rule, text: str) -> Iterator[Span]:
    pattern = re.compile(rule.pattern, re.IGNORECASE | re.ASCII)
    position = searched = 0
    while match := pattern.search(text, position):
        start, end = _value_span(match)
        value = text[start:end]
        if not re.match(_PLACEHOLDER, value) and rule.is_secret(match, value):
            yield start, end
            position = max(end, match.end())
        elif searched < 4 * len(text):
            # A harmless value can hold the next assignment, as in `auth=Login(password=...)`.
            position, searched = max(start, match.start() + 1), searched + match.end() - start
        else:
            position = match.end()


def _value_span(match: re.Match[str]) -> Span:
    if _is_quoted(match):
        return match.span("quoted")
    value = match["bare"]
    if match.string[match.start() - 1 : match.start()] != " ":
        # In a query or a connection string the next pair is not part of the value.
        value = re.split(r"[&;,](?=[A-Za-z_]{2,30}=)", value, maxsplit=1)[0]
    if not value.startswith("["):
        value = value.rstrip(".,;)]}")
    return match.start("bare"), match.start("bare") + len(value)


def _is_quoted(match: re.Match[str]) -> bool:
    return match.groupdict().get("quoted") is not None


def _looks_random(value: str, shortest: int) -> bool:
    """Tells whether it is unlike a word, a name or a path."""
    if len(value) < shortest or " " in value or re.match(r"[.~]{0,2}/[a-z_.-]{2,}/[a-z]{2}|\w+://", value):
        return False
    has_digit = re.search(r"\d", value) is not None
    return has_digit or len(re.findall(r"[a-z][A-Z]", value)) > len(value) / 7 or _has_symbol(value)


def _has_symbol(value: str) -> bool:
    return re.search(r"\w[!@#$%^&*+]+\w", value) is not None


def _is_code(value: str) -> bool:
    """Tells whether it is a call, an index, a generic type or an attribute."""
    head = re.match(_EXPRESSION, value)
    if head is None:
        return False
    rest = value[head.end() :]
    is_name = not re.search(r"\d[A-Za-z]|[A-Z]\d", head[0])
    return is_name and (
        rest.startswith(("(", "[", "<", "{", "::")) or (not rest and bool(re.search(r"\.|::|->", value)))
    )


def _repeats_name(value: str) -> bool:
    """Tells whether it is a variable, a label or a message about the secret, such as `new_password`."""
    return not re.search(r"[\d!@#]", value) and bool(re.search("(?i)pass|pwd|secret|token|key|auth", value))


def _is_assigned_secret(match: re.Match[str], value: str) -> bool:
    name, sign = match["name"], match["sign"]
    before = match.string[max(0, match.start() - 60) : match.start()]
    is_short = name.lower() in ("pass", "pw", "pwd", "auth")
    if is_short and before[-1:].isalpha() and name.islower():
        return False  # bypass, oauth
    if value.lower() in _NOT_VALUES or (name.lower() == "pwd" and value.startswith("/")):
        return False
    if (not _is_quoted(match) and _is_code(value)) or match[0].startswith("PASS: "):
        return False
    is_password = re.fullmatch(_PASSWORD, name.lower()) is not None
    if name.lower() == "_key":
        return _looks_random(value, 16) and not re.search(r"(?i)(public|cache|primary|sort)$", before)
    if name.isupper() and sign == "=" and (before[-1:] == "_" or not is_short):
        return len(value) > 3 or not value.isdigit()  # It is an environment variable.
    if is_password and (not is_short or before[-1:] == "_"):
        return _is_password(match, value)
    if is_password:
        return _looks_random(value, 6) and re.search("[A-Za-z]{3}", value) is not None
    if name.lower() not in ("token", "auth") and _is_quoted(match) and " " not in value:
        return len(value) >= 8 and not _repeats_name(value)
    return _looks_random(value, 8) and not re.fullmatch(r"[A-Z_]+\d?|[a-z_]+_[a-z]+\d?", value)


def _is_password(match: re.Match[str], value: str) -> bool:
    if _is_quoted(match):
        return not _repeats_name(value) or re.fullmatch("(?!password$)[a-z-]+", value) is not None
    if _looks_random(value, 4):
        return True
    if match["sign"] == "=":
        return not re.fullmatch(r"(?i)\w*(?:password|passwd|pwd)|.{1,3}", value)
    # A plain word is a value in a settings file, where nothing follows it, and code or prose elsewhere.
    ends_line = match.string[match.end() : match.end() + 1] in ("", "\n", "\r") and value == match["bare"]
    return ends_line and len(value) > 3 and not re.search("(?i)password|passwd|pwd|^[A-Z]\\w+Str$", value)


def _is_stated_secret(match: re.Match[str], value: str) -> bool:
    is_password = re.fullmatch(_PASSWORD, match["name"].lower()) is not None
    if value.lower() in _NOT_VALUES or _is_code(value):
        return False
    if is_password and _is_quoted(match) and match["verb"]:
        return not _repeats_name(value)
    is_term = re.fullmatch(
        r"(?i)(?:base|sha|utf|md|aes|rsa|argon|pbkdf|[hre]s|ed)-?\d+[\w-]*|\d+-[a-z]+", value
    )
    shortest = (6 if is_password else 10) + (0 if match["verb"] else 2)
    return not is_term and _looks_random(value, shortest) and not re.search(r"[=(\[<]\w", value)


def _is_flag_secret(match: re.Match[str], value: str) -> bool:
    return value.lower() not in _NOT_VALUES and not re.fullmatch(r"-.*|[A-Z_]+|flags?|argument", value)


def _is_header_secret(match: re.Match[str], value: str) -> bool:
    return _looks_random(value, 8) or (len(value) >= 20 and value.isalpha())


def _always(match: re.Match[str], value: str) -> bool:
    return True


_SIGN = (
    r"(?:\\{0,3}[\"'])?\]?(?:: ?&?(?:str|string)(?= ?=))?"
    r"(?P<sign>[ \t]{0,40}(?:=>|:=|=(?!=)|:(?!:)|：)[ \t]{0,40})"
)
_ARGUMENTS = r"\b[^\n|;&]{0,200}? "
_RULES = [
    (rule.clues.split(), rule)
    for rule in (
        Rule(_NAME_CLUES, _NAME + _SIGN + _VALUE, _is_assigned_secret),
        Rule(
            "password passphrase passcode secret token key",
            rf"(?<![a-z])(?P<name>pass(?:word|phrase|code)|secret|token|(?:api|access|secret)[_ ]?key)"
            rf"(?: (?:for|of|to|on)(?: [\w.@-]{{1,40}}){{1,4}}?(?= (?:is|was)))?"
            rf"(?P<verb> (?:is|was|to|set to|changed to)(?: now| still)?:?)? {{1,8}}{_VALUE}",
            _is_stated_secret,
        ),
        Rule(
            "-pass -pw -secret -token -key -apikey",
            rf"(?<![\w-])--?(?:[a-z]{{1,20}}-){{0,3}}(?:password|passwd|passphrase|pass|pw|secret|token"
            rf"|(?:api|access|secret)-?key)(?<!no-password)[ =]{_VALUE}",
            _is_flag_secret,
        ),
        Rule("mysql mariadb", rf"(?:mysql|mariadb)[a-z]{{0,8}}{_ARGUMENTS}(?-i:-p){_VALUE}", _always),
        Rule(
            "sshpass login mongo redis-cli",
            rf"(?:(?:sshpass|(?:docker|podman|az|registry) login|mongo[a-z]{{0,8}}){_ARGUMENTS}(?-i:-p)"
            rf"|redis-cli{_ARGUMENTS}-a) ?{_VALUE}",
            _is_flag_secret,
        ),
        Rule(
            "curl",
            r" (?:-u ?|--user[ =])[\"']?[^\s:\"']{0,100}:(?P<bare>[^\s\"']++)",
            lambda match, value: not value.isdigit() or len(value) > 5,
        ),
        Rule("identified", rf"identified (?:with \w{{1,40}} )?by (?=[\"']){_VALUE}", _always),
        Rule("password", rf"(?:with|encrypted|login) password (?=[\"']){_VALUE}", _always),
        Rule("</", rf"<\w{{0,30}}?{_NAME}>(?P<bare>[^<\n]++)</", _always),
        Rule(
            "://",
            r"://[^\s:/\"'<>]{0,100}:(?!\d{1,5}[/?])(?P<bare>[^\s\"<>]{1,300}?)@(?=[\w.\[\]:${}-]*+(?!@))",
            _always,
        ),
        Rule("://", r"://(?P<bare>[\w-]{20,300})@", _is_header_secret),
        Rule(
            "authorization",
            r"authorization\\?[\"']?\]? ?[:=,] ?\\?[\"']?(?:[a-z]{3,10} )?+"
            r"(?P<bare>[\w.~+/=:-]{8,}+)(?![(\[])",
            lambda match, value: not _is_code(value) and not re.fullmatch("(?:[A-Z]?[a-z_]{2,}+)++", value),
        ),
        Rule("bearer", r"\bbearer (?P<bare>[\w.~+/=-]++)", _is_header_secret),
        Rule(
            "cookie:",
            r"cookie: ?(?P<bare>[\w.-]{1,60}=[^\n\"'\\]++)",
            lambda match, value: re.search(r"=[^\s;]{12}", value) is not None,
        ),
    )
]
