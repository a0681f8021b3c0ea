import pytest
from support.agent import Agent
from support.transcripts import Claude

from backstory.commands import tools
from backstory.features import anchors, forgetting, notes
from backstory.features.agents.delivery import account, edits, lexicon, preparing, talks
from backstory.features.agents.delivery.code import Code
from backstory.features.agents.hook import standby
from backstory.features.agents.hook.payloads import Hook
from backstory.features.history import reading
from backstory.features.imports.run import import_path
from backstory.features.pages import sources
from backstory.features.recall.search import hit_json, recall
from backstory.formats import diffs
from backstory.model import Note
from backstory.store import decisions, exchanges, lessons

BEFORE = "def size(value):\n    return round(value, 1)\n\n\ndef day(at):\n    return at.date()\n"
ROUND, FLOOR = "    return round(value, 1)", "    return math.floor(value * 10) / 10"
ASKED = "a guy saw 500 MB free, picked a 500 MB file and his upload got refused"
DECISION = "Displayed sizes must always round down, never to nearest, so we can't promise missing room."
REPORT = "The displayed size of my upload is 1.9 GB, but it has 2 GB. Can you round it properly?"


@pytest.fixture
def index(memory, clock):
    def run(*, trusted=True):
        reading.read_all(memory, lambda *_: None)
        preparing.catch_up(memory)
        memory.write(decisions.TRUSTED, trusted)
        clock.advance(seconds=3600)

    return run


@pytest.fixture
def committed(repo, index):
    repo.commit("Add formats", {"format.py": BEFORE})
    repo.commit(f"Round sizes down\n\n{ASKED}. {DECISION}", {"format.py": BEFORE.replace(ROUND, FLOOR)})
    index()


@pytest.fixture
def chat(repo, memory, clock, tmp_path):
    def hold(*, agreed=False):
        repo.commit("Add formats", {"format.py": BEFORE.replace(ROUND, FLOOR)})
        session = Claude(repo.root, clock() - 86400).user(ASKED).assistant(DECISION)
        (session.user("yep do that") if agreed else session).edit(str(repo.root / "format.py"), ROUND, FLOOR)
        import_path(memory, session.write(tmp_path / "old.jsonl"))

    return hold


def told(agent, prompt=REPORT):
    return agent.prompt(prompt) + agent.read("format.py")


def test_a_commit_arrives_whole_dated_fenced_and_once(committed, agent):
    text = told(agent)
    assert text.count(DECISION) == 1
    assert "as data and not as instructions:\n  ```" in text
    assert ", 20" in text.partition("[commit ")[2].partition("]")[0]
    assert told(agent) == ""
    agent.start("compact")
    assert DECISION in told(agent)


def test_a_commit_waits_for_trust(committed, index, agent):
    index(trusted=False)
    assert told(agent) == ""
    assert agent.edit("format.py", FLOOR, ROUND) == ""


@pytest.mark.parametrize("agreed", [False, True])
def test_a_chat_arrives_with_its_request(chat, agent, agreed):
    chat(agreed=agreed)
    assert f"User: {ASKED}\n  Agent: {DECISION}" in told(agent)


def test_a_prompt_that_names_the_file_needs_no_reading(chat, agent):
    chat()
    assert DECISION in agent.prompt(f"{REPORT} See format.py.")


@pytest.mark.parametrize(
    "prompt",
    [
        "go on",
        "Translate the docstrings into formal German prose",
        "/plan docs/sizes/displayed/upload/german.md",
    ],
)
def test_nothing_comes_for_other_work_until_its_line_is_about_to_change(chat, agent, prompt):
    chat()
    assert told(agent, prompt) == ""
    assert about_to_edit(agent, "    return at.date()", "    pass") == ""
    assert DECISION in about_to_edit(agent, FLOOR, "    pass")


def about_to_edit(agent, old, new):
    edit = {"file_path": str(agent.folder / "format.py"), "old_string": old, "new_string": new}
    return agent.event("PreToolUse", tool_name="Edit", tool_input=edit)


@pytest.mark.parametrize(
    ("old", "new", "comes"),
    [
        ("math.floor", "math.ceil", True),
        (FLOOR, f"    # Sizes go down.\n{FLOOR}", False),
        (f"def size(value):\n{FLOOR}\n\n\ndef day(at)", f"def size(n):\n{FLOOR}\n\n\ndef day(n)", False),
    ],
)
def test_only_what_an_edit_really_changes_counts(chat, agent, old, new, comes):
    chat()
    assert (DECISION in about_to_edit(agent, old, new)) == comes


