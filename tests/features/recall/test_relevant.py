import subprocess
import sys

import pytest
from support import shop_notes

from backstory.features.recall.by_words import relevant


@pytest.fixture(autouse=True)
def written(memory, note):
    with memory.store.transaction():
        for text in shop_notes.NOTES:
            note(text)


def test_a_prompt_brings_the_note_that_bears_on_it(memory):
    prompts = {
        "Add a handler for the Stripe refund webhook and cover it with tests": "Stripe webhooks",
        "can you simplify parseLedgerRow a bit? it has grown too long to read": "Invoices round",
        "Why are coupons rejected when I also apply a gift card?": "Coupons cannot",
        "the build fails with E0502 again": "Error E0502",
    }
    for prompt, opening in prompts.items():
        assert [note.text[: len(opening)] for note in relevant(memory, prompt)] == [opening]


def test_a_word_in_common_is_not_enough(memory):
    chatter = (
        "yes",
        "do it",
        "run it again",
        "fix the search",
        "Rename the worker class and update its docs",
        "",
    )
    assert [prompt for prompt in (*chatter, *shop_notes.UNRELATED) if relevant(memory, prompt)] == []


def test_among_many_notes_two_common_words_are_an_accident(memory, note):
    with memory.store.transaction():
        for number in range(300):
            note(f"{('Build', 'Page', 'Cache')[number % 3]} {('fails', 'hangs')[number % 2]} on host{number}")
    assert relevant(memory, "the build fails") == []
    assert len(relevant(memory, "Add a handler for the Stripe refund webhook")) == 1


def test_search_by_words_loads_no_library():
    program = """
import sys
before = set(sys.modules)
import backstory.features.recall.by_words, backstory.features.recall.search
print(*{name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["backstory"]


def test_everyday_words_are_nothing_in_common(memory, note):
    note("Poll instead of using webhooks")
    assert relevant(memory, "Use pnpm instead of npm") == []
