"""Counts, keys and a target's zeros: every engine finds what DuckDB does."""

import numpy as np
import pyarrow as pa
import pytest

import oner_sql


def orders():
    """Small and vast counts, 30 customers, and an amount that is zero unless it was paid."""
    rng = np.random.default_rng(0)
    customer = rng.integers(0, 30, 120)
    is_paid = rng.random(120) < np.where(customer < 12, 0.9, 0.1)
    return {
        "customer": [None if each == 29 else f"c{each}" for each in customer],
        "age": (20 + customer).tolist(),
        "receipt": [1 if each else None for each in is_paid],
        "n": np.append(rng.integers(0, 40, 119), 5 * 10**9).tolist(),
        "w": rng.choice([0.5, 2.0], 120).tolist(),
        "amount": np.where(is_paid, rng.lognormal(3, 1, 120).round(2), 0.0).tolist(),
        "y": np.where(is_paid, "yes", "no").tolist(),
    }


def test_counts_are_divided_among_folds_and_audited_alike(warehouse):
    source, options = warehouse.load(orders()), {"features": ["age"], "count": "n", "holdout": 0.3}
    model = oner_sql.fit(source, **options, **warehouse.access)
    assert model == oner_sql.fit(pa.table(orders()), **options)
    assert model.total + model.holdout.total == sum(orders()["n"])
    audited = warehouse.run(model.audit_sql(source, dialect=warehouse.dialect))
    assert sum(int(row[3]) for row in audited) == sum(orders()["n"])


def test_keys_and_zeros_are_counted_alike(warehouse):
    columns = {**orders(), "n": [1, 2, 3] * 40}
    options = {"features": ["age", "receipt"], "key": "customer", "count": "n", "weight": "w"}
    source = warehouse.load(columns)
    model = oner_sql.fit(source, "amount", objective="mean", **options, **warehouse.access)
    expected = oner_sql.fit(pa.table(columns), "amount", objective="mean", **options)
    assert (model.rules, model.leaks) == (expected.rules, expected.leaks)
    assert list(model.leaks) == ["receipt"]
    assert model.predictor.design_effect == pytest.approx(expected.predictor.design_effect)
    assert model.predictor.design_effect > 2


@pytest.mark.parametrize(("target", "objective"), [("y", "rate"), ("amount", "mean")])
def test_models_are_compared_on_keys_alike(warehouse, target, objective):
    table, options = pa.table(orders()), {"key": "customer", "objective": objective}
    old, new = (oner_sql.fit(table, target, features=[name], **options) for name in ("w", "age"))
    result = oner_sql.compare(old, new, warehouse.load(orders()), **warehouse.access)
    assert result.by_chance == pytest.approx(oner_sql.compare(old, new, table).by_chance)
    assert result.new.rows_per_observation > 1
