"""Which cells of a large table to count, and which to open again. Pure functions of counts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oner_sql.counting.counts import ColumnCounts
from oner_sql.schema import limits
from oner_sql.schema.columns import Column, Ordinal
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.criteria import Criterion
from oner_sql.splitting.histogram import Histogram, cells_below
from oner_sql.sql.counting import KEY_RANGE, Grid, Request, Span

CELLS = 1_000
_MAX_SPANS = 100
SPANS_IN_A_REQUEST = 200
_LEAST_PARTS = 32
# A cell with a larger share of the rows, or of a class, may hide a cut of any worth.
_HEAVY_SHARE = 1 / 50
# So may a smaller one with errors enough to sink an interval, if it is this large or a cluster.
_LARGE_SHARE = 1 / 125
_HEAVY_CLASS_SHARE = 1 / 10
_HEAVY_CLASS_ROWS = 10
_CELLS_NEAR_A_CUT = 12
_MEAN_BLUR = 1e-3


class Refinement(NamedTuple):
    """Cells to replace, and the spans that count their rows again in so many cells at most."""

    cells: Array
    spans: list[Span]
    parts: int


def request_for(counts: ColumnCounts, by_node: Mapping[int, Refinement]) -> Request:
    spans = tuple(replace(span, node=node) for node, each in by_node.items() for span in each.spans)
    parts = sum(each.parts for each in by_node.values()) + len(counts.special)
    return Request(counts.column, parts, parts, spans, apart=counts.special)


def first_request(
    column: Column, ends: tuple[Ordinal, Ordinal], special: Sequence[Ordinal]
) -> Request:
    """One or two thousand cells over a column's range."""
    low, high = ends
    spans = []
    # Amounts, counts and durations start near zero, and most of their rows are near it too.
    is_graded = 0 <= low * CELLS < high
    cells = 2 * CELLS if is_graded else CELLS  # as the finest graded cells are mostly empty
    grid = _graded(0, high, cells) if is_graded else _round_grid(low, high)
    if grid.scale < 1e-100 and not grid.origin:  # an underflow is an error in PostgreSQL
        spans.append(Span(-1e-100 / grid.scale, 1e-100 / grid.scale))
    return Request(column, cells, 2 * cells + len(special), tuple(spans), grid, tuple(special))


def _round_grid(low: Ordinal, high: Ordinal) -> Grid:
    """Even cells whose edges are round numbers, where the cuts of R's methods tend to fall."""
    wanted = _scale(low, high, CELLS)
    power = math.floor(math.log10(wanted))
    steps = (float(f"{digit}e{power}") for digit in (1, 2, 5, 10))
    scale = min(steps, key=lambda step: abs(math.log(step / wanted)))
    return Grid(0 if max(abs(float(low)), abs(float(high))) * scale < KEY_RANGE else low, scale)


def _graded(low: Ordinal, high: Ordinal, parts: int) -> Grid:
    return Grid(low, parts / math.sqrt(math.sqrt(high - low)), graded=True)


def _scale(low: Ordinal, high: Ordinal, parts: int) -> float:
    half_width = high / 2 - low / 2 if isinstance(low, float) else float(high - low) / 2
    return min(parts / 2 / max(half_width, 5e-324), 1e300)


def may_have_few_values(pooled: Array) -> bool:
    return bool(pooled.any() and len(pooled) + pooled.sum() <= limits.EXACT_VALUES)


def coarse_cells(
    counts: Histogram, criterion: type[Criterion], uses_means: bool, table_rows: int
) -> Refinement | None:
    """Those that could hide something: heavy cells, clusters, and cells unlike their neighbours."""
    pooled, cells = counts.pooled, counts.cells
    if not pooled.any():
        return None
    rows, sizes = cells.class_rows, cells.weight
    stakes, errors, unlike, penalty = criterion.cell_risks(counts, table_rows)
    of_class = stakes / np.maximum(stakes.sum(axis=0), 1e-300)
    heavy = sizes > _HEAVY_SHARE * sizes.sum()
    heavy |= (errors > 0) & ((of_class > _HEAVY_CLASS_SHARE) & (rows >= _HEAVY_CLASS_ROWS)).any(
        axis=1
    )
    node_share = counts.sums.class_rows.sum() / table_rows
    is_dense = (sizes * node_share > _LARGE_SHARE * sizes.sum()) | _is_cluster(counts)
    coarse = heavy | ((errors > 0) & unlike) | ((errors > penalty / 4) & is_dense)
    if uses_means:
        coarse |= _blurs_a_mean(counts, of_class.max(axis=1), sizes)
    chosen = np.flatnonzero(coarse & pooled)
    chosen = np.sort(chosen[np.argsort(-sizes[chosen], kind="stable")[:_MAX_SPANS]])
    share = 2 * CELLS // max(len(chosen), 1) if heavy[chosen].any() else 0
    parts = max(min(share, CELLS), _LEAST_PARTS)
    return _open(counts, [(cell, cell) for cell in chosen.tolist()], parts, graded=parts >= 200)


