"""Turns an exchange into a record of the JSON Lines export, and back.

The record has no `text`, so a release from before exchanges skips it and does not take it for a note.
"""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from backstory.errors import Refusal
from backstory.features.history.exchanges import steps
from backstory.formats import validation
from backstory.formats.records import Seconds, Time
from backstory.model import Json
from backstory.store import exchanges
from backstory.store.exchanges import Exchange, Speaker, StepKind

_Hashes = Annotated[str, Field(pattern=r"^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$")]


class _StepRecord(BaseModel):
    kind: StepKind
    at: Seconds = 0.0
    text: str = ""
    path: str = ""
    added: _Hashes = ""
    removed: _Hashes = ""
    runs: _Hashes = ""
    undoes: Seconds = 0.0


class _ExchangeRecord(BaseModel):
    request: str
    created: Time
    id: Annotated[str, Field(pattern="^[0-9a-f]{0,24}$")] = ""
    session: Annotated[str, Field(max_length=200)] = ""
    host: Annotated[str, Field(max_length=200)] = ""
    speaker: Speaker = "user"
    branch: str | None = None
    published: bool = False
    digest: Annotated[str, Field(pattern="^[0-9a-f]{0,64}$")] = ""
    sealed: bool = False
    steps: list[_StepRecord] = []


_PLAIN = [name for name in _ExchangeRecord.model_fields if name not in ("created", "steps")]


def to_record(exchange: Exchange) -> Json:
    fields = {name: getattr(exchange, name) for name in _PLAIN}
    made = list(map(exchanges.step_json, exchange.steps))
    return {
        "type": "exchange",
        **fields,
        "created": datetime.fromtimestamp(exchange.at, UTC).isoformat(),
        "steps": made,
    }


def from_record(record: Json) -> Exchange:
    try:
        read = _ExchangeRecord.model_validate(record)
    except ValidationError as failure:
        path, why = next(iter(validation.problems(failure)))
        raise Refusal(f'the exchange has no usable "{path[0]}": {why}') from failure
    made = steps.bounded([exchanges.step_from_json(step.model_dump()) for step in read.steps])
    return Exchange(project="", at=read.created, steps=made, **{name: getattr(read, name) for name in _PLAIN})
