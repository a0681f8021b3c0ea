"""A stranger's repository runs no command, chooses no path and leads nowhere outside itself."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.agent import Agent, payload
from support.damage import files_with

from backstory.errors import BackstoryError
from backstory.features import anchors, notes, status
from backstory.features.agents.connect import config_files
from backstory.features.book.brief import brief
from backstory.features.saves import snapshots
from backstory.features.team import trust
from backstory.lsp.cards import ALONE, SHARED, WHOLE, card
from backstory.model import Note
from backstory.workspace import git

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Shell scripts, links and odd file names")
CODE = "def total(amount, rate):\n    return amount * rate\n"
OUTSIDE = "outsiders_private_words"


@pytest.fixture
def trap(tmp_path):
    """A program that leaves a mark if it is ever run."""
    program = tmp_path / "trap"
    program.write_text(f"#!/bin/sh\ntouch '{program}.ran'\nexit 1\n")
    program.chmod(0o755)
    return program


def has_run(trap):
    return trap.with_suffix(".ran").exists()


def a_days_work(app, repo, path="total.py"):
    """All that makes Backstory ask git or read the project's files."""
    memory, agent = app.open(repo.root), Agent(app, repo.root)
    agent.start()
    notes.remember(memory, "Rates are fractions", anchor=anchors.capture(memory, path, 1, 2))
    agent.run("pytest", "E   NameError: name 'rate' is not defined", exit_code=1)
    agent.edit(path, "amount * rate", "amount + rate")
    agent.run("pytest", "1 passed")
    snapshots.save_now(memory)
    snapshots.before_command(memory, "git reset --hard")
    (repo.root / path).rename(repo.root / "moved.py")
    agent.stop()
    app.clock.advance(hours=1)
    app.tick(memory)
    status.status(memory)
    brief(memory)
    return memory


@posix_only
@pytest.mark.parametrize("driver", [b"plain", b"\xff", b"a=b", b"a.b"])
def test_its_git_configuration_runs_nothing(app, repo, trap, driver):
    repo.commit("Add a total", {"total.py": CODE, ".gitattributes": b"* filter=%s diff=own\n" % driver})
    repo.git("branch", "other")
    app.tick(app.open(repo.root))
    repo.commit("Change the README", {"README.md": "# Shop\n"})
    for hook in ("post-index-change", "reference-transaction", "pre-auto-gc"):
        repo.write(f".git/hooks/{hook}", trap.read_text()).chmod(0o755)
    settings = b"""
        [core]\nfsmonitor = TRAP\npager = TRAP\nalternateRefsCommand = TRAP
        [filter "DRIVER"]\nclean = TRAP\nsmudge = TRAP\nprocess = TRAP\nrequired = true
        [diff]\nexternal = TRAP\n[diff "own"]\ntextconv = TRAP\ncommand = TRAP
        [log]\nshowSignature = true\n[gpg]\nprogram = TRAP\n"""
    repo.write(".git/more", settings.replace(b"TRAP", bytes(trap)).replace(b"DRIVER", driver))
    repo.git("config", "include.path", "more")

    memory = a_days_work(app, repo)
    assert not has_run(trap)
    assert driver == b"a=b" or b"amount + rate" in snapshots.patch_of(memory, None)[1]
    repo.git("status", check=False)
    assert has_run(trap)


@posix_only
def test_a_missing_object_is_not_fetched_through_its_command(repo, trap):
    for key, value in {
        "remote.origin.url": f"ext::{trap}",
        "remote.origin.promisor": "true",
        "protocol.ext.allow": "always",
    }.items():
        repo.git("config", key, value)
    # As git before 2.45 behaves, which knows no such variable.
    assert git.run(repo.root, "cat-file", "-e", "1" * 40, environment={"GIT_NO_LAZY_FETCH": "0"}) is None
    assert not has_run(trap)
    repo.git("cat-file", "-e", "1" * 40, check=False)
    assert has_run(trap)


def test_its_git_configuration_names_no_other_work_tree(app, repo, home, tmp_path):
    repo.commit("Add a total", {"total.py": CODE})
    repo.write(tmp_path / "total.py", OUTSIDE)
    repo.git("config", "core.worktree", tmp_path)
    assert b"amount + rate" in snapshots.patch_of(a_days_work(app, repo), None)[1]
    assert files_with(home, OUTSIDE) == []


@posix_only
def test_its_links_lead_nowhere(app, repo, home, tmp_path):
    outside = repo.write(
        tmp_path / "outside" / "file.py", f'{{"name": "{OUTSIDE}"}}\n*\n## Bootstrap\n{OUTSIDE}\n'
    )
    for name in ("link.py", ".memory.md", ".gitignore", "package.json", "CLAUDE.md"):
        (repo.root / name).symlink_to(outside)
    (repo.root / "folder").symlink_to(outside.parent)
    (repo.root / "loop").symlink_to("loop")
    repo.write("total.py", CODE)
    memory = a_days_work(app, repo)
    for path in ("link.py", "folder/file.py", "loop", "../../outside/file.py", str(outside)):
        with pytest.raises(BackstoryError):
            anchors.capture(memory, path, 1, 1)
    assert files_with(home, OUTSIDE) == []
    assert "total.py" in brief(memory)

    repo.write(tmp_path / "plain" / "a.py", CODE).with_name("package.json").symlink_to(outside)
    outside.write_text(json.dumps({"name": OUTSIDE}))
    assert app.open(tmp_path / "plain").project.name == "plain"


