"""Pure functions that choose the first cells of a large table's column, and those to refine.

To refine a cell is to count its rows again in finer cells. There are three reasons to:

- `coarse_cells`: the cell could hide a good cut.
- `cells_near_cuts`: a cut could gain by moving into the cell.
- `cells_across_cuts`: a cut lies inside the cell, so the counts on its two sides are not exact.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from msgspec import structs

from oner_sql.counting import grids
from oner_sql.counting.counts import ColumnCounts
from oner_sql.metrics.tolerances import TINY
from oner_sql.schema import limits
from oner_sql.schema.columns import Column, Ordinal
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.criteria import Criterion
from oner_sql.splitting.histogram import Histogram, cells_below
from oner_sql.splitting.methods import Method
from oner_sql.splitting.resolution import CellRisks
from oner_sql.sql.cell_keys import Grid, Span
from oner_sql.sql.counting import Request

# A column's first grid has about this many cells.
CELLS = 1_000
# A graded grid has this many times more, as its finest cells are mostly empty.
_GRADED_CELLS_FACTOR = 2
# Rounding a grid's scale may add cells, but never this many times as many.
_ROUNDING_SLACK = 2
# Products smaller than this are kept out of a cell key, as an underflow is an error in PostgreSQL.
_MIN_PRODUCT = 1e-100

# Each span is a branch of a CASE, so one refinement takes only so many.
_MAX_COARSE_CELLS = 100
_MAX_RUNS_NEAR_CUTS = 400
_MAX_CUTS_INSIDE_CELLS = 200

# A refined cell is divided into at least this many parts.
_MIN_PARTS = 32
# Where some cells are heavy, all the refined cells share this many times `CELLS` parts.
_HEAVY_PARTS_FACTOR = 2
# So many parts mean a few heavy cells, whose rows tend to crowd at their low end.
_MIN_PARTS_FOR_GRADED_GRID = 200
# Rounding at a span's two ends may add a cell at each.
_SPARE_CELLS_PER_SPAN = 2

# A cell is heavy, and may hide a cut of any worth, if it has a larger share of the node's weight.
_HEAVY_SHARE = 1 / 50
# So is a cell with some errors that has a larger share of one class, in at least so many rows.
_HEAVY_CLASS_SHARE = 1 / 10
_HEAVY_CLASS_ROWS = 10
# A lighter cell may still spoil an interval if its errors pass this share of a cut's penalty.
_COSTLY_ERRORS_SHARE = 1 / 4
# It must then have a larger share of the table than this, or be a cluster.
_LARGE_SHARE = 1 / 125
# A cell is a cluster if the gap to a neighbour is more than this many times its own width.
_CLUSTER_GAP = 4
# A cell may move a class's mean by at most this share of the interquartile range.
_MAX_MEAN_ERROR = 1e-3

# So many cells are refined on each side of a cut, or fewer where many cuts share the total.
_REACH_OF_ONE_CUT = 12
_TOTAL_REACH = 100
# Neighbours share a span if neither they nor their gap is over this many times the narrower one.
_MAX_WIDTH_RATIO = 4

# One of the functions in `grids`.
_GridMaker: TypeAlias = Callable[[Ordinal, Ordinal, int], Grid]


class Refinement(NamedTuple):
    """A refinement says which of a column's cells to count again in one node, and how."""

    # By cell: whether finer cells will replace it.
    replaced: Array
    # These hold the values of the replaced cells.
    spans: list[Span]
    # The most cells that the spans can give.
    max_cells: int


def grid_request(
    column: Column, ends: tuple[Ordinal, Ordinal], special: Sequence[Ordinal]
) -> Request:
    """Return the request for one or two thousand cells over a column's whole range."""
    low, high = ends
    # Amounts, counts and durations start near zero, and most of their rows are near it too.
    starts_near_zero = 0 <= low * CELLS < high
    if starts_near_zero:
        cells = _GRADED_CELLS_FACTOR * CELLS
        grid = grids.graded(0, high, cells)
    else:
        cells = CELLS
        grid = grids.rounded(low, high, cells)
    spans: tuple[Span, ...] = ()
    if grid.scale < _MIN_PRODUCT and grid.origin == 0:
        # The values nearest zero get a cell of their own, and so are never multiplied.
        spans = (Span(-_MIN_PRODUCT / grid.scale, _MIN_PRODUCT / grid.scale),)
    allowed = _ROUNDING_SLACK * cells + len(special)
    return Request(column, cells, allowed, spans, grid, special=tuple(special))


