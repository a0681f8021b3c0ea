"""Keeps the earlier name of `speakers.typed`."""

from backstory.formats.transcripts.speakers import typed


def typed_by_user(prompt: str) -> str:
    return typed(prompt)
