"""Tells from its English wording that a question asks how to do something, or why something is gone."""

import re
from typing import NamedTuple

from backstory.rules.terms import STOP_WORDS, index_terms, stem, terms_of, words

_ASKS_HOW = (
    r"(?is)\W*(?:how (?:to|(?:do|can|should|would|does) (?:i|we|you|one))|what(?:'s| is) the \w+ (?:to|for))"
    r" (?:(?:make|do|cut|perform) an? )?(.+)"
)
_GONE = (
    r"(?:remov(?:e[ds]?|ing|al)|drop(?:s|ped|ping)?|delet(?:e[ds]?|ing|ion)|deprecat(?:e[ds]?|ing|ion)"
    r"|renam(?:e[ds]?|ing)|replac(?:e[ds]?|ing)|obsolete|retire[ds]?|(?:get|got) rid of|gone|no longer"
    r"|stop(?:ped)? using)"
)
_WENT = r"(?:removed|dropped|deleted|deprecated|renamed|replaced|retired|gone|go away|disappear)"
_ASKS_WHY_GONE = (
    rf"(?:why|when) (?:was|were|is|are|ha[sv]e?|did) (?!(?:we|they|you|i) )(.+?) (?:been |get )?{_WENT}\b.*",
    rf"(?:(?:why|when) (?:did|have) (?:we|they|you|i|\w+)|who) {_GONE} (.+?)(?: (?:from|in|with|for|to) .*)?",
    r"what (?:happened to|became of|replace[ds]) (.+?)(?: (?:from|in) .*)?",
    r"where did (.+) go",
)
# These say what sort of thing is gone, and a commit may well call it something else.
_SORTS = frozenset(
    """argument arg attribute class command config decorator dependency directory feature field file flag
    folder function helper keyword kwarg method middleware module old option package param parameter property
    setting support variable""".split()
)
_MOST_WORDS = 4
_SHORTEST_NAME = 4
_STATEMENT_END = r"\n\s*\n|\n(?=\s*[-*+] )"
_SENTENCE_END = r"(?<=[.!?])\s+(?=[A-Z`])"
_LONGEST_SENTENCE = 400


def task_in(question: str) -> str | None:
    """Gives "release" for "how do I make a release"."""
    found = re.fullmatch(_ASKS_HOW, question)
    return found[1] if found else None


class Removal(NamedTuple):
    """Holds the words for what a question says was removed, deprecated or renamed."""

    subject: tuple[str, ...]

    @property
    def name(self) -> str | None:
        """This is what the code would have called it."""
        coded = [word for word in self.subject if not (word.isalpha() and word[1:].islower())]
        found = coded or self.subject
        if len(found) > 1 or not any(map(str.isalpha, found[0])):
            return None
        last = re.split(r"\.|::", found[0])[-1]
        name = last if len(terms_of(last)) > 1 or len(last) > 2 * _SHORTEST_NAME else found[0]
        return name if len(name) >= _SHORTEST_NAME else None

    def told_in(self, text: str) -> str | None:
        """Gives the paragraph or the item of a list that says it went."""
        wanted = {stem(max(terms_of(word), key=len)) for word in self.subject}
        if name := self.name:
            wanted = {stem(max(terms_of(name), key=len))}
        for statement in re.split(_STATEMENT_END, text):
            for sentence in re.split(_SENTENCE_END, statement):
                is_of_loss = len(sentence) <= _LONGEST_SENTENCE and re.search(rf"(?i)\b{_GONE}\b", sentence)
                if is_of_loss and wanted <= set(map(stem, _terms_and_names(sentence))):
                    return statement.strip()
        return None


def removal_in(question: str) -> Removal | None:
    plain = " ".join(question.replace("`", "").split()).rstrip("?.! ")
    found = next(filter(None, (re.fullmatch(f"(?i){each}", plain) for each in _ASKS_WHY_GONE)), None)
    said = [word for word in words(found[1]) if word.lower() not in STOP_WORDS] if found else []
    subject = [word for word in said if word.lower().removesuffix("s") not in _SORTS] or said
    return Removal(tuple(subject)) if 0 < len(subject) <= _MOST_WORDS else None


def _terms_and_names(sentence: str) -> list[str]:
    """`app.before_first_request` holds `before_first_request` as a name of its own."""
    return index_terms(f"{sentence} {re.sub(r'[.:/]', ' ', sentence)}")
