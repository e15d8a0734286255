"""The splitter of a scorecard's lines."""

from itertools import pairwise

import numpy as np

from oner_sql.schema.columns import Column
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import Histogram, sum_runs
from oner_sql.splitting.runs import RunSearch
from oner_sql.splitting.splitters.standalone import BinSplitter

# What points that rise and then fall, or fall and then rise, must gain for each such turn. A
# narrow spike is one turn, and noise in a few thousand rows often has one that gains 6 or 7.
_NATS_FOR_A_TURN = 8


class LineSplitter(BinSplitter):
    """A line splitter finds bins whose trend turns only where the evidence for that is strong.

    Bins are cheap, so noise alone would make their points zigzag.
    """

    def _which_specials_are_rules(self, histogram: Histogram) -> Array:
        """Give no line to a code that the column never holds. It scores as a new value does."""
        return histogram.special_sums.rows > 0

    def _best_starts(self, search: RunSearch, column: Column) -> list[int]:
        starts = super()._best_starts(search, column)
        if not self._turns(search, starts):
            return starts
        allowed, trend = np.arange(1, len(search.rows)), self.criterion.likelihood.trend
        steady = [search.best_monotonic_starts(allowed, trend, rises) for rises in (True, False)]
        found = [*steady, self._smoothed(search, starts)]
        return max(found, key=lambda each: self._worth(search, each))

    def _smoothed(self, search: RunSearch, starts: list[int]) -> list[int]:
        """Return the starts, less any one or two in a row that are not worth their turns."""
        fewer = [starts[:at] + starts[at + gone :] for at in range(len(starts)) for gone in (1, 2)]
        best = max([starts, *fewer], key=lambda each: self._worth(search, each))
        return starts if best is starts else self._smoothed(search, best)

    def _worth(self, search: RunSearch, starts: list[int]) -> float:
        criterion, scale = self.criterion, self.criterion.scale
        charge = _NATS_FOR_A_TURN * criterion.score_of_a_nat * scale.typical / scale.unit
        return search.net_gain(starts) - charge * self._turns(search, starts)

    def _turns(self, search: RunSearch, starts: list[int]) -> int:
        by_run = sum_runs(search.statistics, np.array(starts))
        predictions, _ = self.criterion.likelihood.trend(by_run)
        return sum(one != other for one, other in pairwise((np.diff(predictions) > 0).tolist()))
