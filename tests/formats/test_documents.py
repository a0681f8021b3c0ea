import pytest

from backstory.formats.documents import join_blocks, parse_document
from backstory.formats.markup import heading_key


def texts(document):
    return [block.text for section in document.sections for block in section.content]


def test_sections_know_their_headings_blocks_and_lines():
    document = parse_document(
        "---\ntitle: Kiln\n---\nIntro\n# Kiln\n## Build\n- one\n  wrapped\n  - nested\n*\n\n"
        "```sh\n# not a heading\n```\n<!-- aside -->\n##Tests\nRun them\n---\n"
    )
    assert document.front_matter == {"title": "Kiln"}
    assert [(section.headings, section.line) for section in document.sections] == [
        ((), 1),
        (("Kiln",), 5),
        (("Kiln", "Build"), 6),
        (("Kiln", "Tests"), 16),
    ]
    item, code = document.sections[2].content
    assert (item.text, item.start_line, item.end_line) == ("one\nwrapped\n- nested", 7, 9)
    assert join_blocks([item, code]) == "- one\n  wrapped\n  - nested\n\n```sh\n# not a heading\n```"
    assert [block.kind for block in document.sections[3].blocks] == ["paragraph", "rule"]


@pytest.mark.parametrize(
    ("text", "problem_lines"),
    [
        ("---\nname: a\ntype: user\n---\nBody", []),
        ("\ufeff\r\n---\r\nname: a\r\ntype: user\r\n---\r\nBody", []),
        ("---\nname: a\n---\n\n---\nname: b\ntype: user\n---\nBody", []),
        ("---\nname: a\ndescription: one: two\ntype: user\n---\nBody", [3]),
        ("---\nname: a\ndate: 2026-13-45\ntype: user\n---\nBody", [2]),
        ("---\nname: a\ntype: user\n\nBody", [1]),
        ("---\nname: a\ntype: user\n\n# Title\n\nBody\n\n---\n", [1]),
    ],
)
def test_damaged_front_matter_keeps_its_fields_and_the_body(text, problem_lines):
    document = parse_document(text)
    assert (document.front_matter["name"], document.front_matter["type"]) == ("a", "user")
    assert texts(document) == ["Body"]
    assert [problem.line for problem in document.problems] == problem_lines


def test_a_rule_at_the_top_is_not_front_matter():
    document = parse_document("---\n\n# Title\n\nNote: keep this\n\n---\nAnd this")
    assert (document.front_matter, texts(document)) == ({}, ["Note: keep this", "And this"])


def test_headings_compare_by_their_words():
    assert heading_key("🔑 **KEY_FILES**:") == heading_key("Key Files") == "key files"
