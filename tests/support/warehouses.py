"""Each engine behind one small interface: load a table, run SQL, hand out a connection.

Tables are loaded by the drivers' own means, never by SQL that the package wrote.
"""

import itertools
import math
import os
import sqlite3
import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import date, datetime, timedelta
from datetime import time as time_of_day
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from tests.support import servers

ARROW_TYPES = {
    "int": pa.int32(),
    "bigint": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "decimal": pa.decimal128(38, 18),
    "text": pa.string(),
    "nocase": pa.string(),
    "bool": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
    "time": pa.time64("us"),
    "interval": pa.duration("us"),
}
_TYPE_OF = {
    bool: "bool",
    int: "bigint",
    float: "double",
    Decimal: "decimal",
    str: "text",
    date: "date",
    datetime: "timestamp",
    time_of_day: "time",
    timedelta: "interval",
}


def type_of(values):
    sample = next((value for value in values if value is not None), 0.0)
    return "timestamptz" if getattr(sample, "tzinfo", None) else _TYPE_OF[type(sample)]


def signed_interval(value):
    length = abs(value)
    return f"{'-' * (value.days < 0)}{length.days} {length - timedelta(length.days)}"


def as_arrow(columns, types):
    return pa.table({name: pa.array(v, ARROW_TYPES[types[name]]) for name, v in columns.items()})


class Warehouse:
    dialect = ""
    quote = '"'
    # What this engine calls the types of ARROW_TYPES, where that differs.
    type_names: dict = {}  # noqa: RUF012
    has_views = True
    keeps_name_case = True
    url = None

    def __init__(self, tuned_for_tests=True):
        self.tuned_for_tests = tuned_for_tests
        self.resources = ExitStack()
        self.folder = Path(self.resources.enter_context(tempfile.TemporaryDirectory()))
        self._numbers = itertools.count()
        try:
            self.db = self.start()
        except BaseException:
            self.resources.close()
            raise

    @property
    def access(self):
        return {"db": self.db}

    def fresh_name(self):
        return f"table_{next(self._numbers)}"

    def named(self, name):
        """A column's name as this engine reports it."""
        return name if self.keeps_name_case else name.lower()

    def quoted(self, name):
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def load(self, columns, types=None):
        """A new table from lists of values, and its name. Types follow the values unless given."""
        types = {name: type_of(values) for name, values in columns.items()} | (types or {})
        name = self.fresh_name()
        self.create(name, columns, types)
        return name

    def create(self, name, columns, types):
        declared = (f"{self.quoted(c)} {self.type_names.get(t, t)}" for c, t in types.items())
        self.run(f"CREATE TABLE {name} ({', '.join(declared)})")
        self.insert(name, columns, types)

    def run(self, sql):
        cursor = self.db.cursor()
        cursor.execute(sql)
        return [tuple(row) for row in cursor.fetchall()] if cursor.description else []

    def set_time_zone(self, hours):
        self.run(f"SET TIME ZONE 'Etc/GMT{-hours:+d}'")

    def parquet(self, name, columns, types):
        path = self.folder / f"{name}.parquet"
        pq.write_table(as_arrow(columns, types), path, row_group_size=125_000)
        return path


class DuckDB(Warehouse):
    dialect = "duckdb"
    type_names = {"decimal": "decimal(38, 18)", "nocase": "text COLLATE NOCASE.NOACCENT"}  # noqa: RUF012

    def start(self):
        return self.resources.enter_context(duckdb.connect())

    def insert(self, name, columns, types):
        self.db.from_arrow(as_arrow(columns, types)).insert_into(name)

    def run(self, sql):
        return self.db.execute(sql).fetchall()


class SQLite(Warehouse):
    dialect = "sqlite"
    type_names = {"nocase": "text COLLATE NOCASE", "bool": "boolean"}  # noqa: RUF012

    def start(self):
        self.url = str(self.folder / "test.sqlite")
        connection = sqlite3.connect(self.url, isolation_level=None)
        connection.execute("PRAGMA synchronous = OFF")
        self.resources.callback(connection.close)
        return connection

    def connect(self, autocommit=True):
        return sqlite3.connect(self.url, isolation_level=None if autocommit else "")

    def insert(self, name, columns, types):
        stored = as_arrow(columns, types).to_pydict().values()
        rows = (
            [str(v) if isinstance(v, date | time_of_day | Decimal) else v for v in row]
            for row in zip(*stored, strict=True)
        )
        self.run("BEGIN")
        self.db.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", rows)
        self.run("COMMIT")

    def set_time_zone(self, hours):
        """SQLite has none."""


