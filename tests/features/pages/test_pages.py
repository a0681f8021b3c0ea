"""What the editor's pages say, and that nobody's words can act in them."""

import json
import re
from html.parser import HTMLParser

import pytest

from backstory.features import anchors, notes
from backstory.features.book import chapters
from backstory.features.fixes.lookup import fix_text
from backstory.features.history.why import why
from backstory.features.pages import first_look, review, sources
from backstory.features.pages import work as pages
from backstory.features.review import run
from backstory.features.tracking.editor import small_diff
from backstory.model import Note
from backstory.workspace.changes import span_of

LINES = [f"line_{number} = {number}" for number in range(1, 41)]
FAILURE = """\
=========================== short test summary info ============================
FAILED tests/test_tax.py::test_rate - assert 19 == 20
1 failed in 0.01s
"""
HOSTILE = """<a data-do="discard">x</a><img src=x> ![i](http://127.0.0.1:9/i) [c](command:x) ' {{ 7*7 }}"""


class Read(HTMLParser):
    def __init__(self, view):
        super().__init__()
        self.text, self.links, self.elements = "", [], []
        self.feed(view["html"])
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.elements.append((tag, attributes))
        if "data-do" in attributes:
            self.links.append((attributes["data-do"], json.loads(attributes["data-with"])))

    def handle_data(self, data):
        self.text += data

    def targets(self, command):
        return [target for name, target in self.links if name == command]


def type_line(work, repo, path, number, text):
    before = (repo.root / path).read_text().split("\n")
    after = [*before[: number - 1], text, *before[number - 1 :]]
    repo.write(path, "\n".join(after))
    work.edit(path, [number])
    work.save(path, diff=small_diff(before, after))


@pytest.fixture
def refunds(work, repo):
    text = "\n".join([*LINES, ""])
    repo.commit("Add tax", {"tax.py": text, "cart.py": text, "tests/test_tax.py": "\ndef test_rate(): 0\n"})
    repo.git("switch", "-c", "feature/refunds")
    work.wait(seconds=5)
    type_line(work, repo, "tax.py", 30, "first = 1")
    type_line(work, repo, "cart.py", 10, "second = 2")
    type_line(work, repo, "tax.py", 3, "third = 3")
    work.run("pytest", 1, FAILURE)
    return work


def test_where_shows_the_edits_in_order_on_the_lines_that_they_have_now(refunds, memory, repo):
    task = notes.remember(memory, "Handle the **yen**", kind="task")
    page = Read(pages.where(memory, {}))
    order = ["Unfinished", "first = 1", "second = 2", "third = 3", "Failing", "test_rate", "Handle the yen"]
    assert [page.text.index(each) for each in order] == sorted(map(page.text.index, order))
    assert [(each["path"], each["line"]) for each in page.targets("openCode")][-4:] == [
        ("tax.py", 31),
        ("cart.py", 10),
        ("tax.py", 3),
        ("tests/test_tax.py", 2),
    ]
    assert (page.targets("resume")[0], page.targets("done")) == ({}, [{"id": task.id}])
    assert page.targets("source")[0] == {"id": repo.git("rev-parse", "HEAD")}
    assert not re.search(r"\b[0-9a-f]{7,}\b", page.text)
    assert pages.files_to_reopen(memory, None)[0][::2] == ("tax.py", 3)


def test_the_empty_line_under_the_cursor_is_not_shown_as_an_edit(work, memory, repo):
    repo.commit("Add tax", {"tax.py": "rate = 19\n\n\n"})
    type_line(work, repo, "tax.py", 2, "days = 14")
    work.edit("tax.py", [3])
    rows = Read(pages.where(memory, {})).elements
    assert [each["data-line"] for _, each in rows if each.get("class") == "edited"] == ["2"]


def test_after_a_hot_fix_resume_leads_back_to_the_branch_that_was_left(refunds, memory, repo):
    repo.git("stash")
    repo.git("switch", "main")
    refunds.wait(seconds=5)
    type_line(refunds, repo, "cart.py", 1, "urgent = 0")
    assert Read(pages.where(memory, {})).targets("resume")[0] == {}
    repo.commit("Fix the cart")
    refunds.wait(seconds=5)
    page = Read(pages.where(memory, {}))
    assert page.targets("resume") == [{"branch": "feature/refunds"}]
    assert "has stashed work" in page.text
    assert "first = 1" not in page.text


@pytest.mark.usefixtures("midday")
def test_the_standup_links_commits_and_keeps_unfinished_work_out_of_done(refunds, memory, repo):
    page = Read(pages.standup(memory, "today"))
    done, rest = page.text.split("In progress")
    assert ("Add tax" in done, "refunds" in done, "feature/refunds" in rest) == (True, False, True)
    assert {"id": repo.git("rev-parse", "HEAD")} in page.targets("source")


def test_the_first_look_finds_what_was_taken_back_and_a_reason(memory, repo):
    reason = "The bank rounds half-even, and our totals must match its ledger to the cent."
    repo.commit(f"Round as the bank does\n\n{reason}", {"tax.py": "import os\ndef tax(): ...\n"})
    repo.commit("Tidy", {"tax.py": "import os\n\ndef tax(): ...\n", "CHANGES.md": "x"})
    repo.commit("Cache the rates", {"rates.py": "cache = {}\n"})
    repo.git("revert", "--no-edit", "HEAD")
    page = Read(first_look.page(memory))
    assert re.search(f"taken back Cache the rates.*tax.py.*Round as the bank does.*{reason}", page.text)
    assert "This reverts" not in page.text
    assert first_look.starting_point(memory) == ("tax.py", 3)
    assert reason in Read(pages.where(memory, {})).text


