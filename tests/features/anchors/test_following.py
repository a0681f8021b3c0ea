"""Notes follow their code through what happens while the editor is closed."""

import sqlite3

import pytest
from support.billing import BILLING, IMPORTS, INVOICE, RETURN, RETURN_LINE, SHIPPING, TAX, TAX_LINES, line_of

from backstory.errors import BackstoryError
from backstory.features import anchors, forgetting, notes
from backstory.features.anchors import locate
from backstory.model import Place
from backstory.workspace import files as workspace_files
from backstory.workspace import git

REFUND = "\n\ndef refund(order, rate):\n    total = order.paid - order.kept\n" + RETURN


def put(memory, first, last=None, path="billing.py"):
    anchor = anchors.capture(memory, path, first, last or first)
    return notes.remember(memory, f"About {path}:{first}", anchor=anchor)


def place(memory, note):
    return anchors.placed(memory, [notes.find(memory, note.id)])[0].place


@pytest.fixture
def line(repo, memory):
    repo.commit("Add billing", {"billing.py": BILLING})
    return put(memory, RETURN_LINE)


@pytest.fixture
def function(line, memory):
    return put(memory, *TAX_LINES)


def test_a_line_survives_insertion_reformatting_renaming_and_a_copy(repo, memory, line):
    text = "import logging\nimport os\n" + BILLING
    repo.commit("Add imports", {"billing.py": text})
    assert place(memory, line) == ("billing.py", 12, 12, "fresh")

    text = text.replace("'", '"').replace("    ", "\t").replace("total * rate", "(\n\t\ttotal*rate\n\t)")
    repo.commit("Reformat", {"billing.py": text.replace("\n", "\r\n")})
    assert place(memory, line) == ("billing.py", 12, 14, "fresh")

    repo.git("mv", "billing.py", "money.py")
    assert place(memory, line) == ("money.py", 12, 14, "fresh")

    repo.write("money.py", REFUND + "\n\n" + text)
    assert place(memory, line) == ("money.py", 19, 21, "fresh")


@pytest.mark.parametrize(
    ("opening", "state"),
    [('def fee(total, rate):\n    """Tax."""\n', "fresh"), ("def fee(total, rate):\n", "gone")],
    ids=["renamed", "a copy that outlived it"],
)
def test_a_short_line_under_another_name(repo, memory, opening, state):
    rest = "    return total * rate\n\n\ndef other(x):\n    return x + 1\n"
    repo.write("billing.py", 'def tax(total, rate):\n    """Tax."""\n' + rest)
    note = put(memory, 3)
    repo.write("billing.py", opening + rest)
    assert place(memory, note).state == state


def test_visiting_a_branch_without_the_file_leaves_the_anchor_alone(repo, memory, line):
    repo.git("switch", "-qc", "old", "HEAD~1")
    assert place(memory, line) == ("billing.py", RETURN_LINE, RETURN_LINE, "gone")
    assert notes.current(memory, stale=True)[0].anchor == line.anchor
    repo.git("switch", "-q", "main")
    assert place(memory, line).state == "fresh"


def test_each_checkout_has_its_own_state(app, repo, memory, line, tmp_path):
    repo.git("worktree", "add", "-q", "-b", "fees", tmp_path / "fees")
    (tmp_path / "fees/billing.py").write_text(BILLING.replace("* rate", "* rate + FEE"))
    other = app.open(tmp_path / "fees")
    assert [place(each, line).state for each in (other, memory, other)] == ["changed", "fresh", "changed"]


def test_rewritten_history_does_not_matter(repo, memory, function):
    repo.write("billing.py", IMPORTS + SHIPPING + TAX + INVOICE)
    repo.git("commit", "-qa", "--amend", "-m", "Squashed")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert place(memory, function) == ("billing.py", 11, 15, "fresh")


@pytest.mark.parametrize(
    "text",
    [
        BILLING.replace(RETURN, "") + REFUND,
        BILLING.replace(TAX, "") + REFUND,
    ],
    ids=["line deleted", "function deleted"],
)
def test_a_deleted_line_is_gone_even_if_another_function_has_it(repo, memory, line, text):
    repo.write("billing.py", text)
    assert place(memory, line).state == "gone"


