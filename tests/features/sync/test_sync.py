"""One person's memory on several machines."""

import json
import random
import shutil
import sqlite3
import time
from contextlib import closing, nullcontext, suppress
from pathlib import Path

import pytest
from support.lsp import editor_in
from support.release import released_terminal
from support.repository import Repository
from support.terminal import Terminal
from support.work import Work

from backstory.app import App
from backstory.errors import BackstoryError
from backstory.features import anchors, doctor, forgetting, notes, promotion
from backstory.features.book import chapters
from backstory.features.contexts import actions as contexts_actions
from backstory.features.sync import run as sync_run
from backstory.features.team import tick as team_tick
from backstory.model import Note
from backstory.store import contexts, pace, turns
from backstory.store import notes as stored_notes
from backstory.store import sync as stored
from backstory.workspace import sync_remote

RECORDED = Path(__file__).with_name("first_release")
NOTHING = {"notes": 0, "chapters": 0, "contexts": 0, "forgotten": 0}


class Machine:
    def __init__(self, home, root, remote, clock):
        self.app, self.root, self.remote = App(home, clock=clock), root, str(remote)
        self.memory = self.app.open(root)

    def sync(self, **options):
        return sync_run.sync(self.memory, self.remote, **options)

    def remember(self, text, **fields):
        return notes.remember(self.memory, text, **fields)

    def texts(self, root=None):
        return sorted(note.text for note in notes.current(self.app.open(root or self.root)))

    def history(self, note):
        return {wording.text for wording in stored_notes.wordings(self.app.store, note.id)}

    def everything(self):
        found = stored.own_notes(self.app.store)
        return {n.id: (n.text, n.status, n.critical, n.project is None, self.history(n)) for n in found}


@pytest.fixture
def remote(repo, tmp_path):
    repo.git("init", "-q", "--bare", tmp_path / "memory.git")
    return tmp_path / "memory.git"


@pytest.fixture
def machine(repo, remote, tmp_path, clock):
    """Each has a clone of `shop` at a path of its own."""
    made = []

    def make(name, root=None, skew=0):
        root = root or repo.clone(tmp_path / name / f"shop-of-{name}").root
        made.append(Machine(tmp_path / f"{name}-home", root, remote, lambda: clock() + skew))
        return made[-1]

    yield make
    for each in made:
        each.app.store.close()


def sync_all(*machines):
    for each in (*machines, *machines):
        each.sync()


