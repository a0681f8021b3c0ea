import pytest
from support.transcripts import Codex, Conversation, EnvelopedCodex, LinkedClaude

from backstory.workspace.transcripts import read


def said(turns):
    return [turn.text for turn in turns if turn.kind in ("user", "assistant")]


def begun():
    return LinkedClaude().user("one").assistant("1")


class Gemini(Conversation):
    def user(self, text):
        return self.add({"id": text, "type": "user", "content": [{"text": text}]})

    def assistant(self, text):
        return self.add({"id": text, "type": "gemini", "content": text})


@pytest.mark.parametrize("padding", [0, 300_000])
@pytest.mark.parametrize("host", [LinkedClaude, Codex, EnvelopedCodex, Gemini])
def test_a_rewound_turn_is_left_out_and_withdrawn_once(tmp_path, host, padding):
    path, talk = tmp_path / "t", host().user("one").assistant("1").user("two").assistant("2")
    talk.add({"type": "unknown", "text": "x" * padding})
    offset = read(talk.write(path)).offset
    if host is LinkedClaude:
        talk.rewind_to("1")
    elif host is Gemini:
        talk.add({"$rewindTo": "two"})
    else:
        talk.envelope("event_msg", {"type": "thread_rolled_back", "num_turns": 1})
    reading = read(talk.user("three").assistant("3").write(path), offset)
    assert (said(reading.turns), said(reading.withdrawn)) == (["three", "3"], ["two", "2"])
    assert said(read(path).turns) == ["one", "1", "three", "3"]
    assert not read(talk.user("four").write(path), reading.offset).withdrawn


@pytest.mark.parametrize("parent", [None, "lost"])
def test_a_broken_chain_is_no_rewind(tmp_path, parent):
    talk = begun().user("two", parentUuid=parent).assistant("2").user("three", parentUuid=parent)
    assert said(read(talk.write(tmp_path / "t")).turns) == ["one", "1", "two", "2", "three"]


def test_a_prompt_that_skips_only_the_agents_rows_is_no_rewind(tmp_path):
    talk = begun().assistant("more").user("two").assistant("2").rewind_to("1").user("three")
    assert said(read(talk.write(tmp_path / "t")).turns) == ["one", "1", "more", "two", "2", "three"]


def test_two_terminals_on_one_session_both_count(tmp_path):
    talk = begun().user("two").assistant("2").rewind_to("1").user("other").rewind_to("2").user("three")
    assert said(read(talk.write(tmp_path / "t")).turns) == ["one", "1", "two", "2", "other", "three"]
