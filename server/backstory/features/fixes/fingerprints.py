"""Says when two errors are the same one.

Wording is never compared loosely. The parts that a project chooses (paths, names, numbers) are blanked,
and the rest must be equal: the tool's words, punctuation that it quotes, built-in types and status codes.
"""

import re

from backstory.rules.failures import Failure
from backstory.rules.identity import text_digest

_BLANK = "_"
_BUILT_IN = frozenset(
    """any unknown never void null undefined string number boolean bigint symbol object Promise Array
    None NoneType str int float bool bytes list dict set tuple Decimal datetime coroutine generator
    char double long short unsigned const struct byte rune error nil int32 int64 uint float32 float64
    i8 i16 i32 i64 u8 u16 u32 u64 usize isize f32 f64 String Option Result Vec Box Rc Arc mut
    Copy Clone Debug Display Send Sync Sized Hash Eq Ord PartialEq PartialOrd Iterator Default
    await async let var this super extends implements case default catch finally import export""".split()
)
# After these words comes a name, even if it is spelled like a built-in.
_NAMING_WORDS = r"(?i)(?:name|named|property|attribute|variable|parameter|argument|member|field|reading):? $"
_QUOTED = r"(?<![\w'])'(.*?)'(?!\w)|\"(.*?)\"|`(.*?)[`']|‘(.*?)’|“(.*?)”"
_HINT = r"(?i)[.;,?]? \(?(?:did you mean|perhaps you|maybe you|at line \d).*"

# Here tools print a project's words without quotes, or go on with something incidental.
_SLOTS = (
    r"(?<=^undefined: ).+|(?<=not used: ).+|(?<=^cannot assign to )\S+|(?<=^too many arguments in call to ).+"
    r"|(?<=^not enough arguments in call to ).+|(?<=^cannot use ).+?(?= \()|(?<= in argument to ).+"
    r"|(?<=has no field or method )\w+|(?<=^unknown field )\w+|(?<=^invalid operation: ).+(?= \()"
    r"|^.+?(?= (?:undefined \(type |redeclared |declared and not|\(.*\) is not used))"
    r"|(?:^|(?<=Error: ))[\w$.()]+(?= is not (?:defined|a function|a constructor|iterable))"
    r"|(?<=\btype )\*?[A-Z]\w*|(?<=\bas )\*?[A-Z]\w*(?= value)|(?<= before )(?:['‘].*|numeric constant.*)"
    r"|(?<=\S: )\S+(?=: (?:command )?not found)|(?<=provides package )[^\s;]+|(?<=^package )\S+(?= is not)"
    r"|(?:\w+\.<locals>\.)+|(?<=no such table: ).+|(?<=no such column: ).+|(?<= but )\S+(?= returns \d)"
)
_TOKEN = (
    r"(?P<kept>(?i:\b(?:status(?: code)?|http(?: error)?|errno|exit code|signal|returned error)):? -?\d+"
    r"|\b[45]\d\d(?= [A-Z])|\bE[A-Z]{3,}\b|\b(?:ERR|SIG)[A-Z_]+\b|\b[A-Z]\w*(?:Error|Exception|Warning)\b"
    r"|\.to[A-Z]\w+)"
    r"|(?P<place>[\w.~@:+-]*+[/\\][^\s,;()'\"]*)|(?P<word>[\w$]++(?:(?:\.|::|-(?=\d))[\w$]++)*+(?:\(\))?)"
    r"|(?P<other>[\w.~@:+-]|[=!<>]=|[*&])"
)
_ASSERTION = (
    r"(?:Assertion\w*(?: \[\w+\])?(?:: |$))?(?:assert|expect\(|Expected values|expected .* to )"
    r"|Assertion\w*(?:$|: \S+ != |: \w+ is not (?:true|false))|\S+ failed$|panicked$|Failed: DID NOT RAISE"
)


def fingerprint(failure: Failure) -> str:
    return text_digest(_local_shape(failure) if is_local(failure) else shape(failure.message))


def is_local(failure: Failure) -> bool:
    """Tells whether it means something only in its own test and project, as `assert 3 == 4` does."""
    is_test_log = failure.subject != "" and (failure.path or "").endswith("_test.go")
    return is_test_log or failure.message == failure.subject or bool(re.match(_ASSERTION, failure.message))


def _local_shape(failure: Failure) -> str:
    if not failure.subject:
        return failure.message
    # Runners spell a test's parameters and its class in several ways.
    test = re.sub(r"\[.*", "", failure.subject).replace("::", ".")
    # What follows the first words describes this run's values.
    return " ".join([test, *shape(failure.message.removeprefix("AssertionError: ")).split()[:3]])


def shape(message: str) -> str:
    """Gives the message with all that a project chooses blanked."""
    message = re.sub(_SLOTS, _BLANK, re.sub(_HINT, "", _statement(message[:1000])))
    parts = []
    position = 0
    for quote in re.finditer(_QUOTED, message):
        lead = message[position : quote.start()]
        is_name = re.search(_NAMING_WORDS, lead) is not None
        parts += [*_words(lead), _BLANK if is_name else _quoted(quote[quote.lastindex or 0])]
        position = quote.end()
    text = " ".join([*parts, *_words(message[position:])])
    return re.sub(r"(?<!\S)_(?: (?:and |or )?_(?!\S))+", _BLANK, text)


def _statement(message: str) -> str:
    """Keeps the first line and its elaboration, without the labels that only editors put there."""
    first, *rest = message.strip().split("\n")
    details = [line for line in rest if line[:1].isspace() and not re.match(r"\s*(?:have|want) \(", line)]
    details += [line for line in rest[:1] if line.startswith("expected ") and "expected" not in first]
    return " ".join(" ".join([first, *details]).split())


def _words(text: str) -> list[str]:
    words = []
    for token in re.finditer(_TOKEN, text):
        word = token[0]
        if token["kept"] or word in _BUILT_IN:
            words.append(word)
        elif token["word"] and re.search(r"[\w.]*\.[A-Z]\w*(?:Error|Exception)$", word):
            words.append(word.rpartition(".")[2])
        elif token["place"] or (token["word"] and re.search(r"[\d_$.:(]|[a-z][A-Z]", word)):
            words.append(_BLANK)
        elif token["word"]:
            # One argument or two, it is the same complaint.
            words.append({"were": "was", "are": "is"}.get(word, word.lower().removesuffix("s")))
        elif word in ("==", "!=", "<=", ">=", "*", "&"):
            words.append(word)
    return words


def _quoted(text: str) -> str:
    if re.fullmatch(r"\W*|--[\w-]+|for\.\.\.\w+", text):
        return text
    if not _BUILT_IN.intersection(re.findall(r"\w+", text)) or re.search(r"[{/\\.]|=>", text):
        return "&" + _BLANK if text.startswith("&") else _BLANK
    return re.sub(r"\w+", lambda word: word[0] if word[0] in _BUILT_IN else _BLANK, text.replace(" ", "·"))
