"""Recognises Backstory's own words in a conversation, so that memory never feeds on itself."""

import re

from backstory.formats import markup

BRIEF_TITLE = "# Backstory brief"
OWN_RUN = "Backstory asks for the lessons of a conversation."
"""A prompt for the user's own model opens so, and the transcript of that run is never read back."""

# Tags in a code span are somebody talking about them.
_TAGGED = r"(?s)(?<!`)<backstory>(?:(?!<backstory>).)*?</backstory>\n?|^<backstory>\n.*"
# A pasted brief may be quoted, indented, or numbered by the tool that read it.
_TITLE = rf"(?im)^([ \t>]*|\s*\d+[→\t:|] ?){BRIEF_TITLE}[ \t\r]*$"
_MARKDOWN_LINE = r"#{1,6} |[-*>] |\d+\. |[ \t]|[_*(]|<!--"


def without_injected(text: str) -> str:
    """Removes tagged passages and pasted briefs. Text that has neither comes back untouched."""
    kept = re.sub(_TAGGED, "", text) if "<backstory>" in text else text
    while BRIEF_TITLE in kept and (title := re.search(_TITLE, kept)):
        lines = kept[title.end() :].split("\n")[1:]
        kept = kept[: title.start()] + "\n".join(lines[_brief_length(lines, title[1]) :])
    return text if kept == text else kept.strip()


def _brief_length(lines: list[str], margin: str) -> int:
    """A brief has no end mark: it lasts until a plain paragraph that no heading introduces."""
    if margin.strip():
        shared = r"\s*\d+" if margin.strip()[0].isdigit() else r"\s*>"
        return next((n for n, line in enumerate(lines) if not re.match(shared, line)), len(lines))
    lines = [line.removeprefix(margin).rstrip() for line in lines]
    blocks = [(rows, closed) for rows, closed in markup.code_blocks(lines) if lines[rows[0]][0] in "`~"]
    code = {row: is_closed for rows, is_closed in blocks for row in rows}
    expects_text = True
    for number, line in enumerate(lines):
        if number in code:
            if not code[number]:
                return number  # It closes the fence that the brief was pasted into.
        elif line and not expects_text and not re.match(_MARKDOWN_LINE, line):
            return number
        if line:
            expects_text = line.startswith("#") or line.endswith(":")
    return len(lines)
