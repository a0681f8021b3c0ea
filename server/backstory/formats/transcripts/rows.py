"""Reads the rows of any agent's transcript, telling the host from each row's shape."""

from backstory.formats.loose_json import mapping
from backstory.formats.times import parse_time
from backstory.formats.transcripts import claude, codex, opencode
from backstory.formats.transcripts.turns import Reported, Turn
from backstory.model import Json


class RowParser:
    """Takes one transcript's rows in order, since a tool's call and its result are separate rows."""

    def __init__(self) -> None:
        self.reported = Reported()
        self._claude = claude.ClaudeCode(self.reported)
        self._codex = codex.Codex(self.reported)

    def turns(self, row: Json) -> list[Turn]:
        when = row.get("timestamp")
        if row.get("type") in claude.ROW_TYPES:
            turns = self._claude.turns(row)
        elif "parts" in row:
            turns = opencode.turns(row, self.reported)
            when = mapping(mapping(row.get("info")).get("time")).get("created")
        else:
            turns = self._codex.turns(row)
        at = parse_time(when) if turns and isinstance(when, str | int | float) else None
        return [turn._replace(at=at) for turn in turns]

    def unanswered(self) -> list[Turn]:
        """Returns the calls whose results the transcript does not hold yet."""
        return self._claude.unanswered() + self._codex.unanswered()
