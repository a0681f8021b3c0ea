import json
import os
import sqlite3
import time
from contextlib import closing

import pytest
from support.agent import Agent
from support.transcripts import Claude, Codex, OpenCode

from backstory.errors import Refusal
from backstory.features import exports, forgetting, notes, tracking
from backstory.features.history import wording
from backstory.features.history.exchanges import published
from backstory.features.history.exchanges.authorship import that_wrote
from backstory.features.history.why import why
from backstory.features.imports import discovery, run
from backstory.features.recall import checks
from backstory.features.recall.search import recall
from backstory.formats.json_views import note_json
from backstory.model import DAY, Note
from backstory.store import backups, decisions, events, exchanges, search_index

REQUEST = "Round the zebra tax to whole cents before the invoice is summed"
REASON = "The quagga ledger rejects fractions of a cent, so each row has to be rounded by itself."
CODE = """def taxed(invoice, rate, currency="EUR"):
    rows = [round(row.net * rate, digits_of(currency)) for row in invoice.rows if not row.is_exempt]
    return Money(sum(rows), currency, rounded=True, source=invoice.number)"""
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"


def stored(memory):
    return exchanges.in_project(memory.store, memory.project.id)


def everything_in(home):
    return b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file()).lower()


@pytest.fixture
def talk(clock):
    talk = Claude(start=clock() - 1000).user(REQUEST).assistant(REASON)
    talk.edit("/home/dev/shop/src/tax.py", "pass", CODE).run("pytest", "output of the okapi tool")
    return talk.assistant("Shall I do refunds too?").user("yes").assistant("Refunds are reversed now.")


@pytest.fixture
def bring(memory, tmp_path):
    return lambda talk, name="one": run.import_path(memory, talk.write(tmp_path / f"{name}.jsonl"))


def test_an_import_keeps_the_words_and_shape_but_no_output_or_code(memory, home, talk, bring):
    assert bring(talk)["exchanges"] == 2
    first, second = stored(memory)
    assert (first.request, first.session, first.host, first.position) == (REQUEST, "one", "claude", 1)
    assert [step.kind for step in first.steps] == ["prose", "edit", "prose"]
    assert (first.files, first.is_users_word, second.position) == (["src/tax.py"], True, 2)
    assert [hit.id for hit in recall(memory, "quagga ledger") if hit.type == "message"] == [first.id]
    assert b"okapi" not in everything_in(home)
    assert b"is_exempt" not in everything_in(home)


@pytest.mark.parametrize("host", [Claude, Codex, OpenCode])
def test_a_session_that_grows_is_completed_and_undone(host, memory, repo, clock, bring):
    talk = host(repo.root, clock() - 1000).user("yes").assistant("One.").user("yes")
    bring(talk)
    assert bring(talk)["summary"] == "nothing new"
    bring(talk.assistant("Two.").user("yes").assistant("Three."))
    assert [each.prose for each in stored(memory)] == ["One.", "Two.", "Three."]
    run.undo(memory)
    assert [each.prose for each in stored(memory)] == ["One.", ""]


def test_a_fork_adds_only_what_is_its_own(memory, talk, bring):
    bring(talk)
    bring(talk.user("Now the discounts"), "fork")
    assert [each.session for each in stored(memory)] == ["one", "one", "fork"]


def test_secrets_and_private_files_leave_nothing(memory, home, clock, bring):
    talk = Claude(start=clock() - 99).user(f"Use {TOKEN} to deploy").assistant(f"I used {TOKEN}.")
    bring(talk.edit("/home/dev/shop/.env", "", "DB_WORD=correct horse battery"))
    assert TOKEN.lower().encode() not in everything_in(home)
    edit = stored(memory)[0].steps[-1]
    assert (edit.path, edit.added, edit.runs) == (".env", (), ())


def test_what_was_said_in_a_pause_is_not_imported(memory, clock, bring):
    talk = (
        Claude(start=clock() + 1).user("Before").assistant("A.").user("During").assistant("B.").user("After")
    )
    clock.advance(seconds=2.5)
    tracking.pause(memory, True)
    clock.advance(seconds=1)
    tracking.pause(memory, False)
    bring(talk)
    assert [each.text for each in stored(memory)] == ["Before\n\nA.", "After"]


def test_an_answer_to_a_form_stays_with_its_request(memory, clock, bring):
    talk = Claude(start=clock() - 99).user(REQUEST)
    talk.tool("AskUserQuestion", {}, "Answered").rows[-1]["toolUseResult"] = {
        "answers": {"Half up?": "Yes", "Per row?": "No"}
    }
    bring(talk.edit("tax.py", "pass", CODE).assistant("Done.").user("> Done.\nNot quite"))
    assert [[step.kind for step in each.steps] for each in stored(memory)] == [
        ["answer", "answer", "edit", "prose"],
        [],
    ]


