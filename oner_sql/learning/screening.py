"""Uses a sample to prove which columns cannot win, so that only the others are counted in full."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from oner_sql.counting import sampling
from oner_sql.counting.counts import ColumnCounts
from oner_sql.counting.node_counts import NodeCounts
from oner_sql.counting.sampling import Sample
from oner_sql.metrics.tally import ROWS, WEIGHT
from oner_sql.schema.columns import Column
from oner_sql.splitting import bounds, choosing, leaks
from oner_sql.splitting.candidates import Candidate, Goal
from oner_sql.splitting.criteria import Accuracy
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.weights import WeightScale

LEAST_ROWS = 100_000
_LEAST_COLUMNS = 3
# The chance that screening changes any rule of a fit.
_RISK = 1e-6
# Finer cells may still add this share of a node's loss to a column that was counted in full.
_MARGIN = 0.002
# A column that may remove this share of the errors is counted, so that its leak flag is right.
_GAIN_OF_A_LEAK = 0.75
_ROUGH_CELLS = 64
# A sample whose weight is further than this from the node's was not drawn as we asked.
_TRUSTED_ERROR = 0.2


def applies(root: NodeCounts, columns: Sequence[Column]) -> bool:
    counter, dialect = root.counter, root.counter.engine.dialect
    is_ranked = counter.rows.folding is not None and bool(counter.rows.folding.order)
    # There the totals, or the folds, already take a read that a sample would add to.
    is_dear = dialect.bills_by_bytes and (counter.known_totals is None or len(counter.folds) > 1)
    is_wanted = root.options.screen and not root.profile.is_exact
    is_large = counter.size >= LEAST_ROWS and len(columns) >= _LEAST_COLUMNS
    return is_wanted and is_large and dialect.random is not None and not is_ranked and not is_dear


@dataclass
class Screen:
    frontier: NodeCounts
    sample: Sample
    # The sample's counts in a few cells, which is enough for all but the bounds.
    rough: dict[Column, list[ColumnCounts]]
    # The columns that must be counted whatever their bounds.
    suspects: set[Column]
    _glances: dict[tuple[Goal, Column], tuple[float, float]] = field(default_factory=dict)
    _bounds: dict[tuple[Goal, Column], float] = field(default_factory=dict)

    @classmethod
    def of(cls, frontier: NodeCounts, columns: Sequence[Column]) -> "Screen":
        profile = frontier.profile
        profile.look([column for column in columns if not profile.treatment.is_ordered(column)])
        sample = sampling.draw(frontier, [c for c in columns if c not in profile.skipped])
        rough = {c: [n.coarsened(_ROUGH_CELLS) for n in each] for c, each in sample.counts.items()}
        screen = cls(frontier, sample, rough, {c for c in columns if c not in sample.counts})
        if frontier.is_root:
            screen.suspects.update(filter(screen._is_suspect, sample.counts))
        return screen

    def _is_suspect(self, column: Column) -> bool:
        """Whether the column may be an identifier or a leak, which only a full count can tell."""
        counts, profile = self.sample.counts[column][0], self.frontier.profile
        if len(counts.low) < 2 or self.frontier.is_like_text(counts):
            return True
        # A copy of a numeric target shows in the order of single rows.
        is_mean = bool(self.frontier.counter.rows.terms)
        histogram = (counts if is_mean else self.rough[column][0]).histogram()
        ends = counts.low.item(0), counts.high.item(-1)
        is_distinct = counts.ordered and len(counts.low) >= 0.8 * histogram.rows.sum()
        if (
            is_distinct
            and profile.seeks_identifiers
            and all(map(math.isfinite, ends))
            and profile.suspicion(column, ends)
        ):
            return True
        slack, totals = leaks.SAMPLE_SLACK, histogram.sums.array.sum(axis=0)
        return bool(
            leaks.by_presence(histogram.special_and_missing.array[-1], totals, 1, slack)
            or leaks.by_values(histogram, 1, slack)
        )

    def estimate(self, column: Column, goal: Goal) -> tuple[Candidate | str, Histogram]:
        """The column's best split, with the sample taken for a small table."""
        histogram, objective = self._histogram(column, goal), goal.objective
        totals, unit = histogram.sums.array.sum(axis=0), self._step(goal) * objective.scale.unit
        share = totals[ROWS].sum() / objective.node[ROWS].sum()
        scale = WeightScale(unit, unit, unit, whole=False)
        objective = replace(objective, root=totals, node=totals, scale=scale)
        goal = replace(goal, objective=objective, min_rows=goal.min_rows * share)
        found = choosing.best_split(histogram, goal)
        return found if isinstance(found, str) else replace(found, estimated=True), histogram

    def likeliest(self, goal: Goal, columns: Sequence[Column]) -> tuple[float, list[Column]]:
        """About the best gain among the columns, and the one that has it."""
        gains = {column: self._glance(column, goal)[0] for column in columns}
        best = max(gains.values(), default=-math.inf)
        return best, [column for column in columns if gains[column] == best][:1]

    def can_reach(self, column: Column, goal: Goal, gain: float) -> bool:
        objective = goal.objective
        mark = gain - _MARGIN * objective.loss
        if self.frontier.is_root and isinstance(objective, Accuracy):
            mark = min(mark, _GAIN_OF_A_LEAK * objective.loss)
        if self._glance(column, goal)[1] >= mark:
            return True
        if (goal, column) not in self._bounds:
            fine = self.sample.counts[column][goal.node].histogram(goal.held_out)
            rough, spread = self._histogram(column, goal), self._spread(goal)
            self._bounds[goal, column] = bounds.most_gain(fine, rough, goal, spread)
        return self._bounds[goal, column] >= mark

    def _glance(self, column: Column, goal: Goal) -> tuple[float, float]:
        if column in self.suspects or not goal.objective.loss:
            return -math.inf, math.inf
        if (goal, column) not in self._glances:
            rough = self._histogram(column, goal)
            error = rough.sums.array[:, WEIGHT].sum() / goal.objective.node[WEIGHT].sum() - 1
            self._glances[goal, column] = (
                bounds.at_a_glance(rough, goal, self._spread(goal))
                if abs(error) <= _TRUSTED_ERROR
                else (-math.inf, math.inf)
            )
        return self._glances[goal, column]

    def _histogram(self, column: Column, goal: Goal) -> Histogram:
        return self.rough[column][goal.node].histogram(goal.held_out)

    def _step(self, goal: Goal) -> float:
        """The most that one row which chance decided on counts for, in the objective's unit."""
        return float((self.sample.steps * goal.objective.rows_per_weight).max())

    def _spread(self, goal: Goal) -> float:
        """Only a goal's true winner must pass. A node has two goals, and shares the fit's risk."""
        counter = self.frontier.counter
        goals = 2 * counter.rows.nodes * len(counter.folds) * (self.frontier.options.depth + 1)
        return self._step(goal) * math.log(goals * len(bounds.TILTS) / _RISK)
