"""Turning positions into cut points that are short to read and exact in the column's type."""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np

from oner_sql.schema.columns import Kind, Ordinal
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import Cells, cells_below

# Wide enough to add any two doubles without rounding.
EXACT = Context(prec=800)

_DECIMAL_DIGITS = 38

_SECOND = 10**6
_TIME_STEPS = (86_400 * _SECOND, 3_600 * _SECOND, 60 * _SECOND, _SECOND, 1_000, 1)
# R's three digits are coarse where the third is worth more than this share of the range.
_COARSE = 1 / 25
_FINE = 1 / 100


def cuts_before(cells: Cells, starts: Iterable[int]) -> list[Ordinal]:
    """A cut for (a, b] intervals in the gap before each of these cells."""
    low, high = cells.low, cells.high
    cuts = (
        # Between cells of many values the gap is tiny, and any place in it is as good.
        _cut_between(high.item(i - 1), low.item(i), cells.kind, anywhere=low[i - 1] != high[i - 1])
        for i in starts
    )
    return [within_precision(cut, cells) for cut in cuts if cut is not None]


def within_precision(cut: Ordinal, cells: Cells, rounding: str = ROUND_FLOOR) -> Ordinal:
    """Engines give a decimal cut and its column one type, which must hold the largest value too.

    No value has the digits that are dropped, so each stays on its side of an (a, b] interval's
    cut. Those of [a, b) intervals are rounded up.
    """
    if cells.kind is not Kind.DECIMAL:
        return cut
    ends = [Decimal(end) for end in (cells.low.item(0), cells.high.item(-1))]
    finest = max(0, *(end.adjusted() + 1 for end in ends)) - _DECIMAL_DIGITS
    last_digit = min(finest, *(int(e.as_tuple().exponent) for e in ends if e.is_finite()), 0)
    rounded = Decimal(cut).quantize(Decimal(1).scaleb(last_digit), rounding, EXACT)
    return cut if rounded == cut else rounded


def _cut_between(below: Ordinal, above: Ordinal, kind: Kind, anywhere: bool) -> Ordinal:
    """The roundest finite value near the middle with `below <= cut < above`, if there is one."""
    if kind.temporal or kind.clock:
        below, above = max(below, kind.bounds[0]), min(above, kind.bounds[1] + 1)
        return _round_time(below, above, kind, anywhere) if below < above else None
    if below == -math.inf:
        below = 0.0 if above > 0 else max(2 * above - 1, -sys.float_info.max)
    if above == math.inf or below >= above:
        return below if below < above else None
    low, high = Decimal(str(below)), Decimal(str(above))
    quarter = EXACT.divide(EXACT.subtract(high, low), 4)
    middle = EXACT.fma(quarter, 2, low)
    top = max(low.adjusted(), high.adjusted(), quarter.adjusted()) + 1
    for exponent in range(top, -1 if kind.whole else quarter.adjusted() - 2, -1):
        rounded = EXACT.quantize(middle, Decimal(1).scaleb(exponent))
        is_central = EXACT.subtract(rounded, middle).copy_abs() <= quarter
        if is_central or (anywhere and low <= rounded < high):
            cut = _in_kind(rounded, kind)
            return cut if below <= cut < above else below
    return below


def _round_time(below: int, above: int, kind: Kind, anywhere: bool) -> int:
    for step in (1,) if kind is Kind.DATE else _TIME_STEPS:
        cut = (below + above + step) // (2 * step) * step
        if 2 * abs(2 * cut - below - above) <= above - below or (anywhere and below <= cut < above):
            return cut
    return below


def _in_kind(number: Decimal, kind: Kind) -> Ordinal:
    if kind.whole:
        return math.floor(number)
    return float(number) + 0.0 if kind is Kind.FLOAT else Decimal(f"{EXACT.plus(number):f}")


def without_empty_bins(cells: Cells, cuts: Sequence[Ordinal]) -> list[Ordinal]:
    """Drop each cut that has no row between it and the cut before, or no row above it."""
    begun = cells_below(cells.low, cuts, cells.kind).tolist()
    ended = cells_below(cells.high, cuts, cells.kind).tolist()
    return [
        cut
        for cut, reach, before, done in zip(cuts, begun, [0, *ended], ended, strict=False)
        if reach > before and done < len(cells.low)
    ]


@dataclass(frozen=True)
class Line:
    """The finite cells as doubles, for the methods that do arithmetic on values.

    Values that doubles would blur or overflow are shifted by `origin` and divided by `unit`.
    """

    cells: Cells
    low: Array
    high: Array
    statistics: Array
    size: Array
    origin: Decimal
    unit: float

    @classmethod
    def of(cls, cells: Cells) -> "Line | None":
        """None where fewer than two cells are finite."""
        least, most = cells.kind.bounds
        finite = np.asarray((cells.low > least - 1) & (cells.high < most + 1), dtype=bool)
        if finite.sum() < 2:
            return None
        low, high = cells.low[finite], cells.high[finite]
        first, last = low.item(0), high.item(-1)
        largest = float(max(abs(first), abs(last)))
        origin = first if float(last) - float(first) < largest * 1e-6 else 0
        unit = 1.0 if 1e-100 < largest < 1e100 else 2.0 ** (math.frexp(largest)[1] - 1)
        low, high = ((values - origin).astype(float) / unit for values in (low, high))
        return cls(
            cells, low, high, cells.statistics[finite], cells.size[finite], Decimal(origin), unit
        )

    @property
    def centres(self) -> Array:
        return np.asarray((self.low + self.high) / 2)

    def rounded(self, positions: Iterable[float]) -> list[Ordinal]:
        """R's rounding to three significant digits, with more digits where three are coarse."""
        spread = EXACT.multiply(Decimal(self.high[-1] - self.low[0]), Decimal(self.unit))
        raw = (EXACT.fma(Decimal(at), Decimal(self.unit), self.origin) for at in positions)
        return sorted({within_precision(self._round(cut, spread), self.cells) for cut in raw})

    def _round(self, raw: Decimal, spread: Decimal) -> Ordinal:
        kind = self.cells.kind
        if kind is Kind.DATE:
            return math.floor(raw)
        if kind.temporal or kind.clock:
            steps = [Decimal(step) for step in _TIME_STEPS]
        else:
            steps = [Decimal(1).scaleb(raw.adjusted() - digits) for digits in range(2, 40)]
            if steps[0] <= spread * Decimal(_COARSE):
                return self._to_step(raw, steps[0])
        exact = _in_kind(raw, kind)
        place = self._place(exact)
        fine = (self._to_step(raw, step) for step in steps if step <= spread * Decimal(_FINE))
        return next((cut for cut in fine if self._place(cut) == place), exact)

    def _to_step(self, raw: Decimal, step: Decimal) -> Ordinal:
        steps = EXACT.to_integral_value(EXACT.divide(raw, step))
        return _in_kind(EXACT.multiply(steps, step), self.cells.kind)

    def _place(self, cut: Ordinal) -> list[int]:
        cells = self.cells
        return [cells_below(ends, [cut], cells.kind).item() for ends in (cells.low, cells.high)]
