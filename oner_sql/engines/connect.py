"""Makes an engine of whatever was passed as `db`. We close only what we opened."""

import os
import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from oner_sql.engines import urls
from oner_sql.engines.base import Engine
from oner_sql.engines.bigquery import BigQueryEngine
from oner_sql.engines.clickhouse import ClickHouseEngine
from oner_sql.engines.dbapi import DbapiEngine
from oner_sql.engines.drivers import comes_from, driver_of
from oner_sql.engines.duck import DuckDBEngine
from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.engines.failures import explain
from oner_sql.engines.mysql import MySQLEngine
from oner_sql.engines.postgres import PostgresEngine
from oner_sql.engines.spark import SparkEngine
from oner_sql.engines.sqlite import SQLiteEngine
from oner_sql.errors import InputError, OneRError, location, quoted
from oner_sql.schema.access import Access
from oner_sql.sql.dialects import DUCKDB, SQLITE, Dialect, dialect_named, recognise

_ADAPTERS: dict[str, type[DbapiEngine]] = {
    "sqlite": SQLiteEngine,
    "postgres": PostgresEngine,
    "mysql": MySQLEngine,
}
_URL = re.compile(r"(?P<scheme>\w+(\+\w+)?)://")
_FILE_URL = re.compile(
    r"(?i:duckdb|sqlite)(?P<driver>\+\w+)?://[^/]*/(?P<path>[^?]+)(?P<options>\?.*)?", re.DOTALL
)
_SQLITE_MAGIC = b"SQLite format 3\0"


def connect(access: Access, writable: bool = False) -> Engine:
    db = access.db
    if (path := database_file(db)) is not None and _is_just_a_file(db):
        return _open_file(path, access, writable)
    if isinstance(db, str) or _is_url_object(db):
        return _open_url(db, access)
    if hasattr(db, "raw_connection"):
        return _check_out(db, access)
    try:
        if comes_from(db, "sqlalchemy") and hasattr(db, "engine"):
            return _adapt(db.connection.dbapi_connection, access, db.dialect.name)
        return _adapt(db.connection if comes_from(db, "snowflake.snowpark") else db, access)
    except OneRError:
        raise
    except Exception as error:
        raise explain(error, "could not use the connection", otherwise="connect again") from error


def database_file(db: Any) -> Path | None:
    """Return the file that a name or a URL stands for. See also `locations.database_files`."""
    if _is_url_object(db):
        db = f"{db.drivername}:///{db.database or ''}"
    if not isinstance(db, str) or not _URL.match(db):
        return Path(db).expanduser() if isinstance(db, str | os.PathLike) else None
    if (match := _FILE_URL.fullmatch(db)) is None:
        return None
    is_uri = match["path"].startswith("file:")
    return Path(urlsplit(match["path"]).path if is_uri else match["path"])


def is_local(db: Any) -> bool:
    """Return whether this `db` is read by an engine of ours, whose dialect is known."""
    return db is None or database_file(db) is not None


def _is_url_object(db: Any) -> bool:
    return comes_from(db, "sqlalchemy") and hasattr(db, "drivername")


def _is_just_a_file(db: Any) -> bool:
    """Return whether `db` names a file with no driver or option that would need SQLAlchemy."""
    match = _FILE_URL.fullmatch(str(db))
    return match is None or not (match["driver"] or match["options"])


def _dialect(access: Access, name: str | None, unknown: str) -> Dialect:
    if access.dialect is not None:
        return dialect_named(access.dialect)
    if name is None or (dialect := recognise(name)) is None:
        raise InputError(
            f"the SQL dialect of {quoted(unknown)} is not known; name it with --dialect"
        )
    return dialect


def _adapt(db: Any, access: Access, scheme: str | None = None, reconnect: Any = None) -> Engine:
    """Return the engine for an open connection. `scheme` is SQLAlchemy's name for its dialect."""

    def dialect(name: str | None) -> Dialect:
        return _dialect(access, name, scheme or type(db).__module__.partition(".")[0])

    if comes_from(db, "pyspark"):
        return SparkEngine(db, dialect("spark"), access)
    if comes_from(db, "google.cloud.bigquery"):
        return BigQueryEngine(getattr(db, "_client", db), dialect("bigquery"), access)
    if comes_from(db, "clickhouse_connect"):
        return ClickHouseEngine(getattr(db, "client", db), dialect("clickhouse"), access)
    if not hasattr(db, "cursor"):
        raise InputError(
            f"db cannot be a {type(db).__name__}; pass a file, a URL, an SQLAlchemy engine, "
            "a DB-API connection, a BigQuery or ClickHouse client, or a Spark or Snowpark session"
        )
    named = scheme if scheme and recognise(scheme) else None
    spoken = dialect(driver_of(db).dialect(db) or named)
    if spoken is DUCKDB:
        return DuckDBEngine(db, access)
    return _ADAPTERS.get(spoken.adapter, DbapiEngine)(db, spoken, access, reconnect)


def _open_file(path: Path, access: Access, writable: bool) -> Engine:
    if str(path) == ":memory:":
        return EmbeddedEngine(access)
    start = _start_of(path)
    if start == _SQLITE_MAGIC:
        return SQLiteEngine.open(access, str(path), writable)
    if start[8:12] != b"DUCK":
        raise InputError(
            f"{quoted(path, 200)} is not a {DUCKDB.title} or {SQLITE.title} database; "
            "pass a data file as the source, without --db"
        )
    return EmbeddedEngine(access, path, writable)


def _start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(len(_SQLITE_MAGIC))
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot open the database {location(path)} ({getattr(error, 'strerror', error)}); "
            "give a DuckDB or SQLite file, or a URL such as postgresql://host/name"
        ) from None


def _open_url(given: Any, access: Access) -> Engine:
    scheme = (given.partition("://")[0] if isinstance(given, str) else given.drivername).lower()
    name = scheme.partition("+")[0]
    pool = urls.pool_for(given, scheme, recognise(name) or _dialect(access, None, name))
    path = database_file(pool.url)
    if path is not None and str(path) != ":memory:" and "uri" not in pool.url.query:
        _start_of(path)  # the driver would make a missing file
    return _check_out(pool, access)


def _check_out(pool: Any, access: Access) -> Engine:
    """Take a connection from an SQLAlchemy engine."""
    scheme = pool.dialect.name
    dialect = _dialect(access, scheme, scheme)
    with ExitStack() as resources:
        try:
            pooled = pool.raw_connection()
        except Exception as error:
            raise urls.failure_to_connect(error, dialect, pool.url) from None
        resources.callback(_give_back, pool, pooled)
        engine = _adapt(pooled.dbapi_connection, access, scheme, pool.raw_connection)
        engine.secrets += urls.secrets_in(pool.url)
        resources.push(engine.resources)
        engine.resources = resources.pop_all()
    return engine


def _give_back(pool: Any, pooled: Any) -> None:
    """Give a connection back to its pool. A lost one is discarded, or the pool would log it."""
    try:
        pool.dialect.do_rollback(pooled)
    except Exception:
        pooled.invalidate()
    pooled.close()
