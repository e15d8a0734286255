"""Which column and rules win, and what is refused, on every engine."""

import numpy as np
import pytest

import oner_sql
from oner_sql import OneRError
from tests.support import tables
from tests.support.checks import assert_deploys


def fit(warehouse, columns, **options):
    return oner_sql.fit(warehouse.load(columns), **warehouse.access, **options)


def test_identifiers_and_memorised_levels_do_not_win(warehouse):
    noise = np.random.default_rng(0).integers(0, 60, 150)
    extra = {
        "Id": list(range(1, 151)),
        "position": [float(i) for i in range(150)],
        "customer_key": [7 * i + 1000 for i in range(150)],
        "name": [f"flower {i}" for i in range(150)],
        "noise": [f"level {i}" for i in noise],
    }
    source = warehouse.load({**extra, **tables.iris()})
    model = oner_sql.fit(source, **warehouse.access)
    assert (model.feature, model.correct) == (warehouse.named("Petal.Width"), 144)
    assert list(model.skipped) == [warehouse.named("Id"), "position", "customer_key", "name"]
    assert model.ranking[-1].feature == "noise"
    named = oner_sql.fit(source, features=["position", "Petal.Width"], **warehouse.access)
    assert named.feature == "position"


def test_a_rare_class_gets_the_balanced_rule_and_the_option_that_selects_it(warehouse):
    columns = {
        "noise": [i % 7 for i in range(1000)],
        "flag": [1] * 40 + [0] * 960,
        "y": [1] * 10 + [0] * 990,
    }
    source = warehouse.load(columns)
    text = str(oner_sql.fit(source, **warehouse.access))
    balanced = oner_sql.fit(source, class_weight="balanced", **warehouse.access)
    assert "Nothing beats the baseline" in text
    assert "--class-weight balanced" in text
    assert [(r.condition, r.prediction) for r in balanced.rules] == [
        ("flag <= 0", 0),
        ("flag > 0", 1),
    ]
    assert all(rule.condition in text for rule in balanced.rules)
    assert balanced.balanced_accuracy == pytest.approx((1 + 960 / 990) / 2)


@pytest.mark.large
def test_balanced_weights_find_twenty_positives_among_noise(warehouse):
    rng = np.random.default_rng(1)
    columns = {
        name: rng.normal(size=200_000) for name in (*(f"noise{i}" for i in range(10)), "amount")
    }
    labels = np.zeros(200_000, dtype=int)
    labels[rng.choice(np.argsort(columns["amount"])[-1000:], 20, replace=False)] = 1
    columns = {name: values.round(5).tolist() for name, values in columns.items()}
    model = fit(warehouse, {**columns, "y": labels.tolist()}, class_weight="balanced")
    assert model.feature == "amount"
    assert len(model.rules) <= 3


@pytest.mark.large
def test_a_million_skewed_values_with_an_outlier(warehouse):
    x = np.random.default_rng(2).lognormal(0, 3, 1_000_000).astype(np.float32).astype(float)
    x[7] = 1e15
    source = warehouse.load({"x": x.tolist(), "y": (x > 0.05).astype(int).tolist()})
    model = oner_sql.fit(source, **warehouse.access)
    assert model.accuracy >= 0.9995
    assert len(model.rules) == 2
    assert_deploys(model, warehouse, source)


@pytest.mark.large
def test_a_million_rows_of_noise_add_nothing(warehouse):
    rng = np.random.default_rng(3)
    model = fit(
        warehouse,
        {"x": rng.random(1_000_000).round(6).tolist(), "y": rng.integers(0, 2, 1_000_000).tolist()},
    )
    assert len(model.rules) <= 2
    assert "Nothing beats the baseline" in str(model)


@pytest.mark.parametrize("method", ["holte", "logreg", "content"])
def test_whole_weights_act_as_repeated_rows_in_the_published_methods(warehouse, method):
    rng = np.random.default_rng(4)
    x = rng.normal(size=120).round(2)
    y, w = (x + rng.normal(size=120) > 0).astype(int), rng.integers(0, 5, 120)
    source = warehouse.load({"x": x.tolist(), "y": y.tolist(), "w": w.tolist()})
    weighted = oner_sql.fit(source, weight="w", method=method, **warehouse.access)
    repeated = fit(warehouse, {"x": x.repeat(w).tolist(), "y": y.repeat(w).tolist()}, method=method)
    assert (weighted.cuts, weighted.accuracy) == (repeated.cuts, repeated.accuracy)
    assert (weighted.total, weighted.training.total_weight) == (120, repeated.total)
    assert weighted.evaluate(source, **warehouse.access).accuracy == pytest.approx(
        repeated.accuracy
    )
    assert weighted.audit(source, **warehouse.access).accuracy == pytest.approx(repeated.accuracy)
    audited = warehouse.run(weighted.audit_sql(source, dialect=warehouse.dialect))
    assert sum(row[8] for row in audited) == repeated.correct


