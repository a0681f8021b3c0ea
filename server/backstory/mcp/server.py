"""The agents' tools over the Model Context Protocol, on standard input and output."""

import os
import threading
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from backstory.app import App
from backstory.commands import tools
from backstory.errors import BackstoryError
from backstory.features.history import reading
from backstory.features.memory import Memory
from backstory.formats.text import well_formed
from backstory.formats.uris import spelled_path
from backstory.mcp import fallback
from backstory.workspace.parent import exit_with_parent
from backstory.workspace.roots import find_root

_ROOTS_SECONDS = 5
_LOCK_SECONDS = 2
_UPKEEP_SECONDS = 3

Context = ServerRequestContext[Any]


def serve(app: App, directory: Path) -> None:
    """Serves until the client closes the input or dies. The project is its root, else `directory`."""
    exit_with_parent()
    backstory = _Tools(app, directory)
    server = Server(
        "backstory",
        version=version("backstory"),
        instructions=tools.INSTRUCTIONS,
        on_list_tools=backstory.listed,
        on_call_tool=backstory.called,
    )

    async def run() -> None:
        async with stdio_server() as (reader, writer):
            await fallback.serve(server, reader, writer)

    threading.Thread(target=backstory.upkeep, daemon=True).start()
    anyio.run(run)
    backstory.tick()
    # The indexer may be inside the model's native code, which Python's shutdown would crash on.
    os._exit(0)


class _Tools:
    def __init__(self, app: App, directory: Path) -> None:
        self._app = app
        self._directory = directory
        self._memory: Memory | None = None
        self._has_searched = False

    async def listed(self, _context: Context, _params: object) -> types.ListToolsResult:
        listed = [
            types.Tool(
                name=name,
                description=tool.description,
                input_schema=tool.schema,
                # Nothing is lost by any of them: an edited or superseded note keeps its history.
                annotations=types.ToolAnnotations(read_only_hint=True)
                if tool.read_only
                else types.ToolAnnotations(destructive_hint=False, open_world_hint=False),
            )
            for name, tool in tools.all_tools().items()
        ]
        return types.ListToolsResult(tools=listed)

    async def called(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        roots = await _roots(context, params)
        if isinstance(roots, types.InputRequiredResult):
            return roots
        try:
            text, failed = await anyio.to_thread.run_sync(self._call, self._folder(roots), params), False
        except (BackstoryError, OSError) as error:
            text, failed = str(error), True
        # Text alone: given structured content too, some hosts show the model only that.
        return types.CallToolResult(content=[types.TextContent(text=well_formed(text))], is_error=failed)

    def _folder(self, roots: list[Path]) -> Path:
        """Of several roots it picks the one that the server was started in."""
        started_in = (root for root in roots if self._directory.is_relative_to(root))
        return next(started_in, roots[0] if roots else self._directory)

    def _call(self, folder: Path, params: types.CallToolRequestParams) -> str:
        memory = self._open(folder)
        is_first, self._memory = self._memory is None, memory
        if is_first or params.name == "brief":
            self.tick()
        if params.name == "recall" and not self._has_searched:
            # The background has not begun yet, and a fresh clone's first answer would be "Nothing found".
            self._has_searched = True
            reading.catch_up_briefly(memory)
        answer = tools.answer(self._app, memory, params.name, params.arguments or {})
        if self._has_searched and not tools.all_tools()[params.name].read_only:
            from backstory.features.recall import by_meaning

            by_meaning.read_ahead(memory)
        return answer

    def tick(self) -> None:
        # Some hosts start their servers in the home folder, which is no project.
        if self._memory or find_root(self._directory).git_dir:
            with suppress(BackstoryError), self._app.store.waiting_at_most(_LOCK_SECONDS):
                self._app.tick(self._memory or self._open(self._directory))

    def _open(self, folder: Path) -> Memory:
        return self._app.open(folder, session="mcp", for_agent=True)

    def upkeep(self) -> None:
        """Does in the background what neither calls nor the agent's hooks should wait for."""
        while True:
            time.sleep(_UPKEEP_SECONDS)
            try:
                self.tick()
                # The model is loaded only for an agent that uses the tools.
                if self._memory:
                    self._app.upkeep(self._memory)
                elif find_root(self._directory).git_dir:
                    reading.keep_current(self._open(self._directory), threading.Event())
            except Exception as error:
                self._app.log("mcp", error)


async def _roots(
    context: Context, params: types.CallToolRequestParams
) -> list[Path] | types.InputRequiredResult:
    """Asks at each call, as they can change. The newer protocol asks by returning the question."""
    capabilities = context.session.client_capabilities
    if capabilities is None or capabilities.roots is None:
        return []
    answer: object = None
    if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
        if params.input_responses is None:
            return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})
        answer = params.input_responses.get("roots")
    else:
        with anyio.move_on_after(_ROOTS_SECONDS), suppress(MCPError, ValueError):
            answer = await context.session.send_request(types.ListRootsRequest(), types.ListRootsResult)
    roots = answer.roots if isinstance(answer, types.ListRootsResult) else []
    paths = (spelled_path(str(root.uri)) for root in roots)
    return [Path(path) for path in paths if path and os.path.isdir(path)]
