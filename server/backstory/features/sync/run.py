"""`sync`: one exchange with a git remote, then a look across all projects."""

import os
import platform
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from backstory.errors import Refusal
from backstory.features import global_notes
from backstory.features.memory import Memory
from backstory.features.sync import wire
from backstory.features.sync.merge import Merge
from backstory.features.sync.projects import Matches
from backstory.features.sync.streams import Streams
from backstory.features.sync.wire import Record
from backstory.model import Json
from backstory.rules.identity import normal_remote
from backstory.store import decisions, state
from backstory.store.sync import LAST_SYNC, alone
from backstory.workspace import sync_remote

FOLDER = "sync"
_COUNTED = {"note": "notes", "chapter": "chapters", "context": "contexts", "forgotten": "forgotten"}


_SEED = state.Key[str]("sync_seed", "", "store")


class Outcome:
    def __init__(self) -> None:
        self.remote: str | None = None
        self.sent = self.received = _counts(())
        self.conflicts: list[global_notes.Conflict] = []
        self.offers: list[global_notes.Offer] = []
        self.waiting: list[Json] = []
        self.skipped: list[Json] = []

    def as_json(self) -> Json:
        return vars(self) | {
            "conflicts": [conflict.as_json() for conflict in self.conflicts],
            "offers": [offer.as_json() for offer in self.offers],
        }


def sync(
    memory: Memory,
    url: str | None = None,
    *,
    strategy: str | None = None,
    link: str | None = None,
    folder: Path | None = None,
    may_ask: bool = False,
) -> Outcome:
    """`link` names a waiting project that is this one. A relative `url` is taken from `folder`."""
    outcome, strategy = Outcome(), strategy or memory.settings.sync.strategy
    if url is None:
        url = memory.settings.sync.remote or memory.read(decisions.SYNC_REMOTE)
    if url is None:
        if link:
            raise Refusal("There is no remote to take that project from: give --remote URL")
        outcome.conflicts = global_notes.settle_conflicts(memory, strategy)
    else:
        url = sync_remote.checked_url(url, folder or memory.checkout.root)
        outcome.remote = sync_remote.without_credentials(url)
        try:
            with sync_remote.copy_of(url, memory.home / FOLDER, may_ask=may_ask) as branch:
                memory.write(decisions.SYNC_REMOTE, outcome.remote)
                _exchange(memory, branch, outcome, strategy, link)
        except Refusal as error:
            _keep_result(memory, memory.store.redact(str(error)))
            raise
        _keep_result(memory, None)
        if outcome.received["forgotten"]:
            sync_remote.clear_leftovers(memory.home / FOLDER, older_than=0)
    outcome.offers = global_notes.offers(memory)
    return outcome


def warning(memory: Memory, outcome: Outcome) -> str | None:
    if outcome.remote and normal_remote(outcome.remote) == memory.project.remote:
        return "That is the project's own remote: whoever can read it can read all your memory."
    return None


def _exchange(
    memory: Memory, branch: sync_remote.Branch, outcome: Outcome, strategy: str, link: str | None
) -> None:
    streams = Streams(branch.files())
    with alone(memory.store):
        with memory.store.transaction():
            stream = _own_stream(memory)
            matches = Matches(memory, stream)
            matches.settle(streams.projects)
            if link:
                matches.link(link, memory.project.id)
        merge = Merge(memory, streams, matches)
        received = merge.receive()
        outcome.conflicts = global_notes.settle_conflicts(memory, strategy)
        unsent = list(merge.unsent())
        projects = [matches.describe(project) for project in sorted({r.project for r in unsent} - {""})]
    described = (Record(type="project", name=project.id, value=dict(project)) for project in projects)
    branch.add(stream, wire.write(described, unsent))
    outcome.received = _counts(key.type for key in received)
    outcome.sent = _counts(record.type for record in unsent if record.value)
    outcome.waiting = [{"id": theirs.id, "name": theirs.name} for theirs in matches.waiting]
    outcome.skipped = [skip._asdict() for skip in dict.fromkeys(streams.skipped)]


def _own_stream(memory: Memory) -> str:
    """A store that was copied to another folder or machine goes on in a stream of its own."""
    if not (seed := memory.read(_SEED)):
        memory.write(_SEED, seed := os.urandom(8).hex())
    return wire.digest([seed, platform.node(), os.path.realpath(memory.home)])


def _keep_result(memory: Memory, problem: str | None) -> None:
    LAST_SYNC.write(memory.store, {"at": memory.now(), "problem": problem})


def _counts(types: Iterable[str]) -> dict[str, int]:
    counted = Counter(types)
    return {name: counted[type] for type, name in _COUNTED.items()}
