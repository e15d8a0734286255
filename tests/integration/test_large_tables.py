"""Above the size at which values are counted one by one: cells, holdouts and memory."""

import tracemalloc

import numpy as np
import pyarrow as pa
import pytest

import oner_sql
from tests.support import tables


def outliers(rng, sign=1):
    x = rng.random(50_000)
    return np.concatenate([x, sign * np.logspace(7, 280, 40)]), np.append(x > 0.6, [True] * 40)


def clusters(rng, centres, width):
    offset = rng.random(120_000)
    return rng.choice(centres, len(offset)) + width * offset, offset > 0.6


SPREADS = {
    "outliers": outliers,
    "outliers below": lambda rng: outliers(rng, sign=-1),
    "tight clusters": lambda rng: clusters(rng, np.arange(60) * 1e6, 1e-2),
    "clusters ever further apart": lambda rng: clusters(rng, 1.5 ** np.arange(5, 65), 0.5),
}


@pytest.mark.parametrize("name", SPREADS)
def test_cells_lose_next_to_nothing_however_the_values_are_spread(name):
    x, y = SPREADS[name](np.random.default_rng(0))
    table = pa.table({"x": x, "y": y})
    exact = oner_sql.fit(table, exact=True).accuracy
    assert exact > 0.999
    assert oner_sql.fit(table).accuracy >= exact - 0.0005


@pytest.mark.parametrize(
    ("kind", "options"),
    [(float, {}), (int, {}), (str, {}), (float, {"objective": "rate", "depth": 2})],
    ids=str,
)
def test_a_holdout_does_not_depend_on_the_order_of_the_rows(kind, options):
    rng = np.random.default_rng(0)
    x = np.where(rng.random(45_000) < 0.5, 0, rng.random(45_000))
    z = rng.integers(0, 900 if kind is str else 10**9, 45_000).astype(kind)
    table = pa.table({"x": x, "z": z, "y": rng.random(45_000) < np.where(x > 0.4, 0.8, 0.2)})
    up, down = (
        oner_sql.fit(table.sort_by([("x", order)]), holdout=0.3, **options)
        for order in ("ascending", "descending")
    )
    assert up == down
    assert up.holdout.total == pytest.approx(13_500, rel=0.03)


def peak_megabytes(rows, columns):
    rng = np.random.default_rng(0)
    features = {f"x{i}": rng.normal(size=rows) for i in range(columns)}
    table = pa.table({**features, "y": rng.integers(0, 100, rows).astype(str)})
    tracemalloc.start()
    try:
        assert oner_sql.cross_validate(table, folds=3).total == rows
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def test_with_many_classes_memory_does_not_grow_by_a_dense_table_for_each_column():
    """Counts by value, class and fold would take 48 MB for each."""
    assert peak_megabytes(20_000, 4) < peak_megabytes(20_000, 1) + 48


def spread(shape, rng, rows):
    normal = rng.normal(size=rows)
    return {
        "normal": normal,
        "offset": 1e15 + np.round(normal * 1e4),
        "log-normal": np.exp(4 * normal),
        "left skew": -np.exp(4 * normal),
        "heavy tails": rng.standard_cauchy(rows),
        "sentinels": np.where(
            rng.random(rows) < 0.1, rng.choice([-999, 1e300, -np.inf], rows), normal
        ),
        "mostly zero": np.where(rng.random(rows) < 0.8, 0, normal),
        "clumps": rng.integers(0, 40, rows) * 1000 + normal / 1000,
        "big integers": 2**62 + np.round(np.exp(3 * normal) * 100).astype(np.int64),
    }[shape]


SHAPES = (
    "normal",
    "offset",
    "log-normal",
    "left skew",
    "heavy tails",
    "sentinels",
    "mostly zero",
    "clumps",
    "big integers",
)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("rows", "noise", "intervals"), [(25_000, 0.3, 4), (150_000, 0.1, 12), (60_000, 0, 40)]
)
def test_cells_lose_next_to_nothing_against_exact_values(shape, rows, noise, intervals):
    rng = np.random.default_rng(rows)
    x = spread(shape, rng, rows)
    y = np.searchsorted(np.sort(rng.choice(x, intervals - 1)), x) % 3
    table = pa.table({"x": x, "y": np.where(rng.random(rows) < noise, rng.integers(0, 3, rows), y)})
    model = oner_sql.fit(table)
    assert model.accuracy >= oner_sql.fit(table, exact=True).accuracy - 0.0005
    assert model.evaluate(table) == model.training


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("method", ["logreg", "infogain", "naive", "length", "content", "clusters"])
def test_rs_methods_on_cells_report_exact_counts_near_the_exact_result(shape, method):
    rng = np.random.default_rng(1)
    x = spread(shape, rng, 40_000)
    y = (np.argsort(np.argsort(x)) / len(x) * 3 + rng.normal(0, 0.4, len(x))).clip(0, 2).astype(int)
    table = pa.table({"x": x, "y": y})
    model = oner_sql.fit(table, method=method)
    assert model.evaluate(table) == model.training
    assert model.accuracy >= oner_sql.fit(table, method=method, exact=True).accuracy - 0.0005


@pytest.mark.parametrize(
    "options",
    [
        {"holdout": 0.3},
        {"method": "clusters"},
        {"weight": "share", "objective": "rate", "depth": 2},
    ],
    ids=str,
)
def test_row_order_and_threads_do_not_matter(options):
    table = pa.table(tables.every_kind(30_000))
    table = table.add_column(0, "share", pa.array(np.random.default_rng(0).random(30_000)))
    one, other = (
        oner_sql.fit(table, threads=1, **options),
        oner_sql.fit(table.sort_by("amount"), threads=4, **options),
    )
    assert [(e.feature, e.cuts, e.correct) for e in one.ranking] == [
        (e.feature, e.cuts, e.correct) for e in other.ranking
    ]
    assert [rule.counts for rule in one.rules] == [rule.counts for rule in other.rules]
