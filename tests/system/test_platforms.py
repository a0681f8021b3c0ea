"""What Windows and macOS do differently, as far as any system can show it."""

import re
import stat
import sys
from pathlib import Path

import pytest

import backstory
from backstory.errors import BackstoryError
from backstory.features import backup_schedule, notes
from backstory.workspace import files, log


def test_the_source_uses_nothing_that_windows_lacks():
    posix_only = (
        r"import (?:fcntl|pwd|grp|resource|termios)\b|os\.(?:fork|getuid|symlink)\b|preexec_fn|%-[dHm]"
    )
    sources = list(Path(backstory.__file__).parent.rglob("*.py"))
    assert sources
    assert [file.name for file in sources if re.search(posix_only, file.read_text(encoding="utf-8"))] == []


def test_every_name_in_the_home_suits_every_file_system(work, memory, home):
    notes.remember(memory, "Invoices round half-even", context="A: b/c?")
    work.edit("src/billing/invoice.py")
    work.wait(hours=1)
    backup_schedule.take(memory)
    names = [file.relative_to(home).as_posix() for file in home.rglob("*")]
    assert any("chapters/" in name for name in names)
    assert [name for name in names if not re.fullmatch(r"[\w./-]{1,120}", name)] == []
    assert len({name.casefold() for name in names}) == len(names)


@pytest.mark.skipif(sys.platform == "win32", reason="There the user's folder protects it")
def test_the_home_is_its_owners_alone(work, memory, home):
    notes.remember(memory, "Invoices round half-even")
    work.tick()
    backup_schedule.take(memory)
    log.write(home, memory.now(), "plugin", "failed")
    assert [file.name for file in (home, *home.rglob("*")) if stat.S_IMODE(file.stat().st_mode) & 0o077] == []


@pytest.mark.skipif(sys.platform == "win32", reason="Links need a privilege there")
def test_another_spelling_of_a_folder_is_the_same_project(app, repo, memory):
    moved = repo.root.rename(repo.root.with_name("Shop-2"))
    repo.root.symlink_to(moved)
    assert app.open(moved).project == memory.project


@pytest.mark.parametrize("refusals", [2, 100])
def test_a_file_that_another_program_holds_open(tmp_path, monkeypatch, refusals):
    target, replace, left = tmp_path / "CLAUDE.md", Path.replace, iter(range(refusals))

    def like_windows(draft, onto):
        if next(left, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(draft, onto)

    target.write_text("old")
    monkeypatch.setattr(Path, "replace", like_windows)
    if refusals == 2:
        files.write_atomically(target, "new")
    else:
        with pytest.raises(BackstoryError, match="Access is denied"):
            files.write_atomically(target, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["new" if refusals == 2 else "old"]


@pytest.mark.parametrize(
    ("platform", "folder"), [("win32", "Local"), ("darwin", "Application Support"), ("linux", "share")]
)
def test_the_home_is_in_the_platforms_data_folder(monkeypatch, platform, folder):
    monkeypatch.setattr(sys, "platform", platform)
    assert files.default_home({}).parts[-2:] == (folder, "backstory")
