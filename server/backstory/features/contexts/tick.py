"""Turns events into active contexts, working time and key files."""

from backstory.features.contexts import key_files
from backstory.features.contexts.leadership import Race, race
from backstory.features.memory import Memory
from backstory.model import DAY, MINUTE, Context, ContextStatus, Event, Evidence
from backstory.rules import evidence as rules
from backstory.rules.activity import is_activity
from backstory.rules.identity import context_name
from backstory.store import contexts
from backstory.store.contexts import Span


def annotate(memory: Memory, events: list[Event]) -> list[Event]:
    """Marks the events at which the lead changed."""
    running = race(memory)
    table = memory.plugins.rows("register_context_rules", rules.ContextRule)
    _drop_ended_elsewhere(memory, running)
    annotated = []
    for event in events:
        leader = running.leader
        _follow(memory, running, event, _evidence(memory, table, event))
        switched = None not in (leader, running.leader) and running.leader != leader
        annotated.append(event._replace(signals=event.signals | {"context_switch"}) if switched else event)
    memory.put_checkout_state("race", running.saved())
    return annotated


def archive_unused(memory: Memory) -> None:
    cutoff = memory.now() - memory.settings.contexts.archive_days * DAY
    running = race(memory)
    for context in contexts.everything(memory.store, memory.project.id):
        if context.status != "archived" and max(context.last_worked, context.updated) < cutoff:
            end(memory, running, context.name, "archived", memory.now())
    memory.put_checkout_state("race", running.saved())


def end(memory: Memory, running: Race, name: str, status: ContextStatus, at: float) -> None:
    running.withdraw(name)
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
            evidence = evidence._replace(context=rules.CORE)  # As in `src/wharf/` of the project wharf.
        strongest.setdefault(evidence.context, evidence)
    return list(strongest.values())


def _follow(memory: Memory, running: Race, event: Event, evidence: list[Evidence]) -> None:
    settings = memory.settings.contexts
    if event.worked:
        running.clock += event.worked
        span = Span(running.leader or "", event.at - event.worked, event.at)
        contexts.add_work(memory.store, memory.project.id, span)
    if rules.changes_branch(event):
        for name in running.change_branch(evidence):
            _pause(memory, running, name, event.at)
    elif is_activity(event):
        evidence = [*evidence, *_revived_branch(memory, running)]
    finished = _finished(memory, event)
    evidence = [found for found in evidence if found.context != finished]
    for found in reversed(evidence):
        _activate(memory, running, found, event.at)
    evidence = sorted((f for f in evidence if not _is_paused(memory, f.context)), key=lambda f: f.rank)
    running.observe(evidence, from_file=event.kind in rules.FILE_EVENTS, patience=settings.switch_seconds)
    if finished:
        end(memory, running, finished, "completed", event.at)
    trouble = running.claims.get(rules.DEBUGGING)
    if "all_clear" in event.signals and trouble and trouble.rank == rules.TROUBLE:
        _pause(memory, running, rules.DEBUGGING, event.at)
    for name in running.lapsed(settings.active_minutes * MINUTE):
        _pause(memory, running, name, event.at)
    key_files.observe(memory, {running.leader or "", *(found.context for found in evidence)}, event)


def _revived_branch(memory: Memory, running: Race) -> list[Evidence]:
    """Back on the same branch after so long that its context was archived."""
    for name in running.from_branch[:1]:
        context = None if name in running.claims else contexts.get(memory.store, memory.project.id, name)
        if context and context.status == "archived":
            return [Evidence(name, rules.BRANCH, context.reason)]
    return []


def _finished(memory: Memory, event: Event) -> str | None:
    if event.kind == "git" and event.data["action"] == "merged":
        return context_name(event.data["branch"] or "")
    return rules.finished_context(event, memory.settings)


def _activate(memory: Memory, running: Race, found: Evidence, at: float) -> None:
    store, project = memory.store, memory.project.id
    context = contexts.get(store, project, found.context) or Context(found.context, "paused", created=at)
    if context.status != "active" or found.context not in running.claims:
        context = context._replace(status="active", reason=found.reason, updated=at)
        if running.leader and running.leader != found.context:
            contexts.count_together(store, project, running.leader, found.context)
    contexts.put(store, project, context._replace(last_worked=max(at, context.last_worked)))
    for link in contexts.links(store, project):
        if link.kind == "conflicts" and found.context in (link.source, link.target):
            rival = link.target if link.source == found.context else link.source
            if rival in running.claims:
                end(memory, running, rival, "paused", at)


def _pause(memory: Memory, running: Race, name: str, at: float) -> None:
    """A context that was only glanced at leaves no trace."""
    claim = running.claims.get(name)
    if claim is None:
        return
    if claim.rank > rules.BRANCH and contexts.remove_if_unused(memory.store, memory.project.id, name):
        running.withdraw(name)
    else:
        end(memory, running, name, "paused", at)


def _is_paused(memory: Memory, name: str) -> bool:
    context = contexts.get(memory.store, memory.project.id, name)
    return context is None or context.status != "active"


def _drop_ended_elsewhere(memory: Memory, running: Race) -> None:
    """Another checkout or machine may have completed a context; its pausing one does not concern this one."""
    for name, claim in list(running.claims.items()):
        context = contexts.get(memory.store, memory.project.id, name)
        if context is None or context.status in ("completed", "archived"):
            running.withdraw(name)
        elif context.status == "paused":
            contexts.put(
                memory.store, memory.project.id, context._replace(status="active", reason=claim.reason)
            )
