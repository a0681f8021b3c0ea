"""A developer at work: each action is an event some seconds later, followed by a tick."""

from backstory.features import tracking
from backstory.features.contexts import leadership
from backstory.features.saves import snapshots


class Work:
    def __init__(self, app, memory, clock):
        self.app, self.memory, self.clock = app, memory, clock
        self.tick()

    def tick(self):
        self.app.tick(self.memory)

    def wait(self, **span):
        self.clock.advance(**span)
        self.tick()

    def event(self, kind, path=None, after=5, **data):
        self.clock.advance(seconds=after)
        tracking.record(self.memory, kind, data, path=path)
        self.tick()

    def focus(self, path, **data):
        self.event("focus", path, **data)

    def edit(self, path, lines=(1,), by="editor", **data):
        self.event("edit", path, lines=list(lines), by=by, **data)

    def save(self, path, **data):
        self.event("file_saved", path, **data)

    def errors(self, path, *messages, **data):
        errors = [{"message": message, "line": 1, "source": "checker", "code": None} for message in messages]
        self.event("diagnostics", path, errors=errors, **data)

    def run(self, command, exit_code=0, output=""):
        self.event("command", command=command, exit_code=exit_code, output=output)

    def say(self, text, role="user"):
        self.event("message", role=role, text=text)

    def files(self, operation, *paths, folders=(), **data):
        self.event("files", operation=operation, paths=list(paths), folders=list(folders), **data)

    @property
    def contexts(self):
        return [context.name for context in leadership.active(self.memory)]

    @property
    def triggers(self):
        """Of every save, oldest first."""
        return [trigger for save in reversed(snapshots.listing(self.memory)) for trigger in save.triggers]