def _is_cluster(counts: Histogram) -> Array:
    """Whether a cell's values fill little of the room up to a neighbour."""
    with np.errstate(invalid="ignore"):
        low, high = (ends.astype(float) / 2 for ends in (counts.low, counts.high))
        gaps = np.concatenate([[0], low[1:] - high[:-1], [0]])
        return np.asarray(np.maximum(gaps[1:], gaps[:-1]) / 4 > high - low)


def _blurs_a_mean(counts: Histogram, class_share: Array, sizes: Array) -> Array:
    """Methods take a cell's rows to be at its middle, which is too rough for a wide cell."""
    finite = np.isfinite(counts.low.astype(float))
    low, high = (np.where(finite, ends.astype(float), 0) / 2 for ends in (counts.low, counts.high))
    running = np.cumsum(np.where(counts.pooled, sizes, 0))
    first, last = np.searchsorted(running, [running[-1] / 4, running[-1] * 3 / 4])
    return np.asarray(class_share * (high - low) > _MEAN_BLUR * (high[last] - low[first]))


def cells_near_cuts(counts: Histogram, cuts: Sequence[Ordinal]) -> Refinement | None:
    reach = max(min(_CELLS_NEAR_A_CUT, 100 // max(len(cuts), 1)), 1)
    near = np.zeros(len(counts.low), dtype=bool)
    for at in cells_below(counts.high, cuts, counts.column.kind).tolist():
        near[max(at - reach, 0) : at + reach] = True
    cells = np.flatnonzero(near & counts.pooled)
    widths = (counts.high[cells] - counts.low[cells]).astype(float)
    gaps = (counts.low[cells[1:]] - counts.high[cells[:-1]]).astype(float)
    # Neighbours of like width share a span, which keeps the CASE short.
    narrower, wider = np.minimum(widths[1:], widths[:-1]), np.maximum(widths[1:], widths[:-1])
    apart = (np.diff(cells) > 1) | (wider > 4 * narrower) | (gaps > 4 * narrower)
    runs = [
        (run.item(0), run.item(-1))
        for run in np.split(cells, np.flatnonzero(apart) + 1)
        if len(run)
    ]
    return _open(counts, runs[: 4 * _MAX_SPANS], _LEAST_PARTS, graded=False)


def _open(
    counts: Histogram, runs: list[tuple[int, int]], parts: int, graded: bool
) -> Refinement | None:
    spans, total = [], 0
    cells = np.zeros(len(counts.low), dtype=bool)
    for first, last in runs:
        low, high, count = (
            counts.low.item(first),
            counts.high.item(last),
            parts * (last - first + 1),
        )
        if counts.column.kind.whole and high - low <= count:
            grid = Grid(low, 1.0)
        elif graded:
            grid = _graded(low, high, count)
        else:
            grid = Grid(low, _scale(low, high, count))
        spans.append(Span(low, high, grid))
        cells[first : last + 1] = True
        total += count + 2
    return Refinement(cells, spans, total) if spans else None


def cells_across_cuts(counts: ColumnCounts, cuts: Sequence[Ordinal]) -> Refinement | None:
    """Split each cell that has a cut inside it, so that the counts on both sides are exact."""
    kind = counts.column.kind
    cuts = sorted({math.floor(cut) if kind.whole else cut for cut in cuts})
    begun, ended = (cells_below(ends, cuts, kind).tolist() for ends in (counts.low, counts.high))
    inside: dict[int, list[Ordinal]] = {}
    across = [(cell, cut) for cut, cell, b in zip(cuts, ended, begun, strict=True) if b > cell]
    for cell, cut in across[: 2 * _MAX_SPANS]:
        inside.setdefault(cell, []).append(cut)
    spans = [
        Span(counts.low.item(cell), top)
        for cell, tops in inside.items()
        for top in (*tops, counts.high.item(cell))
    ]
    cells = np.zeros(len(counts.low), dtype=bool)
    cells[list(inside)] = True
    return Refinement(cells, spans, len(spans)) if spans else None
