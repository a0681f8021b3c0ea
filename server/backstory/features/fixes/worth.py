"""Tells a fix that someone would look up again from a mended slip, and from giving up."""

import re
from collections import Counter
from collections.abc import Sequence

from backstory.formats.diffs import Replacement
from backstory.rules.failures import Failure

# The parser could not read the code, and its message says all that there is to know.
_UNREADABLE = r"""(?ix) \b(?:Indentation|Tab)Error\b | \b(?:syntax|parsing|parse)[ -]error\b | invalid.syntax
    | SyntaxError: \s (?:expected|unexpected\s(?!token\s'?(?:export|<))|missing|unmatched|closing)
    | \bunterminated\b | \bunclosed\b | (?:never|not)\sclosed | unexpected\s(?:EOF|end\sof|indent|keyword\sor)
    | ^(?:[\w\s,-]{1,50}|'[^']{1,9}'(?:\sor\s'[^']{1,9}')?)\sexpected\.?$ | ^missing\s(?:terminating|',')
    | ^expected\s(?:an?\s)?(?:expression|identifier|statement|declaration|operand|indented|one\sof)
    | ^expected\s['"`‘]?[^\w\s'"`]{1,2}['"`’]?(?:[,\s]|$) | ^unexpected\stoken(?!\s'?(?:export|<))"""
# What is unused is deleted or used, and what is badly laid out is run through the formatter.
_HOUSEKEEPING = r"""(?ix) \b(?:never|not)\s(?:used|read|accessed)\b | \bunused\b | prettier/prettier
    | line\stoo\slong | trailing\s(?:whitespace|spaces) | un-?sorted | not\sproperly\sformatted"""
_SUGGESTION = (
    r"(?i)(?:did you mean|perhaps you meant|maybe you meant|similar name[^`'\"]*):? ?[`'\"‘]*([\w$.]+)"
)
_NOT_KNOWN = r"""(?ix) cannot\sfind | not\s(?:defined|found|declared|a\sfunction) | undefined
    | undeclared | unknown | does\snot\sexist | unresolved
    | \bno\s(?:attribute|member|field|method|module|exported) | cannot\simport"""
_TEST_FILE = r"(?i)(?:^|/)(?:tests?|__tests__|specs?)/|(?:^|/)test_[^/]*$|[._-](?:test|spec)\.\w+$"
_CHECK = r"\bassert|\bexpect\(|\b(?:def|func|fn) [tT]est|\b(?:it|test)\(|\bt\.(?:Error|Fatal)|\brequire\.\w"
_SILENCING = r"""(?x) @ts-(?:ignore|nocheck|expect-error) | eslint-disable | type:\s?ignore | \bnoqa\b
    | nolint | \bmark\.(?:skip|xfail)\b | \.(?:[sS]kip|todo)\( | @(?:unittest\.)?skip\b
    | \#\[ignore | \bx(?:it|describe)\("""
_COMMENT = r"\s*(?://|/\*|#(?:\s|$))"
_FIRST_LETTERS = 3
_REWRITTEN_WORDS = 20
_REWRITTEN_LINES = 4


def is_worth_keeping(failure: Failure, hunks: Sequence[Replacement]) -> bool:
    message = failure.message.strip().partition("\n")[0]
    removed, added = _lines(hunks)
    old, new = Counter(_words(removed)), Counter(_words(added))
    return not (
        re.search(_UNREADABLE, message)
        or re.search(_HOUSEKEEPING, failure.text)
        or _is_respelling(failure, list(old - new), list(new - old))
        or _gives_up(hunks, removed, added)
        or is_rewrite(hunks)
    )


def _lines(hunks: Sequence[Replacement]) -> tuple[list[str], list[str]]:
    removed = [line for hunk in hunks for line in hunk.removed if line.strip()]
    return removed, [line for hunk in hunks for line in hunk.added if line.strip()]


def _words(lines: Sequence[str]) -> list[str]:
    return re.findall(r"[\w$]+", "\n".join(line for line in lines if not re.match(_COMMENT, line)))


def _is_respelling(failure: Failure, dropped: list[str], brought: list[str]) -> bool:
    """A name was unfinished or misspelt, or the tool itself said which was meant."""
    suggested = re.search(_SUGGESTION, failure.message)
    if suggested and dropped and suggested[1].rstrip(".").rpartition(".")[2] in brought:
        return True
    if re.search(r"module \S+ has no attribute", failure.message):
        return False  # A library renamed it, as Python would have pointed out a slip.
    unknown = set(dropped) & set(_words([failure.message])) if re.search(_NOT_KNOWN, failure.message) else ()
    is_given_up = any(len(wrong) <= _FIRST_LETTERS and f"'{wrong}'" in failure.message for wrong in unknown)
    return is_given_up or any(
        _is_slip_for(wrong.lower(), right.lower()) for wrong in unknown for right in brought
    )


def _is_slip_for(wrong: str, right: str) -> bool:
    from difflib import SequenceMatcher

    is_shuffled = sorted(wrong) == sorted(right)
    return right.startswith(wrong) or is_shuffled or SequenceMatcher(None, wrong, right).ratio() >= 0.8


def _gives_up(hunks: Sequence[Replacement], removed: Sequence[str], added: Sequence[str]) -> bool:
    """The check was deleted, skipped or silenced, or the code that failed was commented out."""
    code = [line for line in added if not re.match(_COMMENT, line)]
    in_tests = all(re.search(_TEST_FILE, hunk.path) for hunk in hunks)
    return (
        _count(_SILENCING, added) > _count(_SILENCING, removed)
        or (in_tests and _count(_CHECK, code) < _count(_CHECK, removed))
        or (not code and (len(removed) >= _REWRITTEN_LINES or _count(_CHECK, removed) > 0))
        or (not code and any(line.strip() in comment for line in removed for comment in added))
    )


def _count(pattern: str, lines: Sequence[str]) -> int:
    return sum(re.search(pattern, line) is not None for line in lines)


def is_rewrite(hunks: Sequence[Replacement]) -> bool:
    """The code that had the error is gone, so the diff does not show what was wrong with it."""
    removed, added = _lines(hunks)
    old, new = Counter(_words(removed)), Counter(_words(added))
    changed = (old - new).total() + (new - old).total()
    return len(removed) >= _REWRITTEN_LINES and changed >= _REWRITTEN_WORDS
