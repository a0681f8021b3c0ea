"""Finds the project here that another store means. Once made, a match holds."""

from collections import Counter
from functools import cached_property

from backstory.errors import Refusal
from backstory.features.memory import Memory
from backstory.features.sync.wire import ProjectValue
from backstory.model import Project
from backstory.rules.identity import normal_remote
from backstory.store import decisions, projects


class Matches:
    def __init__(self, memory: Memory, own_stream: str) -> None:
        self._store, self.own_stream = memory.store, own_stream
        self._here = {project.id: project for project in projects.everything(memory.store)}
        self._made = memory.read(decisions.SYNC_MATCHES)
        self._made |= {f"{own_stream}/{project}": project for project in self._here}
        self._unmatched: dict[str, ProjectValue] = {}

    @property
    def waiting(self) -> list[ProjectValue]:
        """Lists projects that cannot be recognised here yet.

        Their records stay on the remote until they can.
        """
        return list({theirs.id: theirs for theirs in self._unmatched.values()}.values())

    def of(self, stream: str, project: str) -> str | None:
        return self._made.get(f"{stream}/{project}")

    def settle(self, described: list[tuple[str, ProjectValue]]) -> None:
        # One match can lead to the next, where the other stores have matched a project among themselves.
        for find in (self._vouched_for, self._recognised, self._vouched_for, self._added):
            for stream, theirs in described:
                if self.of(stream, theirs.id) is None and (project := find(theirs)):
                    self._match(f"{stream}/{theirs.id}", theirs, project)
        self._unmatched = {f"{s}/{p.id}": p for s, p in described if self.of(s, p.id) is None}

    def link(self, waiting_id: str, project: str) -> None:
        chosen = {name: theirs for name, theirs in self._unmatched.items() if theirs.id == waiting_id}
        if not chosen:
            known = ", ".join(theirs.id for theirs in self.waiting) or "none"
            raise Refusal(f"No project {waiting_id!r} is waiting for its place here; there is: {known}")
        for name, theirs in chosen.items():
            self._match(name, theirs, project)
            del self._unmatched[name]

    def describe(self, project_id: str) -> ProjectValue:
        project, own = self._here[project_id], f"{self.own_stream}/{project_id}"
        return ProjectValue.model_construct(
            id=project.id,
            name=project.name,
            remote=project.remote,
            root_commit=self._root_commits.get(project.id),
            known_as=sorted(
                name for name, found in self._made.items() if found == project.id and name != own
            ),
        )

    def _match(self, name: str, theirs: ProjectValue, project: str) -> None:
        self._made = dict.fromkeys([name, *theirs.known_as], project) | self._made
        decisions.SYNC_MATCHES.write(self._store, self._made)

    def _vouched_for(self, theirs: ProjectValue) -> str | None:
        return next((self._made[name] for name in theirs.known_as if name in self._made), None)

    def _recognised(self, theirs: ProjectValue) -> str | None:
        here = self._here.values()
        by_remote = [ours.id for ours in here if theirs.remote and ours.remote == theirs.remote]
        others = [ours.id for ours in here if self._is_same(ours, theirs)]
        return by_remote[0] if by_remote else others[0] if len(others) == 1 else None

    def _is_same(self, ours: Project, theirs: ProjectValue) -> bool:
        """A first commit alone is not enough, as repositories from one template share it."""
        root_commit = self._root_commits.get(ours.id)
        if ours.remote and theirs.remote:
            return False
        if root_commit and theirs.root_commit:
            return root_commit == theirs.root_commit and bool(_names(ours) & _names(theirs))
        return ours.id == theirs.id

    def _added(self, theirs: ProjectValue) -> str | None:
        """A project with a remote is made now, and found by that remote when it is first opened."""
        found = self._recognised(theirs)
        if found or not theirs.remote:
            return found
        taken = {project.casefold() for project in self._here}
        labels = (theirs.id, *(f"{theirs.id}-{number}" for number in range(2, len(taken) + 3)))
        label = next(label for label in labels if label.casefold() not in taken)
        remote = self._store.redact(normal_remote(theirs.remote))
        self._here[label] = Project(label, theirs.name, remote)
        projects.put(self._store, self._here[label])
        return label

    @cached_property
    def _root_commits(self) -> dict[str, str]:
        """Returns them only where, together with its name, they tell a project from the others here."""
        found = {
            seen.project: seen.root_commit for seen in projects.checkouts(self._store) if seen.root_commit
        }
        marks = {project: (commit, self._here[project].name) for project, commit in found.items()}
        counts = Counter(marks.values())
        return {project: found[project] for project, mark in marks.items() if counts[mark] == 1}


def _names(project: Project | ProjectValue) -> set[str]:
    return {project.name.casefold(), (project.remote or project.name).rpartition("/")[2].casefold()}
