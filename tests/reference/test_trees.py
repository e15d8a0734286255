"""Trees and rates on the reference sets, by ten-fold cross-validation."""

from statistics import mean

import pytest

import oner_sql
from tests.reference.data import SCHEMA, with_folds

NAMES = [name for name, each in SCHEMA.items() if each["group"] != "textbook"]


@pytest.mark.parametrize(
    ("depth", "least_accuracy", "most_rules"), [(2, 0.815, 5.5), (3, 0.835, 7)]
)
def test_a_few_rules_reach_a_trees_accuracy(depth, least_accuracy, most_rules, report):
    runs = [oner_sql.cross_validate(with_folds(n), fold_column="fold", depth=depth) for n in NAMES]
    accuracy = mean(run.accuracy for run in runs)
    rules = mean(fold.rules for run in runs for fold in run.folds)
    report(f"{len(NAMES)} sets, depth {depth}: {accuracy:.2%} with {rules:.2f} rules")
    assert accuracy >= least_accuracy
    assert rules <= most_rules
