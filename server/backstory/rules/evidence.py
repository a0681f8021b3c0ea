"""Holds the table of rules that read contexts from events, strongest first."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from backstory.config import Settings
from backstory.formats.text import identifier_parts
from backstory.model import Event, Evidence
from backstory.rules.identity import context_name
from backstory.rules.paths import matches

SAID, BRANCH, FOLDER, ISSUE, FILE_TYPE, KEYWORD, TROUBLE = range(1, 8)
CORE, DEBUGGING = "core", "debugging"
FILE_EVENTS = ("focus", "edit", "file_saved")


class ContextRule(NamedTuple):
    rank: int
    read: Callable[[Event, Settings], Iterable[tuple[str, str]]]
    """Gives each context that the event points to, with the reason in words."""


def _table(**words_by_context: str) -> dict[str, str]:
    return {word: context for context, words in words_by_context.items() for word in words.split()}


_FOLDER_ALIASES = _table(
    authentication="auth authn login oauth",
    testing="test tests __tests__ spec specs e2e testdata fixtures",
    documentation="doc docs",
    database="db migrations",
    ci=".github .circleci .gitlab",
)
# These say how code is filed, not what it is about.
_PLAIN_FOLDERS = frozenset(
    "src source sources lib libs app apps pkg packages internal main java include".split()
)
_FILE_TYPES = {
    "testing": ("*.test.*", "*.spec.*", "test_*.py", "*_test.*", "*_spec.rb", "conftest.py"),
    "documentation": ("*.md", "*.mdx", "*.rst", "*.adoc"),
    "styling": ("*.css", "*.scss", "*.sass", "*.less"),
    "database": ("*.sql", "*.prisma"),
    "deployment": ("dockerfile*", "docker-compose*", "*.tf"),
}
_KEYWORDS = _table(
    authentication="auth authentication login logout jwt oauth sso signin",
    database="database sql postgres postgresql mysql sqlite",
    deployment="deploy deployment kubernetes k8s terraform",
    performance="performance perf latency profiling",
    security="security xss csrf vulnerability",
    payments="payment payments stripe paypal",
)
_NOT_TRACKERS = frozenset(
    "utf sha iso rfc cve cwe pep aes rsa tls ssl http gpt es ecma md crc ipv ansi ieee cp win x base gpl "
    "agpl lgpl bsd mpl apache cc fix bugfix hotfix feat feature release version chore bug patch step phase "
    "part python node java go php ubuntu test wip try".split()
)
_SAYS_SO = (
    r"(?i)(?:^|[.!\n]\s*)(?:(?:ok(?:ay)?|so|now|today|next),? )*"
    r"(?:(?:i|we)(?:['’]m|['’]re| am| are)(?: now| currently| still)? )?"
    r"(?:working on|(?:let['’]?s|(?:i|we)(?:['’]ll| will| want to)) (?:now )?(?:work|focus) on) "
)
_SAYS_DONE = (
    r"(?i)(?:^|[.!\n]\s*)(?:ok(?:ay)?,? )?(?:(?:i|we)(?:['’]m|['’]re| am| are) )?"
    r"(?:all )?(?:done|finished) with "
)
_TOPIC = (
    r"(?:(?:the|a|an|our|my) )?([\w#/-]+(?: [\w#/-]+){0,3}?)"
    r"(?= (?:now|today|next|first|again|for|and|so|but|because|in|with|to|this|which|that)\b"
    r"|\s*[.,;:!\n]|\s*$)"
)
_NO_TOPIC = frozenset("it this that these those them something stuff things everything you what".split())


def finished_context(event: Event, settings: Settings) -> str | None:
    """Gives the X of a prompt's "done with X"."""
    return _topic(_SAYS_DONE, _prompt(event), ("done with", "finished with"), settings)


def only_finishes(prompt: str) -> bool:
    return bool(re.fullmatch(rf"{_SAYS_DONE}{_TOPIC}(?: for (?:now|today))?\W*", prompt))


def _said(event: Event, settings: Settings) -> Iterator[tuple[str, str]]:
    if event.kind == "said":
        yield event.data["context"], "you chose it"
    elif topic := _topic(_SAYS_SO, _prompt(event), ("working on", "work on", "focus on"), settings):
        yield topic, "you said so in a prompt"


def _branch(event: Event, _settings: Settings) -> Iterator[tuple[str, str]]:
    if branch := _entered_branch(event):
        yield branch, f"you are on the branch {branch}"


def _folder(event: Event, settings: Settings) -> Iterator[tuple[str, str]]:
    folders = _file(event).split("/")[:-1]
    aliases = _FOLDER_ALIASES | {name.lower(): alias for name, alias in settings.contexts.aliases.items()}
    if folders and aliases.get(folders[0].lower()) in ("ci", "documentation"):
        folders = folders[:1]  # Their subfolders, such as `workflows` or `img`, are no strands of work.
    for depth in range(len(folders), 0, -1):
        name = folders[depth - 1].lower()
        if name in aliases or not (name in _PLAIN_FOLDERS or name[0] in ".[(" or name.lstrip("v").isdigit()):
            yield aliases.get(name, name), f"you are working in {'/'.join(folders[:depth])}/"
            return
    # Without a context of its own, work here would count for whatever led before.
    if folders and folders[0].lower() in _PLAIN_FOLDERS:
        yield CORE, f"you are working in {'/'.join(folders)}/"