def test_objections_and_undone_edits_are_kept(memory, clock, bring):
    talk = Claude(start=clock() - 99).user("Speed it up").edit("a.py", "load(all_rows)", "cached(all_rows)")
    talk.tool("Bash", {"command": "rm -r x"}, "The user doesn't want to proceed", failed=True)
    talk.user("[Request interrupted by user]").user("No cache").edit(
        "a.py", "cached(all_rows)", "load(all_rows)"
    )
    bring(talk)
    first, second = stored(memory)
    assert [step.kind for step in first.steps] == ["edit", "rejected", "interrupted"]
    assert second.steps[0].undoes == first.steps[0].at


@pytest.mark.parametrize(
    ("folder", "spelled", "files"),
    [
        ("C:\\dev\\shop", "c:\\dev\\shop\\src\\tax.py", ["src/tax.py"]),
        ("/home/dev/shop/src", "/home/dev/shop/src/tax.py", ["src/tax.py"]),
        ("/home/dev/shop", "/home/dev/shop/.claude/worktrees/x/src/tax.py", ["src/tax.py"]),
        ("/home/dev/shop", "/home/dev/other/src/tax.py", []),
        ("/home/dev/shop", "/home/dev/.claude/plans/plan.md", []),
    ],
)
def test_paths_of_another_machine(memory, repo, clock, bring, folder, spelled, files):
    repo.write("src/tax.py", CODE)
    bring(Claude(folder, clock() - 99).user(REQUEST).edit(spelled, "pass", CODE))
    assert stored(memory)[0].files == files


def test_a_live_session_is_kept_in_order_and_not_imported_twice(app, repo, clock, tmp_path, bring):
    memory, file = app.open(repo.root), tmp_path / "one.jsonl"
    repo.write("tax.py", "pass\n")
    agent = Agent(app, repo.root, transcript_path=str(file))
    agent.start()
    talk = Claude(repo.root, clock() + 1).user(REQUEST).assistant(REASON).edit("tax.py", "pass", CODE)
    agent.prompt(REQUEST)
    clock.advance(seconds=2)
    agent.edit("tax.py", "pass", CODE)
    talk.assistant("Done.").write(file)
    agent.stop("Done.")
    [live] = stored(memory)
    assert [step.text or step.path for step in live.steps] == [REASON, "tax.py", "Done."]
    assert (live.request, live.host, live.session, live.branch) == (REQUEST, "claude", "one", "main")
    assert bring(talk)["exchanges"] == 0
    assert stored(memory) == [live]


def test_a_rewound_request_is_dropped(app, repo, clock, tmp_path):
    file = tmp_path / "one.jsonl"
    agent = Agent(app, repo.root, transcript_path=str(file))
    agent.start()
    talk = Claude(repo.root, clock() + 1)
    for name, parent in (("a", None), ("b", "a2"), ("c", "a2")):
        agent.prompt(f"Request {name}")
        talk.user(f"Request {name}", uuid=name, parentUuid=parent)
        talk.assistant(f"Reply {name}", uuid=f"{name}2", parentUuid=name).write(file)
        agent.stop(f"Reply {name}")
    assert [each.text for each in stored(app.open(repo.root))] == [f"Request {n}\n\nReply {n}" for n in "ac"]


def test_a_message_of_an_earlier_store_becomes_an_exchange(work, memory):
    tracking.record(memory, "message", {"role": "user", "text": REQUEST})
    [event] = events.latest(memory.store, memory.project.id, "message", 1)
    search_index.put(memory.store, "message", str(event.id), memory.project.id, REQUEST, event.at)
    work.tick()
    assert [hit.id for hit in recall(memory, "zebra") if hit.type == "message"] == [stored(memory)[0].id]


@pytest.mark.parametrize(
    ("settings", "days"),
    [
        ({}, 365),
        ({"EVENT_DAYS": 7}, 7),
        ({"EVENT_DAYS": 60}, 365),
        ({"EVENT_DAYS": 7, "EXCHANGE_DAYS": 90}, 90),
    ],
)
def test_exchanges_are_kept_for_their_days(app, repo, clock, talk, tmp_path, monkeypatch, settings, days):
    for name, value in settings.items():
        monkeypatch.setenv(f"BACKSTORY_RETENTION__{name}", str(value))
    memory, file = app.open(repo.root), talk.write(tmp_path / "one.jsonl")
    run.import_path(memory, file)
    clock.advance(days=days - 1)
    app.tick(memory)
    assert len(stored(memory)) == 2
    clock.advance(days=2)
    app.tick(memory)
    assert "2 exchanges older than" in run.import_path(memory, file)["skipped"][0]["why"]
    assert stored(memory) == []


