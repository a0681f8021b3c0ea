"""Tells an agent, once, that another live session has edited a file that it is about to edit."""

from backstory.features.agents.hook import record
from backstory.features.agents.hook.conversation import Conversation, Reply
from backstory.features.memory import Memory
from backstory.model import MINUTE, Event, EventOf
from backstory.store import events
from backstory.workspace.git import branch_of_work


def tell_of_edits(memory: Memory, reply: Reply, known: Conversation) -> None:
    """Reading a file counts, since most hosts cannot be heard just before an edit."""
    now = memory.now()
    for path in [path for owner, path in record.files_touched(memory, reply.hook) if owner is memory]:
        branch = branch_of_work(memory.checkout.git_dir)
        wanted: Event = EventOf(
            "edit", now, path=path, session=memory.session, checkout=memory.checkout.id, branch=branch
        )
        since = now - memory.settings.saves.idle_minutes * MINUTE
        edit = events.last_edit_by_another(memory.store, memory.project.id, wanted, since)
        if edit and (key := f"{reply.hook.subagent}/{edit.session}/{path}") not in known.shown:
            from backstory.features.book import stretches
            from backstory.formats.markdown import code
            from backstory.formats.times import ago
            from backstory.rules.sessions import is_window, kind_of

            reply.shown.append(key)
            if stretches.load(memory).is_gone(edit.session):
                continue
            who = (
                "The user, in the editor,"
                if is_window(edit.session)
                else f"Another {kind_of(edit.session)}, still open,"
            )
            reply.add(f"{who} edited {code(path)} {ago(edit.at, now)}.")
