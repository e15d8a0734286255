"""Screening changes the time and the losers' figures, never the rules."""

import numpy as np
import pyarrow as pa
import pytest

import oner_sql

ROWS = 120_000


def noise(rng, columns=4):
    return {f"noise{i}": rng.normal(size=ROWS) for i in range(columns)}


def sorted_storage(rng):
    """In the first rows, a decoy is perfect."""
    x = np.sort(rng.normal(size=ROWS))
    y = (x > 0) ^ (rng.random(ROWS) < 0.2)
    decoy = np.where(np.arange(ROWS) < ROWS // 4, y, rng.random(ROWS) < 0.5)
    return {"decoy": decoy, "x": x, "y": y}, {}


def clustered_storage(rng):
    """Each block of rows has one class, and one value of every column."""
    y = rng.random(60) < 0.5
    columns = {f"x{i}": rng.normal(y * i / 2).repeat(ROWS // 60) for i in range(4)}
    return {**columns, "y": y.repeat(ROWS // 60)}, {}


def near_ties(rng):
    y = rng.random(ROWS) < 0.5
    wrong = (rng.permutation(ROWS) < 36_000 - i for i in range(5))
    return {**{f"x{i}": y ^ each for i, each in enumerate(wrong)}, "y": y}, {}


def rare_class(rng):
    x = rng.random(ROWS)
    y = (x > 0.99) & (rng.random(ROWS) < 0.02)
    return {"x": x, "y": y}, {"class_weight": "balanced"}


def heavy_rows(rng):
    """Forty rows hold most of the weight, and only they follow x."""
    y, heavy = rng.random(ROWS) < 0.5, rng.permutation(ROWS) < 40
    x = np.where(heavy, y, rng.random(ROWS) < 0.5)
    decoy = np.where(heavy, rng.random(ROWS) < 0.5, y ^ (rng.random(ROWS) < 0.1))
    return {"decoy": decoy, "x": x, "w": np.where(heavy, 1e5, 1.0), "y": y}, {"weight": "w"}


def small_pocket(rng):
    """What a column is worth lies in a few hundred rows."""
    x = rng.lognormal(0, 2, ROWS)
    return {"x": x, "y": (x > 250) | (rng.random(ROWS) < 0.1)}, {}


MISLEADING = [sorted_storage, clustered_storage, near_ties, rare_class, heavy_rows, small_pocket]


@pytest.mark.parametrize("build", MISLEADING)
@pytest.mark.parametrize("more", [{}, {"objective": "rate", "depth": 2}], ids=str)
def test_tables_built_to_mislead_a_sample(build, more):
    rng = np.random.default_rng(0)
    columns, options = build(rng)
    table = pa.table({**noise(rng, 2), **columns})
    model, full = (oner_sql.fit(table, screen=each, **options, **more) for each in (True, False))
    assert model.rules == full.rules
    assert not model.ranking[0].estimated


def test_a_few_huge_amounts_decide_a_mean():
    rng = np.random.default_rng(1)
    is_huge, decoy = rng.permutation(ROWS) < 12, rng.normal(size=ROWS)
    columns = {"decoy": decoy, "x": is_huge | (rng.random(ROWS) < 1e-4), "y": decoy + 1e5 * is_huge}
    table = pa.table({**noise(rng), **columns})
    assert oner_sql.fit(table, objective="mean", min_share=0).feature == "x"


@pytest.fixture(scope="module")
def one_strong_column():
    rng = np.random.default_rng(2)
    y = rng.random(ROWS) < 0.4
    ticket = pa.array(rng.random(ROWS), mask=~(y & (rng.random(ROWS) < 0.1)))
    return pa.table({**noise(rng), "ticket": ticket, "x": rng.normal(2 * y), "y": y})


def test_losers_are_estimates_and_leaks_are_still_flagged(one_strong_column):
    model, full = (oner_sql.fit(one_strong_column, screen=each) for each in (True, False))
    assert {e.feature for e in model.ranking if e.estimated} == {f"noise{i}" for i in range(4)}
    assert not any(entry.estimated for entry in full.ranking)
    assert list(model.leaks) == ["ticket"]
    assert model.leaks == full.leaks
    assert {e.feature: e.accuracy for e in model.ranking} == pytest.approx(
        {e.feature: e.accuracy for e in full.ranking}, abs=0.04
    )
    assert "estimate" in str(model)


def test_repeated_rows_are_noticed_although_their_column_cannot_win():
    rng = np.random.default_rng(0)
    customer = np.arange(ROWS) % 1000
    y = (rng.random(1000) < 0.4)[customer]
    columns = {"income": 3 * customer, "flag": y ^ (rng.random(ROWS) < 0.1), "y": y}
    table = pa.table({**noise(rng), **columns})
    model, full = (oner_sql.fit(table, objective="rate", screen=each) for each in (True, False))
    assert any(entry.estimated for entry in model.ranking)
    assert model.learned.tree == full.learned.tree
    assert "Repeated rows" in str(model)


def test_folds_and_holdouts_are_screened_too(one_strong_column):
    model, full = (oner_sql.fit(one_strong_column, holdout=0.3, screen=s) for s in (True, False))
    assert any(entry.estimated for entry in model.ranking)
    assert (model.rules, model.holdout) == (full.rules, full.holdout)
    result, full = (
        oner_sql.cross_validate(one_strong_column, folds=3, screen=s) for s in (True, False)
    )
    assert result.folds == full.folds
