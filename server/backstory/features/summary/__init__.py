"""Writes the eight-section summary of an agent's transcript. It reads the transcript and changes nothing."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from backstory.config import Settings
from backstory.errors import BackstoryError, Refusal
from backstory.features.summary import layout, prompt, sections
from backstory.features.summary.digest import Digest
from backstory.formats.text import count_tokens, plural
from backstory.formats.transcripts.rows import RowParser
from backstory.formats.transcripts.turns import Turn
from backstory.model import Json
from backstory.rules.commands import words_of
from backstory.rules.outcomes import has_failed
from backstory.rules.paths import is_private, names_private_file
from backstory.rules.secrets.redaction import redact
from backstory.workspace.transcripts import Transcript

_is_private = lru_cache(maxsize=4096)(is_private)


class Summary(NamedTuple):
    text: str
    tokens_before: int
    tokens_after: int
    warnings: tuple[str, ...] = ()


def summarise(settings: Settings, transcript_path: Path, budget: int | None = None) -> Summary:
    """Uses `summary.command` if that is set and does it well, and otherwise the built-in rules."""
    digest, warnings = _digest(settings, transcript_path)
    text = _built_in(digest, budget, count_tokens)
    if settings.summary.command:
        try:
            text = _written_by_command(settings, transcript_path, digest, budget, text)
        except BackstoryError as error:
            cause = _cleaner(settings)(str(error))
            warnings += (f"summary.command gave way to the built-in summary: {cause}",)
    return Summary(text, digest.tokens, count_tokens(text), warnings)


def hand_back(settings: Settings, transcript: Path | list[Json], most_bytes: int) -> str:
    """Summarises the file or rows of an agent that has compacted and cannot wait for `summary.command`."""
    if isinstance(transcript, Path):
        digest, _ = _digest(settings, transcript)
    else:
        parser = RowParser(scripts_count=True)
        digest = _digest_of(settings, (turn for row in transcript for turn in parser.turns(row)))
    return _built_in(digest, most_bytes, lambda text: len(text.encode()))


def model_prompt(settings: Settings, transcript_path: Path, budget: int | None = None) -> Summary:
    digest, warnings = _digest(settings, transcript_path)
    text = _prompt(settings, transcript_path, digest, budget)
    return Summary(text, digest.tokens, count_tokens(text), warnings)


def _cleaner(settings: Settings) -> Callable[[str], str]:
    return partial(redact, extra_patterns=settings.privacy.patterns)


def _turns(transcript: Transcript) -> Iterator[Turn]:
    yield from transcript
    # Nothing says that an unanswered command passed, but an edit may well have been made.
    yield from (turn for turn in transcript.parser.unanswered() if turn.kind != "command")


def _without_private_contents(settings: Settings, turn: Turn) -> Turn:
    globs = tuple(settings.privacy.private_files)
    if turn.path and _is_private(turn.path, globs):
        return turn._replace(text="", output="")
    if turn.kind == "command" and names_private_file(words_of(turn.text), globs):
        return turn._replace(output="", failed=has_failed(turn))
    return turn


def _digest_of(settings: Settings, turns: Iterable[Turn]) -> Digest:
    # Only edits and failures are quoted.
    shown = (
        _without_private_contents(settings, t) if t.kind == "edit" or has_failed(t) else t for t in turns
    )
    return Digest(shown, _cleaner(settings))


def _digest(settings: Settings, path: Path) -> tuple[Digest, tuple[str, ...]]:
    transcript = Transcript(path, scripts_count=True)
    digest = _digest_of(settings, _turns(transcript))
    if not digest.tokens:
        raise Refusal(
            f"{path} holds no conversation of Claude Code, Codex, OpenCode, Gemini CLI or Copilot CLI"
        )
    if not (lines := transcript.unreadable):
        return digest, ()
    places = ", ".join(map(str, lines[:10])) + (", …" if len(lines) > 10 else "")
    return digest, (f"Skipped {plural(len(lines), 'unreadable line')} of {path}: {places}",)


def _built_in(digest: Digest, budget: int | None, measure: layout.Measure) -> str:
    blocks = sections.blocks(digest)
    if budget is None:
        return layout.whole(blocks)
    return layout.within(blocks, budget, measure) or layout.truncated(
        sections.bare_essentials(digest), budget, measure
    )


def _prompt(settings: Settings, path: Path, digest: Digest, budget: int | None) -> str:
    """A conversation too long for a model's window is stood in for by its built-in summary."""
    room = settings.window.tokens * 3 // 4
    retold, tokens = [], 0
    for turn in _turns(Transcript(path, scripts_count=True)):
        retold.append(prompt.retell(_without_private_contents(settings, turn), _cleaner(settings)))
        if (tokens := tokens + count_tokens(retold[-1])) > room:
            return prompt.ask(_built_in(digest, room, count_tokens), budget)
    return prompt.ask("\n\n".join(filter(None, retold)), budget)


def _written_by_command(settings: Settings, path: Path, digest: Digest, budget: int | None, own: str) -> str:
    from backstory.features.summary.external import pipe_through

    # The program may be an agent with Backstory's hooks, which must not take this for new work.
    untracked = {"BACKSTORY_TRACKING__ENABLED": "false"}
    question = _prompt(settings, path, digest, budget)
    answer = pipe_through(settings.summary.command, question, settings.summary.timeout_seconds, untracked)
    if answer.strip() == question.strip():
        raise Refusal("it only repeated the prompt")
    answer = _cleaner(settings)(answer).strip() + "\n"
    if fault := prompt.fault_in(answer, [text for text in sections.requests_of(digest) if text in own]):
        raise Refusal(fault)
    if budget is not None and count_tokens(answer) > budget:
        raise Refusal(f"its summary takes {count_tokens(answer)} tokens of a budget of {budget}")
    return answer
