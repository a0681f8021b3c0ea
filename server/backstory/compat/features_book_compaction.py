from backstory.features.book.retention import tidy_if_due as compact_if_due

__all__ = ["compact_if_due"]
