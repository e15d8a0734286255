"""What may be lost by counting a large table in cells of many values, and not value by value."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oner_sql.metrics.sums import MomentSums
from oner_sql.metrics.tolerances import TINY
from oner_sql.schema.columns import Ordinal
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import Histogram, cells_below
from oner_sql.splitting.methods.optimal import cut_penalty

# We promise to lose at most 0.05 points of accuracy. Half of that may be lost at the cuts, and a
# tenth in any one cell.
TOLERATED_LOSS_AT_CUTS = 2.5e-4
_TOLERATED_LOSS_IN_A_CELL = 5e-5
# Neighbouring cells differ if they are four standard errors apart.
_LEAST_Z_SQUARED = 16
# The best cut inside a cell beats its edges by at most about this many standard deviations.
_CHANCE_DEVIATIONS = 2.5


class CellRisks(NamedTuple):
    """Cell risks are the signs that a histogram's cells hide a cut that is worth making."""

    # By cell and class: how much of the target the cell holds, as weight or as squared deviations.
    contributions: Array
    # By cell: about how many of its rows one prediction gets wrong.
    errors: Array
    # By cell: whether its targets differ from those of both its neighbours.
    is_unlike_neighbours: Array
    # About how many errors a cut must remove in the whole table.
    cut_penalty: float


def risks_for_classes(histogram: Histogram, table_rows: int) -> CellRisks:
    """Return the cells' risks where the target has classes."""
    rows = histogram.cells.rows_by_class
    class_totals = histogram.sums.rows_by_class.sum(axis=0)
    table_errors = (1 - class_totals.max() / class_totals.sum()) * table_rows
    return CellRisks(
        contributions=histogram.cells.weight_by_class,
        errors=histogram.rows - rows.max(axis=1),
        is_unlike_neighbours=_mix_is_unlike_neighbours(rows),
        cut_penalty=cut_penalty(table_errors, int(np.count_nonzero(class_totals))),
    )


def risks_for_numbers(histogram: Histogram, table_rows: int) -> CellRisks:
    """Return the cells' risks where the target is a number. Half of all rows count as errors."""
    cells = MomentSums.of(histogram.cells)
    return CellRisks(
        contributions=cells.squares[:, None],
        errors=histogram.rows / 2,
        is_unlike_neighbours=_mean_is_unlike_neighbours(cells),
        cut_penalty=math.sqrt(table_rows),
    )


def _mix_is_unlike_neighbours(rows: Array) -> Array:
    """Return which cells have a mix of classes that neither neighbour has, as at a sharp edge."""
    sizes = rows.sum(axis=1, keepdims=True)
    shares = rows / sizes
    is_unlike = np.ones(len(rows), dtype=bool)
    later, earlier = slice(1, None), slice(None, -1)
    for own, other in ((later, earlier), (earlier, later)):
        surplus = np.abs(rows[own] - sizes[own] * shares[other])
        pooled_shares = (rows[own] + rows[other]) / (sizes[own] + sizes[other])
        variance = (
            sizes[own] * pooled_shares * (1 - pooled_shares) * (1 + sizes[own] / sizes[other])
        )
        matters = surplus > _TOLERATED_LOSS_IN_A_CELL * sizes.sum()
        is_beyond_chance = surplus**2 > _LEAST_Z_SQUARED * variance
        is_unlike[own] &= (matters & is_beyond_chance).any(axis=1)
    return is_unlike


def _mean_is_unlike_neighbours(cells: MomentSums) -> Array:
    """Return which cells have a mean that neither neighbour has, as at a sharp edge."""
    rows = cells.rows
    weights = np.maximum(cells.weight, TINY)
    means = cells.deviations / weights
    variances = np.maximum(cells.squares / weights - means**2, 0)
    overall_mean = np.average(means, weights=weights)
    overall_variance = np.average(variances + (means - overall_mean) ** 2, weights=weights)

    squared_gaps = np.diff(means) ** 2
    larger_variances = np.maximum(variances[1:], variances[:-1])
    differs = squared_gaps > _LEAST_Z_SQUARED * larger_variances * (1 / rows[1:] + 1 / rows[:-1])
    lesser_gaps = np.minimum(np.append(squared_gaps, np.inf), np.append(np.inf, squared_gaps))
    matters = lesser_gaps * rows > _TOLERATED_LOSS_IN_A_CELL * overall_variance * rows.sum()
    return np.asarray(np.append(differs, True) & np.append(True, differs) & matters)


def loss_at_cuts(histogram: Histogram, cuts: Sequence[Ordinal], counts: Array) -> float:
    """Return about the most that is lost because the cuts lie between cells, and not inside them.

    `counts` is by cell and class, and the loss is in its unit.
    """
    above = cells_below(histogram.high, cuts, histogram.column.kind)
    beside = np.clip(np.stack([above - 1, above]), 0, len(histogram.low) - 1)
    rows = np.maximum(histogram.cells[beside].rows_by_class, 1)
    deviations = np.sqrt((counts[beside] ** 2 / rows).sum(axis=-1))
    losses = np.minimum(_CHANCE_DEVIATIONS * deviations, counts[beside].sum(axis=-1))
    return float(np.where(histogram.pooled[beside], losses, 0).max(axis=0).sum())
