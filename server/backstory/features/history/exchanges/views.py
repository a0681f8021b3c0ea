"""Gives an exchange as the fields of a hit."""

from backstory.formats.times import iso
from backstory.model import Json
from backstory.store.exchanges import Exchange


def exchange_json(exchange: Exchange) -> Json:
    return {
        "type": "message",
        **{name: getattr(exchange, name) for name in ("id", "text", "request", "speaker", "files")},
        **{name: getattr(exchange, name) for name in ("session", "host", "branch", "position", "published")},
        "role": "user" if exchange.request else "assistant",
        "created": iso(exchange.at),
    }
