"""Whatever is said, however the file is cut or its rows are mangled."""

import copy

from hypothesis import example, given
from hypothesis import strategies as st
from support.transcripts import FORMATS, OpenCode

from backstory.config import Settings
from backstory.features.summary import hand_back, summarise
from backstory.workspace.transcripts import read

words = st.text(min_size=1, max_size=40).filter(str.strip)
steps = st.lists(
    st.tuples(st.just("user"), words)
    | st.tuples(st.just("assistant"), words)
    | st.tuples(st.just("run"), words, words, st.integers(0, 2))
    | st.tuples(st.just("edit"), st.just("a.py"), words, words)
    | st.tuples(
        st.just("todos"), st.dictionaries(words, st.sampled_from(["pending", "completed"]), max_size=2)
    ),
    max_size=8,
)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "user", "\ud83d", "{"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["text", "type"]), inner),
    max_leaves=4,
)


def played(host, script):
    conversation = host().user("Begin")
    for verb, *arguments in script:
        getattr(conversation, verb)(*arguments)
    return conversation


def places_in(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in [(value, key), *places_in(value[key])]]


@given(st.sampled_from(FORMATS), steps)
def test_every_typed_message_is_read_and_summarised_verbatim(tmp_path, host, script):
    path = played(host, script).write(tmp_path / "t")
    typed = ["Begin", *(step[1] for step in script if step[0] == "user")]
    assert [turn.text for turn in read(path).turns if turn.kind == "user"] == typed
    text = summarise(Settings(), path).text
    assert all(f"```\n{message}\n```" in text for message in typed)


@example(OpenCode, [], [0.03125])
@given(st.sampled_from(FORMATS), steps, st.lists(st.floats(0, 1), max_size=6))
def test_reading_a_file_as_it_grows_gives_what_reading_it_whole_does(tmp_path, host, script, shares):
    path = played(host, script).write(tmp_path / "t")
    data, whole = path.read_bytes(), read(path).turns
    turns, offset = [], 0
    for share in [*sorted(shares), 1]:
        path.write_bytes(data[: int(len(data) * share)])
        reading = read(path, offset)
        turns, offset = turns + reading.turns, reading.offset
    assert turns == whole


@given(st.sampled_from(FORMATS), steps, st.data())
def test_a_value_of_any_type_in_any_place_spoils_no_other_row(tmp_path, host, script, data):
    conversation = played(host, [*script, ("run", "make", "failed", 2), ("todos", {"Ship": "pending"})])
    conversation.rows = copy.deepcopy(conversation.rows)
    for holder, key in data.draw(st.lists(st.sampled_from(places_in(conversation.rows)), max_size=12)):
        holder[key] = data.draw(any_json)
    path = conversation.user("The last words").write(tmp_path / "t")
    assert "The last words" in summarise(Settings(), path).text.encode().decode()
    assert host is OpenCode or read(path).offset == path.stat().st_size


@given(st.sampled_from(FORMATS), steps, st.integers(1, 400))
def test_any_budget_is_kept(tmp_path, host, script, budget):
    path = played(host, script).write(tmp_path / "t")
    assert 0 < summarise(Settings(), path, budget).tokens_after <= budget
    assert len(hand_back(Settings(), path, budget * 3).encode()) <= budget * 3
