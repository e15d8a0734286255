"""The headline table inside each engine, beside that engine's own bare scan."""

import warnings
from contextlib import contextmanager
from functools import partial

import pandas as pd
import pyarrow.parquet as pq

import oner_sql
from benchmarks import peers, tables
from benchmarks.measure import race, scan_sql, show
from tests.support import warehouses

ENGINES = ("duckdb", "sqlite", "postgres", "mysql", "mariadb", "clickhouse", "spark", "trino")
# Where people would otherwise pull the table into pandas.
ROW_STORES = ("sqlite", "postgres", "mysql", "mariadb")


def _pull_and_learn(warehouse, source):
    with warnings.catch_warnings(action="ignore"):  # pandas prefers SQLAlchemy, which is slower
        peers.learn("lightgbm", pd.read_sql(f"SELECT * FROM {source}", warehouse.db))


@contextmanager
def loaded(name, columns):
    """A running engine, and the name of the headline table in it."""
    warehouse = warehouses.by_name(name)(tuned_for_tests=False)
    with warehouse.resources:
        source = warehouse.load(columns, {column: "int" for column in columns if column[0] == "n"})
        if name == "postgres":
            warehouse.run(f"VACUUM ANALYZE {source}")
        yield warehouse, source


def measured(name, path, columns):
    with loaded(name, columns) as (warehouse, source):
        statements, db = [], warehouse.url if name == "sqlite" else warehouse.db
        model = oner_sql.fit(source, db=db, trace=statements.append)
        if model != oner_sql.fit(path):
            raise RuntimeError(f"{name} learned another model than DuckDB")
        jobs = {
            "scan": partial(warehouse.run, scan_sql(path, source)),
            "fit": partial(oner_sql.fit, source, db=db),
            "evaluate": partial(model.evaluate, source, db=db),
        }
        if name in ROW_STORES:
            jobs["pull"] = partial(_pull_and_learn, warehouse, source)
        times = race(jobs, repeats=2)
    fit, pull = times["fit"], times.get("pull")
    return [
        name,
        times["scan"],
        fit,
        fit / times["scan"],
        len(statements),
        times["evaluate"],
        pull,
        pull and pull / fit,
    ]


def engines(names=ENGINES):
    path = tables.headline(1_000_000)
    columns = pq.read_table(path).to_pydict()
    headers = [
        "Engine",
        "Bare scan (s)",
        "Fit (s)",
        "Scans",
        "Statements",
        "Evaluate (s)",
        "read_sql and LightGBM (s)",
        "Times ours",
    ]
    show("Engines, 1M rows", headers, [measured(name, path, columns) for name in names])
