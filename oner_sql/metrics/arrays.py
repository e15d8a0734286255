"""Quick forms of the NumPy operations that every column's search repeats."""

from functools import lru_cache

import numpy as np

from oner_sql.schema.ordinals import Array

# NumPy adds along an axis up to this long several times more slowly than it adds whole slices.
_SHORT_AXIS = 6


@lru_cache(maxsize=32)
def pairs_in_order(size: int) -> tuple[Array, Array]:
    """Return the earlier and the later position of every pair among so many. Do not change them."""
    earlier, later = np.triu_indices(size, 1)
    return earlier, later


def sum_of_last_axis(array: Array) -> Array:
    """Return `array.sum(axis=-1)`, where that axis is often as short as two classes."""
    size = array.shape[-1]
    if array.ndim == 1 or not 0 < size <= _SHORT_AXIS:
        return np.asarray(array.sum(axis=-1))
    total = array[..., 0].copy()
    for position in range(1, size):
        total += array[..., position]
    return total
