"""Says whether a text that arrived under a heading is the one that left it, reworded."""

LEAST_SCORE = 60


def score(old: str, new: str) -> float:
    """Returns the percentage of characters that the two texts have in common, in order.

    Hooks cannot load rapidfuzz. An import compares millions of pairs, and gets the same from `fuzz.ratio`.
    """
    positions: dict[str, int] = {}
    for index, character in enumerate(old):
        positions[character] = positions.get(character, 0) | 1 << index
    # Each bit that is cleared stands for one more character of the longest common subsequence.
    unmatched = every = (1 << len(old)) - 1
    for character in new:
        matches = unmatched & positions.get(character, 0)
        unmatched = ((unmatched + matches) | (unmatched - matches)) & every
    return 200 * (len(old) - unmatched.bit_count()) / (len(old) + len(new)) if old or new else 100.0
