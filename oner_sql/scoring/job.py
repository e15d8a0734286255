"""A source to score, and the query that scores it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from oner_sql.outputs.selection import Selection
from oner_sql.results.fit import Fit
from oner_sql.schema.access import Access
from oner_sql.schema.columns import Column, find_column
from oner_sql.scoring.binding import bound
from oner_sql.sources.source import Source
from oner_sql.sql import scoring
from oner_sql.sql.auditing import Binding
from oner_sql.sql.case import CaseBuilder
from oner_sql.sql.scoring import Outputs
from oner_sql.sql.writer import Node


@dataclass(frozen=True)
class Job:
    """A source to score, and the columns wanted, whose types are not yet known."""

    fit: Fit
    source: Any
    access: Access
    where: str | None
    outputs: Outputs

    @contextmanager
    def selected(self, passing: str | None) -> Iterator[Selection]:
        with bound(
            [self.fit.tree],
            self.fit.reading,
            self.source,
            self.access,
            labels=False,
            where=self.where,
            also=[] if self.outputs.key is None else [self.outputs.key.name],
            passing=passing,
            writable=passing is None,
        ) as (found, binding):
            yield self._selection(found, binding)

    def _selection(self, found: Source, binding: Binding) -> Selection:
        tree, outputs = self.fit.tree, self.outputs
        cases = CaseBuilder(found.engine.writer, binding.columns)
        if outputs.key is not None:
            key = find_column(found.columns, outputs.key.name, "key column")
            outputs = replace(outputs, key=found.converted.get(key.name, key))
        passed = found.columns
        if outputs.keep is not None:
            passed = [*dict.fromkeys(found.column(each.name) for each in outputs.keep)]
        passed_names = [column.name for column in passed]
        computed = scoring.added_names(tree.target, outputs)
        scoring.refuse_repeats(passed_names, computed)

        def query(keep: Sequence[Column] | None, is_sorted: bool) -> Node:
            wanted = replace(outputs, keep=keep)
            return scoring.scoring_query(cases, tree, found.scan, wanted, is_sorted)

        # With a star, a view follows its source's columns on the engines that let it. Some
        # engines find the top rows faster without one.
        is_everything = outputs.keep is None and outputs.top is None
        return Selection(
            found,
            passed,
            computed,
            names=[*passed_names, *computed],
            file_query=lambda keep: query(keep, is_sorted=True),
            table_query=lambda: query(None if is_everything else passed, is_sorted=False),
        )