def bytes_under(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_notes_chapters_and_contexts_travel(repo, machine, clock):
    repo.commit("Add tax", {"tax.py": "def tax(total):\n    return total * RATE\n"})
    desk, laptop = machine("desk"), machine("laptop")
    desk.remember("Rates are cached", anchor=anchors.capture(desk.memory, "tax.py", 2, 2), critical=True)
    desk.remember("I like short functions", is_global=True)
    for each in (desk, laptop):
        work = Work(each.app, each.memory, clock)
        work.event("said", context="ledger")
        work.event("said", context="billing")
        work.focus("tax.py", after=60)
    contexts_actions.link(desk.memory, "billing", "depends", "ledger")
    contexts_actions.finish(desk.memory, "ledger", "completed")
    chapter = chapters.close(desk.memory, "Moved invoices to the queue")
    spent = sum(contexts.get(m.app.store, m.memory.project.id, "billing").seconds for m in (desk, laptop))
    sync_all(desk, laptop)

    assert laptop.texts() == ["I like short functions", "Rates are cached"]
    [note] = notes.current(laptop.memory, path="tax.py")
    assert (note.place, note.critical) == (("tax.py", 2, 2, "fresh"), True)
    assert chapters.latest(laptop.memory).title == chapter.title
    assert contexts_actions.find(laptop.memory, "ledger").status == "completed"
    assert ("billing", "depends", "ledger", 0) in contexts_actions.links(laptop.memory)
    for each in (desk, laptop):
        assert contexts_actions.find(each.memory, "billing").seconds == spent >= 120
        outcome = each.sync()
        assert (outcome.sent, outcome.received, outcome.skipped) == (NOTHING, NOTHING, [])

    contexts_actions.link(laptop.memory, "billing", "depends", "ledger", remove=True)
    sync_all(laptop, desk)
    assert ("billing", "depends", "ledger", 0) not in contexts_actions.links(desk.memory)


def test_the_newest_edit_wins_and_the_other_stays_in_the_history(machine, clock):
    desk, laptop = machine("desk"), machine("laptop", skew=-3600)
    note = desk.remember("Retry once")
    sync_all(desk, laptop)
    notes.edit(laptop.memory, note.id, "Retry twice")
    sync_all(laptop, desk)
    assert desk.texts() == ["Retry twice"], "an edit follows what it was made on, even by a slow clock"

    clock.advance(hours=2)
    notes.edit(laptop.memory, note.id, "Retry often")
    notes.edit(desk.memory, note.id, "Never retry")
    sync_all(desk, laptop)
    for each in (desk, laptop):
        assert each.texts() == ["Never retry"]
        assert each.history(note) == {"Retry once", "Retry twice", "Retry often"}


def test_merging_two_copies_of_a_note_loses_no_edit_made_meanwhile(machine, clock):
    desk, laptop = machine("desk"), machine("laptop")
    for each, note_id in ((desk, "bbbb"), (laptop, "aaaa")):
        copy = Note("Whole cents", id=note_id, created=clock(), updated=clock())
        stored_notes.add(each.app.store, copy._replace(project=each.memory.project.id))
    shutil.copytree(desk.app.home, desk.app.home.with_name("tablet-home"))
    tablet = machine("tablet")
    notes.edit(tablet.memory, "bbbb", "Whole cents, except for rates")
    clock.advance(minutes=1)
    notes.edit(desk.memory, "bbbb", critical=True)
    sync_all(desk, laptop)
    assert [(note.id, note.critical) for note in notes.current(desk.memory)] == [("aaaa", True)]
    sync_all(tablet, desk)
    assert desk.texts() == tablet.texts() == ["Whole cents, except for rates"]


def test_forgetting_reaches_every_machine_and_a_new_branch_holds_none_of_it(machine, remote, clock):
    desk, laptop = machine("desk"), machine("laptop")
    note = desk.remember("The zebra account is overdrawn")
    desk.remember("Whole cents")
    sync_all(desk, laptop)
    (laptop.app.home / "sync" / "killed").mkdir()
    (laptop.app.home / "sync" / "killed" / "left.jsonl").write_text(note.text)
    forgetting.forget(desk.memory, note.id)
    clock.advance(minutes=1)
    notes.edit(laptop.memory, note.id, "The zebra account is closed")
    sync_all(laptop, desk)
    for each in (desk, laptop):
        assert each.texts() == ["Whole cents"]
        assert b"zebra" not in bytes_under(each.app.home)

    Repository(remote).git("branch", "-D", sync_remote.BRANCH)
    sync_all(desk, laptop)
    log = Repository(remote).git("log", "-p", "--all")
    assert ("zebra" in log, "Whole cents" in log) == (False, True)


def test_a_refused_push_loses_nothing_and_is_made_again(machine, remote):
    desk, laptop = machine("desk"), machine("laptop")
    laptop.remember("From the laptop")
    laptop.sync()
    desk.remember("From the desk")
    lock = remote / "refs" / "heads" / f"{sync_remote.BRANCH}.lock"
    lock.touch()
    with pytest.raises(BackstoryError, match="stopped: it refused the push"):
        desk.sync()
    assert desk.texts() == ["From the desk", "From the laptop"]
    assert [check.state for check in doctor.checks(desk.memory)] == ["notice"]
    lock.unlink()
    assert desk.sync().sent["notes"] == 1
    laptop.sync()
    assert laptop.texts() == desk.texts()
    assert [check.state for check in doctor.checks(desk.memory)] == ["ok"]


def test_a_push_that_another_machine_overtook_is_made_again(machine, remote, tmp_path):
    desk, laptop = machine("desk"), machine("laptop")
    for number in range(2):
        with sync_remote.copy_of(str(remote), tmp_path / "copies", may_ask=False) as branch:
            desk.remember(f"Note {number}")
            desk.sync()
            branch.add("slow", [(f"{number}.jsonl", b"\n")])
    assert Repository(remote).git("ls-tree", "-r", sync_remote.BRANCH).count(".jsonl") == 4
    laptop.sync()
    assert laptop.texts() == ["Note 0", "Note 1"]


def test_a_copied_home_goes_on_in_a_stream_of_its_own(machine, remote, tmp_path):
    desk = machine("desk")
    desk.remember("Before the copy")
    desk.sync()
    shutil.copytree(desk.app.home, tmp_path / "copy-home")
    copy = machine("copy")
    desk.remember("On the desk")
    copy.remember("On the copy")
    sync_all(desk, copy)
    assert desk.texts() == copy.texts() == ["Before the copy", "On the copy", "On the desk"]
    assert len(Repository(remote).git("ls-tree", f"{sync_remote.BRANCH}:streams").splitlines()) == 2


def test_projects_are_matched_across_paths_and_namesakes_are_not(machine, repo, tmp_path):
    roots = {name: tmp_path / "desk" / name for name in ("blog", "api", "scripts")}
    blog, _ = Repository.create(roots["blog"]), Repository.create(roots["api"])
    roots["scripts"].mkdir()
    desk = machine("desk")
    for name, root in (roots | {"shop": desk.root}).items():
        notes.remember(desk.app.open(root), f"About {name}")
    desk.sync()

    other = tmp_path / "laptop"
    laptop = machine("laptop", Repository.create(other / "api").root)
    shutil.copytree(blog.root, other / "blog")
    (other / "scripts").mkdir()
    assert sorted(project["name"] for project in laptop.sync().waiting) == ["api", "blog", "scripts"]
    assert laptop.texts(repo.clone(other / "opened-later").root) == ["About shop"]

    laptop.app.open(other / "blog")
    waiting = {project["name"]: project["id"] for project in laptop.sync().waiting}
    assert (laptop.texts(other / "blog"), laptop.texts(), sorted(waiting)) == (
        ["About blog"],
        [],
        ["api", "scripts"],
    )

    scripts = laptop.app.open(other / "scripts")
    notes.remember(scripts, "More on scripts")
    sync_run.sync(scripts, link=waiting["scripts"])
    desk.sync()
    expected = ["About scripts", "More on scripts"]
    assert desk.texts(roots["scripts"]) == laptop.texts(other / "scripts") == expected


def test_a_note_that_came_both_ways_is_one_and_team_notes_stay_with_their_repository(machine, remote):
    desk, laptop = machine("desk"), machine("laptop")
    promotion.promote(desk.memory, desk.remember("Whole cents").id, ".memory.md")
    shared = (desk.root / ".memory.md").read_text().replace("## Episodic", "- From a teammate\n## Episodic")
    (laptop.root / ".memory.md").write_text(shared)
    team_tick.upkeep(laptop.memory)
    sync_all(desk, laptop)
    team_tick.upkeep(laptop.memory)
    assert laptop.texts() == ["From a teammate", "Whole cents"]
    assert "teammate" not in Repository(remote).git("log", "-p", "--all")


def test_bad_records_are_named_and_the_others_checked_and_redacted(machine, remote, tmp_path):
    def record(name, type="note", project="", at=1e9, **value):
        return json.dumps({"type": type, "name": name, "project": project, "at": at, "value": value})

    secret = "hunter2" * 2
    lines = [
        json.dumps(
            {"type": "project", "name": "p", "value": {"id": "p", "name": "p", "remote": "example.com/p"}}
        ),
        record("good", text=f"Log in with DB_PASSWORD={secret}"),
        record("out", project="p", text="Outside", anchor={"path": "../../x", "start_line": 1}),
        record("later", "kind-of-a-later-release"),
        '{"type": "note", "name": "cut',
        '{"format": 2}',
        record("../x", "project", id="../x"),
        record("good", at=2e9, text=7),
        record("a b", text="Bad id"),
        "[" * 5000,
    ]
    with sync_remote.copy_of(str(remote), tmp_path / "copies", may_ask=False) as branch:
        branch.add("other", [("a.jsonl", "\r\n".join(lines).encode("utf-8-sig"))])
    desk = machine("desk")
    skipped = {int(skip["where"].rpartition(":")[2]): skip["why"] for skip in desk.sync().skipped}
    assert sorted(skipped) == [5, 6, 7, 8, 9, 10]
    assert "upgrade" in skipped[6]
    assert {(note.id, note.anchor) for note in stored.own_notes(desk.app.store)} == {
        ("good", None),
        ("out", None),
    }
    assert secret.encode() not in bytes_under(desk.app.home)


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("https://me:p@ss@example.com/m.git?token=1", "https://example.com/m.git"),
        ("https://token@example.com/m.git", "https://example.com/m.git"),
        ("ssh://git:pass@example.com:22/m.git", "ssh://git@example.com:22/m.git"),
        ("git@example.com:me/m.git", "git@example.com:me/m.git"),
        ("file:///srv/a@b/m.git", "file:///srv/a@b/m.git"),
    ],
)
def test_credentials_are_left_out_of_a_url(url, kept):
    assert sync_remote.without_credentials(url) == kept


