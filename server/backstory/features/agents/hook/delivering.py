"""Gives an agent the one or two things that bear on a prompt or a file, and otherwise nothing."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from backstory.errors import BackstoryError, StoreError
from backstory.features.agents.delivery import lexicon, log, reasons
from backstory.features.agents.delivery.code import Code
from backstory.features.agents.delivery.reasons import Reason
from backstory.features.agents.delivery.weighing import Request, subject_of, topic_of
from backstory.features.agents.hook.conversation import Conversation, Reply, changing, digest
from backstory.features.agents.hook.payloads import Hook
from backstory.features.memory import Memory
from backstory.formats.markdown import code as code_span
from backstory.model import Note
from backstory.store import events
from backstory.store.notes import get_many
from backstory.workspace import files

if TYPE_CHECKING:
    from backstory.features.agents.delivery.edits import Edit

_AT_ONCE = 2
_IN_A_TURN = 4
_MOST_FILES = 3
_FEWEST_WORDS = 3
_LONGEST_REQUEST = 3000
_MOST_LINES = 20_000
_USUAL_WORDS = 25
# The bar of a guess rises with each file opened, since the first are those nearest to the request, and for a
# long request, which is near to much. A later request leans on the talk before it, so a guess seldom holds.
_MORE_FILES, _MORE_WORDS, _LATER = 1.0, 0.5, 2.5
# A reading can hardly tell two decisions in one file apart, and the edit is still to come.
_ONLY_READ = 0.25
_TAIL_BYTES = 200_000
_LAST_MESSAGES, _LONGEST_SAID = 3, 1500


def prompts_so_far(memory: Memory) -> Iterator[str]:
    """Gives the newest first."""
    messages = events.latest(memory.store, memory.project.id, "message", 20)
    own = (event.data for event in messages if event.kind == "message" and event.session == memory.session)
    return (data["text"] for data in own if data["role"] == "user")


def about_prompt(memory: Memory, reply: Reply, known: Conversation, prompt: str) -> None:
    from backstory.features.agents.delivery import for_request

    turn = _Turn(memory, reply, known, is_new=True)
    found = [*map(reasons.of_note, for_request.notes_on(memory, prompt, turn.began))]
    if not found:
        found = for_request.history_on(memory, prompt, turn.began)
    turn.give(memory, "What may bear on this request:", found, "request")
    for path in _named_files(memory, prompt):
        turn.weigh(memory, path, _notes_on(memory, path), prompt)
    turn.keep()


def about_files(
    memory: Memory, reply: Reply, known: Conversation, touched: Sequence[tuple[Memory, str]]
) -> None:
    turn = _Turn(memory, reply, known)
    for number, (owner, path) in enumerate(touched):
        notes = _notes_on(owner, path)
        if reply.hook.moment == "after_tool":
            turn.give_placed(owner, path, [note for note in notes if not note.is_automatic])
        if number < _MOST_FILES:
            turn.weigh(owner, path, notes)
    turn.keep()


def _notes_on(memory: Memory, path: str) -> list[Note]:
    from backstory.features import anchors

    return [*anchors.met_in(memory, path), *anchors.on_path(memory, path)]


def _named_files(memory: Memory, prompt: str) -> list[str]:
    """A prompt that names many files is a plan, and each is weighed when it is opened."""
    words = {word.strip("@`'\"(),.:;?!") for word in prompt[:_LONGEST_REQUEST].split()}
    named = [word for word in words if re.fullmatch(r"[\w./-]+\.\w+", word)]
    paths = [files.relative(memory.checkout.root, word) for word in named] if len(named) <= 2 else []
    return sorted(path for path in paths if path and files.size_of(memory.checkout.root / path))


def _printed(command: str) -> Sequence[int]:
    found = re.findall(r"\bsed -n ['\"]?(\d{1,9}),(\d{1,9})p", command[:2000])
    return tuple(map(int, found[0])) if len(found) == 1 else ()


def _last_words(hook: Hook) -> str:
    """Gives what the agent has said since the prompt, the newest first. No hook reports that in a turn."""
    size = files.size_of(hook.transcript) if hook.has_readable_transcript and hook.moment != "prompt" else 0
    if not size:
        return ""
    from backstory.workspace import transcripts

    said: list[str] = []
    with suppress(BackstoryError):
        for turn in transcripts.read(Path(hook.transcript), max(size - _TAIL_BYTES, 0)).turns:
            if turn.kind in ("user", "assistant"):
                said = [turn.text, *said] if turn.kind == "assistant" else []
    return " ".join(said[:_LAST_MESSAGES])[:_LONGEST_SAID]


class _Turn:
    def __init__(self, memory: Memory, reply: Reply, known: Conversation, *, is_new: bool = False) -> None:
        self._memory, self._reply, self._known, self._is_new = memory, reply, known, is_new
        self.began = known.began or memory.now()
        self._earlier = [] if is_new else known.looked_at
        self._room = _IN_A_TURN - (0 if is_new else known.given)
        self._looked_at: list[int] = []
        self._given: list[tuple[Memory, log.Delivery]] = []
        self._count = 0

    def give_placed(self, owner: Memory, path: str, notes: Sequence[Note]) -> None:
        """Whoever put a note on this code meant it for all who come here."""
        reply, where = self._reply, path if owner is self._memory else owner.checkout.root / path
        unwanted = log.unhelpful(owner) if notes else []
        new = [note for note in notes if note.id not in unwanted and reply.is_new(note, self._known.shown)]
        reply.add_notes(f"Notes on the code of {where}:", [note for note in new if note.anchor])
        reply.add_notes(f"Notes that apply to {where}:", [note for note in new if not note.anchor])
        for note in new:
            if not reply.is_new(note):
                self._log(owner, reasons.of_note(note)._replace(path=path), "placed")

    def weigh(self, owner: Memory, path: str, notes: Sequence[Note], prompt: str = "") -> None:
        hook, name = self._reply.hook, path.rpartition("/")[2]
        changes = [each for each in hook.tool.changes if each.path.replace("\\", "/").endswith(name)]
        span = hook.tool.span or _printed(hook.tool.command)
        mark = digest(f"{owner.checkout.id} {path} {span}")
        # A subagent has a task of its own, which hooks are not told.
        is_first = mark not in self._earlier and not hook.subagent and self._room > 0
        if not (is_first or changes):
            return
        from backstory.features.agents.delivery import edits, for_file

        lines = (files.read_lines(owner.checkout.root, path) or [])[:_MOST_LINES]
        hunks = [hunk for change in changes for hunk in change.hunks]
        edit = edits.located(lines, hunks, is_made=hook.moment == "after_tool")
        # An edit that cannot be placed says no more than a reading does.
        if not (edit.touched or is_first):
            return
        self._looked_at += [] if edit.touched else [mark]
        code = Code(path, edit.lines)
        found = for_file.candidates(owner, code, [note for note in notes if note.is_automatic], self.began)
        if hit := for_file.at_stake(edit, found):
            self.give(owner, f"Why these lines of {code_span(path)} were written:", hit, "edit")
        elif found and not hook.subagent:
            read = range(span[0] - 1, min(span[1], len(lines))) if span else range(len(lines))
            ranked = self._bearing(code, found, edit, for_file.around(edit) if edit.touched else read, prompt)
            heading = f"From the past of {code_span(path)}, and it may bear on this request:"
            self.give(owner, heading, ranked[:1], "file")

    def _bearing(
        self, code: Code, found: Sequence[Reason], edit: "Edit", view: range, prompt: str
    ) -> list[Reason]:
        from backstory.features.agents.delivery import for_file
        from backstory.features.agents.delivery.evidence import Work

        prompts = list(prompts_so_far(self._memory))[:2]
        # A bare "go ahead" carries on the request before it.
        telling = (subject_of(text[:_LONGEST_REQUEST]) for text in ([prompt] if prompt else prompts))
        asked = next((text for text in telling if len(topic_of(text)) >= _FEWEST_WORDS), "")
        if not (seen := for_file.in_view(asked, found, view)):
            return []
        words = lexicon.load(self._memory)
        # The transcript is slow to read, and counts only for lessons and for lines that change.
        said = _last_words(self._reply.hook) if edit.changed or any(each.note for each in seen) else ""
        work = Work(words, asked, said, edit.text)
        if (ranked := for_file.on_same_matter(work, seen, edit)) or not asked:
            return ranked
        request, opened = Request(asked, words), max(len(self._earlier) + len(self._looked_at), 1)
        doubt = _MORE_FILES * math.log(opened) + _LATER * (len(prompts) > 1)
        doubt += _MORE_WORDS * math.log(max(len(request.words) / _USUAL_WORDS, 1))
        if edit.touched:
            ranked = for_file.beside(request, code, seen, edit, doubt)
        else:
            ranked = for_file.bearing_on(request, code, seen, view, doubt + _ONLY_READ)
        return [each for each in ranked if not work.has_copied(each.text)]

    def give(self, owner: Memory, heading: str, ranked: Sequence[Reason], why: log.Why) -> None:
        """What the agent has already keeps its place, so that asking again brings nothing weaker."""
        if not ranked:
            return
        from backstory.features.agents.delivery import wording
        from backstory.formats import agent_text

        reply, unwanted = self._reply, set(log.unhelpful(owner))
        if unwanted:
            unwanted |= {
                id for note in get_many(owner.store, [*unwanted]) for id in _ids(reasons.of_note(note))
            }
        best = [each for each in ranked if unwanted.isdisjoint(_ids(each))][:_AT_ONCE]
        room = _AT_ONCE - self._count if why == "edit" else min(_AT_ONCE, self._room) - self._count
        new = [each for each in best if self._is_unheard(each)][: max(room, 0)]
        entries = [wording.entry(owner, each) for each in new]
        text, count = agent_text.listing(heading, entries, reply.room)
        blocks = len(reply.blocks)
        reply.add(text if count else "", [each.note for each in new[:count] if each.note])
        for each in new[:count] if len(reply.blocks) > blocks else ():
            reply.shown += [f"{reply.hook.subagent}/{id}" for id in _ids(each)]
            self._count += 1
            self._log(owner, each, why)

    def _is_unheard(self, reason: Reason) -> bool:
        reply, shown = self._reply, self._known.shown
        if reason.note and not reason.note.is_automatic:
            return reply.is_new(reason.note, shown)
        keys = {f"{reply.hook.subagent}/{id}" for id in _ids(reason)}
        is_new_note = not reason.note or reply.is_new(reason.note, shown)
        return is_new_note and keys.isdisjoint([*shown, *reply.shown])

    def _log(self, owner: Memory, reason: Reason, why: log.Why) -> None:
        memory = self._memory
        given = log.Delivery(memory.now(), memory.session, reason.type, reason.id, why, reason.path)
        self._given.append((owner, given))

    def keep(self) -> None:
        if not (self._is_new or self._looked_at or self._given):
            return
        memory = self._memory
        with suppress(StoreError), changing(memory, self._reply.hook) as known:
            known.began = known.began or self.began
            known.looked_at = [*([] if self._is_new else known.looked_at), *self._looked_at]
            known.given = self._count + (0 if self._is_new else known.given)
            for owner, given in self._given:
                log.add(owner, [given])


def _ids(reason: Reason) -> list[str]:
    """A lesson and the exchange or commit that it quotes count as one."""
    source = reason.note.extra.get("from") if reason.note else None
    return [reason.id, *([str(source)] if source else [])]
