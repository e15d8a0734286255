"""One record for the habits of each DB-API driver, where the standard leaves them open."""

import socket
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime, timedelta, timezone
from typing import Any

from msgspec import Struct, structs

_REDSHIFT_VERSION = 80002  # of the PostgreSQL that it claims to be
_CANCEL_REQUEST = struct.pack("!ii", 16, 80877102)
_NUMERIC_OID = 1700
_ODBC_DBMS_NAME = 17
_ODBC_DATETIMEOFFSET = -155


class Driver(Struct, frozen=True):
    # The name of the dialect that a connection speaks, if that can be told.
    dialect: Callable[[Any], str | None] = lambda connection: None
    # False where every statement stands alone, and a commit or a rollback may be an error.
    has_transactions: bool = True
    # None where the driver cannot tell.
    in_transaction: Callable[[Any], bool | None] = lambda connection: getattr(
        connection, "in_transaction", None
    )
    # True where Ctrl-C would go unheard, or break the connection. Its calls get their own thread.
    blocks: bool = False
    cancel: Callable[[Any, Any], object] = lambda connection, cursor: cursor.cancel()
    cursor: Callable[[Any], Any] = lambda connection: connection.cursor()
    # A cursor that does not hold its whole result, where the plain one does.
    streaming_cursor: Callable[[Any], Any] | None = None
    description: Callable[[Any], Sequence[Any]] = lambda cursor: cursor.description
    # What a connection needs for as long as we use it.
    prepared: Callable[[Any], AbstractContextManager[Any]] = nullcontext


def _speaks(name: str) -> Callable[[Any], str]:
    return lambda connection: name


def _postgres_or_redshift(connection: Any) -> str:
    return "redshift" if connection.info.server_version == _REDSHIFT_VERSION else "postgres"


def _cancel_redshift(connection: Any, cursor: Any) -> None:
    """Send PostgreSQL's cancel request over a second socket, as the driver has no call for it."""
    with socket.socket(connection._usock.family) as second:
        second.settimeout(5)
        second.connect(connection._usock.getpeername())
        second.sendall(_CANCEL_REQUEST + connection._backend_key_data)
        second.recv(1)  # the server hangs up once it has acted


def _describe_redshift(cursor: Any) -> list[Any]:
    """Return the cursor's description, with the sizes of decimals, which the driver leaves out."""
    described = []
    for (name, oid, *_), field in zip(cursor.description, cursor.ps["row_desc"], strict=True):
        modifier = field["type_modifier"]
        is_sized = oid == _NUMERIC_OID and modifier > 0
        digits = divmod(modifier - 4, 2**16) if is_sized else (None, None)
        described.append((name, oid, None, modifier, *digits))
    return described


def _unbuffered_pymysql(connection: Any) -> Any:
    from pymysql.cursors import SSCursor

    return connection.cursor(SSCursor)


def _sqlite_cursor(connection: Any) -> Any:
    cursor = connection.cursor()
    cursor.row_factory = None
    return cursor


def _odbc_dialect(connection: Any) -> str | None:
    return "tsql" if connection.getinfo(_ODBC_DBMS_NAME) == "Microsoft SQL Server" else None


def _zoned_time(packed: bytes | None) -> datetime | None:
    if packed is None:
        return None
    *clock, nanoseconds, hours, minutes = struct.unpack("<6hI2h", packed)
    zone = timezone(timedelta(hours=hours, minutes=minutes))
    return datetime(*clock).replace(microsecond=nanoseconds // 1000, tzinfo=zone)


@contextmanager
def _reading_zoned_times(connection: Any) -> Iterator[None]:
    """Teach a pyodbc connection to fetch a DATETIMEOFFSET, for as long as we use it."""
    if connection.get_output_converter(_ODBC_DATETIMEOFFSET) is not None:
        yield
        return
    connection.add_output_converter(_ODBC_DATETIMEOFFSET, _zoned_time)
    try:
        yield
    finally:
        connection.remove_output_converter(_ODBC_DATETIMEOFFSET)


_LIBPQ = Driver(
    _postgres_or_redshift,
    in_transaction=lambda connection: bool(connection.info.transaction_status),
    cancel=lambda connection, cursor: connection.cancel(),
)
# By the module of the connection's class.
_DRIVERS = {
    "_duckdb": Driver(_speaks("duckdb")),
    "duckdb": Driver(_speaks("duckdb")),
    "sqlite3": Driver(_speaks("sqlite"), cursor=_sqlite_cursor),
    "psycopg": structs.replace(
        _LIBPQ, streaming_cursor=lambda connection: connection.cursor("oner_sql")
    ),
    "psycopg2": structs.replace(_LIBPQ, blocks=True),
    "pg8000": Driver(
        _speaks("postgres"), in_transaction=lambda connection: connection._in_transaction
    ),
    "redshift_connector": Driver(
        _speaks("redshift"), blocks=True, cancel=_cancel_redshift, description=_describe_redshift
    ),
    "pymysql": Driver(
        _speaks("mysql"),
        in_transaction=lambda connection: bool(connection.server_status & 1),
        blocks=True,
        streaming_cursor=_unbuffered_pymysql,
    ),
    "MySQLdb": Driver(_speaks("mysql")),
    "mysql.connector": Driver(_speaks("mysql")),
    "mariadb": Driver(_speaks("mysql")),
    "chdb": Driver(_speaks("clickhouse"), has_transactions=False),
    "clickhouse_driver": Driver(_speaks("clickhouse"), has_transactions=False),
    "trino": Driver(
        _speaks("trino"), in_transaction=lambda connection: connection.transaction is not None
    ),
    # These two cancel by themselves on Ctrl-C.
    "snowflake.connector": Driver(_speaks("snowflake"), has_transactions=False),
    "pyathena": Driver(_speaks("athena"), has_transactions=False),
    "databricks.sql": Driver(_speaks("databricks"), has_transactions=False),
    "pyodbc": Driver(_odbc_dialect, blocks=True, prepared=_reading_zoned_times),
    "mssql_python": Driver(_speaks("tsql")),
}


def comes_from(thing: Any, module: str) -> bool:
    return any(f"{kind.__module__}.".startswith(f"{module}.") for kind in type(thing).__mro__)


def driver_of(connection: Any) -> Driver:
    known = (driver for module, driver in _DRIVERS.items() if comes_from(connection, module))
    return next(known, Driver())