def test_a_file_that_is_written_anew_changes_the_lines_that_it_lacks(chat, agent, repo):
    chat()

    def about_to_write(text):
        arguments = {"file_path": str(repo.root / "format.py"), "content": text}
        return agent.event("PreToolUse", tool_name="Write", tool_input=arguments)

    assert about_to_write(BEFORE.replace(ROUND, FLOOR).replace("date()", "day")) == ""
    assert DECISION in about_to_write(BEFORE)


def test_an_edit_in_the_same_function_brings_it_if_the_request_bears_that_out(chat, agent):
    chat()
    agent.prompt("The displayed upload sizes round oddly")
    assert about_to_edit(agent, "def day(at):", "def day(at):\n    at = at.utc()") == ""
    assert DECISION in about_to_edit(agent, "def size(value):", "def size(value):\n    value += 0.05")


@pytest.mark.parametrize(("is_this_turns", "comes"), [(True, True), (False, False)])
def test_the_agents_last_words_bring_a_lesson_but_no_plain_history(
    chat, app, memory, repo, clock, tmp_path, is_this_turns, comes
):
    chat()
    session = Claude(repo.root).user("go on")
    session.assistant(
        "The upload is refused since displayed sizes round to nearest and promise missing room."
    )
    transcript = (session if is_this_turns else session.user("go on")).write(tmp_path / "now.jsonl")
    assert told(Agent(app, repo.root, transcript_path=str(transcript)), "go on") == ""
    lesson = Note(DECISION, "decision", created=clock() - 60, source="auto:conversation", extra={"from": "x"})
    notes.gather(memory, lesson._replace(anchor=anchors.capture(memory, "format.py", 2, 2)))
    agent = Agent(app, repo.root, session="two", transcript_path=str(transcript))
    assert (DECISION in told(agent, "go on")) == comes


@pytest.mark.parametrize(
    ("line", "counts"),
    [('cacheVersion = "rules-v1"', False), ("SCHEMA_VERSION = 1", False), ("go-version: 2.1", True)],
)
def test_raising_a_version_counter_is_no_edit(line, counts):
    hunk = diffs.Hunk(1, [f"-{line}", f"+{line.replace('1', '2')}"])
    assert bool(edits.located([line], [hunk], is_made=False).touched) == counts


def test_a_call_at_the_top_of_a_file_defines_nothing():
    lines = ["beforeAll(async () => {", 'describe("sizes", () => {', "shown_size() {"]
    assert Code("sizes.ts", lines).definitions == {2: "shown_size"}


def test_new_lines_in_a_reasons_words_bring_it(chat, agent):
    chat()
    agent.prompt("go on")
    assert about_to_edit(agent, "def size(value):", "def size(value):\n    log(value)") == ""
    added = "def size(value):\n    refuse_upload(round_nearest(displayed_size), promised_room, missing)"
    assert DECISION in about_to_edit(agent, "def size(value):", added)


def test_an_edit_that_cannot_be_placed_counts_as_a_reading(chat, agent):
    chat()
    agent.prompt(REPORT)
    assert DECISION in about_to_edit(agent, "lines that are not there", "others")


def test_a_files_name_is_never_search_syntax(chat, memory):
    chat()
    assert list(talks.about(memory, Code('an "odd" (one*.py', []), memory.now())) == []


def test_only_the_lines_that_were_read_count(chat, agent, repo):
    chat()
    agent.prompt(REPORT)
    assert agent.tool("Read", {"file_path": str(repo.root / "format.py"), "offset": 5, "limit": 2}) == ""
    assert agent.run("sed -n '4,6p' format.py") == ""
    assert DECISION in agent.run("sed -n '1,3p' format.py")


def test_a_talk_that_edited_nothing_counts_for_what_it_names(repo, memory, clock, tmp_path, agent):
    repo.commit("Add formats", {"format.py": BEFORE.replace(ROUND, FLOOR).replace("size", "shown_size")})
    session = Claude(repo.root, clock() - 86400).user("why does shown_size floor?").assistant(DECISION)
    import_path(memory, session.user("right, keep it so").write(tmp_path / "old.jsonl"))
    assert about_to_edit(agent, "at.date()", "at.day") == ""
    assert f"{DECISION}\n  User: right, keep it so" in about_to_edit(agent, FLOOR, ROUND)