def test_credentials_are_used_and_never_stored(machine, remote, monkeypatch):
    url = "https://me:" + "hunter2" * 2 + "@example.invalid/memory.git"
    settings = {"COUNT": "1", "KEY_0": f"url.{remote}.insteadOf", "VALUE_0": url}
    for name, value in settings.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    desk = machine("desk")
    desk.remember("Whole cents")
    assert sync_run.sync(desk.memory, url).sent["notes"] == 1
    assert b"hunter2" not in bytes_under(desk.app.home) + bytes_under(remote)


@pytest.mark.parametrize("url", ["--upload-pack=true", "ext::true", " ", "a\nb"])
def test_what_is_no_remote_never_reaches_git(memory, url):
    with pytest.raises(BackstoryError, match="not a git remote"):
        sync_run.sync(memory, url)


async def test_the_editor_warns_of_syncing_with_the_projects_own_remote(repo, remote):
    repo.git("remote", "add", "origin", remote)
    async with editor_in(repo.root) as editor:
        await editor.command("sync", remote=str(remote))
        (told,) = editor.client.messages
    assert "the project's own remote" in told.message


def test_the_command_remembers_a_remote_that_works(cli, repo, remote, tmp_path):
    cli("remember", "Whole cents")
    assert "Sent 1 note; received nothing new" in cli("sync", "--remote", "../../memory.git")
    assert "missing.git" in cli.error("sync", "--remote", tmp_path / "missing.git")
    assert cli.json("sync")["remote"] == str(remote)
    other = Terminal(repo.clone(tmp_path / "other").root, BACKSTORY_HOME=tmp_path / "other-home")
    assert other.json("sync", "--remote", remote)["received"]["notes"] == 1
    assert [note["text"] for note in other.json("notes")] == ["Whole cents"]
    assert repo.git("status", "--short") == ""


