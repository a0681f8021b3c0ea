from backstory.features.sync.incoming import forget as bury

__all__ = ["bury"]
