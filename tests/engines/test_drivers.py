"""What holds through every driver, and the habits of some."""

import threading
import time
from contextlib import closing
from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pytest

import oner_sql
from oner_sql import OneRError
from tests.support import replay, tables
from tests.support.interrupting import ctrl_c_when, endless, eventually

# Numbers only, as that is all of Redshift's SQL that PostgreSQL can run.
NUMBERS = {"x": [1, 2, 3, 7, 8, 9], "y": [0, 0, 0, 1, 1, 1]}
POSTGRES = ("postgres", "psycopg2", "redshift_connector")
TRANSACTIONAL = (*POSTGRES, "mysql", "mariadb")
NO_SECOND_CONNECTION = pytest.mark.cannot_run_on(
    "duckdb", "clickhouse", "spark", "spark_connect", "zetasql", reason="it has one connection here"
)


def others(warehouse):
    """What the server's other connections are doing, unless they are idle outside a transaction."""
    if warehouse.dialect == "postgres":
        return warehouse.run(
            "SELECT state, query FROM pg_stat_activity WHERE backend_type = 'client backend' "
            "AND pid <> pg_backend_pid() AND state <> 'idle'"
        )
    return warehouse.run(
        "SELECT 'active', info FROM information_schema.processlist "
        "WHERE info IS NOT NULL AND id <> CONNECTION_ID()"
    )


def assert_left_idle(warehouse, connection, source):
    eventually(lambda: not others(warehouse))
    warehouse.run(f"ALTER TABLE {source} ADD {warehouse.fresh_name()} INT")  # no lock is held
    assert oner_sql.fit(source, "y", features=["x"], db=connection).cuts == [5]


def test_every_kind_of_column_gives_the_model_of_a_frame(warehouse):
    columns = tables.every_kind(120)
    source = warehouse.load(columns)
    found = oner_sql.fit(source, **warehouse.access).ranking
    expected = oner_sql.fit(pa.table(columns)).ranking
    assert [(each.feature, each.accuracy) for each in found] == [
        (warehouse.named(each.feature), each.accuracy) for each in expected
    ]


def test_percent_signs_arrive_as_they_were_written(warehouse):
    levels = tables.thrice(["5%", "5%%", "%s", "%(a)s"])
    source = warehouse.load({"x": levels, "y": levels})
    model = oner_sql.fit(source, where="x <> '5%%'", **warehouse.access)
    assert sorted(model.classes) == ["%(a)s", "%s", "5%"]
    model = oner_sql.fit(source, **warehouse.access)
    assert sorted(model.predict(source, **warehouse.access)) == sorted(levels)


@pytest.mark.gap("sqlite", reason="it stores decimals as doubles")
def test_decimals_of_two_sizes_are_not_rounded_to_one(warehouse):
    fine = [Decimal(n).scaleb(-18) + 1 for n in NUMBERS["x"]]
    source = warehouse.load({"fine": fine, "y": NUMBERS["y"]})
    coarse = "NUMERIC" if warehouse.dialect == "bigquery" else "DECIMAL(38, 2)"
    query = f"SELECT CAST(y AS {coarse}) AS coarse, fine, y FROM {source}"
    model = oner_sql.fit(query, **warehouse.access)
    assert [each.accuracy for each in model.ranking] == [1, 1]


@NO_SECOND_CONNECTION
@pytest.mark.parametrize("kind", ["table", "view"])
def test_scores_are_there_after_a_borrowed_connection_closes(warehouse, kind):
    source, scores = warehouse.load(NUMBERS), warehouse.fresh_name()
    with closing(warehouse.connect(autocommit=False)) as connection:
        model = oner_sql.fit(source, db=connection)
        model.score(source, **{kind: scores}, db=connection)
        model.score(source, **{kind: scores}, db=connection, where="x > 8", replace=True)
    assert warehouse.run(f"SELECT * FROM {scores}") == [(9, 1, 1)]


@pytest.mark.engines(*TRANSACTIONAL)
@pytest.mark.parametrize("autocommit", [False, True])
def test_a_connection_is_left_idle_after_success_an_error_and_ctrl_c(warehouse, autocommit):
    source, slow = warehouse.load(NUMBERS), endless(warehouse)
    with closing(warehouse.connect(autocommit)) as connection:
        assert len(oner_sql.fit(source, db=connection).predict(source, db=connection)) == 6
        assert_left_idle(warehouse, connection, source)
        with pytest.raises(OneRError, match=r"statement: [^{]*nonsense"):
            oner_sql.fit(source, db=connection, where="nonsense = 1")
        assert_left_idle(warehouse, connection, source)
        with ctrl_c_when(lambda: any("GROUP BY" in sql for _, sql in others(warehouse))):
            oner_sql.fit(slow, db=connection)
        assert_left_idle(warehouse, connection, source)


