"""Finds the pieces of Markdown that several readers look for. Hooks use it, so it needs no parser."""

import re
from collections.abc import Sequence

LIST_MARK = r"(?:[-*+•]|\d{1,9}[.)])"
LINE_RANGE = r":(\d{1,9})(?:-(\d{1,9}))?"
"""This follows the file in `FILE:LINE` and `FILE:LINE-LINE`."""

_FENCE = r"`{3,}+(?!.*`)|~{3,}"
_RULE = r"([-*_]) *(?:\1 *){2,}$"


def code_blocks(lines: Sequence[str], *, loose: bool = False) -> list[tuple[range, bool]]:
    """Returns the rows of each fenced block, fences included, and whether it was closed.

    It follows CommonMark at the top level and in lists; block quotes are not looked into. Text typed into
    a chat is `loose`: people paste code there without lining it up, so indentation means nothing.
    """
    return [(rows, closed) for rows, closed, opener in _raw_blocks(lines, loose) if opener != "<!--"]


def hidden_blocks(lines: Sequence[str]) -> list[tuple[range, bool]]:
    """Returns the comments as well as the code blocks: in neither is a heading a heading."""
    return [(rows, closed) for rows, closed, _ in _raw_blocks(lines, False)]


def code_rows(lines: Sequence[str]) -> set[int]:
    """Returns the rows of loosely typed text that are fenced code."""
    return {row for rows, _ in code_blocks(lines, loose=True) for row in rows}


def code_spans(text: str) -> list[range]:
    """Returns the positions of inline code. A backtick after a backslash opens none."""
    found = re.finditer(r"(?s)\\[\\`]|(`++).+?(?<!`)\1(?!`)|`+", text)
    return [range(*span.span()) for span in found if span[1]]


def front_matter(lines: Sequence[str], position: int = 0) -> tuple[int, int | None] | None:
    """Returns the row after the opening `---`, and the row of the closing mark if there is one."""
    opening = next((row for row in range(position, len(lines)) if lines[row].strip()), None)
    if opening is None or lines[opening].strip() != "---":
        return None
    closing = (row for row in range(opening + 1, len(lines)) if lines[row].rstrip() in ("---", "..."))
    return opening + 1, next(closing, None)


def heading_key(heading: str) -> str:
    """Returns a heading's words alone, so that `## 🔑 KEY FILES:` equals `## Key Files`."""
    return " ".join(re.findall(r"[^\W_]+", heading.casefold()))


def _raw_blocks(lines: Sequence[str], loose: bool) -> list[tuple[range, bool, str]]:
    if not any("```" in line or "~~~" in line or "<!--" in line for line in lines):
        return []
    blocks = []
    margins = [0]  # The text of each open list item begins at one of these columns.
    opener, start, in_paragraph = "", 0, False
    for row, line in enumerate(lines):
        line = line.rstrip("\r\n").expandtabs(4).rstrip(" ")
        text = line.lstrip(" ")
        indent = 0 if loose else len(line) - len(text)
        if not text:
            in_paragraph = False
            continue
        if opener and indent < margins[-1]:
            blocks.append((range(start, row), False, opener))
            opener = ""
        if opener:
            is_fence = indent - margins[-1] < 4 and text.startswith(opener) and not text.strip(opener[0])
            is_closed = "-->" in text if opener == "<!--" else is_fence
        else:
            inside = [margin for margin in margins if margin <= indent]
            is_indented = indent - inside[-1] >= 4
            # Only a list that starts at 1 can interrupt a paragraph.
            interrupts = in_paragraph and inside == margins and not loose
            is_item = False
            while not (is_indented or re.match(_RULE, text)) and (mark := re.match(f"({LIST_MARK}) +", text)):
                if interrupts and not is_item and mark[1][0].isdigit() and int(mark[1][:-1]) != 1:
                    break
                is_item, is_indented = True, mark.end() - mark.end(1) > 4
                indent += mark.end(1) + 1 if is_indented else mark.end()
                inside.append(indent)
                text = text[mark.end() :]
            found = None if is_indented else re.match(_FENCE if loose else f"{_FENCE}|<!--", text)
            is_text = not found and (is_indented or not re.match(rf"#{{1,6}}(?: |$)|{_RULE}", text))
            if in_paragraph and is_text and not is_item:
                continue  # A paragraph runs on whatever the indentation, and keeps its items open.
            margins, in_paragraph = [0] if loose else inside, is_text and not is_indented
            opener, start = found[0] if found else "", row
            is_closed = opener == "<!--" and "-->" in text
        if is_closed:
            blocks.append((range(start, row + 1), True, opener))
            opener = ""
    return [*blocks, (range(start, len(lines)), False, opener)] if opener else blocks