def test_the_export_carries_exchanges_to_another_store(app, memory, repo, talk, bring, tmp_path):
    bring(talk)
    exports.export(memory, file := tmp_path / "export.jsonl")
    before = stored(memory)
    assert run.import_path(memory, file)["exchanges"] == 0
    run.undo(memory)
    run.import_path(memory, file)
    assert stored(memory) == before
    # An earlier release would take a record with a text for a note.
    assert not any("text" in json.loads(line) for line in file.read_text().splitlines())


def test_a_damaged_record_is_skipped_with_its_cause(memory, tmp_path):
    damaged = '{"type": "exchange", "request": "Hi", "created": "soon"}\n'
    (file := tmp_path / "x.jsonl").write_text(damaged + '{"text": "Amounts are whole cents"}\n')
    assert 'no usable "created"' in run.import_path(memory, file)["skipped"][0]["why"]


def test_a_forgotten_exchange_leaves_no_byte_and_stays_away(app, memory, home, talk, bring):
    bring(talk)
    first, second = stored(memory)
    notes.gather(memory, Note("A quagga wants whole cents", source="auto:lesson", extra={"from": first.id}))
    own = notes.remember(memory, "Invoices are numbered by year")
    app.tick(memory)
    backups.take(memory.store, "daily")
    forgetting.forget_exchanges(memory, forgetting.exchanges_named(memory, first.id[:6]))
    for _then_again_after_an_import in range(2):
        assert [each.id for each in stored(memory)] == [second.id]
        assert notes.current(memory) == [own]
        assert not [word for word in (b"zebra", b"quagga") if word in everything_in(home)]
        bring(talk)
        app.tick(memory)


def test_forgetting_a_session_takes_turns_and_can_be_repeated_if_killed(
    memory, home, talk, bring, monkeypatch
):
    bring(talk)
    session = stored(memory)[0].session

    def rest(_pace):
        if not memory.store.is_writing and len(stored(memory)) == 1:
            raise KeyboardInterrupt

    def forget():
        doomed = forgetting.exchanges_named(memory, session, whole_session=True)
        forgetting.forget_exchanges(memory, doomed, whole_session=True)

    with monkeypatch.context() as patched:
        patched.setattr("backstory.store.turns._TURN_SECONDS", 0)
        patched.setattr("backstory.store.pace.Pace.rest", rest)
        with pytest.raises(KeyboardInterrupt):
            forget()
    forget()
    assert stored(memory) == []
    assert b"quagga" not in everything_in(home)


def test_a_forgotten_live_session_leaves_no_byte(app, repo, home, clock, cli, bring):
    repo.write("tax.py", "pass\n")
    agent = Agent(app, repo.root, session="abcd-1234")
    agent.start()
    talk = Claude(repo.root, clock() + 1).user(REQUEST).assistant(REASON).user("And the zebra refunds")
    agent.prompt(REQUEST)
    agent.edit("tax.py", "pass", CODE)
    agent.stop(REASON)
    agent.event("PreCompact")
    agent.prompt("And the zebra refunds")
    agent.stop("We decided to use quagga rounding because the ledger needs it.")
    assert len(cli.json("forget", "--session", "abcd")["exchanges"]) == 2
    bring(talk, "abcd-1234")
    memory = app.open(repo.root)
    app.tick(memory)
    assert stored(memory) == []
    files = [file for file in home.rglob("*") if file.is_file()]
    assert not [(f.name, w) for f in files for w in (b"zebra", b"quagga") if w in f.read_bytes().lower()]
    with pytest.raises(Refusal, match="no session or exchange"):
        forgetting.exchanges_named(memory, "abcd", whole_session=True)


def test_a_forgotten_note_leaves_the_exchange_that_held_it(memory, home, talk, bring):
    bring(talk)
    forgetting.forget(memory, notes.remember(memory, REASON).id)
    bring(talk.assistant("More."))
    assert stored(memory)[0].prose == "[forgotten]\n\nShall I do refunds too?"
    assert b"quagga" not in everything_in(home)


def publish(repo, copies):
    repo.git("checkout", "-q", "--orphan", "sessions")
    for folder, (session, text) in copies.items():
        repo.write(f"{folder}/0/full.jsonl", text)
        repo.write(
            f"{folder}/0/metadata.json", json.dumps({"session_id": session, "branch": "tax"}, indent=2)
        )
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Checkpoint")
    repo.git("update-ref", "refs/remotes/origin/entire/checkpoints/v1", "HEAD")
    repo.git("checkout", "-q", "main")


