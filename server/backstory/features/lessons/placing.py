"""Puts a lesson on the code or the files that it is about, so that it goes stale with them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from posixpath import basename

from backstory.errors import Refusal
from backstory.features import anchors
from backstory.features.anchors.locate import Locator
from backstory.features.history.exchanges import fingerprints
from backstory.features.lessons.extraction import Lesson
from backstory.features.memory import Memory
from backstory.model import Note
from backstory.rules.paths import is_private, stays_inside
from backstory.store.exchanges import Exchange, Step
from backstory.workspace import files

_MOST_FILES = 3
_MOST_LINES = 25
_EDITS_TRIED = 8
_FEWEST_WORDS = 4


def placed(memory: Memory, note: Note, lesson: Lesson, exchange: Exchange, known: Sequence[str]) -> Note:
    """`known` lists the files that the session edited. A rule holds everywhere, unless it names a file."""
    named = _named(memory, note.text, known)
    later = exchange.steps[lesson.step or 0 :]
    edits = [step for step in (*later, *reversed(exchange.steps)) if step.kind == "edit"]
    if note.kind == "pattern":
        return on_files(note, named)
    names = set(re.findall(r"\w{4,}", " ".join(re.findall(r"`([^`]+)`", note.text))))
    is_fix = any(step.kind == "edit" for step in later[:2]) or len(exchange.files) <= _MOST_FILES
    for step in sorted(dict.fromkeys(edits), key=lambda step: step.path not in named)[:_EDITS_TRIED]:
        rows = _still_written(memory, step, names, needs_a_name=not (is_fix or step.path in named))
        if rows and note.kind != "dead_end":
            # Searching every file of the project for look-alikes would take a second for each lesson.
            nearby = Locator(memory, None)
            nearby.paths = list(dict.fromkeys(known))[:_EDITS_TRIED]
            with suppress(Refusal):
                return note._replace(
                    anchor=anchors.capture_in(memory, nearby, step.path, rows[0] + 1, rows[-1] + 1)
                )
    edited = [step.path for step in edits if is_fix and _is_file(memory, step.path)]
    return on_files(note, named or list(dict.fromkeys(edited)))


def on_files(note: Note, paths: Sequence[str]) -> Note:
    return note._replace(extra={**note.extra, "paths": list(paths[:_MOST_FILES])}) if paths else note


def _named(memory: Memory, text: str, known: Sequence[str]) -> list[str]:
    found = []
    for name in re.findall(r"[\w./-]*\w\.[A-Za-z]\w{0,5}\b", text):
        endings = [path for path in known if basename(path) == basename(name) and path.endswith(name)]
        found += [path for path in endings[:1] or [name] if _is_file(memory, path)]
    return list(dict.fromkeys(found))


def _is_file(memory: Memory, path: str) -> bool:
    is_open = stays_inside(path) and not is_private(path, memory.settings.privacy.private_files)
    return is_open and files.size_of(memory.checkout.root / path) > 0


def _still_written(memory: Memory, edit: Step, names: set[str], *, needs_a_name: bool) -> list[int]:
    """Gives the run of the edit's lines that is still in the file, preferring one with the lesson's names."""
    added = set(edit.added)
    lines = files.read_lines(memory.checkout.root, edit.path) if added else None
    words = [fingerprints.words_of(line) for line in lines or ()]
    runs: list[list[int]] = [[]]
    for row, said in enumerate(words):
        if said and fingerprints.of_words(said) in added:
            runs += [[]] if len(runs[-1]) == _MOST_LINES else []
            runs[-1].append(row)
        elif said and runs[-1]:
            runs.append([])

    def worth(run: list[int]) -> tuple[int, int]:
        held = [word for row in run for word in words[row]]
        return len(names.intersection(held)), len(held)

    best = max(runs, key=worth)
    shared, size = worth(best)
    return best if size >= _FEWEST_WORDS and (shared or not needs_a_name) else []
