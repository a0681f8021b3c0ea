import random

import pytest
from markdown_it import MarkdownIt

from backstory.features.book.working_memory import layout
from backstory.features.team import entries
from backstory.features.team.file import SEMANTIC, TeamFile
from backstory.formats import markup, prose
from backstory.rules import prompts

INDENTS = ["", "", "", " ", "  ", "  ", "   ", "    ", "      ", "\t"]
MARKS = ["", "", "", "", "- ", "1. ", "2) ", "*   ", "- - ", "-      "]
TEXTS = ["```", "```", "````", "~~~", "~~~~", "```py", "``` a b", "```a```", "~~~ `a`", "``", "``` "]
TEXTS += ["words", "words", "# Title", "***", "<!-- open", "shut -->", "<!-- both -->"]


def test_code_blocks_are_those_of_a_commonmark_parser():
    chance, parser, blocks = random.Random(1), MarkdownIt("commonmark"), 0
    for _ in range(2000):
        lines = [
            "" if chance.random() < 0.15 else "".join(map(chance.choice, (INDENTS, MARKS, TEXTS)))
            for _ in range(chance.randint(1, 8))
        ]
        expected = [range(*t.map) for t in parser.parse("\n".join(lines) + "\n") if t.type == "fence"]
        assert [rows for rows, _ in markup.code_blocks(lines)] == expected, lines
        blocks += len(expected)
    assert blocks > 1000


def test_code_spans_are_those_of_a_commonmark_parser():
    chance, parser = random.Random(1), MarkdownIt("commonmark")
    for _ in range(2000):
        text = "".join(chance.choices(["`", "`", "\\", "a", "b"], k=10))
        expected = [t.content for t in parser.parseInline(text)[0].children if t.type == "code_inline"]
        assert [text[s.start : s.stop].strip("`") for s in markup.code_spans(text)] == expected, text


def test_code_pasted_under_an_item_need_not_be_lined_up():
    assert prose.paragraphs("1. Run it:\n   ```\nmake all\n   ```\nIt fails.") == ["Run it:", "It fails."]


def test_a_line_that_opens_with_inline_code_hides_nothing():
    assert prose.paragraphs("```make``` fails.\nWe use ninja.")[-1] == "We use ninja."


@pytest.mark.parametrize("inner", ["```", "````js"])
def test_only_a_bare_fence_as_long_as_the_first_closes_a_block(inner):
    block = f"````\n{inner}\n- Remember that it is code.\n````"
    assert prose.paragraphs(block) == []
    assert prompts.to_remember(block.replace("- ", "")) == []
    assert [line.text for line in layout.parse(f"- See\n{block}")] == [f"See\n{block}"]
    assert TeamFile(f"## {SEMANTIC}\n{block}\n".encode()).items(SEMANTIC) == []


def test_a_fence_left_open_in_one_item_hides_no_other():
    file = TeamFile(f"## {SEMANTIC}\n- a\n  ```\n- b\n- ```\n  c\n  ```\n".encode())
    assert [item.entry.text for item in file.items(SEMANTIC)] == ["a\n```", "b", "```\nc\n```"]


def test_html_after_an_escaped_backtick_is_not_taken_for_code():
    text = r"a \`<img src=x>` b"
    item = entries.render(entries.TeamEntry(text, "abcd", created=1e9))
    assert "<img" not in MarkdownIt("commonmark").render(item)
    assert entries.parse(item.removeprefix("- ")).text == text


def test_working_memory_knows_a_decorated_heading():
    assert [line.section for line in layout.parse("## 🔑 KEY FILES:\n- a.py")] == [layout.FILES]


def test_front_matter_ends_only_at_a_whole_mark():
    assert markup.front_matter(["", "---", "a: 1", "---b: 2", "...", "---"]) == (2, 4)
    assert markup.front_matter(["---", "a: 1"]) == (1, None)
    assert markup.front_matter(["Text", "---"]) is None
