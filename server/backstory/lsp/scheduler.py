"""Regularly stores what the tracker queued, ticks, and tells the editor what changed."""

import asyncio
import threading
import time
from contextlib import suppress

from backstory.errors import BackstoryError, StoreBusyError
from backstory.features import status, tracking
from backstory.features.memory import Memory
from backstory.features.tracking.git import LAST_LOOK
from backstory.lsp.broken_rules import BrokenRules
from backstory.lsp.progress import IndexProgress
from backstory.lsp.tracker import Tracker
from backstory.lsp.window import Window

AFTER_AN_ACTION = 0.2
WHILE_TYPING = 2.0
_WHEN_IDLE = 5.0
_RECOUNT_STALE_SECONDS = 60


class Scheduler:
    def __init__(self, window: Window, tracker: Tracker) -> None:
        self._window = window
        self._tracker = tracker
        self._broken_rules = BrokenRules(window)
        self._timer: asyncio.TimerHandle | None = None
        self._running: asyncio.Future[None] | None = None
        self._sent: status.Status | None = None
        self._stale_count: tuple[object, int] = (None, 0)
        self._counting = (0.0, 0.0)
        self._stopping = threading.Event()

    def start(self) -> None:
        self.soon(0)
        progress = IndexProgress(self._window.server)
        threading.Thread(target=self._upkeep, args=(progress,), name="upkeep", daemon=True).start()

    def soon(self, delay: float = AFTER_AN_ACTION) -> None:
        loop = asyncio.get_running_loop()
        if self._timer is None or self._timer.when() > loop.time() + delay:
            if self._timer:
                self._timer.cancel()
            self._timer = loop.call_later(delay, self._on_timer)

    def after_files_changed(self, delay: float = AFTER_AN_ACTION) -> None:
        self._stale_count = (None, self._stale_count[1])
        self.soon(delay)

    def catch_up(self) -> None:
        """It runs on the writer's thread, so that a command sees the effects of all that came before it."""
        self._tracker.drain()
        for memory in list(self._window.memories.values()):
            self._window.app.tick(memory)

    def stop(self) -> None:
        """It runs on the writer's thread."""
        if self._stopping.is_set():
            return
        self._stopping.set()
        with suppress(BackstoryError), self._window.app.store.waiting_at_most(1):
            self._tracker.drain()
            for memory in list(self._window.memories.values()):
                tracking.record(memory, "closed", {"why": "the window closed"})
                memory.plugins.call("on_session_end", memory=memory)
            self.catch_up()

    def _on_timer(self) -> None:
        self._timer = None
        if self._running and not self._running.done():
            self.soon(AFTER_AN_ACTION)
        elif not self._stopping.is_set():
            self._running = asyncio.ensure_future(self._run_once())
            self.soon(_WHEN_IDLE)

    async def _run_once(self) -> None:
        self._tracker.take_typing()
        self._tracker.take_watched()
        try:
            now = await self._window.in_order(self._work)
        except StoreBusyError:
            return
        except Exception as error:
            self._window.app.log("language server", error)
            self._window.say_once(str(error))
            return
        for memory in list(self._window.memories.values()):
            for problem in memory.settings.problems:
                self._window.say_once(problem)
        if now and now != self._sent and not self._stopping.is_set():
            self._announce(now)
        await self._broken_rules.refresh()

    def _work(self) -> status.Status | None:
        window = self._window
        window.reopen()
        if window.folders and not window.memories:
            window.current()
        self.catch_up()
        if not window.memories:
            return None
        memory = window.current()
        return status.status(memory, self._stale_notes(memory))

    def _stale_notes(self, memory: Memory) -> int:
        """Counting looks at every noted file. It gets a tenth of the time, or without cause a thousandth."""
        basis = (memory.checkout.id, self._window.app.revision(), memory.read(LAST_LOOK))
        counted_at, cost = self._counting
        rest = 10 * cost if self._stale_count[0] != basis else max(_RECOUNT_STALE_SECONDS, 1000 * cost)
        if time.monotonic() - counted_at >= rest:
            began = time.thread_time()
            self._stale_count = (basis, status.count_stale_notes(memory))
            self._counting = (time.monotonic(), time.thread_time() - began)
        return self._stale_count[1]

    def _announce(self, now: status.Status) -> None:
        server, before = self._window.server, self._sent
        self._sent = now
        server.protocol.notify("backstory/status", now)
        workspace = server.client_capabilities.workspace
        can_refresh = workspace and workspace.code_lens and workspace.code_lens.refresh_support
        if can_refresh and before and before["revision"] != now["revision"]:
            server.workspace_code_lens_refresh(None)

    def _upkeep(self, progress: IndexProgress) -> None:
        while not self._stopping.wait(_WHEN_IDLE):
            for memory in list(self._window.memories.values()):
                try:
                    self._window.app.upkeep(memory, self._stopping, progress.report)
                except Exception as error:
                    progress.report("", 0, 0)
                    self._window.app.log("upkeep", error)
                    self._stopping.wait(60 * _WHEN_IDLE)
