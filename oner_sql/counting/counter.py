"""The row counter sends every count statement, and checks that the results agree."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np

from oner_sql.counting import batches, parsing
from oner_sql.counting.counts import ColumnCounts
from oner_sql.counting.parsing import Axis, CountResult
from oner_sql.counting.roles import Treatment
from oner_sql.engines.base import Engine
from oner_sql.errors import SourceChangedError
from oner_sql.metrics.sums import Sums
from oner_sql.schema import limits
from oner_sql.schema.columns import Ordinal
from oner_sql.schema.ordinals import Array
from oner_sql.sql.counting import (
    CellColumns,
    Deviation,
    NodeNumbering,
    Request,
    Rows,
    Statement,
    grouped_statement,
    stacked_statement,
)
from oner_sql.sql.folds import Folding

# A column may have these cells beyond those that it is allowed: NULL, NaN and the two infinities.
_SPARE_CELLS = 4
# Columns are grouped together by estimates, so their result may be this many times too large.
_GROUPED_RESULT_SLACK = 4
# Every engine takes a LIMIT that is a 32-bit integer.
_MAX_LIMIT = 2**31 - 1


@dataclass
class RowCounter:
    """A row counter counts one set of rows by any column's cells, and by node, fold and class.

    It remembers the totals of the first count. If a later count disagrees with them, the source
    has changed, and it raises `SourceChangedError`.
    """

    engine: Engine
    treatment: Treatment
    rows: Rows
    # How many rows the scan has. For a sample, it is the rows that the sample is drawn from.
    size: int
    classes: Axis
    folds: Axis = field(default_factory=lambda: Axis.numbered(1))
    # By node and fold. Every column must add up to these.
    known_totals: Sums | None = None

    def by_fold(self, folding: Folding, folds: Axis) -> "RowCounter":
        """Return a counter that counts these folds apart, whose totals are not yet known."""
        rows = replace(self.rows, folding=folding)
        return replace(self, rows=rows, folds=folds, known_totals=None)

    def by_node(self, nodes: NodeNumbering) -> "RowCounter":
        """Return a counter that counts these nodes apart, whose totals are not yet known."""
        return replace(self, rows=replace(self.rows, nodes=nodes), known_totals=None)

    def summing(self, deviation: Deviation) -> "RowCounter":
        """Return a counter that sums this deviation's terms, whose totals are not yet known."""
        rows = replace(self.rows, target_deviation=deviation)
        return replace(self, rows=rows, known_totals=None)

    def with_totals(self, totals: Sums) -> "RowCounter":
        """Return a copy of this counter that has its totals by node and fold already."""
        return replace(self, known_totals=totals)

    @property
    def totals(self) -> Sums:
        """The sums by node and fold. They take a statement if no column has been counted yet."""
        if self.known_totals is None:
            ((statement, arrays),) = self.engine.arrays([self._statement([])])
            result = self._parse(statement, arrays)
            if result is None:
                raise SourceChangedError
            self._record_or_check_totals(result.by_node(self.rows.node_count))
        assert self.known_totals is not None
        return self.known_totals

    def count(self, requests: Sequence[Request], activity: str) -> list[list[ColumnCounts] | None]:
        """Return each request's counts in each node, or None if it has more cells than it allows.

        `activity` is the name under which progress is reported.
        """
        counted: dict[int, list[ColumnCounts] | None] = {}
        pending = self._batches(requests)
        while pending:
            statements = (self._statement([requests[i] for i in batch]) for batch in pending)
            with closing(self.engine.arrays(statements)) as fetched:
                for batch, (statement, arrays) in zip(pending, fetched, strict=True):
                    counted.update(self._read_batch(requests, batch, statement, arrays))
                    if self.engine.access.progress is not None:
                        self.engine.access.progress(activity, len(counted) / len(requests))
            # Where a shared statement was cut short, each of its requests is sent again alone.
            pending = [[i] for i in range(len(requests)) if i not in counted]
        return [counted[i] for i in range(len(requests))]

    @property
    def _stacks_columns(self) -> bool:
        """Whether to count many columns in one scan, as statements or scans cost the most."""
        if self.engine.dialect.shape == "stacked" or self.size <= limits.EXACT_ROWS:
            return True
        rows = self.rows
        if rows.scan.costly or rows.sample_limit:
            return True
        return rows.folding is not None and rows.folding.costly

    def _batches(self, requests: Sequence[Request]) -> list[list[int]]:
        dialect = self.engine.dialect
        if self._stacks_columns:
            return batches.for_stacked_statements(requests, dialect, self.rows.node_count)
        groups_per_cell = self.rows.node_count * len(self.folds) * len(self.classes)
        return batches.for_grouped_statements(requests, dialect.pack_groups / groups_per_cell)

    def _statement(self, requests: Sequence[Request]) -> Statement:
        """Return the statement for one batch. With no requests, it counts the totals."""
        writer = self.engine.writer
        if len(requests) <= 1:
            return grouped_statement(writer, self.rows, requests, self._row_limit(requests))
        if self._stacks_columns:
            return stacked_statement(writer, self.rows, requests, self._row_limit(requests))
        limit = min(_GROUPED_RESULT_SLACK * self.engine.dialect.pack_groups, _MAX_LIMIT)
        return grouped_statement(writer, self.rows, requests, limit)

    def _row_limit(self, requests: Sequence[Request]) -> int:
        """Return one more row than the requests allow, so that a column of names is cut short."""
        cells = sum(request.allowed + _SPARE_CELLS for request in requests) if requests else 1
        nodes = self.rows.node_count
        if self.rows.nodes is not None:
            nodes += 1  # for the rows that are in no node
        return min(cells * nodes * len(self.folds) * len(self.classes) + 1, _MAX_LIMIT)

    def _parse(self, statement: Statement, arrays: Sequence[Array]) -> CountResult | None:
        """Return a statement's result, or None if its limit cut it short."""
        if len(arrays[0]) >= statement.limit:
            return None
        columns = dict(zip(statement.outputs, arrays, strict=True))
        return parsing.read_result(self.engine, self.rows, columns, self.classes, self.folds)

    def _read_batch(
        self,
        requests: Sequence[Request],
        batch: Sequence[int],
        statement: Statement,
        arrays: Sequence[Array],
    ) -> dict[int, list[ColumnCounts] | None]:
        """Return the counts that one statement has settled, by the position of their request."""
        result = self._parse(statement, arrays)
        if result is None:
            # Only a request that was alone is known to be the one with too many cells.
            return {batch[0]: None} if len(batch) == 1 else {}
        counted = {}
        parts = result.by_request(len(batch))
        for position, cell_columns, part in zip(batch, statement.cell_columns, parts, strict=True):
            counted[position] = self._read_request(requests[position], cell_columns, part)
        return counted

    def _read_request(
        self, request: Request, cell_columns: CellColumns, result: CountResult
    ) -> list[ColumnCounts] | None:
        """Return a request's counts in each node, or None if a node has too many cells."""
        by_node = result.by_node(self.rows.node_count)
        if not request.partial and self.rows.sample_limit is None:
            self._record_or_check_totals(by_node)

        ordered = self.treatment.is_ordered(request.column) and not request.presence
        special: tuple[Ordinal, ...] = ()
        if ordered:
            special = tuple(self.treatment.special.get(request.column, ()))
        counts = []
        for part in by_node:
            cells = parsing.read_cells(self.engine, request.kind, cell_columns, part, special)
            counts.append(
                ColumnCounts(request.column, ordered, cells.low, cells.high, special, cells.entries)
            )

        allowed = request.allowed if request.by_value else request.allowed + _SPARE_CELLS
        if any(len(in_node.low) > allowed for in_node in counts):
            return None
        return counts

    def _record_or_check_totals(self, by_node: Sequence[CountResult]) -> None:
        """Keep the totals of a count of all the rows, or check them against those already kept."""
        totals = self.rows.sums_type.stacked(
            [part.entries.sums_by(part.entries.fold, len(self.folds)) for part in by_node]
        )
        if self.known_totals is None:
            self.known_totals = totals
        # Below the root some rows are in no node, so only the root's size is known.
        if self.rows.nodes is None and totals.rows_by_class.sum() != self.size:
            raise SourceChangedError
        if not np.array_equal(totals.rows_by_class, self.known_totals.rows_by_class):
            raise SourceChangedError
