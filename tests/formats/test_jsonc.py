import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory.formats import jsonc

scalars = st.none() | st.booleans() | st.integers() | st.text() | st.sampled_from(["//", "/*", "},", '"'])
values = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8
)


@given(st.dictionaries(st.text(max_size=3), values), values, st.sampled_from([None, 2, "\t"]))
def test_adding_and_removing_a_key_gives_the_same_bytes(document, value, indent):
    text = json.dumps(document, indent=indent)
    added = jsonc.put(text, ["added"], value)
    assert json.loads(added) == jsonc.loads(added) == document | {"added": value}
    assert jsonc.remove(added, ["added"]) == text


@pytest.mark.parametrize(
    "text",
    [
        '{\n  "a": 1 // why\n}\n',
        '{\r\n\t"a": 1, /* b */\r\n}',
        "// head\n{ // nothing yet\n}\n// foot",
        '{"a": "http://x" /* } */ }',
        '{"a": 1,}',
    ],
)
def test_comments_and_trailing_commas_stay(text):
    added = jsonc.put(text, ["b"], {"c": [2]})
    assert jsonc.loads(added) == jsonc.loads(text) | {"b": {"c": [2]}}
    assert jsonc.remove(added, ["b"]) == text


def test_removing_a_member_never_pulls_the_next_into_a_comment():
    assert jsonc.loads(jsonc.remove('{ // c\n "a": 1, "b": 2 }', ["a"])) == {"b": 2}


@pytest.mark.parametrize("text", ["{", '{"a" 1}', '{"a": 1 "b": 2}', "{,}", "{} x", "{} /*", "[" * 5000])
def test_a_broken_document_is_refused(text):
    with pytest.raises(json.JSONDecodeError):
        jsonc.loads(text)
