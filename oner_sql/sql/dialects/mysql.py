"""MySQL and MariaDB."""

import re

from oner_sql.schema.columns import Kind
from oner_sql.sql.dialects.record import STANDARD_LITERALS, Dialect

# TIME holds lengths of time too. TIME_TO_SEC keeps the fraction in MariaDB and drops it in MySQL.
_MICROSECONDS = (
    "((HOUR({x}) * 3600000000 + MINUTE({x}) * 60000000 + SECOND({x}) * 1000000 + MICROSECOND({x}))"
    " * CASE WHEN {x} < TIME '00:00:00' THEN -1 ELSE 1 END)"
)
MYSQL = Dialect(
    "mysql",
    "MySQL",
    ("mariadb",),
    url_scheme="mysql+pymysql",
    packages="'oner-sql[mysql]'",
    adapter="mysql",
    types={
        **dict.fromkeys((0, 246), "decimal"),
        **dict.fromkeys((1, 2, 3, 8, 9, 13), "bigint"),
        **dict.fromkeys((4, 5), "double"),
        **dict.fromkeys((15, 247, 248, 249, 250, 251, 252, 253, 254), "text"),
        7: "timestamptz",
        10: "date",
        11: "time",
        12: "timestamp",
        16: "bit",
        245: "json",
    },
    exact_text="CAST(CONVERT({x} USING utf8mb4) AS BINARY)",
    # Hex reads the same under NO_BACKSLASH_ESCAPES, and survives in a view's definition.
    strings=(
        (re.compile(r"[\\\x00-\x1f\U00010000-\U0010ffff]"), "CONVERT(X'{hex}' USING utf8mb4)"),
        (re.compile(r"[^\x00-\x7f]"), "_utf8mb4 {text}"),
    ),
    literals={
        **STANDARD_LITERALS,
        Kind.TIMESTAMPTZ: "FROM_UNIXTIME({seconds})",
        Kind.INTERVAL: "SEC_TO_TIME({seconds})",
    },
    ordinals={
        Kind.FLOAT: "CAST({x} AS DOUBLE)",
        Kind.DATE: "DATEDIFF({x}, '1970-01-01')",
        Kind.TIMESTAMP: "TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', {x})",
        Kind.TIMESTAMPTZ: "CAST(UNIX_TIMESTAMP({x}) * 1000000 AS SIGNED)",
        **dict.fromkeys((Kind.TIME, Kind.INTERVAL), _MICROSECONDS),
    },
    compared_as_ordinals=frozenset({Kind.TIMESTAMPTZ, Kind.INTERVAL}),
    # The zero date is not NULL, but has no day number.
    missing=dict.fromkeys((Kind.DATE, Kind.TIMESTAMP), ("TO_DAYS({x}) IS NULL",)),
    periods={
        "day": "DATE({x})",
        "week": "(DATE({x}) - INTERVAL WEEKDAY({x}) DAY)",
        "month": "(DATE({x}) - INTERVAL (DAYOFMONTH({x}) - 1) DAY)",
    },
    date_parts={
        "hour": "CASE WHEN TO_DAYS({x}) IS NOT NULL THEN HOUR({x}) END",
        "weekday": "(WEEKDAY({x}) + 1)",
        "day": "CASE WHEN TO_DAYS({x}) IS NOT NULL THEN DAYOFMONTH({x}) END",
        "month": "CASE WHEN TO_DAYS({x}) IS NOT NULL THEN MONTH({x}) END",
    },
    in_time_zone="(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL FLOOR(UNIX_TIMESTAMP({x})) SECOND)",
    # CONVERT_TZ gives NULL, and no error, on a server whose zone tables were never loaded.
    named_time_zones=False,
    random="RAND()",
    text_hash="CAST(CONV(SUBSTR(MD5({x}), 1, 8), 16, 10) AS SIGNED)",
    shape="grouped",
    byte_order="CASE WHEN CHARSET({x}) <> 'binary'"
    " THEN CAST(CONVERT({x} USING utf8mb4) AS BINARY) END",
    computes_once="LIMIT 18446744073709551615",
    max_joined_tables=61,
    constants="union",
    begin=(
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
    ),
    routines="routines/mysql",
    attachments="attachments/mysql",
    # Grants go by name. LIKE copies the indexes, and RENAME moves both tables at once.
    refill_table=(
        "CREATE TABLE {spare} LIKE {name}",
        "INSERT INTO {spare} SELECT * FROM {staged}",
        "DROP TABLE {staged}",
        "RENAME TABLE {name} TO {staged}, {spare} TO {name}",
    ),
    swap_table=("RENAME TABLE {name} TO {spare}, {staged} TO {name}",),
)
