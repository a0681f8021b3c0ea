"""Connecting changes only Backstory's own entries, and disconnecting gives every byte back."""

import json
import os
import subprocess
import sys
import tomllib

import pytest
from support.agent import payload

from backstory.errors import BackstoryError
from backstory.features import notes
from backstory.features.agents.connect import checks as connect_checks
from backstory.features.agents.connect import config_files, connect, disconnect, hosts
from backstory.features.agents.connect.host_table import HOSTS
from backstory.formats import jsonc

THEIRS = """\
// Mine
{
\t"theme": "dark", // easy on the eyes
\t"hooks": {
\t\t"Stop": [{"hooks": [{"type": "command", "command": "notify backstory"}]}],
\t\t"PreCompact": []
\t},
\t"mcpServers": {},
}
"""
CODEX = '# Mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "other"  # keep'


def tree(folder):
    paths = (path for path in folder.rglob("*") if ".git" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def check(memory, name):
    return next(check for check in connect_checks.checks(memory) if check.name == name)


@pytest.mark.parametrize("project", [False, True])
@pytest.mark.parametrize("host", HOSTS)
def test_connecting_twice_and_disconnecting_leaves_no_trace(memory, repo, user_home, host, project):
    before = tree(user_home), tree(repo.root)
    changes = connect(memory, host, project)["changes"]
    assert all(change["path"].startswith(str(repo.root if project else user_home)) for change in changes)
    assert all(word in "".join(change["diff"] for change in changes) for word in ("hook", '"mcp"'))
    assert connect(memory, host, project)["changes"] == []
    assert [row["host"] for row in hosts(memory) if row["connected"]] == [host]
    disconnect(memory, host, project)
    assert (tree(user_home), tree(repo.root)) == before
    assert disconnect(memory, host, project)["changes"] == []


@pytest.mark.parametrize(
    "content",
    [
        *(THEIRS, THEIRS.replace("\n", "\r\n"), THEIRS.encode("utf-8-sig"), THEIRS.encode("utf-16")),
        *("", "{}", "{}\n", "// only a comment", '{"a":1}', '{"version": 1}', b'{"name": "Andr\xe9"}'),
    ],
    ids=range(11),
)
@pytest.mark.parametrize(
    ("host", "path"),
    [
        ("claude", ".claude/settings.json"),
        ("gemini", ".gemini/settings.json"),
        ("cursor", ".cursor/hooks.json"),
    ],
)
def test_the_users_own_settings_come_back_byte_for_byte(memory, user_home, host, path, content):
    file = write(user_home / path, content)
    before = tree(user_home)
    connect(memory, host)
    connect(memory, host)
    assert f"hook {host}" in str(jsonc.loads(config_files.read(file).text)["hooks"])
    disconnect(memory, host)
    assert tree(user_home) == before


def test_another_tools_hook_stays_first_and_ours_appears_once(memory, user_home, monkeypatch):
    file = write(user_home / ".claude/settings.json", THEIRS)
    for command in ("/old place/backstory", "/new/backstory"):
        monkeypatch.setattr(config_files, "own_command", lambda command=command: [command])
        connect(memory, "claude")
    stop = jsonc.loads(file.read_text())["hooks"]["Stop"]
    assert [group["hooks"][0]["command"] for group in stop] == [
        "notify backstory",
        "/new/backstory hook claude",
    ]
    assert "// easy on the eyes" in file.read_text()
    assert "/old place" not in (user_home / ".claude.json").read_text()


def test_what_the_user_added_since_connecting_stays(memory, user_home):
    connect(memory, "claude")
    file = user_home / ".claude/settings.json"
    settings = json.loads(file.read_text())
    settings["hooks"]["Stop"][0]["hooks"].append({"command": "say done"})
    file.write_text(json.dumps(settings | {"theme": "dark"}))
    disconnect(memory, "claude")
    assert json.loads(file.read_text()) == {
        "hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]},
        "theme": "dark",
    }


@pytest.mark.parametrize("content", [CODEX, CODEX + "\n", CODEX.replace("\n", "\r\n") + "\r\n", ""])
def test_codex_settings(memory, user_home, content):
    file = write(user_home / ".codex/config.toml", content)
    connect(memory, "codex")
    assert tomllib.loads(file.read_text())["mcp_servers"]["backstory"]["args"][-1] == "mcp"
    disconnect(memory, "codex")
    assert file.read_bytes() == content.encode()


def test_codex_settings_that_grew_or_hold_servers_inline(memory, user_home):
    file = write(user_home / ".codex/config.toml", CODEX + "\n")
    connect(memory, "codex")
    later = "\n# Later\n[tui]\ntheme = 1\n"
    write(file, file.read_text() + later)
    disconnect(memory, "codex")
    assert file.read_text() == CODEX + "\n" + later
    write(file, 'mcp_servers = { other = { command = "other" } }\n')
    connect(memory, "codex")
    assert tomllib.loads(file.read_text())["mcp_servers"].keys() == {"other", "backstory"}
    disconnect(memory, "codex")
    assert tomllib.loads(file.read_text()) == {"mcp_servers": {"other": {"command": "other"}}}


def test_a_link_stays_a_link_and_keeps_its_permissions(memory, user_home):
    real = write(user_home / "dotfiles/gemini.json", THEIRS)
    real.chmod(0o640)
    mode, link = real.stat().st_mode, user_home / ".gemini/settings.json"
    link.parent.mkdir()
    link.symlink_to(real)
    connect(memory, "gemini")
    assert "hook gemini" in real.read_text()
    disconnect(memory, "gemini")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode) == (True, THEIRS, mode)