class Shelf(list):
    """A remote without git's processes, so that many orders of events can be tried."""

    refuses = False

    def files(self):
        return iter(self)

    def add(self, stream, new):
        if self.refuses:
            raise BackstoryError("Refused")
        self.extend((stream, *file) for file in new)


def with_those_it_replaced(machine, name):
    """They show in its history, and so are forgotten with it."""
    replaced = [note.id for note in stored.own_notes(machine.app.store) if note.superseded_by == name]
    return {name}.union(*(with_those_it_replaced(machine, each) for each in replaced))


@pytest.mark.parametrize("seed", range(8))
def test_three_stores_converge_and_lose_no_wording(machine, repo, clock, monkeypatch, seed):
    chance, shelf = random.Random(seed), Shelf()
    monkeypatch.setattr(sync_remote, "copy_of", lambda *_, **__: nullcontext(shelf))
    machines = [machine(name, repo.root, skew) for name, skew in (("a", 0), ("b", -90), ("c", 90))]
    written, forgotten = {}, set()
    for step in range(60):
        clock.advance(seconds=chance.choice([0, 1, 60]))
        here = chance.choice(machines)
        known = sorted(notes.current(here.memory), key=lambda note: note.text)
        note = chance.choice(known) if known else None
        actions = ["edit"] * 4 + ["mark", "done", "replace", "forget", "global"] if note else []
        match chance.choice([*actions, "add", "add", "same", "sync", "sync", "sync", "refused"]):
            case "add":
                written[f"Text {step}"] = here.remember(f"Text {step}", kind="task").id
            case "same":
                here.remember("Said everywhere", kind="task")
            case "edit":
                written[f"Text {step}"] = notes.edit(here.memory, note.id, f"Text {step}").id
            case "mark":
                notes.edit(here.memory, note.id, critical=not note.critical)
            case "done" if note.kind == "task":
                notes.done(here.memory, note.id)
            case "replace":
                written[f"Text {step}"] = here.remember(f"Text {step}", supersedes=note.id).id
            case "forget":
                forgotten.update(with_those_it_replaced(here, note.id))
                forgetting.forget(here.memory, note.id)
            case "global":
                promotion.promote(here.memory, note.id, "global")
            case "sync":
                here.sync()
            case "refused":
                shelf.refuses = True
                with pytest.raises(BackstoryError):
                    here.sync()
                shelf.refuses = False
    sync_all(*machines, machines[0])
    assert all(each.sync().sent == NOTHING for each in machines)

    first, second, third = (each.everything() for each in machines)
    assert first == second == third
    assert not forgotten & first.keys()
    kept = {text for current, *_, history in first.values() for text in (current, *history)}
    assert {text for text, note_id in written.items() if note_id not in forgotten} <= kept


