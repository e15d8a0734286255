"""The dialects that no server here executes: snapshots of what is sent, and their vendors' rules.

After a deliberate change, write the snapshots again with UPDATE_SNAPSHOTS=1 and read the diff.
"""

import os
import re
import struct
from datetime import datetime, timedelta, timezone
from functools import cache
from itertools import accumulate
from pathlib import Path

import pyarrow as pa
import pytest
import sqlglot

import oner_sql
from oner_sql import OneRError
from oner_sql.schema.columns import Column, Kind
from oner_sql.sql.cell_keys import Grid, Span
from oner_sql.sql.counting import NodeNumbering, Request, Rows, stacked_statement
from oner_sql.sql.dialects import DIALECTS, dialect_named
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import Writer, number, verbatim
from tests.support import replay, tables
from tests.support.tables import thrice
from tests.support.translating import Translator

SNAPSHOTS = Path(__file__).parent / "snapshots"
CUSTOMERS = "shop.customers"
FEATURES = ["amount", "visits", "price", "joined", "seen", "paid", "plan", "active"]


@cache
def customers():
    return pa.table(tables.every_kind(90)).select([*FEATURES, "y"])


@cache
def many_customers():
    return pa.table(tables.customers(100_000))


def replayed(dialect, rows):
    translator = Translator(dialect, rows)
    return replay.BY_DIALECT[dialect](translator.answer), translator.sent


def sent_by_a_session(dialect):
    """Each step's title, and the statements that it sends or writes."""
    db, sent = replayed(dialect, customers())

    def step(title):
        statements = sent.copy()
        sent.clear()
        return title, statements

    model = oner_sql.fit(CUSTOMERS, db=db, where="visits > 0")
    at_home = oner_sql.fit(customers(), where="visits > 0")
    assert [each.accuracy for each in model.ranking] == [each.accuracy for each in at_home.ranking]
    yield step("A fit")
    oner_sql.fit(CUSTOMERS, db=db, features=["amount"], holdout=0.3, key="plan")
    yield step("A holdout by key")
    options = {"features": ["hour(paid)", "weekday(joined)", "active"], "depth": 2}
    if dialect_named(dialect).named_time_zones:
        options["time_zone"] = "Europe/Oslo"
    rates = oner_sql.fit(CUSTOMERS, db=db, objective="rate", **options)
    yield step("A tree of rates on parts of dates")
    oner_sql.fit(CUSTOMERS, "amount", db=db, objective="mean", features=["plan"])
    yield step("A mean")
    oner_sql.fit(
        CUSTOMERS, db=db, features=["active"], count="visits", where="visits > 0", holdout=0.3
    )
    yield step("A holdout of counted rows")
    yield (
        "The top rows",
        [
            rates.scoring_sql(
                CUSTOMERS, dialect=dialect, top=0.1, key="visits", keep=keep, reason=True
            )
            for keep in (None, ["visits"])
        ],
    )
    yield (
        "An audit to take away",
        [rates.audit_sql(CUSTOMERS, dialect=dialect, by="paid", period="day")],
    )
    options = {"scorecard": True, "positive": "top", "features": ["amount", "active"]}
    card = oner_sql.fit(CUSTOMERS, db=db, **options)
    assert len(card.features) == 2
    assert card.rules == oner_sql.fit(customers(), **options).rules
    title, statements = step("A scorecard: its last step, and its count by score")
    yield title, statements[-3:]
    listed = {"points": True, "reason": True, "limit": 5, "value": "price", "key": "visits"}
    yield "Its call list", [card.scoring_sql(CUSTOMERS, dialect=dialect, **listed)]
    yield "Its audit", [card.audit_sql(CUSTOMERS, dialect=dialect)]
    flags = oner_sql.fit(customers(), features=["active"])
    flags.audit(CUSTOMERS, db=db, by="joined", period="week")
    yield step("An audit")
    for title, options in (
        ("A new table of scores", {"table": "shop.scores"}),
        ("The same columns again", {"table": "shop.scores", "replace": True}),
        ("Other columns", {"table": "shop.scores", "replace": True, "rule_number": "rule"}),
    ):
        try:
            flags.score(CUSTOMERS, db=db, keep=["plan"], **options)
        except OneRError as refusal:
            title += f", refused: {refusal}"
        yield step(title)
    flags.score(CUSTOMERS, db=db, view="shop.listed", keep=["plan"])
    yield step("A view made by score")
    view = flags.scoring_sql(CUSTOMERS, dialect=dialect, view="v", probabilities=True, replace=True)
    yield "A view", [view]
    models = (
        oner_sql.fit(customers(), features=[name], method="content", bins=2) for name in FEATURES
    )
    yield "Rules on each kind", [f"SELECT {each.to_sql(dialect)} AS y FROM t" for each in models]
    yield "A sample", first_sample(dialect)


