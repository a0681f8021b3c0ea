"""A promoted note reads as it was typed, and cannot restructure the file."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from backstory.errors import Refusal
from backstory.features import notes, promotion
from backstory.model import Note

PIECES = [
    "List<String>",
    "<img src=x>",
    "# ",
    "\n",
    "\n\n",
    "---",
    "===",
    "*",
    "_",
    "a",
    " ",
    "<!--",
    "&amp;",
]
PIECES += ["[a]: b", "[a](b)", "1. ", "> ", "\\", "    ", "@a.md", "|", "~~~"]


@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join).filter(lambda text: text.count("~~~") < 2))
def test_it_is_one_item_of_plain_text_and_is_written_once(typed):
    note = Note(f"{typed}x".strip())
    written = promotion.with_note(b"# Rules\n", note)
    blocks = MarkdownIt().parse(written.decode())[3:]
    inline = [child for block in blocks for child in block.children or ()]
    assert [block.tag for block in blocks if block.nesting == 1 and block.tag != "p"] == ["ul", "li"]
    assert {child.type for child in inline} <= {"text", "softbreak", "hardbreak"}
    assert " ".join(child.content for child in inline).split() == note.text.split()
    assert promotion.with_note(written, note) == written


def test_code_stays_code():
    written = promotion.with_note(b"", Note("Use `List<T>` - not <T>, see @a.md\n```sh\n# make\n```"))
    assert written == b"- Use `List<T>` - not \\<T>, see \\@a.md\n  ```sh\n  # make\n  ```\n"


@pytest.mark.parametrize("ending", [b"```\ncode\n", b"<!-- draft\n"])
def test_a_file_that_would_hide_the_note_is_refused(ending):
    with pytest.raises(Refusal, match="close it"):
        promotion.with_note(ending, Note("Rates are fractions"))


@pytest.mark.parametrize("imported", [True, None, 3, {"a": 1}, [1, {}]])
def test_whatever_an_import_says_about_promotion(memory, imported):
    note = notes.change(
        memory, notes.remember(memory, "Rates are fractions").with_extra({"promoted": imported})
    )
    assert promotion.promote(memory, note.id, "AGENTS.md")[0].extra["promoted"] == ["AGENTS.md"]
