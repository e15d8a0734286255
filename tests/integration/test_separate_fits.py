"""Cross-validation counts all its folds together, and finds what a fit for each fold would."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import oner_sql
from oner_sql.splitting import methods
from tests.support import tables

METHODS = list(methods.METHODS)


def with_folds(columns, folds):
    table = pa.table(columns)
    return table.add_column(0, "fold", pa.array(np.arange(len(table)) % folds))


@pytest.mark.parametrize(
    "options",
    [
        *({"method": method} for method in METHODS),
        {"unseen": "null", "features": ["amount"]},
        {"unseen": "null", "features": ["city"]},
        {"class_weight": "balanced", "special": {"visits": [7]}, "features": ["visits"]},
        {"weight": "w", "class_weight": {"mid": 2}},
        {"features": ["w"], "where": "w = 1"},
    ],
    ids=str,
)
def test_cross_validation_equals_separate_fits(options):
    table = with_folds({"w": [1, 2, 3] * 60, **tables.every_kind(180)}, 4)
    result = oner_sql.cross_validate(table, fold_column="fold", **options)
    assert len(result.folds) == 4
    for number, fold in enumerate(result.folds):
        held = pc.equal(table["fold"], number)
        model = oner_sql.fit(table.filter(pc.invert(held)), exclude=["fold"], **options)
        tested = model.evaluate(table.filter(held), where=options.get("where"))
        assert (fold.feature, fold.rules) == (model.feature, len(model.rules))
        assert (fold.correct, fold.total, fold.accuracy) == (
            tested.correct,
            tested.total,
            tested.accuracy,
        )


@pytest.mark.parametrize("method", ["optimal", "logreg"])
def test_on_a_large_table_it_is_close_to_separate_fits(method):
    table = with_folds(tables.every_kind(40_000), 2)
    result = oner_sql.cross_validate(table, fold_column="fold", method=method)
    model = oner_sql.fit(table, where="fold = 1", exclude=["fold"], method=method)
    assert result.folds[0].accuracy == pytest.approx(
        model.evaluate(table, where="fold = 0").accuracy, abs=0.003
    )