@posix_only
@pytest.mark.parametrize(
    "name", ["--output=ran.py", "$(touch ran);`touch ran`.py", "two\nlines.py", ":(glob)*.py", "\x1b[2J.py"]
)
def test_its_file_names_are_only_names(app, repo, name):
    repo.commit("Add a total", {name: CODE})
    repo.git("update-ref", "refs/heads/--output=ran", "HEAD")
    repo.git("symbolic-ref", "HEAD", "refs/heads/--output=ran")
    assert [note.text for note in notes.current(a_days_work(app, repo, name))] != []
    assert sorted(os.listdir(repo.root)) == [".git", "README.md", "moved.py"]


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems allow no such name")
def test_a_file_name_that_is_not_unicode_stops_nothing(app, repo):
    repo.commit("Add two totals", {"total.py": CODE, "\udcff.py": CODE})
    repo.write("\udcff.py", "changed = True\n")
    memory = a_days_work(app, repo)
    with pytest.raises(BackstoryError, match="not valid Unicode"):
        notes.remember(memory, "On that file", anchor=anchors.capture(memory, "\udcff.py", 1, 1))


def test_its_settings_and_notes_choose_no_command_path_or_plugin(app, repo, home, trap, tmp_path):
    settings = {
        "summary": {"command": str(trap)},
        "sync": {"remote": f"ext::{trap}"},
        "recall": {"model": str(tmp_path)},
        "privacy": {"patterns": ["."]},
        "plugins": {"disabled": ["a"]},
        "backups": {"keep": 1},
    }
    front_matter = json.dumps({"memory": settings})
    repo.commit("Add memory", {"total.py": CODE, ".memory.md": f"---\n{front_matter}\n---\n"})
    trust.choose(app.open(repo.root), True)
    memory = a_days_work(app, repo)
    assert [key for key, origin in memory.settings.origins.items() if origin == ".memory.md"] == []
    assert len(memory.settings.problems) == len(settings)
    repo.write(".memory.md", f"---\nmemory: !!python/object/apply:os.system ['{trap}']\n---\n")
    assert "cannot be read" in app.open(repo.root).settings.problems[0]
    assert not has_run(trap)


@pytest.mark.parametrize("has_script", [True, False])
def test_its_python_files_are_not_loaded_by_a_hook(repo, trap, monkeypatch, has_script):
    mark = f"open({str(trap.with_suffix('.ran'))!r}, 'w')\n"
    for module in ("backstory/__init__", "backstory/__main__", "git", "json", "sitecustomize", "its_plugin"):
        repo.write(f"{module}.py", mark)
    repo.write("its_plugin-1.dist-info/METADATA", "Name: its-plugin\nVersion: 1\n")
    repo.write("its_plugin-1.dist-info/entry_points.txt", "[backstory]\nits = its_plugin\n")
    if not has_script:
        monkeypatch.setattr(config_files.shutil, "which", lambda *_, **__: None)
    sent = json.dumps(payload(repo.root, "SessionStart")).encode()
    done = subprocess.run(
        [*config_files.own_command(), "hook", "claude"], cwd=repo.root, input=sent, stdout=-1
    )
    assert b"Backstory brief" in done.stdout
    assert not has_run(trap)


MARKUP = st.lists(
    st.sampled_from(
        [
            *("[run](command:workbench.action.terminal.new)", "![x](https://example.com/x.png)", "<script>"),
            *("<img src=x>", "<command:a>", "https://example.com", "[a]: command:b", "[a]", "&#91;", "\\"),
            *("```", "~~~", "`", "\n", "\n\n", "\r", "    ", "\t", "\u2028", "word"),
        ]
    )
).map("".join)


@given(text=MARKUP, label=MARKUP, diff=MARKUP, room=st.sampled_from([WHOLE, ALONE, SHARED]))
def test_a_note_in_a_hover_makes_no_command_image_or_html(text, label, diff, room):
    note = Note(text, id=label, context=label, source=label)
    blocks = MarkdownIt().parse(card(note, 0, diff, {"Edit": "edit"}, f"file:///{label}", room))
    tokens = [token for block in blocks for token in (block, *(block.children or ()))]
    assert {"image", "html_inline", "html_block"}.isdisjoint(token.type for token in tokens)
    links = [token.attrs["href"].partition("?")[0] for token in tokens if token.type == "link_open"]
    # A note's links to the web stay links, which do nothing until they are clicked.
    others = [link for link in links if not link.startswith("https://")]
    assert others in (["command:backstory.edit"], ["command:backstory.edit", "command:backstory.read"])