@pytest.fixture
def three(machine, repo, monkeypatch):
    shelf = Shelf()
    monkeypatch.setattr(sync_remote, "copy_of", lambda *_, **__: nullcontext(shelf))
    return [machine(name, repo.root, skew) for name, skew in (("a", 0), ("b", -90), ("c", 90))]


@pytest.mark.parametrize("seed", range(6))
def test_no_edit_finish_supersede_or_forget_is_undone(three, clock, seed):
    chance = random.Random(seed)
    ids = [three[0].remember(f"Task {number}", kind="task").id for number in range(10)]
    sync_all(*three)
    # Each edit that no later one was made on may be the one that holds.
    texts = {name: {f"Task {number}"} for number, name in enumerate(ids)}
    ended, critical, forgotten = set(), set(), set()
    for step in range(50):
        clock.advance(seconds=chance.choice([0, 1, 60]))
        here, name = chance.choice(three), chance.choice(ids)
        note = stored_notes.get(here.app.store, name)
        actions = ["edit", "edit", "confirm", "confirm", "mark", "done", "replace", "forget", "sync", "sync"]
        match chance.choice(actions) if note and note.status == "current" else "sync":
            case "edit":
                texts[name] = texts[name] - {note.text} | {notes.edit(here.memory, name, f"Text {step}").text}
            case "confirm":
                anchors.confirm(here.memory, note)
            case "mark":
                critical.add(notes.edit(here.memory, name, critical=True).id)
            case "done":
                ended.add(notes.done(here.memory, name).id)
            case "replace":
                here.remember(f"Text {step}", supersedes=name)
                ended.add(name)
            case "forget":
                forgotten.add(forgetting.forget(here.memory, name).id)
            case "sync":
                here.sync()
    sync_all(*three)
    for each in three:
        assert each.everything() == three[0].everything()
        for name in ids:
            note = stored_notes.get(each.app.store, name)
            assert (note is None) == (name in forgotten)
            if note:
                assert note.text in texts[name]
                assert (note.status != "current", note.critical) == (name in ended, name in critical)


@pytest.mark.parametrize("order", [1, -1])
def test_what_is_done_to_an_imported_note_holds_for_the_other_machines_copy(three, repo, clock, order):
    desk, laptop, tablet = three
    listed = ["Zebras are billed yearly", "Retry once", "Renew the domain", "Whole cents"]
    file = repo.write("notes.jsonl", "\n".join(json.dumps({"text": text, "kind": "task"}) for text in listed))
    for each in (desk, laptop):
        Terminal(repo.root, BACKSTORY_HOME=each.app.home)("import", file)
    found = {note.text: note.id for note in notes.current(desk.memory)}
    forgetting.forget(desk.memory, found["Zebras are billed yearly"])
    notes.edit(desk.memory, found["Retry once"], "Retry twice")
    notes.done(desk.memory, found["Renew the domain"])
    sync_all(*(desk, laptop)[::order], tablet)
    assert desk.texts() == laptop.texts() == tablet.texts() == ["Retry twice", "Whole cents"]