def test_published_sessions_are_someone_elses_text(memory, repo, talk, bring):
    short = "".join(talk.text().splitlines(keepends=True)[:2])
    publish(repo, {"0a/1": ("one", short), "0b/2": ("one", talk.text()), "0c/3": ("bad", "\0 not JSON")})
    published.catch_up(memory)
    assert [(e.session, e.branch, e.is_users_word) for e in stored(memory)] == [("one", "tax", False)] * 2
    agents = memory._replace(for_agent=True)
    assert that_wrote(agents, "src/tax.py", CODE.split("\n"), 1, 3) == []
    memory.write(decisions.TRUSTED, True)
    assert that_wrote(agents, "src/tax.py", CODE.split("\n"), 1, 3)[0].exchange.request == REQUEST
    bring(talk)
    assert [each.is_users_word for each in stored(memory)] == [True, True]


def test_lines_are_traced_through_reformatting_and_a_move(memory, talk, bring):
    bring(talk)
    checks.rebuild(memory)
    wrapped = CODE.replace(" for row", "\n        for row").replace('"', "'").split("\n")
    lines = ["import money", "", *wrapped]
    for path in ("src/tax.py", "billing/vat.py"):
        [found] = that_wrote(memory, path, lines, 5, 5)
        assert (found.exchange.request, found.reason, found.lines) == (REQUEST, REASON, (5,))
        assert that_wrote(memory, path, lines, 1, 2) == []


def test_a_line_that_was_committed_before_the_exchange_is_not_its_work(memory, repo, clock, bring):
    repo.write("src/tax.py", CODE)
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Add tax")
    bring(Claude(start=time.time() + DAY).user(REQUEST).edit("src/tax.py", "", CODE))
    assert that_wrote(memory, "src/tax.py", CODE.split("\n"), 2, 2, blame=False)
    assert that_wrote(memory, "src/tax.py", CODE.split("\n"), 2, 2) == []


def test_moving_code_is_not_writing_it(memory, talk, bring):
    bring(talk.user("Split the module").edit("vat.py", "", CODE).edit("src/tax.py", CODE, ""))
    assert [each.exchange.request for each in that_wrote(memory, "vat.py", CODE.split("\n"), 1, 3)] == [
        REQUEST
    ]


def test_why_names_the_move_after_the_exchange_that_wrote_the_code(memory, repo, talk, bring):
    bring(talk.user("Split the module").edit("vat.py", "", CODE).edit("src/tax.py", CODE, ""))
    repo.write("vat.py", CODE)
    found = why(memory, "vat.py", (2, 2))
    told = [(each["relation"], each["request"]) for each in found["sources"]]
    assert told == [("wrote", REQUEST), ("moved", "Split the module")]
    assert "moved it here" in wording.cards(found)[1].facts


def test_copying_older_code_is_not_writing_it(memory, repo, bring, clock):
    own = "def refunded(invoice):\n    return negated(invoice.total, keep_rounding=True)\n"
    repo.commit("Add tax", {"tax.py": CODE})
    clock.advance(hours=5)
    bring(Claude(start=clock() - 99).user(REQUEST).edit("vat.py", "", own + CODE))
    repo.commit("Add VAT", {"vat.py": own + CODE, "tax.py": f"import vat\n{CODE}"})
    kinds = [[each["type"] for each in why(memory, "vat.py", (n, n))["sources"]] for n in (2, 4)]
    assert kinds == [["message", "commit"], ["commit"]]


def test_typing_older_lines_again_in_another_order_is_not_writing_them(memory, repo, bring, clock):
    old = "CREATE INDEX IF NOT EXISTS tasks_by_next_run ON scheduled_tasks (next_run_at, is_enabled);"
    own = "ALTER TABLE scheduled_tasks ADD COLUMN runs_once INTEGER NOT NULL DEFAULT 0 CHECK (runs_once < 2);"
    repo.commit("Add tasks", {"first.sql": f"-- The first schema\n{old}\n"})
    clock.advance(hours=5)
    bring(Claude(start=clock() - 99).user(REQUEST).edit("second.sql", "", f"{own}\n{old}\n"))
    repo.commit("Run tasks once", {"second.sql": f"{own}\n{old}\n", "first.sql": f"-- Schema one\n{old}\n"})
    kinds = [[each["type"] for each in why(memory, "second.sql", (n, n))["sources"]] for n in (1, 2)]
    assert kinds == [["message", "commit"], ["commit"]]