def refining_request(counts: ColumnCounts, by_node: Mapping[int, Refinement]) -> Request:
    """Return the one request that carries out a column's refinements in several nodes."""
    spans = []
    cells = len(counts.special)
    for position, refinement in by_node.items():
        spans += [structs.replace(span, node_position=position) for span in refinement.spans]
        cells += refinement.max_cells
    return Request(counts.column, cells, cells, tuple(spans), special=counts.special)


def may_have_few_values(counts: ColumnCounts) -> bool:
    """Return whether some cells hold several values, and yet there may be few values in all."""
    pooled = counts.pooled
    if not pooled.any():
        return False
    fewest_values = len(pooled) + pooled.sum()  # a pooled cell has at least two
    return bool(fewest_values <= limits.EXACT_VALUES)


def coarse_cells(
    histogram: Histogram, criterion: type[Criterion], method: Method, table_rows: int
) -> Refinement | None:
    """Return the refinement of the cells that could hide a good cut, or None if there are none.

    They are the heavy cells, those unlike their neighbours, and the dense ones with many errors.
    """
    if not histogram.pooled.any():
        return None
    weights = histogram.cells.weight
    risks = criterion.cell_risks(histogram, table_rows)
    class_shares = risks.contributions / np.maximum(risks.contributions.sum(axis=0), TINY)

    is_heavy = _is_heavy(histogram, weights, class_shares, risks)
    stands_out = (risks.errors > 0) & risks.is_unlike_neighbours
    has_many_errors = risks.errors > risks.cut_penalty * _COSTLY_ERRORS_SHARE
    is_dense = _is_large(histogram, weights, table_rows) | _is_cluster(histogram)
    is_coarse = is_heavy | stands_out | (has_many_errors & is_dense)
    if method.uses_means:
        is_coarse |= _blurs_a_mean(histogram, weights, class_shares.max(axis=1))

    candidates = np.flatnonzero(is_coarse & histogram.pooled)
    heaviest_first = candidates[np.argsort(-weights[candidates], kind="stable")]
    chosen = np.sort(heaviest_first[:_MAX_COARSE_CELLS])

    parts = _MIN_PARTS
    if is_heavy[chosen].any():
        even_share = _HEAVY_PARTS_FACTOR * CELLS // len(chosen)
        parts = max(min(even_share, CELLS), _MIN_PARTS)
    make_grid = grids.graded if parts >= _MIN_PARTS_FOR_GRADED_GRID else grids.even
    return _divide_runs(histogram, [(cell, cell) for cell in chosen.tolist()], parts, make_grid)


def _is_heavy(histogram: Histogram, weights: Array, class_shares: Array, risks: CellRisks) -> Array:
    """Return whether each cell holds much of the node, or much of one class and some errors."""
    has_much_weight = weights > _HEAVY_SHARE * weights.sum()
    has_enough_rows = histogram.cells.rows_by_class >= _HEAVY_CLASS_ROWS
    has_much_of_a_class = ((class_shares > _HEAVY_CLASS_SHARE) & has_enough_rows).any(axis=1)
    return np.asarray(has_much_weight | ((risks.errors > 0) & has_much_of_a_class))


def _is_large(histogram: Histogram, weights: Array, table_rows: int) -> Array:
    """Return whether each cell holds a large share of the whole table, not only of its node."""
    node_share = histogram.sums.rows_by_class.sum() / table_rows
    return np.asarray(weights * node_share > _LARGE_SHARE * weights.sum())


def _is_cluster(histogram: Histogram) -> Array:
    """Return whether each cell is narrow beside the gap to one of its neighbours."""
    with np.errstate(invalid="ignore"):  # cells at infinity have no width
        # The values are halved, so that no difference overflows.
        low = histogram.low.astype(float) / 2
        high = histogram.high.astype(float) / 2
        gaps = np.concatenate([[0], low[1:] - high[:-1], [0]])
        wider_gaps = np.maximum(gaps[1:], gaps[:-1])
        return np.asarray(wider_gaps / _CLUSTER_GAP > high - low)


def _blurs_a_mean(histogram: Histogram, weights: Array, largest_class_share: Array) -> Array:
    """Return whether each cell is too wide for a method that takes its rows to be at its middle."""
    is_finite = np.isfinite(histogram.low.astype(float))
    # The values are halved, so that no difference overflows.
    low = np.where(is_finite, histogram.low.astype(float), 0) / 2
    high = np.where(is_finite, histogram.high.astype(float), 0) / 2
    running = np.cumsum(np.where(histogram.pooled, weights, 0))
    total = running[-1]
    lower_quartile, upper_quartile = np.searchsorted(running, [total / 4, total * 3 / 4])
    interquartile_range = high[upper_quartile] - low[lower_quartile]
    return np.asarray(largest_class_share * (high - low) > _MAX_MEAN_ERROR * interquartile_range)


