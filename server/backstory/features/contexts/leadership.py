"""Decides which contexts are active in a checkout, and which one leads.

Time here is working time, so a night changes nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from backstory.features.memory import Memory
from backstory.model import Context, Evidence
from backstory.rules.evidence import BRANCH, SAID
from backstory.store import contexts
from backstory.store.state import Key

# A context that was named outright lasts this many times longer without evidence than others do.
_SAID_OUTLASTS = 8
_MOST_ACTIVE = 5


class Claim(NamedTuple):
    rank: int
    reason: str
    last: float
    challenging_since: float | None = None


class _Saved(TypedDict, total=False):
    clock: float
    leader: str | None
    claims: dict[str, tuple[int, str, float, float | None]]
    from_branch: list[str]


_LEADERSHIP = Key[_Saved]("race", {}, "checkout")


class Leadership:
    def __init__(self, saved: _Saved) -> None:
        self.clock: float = saved.get("clock", 0.0)
        self.leader: str | None = saved.get("leader")
        self.claims = {name: Claim(*claim) for name, claim in saved.get("claims", {}).items()}
        self.from_branch: list[str] = saved.get("from_branch", [])

    def saved(self) -> _Saved:
        return {
            "clock": self.clock,
            "leader": self.leader,
            "claims": dict(self.claims),
            "from_branch": self.from_branch,
        }

    def observe(self, evidence: Sequence[Evidence], *, from_file: bool, seconds_to_lead: float) -> None:
        """`evidence` is one event's, strongest first. A challenger must last `seconds_to_lead`."""
        for found in evidence:
            self._claim(found)
        if not evidence:
            return
        best = evidence[0]
        leading = self.claims.get(self.leader or "")
        if leading is None or best.context == self.leader or best.rank <= BRANCH:
            self._lead(best.context)
        elif leading.rank > BRANCH and (from_file or best.rank < leading.rank):
            claim = self.claims[best.context]
            since = self.clock if claim.challenging_since is None else claim.challenging_since
            self.claims[best.context] = claim._replace(challenging_since=since)
            if self.clock - since >= seconds_to_lead:
                self._lead(best.context)

    def change_branch(self, evidence: Sequence[Evidence]) -> list[str]:
        """Gives the contexts that stay behind with the old branch."""
        left, self.from_branch = self.from_branch, [found.context for found in evidence]
        return [name for name in left if name not in self.from_branch]

    def lapsed(self, lifetime: float) -> list[str]:
        """Gives those without evidence for `lifetime`, and the weakest of a crowd. A branch never lapses."""

        def has_lapsed(name: str, claim: Claim) -> bool:
            if claim.rank == SAID:
                return self.clock - claim.last > lifetime * _SAID_OUTLASTS
            stands = name == self.leader or name in self.from_branch
            return not stands and self.clock - claim.last > lifetime

        crowded_out = [name for name in self.by_strength()[_MOST_ACTIVE:] if self.claims[name].rank > BRANCH]
        return [name for name, claim in self.claims.items() if has_lapsed(name, claim) or name in crowded_out]

    def withdraw(self, name: str) -> None:
        self.claims.pop(name, None)
        if name == self.leader:
            self.leader = next(iter(self.by_strength()), None)

    def by_strength(self) -> list[str]:
        def weakness(name: str) -> tuple[bool, int, float]:
            return name != self.leader, min(self.claims[name].rank, BRANCH + 1), -self.claims[name].last

        return sorted(self.claims, key=weakness)

    def _claim(self, found: Evidence) -> None:
        old = self.claims.get(found.context)
        # Being named or being on a branch stays the reason. Among weaker ones the latest wins.
        keeps_reason = (
            old is not None and old.rank < found.rank and (old.rank <= BRANCH or old.last == self.clock)
        )
        rank, reason = (old.rank, old.reason) if old and keeps_reason else (found.rank, found.reason)
        self.claims[found.context] = Claim(rank, reason, self.clock, old and old.challenging_since)

    def _lead(self, name: str) -> None:
        self.leader = name
        self.claims = {other: claim._replace(challenging_since=None) for other, claim in self.claims.items()}


def load(memory: Memory) -> Leadership:
    return Leadership(memory.read(_LEADERSHIP))


def keep(memory: Memory, lead: Leadership) -> None:
    memory.write(_LEADERSHIP, lead.saved())


def name(memory: Memory) -> str | None:
    return load(memory).leader


def chosen(memory: Memory) -> str | None:
    """Gives the leader if somebody named it outright."""
    lead = load(memory)
    claim = lead.claims.get(lead.leader or "")
    return lead.leader if claim and claim.rank == SAID else None


def tags(memory: Memory) -> list[str]:
    """Gives the contexts that only describe the work: all but the leader, the branch and those named."""
    lead = load(memory)
    return [each for each in lead.by_strength() if each != lead.leader and lead.claims[each].rank > BRANCH]


def active(memory: Memory) -> list[Context]:
    """The leading one comes first."""
    lead = load(memory)
    found = (contexts.get(memory.store, memory.project.id, name) for name in lead.by_strength())
    return [
        context._replace(reason=lead.claims[context.name].reason)
        for context in found
        if context and context.status == "active"
    ]
