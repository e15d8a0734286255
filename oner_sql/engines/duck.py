"""DuckDB, through a borrowed connection or a relation."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

import duckdb
import numpy as np

from oner_sql.engines.base import Results, Row
from oner_sql.engines.kinds import column_of
from oner_sql.engines.transactions import TransactionalEngine
from oner_sql.schema.access import Access
from oner_sql.schema.columns import Column
from oner_sql.schema.ordinals import Array
from oner_sql.sql.counting import Statement
from oner_sql.sql.dialects import DUCKDB
from oner_sql.sql.relations import Scan

_Result = TypeVar("_Result")

# NumPy would round these to doubles.
_WIDE_TYPES = ("DECIMAL", "HUGEINT", "UHUGEINT", "UBIGINT")


class DuckDBEngine(TransactionalEngine):
    """This engine runs statements in other threads, so that the caller's can interrupt them.

    Left to itself, DuckDB answers Ctrl-C by waiting for its running tasks to end.
    """

    def __init__(self, connection: Any, access: Access, threads: int = 1) -> None:
        super().__init__(DUCKDB, access)
        self.connection = connection
        self._threads = self.resources.enter_context(ThreadPoolExecutor(threads))

    def _execute(self, sql: str, read: Callable[[Any], _Result]) -> _Result:
        future = self._threads.submit(lambda: read(self.connection.execute(sql)))
        try:
            return future.result()
        finally:
            self._stop([future])

    def _stop(self, futures: Sequence[Future[Any]]) -> None:
        while wait(futures, timeout=0.02).not_done:
            self._cancel()

    def _cancel(self) -> None:
        self.connection.interrupt()

    def _batches(self, sql: str, streaming: bool) -> Iterator[Sequence[Row]]:
        """Yield all rows in one batch. DuckDB writes large results to files or arrays itself."""
        yield self._execute(sql, lambda result: [] if result is None else result.fetchall())

    def _fetch(self, result: Any) -> list[Array]:
        if any(str(column[1]).startswith(_WIDE_TYPES) for column in result.description):
            return self._by_column(result.fetchall(), len(result.description))
        return list(result.fetchnumpy().values())

    def arrays(self, queries: Iterable[Statement]) -> Results:
        for query in queries:
            with self._running(query.sql):
                arrays = self._execute(query.sql, self._fetch)
            yield query, arrays

    def integers(self, sql: str) -> Array:
        with self._running(sql):
            return np.asarray(self._execute(sql, self._fetch)[0])

    def _bind(self, sql: str) -> Any:
        return self.connection.sql(sql)

    def _describe(self, sql: str, scan: Scan) -> list[Column]:
        return [column_of(self.dialect, *each[:2]) for each in self._bind(sql).description]

    def _was_interrupted(self, error: BaseException) -> bool:
        is_ours = isinstance(error, RuntimeError) and "interrupted" in str(error)
        return is_ours or isinstance(error, duckdb.InterruptException)

    def _in_transaction(self) -> bool:
        sql = self.writer.render("engines/duckdb_transaction")
        return self.rows(sql) == self.rows(sql)

    def _finish(self, commit: bool) -> None:
        self.connection.execute(self.writer.render("engines/finish", commit=commit))


class RelationEngine(DuckDBEngine):
    """This engine runs on a relation's own connection, which it reaches by a temporary view."""

    def __init__(self, relation: Any, access: Access) -> None:
        super().__init__(relation, access)
        self._view = f"oner_sql_{uuid.uuid4().hex}"
        self.scan = Scan(self.writer.name(self._view))
        drop = self.writer.render("sql/drop", name=self.scan.relation, is_view=True)
        self.resources.callback(self._bind, drop)

    def _bind(self, sql: str) -> Any:
        return self.connection.query(self._view, sql)

    def _execute(self, sql: str, read: Callable[[Any], _Result]) -> _Result:
        """Run the statement in this thread, as a relation cannot be interrupted from another."""
        return read(self._bind(sql))

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        yield