def test_a_repository_cannot_link_its_settings_elsewhere(memory, repo, user_home):
    (repo.root / ".gemini").symlink_to(user_home)
    with pytest.raises(BackstoryError, match="leads out of the project"):
        connect(memory, "gemini", project=True)
    assert tree(user_home) == {}


@pytest.mark.parametrize(
    ("host", "path", "content", "cause"),
    [
        ("claude", ".claude.json", '{\n"a": 1\n"b": 2}', "line 3"),
        ("claude", ".claude/settings.json", "[]", "JSON object"),
        ("claude", ".claude/settings.json", '{"hooks": {"Stop": "x"}}', '"Stop" is not a list'),
        ("codex", ".codex/config.toml", "model = ", "Invalid value"),
        ("opencode", ".config/opencode/plugins/backstory.js", "// mine", "not written by Backstory"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_and_nothing_changes(
    memory, user_home, host, path, content, cause
):
    file = write(user_home / path, content)
    before = tree(user_home)
    with pytest.raises(BackstoryError, match=cause) as refusal:
        connect(memory, host)
    assert str(file) in str(refusal.value)
    assert tree(user_home) == before


def test_when_the_second_file_cannot_be_written_the_first_is_put_back(memory, user_home):
    write(user_home / ".claude.json", "{}").chmod(0o444)
    before = tree(user_home)
    with pytest.raises(BackstoryError, match="read-only"):
        connect(memory, "claude")
    assert tree(user_home) == before


def test_the_changes_shown_hold_no_secret(memory, user_home):
    password = os.urandom(12).hex()
    write(user_home / ".claude/settings.json", json.dumps({"env": {"DB_PASSWORD": password}}))
    assert password not in str(connect(memory, "claude"))


def test_opencodes_commented_settings_are_the_ones_changed(memory, user_home):
    file = write(user_home / ".config/opencode/opencode.jsonc", "// mine\n{}")
    connect(memory, "opencode")
    assert jsonc.loads(file.read_text())["mcp"]["backstory"]["type"] == "local"


@pytest.mark.skipif(sys.platform == "win32", reason="Runs the command in a POSIX shell")
def test_the_written_command_works_without_a_path_and_doctor_sees_it_fire(cli, memory, repo, user_home):
    assert "not connected" in check(memory, "Cursor").detail
    assert "Cursor is connected" in cli("connect", "cursor")
    assert "no hook has fired" in check(memory, "Cursor").detail
    command = json.loads((user_home / ".cursor/hooks.json").read_text())["hooks"]["sessionStart"][0][
        "command"
    ]
    notes.remember(memory, "Never deploy on Fridays", critical=True)
    sent, environment = json.dumps(payload(repo.root, "sessionStart")), os.environ | {"PATH": ""}
    done = subprocess.run(command, shell=True, env=environment, input=sent, capture_output=True, text=True)
    assert "Fridays" in done.stdout
    assert check(memory, "Cursor")[1:] == ("ok", "connected; last captured just now, last delivered just now")


def test_doctor_sees_a_command_that_is_gone(memory, monkeypatch):
    monkeypatch.setattr(config_files, "own_command", lambda: ["/gone/backstory"])
    connect(memory, "codex")
    assert check(memory, "Codex").state == "broken"


def test_working_memory_moves_into_claude_codes_auto_memory_and_back(cli, memory, user_home):
    cli("remember", "Use cents", "--kind", "decision")
    cli("connect", "claude")
    (moved,) = user_home.glob(".claude/projects/*-src-shop/memory/session-context.md")
    assert "Use cents" in moved.read_text()
    cli("disconnect", "claude")
    assert tree(user_home) == {}


@pytest.mark.parametrize(("first", "second"), [("claude", "copilot"), ("copilot", "claude")])
def test_claude_and_copilot_share_a_projects_tools(memory, repo, first, second):
    connect(memory, first, project=True)
    assert [row["host"] for row in hosts(memory) if row["connected"]] == [first]
    connect(memory, second, project=True)
    disconnect(memory, first, project=True)
    assert "backstory" in json.loads((repo.root / ".mcp.json").read_text())["mcpServers"]
    disconnect(memory, second, project=True)
    assert not (repo.root / ".mcp.json").exists()


def test_doctor_notices_a_project_that_an_earlier_release_connected_to_copilot(memory, repo):
    connect(memory, "copilot", project=True)
    (repo.root / ".mcp.json").unlink()
    earlier = write(repo.root / ".vscode/mcp.json", '{"servers": {"backstory": {}, "other": {}}}')
    assert "not the tools" in str(check(memory, "GitHub Copilot"))
    connect(memory, "copilot", project=True)
    assert json.loads(earlier.read_text()) == {"servers": {"other": {}}}
    assert "not the tools" not in str(check(memory, "GitHub Copilot"))


def test_gemini_is_found_in_its_home_and_doctor_explains_its_trust(memory, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "moved"))
    connect(memory, "gemini")
    assert (tmp_path / "moved/.gemini/settings.json").exists()
    parent = {str(repo.root.parent): "TRUST_FOLDER"}
    for rules, is_trusted in (
        ({}, False),
        (parent, True),
        (parent | {str(repo.root): "DO_NOT_TRUST"}, False),
    ):
        write(tmp_path / "moved/.gemini/trustedFolders.json", json.dumps(rules))
        assert ("does not trust" not in str(check(memory, "Gemini CLI"))) == is_trusted


def test_cursor_gets_no_hook_that_could_block_its_shell(memory, user_home):
    connect(memory, "cursor")
    events = json.loads((user_home / ".cursor/hooks.json").read_text())["hooks"]
    assert not {"preToolUse", "beforeShellExecution"} & events.keys()