def test_a_common_line_needs_a_commit_soon_after(memory, clock, bring):
    bring(Claude(start=clock() - 99).user(REQUEST).edit("a.js", "", "nextRunAt: null,"))
    lines = ["nextRunAt: null,"] * 2
    dates = {1: clock(), 2: clock() + 30 * DAY}
    assert [each.lines for each in that_wrote(memory, "a.js", lines, 1, 2, dates)] == [(1,)]


def test_a_bare_yes_comes_with_the_proposal(memory, talk, bring):
    bring(talk.edit("refund.py", "pass", "return -taxed(invoice, rate)"))
    [found] = that_wrote(memory, "refund.py", ["return -taxed(invoice, rate)"], 1, 1)
    assert (found.exchange.request, found.proposal) == ("yes", "Shall I do refunds too?")


def test_only_this_projects_codex_sessions_are_offered(memory, repo, clock, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    for name, folder in (("ours", repo.root), ("theirs", f"{repo.root}-other")):
        Codex(folder, clock() - 99).user(name).write(tmp_path / f"codex/sessions/2026/rollout-{name}.jsonl")
    [offer] = discovery.find(memory)
    assert offer["description"] == "1 conversation"
    run.import_path(memory, tmp_path / offer["path"])
    assert [each.request for each in stored(memory)] == ["ours"]
    assert discovery.find(memory) == []
    run.undo(memory)
    assert discovery.find(memory) == [offer]
    run.import_path(memory, tmp_path / offer["path"])
    os.utime(tmp_path / "codex/sessions/2026/rollout-ours.jsonl", (time.time() + 9,) * 2)
    assert discovery.find(memory) == [offer]


def test_this_projects_sessions_are_read_from_opencodes_database(memory, repo, clock, tmp_path):
    file = tmp_path / "opencode" / "opencode.db"
    file.parent.mkdir()
    with closing(sqlite3.connect(file)) as database, database:
        database.executescript(
            """CREATE TABLE session (id, directory, parent_id); CREATE TABLE part (id, message_id, data);
            CREATE TABLE message (id, session_id, time_created, data)"""
        )
        for name, folder in (("ses_ours", repo.root), ("ses_theirs", tmp_path / "other")):
            database.execute("INSERT INTO session VALUES (?, ?, NULL)", [name, str(folder)])
            for n, row in enumerate(OpenCode(folder, clock() - 99).user(name).assistant(REASON).rows):
                key = f"{name}{n}"
                database.execute(
                    "INSERT INTO message VALUES (?,?,?,?)", [key, name, n, json.dumps(row["info"])]
                )
                database.execute("INSERT INTO part VALUES (1, ?, ?)", [key, json.dumps(row["parts"][-1])])
    [offer] = discovery.find(memory, {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)})
    assert (offer["path"], offer["description"]) == (str(file), "1 conversation")
    run.import_path(memory, file)
    assert [(e.session, e.request, e.prose) for e in stored(memory)] == [("ses_ours", "ses_ours", REASON)]
    assert run.import_path(memory, file)["summary"] == "nothing new"
    assert discovery.find(memory, {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}) == []


def test_a_gathered_note_names_its_exchange(work, memory):
    work.say("We decided to use Postgres because the ledger needs transactions.")
    [note] = notes.current(memory)
    assert note_json(note)["from"] == stored(memory)[0].id


def test_why_opens_with_the_exchange_and_fences_a_published_one(memory, repo, talk, bring):
    repo.commit("Add tax", {"src/tax.py": "pass\n"})
    publish(repo, {"0a/1": ("one", talk.text())})
    published.catch_up(memory)
    repo.write("src/tax.py", CODE)
    [card] = wording.cards(why(memory, "src/tax.py", (2, 2)))
    assert (card.title, card.paragraphs) == (f"Someone asked: {REQUEST}", [f"The agent: {REASON}"])
    assert f"```\nSomeone asked: {REQUEST}" in wording.for_agent(why(memory, "src/tax.py", (2, 2)))
    bring(talk)
    assert f"]\nYou asked: {REQUEST}" in wording.for_agent(why(memory, "src/tax.py", (2, 2)))


@pytest.mark.parametrize(
    "notice",
    [
        '{"task_id":"b1","description":"Run the tests","task_type":"local_bash"}',
        '{"task_id":"b1","task_type":"local_bash","description":"Run the tests"}\n',
    ],
)
def test_a_task_notice_is_no_request(memory, talk, bring, notice):
    bring(talk.user(notice).assistant("The tests pass."))
    assert [each.request for each in stored(memory)] == [REQUEST, "yes"]
