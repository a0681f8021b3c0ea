"""A command is defined once, so every door gives the same value, and that value has the declared type."""

import json
import re
import shutil
import subprocess
import sys
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import pytest
from click.testing import CliRunner
from support import protocol
from support.lsp import editor_in, span

from backstory.cli.main import with_commands
from backstory.commands.definition import commands_in
from backstory.features import notes
from backstory.model import Note

COMMANDS = {command.name: command for command in commands_in("editor")}

# In order. `$N` stands for the id that step N gave. Each new command of both doors needs a step.
STEPS = [
    ("chapter.close", {"summary": "Agreed the refund rules"}),
    ("context.start", {"name": "billing"}),
    ("remember", {"text": "Tax is rounded once per invoice", "at": "tax.py:1", "kind": "pattern"}),
    ("remember", {"text": "Tax is rounded once per invoice total", "critical": True}),
    ("remember", {"text": "Write the refund test", "kind": "task"}),
    ("remember", {"text": "Prefer tabs in Makefiles", "global": True}),
    ("notes", {"limit": 3}),
    ("alike", {}),
    ("why", {"at": "tax.py:1"}),
    ("recall", {"query": "invoice"}),
    ("show", {"id": "$2"}),
    ("unhelpful", {"id": "$2"}),
    ("delivered", {}),
    ("show", {"id": "$0"}),
    ("context.list", {"all": True}),
    ("edit", {"id": "$4", "text": "Write the refund tests"}),
    ("keep", {"id": "$4"}),
    ("attach", {"id": "$4", "at": "tax.py:2"}),
    ("changes", {"id": "$2"}),
    ("confirm", {"id": "$2"}),
    ("checkpoint", {}),
    ("merge", {"id": "$3", "into": "$2"}),
    ("done", {"id": "$4"}),
    ("forget", {"id": "$5"}),
    ("save", {}),
    ("saves", {}),
    ("status", {}),
    ("chapter.close", {"summary": "Settled how tax is rounded"}),
    ("chapter.list", {}),
    ("standup", {"period": "today"}),
    ("chapter.show", {"id": "$0"}),
    ("recall", {"query": "refund rules"}),
    ("outline", {}),
    ("brief", {"budget": 200}),
    ("context.complete", {"name": "billing"}),
    ("context.resume", {"name": "billing"}),
    ("context.archive", {"name": "billing"}),
    ("export", {"path": "$HOME/all.jsonl"}),
    ("import", {"path": "$HOME/all.jsonl", "dry_run": True}),
    ("report", {"out": "$HOME/page.html"}),
    ("trust", {"revoke": True}),
    ("sync", {}),
    ("init", {}),
    ("promote", {"id": "$2", "to": "AGENTS.md"}),
    ("connect", {"host": "gemini", "project": True}),
    ("disconnect", {"host": "gemini", "project": True}),
    ("doctor", {}),
    ("review", {"range": "HEAD^!"}),
]


def words_of(name, fields):
    words = name.split(".")
    for each in COMMANDS[name].parameters_in("terminal"):
        if each.name in fields:
            words += [f"--{each.name.replace('_', '-')}"] * each.is_option
            words += [str(fields[each.name])] * (each.type is not bool)
    return words


def has_type(value, kind):
    origin, parts = get_origin(kind), get_args(kind)
    if is_typeddict(kind):
        hints = get_type_hints(kind)
        has_keys = isinstance(value, dict) and kind.__required_keys__ <= value.keys()
        return has_keys and all(has_type(value[key], hints[key]) for key in hints.keys() & value.keys())
    if origin in (Union, UnionType):
        return any(has_type(value, part) for part in parts)
    if origin is Literal:
        return value in parts
    if origin in (list, tuple):
        return isinstance(value, list) and all(has_type(item, parts[0]) for item in value)
    return kind is Any or isinstance(value, (int, float) if kind is float else origin or kind)


async def take_steps(run, home):
    """Gives each step's result as text, without the ids, times and sessions that differ between runs."""
    results, ids = [], {}
    for number, (name, fields) in enumerate(STEPS):
        text = re.sub(r"\$\d+", lambda step: ids[step[0]], json.dumps(fields))
        result = await run(name, json.loads(text.replace("$HOME", home.as_posix())))
        assert has_type(result, COMMANDS[name].result), (name, result)
        if name in ("remember", "chapter.close"):
            ids[f"${number}"] = result["id"]
        results.append(json.dumps(result, indent=1))
    for step, known in ids.items():
        results = [each.replace(known, step) for each in results]
    varying = (
        r'\d{4}-\d\d-\d\d[-T \d:+]*|\d\d:\d\d|"(seconds|tokens|score|html)": .*|[\d.]+ [kKM]B'
        r"|Session: \w+( window)?"
    )
    return [re.sub(varying, "…", each) for each in results]


@pytest.mark.usefixtures("midday")
async def test_json_and_the_language_server_give_the_same_value(repo, home, cli, tmp_path, monkeypatch):
    shared = {command.name for command in commands_in("terminal")} & COMMANDS.keys()
    assert {name for name, _ in STEPS} == shared
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(repo.root)
    repo.commit("Add tax", {"tax.py": "def tax(total, rate):\n    return total * rate\n"})

    cli("tracking", "on")  # It makes the first backup, which a server would make at a time of its own.
    async with editor_in(repo.root) as editor:

        async def in_editor(name, fields):
            return await editor.command(name, **fields)

        from_editor = await take_steps(in_editor, tmp_path)
    shutil.rmtree(home)
    repo.git("clean", "-fdxq")
    cli("tracking", "on")

    async def in_terminal(name, fields):
        done = CliRunner().invoke(
            with_commands(), [*words_of(name, fields), "--json"], catch_exceptions=False
        )
        return json.loads(done.stdout)

    from_terminal = await take_steps(in_terminal, tmp_path)
    for step, terminal_value, editor_value in zip(STEPS, from_terminal, from_editor, strict=True):
        assert terminal_value == editor_value, step


async def test_what_only_the_editor_gets_has_the_declared_type(repo, memory):
    async with editor_in(repo.root) as editor:
        note = {"id": (await editor.command("remember", text="Amounts are cents"))["id"]}
        repo.commit("Add notes", {"notes.jsonl": '{"text": "Refunds are negative"}\n'})
        await editor.command("import", path="notes.jsonl")
        fields = {"note": note, "fix": note, "dismiss": note, "agent": {"tool": "brief"}}
        await editor.command("chapter.close", summary="Agreed the refund rules")
        await editor.command("attach", **note, at="README.md:1")
        gathered = {"id": notes.gather(memory, Note("Run the migrations", source="auto:conversation")).id}
        fields |= {
            "attach.undo": note,
            "discard": gathered,
            "discard.undo": gathered,
            "render": {"text": "`a`"},
            "view.source": note,
            "view.why": {"uri": (repo.root / "README.md").as_uri(), "range": span(0, 0, 0, 1)},
            "committed_file": {"id": repo.git("rev-parse", "HEAD"), "path": "README.md"},
        }
        for name, command in COMMANDS.items():
            if command.only == "editor":
                assert has_type(await editor.command(name, **fields.get(name, {})), command.result), name


def test_the_extensions_protocol_is_up_to_date():
    assert protocol.FILE.read_text(encoding="utf-8") == protocol.generated(), (
        "Run python -m support.reference"
    )


def test_the_terminal_starts_without_the_slow_libraries():
    code = "import sys, backstory.cli.main as m; m.with_commands(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"pydantic", "jinja2", "tomlkit", "rich", "numpy"} & set(loaded) == set()