def cells_near_cuts(histogram: Histogram, cuts: Sequence[Ordinal]) -> Refinement | None:
    """Return the refinement of the cells around each cut, or None if each is a single value."""
    reach_per_cut = _TOTAL_REACH // max(len(cuts), 1)
    reach = max(min(_REACH_OF_ONE_CUT, reach_per_cut), 1)
    is_near = np.zeros(len(histogram.low), dtype=bool)
    for boundary in cells_below(histogram.high, cuts, histogram.column.kind).tolist():
        is_near[max(boundary - reach, 0) : boundary + reach] = True
    runs = _runs_of_like_width(histogram, np.flatnonzero(is_near & histogram.pooled))
    return _divide_runs(histogram, runs[:_MAX_RUNS_NEAR_CUTS], _MIN_PARTS, grids.even)


def _runs_of_like_width(histogram: Histogram, cells: Array) -> list[tuple[int, int]]:
    """Return the first and last cell of each run that can share a span, to keep the CASE short."""
    widths = (histogram.high[cells] - histogram.low[cells]).astype(float)
    gaps = (histogram.low[cells[1:]] - histogram.high[cells[:-1]]).astype(float)
    wider = np.maximum(widths[1:], widths[:-1])
    max_width = _MAX_WIDTH_RATIO * np.minimum(widths[1:], widths[:-1])
    ends_a_run = (np.diff(cells) > 1) | (wider > max_width) | (gaps > max_width)
    runs = np.split(cells, np.flatnonzero(ends_a_run) + 1)
    return [(run.item(0), run.item(-1)) for run in runs if len(run) > 0]


def _divide_runs(
    histogram: Histogram, runs: Sequence[tuple[int, int]], parts: int, make_grid: _GridMaker
) -> Refinement | None:
    """Return the refinement that gives each run a span, with so many parts for each of its cells.

    A run is given by its first and last cell. Without any, there is no refinement.
    """
    if not runs:
        return None
    replaced = np.zeros(len(histogram.low), dtype=bool)
    spans = []
    max_cells = 0
    for first, last in runs:
        low = histogram.low.item(first)
        high = histogram.high.item(last)
        cells = parts * (last - first + 1)
        if histogram.column.kind.whole and high - low <= cells:
            grid = Grid(low, 1.0)  # a cell for each value
        else:
            grid = make_grid(low, high, cells)
        spans.append(Span(low, high, grid))
        replaced[first : last + 1] = True
        max_cells += cells + _SPARE_CELLS_PER_SPAN
    return Refinement(replaced, spans, max_cells)


def cells_across_cuts(counts: ColumnCounts, cuts: Sequence[Ordinal]) -> Refinement | None:
    """Return the refinement that splits cells at the cuts inside them, or None if there is none."""
    cuts_by_cell: dict[int, list[Ordinal]] = {}
    for cell, cut in _cuts_inside_cells(counts, cuts)[:_MAX_CUTS_INSIDE_CELLS]:
        cuts_by_cell.setdefault(cell, []).append(cut)
    if not cuts_by_cell:
        return None
    replaced = np.zeros(len(counts.low), dtype=bool)
    spans = []
    for cell, inner_cuts in cuts_by_cell.items():
        replaced[cell] = True
        # All start at the cell's lowest value, as a span holds only what no earlier span holds.
        for high in (*inner_cuts, counts.high.item(cell)):
            spans.append(Span(counts.low.item(cell), high))
    return Refinement(replaced, spans, len(spans))


def _cuts_inside_cells(counts: ColumnCounts, cuts: Sequence[Ordinal]) -> list[tuple[int, Ordinal]]:
    """Return each cut that has values of one cell on both sides, after that cell's position."""
    kind = counts.column.kind
    if kind.whole:
        cuts = [math.floor(cut) for cut in cuts]
    cuts = sorted(set(cuts))
    cells_begun = cells_below(counts.low, cuts, kind).tolist()
    cells_ended = cells_below(counts.high, cuts, kind).tolist()
    inside = []
    for cut, begun, ended in zip(cuts, cells_begun, cells_ended, strict=True):
        if begun > ended:
            inside.append((ended, cut))
    return inside
