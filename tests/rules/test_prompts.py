import pytest

from backstory.rules.prompts import Keep, is_emphatic, is_farewell, to_remember, topic_asked


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ("remember that amounts are whole cents", ["amounts are whole cents"]),
        ("Please REMEMBER: deploys go through staging", ["deploys go through staging"]),
        ("Oh and remember, the API is rate limited.", ["the API is rate limited."]),
        ("Can you remember that we use pnpm?", ["we use pnpm"]),
        ("remember we use pnpm", ["we use pnpm"]),
        ("Remember to never edit vendor/", ["never edit vendor/"]),
        ("Make a note that v2.1 breaks uploads", ["v2.1 breaks uploads"]),
        ("Fix the build. Remember that CI uses Node 20. Then push.", ["CI uses Node 20."]),
        ("Remember that we pin urllib3. Version 2 breaks it.", ["we pin urllib3. Version 2 breaks it."]),
        ("Remember that ids are opaque, e.g. Not numbers", ["ids are opaque, e.g. Not numbers"]),
        ("Remember that A is first.\r\nRemember that B is last.", ["A is first.", "B is last."]),
        ("Remember this:\n\n- tabs\n- no semicolons", ["- tabs\n- no semicolons"]),
        ("remember that 缓存失效时先重试三次", ["缓存失效时先重试三次"]),
        ("I don't remember why this retries", []),
        ("I remember that this was slow", []),
        ("Do you remember that bug?", []),
        ("Remember that bug we fixed?", []),
        ("Remember to run the tests", []),
        ("Add a remember me checkbox", []),
        ("Remember me is broken on Safari", []),
        ("remember that   ", []),
        ("Translate:\n```\nRemember that the door locks.\n```", []),
        ("He wrote:\n> Remember that the door locks.", []),
        ("Review this page.\n\n" + "Words. " * 700 + "\n\nRemember that the door locks.", []),
    ],
)
def test_only_an_instruction_stores_a_note(prompt, kept):
    assert [keep.text for keep in to_remember(prompt)] == kept


def test_a_note_can_be_for_every_project():
    assert to_remember("Remember for all projects that I like tabs") == [Keep("I like tabs", everywhere=True)]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Important: never deploy on Fridays", True),
        ("**Note:** the cache is shared", True),
        ("Fix it. Note that the tests are slow.", True),
        ("Remember to run the tests", True),
        ("Don’t forget the changelog", True),
        ("Is this important?", False),
        ("Add a note field", False),
        ("Notes are not saved", False),
        ("I don't remember why", False),
    ],
)
def test_emphasis_is_an_instruction(prompt, expected):
    assert is_emphatic(prompt) is expected


@pytest.mark.parametrize(
    ("prompt", "topic"),
    [
        ("What do you know about invoice rounding?", "invoice rounding"),
        ("Thanks. So what do we remember about src/net.py", "src/net.py"),
        ("Add a page titled what do you know about us", None),
        ("what do you know about ?", None),
    ],
)
def test_the_topic_of_a_question(prompt, topic):
    assert topic_asked(prompt) == topic


@pytest.mark.parametrize(
    "prompt",
    [
        *("bye", "Bye!", "see you", "That’s all", "stopping here", "done for now", "finishing up"),
        *("Wrapping up.", "ok thanks, see you tomorrow 👋", "I'm done for today, thank you"),
    ],
)
def test_a_goodbye_is_a_farewell(prompt):
    assert is_farewell(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        *("print bye on exit", "I see you changed the API", "that's all wrong", "wrapping up the string"),
        *("done", "thanks", "that's all?", "finishing up the parser now", "that's it", ""),
    ],
)
def test_a_goodbye_among_other_words_is_not(prompt):
    assert not is_farewell(prompt)
