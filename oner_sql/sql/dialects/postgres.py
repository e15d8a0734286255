"""PostgreSQL, and Redshift, which grew from it."""

from dataclasses import replace

from oner_sql.schema.columns import Kind
from oner_sql.sql.dialects.record import (
    COPY_ROWS,
    DELETE_AND_COPY,
    STANDARD_LITERALS,
    Dialect,
    Savepoint,
)


def _postgres_ordinal(finite: str, huge: str) -> str:
    return (
        f"CASE WHEN isfinite({{x}}) THEN {finite} WHEN {{x}} = 'infinity' THEN {huge} "
        f"WHEN {{x}} = '-infinity' THEN -{huge} END"
    )


_POSTGRES_MICROSECONDS = _postgres_ordinal(
    "CAST(EXTRACT(EPOCH FROM {x}) * 1000000 AS BIGINT)", "4000000000000000000"
)
_POSTGRES_TYPES: dict[object, str] = {
    16: "boolean",
    **dict.fromkeys((20, 21, 23), "bigint"),
    **dict.fromkeys((700, 701), "double"),
    **dict.fromkeys((18, 19, 25, 1042, 1043, 2950), "text"),
    1082: "date",
    1083: "time",
    1114: "timestamp",
    1184: "timestamptz",
    1186: "interval",
    1700: "decimal",
}
_DEFINITION = (
    "SELECT CASE WHEN c.relkind IN ('v', 'm') THEN 'CREATE VIEW AS ' || pg_get_viewdef(c.oid)"
    " ELSE 'CREATE TABLE' END FROM pg_catalog.pg_class AS c"
)
POSTGRES = Dialect(
    "postgres",
    "PostgreSQL",
    ("postgresql",),
    url_scheme="postgresql+psycopg",
    packages="'oner-sql[postgres]'",
    adapter="postgres",
    types=_POSTGRES_TYPES,
    exact_text='CAST({x} AS TEXT) COLLATE "C"',
    literals={
        **STANDARD_LITERALS,
        Kind.TIMESTAMPTZ: "TIMESTAMPTZ {text}",
        Kind.INTERVAL: "INTERVAL '{number} microseconds'",
    },
    exponent_is_decimal=True,
    ordinals={
        Kind.FLOAT: "CAST({x} AS DOUBLE PRECISION)",
        Kind.DATE: _postgres_ordinal("{x} - DATE '1970-01-01'", "2147483647"),
        Kind.TIMESTAMP: _POSTGRES_MICROSECONDS,
        Kind.TIMESTAMPTZ: _POSTGRES_MICROSECONDS,
        Kind.TIME: "CAST(EXTRACT(EPOCH FROM {x}) * 1000000 AS BIGINT)",
        # A month is 30 days and a year 360, as when intervals are compared.
        Kind.INTERVAL: "CAST((EXTRACT(EPOCH FROM {x}) - EXTRACT(YEAR FROM {x}) * 453600)"
        " * 1000000 AS BIGINT)",
    },
    missing={
        Kind.FLOAT: ("{x} IS NULL", "{x} = CAST('NaN' AS DOUBLE PRECISION)"),
        Kind.DECIMAL: ("{x} IS NULL", "{x} = CAST('NaN' AS NUMERIC)"),
    },
    date_parts={
        "hour": "CAST(EXTRACT(HOUR FROM CAST({x} AS TIMESTAMP)) AS INTEGER)",
        "weekday": "CAST(EXTRACT(ISODOW FROM {x}) AS INTEGER)",
        "day": "CAST(EXTRACT(DAY FROM {x}) AS INTEGER)",
        "month": "CAST(EXTRACT(MONTH FROM {x}) AS INTEGER)",
    },
    text_hash="CAST(CAST('x' || SUBSTR(MD5({x}), 1, 8) AS BIT(32)) AS BIGINT)",
    shape="grouped",
    computes_once="OFFSET 0",
    limit_division="/",
    computes_limits=True,
    numbers_rows=True,
    byte_order="CASE WHEN CAST(pg_typeof({x}) AS TEXT) ~ '^(text|char|citext)'"
    ' THEN CAST({x} AS TEXT) COLLATE "C" END',
    max_branches=100_000,
    begin=("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",),
    # The planner expects as many groups as rows, and would compile and sort for that.
    tuning=("SELECT set_config('jit', 'off', true), set_config('enable_sort', 'off', true)",),
    begin_writing=("BEGIN",),
    savepoint=Savepoint(),
    definition=f"{_DEFINITION} WHERE c.oid = to_regclass({{text}})",
    routines="routines/postgres",
    attachments="attachments/postgres",
    # Unlike DELETE, it refuses to reach through a view or along a foreign key.
    refill_table=("TRUNCATE {name}", COPY_ROWS),
    reshapes_views=False,
    transactional_ddl=True,
)

REDSHIFT = replace(
    POSTGRES,
    name="redshift",
    title="Redshift",
    aliases=(),
    url_scheme="redshift+psycopg2",
    packages="'oner-sql[redshift]'",
    adapter="generic",
    exact_text="COLLATE(CAST({x} AS VARCHAR(65535)) || '|', 'case_sensitive')",
    text_suffix="|",
    ordinals={
        Kind.FLOAT: "CAST({x} AS DOUBLE PRECISION)",
        Kind.DATE: "DATEDIFF(day, DATE '1970-01-01', {x})",
        Kind.TIMESTAMP: "DATEDIFF(microsecond, TIMESTAMP '1970-01-01', {x})",
        Kind.TIMESTAMPTZ: "DATEDIFF(microsecond, TIMESTAMP '1970-01-01', {x} AT TIME ZONE 'UTC')",
        Kind.TIME: "DATEDIFF(microsecond, TIME '00:00:00', {x})",
    },
    missing={Kind.FLOAT: POSTGRES.missing[Kind.FLOAT]},
    date_parts={
        **POSTGRES.date_parts,
        "weekday": "((CAST(EXTRACT(DOW FROM {x}) AS INTEGER) + 6) % 7 + 1)",
    },
    text_hash="STRTOL(SUBSTRING(MD5(LEFT({x}, LENGTH({x}) - 1)), 1, 8), 16)",
    shape="stacked",
    approx_distinct="APPROXIMATE COUNT(DISTINCT {x})",
    constants="union",
    computes_once="",
    limit_division=None,
    computes_limits=False,
    numbers_rows=False,
    byte_order=None,
    max_branches=10_000,
    begin=("BEGIN READ ONLY",),
    tuning=(),
    savepoint=None,
    definition=f"{_DEFINITION} JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace"
    " WHERE LOWER(c.relname) = LOWER({table}) AND (LOWER(n.nspname) = LOWER({schema})"
    " OR {schema} IS NULL AND pg_table_is_visible(c.oid))",
    routines=None,
    attachments=None,
    hides_policies=True,
    refill_table=DELETE_AND_COPY,  # its TRUNCATE commits
    late_bound_views="optional",  # which a view of an external table must be
)
