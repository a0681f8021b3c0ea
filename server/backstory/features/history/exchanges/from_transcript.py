"""Makes exchanges of an agent's transcript."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from backstory.features.history.exchanges import keeping, paths, steps
from backstory.features.memory import Memory
from backstory.features.tracking.pauses import paused_times
from backstory.formats.injected import OWN_RUN
from backstory.formats.transcripts.turns import Turn
from backstory.store import exchanges
from backstory.store.exchanges import Exchange, Speaker, Step
from backstory.workspace.transcripts import Transcript

_SPEAKERS: dict[str, Speaker] = {"user": "user", "relayed": "agent"}
_TICK = 0.001


class _Part(NamedTuple):
    request: Turn
    at: float
    branch: str | None
    turns: list[Turn]


def exchanges_of(memory: Memory, path: Path, session: str = "", undated: float = 0) -> list[Exchange]:
    """They are redacted and not yet stored. A script's run has none."""
    transcript = Transcript(path, scripts_count=memory.settings.tracking.scripts_count_as_user)
    parts = _parts(memory, transcript, undated or path.stat().st_mtime)
    reported = transcript.parser.reported
    if not reported.has_user or any(part.request.text.startswith(OWN_RUN) for part in parts[:1]):
        return []
    edited = {turn.path for part in parts for turn in part.turns if turn.kind == "edit"}
    files = paths.in_project(memory, edited, reported.folder)
    name = _name(memory, session or reported.session or path.stem)
    found: list[Exchange] = []
    for part in parts:
        request = steps.words(memory, part.request.text)
        made = _steps(memory, part, files, found)
        speaker = _SPEAKERS.get(part.request.kind, "user")
        if request or made:
            exchange = Exchange("", "", name, reported.host, part.at, request, speaker, made, part.branch)
            found.append(keeping.named(memory, exchange))
    return found


def without_forgotten(memory: Memory, transcript: Transcript) -> Iterator[Turn]:
    """Leaves of a forgotten exchange only the times at which something happened.

    Lines that went with a forgotten note are left out too, as is what was said in a pause.
    """
    is_forgotten, kept, was_paused = False, None, paused_times(memory)
    for turn, is_request in _marked(transcript):
        if turn.at and was_paused(turn.at):
            continue
        if is_request:
            name = _name(memory, transcript.parser.reported.session or transcript.path.stem)
            request = Exchange("", "", name, "", turn.at or 0, steps.words(memory, turn.text))
            [twin] = keeping.twins(memory, [keeping.named(memory, request)])
            is_forgotten = twin is not None and not twin.id
            stored = exchanges.get(memory.store, twin.id) if twin else None
            kept = stored.text if stored and stored.sealed else None
        if kept is not None and turn.kind in ("user", "assistant"):
            lines = memory.store.redact(turn.text).split("\n")
            turn = turn._replace(text="\n".join(line for line in lines if line.strip() in kept))
        yield Turn("tool", at=turn.at) if is_forgotten and turn.kind != "system" else turn


def _name(memory: Memory, session: str) -> str:
    return memory.store.redact(session[:100])


def _parts(memory: Memory, transcript: Transcript, undated: float) -> list[_Part]:
    """What answers a request from a pause is left out with it."""
    was_paused = paused_times(memory)
    parts: list[_Part] = []
    is_open, last = False, 0.0
    for turn, is_request in _marked(_with_last_prompt(transcript)):
        if not (is_request or turn.kind == "edit" or _step_of(turn, 0)):
            continue
        last = turn.at or (last + _TICK if last else undated)
        if is_request or not is_open:
            request = turn if is_request else Turn("user")
            at = max(last, parts[-1].at + _TICK) if parts else last
            part = _Part(request, at, transcript.parser.reported.branch or None, [])
            parts += [] if was_paused(turn.at) else [part]
            is_open = True
        if not is_request and not was_paused(turn.at):
            part.turns.append(turn._replace(at=last, output=""))
    return parts


def _marked(turns: Iterable[Turn]) -> Iterator[tuple[Turn, bool]]:
    """Says of each turn whether it is a request.

    An answer to a form is none, and neither is a helper's report while the agent works for the user.
    """
    is_asked = has_user = False
    for turn in turns:
        is_answer = is_asked and turn.kind == "user" and turn.text.startswith(steps.QUOTED_QUESTION)
        is_asked = is_answer or turn.kind == "tool"
        has_user |= turn.kind == "user"
        yield turn, not is_answer and (turn.kind == "user" or (turn.kind == "relayed" and not has_user))


def _with_last_prompt(transcript: Transcript) -> Iterator[Turn]:
    yield from transcript
    yield from (turn for turn in transcript.parser.unanswered() if turn.kind == "user")


def _steps(
    memory: Memory, part: _Part, files: dict[str, str], earlier: Sequence[Exchange]
) -> tuple[Step, ...]:
    made: list[Step] = []
    for turn in part.turns:
        if step := _step_of(turn, turn.at or part.at):
            made.append(step)
        elif turn.path in files and not turn.failed:
            edit = steps.edit(memory, files[turn.path], turn.text, turn.at or part.at)
            before = (
                step for each in reversed(earlier[-steps.UNDO_REACH :]) for step in reversed(each.steps)
            )
            made.append(steps.with_undoing(edit, chain(reversed(made), before)))
    return steps.bounded([step._replace(text=steps.words(memory, step.text)) for step in made])


def _step_of(turn: Turn, at: float) -> Step | None:
    if turn.kind in ("assistant", "plan"):
        return Step("prose", at, turn.text)
    return Step("answer", at, turn.text) if turn.kind == "user" else steps.objection(turn, at)