@pytest.mark.engines(*POSTGRES)
def test_scores_stay_inside_the_callers_transaction(warehouse):
    source, scores = warehouse.load(NUMBERS), warehouse.fresh_name()
    with closing(warehouse.connect(autocommit=False)) as connection:
        connection.cursor().execute(f"INSERT INTO {source} VALUES (10, 1)")
        model = oner_sql.fit(source, db=connection)
        model.score(source, table=scores, db=connection, replace=True)
        assert model.evaluate(scores, db=connection).total == 7
        connection.rollback()
    assert warehouse.run(f"SELECT COUNT(*), to_regclass('{scores}') FROM {source}") == [(6, None)]


@pytest.mark.cannot_run_on(*TRANSACTIONAL, reason="the test above goes further")
def test_a_connection_works_after_an_error(warehouse):
    source = warehouse.load(NUMBERS)
    with pytest.raises(OneRError, match=r"(?i)nonsense"):
        oner_sql.fit(source, where="nonsense = 1", **warehouse.access)
    assert oner_sql.fit(source, **warehouse.access).cuts == [5]


@pytest.mark.engines("duckdb", "sqlite", "clickhouse", "trino", "snowflake")
def test_a_connection_works_after_ctrl_c(warehouse):
    source, digits = warehouse.load(NUMBERS), warehouse.load({"d": list(range(600))})
    slow = f"SELECT a.d AS x, (a.d + b.d) % 2 AS y FROM {digits} AS a, {digits} AS b"
    counting, holding = threading.Event(), threading.Event()

    def hold_after_the_first_count(sql):
        if counting.is_set():
            holding.set()
            time.sleep(10)
        if "GROUP BY" in sql:
            counting.set()

    # fakesnow cannot cancel a statement, so there Ctrl-C comes between two.
    moment = holding if warehouse.dialect == "snowflake" else counting
    with ctrl_c_when(lambda: moment.wait(10)):
        oner_sql.fit(slow, trace=hold_after_the_first_count, **warehouse.access)
    assert not getattr(warehouse.db, "in_transaction", False)
    assert oner_sql.fit(source, **warehouse.access).cuts == [5]


@pytest.mark.engines("redshift_connector")
def test_redshift_is_known_through_either_driver(warehouse):
    import psycopg2

    source = warehouse.load(NUMBERS)
    address = {"host": "127.0.0.1", "port": warehouse.port, "user": "admin", "dbname": "postgres"}
    for connection in (
        warehouse.connect(),
        psycopg2.connect(**address, sslmode="disable", gssencmode="disable"),
    ):
        with closing(connection), pytest.raises(OneRError, match=r"^Redshift could not"):
            oner_sql.fit(source, where="nonsense = 1", db=connection)


@pytest.mark.engines("clickhouse_connect")
def test_clickhouse_by_url_by_db_api_and_with_a_row_limit(warehouse):
    from clickhouse_connect import dbapi

    source = warehouse.load(NUMBERS)
    model = oner_sql.fit(source, db=warehouse.url)
    with dbapi.connect(host="127.0.0.1", port=warehouse.port, compress=False) as connection:
        assert oner_sql.fit(source, db=connection) == model
    with warehouse.connect(query_limit=2) as client:
        assert len(model.predict(source, db=client)) == 6
        assert client.query_limit == 2


@pytest.mark.engines("clickhouse_connect")
def test_ctrl_c_asks_clickhouse_to_kill_the_query(warehouse):
    source, requests = warehouse.load(NUMBERS), warehouse.server.requests
    model = oner_sql.fit(source, **warehouse.access)
    warehouse.server.hangs_on = "GROUP BY"
    requests.clear()
    with ctrl_c_when(lambda: requests and "GROUP BY" in requests[-1][1]):
        oner_sql.fit(source, **warehouse.access)
    (running, _), (killing, kill) = requests[-2:]
    assert kill == f"KILL QUERY WHERE query_id = '{running['query_id']}' SYNC"
    assert killing["session_id"] != running["session_id"]
    assert oner_sql.fit(source, **warehouse.access) == model


