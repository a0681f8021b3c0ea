"""`backstory hook HOST`. Whatever goes wrong, it exits with 0 in time, and keeps the cause for `doctor`."""

import gc
import json
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from backstory.app import App
from backstory.config import Settings
from backstory.errors import BackstoryError, Refusal
from backstory.features.agents.hook import payloads, whereabouts
from backstory.features.agents.hook.conversation import Reply
from backstory.features.agents.hook.payloads import Hook
from backstory.features.agents.hook.respond import is_worth_answering, respond
from backstory.formats.text import decode, one_line

# With Python's own start, a hook stays under 2 s.
_SECONDS = 1.75
# The rest is for putting the event aside.
_WORK_SHARE = 0.85
_LOCK_SECONDS = 0.5
_MOST_INPUT_BYTES = 100_000_000
_SMALL_INPUT_BYTES = 500_000


def run(argv: list[str]) -> int:
    gc.disable()  # Collecting garbage is wasted on a process this short.
    with suppress(Exception):
        this = _Run(argv)
        with this.app.store.ahead_of_long_work():
            this.finish()
    if threading.active_count() > 1:
        # Whatever is still waiting is abandoned; SQLite rolls its transaction back.
        os._exit(0)
    gc.freeze()
    return 0


class _Run:
    def __init__(self, argv: list[str]) -> None:
        self.argv = argv
        self.seconds = _seconds()
        self.app = App(wait=_LOCK_SECONDS)
        self.started, self.stopwatch = self.app.clock(), time.monotonic()
        self.settings: Settings | None = None
        self.reply: Reply | None = None
        self.output = sys.stdout.buffer

    def finish(self) -> None:
        self._until(self.seconds * _WORK_SHARE, self._work)
        if (reply := self.reply) is None:
            return
        answer = payloads.reply(reply.hook, reply.text if reply.is_answered else self._stand_in(reply))
        if not reply.is_settled:
            self._until(self.seconds, lambda: self._put_aside(reply))
        if answer:
            self.output.write(answer.encode(errors="replace") + b"\n")
            self.output.flush()

    def _work(self) -> None:
        folder, host = _arguments(self.argv)
        hook = payloads.read(host, _payload(), os.urandom(4).hex())
        if hook is None or not is_worth_answering(hook):
            return
        if hook.moment == "before_tool":
            self.app.store.wait *= 2  # A patch cannot be taken later.
        self.reply = Reply(hook := _located(self.app, hook, folder))
        hook = self.reply.hook = whereabouts.as_remembered(self.app.store, hook)
        memory = self.app.open(
            Path(hook.launched_in), session=hook.conversation, for_agent=True, in_hook=True
        )
        self.settings = memory.settings
        # Plugins may print, and only the reply belongs on standard output.
        sys.stdout = sys.stderr
        respond(memory, self.reply, self.app.tick, self.started)

    def _stand_in(self, unfinished: Reply) -> str:
        """The store was held or damaged, or the work took too long. This reads one file, however late."""
        reply = Reply(unfinished.hook)
        reply.blocks = list(unfinished.blocks)  # The work may still be going on.
        if reply.hook.moment in ("start", "compacted") and not reply.blocks:
            from backstory.features.agents.hook import standby

            reply.add(standby.brief(self.app.home, reply.hook))
        elif reply.hook.moment == "prompt":
            reply.add("Backstory could not read its store in time, so notes on this request may be missing.")
        return reply.text

    def _put_aside(self, reply: Reply) -> None:
        from backstory.features.agents.hook import spool

        spool.put_aside(self.app.store.path, self.settings, reply.hook, self.started)

    def _until(self, seconds: float, work: Callable[[], None]) -> None:
        where = " ".join(self.argv[self.argv.index("hook") :][:2])

        def logged() -> None:
            try:
                work()
            except BaseException as problem:
                self.app.log(where, problem)

        thread = threading.Thread(target=logged, daemon=True)
        thread.start()
        thread.join(self.stopwatch + seconds - time.monotonic())
        if thread.is_alive():
            waiting_for = "its work" if self.reply else "its input"
            self.app.log(where, f"gave up waiting for {waiting_for} after {seconds:.1f} s")


def _seconds() -> float:
    try:
        return min(max(float(os.environ["BACKSTORY_HOOK_SECONDS"]), 0.1), 60)
    except (KeyError, ValueError):
        return _SECONDS


def _arguments(argv: list[str]) -> tuple[str, str]:
    folder, rest = (argv[1], argv[3:]) if argv[0] == "-C" else ("", argv[1:])
    # A flag that a later release added is no reason to lose the event.
    host = next((word for word in rest if word in payloads.HOST_NAMES), None)
    if host is None:
        given = one_line(" ".join(rest), 60)
        raise Refusal(f"There is no host {given!r}: choose from {', '.join(payloads.HOST_NAMES)}")
    return folder, host


def _located(app: App, hook: Hook, folder: str) -> Hook:
    named = (hook.directory, folder, os.environ.get("CLAUDE_PROJECT_DIR"), "" if hook.directory else ".")
    directory = next((each for each in named if each and os.path.isdir(each)), None)
    # The shell may stand in a scratch folder that has since been removed.
    directory = directory or whereabouts.first_folder(app.store, hook)
    if directory is None:
        raise Refusal(f"There is no folder {folder or hook.directory or '.'}")
    return whereabouts.as_the_host_says(hook._replace(directory=os.path.abspath(directory)))


def _payload() -> dict[str, Any]:
    """Reads without waiting for the end of the input, which a host may leave open."""
    data = bytearray()
    while chunk := os.read(0, 1 << 20):
        data += chunk
        if len(data) > _MOST_INPUT_BYTES:
            raise Refusal(f"The input is larger than {_MOST_INPUT_BYTES:,} bytes")
        if len(data) < _SMALL_INPUT_BYTES:
            with suppress(BackstoryError):
                return _parsed(data)
    return _parsed(data)


def _parsed(data: bytearray) -> dict[str, Any]:
    try:
        payload = json.loads(decode(bytes(data)), strict=False)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"The input is not JSON: {error}") from error
    if not isinstance(payload, dict):
        raise Refusal("The input is not a JSON object")
    return payload
