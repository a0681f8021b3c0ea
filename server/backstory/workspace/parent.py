"""A server must not outlive the program that started it."""

import os
import sys
import threading
import time

_LOOK_SECONDS = 1


def is_running(process: int) -> bool:
    """On Windows the signal that asks would end the process, so there every one counts as running."""
    if sys.platform != "win32":
        try:
            os.kill(process, 0)
        except ProcessLookupError:
            return False
        except (OSError, OverflowError):
            pass
    return True


def exit_with_parent() -> None:
    """The input can stay open after the parent is gone, because another of its children holds it.

    On Windows a parent's id never changes, and only the end of the input tells.
    """
    if sys.platform == "win32":
        return
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_LOOK_SECONDS)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