class Postgres(Warehouse):
    dialect = "postgres"
    type_names = {  # noqa: RUF012
        "float": "real",
        "double": "double precision",
        "decimal": "numeric(38, 18)",
        "nocase": "text COLLATE nocase",
    }

    def start(self):
        self.socket = self.resources.enter_context(servers.postgres())
        self.url = self.url_for("admin")
        self.db = self.resources.enter_context(servers.wait_for(lambda: Postgres.connect(self)))
        self.run(
            "CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level1', deterministic = "
            "false)"
        )
        return self.db

    def url_for(self, login):
        return f"postgresql://{login}@/postgres?host={self.socket}"

    def connect(self, autocommit=True):
        import psycopg

        return psycopg.connect(
            host=str(self.socket), user="admin", dbname="postgres", autocommit=autocommit
        )

    def insert(self, name, columns, types):
        with self.db.cursor().copy(f"COPY {name} FROM STDIN") as copy:
            for row in zip(*columns.values(), strict=True):
                copy.write_row(row)


class MySQL(Warehouse):
    dialect = flavour = "mysql"
    quote = "`"
    # The default collation ignores case and accents.
    type_names = {  # noqa: RUF012
        "decimal": "decimal(38, 18)",
        "text": "varchar(80)",
        "nocase": "varchar(80)",
        "timestamp": "datetime(6)",
        "timestamptz": "timestamp(6) NULL",
        "time": "time(6)",
        "interval": "time(6)",
    }

    def start(self):
        self.socket = self.resources.enter_context(servers.mysql(self.flavour))
        self.url = self.url_for("root")
        self.db = self.resources.enter_context(
            servers.wait_for(lambda: self.connect(database=None))
        )
        self.run("CREATE DATABASE shop CHARACTER SET utf8mb4")
        self.run("USE shop")
        self.set_time_zone(0)
        return self.db

    def url_for(self, login):
        return f"{self.flavour}://{login}@localhost/shop?unix_socket={self.socket}"

    def connect(self, autocommit=True, database="shop"):
        import pymysql

        return pymysql.connect(
            unix_socket=str(self.socket), user="root", database=database, autocommit=autocommit
        )

    def insert(self, name, columns, types):
        rows = [list(map(self._stored, row)) for row in zip(*columns.values(), strict=True)]
        self.db.cursor().executemany(
            f"INSERT INTO {name} VALUES ({', '.join(['%s'] * len(columns))})", rows
        )

    @staticmethod
    def _stored(value):
        if isinstance(value, timedelta):  # PyMySQL misspells negative ones
            return signed_interval(value)
        return None if value != value else value

    def set_time_zone(self, hours):
        self.run(f"SET time_zone = '{hours:+03d}:00'")


class MariaDB(MySQL):
    flavour = "mariadb"


class ClickHouse(Warehouse):
    dialect = "clickhouse"
    type_names = {  # noqa: RUF012
        "int": "Int32",
        "bigint": "Int64",
        "float": "Float32",
        "double": "Float64",
        "decimal": "Decimal(38, 18)",
        "text": "String",
        "nocase": "String",
        "bool": "Bool",
        "date": "Date32",
        "timestamp": "DateTime64(6)",
        "timestamptz": "DateTime64(6, 'Asia/Tokyo')",
        "time": "Time64(6)",
    }

    def start(self):
        from chdb import dbapi

        connection = dbapi.connect(str(self.folder / "data"))
        self.resources.callback(connection.close)
        return connection

    def create(self, name, columns, types):
        declared = (f"{self.quoted(c)} Nullable({self.type_names[t]})" for c, t in types.items())
        self.run(f"CREATE TABLE {name} ({', '.join(declared)}) ENGINE = MergeTree ORDER BY tuple()")
        path = self.parquet(name, columns, types)
        self.run(f"INSERT INTO {name} SELECT * FROM file('{path}')")

    def set_time_zone(self, hours):
        self.run(f"SET session_timezone = 'Etc/GMT{-hours:+d}'")


