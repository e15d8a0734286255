"""The one way to count: these statistics, for these columns, in these nodes and folds."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from oner_sql.counting import batches, parsing
from oner_sql.counting.counts import ColumnCounts
from oner_sql.counting.parsing import Axis, Result
from oner_sql.counting.roles import Treatment
from oner_sql.engines.base import Engine
from oner_sql.errors import SourceChangedError
from oner_sql.metrics.sums import Sums
from oner_sql.schema import limits
from oner_sql.schema.ordinals import Array
from oner_sql.sql.counting import Request, Rows, Statement, count_statement

# Cells beyond those allowed for: NULL, NaN and the two infinities.
_SPARE_CELLS = 4


@dataclass
class RowCounter:
    engine: Engine
    treatment: Treatment
    rows: Rows
    # How many rows the scan has, or about how many if it is a sample.
    size: int
    classes: Axis
    folds: Axis = field(default_factory=lambda: Axis.numbered(1))
    # By node and fold. Every column must add up to these.
    known_totals: Sums | None = None

    def regrouped(self, folds: Axis | None = None, **changes: Any) -> "RowCounter":
        """The same, with these changes to its `Rows`."""
        rows = replace(self.rows, **changes)
        return replace(self, rows=rows, folds=folds or self.folds, known_totals=None)

    def with_totals(self, totals: Sums) -> "RowCounter":
        """Return the same counter, knowing its totals by node and fold without a statement."""
        return replace(self, known_totals=totals)

    @property
    def totals(self) -> Sums:
        """From the first column that was counted, or else from a statement of their own."""
        if self.known_totals is None:
            (fetched,) = self.engine.arrays([self._statement([], stacked=False)])
            result = self._result(*fetched)
            if result is None:
                raise SourceChangedError
            self._check(result.split_by("oner_node", self.rows.nodes))
        assert self.known_totals is not None
        return self.known_totals

    def count(self, requests: Sequence[Request], step: str) -> list[list[ColumnCounts] | None]:
        """For each request, its counts in each node; None if it has more cells than it allows."""
        results: dict[int, list[ColumnCounts] | None] = {}
        stacked, nodes = self._stacks(), self.rows.nodes
        room = self.engine.dialect.pack_groups / (nodes * len(self.folds) * len(self.classes))
        plan = (
            batches.stacks(requests, self.engine.dialect, nodes)
            if stacked
            else batches.packs(requests, room)
        )
        while plan:
            groups = [[requests[i] for i in batch] for batch in plan]
            statements = (self._statement(each, stacked and len(each) > 1) for each in groups)
            with closing(self.engine.arrays(statements)) as fetched:
                for batch, group, (statement, arrays) in zip(plan, groups, fetched, strict=True):
                    result = self._result(statement, arrays)
                    if result is not None:
                        parts = zip(
                            group,
                            statement.slots,
                            result.split_by("request", len(group)),
                            strict=True,
                        )
                        results.update(
                            zip(batch, (self._counts(*each) for each in parts), strict=True)
                        )
                    elif len(batch) == 1:
                        results[batch[0]] = None
                    if self.engine.access.progress is not None:
                        self.engine.access.progress(step, len(results) / len(requests))
            # Where a shared statement was cut short, each of its columns goes alone.
            plan = [[i] for i in range(len(requests)) if i not in results]
        return [results[i] for i in range(len(requests))]

    def _stacks(self) -> bool:
        """One scan for many columns is best where statements, or each scan, cost the most."""
        rows = self.rows
        is_costly = rows.scan.costly or rows.sample_limit or (rows.folding and rows.folding.costly)
        is_small = self.size <= limits.EXACT_ROWS
        return self.engine.dialect.shape == "stacked" or is_small or bool(is_costly)

    def _statement(self, requests: Sequence[Request], stacked: bool) -> Statement:
        """Its limit keeps a column of names from leaving the engine."""
        cells = sum(request.allowed + _SPARE_CELLS for request in requests) or 1
        nodes = self.rows.nodes + (self.rows.node is not None)
        limit = cells * nodes * len(self.folds) * len(self.classes) + 1
        if not stacked and len(requests) > 1:
            limit = 4 * self.engine.dialect.pack_groups
        writer = self.engine.writer
        return count_statement(writer, self.rows, requests, stacked, min(limit, 2**31 - 1))

    def _result(self, statement: Statement, arrays: Sequence[Array]) -> Result | None:
        if len(arrays[0]) >= statement.limit:
            return None
        columns = dict(zip(statement.outputs, arrays, strict=True))
        return parsing.result_of(self.engine, self.rows, columns, self.classes, self.folds)

    def _counts(
        self, request: Request, slot: tuple[str, str | None], result: Result
    ) -> list[ColumnCounts] | None:
        column, by_node = request.column, result.split_by("oner_node", self.rows.nodes)
        if not request.partial and self.rows.sample_limit is None:
            self._check(by_node)
        ordered = self.treatment.is_ordered(column) and not request.presence
        special = tuple(self.treatment.special.get(column, ()) if ordered else ())
        counts = [
            parsing.counts_of(self.engine, request, slot, each, ordered, special)
            for each in by_node
        ]
        allowed = request.allowed + (0 if request.by_value else _SPARE_CELLS)
        return None if any(len(each.low) > allowed for each in counts) else counts

    def _check(self, by_node: Sequence[Result]) -> None:
        totals = self.rows.sums_type.stacked(
            [each.entries.sums_by(each.entries.fold, len(self.folds)) for each in by_node]
        )
        if self.known_totals is None:
            self.known_totals = totals
        is_whole = self.rows.node is not None or totals.class_rows.sum() == self.size
        if not is_whole or not np.array_equal(totals.class_rows, self.known_totals.class_rows):
            raise SourceChangedError
