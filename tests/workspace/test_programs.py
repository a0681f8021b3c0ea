"""No program runs because git's configuration or the working folder offers it."""

import os
import sys

import pytest

from backstory.features.agents.connect import config_files
from backstory.features.saves import snapshots
from backstory.workspace import git, sync_remote

EVENTS = ("post-index-change", "reference-transaction", "pre-commit", "pre-push")


@pytest.mark.parametrize("scope", ["--local", "--global"])
def test_hooks_in_gits_configuration_do_not_run(memory, repo, tmp_path, monkeypatch, scope):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    mark = tmp_path / "ran"
    repo.git("init", "-q", "--bare", tmp_path / "remote")
    repo.git("config", scope, "hook.My.hook.command", f"touch '{mark.as_posix()}'; true")
    for event in EVENTS:
        repo.git("config", scope, "--add", "hook.My.hook.event", event)
    repo.write("work.py", "a = 1\n")

    assert git.without_commands(repo.root) == {"hook.My.hook.event": "", "hook.My.hook.enabled": "false"}
    assert snapshots.before_command(memory, "git reset --hard").has_patch
    assert not mark.exists()
    with sync_remote.copy_of(str(tmp_path / "remote"), tmp_path / "copies", may_ask=False) as branch:
        branch._must("commit", "-q", "--allow-empty", "-m", "Add")
    assert not mark.exists()
    repo.git("add", "work.py")
    version = tuple(map(int, repo.git("version").split()[2].split(".")[:2]))
    assert mark.exists() == (version >= (2, 54))


@pytest.mark.parametrize("platform", ["win32", sys.platform])
def test_a_program_in_the_working_folder_is_not_found(repo, monkeypatch, platform):
    for name in ("backstory", "backstory.cmd", "backstory.CMD"):
        repo.write(name, "").chmod(0o755)
    monkeypatch.chdir(repo.root)
    monkeypatch.setenv("PATH", os.curdir)
    monkeypatch.setenv("PATHEXT", ".CMD")
    monkeypatch.setattr(sys, "platform", platform)
    assert not config_files.is_runnable("backstory")
    assert os.path.dirname(config_files.own_command()[0]) == os.path.dirname(sys.executable)
