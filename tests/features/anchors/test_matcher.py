"""Properties of the matcher, on made-up programs and on any text at all."""

import random
import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support.programs import function, functions, joined, start_of

from backstory.features.anchors.matcher.capture import anchor_at
from backstory.features.anchors.matcher.match import follow
from backstory.features.anchors.matcher.sketch import Target, encode, portable, sketch_of
from backstory.features.anchors.matcher.source import Source
from backstory.model import Anchor

seeds = st.integers(0, 10**6)
awkward_line = st.sampled_from(["", " ", "}", ")", '"""', "  x = 1", "x = 1", "\tif x:", "\f", "\ud800é"])
any_lines = st.lists(
    awkward_line | st.text(st.characters(exclude_characters="\r\n"), max_size=12), max_size=40
)


def anchored(lines, first, last):
    return anchor_at("a.py", first, last, lambda _: Source(lines))


def found(anchor, **files):
    sources = {f"{name}.py": Source(lines) for name, lines in files.items()}
    return follow(Target(anchor), lambda path: sources.get(path, Source([])), sources.keys)


def shared(anchor):
    return Anchor(*anchor[:3], surroundings=portable(anchor))


@st.composite
def noted_programs(draw):
    """Functions, which of them has the note, and the note's first and last line within it."""
    parts = functions(draw(seeds), 8)
    index = draw(st.integers(0, 7))
    size = len(parts[index]) - 2
    first = draw(st.integers(0, size - 1))
    return parts, index, first, draw(st.integers(first, size - 1))


def anchor_in(parts, index, first, last):
    return anchored(joined(parts), start_of(parts, index) + first, start_of(parts, index) + last)


@given(any_lines, any_lines, st.data())
def test_any_text_is_fresh_where_it_was_and_never_outside_a_file(lines, other, data):
    filled = [number for number, line in enumerate(lines, 1) if line.strip()]
    assume(filled)
    first, last = sorted(data.draw(st.sampled_from(filled)) for _ in range(2))
    anchor = anchored(lines, first, last)
    for each in (anchor, shared(anchor), anchor._replace(code="")):
        assert found(each, a=lines) == ("a.py", first, last, "fresh")
        place = found(each, a=other)
        assert place.state == "gone" or 1 <= place.start_line <= place.end_line <= len(other)


@given(noted_programs(), seeds)
def test_shuffled_and_new_functions_take_the_note_along(noted, seed):
    parts, index, first, last = noted
    anchor, chance = anchor_in(*noted), random.Random(seed)
    after = [*parts, function(chance, 100), function(chance, 101)]
    chance.shuffle(after)
    start = start_of(after, after.index(parts[index]))
    for each in (anchor, shared(anchor)):
        assert found(each, a=joined(after)) == ("a.py", start + first, start + last, "fresh")


@given(noted_programs())
def test_a_deleted_function_leaves_its_note_gone_among_look_alikes(noted):
    parts, index, _, _ = noted
    anchor = anchor_in(*noted)
    assert found(anchor, a=joined(parts[:index] + parts[index + 1 :])).state == "gone"


@given(noted_programs())
def test_layout_changes_nothing(noted):
    parts = noted[0]
    anchor = anchor_in(*noted)

    def wrapped(line):
        line = re.sub(r"\((.*), (.*)\)", r"(\n        \1,\n        \2,\n    )", line)
        return line.replace("    ", "\t").replace(" = ", "=").split("\n")

    before = [wrapped(line) for line in joined(parts)]
    start, stop = anchor.start_line - 1, anchor.end_line
    expected = ("a.py", start_of(before, start), start_of(before, stop) - 1, "fresh")
    assert found(anchor, a=joined(before)) == expected


@given(noted_programs(), st.data())
def test_an_edit_inside_the_code_is_never_fresh(noted, data):
    anchor, lines = anchor_in(*noted), joined(noted[0])
    lines[data.draw(st.integers(anchor.start_line, anchor.end_line)) - 1] += " + 1"
    assert found(anchor, a=lines) == (*anchor[:3], "changed")


@given(seeds, st.integers(0, 7))
def test_a_moved_function_is_found_with_or_without_surroundings(seed, index):
    parts, others = functions(seed, 8), functions(seed + 1, 3)
    anchor = anchor_in(parts, index, 0, len(parts[index]) - 3)
    moved = parts.pop(index)
    start = start_of(others, 3)
    for each in (anchor, shared(anchor), anchor._replace(surroundings="")):
        place = found(each, a=joined(parts), b=joined([*others, moved]))
        assert place == ("b.py", start, start + len(moved) - 3, "fresh")


def test_a_shared_anchor_is_one_short_word_without_code():
    lines = joined(functions(1, 200))
    for last in (500, 504, 1500):
        token = portable(anchored(lines, 500, last))
        assert re.fullmatch(r"[A-Za-z0-9+/.]{40,200}", token)