def between_turns(monkeypatch, machine, number, act):
    """Acts once in that gap between a sync's transactions. Returns the gaps so far."""
    gaps = []

    def rest(_pace):
        if not machine.app.store.is_writing:
            gaps.append(len(gaps))
            if gaps[-1] == number:
                act()

    monkeypatch.setattr(turns, "_TURN_SECONDS", 0)
    monkeypatch.setattr(pace.Pace, "rest", rest)
    return gaps


def test_others_can_write_after_each_note_that_arrives(three, monkeypatch):
    desk, laptop, _ = three
    for number in range(20):
        desk.remember(f"Note {number}")
    desk.sync()
    counts = set()

    def rest(_pace):
        with closing(sqlite3.connect(laptop.app.store.path, timeout=0)) as other:
            other.execute("BEGIN EXCLUSIVE")
            counts.update(other.execute("SELECT count(*) FROM notes").fetchone())

    monkeypatch.setattr(turns, "_TURN_SECONDS", 0)
    monkeypatch.setattr(pace.Pace, "rest", rest)
    laptop.sync()
    assert counts == set(range(21))


def test_what_is_done_during_a_sync_holds(three, monkeypatch):
    desk, laptop, _ = three
    monkeypatch.setattr(forgetting, "finish", lambda _: None)  # The search for its words has its own tests.
    for gap in range(100):
        edited, doomed = (desk.remember(f"{word} {gap}").id for word in ("Retry", "Zebra"))
        sync_all(desk, laptop)
        for name in (edited, doomed):
            notes.edit(desk.memory, name, critical=True)
        desk.sync()

        def act(edited=edited, doomed=doomed):
            notes.edit(laptop.memory, edited, f"Corrected {edited}")
            forgetting.forget(laptop.memory, doomed)

        with monkeypatch.context() as patched:
            gaps = between_turns(patched, laptop, gap, act)
            laptop.sync()
        if gap not in gaps:
            break
        sync_all(laptop, desk)
        for found in (desk.everything(), laptop.everything()):
            assert found[edited][:3] == (f"Corrected {edited}", "current", True)
            assert doomed not in found
    assert 10 < gap < 99


def test_a_sync_that_is_killed_between_any_two_turns_is_finished_by_the_next(three, clock, monkeypatch):
    desk, laptop, _ = three

    monkeypatch.setattr(forgetting, "finish", lambda _: None)

    def kill():
        raise KeyboardInterrupt

    for gap in range(100):
        copies = [each.remember(f"Zebras are billed on day {gap}") for each in (desk, laptop)]
        clock.advance(minutes=5)
        forgetting.forget(desk.memory, copies[0].id)
        desk.sync()
        with monkeypatch.context() as patched, suppress(KeyboardInterrupt):
            gaps = between_turns(patched, laptop, gap, kill)
            laptop.sync()
        sync_all(laptop, desk)
        assert desk.texts() == laptop.texts() == []
        if gap not in gaps:
            break
    assert 10 < gap < 99


def test_two_syncs_of_one_store_do_not_interleave(three):
    desk = three[0]
    desk.app.store.wait = 0
    with stored.alone(desk.app.store), pytest.raises(BackstoryError, match="Another sync is running"):
        desk.sync()
    desk.sync()


def test_forgetting_an_old_wording_spares_the_note_that_says_it_again(three, clock):
    desk, laptop, _ = three
    old = desk.remember("Queue is Redis")
    desk.remember("Queue is Postgres", supersedes=old.id)
    desk.remember("Queue is Redis")
    clock.advance(minutes=5)
    forgetting.forget(desk.memory, old.id)
    sync_all(desk, laptop)
    assert "Queue is Redis" in desk.texts()
    assert desk.texts() == laptop.texts()


def test_forgetting_takes_the_wordings_that_history_shows(three):
    desk, laptop, _ = three
    note = desk.remember("The zebra is red")
    for text in ("The zebra is blue", "The zebra is striped"):
        note = desk.remember(text, supersedes=note.id)
    sync_all(desk, laptop)
    forgetting.forget(desk.memory, note.id)
    sync_all(desk, laptop)
    assert desk.everything() == laptop.everything() == {}
    assert b"zebra" not in bytes_under(desk.app.home) + bytes_under(laptop.app.home)


