"""With the other columns fixed, a monotonic model's prediction moves only one way."""

from itertools import product

import numpy as np
import pyarrow as pa
import pytest

import oner_sql

# Each column's values. The last of x and of kind are ones that training never meets.
GRID = {"x": [*range(10), 99], "z": [*range(10), None], "kind": ["a", "b", "c", None, "new"]}


def changes_along(model, name):
    """The steps in the prediction as one column rises, for all values of the others."""
    rows = pa.table(dict(zip(GRID, zip(*product(*GRID.values()), strict=True), strict=True)))
    predictions = model.predict(rows).reshape([len(values) for values in GRID.values()])
    present = [at for at, value in enumerate(GRID[name]) if value is not None]
    axis = list(GRID).index(name)
    return np.diff(predictions.take(present, axis), axis=axis)


def unruly(seed):
    """A target that rises and falls along both numbers, and differently for each kind."""
    rng = np.random.default_rng(seed)
    x, z = rng.integers(0, 10, (2, 3000))
    kind = rng.integers(0, 3, 3000)
    bumps = rng.random((3, 3, 3))[x // 4, z // 4, kind]
    falls = (kind == 0) & (x > 6)
    y = rng.random(3000) < 0.03 * (x + z) + 0.1 * kind + 0.25 * bumps - 0.3 * falls
    z = pa.array(z, mask=rng.random(3000) < 0.1)
    return pa.table({"x": x, "z": z, "kind": np.take(["a", "b", "c"], kind), "y": y * 1.0})


OPTIONS = [
    {"objective": "rate", "depth": 2},
    {"objective": "rate", "depth": 4, "max_rules": 30},
    {"objective": "mean", "depth": 3, "max_rules": 16},
    {"objective": "rate", "depth": 2, "per": "kind"},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("seed", range(2))
def test_every_column_moves_the_whole_tree_one_way(seed, options):
    model = oner_sql.fit(unruly(seed), monotonic=True, **options)
    assert len(model.rules) > 2
    for name in ("x", "z"):
        changes = changes_along(model, name)
        assert (changes >= 0).all() or (changes <= 0).all()


@pytest.mark.parametrize("options", OPTIONS[1:], ids=str)
def test_a_given_direction_holds_beside_free_columns(options):
    assert (changes_along(oner_sql.fit(unruly(2), **options), "x") < 0).any()
    changes = changes_along(oner_sql.fit(unruly(2), monotonic={"x": "up"}, **options), "x")
    assert changes.min() == 0 < changes.max()


def test_a_valley_is_not_rebuilt_from_two_monotonic_splits():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 5, 5000)
    table = pa.table({"x": x, "y": rng.random(5000) < np.take([0.9, 0.5, 0.1, 0.5, 0.95], x)})
    model = oner_sql.fit(table, objective="rate", monotonic=True, depth=2)
    rates = model.predict(pa.table({"x": range(5)})).tolist()
    assert rates in (sorted(rates), sorted(rates, reverse=True))
    assert len(set(rates)) > 1


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_strong_flag_keeps_its_effect_where_the_truth_is_monotonic(seed):
    rng = np.random.default_rng(seed)
    x, flag = rng.normal(size=10_000), (rng.random(10_000) < 0.04) * 1
    y = rng.logistic(size=10_000) < 1.2 * x + 4 * flag - 2
    table = pa.table({"x": x, "flag": flag, "y": y})
    model = oner_sql.fit(table, objective="rate", monotonic=True, depth=3)
    assert model.predict(table)[flag == 1].mean() == pytest.approx(y[flag == 1].mean(), abs=0.02)
