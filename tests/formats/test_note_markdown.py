"""A note's Markdown renders, and can run and fetch nothing."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from backstory.formats.note_markdown import html, inert, plain

editor = MarkdownIt("commonmark")
editor.validateLink = lambda _url: True
PIECES = [
    *("[a](command:x)", "![a](https://e.test/i.png)", "<img src=x>", "<command:x>", "[a]: command:x", "[a]"),
    *("`", "```", "~~~", "\n", "\n\n", "    ", "\t", "- ", "1. ", "> ", "# ", "\\", "*", "**", "_", "!", " "),
    *("[", "]", "(command:x)", "(https://e.test)", "https://e.test/", "www.e.test", "a", "&lt;", "<", ">"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_nothing_can_run_or_fetch(text):
    for page in (editor.render(inert(text)), html(text)):
        tags = set(re.findall(r"<(\w+)", page))
        assert tags <= {*"p a br hr em strong code pre ul ol li blockquote h1".split()}
        assert all(address.startswith("https://") for address in re.findall(r'href="([^"]*)', page))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Call `to_cents` **once**", "Call <code>to_cents</code> <strong>once</strong>"),
        ("So:\n\n```py\nx = a[1]\n```", '<pre><code class="language-py">x = a[1]\n</code></pre>'),
        ("- one\n- two", "<li>one</li>\n<li>two</li>"),
        ("See [the RFC](https://e.test/a)", '<a href="https://e.test/a">the RFC</a>'),
        ("See https://e.test/a_b.", '<a href="https://e.test/a_b">https://e.test/a_b</a>.'),
        ("[run](command:x) <b>", "[run](command:x) &lt;b&gt;"),
        ("one\ntwo", "one<br />\ntwo"),
    ],
)
def test_markdown_renders(text, shown):
    assert shown in editor.render(inert(text))


@pytest.mark.parametrize(
    "text",
    ["Keep __init__.py empty", "Lint src/*.py and lib/*.py", r"Match \d+\.\d", "a*b*c", "List<T> &amp;"],
)
def test_code_without_backticks_loses_no_character(text):
    assert plain(text) == text
    assert "".join(each.content for each in editor.parse(inert(text))[1].children) == text


def test_a_bare_address_cannot_swallow_the_backtick_after_it():
    assert inert("http://e.test/`x [a](command:x)`") == "<http://e.test/>`x [a](command:x)`"
