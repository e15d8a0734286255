"""A table of counts gives what its rows give. A weight says only how much a row matters."""

import duckdb
import numpy as np
import pyarrow as pa
import pytest

import oner_sql
from oner_sql import OneRError
from tests.support import realistic

# The people on the Titanic by class and survival, as Dawson (1995) gives them.
TITANIC = pa.table(
    {
        "class": ["first", "second", "third", "crew"] * 2,
        "n": [122, 167, 528, 673, 203, 118, 178, 212],
        "survived": ["no"] * 4 + ["yes"] * 4,
    }
)


def expanded(table):
    return table.take(np.repeat(range(len(table)), table["n"].to_numpy())).drop_columns("n")


def orders():
    """Counts from 0 up, of rows with gaps, weights and a key that repeats."""
    rng = np.random.default_rng(0)
    x, store = rng.integers(0, 40, 400), rng.permutation(400) % 200
    columns = {
        "x": pa.array(x, mask=rng.random(400) < 0.05),
        "plan": rng.choice(["a", "b", "c"], 400),
        "store_id": store,
        "w": rng.choice([0, 0.5, 2], 400),
        "n": rng.geometric(0.2, 400) - 1,
        "y": pa.array((rng.random(400) < x / 40) * 1.0, mask=rng.random(400) < 0.05),
    }
    return pa.table(columns)


def test_eight_counts_give_the_model_of_their_2201_rows():
    model = oner_sql.fit(TITANIC, count="n", objective="rate")
    assert (model.total, len(model.rules), model.beats_baseline) == (2201, 3, True)
    assert model.ranking[0].information_value == pytest.approx(0.375, abs=0.001)
    assert str(model) == str(oner_sql.fit(expanded(TITANIC), objective="rate"))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "holte"},
        {"objective": "rate", "depth": 3, "weight": "w"},
        {"objective": "mean", "depth": 2, "missing": "omit"},
        {"objective": "rate", "key": "store_id", "holdout": 0.3},
        {"per": "plan", "holdout_where": "store_id < 50"},
    ],
    ids=str,
)
def test_counts_fit_evaluate_and_audit_as_their_rows_do(options):
    table, rows = orders(), expanded(orders())
    model, expected = oner_sql.fit(table, count="n", **options), oner_sql.fit(rows, **options)
    assert model.rules == expected.rules
    assert str(model) == str(expected)
    assert str(model.evaluate(table)) == str(expected.evaluate(rows))
    assert str(model.audit(table, by="plan")) == str(expected.audit(rows, by="plan"))
    assert model.evaluate(rows).measure == expected.evaluate(rows).measure
    assert "no count column 'n'" in str(model.audit(rows.drop_columns("y")))


def test_counts_rank_bin_and_compare_as_their_rows_do():
    table, rows = orders(), expanded(orders())
    assert list(oner_sql.rank(table, count="n")) == list(oner_sql.rank(rows))
    assert oner_sql.bin(table, "y", count="n").bins == oner_sql.bin(rows, "y").bins
    old, new = oner_sql.fit(rows, features=["plan"]), oner_sql.fit(table, count="n")
    assert oner_sql.compare(old, new, table).confidence_interval == pytest.approx(
        oner_sql.compare(old, new, rows).confidence_interval
    )


def test_the_emitted_audit_counts_a_table_of_counts_or_one_of_rows(command, tmp_path):
    oner_sql.fit(TITANIC, count="n").save(tmp_path / "model.json")
    with duckdb.connect() as db:
        db.register("counts", TITANIC)
        db.register("people", expanded(TITANIC))
        found = [
            db.sql(command("sql", tmp_path / "model.json", "--audit", *flags)[1]).fetchall()
            for flags in (["--from", "counts"], ["--from", "people", "--no-count"])
        ]
    assert found[0] == found[1]
    assert sum(row[3] for row in found[0]) == 2201


