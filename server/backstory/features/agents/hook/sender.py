"""Finds out how the host of a hook was started, which tells a person's session from a script's run."""

import os
import sys
from contextlib import suppress

from backstory.formats.loose_json import embedded, mapping
from backstory.formats.transcripts import speakers
from backstory.formats.transcripts.speakers import Voice

# These hosts tell a hook nothing, so their command line is read.
_ONE_SHOT_WORDS = {"gemini": ("-p", "--prompt"), "copilot": ("-p", "--prompt"), "opencode": ("run",)}
_SHELLS = ("sh", "bash", "dash", "zsh", "pwsh")
_MOST_SHELLS = 3
_OPENING_BYTES = 500_000


def voice(host: str, transcript: str) -> Voice:
    if host == "claude":
        return speakers.behind(os.environ.get("CLAUDE_CODE_ENTRYPOINT", ""))
    if host == "codex":
        return speakers.behind_codex(mapping(_first_row(transcript).get("payload")))
    return speakers.behind("one-shot" if host in _ONE_SHOT_WORDS and _is_one_shot(host) else "")


def _first_row(transcript: str) -> dict[str, object]:
    if os.path.isfile(transcript):
        with suppress(OSError), open(transcript, "rb") as file:
            return embedded(file.readline(_OPENING_BYTES).decode(errors="replace"))
    return {}


def host_process(host: str) -> int:
    """Gives 0 unless the process bears the host's name, since a wrapper ends long before the session."""
    process, arguments = _host(host)
    return 0 if arguments is None or "hook" in arguments[:8] else process


def _is_one_shot(host: str) -> bool:
    return any(word.partition("=")[0] in _ONE_SHOT_WORDS[host] for word in _host(host)[1] or ())


def _host(host: str) -> tuple[int, list[str] | None]:
    """Gives the first process above the shells, and its arguments if it is the host."""
    parent = os.getppid()
    for _ in range(_MOST_SHELLS + 1):
        process = parent
        parent, words = _parent_and_words(process)
        if not words or os.path.basename(words[0]) not in _SHELLS:
            break
    named = next((place for place, word in enumerate(words[:4]) if host in word.lower()), None)
    return process, None if named is None or "hook" in words[:named] else words[named + 1 :]


def _parent_and_words(process: int) -> tuple[int, list[str]]:
    """Windows has no quick way to ask, so every run counts as a person's there."""
    with suppress(OSError, ValueError, IndexError):
        if sys.platform == "darwin":
            import subprocess

            asked = ["/bin/ps", "-o", "ppid=,args=", "-p", str(process)]
            parent, *words = (
                subprocess.run(asked, capture_output=True).stdout.decode(errors="replace").split()
            )
            return int(parent), words
        with open(f"/proc/{process}/stat", "rb") as status, open(f"/proc/{process}/cmdline", "rb") as line:
            return int(status.read().rpartition(b")")[2].split()[1]), os.fsdecode(line.read()).split("\0")
    return 0, []
