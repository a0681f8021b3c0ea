"""Notes that travel in `.memory.md`."""

import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.lsp import editor_in
from support.repository import Repository, needs_git
from support.terminal import Terminal

from backstory.app import App
from backstory.errors import BackstoryError
from backstory.features import anchors, doctor, forgetting, notes, promotion
from backstory.features.book import chapters
from backstory.features.book.brief import brief
from backstory.features.recall.search import recall
from backstory.features.status import status
from backstory.features.team import tick as team_tick
from backstory.features.team import trust
from backstory.features.team import write as team_write
from backstory.features.team.entries import TeamEntry
from backstory.features.team.file import SEMANTIC, TeamFile, template
from backstory.model import NOTE_KINDS, Anchor

TAX = "import rates\n\n\ndef tax(total, country):\n    rate = rates.of(country)\n    return total * rate\n"
FILE = ".memory.md"


def seen(memory):
    team_tick.upkeep(memory)
    return notes.current(memory)


def texts(memory):
    return sorted(note.text for note in seen(memory))


def share(memory, text, **fields):
    return promotion.promote(memory, notes.remember(memory, text, **fields).id, FILE)[0]


def content(repo):
    return (repo.root / FILE).read_text(encoding="utf-8")


def holding(*items):
    return "# Project Memory\n## Semantic Memory\n" + "".join(f"- {item}\n" for item in items)


@pytest.fixture
def teammate(tmp_path, clock):
    app = App(tmp_path / "teammate-home", clock=clock)
    yield app
    app.store.close()


async def test_a_note_goes_from_one_editor_through_a_remote_to_a_teammates_hover(repo, tmp_path):
    repo.commit("Add tax", {"tax.py": TAX})
    async with editor_in(repo.root) as editor:
        editor.open(repo.root / "tax.py")
        await editor.command("init")
        await editor.command("remember", text="My private doubts")
        note = await editor.remember(repo.root / "tax.py", 6, 6, "Rounding happens in the ledger")
        await editor.command("promote", id=note["id"], to=FILE)
        assert len(await editor.command("notes")) == 2
    repo.commit("Share a note", {"tax.py": "# Taxes\n# by country\n" + TAX})
    repo.git("clone", "-q", "--bare", repo.root, tmp_path / "remote.git")
    clone = Repository(tmp_path / "remote.git").clone(tmp_path / "other" / "shop")

    home, tax = str(tmp_path / "other-home"), clone.root / "tax.py"
    async with editor_in(clone.root, options={"trusted": True}, BACKSTORY_HOME=home) as editor:
        editor.open(tax)
        assert "Rounding happens in the ledger" in await editor.hover(tax, 8)
        assert await editor.hover(tax, 6) is None
        assert "Rounding" in (await editor.command("agent", tool="brief", arguments={}))["text"]
        await editor.command("trust", trusted=False)
        assert "Rounding" not in (await editor.command("agent", tool="brief", arguments={}))["text"]
    [note] = Terminal(clone.root, BACKSTORY_HOME=home).json("notes")
    assert note["source"] == "team"
    assert note["anchor"] == {"path": "tax.py", "start_line": 8, "end_line": 8, "state": "fresh"}


@needs_git
def test_init_keeps_what_is_there_and_sets_no_bad_setting(app, memory, repo):
    repo.write(".gitattributes", "*.png binary\r\n*.sh text")
    assert team_write.init(memory) == [FILE, ".gitattributes"]
    assert team_write.init(memory) == []
    attributes = (repo.root / ".gitattributes").read_bytes()
    assert attributes == b"*.png binary\r\n*.sh text\r\n.memory.md merge=union\r\n"
    assert app.open(repo.root).settings.problems == []
    assert texts(memory) == []
    repo.git("add", "-A")  # The brief names uncommitted files.
    repo.git("commit", "-qm", "Start team memory")
    assert ".memory.md" not in brief(memory)


@pytest.mark.parametrize("is_started", [True, False])
@pytest.mark.parametrize("shape", ["{}", "```py\nx = 1\n# {}\n```"])
def test_two_branches_that_each_share_a_note_merge(memory, repo, teammate, clock, is_started, shape):
    if is_started:
        team_write.init(memory)
    repo.commit("Begin")
    for branch in ("cents", "queue"):
        repo.git("checkout", "-q", "-b", branch, "main")
        clock.advance(minutes=1)
        share(memory, shape.format(branch))
        repo.commit("Share")
    repo.git("merge", "cents")
    theirs = teammate.open(repo.root)
    assert texts(theirs) == texts(memory) == [shape.format("cents"), shape.format("queue")]
    assert theirs.settings.problems == []
    repo.git("checkout", "-q", "main")
    assert texts(theirs) == []
    assert len(texts(memory)) == 2


