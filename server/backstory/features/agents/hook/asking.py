"""Asks the running agent, rarely, to store a correction or supersede a note. It also passes on new rules."""

from backstory.features.agents.hook.conversation import Conversation, Reply
from backstory.features.memory import Memory
from backstory.model import RULE, Note
from backstory.rules.sessions import without_host
from backstory.store import lessons, notes

_MOST_A_SESSION = 3
_MOST_NOTES = 40
_ASKED = "asked/"
_TYPED = 2000
# A shorter prompt, such as "go on", states nothing, and loads no classifier.
_FEWEST_WORDS = 3


def add(memory: Memory, reply: Reply, known: Conversation, prompt: str) -> None:
    _add_new_rules(memory, reply, known)
    asked = sum(key.startswith(_ASKED) for key in known.shown)
    is_on = (
        memory.settings.lessons.ask_agent
        and memory.settings.tracking.gather
        and memory.settings.tracking.enabled
    )
    if not (is_on and known.is_users) or asked >= _MOST_A_SESSION or len(prompt) > _TYPED:
        return
    is_telling = len(prompt.split()) >= _FEWEST_WORDS and "remember" not in prompt.lower()
    if is_telling and (line := _request(memory, prompt)):
        reply.add(line)
        reply.shown.append(f"{_ASKED}{asked}")


def _request(memory: Memory, prompt: str) -> str:
    from backstory.features.lessons import overturning, reversals, said, stances
    from backstory.formats.text import one_line

    turning = overturning.turning_sentences(prompt)
    for note in overturning.claims_against(memory, turning, memory.now(), (), _MOST_NOTES, reversals.LIKELY):
        if note.is_foreign:
            continue
        first = "If it does" if note.is_automatic else "Ask the user whether it does, and if so"
        return (
            f'This request may overturn note {note.shown_id} ("{one_line(note.text, 160)}"). {first}, '
            f"store what holds now with Backstory's remember tool, with supersedes={note.shown_id}."
        )
    drafts = (Note(rule, origin=stances.origin_of(rule)) for rule in said.likely_rules_in(prompt))
    rules = [each.text for each in drafts if not notes.was_forgotten(memory.store, memory.project.id, each)]
    stored = lessons.with_source(memory.store, memory.project.id, RULE, _MOST_NOTES) if rules else []
    if any(not any(stances.agree(rule, note.text) for note in stored) for rule in rules):
        return (
            "If this is a lasting rule and not only for this task, store it with Backstory's remember tool "
            "(kind pattern), in one sentence that makes sense alone, and carry on."
        )
    return ""


def _add_new_rules(memory: Memory, reply: Reply, known: Conversation) -> None:
    """A rule that another session taught may have been learned after this one had its brief."""
    rules = lessons.with_source(memory.store, memory.project.id, RULE, 5) if known.told else []
    if new := [rule for rule in rules if rule.updated > known.told]:
        from backstory.store import exchanges

        sources = {rule.id: exchanges.get(memory.store, rule.extra.get("from", "")) for rule in new}
        others = [
            r
            for r in new
            if not ((source := sources[r.id]) and source.session == without_host(memory.session))
        ]
        reply.add_notes("The user has just given these rules in another session:", others, known.shown)
