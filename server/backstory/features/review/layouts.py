"""Lays a review out for a terminal, a pull request, GitHub's annotations and code scanning."""

import json
from collections import Counter
from urllib.parse import quote

from backstory.config import TEAM_FILE
from backstory.features.review.findings import FAILING, TYPES, Finding, FindingType, Review
from backstory.formats import markdown
from backstory.formats.text import cut_end, one_line, plural
from backstory.model import CRITICAL_MARK, Json

_MEANINGS: dict[FindingType, str] = {
    "broken": "An added line breaks a rule",
    "changed": "The code of a note was edited",
    "gone": "The code of a note was removed",
    "reverted": "Code that was reverted is added again",
    "outdated": "Instructions or a note name something that was removed",
    "companion": "A file that nearly always changes with these did not",
    "applies": "A note applies to a changed path",
}
_LONGEST_NOTE = 1000
# GitHub refuses a comment of more than 65,536 characters.
_LONGEST_PAGE = 60_000
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def summary(review: Review) -> str:
    counts = Counter(finding["type"] for finding in review["findings"])
    told = ", ".join(f"{counts[kind]} {kind}" for kind in TYPES if counts[kind]) or "no findings"
    return f"Reviewed {plural(review['files'], 'file')} in {review['reviewed']}: {told}."


def advice(review: Review) -> str:
    stale = [f["note"] for f in review["findings"] if f["type"] in ("changed", "gone") and "note" in f]
    if not stale:
        return ""
    settle = "If a note still holds, run `backstory confirm ID` (or `attach`); if not, `backstory edit ID`."
    share = f" For a team note, then run `backstory promote ID --to {TEAM_FILE}` and commit that file."
    return settle + share * any(note["source"] == "team" for note in stale)


def note_line(finding: Finding) -> str:
    if "note" not in finding:
        return ""
    note = finding["note"]
    return f"{f'{CRITICAL_MARK} ' * note['critical']}{cut_end(note['text'], _LONGEST_NOTE)} ({note['id']})"


def level(finding: Finding) -> str:
    if finding["type"] in FAILING:
        return "error"
    return "note" if finding["type"] in ("applies", "companion") else "warning"


def as_markdown(review: Review) -> str:
    parts, size = ["## Review against memory", markdown.escape(summary(review))], 0
    for count, finding in enumerate(review["findings"]):
        place = markdown.code(f"{finding['path']}:{finding['line']}")
        lines = [f"### {finding['type'].capitalize()}: {place}", _prose(finding["message"])]
        if note := note_line(finding):
            lines.append("> " + _prose(note).replace("\n", "\n> "))
        if finding["hunk"]:
            lines.append(markdown.fenced(finding["hunk"], "diff"))
        if (size := size + sum(len(line) + 2 for line in lines)) > _LONGEST_PAGE:
            parts.append(f"{len(review['findings']) - count} more are left out: run `backstory review`.")
            break
        parts += lines
    return "\n\n".join(filter(None, [*parts, advice(review)])) + "\n"


def _prose(text: str) -> str:
    """Code stays code. The rest can make no link or image, and mentions nobody."""
    pieces = text.split("`")
    if len(pieces) % 2 == 0 or not all(piece.strip() and "\n" not in piece for piece in pieces[1::2]):
        pieces = [text]
    if not all(pieces[2:-1:2]):
        pieces = [text]  # Two spans side by side would run into one.
    return "".join(
        markdown.code(piece) if at % 2 else _plain(piece, is_first=not at) for at, piece in enumerate(pieces)
    )


def _plain(text: str, *, is_first: bool) -> str:
    escaped = markdown.escape(text) if is_first else markdown.escape(f"x{text}")[1:]
    return escaped.replace("@", "@\u200b")


def _said(finding: Finding) -> str:
    return "\n".join(filter(None, (finding["message"], note_line(finding))))


def as_annotations(review: Review) -> str:
    def data(text: str) -> str:
        return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    def value(text: str) -> str:
        return data(text).replace(":", "%3A").replace(",", "%2C")

    lines = [
        f"::{level(each).replace('note', 'notice')} file={value(each['path'])},line={each['line']},"
        f"title={value('Backstory: ' + each['type'])}::{data(_said(each))}"
        for each in review["findings"]
    ]
    return "\n".join([*lines, one_line(summary(review))])


def as_sarif(review: Review, version: str) -> str:
    rules = [{"id": kind, "shortDescription": {"text": _MEANINGS[kind]}} for kind in TYPES]
    run = {
        "tool": {"driver": {"name": "Backstory", "version": version, "rules": rules}},
        "results": list(map(_result, review["findings"])),
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _result(finding: Finding) -> Json:
    place = {
        "artifactLocation": {"uri": quote(finding["path"]), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": finding["line"]},
    }
    # In SARIF's plain text, square brackets can make a link.
    text = _said(finding).replace("](", "] (")
    return {
        "ruleId": finding["type"],
        "ruleIndex": TYPES.index(finding["type"]),
        "level": level(finding),
        "message": {"text": text},
        "locations": [{"physicalLocation": place}],
    }
