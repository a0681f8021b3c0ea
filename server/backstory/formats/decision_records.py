"""Reads an architecture decision record, as adr-tools, MADR and their many variants write it."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from backstory.formats.documents import Document, Section, join_blocks, parse_document
from backstory.formats.markup import LIST_MARK, heading_key
from backstory.formats.text import one_line
from backstory.formats.times import parse_time

Status = Literal["accepted", "proposed", "rejected", "deprecated", "superseded", "unstated"]

_STATUS_WORDS: dict[Status, str] = {
    "superseded": r"super[sc]eded|replaced|obsoleted? by",
    "rejected": r"rejected|declined|withdrawn|abandoned|cancell?ed|dropped|not accepted|won.?t (?:do|fix)",
    "deprecated": r"deprecated|obsolete|retired|revoked|reverted|reversed|archived|outdated",
    "proposed": r"proposed|proposal|draft|pending|open|review|discuss\w*|on hold|deferred|postponed|wip|rfc",
    "accepted": r"accepted|approved|adopted|decided|implemented|active|done|final|agreed|completed?|amended",
}
_STATUS = re.compile("|".join(rf"\b(?P<{name}>{words})\b" for name, words in _STATUS_WORDS.items()), re.I)
_REPLACED = re.compile(
    r"(?:^|[.;,(—–→]|\s-|\bnow|\bthen|\bbut)\W*(?:super[sc]eded|replaced|obsoleted)\b(?!\s+in part|\s+part)"
    r"(?:[^.;\n]{0,30}?\bby\b\W*?(?P<by>[\[\w].*))?",
    re.I | re.M,
)
_REPLACES = re.compile(r"(?:^|[.;,(—–]|\s-)\W*(?:super[sc]edes|replaces)\b[\s:*_]*(.+)", re.I | re.M)
_LABELS = r"status|state|date|decided|created|last updated|updated|super[sc]eded.by|super[sc]edes|replaces"
_FIELD = re.compile(rf"[\s>|]*(?:{LIST_MARK}\s+)?[*_]*({_LABELS})[*_]*\s*[:|：](?:[*_]+\s)?(.*)", re.I)
_NUMBERED = re.compile(r"(?:adr[\s_:#-]*(\d+)\b|(\d{1,4})[.:](?=\s))[\s.:—–-]*", re.I)
_NUMBERED_FILE = re.compile(r"(?:adr[_-]?)?(?!\d{4}-?\d\d-?\d\d)(\d{1,5})(?:[_. -]|$)", re.I)
_FOLDER = re.compile(r"adrs?|decisions?|(?:architecture.)?decision.(?:records?|log)|architecture.decisions")
_DAY = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?")
_LINK = re.compile(r"\[([^\]]*)\]\(([^)\s]*)[^)]*\)")
_DECISION = ("decision", "decisions", "decision outcome", "the decision", "outcome", "proposed decision")
_CONTEXT = ("context", "context and problem statement", "problem", "problem statement", "background")


class DecisionRecord(NamedTuple):
    title: str
    """It comes without its number."""
    number: int | None
    status: Status
    date: float | None
    superseded_by: str
    """This is the file that the record links to, or else its words for it, such as `ADR-0012`."""
    supersedes: tuple[str, ...]
    decision: str
    context: str
    consequences: str
    line: int

    @property
    def is_in_force(self) -> bool:
        """MADR makes the status optional, and a record without one was decided."""
        return self.status in ("accepted", "unstated")


def parse_record(path: str, text: str) -> DecisionRecord | None:
    """Returns None for any other document, and for a folder's template or index."""
    return record_in(path, parse_document(text))


