"""A new kind of prediction, defined here alone, works everywhere.

It is a mean of logarithms, so each result must be that of a plain mean on a column of them.
"""

import inspect
import math

import duckdb
import numpy as np
import pandas as pd
import pytest

import oner_sql
from oner_sql.predictions import PREDICTORS, mean
from oner_sql.predictions.mean import MeanPredictor
from oner_sql.splitting.criteria import squared_error


class LogMeanPredictor(MeanPredictor):
    noun = "mean logarithm"

    @staticmethod
    def target_formula(value, arithmetic):
        return arithmetic.when_above(value, 0, arithmetic.call("ln", value), None)


def copied(module, name):
    """A class of the same text, which shares no identity with the original."""
    namespace = {"__name__": module.__name__}
    exec(inspect.getsource(module), namespace)
    return namespace[name]


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(PREDICTORS, "log_mean", LogMeanPredictor)


def orders(seed, rows=600):
    rng = np.random.default_rng(seed)
    plan, age = rng.choice(["free", "plus", "pro"], rows), rng.integers(18, 80, rows)
    logarithm = 2 + (plan == "pro") * 2 + (age > 50) + rng.normal(0, 0.5, rows)
    spend = np.exp(logarithm)
    spend[:5] = [0, -3, np.nan, 0, np.nan]  # which have no logarithm
    return pd.DataFrame({"plan": plan, "age": age, "noise": rng.random(rows), "spend": spend})


def with_logarithms(frame):
    return frame.assign(spend=[math.log(x) if x > 0 else None for x in frame["spend"]])


def both(function, **options):
    """The function's result for the new kind, and for a mean of a column of logarithms."""
    new = function(orders(0), "spend", objective="log_mean", **options)
    return new, function(with_logarithms(orders(0)), "spend", objective="mean", **options)


def assert_same_records(result, expected):
    assert len(expected.records()) > 1
    assert result.records() == [pytest.approx(each) for each in expected.records()]


@pytest.mark.parametrize("options", [{}, {"depth": 2, "holdout_where": "noise > 0.8"}])
def test_it_fits(options):
    model, expected = both(oner_sql.fit, **options)
    assert_same_records(model, expected)
    assert model.beats_baseline
    assert model.left_out == {"no target": 5}
    assert model.training.mae == pytest.approx(expected.training.mae)
    assert [e.r2 for e in model.ranking] == pytest.approx([e.r2 for e in expected.ranking])
    assert model.stages == expected.stages


@pytest.mark.parametrize("function", [oner_sql.rank, oner_sql.bin])
def test_it_ranks_and_bins(function):
    assert_same_records(*both(function))


def test_it_is_cross_validated():
    folds = {"fold_column": "fold"}
    frame = orders(0).assign(fold=np.arange(600) % 3)
    result = oner_sql.cross_validate(frame, "spend", objective="log_mean", **folds)
    expected = oner_sql.cross_validate(with_logarithms(frame), "spend", objective="mean", **folds)
    assert [fold.r2 for fold in result.folds] == pytest.approx([f.r2 for f in expected.folds])


def test_it_is_saved_and_scores(tmp_path):
    model, expected = both(oner_sql.fit, depth=2, holdout_where="noise > 0.8")
    model.save(tmp_path / "model.json")
    loaded, new = oner_sql.load(tmp_path / "model.json"), orders(1)
    assert (loaded, loaded.objective) == (model, "log_mean")
    assert loaded.predict(new) == pytest.approx(expected.predict(new))
    scored = duckdb.sql(loaded.scoring_sql("new")).df()
    assert scored["prediction"].tolist() == pytest.approx(expected.predict(new))


def test_it_is_evaluated_and_audited():
    model, expected = both(oner_sql.fit, depth=2)
    new = orders(1).assign(spend=lambda frame: frame["spend"] * 3)
    assert model.evaluate(new).r2 == pytest.approx(expected.evaluate(with_logarithms(new)).r2)
    audit, expected_audit = model.audit(new), expected.audit(with_logarithms(new))
    assert_same_records(audit, expected_audit)
    assert audit.shift == pytest.approx(expected_audit.shift)
    assert audit.shift == pytest.approx(math.log(3), abs=0.2)
    queried = duckdb.sql(model.audit_sql("new")).df()
    rules = len(model.rules)
    assert queried["mean"][:rules].tolist() == pytest.approx([r.mean for r in audit.rules[:rules]])


def test_it_is_compared_only_with_its_own_kind():
    shallow, plain = both(oner_sql.fit)
    deep, _ = both(oner_sql.fit, depth=2)
    assert oner_sql.compare(shallow, deep, orders(1)).confidence_interval[0] > 0
    with pytest.raises(oner_sql.OneRError, match="different kinds of prediction"):
        oner_sql.compare(plain, deep, orders(1))


def test_it_prints_in_its_own_words(tmp_path):
    model, expected = both(oner_sql.fit, depth=2)
    in_own_words = str(expected).replace(" mean ", " mean logarithm ")
    in_own_words = in_own_words.replace(" Mean", " Mean logarithm")
    in_own_words = in_own_words.replace("predict spend", "predict the mean logarithm of spend")
    assert str(model).split() == in_own_words.split()
    assert "Mean logarithm" in str(model.audit(orders(1)))
    assert "the mean logarithm of 'spend'" in model.scoring_sql("orders")
    model.report(tmp_path / "report.html", orders(1))
    assert "overall mean logarithm" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_exact_copy_of_the_mean_behaves_as_the_mean(monkeypatch):
    copy = copied(mean, "MeanPredictor")
    copy.criterion = copied(squared_error, "SquaredError")
    monkeypatch.setitem(PREDICTORS, "copy", copy)
    model, expected = (
        oner_sql.fit(orders(0), "spend", objective=objective, depth=2, holdout=0.2)
        for objective in ("copy", "mean")
    )
    assert not isinstance(model.predictor, MeanPredictor)
    assert model.ranking == expected.ranking
    assert model.summary() == expected.summary()
    assert str(model.audit(orders(1), by="plan")) == str(expected.audit(orders(1), by="plan"))
