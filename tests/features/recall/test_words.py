import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import shop_notes

from backstory.errors import BackstoryError, StoreError
from backstory.features.recall.search import recall

SYNTAX = "Honour the retry-after header in src/net.py; don't use std::map or C++ here"
INVOICES = "Invoices round half-even in parseLedgerRow"
FINDS = {
    SYNTAX: [
        "retry-after",
        "don't",
        "don’t",
        "src/net.py",
        "src\\net.py",
        "net.py",
        "std::map",
        "C++",
        "c++",
    ],
    INVOICES: [
        "round invoices",
        "why do we round invoices this way?",
        "LedgerRow",
        "ledgerrow",
        "rounding",
        "parse_ledger_row",
        "PARSE-LEDGER-ROW",
        "ＩＮＶＯＩＣＥ",
    ],
    "缓存失效时先重试三次": ["缓存失效", "重试", "为什么缓存会失效", "试"],
    "修改retry_limit之后": ["retry_limit", "retryLimit", "修改"],
    "データベースの接続を再試行する": ["データベース", "接続", "ﾃﾞｰﾀﾍﾞｰｽ"],
    "배포를 하기 전에 테스트를 실행한다": ["배포", "테스트는"],
    "Đơn hàng für die Straße, café 🌱": ["don hang", "STRASSE", "cafe\u0301", "🌱"],
    "Кэш хранится в памяти": ["КЭШ"],
    "भुगतान विफल हुआ": ["भुगतान"],
    "Pin libfoo to v2.14.1 and pass --no-verify, or get E0502 from the db": [
        *("2.14.1", "v2.14", "--no-verify", "e0502", "db")
    ],
    "Authentication is written in C#": ["auth", "c#"],
}


@pytest.fixture
def written(memory, note):
    with memory.store.transaction():
        for text in FINDS:
            note(text)


@pytest.mark.parametrize(("text", "queries"), FINDS.items(), ids=range(len(FINDS)))
def test_words_are_found_as_developers_write_them(written, find, text, queries):
    assert {query: find(query)[:1] for query in queries} == {query: [text] for query in queries}


def test_near_misses_are_not_found(written, find):
    assert [query for query in ("2.15.1", "E0499", "F#", "失败", "14") if find(query)] == []


def test_search_syntax_is_only_text(written, find):
    for query in (
        "NOT",
        '"open',
        "*",
        "",
        " ",
        "NEAR(a b)",
        "terms:x",
        "^",
        "\0",
        "\ud800",
        "'; DROP TABLE notes",
    ):
        assert find(query) == []


@given(st.text(st.sampled_from("aB1 \"'*-+#.:/_^()\\\0\u0301ß缓🌱İ\ud800") | st.characters()), st.booleans())
def test_no_text_breaks_a_search(written, memory, query, typing):
    assert {hit.text for hit in recall(memory, query, typing=typing)} <= set(FINDS)


def test_a_database_error_is_not_an_empty_result(written, memory, find):
    memory.store.execute("DROP TABLE passage_terms")
    with pytest.raises(StoreError):
        find("invoices")


def test_an_endless_query_is_refused(find):
    with pytest.raises(BackstoryError, match="at most 2,000 characters"):
        find("word " * 500)


def test_every_keystroke_finds_the_word(written, memory):
    for word, text in (("rounding", INVOICES), ("authentication", "Authentication is written in C#")):
        for typed in (word[:length] for length in range(3, len(word) + 1)):
            assert [hit.text for hit in recall(memory, typed, typing=True)] == [text], typed


def test_an_unrelated_question_finds_nothing(note, find):
    for text in shop_notes.NOTES:
        note(text)
    assert [question for question in shop_notes.UNRELATED if find(question)] == []


def test_the_snippet_shows_the_words_that_matched(note, memory):
    note("Some preamble. " * 30 + "The ledger is rounded nightly. " + "More to say. " * 30)
    [hit] = recall(memory, "rounding ledgers")
    assert [hit.snippet.text[start:end] for start, end in hit.snippet.marks] == ["ledger", "rounded"]
    assert len(hit.snippet.text) < 170 < len(hit.text)
