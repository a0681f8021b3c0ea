from datetime import datetime

import pytest

from backstory.features.recall.periods import named_period

WEDNESDAY = datetime(2026, 3, 11, 15).timestamp()


@pytest.mark.parametrize(
    ("question", "first_day", "day_after"),
    [
        ("what broke today?", "2026-03-11", "2026-03-12"),
        ("Yesterday's deploy", "2026-03-10", "2026-03-11"),
        ("this week", "2026-03-09", "2026-03-16"),
        ("decisions from last week.", "2026-03-02", "2026-03-09"),
        ("last month", "2026-02-01", "2026-03-01"),
        ("three days ago", "2026-03-08", "2026-03-09"),
        ("the past 2 weeks", "2026-02-25", "2026-03-12"),
        ("on Monday", "2026-03-09", "2026-03-10"),
        ("last Wednesday", "2026-03-04", "2026-03-05"),
        ("in December", "2025-12-01", "2026-01-01"),
        ("in 2025", "2025-01-01", "2026-01-01"),
        ("Sept 2025", "2025-09-01", "2025-10-01"),
        ("2026-01-31", "2026-01-31", "2026-02-01"),
        ("31st of January, 2026", "2026-01-31", "2026-02-01"),
        ("January 31, 2026", "2026-01-31", "2026-02-01"),
    ],
)
def test_a_question_names_a_period(question, first_day, day_after):
    period = named_period(question, WEDNESDAY)
    assert period[:2] == tuple(datetime.fromisoformat(day).timestamp() for day in (first_day, day_after))


@pytest.mark.parametrize(
    "question",
    [
        "it may fail",
        "2048 bytes",
        "CVE-2024-1234",
        "logs/2026-03-02.txt",
        "date.today",
        "2026-13-45",
        "in marketing",
    ],
)
def test_what_only_looks_like_a_date_names_none(question):
    assert named_period(question, WEDNESDAY) is None
