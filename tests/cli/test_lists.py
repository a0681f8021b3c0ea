"""Help, filters, several ids at once, and how lists read."""

import re

from backstory.cli.main import with_commands
from backstory.features.fixes.lookup import fix_text


def test_help_lists_every_command_once_under_a_heading(cli):
    shown = cli("--help").partition("Find out:\n")[2]
    assert sorted(re.findall(r"(?m)^  (\w+) ", shown)) == sorted(with_commands().commands)
    assert "Notes on code:\n  changes " in shown
    assert "..." not in shown


def test_file_takes_a_folder_or_lines(repo, cli):
    code = "net = 1\nrate = 2\ngross = 3\n"
    repo.commit("Add code", {"src/tax.py": code, "src2/fee.py": "fee = 4\n"})
    for text, place in [("net", "src/tax.py:1"), ("rate", "src/tax.py:2-3"), ("fee", "src2/fee.py:1")]:
        cli("remember", text, "--at", place)

    def listed(*options):
        return [note["text"] for note in cli.json("notes", *options)]

    assert listed("--file", "src") == listed("--file", "src/") == ["rate", "net"]
    assert listed("--file", ".", "--limit", "2") == ["fee", "rate"]
    assert listed("--file", "src/tax.py:3") == ["rate"]
    assert listed("--file", "src/tax.py:1-2") == ["rate", "net"]
    for area, found in [("src", ["rate"]), ("src/tax.py:2", ["rate"]), ("src/tax.py:1", [])]:
        assert [hit["text"] for hit in cli.json("recall", "rate", "--file", area)] == found


def test_done_and_forget_take_several_ids_or_do_nothing(cli):
    one, two, three = (cli.json("remember", text, "--kind", "task")["id"] for text in ("a", "b", "c"))
    for command in ("done", "forget"):
        assert "ffffffff" in cli.error(command, one, "ffffffff")
        assert cli.run(command, one, "--nonsense").returncode == 2
    assert len(cli.json("notes")) == 3
    assert [note["status"] for note in cli.json("done", one, two)] == ["done", "done"]
    assert cli.json("done", three)["id"] == three
    assert [note["id"] for note in cli.json("forget", one, two, one)] == [one, two]
    assert cli.json("forget", three)["id"] == three


def test_a_fix_is_one_line_in_a_list_and_whole_when_shown(cli):
    fix = cli.json("remember", fix_text("KeyError: 'vat'", "-r['vat']\n+r.get('vat')"), "--kind", "solution")
    first, _facts = cli("notes").splitlines()
    assert first.endswith("KeyError: 'vat' → r.get('vat')")
    assert "-r['vat']" in cli("show", fix["id"])
