"""Shows in the editor how far the background has come with a long piece of indexing."""

import asyncio
from itertools import count

from lsprotocol import types
from pygls.lsp.server import LanguageServer

# A new commit or a few notes are read before anyone could read a message about it.
_WORTH_SHOWING = 200


class IndexProgress:
    """It is made on the event loop, and told of the work from any thread."""

    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._loop = asyncio.get_running_loop()
        self._latest: asyncio.Queue[tuple[str, int]] = asyncio.Queue()
        window = server.client_capabilities.window
        self._task = asyncio.ensure_future(self._show()) if window and window.work_done_progress else None

    def report(self, stage: str, done: int, due: int) -> None:
        if self._task and not self._task.done() and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._latest.put_nowait, (stage, due - done))

    async def _show(self) -> None:
        progress = self._server.work_done_progress
        for number in count():
            left = 0
            while left < _WORTH_SHOWING:
                stage, left = await self._latest.get()
            token = f"backstory-index-{number}"
            await progress.create_async(token)
            progress.begin(token, types.WorkDoneProgressBegin("Backstory", message=_message(stage, left)))
            while (latest := await self._latest.get())[1] > 0:
                progress.report(token, types.WorkDoneProgressReport(message=_message(*latest)))
            progress.end(token, types.WorkDoneProgressEnd())


def _message(stage: str, left: int) -> str:
    return f"{stage}, {left:,} to go"