def test_a_later_confirm_leaves_a_note_on_the_code_that_it_was_moved_to(three, repo, clock):
    desk, laptop, _ = three
    repo.commit("Add", {"a.py": "rate = 1\n", "b.py": "total = 2\n"})
    note = desk.remember("Cached", anchor=anchors.capture(desk.memory, "a.py", 1, 1))
    sync_all(desk, laptop)
    anchors.attach(desk.memory, note, "b.py", 1, 1)
    clock.advance(hours=1)
    repo.commit("Later")
    anchors.confirm(laptop.memory, notes.find(laptop.memory, note.id))
    sync_all(laptop, desk)
    assert [notes.find(each.memory, note.id).anchor.path for each in (desk, laptop)] == ["b.py", "b.py"]


def test_of_two_notes_that_replaced_each_other_one_stays(three):
    desk, laptop, _ = three
    one, other = desk.remember("Use cents"), desk.remember("Count in cents")
    sync_all(desk, laptop)
    notes.supersede(desk.memory, one, other)
    notes.supersede(laptop.memory, other, one)
    sync_all(desk, laptop)
    assert desk.texts() == laptop.texts()
    assert len(desk.texts()) == 1


def test_the_first_release_syncs_both_ways_and_is_then_upgraded(machine, repo, remote, tmp_path, clock):
    clock.advance(seconds=time.time() - clock())
    desk, root = machine("desk"), repo.clone(tmp_path / "old" / "shop").root
    old = released_terminal(root, tmp_path / "old-home", tmp_path / "release")
    reworded, finished = desk.remember("Retry once"), desk.remember("Renew the domain", kind="task")
    rule = desk.remember("Floats lose cents", kind="dead_end").with_extra(
        {"paths": ["src/"], "never": ["float("]}
    )
    stored_notes.update(desk.app.store, rule)
    desk.sync()
    old("sync", "--remote", remote)
    assert {note["kind"] for note in old.json("notes")} == {"fact", "task"}
    notes.edit(desk.memory, reworded.id, "Retry twice")
    old("confirm", reworded.id)
    old("done", finished.id)
    old("edit", rule.id, "Floats lose whole cents")
    clock.advance(hours=1)
    for note in (finished, rule):
        notes.edit(desk.memory, note.id, critical=True)
    for _ in range(2):
        desk.sync()
        old("sync")
    expected = {("Retry twice", False), ("Floats lose whole cents", True)}
    assert {(note["text"], note["critical"]) for note in old.json("notes")} == expected
    assert {(note.text, note.critical) for note in notes.current(desk.memory)} == expected
    upgraded = machine("old", root)
    assert upgraded.sync().sent == desk.sync().sent == NOTHING
    for each in (desk, upgraded):
        kept = notes.find(each.memory, rule.id)
        assert (kept.kind, kept.paths, kept.never) == ("dead_end", ("src/",), ("float(",))


def test_a_remote_that_the_first_release_wrote_opens_whole(machine, remote, tmp_path):
    with sync_remote.copy_of(str(remote), tmp_path / "copies", may_ask=False) as branch:
        branch.add("first", [(file.name, file.read_bytes()) for file in RECORDED.glob("*.jsonl")])
    desk = machine("desk")
    outcome = desk.sync()
    assert (outcome.skipped, outcome.sent, outcome.received["chapters"]) == ([], NOTHING, 1)
    assert {(n.text, n.status, n.critical, *desk.history(n)) for n in stored.own_notes(desk.app.store)} == {
        ("Retry twice", "current", True, "Retry once"),
        ("Renew the domain", "done", False),
        ("I like short functions", "current", False),
    }


def test_a_remote_that_is_no_repository_is_named_in_plain_words(tmp_path):
    with (
        pytest.raises(BackstoryError, match="stopped: there is no git repository there"),
        sync_remote.copy_of(str(tmp_path / "nowhere"), tmp_path / "copies", may_ask=False),
    ):
        pass
