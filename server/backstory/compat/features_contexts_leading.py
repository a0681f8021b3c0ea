from backstory.features.contexts.leadership import load as race

__all__ = ["race"]
