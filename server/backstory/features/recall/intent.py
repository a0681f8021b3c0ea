"""Tells from its English wording that a question asks how to do something, or why something is gone."""

import re
from collections.abc import Iterator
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
_A_LOSS = rf"(?i)\b{_GONE}\b"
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
_MOST_WORDS, _NEAR = 4, 6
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
        coded = [word for word in self.subject if not _is_prose(word)]
        found = coded or self.subject
        if len(found) > 1 or not any(map(str.isalpha, found[0])):
            return None
        last = re.split(r"\.|::", found[0])[-1]
        name = last if len(terms_of(last)) > 1 or len(last) > 2 * _SHORTEST_NAME else found[0]
        return name if len(name) >= _SHORTEST_NAME else None

    def told_in(self, text: str) -> str | None:
        """Gives the paragraph or the item of a list that says it went."""
        subject = [self.name] if self.name else self.subject
        wanted = {stem(max(terms_of(word), key=len)) for word in subject}
        # A word of prose can stand in such a sentence by chance, so it must be near the verb.
        parts_about_loss = _beside_the_verb if all(map(_is_prose, subject)) else _sentences_of_loss
        for statement in re.split(_STATEMENT_END, text):
            if any(wanted <= _stems_and_names(part) for part in parts_about_loss(statement)):
                return statement.strip()
        return None


def removal_in(question: str) -> Removal | None:
    plain = " ".join(question.replace("`", "").split()).rstrip("?.! ")
    found = next(filter(None, (re.fullmatch(f"(?i){each}", plain) for each in _ASKS_WHY_GONE)), None)
    said = [word for word in words(found[1]) if word.lower() not in STOP_WORDS] if found else []
    subject = [word for word in said if word.lower().removesuffix("s") not in _SORTS] or said
    return Removal(tuple(subject)) if 0 < len(subject) <= _MOST_WORDS else None


def _is_prose(word: str) -> bool:
    return word.isalpha() and word[1:].islower()


def _sentences_of_loss(statement: str) -> list[str]:
    sentences = re.split(_SENTENCE_END, statement)
    return [each for each in sentences if len(each) <= _LONGEST_SENTENCE and re.search(_A_LOSS, each)]


def _beside_the_verb(statement: str) -> Iterator[str]:
    for sentence in _sentences_of_loss(statement):
        for verb in re.finditer(_A_LOSS, sentence):
            yield " ".join(sentence[verb.end() :].split()[:_NEAR])
            if not verb[0].endswith(("s", "ing")):
                yield " ".join(sentence[: verb.start()].split()[-_NEAR - 1 :])


def _stems_and_names(text: str) -> set[str]:
    """`app.before_first_request` holds `before_first_request` as a name of its own."""
    return set(map(stem, index_terms(f"{text} {re.sub(r'[.:/]', ' ', text)}")))
