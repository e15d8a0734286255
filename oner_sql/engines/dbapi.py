"""Any DB-API connection."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from oner_sql.engines.base import BATCH_ROWS, Row
from oner_sql.engines.drivers import driver_of
from oner_sql.engines.kinds import column_of
from oner_sql.engines.transactions import TransactionalEngine
from oner_sql.engines.waiting import cancellable
from oner_sql.schema.access import Access
from oner_sql.schema.columns import Column
from oner_sql.sql.catalogue import column_types_statement
from oner_sql.sql.dialects import Dialect
from oner_sql.sql.relations import Scan, describe_statement


class DbapiEngine(TransactionalEngine):
    def __init__(
        self,
        connection: Any,
        dialect: Dialect,
        access: Access,
        reconnect: Callable[[], Any] | None = None,
    ) -> None:
        super().__init__(dialect, access)
        self.connection = connection
        self.driver = driver_of(connection)
        self.has_transactions = self.driver.has_transactions
        # Opens one more connection like this one. It is None for a borrowed connection.
        self.reconnect = reconnect
        self.resources.enter_context(self.driver.prepared(connection))

    @contextmanager
    def _executed(self, sql: str, streaming: bool = False) -> Iterator[Any]:
        new_cursor = (streaming and self.driver.streaming_cursor) or self.driver.cursor
        cursor = new_cursor(self.connection)
        try:
            # With no parameters, drivers leave a % in a literal alone.
            self._call(cursor, lambda: cursor.execute(sql))
            yield cursor
        finally:
            with suppress(Exception):
                cursor.close()

    def _call(self, cursor: Any, call: Callable[[], Any]) -> Any:
        if self.driver.blocks:
            return cancellable(call, lambda: self._cancel(cursor))
        try:
            return call()
        except (KeyboardInterrupt, SystemExit):
            with suppress(Exception):  # not every driver can cancel
                self._cancel(cursor)
            raise

    def _cancel(self, cursor: Any) -> None:
        self.driver.cancel(self.connection, cursor)

    def _batches(self, sql: str, streaming: bool) -> Iterator[Sequence[Row]]:
        with self._executed(sql, streaming) as cursor:
            while cursor.description and (
                batch := self._call(cursor, lambda: cursor.fetchmany(BATCH_ROWS))
            ):
                # A borrowed connection may be set to return mappings.
                yield [tuple(row.values() if isinstance(row, dict) else row) for row in batch]

    def _describe(self, sql: str, scan: Scan) -> list[Column]:
        with self._executed(sql) as cursor:
            cursor.fetchall()
            if self.dialect.column_types is None:
                return self._columns(cursor, scan)
        described = self.rows(column_types_statement(self.writer, sql))
        return [column_of(self.dialect, *row[:2]) for row in described]

    def _columns(self, cursor: Any, scan: Scan) -> list[Column]:
        return [
            column_of(self.dialect, *each[:2], *each[4:6])
            for each in map(tuple, self.driver.description(cursor))
        ]

    def layout(self, scan: Scan) -> list[Row]:
        if self.dialect.column_types:
            return super().layout(scan)
        sql = describe_statement(self.writer, scan)
        with self._running(sql), self._executed(sql) as cursor:
            cursor.fetchall()
            return [tuple(each)[:6] for each in self.driver.description(cursor)]

    def _in_transaction(self) -> bool | None:
        if self.reconnect is not None:
            return False
        if self.dialect.open_transactions is None:
            return self.driver.in_transaction(self.connection)
        depth = int(self.rows(self.dialect.open_transactions)[0][0])
        # Without autocommit, the driver keeps one open whether or not the caller has used it.
        return None if depth == 1 and self._begins_by_itself() else depth > 0

    def _begins_by_itself(self) -> bool:
        return getattr(self.connection, "autocommit", None) is not True

    def _finish(self, commit: bool) -> None:
        if not self._begins_by_itself():
            with self._executed(self.writer.render("engines/finish", commit=commit)):
                return
        (self.connection.commit if commit else self.connection.rollback)()
