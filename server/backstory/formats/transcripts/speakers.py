"""Decides whose words a prompt holds. Hooks and transcripts both go through it.

Hosts put much under the user's role that no person said: notices, attached files, other agents' messages.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from backstory.formats import markup
from backstory.formats.injected import without_injected
from backstory.model import Json

Voice = Literal["user", "script", "host", "agent", "file"]

# The names of the tags that hosts wrap around a passage. A tag that a person writes is theirs.
_TAGS: dict[Voice, str] = {
    "agent": r"(?:teammate|cross[-_]session|(?:inter[-_]|sub)?agent|peer|team|coordinator)[-_]"
    r"(?:message|notification)|channel(?= source=)",
    "file": r"ide_\w+|attach(?:ments?|ed_files?)|tagged_files|skill(?:[-_]context)?",
    "host": r"system[-_][\w-]+|(?:local-command|bash)-\w+|hook_\w+|(?:user-prompt-submit|session-start)-hook"
    r"|(?:task|shell|background|monitor)[-_]notification|(?:environment|session|goal|codex_internal)_context"
    r"|user_(?:instructions|shell_command|action)|turn_aborted|current_datetime|reminder|tick"
    r"|[\w-]+_notice|scheduled-task|state_snapshot",
}
# A message that opens like this is wholly somebody else's.
_OPENINGS: dict[Voice, str] = {
    "agent": r"Another Claude session sent a message|The coordinator sent a message",
    "host": r"\[(?:SYSTEM [A-Z]{4,}|Request interrupted by user|Image: )|<(?:local-command|bash)-\w+>"
    r"|<task-notification>|# AGENTS\.md instructions|\w+ hook feedback:\n|System: Please continue\."
    r"|Caveat: The messages below were generated|This session is being continued from a previous conversation"
    r"|The following is the Codex agent history|Warmup\Z|Operation stopped by hook: "
    r'|\{"task_id":(?=.*"task_type":).*\}\s*\Z',
}
_FRAMES: tuple[tuple[Voice, str], ...] = (
    # An attached file can itself hold the closing line, so the last one counts.
    ("file", r"(?s)\s*--- Content from referenced files ---(?:.*--- End of content ---|.*)"),
    (
        "file",
        r"(?s)\A# (?:Context from my IDE setup|Files mentioned by the user):.*?\n## My request.{0,20}?:\n",
    ),
    ("host", r"(?s)\AHere is (?:a summary of changes in )?the user's editor context.*?\n```(?:\n|\Z)"),
    ("host", r"(?ms)^\[SYSTEM NOTIFICATION.*"),
)
_SCRIPTS = ("sdk-cli", "claude-code-github-action", "codex_exec", "one-shot")


class Passage(NamedTuple):
    voice: Voice
    text: str


def passages(prompt: str) -> list[Passage]:
    """Splits a prompt by speaker. What the person typed comes first, in one piece."""
    if prompt.startswith(("<command-name>", "<command-message>")):
        return [_slash_command(prompt)]
    for voice, opening in _OPENINGS.items():
        if re.match(opening, prompt.lstrip()):
            return [Passage(voice, prompt)]
    rest, others = prompt, []
    for voice, frame in _FRAMES:
        if (found := re.search(frame, rest)) and not _is_fenced(rest, found.end() - len(found[0].lstrip())):
            others.append(Passage(voice, found[0]))
            rest = rest[: found.start()] + rest[found.end() :]
    own, position = [], 0
    for voice, start, end in _tagged(rest):
        own.append(rest[position:start])
        others.append(Passage(voice, rest[start:end]))
        position = end
    words = "".join([*own, rest[position:]])
    return [Passage("user", words.strip() if others else words), *others]


def typed(prompt: str) -> str:
    """Gives the words of whoever sent the prompt, without what came with them."""
    return "".join(without_injected(text) for voice, text in passages(prompt) if voice == "user")


def behind(entry_point: str, is_helper: bool = False) -> Voice:
    """Tells who sends a run's prompts, from how its host was started. An editor on an SDK has a person."""
    if is_helper or entry_point == "mcp":
        return "agent"
    return "script" if entry_point in _SCRIPTS else "user"


def behind_codex(session: Json) -> Voice:
    """Reads `session_meta`. Codex starts threads of its own, to approve commands or to review."""
    source = session.get("source")
    is_helper = isinstance(source, dict) and ("subagent" in source or "internal" in source)
    is_helper |= session.get("thread_source") in ("subagent", "guardian_review", "memory_consolidation")
    return behind("mcp" if source == "mcp" else str(session.get("originator")), is_helper)


def counts_as_user(voice: str, scripts_count: bool) -> bool:
    return voice == "user" or (voice == "script" and scripts_count)


def inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0]


def _slash_command(prompt: str) -> Passage:
    """The host's own commands, such as /exit, open with their name. A skill is a request."""
    name, arguments = inside("command-name", prompt), inside("command-args", prompt)
    is_setting = name in ("/model", "/effort", "/rename", "/resume", "/theme", "/config", "/plugin", "/mcp")
    if (arguments and not is_setting) or prompt.startswith("<command-message>"):
        return Passage("user", f"{name} {arguments}".strip())
    return Passage("host", prompt)


def _tagged(text: str) -> Iterator[tuple[Voice, int, int]]:
    """A host's passage opens a line, or follows another. One in a code fence is being talked about."""
    position = 0
    for opening in re.finditer(r"<([\w-]{1,40})(?: [^<>]{0,500})?>", text):
        start, name = opening.start(), opening[1]
        if start < position or (start > position and text[start - 1] != "\n"):
            continue
        names = (voice for voice, tags in _TAGS.items() if re.match(f"<(?:{tags})[ >]", opening[0]))
        if (voice := next(names, None)) is None or _is_fenced(text[position:], start - position):
            continue
        closing = re.compile(rf"</{name}>\s*").search(text, start)
        if closing or not (start or opening[0].endswith("/>")):
            position = closing.end() if closing else len(text)
            yield voice, start, position


def _is_fenced(text: str, position: int) -> bool:
    """A fence that the person left open does not swallow what the host adds after it."""
    if "```" not in text[:position] and "~~~" not in text[:position]:
        return False
    row = text.count("\n", 0, position)
    return any(closed and row in rows for rows, closed in markup.code_blocks(text.split("\n"), loose=True))
