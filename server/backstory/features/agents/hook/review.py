"""Tells an agent at once when its work goes against memory. It only ever informs, and blocks nothing."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from backstory.features.agents.hook.conversation import Reply
from backstory.features.memory import Memory
from backstory.formats.transcripts.tool_calls import Change
from backstory.rules.commands import only_looks_around
from backstory.store import events, notes

_CURSOR_SECONDS = 10


def answer(memory: Memory, reply: Reply, shown: Sequence[str]) -> None:
    hook = reply.hook
    if command := hook.tool.command:
        _about_command(memory, reply, command)
        if re.search(r"\b(?:git|gh)\b.*\b(?:commit|diff|show)\b", command[:5000]):
            from backstory.features.agents.hook import review_of_diff

            review_of_diff.answer(memory, reply, shown)
    for change in hook.tool.changes or _cursors_edit(memory, reply):
        from backstory.features.agents.hook import review_of_edit

        review_of_edit.answer(memory, reply, change, shown)


def _about_command(memory: Memory, reply: Reply, command: str) -> None:
    words = " ".join(command.split())
    broken = [
        rule
        for rule in notes.current(memory.store, memory.scope, reaching=True)
        if any(
            " ".join(text.split()) in words
            and runs(command, text, is_about_files=bool(rule.paths or rule.anchor))
            for text in rule.never
        )
    ]
    if broken:
        reply.add_rules("That command", broken)


def runs(command: str, text: str, *, is_about_files: bool) -> bool:
    """Searching for the text, or naming it in a message, is not running it. Nor is a longer word."""
    wanted = " ".join(text.split())
    start = r"(?<![\w-])" if re.match(r"[\w-]", wanted) else ""
    end = r"(?![\w-])" if re.match(r"\w", wanted[-1:]) else ""
    line = " ".join("".join(_acting_steps(command, wanted, is_about_files)).split())
    return bool(wanted and re.search(start + re.escape(wanted) + end, line))


def _acting_steps(command: str, wanted: str, is_about_files: bool) -> Iterator[str]:
    quoted = r"""'[^']*'|"(?:[^"\\]|\\.)*\""""
    command = re.sub(r"(?s)<<-?\s*['\"]?(\w+)['\"]?.*?(\n\s*\1\b|$)", "", command[:20_000])
    for step, separator in re.findall(rf"((?:{quoted}|[^;&|\n])*)([;&|\n]*)", command, re.DOTALL):
        said = re.sub(rf"(?s)(?<!\S)(?:-[a-z]*m|--message|--body|--title)[ =]?(?:{quoted})", "", step)
        plain = " ".join(step.split())
        if plain and (plain.startswith(wanted) or wanted.startswith(plain)):
            yield step
        elif not only_looks_around(step):
            yield re.sub(quoted, "", said) if is_about_files else said
        yield separator.replace("\n", ";")


def _cursors_edit(memory: Memory, reply: Reply) -> list[Change]:
    """Cursor reports an edit through an event that hears no answer, and then only names the file."""
    hook = reply.hook
    if not (hook.host == "cursor" and hook.tool.read):
        return []
    from backstory.formats.diffs import Hunk

    file = Path(hook.directory, hook.tool.read)
    recent = (memory.store, memory.project.id)
    since = memory.now() - _CURSOR_SECONDS
    looks = [e.id for e in events.latest(*recent, "focus", 5, since) if e.session == memory.session]
    for edit in events.latest(*recent, "edit", 5, since):
        is_new = sum(look > edit.id for look in looks) <= 1
        is_this = (
            edit.session == memory.session and memory.checkout.root / (edit.path or "") == file.resolve()
        )
        if edit.kind == "edit" and is_new and is_this:
            return [Change(str(file), "edit", [Hunk(0, edit.data.get("diff", "").split("\n"))])]
    return []
