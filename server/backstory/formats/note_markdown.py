"""Shows a note's Markdown as its author meant it, while it can run and fetch nothing.

Notes may come from strangers. Only links to the web stay links; an image becomes a link, and HTML stays text.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from backstory.formats.markdown import code, escape, fenced

# Editors make links of bare addresses, and such a link would swallow the backslash or backtick after it.
_ADDRESS = r"(?i)(https?://[^\s<>`\[\]\\]*[\w/=#])"
_LOOKS_LIKE_AN_ADDRESS = r"(?i)(?<=www)\.|:(?=//)"


def inert(text: str) -> str:
    """Writes the Markdown anew from its parts, so that an editor's parser finds nothing else in it."""
    return _blocks(SyntaxTreeNode(_parser().parse(text)).children)


def plain(text: str) -> str:
    """Gives the words and code of a note without their marks."""
    return _words(_parser().parse(text)) or text


def without_marks(markdown: str) -> str:
    """Does the same for Markdown that Backstory wrote, in which every backslash is an escape."""
    return _words(MarkdownIt("commonmark").parse(markdown))


def _words(tokens: Sequence[Token]) -> str:
    blocks = (
        "".join(each.content or "\n" * each.type.endswith("break") for each in token.children)
        if token.children
        else token.content.rstrip("\n")
        for token in tokens
    )
    return "\n".join(filter(None, blocks))


def html(text: str) -> str:
    return str(_parser().render(text))


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://"))


@cache
def _parser() -> MarkdownIt:
    parser = _Parser("commonmark", {"html": False, "breaks": True})
    parser.disable(["image", "reference", "entity", "lheading", "text_join"])
    parser.core.ruler.push("code_in_prose", _keep_code_in_prose)
    return parser


def _keep_code_in_prose(state: StateCore) -> None:
    """People write `__init__`, `src/*.py` and `\\.` without backticks, and must not lose a character."""
    for inline in state.tokens:
        tokens, opened = inline.children or [], []
        for position, token in enumerate(tokens):
            if token.type == "text_special":
                _make_text(token, token.content if token.content in "*_`[]" else token.markup)
            elif token.type in ("em_open", "strong_open"):
                opened.append(position)
            elif token.type in ("em_close", "strong_close"):
                start = opened.pop()
                before = tokens[start - 1].content[-1:] if start else ""
                is_glob = (
                    tokens[start + 1].content.startswith((".", "/")) or before.isalnum() or before == "/"
                )
                if is_glob or token.markup == "__":
                    _make_text(tokens[start], token.markup)
                    _make_text(token, token.markup)


def _make_text(token: Token, content: str) -> None:
    token.type, token.tag, token.nesting, token.content = "text", "", 0, content


def _blocks(nodes: Sequence[SyntaxTreeNode]) -> str:
    return "\n\n".join(map(_block, nodes))


def _block(node: SyntaxTreeNode) -> str:
    if node.type in ("fence", "code_block"):
        language = re.match(r"[\w+#-]*", node.info.strip())
        # Parsers disagree about how far a tab indents, and so about where a list item's code ends.
        return fenced(node.content.rstrip("\n").expandtabs(4), language[0] if language else "")
    if node.type == "blockquote":
        return "> " + _blocks(node.children).replace("\n", "\n> ")
    if node.type in ("bullet_list", "ordered_list"):
        first = int(node.attrs.get("start", 1))
        return "\n".join(
            _item("- " if node.type == "bullet_list" else f"{number}. ", item)
            for number, item in enumerate(node.children, first)
        )
    if node.type == "hr":
        return "\\-\\-\\-"
    words = "".join(_inline(node.children))
    # A heading at its full size would fill a hover.
    return f"**{words}**" if node.type == "heading" and words else words


def _item(mark: str, item: SyntaxTreeNode) -> str:
    return mark + _blocks(item.children).replace("\n", "\n" + " " * len(mark))


def _inline(nodes: Sequence[SyntaxTreeNode], in_link: bool = False) -> Iterator[str]:
    for is_text, run in groupby(nodes, lambda node: node.type == "text"):
        if is_text:
            text = "".join(node.content for node in run)
            yield _text(text) if in_link else _text_with_addresses(text)
            continue
        for node in run:
            inside = "".join(_inline(node.children, in_link or node.type == "link"))
            if node.type == "code_inline":
                yield code(node.content) if node.content.strip() else " "
            elif node.type == "link" and not in_link:
                yield f"[{inside}](<{node.attrs['href']}>)"
            elif node.type in ("em", "strong"):
                mark = "*" * len(node.markup)
                yield f"{mark}{inside}{mark}"
            else:
                yield "  \n" if node.type.endswith("break") else inside


def _text_with_addresses(text: str) -> str:
    parts = re.split(_ADDRESS, text)
    return "".join(f"<{part}>" if index % 2 else _text(part) for index, part in enumerate(parts))


def _text(text: str) -> str:
    words = text.lstrip(" ")
    escaped = re.sub(_LOOKS_LIKE_AN_ADDRESS, r"\\\g<0>", escape(words))
    # Before a link, `!` would make an image of it.
    return " " * (words != text) + re.sub(r"!$", r"\\!", escaped)