def record_in(path: str, document: Document) -> DecisionRecord | None:
    file, sections = PurePosixPath(path), document.sections
    if is_template(path) or file.stem.casefold() in ("readme", "index", "toc"):
        return None
    fields = dict(reversed(list(_fields(document))))
    top = next((s for s in sections if s.heading), None)
    has_title = top and _key(top) not in (*_DECISION, *_CONTEXT, "status")
    title = top.heading if top and has_title else str(document.front_matter.get("title") or file.stem)
    numbered, number = _NUMBERED.match(title), number_of(file.name)
    if numbered and number is None:  # Links go by the file, and a copied title may keep another's number.
        number = int(numbered[1] or numbered[2])
    decision, context = _under(sections, _DECISION), _under(sections, _CONTEXT)
    is_filed = any(_FOLDER.fullmatch(part.casefold()) for part in file.parts[-3:-1])
    is_named = bool(numbered and numbered[1]) or file.name.casefold().startswith("adr")
    is_placed = is_named or (is_filed and (number is not None or bool(decision)))
    is_one = sum(_key(section) in _DECISION for section in sections if section.level <= 2) <= 2
    is_one &= sum(_key(section) == "status" for section in sections) <= 1
    is_one &= sum(bool(re.match(r"adr\W*\d", section.heading, re.I)) for section in sections) <= 1 or is_named
    has_shape = decision and context and ("status" in fields or _under(sections, ("decision outcome",)))
    if not (is_one and (has_shape or (is_placed and (decision or "status" in fields)))):
        return None
    said = re.sub(r"~~.*?~~|.*\[ \].*", "", fields.get("status", ""))  # Struck out, or not ticked.
    successor = _reference(fields.get("superseded by", ""))
    replaced = _REPLACED.search(said) or _banner(sections)
    return DecisionRecord(
        title=title[numbered.end() :] or title if numbered else title,
        number=number,
        status="superseded" if successor or replaced else _status(said),
        date=_date(fields, file.name),
        superseded_by=successor or (_reference(replaced["by"] or "") if replaced else ""),
        supersedes=tuple(dict.fromkeys(_predecessors(fields))),
        decision=decision,
        context=context,
        consequences=_under(sections, ("consequences",)),
        line=top.line if top else 1,
    )


def is_template(path: str) -> bool:
    stem = PurePosixPath(path).stem.casefold()
    return bool(re.fullmatch(r"[\W_\dnx]*(?:m?adr|decision)?[\W_\dnx]*template(?:-bare|-minimal)*", stem))


def number_of(reference: str) -> int | None:
    """Reads the number from a record's file name, or from words such as `ADR 12`."""
    name = reference.rpartition("/")[2]
    found = _NUMBERED_FILE.match(name) or re.search(r"(?:\badr[\s_-]*|#)(\d{1,5})\b", name, re.I)
    return int(found[1]) if found else None


def _key(section: Section) -> str:
    return section.key.lstrip("0123456789 ")


def _fields(document: Document) -> Iterator[tuple[str, str]]:
    """Fields stand in front matter, under headings of their own, or in lines or a table at the top."""
    for name, value in document.front_matter.items():
        # YAML's aliases can make a nested value endless when it is spelled out, and no field is nested.
        items = value if isinstance(value, list) else [value]
        if plain := [str(item) for item in items if item and not isinstance(item, list | tuple | dict)]:
            yield _field_name(name), ", ".join(plain)
    for section in document.sections:
        if re.fullmatch(_LABELS, _key(section)) and section.content:
            body = join_blocks(section.content)
            labelled = _FIELD.match(body)
            yield _field_name(_key(section)), body[labelled.start(2) :] if labelled else body
    for index, section in enumerate(document.sections):
        is_at_top = index < 2 and _key(section) not in (*_DECISION, *_CONTEXT)
        is_about_it = is_at_top or _key(section) in ("status", "metadata", "links", "more information")
        lines = join_blocks(section.content).split("\n") if is_about_it else []
        for line in (section.heading, *(list(_columns(lines)) or lines)):
            for part in re.split(r"\s[·•|]\s+(?=[*_]*[\w ]+[*_]*:)|\s(?=\*\*[\w ]+(?::\*\*|\*\*:))", line):
                if found := _FIELD.match(part):
                    yield _field_name(found[1]), found[2].strip(" |\\")


