"""Reads the value that the syntax after a name gives it, and judges whether that is a secret."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from backstory.rules.secrets import shapes
from backstory.rules.secrets.names import HINT, KEY, LOGIN, PASSWORD, SECRET, Mention, names_a_secret
from backstory.rules.secrets.shapes import GENERATED, MIXED, NO_VALUE, ODD, grade

Span = tuple[int, int]

_UNBROKEN = 250
# A quoted value may sit inside JSON, where its quotes are escaped, and may be cut off.
_VALUE = (
    r"(?:[bruN@]?(?P<quote>\\{0,3}[\"'`])(?:(?P=quote){2})?(?P<quoted>(?:(?!(?P=quote))(?:\\.|.)){0,8000}+)"
    r"|(?P<bare>(?:[^\s\"'`\\，。；）]|\\(?![\"'])){1,300}+))"
)
_CLOSING = r"(?:\\{0,3}[\"'`])?[\])*]{0,2}"
_TYPE = r"(?:\[\d*\]|\??: ?&?[A-Za-z][\w.<>\[\]?]{1,20}(?= =)| string(?= =)| \{ get;[\w ;]{0,20}\})?"
_SIGN = r"[ \t]{0,40}(?P<sign>=>|<-|[:?]?=(?![=~])|:-|:(?!:)|：)(?:\*\*(?= ))?[ \t]{0,40}"
# Each leads from the end of a name to the start of its value.
_ASSIGNMENT = _CLOSING + _TYPE + _SIGN
_ARGUMENT = r"\\?[\"'`]\s{0,40}, ?\s{0,40}(?:\w{1,12} ?[=:] ?)?(?=\\?[\"'])"
_FALLBACK = _CLOSING + r" ?(?:\|\|=?|\?\?=?|\?:|or|[!=]==?|\| ?default\(|\.(?:unwrap_or|orElse)\() ?(?=[\"'])"
_VALUE_FIELD = (
    r"(?i)(?:(?!\b(?:name|key|variable)\b)[^}]){0,160}?"
    r"(?:\b(?:parameter)?(?:value|default)\\?[\"']? {0,20}[:=] ?|--value[ =]|<(?:string|value)>)"
)
_NAME_FIELD = r"(?i)(?:name|key|variable)\\?[\"']?(?: ?[:=>] ?| )\\?[\"']?[\w/]*$"
_VERB = (
    r"(?i)[^\W\d]{0,3}(?: (?:for|of|to|on)(?: [\w.@-]{1,40}){1,4}?(?= (?:is|was)))?"
    r"(?P<verb>'s| (?:is|was|to|as|set to|changed to"
    r"|--?[a-z-]{1,20}|ist|est|es|é|è|är|er|je|adalah|это|[—–-])(?: now| still)?:?)? +"
)


class Value(NamedTuple):
    text: str
    start: int
    is_quoted: bool
    following: str
    """This is the character after it, which is a line end also at the end of the text."""

    @property
    def span(self) -> Span:
        return self.start, self.start + len(self.text)


def value_at(text: str, position: int) -> Value | None:
    found = re.compile(_VALUE).match(text, position)
    if found is None:
        return None
    if found["bare"] is None:
        return Value(found["quoted"], found.start("quoted"), True, "")
    # The next pair of a query or a connection string is no part of it, nor is a closing tag.
    value = re.split(r"[&;,](?=[A-Za-z_ ]{2,30}=)|;(?=[A-Z][a-z]+$)|</", found["bare"], maxsplit=1)[0]
    value = value if value.startswith("[") else value.rstrip(".,;)]}")
    if (
        len(value) == 300
        and grade(value) == GENERATED
        and (whole := re.compile(r"[^\s\"'`\\]+").match(text, position))
    ):
        value = whole[0]
    end = position + len(value)
    rest = text[end : end + 3].lstrip(" \r")
    return Value(value, position, False, "\n" if rest[:1] in ("", "#") else rest[0])


def bound_values(text: str, name: Mention) -> Iterator[Span]:
    """Yields the secrets that the syntax gives to this name."""
    value = _bound(text, name)
    if value and name.is_about and not (name.sort == PASSWORD and grade(value.text[:300]) == ODD):
        return
    while value:
        yield value.span
        # A plan or a change log gives the new value after the old.
        arrow = re.compile(r"[\"']? (?:->|=>|→) ").match(text, value.span[1])
        value = value_at(text, arrow.end()) if arrow else None
        value = value if value and _is_literal(value) else None


def _bound(text: str, name: Mention) -> Value | None:
    def after(pattern: str) -> tuple[re.Match[str], Value] | None:
        link = re.compile(pattern).match(text, name.end)
        value = link and value_at(text, link.end())
        return (link, value) if link and value and _is_literal(value) else None

    spelled, before = text[name.start : name.end], text[max(0, name.start - 30) : name.start]
    following = text[name.end : name.end + 1]
    if found := after(_ASSIGNMENT):
        link, value = found
        is_setting = link[0] in ("=", ":-") and (spelled.isupper() or spelled[0] == "-")
        is_plain = value.following == "\n" or (link[0] == "=" and value.following not in ",)(")
        is_other = spelled in ("PASS", "PWD", "OLDPWD") and (link["sign"] == ":" or value.text[:1] == "/")
        # The quote may close a text that ends with the sign, as in `grep "password=" src`.
        is_closed = value.text[:1] == " " and before[-1:] == text[link.end()] != following
        if is_other or is_closed:
            return None
        if _is_secret(name, value, spelled, is_literal=value.is_quoted or is_setting or is_plain):
            return value
    if name.sort < KEY:
        return None
    if following == ">" and before[-1:] == "<" and (found := after(r">(?=[^<\n]{1,300}</)")):
        return found[1] if _is_secret(name, found[1], spelled, is_literal=True) else None
    if spelled[0] == "-" and "-no-" not in spelled and (found := after(r" +(?!-)")):
        value = found[1]
        is_last = value.is_quoted or value.following in "\n-|&;"
        return value if _is_secret(name, value, spelled, is_literal=is_last) else None
    if following == "(" and name.is_last and (found := after(r"\((?=\\?[\"'])")):
        return found[1] if _is_secret(name, found[1], spelled, is_literal=False) else None
    is_first_argument = before.rstrip("\\\"'` \n").endswith("(")
    found = (after(_ARGUMENT) if is_first_argument else None) or after(_FALLBACK)
    if not found and re.search(_NAME_FIELD, before):
        found = after(_VALUE_FIELD)
    if found and _is_secret(name, found[1], spelled, is_literal=spelled.isupper()):
        return found[1]
    if following in " '" or following.isalpha():
        found = after(_VERB)
        return found[1] if found and _is_stated(name, found[1], found[0]["verb"], before) else None
    return None


def _is_literal(value: Value) -> bool:
    return grade(value.text[:300]) != NO_VALUE and (value.is_quoted or not shapes.is_code(value.text))


def _is_secret(name: Mention, value: Value, spelled: str, *, is_literal: bool) -> bool:
    """`is_literal` says that a plain word there would be a value, and no variable or start of a sentence."""
    text = value.text[:300]
    level, size = grade(text), len(text)
    if name.sort in (HINT, LOGIN):
        is_direct = name.is_last and (name.sort == HINT or spelled.lower().endswith(("auth", "login")))
        return is_direct and level == GENERATED and not spelled.lower().endswith("session")
    if name.sort == KEY:
        is_typed = value.is_quoted and (_is_typed_password(text) or (level == ODD and text != text.lower()))
        return name.is_last and (level == GENERATED or (level == ODD and spelled.isupper()) or is_typed)
    # No variable has so long a name, and taking the run whole spares judging it again for each name inside.
    if level >= ODD or (size >= _UNBROKEN and name.is_last and not value.is_quoted):
        return True
    is_variable = spelled.isupper() and "_" in spelled
    if text.isdigit():
        return size >= 4 and name.is_last and (name.sort == PASSWORD or size >= 8)
    if shapes.is_term(text) or re.search(r"\w\|\w|^\^|\$\{|\{\{|%[sd]\b|=.*,|\\[dw]", text):
        return False
    is_name = _is_name(text)
    if level == MIXED:
        if name.sort == PASSWORD:
            return not is_name and size >= (4 if is_literal else 6) and (is_literal or name.is_last)
        return (
            size >= 8
            and not (is_name and not is_variable)
            and (is_literal or (text.isalnum() and shapes.is_chosen(text)))
        )
    if not is_literal or size < 4 or not (name.is_last or is_variable):
        return False
    is_short = spelled.lower() in ("pass", "pw", "pwd", "clave", "parola")
    if " " in text:
        return (
            name.sort == PASSWORD
            and not is_short
            and text.islower()
            and text.count(" ") > 1
            and not _is_message(text)
        )
    if is_name:  # A password may well be `secret` or `my-secret-pw`, but `db_pass` is a variable.
        is_data = value.is_quoted or is_variable
        return (
            is_data and bool(re.fullmatch(r"[a-z-]+", text)) and text not in spelled.lower().replace("_", "-")
        )
    if name.sort == SECRET:
        is_clear = is_variable or (value.is_quoted and not re.search(r"(?i)token$|credentials?$", spelled))
        return is_clear and name.is_last and size >= 8 and not text.isupper()
    return not is_short and (value.is_quoted or is_variable or bool(re.fullmatch(r"[a-z-]+", text)))


def _is_typed_password(text: str) -> bool:
    return shapes.is_chosen(text) and text[0].isupper() and not shapes.is_term(text)


def _is_name(text: str) -> bool:
    return names_a_secret(text) and not re.search(r"\d\d|\d[a-z]|[!@#]", text)


def _is_message(text: str) -> bool:
    return names_a_secret(text) or bool(re.search(r"\b(?:is|be|must|not|too|the|to|at|of|a)\b", text))


def _is_stated(name: Mention, value: Value, verb: str | None, before: str) -> bool:
    """Judges the word after a name in a sentence, a command or a file without signs."""
    level = grade(value.text[:300])
    if name.sort != PASSWORD or not name.is_last or (re.search(r"[=(\[<]\w", value.text) and level < ODD):
        return False
    if level >= MIXED:
        is_name = _is_name(value.text)
        is_clear = bool(verb) or value.is_quoted or value.following == "\n"
        return level >= ODD or (
            is_clear and len(value.text) >= 6 and not is_name and not shapes.is_digest(value.text)
        )
    is_given = verb in (" is", " was", "'s") or before.lower().endswith(("with ", "encrypted ", "login "))
    return value.is_quoted and is_given and not names_a_secret(value.text) and not shapes.is_term(value.text)
