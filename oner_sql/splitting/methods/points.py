"""Turning positions into cut points that are short to read and exact in the column's type."""

import math
import sys
from collections.abc import Iterable, Sequence
from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np
from msgspec import Struct

from oner_sql.schema.columns import Kind, Ordinal
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import Cells, cells_below

# Wide enough to add any two doubles without rounding.
EXACT = Context(prec=800)

# The most digits that a decimal has in most engines.
_DECIMAL_DIGITS = 38

# In microseconds: a day, an hour, a minute, a second, a millisecond and a microsecond.
_SECOND = 10**6
_TIME_STEPS = (86_400 * _SECOND, 3_600 * _SECOND, 60 * _SECOND, _SECOND, 1_000, 1)

# R rounds a cut to three significant digits. We try up to forty.
_SIGNIFICANT_DIGITS = range(3, 41)
# R's three digits are too coarse where the third is worth more than this share of the range.
_COARSE_SHARE = 1 / 25
# The last digit is then to be worth at most this share.
_FINE_SHARE = 1 / 100

# Doubles would blur values whose range is less than this share of their size.
_NARROW_SHARE = 1e-6
# Squares and sums of values between these sizes neither vanish nor overflow.
_LEAST_SAFE_SIZE = 1e-100
_MOST_SAFE_SIZE = 1e100


def cuts_before(cells: Cells, starts: Iterable[int]) -> list[Ordinal]:
    """Return a cut for (a, b] intervals in the gap before each of these cells."""
    low, high = cells.low, cells.high
    cuts = []
    for start in starts:
        # After a cell of many values the gap is tiny, and any point in it is as good.
        anywhere = low[start - 1] != high[start - 1]
        cut = _cut_between(high.item(start - 1), low.item(start), cells.kind, anywhere)
        if cut is not None:
            cuts.append(within_precision(cut, cells))
    return cuts


def within_precision(cut: Ordinal, cells: Cells, rounding: str = ROUND_FLOOR) -> Ordinal:
    """Return a decimal cut without the digits that an engine could not hold, and others unchanged.

    Engines give a decimal cut and its column one type, which must hold the largest value too.
    No value has the digits that are dropped, so each stays on its side of the cut, if that is
    rounded down for (a, b] intervals and up for [a, b).
    """
    if cells.kind is not Kind.DECIMAL:
        return cut
    ends = [Decimal(cells.low.item(0)), Decimal(cells.high.item(-1))]
    digits_before_point = max(0, *(end.adjusted() + 1 for end in ends))
    exponents_in_use = [int(end.as_tuple().exponent) for end in ends if end.is_finite()]
    last_exponent = min(digits_before_point - _DECIMAL_DIGITS, *exponents_in_use, 0)
    rounded = Decimal(cut).quantize(Decimal(1).scaleb(last_exponent), rounding, EXACT)
    if rounded == cut:
        return cut  # which has no trailing zeros
    return rounded


def _cut_between(below: Ordinal, above: Ordinal, kind: Kind, anywhere: bool) -> Ordinal:
    """Return the roundest finite value with `below <= cut < above`, or None if there is none.

    It lies in the middle half of the gap, unless it may be `anywhere`.
    """
    if kind.temporal or kind.clock:
        earliest, latest = kind.bounds
        below = max(below, earliest)
        above = min(above, latest + 1)
        return _roundest_time(below, above, kind, anywhere) if below < above else None
    if below == -math.inf:
        below = 0.0 if above > 0 else max(2 * above - 1, -sys.float_info.max)
    if below >= above:
        return None
    if above == math.inf:
        return below
    return _roundest_number(below, above, kind, anywhere)


def _roundest_number(below: Ordinal, above: Ordinal, kind: Kind, anywhere: bool) -> Ordinal:
    """Return the middle of the gap, rounded to the largest power of ten that keeps it near."""
    low = Decimal(str(below))
    high = Decimal(str(above))
    quarter = EXACT.divide(EXACT.subtract(high, low), 4)
    middle = EXACT.fma(quarter, 2, low)
    largest_exponent = max(low.adjusted(), high.adjusted(), quarter.adjusted()) + 1
    smallest_exponent = 0 if kind.whole else quarter.adjusted() - 1
    for exponent in range(largest_exponent, smallest_exponent - 1, -1):
        rounded = EXACT.quantize(middle, Decimal(1).scaleb(exponent))
        is_central = EXACT.subtract(rounded, middle).copy_abs() <= quarter
        if is_central or (anywhere and low <= rounded < high):
            cut = _in_kind(rounded, kind)
            return cut if below <= cut < above else below
    return below


def _roundest_time(below: int, above: int, kind: Kind, anywhere: bool) -> int:
    """Return the middle of the gap, rounded to the largest unit of time that keeps it near."""
    steps = (1,) if kind is Kind.DATE else _TIME_STEPS
    twice_middle = below + above  # doubled, so that all the arithmetic is in integers
    for step in steps:
        cut = (twice_middle + step) // (2 * step) * step
        is_central = 2 * abs(2 * cut - twice_middle) <= above - below
        if is_central or (anywhere and below <= cut < above):
            return cut
    return below


