"""MySQL and MariaDB, through PyMySQL or a driver like it."""

import socket
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from oner_sql.engines.dbapi import DbapiEngine
from oner_sql.schema.columns import Column, Kind
from oner_sql.sql import profiling
from oner_sql.sql.relations import Scan

_TINYINT, _BIT = 1, 16
_BINARY_CHARSET = 63
# The greatest ordinal of a kind, and what a column with any beyond it holds.
_WIDER = {Kind.BOOLEAN: (1, Kind.INTEGER), Kind.TIME: (Kind.TIME.bounds[1], Kind.INTERVAL)}
_LOGIN = ("host", "port", "user", "password", "unix_socket")


class MySQLEngine(DbapiEngine):
    booleans_are_integers = True

    def _columns(self, cursor: Any, scan: Scan) -> list[Column]:
        columns = super()._columns(cursor, scan)
        # Only the character set tells BLOB from TEXT, and DB-API has no place for it.
        fields = getattr(getattr(cursor, "_result", None), "fields", ())
        binary = {field.name for field in fields if field.charsetnr == _BINARY_CHARSET}
        for position, (name, code, _, length, *_) in enumerate(cursor.description):
            if code in (_TINYINT, _BIT) and length == 1:
                columns[position] = replace(columns[position], kind=Kind.BOOLEAN)
            elif name in binary and columns[position].kind is Kind.TEXT:
                columns[position] = Column(name, Kind.OTHER, "binary")
        return columns

    def settle_kinds(self, scan: Scan, columns: Sequence[Column]) -> list[Column]:
        """Return the columns, with a wider kind for each whose values do not fit its own.

        BOOLEAN is TINYINT(1) here, and may hold small numbers. TIME may hold any length of time.
        """
        unsure = [column for column in columns if column.kind in _WIDER]
        ends = [end for each in unsure for end in profiling.min_and_max(self.writer, each)]
        settled = {}
        for position, end in enumerate(self.aggregates(scan, ends)):
            column = unsure[position // 2]
            most, wider = _WIDER[column.kind]
            if end is not None and not 0 <= end <= most:
                settled[column] = replace(column, kind=wider)
        return [settled.get(column, column) for column in columns]

    def _cancel(self, cursor: Any) -> None:
        """Kill the query from a second connection, as the server runs on if its client leaves."""
        first = self.connection
        kill = self.writer.render("engines/mysql_kill", id=int(first.thread_id()))
        try:
            with closing(self.reconnect() if self.reconnect else _another(first)) as second:
                second.cursor().execute(kill)
        except Exception:  # there may be no second connection to be had, and we must not hang
            first._sock.shutdown(socket.SHUT_RDWR)

    def _in_transaction(self) -> bool | None:
        self.rows(self.writer.render("engines/mysql_status"))
        return super()._in_transaction()


def _another(connection: Any) -> Any:
    """Open a second PyMySQL connection with the same login, encrypted if the first one is."""
    import ssl  # which is slow to load, and by now the driver has loaded

    is_encrypted = isinstance(connection._sock, ssl.SSLSocket)
    login = {name: getattr(connection, name) for name in _LOGIN}
    return type(connection)(**login, ssl=connection.ctx if is_encrypted else None)