def first_sample(dialect):
    """What is sent after it depends on chance."""
    if dialect_named(dialect).random is None:
        return []
    db, sent = replayed(dialect, many_customers())
    oner_sql.fit(CUSTOMERS, db=db)
    return [sql for sql in sent if dialect_named(dialect).random in sql][:1]


@pytest.mark.parametrize("dialect", replay.BY_DIALECT)
def test_snapshot(dialect):
    text = "".join(
        f"-- {title}\n\n" + "".join(f"{statement};\n\n" for statement in statements)
        for title, statements in sent_by_a_session(dialect)
    )
    text = re.sub(r"oner_sql_[0-9a-f]{12}", "oner_sql_random", text)
    # The last digits of a regression's coefficients depend on the processor.
    text = re.sub(r"EXP\(.*", lambda line: re.sub(r"(\.\d{3})\d+e", r"\1e", line[0]), text)
    path = SNAPSHOTS / f"{dialect}.sql"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text)
    assert text == path.read_text()


@pytest.mark.parametrize(
    "source", ["`memory.shop.scores`", "SELECT plan FROM `memory.shop.scores`"]
)
def test_bigquery_sees_its_source_in_a_name_quoted_whole(source):
    db, _ = replayed("bigquery", customers())
    model = oner_sql.fit(customers(), features=["plan"])
    model.score(CUSTOMERS, db=db, table="shop.scores")
    with pytest.raises(OneRError, match="being scored"):
        model.score(source, db=db, table="shop.scores", name="again", replace=True)


def test_a_view_names_its_table_as_bigquery_and_redshift_need():
    model = oner_sql.fit(customers(), features=["plan"])
    with pytest.raises(OneRError, match="put its dataset before it"):
        model.scoring_sql("customers", dialect="bigquery", view="shop.v")
    assert "BINDING" not in model.scoring_sql("customers", dialect="redshift", view="v")
    assert "WITH NO SCHEMA BINDING" in model.scoring_sql(CUSTOMERS, dialect="redshift", view="v")


def test_athena_drops_a_table_in_hives_quotes():
    db, sent = replayed("athena", customers())
    model = oner_sql.fit(customers(), features=["plan"])
    for _ in range(2):
        model.score(CUSTOMERS, db=db, table='shop."1st"', replace=True)
    assert "DROP TABLE IF EXISTS shop.`1st`" in sent
    assert not [sql for sql in sent if "RENAME" in sql]


@pytest.mark.parametrize("keep", [None, ["plan"]])
@pytest.mark.parametrize("dialect", [each.name for each in DIALECTS])
def test_the_top_rows_spell_the_case_once(dialect, keep):
    model = oner_sql.fit(customers(), features=["visits"], objective="rate", cuts={"visits": [6]})
    outputs = {"top": 0.1, "key": "plan", "keep": keep, "rule_number": True, "probabilities": True}
    assert model.scoring_sql(CUSTOMERS, dialect=dialect, **outputs).count(" <= 6 THEN") == 1


def test_bigquery_sorts_only_the_rule_that_straddles_the_limit():
    model = oner_sql.fit(customers(), features=["visits"], objective="rate")
    sql = model.scoring_sql(CUSTOMERS, dialect="bigquery", view="shop.v", top=0.1, key="plan")
    (ranking,) = sqlglot.parse_one(sql, "bigquery").find_all(sqlglot.exp.RowNumber)
    assert re.fullmatch(r"WHERE .* < .* AND .* >= .*", ranking.parent_select.args["where"].sql())


def answering(dialect, answers):
    """A replayed connection on which each statement that holds one of these texts gets its rows."""
    translator = Translator(dialect, customers())

    def answer(sql):
        for text, rows in answers.items():
            if text in sql:
                translator.sent.append(sql)
                return [(f"c{i}", "VARCHAR") for i in range(2)], rows
        return translator.answer(sql)

    return replay.BY_DIALECT[dialect](answer), translator.sent


@cache
def by_plan():
    return oner_sql.fit(customers(), features=["plan"])


@pytest.mark.parametrize(("depth", "commits"), [(1, 1), (2, 0)])
def test_sql_server_commits_unless_the_caller_began_a_transaction(depth, commits):
    """Without autocommit, its driver holds one open from the first statement."""
    db, sent = answering("tsql", {"@@TRANCOUNT": [(depth, "")], " TRANSACTION oner_sql": []})
    db.commit = lambda: sent.append("commit")
    db.rollback = lambda: sent.append("rollback")
    oner_sql.fit(CUSTOMERS, db=db, features=["plan"])
    by_plan().score(CUSTOMERS, db=db, table="shop.scores")
    assert sent.count("commit") == commits
    with pytest.raises(OneRError, match="already exists"):
        by_plan().score(CUSTOMERS, db=db, table="shop.scores")
    assert sent[-1] == "ROLLBACK TRANSACTION oner_sql"
    assert (sent.count("commit"), sent.count("rollback")) == (commits, 0)