@pytest.mark.parametrize("times", [1, 10**6])
def test_folds_divide_each_count(times):
    table = TITANIC.set_column(1, "n", pa.array(TITANIC["n"].to_numpy() * times))
    result = oner_sql.cross_validate(table, count="n", objective="rate", folds=5)
    assert result.total == 2201 * times
    assert [fold.total for fold in result.folds] == pytest.approx([440 * times] * 5, rel=0.1)
    assert result.auc == pytest.approx(0.64, abs=0.03)


@pytest.mark.parametrize("rows_per_level", [6, 200])
def test_folds_of_counts_are_no_copies_of_each_other_that_would_flatter_noise(rows_per_level):
    rng = np.random.default_rng(0)
    x = np.arange(300).repeat(rows_per_level)
    table = realistic.grouped(pa.table({"x": x, "y": rng.random(len(x)) < 0.5}))
    result = oner_sql.cross_validate(table, count="n", categorical=["x"], folds=3)
    # Even shares would keep the whole of what the levels gain by chance: 0.4 / √rows.
    assert abs(result.accuracy - 0.5) < 0.15 / rows_per_level**0.5


@pytest.mark.parametrize("bad", [-1.0, 0.5, None, float("nan"), 1e16])
def test_a_count_that_is_no_whole_number_is_refused(bad):
    table = TITANIC.set_column(1, "n", pa.array([bad, *TITANIC["n"].to_pylist()[1:]], pa.float64()))
    model = oner_sql.fit(TITANIC, count="n")
    for attempt in (lambda: oner_sql.fit(table, count="n"), lambda: model.evaluate(table)):
        with pytest.raises(OneRError, match="count 'n' must hold whole numbers"):
            attempt()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"count": "class"}, "is not a number"),
        ({"count": "n", "weight": "n"}, "both the count and the weight"),
        ({"count": "n", "target": "n"}, "the target cannot also be"),
    ],
)
def test_a_column_that_cannot_be_the_count_is_refused(options, cause):
    with pytest.raises(OneRError, match=cause):
        oner_sql.fit(TITANIC.append_column("x", TITANIC["class"]), **options)


def test_whole_weights_get_a_hint_and_are_no_evidence():
    model = oner_sql.fit(TITANIC, weight="n", objective="rate")
    assert (model.total, model.beats_baseline) == (8, False)
    for result in (model, oner_sql.rank(TITANIC, weight="n")):
        assert "--count" in str(result)
    assert "--count" not in str(oner_sql.fit(orders(), weight="w"))


@pytest.mark.parametrize("objective", ["accuracy", "rate", "mean"])
def test_weights_mean_the_same_whether_or_not_they_are_whole(objective):
    rng = np.random.default_rng(0)
    x, w = rng.normal(size=400), rng.integers(0, 5, 400)
    y = (x + rng.normal(size=400) > 0) * 1.0
    whole, scaled = (
        oner_sql.fit(pa.table({"x": x, "w": each, "y": y}), weight="w", objective=objective)
        for each in (w, w * 0.37)
    )
    assert whole.cuts == scaled.cuts


def test_to_the_estimators_whole_sample_weights_are_repeated_rows():
    x, y = TITANIC.select(["class"]), TITANIC["survived"].to_numpy()
    estimator = oner_sql.OneRClassifier(objective="rate").fit(x, y, TITANIC["n"].to_numpy())
    assert (estimator.model_.total, len(estimator.model_.rules)) == (2201, 3)


def test_a_vast_count_is_divided_without_gain_or_loss():
    for seed in range(25):
        counts = [9 * 10**14 + seed, 1, 3, 4, 5, 6, 7, 8]
        table = pa.table({"x": list("abcd") * 2, "n": counts, "y": [0] * 4 + [1] * 4})
        model = oner_sql.fit(table, count="n", holdout=0.3, seed=seed)
        assert model.total + model.holdout.total == sum(counts)
