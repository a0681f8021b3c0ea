"""Keeps what one conversation has reported and been told, and builds the reply to its next hook."""

from binascii import crc32
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from backstory.features.agents.hook import payloads
from backstory.features.agents.hook.payloads import Hook
from backstory.features.memory import Memory
from backstory.formats.text import one_line
from backstory.model import Note
from backstory.store import conversations

_MOST_REMEMBERED = 500


class Conversation:
    def __init__(self) -> None:
        self.hooks: list[tuple[str, float, int, str]] = []
        """This holds the key, time, digest and configuration of the last few hooks, to spot a repeat."""
        self.messages: list[int] = []
        """This holds digests of the messages that are stored, which the transcript will repeat."""
        self.prompt = 0
        """This is the digest of the last prompt among them."""
        self.launched_in = ""
        """This folder names its project, wherever its shell goes afterwards."""
        self.has_tool_hooks = False
        self.is_users = True
        """A person is behind the run, or the settings say to take it so."""
        self.has_ended = False
        self.running: list[list[str]] = []
        """These are the job and the text of each command that has no result yet."""
        self.settled: list[int] = []
        """These are digests of the jobs whose results hooks have stored, which the transcript will repeat."""
        self.caught_up = 0.0
        """This is when the turn began, before which there is nothing to catch up with."""
        self.transcript = 0
        """This is a digest of the name of the file that `offset` is in."""
        self.offset = 0
        self.followed = 0.0
        """This is when the transcript was last read."""
        self.tokens = 0
        """This counts the conversation that no usage event has counted yet."""
        self.window = 0
        self.passed: list[int] = []
        """These are the thresholds that the agent's context is now past."""
        self.closes_at_stop = False
        self.shown: list[str] = []
        """These are the notes in the context of the agent and of each subagent."""
        self.began = 0.0
        """Since then the agent has seen for itself what was said and committed."""
        self.looked_at: list[int] = []
        """These are digests of the files that were weighed against the last prompt."""
        self.given = 0
        """So many things from the past have been given since the last prompt."""
        self.told = 0.0
        """This is when the agent was last brought up to date."""
        self.owed: list[str] = []
        """These are the moments at which the host could not hear the answer."""


def load(memory: Memory) -> Conversation:
    known = Conversation()
    vars(known).update(conversations.progress(memory.store, memory.session))
    return known


@contextmanager
def changing(memory: Memory, hook: Hook, captured: float = 0, delivered: float = 0) -> Iterator[Conversation]:
    """Uses one transaction, since an agent runs several tools, and so several hooks, at once."""
    with memory.store.transaction():
        known = load(memory)
        yield known
        kept = {
            name: value[-_MOST_REMEMBERED:] if isinstance(value, list) else value
            for name, value in vars(known).items()
        }
        conversations.put(memory.store, memory.session, hook.host, kept, captured, delivered)


def digest(text: str) -> int:
    return crc32(one_line(text).encode(errors="replace"))


_LEAST_ROOM = 300


class Reply:
    """Most hooks have nothing to say, so `agent_text` loads only when there is something."""

    def __init__(self, hook: Hook) -> None:
        self.hook = hook
        self.blocks: list[str] = []
        self.shown: list[str] = []
        self.told = 0.0
        """This is when this reply brought the agent up to date, if it did."""
        self.is_answered = False
        self.is_settled = False
        """The hook's event is stored, or need not be."""

    @property
    def text(self) -> str:
        if not (self.blocks and self.hook.is_heard):
            return ""
        from backstory.formats.agent_text import tagged

        return tagged("\n\n".join(self.blocks))

    @property
    def room(self) -> int:
        from backstory.formats.agent_text import size

        return payloads.room(self.hook) - sum(size(block) + 2 for block in self.blocks)

    def add(self, text: str, notes: Iterable[Note] = ()) -> None:
        if text.strip() and self.room > _LEAST_ROOM:
            from backstory.formats import agent_text

            self.blocks.append(agent_text.clipped(text.strip(), self.room))
            self.note_shown(notes)

    def add_notes(self, heading: str, notes: Iterable[Note], shown_before: Collection[str] = ()) -> None:
        """Those left out for lack of room do not count as shown."""
        new = [note for note in notes if self.is_new(note, shown_before)]
        new.sort(key=lambda note: not note.critical)
        if new:
            from backstory.formats import agent_text

            text, count = agent_text.listing(
                heading, [agent_text.note_entry(note) for note in new], self.room
            )
            self.add(text, new[:count])

    def add_rules(self, breaker: str, rules: Iterable[Note]) -> None:
        """A rule is told each time that it is broken, even if the agent has seen it."""
        advice = "Nothing was blocked. Put it right, or tell the user why the rule should not hold here"
        self.add_notes(f"{breaker} breaks a rule. {advice}:", rules)

    def note_shown(self, notes: Iterable[Note]) -> None:
        self.shown += (self._key(note) for note in notes)

    def is_new(self, note: Note, shown_before: Collection[str] = ()) -> bool:
        return self._key(note) not in (*shown_before, *self.shown)

    def _key(self, note: Note) -> str:
        """A subagent has a context of its own, and a corrected note is new again."""
        return f"{self.hook.subagent}/{note.id}/{note.updated:.0f}"
