"""From a column's counts in a sample: the most that it can gain in the whole table.

A column's true best split is fixed before the sample is drawn, and the sample's best split does
at least as well on the sample. So a Chernoff bound for that one split holds for the column. Its
`spread` is the most that a sampled row counts for, times the log of one over the risk.
"""

import math

import numpy as np

from oner_sql.metrics.stats import total_entropy
from oner_sql.metrics.tally import SQUARES, SUM, WEIGHT
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.candidates import Goal
from oner_sql.splitting.criteria import Accuracy, SquaredError
from oner_sql.splitting.histogram import Histogram, even_starts, sum_runs
from oner_sql.splitting.methods import optimal
from oner_sql.splitting.runs import Runs

# The risk is shared among these, so that the best may be chosen after the sample is seen.
TILTS = (0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.5)
_RUNS = 400


def at_a_glance(rough: Histogram, goal: Goal, spread: float) -> tuple[float, float]:
    """From a few cells: about what the column gains, and about what its bound will be."""
    objective = goal.objective
    if not isinstance(objective, Accuracy):
        return _best_gain(rough, goal)[0], _by_likelihood(rough, goal, spread)
    statistics = objective.statistics(rough.sums.array)
    gain = float(statistics.max(axis=1).sum() - statistics[:, _majority(goal)].sum())
    return gain, float(_rough_bounds(rough, goal, spread).min())


def most_gain(fine: Histogram, rough: Histogram, goal: Goal, spread: float) -> float:
    objective = goal.objective
    if not isinstance(objective, Accuracy):
        return _by_likelihood(fine, goal, spread)
    tilt = TILTS[int(_rough_bounds(rough, goal, spread).argmin())]
    (gains,) = _tilted(fine, goal, np.array([tilt]))
    cells = len(fine.low) if fine.ordered else 0
    most = float(gains[cells:].max(axis=1).sum()) + spread / tilt
    if cells:
        most += optimal.best_score(gains[:cells], objective.penalty)
    if cells and not goal.method.optimises:  # their cuts are free of charge
        most_cuts = len(goal.cuts.get(fine.column, ())) + max(
            goal.options.bin_count, gains.shape[1]
        )
        most += objective.penalty * most_cuts
    return most


def _majority(goal: Goal) -> int:
    return int(goal.objective.statistics(goal.objective.node).argmax())


def _tilted(histogram: Histogram, goal: Goal, tilts: Array) -> Array:
    """By (tilt, slot, class), the gain over a leaf, with rows won counted up and rows lost down."""
    statistics, majority, tilts = (
        goal.objective.statistics(histogram.sums.array),
        _majority(goal),
        tilts[:, None, None],
    )
    gains = (
        -np.log1p(-tilts) / tilts * statistics - np.log1p(tilts) / tilts * statistics[:, [majority]]
    )
    gains[..., majority] = 0
    return np.asarray(gains)


def _rough_bounds(rough: Histogram, goal: Goal, spread: float) -> Array:
    tilts = np.array(TILTS)
    return np.asarray(_tilted(rough, goal, tilts).max(axis=2).sum(axis=1) + spread / tilts)


def _by_likelihood(histogram: Histogram, goal: Goal, spread: float) -> float:
    objective, gain = goal.objective, sum(_best_gain(histogram, goal))
    if isinstance(objective, SquaredError):
        return _squares_bound(gain, objective, spread)
    statistics, true = (
        objective.statistics(histogram.sums.array).sum(axis=0),
        objective.statistics(objective.node),
    )
    shares = true[true > 0] / true.sum()
    # The gain is from the node's true shares, which suit the sample less well than its own.
    misfit = -float(statistics[true > 0] @ np.log(shares)) - float(total_entropy(statistics))
    return _likelihood_bound(gain + misfit, float(shares.min()), spread)


def _best_gain(histogram: Histogram, goal: Goal) -> tuple[float, float]:
    """The gain of some groups of the sample, and what the goal's best split could add to it."""
    objective, cells, slack = goal.objective, histogram.cells.array[histogram.rows > 0], 0.0
    rows = histogram.rows[histogram.rows > 0]
    if histogram.ordered and goal.is_fork and len(rows):
        cut = Runs(objective, objective.statistics(cells), rows).best(2, least=2)
        cells = sum_runs(cells, np.array(cut))
    elif histogram.ordered and len(rows) > _RUNS:
        starts = even_starts(rows, _RUNS)
        is_pooled = np.diff(starts, prepend=0, append=len(rows)) > 1
        cells = sum_runs(cells, starts)
        # A cut inside a run can gain at most the loss that is left in it.
        cuts = (goal.max_rules or len(cells)) - 1
        if not goal.method.optimises or histogram.column in goal.cuts:
            cuts = max(len(goal.cuts.get(histogram.column, ())), goal.options.bin_count)
        slack = float(np.sort(_losses(cells[is_pooled], goal))[::-1][:cuts].sum())
    statistics = objective.statistics(np.concatenate([cells, histogram.special_and_missing.array]))
    # A mean's score is already taken from the node's true mean.
    whole = 0 if isinstance(objective, SquaredError) else objective.score(statistics.sum(axis=0))
    return float(objective.score(statistics).sum() - whole), slack


def _losses(cells: Array, goal: Goal) -> Array:
    if not isinstance(goal.objective, SquaredError):
        return total_entropy(goal.objective.statistics(cells))
    sums, squares, weights = (cells[:, measure, 0] for measure in (SUM, SQUARES, WEIGHT))
    return np.asarray((squares - sums**2 / np.maximum(weights, 1e-300)) / goal.objective.scale.unit)


def _likelihood_bound(gain: float, least_share: float, spread: float) -> float:
    """The sample limits a Rényi divergence, which the largest likelihood ratio ties to gain."""
    ratio = max(1 / least_share, 2)
    return min(
        (tilt * gain + spread)
        * (ratio * math.log(ratio) - ratio + 1)
        / ((1 - tilt) * ratio + tilt - math.pow(ratio, 1 - tilt))
        for tilt in TILTS
    )


def _squares_bound(gain: float, objective: SquaredError, spread: float) -> float:
    """Bernstein's, solved for the true gain. A heavy tail makes it too wide to screen anything."""
    mean = (objective.centre or 0) + objective.node[SUM, 0] / objective.node[WEIGHT, 0]
    spread *= max(abs(end - mean) for end in objective.ends) ** 2
    return float((math.sqrt(2 * spread) + math.sqrt(4 * spread + gain)) ** 2)
