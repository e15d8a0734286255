"""The best runs of neighbouring cells for any objective, within limits on their number and size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from oner_sql.schema.ordinals import Array
from oner_sql.splitting.criteria.base import Criterion, Likelihood
from oner_sql.splitting.histogram import even_starts, sum_runs

_EDGES = 96
_MOST_HINTS = 200
# The search for more runs stops after this many that bring nothing.
_PATIENCE = 4


@dataclass(frozen=True)
class Runs:
    """Cells to cut into runs. A cutting is the first cell of each run but the first."""

    objective: Criterion
    statistics: Array
    rows: Array
    least_rows: float = 0

    def best(self, most: int, least: int = 1, hints: Sequence[int] = ()) -> list[int]:
        """At least `least` runs, where that can be had. `hints` are places worth trying."""
        cells = len(self.rows)
        if most < 2 or cells < 2:
            return []
        sums, rows = _running(self.statistics), _running(self.rows)
        if most == 2:
            cut = self._best_cut(sums, rows, 0, cells)
            options = [[]] if cut is None else [[cut]] if least > 1 else [[], [cut]]
            return max(options, key=lambda starts: self.net(starts))
        if cells <= _EDGES:
            return self._programme(sums, rows, np.arange(cells + 1), most, least)
        # A rare group at either end is narrower than an even run.
        tails = np.searchsorted(rows, rows[-1] / _EDGES / 2.0 ** np.arange(1, 6))
        far_tails = np.searchsorted(rows, rows[-1] - rows[-1] / _EDGES / 2.0 ** np.arange(1, 6))
        hinted = np.array(hints[:: len(hints) // _MOST_HINTS + 1], dtype=np.intp)
        edges = np.concatenate(
            [[0, cells], even_starts(self.rows, _EDGES), tails, far_tails, hinted]
        )
        starts = self._programme(sums, rows, np.unique(edges), most, least)
        refined = self._refined(sums, rows, starts)
        if refined == starts:
            return starts
        # A step inside an even run took two cuts, and now needs one.
        edges = np.unique(np.concatenate([edges, refined]))
        return self._refined(sums, rows, self._programme(sums, rows, edges, most, least))

    def among(self, allowed: Array, most: int, least: int = 1) -> list[int]:
        """The same, where runs may begin only at the allowed cells."""
        merged = replace(
            self, statistics=sum_runs(self.statistics, allowed), rows=sum_runs(self.rows, allowed)
        )
        return [int(allowed[start - 1]) for start in merged.best(most, least)]

    def monotonic(self, rises: bool, allowed: Array, most: int, least: int = 1) -> list[int]:
        """Any runs of an isotonic regression's blocks are monotonic too."""
        from scipy.optimize import isotonic_regression

        assert isinstance(self.objective, Likelihood)
        trend, weight = self.objective.trend(sum_runs(self.statistics, allowed))
        blocks = isotonic_regression(trend, weights=weight, increasing=rises).blocks
        return self.among(allowed[blocks[1:-1] - 1], most, least)

    def fits(self, starts: Sequence[int]) -> bool:
        return bool(sum_runs(self.rows, np.array(starts)).min() >= self.least_rows)

    def net(self, starts: Sequence[int]) -> float:
        score = self.objective.score
        gain = score(sum_runs(self.statistics, np.array(starts))).sum() - score(
            self.statistics.sum(axis=0)
        )
        return self.objective.net(float(gain), len(starts))

    def _scores(self, statistics: Array, rows: Array) -> Array:
        return np.where(rows >= max(self.least_rows, 1), self.objective.score(statistics), -np.inf)

    def _best_cut(self, sums: Array, rows: Array, first: int, end: int) -> int | None:
        inner = slice(first + 1, end)
        scores = self._scores(sums[inner] - sums[first], rows[inner] - rows[first])
        scores += self._scores(sums[end] - sums[inner], rows[end] - rows[inner])
        return first + 1 + int(scores.argmax()) if np.isfinite(scores).any() else None

    def _refined(self, sums: Array, rows: Array, starts: list[int]) -> list[int]:
        """Each cut moved to its best place between its neighbours."""
        edges = [0, *starts, len(self.rows)]
        for i in range(1, len(edges) - 1):
            edges[i] = self._best_cut(sums, rows, edges[i - 1], edges[i + 1]) or edges[i]
        return edges[1:-1]

    def _programme(
        self, sums: Array, rows: Array, edges: Array, most: int, least: int
    ) -> list[int]:
        """Dynamic programming over the number of runs, which begin and end at the edges."""
        first, end = np.triu_indices(len(edges), 1)
        sums, rows = sums[edges], rows[edges]
        run_scores = np.full((len(edges), len(edges)), -np.inf)
        run_scores[end, first] = self._scores(sums[end] - sums[first], rows[end] - rows[first])
        # For each edge, the best score of the cells before it in the number of runs so far.
        best, whole = run_scores[:, 0], float(self.objective.score(sums[-1]))
        last_starts: list[Array] = []
        chosen, chosen_net = 0, self.objective.net(0, 0) if least < 2 else -np.inf
        for cuts in range(1, min(most, len(edges) - 1)):
            extended = run_scores + best
            last_starts.append(extended.argmax(axis=1))
            best = extended[np.arange(len(edges)), last_starts[-1]]
            if best[-1] == -np.inf or cuts > chosen + _PATIENCE:
                break
            if (net := self.objective.net(float(best[-1]) - whole, cuts)) > chosen_net:
                chosen, chosen_net = cuts, net
        path = [len(edges) - 1]
        for starts in reversed(last_starts[:chosen]):
            path.append(int(starts[path[-1]]))
        return list(edges[path[:0:-1]].tolist())


def _running(values: Array) -> Array:
    return np.concatenate([np.zeros((1, *values.shape[1:])), np.cumsum(values, axis=0)])
