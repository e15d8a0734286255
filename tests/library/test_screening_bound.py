"""The bound that screening rests on, tested by how often it holds over many random samples.

The true gains come from the naive functions here, which share no code with the product.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest

from oner_sql.metrics.sums import ClassSums, MomentSums
from oner_sql.rules.target import Target
from oner_sql.schema.columns import Column, Kind
from oner_sql.splitting import bounds
from oner_sql.splitting.bounds import CutLimits
from oner_sql.splitting.criteria import Accuracy, BinaryEntropy, Criterion, SquaredError
from oner_sql.splitting.criteria.criterion import TargetRange
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.weights import WeightScale

RISK = 0.05
SAMPLES = 200
ROWS = 120_000
# Each row is drawn with the chance 1 / STEP, and then counts as STEP rows.
STEP = 40
VALUES = 6

# The table: a target of 0 or 1, and three columns that tell much, little and nothing about it.
_random = np.random.default_rng(0)
COLUMNS = {name: _random.integers(0, VALUES, ROWS) for name in ("strong", "weak", "noise")}
_rates = 0.05 + 0.6 * (COLUMNS["strong"] >= 3) + 0.3 * (COLUMNS["weak"] >= 2)
TARGET = (_random.random(ROWS) < _rates).astype(int)


def errors(target):
    return min(target.sum(), len(target) - target.sum())


def entropy(target):
    counts = np.bincount(target)
    return -(counts * np.log(counts / len(target))).sum()


def squared_error(target):
    return ((target - target.mean()) ** 2).sum()


def class_sums(counts, weight):
    return ClassSums(np.stack([counts, counts * weight], axis=-2))


def moment_sums(counts, weight):
    rows, ones = counts.sum(axis=-1), counts[..., 1]
    terms = {"sum": ones * weight, "squares": ones * weight}
    return MomentSums(MomentSums.arranged(rows, terms, rows * weight).T[..., None])


@dataclass(frozen=True)
class Case:
    criterion: type[Criterion]
    # The loss of one group of rows, from their targets.
    loss: Callable
    # The sums of groups, from their rows by target and the weight of each row.
    sums: Callable

    def true_gain(self, column, shape):
        """Return the most that any split of that shape gains in the table, before any penalty."""
        values = COLUMNS[column]
        in_two = [values < cut for cut in range(1, VALUES)]
        groupings = in_two if shape == "binary" else [values]
        left = min(
            sum(self.loss(TARGET[groups == group]) for group in np.unique(groups))
            for groups in groupings
        )
        return self.loss(TARGET) - left

    def at_root(self):
        totals = self.sums(np.bincount(TARGET)[None].astype(float), 1.0)[0]
        target = Target(Column("y", Kind.INTEGER), (0, 1), positive=1)
        return self.criterion(target, totals, totals, WeightScale(), target_range=TargetRange(0, 1))

    def bounds(self, column, shape):
        """Return the column's bound in each of many samples."""
        criterion, values = self.at_root(), np.arange(VALUES)
        limits = CutLimits(most=1, is_binary=True) if shape == "binary" else CutLimits(most=None)
        risk_term = bounds.risk_term_for(STEP, RISK)
        # By value and target. The last slot, for missing values, is empty.
        table = np.bincount(2 * COLUMNS[column] + TARGET, minlength=2 * VALUES + 2).reshape(-1, 2)
        random, found = np.random.default_rng(1), []
        for _ in range(SAMPLES):
            sums = self.sums(random.binomial(table, 1 / STEP).astype(float), STEP)
            is_ordered = shape != "levels"
            sample = Histogram(Column(column, Kind.INTEGER), is_ordered, values, values, (), sums)
            found.append(criterion.gain_bound(sample, sample, limits, risk_term))
        return np.array(found)


CASES = {
    "accuracy": Case(Accuracy, errors, class_sums),
    "rate": Case(BinaryEntropy, entropy, class_sums),
    "mean": Case(SquaredError, squared_error, moment_sums),
}
# Binary splits are never chosen by accuracy.
SEARCHES = [
    (name, shape)
    for name in CASES
    for shape in ("levels", "intervals", "binary")
    if (name, shape) != ("accuracy", "binary")
]


@pytest.mark.parametrize("column", ["strong", "weak"])
@pytest.mark.parametrize(("name", "shape"), SEARCHES)
def test_the_bound_covers_the_true_gain_as_often_as_the_risk_says(name, shape, column):
    case = CASES[name]
    true_gain = case.true_gain(column, shape)
    if (name, shape) == ("accuracy", "intervals"):
        # This bound is on the gain net of penalties, and the best intervals here take one cut.
        true_gain -= case.at_root().penalty
    assert np.mean(case.bounds(column, shape) >= true_gain) >= 1 - RISK


@pytest.mark.parametrize(("name", "shape"), SEARCHES)
def test_the_bound_rules_noise_out_against_a_strong_column(name, shape):
    case = CASES[name]
    assert (case.bounds("noise", shape) < case.true_gain("strong", shape) / 2).all()