def test_what_was_brought_back_is_not_called_taken_back_and_hashes_are_short(memory, repo):
    repo.commit("Cache the rates", {"rates.py": "cache = {}\n"})
    repo.git("revert", "--no-edit", "HEAD")
    revert = repo.git("rev-parse", "HEAD")
    repo.commit(f"Cache them again\n\nIt was reverted in {revert}", {"rates.py": "cache = {}\n"})
    reason = f"The cache grew without a limit ever since {revert} and filled the memory."
    repo.commit(f"Limit the cache\n\n{reason}", {"rates.py": "cache = limited()\n"})
    page = Read(first_look.page(memory))
    assert "taken back" not in page.text
    assert f"since {revert[:10]} and" in page.text


def test_why_cuts_a_long_note_before_its_code_block_and_does_not_repeat_a_title(memory, repo):
    repo.git("switch", "-qc", "side")
    repo.commit("Give the rate a name", {"tax.py": "rate = 19\n"})
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-ff", "side", "-m", "Merge pull request #7 from a/side\n\nGive the `rate` a name")
    text = "A reason\n" * 7 + "```python\nrate\n```"
    notes.remember(memory, text, anchor=anchors.capture(memory, "tax.py", 1, 1))
    page = Read(sources.why(memory, why(memory, "tax.py", (1, 1))))
    assert "pre" not in dict(page.elements)
    assert ("Read all" in page.text, "#7" in page.text, "Merged as" in page.text) == (True, True, False)


def test_a_lesson_names_its_commit_whose_files_open_as_they_were(memory, repo):
    repo.commit("Add tax", {"tax.py": "rate = 19\n"})
    commit = repo.git("rev-parse", "HEAD")
    notes.gather(
        memory, Note("Rates are whole percents", "decision", source="auto:commit", extra={"from": commit})
    )
    page = Read(sources.gathered(memory))
    assert "From the commit “Add tax”" in page.text
    assert Read(sources.source(memory, page.targets("source")[0]["id"])).targets("diff") == [
        {"id": commit, "path": "tax.py"}
    ]
    sides = [sources.file_in_commit(memory, commit, "tax.py", before=side) for side in (True, False)]
    assert sides == ["", "rate = 19\n"]


def reviewed(memory):
    root = memory.checkout.root
    span = span_of(root, memory.checkout.git_dir, None, staged=False)
    return review.page(memory, run.review(root, span, memory.settings, memory))


def test_a_review_names_a_revert_by_a_link_and_not_by_its_hash(memory, repo):
    cached = {
        "rates.py": "rates_by_day = load_all_rates()\nlatest_rate = max(rates_by_day)\nwarm(latest_rate)\n"
    }
    repo.commit("Add rates", {"rates.py": ""})
    repo.commit("Cache the rates", cached)
    repo.git("revert", "--no-edit", "HEAD")
    assert "Nothing has changed" in Read(reviewed(memory)).text
    repo.write("rates.py", cached["rates.py"])
    page, revert = Read(reviewed(memory)), repo.git("rev-parse", "HEAD")
    assert page.targets("source") == [{"id": revert}]
    assert revert[:7] not in page.text


@pytest.mark.parametrize(
    ("command", "output", "place"),
    [
        ("pytest", FAILURE.replace("assert 19 == 20", "ValueError: odd"), ("tests/test_tax.py", 2)),
        (
            "go test ./...",
            "--- FAIL: TestRate (0.00s)\n    tax_test.go:3: got 19\nFAIL\nFAIL\tshop/tax\t0.1s\n",
            ("tax/tax_test.go", 3),
        ),
    ],
)
def test_a_failing_test_is_a_link_however_its_runner_names_it(work, memory, repo, command, output, place):
    repo.commit("Test", {"tests/test_tax.py": "\ndef test_rate(): 0\n", "tax/tax_test.go": "\n" * 5})
    work.run(command, 1, output)
    assert Read(pages.where(memory, {})).targets("openCode") == [{"path": place[0], "line": place[1]}]


def test_nobodys_words_make_an_element(work, memory, repo):
    repo.commit(f"{HOSTILE}\n\n{HOSTILE}", {"tax.py": "rate = 19\n"})
    type_line(work, repo, "tax.py", 1, HOSTILE)
    notes.remember(memory, HOSTILE, kind="task", anchor=anchors.capture(memory, "tax.py", 2, 2))
    notes.remember(memory, HOSTILE + "!", paths=["tax.py"])
    fix = notes.gather(
        memory, Note(fix_text(HOSTILE, f"@@ tax.py:1 @@\n+{HOSTILE}"), "solution", source="auto:fix")
    )
    closed = chapters.close(memory, HOSTILE)
    for view in (
        pages.where(memory, {}),
        pages.standup(memory, "week"),
        pages.chapter(memory, closed.id),
        pages.outline(memory),
        first_look.page(memory),
        sources.source(memory, repo.git("rev-parse", "HEAD")),
        sources.source(memory, fix.id),
        sources.gathered(memory),
        reviewed(memory),
        sources.why(memory, why(memory, "tax.py", (2, 2))),
    ):
        page = Read(view)
        assert '<a data-do="discard">' in page.text, view["title"]
        assert page.targets("discard") in ([], [{"id": fix.id}])
        for tag, attributes in page.elements:
            assert tag != "img"
            assert attributes.get("href", "#").startswith(("#", "http://"))
