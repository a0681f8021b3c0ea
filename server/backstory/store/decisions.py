"""Declares the keys of `state` that hold what a user decided.

Unlike the others, none can be worked out again.
"""

from backstory.store.state import Key

TRUSTED = Key[bool | None]("trusted", None, "project")
"""This says whether agents get what the repository brings. It is None until someone has said."""

PAUSED = Key[bool]("paused", False, "store")
UNTRACKED = Key[bool]("untracked", False, "project")

Spans = list[tuple[float, float | None]]
"""Each has a start and an end, which is None while it lasts."""
PAUSED_TIMES = Key[Spans]("paused_times", [], "store")
UNTRACKED_TIMES = Key[Spans]("untracked_times", [], "project")
DISABLED_TIMES = Key[Spans]("disabled_times", [], "checkout")
"""During these, agents' hooks found tracking switched off in the settings."""

PROPOSED = Key[dict[str, str]]("proposed", {}, "project")
"""These are the notes that were put forward for promotion, by id, each with its target."""

UNHELPFUL = Key[list[str]]("unhelpful", [], "project")
"""These are the ids of the notes, exchanges and commits that agents no longer get unasked."""

DECLINED = Key[list[str]]("declined", [], "store")
"""These are the questions of `sync` that were answered with no."""

TYPED = Key[dict[str, str]]("typed", {}, "checkout")
"""These are the notes that were typed into working memory, by id, each with its heading."""

REMOVED_LINES = Key[list[str]]("removed_lines", [], "checkout")
"""These are the ids of the notes whose lines were deleted from working memory."""

SYNC_REMOTE = Key[str | None]("sync_remote", None, "store")

SYNC_MATCHES = Key[dict[str, str]]("sync_matches", {}, "store")
"""This maps a project's id on another machine to its id here."""

CLAUDE_MEMORY = Key[dict[str, str] | None]("claude_memory", None, "store")
"""While Claude Code is connected, this holds its `settings` folder and where its memory was `moved_to`."""

PROJECT_CLAUDE_MEMORY = Key[dict[str, str] | None]("claude_memory", None, "project")

BEFORE_CONNECT = Key[list[str] | None]("before_connect", None, "store")
"""This holds the folders and keys that a host's file had before `connect`, which `disconnect` must leave."""