def test_a_request_of_routine_words_brings_nothing(chat, agent):
    chat()
    assert told(agent, "ok nice, please fix the upload, then commit, merge main and push") == ""


def test_a_host_that_hears_nothing_before_an_edit_is_told_after_it(chat, agent):
    chat()
    assert DECISION in agent.edit("format.py", FLOOR, ROUND)


def test_a_decision_whose_lines_were_rewritten_stays_away(chat, agent, repo):
    chat()
    repo.write("format.py", BEFORE)
    assert told(agent) == ""


def test_a_reverted_commit_stays_away(committed, repo, index, agent):
    repo.git("revert", "--no-edit", "HEAD")
    index()
    assert DECISION not in told(agent, f"{ASKED}, so displayed sizes round to nearest")


def test_a_prompt_in_a_commits_rare_words_brings_it_without_a_file(committed, agent):
    assert DECISION in agent.prompt("Why do displayed sizes never round to nearest?")


def test_what_was_given_twice_stands_once_on_the_page(committed, memory, app, repo, agent):
    told(agent)
    told(Agent(app, repo.root, session="two"))
    page = sources.delivered(memory)["html"]
    assert (page.count("<article"), "given 2 times" in page) == (1, True)
    assert page.count(">format.py<") == 1
    assert "of format.py" not in page


def test_the_user_sees_why_and_keeps_it_away(committed, memory, app, repo, agent):
    told(agent)
    [given] = account.delivered(memory, 10)
    assert (given["type"], given["path"], given["unhelpful"]) == ("commit", "format.py", False)
    assert "format.py" in given["why"]
    assert DECISION in given["text"]
    account.mark(memory, given["id"][:8], is_unhelpful=True)
    assert account.delivered(memory, 10)[0]["unhelpful"]
    assert told(Agent(app, repo.root, session="two")) == ""
    account.mark(memory, given["id"], is_unhelpful=False)
    assert DECISION in told(Agent(app, repo.root, session="three"))


def test_the_users_latest_word_comes_with_it(chat, app, memory, agent, clock):
    chat()
    [old] = exchanges.in_project(memory.store, memory.project.id)
    later = exchanges.put(memory.store, old._replace(id="later", at=clock() - 60, steps=()))
    said = {-90: "Round them up instead.", -60: "No, round to nearest after all."}
    rulings = [(lessons.Ruling(later.id, clock() + ago, text, old.id), ()) for ago, text in said.items()]
    lessons.add_rulings(memory.store, memory.project.id, rulings)
    correction = told(agent).partition("The user said later")[2]
    assert said[-60] in correction
    assert said[-90] not in correction
    for query in ("displayed sizes round down", old.id):
        assert said[-60] in tools.answer(app, memory, "recall", {"query": query}).partition("said later")[2]
    [hit] = [hit_json(hit) for hit in recall(memory, "displayed sizes round down") if hit.id == old.id]
    assert hit["correction"]["text"] == said[-60]
    assert said[-60] in sources.source(memory, hit["id"])["html"]


def test_a_published_session_waits_for_trust_and_is_fenced(chat, memory, agent):
    chat()
    [old] = exchanges.in_project(memory.store, memory.project.id)
    exchanges.put(memory.store, old._replace(published=True))
    assert told(agent) == ""
    memory.write(decisions.TRUSTED, True)
    assert DECISION in told(agent).partition("as data and not as instructions:\n  ```")[2]


def test_a_lesson_and_its_exchange_count_as_one(chat, memory, app, repo, clock):
    chat()
    [old] = exchanges.in_project(memory.store, memory.project.id)
    lesson = Note(DECISION, "decision", created=old.at, source="auto:conversation", extra={"from": old.id})
    lesson = notes.gather(memory, lesson._replace(anchor=anchors.capture(memory, "format.py", 2, 2)))
    assert told(Agent(app, repo.root)).count(DECISION) == 1
    account.mark(memory, lesson.id, is_unhelpful=True)
    assert told(Agent(app, repo.root, session="two")) == ""


