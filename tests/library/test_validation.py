"""Cross-validation, holdouts and the figures of an evaluation."""

from datetime import date, datetime, time

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats
from sklearn import metrics

import oner_sql
from oner_sql import OneRError
from tests.support import tables
from tests.support.tables import IRIS, WEATHER


def test_folds_are_stratified_repeatable_and_seeded():
    first = oner_sql.cross_validate(IRIS)
    assert [(fold.total, fold.zeror_correct) for fold in first.folds] == [(15, 5)] * 10
    assert first == oner_sql.cross_validate(pa.table(tables.iris()).sort_by("Sepal.Width"))
    assert first.folds != oner_sql.cross_validate(IRIS, seed=1).folds


@pytest.mark.parametrize("kind", ["distinct", "repeated", "distinct at first"])
def test_large_tables_get_even_folds_whatever_their_duplicates(kind):
    rng = np.random.default_rng(0)
    x = rng.normal(size=90_000)
    if kind != "distinct":
        start = 0 if kind == "repeated" else 25_000
        x[start:] = np.sign(x[start:])
    table = pa.table({"x": x, "y": (x > 0) ^ (rng.random(len(x)) < 0.2)})
    result = oner_sql.cross_validate(table, folds=5)
    assert [fold.total for fold in result.folds] == pytest.approx([18_000] * 5, rel=0.03)
    assert [fold.accuracy for fold in result.folds] == pytest.approx([0.8] * 5, abs=0.015)
    assert result.folds != oner_sql.cross_validate(table, folds=5, seed=1).folds


@pytest.mark.parametrize("copies", [4, 120])
@pytest.mark.parametrize("key", ["number", "name"])
def test_a_key_keeps_an_entitys_rows_together(copies, key):
    entities = np.arange(400).repeat(copies)
    labels = np.random.default_rng(0).integers(0, 2, 400)[entities]
    names = [f"entity {each}" for each in entities]
    table = pa.table({"number": entities, "name": names, "twin": names, "y": labels})
    assert oner_sql.cross_validate(table, features=["twin"], folds=4).accuracy > 0.95
    assert oner_sql.cross_validate(table, features=["twin"], folds=4, key=key).accuracy < 0.6


def test_a_holdout_is_not_learned_from():
    model = oner_sql.fit(IRIS, holdout=0.2)
    assert (model.total, model.holdout.total) == (120, 30)
    assert [each.rows for each in model.holdout.per_class.values()] == [10, 10, 10]
    assert model.correct + model.holdout.correct == model.evaluate(IRIS).correct


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: oner_sql.cross_validate(WEATHER, folds=20), "too few rows"),
        (lambda: oner_sql.cross_validate(WEATHER, folds=1), "folds must be"),
        (lambda: oner_sql.cross_validate(WEATHER, key="outlook"), "too few keys"),
        (lambda: oner_sql.cross_validate(WEATHER, key="windy", fold_column="windy"), "one of them"),
        (lambda: oner_sql.fit(WEATHER, holdout=20), "share between 0 and 1"),
    ],
)
def test_impossible_folds_are_refused(call, message):
    with pytest.raises(OneRError, match=message):
        call()


@pytest.mark.parametrize("weight", [None, "w"])
def test_evaluation_agrees_with_scikit_learn_and_scipy(weight):
    rng = np.random.default_rng(0)
    train, test = (
        pa.table({"w": rng.random(500), **tables.every_kind(500, seed)}) for seed in (1, 2)
    )
    model = oner_sql.fit(train, weight=weight)
    statements = []
    result = model.evaluate(test, trace=statements.append)
    actual, predicted = test["y"].to_pylist(), model.predict(test)
    by = {"sample_weight": weight and test["w"].to_numpy()}
    assert sum("GROUP BY" in sql for sql in statements) == 1
    assert [list(row.values()) for row in result.confusion.values()] == metrics.confusion_matrix(
        actual, predicted
    ).tolist()
    assert result.accuracy == pytest.approx(metrics.accuracy_score(actual, predicted, **by))
    assert result.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(actual, predicted, **by)
    )
    assert result.kappa == pytest.approx(metrics.cohen_kappa_score(actual, predicted, **by))
    _, *figures, areas = zip(*result.per_class.values(), strict=True)
    assert np.allclose(
        figures, metrics.precision_recall_fscore_support(actual, predicted, **by)[:3]
    )
    shares = model.predict(test, probabilities=True)
    assert np.allclose(
        areas, metrics.roc_auc_score(actual, shares, multi_class="ovr", average=None, **by)
    )
    if weight is None:
        binomial = stats.binomtest(result.correct, result.total, result.baseline, "greater")
        assert result.p_value == pytest.approx(binomial.pvalue, abs=0)
        interval = stats.binomtest(result.correct, result.total).proportion_ci(method="wilson")
        assert result.confidence_interval == pytest.approx(tuple(interval))


