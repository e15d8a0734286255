"""A DuckDB of our own, in memory or on a database file, where we may keep rows and use threads."""

import os
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

import duckdb

from oner_sql.engines.base import Results
from oner_sql.engines.duck import DuckDBEngine
from oner_sql.engines.failures import explain
from oner_sql.errors import InputError, quoted
from oner_sql.schema.access import Access
from oner_sql.schema.ordinals import Array
from oner_sql.sql.counting import Statement
from oner_sql.sql.relations import Scan, table_name
from oner_sql.sql.writer import Expression

# A frame or a view with more columns takes longer to bind in each statement than to copy once.
WIDE = 200
_MOST_AT_ONCE = 4
_OWN_CATALOGS = ("memory", "main", "temp", "system")


class EmbeddedEngine(DuckDBEngine):
    keeps_rows = True

    def __init__(self, access: Access, path: Path | None = None, writable: bool = False) -> None:
        self._at_once = min(access.threads or os.cpu_count() or 1, _MOST_AT_ONCE)
        self._frames: dict[str, Any] = {}
        self._cursors: list[Any] = []
        with ExitStack() as resources:
            # Holds spill files and decoded copies, and goes when the engine closes.
            folder = tempfile.TemporaryDirectory(prefix="oner_sql_")
            self.scratch = Path(resources.enter_context(folder))
            connection = resources.enter_context(_connect(access, self.scratch))
            super().__init__(connection, access, self._at_once)
            resources.push(self.resources)
            catalog = None if path is None else self._attach(path, writable)
            self._settings = self.writer.render("engines/duckdb_settings", catalog=catalog)
            connection.execute(self._settings)
            self.resources = resources.pop_all()

    def _attach(self, path: Path, writable: bool) -> Expression:
        """Attach a database file, and return the name of its catalog.

        Unlike a direct connection, this can share a file that others in the process read.
        """
        stem = path.name.lstrip(".").partition(".")[0]  # the name that its views know it by
        catalog = self.writer.name(f"{stem}_db" if stem.lower() in _OWN_CATALOGS else stem)
        location = self.writer.string(str(path.resolve()))
        sql = self.writer.render(
            "engines/duckdb_attach", path=location, catalog=catalog, writable=writable
        )
        try:
            self.connection.execute(sql)
        except duckdb.Error as error:
            raise explain(error, f"DuckDB could not open {quoted(path, 200)}") from error
        return catalog

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Do nothing, as no other process can write to a database that we hold open."""
        yield

    def register(self, name: str, frame: Any) -> Scan:
        self.connection.register(name, frame)
        if not hasattr(frame, "shape"):  # a stream, which can be read only once
            return self.stage(f"{name}_kept", self.writer.name(name))
        self._frames[name] = frame
        return Scan(self.writer.name(name), costly=frame.shape[-1] > WIDE)

    def stage(self, name: str, relation: Expression) -> Scan:
        """Run a query once, and keep its rows until the engine closes."""
        table = table_name(self.writer, f"memory.main.{name}")
        self.rows(self.writer.render("engines/stage", name=table, relation=relation))
        return Scan(table)

    def settled(self, scan: Scan) -> Scan:
        if not scan.costly:
            return scan
        return replace(self.stage("oner_sql_kept", scan.relation), filters=scan.filters)

    def kept(self, scan: Scan) -> Scan:
        return self.stage("oner_sql_working", scan.relation)

    def arrays(self, queries: Iterable[Statement]) -> Results:
        """Yield each query with its result, running several queries at once.

        DuckDB gives one thread to each row group, and a table may have few. Python also reads one
        result while the engine works on the next.
        """
        running: deque[tuple[Statement, Future[list[Array]]]] = deque()

        def oldest() -> tuple[Statement, list[Array]]:
            query, future = running[0]
            with self._explaining(query.sql):
                arrays = future.result()
            running.popleft()
            return query, arrays

        try:
            # One more than the threads, so that none waits while a result is read.
            for query, turn in zip(queries, cycle(range(self._at_once + 1))):
                self._trace(query.sql)
                running.append(
                    (query, self._threads.submit(self._run, self._cursor(turn), query.sql))
                )
                if len(running) > self._at_once:
                    yield oldest()
            while running:
                yield oldest()
        finally:
            self._stop([future for _, future in running])

    def _cursor(self, turn: int) -> Any:
        if turn == len(self._cursors):
            self._cursors.append(self.connection.cursor().execute(self._settings))
            self._cursors[turn].execute(self.writer.render("engines/duckdb_any_order"))
            for name, frame in self._frames.items():
                self._cursors[turn].register(name, frame)
        return self._cursors[turn]

    def _run(self, cursor: Any, sql: str) -> list[Array]:
        return self._fetch(cursor.execute(sql))

    def _cancel(self) -> None:
        for each in (self.connection, *self._cursors):
            each.interrupt()


def _connect(access: Access, scratch: Path) -> Any:
    config: dict[str, Any] = {"temp_directory": str(scratch), "python_enable_replacements": False}
    if access.threads is not None:
        config["threads"] = int(access.threads)
    if access.memory_limit is not None:
        config["memory_limit"] = str(access.memory_limit)
    try:
        return duckdb.connect(config=config)
    except duckdb.Error:
        if access.memory_limit is None:
            raise
        raise InputError(
            f"memory_limit cannot be {quoted(access.memory_limit)}; give a size such as 2GB"
        ) from None
