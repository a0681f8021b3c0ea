"""What the editor reports becomes contexts and saves."""

import os

import pytest
from lsprotocol import types
from support.lsp import editor_in, span

ERROR = {"range": span(0, 0, 0, 1), "message": "Name 'x' is not defined", "severity": 1, "from": "a checker"}


def names(status):
    return [context["name"] for context in status["contexts"]]


async def test_focus_gives_a_context_and_a_status_notification(repo):
    file = repo.write("src/api/orders.py", "x = 1\n" * 9)
    async with editor_in(repo.root) as editor:
        greeting = await editor.status_where(lambda status: True)
        assert (
            greeting.loaded == f"✓ Loaded: shop ({greeting.project.id}) | 0 active contexts | 0 pending tasks"
        )
        editor.notify("focus", uri=file.as_uri(), position={"line": 6, "character": 2})
        status = await editor.status_where(lambda status: status.contexts)
        assert (status.contexts[0].name, status.contexts[0].reason) == ("api", "you are working in src/api/")
        resumed = await editor.command("context.resume", name="api")
        assert resumed["key_files"] == [{"path": "src/api/orders.py", "line": 7, "character": 2}]


async def test_edit_volume_counts_distinct_lines(repo):
    file = repo.write("a.py", "\n" * 200)
    async with editor_in(repo.root) as editor:
        editor.open(file)
        for _ in range(150):
            editor.type(file, span(0, 0, 0, 0), "x")
        for line in range(100):
            editor.type(file, span(line, 0, line, 0), f"y{line}")
        assert await editor.triggers() == []
        editor.type(file, span(150, 0, 150, 0), "z")
        assert await editor.triggers() == ["lines"]


async def test_a_reload_after_a_checkout_is_no_edit(repo):
    repo.commit("Short", {"a.py": "a\n"})
    repo.git("checkout", "-q", "-b", "long")
    repo.commit("Long", {f"{n}.py": "b\n" * 300 for n in "abcdefgh"})
    repo.git("checkout", "-q", "main")
    async with editor_in(repo.root) as editor:
        editor.open(repo.root / "a.py")
        await editor.command("status")
        repo.git("checkout", "-q", "long")
        editor.type(repo.root / "a.py", None, "b\n" * 300)
        created = [
            types.FileEvent(file.as_uri(), types.FileChangeType.Created) for file in repo.root.glob("*.py")
        ]
        editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams(created))
        assert await editor.triggers() == []


async def test_files_that_a_generator_wrote_make_one_save(repo):
    async with editor_in(repo.root) as editor:
        await editor.command("status")
        files = [repo.write(f"models/{name}.py", "") for name in "abcdef"]
        created = [types.FileEvent(file.as_uri(), types.FileChangeType.Created) for file in files]
        editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams(created))
        (save,) = await editor.command("saves")
        assert set(save["triggers"]) == {"files", "created_deleted", "new_file"}


async def test_an_edit_across_files_is_a_refactor_and_typing_in_each_is_not(repo):
    files = [repo.write(f"{name}.py", "old = 1\n") for name in "ab"]
    async with editor_in(repo.root) as editor:
        for file in files:
            editor.open(file)
        for file in files:
            editor.notify("focus", uri=file.as_uri())
            editor.type(file, span(0, 7, 0, 7), "0")
        assert await editor.triggers() == []
        for file in files:
            editor.type(file, span(0, 0, 0, 3), "new")
        assert await editor.triggers() == ["refactor"]


async def test_file_operations(repo):
    async with editor_in(repo.root) as editor:
        old, new = repo.write("a.py", ""), repo.root / "b.py"
        editor.client.workspace_did_create_files(types.CreateFilesParams([types.FileCreate(old.as_uri())]))
        assert await editor.triggers() == ["new_file"]
        editor.notify("focus", uri=old.as_uri())
        old.rename(new)
        moved = types.FileRename(old.as_uri(), new.as_uri())
        editor.client.workspace_did_rename_files(types.RenameFilesParams([moved]))
        assert await editor.triggers() == ["new_file", "structure"]
        assert (await editor.command("saves"))[0]["state"]["key_files"] == ["b.py"]


async def test_an_error_counts_once_it_outlasts_a_save(repo):
    file = repo.write("a.py", "y = 1\n")
    async with editor_in(repo.root) as editor:
        editor.open(file)
        editor.type(file, span(0, 4, 0, 5), "x")
        editor.notify("diagnostics", uri=file.as_uri(), diagnostics=[ERROR, ERROR | {"severity": 2}])
        assert names(await editor.command("status")) == []
        editor.save(file, "y = x\n")
        assert names(await editor.command("status")) == ["debugging"]
        editor.type(file, span(0, 4, 0, 5), "2")
        editor.notify("diagnostics", uri=file.as_uri(), diagnostics=[])
        assert await editor.triggers() == ["error_fixed"]


async def test_terminal_commands_and_debug_sessions(repo):
    async with editor_in(repo.root) as editor:
        repo.write("README.md", "changed\n")
        editor.notify("command", command="git reset --hard", cwd=str(repo.root), exitCode=None, output="")
        assert (await editor.command("saves"))[0]["has_patch"]
        editor.notify("command", command="pytest -q", cwd=str(repo.root), exitCode=0, output="3 passed")
        assert await editor.triggers() == ["risky", "tests"]
        for phase in ("start", "end"):
            editor.notify("debug", phase=phase, name="Run")
        assert (await editor.triggers())[-1] == "debug_ended"


async def test_nothing_is_tracked_during_a_pause(repo):
    file = repo.write("src/api/orders.py", "")
    async with editor_in(repo.root) as editor:
        assert (await editor.command("pause"))["paused"]
        editor.notify("focus", uri=file.as_uri())
        repo.commit("During the pause")
        await editor.command("status")
        assert not (await editor.command("pause"))["paused"]
        assert (names(await editor.command("status")), await editor.triggers()) == ([], [])


async def test_a_malformed_notification_is_named_and_the_server_goes_on(repo):
    async with editor_in(repo.root) as editor:
        editor.notify("command", cwd=5)
        assert (await editor.command("status"))["project"]["name"] == "shop"
        assert "backstory/command: command" in editor.client.messages[0].message


@pytest.mark.parametrize("is_typed", [True, False])
async def test_a_save_that_reaches_the_disk_before_its_notice_is_no_reload(repo, is_typed):
    repo.commit("Add a rate", {"a.py": "rate = 1\n"})
    file = repo.root / "a.py"
    async with editor_in(repo.root) as editor:
        editor.open(file)
        # The server may look at the disk as soon as it hears of the change.
        file.write_text("rate = 2\n")
        if not is_typed:
            os.utime(file, (0, 0))
        editor.type(file, span(0, 7, 0, 8), "2")
        await editor.command("status")
        # Saving what was only reloaded writes the file once more.
        editor.save(file, None if is_typed else "rate = 2\n")
        assert ("rate = 2" in (await editor.command("view.where"))["html"]) == is_typed