@pytest.mark.parametrize(
    "token",
    ["", "a1", "a1." * 20, "b2.1.1.1.1.1.1.1.0..AAAA...", "a1.ffffffffff.1.1.1.1.1.1.0..AAAA...", "é"],
)
def test_an_unreadable_token_finds_nothing(token):
    assert found(Anchor("a.py", 1, 1, surroundings=token), a=["x = 1"]).state == "gone"


@pytest.mark.parametrize(
    ("before", "after", "state"),
    [
        ("send('a', [1, 2])", 'send(\n  "a",\n  [1, 2,],\n);', "fresh"),
        ("if (ready) { start(engine) }", "if (ready)\n{\n\tstart(engine);\n}", "fresh"),
        ("from shop import cart, stock", "from shop import (\n    cart,\n    stock,\n)", "fresh"),
        ("price = (net + fee) * rate", "price = net + fee * rate", "changed"),
        ("sizes = split(width, 1, 23)", "sizes = split(width, 12, 3)", "changed"),
    ],
)
def test_layout_is_told_from_meaning(before, after, state):
    above, below = ["prepare_the_engine()", "log = open_journal()"], ["report_the_outcome(log)"]
    anchor = anchored([*above, before, *below], 3, 3)
    lines = after.split("\n")
    assert found(anchor, a=above + lines + below) == ("a.py", 3, 2 + len(lines), state)


TOTAL = """\
import math


def total_of(lines):
    total = 0
    for line in lines:
        check_stock(line)
        total += line.price
    return total


def refund(order):
    return -order.total""".split("\n")


@pytest.mark.parametrize("line", [5, 7, 8, 9, 13])
def test_a_line_rewritten_in_place_is_changed_and_a_deleted_one_is_gone(line):
    anchor, before, after = anchored(TOTAL, line, line), TOTAL[: line - 1], TOTAL[line:]
    indent = re.match(" *", TOTAL[line - 1])[0]
    for each in (anchor, shared(anchor)):
        assert found(each, a=[*before, f"{indent}yield Q(7)", *after]) == ("a.py", line, line, "changed")
        assert found(each, a=before + after).state == "gone"


@given(seeds, st.integers(0, 7), st.integers(1, 80), st.data())
def test_a_function_that_gains_lines_in_its_middle_stays_noted_to_its_end(seed, index, gained, data):
    parts = functions(seed, 8)
    size = len(parts[index]) - 2
    anchor = anchor_in(parts, index, 0, size - 1)
    middle = data.draw(st.integers(1, size - 1))
    indent = re.match(" *", parts[index][middle])[0]
    parts[index][middle:middle] = [f"{indent}audit_{n} = probe({n})" for n in range(gained)]
    for each in (anchor, shared(anchor)):
        assert found(each, a=joined(parts)) == (
            "a.py",
            anchor.start_line,
            anchor.end_line + gained,
            "changed",
        )


@pytest.mark.parametrize(("first", "last"), [(9, 9), (4, 9), (6, 9)])
def test_indentation_counts_where_it_has_meaning(first, last):
    anchor = anchored(TOTAL, first, last)
    in_the_loop = [*TOTAL[:8], "        return total", *TOTAL[9:]]
    narrower = [line.replace("    ", "  ") for line in TOTAL]
    in_a_class = [*TOTAL[:2], "class Cart:", *(f"    {line}" for line in TOTAL[3:])]
    for each in (anchor, shared(anchor)):
        assert found(each, a=in_the_loop) == ("a.py", first, last, "changed")
        assert found(each, a=narrower).state == found(each, a=in_a_class).state == "fresh"
    if first < last:
        released = anchor._replace(surroundings=encode(sketch_of(anchor)._replace(nesting=0)))
        assert (found(released, a=in_the_loop).state, found(released, a=narrower).state) == (
            "changed",
            "fresh",
        )


@pytest.mark.parametrize(
    ("path", "before", "after", "state"),
    [
        ("a.js", "if (a) {\n  run(a)\n}\nstop(b)", "if (a) {\nrun(a)\n}\n    stop(b)", "fresh"),
        ("a.py", "if ready: run(a)\nstop(b)", "if ready:\n    run(a)\nstop(b)", "fresh"),
        ("a.py", 'say("""one\ntwo""")\n# why\nstop()', 'say("""one\n  two""")\n  # why\nstop()', "fresh"),
        ("a.yml", "steps:\n- build\n- deploy", "steps:\n  - build\n  - deploy", "fresh"),
        ("a.yml", "cache:\n  size: 3\nretries: 2", "cache:\n  size: 3\n  retries: 2", "changed"),
    ],
)
def test_each_language_has_its_own_layout(path, before, after, state):
    lines = before.split("\n")
    anchor = anchor_at(path, 1, len(lines), lambda _: Source(lines))
    assert follow(Target(anchor), lambda _: Source(after.split("\n")), list).state == state