@pytest.mark.parametrize(
    "definitions",
    [
        {"shop.v": "-- Scores, by oner_sql.\nCREATE VIEW shop.v AS SELECT * FROM shop.scores"},
        {"shop.v": "SELECT * FROM [memory].[shop].[scores]"},
        {"shop.v": "SELECT * FROM other.dbo.w", "other.dbo.w": "SELECT * FROM memory.shop.scores"},
        {"shop.v": "SELECT * FROM other.dbo.w", "other.dbo.w": "SELECT * FROM dbo.x"}
        | {"other.dbo.x": "SELECT * FROM memory.shop.scores"},
    ],
    ids=["a comment", "a synonym", "another database", "two views there"],
)
def test_sql_server_finds_the_source_behind_a_view(definitions):
    """The answers are those of the catalogue's query, which the snapshot holds."""
    answers = {
        f"OBJECT_ID(N'{name}')": [(f"CREATE VIEW AS {sql}", "")]
        for name, sql in definitions.items()
    }
    db, sent = answering("tsql", answers)
    by_plan().score(CUSTOMERS, db=db, table="shop.scores", keep=["plan"])
    db.answer("CREATE VIEW shop.v AS SELECT plan FROM shop.scores")
    with pytest.raises(OneRError, match="being scored"):
        by_plan().score("shop.v", db=db, table="shop.scores", replace=True)
    lookups = [sql for sql in sent if "N'other." in sql]
    assert bool(lookups) == ("other.dbo.w" in definitions)
    assert all("FROM other.sys.objects" in sql for sql in lookups)


def test_a_sql_server_view_keeps_its_prediction_when_the_source_gains_a_column(tmp_path):
    """There a view's names go to its columns by position, so nothing may follow a star."""
    emitted = by_plan().scoring_sql(CUSTOMERS, dialect="tsql", view="v")
    calls = by_plan().scoring_sql(CUSTOMERS, dialect="tsql", view="v", top=0.1, key="visits")
    model = by_plan().to_dbt(tmp_path, "customers", dialect="tsql")[0].read_text()
    assert all("AS [prediction],\n  t.*\nFROM" in sql for sql in (emitted, calls, model))
    db, sent = replayed("tsql", customers())
    by_plan().score(CUSTOMERS, db=db, view="shop.v")
    (view,) = (sqlglot.parse_one(sql, "tsql") for sql in sent if sql.startswith("CREATE VIEW"))
    assert view.expression.named_selects == [*customers().column_names, "prediction"]


@pytest.mark.parametrize("spans", [200, 400])
def test_a_zoom_of_many_spans_nests_no_deeper_than_sql_server_allows(spans):
    zoomed = tuple(Span(10 * i, 10 * i + 9, Grid(10 * i, 0.2)) for i in range(spans))
    request = Request(Column("x", Kind.INTEGER), 1, 1, zoomed, special=(-1,))
    rows = Rows(Scan(verbatim("facts")), number(0), nodes=NodeNumbering(number(0), count=1))
    sql = stacked_statement(Writer(dialect_named("tsql")), rows, [request], 9999).sql
    assert nesting(sql) <= 10
    translator = Translator("tsql", pa.table({"x": range(10 * spans)}))
    translator.duck.execute("CREATE VIEW facts AS FROM shop.customers")
    ranges = sorted(row[-3:-1] for row in translator.answer(sql)[1])
    cells = ((0, 0), (1, 5), (6, 9))
    assert ranges == [(10 * i + low, 10 * i + high) for i in range(spans) for low, high in cells]


def test_dbt_on_sql_server_spells_levels_in_ascii(tmp_path):
    model = oner_sql.fit(pa.table({"x": thrice(["東京", "🙂", "a"]), "y": thrice(["é", "b", "c"])}))
    scores, _, test = model.to_dbt(tmp_path, "t", dialect="tsql", reason=True)
    for path in (scores, test):
        sql = path.read_text()
        spelled = re.findall(r"CAST\(0x(\w+) AS NVARCHAR\(4000\)\)", sql)
        assert sql.isascii()
        assert {"東京|", "🙂|", "é"} <= {bytes.fromhex(s).decode("utf-16-le") for s in spelled}


