"""`backstory compact`, and a program that writes the summary."""

import sys

import pytest
from support.transcripts import Claude

from backstory.config import Settings
from backstory.features.summary import summarise
from backstory.features.summary.layout import Section

HEADINGS = "".join(f"{n}. **{s.value.replace('&', 'and')}**:\n" for n, s in enumerate(Section, 1))
GOOD = f"{HEADINGS}> Add VAT\n> to the cart\n"


@pytest.fixture
def transcript(tmp_path):
    return Claude().user("Add VAT\nto the cart").user("ok").assistant("Done.").write(tmp_path / "a b.jsonl")


@pytest.fixture
def written_by(tmp_path, transcript):
    def run(program, budget=None, seconds=60):
        script = tmp_path / "model.py"
        script.write_text(f"import os, sys, time\nprompt = sys.stdin.read()\n{program}")
        values = {"summary.command": f'"{sys.executable}" "{script}"', "summary.timeout_seconds": seconds}
        return summarise(Settings(values), transcript, budget)

    return run


def test_it_prints_the_summary_and_changes_nothing(cli, transcript, home):
    before = transcript.read_bytes()
    answer = cli.json("compact", transcript)
    assert cli("compact", transcript) == answer["text"]
    assert (answer["tokens_before"], answer["tokens_after"]) == (8, (len(answer["text"]) + 3) // 4)
    assert cli.json("compact", transcript, "--budget", 20)["tokens_after"] <= 20
    assert cli("compact", transcript, "--prompt").startswith("Summarise the conversation")
    assert (transcript.read_bytes(), home.exists()) == (before, False)


def test_bad_input_is_explained(cli, tmp_path, transcript):
    assert "No such file" in cli.error("compact", tmp_path / "missing")
    (tmp_path / "notes.md").write_bytes(b"# Notes\n\xff\x00")
    assert "holds no conversation" in cli.error("compact", tmp_path / "notes.md")
    assert cli.run("compact", transcript, "--budget", 0).returncode == 2
    transcript.write_bytes(b'{"cut\n' + transcript.read_bytes())
    done = cli.run("compact", transcript)
    assert "Add VAT" in done.stdout
    assert f"Skipped 1 unreadable line of {transcript}: 1" in done.stderr


def test_a_repository_cannot_name_the_program_and_the_user_can(cli, repo, transcript):
    (repo.root / ".memory.md").write_text("---\nsummary: {command: exit 7}\n---\n")
    assert "status 7" not in cli.run("compact", transcript).stderr
    cli.environment["BACKSTORY_SUMMARY__COMMAND"] = "exit 7"
    assert "status 7" in cli.run("compact", transcript).stderr


def test_a_programs_summary_is_used(written_by):
    program = "assert 'to the cart' in prompt and os.environ['BACKSTORY_TRACKING__ENABLED'] == 'false'\n"
    summary = written_by(f"{program}print({GOOD!r})")
    assert (summary.text, summary.warnings) == (GOOD, ())


@pytest.mark.parametrize(
    ("program", "options", "why"),
    [
        ("sys.exit('out of credit')", {}, "status 1: out of credit"),
        ("pass", {}, 'lacks the section "Primary Request and Intent"'),
        (f"print({GOOD.replace('Pending', 'Open')!r})", {}, 'lacks the section "Pending Tasks"'),
        (f"print({HEADINGS + 'The user wants VAT'!r})", {}, 'drops the request "Add VAT to the cart"'),
        ("print(prompt)", {}, "only repeated the prompt"),
        (f"print({GOOD!r} * 9)", {"budget": 200}, "of a budget of 200"),
        ("time.sleep(60)", {"seconds": 0.2}, "no answer in 0.2 s"),
    ],
)
def test_a_bad_one_gives_way_to_the_built_in_summary(written_by, transcript, program, options, why):
    summary = written_by(program, **options)
    assert summary.text == summarise(Settings(), transcript, options.get("budget")).text
    assert why in summary.warnings[0]
