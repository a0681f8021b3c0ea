"""Architecture decision records: one note each, with its status and its own date."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import PurePosixPath

from backstory.features.imports.readers import sections
from backstory.features.imports.readers.entries import Parsed, Source, SourceEntry
from backstory.formats.decision_records import DecisionRecord, number_of, record_in
from backstory.formats.documents import Document, join_blocks
from backstory.formats.text import cut_end
from backstory.formats.times import day

FORMAT = "decision-record"

_DECISION_CHARACTERS, _OTHER_CHARACTERS = 2500, 1000
_STATUS_WORDING = {"proposed": "proposed, not decided", "unstated": ""}
_ENDED = ("rejected", "deprecated", "superseded")

Found = tuple[Source, DecisionRecord]


def split(source: Source, document: Document) -> tuple[list[DecisionRecord], Document]:
    """Returns the file's one record, or those of a log that holds several, and what is left of it."""
    parts = document.sections
    starts = [at for at, section in enumerate(parts) if re.match(r"(?i)\W*adr\W*\d", section.heading)]
    starts = [at for at in starts if parts[at].level == parts[starts[0]].level]
    if len(starts) > 1:
        records, rest = [], parts[: starts[0]]
        for start, stop in pairwise([*starts, len(parts)]):
            end = next((at for at in range(start + 1, stop) if parts[at].level <= parts[start].level), stop)
            if record := record_in("log.md", Document({}, parts[start:end], [])):
                records.append(_with_a_body(record, Document({}, parts[start:end], [])))
            rest += parts[end if record else start : stop]
        return records, document._replace(sections=rest)
    record = record_in(source.path, document)
    return ([_with_a_body(record, document)], Document({}, [], [])) if record else ([], document)


def _with_a_body(record: DecisionRecord, document: Document) -> DecisionRecord:
    """Where no heading says which part is the decision, all of it is kept."""
    if record.decision:
        return record
    told = (each for each in document.sections if each.content and each.key not in ("status", "date"))
    parts = (
        sections.under(each.headings[-1:] * (each.line != record.line), join_blocks(each.content))
        for each in told
    )
    return record._replace(decision="\n\n".join(parts), context="", consequences="")


def parse(found: Sequence[Found]) -> Parsed:
    successors = dict(_successors(found))
    for source, record in found:
        if record.status != "rejected" and (newer := successors.get((source.path, record.line))):
            record = record._replace(status="superseded", superseded_by=record.superseded_by or newer)
        yield _entry(source, record)


def _successors(found: Sequence[Found]) -> Iterator[tuple[tuple[str, int], str]]:
    """Often only the newer record says that it replaces the older one."""
    for source, record in found:
        for reference in record.supersedes if record.is_in_force or record.status == "superseded" else ():
            beside = [each for each in found if each[0].beside("") == source.beside("") and each[1] != record]
            named = [each for each in beside if each[0].name == PurePosixPath(reference).name.casefold()]
            numbered = [each for each in beside if each[1].number == number_of(reference) is not None]
            if len(older := named or numbered) == 1:
                yield (older[0][0].path, older[0][1].line), _name(record)


def _name(record: DecisionRecord) -> str:
    return "Decision record" if record.number is None else f"ADR {record.number}"


def _entry(source: Source, record: DecisionRecord) -> SourceEntry:
    status = _STATUS_WORDING.get(record.status, record.status)
    if record.superseded_by:
        number = number_of(record.superseded_by)
        status += f" by {record.superseded_by if number is None else f'ADR {number}'}"
    facts = ", ".join(filter(None, [status, day(record.date) if record.date else ""]))
    parts = [
        f"{_name(record)}: {record.title}" + (f" ({facts})" if facts else ""),
        cut_end(record.decision, _DECISION_CHARACTERS),
        record.context and f"Context: {cut_end(record.context, _OTHER_CHARACTERS)}",
        record.consequences and f"Consequences: {cut_end(record.consequences, _OTHER_CHARACTERS)}",
    ]
    entry = source.note(
        "\n\n".join(filter(None, parts)),
        record.line,
        _name(record),
        kind="decision",
        created=record.date or 0.0,
        status="superseded" if record.status in _ENDED else "current",
    )
    return entry._replace(format=FORMAT)
