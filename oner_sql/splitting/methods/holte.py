"""Holte's buckets, as Weka's OneR makes them."""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, Decimal

import numpy as np

from oner_sql.schema.columns import Kind, Ordinal
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import Cells
from oner_sql.splitting.methods import points
from oner_sql.splitting.methods.cumulative import cumulative_by_class

# Below this sum of two integers, their midpoint is exact both as a double and in its digits.
_LARGEST_SUM_TO_HALVE = 2**49
_NO_CLASS = -1


def interval_starts(weight_by_class: Array, min_bucket: int) -> list[int]:
    """Return the position of the first value of each interval after the first.

    `weight_by_class` has a row for each value. A bucket takes values until it is full, with
    `min_bucket` rows of one class, and then for as long as each value has the bucket's majority
    class. Neighbouring buckets with the same majority class form one interval.

    Where a bucket would end is worked out for every possible start at once, which leaves
    one step per bucket for Python.
    """
    values = len(weight_by_class)
    cumulative = cumulative_by_class(weight_by_class)
    # These three are by the value at which a bucket starts.
    full_at = _ends_when_full(cumulative, min_bucket)
    majority = (cumulative[:, full_at] - cumulative[:, :-1]).argmax(axis=0)
    ends = _extended_ends(weight_by_class, full_at, majority)

    bucket_starts = []
    start = 0
    while start < values:
        bucket_starts.append(start)
        start = ends.item(start)
    class_changes = np.flatnonzero(np.diff(majority[bucket_starts])) + 1
    return list(np.array(bucket_starts)[class_changes].tolist())


def _ends_when_full(cumulative: Array, min_bucket: int) -> Array:
    """Return, for each start, the first end at which a class has `min_bucket` rows, or the last."""
    values = cumulative.shape[1] - 1
    ends = np.full(values, values)
    for of_class in cumulative:
        ends_for_class = np.searchsorted(of_class, of_class[:-1] + min_bucket)
        np.minimum(ends, ends_for_class, out=ends)
    return ends


def _extended_ends(weight_by_class: Array, full_at: Array, bucket_majority: Array) -> Array:
    """Return each full bucket's end, moved past the next values that share its majority class."""
    # The extra entry is for the buckets that reach the last value.
    value_majority = np.append(weight_by_class.argmax(axis=1), _NO_CLASS)
    run_ends = np.append(np.flatnonzero(np.diff(value_majority)) + 1, len(value_majority))
    run_lengths = np.diff(run_ends, prepend=0)
    run_end_by_value = np.repeat(run_ends, run_lengths)
    is_extended = value_majority[full_at] == bucket_majority
    return np.where(is_extended, run_end_by_value[full_at], full_at)


def midpoints(cells: Cells, starts: Sequence[int]) -> list[Ordinal]:
    """Return a cut for [a, b) intervals in the middle of the gap before each of these cells."""
    positions = np.array(starts, dtype=np.intp)
    values_below = cells.high[positions - 1].tolist()
    values_above = cells.low[positions].tolist()
    cuts = []
    for below, above in zip(values_below, values_above, strict=True):
        cut = _midpoint(below, above, cells.kind)
        if cut is not None:
            cuts.append(points.within_precision(cut, cells, ROUND_CEILING))
    return cuts


def _midpoint(below: Ordinal, above: Ordinal, kind: Kind) -> Ordinal:
    """Return a finite value near the middle with `below < cut <= above`, or None if none is."""
    if kind is Kind.DECIMAL:
        return points.EXACT.multiply(points.EXACT.add(below, above), Decimal("0.5"))
    if kind.whole:
        total = below + above
        if kind is Kind.INTEGER and total % 2 == 1 and abs(total) < _LARGEST_SUM_TO_HALVE:
            return total / 2
        least, most = kind.bounds
        cut = min(max((total + 1) // 2, least), most)
        return cut if below < cut <= above else None
    # The sum may overflow, the two may be neighbouring doubles, and either may be infinite.
    for cut in ((below + above) / 2, below / 2 + above / 2, above, math.nextafter(below, above)):
        if math.isfinite(cut) and below < cut <= above:
            return cut
    return None
