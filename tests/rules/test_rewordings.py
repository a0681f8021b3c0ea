import random

import pytest
from rapidfuzz import fuzz

from backstory.rules import rewordings


def test_working_memory_and_imports_score_a_rewording_alike():
    chance = random.Random(1)
    for _ in range(300):
        old, new = ("".join(chance.choices("abcdé 字", k=chance.choice([0, 1, 9, 300]))) for _ in range(2))
        assert rewordings.score(old, new) == pytest.approx(fuzz.ratio(old, new))