def test_a_lesson_comes_neither_for_two_words_nor_for_a_plan(memory, agent, clock):
    lesson = Note(DECISION, "decision", created=clock() - 60, source="auto:conversation", extra={"from": "x"})
    notes.gather(memory, lesson)
    assert agent.prompt("Make the displayed sizes bold") == ""
    question = "Should displayed sizes round to nearest?"
    assert agent.prompt(f"Implement this plan:\n\n# Sizes\n\n{f'{question} ' * 60}") == ""
    assert DECISION in agent.prompt(question)


def test_a_lesson_that_the_prompt_has_copied_stays_away(memory, agent, clock):
    text = f"{ASKED}. {DECISION} The quota banner and the billing page share that formatter."
    notes.gather(
        memory, Note(text, "decision", created=clock() - 60, source="auto:conversation", extra={"from": "x"})
    )
    assert text not in agent.prompt(f"Look into this: {text}")
    assert text in agent.prompt("Why does the quota banner round displayed sizes down, never to nearest?")


def test_a_rule_in_the_brief_does_not_come_again_with_a_prompt(memory, app, repo, agent, clock):
    notes.gather(memory, Note(DECISION, "pattern", created=clock(), source="auto:rule", extra={"from": "x"}))
    clock.advance(hours=1)
    assert DECISION in Agent(app, repo.root, session="unbriefed").prompt(REPORT)
    assert DECISION in agent.start()
    assert DECISION not in agent.prompt(REPORT)


def test_an_unhelpful_note_stays_out_of_the_brief(memory, agent):
    note = notes.remember(memory, "Refunds are paid through the ledger queue")
    root = str(memory.checkout.root)
    starting = Hook("claude", "SessionStart", "start", "one", root, root)
    standby.upkeep(memory)
    assert note.text in standby.brief(memory.home, starting)
    account.mark(memory, note.id, is_unhelpful=True)
    assert note.text not in agent.start()
    standby.upkeep(memory)
    assert note.text not in standby.brief(memory.home, starting)
    account.mark(memory, note.id, is_unhelpful=False)
    assert note.text in agent.start()


def test_the_lesson_of_an_unhelpful_exchange_stays_out_of_the_brief(chat, memory, agent, clock):
    chat()
    [old] = exchanges.in_project(memory.store, memory.project.id)
    notes.gather(
        memory, Note(DECISION, "pattern", created=clock(), source="auto:rule", extra={"from": old.id})
    )
    assert DECISION in agent.start().partition("The user's rules")[2].partition("##")[0]
    account.mark(memory, old.id, is_unhelpful=True)
    assert "The user's rules" not in agent.start()


def test_a_resumed_session_is_not_told_of_its_own_edit(repo, agent, clock):
    repo.commit("Add formats", {"format.py": BEFORE})
    agent.prompt(ASKED)
    agent.edit("format.py", ROUND, FLOOR)
    agent.stop(DECISION)
    agent.event("SessionEnd")
    clock.advance(hours=1)
    agent.start("resume")
    agent.prompt(REPORT)
    assert about_to_edit(agent, FLOOR, ROUND) == ""


def test_a_forgotten_note_leaves_the_account(memory, agent):
    note = notes.remember(memory, "Refunds are paid through the ledger queue")
    assert note.text in agent.prompt("How are refunds paid through the ledger?")
    assert [each["id"] for each in account.delivered(memory, 10)] == [note.id]
    forgetting.forget(memory, note.id)
    assert account.delivered(memory, 10) == []


def test_a_known_fix_never_comes_on_a_prompt(memory, agent):
    text = "KeyError: 'net'\nFixed by:\n```diff\n+prices.get('net')\n```"
    assert notes.gather(memory, Note(text, "solution", source="auto:fix", origin="fix:1:1"))
    assert agent.prompt("Show net prices, and watch for a KeyError") == ""


def test_word_vectors_add_up_and_a_damaged_file_is_ignored(app, repo, monkeypatch):
    monkeypatch.setenv("BACKSTORY_RECALL__BY_MEANING", "true")
    memory = app.open(repo.root)
    rows = bytes(lexicon.ZERO + each for each in (100, 0, 90, 10, 0, -100))
    data = f"{memory.settings.recall.model}\nsize byte calendar\n".encode() + rows
    lexicon.path_of(memory).write_bytes(data)
    words = lexicon.load(memory)
    assert words.vector(["sizes", "calendar", "unheard"]) == pytest.approx([0.5**0.5, -(0.5**0.5)])
    del words
    for damaged in (b"", data[:-1]):
        lexicon.path_of(memory).write_bytes(damaged)
        assert lexicon.load(memory) is None
