import pytest
from support.repository import needs_git

from backstory.errors import BackstoryError
from backstory.features import anchors, notes, promotion
from backstory.features.book import promote_queue, working_memory
from backstory.features.book.brief import brief
from backstory.features.contexts import actions


class File:
    def __init__(self, work):
        self.work = work

    @property
    def path(self):
        return working_memory.path(self.work.memory)

    @property
    def text(self):
        self.work.tick()
        return self.path.read_text("utf-8")

    def section(self, heading):
        return self.text.split(f"## {heading}\n")[1].split("\n## ")[0].strip()

    def replace(self, old, new):
        text = self.text
        assert old in text
        self.path.write_text(text.replace(old, new, 1), "utf-8")
        self.work.wait(seconds=1)


@pytest.fixture
def file(work):
    return File(work)


def stored(memory):
    return {note.text: note.kind for note in notes.current(memory)}


def test_it_shows_the_work_and_is_not_rewritten_without_a_change(file, work, repo, memory):
    repo.write("api.py", "x = 1\n")
    work.say("Add paging to the orders endpoint")
    work.edit("api.py")
    work.run("pytest", 1)
    notes.remember(memory, "Page by cursor", kind="decision")
    headings = [line for line in file.text.split("\n") if line.startswith("#")]
    assert headings == [
        "# Session Context",
        "## Current Task",
        "## Decisions",
        "## Discoveries",
        "## Key Files",
        "## State",
        "## Promote",
    ]
    assert file.section("Current Task") == "- Last request: Add paging to the orders endpoint"
    assert file.section("Decisions") == "- Page by cursor"
    assert file.section("Key Files") == "- `api.py`"
    assert "`pytest` fails as of its last run" in file.section("State")
    before = file.text
    work.wait(hours=3)
    assert file.text == before
    work.wait(hours=2)
    assert file.section("State").startswith("_Possibly stale")
    assert file.section("Decisions") == "- Page by cursor"
    assert len(stored(memory)) == 1


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16")])
def test_an_added_line_becomes_a_note_of_its_section(file, memory, encode):
    added = {
        "Current Task": "Move invoices to the queue",
        "Decisions": "* Amounts are whole cents",
        "Discoveries": "- 缓存失效时先重试三次",
        "State": "- Staging is down",
        "Promote": "- [target: claude.md] Run the tests with: make check",
    }
    text = file.text
    for heading, line in added.items():
        text = text.replace(f"## {heading}\n", f"## {heading.upper()}\n{line}\n")
    file.path.write_bytes(encode(text + "\n## Mine\nThe VPN drops at noon\n"))

    assert file.section("Promote").startswith("- [target: CLAUDE.md] Run the tests with: make check")
    assert stored(memory) == {
        "Move invoices to the queue": "task",
        "Amounts are whole cents": "decision",
        "缓存失效时先重试三次": "discovery",
        "Staging is down": "fact",
        "Run the tests with: make check": "fact",
        "The VPN drops at noon": "fact",
    }
    assert file.section("State").startswith("- Staging is down")
    assert "## Current Task\n- Move invoices to the queue" in brief(memory)


def test_rewording_ticking_and_removing_lines(file, memory):
    notes.remember(memory, "The queue is Redis", kind="discovery")
    notes.remember(memory, "Write the migration", kind="task")
    notes.remember(memory, "CI has two cores")
    file.replace("Redis", "Postgres")
    file.replace("- Write the", "- [x] Write the")
    file.replace("- CI has two cores\n", "")
    assert stored(memory) == {"The queue is Postgres": "discovery", "CI has two cores": "fact"}
    assert file.section("Discoveries") == "- The queue is Postgres"
    assert file.section("Current Task") == ""


def test_saving_an_older_copy_brings_nothing_back_and_removes_nothing(file, work, memory):
    old = notes.remember(memory, "The queue is Redis")
    copy = file.text
    work.wait(minutes=1)
    notes.remember(memory, "The queue is Postgres", supersedes=old.id)
    work.tick()
    file.path.write_text(copy + "\n## Decisions\n- Retry three times\n", "utf-8")
    assert file.section("Discoveries") == "- The queue is Postgres"
    assert stored(memory) == {"The queue is Postgres": "fact", "Retry three times": "decision"}


def test_a_deleted_or_emptied_file_comes_back_whole(file, memory):
    notes.remember(memory, "CI has two cores")
    before = file.text
    file.path.unlink()
    assert file.text == before
    file.path.write_text("")
    assert file.text == before


def test_a_secret_typed_into_it_is_gone_after_the_rewrite(file, memory):
    password = "hunter2" + "x9Yq7Lp"
    file.replace("## State\n", f"## State\n- Staging needs DB_PASSWORD={password}\n")
    assert "Staging needs" in file.text
    assert password not in file.text
    assert password.encode() not in memory.store.path.read_bytes()


