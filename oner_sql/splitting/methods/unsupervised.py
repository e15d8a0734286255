"""The methods of R's `bin`, which look at values alone."""

import math

import numpy as np

from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import sum_runs
from oner_sql.splitting.methods.points import NumberLine

# K-means stops when no value changes its cluster, or else after this many iterations.
_MAX_LLOYD_STEPS = 1_000
# A cell of several values stands as this many points, so that a cluster can end inside it.
_POINTS_PER_CELL = 32


def length(line: NumberLine, bins: int) -> list[float]:
    """Return the cuts that make intervals of equal length."""
    least = line.low.item(0)
    width = (line.high.item(-1) - least) / bins
    return [least + j * width for j in range(1, bins)]


def content(line: NumberLine, bins: int) -> list[float]:
    """Return the cuts that make intervals with equally many rows, at R's default quantiles."""
    cumulative_rows = np.cumsum(line.size)
    cuts = []
    for j in range(1, bins):
        rank = 1 + (cumulative_rows[-1] - 1) * (j / bins)
        lower = _value_at_rank(line, cumulative_rows, math.floor(rank))
        upper = _value_at_rank(line, cumulative_rows, math.ceil(rank))
        if lower == upper:
            cuts.append(lower)
        else:
            fraction = rank - math.floor(rank)
            cuts.append(float((1 - fraction) * lower + fraction * upper))
    return cuts


def _value_at_rank(line: NumberLine, cumulative_rows: Array, rank: int) -> float:
    """Return the value of the row with this rank, taking a cell's rows to be evenly spread."""
    last_cell = len(cumulative_rows) - 1
    cell = min(int(np.searchsorted(cumulative_rows, rank)), last_cell)
    rows_above_in_cell = cumulative_rows[cell] - rank
    share_above = rows_above_in_cell / max(line.size[cell] - 1, 1)
    share_above = min(max(share_above, 0), 1)
    return float(line.high[cell] - share_above * (line.high[cell] - line.low[cell]))


def clusters(line: NumberLine, bins: int) -> list[float]:
    """Return the cuts halfway between the centres that Lloyd's k-means finds.

    The centres start evenly spaced. One that attracts no value is dropped.
    """
    values, sizes = _spread_over_cells(line)
    sizes_and_sums = np.stack([sizes, sizes * values], axis=1)
    centres = np.linspace(line.low[0], line.high[-1], bins)
    previous_ends = None
    for _ in range(_MAX_LLOYD_STEPS):
        ends = _cluster_ends(values, centres)
        if previous_ends is not None and np.array_equal(ends, previous_ends):
            break
        cluster_sizes, cluster_sums = sum_runs(sizes_and_sums, ends).T
        has_rows = cluster_sizes > 0
        centres = cluster_sums[has_rows] / cluster_sizes[has_rows]
        previous_ends = ends
    return list(((centres[:-1] + centres[1:]) / 2).tolist())


def _spread_over_cells(line: NumberLine) -> tuple[Array, Array]:
    """Return points that stand for the cells, as their values and their numbers of rows.

    A cell of several values becomes evenly spaced points, or k-means would stall at its edge.
    """
    points_per_cell = np.where(line.low < line.high, _POINTS_PER_CELL, 1)
    first_point = np.cumsum(points_per_cell) - points_per_cell
    # The rest are by point.
    cell = np.repeat(np.arange(len(points_per_cell)), points_per_cell)
    position_in_cell = np.arange(len(cell)) - first_point[cell]
    share_of_width = (position_in_cell + 0.5) / points_per_cell[cell]
    values = line.low[cell] + share_of_width * (line.high - line.low)[cell]
    sizes = (line.size / points_per_cell)[cell]
    return values, sizes


def _cluster_ends(values: Array, centres: Array) -> Array:
    """Return, for each centre but the last, the position after the last value nearest to it."""
    lower, upper = centres[:-1], centres[1:]
    ends: Array = np.searchsorted(values, (lower + upper) / 2, side="right")

    # A halfway point is rounded, so distances decide for the value on each side of it.
    before = values[np.maximum(ends - 1, 0)]
    belongs_above = (ends > 0) & (np.abs(before - upper) < np.abs(before - lower))
    ends[belongs_above] -= 1

    after = values[np.minimum(ends, len(values) - 1)]
    belongs_below = (ends < len(values)) & (np.abs(after - lower) <= np.abs(after - upper))
    ends[belongs_below] += 1
    return ends
