import pytest

from backstory.formats.text import cut_at_word, cut_end, cut_middle, identifier_parts


@pytest.mark.parametrize(
    ("name", "parts", "words"),
    [
        ("HTTPServer", "HTTP Server", "HTTP Server"),
        ("parseURLs", "parse URLs", "parse URLs"),
        ("i18nHelper", "i 18 n Helper", "i18n Helper"),
        ("API2", "API 2", "API 2"),
    ],
)
def test_identifiers_split_at_case_and_digits(name, parts, words):
    assert identifier_parts(name) == parts.split()
    assert identifier_parts(name, at_digits=False) == words.split()


def test_the_three_cuts():
    assert (cut_end("abcdef", 6), cut_end("abcdef", 3)) == ("abcdef", "abc…")
    assert cut_at_word("Call the `long name` now", 18) == "Call the…"
    assert cut_middle("ab\ncdefgh\nij", 8) == "ab\nc\n[… 4 characters cut …]\nh\nij"
    assert cut_middle("ab\ncdefgh\nij", 8, whole_lines=True) == "ab\n[… 8 characters cut …]\nij"
