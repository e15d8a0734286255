"""Counts columns in the nodes at one depth of a tree, and refines their cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from oner_sql.counting import identifiers
from oner_sql.counting.counter import RowCounter
from oner_sql.counting.counts import ColumnCounts
from oner_sql.counting.profile import Profile
from oner_sql.counting.refinement import (
    Refinement,
    cells_across_cuts,
    coarse_cells,
    may_have_few_values,
    refining_request,
)
from oner_sql.errors import SourceChangedError
from oner_sql.predictions import PREDICTORS
from oner_sql.schema import limits
from oner_sql.schema.columns import Column, Ordinal
from oner_sql.schema.options import Options
from oner_sql.splitting.methods import METHODS
from oner_sql.splitting.reasons import too_many_levels
from oner_sql.sql.counting import Request

# A column, and the position of a node.
ColumnInNode: TypeAlias = tuple[Column, int]

# A column that still has coarse cells after so many rounds is counted by value, if it can be.
_ROUNDS_BEFORE_COUNTING_BY_VALUE = 4
# Where it cannot be, refining stops here in any case.
_MAX_ROUNDS = 200
# A column's nodes share a request up to this many spans, which keeps its CASE within limits.
_MAX_SPANS_PER_REQUEST = 200


@dataclass
class NodeCounts:
    """Node counts hold the histograms of some nodes at one depth of a tree.

    A column is counted when it is first fetched, and its cells are refined when asked.
    """

    counter: RowCounter
    profile: Profile
    options: Options
    # Each column's counts in each node.
    by_column: dict[Column, list[ColumnCounts]] = field(default_factory=dict)

    @property
    def is_root(self) -> bool:
        """Whether there is just one node, which holds all the rows."""
        return self.counter.rows.nodes is None

    def at(self, column_in_node: ColumnInNode) -> ColumnCounts:
        """Return the counts of a column that has been fetched, in one node."""
        column, node_position = column_in_node
        return self.by_column[column][node_position]

    def fetch(self, columns: Sequence[Column]) -> None:
        """Count the columns that are not yet counted, or set aside those that prove of no use."""
        profile = self.profile
        profile.inspect(columns)
        new = [
            column
            for column in columns
            if column not in self.by_column and column not in profile.skipped
        ]
        requests = [profile.first_request(column) for column in new]
        for column, counts in zip(new, self.counter.count(requests, "Counting"), strict=True):
            if counts is None:
                if self.counter.treatment.is_ordered(column):
                    # Its request allowed for every value that the profile found room for.
                    raise SourceChangedError
                profile.skip(column, too_many_levels(self.options))
            elif self.is_root and self.is_like_text(counts[0]):
                profile.skip(column, identifiers.TEXT_REASON)
            else:
                self.by_column[column] = counts

        counted = [column for column in new if column in self.by_column]
        self._refine_coarse_cells(counted)
        if self.is_root:
            self._count_few_values_exactly(counted)

    def is_like_text(self, counts: ColumnCounts) -> bool:
        """Return whether a column that the user did not name has levels like names or free text."""
        roles = self.profile.roles
        if counts.ordered or roles.features_are_named or counts.column == roles.per:
            return False
        return identifiers.mostly_differ(counts.cell_rows())

    def refine(self, refinements: Mapping[ColumnInNode, Refinement]) -> None:
        """Count some cells again more finely, and replace them with the finer cells."""
        groups = _group_into_requests(refinements)
        requests = [
            refining_request(self.by_column[column][0], by_node) for column, by_node in groups
        ]
        results = self.counter.count(requests, "Zooming in")
        for (column, by_node), finer in zip(groups, results, strict=True):
            if finer is None:
                raise SourceChangedError
            counts = self.by_column[column]
            for node_position, refinement in by_node.items():
                _check_same_rows(counts[node_position], refinement, finer[node_position])
                counts[node_position] = counts[node_position].refined(
                    refinement.replaced, finer[node_position]
                )

    def split_cells_at(self, cuts: Mapping[ColumnInNode, Sequence[Ordinal]]) -> set[ColumnInNode]:
        """Split the cells that have a cut inside them, and return where there were any."""
        changed: set[ColumnInNode] = set()
        pending = [key for key in cuts if len(cuts[key]) > 0 and self.at(key).pooled.any()]
        # One round splits only so many cells.
        while pending:
            refinements = {}
            for key in pending:
                refinement = cells_across_cuts(self.at(key), cuts[key])
                if refinement is not None:
                    refinements[key] = refinement
            self.refine(refinements)
            pending = list(refinements)
            changed.update(pending)
        return changed

    def _refine_coarse_cells(self, columns: Sequence[Column]) -> None:
        """Refine the cells that could hide a good cut, until none is left."""
        pending: list[ColumnInNode] = []
        for column in columns:
            for node_position, counts in enumerate(self.by_column[column]):
                if counts.pooled.any():
                    pending.append((column, node_position))

        can_count_by_value = self.counter.size <= limits.MAX_EXACT_VALUES
        for rounds_done in range(_MAX_ROUNDS):
            refinements = self._coarse_cells(pending)
            if not refinements:
                return
            pending = list(refinements)
            if rounds_done == _ROUNDS_BEFORE_COUNTING_BY_VALUE and can_count_by_value:
                still_coarse = list(dict.fromkeys(column for column, _ in pending))
                self._count_by_value(still_coarse, self.counter.size)
                return
            self.refine(refinements)

    def _coarse_cells(self, keys: Sequence[ColumnInNode]) -> dict[ColumnInNode, Refinement]:
        method = METHODS[self.options.method]
        criterion = PREDICTORS[self.options.objective].criterion
        refinements = {}
        for key in keys:
            histogram = self.at(key).histogram()
            refinement = coarse_cells(histogram, criterion, method, self.profile.rows)
            if refinement is not None:
                refinements[key] = refinement
        return refinements

    def _count_few_values_exactly(self, columns: Sequence[Column]) -> None:
        """Count by value the columns whose cells suggest that they have few distinct values."""
        few = [column for column in columns if may_have_few_values(self.by_column[column][0])]
        self._count_by_value(few, limits.EXACT_VALUES)

    def _count_by_value(self, columns: Sequence[Column], max_values: int) -> None:
        """Count each value of the columns. A column with too many values keeps its cells."""
        requests = [Request(column, expected=max_values, allowed=max_values) for column in columns]
        for column, counts in zip(columns, self.counter.count(requests, "Counting"), strict=True):
            if counts is not None:
                self.by_column[column] = counts


def _group_into_requests(
    refinements: Mapping[ColumnInNode, Refinement],
) -> list[tuple[Column, dict[int, Refinement]]]:
    """Return, for each request to send, its column and its refinements by node."""
    by_column: dict[Column, list[dict[int, Refinement]]] = {}
    for (column, node_position), refinement in refinements.items():
        groups = by_column.setdefault(column, [])
        if groups and _has_room(groups[-1], refinement):
            groups[-1][node_position] = refinement
        else:
            groups.append({node_position: refinement})
    return [(column, group) for column, groups in by_column.items() for group in groups]


def _has_room(group: Mapping[int, Refinement], refinement: Refinement) -> bool:
    spans_so_far = sum(len(member.spans) for member in group.values())
    return spans_so_far + len(refinement.spans) <= _MAX_SPANS_PER_REQUEST


def _check_same_rows(counts: ColumnCounts, refinement: Refinement, finer: ColumnCounts) -> None:
    """Raise an error unless the finer cells hold as many rows of each class as those replaced."""
    before = counts.entries_in(refinement.replaced).rows_by_class()
    after = finer.entries_in_all_cells().rows_by_class()
    if not np.array_equal(before, after):
        raise SourceChangedError
