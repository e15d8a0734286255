"""SQL Server."""

import re

from oner_sql.schema.columns import Kind
from oner_sql.sql.dialects.record import COPY_ROWS, Dialect, Savepoint

_SQLSERVER_MICROSECONDS = "DATEDIFF_BIG(microsecond, CAST('1970-01-01' AS DATETIME2), {x})"
SQLSERVER = Dialect(
    "tsql",
    "SQL Server",
    ("sqlserver", "mssql"),
    url_scheme="mssql+pyodbc",
    packages="'oner-sql[sqlserver]'",
    types={
        "bit": "boolean",
        "money": "decimal(19,4)",
        "smallmoney": "decimal(10,4)",
        "smalldatetime": "datetime",
        "timestamp": "rowversion",
        "ntext": "text",
        "uniqueidentifier": "uuid",
    },
    # pyodbc describes DATETIMEOFFSET as text or as bytes.
    column_types="SELECT name, system_type_name"
    " FROM sys.dm_exec_describe_first_result_set({text}, NULL, 0) ORDER BY column_ordinal",
    exact_text="(CAST({x} AS NVARCHAR(4000)) + N'|') COLLATE Latin1_General_100_BIN2",
    text_suffix="|",
    # A backslash before a line break joins the two lines.
    escapes={"\\\n": "\\\\\n\n", "\\\r\n": "\\\\\r\n\r\n"},
    strings=((re.compile(""), "N{text}"),),
    # dbt's adapter runs a model inside EXEC('...'), which keeps only the database's code page.
    dbt_strings=((re.compile(r"[^\x00-\x7f]"), "CAST(0x{utf16} AS NVARCHAR(4000))"),),
    literals={
        Kind.BOOLEAN: "CAST({number} AS BIT)",
        Kind.DATE: "CAST({text} AS DATE)",
        Kind.TIMESTAMP: "CAST({text} AS DATETIME2)",
        Kind.TIMESTAMPTZ: "CAST({text} AS DATETIMEOFFSET)",
        Kind.TIME: "CAST({text} AS TIME)",
    },
    ordinals={
        Kind.FLOAT: "CAST({x} AS FLOAT)",
        Kind.DATE: "DATEDIFF(day, CAST('1970-01-01' AS DATE), {x})",
        Kind.TIMESTAMP: _SQLSERVER_MICROSECONDS,
        Kind.TIMESTAMPTZ: _SQLSERVER_MICROSECONDS.format(x="SWITCHOFFSET({x}, '+00:00')"),
        Kind.TIME: "DATEDIFF_BIG(microsecond, CAST('00:00' AS TIME), {x})",
    },
    periods={
        "day": "CAST({x} AS DATE)",
        "week": "DATEADD(day, -(DATEDIFF(day, '0001-01-01', CAST({x} AS DATE)) % 7), "
        "CAST({x} AS DATE))",
        "month": "DATEFROMPARTS(YEAR({x}), MONTH({x}), 1)",
    },
    date_parts={
        "hour": "DATEPART(hour, CAST({x} AS DATETIME2))",
        "weekday": "(DATEDIFF(day, '0001-01-01', CAST({x} AS DATE)) % 7 + 1)",
        "day": "DAY({x})",
        "month": "MONTH({x})",
    },
    in_time_zone="CAST(SWITCHOFFSET({x}, '+00:00') AS DATETIME2)",
    named_time_zones=False,  # it knows zones by their Windows names
    random="((CAST(CHECKSUM(NEWID()) AS FLOAT) + 2147483648) / 4294967296)",  # RAND() is per query
    text_hash="CAST(SUBSTRING(HASHBYTES('MD5', CAST(LEFT({x}, LEN({x}) - 1)"
    " COLLATE Latin1_General_100_BIN2_UTF8 AS VARCHAR(MAX))), 1, 4) AS BIGINT)",
    shape="grouped",
    limit_is_top=True,
    limit_division="/",
    computes_limits=True,
    max_case_depth=10,
    begin_writing=("BEGIN TRANSACTION",),
    savepoint=Savepoint("SAVE TRANSACTION oner_sql", "ROLLBACK TRANSACTION oner_sql", None),
    open_transactions="SELECT @@TRANCOUNT",
    # Its OBJECT_DEFINITION sees only the current database. A synonym is a view of its table.
    definition="SELECT CASE o.type WHEN 'V' THEN N'CREATE VIEW AS ' + COALESCE(m.definition, N'')"
    " WHEN 'SN' THEN N'CREATE VIEW AS SELECT * FROM ' + s.base_object_name"
    " ELSE N'CREATE TABLE' END FROM {catalog}sys.objects AS o"
    " LEFT JOIN {catalog}sys.sql_modules AS m ON m.object_id = o.object_id"
    " LEFT JOIN {catalog}sys.synonyms AS s ON s.object_id = o.object_id"
    " WHERE o.object_id = OBJECT_ID({text})",
    attachments="attachments/sqlserver",
    views_search_own_schema="first",
    current_schema="SELECT DB_NAME(), SCHEMA_NAME()",
    views_bind_by_position=True,
    refill_table=("TRUNCATE TABLE {name}", COPY_ROWS),
    # Without a join, an IDENTITY column would stay one, and the table could not be refilled.
    create_table="SELECT scored.* INTO {name} FROM ({query}) AS scored"
    " CROSS JOIN (SELECT 1 AS one) AS joined",
    replace_view="CREATE OR ALTER VIEW",
    transactional_ddl=True,
)
