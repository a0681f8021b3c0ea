"""Lists the quotations of an exchange that could be lessons, some with the request that they answer."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from backstory.features.lessons.passages import GAP, ITEM, Passage, passages_of
from backstory.formats.prose import sentences
from backstory.rules import statements
from backstory.store.exchanges import Exchange

_SHORTEST = 90
_LONGEST_STEP = 20_000
_SHORTEST_REQUEST = 28
_LONGEST_REQUEST = 380
_MOST_PARTS = 3
_MOST_STARTS = 3
_LONGEST_PAIR = 800


class Candidate(NamedTuple):
    quote: str
    """This is the passage, or some whole sentences of it."""
    passage: Passage
    step: int
    """It is from this step of the exchange."""
    order: int
    """So many passages of that step come before it."""
    said: str = ""
    """These are the user's words, which the quotation answers."""

    @property
    def text(self) -> str:
        return f"User: {self.said}\nAgent: {self.quote}" if self.said else self.quote


def candidates_of(exchange: Exchange) -> list[Candidate]:
    found = [
        Candidate(quote, passage, number, order)
        for number, step in enumerate(exchange.steps)
        if step.kind == "prose"
        for order, passage in enumerate(passages_of(step.text[:_LONGEST_STEP]))
        for quote in _cuts(passage.text)
    ]
    # An agent answers a correction at once, or else when it sums up.
    answers = [each for each in found if not each.order and each.step in (found[0].step, found[-1].step)]
    pairs = [answer._replace(said=said) for said in _parts_of_request(exchange) for answer in answers]
    return [each for each in found if len(each.text) >= _SHORTEST] + [
        each for each in pairs if len(each.text) <= _LONGEST_PAIR
    ]


def _cuts(passage: str) -> list[str]:
    """A passage often opens or ends with news of the moment, so it is also offered without."""
    spans, at = [], 0
    for line in passage.split("\n"):
        mark = re.match(ITEM, line)
        for number, sentence in enumerate(sentences(line[mark.end() if mark else 0 :])):
            start = passage.index(sentence, at)
            at = start + len(sentence)
            spans.append((start, at, bool(mark and not number)))
    starts = [0, *(start for start, _, is_item in spans[1:_MOST_STARTS] if not is_item)]
    cuts = (passage[start:end] for start in starts for _, end, _ in spans if end - start >= _SHORTEST)
    whole = (cut for cut in cuts if not cut.endswith((":", GAP)) and not cut.startswith(GAP))
    return list(dict.fromkeys([passage, *whole]))


def _parts_of_request(exchange: Exchange) -> Iterator[str]:
    parts = [""]
    for sentence, _ in statements.sentences_of(exchange.request) if exchange.speaker == "user" else ():
        if len(parts[-1]) + len(sentence) >= _LONGEST_REQUEST:
            parts.append("")
        parts[-1] = f"{parts[-1]} {sentence}".strip()
    return (part for part in parts[:_MOST_PARTS] if _SHORTEST_REQUEST <= len(part) <= _LONGEST_REQUEST)
