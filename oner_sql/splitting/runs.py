"""The search for the best runs of neighbouring cells, under any criterion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from oner_sql.metrics.arrays import pairs_in_order
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import even_starts, sum_runs

# With more cells than this, runs are first made of about this many blocks with equal rows.
_BLOCKS = 96
# The first and the last block are halved this many times, to find a rare group at either end.
_TAIL_HALVINGS = 5
# The search takes the square of its edges in time, so hints are thinned to this many.
_MOST_HINTS = 200
# The search for more runs stops after this many that bring nothing.
_PATIENCE = 4


class Scorer(Protocol):
    """A scorer is the part of a criterion that this search needs."""

    def score(self, statistics: Array) -> Array: ...

    def net(self, gain: float, extra_rules: int) -> float: ...


class GroupLimits(NamedTuple):
    """Group limits say how many intervals or sets of levels there may be, and how small."""

    most: int
    # It is met only where it can be, but then even at a loss.
    fewest: int = 1
    min_rows: float = 0
    # A group with fewer rows than the first must gain the second more than its penalty.
    ample_rows: float = 0
    small_group_charge: float = 0
    # Given some groups' statistics, it says which have a prediction that is allowed.
    allows: Callable[[Array], Array] | None = None


@dataclass(frozen=True, eq=False)
class RunSearch:
    """A run search cuts a row of cells into the runs that have the best net gain.

    It gives its answer as starts: the first cell of each run but the first.
    """

    scorer: Scorer
    # Both are by cell.
    statistics: Array
    rows: Array
    limits: GroupLimits

    def best_starts(self, hints: Sequence[int] = ()) -> list[int]:
        """Return the starts of the best runs. `hints` are starts that are worth trying."""
        cells = len(self.rows)
        if self.limits.most < 2 or cells < 2:
            return []
        if self.limits.most == 2:
            return self._best_single_start()
        if cells <= _BLOCKS:
            return self._best_at_edges(np.arange(cells + 1))
        edges = self._block_edges(hints)
        starts = self._best_at_edges(edges)
        moved = self._moved_to_best_positions(starts)
        if moved == starts:
            return starts
        # A sharp change inside a block took two cuts, and now needs one.
        edges = np.unique(np.concatenate([edges, moved]))
        return self._moved_to_best_positions(self._best_at_edges(edges))

    def best_starts_among(self, allowed: Array) -> list[int]:
        """Return the best starts, where runs may begin only at the allowed cells."""
        merged = replace(
            self, statistics=sum_runs(self.statistics, allowed), rows=sum_runs(self.rows, allowed)
        )
        return [int(allowed[start - 1]) for start in merged.best_starts()]

    def best_monotonic_starts(
        self, allowed: Array, trend: Callable[[Array], tuple[Array, Array]], rises: bool
    ) -> list[int]:
        """Return the best of the allowed starts under which predictions rise, or fall.

        `trend` gives predictions and their weights. Any runs of the blocks of their isotonic
        regression are monotonic too.
        """
        from scipy.optimize import isotonic_regression

        predictions, weights = trend(sum_runs(self.statistics, allowed))
        block_edges = isotonic_regression(predictions, weights=weights, increasing=rises).blocks
        return self.best_starts_among(allowed[block_edges[1:-1] - 1])

    def is_within_limits(self, starts: Sequence[int]) -> bool:
        if len(starts) + 1 > self.limits.most:
            return False
        least = max(self.limits.min_rows, self.limits.ample_rows)
        return bool(sum_runs(self.rows, np.array(starts)).min() >= least)

    def net_gain(self, starts: Sequence[int]) -> float:
        """Return what these runs gain over one run, less the penalty for their rules."""
        if not starts:
            return self.scorer.net(0.0, 0)
        edges = np.array([0, *starts, len(self.rows)])
        apart = self._scores_between(edges[:-1], edges[1:]).sum()
        together = self.scorer.score(self.statistics.sum(axis=0))
        return self.scorer.net(float(apart - together), len(starts))

    @cached_property
    def _before(self) -> Array:
        """The rows and then each statistic, by the cell that they are the total before.

        The cells are on the last axis, so that each statistic of many runs lies together.
        """
        by_cell = np.vstack([self.rows, self.statistics.T])
        return np.hstack([np.zeros((len(by_cell), 1)), np.cumsum(by_cell, axis=1)])

    def _scores_between(self, firsts: Array, ends: Array) -> Array:
        """Return the score of each run from a cell in `firsts` up to one in `ends`."""
        return self._run_scores(self._before.take(ends, axis=1) - self._before.take(firsts, axis=1))

    def _run_scores(self, totals: Array) -> Array:
        """Return the score of each run, or -inf if it is not allowed. `totals` is as `_before`."""
        rows, statistics = totals[0], totals[1:].T
        limits, scores = self.limits, self.scorer.score(statistics)
        if limits.ample_rows:
            scores = np.where(rows < limits.ample_rows, scores - limits.small_group_charge, scores)
        is_allowed = rows >= max(limits.min_rows, 1)
        if limits.allows is not None:
            is_allowed &= limits.allows(statistics)
        return np.where(is_allowed, scores, -np.inf)

    def _best_single_start(self) -> list[int]:
        start = self._best_start_between(0, len(self.rows))
        if start is None:
            return []
        if self.limits.fewest > 1 or self.net_gain([start]) > self.net_gain([]):
            return [start]
        return []

    def _best_start_between(self, first: int, end: int) -> int | None:
        """Return the start that best cuts one run in two, or None if the limits allow none."""
        at_starts = self._before[:, first + 1 : end]
        below = self._run_scores(at_starts - self._before[:, [first]])
        scores = below + self._run_scores(self._before[:, [end]] - at_starts)
        if not np.isfinite(scores).any():
            return None
        return first + 1 + int(scores.argmax())

    def _block_edges(self, hints: Sequence[int]) -> Array:
        """Return the starts that are tried first, with 0 and the number of cells."""
        rows_before = self._before[0]
        tail_rows = rows_before[-1] / _BLOCKS / 2.0 ** np.arange(1, _TAIL_HALVINGS + 1)
        edges = [
            np.array([0, len(self.rows)]),
            even_starts(self.rows, _BLOCKS),
            np.searchsorted(rows_before, tail_rows),
            np.searchsorted(rows_before, rows_before[-1] - tail_rows),
            np.array(hints[:: len(hints) // _MOST_HINTS + 1], dtype=np.intp),
        ]
        return np.unique(np.concatenate(edges))

    def _moved_to_best_positions(self, starts: list[int]) -> list[int]:
        """Return the starts with each, in turn, moved to the best cell between its neighbours."""
        edges = [0, *starts, len(self.rows)]
        for position in range(1, len(edges) - 1):
            best = self._best_start_between(edges[position - 1], edges[position + 1])
            if best is not None:
                edges[position] = best
        return edges[1:-1]

    def _best_at_edges(self, edges: Array) -> list[int]:
        """Return the best starts among the edges, by dynamic programming on the number of cuts."""
        first, end = pairs_in_order(len(edges))
        run_scores = np.full((len(edges), len(edges)), -np.inf)
        run_scores[end, first] = self._scores_between(edges[first], edges[end])
        uncut_score = float(self.scorer.score(self._before[1:, edges[-1]]))

        # For each edge: the best score of the cells before it, with the number of cuts so far.
        best_scores = run_scores[:, 0]
        # For each number of cuts and each edge: the edge at which the last of those runs begins.
        last_starts: list[Array] = []
        best_cuts = 0
        best_net = self.scorer.net(0, 0) if self.limits.fewest < 2 else -np.inf
        for cuts in range(1, min(self.limits.most, len(edges) - 1)):
            extended = run_scores + best_scores
            last_starts.append(extended.argmax(axis=1))
            best_scores = extended[np.arange(len(edges)), last_starts[-1]]
            if cuts > best_cuts + _PATIENCE or best_scores.max() == -np.inf:
                break
            net = self.scorer.net(float(best_scores[-1]) - uncut_score, cuts)
            if net > best_net:
                best_cuts = cuts
                best_net = net

        starts = []
        edge = len(edges) - 1
        for last_start in reversed(last_starts[:best_cuts]):
            edge = int(last_start[edge])
            starts.append(int(edges[edge]))
        return starts[::-1]
