"""Stores a lesson as a note, unless it is known, was discarded, or has been overturned since."""

from collections.abc import Sequence

from backstory.features.contexts import leadership
from backstory.features.lessons import key_decisions, overturning, placing, stances
from backstory.features.lessons.corrections import correction_of
from backstory.features.lessons.extraction import Lesson, is_same_point
from backstory.features.memory import Memory
from backstory.model import HOUR, RULE, Note
from backstory.store import exchanges, lessons, notes
from backstory.store.exchanges import Exchange

_SESSION_REACH = 30
_RECENT = 60
_MOST_RULES = 300
_ALIKE_ELSEWHERE = 0.7
# A hook stores "remember that" a moment before the prompt that says it.
_SAME_PROMPT = 5


def drafts(memory: Memory, exchange: Exchange, found: Sequence[Lesson], source: str) -> list[Note]:
    """Gives them as notes on their code. This reads files, so it is done before the write lock is taken."""
    if exchange.sealed or not found:
        return []  # Words were erased from it, and what is left may say the same.
    session = [exchange, *exchanges.before(memory.store, exchange, _SESSION_REACH)]
    edited = [path for each in session for path in each.files]
    known = lessons.from_sources(memory.store, memory.project.id, [each.id for each in session])
    made = []
    for lesson in found:
        # What the user says again is weighed against what they said since, when it is kept.
        if lesson.step is not None and any(is_same_point(lesson.text, each.text) for each in known):
            continue
        own = RULE if lesson.kind == "pattern" and exchange.is_users_word else source
        note = Note(
            lesson.text,
            lesson.kind,
            created=lesson.at,
            source="auto:published" if exchange.published else own,
            origin=stances.origin_of(lesson.text) if own == RULE else None,
            extra={"from": exchange.id},
        )
        made.append(placing.placed(memory, note, lesson, exchange, edited))
    return made


def keep(memory: Memory, note: Note, exchange: Exchange | None = None) -> Note | None:
    """Returns the current note that says it, be that new or not. Call it in a transaction."""
    store, is_live = memory.store, abs(memory.now() - note.created) < HOUR
    note = note._replace(
        text=store.redact(note.text).strip(),
        project=memory.project.id,
        context=leadership.name(memory) if is_live and not note.is_foreign else None,
        updated=memory.now() if note.source == RULE and is_live else note.created,
    )
    if notes.was_forgotten(store, note.project, note):
        return None
    twins = [each for each in _twins(memory, note, exchange) if not _gives_way(memory, each, note)]
    if standing := [each for each in twins if each.status == "current"]:
        return _said_again(memory, standing, note)
    # Only the user, by saying it anew, brings back what was replaced.
    is_users = exchange is not None and exchange.is_users_word and note.text in exchange.request
    if twins and not (is_users and all(each.created < note.created for each in twins)):
        return None
    source, files = note.extra.get("from", ""), overturning.files_of(note)
    if note.kind in overturning.CLAIMS and correction_of(memory, source, note.text, note.created, files):
        notes.add(store, note._replace(status="superseded"))
        return None
    note = notes.add(store, note)
    if exchange and not exchange.published:
        key_decisions.add(memory, note, exchange.session)
    return note


def _twins(memory: Memory, note: Note, exchange: Exchange | None) -> list[Note]:
    store, scope = memory.store, memory.scope
    found = notes.with_text(store, scope, note.text)
    is_rule = note.source == RULE
    near = notes.current(store, scope, limit=_RECENT)
    if is_rule:
        near += (
            each
            for kind in ("pattern", "preference")
            for each in notes.current(store, scope, kind=kind, limit=_MOST_RULES)
        )
    for other in near:
        is_claim = other.kind in overturning.CLAIMS
        if is_rule and is_claim and _is_same_rule(note, other, exchange):
            found.append(other)
        elif not other.is_task and is_same_point(note.text, other.text, _ALIKE_ELSEWHERE):
            # "Use X" is much like "never use X", and "use X" like "use Y".
            is_short = is_claim and note.kind in overturning.CLAIMS
            found += [] if is_short and stances.differ(note.text, other.text) else [other]
    return list({each.id: each for each in found}.values())


def _is_same_rule(rule: Note, other: Note, exchange: Exchange | None) -> bool:
    is_asked_for = not other.is_automatic and -_SAME_PROMPT < other.created - rule.created < HOUR
    if is_asked_for and rule.text.endswith(other.text):
        return True
    # An agent that is asked to store a rule does so in that turn, and in words of its own.
    ended = max((step.at for step in exchange.steps), default=0) if exchange else 0
    is_reworded = (
        other.source == "agent" and other.kind == "pattern" and rule.created <= other.created <= ended
    )
    if is_reworded and not stances.terms_in(rule.text).isdisjoint(stances.terms_in(other.text)):
        return True
    return (other.kind != "decision" or is_asked_for) and stances.agree(rule.text, other.text)


def _gives_way(memory: Memory, other: Note, note: Note) -> bool:
    """The repository's copy must not keep the user's own word from agents, nor an agent's words a rule."""
    is_weaker = (other.is_foreign and not note.is_foreign) or (note.source == RULE and other.source != RULE)
    if is_weaker and other.is_automatic and other.status == "current":
        notes.remove(memory.store, other.id)
        return True
    return is_weaker and other.is_team


def _said_again(memory: Memory, twins: Sequence[Note], note: Note) -> Note:
    """The agent may have stored the user's rule too, when it was asked to. Its note then stands for both."""
    kept = min(twins, key=lambda each: each.is_automatic)
    if note.source != RULE:
        return kept
    for other in twins:
        if other.is_automatic and not kept.is_automatic:
            overturning.withdraw(memory, other, kept.id)
    is_later = kept.extra.get("from") != note.extra.get("from") and kept.created < note.created - _SAME_PROMPT
    if not kept.is_automatic and not is_later and kept.source == "agent" and kept.kind == "fact":
        return notes.update(memory.store, kept._replace(kind="pattern"))
    return repeated(memory, kept, note.created) if is_later else kept


def repeated(memory: Memory, rule: Note, at: float) -> Note:
    if rule.extra.get("repeated", 0) >= at:
        return rule
    return notes.update(memory.store, rule._replace(extra={**rule.extra, "repeated": at}))
