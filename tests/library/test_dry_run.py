"""Where each read of a column is billed, a dry run says how many there will be."""

import json
from collections import Counter
from dataclasses import replace

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import oner_sql
from oner_sql.api import plan_fit
from oner_sql.engines import duck

ROWS = 120_000


@pytest.fixture(autouse=True)
def billed_by_bytes(monkeypatch):
    """DuckDB, sent the statements that a cloud warehouse gets."""
    habits = {"shape": "stacked", "bills_by_bytes": True, "approx_distinct": "COUNT(DISTINCT {x})"}
    monkeypatch.setattr(duck, "DUCKDB", replace(duck.DUCKDB, **habits))


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    rng = np.random.default_rng(0)
    items = rng.integers(1, 30, ROWS)
    columns = {
        "order_id": rng.permutation(ROWS),
        "items": items,
        "region": rng.choice(["north", "south", "west"], ROWS),
        "hour": rng.integers(0, 24, ROWS),
        "total": rng.normal(10 * items, 40),
        "late": rng.random(ROWS) < items / 40,
    }
    pq.write_table(pa.table(columns), path := tmp_path_factory.mktemp("orders") / "orders.parquet")
    return path


@pytest.mark.parametrize(
    ("options", "at_most_thrice"),
    [
        ({}, "late"),
        ({"target": "total"}, "total"),
        ({"target": "total", "objective": "mean"}, "total"),
        ({"holdout": 0.2}, "total"),
        ({"holdout": 0.2, "exclude": "total"}, "order_id"),
        ({"holdout": 0.2, "key": "order_id"}, "order_id"),
        ({"depth": 3}, None),
    ],
    ids=str,
)
def test_no_column_is_read_more_often_than_was_said(orders, command, options, at_most_thrice):
    flags = [part for name, value in options.items() for part in (f"--{name}", value)]
    said = json.loads(command("fit", orders, "--dry-run", "--json", *flags)[1])["reads"]
    oner_sql.fit(orders, trace=(sent := []).append, **options)
    reads = Counter(name for sql in sent for name in said if f't."{name}"' in sql)
    assert reads.keys() == said.keys()
    assert reads <= Counter(said)
    assert reads[at_most_thrice] <= 3


@pytest.mark.parametrize("target", ["late", "total"])
@pytest.mark.parametrize("is_borrowed", [False, True])
def test_a_scorecard_reads_no_column_more_often_than_was_said(orders, target, is_borrowed):
    options = {"scorecard": True, "holdout": 0.2}
    source = f"SELECT * FROM '{orders}'" if is_borrowed else orders
    options["db"] = duckdb.connect() if is_borrowed else None
    said = plan_fit(source, target, **options).reads
    oner_sql.fit(source, target, trace=(sent := []).append, **options)
    reads = Counter(name for sql in sent for name in said if f't."{name}"' in sql)
    assert reads.keys() == said.keys()
    assert reads <= Counter(said)


@pytest.mark.parametrize(
    "flags",
    ["", "--target total", "--target total --objective mean", "--target total --cuts total=100"],
)
def test_the_statements_shown_are_those_that_are_sent(orders, command, flags):
    shown = json.loads(command("fit", orders, "--dry-run", "--json", *flags.split())[1])
    sent = command("fit", orders, "--show-sql", *flags.split())[2]
    assert [sql in sent for sql in shown["statements"]] == [True, True]