class Spark(Warehouse):
    """Two executor processes, over Parquet files."""

    dialect = "spark"
    quote = "`"

    def start(self):
        from pyspark.sql import SparkSession

        os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.memory": "2g",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.warehouse.dir": str(self.folder / "warehouse"),
            "spark.locality.wait": "0",
        }
        if self.tuned_for_tests:  # where planning and compiling are most of the time
            settings |= {
                "spark.sql.shuffle.partitions": "1",
                "spark.sql.adaptive.enabled": "false",
                "spark.driver.extraJavaOptions": servers.QUICK_JVM,
                "spark.executor.extraJavaOptions": servers.QUICK_JVM,
            }
        session = (
            SparkSession.builder.master("local-cluster[2,1,1024]")
            .config(map=settings)
            .getOrCreate()
        )
        session.sparkContext.setLogLevel("OFF")
        self.resources.callback(session.stop)
        return session

    def create(self, name, columns, types):
        path = self.parquet(name, columns, types)
        if "nocase" not in types.values():
            self.run(f"CREATE TABLE {name} USING parquet LOCATION '{path}'")
            return
        kept = (
            f"{self.quoted(c)}{' COLLATE UTF8_LCASE' * (t == 'nocase')} AS {self.quoted(c)}"
            for c, t in types.items()
        )
        self.run(f"CREATE VIEW {name} AS SELECT {', '.join(kept)} FROM parquet.`{path}`")

    def run(self, sql):
        return [tuple(row) for row in self.db.sql(sql).collect()]


class Trino(Warehouse):
    dialect = "trino"
    keeps_name_case = False
    type_names = {  # noqa: RUF012
        "float": "real",
        "decimal": "decimal(38, 18)",
        "text": "varchar",
        "nocase": "varchar",
        "bool": "boolean",
        "timestamp": "timestamp(6)",
        "timestamptz": "timestamp(6) with time zone",
        "time": "time(6)",
    }

    def start(self):
        self.port = port = self.resources.enter_context(servers.trino(self.tuned_for_tests))
        self.url = f"trino://tester@127.0.0.1:{port}/memory/default"
        self.db = self.connect()
        servers.wait_for(self._works_steadily)
        return self.db

    def connect(self, autocommit=True):
        from trino import dbapi

        return dbapi.connect("127.0.0.1", self.port, "tester", catalog="memory", schema="default")

    def _works_steadily(self):
        """A new server's list of nodes comes and goes for a few seconds."""
        self.run("CREATE TABLE IF NOT EXISTS ready AS SELECT 1 AS one")
        deadline = time.monotonic() + 12
        while time.monotonic() < deadline:
            self.run("SELECT one, COUNT(*) FROM ready GROUP BY one")
            time.sleep(0.3)

    def create(self, name, columns, types):
        """Rows travel as one string, which is much quicker to plan than VALUES."""
        casts = ", ".join(
            f"CAST(NULLIF(f[{i}], chr(29)) AS {self.type_names.get(t, t)}) AS {self.quoted(c)}"
            for i, (c, t) in enumerate(types.items(), 1)
        )
        rows = ["\x1f".join(map(self._spelled, row)) for row in zip(*columns.values(), strict=True)]
        step = max(900_000 // (1 + max(map(len, rows), default=0)), 1)
        for start in range(0, len(rows) or 1, step):
            text = "\x1e".join(rows[start : start + step]).replace("'", "''")
            verb = f"INSERT INTO {name}" if start else f"CREATE TABLE {name} AS"
            self.run(
                f"{verb} SELECT {casts} FROM (SELECT split(line, chr(31)) AS f "
                f"FROM UNNEST(split('{text}', chr(30))) AS u (line) WHERE {bool(rows)})"
            )

    @staticmethod
    def _spelled(value):
        if isinstance(value, float) and not math.isfinite(value):
            return {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}[str(value)]
        return "\x1d" if value is None else str(value)

    def set_time_zone(self, hours):
        self.db._client_session._timezone = f"Etc/GMT{-hours:+d}"


def by_name(name):
    if name == "zetasql":
        from tests.support.zeta import ZetaSQL

        return ZetaSQL
    from tests.support.drivers import BY_NAME

    engines = {
        each.__name__.lower(): each
        for each in (DuckDB, SQLite, Postgres, MySQL, MariaDB, ClickHouse, Spark, Trino)
    }
    return (engines | BY_NAME)[name]
