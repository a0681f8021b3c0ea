from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backstory.rules.likeness import alike_pairs, contradicts, gist, similarity


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Queue is Redis", "The queue is now Postgres"),
        ("Use floats for money", "Never use floats for money, because they round"),
        ("We cache sessions", "We don't cache sessions"),
        ("Retry uploads 3 times", "Retry uploads 5 times"),
        ("Indent with tabs", "Indent with four spaces"),
        ("Keep tracing enabled", "Keep tracing disabled"),
        ("Use npm for installs", "Use pnpm for installs instead of npm"),
    ],
)
def test_notes_that_disagree(first, second):
    assert contradicts(first, second)
    assert contradicts(second, first)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Queue is Redis", "Cache is Redis"),
        ("Use Redis for the queue", "Use Redis for the cache"),
        ("Use pytest", "Use ruff"),
        ("Never log tokens", "Never log passwords"),
        ("Always log requests", "Never log passwords"),
        ("Amounts are cents", "Amounts are whole cents"),
        ("Amounts are cents", "Amounts are cents, not floats"),
        ("Step 1 installs the tools", "Step 2 runs the tests"),
    ],
)
def test_notes_that_can_both_hold(first, second):
    assert not contradicts(first, second)
    assert not contradicts(second, first)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.lists(st.sampled_from(["cart", "tax", "fee", "job", "log", "key", "row"])).map(" ".join),
        max_size=12,
    ),
    st.floats(0.1, 1),
)
def test_the_shortcut_finds_the_pairs_that_comparing_all_would(texts, least):
    every_pair = combinations(range(len(texts)), 2)
    expected = {(a, b) for a, b in every_pair if similarity(gist(texts[a]), gist(texts[b])) >= least}
    assert {(a, b) for _, a, b in alike_pairs(texts, least)} == expected
