"""A way to split one column in one node, with its rows, its worth and its p-value."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from oner_sql.metrics import significance
from oner_sql.metrics.tally import ROWS, SUM, WEIGHT
from oner_sql.rules.tests import Closed
from oner_sql.schema.columns import Column, Ordinal
from oner_sql.schema.options import Options
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.criteria.base import Criterion
from oner_sql.splitting.histogram import Histogram, cells_below, sum_runs
from oner_sql.splitting.methods import METHODS, Method

# The last two groups of every partition.
MISSING, UNSEEN = -2, -1


@dataclass(frozen=True, eq=False)
class Goal:
    """What a split of one node is for, and the limits on it."""

    objective: Criterion
    options: Options
    max_rules: int | None = None
    min_rows: float = 0
    # Whether the split is one to go on below, which sends its present values two ways.
    is_fork: bool = False
    # As in OneR, each level and the missing values get a rule for free, if the limits allow.
    plain: bool = True
    # The user's own cuts, and whether predictions must rise (True), fall (False) or either (None).
    cuts: Mapping[Column, list[Ordinal]] = field(default_factory=dict)
    monotonic: Mapping[Column, bool | None] = field(default_factory=dict)
    groups: Mapping[Column, list[list[Ordinal]]] = field(default_factory=dict)
    node: int = 0
    held_out: int | None = None

    @property
    def method(self) -> Method:
        return METHODS[self.options.method]


@dataclass(frozen=True, eq=False)
class Partition:
    """Its groups are each special value, each interval or set of levels, missing, and unseen."""

    cuts: Sequence[Ordinal] = ()
    closed: Closed = "right"
    # Under unseen="null", the ends of the training values.
    bounds: tuple[Ordinal, Ordinal] | None = None
    # For levels: each cell's set, or UNSEEN.
    sets: Array | None = None
    # The interval or set that the missing values join, if they get no rule of their own.
    missing_joins: int | None = None

    def grouped(self, histogram: Histogram) -> Array:
        """A tally by (group, measure, class)."""
        cells, apart = histogram.cells.array, histogram.special_and_missing.array
        if self.sets is not None:
            inner = np.zeros((self.sets.max(initial=-1) + 2, *cells.shape[1:]))
            np.add.at(inner, self.sets, cells)
            inner, unseen = inner[:-1], inner[-1]
        else:
            unseen = np.zeros(cells.shape[1:])
            if self.bounds is not None:
                beyond = (histogram.high < self.bounds[0]) | (histogram.low > self.bounds[1])
                unseen, cells = cells[beyond].sum(axis=0), cells * ~beyond[:, None, None]
            kind = histogram.column.kind
            inner = sum_runs(cells, cells_below(histogram.high, self.cuts, kind, self.closed))
        table = np.concatenate([apart[:-1], inner, apart[-1:], unseen[None]])
        if self.missing_joins is not None:
            table[len(apart) - 1 + self.missing_joins] += table[MISSING]
            table[MISSING] = 0
        return table


@dataclass(frozen=True, eq=False)
class Candidate:
    column: Column
    goal: Goal
    partition: Partition
    # The training rows by (group, measure, class).
    table: Array
    # What it gains over a leaf, less its charges.
    gain: float
    # How many distinct values there were to choose among, at most.
    values: int
    specials: int
    # Whether it rests on a sample.
    estimated: bool = False

    @cached_property
    def is_rule(self) -> Array:
        """By group. The others are fallbacks."""
        is_rule = np.asarray(self.table[:, ROWS].any(axis=1))
        if self.partition.sets is None:
            is_rule[0 if self.goal.plain else self.specials : MISSING] = True
        return is_rule

    @property
    def rules(self) -> int:
        return int(self.is_rule.sum())

    def p_value(self, columns: int, repeats: float = 1.0) -> float:
        """Of the split or of a coarser one, given the columns searched and each row's copies."""
        objective, table = self.goal.objective, self.table
        inner = table[self.specials : MISSING]
        log_choices = math.log(len(inner) + 1) * (self.partition.missing_joins is not None)
        if self.partition.sets is None:
            log_choices += significance.log_cuttings(self.values, len(inner) - 1)
        elif len(inner) < self.values:
            log_choices += self.values * math.log(len(inner)) + math.log(len(inner) * self.values)
        tried = [(table, log_choices)] if table.size < 100_000 else []
        if len(inner) > 2:
            tried.append(self._in_two(inner))
        reach = None
        if objective.centre is not None:
            mean = objective.centre + objective.node[SUM, 0] / objective.node[WEIGHT, 0]
            reach = max(abs(end - mean) for end in objective.ends)
        row_weight = objective.scale.typical * repeats
        searched = math.log(columns * max(len(tried), 1))
        found = (
            significance.p_value(each, ways + searched, row_weight, reach) for each, ways in tried
        )
        return min(found, default=1.0)

    def _in_two(self, inner: Array) -> tuple[Array, float]:
        """Many groups cost more than they show, where one cut or two sets show as much."""
        objective = self.goal.objective.fork
        log_choices = significance.log_cuttings(self.values, 1)
        if self.partition.sets is not None:
            inner = inner[
                np.argsort(objective.orders(objective.statistics(inner))[0].round(9), kind="stable")
            ]
            log_choices = self.values * math.log(2)
        below = np.cumsum(inner, axis=0)
        halves = np.stack([below[:-1], below[-1] - below[:-1]], axis=1)
        scores = objective.score(objective.statistics(halves)).sum(axis=1)
        return halves[scores.argmax()], log_choices
