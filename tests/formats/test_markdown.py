"""Escaped text renders as it was typed, and stays readable where it is not rendered."""

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from backstory.formats.markdown import escape

PIECES = [*"\\`*_[]()<>#+-=!|~&;:. a1\n\t", "    ", "amp", "](command:x)", "<b>", "---", "```", "\r"]
RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_escaped_text_is_only_text(text):
    blocks = RENDERER.parse(escape(text))
    inline = [token for block in blocks for token in block.children or ()]
    assert {token.type for token in blocks} <= {"paragraph_open", "inline", "paragraph_close"}
    assert {token.type for token in inline} <= {"text", "hardbreak"}
    assert "".join("".join(token.content for token in inline).split()) == "".join(text.split())


def test_ordinary_prose_needs_no_backslash():
    prose = "Rounds half-even (see tax_rate in v1.2): a > b, R&D, #12, $5! Ask @billing."
    assert escape(prose) == prose
