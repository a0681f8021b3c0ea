"""Tells `doctor` whether each agent is connected, and whether its hooks really fire."""

import os
from pathlib import Path

from backstory.errors import BackstoryError
from backstory.features.agents.connect import config_files, connection, gemini_trust
from backstory.features.agents.connect.host_table import HOSTS
from backstory.features.memory import Memory
from backstory.formats.text import plural
from backstory.formats.times import ago
from backstory.model import Check
from backstory.store import conversations
from backstory.workspace import spool


def checks(memory: Memory) -> list[Check]:
    found = [_check(memory, host) for host in HOSTS]
    if waiting := len(spool.waiting(memory.home, memory.checkout.root)):
        found.append(Check("Agents' events", "notice", f"{plural(waiting, 'event')} waiting for the store"))
    return found


def _check(memory: Memory, host: str) -> Check:
    name = HOSTS[host].name
    try:
        found = connection(memory, host)
    except BackstoryError as error:
        return Check(name, "notice", str(error))
    captured, delivered = conversations.last_contact(memory.store, host)
    contact = f"last captured {_when(memory, captured)}, last delivered {_when(memory, delivered)}"
    if not found.connected:
        advice = f": run `backstory connect {host}`" if found.installed else ""
        history = f"; {contact}" if captured or delivered else ""
        return Check(name, "notice" if found.installed else "ok", f"not connected{advice}{history}")
    if found.program and not config_files.is_runnable(found.program):
        return Check(
            name, "broken", f"connected to {found.program}, which is gone: run `backstory connect {host}`"
        )
    if not found.has_tools:
        return Check(name, "notice", f"has the hooks but not the tools: run `backstory connect {host}` again")
    if host == "gemini" and not gemini_trust.is_trusted(memory.checkout.root, Path.home(), os.environ):
        cure = "Start Gemini CLI here and trust the folder, or use its /permissions command."
        return Check(
            name, "notice", f"connected, but it runs no hook or tool in a folder it does not trust. {cure}"
        )
    if not (captured or delivered):
        return Check(name, "notice", f"connected, but no hook has fired yet. {HOSTS[host].hint}")
    return Check(name, "ok", f"connected; {contact}")


def _when(memory: Memory, at: float) -> str:
    return ago(at, memory.now()) if at else "never"
