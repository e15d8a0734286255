"""A model says that a column predicts, separates or leaks only where that is not chance."""

import re
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

import oner_sql
from tests.support import noise
from tests.support.noise import numbers
from tests.support.tables import IRIS, WEATHER


def words(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize("name", noise.OPTIONS)
def test_small_noise_tables_of_mixed_shapes_get_no_claim(name):
    tables = (noise.table(seed, 2_000, 12, name == "mean") for seed in range(5))
    assert not any(noise.claims_something(oner_sql.fit(t, **noise.OPTIONS[name])) for t in tables)


@pytest.mark.parametrize("name", noise.FLATTERING)
def test_noise_that_flatters_a_search_gets_no_claim(name):
    assert not noise.claims_something(noise.flattered(name, seed=0))


def test_without_a_finding_the_rule_is_shown_and_each_p_value_says_what_it_allows_for():
    model = noise.flattered("Holte on 100 rows", seed=0)
    summary = words(model.summary())
    assert not model.beats_baseline
    assert all(rule.condition in summary for rule in model.rules)
    assert "does not allow for the search" in summary
    assert float(re.search(r"p-value is at most (\S+?)\.(\s|$)", summary)[1]) > 0.05


@pytest.mark.parametrize("options", noise.OPTIONS.values(), ids=noise.OPTIONS)
def test_a_modest_step_among_noise_is_a_finding(options):
    rng = np.random.default_rng(0)
    columns = numbers(rng, 2000, 10)
    y = rng.random(2000) < np.where(columns["x3"] > 0, 0.62, 0.38)
    model = oner_sql.fit(pa.table({**columns, "y": y.astype(float)}), **options)
    assert (model.feature, model.beats_baseline, model.leaks) == ("x3", True, {})
    assert noise.claims_something(model)


def test_iris_is_a_finding_and_fourteen_days_of_weather_are_not():
    assert [oner_sql.fit(each).beats_baseline for each in (IRIS, WEATHER)] == [True, False]


@pytest.mark.parametrize(
    ("copies", "as_text", "options"),
    [
        (3, False, {}),
        (3, True, {}),
        (20, False, {}),
        (120, False, {}),
        (6, False, {"depth": 3}),
        (6, False, {"objective": "rate"}),
        (6, False, {"objective": "mean"}),
    ],
    ids=str,
)
def test_repeated_noise_rows_validate_near_the_baseline_or_are_blamed(copies, as_text, options):
    rng = np.random.default_rng(0)
    columns = {**numbers(rng, 200, 2), "y": rng.integers(0, 2, 200)}
    if as_text:
        columns["x0"] = np.array([f"user {i}" for i in range(200)])
    table = pa.table({name: values.repeat(copies) for name, values in columns.items()})
    result = oner_sql.cross_validate(table, folds=5, **options)
    _, reached, baseline = result.measure
    assert reached < baseline + 0.06 or re.search("Repeated rows.*--key", words(result))
    assert not oner_sql.fit(table, **options).beats_baseline


@pytest.mark.parametrize("depth", [1, 3])
def test_three_yes_no_columns_validate_well_although_their_rows_repeat(depth):
    rng = np.random.default_rng(0)
    a, b, c = rng.random((3, 2000)) < 0.5
    table = pa.table({"a": a, "b": b, "c": c, "y": (a & (b | c)) ^ (rng.random(2000) < 0.05)})
    result = oner_sql.cross_validate(table, depth=depth)
    assert result.accuracy > (0.8 if depth == 1 else 0.93)
    assert "Repeated" not in words(result)


def customers(seed, label_of=lambda rng, columns: rng.random(200) < 0.35):
    """200 customers with 12 orders each. The label is the customer's, and by default random."""
    rng = np.random.default_rng(seed)
    columns = {"customer_id": np.arange(1000, 1200), "income": rng.lognormal(10, 1, 200).round()}
    columns["y"] = label_of(rng, columns)
    return pa.table({"basket": rng.random(2400), **{k: v.repeat(12) for k, v in columns.items()}})


@pytest.mark.parametrize("holdout", [None, 0.3])
@pytest.mark.parametrize("options", noise.OPTIONS.values(), ids=noise.OPTIONS)
def test_with_a_key_random_labels_of_customers_are_no_finding(options, holdout):
    table = customers(0, lambda rng, _: (rng.random(200) < 0.35) * 1.0)
    model = oner_sql.fit(table, key="customer_id", holdout=holdout, **options)
    assert not noise.claims_something(model)
    assert "Repeated" not in words(model)


def test_with_a_key_a_real_effect_on_customers_is_a_finding_with_few_rules():
    def label_of(rng, columns):
        return rng.random(200) < np.where(columns["income"] > 22_000, 0.85, 0.15)

    model = oner_sql.fit(customers(0, label_of), key="customer_id", objective="rate")
    assert (model.feature, model.beats_baseline) == ("income", True)
    assert len(model.rules) <= 4


def test_a_key_whose_rows_have_nothing_in_common_costs_no_evidence():
    rng = np.random.default_rng(0)
    x = rng.random(3000)
    table = pa.table({"store": np.arange(3000) % 30, "x": x, "y": rng.random(3000) < 0.4 + x / 5})
    assert oner_sql.fit(table, key="store", objective="rate").beats_baseline


def stores(seed):
    """30 stores that differ, with a size each that is noise, and an x that varies within them."""
    rng = np.random.default_rng(seed)
    store, x = rng.integers(0, 30, 6000), rng.normal(size=6000)
    y = x / 3 + rng.normal(size=30)[store] + rng.normal(size=6000)
    return pa.table({"store": store, "size": rng.random(30)[store], "x": x, "y": y})


def test_a_few_large_keys_take_no_evidence_from_a_column_that_varies_within_them():
    options = {"key": "store", "objective": "mean"}
    model = oner_sql.fit(stores(0), features=["x"], **options)
    assert (model.beats_baseline, len(model.rules) > 2) == (True, True)
    ranking = oner_sql.rank(stores(0), **options)
    assert {each.feature: each.beyond_chance for each in ranking} == {"x": True, "size": False}
    assert "the 6,000 rows count as about" in words(ranking)


@pytest.mark.parametrize("seed", range(3))
def test_what_stores_share_by_chance_is_no_finding_under_per_or_among_three_classes(seed):
    rng, table = np.random.default_rng(seed), stores(seed)
    store = table["store"].to_numpy()
    table = table.set_column(2, "x", pa.array(rng.random(6000)))
    by_region = table.append_column("region", pa.array(rng.choice(list("abc"), 30)[store]))
    options = {"key": "store", "features": ["x"], "per": "region", "objective": "mean"}
    assert not oner_sql.fit(by_region, "y", **options).beats_baseline
    brand = np.where(rng.random(6000) < 0.4, "none", rng.choice(["a", "b"], 30)[store])
    assert not oner_sql.fit(table.set_column(3, "y", pa.array(brand)), key="store").beats_baseline


def test_a_filter_on_a_files_key_sees_numbers(tmp_path):
    customers(0).to_pandas().to_csv(path := tmp_path / "orders.csv", index=False)
    model = oner_sql.fit(path, key="customer_id")
    assert model.evaluate(path, where="customer_id % 2 = 0").total == 1200


def test_the_interval_of_an_accuracy_counts_keys():
    def width(evaluation):
        low, high = evaluation.confidence_interval
        return high - low

    of_200 = width(oner_sql.cross_validate(customers(0).take(np.arange(0, 2400, 12))))
    validated = oner_sql.cross_validate(customers(0), key="customer_id")
    evaluated = oner_sql.fit(customers(1), key="customer_id").evaluate(customers(0))
    assert [width(validated), width(evaluated)] == pytest.approx([of_200, of_200], rel=0.1)


def test_a_key_of_text_is_suggested_although_it_decides_the_target_only_in_part():
    rng = np.random.default_rng(0)
    customer = np.arange(2400) // 12
    y = rng.normal(size=200)[customer] + rng.normal(size=2400) > 0
    table = pa.table({"customer_id": [f"C{each:04}" for each in customer], "y": y})
    assert re.search("--key.*may be customer_id", words(oner_sql.fit(table, objective="rate")))


@pytest.mark.parametrize("objective", ["accuracy", "rate"])
def test_a_holdout_of_one_class_gives_no_verdict(objective):
    x = np.random.default_rng(0).random(1000)
    table = pa.table({"x": x, "y": x > 0.6})
    assert oner_sql.fit(table, objective=objective, holdout_where="x > 0.9").beats_baseline


@pytest.mark.parametrize("options", [{}, {"depth": 3}, {"objective": "rate"}], ids=str)
def test_without_a_key_repeated_customers_are_no_finding_and_the_key_is_suggested(options):
    model = oner_sql.fit(customers(0), holdout=0.3, **options)
    assert not model.beats_baseline
    assert re.search("--key.*may be customer_id", words(model))


def test_rank_suggests_the_key_and_calls_no_column_of_random_customers_real():
    ranking = oner_sql.rank(customers(0))
    assert not any(each.beyond_chance or each.leak for each in ranking)
    assert "--key" in words(ranking)


def eras(later_slope, rows=1500):
    """The first two thirds of the rows follow x, and the rest follow it with another slope."""
    rng = np.random.default_rng(0)
    x, is_late = rng.normal(size=rows), np.arange(rows) % 3 == 0
    y = rng.random(rows) < 1 / (1 + np.exp(-x * np.where(is_late, later_slope, 2)))
    return pa.table({"x": x, "late": is_late, "y": y * 1.0})


@pytest.mark.parametrize("objective", ["accuracy", "rate", "mean"])
@pytest.mark.parametrize(("later_slope", "holds"), [(2, True), (0, False), (-2, False)])
def test_a_holdout_that_does_not_bear_a_claim_out_withdraws_it(
    objective, later_slope, holds, tmp_path
):
    options = {"objective": objective, "features": ["x"], "holdout_where": "late"}
    oner_sql.fit(eras(later_slope), **options).save(tmp_path / "model.json")
    model = oner_sql.load(tmp_path / "model.json")
    assert model.beats_baseline == model.to_dict()["beats_baseline"] == holds
    assert ("x predicts" in words(model)) == holds
    assert ("does not bear out" in words(model)) != holds


def test_a_holdout_that_falls_with_depth_is_said():
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 3000)) < 0.5
    is_late = np.arange(3000) % 3 == 0
    y = rng.random(3000) < 0.3 + 0.3 * a + np.where(is_late, -0.2, 0.2) * (b - 0.5)
    options = {"objective": "rate", "depth": 3, "features": ["a", "b"]}
    table = pa.table({"a": a, "b": b, "late": is_late, "y": y})
    falling = oner_sql.fit(table, holdout_where="late", **options)
    assert re.search(r"AUC falls from 0\.\d+ at depth 1 .* Try --depth 1", words(falling))
    assert "falls" not in words(oner_sql.fit(table, where="not late", holdout=0.3, **options))