@pytest.mark.large
def test_the_unit_of_a_weight_does_not_matter(warehouse):
    rng = np.random.default_rng(5)
    x, w = rng.random(10_000), rng.uniform(0.9, 1.1, 10_000)
    y = (x > 0.4) ^ (rng.random(10_000) < 0.25)
    weights = {"one": w, "large": w * 1000, "whole": (w * 1000).round(), "small": w / 1000}
    source = warehouse.load(
        {"x": x.tolist(), **{k: v.tolist() for k, v in weights.items()}, "y": y.tolist()}
    )
    for name in weights:
        model = oner_sql.fit(source, "y", features=["x"], weight=name, **warehouse.access)
        assert model.cuts == [pytest.approx(0.4, abs=0.005)]


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"x": [], "y": []}, {}, "no rows"),
        ({"x": [1, 2], "y": ["a", "a"]}, {}, "one class only"),
        ({"x": [1, 2], "y": [None, None]}, {}, "missing in every row"),
        ({"y": ["a", "b"]}, {}, "no column to learn from"),
        ({"x": [1, 2], "w": [1, -1], "y": ["a", "b"]}, {"weight": "w"}, "'w' is negative"),
        ({"x": [1, 2], "w": [1, None], "y": ["a", "b"]}, {"weight": "w"}, "missing"),
        ({"x": [1, 2], "y": ["a", "b"]}, {"where": "x > 5"}, "no rows.*--where"),
        ({"x": [1, 2], "y": ["a", "b"]}, {"where": "1 = 1); DROP TABLE t; --"}, "one piece of SQL"),
    ],
)
def test_unusable_input_names_its_cause(warehouse, columns, options, cause):
    with pytest.raises(OneRError, match=cause):
        fit(warehouse, columns, **options)


@pytest.mark.large
def test_a_target_of_names_is_refused(warehouse):
    with pytest.raises(OneRError, match="more than 1,000 classes"):
        fit(warehouse, {"x": [1, 2] * 25_000, "y": [f"name {i}" for i in range(50_000)]})


def test_a_missing_table_is_named(warehouse):
    with pytest.raises(OneRError, match=r"(?i)no_such_table"):
        oner_sql.fit("no_such_table", **warehouse.access)


def test_identical_rows_are_not_held_out_together(warehouse):
    rng = np.random.default_rng(6)
    flags = rng.random((3, 2000)) < 0.5
    columns = dict(zip("abc", np.where(flags, "yes", "no").tolist(), strict=True))
    source = warehouse.load({**columns, "y": (flags[0] ^ (rng.random(2000) < 0.2)).tolist()})
    result = oner_sql.cross_validate(source, **warehouse.access)
    assert result.accuracy == pytest.approx(
        oner_sql.fit(source, **warehouse.access).accuracy, abs=0.01
    )
    assert [fold.total for fold in result.folds] == [200] * 10


@pytest.mark.cannot_run_on("zetasql", reason="it has no DDL")
def test_nothing_is_remembered_between_fits(warehouse):
    name = warehouse.load({"x": [1, 2, 3, 7, 8, 9], "y": list("aaabbb")})
    assert oner_sql.fit(name, **warehouse.access).cuts == [5]
    warehouse.run(f"DROP TABLE {name}")
    warehouse.create(
        name, {"z": [1, 2, 3, 37, 38, 39], "y": list("aaabbb")}, {"z": "int", "y": "text"}
    )
    assert oner_sql.fit(name, **warehouse.access).cuts == [20]


def test_a_source_that_changes_between_passes_is_an_error(warehouse):
    source = warehouse.load(tables.customers(2000))
    chance = {
        "sqlite": "random() < 0",
        "clickhouse": "rand() % 2 = 0",
        "duckdb": "random() < 0.5",
        "postgres": "random() < 0.5",
    }
    query = f"SELECT * FROM {source} WHERE {chance.get(warehouse.dialect, 'rand() < 0.5')}"

    def fit_twice():  # two samples can agree by chance
        for _ in range(3):
            oner_sql.fit(query, **warehouse.access)

    with pytest.raises(OneRError, match="the source changed"):
        fit_twice()
