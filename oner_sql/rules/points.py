"""A scorecard's points, and the scores that they add up to.

Points are whole numbers of some unit, so that every engine adds them up to the same total. For a
rate the unit is one point. For a mean it is a power of ten, in the target's own units.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from oner_sql.rules.nodes import BLANK_LEAF, Branch, Leaf, Node, Split
from oner_sql.rules.partition import Partition
from oner_sql.rules.stats import Finite
from oner_sql.rules.tests import intervals
from oner_sql.schema.columns import Column, Kind
from oner_sql.schema.ordinals import Array


class Odds(Struct, frozen=True):
    """The odds against the positive class are `odds` to 1 at a score of `points`."""

    points: Finite = 0
    odds: Annotated[float, Meta(gt=0, le=1e300)] = 1
    # The points that double them. It is below zero where more points mean more of that class.
    to_double: Finite = -20

    @property
    def even(self) -> float:
        """The score at which the rate is a half."""
        return self.points - self.to_double * math.log2(self.odds)

    @property
    def slope(self) -> float:
        """What one more point adds to the logarithm of the positive class's odds."""
        return -math.log(2) / self.to_double

    def rates(self, scores: Array) -> Array:
        return np.asarray(1 / (1 + self.odds * 2.0 ** ((scores - self.points) / self.to_double)))


class Scale(Struct, frozen=True):
    """A scale turns the total of a row's lines into its score, and that into its prediction."""

    # What every row starts from, in units.
    base: int
    # The unit is one point, with its decimal point moved so many places to the left.
    decimals: Annotated[int, Meta(ge=-300, le=300)] = 0
    # None for a mean, whose score is its prediction.
    odds: Odds | None = None

    @property
    def column(self) -> Column:
        """The score, as a condition names it."""
        return Column("score", Kind.FLOAT if self.odds is None else Kind.INTEGER)

    @property
    def direction(self) -> int:
        """1 where more points predict more, and -1 where they predict less."""
        return -1 if self.odds is not None and self.odds.to_double > 0 else 1

    def in_points(self, units: Array) -> Array:
        """Return some numbers of units in points, by the same arithmetic as the SQL's."""
        if self.odds is not None:
            return units
        if self.decimals >= 0:
            return np.asarray(units / float(10**self.decimals))
        return units * float(10**-self.decimals)

    def scores(self, totals: Array) -> Array:
        return self.in_points(totals + self.base)

    def predictions(self, totals: Array) -> Array:
        scores = self.scores(totals)
        return scores if self.odds is None else self.odds.rates(scores)


class ColumnPoints(NamedTuple):
    """One column's lines, and the units that each of its segments adds to a row's total."""

    lines: Partition
    units: Sequence[int]


def line_numbers(columns: Sequence[Partition]) -> list[list[int]]:
    """Return each segment's number, from 1. All the columns' lines come before any fallback."""
    numbers = count(1)
    of_lines = [list(islice(numbers, each.rule_count)) for each in columns]
    return [
        [*own, *islice(numbers, len(each) - each.rule_count)]
        for own, each in zip(of_lines, columns, strict=True)
    ]


def possible_totals(by_column: Iterable[Sequence[int]], most: float = math.inf) -> Array | None:
    """Return every sum of one number from each column, ascending, or None if there are too many."""
    totals = np.zeros(1, dtype=np.int64)
    for units in by_column:
        totals = np.unique(np.add.outer(totals, np.unique(units)))
        if len(totals) > most:
            return None
    return totals


def score_split(scale: Scale, tops: Array, leaves: Sequence[Leaf]) -> Node:
    """Return a split of the score with a leaf for each of some totals and those just below it."""
    if len(leaves) == 1:
        return leaves[0]
    tests = intervals(scale.scores(tops[:-1]).tolist())
    branches = (Branch((test,), leaf) for test, leaf in zip(tests, leaves, strict=True))
    return Split(scale.column, tuple(branches))


@dataclass(frozen=True, eq=False)
class Scores(Partition):
    """A partition with a segment for each score that a card can give, from the lowest up.

    It reads the card's columns, so its `splits` are theirs.
    """

    rule_noun: ClassVar[str] = "line"

    columns: Sequence[ColumnPoints]
    scale: Scale
    # For each segment, the total of its rows' lines, in units.
    totals: Array

    @classmethod
    def of(cls, columns: Sequence[ColumnPoints], scale: Scale) -> "Scores":
        totals = possible_totals(column.units for column in columns)
        assert totals is not None
        return cls(score_split(scale, totals, [BLANK_LEAF] * len(totals)), columns, scale, totals)

    @cached_property
    def splits(self) -> list[Split]:
        return [split for column in self.columns for split in column.lines.splits]

    @property
    def first_split(self) -> Split | None:
        return self.splits[0] if self.columns else None

    @property
    def listed_rules(self) -> int:
        return sum(column.lines.rule_count for column in self.columns)

    def positions(self, keys: Array) -> Array:
        return np.searchsorted(self.totals, keys)

    def bands(self, bands: Partition) -> Array:
        """Return the position of each score among the segments of a split of the score."""
        cuts = [] if bands.first_split is None else bands.first_split.cuts
        return np.searchsorted(cuts, self.scale.scores(self.totals))
