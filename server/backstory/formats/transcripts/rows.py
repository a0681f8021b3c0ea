"""Reads the rows of any agent's transcript, telling the host from each row's shape."""

from backstory.formats.loose_json import mapping
from backstory.formats.times import parse_time
from backstory.formats.transcripts import claude, codex, copilot, gemini, opencode
from backstory.formats.transcripts.speakers import counts_as_user
from backstory.formats.transcripts.turns import Reported, Turn
from backstory.model import Json


class RowParser:
    """Takes one transcript's rows in order, since a tool's call and its result are separate rows."""

    def __init__(self, scripts_count: bool = False) -> None:
        self._scripts_count = scripts_count
        self.reported = Reported()
        self._claude = claude.ClaudeCode(self.reported)
        self._codex = codex.Codex(self.reported)
        self._copilot = copilot.Copilot(self.reported)
        self._gemini = gemini.Gemini(self.reported)
        self._running: dict[str, str] = {}

    def turns(self, row: Json) -> list[Turn]:
        when = row.get("timestamp")
        if gemini.is_row(row):
            turns = self._gemini.turns(row)
        elif copilot.is_row(row):
            turns = self._copilot.turns(row)
        elif row.get("type") in claude.ROW_TYPES:
            turns = self._claude.turns(row)
        elif "parts" in row:
            turns = opencode.turns(row, self.reported)
            when = mapping(mapping(row.get("info")).get("time")).get("created")
        else:
            turns = self._codex.turns(row)
        at = parse_time(when) if turns and isinstance(when, str | int | float) else None
        return [self._attributed(self._joined(turn))._replace(at=turn.at or at) for turn in turns]

    def note_opening(self, row: Json) -> None:
        """A reading that starts further on still needs the first row, where it says who started the run."""
        if row.get("type") in ("session_meta", "session.start") or "projectHash" in row:
            self.turns(row)

    def _joined(self, turn: Turn) -> Turn:
        """Gives a late result the command that it belongs to."""
        if turn.kind != "command":
            return turn
        if turn.text:
            self._running |= {turn.job: turn.text} if turn.unfinished and turn.job else {}
            return turn
        if turn.unfinished or turn.job not in self._running:
            return Turn("system", tokens=turn.tokens) if turn.job else turn
        return turn._replace(text=self._running.pop(turn.job))

    def _attributed(self, turn: Turn) -> Turn:
        """Of a run that no person is behind, only the work counts."""
        voice = self.reported.voice
        if counts_as_user(voice, self._scripts_count):
            self.reported.has_user |= turn.kind in ("user", "assistant")
        elif voice == "agent" and turn.kind == "user":
            return turn._replace(kind="relayed")
        elif turn.kind not in ("command", "edit", "read", "tool", "compaction"):
            return Turn("system", tokens=turn.tokens)
        return turn

    def unanswered(self) -> list[Turn]:
        """Returns the calls without a result yet, and a prompt that the agent has not come to."""
        readers = (self._claude, self._codex, self._copilot)
        return [self._attributed(turn) for reader in readers for turn in reader.unanswered()]