def test_a_line_replaced_between_its_neighbours_is_changed(repo, memory, line):
    before = place(memory, line)
    repo.write("billing.py", BILLING.replace(RETURN, "    raise NotImplementedError\n"))
    assert place(memory, line) == before._replace(state="changed")


def test_an_edited_line_wins_over_an_unedited_copy(repo, memory, line):
    repo.write("billing.py", BILLING.replace("total * rate", "round(total * rate, 2)") + REFUND)
    assert place(memory, line) == ("billing.py", RETURN_LINE, RETURN_LINE, "changed")


def test_renamed_symbols_leave_the_note_in_place_and_changed(repo, memory, line, function):
    renamed = BILLING.replace("total", "net").replace("rate", "factor").replace("order", "basket")
    repo.write("billing.py", renamed.replace("def tax", "def vat"))
    assert place(memory, line) == ("billing.py", RETURN_LINE, RETURN_LINE, "changed")
    assert place(memory, function) == ("billing.py", *TAX_LINES, "changed")


def test_a_function_replaced_by_another_is_gone(repo, memory, function):
    other = "def greet(user):\n    name = user.nickname or 'friend'\n    return f'Hello, {name}'\n\n\n"
    repo.write("billing.py", BILLING.replace(TAX, other))
    assert place(memory, function).state == "gone"


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize(("edit", "state"), [("line.count", "fresh"), ("line.quantity", "changed")])
def test_a_function_is_followed_into_another_file(app, repo, tmp_path, has_git, edit, state):
    root = repo.root if has_git else tmp_path / "plain"
    root.mkdir(exist_ok=True)
    (root / "billing.py").write_text(BILLING)
    memory = app.open(root)
    function, line = put(memory, *TAX_LINES), put(memory, RETURN_LINE)
    (root / "billing.py").write_text(BILLING.replace(TAX, ""))
    assert place(memory, function).state == "gone"

    (root / "taxes.py").write_text("import math\n\n\n" + TAX.replace("line.count", edit))
    assert [note.id for note in anchors.in_file(memory, "taxes.py")] == [function.id, line.id]
    assert place(memory, function) == ("taxes.py", 4, 8, state)
    assert place(memory, line) == ("taxes.py", 8, 8, "fresh")
    assert anchors.in_file(memory, "billing.py") == []


def test_a_function_is_followed_past_the_stub_that_it_leaves(repo, memory, function):
    repo.write(
        "billing.py", BILLING.replace(TAX, "def tax(order, rate):\n    return taxes.tax(order, rate)\n\n\n")
    )
    repo.write("taxes.py", TAX)
    assert place(memory, function) == ("taxes.py", 1, 5, "fresh")


def test_a_copy_in_another_file_does_not_take_the_note(repo, memory, function):
    repo.write("copy.py", BILLING)
    assert place(memory, function).path == "billing.py"
    assert anchors.in_file(memory, "copy.py") == []


@pytest.mark.parametrize("twin", [TAX, TAX.replace("def tax", "def duty").replace("is_exempt", "is_abroad")])
@pytest.mark.parametrize("where", ["billing.py", "legacy.py"])
def test_a_twin_that_was_there_all_along_never_inherits_the_note(repo, memory, twin, where):
    files = {"billing.py": BILLING, "legacy.py": ""}
    files[where] += "\n\n" + twin
    repo.commit("Add billing", files)
    function = put(memory, *TAX_LINES)
    repo.write("billing.py", files["billing.py"].replace(TAX, "", 1))
    assert place(memory, function).state == "gone"


def test_code_that_moved_to_two_files_at_once_is_in_doubt(repo, memory, function):
    repo.commit("Split", {"billing.py": BILLING.replace(TAX, ""), "a.py": TAX, "b.py": TAX})
    assert place(memory, function).state == "gone"


def test_confirming_accepts_the_changed_code(repo, memory, function):
    text = "import os\n" + BILLING.replace("total * rate", "round(total * rate, 2)")
    repo.write("billing.py", text)
    function = notes.find(memory, function.id)
    assert anchors.changes(memory, function).diff.endswith(
        "-    return total * rate\n+    return round(total * rate, 2)"
    )
    assert (
        anchors.confirm(memory, function).place == place(memory, function) == ("billing.py", 7, 11, "fresh")
    )
    assert anchors.changes(memory, notes.find(memory, function.id)).diff == ""


