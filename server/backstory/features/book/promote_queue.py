"""Queues the few notes that most deserve permanent memory. A person decides on each."""

from typing import NamedTuple

from backstory.config import TEAM_FILE
from backstory.errors import Refusal
from backstory.features import notes
from backstory.features.memory import Memory
from backstory.formats.json_views import note_json
from backstory.formats.text import one_line
from backstory.model import DAY, Json, Note
from backstory.store import decisions, state
from backstory.store import notes as stored_notes

GLOBAL = "global"
TARGETS = {
    "AGENTS.md": "Instructions that most agents read",
    "CLAUDE.md": "Claude Code's instructions",
    ".github/copilot-instructions.md": "Copilot's instructions",
    "MEMORY.md": "The project's memory file",
    TEAM_FILE: "Team memory, shared through git",
    GLOBAL: "Your memory in every project",
}

# Kinds that say how to work here, the likeliest instructions first.
_LASTING_KINDS = ("pattern", "preference", "workflow", "architecture", "decision")
_FRESH_DAYS = 14
_LONGEST = 500
_RULES_READ = 200


class Candidate(NamedTuple):
    note: Note
    target: str

    def as_json(self) -> Json:
        return {"note": note_json(self.note), "target": self.target}


def candidates(memory: Memory) -> list[Candidate]:
    """Lists the best first: what was proposed, then recent conventions and decisions."""
    most = memory.settings.working_memory.promote_candidates
    proposed = memory.read(decisions.PROPOSED)
    found = {note.id: note for note in stored_notes.get_many(memory.store, list(proposed))}
    for kind in _LASTING_KINDS:
        rows = _RULES_READ if kind == "pattern" else 4 * most
        newest = stored_notes.current(memory.store, memory.scope._replace(team=False), kind=kind, limit=rows)
        found |= {note.id: note for note in newest if _suggests_itself(note, memory.now())}
    order = {note_id: number for number, note_id in enumerate(proposed, 1)}
    waiting = sorted(
        filter(_is_undecided, found.values()), key=lambda note: _worth(note, order), reverse=True
    )
    return [Candidate(n, proposed.get(n.id) or default_target(memory)) for n in waiting[:most]]


def propose(memory: Memory, note_id: str, target: str | None = None) -> Candidate:
    """With the queue full, the weakest candidate makes room."""
    with memory.store.transaction():
        note = notes.own(memory, note_id)
        if note.status != "current":
            raise Refusal(f"Note {note.shown_id} is {note.status}, so it is not worth promoting")
        if not _is_undecided(note):
            raise Refusal(
                f"Note {note.shown_id} was already {'promoted' if 'promoted' in note.extra else 'declined'}"
            )
        chosen = known_target(target) if target else default_target(memory)
        if chosen is None:
            choices = ", ".join(TARGETS)
            raise Refusal(f"There is no target {one_line(target or '', 40)!r}: choose from {choices}")
        others = [pair for pair in memory.read(decisions.PROPOSED).items() if pair[0] != note.id]
        most = memory.settings.working_memory.promote_candidates
        memory.write(decisions.PROPOSED, dict([*others, (note.id, chosen)][-2 * most :]))
        state.bump_revision(memory.store)
    return Candidate(note, chosen)


def dismiss(memory: Memory, note_id: str) -> Note:
    """It leaves the queue for good, and stays a note."""
    with memory.store.transaction():
        note = notes.own(memory, note_id)
        return stored_notes.update(memory.store, note._replace(extra={**note.extra, "dismissed": True}))


def known_target(words: str) -> str | None:
    wanted = TEAM_FILE if words.strip().lower() == "team" else words.strip().lower()
    return next((target for target in TARGETS if target.lower() == wanted), None)


def _is_undecided(note: Note) -> bool:
    return note.status == "current" and not note.extra.keys() & {"promoted", "dismissed"}


def _suggests_itself(note: Note, now: float) -> bool:
    """A note on code belongs with its code, and an imported one has a permanent home already."""
    is_stated = note.source in ("user", "agent") or "repeated" in note.extra
    said = max(note.created, note.extra.get("repeated", 0))
    is_general = note.project is not None and not note.anchor and len(note.text) <= _LONGEST
    return is_stated and is_general and now - said < _FRESH_DAYS * DAY


def _worth(note: Note, proposed: dict[str, int]) -> tuple[float, ...]:
    kind = -_LASTING_KINDS.index(note.kind) if note.kind in _LASTING_KINDS else 0
    return (
        note.id in proposed,
        note.critical,
        proposed.get(note.id, 0),
        "repeated" in note.extra,
        not note.is_automatic,
        kind,
        note.created,
    )


def default_target(memory: Memory) -> str:
    present = (name for name in TARGETS if name != GLOBAL and (memory.checkout.root / name).is_file())
    return next(present, "AGENTS.md")