def test_a_rewrite_drops_what_is_over(file, work, repo, memory):
    repo.write("tax.py", "def tax(total):\n    return total * rate\n")
    notes.remember(
        memory, "The rate is net", kind="discovery", anchor=anchors.capture(memory, "tax.py", 2, 2)
    )
    actions.start(memory, "refunds")
    notes.remember(memory, "Refund by card", kind="discovery", context="refunds")
    for text in ("Use tabs.", "use tabs"):
        notes.remember(memory, text, kind="discovery", context="style")
    assert len(file.section("Discoveries").split("\n")) == 3
    (repo.root / "tax.py").unlink()
    actions.finish(memory, "refunds", "completed")
    work.event("trigger", name="remember")
    assert file.section("Discoveries") == "- use tabs"


@needs_git
def test_the_caps(file, memory):
    def add(count, text, **options):
        with memory.store.transaction():
            for number in range(count):
                notes.remember(memory, f"{text} {number}", **options)

    add(60, "Zone")
    assert len(file.text.splitlines()) == 75
    add(1, "Keep backup", critical=True)
    assert len(file.text.splitlines()) == 59
    assert "🔴 Keep backup 0" in file.text
    add(90, "Keep table", critical=True)
    assert file.text.startswith("<!-- Checkpoint recommended: session-context.md exceeds 100 lines -->\n")
    assert file.text.count("🔴") == 91
    file.replace("## State\n", "## State\n- Staging is down\n")
    assert len(stored(memory)) == 152


def test_each_checkout_has_its_own(file, app, repo, tmp_path):
    repo.git("worktree", "add", "-q", "-b", "spike", tmp_path / "spike")
    for root in (tmp_path / "spike", repo.root):
        app.tick(app.open(root))
    assert "Branch `spike`" in working_memory.path(app.open(tmp_path / "spike")).read_text("utf-8")
    assert "Branch `main`" in file.text


def test_it_moves_into_claude_codes_folder_without_losing_an_edit(file, memory, tmp_path):
    old = file.path
    old.write_text(file.text.replace("## State\n", "## State\n- Staging is down\n"), "utf-8")
    memory.put_project_state("claude_memory", {"moved_to": str(tmp_path / "claude")})
    file.path.parent.mkdir(parents=True)
    file.path.write_text("## Decisions\n- Retry three times\n")
    assert "Staging is down" in file.text
    assert "Retry three times" in file.text
    assert not old.exists()


def test_a_better_candidate_replaces_the_weakest_and_decided_ones_leave(file, work, memory):
    def waiting():
        return [candidate.note.text for candidate in promote_queue.candidates(memory)]

    for number in range(5):
        work.wait(seconds=1)
        notes.remember(memory, f"Decision {number}", kind="decision")
    fact = notes.remember(memory, "Run the tests with: make check")
    promote_queue.propose(memory, fact.id, "CLAUDE.md")
    assert waiting() == [fact.text, "Decision 4", "Decision 3", "Decision 2", "Decision 1"]
    promotion.promote(memory, fact.id, "CLAUDE.md")
    file.replace("- [target: CLAUDE.md] Decision 4\n", "")
    assert waiting() == ["Decision 3", "Decision 2", "Decision 1", "Decision 0"]
    with pytest.raises(BackstoryError, match="no target"):
        promote_queue.propose(memory, promote_queue.candidates(memory)[0].note.id, "../../.bashrc")


def test_checkpoint_asks_about_each_candidate(cli, repo, memory, clock):
    for text in ("Left for later", "Not worth it", "Amounts are whole cents"):
        notes.remember(memory, text, kind="pattern")
        clock.advance(seconds=1)
    cli("checkpoint", stdin="y\nn\n")
    assert (repo.root / "AGENTS.md").read_text() == "- Amounts are whole cents\n"
    assert [each["note"]["text"] for each in cli.json("checkpoint")] == ["Left for later"]


def test_a_wrapped_or_nested_bullet_is_one_note(file, memory):
    typed = "- The vendor drops callbacks\n  and never retries them\n  - not even once\n- Staging resets"
    file.replace("## Discoveries\n", f"## Discoveries\n{typed}\n")
    whole = "The vendor drops callbacks and never retries them\n- not even once"
    assert set(stored(memory)) == {whole, "Staging resets"}


@pytest.mark.parametrize("prompt", ["done with authentication", "What do you know about paging?"])
def test_a_prompt_for_backstory_is_not_the_current_task(file, work, prompt):
    work.say("Add paging to the orders endpoint")
    work.say(prompt)
    notes.remember(work.memory, "Page by cursor")
    assert file.section("Current Task") == "- Last request: Add paging to the orders endpoint"


def test_debt_can_be_ticked_off_like_a_task(file, work):
    debt = notes.remember(work.memory, "The retry loop never gives up", kind="debt", critical=True)
    file.replace("- 🔴", "- [x] 🔴")
    work.tick()
    assert notes.find(work.memory, debt.id).status == "done"
