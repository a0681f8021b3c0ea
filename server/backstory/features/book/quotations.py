"""Takes a note's words out of a chapter, once the note is forgotten or no longer true."""

import re
from functools import lru_cache

from backstory.formats.text import one_line
from backstory.model import Chapter

# Fewer characters than this turn up in lines that have nothing to do with the note.
_SHORTEST_TRACEABLE = 12
_TELLING = 30


def without(chapter: Chapter, old: str, new: str | None = None) -> Chapter:
    """Lines that quote `old` go. With `new`, a key decision says what took its place."""

    def kept(lines: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(line for line in lines if not is_outdated(line, old, new))

    decisions = kept(chapter.decisions)
    if new and decisions != chapter.decisions and not any(quotes(line, new) for line in decisions):
        decisions += (f"A decision that stood here has since changed to: {one_line(new, 400)}",)
    plain_title = f"Work on {next(iter(chapter.contexts or chapter.files), 'the project')}"
    return chapter._replace(
        title=plain_title if is_outdated(chapter.title, old, new) else chapter.title,
        happened=kept(chapter.happened),
        decisions=decisions,
        outcomes=kept(chapter.outcomes),
        continuity=kept(chapter.continuity),
    )


def is_outdated(line: str, old: str, new: str | None) -> bool:
    if not quotes(line, old) or (new and _plain(new) == _plain(old)):
        return False
    return not (new and _plain(new) not in _plain(old) and quotes(line, new))


def quotes(line: str, text: str) -> bool:
    """A line may quote the whole text, one of its sentences, or as much as fitted."""
    line, (whole, *sentences) = _plain(line), _traces(text)
    if len(whole) < _SHORTEST_TRACEABLE:
        return bool(whole) and (line == whole or line.endswith((f": {whole}", f"- {whole}", f"] {whole}")))
    cut_ends = (piece[-_TELLING:] for piece in line.split("…")[:-1] if len(piece) >= _TELLING)
    return whole in line or any(each in line for each in sentences) or any(end in whole for end in cut_ends)


def clues(text: str) -> set[str]:
    """A chapter that quotes the text holds one of these, once its ASCII letters are in lower case."""
    openings = (re.findall(r"[a-z0-9]+|[\u3040-\u9fff]+", trace[:_TELLING]) for trace in _traces(text))
    return {max(words, key=len, default="") for words in openings}


@lru_cache(maxsize=16)
def _traces(text: str) -> list[str]:
    whole = _plain(text)
    return [whole, *(each for each in re.split(r"[.!?。]\s", whole)[:20] if len(each) >= _TELLING)]


def _plain(text: str) -> str:
    return one_line(text).casefold().replace("’", "'").replace("**", "").rstrip(".。")