def _issue(event: Event, _settings: Settings) -> Iterator[tuple[str, str]]:
    is_commit = event.kind == "git" and event.data["action"] == "commit"
    subject = event.data.get("message", "").partition("\n")[0] if event.kind == "git" else ""
    text = subject if is_commit else _prompt(event)[:500]
    found = []
    if branch := _entered_branch(event):
        numbered = re.findall(
            r"(?i)(?:^|/|issues?[-_]?|gh-|fix-)(\d{1,6})(?![\d.]|-\d\d\b)(?:[-_]|$)", branch
        )
        found += [("issue", number) for number in numbered]
        found += re.findall(r"(?:^|/)([A-Za-z]{2,10})-(\d{1,6})(?![\d.])(?:[-_/]|$)", branch) * (not found)
    elif "#" in text or "-" in text:
        # "(#123)" at the end of a subject is the pull request that a forge appended.
        found += [("issue", number) for number in re.findall(r"(?<![\w&/:])#([1-9]\d{0,4})\b(?!\)$|;)", text)]
        found += re.findall(r"(?<![\w-])([A-Z]{2,10})-(\d{1,6})\b(?![.-]\d)", text)
    where = f"the branch {branch}" if branch else "a commit" if is_commit else "a prompt"
    for tracker, number in [pair for pair in found if pair[0].lower() not in _NOT_TRACKERS][:2]:
        yield f"{tracker}-{number}", f"{where} refers to it"


def _file_type(event: Event, _settings: Settings) -> Iterator[tuple[str, str]]:
    name = _file(event).rpartition("/")[2]
    for context, globs in _FILE_TYPES.items():
        if name and matches(name, globs):
            yield context, f"you are working on {name}"


def _keyword(event: Event, settings: Settings) -> Iterator[tuple[str, str]]:
    if event.kind == "diagnostics":
        text, where = " ".join(error["message"] for error in event.data["errors"][:5]), "an error"
    else:
        text, where = (_file(event), _file(event)) if _file(event) else (_prompt(event)[:500], "a prompt")
    keywords = _KEYWORDS | {word.lower(): context for word, context in settings.contexts.keywords.items()}
    names = re.findall(r"[^\W_]+", text or "")
    for word in (part for name in names for part in identifier_parts(name, at_digits=False)):
        if word.lower() in keywords:
            yield keywords[word.lower()], f'{where} mentions "{word}"'


def _trouble(event: Event, _settings: Settings) -> Iterator[tuple[str, str]]:
    if "error_lasted" in event.signals:
        yield DEBUGGING, f"an error in {event.path} outlasted a save"
    elif "tests_failed" in event.signals:
        yield DEBUGGING, "the tests are failing"
    elif event.kind == "debug" and event.data["phase"] == "start":
        yield DEBUGGING, "a debug session started"


def register_context_rules() -> list[ContextRule]:
    return [
        ContextRule(SAID, _said),
        ContextRule(BRANCH, _branch),
        ContextRule(FOLDER, _folder),
        ContextRule(ISSUE, _issue),
        ContextRule(FILE_TYPE, _file_type),
        ContextRule(KEYWORD, _keyword),
        ContextRule(TROUBLE, _trouble),
    ]


def read(rule: ContextRule, event: Event, settings: Settings) -> list[Evidence]:
    named = ((context_name(words), reason) for words, reason in rule.read(event, settings))
    return [Evidence(name, rule.rank, str(reason)) for name, reason in named if name]


def changes_branch(event: Event) -> bool:
    return event.kind == "git" and event.data["action"] in ("seen", "checkout")


def _entered_branch(event: Event) -> str:
    if event.kind != "git" or not changes_branch(event) or event.data.get("is_default"):
        return ""
    return event.data["branch"] or ""


def _file(event: Event) -> str:
    return event.path or "" if event.kind in FILE_EVENTS else ""


def _prompt(event: Event) -> str:
    return event.data["text"] if event.kind == "message" and event.data["role"] == "user" else ""


def _topic(opening: str, prompt: str, cues: tuple[str, ...], settings: Settings) -> str | None:
    lowered = prompt[:2000].lower()
    found = any(cue in lowered for cue in cues) and re.search(opening + _TOPIC, prompt[:2000])
    if not found or found[1].split()[0].lower() in _NO_TOPIC:
        return None
    topic = context_name(found[1].replace("#", "issue ")).replace("issue-issue", "issue")
    return (_FOLDER_ALIASES | settings.contexts.aliases).get(topic, topic)
