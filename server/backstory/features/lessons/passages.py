"""Cuts what was said into passages that could be quoted alone: whole sentences, without the chatter."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from backstory.formats import markup
from backstory.formats.injected import without_injected
from backstory.formats.prose import sentences
from backstory.formats.text import split_lines

GAP = "…"
_LONGEST = 600
_ENOUGH = 300
_SHORTEST = 70
_BARE_HEADING = 20
_LONGEST_CODE = 140
_LONGEST_LINE = 2000
ITEM = rf"\s*{markup.LIST_MARK}\s+"
_BREAK = r"\s*(?:[|>⏺⎿❯<]|[-=_*─]{3,}\s*$|`?★|`?─)"
_CHATTER = re.compile(
    r"""(?ix) (?:(?:now|so|first|next|but|ok(?:ay)?|actually|then|wait),?\s)*
      (?:let\sme|let's\s(?:check|see|look|try|verify|run|test)|I'll|I\swill|I\sneed\sto\s(?:check|see|look|find)
      |want\sme|would\syou\slike|do\syou\swant|should\sI|shall\sI)\b.* | .*\?
    | (?:(?:ah+|oh|ok(?:ay)?|yes|yeah|right|now|wait|hmm+|interesting|perfect|excellent|done|exactly|got\sit
      |there\sit\sis|found\s(?:it|(?:the|a)(?:\s\w+){1,2})|(?:good|great|nice|excellent|fair)(?:\s\w+)?|I\ssee(?:\sit)?
      |you're\s(?:absolutely\s)?right|(?:I\s)?(?:can\s)?(?:see|found|understand|have)\sthe(?:\s\w+){1,2}
      |(?:that|here)'s\sthe\s\w+|I\ssee\swhat's\s\w+
      |(?:all\s)?(?:sorry|pushed|fixed|committed|updated|confirmed|correct|agreed|and|good)|that\smakes\ssense
      |the\s(?:\w+\s){1,2}is\s(?:clear|real)(?:\snow)?|(?:now\s)?I\sunderstand)\b[\s,.!:—-]*)+"""
)
_LEAD_IN = (
    r"(?i)^(?:(?:ah|oh|ok(?:ay)?|yes|yeah|right|wait|hmm+|confirmed|exactly|I see|got it|found it|but|also"
    r"|(?:good|great|fair)(?: \w+)?|you're (?:absolutely )?right)(?:[,!]| [—-]) +|(?:so|and|but) )+"
)
_REMEDY = r"(?i)(?:the )?(?:fix|solution)\b"
_GOES_ON = (
    r"(?i)(?:the )?(?:fix|solution|reason|result)\b|(?:this|that|so|but|which|however|because|when|it)\b"
)


class Passage(NamedTuple):
    text: str
    first: int
    last: int
    """It runs from the first to the last of these lines."""
    heading: str
    """It stands under this heading."""
    before: str
    """This chatter led up to it, as in "Found it."."""
    after: str
    is_item: bool


class _Line(NamedTuple):
    row: int
    kind: str
    text: str
    opens: bool = False
    before: str = ""
    after: str = ""


def passages_of(text: str) -> Iterator[Passage]:
    """They overlap, since each paragraph and each item of a list starts one."""
    lines, heading = list(_lines(text)), ""
    for start, line in enumerate(lines):
        if line.kind == "heading":
            heading = line.text
        if not (line.opens and line.text) or line.kind not in ("prose", "item"):
            continue
        taken = _run_from(lines, start)
        said = re.sub(_LEAD_IN, "", re.sub(f"^{ITEM}", "", "\n".join(each.text for each in taken)))
        is_cut_up = said.count(GAP) > 1 or (line.text.endswith(":") and GAP in said)
        if len(said) >= _SHORTEST and not is_cut_up:
            earlier = lines[start - 1] if start else _Line(0, "", "")
            said = said[0].upper() + said[1:] if re.match(r"(?:the|an?|this|that|we|it|if) ", said) else said
            if earlier.kind == "heading" and len(title := re.sub(f"^{ITEM}", "", heading)) > _BARE_HEADING:
                said = f"{title}\n{said}"
            following = next((each for each in lines[start:] if each.row > taken[-1].row), earlier)
            before = f"{earlier.before} {line.before}" if not earlier.text else line.before
            after = taken[-1].after or ("" if following.text else following.before)
            yield Passage(said, line.row, taken[-1].row, heading, before, after, line.kind == "item")


def _run_from(lines: list[_Line], start: int) -> list[_Line]:
    taken: list[_Line] = []
    size = 0
    for line in lines[start:]:
        if line.kind in ("heading", "break") or not line.text:
            break
        if taken and line.opens and not taken[-1].text.endswith(":"):
            is_sibling = lines[start].kind == "item" and not re.match(_REMEDY, line.text)
            is_new = line.kind == "prose" and size >= _ENOUGH and not re.match(_GOES_ON, line.text)
            if is_sibling or is_new or taken[-1].after:
                break
        if size + len(line.text) > _LONGEST:
            taken += [] if taken else [line._replace(text=_opening(line.text))]
            break
        taken.append(line)
        size += len(line.text) + 1
    while taken and (taken[-1].text == GAP or taken[-1].text.endswith(":")):
        # What only announces the next thing goes, and the sentences before it stay.
        last = taken.pop()
        if kept := " ".join(sentences(last.text)[:-1]):
            taken += [] if re.fullmatch(r"\W*\d+\.", kept) else [last._replace(text=kept)]
    return taken


def _opening(text: str) -> str:
    kept = ""
    for sentence in sentences(text):
        if len(kept) + len(sentence) >= _LONGEST:
            break
        kept += f" {sentence}"
    return kept.strip()


def _lines(text: str) -> Iterator[_Line]:
    rows = split_lines(without_injected(text))
    blocks = {span[0]: span for span, _ in markup.code_blocks(rows) if rows[span[0]].lstrip()[:1] in "`~"}
    code = {row for span in blocks.values() for row in span}
    is_fresh = True
    for row, raw in enumerate(rows):
        if row in blocks:
            inside = [rows[each].strip() for each in blocks[row][1:-1]]
            is_short = len(inside) == 1 and 0 < len(inside[0]) <= _LONGEST_CODE and "`" not in inside[0]
            yield _Line(row, "code", f"`{inside[0]}`" if is_short else GAP)
        if row in code or not raw.strip():
            is_fresh = True
            continue
        plain = re.sub(r"(`[^`]*`)|(?<![\w/])\*\*(?=\S)(.+?)\*\*", r"\1\2", raw[:_LONGEST_LINE]).strip()
        if re.match(r"#{1,6} |\*\*[^*]+[^*:.]\*\*\s*$", raw):
            yield _Line(row, "heading", plain.lstrip("# "))
        elif re.match(_BREAK, raw) or len(raw) > _LONGEST_LINE:
            yield _Line(row, "break", "")
        elif re.match(ITEM, raw):
            yield _Line(row, "item", plain, not raw.startswith("  "))
        else:
            yield _without_chatter(row, plain, is_fresh)
        is_fresh = False


def _without_chatter(row: int, line: str, opens: bool) -> _Line:
    said = sentences(line)
    telling = [n for n, each in enumerate(said) if not _CHATTER.fullmatch(each.replace("’", "'"))]
    if not telling:
        return _Line(row, "prose", "", opens, line)
    kept = [each if n in telling else GAP for n, each in enumerate(said)][telling[0] : telling[-1] + 1]
    before, after = " ".join(said[: telling[0]]), " ".join(said[telling[-1] + 1 :])
    return _Line(row, "prose", " ".join(kept), opens, before, after)
