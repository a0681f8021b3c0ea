"""Takes up a context or a branch again. Git switches and stashes only when that is asked for."""

from pathlib import Path
from typing import TypedDict

from backstory.errors import Refusal
from backstory.features.contexts import actions, key_files
from backstory.features.memory import Memory
from backstory.rules.identity import context_name
from backstory.workspace import branches, git, present


class ResumePlan(TypedDict):
    here: str | None
    switch_to: str | None
    """The work was done on this branch, which is not the current one."""
    uncommitted: list[str]
    """These files would have to be stashed first."""
    obstacle: str | None
    """It says why the branch cannot be switched now."""


def plan(memory: Memory, name: str | None, branch: str | None) -> ResumePlan:
    root, git_dir = memory.checkout.root, memory.checkout.git_dir
    found = ResumePlan(here=git.head(git_dir).branch, switch_to=None, uncommitted=[], obstacle=None)
    name = name and actions.find(memory, name).name
    known = branches.local(root) if git_dir and (name or branch) else {}
    if branch and branch not in known:
        raise Refusal(f"There is no branch {branch} any more")
    if name and not branch:
        named = next((each for each in known if context_name(each) == name), None)
        branch = named or key_files.branch_of(memory, name)
    if not git_dir or not branch or branch not in known or branch == git.branch_of_work(git_dir):
        return found
    found["switch_to"], found["uncommitted"] = branch, branches.changed_files(root)
    if operation := present.operation(git_dir):
        found["obstacle"] = f"A {operation} is under way here. Finish or abort it first."
    elif known[branch]:
        found["obstacle"] = f"That branch is open in the folder {Path(known[branch])}."
    return found


def switch(memory: Memory, name: str | None, branch: str | None, *, stash: bool) -> None:
    wanted = plan(memory, name, branch)
    if wanted["obstacle"]:
        raise Refusal(wanted["obstacle"])
    if wanted["uncommitted"] and not stash:
        raise Refusal("There is uncommitted work here, so the branch stays as it is")
    if wanted["switch_to"]:
        branches.switch(memory.checkout.root, wanted["switch_to"], stash=bool(wanted["uncommitted"]))


def has_stash(memory: Memory) -> bool:
    git_dir = memory.checkout.git_dir
    return git_dir is not None and git.branch_of_work(git_dir) in present.stashed_on(git_dir)


def unstash(memory: Memory) -> None:
    if has_stash(memory):
        branches.unstash(memory.checkout.root, git.branch_of_work(memory.checkout.git_dir))
