"""A server must not outlive the program that started it."""

import os
import threading
import time

_LOOK_SECONDS = 1


def exit_with_parent() -> None:
    """The input can stay open after the parent is gone, because another of its children holds it.

    On Windows a parent's id never changes, and only the end of the input tells.
    """
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_LOOK_SECONDS)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
