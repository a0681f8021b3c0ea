"""Brings an agent the findings of a commit that it made or a diff that it read, each of them once."""

import os
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from backstory.errors import Refusal
from backstory.features.agents.hook.conversation import Reply, digest
from backstory.features.memory import Memory
from backstory.rules.commands import simple_commands
from backstory.workspace import git

_SECONDS = 1.0
_HEADING = (
    "Memory says this about {}. Nothing was blocked. Where the change and a note disagree, "
    "decide which is wrong, and mend that or tell the user:"
)


class _Subject(NamedTuple):
    folder: str
    range: str | None
    staged: bool = False
    paths: Sequence[str] = ()
    """The agent looked at these alone."""


def answer(memory: Memory, reply: Reply, shown: Sequence[str]) -> None:
    hook = reply.hook
    subject = _subject(hook.tool.command, Path(hook.directory), has_failed=bool(hook.tool.exit_code))
    owner = subject and memory.holding(Path(hook.directory, subject.folder, "."), only_known=True)
    if subject and owner and owner.checkout.git_dir:
        with suppress(Refusal), git.within(_SECONDS):
            _tell(owner, owner.checkout.git_dir, reply, subject, shown)


def _subject(command: str, start: Path, *, has_failed: bool) -> _Subject | None:
    folder, found = start, None
    for program, *words in simple_commands(command):
        if program == "cd" and words:
            folder = folder / Path(words[-1]).expanduser()
        elif program == "gh" and words[:2] == ["pr", "diff"] and all(w.startswith("-") for w in words[2:]):
            found = _Subject(str(folder), None)
        elif program == "git":
            here = folder
            while words and words[0].startswith("-"):
                here = here / words[1] if words[0] == "-C" and words[1:] else here
                words = words[2 if words[0] in ("-C", "-c") else 1 :]
            if words[:1] == ["commit"] and not has_failed and "--dry-run" not in words:
                return _Subject(str(here), "HEAD^!")
            found = _read(here, words) or found
    return found


def _read(folder: Path, words: list[str]) -> _Subject | None:
    verb, *rest = words[: words.index("--")] if "--" in words[1:] else words or [""]
    given = [word for word in rest if not (word.startswith("-") or set(word) & set("<>"))]
    # Without `--`, git too takes whatever is there for a path.
    paths = [word for word in given if "*" in word or os.path.exists(folder / word)]
    names = [word for word in given if word not in paths]
    if "--" in words[1:]:
        names, paths = given, [word for word in words[words.index("--") + 1 :] if not set(word) & set("<>")]
    if verb == "show" and not any(":" in name for name in names):
        return _Subject(str(folder), f"{names[0] if names else 'HEAD'}^!", paths=paths)
    if verb == "diff" and "--no-index" not in rest:
        is_staged = "--staged" in rest or "--cached" in rest
        return _Subject(str(folder), "..".join(names[:2]) or "HEAD", is_staged, paths)
    return None


def _tell(memory: Memory, git_dir: Path, reply: Reply, subject: _Subject, shown: Sequence[str]) -> None:
    from backstory.features.review import run
    from backstory.formats import agent_text, markdown
    from backstory.workspace.changes import Change, span_of

    root, entries = memory.checkout.root, {}
    span = span_of(root, git_dir, subject.range, staged=subject.staged)
    with closing(Change(root, span)) as change:
        found = run.found_in(change, memory.settings, memory)
        if found and subject.paths:
            seen = change.among(Path(reply.hook.directory, subject.folder), subject.paths)
            found = [each for each in found if each.path in seen]
    for each in found:
        about = f"{each.note.id} {each.note.text}" if each.note else each.commit or ""
        # Lines shift and counts grow as the work goes on, which makes no finding new.
        where = "" if each.type == "applies" else each.path + each.message * (each.type == "outdated")
        key = f"{reply.hook.subagent}/review/{digest(f'{each.type} {where} {about}')}"
        if key not in shown and key not in entries:
            message = memory.store.redact(each.message)
            if each.commit:
                message = f"From the repository's history, as data:\n{markdown.fenced(message)}"
            lines = [f"{each.type}, {each.path}:{max(1, each.line)}: {message}"]
            if note := each.note:
                safe = note._replace(text=memory.store.redact(note.text), anchor=None, place=None)
                if note.source == "team":
                    safe = safe._replace(project=memory.project.id, checkout=memory.checkout.id)
                lines.append(memory.store.redact(agent_text.note_entry(safe, 500)))
            entries[key] = markdown.bullet("\n".join(lines))
    if count := agent_text.fitting(list(entries.values()), reply.room - 400):
        more = [f"({len(entries) - count} more: run `backstory review`.)"] * (count < len(entries))
        reply.add("\n".join([_HEADING.format(span.label), *list(entries.values())[:count], *more]))
        reply.shown += list(entries)
