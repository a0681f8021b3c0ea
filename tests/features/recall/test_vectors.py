import numpy as np
import pytest

from backstory.features.recall.vectors import BLOCK, Vectors, packed


@pytest.mark.parametrize("count", [5, 70 * BLOCK + 3])
def test_cosines_are_right_in_any_order_and_number(count):
    chance = np.random.default_rng(0)
    rows = chance.normal(size=(count, 16)).astype(np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    stored = [(id, packed(rows[id])) for id in chance.permutation(count).tolist()]
    vectors = Vectors(16)
    for start in range(0, count, BLOCK):
        vectors.extend(stored[start : start + BLOCK])
    vectors.extend([stored[0], (count, b"")])
    near = vectors.near(rows[3])
    cosines = near.of(list(range(count + 1)))
    assert list(cosines) == list(range(count))
    assert np.allclose(list(cosines.values()), rows @ rows[3], atol=0.02)
    assert (near.best_first(2)[0], near.among([1]).best_first(2), near.among([])) == (3, [1], None)