@pytest.mark.parametrize("options", [{}, {"depth": 2}, {"objective": "rate"}], ids=str)
def test_labels_that_training_never_met_are_named(options):
    x, y = [1, 2, 3, 7, 8, 9] * 5, list("aaabbb") * 5
    model = oner_sql.fit(pa.table({"x": x, "y": y}), **options)
    later = pa.table({"x": x, "y": [f"{label}." for label in y]})
    for result in (model.evaluate(later), model.audit(later)):
        assert re.search(r"never met.*'a\.', 'b\.'", words(result))


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (pa.timestamp("us"), {}),
        (pa.timestamp("us", "UTC"), {"depth": 3}),
        (pa.date32(), {"objective": "rate"}),
    ],
    ids=str,
)
def test_a_time_that_wins_comes_with_a_warning_and_the_way_out(kind, options):
    times = pa.array([datetime(2024, 1, 1) + timedelta(days=i) for i in range(600)]).cast(kind)
    y = np.random.default_rng(0).random(600) < np.repeat([0.2, 0.8], 300)
    model = oner_sql.fit(pa.table({"at": times, "y": y.astype(int)}), **options)
    assert re.search("falls in its last interval.*--holdout-where", words(model))


@pytest.mark.parametrize(
    ("twins", "shown"),
    [
        (("Yes", "yes"), "'Yes' and 'yes'"),
        (("yes", "yes "), "'yes' and 'yes '"),
        (("cafe\u0301", "caf\u00e9"), "u0301' and 'café'"),
    ],
)
def test_lookalike_levels_and_classes_stay_apart_and_are_named(twins, shown):
    table = pa.table({"x": [*twins, "no"] * 20, "y": [*twins, "no"] * 20})
    model = oner_sql.fit(table)
    assert (len(model.rules), len(model.classes)) == (3, 3)
    for result in (model, oner_sql.cross_validate(table), oner_sql.rank(table)):
        assert f"{shown} of x differ only" in words(result)
        assert f"{shown} of y differ only" in words(result)


def test_a_code_that_decides_the_target_is_no_sign_of_repeated_rows():
    rng = np.random.default_rng(0)
    code = rng.integers(0, 60, 3000) * 7
    table = pa.table({"code": code, **numbers(rng, 3000, 2), "y": rng.integers(0, 2, 420)[code]})
    assert oner_sql.fit(table).beats_baseline
    assert "Repeated" not in words(oner_sql.cross_validate(table, folds=3))
