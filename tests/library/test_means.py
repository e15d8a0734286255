"""No rule for a mean rests on a few rows, and what really differs still gets its rule."""

import numpy as np
import pyarrow as pa
import pytest

import oner_sql
from tests.support.noise import numbers


def skewed(rng, rows):
    columns = numbers(rng, rows, 3)
    return pa.table({**columns, "y": np.exp(0.5 * columns["x0"] + rng.normal(size=rows))})


@pytest.mark.parametrize("seed", range(3))
def test_a_tree_on_skewed_amounts_does_on_new_rows_what_it_did_in_training(seed):
    rng = np.random.default_rng(seed)
    model = oner_sql.fit(skewed(rng, 5000), objective="mean", depth=3)
    assert min(rule.rows for rule in model.rules) >= 30
    assert model.training.r2 == pytest.approx(0.11, abs=0.04)
    assert model.evaluate(skewed(rng, 50_000)).r2 == pytest.approx(0.11, abs=0.03)


def prices():
    """The row with the vast price is the only one with the highest x1, a level and a gap."""
    rng = np.random.default_rng(0)
    columns = numbers(rng, 2000, 3)
    price = 100 + 20 * columns["x0"] + rng.normal(0, 10, 2000)
    level = rng.choice(["a", "b", "c"], 2000)
    price[0], columns["x1"][0], columns["x2"][0], level[0] = 2e7, 9, np.nan, "z"
    return pa.table({**columns, "level": level, "price": price})


@pytest.mark.parametrize("options", [{}, {"depth": 3}, {"min_share": 0.02}], ids=str)
def test_one_vast_price_gets_no_rule_and_is_pointed_out(options):
    model = oner_sql.fit(prices(), objective="mean", **options)
    assert max(rule.mean for rule in model.rules) < 25_000
    assert (model.beats_baseline, model.leaks) == (False, {})
    assert "One row holds 99.0% of the total of price" in str(model)


def test_one_vast_price_lifts_no_column_in_rank():
    ranking = oner_sql.rank(prices())
    assert all(each.r2 < 0.01 and not each.beyond_chance for each in ranking)
    assert "One row holds" in str(ranking)
    assert "One row" not in str(oner_sql.rank(prices(), where="price < 1000"))


def test_a_code_that_stands_for_no_amount_is_pointed_out():
    rng = np.random.default_rng(0)
    y = np.where(np.arange(3000) < 6, 99_999, rng.normal(100, 10, 3000))
    model = oner_sql.fit(pa.table({"x": rng.random(3000), "y": y}), objective="mean")
    assert "and any like it can hide" in str(model)


def test_a_min_share_of_zero_lets_one_row_make_a_rule():
    model = oner_sql.fit(prices(), objective="mean", min_share=0)
    assert (1, 2e7) in [(rule.rows, rule.mean) for rule in model.rules]


@pytest.mark.parametrize("shape", ["interval", "one level of 200"])
def test_400_of_200_000_rows_that_really_differ_get_their_rule(shape):
    rng = np.random.default_rng(0)
    differs = np.arange(200_000) < 400
    column = rng.random(200_000) + differs
    if shape != "interval":
        column = pa.array(np.where(differs, -1, rng.integers(0, 200, 200_000)))
    y = rng.lognormal(size=200_000) * np.where(differs, 3, 1)
    categorical = [] if shape == "interval" else ["x"]
    model = oner_sql.fit(pa.table({"x": column, "y": y}), objective="mean", categorical=categorical)
    assert min(rule.rows for rule in model.rules) == pytest.approx(400, abs=10)
    assert (len(model.rules), model.beats_baseline) == (2, True)


@pytest.mark.parametrize("rows", [12, 29])
def test_a_few_dozen_rows_that_are_all_far_apart_get_their_rule(rows):
    rng = np.random.default_rng(0)
    differs = np.arange(5000) < rows
    plan = np.where(differs, "enterprise", rng.choice(["a", "b", "c"], 5000))
    table = pa.table({"plan": plan, "y": rng.lognormal(3, 0.4, 5000) * np.where(differs, 50, 1)})
    model = oner_sql.fit(table, objective="mean")
    assert (min(rule.rows for rule in model.rules), model.beats_baseline) == (rows, True)
    assert oner_sql.rank(table)[0].r2 == pytest.approx(model.training.r2, abs=0.01)


@pytest.mark.parametrize("rows", [24, 39])
def test_a_small_table_with_a_strong_effect_gets_its_finding(rows):
    rng = np.random.default_rng(0)
    columns = {name: rng.random(rows) for name in "xuv"}
    y = 30 * columns["x"] + rng.normal(0, 0.5, rows)
    model = oner_sql.fit(pa.table({**columns, "y": y}), objective="mean")
    assert (model.feature, model.beats_baseline) == ("x", True)
    assert model.training.r2 > 0.95