def test_a_snowflake_view_needs_its_table_named_as_fully_as_itself():
    for source, view in (("customers", "reports.scores"), (CUSTOMERS, "other.reports.scores")):
        with pytest.raises(OneRError, match="in as many parts as the view"):
            by_plan().scoring_sql(source, dialect="snowflake", view=view)
    assert by_plan().scoring_sql(CUSTOMERS, dialect="snowflake", view="reports.scores")
    assert by_plan().scoring_sql("customers", dialect="snowflake", view="scores")


def test_an_emitted_view_does_not_replace_its_own_source():
    with pytest.raises(OneRError, match="would read itself"):
        by_plan().scoring_sql("SELECT * FROM Recent", dialect="sqlite", view="recent", replace=True)
    for source, view in (("main.recent", "recent"), ("recent", "main.Recent")):
        assert by_plan().scoring_sql(source, view=view)  # which fails if that view exists
        with pytest.raises(OneRError, match="may be its own source"):
            by_plan().scoring_sql(source, view=view, replace=True)
    assert by_plan().scoring_sql("raw.recent", view="scored.recent", replace=True)


@pytest.mark.parametrize(
    ("dialect", "asking"), [("snowflake", "GET_DDL"), ("tsql", "sys.security_predicates")]
)
def test_a_table_with_a_policy_is_refilled_but_not_made_anew(dialect, asking):
    db, _ = answering(dialect, {asking: [("a policy", 1)]})
    options = {"db": db, "table": "shop.scores", "keep": ["plan"], "replace": True}
    for _ in range(2):
        by_plan().score(CUSTOMERS, **options)
    with pytest.raises(OneRError, match="has a policy, which would be lost"):
        by_plan().score(CUSTOMERS, reason="why", **options)


def test_athena_draws_no_sample():
    db, sent = replayed("athena", many_customers())
    assert not any(each.estimated for each in oner_sql.fit(CUSTOMERS, db=db).ranking)
    assert not [sql for sql in sent if "random()" in sql]


def test_pyodbc_can_fetch_zoned_times_while_we_use_it():
    db, _ = replayed("tsql", customers())
    packed, read = struct.pack("<6hI2h", 2024, 3, 1, 12, 30, 5, 123_456_700, -3, -30), set()
    oner_sql.fit(CUSTOMERS, db=db, trace=lambda sql: read.add(db.converters[-155](packed)))
    assert read == {datetime(2024, 3, 1, 12, 30, 5, 123_456, timezone(timedelta(hours=-3.5)))}
    assert db.converters == {}


def test_snowflake_gets_plain_names_in_upper_case_unless_told_otherwise():
    model = oner_sql.fit(pa.table({"age": [1, 2, 3, 7, 8, 9], "y": list("aaabbb")}))
    assert '"AGE" <= 5' in model.to_sql("snowflake")
    assert '"age" <= 5' in model.to_sql("snowflake", column="age")
    assert '"Petal.Width"' in oner_sql.fit(tables.IRIS).to_sql("snowflake")
    db, _ = replayed("snowflake", pa.table({"age": [1, 2, 3, 7, 8, 9], "y": list("aaabbb")}))
    assert '"age" <= 5' in oner_sql.fit(CUSTOMERS, db=db).to_sql("snowflake")


def nesting(sql):
    steps = (1 if word == "CASE" else -1 for word in re.findall(r"\b(?:CASE|END)\b", sql))
    return max(accumulate(steps))


def test_sql_server_gets_unicode_literals_and_shallow_nesting():
    x = list(range(1200))
    model = oner_sql.fit(
        pa.table({"x": x, "y": ["東京" if i % 2 else "á" for i in x]}), method="holte", min_bucket=1
    )
    sql = model.to_sql("tsql")
    assert 1 < nesting(sql) <= 10
    assert sql.count("N'東京'") == sql.count("'東京'") == 600


@pytest.mark.parametrize("dialect", [each.name for each in DIALECTS])
def test_text_cannot_leave_a_comment_a_name_or_a_literal(dialect):
    attack = "x'\"`]\n*/; DROP TABLE t; --\\"
    model = oner_sql.fit(
        pa.table({attack: thrice([attack, "b"]), f"{attack}2": thrice([attack, "b"])})
    )
    for sql in (
        model.scoring_sql("t", dialect=dialect, probabilities=True),
        model.audit_sql("t", dialect=dialect),
    ):
        # Athena's queries are Trino's, but sqlglot may first try them as Hive's.
        (statement,) = sqlglot.parse(sql, "trino" if dialect == "athena" else dialect)
        assert isinstance(statement, sqlglot.exp.Select)


def test_a_template_takes_no_raw_text():
    writer = Writer(dialect_named("duckdb"))
    assert writer.render("files/count", relation=verbatim("t")).endswith("FROM t")
    with pytest.raises(TypeError, match="nodes and integers"):
        writer.render("files/count", relation="t")
