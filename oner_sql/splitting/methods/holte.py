"""Holte's buckets, as Weka's OneR makes them."""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, Decimal

import numpy as np

from oner_sql.schema.columns import Kind, Ordinal
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import Cells
from oner_sql.splitting.methods import points


def interval_starts(statistics: Array, min_bucket: int) -> list[int]:
    """The first value of each interval but the first.

    Where a bucket would end is worked out for every possible start at once, which leaves
    one step per bucket for Python.
    """
    count = len(statistics)
    running = np.zeros((statistics.shape[1], count + 1))
    np.cumsum(statistics.T, axis=1, out=running[:, 1:])
    full = np.full(count, count)
    for of_class in running:
        np.minimum(full, np.searchsorted(of_class, of_class[:-1] + min_bucket), out=full)
    bucket_top = (running[:, full] - running[:, :-1]).argmax(axis=0)

    # A full bucket goes on through the run of values whose own top class is the bucket's.
    value_top = np.append(statistics.argmax(axis=1), -1)
    run_ends = np.append(np.flatnonzero(np.diff(value_top)) + 1, count + 1)
    run_end = np.repeat(run_ends, np.diff(run_ends, prepend=0))
    following = np.where(value_top[full] == bucket_top, run_end[full], full)

    starts = [0]
    while (start := following.item(starts[-1])) < count:
        starts.append(start)
    changes = np.flatnonzero(np.diff(bucket_top[starts])) + 1
    return list(np.array(starts)[changes].tolist())


def midpoints(cells: Cells, starts: Sequence[int]) -> list[Ordinal]:
    """Breaks for [a, b) intervals, each above the value below it and at most the one above."""
    at = np.array(starts, dtype=np.intp)
    gaps = zip(cells.high[at - 1].tolist(), cells.low[at].tolist(), strict=True)
    cuts = (_midpoint(below, above, cells.kind) for below, above in gaps)
    return [points.within_precision(cut, cells, ROUND_CEILING) for cut in cuts if cut is not None]


def _midpoint(below: Ordinal, above: Ordinal, kind: Kind) -> Ordinal:
    if kind is Kind.DECIMAL:
        return points.EXACT.multiply(points.EXACT.add(below, above), Decimal("0.5"))
    if kind.whole:
        total = below + above
        if kind is Kind.INTEGER and total % 2 and abs(total) < 2**49:
            return total / 2
        cut = min(max((total + 1) // 2, kind.bounds[0]), kind.bounds[1])
        return cut if below < cut <= above else None
    for cut in ((below + above) / 2, below / 2 + above / 2, above, math.nextafter(below, above)):
        if math.isfinite(cut) and below < cut <= above:
            return cut
    return None
