from backstory.features.memory import Memory
from backstory.features.saves import snapshots


def pile(memory: Memory) -> snapshots.Unsaved:
    return memory.read(snapshots.UNSAVED)
