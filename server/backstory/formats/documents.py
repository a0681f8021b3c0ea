"""Markdown as people really write it: front matter, then sections made of blocks, each with its lines."""

import re
import textwrap
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from backstory.config import NESTING_DEPTH
from backstory.formats import markup
from backstory.formats.text import split_lines
from backstory.model import Json

if TYPE_CHECKING:
    from markdown_it.token import Token

BlockKind = Literal["item", "paragraph", "rule", "comment", "other"]

_KINDS: dict[str, BlockKind] = {"list_item_open": "item", "paragraph_open": "paragraph", "hr": "rule"}
_FIELD = re.compile(r"([\w.-]+)\s*:(?:\s+(.*))?$")
_LIST_MARKER = re.compile(rf"\s*{markup.LIST_MARK}(?:\s+|$)")
_CRAMPED_HEADING = re.compile(r"^#{2,6}(?=[^#\s])")
_FENCED = re.compile(r"(`{3,})\n(.*)\n\1", re.DOTALL)
_COMMENT = re.compile(r"<!--(?:(?!-->).)*-->", re.DOTALL)


class Block(NamedTuple):
    kind: BlockKind
    text: str
    """It is as written, but a list item comes without its marker and with its nested lines."""
    source: str
    start_line: int
    end_line: int


class Section(NamedTuple):
    headings: tuple[str, ...]
    """Its own heading follows those above it. The text before the first heading has none."""
    level: int
    line: int
    blocks: list[Block]

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else ""

    @property
    def key(self) -> str:
        return markup.heading_key(self.heading)

    @property
    def content(self) -> list[Block]:
        """Lists the blocks that say something: no rule, comment or empty bullet."""
        return [block for block in self.blocks if block.kind not in ("rule", "comment") and block.text]


class Problem(NamedTuple):
    line: int
    why: str


class Document(NamedTuple):
    front_matter: Json
    sections: list[Section]
    problems: list[Problem]


def parse_document(text: str) -> Document:
    """Never fails: of broken or doubled front matter it keeps the fields that can be read."""
    lines = split_lines(text.removeprefix("\ufeff"))
    fields: Json = {}
    problems: list[Problem] = []
    body = 0
    while span := _front_matter_span(lines, body):
        start, end, body = span
        found, problem = _read_fields(lines[start:end], start + 1)
        fields = found | fields
        if body == end:
            problem = Problem(start, "the front matter is never closed")
        if problem:
            problems.append(problem)
    return Document(fields, _sections([""] * body + lines[body:]), problems)


def unfenced(text: str) -> str:
    """Returns what is inside, if the text is one code block that names no language."""
    match = _FENCED.fullmatch(text)
    return match[2] if match else text


def join_blocks(blocks: list[Block]) -> str:
    """Joins the blocks as written, with a blank line between those that had one."""
    parts = []
    for index, block in enumerate(blocks):
        if index:
            parts.append("\n" if block.start_line == blocks[index - 1].end_line + 1 else "\n\n")
        parts.append(block.source)
    return "".join(parts)


def _front_matter_span(lines: list[str], position: int) -> tuple[int, int, int] | None:
    """Finds where the fields start and end and the body starts, unless `---` is only a rule."""
    if not (marks := markup.front_matter(lines, position)):
        return None
    start, end = marks
    if end is not None and _is_commented_yaml(lines[start:end]):
        return start, end, end + 1
    filled = [line for line in lines[start:end] if line.strip()]
    first = next((line for line in filled if not line.startswith("#")), "")
    if not _FIELD.match(first) or (not lines[start].strip() and filled[0] != first):
        return None
    # A heading after a blank line is body text: the `---` further down is a rule, not the closing one.
    stop = len(lines) if end is None else end
    if end is not None and not any(_opens_body(lines, index) for index in range(start + 1, stop - 1)):
        return start, end, end + 1
    end = next((at for at in range(start, stop) if not _is_field_line(lines[at])), stop)
    return start, end, end