def _columns(lines: list[str]) -> Iterator[str]:
    """Reads a table of one row, whose header holds the labels."""
    rows = [line.strip().strip("|").split("|") for line in lines if line.lstrip().startswith("|")]
    if len(rows) == 3 and len(rows[0]) > 2:
        yield from (f"{label.strip()}: {value}" for label, value in zip(rows[0], rows[2], strict=False))


def _field_name(label: str) -> str:
    name = heading_key(label).replace("superced", "supersed")
    return {"state": "status", "replaces": "supersedes", "supersededby": "superseded by"}.get(name, name)


def _status(said: str) -> Status:
    """Of a history, in lines or with arrows, the last counts."""
    said = re.sub(r"\[[xX]\]", "", _LINK.sub("", said))
    lines = [re.split(r"→|->", line)[-1] for line in said.split("\n")]
    found = [_named(match) for line in lines if (match := _STATUS.match(re.sub(r"^[\W\d_]+", "", line)))]
    found = found or [_named(match) for match in _STATUS.finditer(said)][:1]
    if found and found[-1] == "superseded" and re.search(r"\bpart(?:ly|ially)?\b", said, re.I):
        return "accepted"
    return found[-1] if found else "unstated"


def _named(match: re.Match[str]) -> Status:
    return next(status for status in _STATUS_WORDS if match[status])


def _banner(sections: list[Section]) -> re.Match[str] | None:
    """Finds a line such as `> Superseded by ADR-9`, put above a status that nobody changed."""
    places = [s for i, s in enumerate(sections) if (i == 0 and s.level <= 1) or _key(s) == "links"]
    lines = (line for section in places for block in section.content for line in block.text.split("\n"))
    found = (_REPLACED.match(re.sub(r"(?i)^\W*(?:note\W+)?", "", line)) for line in lines)
    return next((match for match in found if match and _reference(match["by"] or "")), None)


def _reference(words: str) -> str:
    if link := _LINK.search(words):
        return link[2].partition("#")[0] or link[1]
    found = re.search(r"[\w./-]+\.md\b|\bADR[\s_-]*\d+|^\W*\d{1,5}\b(?!-\d)", words, re.I)
    return one_line(found[0].strip(" *_[\"'")) if found else ""


def _predecessors(fields: dict[str, str]) -> Iterator[str]:
    """What a record replaces only in part still holds."""
    for words in (fields.get("supersedes", ""), *_REPLACES.findall(fields.get("status", ""))):
        references = r"\[[^\]]*\]\([^)]*\)|\bADR[\s_-]*\d+(?:[\w-]*\.md)?|[\w./-]+\.md|\b\d{1,5}\b"
        rest = re.sub(rf"{references}|\band\b", "", words, flags=re.I)
        if not re.search(r"\w", rest):
            yield from filter(None, map(_reference, re.findall(references, words, re.I)))


def _date(fields: dict[str, str], name: str) -> float | None:
    labels = ("date", "decided", "created", "status", "last updated", "updated")
    for text in (*(fields.get(label, "") for label in labels), name):
        day = _DAY.search(text) or re.match(r"20\d{6}(?=[_-])", text)
        if text and (at := parse_time(re.sub("[/.]", "-", day[0]) if day else text.strip(" *_"))):
            return at
    return None


def _under(sections: list[Section], keys: tuple[str, ...]) -> str:
    """Returns the first such section with those nested in it, but for its consequences."""
    start = next((index for index, section in enumerate(sections) if _key(section) in keys), None)
    if start is None:
        return ""
    parts = [join_blocks(sections[start].content)]
    for section in sections[start + 1 :]:
        if section.level <= sections[start].level:
            break
        if "consequences" not in map(heading_key, section.headings[len(sections[start].headings) :]):
            parts += [f"**{section.heading.strip('*')}**", join_blocks(section.content)]
    return "\n\n".join(filter(None, parts))
