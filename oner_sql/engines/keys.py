"""Measures how many of a key's rows it takes to tell as much as one independent row."""

from collections.abc import Sequence

from oner_sql.engines.base import Engine
from oner_sql.sql.keys import KeyedRows, Quantity, totals_statement

# The results are rounded, so that every engine gives the same ones.
_DIGITS = 3
_QUANTITIES_IN_A_STATEMENT = 100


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
