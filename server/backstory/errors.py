"""Failures that a user can act on. Every front door shows their message and no traceback."""


class BackstoryError(Exception):
    """Its message is one line that names the cause."""


class Refusal(BackstoryError):
    """What was asked cannot be done, and the store is not to blame."""


class StoreError(BackstoryError):
    """The store cannot be read or written."""


class StoreBusyError(StoreError):
    """Another process held the store for longer than this one could wait."""
