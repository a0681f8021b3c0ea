"""Events of a conversation, and the chapter that is told of them."""

from backstory.features.book.story.facts import Facts
from backstory.features.book.story.write import Background, tell
from backstory.model import Chapter, EventOf, Note

EDIT = EventOf("edit", 0, {"by": "agent", "diff": "+def load_rates():"}, "tax.py")


def user(text):
    return EventOf("message", 0, {"role": "user", "text": text})


def agent(text):
    return EventOf("message", 0, {"role": "assistant", "text": text})


def commit(subject):
    return EventOf("git", 0, {"action": "commit", "message": subject, "paths": ["tax.py"]})


def edit(path, diff="+x = 1"):
    return EventOf("edit", 0, {"by": "agent", "diff": diff}, path)


def ran(command, output="", exit_code=0):
    return EventOf("command", 0, {"command": command, "exit_code": exit_code, "output": output})


def told(*events, steps=()):
    listed = [Note(step, "task", source="auto:todo", created=at) for at, step in enumerate(steps)]
    return tell(Chapter("", 0, 0), Facts(events), Background(listed))
