"""The patch before a risky command holds the work that is at risk, and names what it cannot hold."""

import random
import subprocess

import pytest
from support.agent import Agent
from support.damage import files_with
from support.repository import Repository
from support.secrets import made_up_secrets

from backstory.features.saves import snapshots

_, SECRET_LINE, SECRET = made_up_secrets()[0]


def restore(memory, repo):
    save = snapshots.before_command(memory, "git reset --hard && git clean -fd")
    repo.git("reset", "-q", "--hard")
    repo.git("clean", "-qfd")
    if save.has_patch:
        patch = snapshots.patch_of(memory, save.id)[1]
        assert SECRET.encode() not in patch
        subprocess.run(["git", "apply"], cwd=repo.root, input=patch, check=True)
    return save.state.get("left_out", [])


def text(*lines):
    return "".join(f"{line}\n" for line in lines)


def test_the_printed_command_restores_edits_though_a_new_file_survived(memory, repo, cli):
    repo.commit("Base", {"cart.py": "old = 1\n"})
    repo.write("cart.py", "new = 2\n")
    repo.write("untracked.py", "kept = 3\n")
    save = snapshots.before_command(memory, "git reset --hard")
    repo.git("reset", "-q", "--hard")
    [command] = (
        line.partition("backstory ")[2] for line in cli("saves", save.id).split("\n") if "| git" in line
    )
    ours, gits = (part.split() for part in command.split("|"))
    subprocess.run(gits, cwd=repo.root, input=cli(*ours).encode(), capture_output=True)
    assert {file.name: file.read_text() for file in repo.root.glob("*.py*")} == {
        "cart.py": "new = 2\n",
        "untracked.py": "kept = 3\n",
    }


def test_only_the_secret_is_left_out_and_it_is_named(memory, repo, cli):
    controls = text("Bearer YOUR_API_TOKEN", "<label>Password:</label>", "password=db_pass", "MAX_TOKEN=4096")
    repo.commit("Base", {"beside.py": text(1, 2, SECRET_LINE, 3, 4), "far.py": text(*range(20))})
    changed = {
        "beside.py": text("one", 2, SECRET_LINE, "three", 4),
        "far.py": text("top", *range(20), SECRET_LINE),
        "new.py": text("a", SECRET_LINE, "b"),
        "controls.txt": controls,
    }
    for path, content in (changed | {".env": "A=1\n"}).items():
        repo.write(path, content)

    left_out = restore(memory, repo)

    assert {path: (repo.root / path).read_text() for path in changed} == changed | {
        "far.py": text("top", *range(20)),
        "new.py": text("a", "b"),
    }
    assert [entry.partition(",")[0] for entry in left_out] == [
        ".env (a private file)",
        "far.py (the change at line 22",
        "new.py (the change at line 2",
    ]
    assert "far.py" in str(cli("saves", str(snapshots.latest(memory).id)))


def test_the_middle_of_a_key_is_no_hunk(memory, repo, home):
    key, line = next((text, value) for kind, text, value in made_up_secrets() if kind == "RSA key")
    repo.commit("Base", {"key.py": key + "\n"})
    repo.write("key.py", key.replace(line, line[::-1]) + "\n")
    assert len(restore(memory, repo)) == 1
    assert files_with(home, line) + files_with(home, line[::-1]) == []


def test_any_patch_applies_and_is_whole_unless_it_says_otherwise(memory, repo):
    chance = random.Random(1)

    def edited(lines):
        fresh = [[], [SECRET_LINE], [""], *([f"row {chance.random()}"] for _ in range(4))]
        return [new for line in lines for new in ([line] if chance.random() < 0.75 else chance.choice(fresh))]

    def joined(lines):
        return "\n".join(lines) + chance.choice(["", "\n"])

    old = {
        f"{name}.txt": edited([f"line {row}" for row in range(chance.randrange(25))]) for name in range(150)
    }
    repo.commit("Base", {path: joined(lines) for path, lines in old.items()})
    new = {path: joined(edited([*lines, "end"])) for path, lines in old.items()}
    for path, content in new.items():
        repo.write(path, content)
    named = {entry.split()[0] for entry in restore(memory, repo)}
    assert 10 < len(named) < 100
    assert {path for path in new if (repo.root / path).read_text() != new[path]} == named


@pytest.mark.parametrize(
    "command",
    [
        "git -C ../other reset --hard",
        "git -C .. -C other checkout README.md",
        "cd ../other && git clean -fd",
        "(cd /; ls); pushd '../other'; git restore .",
        "bash -c 'cd .. && rm -rf other/src'",
        "git --git-dir=../other/.git --work-tree=../other reset --hard",
    ],
)
def test_the_patch_is_of_the_repository_that_the_command_reaches(app, repo, command):
    other = Repository.create(repo.root.parent / "other")
    other.write("src/work.py", "at_risk = 1\n")
    Agent(app, repo.root).event("PreToolUse", tool_name="Bash", tool_input={"command": command})
    assert b"+at_risk" in snapshots.patch_of(app.open(other.root), None)[1]


@pytest.mark.parametrize("verb", ["rebase", "merge", "cherry-pick"])
def test_a_resolved_conflict_is_kept_before_an_abort(memory, repo, verb):
    repo.git("checkout", "-qb", "side")
    repo.commit("Side", {"a.txt": "side\n"})
    repo.git("checkout", "-q", "main")
    repo.commit("Main", {"a.txt": "main\n"})
    repo.git(verb, "side", check=False)
    repo.write("a.txt", "resolved\n")
    save = snapshots.before_command(memory, f"git {verb} --abort")
    assert b"+resolved" in snapshots.patch_of(memory, save.id)[1]
