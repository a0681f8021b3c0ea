"""Runs as `backstory`. It alone knows every front door, and loads only the one that is asked for."""

import gc
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from backstory.app import App


def main() -> None:
    arguments = sys.argv[1:]
    command = arguments[2:3] if arguments[:1] == ["-C"] else arguments[:1]
    # Hooks bypass click: it takes too long to load, and its exit status 2 would block an agent.
    if command == ["hook"] and "--help" not in arguments:
        gc.disable()  # Otherwise it runs again and again while the modules load.
        from backstory.hooks.main import run

        sys.exit(run(arguments))
    from backstory.cli.main import run as run_command

    run_command(arguments, {"lsp": _serve_editor, "mcp": _serve_agent})


def _serve_editor(app: "App") -> None:
    from backstory.lsp.server import serve

    serve(app)


def _serve_agent(app: "App") -> None:
    from pathlib import Path

    gc.disable()  # The SDK builds hundreds of classes as it loads, and none of them is garbage.
    from backstory.mcp.server import serve

    gc.freeze()
    gc.enable()
    serve(app, Path.cwd())


if __name__ == "__main__":
    main()
