"""The two splitters that search each node of a tree of more than one split."""

from oner_sql.schema.columns import Column
from oner_sql.splitting.bounds import CutLimits
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.groupings import Grouping
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.splitters.splitter import Splitter


class TerminalSplitter(Splitter):
    """A terminal splitter finds a split whose branches are all leaves. Each rule has a penalty."""


class BinarySplitter(Splitter):
    """A binary splitter finds a split whose branches may be split again.

    It sends the ordinary values two ways even at a loss, as the splits below may make up for it.
    """

    fewest_groups = 2
    most_groups = 2

    def cut_limits(self, column: Column) -> CutLimits:
        return CutLimits(most=1, is_binary=True)

    def _given_grouping(self, histogram: Histogram) -> Grouping | None:
        return None  # the user's sets of levels may be more than two

    def _groupings_to_try(self, histogram: Histogram) -> list[Grouping]:
        groupings = super()._groupings_to_try(histogram)
        if histogram.missing.rows:
            present_against_missing = self._best_grouping(histogram, most=1)
            groupings.append(present_against_missing)
        return groupings

    def _is_within_limits(self, candidate: Candidate) -> bool:
        return candidate.rules > 1 and super()._is_within_limits(candidate)
