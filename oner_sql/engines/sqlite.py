"""SQLite, where a column's values decide its kind, whatever was declared."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from oner_sql.engines.base import Engine, Row
from oner_sql.engines.dbapi import DbapiEngine
from oner_sql.engines.failures import explain
from oner_sql.engines.kinds import column_of
from oner_sql.errors import quoted
from oner_sql.schema.access import Access
from oner_sql.schema.columns import Column, Kind
from oner_sql.sql.dialects import SQLITE
from oner_sql.sql.dialects.sqlite import HASH_FUNCTION
from oner_sql.sql.relations import Scan

_COLUMNS_PER_SCAN = 300
_FIGURES_PER_COLUMN = 5
_DATE_LENGTH = len("2024-03-01")
_STEPS_BETWEEN_SIGNAL_CHECKS = 200_000


class SQLiteEngine(DbapiEngine):
    has_strict_types = False
    _has_hash = False

    @classmethod
    def open(cls, access: Access, path: str, writable: bool = False) -> "SQLiteEngine":
        uri = f"{Path(path).resolve().as_uri()}?mode={'rw' if writable else 'ro'}"
        try:
            connection = sqlite3.connect(uri, uri=True, isolation_level=None)
        except sqlite3.Error as error:
            raise explain(error, f"SQLite could not open {quoted(path)}") from error
        # Python sees Ctrl-C only while Python code runs.
        connection.set_progress_handler(lambda: None, _STEPS_BETWEEN_SIGNAL_CHECKS)
        engine = cls(connection, SQLITE, access)
        engine.resources.callback(connection.close)
        connection.execute(
            engine.writer.render("engines/sqlite_threads", threads=os.cpu_count() or 1)
        )
        return engine

    @contextmanager
    def _executed(self, sql: str, streaming: bool = False) -> Iterator[Any]:
        if HASH_FUNCTION in sql and not self._has_hash:
            self.connection.create_function(HASH_FUNCTION, 1, _text_hash, deterministic=True)
            self.resources.callback(self.connection.create_function, HASH_FUNCTION, 1, None)
            self._has_hash = True
        with super()._executed(sql, streaming) as cursor:
            yield cursor

    def layout(self, scan: Scan) -> list[Row]:
        """Return the names and declared types, which decide how stored values are converted."""
        return Engine.layout(self, scan)

    def _columns(self, cursor: Any, scan: Scan) -> list[Column]:
        declared: dict[str, str] = {}
        if scan.parts:
            name = [self.writer.string(part) for part in reversed(scan.parts)]
            rows = self.rows(self.writer.render("engines/sqlite_declared", name=name))
            declared = dict(rows)
        columns = [
            column_of(SQLITE, name, declared.get(name, "")) for name, *_ in cursor.description
        ]
        # Until the values are seen, a column of no known type may hold anything.
        return [
            replace(c, kind=Kind.FLOAT, type_name="") if c.kind is Kind.OTHER else c
            for c in columns
        ]

    def settle_kinds(self, scan: Scan, columns: Sequence[Column]) -> list[Column]:
        # A TEXT column turns numbers into text, so there is nothing to find out.
        open_ones = [column for column in columns if column.kind is not Kind.TEXT]
        settled = {}
        for start in range(0, len(open_ones), _COLUMNS_PER_SCAN):
            batch = open_ones[start : start + _COLUMNS_PER_SCAN]
            asked = [(self.writer.column(c), c.kind, bool(c.type_name)) for c in batch]
            (row,) = self.rows(
                self.writer.render("engines/sqlite_contents", scan=scan, columns=asked)
            )
            for position, column in enumerate(batch):
                at = position * _FIGURES_PER_COLUMN
                settled[column] = _by_contents(column, *row[at : at + _FIGURES_PER_COLUMN])
        return [settled.get(column, column) for column in columns]

    def _was_interrupted(self, error: BaseException) -> bool:
        code = getattr(error, "sqlite_errorcode", None)
        return code == sqlite3.SQLITE_INTERRUPT

    def _in_transaction(self) -> bool:
        return bool(self.connection.in_transaction)

    def _begins_by_itself(self) -> bool:
        """Return False, as the driver begins a transaction only before it changes rows."""
        return False


def _text_hash(text: str | None) -> int | None:
    if text is None:
        return None
    return int.from_bytes(hashlib.md5(text.encode(), usedforsecurity=False).digest()[:4])


def _by_contents(
    column: Column, least_type: str, last_type: str | None, fits: int, longest: int, zoned: int
) -> Column:
    """Return the column with the kind of its values, from what `sqlite_contents` found in them.

    Numbers sort before text, so the least value is a number if any is.
    """
    if least_type == "null":
        return column
    if least_type == "blob":
        return Column(column.name, Kind.OTHER, "blob")
    if least_type == "text" and column.kind is Kind.TIME:
        return column if fits else replace(column, kind=Kind.TEXT)
    if least_type == "text":
        kind = (
            Kind.TIMESTAMPTZ if zoned else Kind.TIMESTAMP if longest > _DATE_LENGTH else Kind.DATE
        )
        if column.kind in (Kind.TIMESTAMP, Kind.TIMESTAMPTZ) and kind is Kind.DATE:
            kind = column.kind
        is_time = fits and column.kind is not Kind.BOOLEAN
        return replace(column, kind=kind if is_time else Kind.TEXT)
    if last_type == "text":
        return Column(column.name, Kind.OTHER, "numbers mixed with text")
    if last_type == "real":
        return replace(column, kind=Kind.FLOAT)
    is_flag = fits and column.kind is Kind.BOOLEAN
    return replace(column, kind=Kind.BOOLEAN if is_flag else Kind.INTEGER)
