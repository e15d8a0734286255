"""What every engine offers, and the one place where statements are traced and errors explained."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from oner_sql.engines.failures import explain
from oner_sql.errors import OneRError
from oner_sql.schema.access import Access
from oner_sql.schema.columns import Column, Kind, Ordinal
from oner_sql.schema.ordinals import Array, ordinal_array
from oner_sql.sql import profiling
from oner_sql.sql.counting import Statement
from oner_sql.sql.dialects import Dialect
from oner_sql.sql.relations import Scan, describe_statement
from oner_sql.sql.writer import Expression, Writer

Row: TypeAlias = tuple[Any, ...]
Results: TypeAlias = Generator[tuple[Statement, list[Array]], None, None]

BATCH_ROWS = 50_000


class Engine(ABC):
    """An engine runs statements on one connection. It closes only what is in `resources`."""

    # Whether a column's declared type says what it holds.
    has_strict_types = True
    booleans_are_integers = False
    # Whether `settled` and `kept` hold rows, so that the source is not read again.
    keeps_rows = False

    def __init__(self, dialect: Dialect, access: Access) -> None:
        self.dialect = dialect
        self.writer = Writer(dialect)
        self.access = access
        self.resources = ExitStack()
        # What must not reach an error message.
        self.secrets: list[str] = []

    @abstractmethod
    def _batches(self, sql: str, streaming: bool) -> Iterator[Sequence[Row]]: ...

    @abstractmethod
    def _describe(self, sql: str, scan: Scan) -> list[Column]: ...

    @contextmanager
    def _running(self, sql: str) -> Iterator[None]:
        self._trace(sql)
        with self._explaining(sql):
            yield

    def _trace(self, sql: str) -> None:
        if self.access.trace is not None:
            self.access.trace(sql)

    @contextmanager
    def _explaining(self, sql: str | None = None) -> Iterator[None]:
        try:
            yield
        except OneRError:
            raise
        except Exception as error:
            if self._was_interrupted(error):
                raise KeyboardInterrupt from None
            failure = explain(
                error, f"{self.dialect.title} could not run a statement", self.secrets
            )
            failure.sql = sql
            raise failure from (None if self.secrets else error)

    def _was_interrupted(self, error: BaseException) -> bool:
        """Return whether a driver's error is its way to report Ctrl-C."""
        return False

    def rows(self, sql: str) -> list[Row]:
        with self._running(sql):
            return [row for batch in self._batches(sql, streaming=False) for row in batch]

    def stream(self, sql: str) -> Iterator[Sequence[Row]]:
        """Yield a result of any size, a batch of rows at a time."""
        with self._running(sql):
            yield from self._batches(sql, streaming=True)

    def arrays(self, queries: Iterable[Statement]) -> Results:
        """Yield each query with its result, which is one masked array for each column."""
        for query in queries:
            yield query, self._by_column(self.rows(query.sql), len(query.outputs))

    @staticmethod
    def _by_column(rows: Sequence[Row], width: int) -> list[Array]:
        table = np.array(rows, dtype=object).reshape(-1, width)
        return [np.ma.masked_array(column, np.equal(column, np.array(None))) for column in table.T]

    def integers(self, sql: str) -> Array:
        """Return the result of a query of one integer column, however many rows it has."""
        batches = [np.array(batch, dtype=np.int32).ravel() for batch in self.stream(sql)]
        return np.concatenate([np.empty(0, np.int32), *batches])

    def aggregates(self, scan: Scan, aggregates: Sequence[Expression]) -> list[Any]:
        """Return each aggregate's value over a scan, in as few statements as the engine allows."""
        statements = profiling.aggregate_statements(self.writer, scan, aggregates)
        return [value for sql in statements for value in self.rows(sql)[0]]

    def describe(self, scan: Scan) -> list[Column]:
        self.secrets += scan.secrets
        sql = describe_statement(self.writer, scan)
        with self._running(sql):
            return self._describe(sql, scan)

    def layout(self, scan: Scan) -> list[Row]:
        """Return the columns' names and exact types, in a form that is only good for comparing."""
        return [(column.name, column.type_name) for column in self.describe(scan)]

    def files(self) -> list[Path]:
        """Return the files that hold this database, and those attached to it."""
        if not self.dialect.in_files:
            return []
        databases = self.rows(self.writer.render("engines/database_files"))
        return [Path(file) for _, _, file in databases if file]

    def settle_kinds(self, scan: Scan, columns: Sequence[Column]) -> list[Column]:
        """Return the columns with their kinds, read from the values where types do not tell."""
        return list(columns)

    def ordinal(self, fetched: Any, kind: Kind) -> Ordinal:
        """Convert a fetched `Writer.ordinal` to the Python type of its kind, or None if missing."""
        if fetched is None or fetched != fetched:
            return None
        if kind is Kind.TEXT:
            text = fetched.decode() if isinstance(fetched, bytes | bytearray) else str(fetched)
            return text.removesuffix(self.dialect.text_suffix)
        if kind is Kind.DECIMAL:
            return Decimal(str(fetched))
        return float(fetched) + 0.0 if kind is Kind.FLOAT else int(fetched)

    def ordinals(self, fetched: Array, kind: Kind) -> tuple[Array, Array]:
        """Return the values that are present in a fetched column, and a mask of their rows."""
        present = ~np.ma.getmaskarray(fetched)
        values = np.ma.getdata(fetched)
        if values.dtype == object and kind in (Kind.TEXT, Kind.DECIMAL):
            values = np.array([self.ordinal(v, kind) for v in values[present].tolist()], object)
            valid = np.not_equal(values, np.array(None))
        else:
            values = ordinal_array(values[present], kind)
            valid = values == values
        if valid.all():
            return values, present
        present[present] = valid
        return values[valid], present

    def settled(self, scan: Scan) -> Scan:
        """Return a scan of the same rows that is cheap to repeat, if the engine can keep them."""
        return scan

    def kept(self, scan: Scan) -> Scan:
        """Return the same for a query of ours. Its rows may give way to those of the next."""
        return scan

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read under one snapshot where there are any, and leave the connection as it was."""
        yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Change the database, wholly or not at all where the engine can."""
        yield

    def close(self) -> None:
        with suppress(Exception):  # a lost connection must not hide the error that it caused
            self.resources.close()
