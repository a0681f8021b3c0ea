"""Keeps the tools for a client that asks `server/discover`, tires of waiting, and sends `initialize`.

The SDK settles on a protocol at the first request, so discovery is answered apart from the connection.
"""

from typing import Any

import anyio
from mcp.server.lowlevel import Server
from mcp.shared.message import SessionMessage


async def serve(server: Server[Any], reader: Any, writer: Any) -> None:
    forward, forwarded = anyio.create_memory_object_stream[SessionMessage | Exception]()

    async def sort() -> None:
        is_opening = True
        async with forward:
            async for item in reader:
                is_opening &= getattr(getattr(item, "message", None), "method", "") == "server/discover"
                await (writer.send(await _answer(server, item)) if is_opening else forward.send(item))

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(sort)
        await server.run(forwarded, writer, server.create_initialization_options())
        tasks.cancel_scope.cancel()


async def _answer(server: Server[Any], request: SessionMessage) -> SessionMessage:
    ask, asked = anyio.create_memory_object_stream[SessionMessage | Exception]()
    answer, answered = anyio.create_memory_object_stream[SessionMessage]()
    async with anyio.create_task_group() as tasks, ask:
        tasks.start_soon(server.run, asked, answer, server.create_initialization_options())
        await ask.send(request)
        reply = await answered.receive()
        tasks.cancel_scope.cancel()
    return reply
