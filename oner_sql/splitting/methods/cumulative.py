"""Cumulative sums, from which the weight of any run of cells is one subtraction."""

import numpy as np

from oner_sql.schema.ordinals import Array


def cumulative_by_class(weight_by_class: Array) -> Array:
    """Return an array whose entry [k, i] is the weight of class k in the first i cells.

    `weight_by_class` has a row for each cell.
    """
    cells, classes = weight_by_class.shape
    cumulative = np.zeros((classes, cells + 1))
    np.cumsum(weight_by_class.T, axis=1, out=cumulative[:, 1:])
    return cumulative
