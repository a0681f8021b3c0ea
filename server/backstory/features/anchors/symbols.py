"""Finds the lines of a named definition, in any language, from how its text is laid out."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from backstory.errors import Refusal
from backstory.formats.text import one_line

_KEYWORD = (
    r"def|class|function\*?|func|fn|fun|sub|proc|struct|enum|interface|trait|type|typedef|object|module"
    r"|namespace|record|union|protocol|defp|defmodule|macro_rules!|table|define"
)
_NOT_A_TYPE = r"(?!(?:return|else|await|throw|new|yield|if|while|for|switch|case|delete|go|defer|assert)\b)"
_ATTACHED = re.compile(r"\s*(?:@\w|#\[|# |//|/\*|\*|--\s|\[\w.*\]\s*$)")
_CONTINUES = re.compile(
    r"[)\]}{>|&.?:]|(?:end|where|else|elsif|rescue|ensure|public:|private:|protected:)(?!\w)"
)
_LONGEST_LINE = 500


class Definition(NamedTuple):
    first: int
    last: int
    """Lines count from 1, and take in the comments and decorators above it."""
    certainty: int = 2


def lines_of(path: str, lines: Sequence[str], symbol: str) -> tuple[int, int]:
    """Takes `name` or `Owner.name`, and refuses one that is missing or means several definitions."""
    found = definitions(path, lines, symbol)
    if not found:
        raise Refusal(f"{path} defines no {one_line(symbol, 60)}: give its lines, as {path}:LINE-LINE")
    if len(found) > 1:
        places = ", ".join(f"{first}-{last}" for first, last, _ in found[:8])
        raise Refusal(
            f"{path} defines {symbol} {len(found)} times ({places}): give its lines, or OWNER.{symbol}"
        )
    return found[0][:2]


def definitions(path: str, lines: Sequence[str], symbol: str) -> list[Definition]:
    names = [name for name in re.split(r"\.|::|#(?=\w)", symbol.strip().removesuffix("()")) if name]
    if path.lower().endswith((".md", ".mdx", ".markdown")):
        return list(_headed(lines, symbol))
    if not names:
        return []
    if path.endswith((".py", ".pyi")):
        # Code that is being typed does not parse.
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
            return _best(lines, list(_in_python(ast.parse("\n".join(lines)), names, ())))
    return _best(lines, list(_by_layout(lines, names)))


def _best(lines: Sequence[str], found: list[Definition]) -> list[Definition]:
    """Keeps the surest and outermost. Those that follow each other, such as overloads, are one."""

    def rank(each: Definition) -> tuple[int, int]:
        return each.certainty, -_indent(lines[each.first - 1])

    best = max(map(rank, found), default=None)
    joined: list[Definition] = []
    for each in sorted(each for each in found if rank(each) == best):
        first = each.first
        while first > 1 and _ATTACHED.match(lines[first - 2]):
            first -= 1
        if joined and not "".join(lines[joined[-1].last : first - 1]).strip():
            first = joined.pop().first
        joined.append(each._replace(first=first))
    return joined


def _in_python(node: ast.AST, names: list[str], owners: tuple[str, ...]) -> Iterator[Definition]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            if [*owners, child.name][-len(names) :] == names:
                first = min(each.lineno for each in (child, *child.decorator_list))
                yield Definition(first, child.end_lineno or first)
            yield from _in_python(child, names, (*owners, child.name))
        elif isinstance(child, ast.Assign | ast.AnnAssign):
            targets = child.targets if isinstance(child, ast.Assign) else [child.target]
            if any(
                isinstance(each, ast.Name) and [*owners, each.id][-len(names) :] == names for each in targets
            ):
                yield Definition(child.lineno, child.end_lineno or child.lineno, 1)
        elif not isinstance(child, ast.expr):
            yield from _in_python(child, names, owners)


def _by_layout(lines: Sequence[str], names: list[str]) -> Iterator[Definition]:
    *owners, last = names
    name = rf"#?{re.escape(last)}(?![\w$-])"
    call = rf"[*&]?(?:\w+::)?{name} *(?:<.*>)?\("
    typed = r"(?:[\w<>\[\],.*&?]+ +)"
    forms = (
        (2, rf"\s*(?:[\w()]+ +)*?#?(?i:{_KEYWORD}) +(?:\([^)]*\) *|\w+[.:])?{name}"),
        (2, rf"(?:\w+ +)*(?:const|let|var|val|static) +{name}"),
        # A method without a keyword differs from a call by what follows its brackets, or by its type.
        (2, rf"\s*{_NOT_A_TYPE}{typed}*{call}(?!.*\bfunc(?:tion)? *\().*\)[^;=()]*\{{"),
        (1, rf"\s*{_NOT_A_TYPE}{typed}+{call}[^;]*$"),
        (1, rf"\s*(?:\w+ +)*{name}[?!]? *(?::[^=]*)?= *(?:async\b|function\b|\(|<|\w+ *=>)"),
        (0, rf"\s*(?:\w+ +)*(?:\w+\.)*[\"']?{name}[\"']?[?!]? *(?::|=(?!=)|<|\($)"),
    )
    for row, line in enumerate(lines):
        if last in line and len(line) < _LONGEST_LINE:
            certainty = next((level for level, form in forms if re.match(form, line)), None)
            if certainty is not None and _is_inside(lines, row, owners):
                yield Definition(row + 1, _end(lines, row) + 1, certainty)


def _is_inside(lines: Sequence[str], row: int, owners: list[str]) -> bool:
    """An owner is named on a line that encloses this one, or on the line itself, as a receiver is."""
    headers, depth = [lines[row]], _indent(lines[row])
    for line in reversed(lines[:row] if owners else []):
        if line.strip() and _indent(line) < depth and not _ATTACHED.match(line):
            headers.append(line)
            depth = depth if _CONTINUES.match(line.strip()) else _indent(line)
    return all(re.search(rf"\b{re.escape(owner)}\b", "\n".join(headers)) for owner in owners)


def _end(lines: Sequence[str], start: int) -> int:
    depth, end = _indent(lines[start]), start
    is_in_string = lines[start].count("`") % 2 == 1
    for row in range(start + 1, len(lines)):
        if not (text := lines[row].strip()):
            continue
        belongs = _indent(lines[row]) > depth or (_indent(lines[row]) == depth and _CONTINUES.match(text))
        is_open = end == start or not lines[end].startswith("}", depth)
        # Labels and the preprocessor's lines stand at the margin, in the middle of a body.
        is_margin = lines[start].endswith("{") and is_open and re.match(r"#|\w+:$", text)
        if not (belongs or is_in_string or is_margin):
            break
        is_in_string ^= (
            text.count("`") % 2 == 1
            and not _ATTACHED.match(text)
            and not re.search("[\"'/].*`.*[\"'/]", text)
        )
        end = row
    return end


def _headed(lines: Sequence[str], heading: str) -> Iterator[Definition]:
    from backstory.formats.documents import parse_document
    from backstory.formats.markup import heading_key

    sections = parse_document("\n".join(lines)).sections
    for at, section in enumerate(sections):
        if section.heading and section.key == heading_key(heading):
            after = (other.line - 1 for other in sections[at + 1 :] if other.level <= section.level)
            yield Definition(section.line, next(after, len(lines)))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
