"""The rows that are to be written, whatever computes them: a model or saved bins."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from msgspec import Struct

from oner_sql.errors import quoted
from oner_sql.schema.access import Access
from oner_sql.schema.columns import Column
from oner_sql.sources.source import Source
from oner_sql.sources.text_table import distinct_names
from oner_sql.sql.writer import Expression


class Selection(Struct, frozen=True):
    """Some columns of an open source, and some that are computed from it."""

    source: Source
    passed: Sequence[Column]
    computed: Sequence[str]
    # The passed and the computed columns, in the order that a frame or a table has them.
    names: Sequence[str]
    # For a file or a frame: a query of the given columns and then the computed ones. It may sort.
    file_query: Callable[[Sequence[Column]], Expression]
    # For a table or a view: a query of `names`.
    table_query: Callable[[], Expression]

    @property
    def file_query_names(self) -> list[str]:
        """Return the names of the columns of `file_query(passed)`."""
        return [*(column.name for column in self.passed), *self.computed]

    @property
    def adds_a_column(self) -> bool:
        own = {column.name.casefold() for column in self.source.columns}
        return any(name.casefold() not in own for name in self.computed)

    def header(self, names: Sequence[str], output_format: str) -> tuple[list[str], list[str]]:
        """Return these columns' names as the source spells them, and a note on any that differ.

        JSON and frames cannot repeat a name. Nor can DuckDB's Parquet, in any letter case.
        """
        spelled = [self.source.headings.get(name, name) for name in names]
        if output_format == "parquet":
            header = distinct_names(names)
        elif output_format in ("json", "frame") and len(set(spelled)) < len(spelled):
            header = list(names)
        else:
            header = spelled
        notes = [
            f"The column {quoted(old)} is written as {quoted(new)}, to give it a name of its own."
            for old, new in zip(spelled, header, strict=True)
            if old != new
        ]
        return header, notes


class RowJob(Protocol):
    """A source that is not yet open, and what is to be computed from it."""

    @property
    def source(self) -> Any: ...

    @property
    def access(self) -> Access: ...

    @property
    def where(self) -> str | None: ...

    def selected(self, passing: str | None) -> AbstractContextManager[Selection]:
        """Open the source for an output in the format `passing`.

        With None the output is in the source's own database, which is then opened for writing.
        """