@pytest.mark.engines("spark_connect")
def test_spark_connect_frames_and_ctrl_c(warehouse):
    session, source = warehouse.db, warehouse.load(NUMBERS)
    assert oner_sql.fit(session.table(source)).cuts == [5]
    slow, started = endless(warehouse), threading.Event()
    with ctrl_c_when(lambda: started.is_set() and time.sleep(2) is None):
        oner_sql.fit(slow, db=session, trace=lambda sql: "GROUP BY" in sql and started.set())
    assert session.interruptAll() == []
    assert session.getTags() == set()
    assert oner_sql.fit(source, db=session).cuts == [5]


@pytest.mark.engines("snowflake")
def test_a_snowpark_session_lends_its_connection(warehouse):
    session = type("Session", (), {"__module__": "snowflake.snowpark.session"})()
    session.connection = warehouse.db
    assert oner_sql.fit(warehouse.load(NUMBERS), db=session).cuts == [5]


@pytest.mark.engines("zetasql")
def test_bigquery_by_db_api_and_with_an_array(warehouse):
    from google.cloud.bigquery import dbapi

    connection = dbapi.connect(warehouse.db, prefer_bqstorage_client=False)
    model = oner_sql.fit(f"SELECT [x] AS list, x, y FROM {warehouse.load(NUMBERS)}", db=connection)
    assert (model.cuts, list(model.skipped)) == ([5], ["list"])


@pytest.mark.engines("zetasql")
def test_ctrl_c_cancels_a_bigquery_job(warehouse):
    from tests.support import bigquery

    service = bigquery.Service(lambda sql: None if "GROUP BY" in sql else warehouse.answer(sql))
    source = warehouse.load(NUMBERS)
    with ctrl_c_when(lambda: service.running() and time.sleep(0.3) is None):
        oner_sql.fit(source, db=bigquery.client_of(service))
    assert not service.running()


def replayed(warehouse):
    """Databricks' driver over Spark, or Athena's over Trino."""

    def answer(sql):
        if warehouse.dialect == "spark":
            frame = warehouse.db.sql(sql)
            return frame.dtypes, frame.collect()
        cursor = warehouse.db.cursor().execute(sql)
        rows = cursor.fetchall()
        return [each[:2] for each in cursor.description or ()], rows

    return (replay.Databricks if warehouse.dialect == "spark" else replay.Athena)(answer)


@pytest.mark.engines("spark", "trino")
def test_databricks_and_athena_replayed_over_the_engines_that_they_run(warehouse):
    connection = replayed(warehouse)
    columns = tables.every_kind(120)
    columns["fine"] = [Decimal(ord(y[0])).scaleb(-18) for y in columns["y"]]
    source = f"SELECT CAST(visits AS DECIMAL(38, 2)) AS coarse, * FROM {warehouse.load(columns)}"
    model = oner_sql.fit(source, "y", db=connection)
    assert model == oner_sql.fit(source, "y", **warehouse.access)


@pytest.mark.engines("trino")
def test_athena_stores_as_text_the_times_that_its_tables_cannot_hold(warehouse):
    moment = datetime(2024, 3, 1, 12, 0, 0, 123_456)
    table = warehouse.load({**NUMBERS, "fine": [moment] * 6})
    source = f"SELECT x, fine, CAST(fine AS TIMESTAMP(3)) AS coarse FROM {table} WHERE x = 1"
    for kind in ("table", "view"):
        options = {kind: (scores := warehouse.fresh_name()), "db": replayed(warehouse)}
        with pytest.warns(UserWarning, match="'fine', so it was written as text"):
            oner_sql.fit(pa.table(NUMBERS)).score(source, **options)
        coarse = moment.replace(microsecond=123_000)
        assert warehouse.run(f"SELECT * FROM {scores}") == [(1, str(moment), coarse, 0)]


@pytest.mark.engines("spark")
def test_databricks_tells_levels_apart_under_any_collation(warehouse):
    source = warehouse.load({"x": list("aaaAAA"), "y": NUMBERS["y"]}, {"x": "nocase"})
    model = oner_sql.fit(source, db=replayed(warehouse))
    rows = warehouse.run(model.scoring_sql(source, dialect="databricks"))
    assert sorted(rows) == [("A", 1, 1)] * 3 + [("a", 0, 0)] * 3
