"""Finds what cured an error before, in any project. Hooks call this.

A known fix is a note whose text is an error, with the diff that cured it underneath.
"""

import re
from collections.abc import Iterable

from backstory.features.fixes.fingerprints import fingerprint, is_local
from backstory.features.memory import Memory
from backstory.formats.markdown import escape, fenced
from backstory.formats.text import one_line
from backstory.model import Note
from backstory.rules.failures import Failure, errors_in, plain
from backstory.store import notes

MOST_OFFERED = 3
_MOST_ERRORS = 10


def known_for(memory: Memory, error_text: str) -> list[Note]:
    """Takes an error message, or all that a command printed. The best comes first."""
    if not notes.has_origin(memory.store, "fix:"):
        return []
    text = plain(error_text).strip()
    whole = [Failure(text), Failure(text.rpartition("\n")[2])] if text else []
    return known_for_failures(memory, [*errors_in(text)[:_MOST_ERRORS], *whole])


def known_for_diagnostic(memory: Memory, message: str) -> list[Note]:
    return known_for_failures(memory, [Failure(message)])


def known_for_failures(memory: Memory, failures: Iterable[Failure]) -> list[Note]:
    """Each error's best fix comes before any second best."""
    ranked = [(rank, note) for failure in failures for rank, note in enumerate(_fixes_of(memory, failure))]
    distinct = {note.id: note for _, note in sorted(ranked, key=lambda entry: entry[0])}
    return list(distinct.values())[:MOST_OFFERED]


def origin_prefix(failure: Failure) -> str:
    return f"fix:{fingerprint(failure)}:"


def _fixes_of(memory: Memory, failure: Failure) -> list[Note]:
    # A stored error was redacted, so the one looked for must be too.
    failure = failure._replace(message=memory.store.redact(failure.message[:2000]))
    found = notes.by_origin(memory.store, origin_prefix(failure))
    if found and is_local(failure):
        found = [note for note in found if note.project in (memory.project.id, None)]
    wording = one_line(failure.message)
    return sorted(
        found,
        key=lambda note: (wording not in note.text, note.is_automatic, note.project != memory.project.id),
    )


def fix_text(error: str, diff: str) -> str:
    return f"{error}\nFixed by:\n{fenced(diff, 'diff')}"


def fix_parts(text: str) -> tuple[str, str]:
    """Gives the words and the diff. People may reword a fix, so the diff can be empty."""
    parts = re.match(r"(?s)(.*?)\n(?:Fixed by:\n)?(`{3,})diff\n(.*)\n\2$", text)
    return (parts[1], parts[3]) if parts else (text, "")


def fix_markdown(text: str) -> str:
    words, diff = fix_parts(text)
    return f"{escape(words)}\n\n{fenced(diff, 'diff')}" if diff else escape(words)


def fix_line(text: str) -> str:
    """Gives a fix as one line, for a list. Any other text stays as it is."""
    words, diff = fix_parts(text)
    return f"{one_line(words, 100)} → {one_line(fix_gist(text), 70)}" if diff else text


def fix_gist(text: str) -> str:
    """Gives the line that says most about the change."""
    words, diff = fix_parts(text)
    for sign, lead in (("+", ""), ("-", "remove ")):
        for line in diff.split("\n"):
            if line.startswith(sign) and line[1:].strip():
                return lead + line[1:].strip()
    return words
