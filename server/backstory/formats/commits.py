"""Holds a commit, and tells what its message says: its prose, what it refers to and what it reverts."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

_TRAILER = re.compile(r"(?i)(?:[\w-]+-(?:by|id|on|to)|cc|entire-[\w-]+|[\w-]+-session): .*")
_BOILERPLATE = re.compile(
    r"\W*Generated with \[?\w+.*|-{5,}|\(cherry picked from commit \w+\)|# Conflicts:|#\t.*"
)
_BOT = re.compile(r"(?i)\[bot\]|\bbot$|^(?:dependabot|renovate|greenkeeper|github.actions|pre-commit-ci)")
_VERSION = r"v?\d+\.\d+[\w.+-]*"
_BUMP = re.compile(
    rf"""(?ix) (?:\w+(?:\([^)]*\))?:\s*)? \W* (?:
        (?:(?:prepare|start|release|version|bumps?|updates?|the|to|for|new)\s+)* {_VERSION} (?:\s+release)?
      | (?:bumps?|updates?|upgrades?) \s .* (?:\bto\s+{_VERSION}.*)
      | (?:bumps?|updates?|upgrades?) \s (?:the\s|dev\s)? (?:version|dependenc(?:y|ies)|deps|requirements)
      | (?:release|version\spackages|lock\sfile\smaintenance)
    ) \.? (?:\s*\(\#\d+\))? (?:\s*\[skip.ci\])?"""
)
_FORMATTERS = (
    r"prettiers?|black|isort|pyupgrade|ruff|gofmt|gofumpt|goimports|rustfmt|clang.format|dprint|biome|yapf"
    r"|autopep8|rubocop|eslint|flake8|clippy|spotless|ktlint|swiftformat|pre.commit|pep ?8"
)
_PREFIX = r"^(?:\w+(?:\([^)]*\))?:)? \W*"
_RESTYLES = re.compile(
    rf"""(?ix) ^style(?:\([^)]*\))?: (?!.*\b(?:css|colou?r|margin|padding|button|font|layout|ui)\b)
    | {_PREFIX} (?:(?:re-?)?(?:run|ran|apply|applied|fix)\w*\s)? (?:code\s|cargo\s|go\s)?
      (?:{_FORMATTERS}|(?:re-?|auto-?)?format(?:ting)?|fmt|lint(?:s|ing)?|whitespace|style)
      (?:\s(?:the|all|code|files|fixes|issues|errors|with|using|{_FORMATTERS}))* \.? (?:\s\(\#\d+\))? $"""
)
_MAY_RESTYLE = re.compile(
    rf"""(?ix) {_PREFIX} format\b | \b (?:{_FORMATTERS} | re-?format\w* | formatt(?:ing|er|ed) | fmt
    | lint(?:s|ing|er)? | whitespace | line.(?:endings|length|width) | (?:re-?)?indent\w* | cod(?:e|ing).style
    | cosmetic\w* | f-strings | (?:sort|order|organi[sz])\w*\s(?:the\s)?imports | import\s(?:order|sort)\w*
    ) \b"""
)
_HOUSEKEEPING = re.compile(
    r"""(?ix) ^(?:refactor|chore|tests?|docs?|style|perf)\b
    | \b (?:refactor\w* | clean(?:ed|s|ing)?.?ups? | tid(?:y|ied)
    | renam(?:e[ds]?|ing) | mov(?:e[ds]?|ing) | split | simplif\w+ | reorgani[sz]\w+ | restructur\w+ | typos?
    | typing | type.(?:hint|annotation|check)\w* | mypy | wip | work.in.progress | tweak\w* | misc
    | (?:initial|first).(?:commit|import|version|pass|draft) | (?:more|units?|add\w*).tests
    | optimi[sz]\w+ | lint\w* | codes?.style | extract\w*) \b"""
)
_WIDE = 8
_PLAIN_MERGE = re.compile(r"Merge (?:pull request|(?:remote.tracking )?branch|tag|commit|\S+ into) .*")
_REFERENCE = re.compile(
    r"https?://[\w.-]+/[\w./-]+/(?:issues|pull|merge_requests)/\d+|(?:\b[\w.-]+/[\w.-]+|(?<![\w&]))#\d{1,6}\b"
    r"|\b(?!(?:UTF|SHA|ISO|RFC|PEP|AES|RSA|HTTP|TLS|CP|ES|GPT|ECMA|BSD|GPL)-)[A-Z]{2,10}-\d{1,6}(?:-\d+)?\b"
)
_REVERTED_HASH = re.compile(r"(?i)\brevert(?:s|ed|ing)?\b[^\n.]{0,40}?\b([0-9a-f]{7,64})\b")
_REVERTED_SUBJECT = re.compile(r'(?i)(?:revert:? |reapply )"(.+)"(?: \(#\d+\))*|revert: (.+?)(?: \(#\d+\))?')
_REVERTED_REQUEST = re.compile(r"(?im)^(?:\w+(?:\([^)]*\))?: )?reverts?:? (?:PR )?(?:[\w.-]+/[\w.-]+)?(#\d+)")


class Commit(NamedTuple):
    hash: str
    at: float
    """This is when it was written. A rebase leaves that alone."""
    committed: float
    author: str
    message: str
    changes: Mapping[str, str]
    """This maps each path to its blobs, the parents' first. Of a merge it holds only what the merge made."""
    reverted_by: str | None = None

    @property
    def files(self) -> list[str]:
        return list(self.changes)

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def prose(self) -> str:
        return prose_of(self.message)

    @property
    def is_routine(self) -> bool:
        """A bot's commit, a version bump and a merge that git worded explain nothing."""
        subject = self.subject[:300]
        return bool(_BOT.search(self.author) or _BUMP.fullmatch(subject) or _PLAIN_MERGE.fullmatch(subject))

    @property
    def is_cosmetic(self) -> bool:
        """It says that it only restyles code. Words that can also name a feature count in a wide commit."""
        subject = self.subject[:300]
        is_wide = len(self.changes) >= _WIDE and not re.match(r"feat\b", subject)
        return bool(_RESTYLES.search(subject) or (is_wide and _MAY_RESTYLE.search(subject)))

    @property
    def is_housekeeping(self) -> bool:
        """It says that it tidies or only begins, so what the code is for is told elsewhere, if at all."""
        return not re.match(r"(?i)fix|feat", self.subject) and bool(_HOUSEKEEPING.search(self.subject[:300]))

    def blobs(self, path: str) -> tuple[list[str], str | None]:
        """Gives the file's blobs before, and its blob after, which is None if the file was deleted."""
        *before, after = (blob if blob.strip("0") else None for blob in self.changes[path].split())
        return [blob for blob in before if blob], after


def prose_of(message: str) -> str:
    """Gives the message without its trailers and signatures."""
    subject, *body = message.split("\n")
    if not body:
        return subject.strip()
    kept = [line for line in body if not (_TRAILER.fullmatch(line) or _BOILERPLATE.fullmatch(line))]
    return re.sub(r"\n{3,}", "\n\n", "\n".join([subject, *kept])).strip()


def references(message: str) -> list[str]:
    """Lists the issues and pull requests that a message names."""
    return list(dict.fromkeys(_REFERENCE.findall(message)))


def may_revert(message: str) -> bool:
    return "revert" in message.lower() or message.startswith("Reapply")


def reverts_among(commits: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Maps each reverted commit to its revert, given hashes and messages with the newest first.

    A commit whose revert was itself reverted stands again, and is left out.
    """
    reverted: dict[str, str] = {}
    by_hash: dict[str, tuple[str, str]] = {}
    by_words: dict[str, str] = {}
    for commit, message in commits:
        subject = message.partition("\n")[0]
        named, revert = by_hash.get(commit[:7], ("", ""))
        if named and commit.startswith(named):
            reverted[commit] = revert
        elif by_words and (key := next(filter(by_words.__contains__, _names_of(subject)), None)):
            reverted[commit] = by_words[key]
        if commit in reverted:
            by_words = {key: by for key, by in by_words.items() if by != reverted[commit]}
        elif may_revert(message) and not re.search(r"(?i)\bpartial(?:ly)? revert|reverts? parts? ", message):
            by_hash |= {name[:7]: (name, commit) for name in _REVERTED_HASH.findall(message)}
            # A squash or a rebase gives the reverted commit another hash than the one that is named.
            if quoted := _REVERTED_SUBJECT.fullmatch(subject):
                by_words[quoted[1] or quoted[2]] = commit
            by_words |= dict.fromkeys(_REVERTED_REQUEST.findall(message), commit)
    return reverted


def _names_of(subject: str) -> list[str]:
    request = re.fullmatch(r"(.*) \((#\d+)\)|(Merge) pull request (#\d+) .*", subject)
    return [subject, *filter(None, request.groups())] if request else [subject]
