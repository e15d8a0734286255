"""A way to split one column in one node, with its rows, its gain and its p-value."""

import math
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from oner_sql.metrics import significance
from oner_sql.metrics.sums import Sums
from oner_sql.schema.columns import Column, Value
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.criteria import Criterion
from oner_sql.splitting.criteria.likelihood import order_by
from oner_sql.splitting.groupings import MISSING, Grouping, LevelGrouping

# A split with more sums than this is too slow to test as it stands.
_MOST_SUMS_TESTED = 100_000


class _Hypothesis(NamedTuple):
    """A hypothesis is some groups of rows, and the log of the ways they could have been chosen."""

    groups: Sums
    log_choices: float


class Candidate(Struct, frozen=True, eq=False):
    """A candidate is one column's split in one node, which a tree may or may not take."""

    column: Column
    criterion: Criterion
    grouping: Grouping
    # The training rows in each of the grouping's groups.
    groups: Sums
    # By group: whether it is a rule. The others are fallbacks, for values without training rows.
    is_rule: Array
    # What it gains over a leaf, less its penalties.
    gain: float
    # How many distinct values there were to choose among, at most.
    values: int
    # How many of the groups are special values.
    specials: int

    @property
    def rules(self) -> int:
        return int(self.is_rule.sum())

    @property
    def ordinary_groups(self) -> Sums:
        """The sums of the intervals, or of the sets of levels."""
        return self.groups[self.specials : MISSING]

    @property
    def groups_in_order(self) -> Sums:
        """The sums of the intervals, or of the runs of levels that have an order."""
        grouping, groups = self.grouping, self.ordinary_groups
        if not isinstance(grouping, LevelGrouping):
            return groups
        return groups[: len(groups) - grouping.stray_sets if grouping.is_ordered else 0]

    @property
    def cut_values(self) -> list[Value]:
        """The cuts, as values of the column's kind."""
        kind, cuts = self.column.kind, self.grouping.cuts
        return list(cuts) if kind.numeric else [kind.to_value(cut) for cut in cuts]

    def p_value(self, columns: int, copies: float = 1.0) -> float:
        """Return the p-value of the split, or of its best two halves if that is less.

        It allows for the number of columns searched, and for the copies that each row has.
        """
        hypotheses = []
        ordinary = len(self.ordinary_groups)
        if self.groups.array.size < _MOST_SUMS_TESTED:
            log_choices = self.grouping.log_choices(ordinary, self.values)
            hypotheses.append(_Hypothesis(self.groups, log_choices))
        if ordinary > 2:
            hypotheses.append(self._best_halves())
        if not hypotheses:
            return 1.0

        row_weight = self.criterion.scale.typical * copies
        log_searches = math.log(columns * len(hypotheses))
        return min(
            significance.p_value(
                self.criterion.log_bayes_factor(groups, row_weight), log_choices + log_searches
            )
            for groups, log_choices in hypotheses
        )

    def _best_halves(self) -> _Hypothesis:
        """Return the ordinary groups merged into two, which may show as much for fewer choices."""
        likelihood, groups = self.criterion.likelihood, self.ordinary_groups
        if not self.grouping.is_ordered:
            key = likelihood.sort_keys(likelihood.statistics(groups))[0]
            groups = groups[order_by(key)]
            log_choices = self.values * math.log(2)
        else:
            log_choices = significance.log_cuttings(self.values, 1)
        running = np.cumsum(groups.array, axis=0)
        halves = groups.with_array(np.stack([running[:-1], running[-1] - running[:-1]], axis=1))
        scores = likelihood.score(likelihood.statistics(halves)).sum(axis=1)
        return _Hypothesis(halves[scores.argmax()], log_choices)