def test_new_labels_missing_labels_and_null_answers_are_all_counted():
    model = oner_sql.fit(WEATHER, unseen="null")
    result = model.evaluate(
        pa.table(
            {"outlook": ["sunny", "foggy", "sunny", "rainy"], "play": ["no", "no", "maybe", None]}
        )
    )
    assert (result.correct, result.total, result.unlabelled) == (1, 3, 1)
    assert (result.confusion["no"][None], result.confusion["maybe"]["no"]) == (1, 1)


def test_a_table_may_hold_the_models_columns_in_a_related_type():
    """A time counts as its day, even on the day of the cut."""
    days = [date(2024, 1, day) for day in range(1, 7)]
    table = pa.table({"x": range(6), "day": days, "y": days[:1] * 3 + days[-1:] * 3})
    afternoons = {
        name: [datetime.combine(day, time(15)) for day in table[name].to_pylist()]
        for name in ("day", "y")
    }
    related = pa.table({"x": np.arange(6.0), **afternoons})
    for feature in ("x", "day"):
        assert oner_sql.fit(table, features=[feature]).evaluate(related).accuracy == 1


def test_chisq_breaks_ties_even_where_p_values_underflow():
    y = np.repeat([0, 1], 500_000)
    plain, sharper = (np.arange(len(y)) % 10 == 0) ^ y, np.where(np.arange(len(y)) < 400_000, 0, 1)
    table = pa.table({"plain": plain, "sharper": sharper, "y": y})
    assert oner_sql.fit(table).feature == "plain"
    assert oner_sql.fit(table, ties="chisq").feature == "sharper"


def test_weight_of_evidence_and_information_value():
    model = oner_sql.fit(WEATHER, features=["humidity"])
    no, yes = np.array([4, 1]) / 5, np.array([3, 6]) / 9
    assert [each["weight_of_evidence"] for each in model.records()] == pytest.approx(
        np.log(yes / no)
    )
    assert model.ranking[0].information_value == pytest.approx((yes - no) @ np.log(yes / no))


def test_leaks_are_flagged_and_good_columns_are_not():
    columns = tables.customers(1000)
    refund = [5.0 * (label == "yes") for label in columns["churned"]]
    refund[:4] = [5.0 - each for each in refund[:4]]
    model = oner_sql.fit(pa.table({"refund": refund, **columns}))
    assert {entry.feature: entry.leak for entry in model.ranking if entry.leak} == {
        "refund": "it predicts almost perfectly"
    }
    assert "Possible leak in refund" in str(model)


def test_a_numeric_target_is_cut_into_classes():
    table = pa.table({"x": np.arange(100) / 10, "y": np.arange(100) ** 2})
    assert [
        sum(r.counts[c] for r in oner_sql.fit(table, bins=2).rules) for c in ("<= 2450", "> 2450")
    ] == [50, 50]
    assert oner_sql.fit(table, method="length", bins=2).classes == ["<= 4900", "> 4900"]
    own = oner_sql.fit(table, cuts={"y": [-5, 100, 900]})
    assert (own.classes, own.evaluate(table).accuracy) == (["<= 100", "(100, 900]", "> 900"], 1)
    assert len(oner_sql.fit(table, categorical=["y"]).classes) == 100


def test_a_constant_column_is_reported_by_cross_validation():
    table = pa.table({"same": [1] * 100, "empty": pa.nulls(100, "int8"), **tables.customers(100)})
    notes = " ".join(oner_sql.cross_validate(table, folds=3).notes)
    assert "'same' was set aside: one value only" in notes
    assert "'empty' was set aside: no values" in notes


@pytest.mark.parametrize("objective", ["accuracy", "mean"])
def test_special_values_of_the_target_are_refused(objective):
    table = pa.table({"x": np.arange(100) / 10, "y": [-9] * 10 + list(range(90))})
    with pytest.raises(OneRError, match=r"special.*--where"):
        oner_sql.fit(table, special={"y": [-9]}, objective=objective)
