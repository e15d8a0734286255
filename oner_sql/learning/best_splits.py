"""The columns' best splits in one node, and their order from best to worst."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby

from msgspec import Struct

from oner_sql.metrics import contingency
from oner_sql.schema.columns import Column
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.splitters.splitter import Splitter


class Choice(Struct, frozen=True):
    """The outcome of one splitter's search: the columns' splits in order, and those with none."""

    splitter: Splitter
    # The splits of the columns counted in full, best first. Below the root, it has only the best.
    ranking: Sequence[Candidate]
    # The columns that have no split, with the reasons.
    skipped: Mapping[Column, str]

    @property
    def best(self) -> Candidate | None:
        return self.ranking[0] if self.ranking else None


class BestSplits:
    """One splitter's best split of each column so far, while the search goes on."""

    def __init__(self, splitter: Splitter) -> None:
        self.splitter = splitter
        self._splits: dict[Column, Candidate | None] = {}
        self._reasons: dict[Column, str] = {}

    def enter(self, histogram: Histogram) -> None:
        """Find a column's best split, in place of any that was found on coarser cells."""
        split = self.splitter.best_split(histogram)
        self._splits[histogram.column] = split
        if split is None:
            self._reasons[histogram.column] = self.splitter.why_no_split(histogram)

    def candidates(self) -> list[Candidate]:
        """Return the splits, in the order in which their columns were first entered."""
        return [split for split in self._splits.values() if split is not None]

    def best_gain(self) -> float:
        return max((split.gain for split in self.candidates()), default=-math.inf)

    def skipped(self) -> dict[Column, str]:
        """Return the columns that have no split, with the reasons."""
        return {
            column: self._reasons[column] for column, split in self._splits.items() if split is None
        }


def ranked(
    candidates: Sequence[Candidate], columns: Sequence[Column], ties: str
) -> list[Candidate]:
    """Return the splits, best first. Ties go to the leftmost column, or to the chi-squared test."""
    position = {column: index for index, column in enumerate(columns)}
    by_gain = sorted(candidates, key=lambda each: (-each.gain, position[each.column]))
    if ties == "first":
        return by_gain
    ranking = []
    for _, group in groupby(by_gain, key=lambda each: each.gain):
        tied = list(group)
        if len(tied) > 1:
            tied.sort(key=_log_p)
        ranking += tied
    return ranking


def _log_p(candidate: Candidate) -> float:
    return contingency.chi_squared(candidate.groups.weight_by_class).log_p
