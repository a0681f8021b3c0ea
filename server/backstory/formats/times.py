"""Reads and writes times as text, in the user's time zone."""

from datetime import datetime

from backstory.model import DAY, HOUR, MINUTE


def local(at: float) -> datetime:
    # Windows has no local time for the first hours of 1970.
    return datetime.fromtimestamp(max(at, 2 * DAY)).astimezone()


def iso(at: float) -> str:
    return local(at).isoformat(timespec="seconds")


def day(at: float) -> str:
    return f"{local(at):%Y-%m-%d}"


def minute(at: float) -> str:
    return f"{local(at):%Y-%m-%d %H:%M}"


def time_of_day(at: float) -> str:
    return f"{local(at):%H:%M}"


def file_stamp(at: float) -> str:
    """Spells a time for the name of a chapter, a save or an exported session. Users have such files."""
    return f"{local(at):%Y-%m-%d-%H-%M}"


def backup_stamp(at: float, *, seconds: bool = False) -> str:
    """Spells a time for the name of a copy of the store. Users have files in both spellings."""
    return f"{local(at):%Y%m%d-%H%M%S}" if seconds else f"{local(at):%Y-%m-%d-%H%M}"


def from_iso(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def parse_time(value: object) -> float | None:
    """Reads a date in any common spelling, or an epoch. Anything else, or an ambiguous day, gives None."""
    try:
        at = _timestamp(value)
        # Outside this range local times cannot be shown on every platform.
        return at if at is not None and DAY < at < 32_000_000_000 else None
    except (ValueError, OverflowError, OSError, ArithmeticError):
        return None


def _timestamp(value: object) -> float | None:
    if isinstance(value, bool) or value is None:
        return None
    if isinstance(value, int | float):
        return value / 1000 if value > 1e11 else float(value)
    text = str(value).strip()
    if text.isdigit() and len(text) in (10, 13):
        return _timestamp(int(text))
    try:
        return datetime.fromisoformat(text).timestamp()
    except ValueError:
        return _spelled_out(text) if len(text) < 80 else None


def _spelled_out(text: str) -> float | None:
    from dateutil import parser

    text = text.translate(str.maketrans("年月日", "-- "))
    # Two readings with other defaults agree only if the text gives the whole date, unambiguously.
    first, second = (
        parser.parse(
            text,
            default=datetime(year, month, month),
            dayfirst=day_first and not text[:4].isdigit(),
            tzinfos=lambda name, offset: offset,
        )
        for year, month, day_first in ((2000, 1, False), (2004, 3, True))
    )
    return first.timestamp() if first == second else None


def duration(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / MINUTE), 60)
    if not hours:
        return f"{minutes} min"
    return f"{hours} h {minutes} min" if minutes else f"{hours} h"


def ago(at: float, now: float) -> str:
    gap = now - at
    if gap < MINUTE:
        return "just now"
    if gap < HOUR:
        return f"{gap // MINUTE:.0f} min ago"
    if gap < 2 * DAY:
        return f"{gap // HOUR:.0f} h ago"
    return f"{gap // DAY:.0f} days ago" if gap < 14 * DAY else f"on {day(at)}"
