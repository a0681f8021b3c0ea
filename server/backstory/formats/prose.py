"""Finds the sentences that somebody wrote, apart from the code, logs and quotations that they pasted."""

import re

from backstory.formats import markup
from backstory.formats.text import split_lines

_NOT_PROSE = r"\s*[>|#⏺⎿❯$<{@+]|\s{4,}[^-*\d\s]|\t|\s*[-=_*]{3,}\s*$"
_ITEM = rf"\s*{markup.LIST_MARK}\s+(?:\[[ xX]\]\s+)?"
# A full stop ends a sentence, unless it is in a code span or ends a common abbreviation.
_SENTENCE = r"(?:[^`.!?。！？]+|`[^`]*`?|(?<=e\.g|i\.e|etc| vs)\.|\.{2,}|[.!?](?!\s|$))++[.!?。！？]*"
_LONGEST_LINE = 2000


def paragraphs(text: str, *, wrapped: bool = False) -> list[str]:
    """Returns lines of prose and list items. In `wrapped` text, such as a commit's body, lines run on."""
    found: list[str] = []
    lines, runs_on = split_lines(text), False
    code = markup.code_rows(lines)
    for row, line in enumerate(lines):
        could_run_on, runs_on = runs_on, False
        if row in code:
            continue
        item = re.match(_ITEM, line)
        if line.strip() and could_run_on and not item:
            found[-1] += " " + line.strip()
            runs_on = True
        elif line.strip() and len(line) < _LONGEST_LINE and not re.match(_NOT_PROSE, line):
            found.append(line[item.end() if item else 0 :].strip())
            runs_on = wrapped
    return [re.sub(r"(`[^`]*`)|(?<![\w/])\*\*(?=\S)(.+?)\*\*", r"\1\2", line) for line in found]


def sentences(paragraph: str) -> list[str]:
    return [sentence.strip() for sentence in re.findall(_SENTENCE, paragraph) if sentence.strip()]
