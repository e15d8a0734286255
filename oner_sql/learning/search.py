"""For each goal in a level of the tree, the columns from best to worst."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from oner_sql.counting import zoom
from oner_sql.counting.node_counts import ColumnInNode, NodeCounts
from oner_sql.learning.screening import Screen
from oner_sql.metrics import stats
from oner_sql.metrics.tally import ROWS, WEIGHT
from oner_sql.schema.columns import Column, Ordinal
from oner_sql.splitting import choosing, resolution
from oner_sql.splitting.candidates import Candidate, Goal
from oner_sql.splitting.criteria import Accuracy
from oner_sql.splitting.histogram import Histogram

_MAX_SHARPENINGS = 3
_LEADERS = 3
# How far behind the best a column may be, for finer cells to change the winner of a local method.
_LOCAL_REACH = 0.02


@dataclass(frozen=True)
class Choice:
    goal: Goal
    # Best first. The first was counted in full.
    ranking: list[Candidate]
    skipped: dict[Column, str]

    @property
    def best(self) -> Candidate | None:
        return self.ranking[0] if self.ranking else None


@dataclass
class Search:
    frontier: NodeCounts
    screens: bool
    screen: Screen | None = None
    _found: dict[Goal, dict[Column, Candidate | str]] = field(default_factory=dict)

    def histogram(self, column: Column, goal: Goal, tested: bool = False) -> Histogram:
        return self.frontier.at((column, goal.node)).histogram(goal.held_out, tested)

    def choose(
        self, goals: Sequence[Goal], columns: Sequence[Column], sharpen: bool = True
    ) -> list[Choice]:
        """Every cut that is returned has exact counts on both sides."""
        self._found = {goal: {} for goal in goals}
        pending = [column for column in columns if column not in self.frontier.by_column]
        if self.screens and pending:
            self._count_contenders(columns)
        else:
            self._count(columns)
        if sharpen:
            self._sharpen_leaders()
        kept = {goal: self._candidates(goal) for goal in goals}
        if not self.frontier.is_root:  # where the columns that lose are of no further interest
            kept = {goal: _ranked(found, goal, columns)[:1] for goal, found in kept.items()}
        exact = iter(self.exact([each for found in kept.values() for each in found]))
        return [
            Choice(
                goal,
                _ranked([next(exact) for _ in kept[goal]], goal, columns),
                {column: why for column, why in self._found[goal].items() if isinstance(why, str)},
            )
            for goal in goals
        ]

    def exact(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """The same splits, counted again where a cut fell inside a cell."""
        cuts: dict[ColumnInNode, list[Ordinal]] = {}
        for each in candidates:
            cuts.setdefault((each.column, each.goal.node), []).extend(each.partition.cuts)
        changed = self.frontier.separate(cuts)
        return [
            choosing.assess(self.histogram(each.column, each.goal), each.goal, each.partition)
            if (each.column, each.goal.node) in changed
            else each
            for each in candidates
        ]

    def _count(self, columns: Sequence[Column]) -> None:
        self.frontier.fetch(columns)
        counted = [column for column in columns if column in self.frontier.by_column]
        self.frontier.separate(
            {
                (c, goal.node): goal.cuts[c]
                for goal in self._found
                for c in counted
                if c in goal.cuts
            }
        )
        for column in counted:
            for goal, found in self._found.items():
                found[column] = choosing.best_split(self.histogram(column, goal), goal)

    def _count_contenders(self, columns: Sequence[Column]) -> None:
        screen = self.screen = self.screen or Screen.of(self.frontier, columns)
        waiting = [column for column in columns if column not in self.frontier.by_column]
        self._count([column for column in columns if column in self.frontier.by_column])
        waiting = [column for column in waiting if column not in self.frontier.profile.skipped]
        likeliest = {goal: screen.likeliest(goal, waiting) for goal in self._found}
        best = {goal: gain for goal, (gain, _) in likeliest.items()}
        leaders = {column for _, columns in likeliest.values() for column in columns}
        # The first round goes by the sample's best gain, and only the true one can end the search.
        while chosen := [
            column
            for column in waiting
            if column in leaders or any(screen.can_reach(column, *each) for each in best.items())
        ]:
            self._count(chosen)
            counted = set(chosen)
            waiting = [column for column in waiting if column not in counted]
            gains = {goal: [each.gain for each in self._candidates(goal)] for goal in self._found}
            best = {goal: max(each, default=-math.inf) for goal, each in gains.items()}

    def _candidates(self, goal: Goal) -> list[Candidate]:
        return [each for each in self._found[goal].values() if isinstance(each, Candidate)]

    def _sharpen_leaders(self) -> None:
        """Open the cells near the cuts of the columns that could win, and cut those again."""
        for attempt in range(_MAX_SHARPENINGS):
            leaders: dict[ColumnInNode, list[Candidate]] = {}
            for goal in self._found:
                for each in self._leaders(goal) if goal.method.optimises or not attempt else ():
                    leaders.setdefault((each.column, goal.node), []).append(each)
            refinements = {}
            for place, candidates in leaders.items():
                cuts = sorted({cut for each in candidates for cut in each.partition.cuts})
                if refinement := zoom.cells_near_cuts(self.frontier.at(place).histogram(), cuts):
                    refinements[place] = refinement
            if not refinements:
                return
            self.frontier.refine(refinements)
            for each in (each for place in refinements for each in leaders[place]):
                found = choosing.best_split(self.histogram(each.column, each.goal), each.goal)
                self._found[each.goal][each.column] = found

    def _leaders(self, goal: Goal) -> list[Candidate]:
        objective, order = goal.objective, self.frontier.profile.roles.features
        if not any(counts[goal.node].pooled.any() for counts in self.frontier.by_column.values()):
            return []
        ranking = _ranked(self._candidates(goal), goal, order)
        is_accuracy = isinstance(objective, Accuracy)

        def could_gain(each: Candidate) -> bool:
            histogram, behind = self.histogram(each.column, goal), ranking[0].gain - each.gain
            statistics = (
                objective.statistics(histogram.sums.array)
                if is_accuracy
                else histogram.sums.array[:, ROWS]
            )
            if not goal.method.optimises:
                return goal.method.is_local and (
                    objective.for_bins or behind <= _LOCAL_REACH * statistics.sum()
                )
            loss = resolution.loss_at_cuts(histogram, each.partition.cuts, statistics)
            return bool(
                loss > resolution.TOLERATED_LOSS_AT_CUTS * statistics.sum()
                and behind <= 4 * loss * is_accuracy
            )

        return [
            each
            for each in [each for each in ranking if each.partition.cuts][:_LEADERS]
            if each.column not in goal.cuts
            and self.frontier.at((each.column, goal.node)).pooled.any()
            and could_gain(each)
        ]


def _ranked(
    candidates: Sequence[Candidate], goal: Goal, columns: Sequence[Column]
) -> list[Candidate]:
    """A tie goes to the leftmost column, unless the chi-squared test is to break it."""
    place = {column: position for position, column in enumerate(columns)}
    ordered = sorted(candidates, key=lambda each: (-each.gain, place[each.column]))
    if goal.options.ties == "first":
        return ordered
    ties = ([*tied] for _, tied in groupby(ordered, key=lambda each: each.gain))
    return [each for tied in ties for each in (sorted(tied, key=_log_p) if tied[1:] else tied)]


def _log_p(each: Candidate) -> float:
    return stats.chi_squared(each.table[:, WEIGHT]).log_p
