"""Finds the stretch of time that a question names: "yesterday", "last week", "in May 2025", "2026-03-02"."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from backstory.rules.terms import STOP_WORDS, query_terms, stem

Span = tuple[datetime, datetime]

_MONTHS = "january february march april may june july august september october november december".split()
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "few": 3, "four": 4, "five": 5, "six": 6}
_ANY_WORK = frozenset(
    map(stem, "work happen decide decisions change learn done notes write wrote show everything".split())
)

_MONTH = "(?P<month>" + "|".join(f"{name}|{name[:3]}" for name in _MONTHS) + "|sept)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = r"(?P<count>\d{1,3}|" + "|".join(_COUNTS) + ")"
_UNIT = "(?P<unit>day|week|month|year)"


class Period(NamedTuple):
    start: float
    end: float
    words: str
    """This is the part of the question that named it."""

    @property
    def is_written_out(self) -> bool:
        return any(character.isdigit() for character in self.words)


def asks_only_when(rest: str) -> bool:
    """Tells whether a question has no subject beside its period, like "what did we work on yesterday?"."""
    return all(term in STOP_WORDS or stem(term) in _ANY_WORK for term in query_terms(rest))


def named_period(question: str, now: float) -> Period | None:
    today = datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0, microsecond=0)
    for pattern, span_of in _SPELLINGS:
        if match := re.search(rf"(?<![\w./-])(?:{pattern})(?![\w/-]|\.\w)", question, re.I | re.A):
            fields = {name: value.lower() for name, value in match.groupdict().items() if value}
            try:
                start, end = span_of(fields, today)
                return Period(start.timestamp(), end.timestamp(), match[0])
            except (ValueError, OverflowError, OSError):
                return None
    return None


def _calendar(fields: dict[str, str], today: datetime) -> Span:
    month = fields.get("month", "1")
    number = int(month) if month.isdigit() else [name[:3] for name in _MONTHS].index(month[:3]) + 1
    start = datetime(int(fields.get("year", today.year)), number, int(fields.get("day", 1)))
    if "year" not in fields and start > today:
        start = _moved(start, "year", -1)
    return start, _moved(start, next(unit for unit in ("day", "month", "year") if unit in fields))


def _units_back(fields: dict[str, str], today: datetime) -> Span:
    unit = fields.get("unit", "day")
    first_days = {
        "day": today,
        "week": today - timedelta(days=today.weekday()),
        "month": today.replace(day=1),
        "year": today.replace(month=1, day=1),
    }
    start = _moved(first_days[unit], unit, -_count(fields) if "count" in fields else -int("last" in fields))
    return start, _moved(start, unit)


def _up_to_now(fields: dict[str, str], today: datetime) -> Span:
    return _moved(today, fields["unit"], -_count(fields)), _moved(today, "day")


def _weekday(fields: dict[str, str], today: datetime) -> Span:
    start = today - timedelta(days=(today.weekday() - _WEEKDAYS.index(fields["weekday"])) % 7 or 7)
    return start, _moved(start, "day")


def _count(fields: dict[str, str]) -> int:
    count = fields.get("count", "1")
    return _COUNTS.get(count) or int(count)


def _moved(day: datetime, unit: str, count: int = 1) -> datetime:
    if unit in ("day", "week"):
        return day + timedelta(days=count * (7 if unit == "week" else 1))
    year, month = divmod(day.year * 12 + day.month - 1 + count * (12 if unit == "year" else 1), 12)
    return datetime(year, month + 1, 1) + timedelta(days=day.day - 1)


# The most exact comes first. A lone month or year needs a preposition: "may" and "2048" are seldom dates.
_SPELLINGS: tuple[tuple[str, Callable[[dict[str, str], datetime], Span]], ...] = (
    (rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?", _calendar),
    (rf"{_DAY} (?:of )?{_MONTH},? ?{_YEAR}", _calendar),
    (rf"{_MONTH} (?:{_DAY},? ?)?{_YEAR}", _calendar),
    (rf"on (?:the )?{_DAY} (?:of )?{_MONTH}", _calendar),
    (rf"(?:on|in|during|last) {_MONTH}(?: {_DAY})?", _calendar),
    (rf"(?:in|during) {_YEAR}", _calendar),
    (rf"(?:last|past) {_COUNT} {_UNIT}s?", _up_to_now),
    (rf"past {_UNIT}", _up_to_now),
    (rf"{_COUNT} {_UNIT}s? ago", _units_back),
    (rf"(?:this|(?P<last>last)) {_UNIT}", _units_back),
    (r"(?P<last>yesterday|last night)|today|this (?:morning|afternoon)", _units_back),
    (rf"(?:on|last) (?P<weekday>{'|'.join(_WEEKDAYS)})", _weekday),
)