def _is_commented_yaml(lines: list[str]) -> bool:
    """A comment looks like a heading, so all else must look like settings and not like prose."""
    rest = [line for line in lines if line.strip() and not line.startswith("#")]
    if not rest:
        return bool(lines) and lines[0].startswith("#")
    takes_items = False
    for number, line in enumerate(rest):
        if (field := _FIELD.match(line)) and not line[0].isupper():
            takes_items = not field[2] or field[2].startswith("#")
        elif not (number and (line.startswith(("  ", "\t")) or (takes_items and line.startswith("- ")))):
            return False
    return True


def _opens_body(lines: list[str], index: int) -> bool:
    following = lines[index + 1]
    return lines[index].startswith("#") and not lines[index - 1].strip() and not _is_field_line(following)


def _is_field_line(line: str) -> bool:
    return bool(_FIELD.match(line)) or line.startswith(("  ", "\t"))


def _read_fields(lines: list[str], first_line: int) -> tuple[Json, Problem | None]:
    from ruamel.yaml import YAML

    line = first_line
    try:
        with warnings.catch_warnings(action="ignore"):
            loaded: Any = YAML(typ="safe", pure=True).load("\n".join(lines))
        if isinstance(loaded, dict):
            return {str(key): value for key, value in loaded.items()}, None
    except Exception as error:  # Besides its own errors the loader lets through those of any constructor.
        line += getattr(getattr(error, "problem_mark", None), "line", 0)
    matches = (_FIELD.match(text.strip()) for text in reversed(lines))
    fields = {match[1]: match[2].strip("\"' ") for match in matches if match and match[2]}
    return fields, Problem(line, "the front matter is not valid YAML; only its plain fields were read")


def _sections(lines: list[str]) -> list[Section]:
    sections = [Section((), 0, 1, [])]
    above: list[Section] = []
    for token, following, start, end in _top_level(lines):
        if token.type != "heading_open":
            sections[-1].blocks.append(_block(token, lines[start:end], start + 1))
            continue
        level = int(token.tag[1])
        above = [section for section in above if section.level < level]
        headings = (*(section.heading for section in above), " ".join(following.content.split()))
        above.append(Section(headings, level, start + 1, []))
        sections.append(above[-1])
    return sections if sections[0].blocks else sections[1:]


def _top_level(lines: list[str]) -> Iterator[tuple["Token", "Token", int, int]]:
    """Yields each top-level block or list item, with the token after it and the indexes of its lines."""
    from markdown_it import MarkdownIt

    # Straight under a line of text, `---` is meant as a rule far more often than as an underline.
    meant = ("***" if line.rstrip() == "---" else _CRAMPED_HEADING.sub(r"\g<0> ", line) for line in lines)
    # Text pasted from a page has no-break spaces after its markers.
    text = "\n".join(meant).replace("\xa0", " ")
    parser = MarkdownIt("commonmark", {"maxNesting": NESTING_DEPTH})
    tokens = parser.disable(["inline", "text_join", "reference"]).parse(text)
    for token, following in zip(tokens, tokens[1:] + tokens[-1:], strict=True):
        depth = 1 if token.type == "list_item_open" else 0
        if token.map and token.level == depth and not token.type.endswith("list_open"):
            yield token, following, token.map[0], token.map[1]


def _block(token: "Token", lines: list[str], first_line: int) -> Block:
    source = "\n".join(lines).rstrip()
    kind = "comment" if _COMMENT.fullmatch(source.strip()) else _KINDS.get(token.type, "other")
    text = source.strip()
    if kind == "item":
        first, _, rest = source.partition("\n")
        text = f"{_LIST_MARKER.sub('', first, count=1)}\n{textwrap.dedent(rest)}".strip()
    return Block(kind, text, source, first_line, first_line + source.count("\n"))
