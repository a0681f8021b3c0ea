"""Tells the kinds of session apart, and names them for people."""

import re

from backstory.formats import times

_HOSTS = {
    "claude": "Claude Code",
    "codex": "Codex",
    "opencode": "OpenCode",
    "copilot": "Copilot",
    "cursor": "Cursor",
    "gemini": "Gemini CLI",
}


def is_guest(session: str) -> bool:
    """The terminal, a script and the MCP server have no session that lasts."""
    return session in ("", "mcp")


def is_window(session: str) -> bool:
    return session.startswith("editor:")


def is_conversation(session: str) -> bool:
    return not (is_guest(session) or is_window(session))


def without_host(session: str) -> str:
    """An exchange names its session so, since a transcript does."""
    return session.partition(":")[2] or session


def kind_of(session: str) -> str:
    """Gives "Codex session" for `codex:019a…`. A name that somebody chose stays as it is."""
    if ", " in session:  # A chapter of the first release can have several.
        return ", ".join(dict.fromkeys(map(kind_of, session.split(", "))))
    if is_guest(session):
        return "terminal"
    if is_window(session):
        return "editor window"
    if host := _HOSTS.get(session.partition(":")[0]):
        return f"{host} session"
    return "agent's session" if re.search(r"[0-9a-f]{8}|^ses_", session) else session


def name_of(session: str, began: float) -> str:
    """The time of its start tells it from another of its kind."""
    return f"the {kind_of(session)}" + (
        f" of {times.time_of_day(began)}" if began and not is_guest(session) else ""
    )