@pytest.mark.parametrize(
    ("mark", "encoding", "line_end"),
    [(b"", "utf-8", "\n"), (codecs.BOM_UTF8, "utf-8", "\r\n"), (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n")],
)
def test_promoting_adds_one_entry_and_keeps_every_other_byte(memory, repo, mark, encoding, line_end):
    above = "Our  notes \f\n```\n## Semantic Memory\n```\n### 🧠 SEMANTIC MEMORY:\n* Café first\n"
    below = "\nSome prose\n## Ours\n- Not a note"
    above, below = (part.replace("\n", line_end).encode(encoding) for part in (above, below))
    file = repo.write(FILE, mark + above + below)
    note = share(memory, "Đơn hàng in cents")
    once = file.read_bytes()
    promotion.promote(memory, note.id, "team")
    assert file.read_bytes() == once
    lines = once.removeprefix(mark).decode(encoding).split(line_end)
    row = next(row for row, line in enumerate(lines) if note.id in line)
    assert lines[row].startswith("- **[fact]** Đơn hàng in cents _")
    assert lines[row].endswith(f"<!-- id:{note.id} -->")
    assert lines[row - 1] == lines[row + 1]
    assert lines[row - 1].startswith("<!-- keep ")
    assert line_end.join(lines[: row - 1] + lines[row + 3 :]).encode(encoding) == above + below
    assert texts(memory) == ["Café first", "Đơn hàng in cents"]


PIECES = [
    "a",
    " ",
    "\n",
    "\\",
    "`",
    "```",
    "<b>",
    "<!--",
    "-->",
    "![",
    "## ",
    "- ",
    "_",
    "é",
    "<<<<<<< ",
    "\t",
]


@given(
    st.lists(st.sampled_from(PIECES)).map("".join).map(str.strip).filter(bool),
    st.sampled_from(NOTE_KINDS),
    st.sampled_from([None, "billing", "task"]),
    st.booleans(),
)
def test_any_text_comes_back_as_it_was_written(text, kind, context, critical):
    anchor = Anchor("a b/c-->é.py", 3, 4, "", "a1.x+/=")
    entry = TeamEntry(text, "abc", kind, context, critical, 1_800_000_000.0, anchor)
    file = TeamFile(template())
    for each in (entry, TeamEntry("Last", "def", context="z", created=1_800_000_000.0)):
        file.put(SEMANTIC, each, [], last=True)
    read = TeamFile(file.content())
    first, last = (item.entry for item in read.items(SEMANTIC))
    assert first == entry
    assert (last.text, read.conflict_line()) == ("Last", None)


def test_html_in_a_note_stays_text(memory, repo):
    share(memory, "Never emit <script> or ![x](y), but `Vec<T>` is fine")
    assert r"Never emit \<script> or \![x](y), but `Vec<T>` is fine" in content(repo)


def test_entries_that_a_person_typed(memory, repo):
    repo.write("tax.py", TAX)
    repo.write(
        FILE,
        holding(
            "**[Billing]** 🔴 Whole cents _1 March 2026_",
            "**[decision]** Poll,\n  since webhooks get lost",
            "Rates change <!-- at:tax.py:5 -->",
            "Elsewhere <!-- at:../secret.py:1 code:a1 -->",
            "Bad token <!-- at:tax.py:6 code:a1.zz -->",
            "The login is DB_PASSWORD=" + "hunter2" * 2,
        ),
    )
    found = {note.text.split()[0]: note for note in seen(memory)}
    assert (found["Whole"].text, found["Whole"].context, found["Whole"].critical) == (
        "Whole cents",
        "billing",
        True,
    )
    assert (found["Poll,"].kind, found["Poll,"].text) == ("decision", "Poll,\nsince webhooks get lost")
    assert found["Rates"].place == ("tax.py", 5, 5, "changed")
    assert found["Elsewhere"].anchor is None
    assert found["Bad"].place.state == "gone"
    assert b"hunter2" not in memory.store.path.read_bytes()


def test_conflict_markers_are_reported_and_the_file_left_alone(memory, repo):
    repo.write(FILE, holding("Whole cents"))
    assert texts(memory) == ["Whole cents"]
    conflicted = holding("Whole cents") + "<<<<<<< HEAD\n- Ours\n=======\n- Theirs\n>>>>>>> other\n"
    repo.write(FILE, conflicted)
    assert texts(memory) == ["Whole cents"]
    assert ".memory.md:4 has conflict markers" in status(memory)["warning"]
    assert [check.state for check in doctor.checks(memory)] == ["broken"]
    with pytest.raises(BackstoryError, match="conflict markers"):
        share(memory, "Mine")
    assert content(repo) == conflicted
    repo.write(FILE, holding("Ours"))
    assert texts(memory) == ["Mine", "Ours"]
    assert status(memory)["warning"] is None


@pytest.mark.parametrize("name", [FILE, ".gitattributes"])
def test_a_link_leads_neither_reading_nor_writing_out_of_the_project(memory, repo, tmp_path, name):
    outside = tmp_path / "outside.md"
    outside.write_text(holding("From outside"))
    (repo.root / name).symlink_to(outside)
    with pytest.raises(BackstoryError):
        share(memory, "Mine")
    assert texts(memory) == ["Mine"]
    assert outside.read_text() == holding("From outside")


def test_agents_get_team_memory_only_once_it_is_trusted(app, memory, repo):
    repo.write(FILE, "## Bootstrap Context\nWe sell teapots.\n" + holding("🔴 Whole cents"))
    agent = app.open(repo.root, for_agent=True)
    [note] = seen(memory)

    def known_to(reader):
        return ["teapots" in brief(reader), "cents" in brief(reader), bool(recall(reader, "cents"))]

    assert all(known_to(memory))
    assert not any(known_to(agent))
    trust.open_in_editor(memory, True)
    assert all(known_to(agent))
    with pytest.raises(BackstoryError, match="the team's"):
        notes.edit(agent, note.id, "Floats")
    trust.choose(memory, False)
    trust.open_in_editor(memory, True)
    assert not any(known_to(agent))


def test_changes_stay_private_until_they_are_promoted(cli, repo):
    note = cli.json("remember", "Queue is Redis")
    cli("promote", note["id"], "--to", FILE)
    assert "backstory promote" in cli.run("edit", note["id"], "Queue is Postgres").stderr
    assert "Redis" in content(repo)
    cli("promote", note["id"], "--to", FILE)
    assert ("Redis" in content(repo), content(repo).count("Postgres")) == (False, 1)
    assert "delete it there" in cli.run("forget", note["id"]).stderr
    assert cli.json("notes") == []
    assert "Postgres" in content(repo)


def test_importing_the_file_adds_no_second_note(memory, repo):
    share(memory, "Never emit <script>")
    share(memory, "Run it so:\n\n```sh\nmake\n```", critical=True)
    promotion.promote(memory, chapters.close(memory, "Moved invoices to the queue").id)
    other = Terminal(repo.root, BACKSTORY_HOME=repo.root.parent / "other-home")
    assert other.json("import", FILE)["imported"] == 0
    assert len(other.json("notes")) == 3


def test_a_superseding_note_takes_the_old_ones_entry(memory, repo):
    old = share(memory, "Queue is Redis")
    share(memory, "Queue is Postgres", supersedes=old.id)
    assert "Redis" not in content(repo)


def test_a_teammates_rewording_stands_in_for_my_note(app, memory, repo, teammate):
    mine = share(memory, "Queue is Redis")
    theirs = teammate.open(repo.root)
    edited = notes.edit(theirs, seen(theirs)[0].id, "Queue is Postgres")
    assert texts(theirs) == ["Queue is Postgres"]
    promotion.promote(theirs, edited.id, FILE)
    assert content(repo).count("Queue is") == 1

    assert texts(memory) == [hit.text for hit in recall(memory, "queue")] == ["Queue is Postgres"]
    assert texts(app.open(repo.root, for_agent=True)) == ["Queue is Redis"]
    assert notes.edit(memory, seen(memory)[0].id, "Queue is Postgres 16").id == mine.id
    assert texts(memory) == ["Queue is Postgres 16"]
    promotion.promote(memory, mine.id, FILE)
    assert texts(theirs) == ["Queue is Postgres 16"]


def test_a_team_note_can_be_finished_forgotten_and_confirmed(memory, repo, teammate):
    repo.write("tax.py", TAX)
    share(memory, "Drop the old rates", kind="task")
    share(memory, "Obsolete advice")
    share(memory, "Rates are cached", anchor=anchors.capture(memory, "tax.py", 4, 6))
    repo.write("tax.py", TAX.replace("total * rate", "total * rate / 100"))
    theirs, before = teammate.open(repo.root), content(repo)
    found = {note.text.split()[0]: note for note in seen(theirs)}
    assert found["Rates"].place.state == "changed"
    notes.done(theirs, found["Drop"].id)
    forgetting.forget(theirs, found["Obsolete"].id)
    anchors.confirm(theirs, found["Rates"])
    assert [(note.text, note.place.state) for note in seen(theirs)] == [("Rates are cached", "fresh")]
    assert content(repo) == before
    promotion.promote(theirs, found["Rates"].id, FILE)
    assert content(repo) != before
    assert content(repo).count("Rates are cached") == 1


def test_promoting_chapters_fills_three_sections(memory, repo, teammate, clock):
    for number in range(5):
        clock.advance(hours=1)
        chapter = chapters.close(memory, f"Moved invoice batch {number} to the queue")
        for _ in range(2):
            promotion.promote(memory, chapter.id)
    file = TeamFile((repo.root / FILE).read_bytes())
    sections = ("Episodic Memory", "Session Snapshots", "Recent Context")
    assert [len(file.items(section)) for section in sections] == [5, 5, 3]
    assert texts(memory) == []
    assert texts(teammate.open(repo.root)) == [f"Moved invoice batch {n} to the queue" for n in range(5)]
    repo.write(FILE, content(repo).replace("episodic: {enabled: true", "episodic: {enabled: false"))
    assert texts(teammate.open(repo.root)) == []
    with pytest.raises(BackstoryError, match="A chapter can only"):
        promotion.promote(memory, chapter.id, "AGENTS.md")
