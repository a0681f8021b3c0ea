"""How soon the MCP server lists its tools and the terminal answers a search, each beside a yardstick.

python -m benchmarks.recall_start [--runs N]
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
from benchmarks.hooks import milliseconds
from benchmarks.recall_speed import Server
from support import shop_notes
from support.repository import Repository

from backstory.app import App
from backstory.commands.tools import INSTRUCTIONS
from backstory.features import notes
from backstory.features.agents.connect.config_files import own_command
from backstory.features.recall import by_meaning
from backstory.formats.text import count_tokens

EMPTY_SERVER = """
import anyio, mcp_types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

async def listed(*_):
    return mcp_types.ListToolsResult(tools=[])

async def run():
    server = Server("empty", on_list_tools=listed)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

anyio.run(run)
"""


def to_tool_list(command, root, home):
    """Gives the wait and the processor time in milliseconds, and the list."""
    server = Server(command, root, BACKSTORY_HOME=str(home))
    listed = server.request("tools/list")
    wait, used = time.perf_counter() - server.started, sum(psutil.Process(server.process.pid).cpu_times()[:2])
    server.process.communicate()
    return 1000 * wait, 1000 * used, listed


def row(name, target, measured, yardstick):
    """The first round warms the caches."""
    waits, work = (
        [summed(run[at] for run in runs[1:]) for runs in (measured, yardstick)]
        for at, summed in enumerate((median, sum))
    )
    return f"| {name} | {waits[0] / waits[1]:.2f} | {work[0] / work[1]:.2f} | {target} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=15)
    runs = parser.parse_args().runs
    ours, empty, search, status = [], [], [], []
    with tempfile.TemporaryDirectory() as folder:
        home, repo = Path(folder, "home"), Repository.create(Path(folder, "shop"))
        repo.commit("Describe the shop", {"README.md": "# Shop\n\nIt sells tea.\n"})
        memory = App(home).open(repo.root)
        for text in shop_notes.NOTES:
            notes.remember(memory, text)
        by_meaning.index(memory, lambda *_: None)
        terminal = [*own_command(), "-C", repo.root]
        for _ in range(1 + runs):
            ours.append(to_tool_list([*own_command(), "mcp"], repo.root, home))
            empty.append(to_tool_list([sys.executable, "-c", EMPTY_SERVER], repo.root, home))
            search.append(milliseconds([*terminal, "recall", "how do we represent money"], {}, home))
            status.append(milliseconds([*terminal, "status"], {}, home))
    print("| | wait | processor time | target |\n|---|---|---|---|")
    print(row("MCP from start to tool list, against an empty server", 1.25, ours, empty))
    print(row("`backstory recall`, against `backstory status`", 3, search, status))
    listed = ours[0][2]
    print(f"\n{len(listed['tools'])} tools take {count_tokens(json.dumps(listed) + INSTRUCTIONS)} tokens.")


if __name__ == "__main__":
    main()
