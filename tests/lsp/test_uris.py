"""One identity for a file, and the project comes from the file."""

import pytest
from lsprotocol import types
from support.lsp import editor_in
from support.repository import Repository

from backstory.formats.uris import spelled_path
from backstory.store import projects


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///c%3A/My%20App/a.py", "C:/My App/a.py"),
        ("file:///C:/My%20App/a.py", "C:/My App/a.py"),
        ("file://server/share/a.py", "//server/share/a.py"),
        ("file://localhost/C:/a.py", "C:/a.py"),
        ("untitled:Untitled-1", None),
        ("git:/c%3A/a.py?%7B%7D", None),
        ("file://[", None),
    ],
)
def test_windows_spellings(uri, path):
    assert spelled_path(uri, windows=True) == path


async def test_an_awkward_folder_in_two_spellings(tmp_path):
    repo = Repository.create(tmp_path / "c# 100%" / "é")
    file = repo.write("a.py", "total = 1\n")
    other_spelling = file.as_uri().replace("%C3%A9", "%c3%a9").replace("a.py", "%61.py")
    async with editor_in(repo.root) as editor:
        editor.open(other_spelling, "total = 1\n")
        assert (await editor.remember(file, 1, 1, "Starts at one"))["anchor"]["path"] == "a.py"
        (lens,) = await editor.lenses(other_spelling)
        assert lens.command.arguments[0]["uri"] == other_spelling


async def test_roots_with_the_same_file_stay_apart_also_when_added_later(tmp_path):
    first, second = tmp_path / "one", tmp_path / "two"
    files = [Repository(root).write("src/main.py", "start()\n") for root in (first, second)]
    async with editor_in(first) as editor:
        added = types.WorkspaceFoldersChangeEvent([types.WorkspaceFolder(second.as_uri(), "two")], [])
        editor.client.workspace_did_change_workspace_folders(types.DidChangeWorkspaceFoldersParams(added))
        for file in files:
            editor.open(file)
        note = await editor.remember(files[1], 1, 1, "Only in two")
        assert note["anchor"]["path"] == "src/main.py"
        assert await editor.hover(files[0], 1) is None
        assert "Only in two" in await editor.hover(files[1], 1)
        assert await editor.command("notes", uri=first.as_uri()) == []


async def test_moving_to_another_project_saves_the_one_left(tmp_path, repo):
    other = Repository.create(tmp_path / "other")
    async with editor_in(repo.root, other.root) as editor:
        for root in (repo.root, other.root):
            editor.notify("focus", uri=(root / "README.md").as_uri())
            status = await editor.command("status")
        assert status["project"]["name"] == "other"
        assert await editor.triggers(uri=repo.root.as_uri()) == ["project_switch"]
        assert await editor.triggers(uri=other.root.as_uri()) == []


async def test_with_no_root_the_file_gives_the_project(repo):
    async with editor_in() as editor:
        editor.open(repo.root / "README.md")
        await editor.remember(repo.root / "README.md", 1, 1, "The title")
        assert (await editor.command("status"))["project"]["name"] == "shop"


async def test_other_schemes_and_stray_files_are_left_alone(repo, tmp_path, app):
    stray = Repository(tmp_path).write("downloads/a.py", "x = 1\n")
    async with editor_in(repo.root) as editor:
        for uri in ("untitled:Untitled-1", f"git:{repo.root.as_posix()}/README.md?ref", stray.as_uri()):
            editor.open(uri, "x = 1\n")
            editor.type(uri, None, "x = 2\n")
            editor.notify("focus", uri=uri)
            assert await editor.hover(uri, 1) is None
        assert (await editor.command("status"))["contexts"] == []
    assert [project.name for project in projects.everything(app.store)] == ["shop"]
