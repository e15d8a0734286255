"""DuckDB."""

from oner_sql.schema.columns import Kind
from oner_sql.sql.dialects.record import DELETE_AND_COPY, STANDARD_LITERALS, Dialect

# epoch_us is NULL for the infinite timestamps, which must stay ordered.
_DUCKDB_MICROSECONDS = (
    "COALESCE(epoch_us({x}), CASE WHEN {x} = 'infinity' THEN 4000000000000000000 "
    "WHEN {x} = '-infinity' THEN -4000000000000000000 END)"
)
DUCKDB = Dialect(
    "duckdb",
    "DuckDB",
    (),
    url_scheme="duckdb",
    packages="duckdb-engine",
    in_files=True,
    adapter="duckdb",
    exact_text='CAST({x} AS TEXT) COLLATE "binary"',
    literals={
        **STANDARD_LITERALS,
        Kind.TIMESTAMPTZ: "TIMESTAMPTZ {text}",
        Kind.INTERVAL: "to_microseconds({number})",
    },
    ordinals={
        # A cast would be pushed down into a CSV reader, which then meets "Yes" as a number.
        Kind.BOOLEAN: "CASE WHEN {x} THEN 1 WHEN NOT {x} THEN 0 END",
        Kind.DATE: "({x} - DATE '1970-01-01')",
        Kind.TIMESTAMP: _DUCKDB_MICROSECONDS,
        Kind.TIMESTAMPTZ: _DUCKDB_MICROSECONDS,
        Kind.TIME: "epoch_us({x})",
        Kind.INTERVAL: "epoch_us({x})",
    },
    # Rounded up, so that a value is on the side of a cut that `<=` puts it on.
    ordinals_by_type={
        "timestamp_ns": "((epoch_ns({x}) + 999 * CAST(epoch_ns({x}) > 0 AS INT)) // 1000)"
    },
    compared_as_ordinals=frozenset({Kind.INTERVAL}),
    # The optimiser removes a bare isnan(x) on the word of Parquet statistics that omit NaN.
    missing={Kind.FLOAT: ("{x} IS NULL", "isnan(nextafter({x}, {x}))")},
    date_parts={
        "hour": "hour({x})",
        "weekday": "isodow({x})",
        "day": "day({x})",
        "month": "month({x})",
    },
    text_hash="CAST('0x' || SUBSTR(MD5({x}), 1, 8) AS BIGINT)",
    shape="grouped",
    pack_groups=20_000,
    max_aggregates=4_000,
    limit_division="//",
    leaves_out_columns="exclude",
    numbers_rows=True,
    byte_order="CASE typeof({x}) WHEN 'VARCHAR' THEN encode(CAST({x} AS TEXT)) END",
    max_branches=1_000_000,
    max_statement_bytes=256 * 2**20,
    begin=("BEGIN TRANSACTION",),
    begin_writing=("BEGIN TRANSACTION",),
    definition="SELECT sql FROM (SELECT database_name, schema_name, view_name AS name, sql"
    " FROM duckdb_views() UNION ALL SELECT database_name, schema_name, table_name, sql"
    " FROM duckdb_tables()) WHERE lower(name) = lower({table})"
    " AND COALESCE(lower({schema}) IN (lower(schema_name), lower(database_name)), true)"
    " ORDER BY lower(schema_name) <> lower(COALESCE({schema}, current_schema())),"
    " lower(database_name) <> lower(COALESCE({schema}, current_database()))",
    routines="routines/duckdb",
    attachments="attachments/duckdb",
    views_search_own_schema="first",
    current_schema="SELECT current_database(), current_schema()",
    refill_table=DELETE_AND_COPY,
    transactional_ddl=True,
    reads_files=True,
)
