"""On awkward generated tables, models equal a naive oracle's and deploy as they were learned."""

import random
from collections import Counter
from datetime import date
from functools import cache
from itertools import pairwise

import duckdb
import numpy as np
import pyarrow as pa
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import oner_sql
from oner_sql.splitting import methods
from tests import oracle
from tests.support.checks import assert_deploys, with_settings
from tests.support.warehouses import DuckDB

TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=4)
VALUES = {
    "double": st.floats() | st.sampled_from([0.1, 0.3, 1e308, -1e308, 5e-324, -0.0]),
    "float": st.floats(width=32),
    "bigint": st.integers(-(2**63), 2**63 - 1) | st.integers(-3, 3),
    "decimal": st.decimals(-1000, 1000, places=18),
    "date": st.dates(),
    "timestamp": st.datetimes(),
    "text": TEXT,
    "bool": st.booleans(),
}
LEVELS = ("text", "bool")
METHODS = list(methods.METHODS)
duck = cache(DuckDB)


@st.composite
def awkward_tables(draw):
    """Few distinct values and noisy labels, so that ties and near ties are common."""
    rng = random.Random(draw(st.integers(0, 2**32)))
    rows = draw(st.integers(2, 49))
    types = {
        f"c{i}": kind
        for i, kind in enumerate(
            draw(st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=3))
        )
    }
    columns = {}
    for name, kind in types.items():
        pool = draw(st.lists(VALUES[kind] | st.none(), min_size=2, max_size=10))
        columns[name] = rng.choices(pool, k=rows)
    classes = draw(st.lists(TEXT | st.none(), min_size=2, max_size=4, unique=True))
    usual = {str(value): rng.choice(classes) for value in columns["c0"]}
    labels = [usual[str(v)] if rng.random() < 0.8 else rng.choice(classes) for v in columns["c0"]]
    assume(len(set(labels) - {None}) > 1)
    return columns, types, labels


def fitted(table, **options):
    columns, types, labels = table
    source = duck().load({**columns, "y": labels}, {**types, "y": "text"})
    model = oner_sql.fit(source, db=duck().db, **options)
    assert_deploys(model, duck(), source)
    return model


@settings(max_examples=120)
@given(awkward_tables())
def test_the_default_method_equals_the_oracle(table):
    columns, types, labels = table
    ordered = [name for name, kind in types.items() if kind not in LEVELS]
    oracle.assert_same(fitted(table), oracle.fit(columns, labels, ordered))


@settings(max_examples=100)
@given(awkward_tables(), st.sampled_from(METHODS), st.sampled_from(["majority", "null"]))
def test_every_method_deploys_and_survives_saving(tmp_path_factory, table, method, unseen):
    model, path = (
        fitted(table, unseen=unseen, **with_settings(method, min_bucket=2)),
        tmp_path_factory.getbasetemp() / "m.json",
    )
    model.save(path)
    assert oner_sql.load(path) == model


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(0, 30), st.sampled_from("abc")), min_size=5), st.integers(1, 6)
)
def test_holte_equals_a_walk_through_the_values(rows, bucket):
    x, y = zip(*rows, strict=True)
    assume(len(set(x)) > 1 and len(set(y)) > 1)
    model = oner_sql.fit(pa.table({"x": x, "y": y}), method="holte", min_bucket=bucket)
    assert [+Counter(rule.counts) for rule in model.rules] == oracle.holte(x, y, bucket)


def test_the_oracle_itself_finds_the_best_of_all_cuttings():
    rng = random.Random(0)
    for _ in range(50):
        groups = [rng.choices("abc", k=rng.randint(1, 4)) for _ in range(7)]

        def score(mask, groups=groups):
            ends = [0, *(i + 1 for i in range(6) if mask >> i & 1), 7]
            runs = ([y for g in groups[a:b] for y in g] for a, b in pairwise(ends))
            return sum(map(oracle.right, runs)) - 1.25 * mask.bit_count()

        assert oracle.best_intervals(groups, 1.25)[0] == max(map(score, range(64)))


def test_a_column_of_few_values_is_learned_exactly_however_they_are_spaced():
    rng = np.random.default_rng(2)
    x = rng.choice(np.repeat(rng.normal(size=450), 2) + np.tile([0, 1e-9], 450), 50_000)
    table = pa.table({"x": x, "y": x + rng.normal(size=len(x)) > 0})
    assert oner_sql.fit(table) == oner_sql.fit(table, exact=True)


def test_names_that_begin_late_in_a_table_stay_in_the_engine():
    names = ["same"] * 30_000 + [f"name {i}" for i in range(170_000)]
    table = pa.table({"name": names, "flag": [True, False] * 100_000, "y": [0, 1] * 100_000})
    model = oner_sql.fit(table)
    assert "more than 1,000 levels" in model.skipped["name"]
    with duckdb.connect() as connection:
        connection.register("people", table)
        oner_sql.fit("people", db=connection, trace=(sent := []).append)
        counts = [connection.sql(sql).fetchall() for sql in sent if "GROUP BY" in sql]
    assert 0 < max(map(len, counts)) < 85_000
    assert model.accuracy == 1


def test_hundreds_of_classes_each_get_their_interval():
    model = oner_sql.fit(
        pa.table({"x": range(3000), "y": [f"class {i // 10}" for i in range(3000)]})
    )
    assert (len(model.rules), model.accuracy) == (300, 1)


def test_infinite_dates_are_ordered():
    warehouse = duck()
    warehouse.run(
        "CREATE TABLE open_ended AS SELECT CAST(d AS DATE) AS d, CAST(d AS TIMESTAMP) AS t, y FROM "
        "(VALUES ('2024-01-01', 'a'), ('infinity', 'b'), ('-infinity', 'c')) AS v (d, y), range(3)"
    )
    for feature in "dt":
        model = oner_sql.fit("open_ended", db=warehouse.db, features=[feature])
        assert model.accuracy == 1
        assert all(isinstance(cut, date) for cut in model.cuts)
        assert_deploys(model, warehouse, "open_ended")


def test_nanoseconds_score_as_they_were_counted():
    times = np.array([0, 400, 900, 1000, 1400, 1900, 2100] * 3, dtype="datetime64[ns]")
    table = pa.table({"x": times, "y": list("aaaabbb") * 3})
    for method in ("optimal", "infogain"):
        model = oner_sql.fit(table, method=method)
        assert model.evaluate(table) == model.training
        assert model.accuracy == 1
