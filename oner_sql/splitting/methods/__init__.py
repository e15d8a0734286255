"""Binning methods: pure functions from a column's cells to its cut points, one record each."""

from collections.abc import Callable
from dataclasses import dataclass

from oner_sql.rules.tests import Closed
from oner_sql.schema.columns import Ordinal
from oner_sql.schema.options import Options
from oner_sql.splitting.histogram import Cells
from oner_sql.splitting.methods import holte, points, supervised, unsupervised


@dataclass(frozen=True)
class Method:
    # None where the objective itself is maximised, which trees and limits on the rules need.
    cuts: Callable[[Cells, Options], list[Ordinal]] | None
    closed: Closed = "right"
    uses_target: bool = True
    # Whether it needs every distinct value, and may cut between any two of them.
    exact: bool = False
    # Whether it averages values, so that wide cells mislead it.
    uses_means: bool = False
    # Whether it reads a cut off the cells beside it, so that the cut is only as fine as they are.
    is_local: bool = False

    @property
    def optimises(self) -> bool:
        return self.cuts is None


def _holte(cells: Cells, options: Options) -> list[Ordinal]:
    return holte.midpoints(cells, holte.interval_starts(cells.statistics, options.bucket_rows))


def _as_in_r(cells: Cells, bins: int, cut: Callable[[points.Line], list[float]]) -> list[Ordinal]:
    has_few_values = len(cells.low) + cells.has_missing <= bins and (cells.low == cells.high).all()
    line = None if has_few_values else points.Line.of(cells)
    if line is None:
        return points.cuts_before(cells, range(1, len(cells.low)))
    return line.rounded(cut(line))


def _optbin(
    between: Callable[[supervised.Pair], float],
) -> Callable[[Cells, Options], list[Ordinal]]:
    return lambda cells, options: _as_in_r(
        cells, cells.classes, lambda line: supervised.raw_cuts(between, line)
    )


def _bin(
    cut: Callable[[points.Line, int], list[float]],
) -> Callable[[Cells, Options], list[Ordinal]]:
    return lambda cells, options: _as_in_r(
        cells, options.bin_count, lambda line: cut(line, options.bin_count)
    )


def _content(cells: Cells, options: Options) -> list[Ordinal]:
    return points.without_empty_bins(cells, _bin(unsupervised.content)(cells, options))


METHODS = {
    "optimal": Method(None),
    "holte": Method(_holte, closed="left", exact=True),
    "logreg": Method(_optbin(supervised.logreg), uses_means=True),
    "infogain": Method(_optbin(supervised.infogain), is_local=True),
    "naive": Method(_optbin(supervised.naive), uses_means=True),
    "length": Method(_bin(unsupervised.length), uses_target=False),
    "content": Method(_content, uses_target=False, is_local=True),
    "clusters": Method(_bin(unsupervised.clusters), uses_target=False, uses_means=True),
}
