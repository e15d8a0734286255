"""The binning methods, which are pure functions from a column's cells to its cut points.

A cell is one value, or a narrow range of values, with the weight of its rows in each class.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from oner_sql.rules.tests import Closed
from oner_sql.schema.columns import Ordinal
from oner_sql.schema.options import Options
from oner_sql.splitting.histogram import Cells
from oner_sql.splitting.methods import holte, points, supervised, unsupervised


@dataclass(frozen=True, kw_only=True)
class Method:
    """A method is a way to choose cut points, with what it needs of the counts that it is given."""

    # Whether it maximises the objective itself, as trees and limits on rules need.
    optimises: ClassVar[bool]

    uses_target: bool = True
    # Whether it needs every distinct value, and may cut between any two of them.
    exact: bool = False
    # Whether it averages values, so that wide cells mislead it.
    uses_means: bool = False


class OptimalMethod(Method):
    """The default method, which leaves the cuts to a splitter's search under the criterion."""

    optimises = True


@dataclass(frozen=True)
class PublishedMethod(Method):
    """A method of Weka's or R's, which is a fixed recipe for a column's cuts."""

    optimises: ClassVar[bool] = False

    cuts: Callable[[Cells, Options], list[Ordinal]]
    # The end of an interval that includes its cut.
    closed: Closed = "right"
    # Whether it reads a cut off the cells beside it, so that the cut is only as fine as they are.
    is_local: bool = False


def _holte(cells: Cells, options: Options) -> list[Ordinal]:
    starts = holte.interval_starts(cells.statistics, options.bucket_rows)
    return holte.midpoints(cells, starts)


def _optbin(cut_pair: supervised.PairCutter, cells: Cells, options: Options) -> list[Ordinal]:
    """Return the cuts of a method of R's `optbin`, which makes one bin for each class."""
    return _cuts_as_in_r(cells, cells.classes, lambda line: supervised.raw_cuts(cut_pair, line))


def _bin(
    raw_cuts: Callable[[points.NumberLine, int], list[float]], cells: Cells, options: Options
) -> list[Ordinal]:
    """Return the cuts of a method of R's `bin`, which makes as many bins as the options ask for."""
    bins = options.bin_count
    return _cuts_as_in_r(cells, bins, lambda line: raw_cuts(line, bins))


def _content(cells: Cells, options: Options) -> list[Ordinal]:
    cuts = _bin(unsupervised.content, cells, options)
    return points.without_empty_bins(cells, cuts)


def _cuts_as_in_r(
    cells: Cells, bins: int, raw_cuts: Callable[[points.NumberLine], list[float]]
) -> list[Ordinal]:
    """Return a method's cuts, rounded. With no more values than bins, each value gets its own."""
    distinct_values = len(cells.low) + int(cells.has_missing)
    has_few_values = distinct_values <= bins and (cells.low == cells.high).all()
    line = None if has_few_values else points.NumberLine.of(cells)
    if line is None:
        return points.cuts_before(cells, range(1, len(cells.low)))
    return line.rounded(raw_cuts(line))


METHODS: dict[str, Method] = {
    "optimal": OptimalMethod(),
    "holte": PublishedMethod(_holte, closed="left", exact=True),
    "logreg": PublishedMethod(partial(_optbin, supervised.logreg), uses_means=True),
    "infogain": PublishedMethod(partial(_optbin, supervised.infogain), is_local=True),
    "naive": PublishedMethod(partial(_optbin, supervised.naive), uses_means=True),
    "length": PublishedMethod(partial(_bin, unsupervised.length), uses_target=False),
    "content": PublishedMethod(_content, uses_target=False, is_local=True),
    "clusters": PublishedMethod(
        partial(_bin, unsupervised.clusters), uses_target=False, uses_means=True
    ),
}
