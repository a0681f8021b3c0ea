from backstory.features.tracking.failing import load as health

__all__ = ["health"]