def test_a_gone_note_cannot_be_confirmed_but_can_be_attached_again(repo, memory, function):
    text = BILLING.replace(TAX, "")
    repo.write("billing.py", text)
    with pytest.raises(BackstoryError, match="is gone"):
        anchors.confirm(memory, notes.find(memory, function.id))
    first = line_of(text, "def shipping")
    anchors.attach(memory, function, "billing.py", first - 1, first + 3)
    assert place(memory, function) == Place("billing.py", first, first + 2, "fresh")


def test_an_unverified_note_is_changed_until_it_is_confirmed(memory, line):
    notes.change(memory, line._replace(extra={anchors.UNVERIFIED: True}))
    assert place(memory, line).state == "changed"
    anchors.confirm(memory, notes.find(memory, line.id))
    assert place(memory, line).state == "fresh"


def test_another_project_cannot_move_the_note(app, tmp_path, line):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/billing.py").write_text(BILLING)
    with pytest.raises(BackstoryError, match="belongs to the project"):
        anchors.confirm(app.open(tmp_path / "other"), line)


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        (("missing.py", 1, 1), "no text file"),
        (("../outside.py", 1, 1), "no text file"),
        (("logo.png", 1, 1), "no text file"),
        (("billing.py", 0, 1), "count from 1"),
        (("billing.py", 5, 3), "count from 1"),
        (("billing.py", 20, 21), "has 20 lines"),
        (("billing.py", 4, 5), "blank"),
    ],
)
def test_lines_that_are_no_code_are_refused(repo, memory, where, cause):
    repo.commit("Add", {"billing.py": BILLING, "logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"})
    repo.write("../outside.py", BILLING)
    with pytest.raises(BackstoryError, match=cause):
        anchors.capture(memory, *where)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_another_encoding_is_the_same_code(repo, memory, encoding):
    text = BILLING.replace("* rate", "* rate  # arrondi à l'unité")
    repo.write("billing.py", text)
    line = put(memory, RETURN_LINE)
    repo.write("billing.py", ("# café\f\n" + text).replace("\n", "\r\n").encode(encoding))
    assert place(memory, line) == ("billing.py", 11, 11, "fresh")


def test_nothing_is_matched_again_while_nothing_changes(repo, memory, line, function, monkeypatch, clock):
    monkeypatch.setattr(workspace_files, "file_time", lambda: clock() + 600)
    repo.write("billing.py", BILLING.replace(RETURN, ""))
    before = notes.current(memory)
    assert {note.place.state for note in before} == {"changed", "gone"}
    monkeypatch.setattr(locate, "follow", None)
    assert notes.current(memory) == before


def test_notes_in_a_file_are_found_without_git(repo, memory, line, monkeypatch):
    repo.git("mv", "billing.py", "money.py")
    monkeypatch.setattr(git, "execute", None)
    assert [note.place for note in anchors.in_file(memory, "money.py")] == [("money.py", 10, 10, "fresh")]


def test_a_locked_store_still_gets_an_answer(repo, memory, line):
    repo.write("billing.py", "\n" + BILLING)
    other = sqlite3.connect(memory.store.path, isolation_level=None)
    other.execute("BEGIN EXCLUSIVE")
    try:
        assert anchors.placed(memory, [line])[0].place == ("billing.py", 11, 11, "fresh")
    finally:
        other.close()


def test_forgetting_a_note_forgets_where_it_was(memory, line):
    assert memory.store.value("SELECT count(*) FROM places") == 1
    forgetting.forget(memory, line.id)
    anchors.placed(memory, [line])
    assert memory.store.value("SELECT count(*) FROM places") == 0


def test_reviewing_stale_notes_in_the_terminal(repo, cli, function):
    repo.write("billing.py", BILLING.replace("is_exempt", "is_charity"))
    assert [note["id"] for note in cli.json("notes", "--stale")] == [function.id]
    assert "+    if order.customer.is_charity:" in cli("changes", function.id)
    assert "billing.py:6-10" in cli("confirm", function.id)
    assert cli.json("attach", function.id, "billing.py:13-15")["anchor"]["start_line"] == 13
