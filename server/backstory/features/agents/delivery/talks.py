"""Finds the short talks that edited nothing, but gave a reason about a file or something that it defines."""

import re
from collections.abc import Iterator

from backstory.features.agents.delivery import reasons
from backstory.features.agents.delivery.code import Code
from backstory.features.agents.delivery.reasons import Reason
from backstory.features.memory import Memory
from backstory.rules.sessions import without_host
from backstory.rules.terms import index_terms, terms_of
from backstory.store import exchanges

_MOST_NAMES = 60
_MOST_TALKS = 10
# An answer that only says how the code works is no news to whoever reads the code.
_RULING = r"""(?ix) \b(?: never | must | ha(?:s|ve)\sto | shouldn't | should\snot | deliberate\w*
    | intentional\w* | on\spurpose | decided? | decision | agreed
    | stays? | (?:keep|leave)\s(?:it|that|this) )\b"""
_LONGEST_BLOCK = 40


def about(memory: Memory, code: Code, before: float) -> Iterator[Reason]:
    defined = {name: row for row, name in code.definitions.items()}
    file = code.path.rpartition("/")[2]
    names = [file, *[name for name in defined if len(terms_of(name)) > 1][:_MOST_NAMES]]
    terms = [max(found, key=len) for found in map(index_terms, names) if found]
    store, scope = memory.store, memory.scope
    for exchange in exchanges.only_talk(store, scope.project, terms, before, reasons.LONGEST, _MOST_TALKS):
        if exchange.session == without_host(memory.session) or (exchange.published and not scope.team):
            continue
        # The user's ruling on what the agent explained opens the next exchange.
        after = [each for each in exchanges.after(store, exchange) if not each.files]
        fits = sum(len(each.text) for each in (exchange, *after)) < reasons.LONGEST - 40
        text = reasons.told([exchange, *after] if fits else [exchange], code.path)
        said = set(re.findall(r"\w+", text))
        named = [row for name, row in defined.items() if name in said and (name in names or file in text)]
        if (named or file in text) and re.search(_RULING, text) and not reasons.is_chore(exchange.request):
            rows = code.block(named[0], _LONGEST_BLOCK) if len(named) == 1 else []
            size = len(rows) or reasons.WHOLE_FILE
            yield Reason("message", exchange.id, exchange.at, text, exchange.published, rows, size)
