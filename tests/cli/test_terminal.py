"""The executable as people and scripts use it."""

from datetime import datetime

from support.secrets import made_up_secrets
from support.terminal import Terminal


def test_a_note_from_a_subfolder_is_the_same_in_a_worktree(cli, repo, tmp_path):
    repo.commit("Add tax", {"src/tax.py": "import math\nrate = 0.2\n"})
    note = cli.json("-C", "src", "remember", "Set by law", "--at", "tax.py:2", "--critical")
    assert datetime.fromisoformat(note["created"]).tzinfo is not None
    assert [note.pop(field) for field in ("alike", "contradicts", "redacted")] == [[], [], False]
    assert note | {"id": "", "created": ""} == {
        "from": None,
        "never": [],
        "paths": [],
        "id": "",
        "text": "Set by law",
        "kind": "fact",
        "scope": "project",
        "context": None,
        "critical": True,
        "created": "",
        "source": "user",
        "status": "current",
        "anchor": {"path": "src/tax.py", "start_line": 2, "end_line": 2, "state": "fresh"},
    }
    repo.git("worktree", "add", "-q", tmp_path / "hotfix")
    assert Terminal(tmp_path / "hotfix").json("notes", "--file", "src/tax.py") == [note]
    status = cli.json("status")
    assert (status["project"]["root"], status["last_save"]["triggers"]) == (str(repo.root), ["remember"])
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_standard_streams_are_utf_8_and_text_stays_text(repo):
    cli = Terminal(repo.root, PYTHONIOENCODING="cp1252")
    cli("remember", "-", stdin="\ufeffĐơn hàng 🌱 [bold]\x1b]0;title\x07\r\n")
    listed = cli("notes")
    assert "Đơn hàng 🌱 [bold]" in listed
    assert "\x1b" not in listed


def test_the_user_is_told_of_a_redaction(cli):
    _, text, secret = made_up_secrets()[0]
    done = cli.run("remember", text)
    assert "redacted" in done.stderr
    assert secret not in done.stdout


def test_failures_are_one_line_and_wrong_calls_exit_2(cli, tmp_path):
    assert "missing.py" in cli.error("remember", "x", "--at", "missing.py:1")
    assert "outside the project" in cli.error("remember", "x", "--at", "../other.py:1")
    assert "no note" in cli.error("forget", "abcdef", "--json")
    assert "no folder" in cli.error("-C", tmp_path / "nowhere", "status")
    assert cli.run("remember", "x", "--kind", "rumour").returncode == 2


def test_contexts_saves_and_settings_read_well(repo):
    cli = Terminal(repo.root, BACKSTORY_SAVES__LINES=7)
    cli("context", "start", "VAT report")
    assert "▸ vat-report" in cli("context", "list")
    assert "vat-report" in cli("saves", cli.json("save")["id"])
    assert ["saves.lines", "7", "BACKSTORY_SAVES__LINES"] in [
        row.split() for row in cli("config").splitlines()
    ]


def test_the_shell_completes_commands_and_choices(repo):
    def completed(words):
        asked = {"_BACKSTORY_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": words.count(" ")}
        return Terminal(repo.root, **asked)().replace("plain,", "").split()

    assert completed("backstory rem") == ["remember"]
    assert completed("backstory remember --kind de") == ["decision", "dependency", "debt", "dead_end"]
