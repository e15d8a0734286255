"""Scorecards on the large reference sets with two classes, on rows that they have not seen."""

from statistics import fmean

import pyarrow as pa

import oner_sql
from tests.reference import data

LARGE = [
    "adult_sample",
    "credit_g",
    "hypothyroid",
    "kr_vs_kp",
    "mushroom",
    "sick_euthyroid",
    "spambase",
]


def test_a_short_card_is_nearly_as_good_as_boosting(report):
    folds = []
    for name in LARGE:
        rows = data.table(name)
        rows = rows.append_column("fold", pa.array([i % 5 for i in range(len(rows))]))
        folds += oner_sql.cross_validate(rows, scorecard=True, fold_column="fold").folds
    auc, lines = fmean(fold.auc for fold in folds), fmean(fold.rules for fold in folds)
    report(f"scorecards on {len(LARGE)} large sets: AUC {auc:.4f} in {lines:.1f} lines")
    assert auc >= 0.938
    assert lines <= 35
