"""Turns events into active contexts, working time and key files."""

from backstory.features.contexts import key_files, leadership
from backstory.features.contexts.leadership import Leadership
from backstory.features.memory import Memory
from backstory.model import DAY, MINUTE, Context, ContextStatus, Event, Evidence
from backstory.rules import evidence as rules
from backstory.rules.activity import is_activity
from backstory.rules.identity import context_name
from backstory.store import contexts
from backstory.store.contexts import Span


def annotate(memory: Memory, events: list[Event]) -> list[Event]:
    """Marks the events at which the lead changed."""
    lead = leadership.load(memory)
    table = memory.plugins.rows("register_context_rules", rules.ContextRule)
    _drop_ended_elsewhere(memory, lead)
    annotated = []
    for event in events:
        leader = lead.leader
        _follow(memory, lead, event, _evidence(memory, table, event))
        switched = None not in (leader, lead.leader) and lead.leader != leader
        annotated.append(event._replace(signals=event.signals | {"context_switch"}) if switched else event)
    leadership.keep(memory, lead)
    return annotated


def archive_unused(memory: Memory) -> None:
    cutoff = memory.now() - memory.settings.contexts.archive_days * DAY
    lead = leadership.load(memory)
    for context in contexts.everything(memory.store, memory.project.id):
        if context.status != "archived" and max(context.last_worked, context.updated) < cutoff:
            end(memory, lead, context.name, "archived", memory.now())
    leadership.keep(memory, lead)


def end(memory: Memory, lead: Leadership, name: str, status: ContextStatus, at: float) -> None:
    lead.withdraw(name)
    if context := contexts.get(memory.store, memory.project.id, name):
        contexts.put(memory.store, memory.project.id, context._replace(status=status, updated=at))


def _evidence(memory: Memory, table: list[rules.ContextRule], event: Event) -> list[Evidence]:
    found = (
        evidence
        for rule in table
        for evidence in memory.plugins.guarded("context rule", rules.read, rule, event, memory.settings) or ()
    )
    strongest: dict[str, Evidence] = {}
    for evidence in sorted(found, key=lambda evidence: evidence.rank):
        if evidence.rank == rules.FOLDER and evidence.context == context_name(memory.project.name):
            evidence = evidence._replace(context=rules.CORE)  # The project wharf has `src/wharf/`.
        strongest.setdefault(evidence.context, evidence)
    return list(strongest.values())


def _follow(memory: Memory, lead: Leadership, event: Event, evidence: list[Evidence]) -> None:
    settings = memory.settings.contexts
    if event.worked:
        lead.clock += event.worked
        span = Span(lead.leader or "", event.at - event.worked, event.at)
        contexts.add_work(memory.store, memory.project.id, span)
    if event.kind == "git" and event.data["action"] == "seen" and _is_known_branch(lead, evidence):
        evidence = []  # Tracking resumed where it paused, so what the user chose keeps the lead.
    elif rules.changes_branch(event):
        for name in lead.change_branch(evidence):
            _pause(memory, lead, name, event.at)
    elif is_activity(event):
        evidence = [*evidence, *_revived_branch(memory, lead)]
    finished = _finished(memory, event)
    evidence = [found for found in evidence if found.context != finished]
    for found in reversed(evidence):
        _activate(memory, lead, found, event.at)
    evidence = sorted((f for f in evidence if not _is_paused(memory, f.context)), key=lambda f: f.rank)
    lead.observe(evidence, from_file=event.kind in rules.FILE_EVENTS, seconds_to_lead=settings.switch_seconds)
    if finished:
        end(memory, lead, finished, "completed", event.at)
    trouble = lead.claims.get(rules.DEBUGGING)
    if "all_clear" in event.signals and trouble and trouble.rank == rules.TROUBLE:
        _pause(memory, lead, rules.DEBUGGING, event.at)
    for name in lead.lapsed(settings.active_minutes * MINUTE):
        _pause(memory, lead, name, event.at)
    key_files.observe(memory, {lead.leader or "", *(found.context for found in evidence)}, event)


def _is_known_branch(lead: Leadership, evidence: list[Evidence]) -> bool:
    return lead.from_branch == [found.context for found in evidence]


def _revived_branch(memory: Memory, lead: Leadership) -> list[Evidence]:
    """Work can return to the same branch after so long that its context was archived."""
    for name in lead.from_branch[:1]:
        context = None if name in lead.claims else contexts.get(memory.store, memory.project.id, name)
        if context and context.status == "archived":
            return [Evidence(name, rules.BRANCH, context.reason)]
    return []


def _finished(memory: Memory, event: Event) -> str | None:
    if event.kind == "git" and event.data["action"] == "merged":
        return context_name(event.data["branch"] or "")
    return rules.finished_context(event, memory.settings)


def _activate(memory: Memory, lead: Leadership, found: Evidence, at: float) -> None:
    store, project = memory.store, memory.project.id
    context = contexts.get(store, project, found.context) or Context(found.context, "paused", created=at)
    if context.status != "active" or found.context not in lead.claims:
        context = context._replace(status="active", reason=found.reason, updated=at)
        if lead.leader and lead.leader != found.context:
            contexts.count_together(store, project, lead.leader, found.context)
    contexts.put(store, project, context._replace(last_worked=max(at, context.last_worked)))
    for link in contexts.links(store, project):
        if link.kind == "conflicts" and found.context in (link.source, link.target):
            rival = link.target if link.source == found.context else link.source
            if rival in lead.claims:
                end(memory, lead, rival, "paused", at)


def _pause(memory: Memory, lead: Leadership, name: str, at: float) -> None:
    """A context that was only glanced at leaves no trace."""
    claim = lead.claims.get(name)
    if claim is None:
        return
    if claim.rank > rules.BRANCH and contexts.remove_if_unused(memory.store, memory.project.id, name):
        lead.withdraw(name)
    else:
        end(memory, lead, name, "paused", at)


def _is_paused(memory: Memory, name: str) -> bool:
    context = contexts.get(memory.store, memory.project.id, name)
    return context is None or context.status != "active"


def _drop_ended_elsewhere(memory: Memory, lead: Leadership) -> None:
    """Another checkout or machine may have completed a context; its pausing one does not concern this one."""
    for name, claim in list(lead.claims.items()):
        context = contexts.get(memory.store, memory.project.id, name)
        if context is None or context.status in ("completed", "archived"):
            lead.withdraw(name)
        elif context.status == "paused":
            contexts.put(
                memory.store, memory.project.id, context._replace(status="active", reason=claim.reason)
            )
