"""Holds the openings by which a chapter's lines are known again, in today's words and the first release's."""

import re

from backstory.model import Chapter

ASKED = "Asked: "
CORRECTED = "Corrected: "
COMMITTED = "Committed: "
CURED = "; cured by edits to "
DONE = "Done: "
UNFINISHED = "Left unfinished: "
LAST_SAID = "The agent last said: "
WAITING = "The agent was waiting for an answer: "
AGREED = "The user had agreed to: "
PART_OF = "That follows on from the request: "
IN_REPLY = "That was in reply to: "
CHOSEN = "The user had chosen: "
PLAN = "The user had approved the plan: "
HAD_DONE = "The agent had not answered, but "
NEXT = "Named as next: "
LEFT_TO_DO = "Left to do: "
LEFT_AT = "Left at "
TASKS_LEFT_OUT = "(More open tasks: "
CONFLICT = "A merge conflict was left unresolved."

OF_THE_REQUEST = (UNFINISHED, PART_OF, IN_REPLY, CHOSEN, PLAN)
OF_THE_TURN = (*OF_THE_REQUEST, LAST_SAID, HAD_DONE, WAITING, AGREED, NEXT)

_OPEN_ENDS = (UNFINISHED, LAST_SAID, WAITING, AGREED, "Still under way: ", "The agent waits for an answer: ")
_TASKS = (LEFT_TO_DO, "Still to do: ")
_FAILURE = r"`.*` (?:failed on its last run|had an error when|still fails|still has an error)|\(More failures"
# Only git, the last run or the last edit can say whether these still hold.
_OF_THE_MOMENT = (
    r"The work is committed on |No commit (?:on `.*` )?holds |Passed on (?:the|its) last run: "
    r"|A merge conflict "
    r"|Edited after the tests last ran: |The last edit was at |Committed on `|\(More open tasks: "
    r"|`.*` is merged\."
    r"|\(Left out: "
)


def is_open_end(line: str) -> bool:
    return line.startswith(_OPEN_ENDS)


def is_failure(line: str) -> bool:
    return re.match(_FAILURE, line) is not None


def is_of_the_moment(line: str) -> bool:
    return re.match(_OF_THE_MOMENT, line) is not None


def task_in(line: str) -> str:
    return next((line.removeprefix(opening) for opening in _TASKS if line.startswith(opening)), "")


def branch_of(chapter: Chapter) -> str:
    """A chapter of the first release names its branch only in a sentence."""
    named = (re.match(r"(?:The work is committed|No commit) on `(.+?)`", line) for line in chapter.continuity)
    return chapter.branch or next((found[1] for found in named if found), "")
