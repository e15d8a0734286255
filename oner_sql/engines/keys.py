"""Measures how many of a key's rows it takes to tell as much as one independent row."""

from collections.abc import Sequence

import numpy as np

from oner_sql.engines.base import Engine
from oner_sql.schema.ordinals import Array
from oner_sql.sql.keys import KeyedRows, Quantity, totals_statement

# The results are rounded, so that every engine gives the same ones.
_DIGITS = 3
_QUANTITIES_IN_A_STATEMENT = 100
# A smaller class says little about the keys, and its figure is unsteady.
_LEAST_SHARE_OF_A_CLASS = 0.05


def classes_to_measure(weight_by_class: Array, positive: int) -> list[int]:
    """Return the classes that a key's rows are compared in. Of two, either tells all."""
    is_measured = weight_by_class >= _LEAST_SHARE_OF_A_CLASS * weight_by_class.sum()
    if np.count_nonzero(weight_by_class) <= 2:
        is_measured[:] = False
    elif weight_by_class[positive]:
        is_measured[positive] = True
    is_measured[weight_by_class.argmax()] = True
    return list(np.flatnonzero(is_measured).tolist())


def rows_per_observation(
    engine: Engine, rows: KeyedRows, quantities: Sequence[Quantity]
) -> list[float]:
    """Return how many times more each quantity's mean varies because rows come by the key.

    That is the rows of a key if they all share the quantity, and 1 if they have nothing in common.
    """
    found = []
    for start in range(0, len(quantities), _QUANTITIES_IN_A_STATEMENT):
        batch = quantities[start : start + _QUANTITIES_IN_A_STATEMENT]
        (sums,) = engine.rows(totals_statement(engine.writer, rows, batch))
        for by_key, by_row in zip(sums[::2], sums[1::2], strict=True):
            found.append(float(f"{by_key / by_row:.{_DIGITS}g}") if by_key > by_row else 1.0)
    return found