def _in_kind(number: Decimal, kind: Kind) -> Ordinal:
    """Return a number in the Python type that a column of this kind has."""
    if kind.whole:
        return math.floor(number)
    if kind is Kind.FLOAT:
        return float(number) + 0.0  # which turns -0.0 into 0.0
    return Decimal(f"{EXACT.plus(number):f}")


def without_empty_bins(cells: Cells, cuts: Sequence[Ordinal]) -> list[Ordinal]:
    """Return the cuts that have a row between them and the cut before, and a row above them."""
    # For each cut: the cells that begin below it, and those that lie wholly below it.
    begun_by_cut = cells_below(cells.low, cuts, cells.kind).tolist()
    ended_by_cut = cells_below(cells.high, cuts, cells.kind).tolist()
    kept = []
    ended_by_previous = 0
    for cut, begun, ended in zip(cuts, begun_by_cut, ended_by_cut, strict=True):
        has_rows_below = begun > ended_by_previous
        has_rows_above = ended < len(cells.low)
        if has_rows_below and has_rows_above:
            kept.append(cut)
        ended_by_previous = ended
    return kept


class NumberLine(Struct, frozen=True):
    """A number line holds the finite cells as doubles, for methods that do arithmetic on values.

    Values that doubles would blur or overflow are shifted by `origin` and divided by `unit`.
    """

    cells: Cells
    low: Array
    high: Array
    # By (cell, class).
    weight_by_class: Array
    size: Array
    origin: Decimal
    unit: float

    @classmethod
    def of(cls, cells: Cells) -> "NumberLine | None":
        """Return the number line of these cells, or None if fewer than two are finite."""
        least, most = cells.kind.bounds
        finite = np.asarray((cells.low > least - 1) & (cells.high < most + 1), dtype=bool)
        if finite.sum() < 2:
            return None
        low, high = cells.low[finite], cells.high[finite]
        first, last = low.item(0), high.item(-1)
        largest = float(max(abs(first), abs(last)))
        is_narrow = float(last) - float(first) < largest * _NARROW_SHARE
        origin = first if is_narrow else 0
        if _LEAST_SAFE_SIZE < largest < _MOST_SAFE_SIZE:
            unit = 1.0
        else:
            _, exponent = math.frexp(largest)
            unit = 2.0 ** (exponent - 1)  # a power of two, which divides exactly
        return cls(
            cells=cells,
            low=(low - origin).astype(float) / unit,
            high=(high - origin).astype(float) / unit,
            weight_by_class=cells.statistics[finite],
            size=cells.size[finite],
            origin=Decimal(origin),
            unit=unit,
        )

    @property
    def centres(self) -> Array:
        return np.asarray((self.low + self.high) / 2)

    def rounded(self, positions: Iterable[float]) -> list[Ordinal]:
        """Return positions on this line as distinct cuts in the column's own type, in order.

        They have three significant digits, as in R, or more where three are too coarse.
        """
        unit = Decimal(self.unit)
        value_range = EXACT.multiply(Decimal(self.high[-1] - self.low[0]), unit)
        cuts = set()
        for position in positions:
            raw = EXACT.fma(Decimal(position), unit, self.origin)
            cuts.add(within_precision(self._round(raw, value_range), self.cells))
        return sorted(cuts)

    def _round(self, raw: Decimal, value_range: Decimal) -> Ordinal:
        kind = self.cells.kind
        if kind is Kind.DATE:
            return math.floor(raw)
        if kind.temporal or kind.clock:
            steps = [Decimal(step) for step in _TIME_STEPS]
        else:
            above_first_digit = raw.adjusted() + 1
            steps = [Decimal(1).scaleb(above_first_digit - n) for n in _SIGNIFICANT_DIGITS]
            if steps[0] <= value_range * Decimal(_COARSE_SHARE):
                return self._to_step(raw, steps[0])
        # Take the largest step that is fine enough, and that moves no cell across the cut.
        unrounded = _in_kind(raw, kind)
        cells_below_unrounded = self._cells_below(unrounded)
        for step in steps:
            if step <= value_range * Decimal(_FINE_SHARE):
                cut = self._to_step(raw, step)
                if self._cells_below(cut) == cells_below_unrounded:
                    return cut
        return unrounded

    def _to_step(self, raw: Decimal, step: Decimal) -> Ordinal:
        """Return the multiple of `step` that is nearest to `raw`."""
        multiple = EXACT.to_integral_value(EXACT.divide(raw, step))
        return _in_kind(EXACT.multiply(multiple, step), self.cells.kind)

    def _cells_below(self, cut: Ordinal) -> tuple[int, int]:
        """Return how many cells begin below a cut, and how many lie wholly below it."""
        begun = cells_below(self.cells.low, [cut], self.cells.kind).item()
        ended = cells_below(self.cells.high, [cut], self.cells.kind).item()
        return begun, ended
