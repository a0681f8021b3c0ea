from support.transcripts import Claude

from backstory.features.book.story.from_transcript import chapters_of

PLAN = "Implement the following plan:\n\n# Page the orders endpoint\n\n## Context\n\nLarge shops time out.\n"


def test_a_transcript_becomes_one_chapter_for_each_stretch(memory, tmp_path):
    talk = Claude().user(PLAN).todos({"Page by cursor": "completed", "Document the cursor": "pending"})
    talk.edit("/home/dev/shop/api/orders.py", "", "def next_page(cursor):")
    talk.assistant("We chose a cursor because offsets skip rows under writes.")
    talk.run("git commit -am 'Page orders'", "[paging 1a2b3c4] Page orders\n 1 file changed")
    talk.start += 7200
    talk.user("Why is the export so slow?").run("pytest | tail", "FAILED t.py::test_export - assert 9 < 1")
    talk.assistant("Let me profile it:")

    first, second = chapters_of(memory, talk.write(tmp_path / "talk.jsonl"))
    assert first.title == "Page the orders endpoint"
    assert "Large shops time out." in first.happened[0]
    assert first.files == ("api/orders.py",)
    assert first.decisions == ("We chose a cursor because offsets skip rows under writes.",)
    assert first.outcomes == ("Committed: Page orders", "Done: Page by cursor")
    assert (first.continuity[-1], first.branch) == ("Left to do: Document the cursor", "paging")
    assert second.started - first.ended > 7200
    assert second.continuity[0] == "Left unfinished: “Why is the export so slow?”"
    assert any("failed on its last run" in line and "assert 9 < 1" in line for line in second.continuity)


def test_private_words_and_empty_talk_leave_nothing(memory, tmp_path):
    talk = Claude().user("Fix the login form. <private>It is for Zanzibar. They pay late.</private>")
    talk.run("make test < .env", "error: bad line ZANZIBAR=1", 1)
    [chapter] = chapters_of(memory, talk.write(tmp_path / "talk.jsonl"))
    assert "zanzibar" not in str(chapter).lower()
    assert chapters_of(memory, Claude().user("hi").assistant("Hello!").write(tmp_path / "hi.jsonl")) == []
