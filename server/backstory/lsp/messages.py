"""The shapes of Backstory's own notifications to the server."""

from functools import cache
from typing import Annotated, Any, Literal, TypeVar

from lsprotocol import types
from lsprotocol.converters import get_converter
from pydantic import BaseModel, Field, PlainValidator

from backstory.model import Json

T = TypeVar("T")
_converter = cache(get_converter)


def structured(value: object, shape: type[T]) -> T:
    """Reads JSON as one of LSP's own types."""
    try:
        return _converter().structure(value, shape)
    except Exception as error:
        raise ValueError(f"it is not an LSP {shape.__name__.lower()}") from error


def _lsp(shape: type[Any]) -> PlainValidator:
    return PlainValidator(lambda value: structured(value, shape))


class Focus(BaseModel):
    uri: str
    position: Annotated[types.Position, _lsp(types.Position)] | None = None


class Diagnostics(BaseModel):
    uri: str
    diagnostics: list[Annotated[types.Diagnostic, _lsp(types.Diagnostic)]]


class ShellCommand(BaseModel):
    command: str
    cwd: str | None = None
    exit_code: int | None = Field(None, alias="exitCode")
    output: str | None = None


class Debug(BaseModel):
    phase: Literal["start", "end"]
    name: str = ""
    uri: str | None = None


class EditorSettings(BaseModel):
    """These are also the `initializationOptions`."""

    settings: Json = Field(default_factory=dict)
    trusted: bool = False
