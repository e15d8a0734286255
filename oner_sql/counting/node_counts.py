"""The counts of some nodes of one level of a tree, made as fine as they need to be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from oner_sql.counting import identifiers, zoom
from oner_sql.counting.counter import RowCounter
from oner_sql.counting.counts import ColumnCounts
from oner_sql.counting.profile import Profile
from oner_sql.counting.zoom import Refinement
from oner_sql.errors import SourceChangedError
from oner_sql.predictions import PREDICTORS
from oner_sql.schema import limits
from oner_sql.schema.columns import Column, Ordinal
from oner_sql.schema.options import Options
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.methods import METHODS
from oner_sql.splitting.reasons import too_many_levels
from oner_sql.sql.counting import Request

# A column in a node.
ColumnInNode: TypeAlias = tuple[Column, int]

# A column whose cells have not settled after so many zooms is counted by value, if it can be.
_PATIENT_ZOOMS = 4
_MOST_ZOOMS = 200


@dataclass
class NodeCounts:
    counter: RowCounter
    profile: Profile
    options: Options
    # Each column's counts in each node.
    by_column: dict[Column, list[ColumnCounts]] = field(default_factory=dict)

    @property
    def is_root(self) -> bool:
        return self.counter.rows.node is None

    def fetch(self, columns: Sequence[Column]) -> None:
        """Count those that are not yet counted. Some may prove to be set aside instead."""
        profile = self.profile
        profile.look(columns)
        new = [c for c in columns if c not in self.by_column and c not in profile.skipped]
        for column, counts in zip(
            new, self.counter.count([*map(profile.request, new)], "Counting"), strict=True
        ):
            if counts is None and self.counter.treatment.is_ordered(column):
                raise SourceChangedError
            if counts is None:
                profile.skip(column, too_many_levels(self.options))
            elif self.is_root and self.is_like_text(counts[0]):
                profile.skip(column, identifiers.TEXT)
            else:
                self.by_column[column] = counts
        self._settle([column for column in new if column in self.by_column])

    def is_like_text(self, counts: ColumnCounts) -> bool:
        roles = self.profile.roles
        if counts.ordered or roles.features_are_named or counts.column == roles.per:
            return False
        rows = np.bincount(counts.entries.slot, counts.entries.rows)
        return identifiers.mostly_differ(rows[: len(counts.low)])

    def _settle(self, columns: Sequence[Column]) -> None:
        """Open the cells that could hide something, until none is left."""
        uses_means = METHODS[self.options.method].uses_means
        criterion = PREDICTORS[self.options.objective].criterion
        places = [
            (c, node)
            for c in columns
            for node, each in enumerate(self.by_column[c])
            if each.pooled.any()
        ]
        for zooms in range(_MOST_ZOOMS):
            found = {
                p: zoom.coarse_cells(
                    self.at(p).histogram(), criterion, uses_means, self.profile.rows
                )
                for p in places
            }
            refinements = {place: each for place, each in found.items() if each is not None}
            places = list(refinements)
            if not places:
                break
            if zooms == _PATIENT_ZOOMS and self.counter.size <= limits.MAX_EXACT_VALUES:
                self._count_by_value([*dict.fromkeys(c for c, _ in places)], self.counter.size)
                break
            self.refine(refinements)
        if self.is_root:
            few = [c for c in columns if zoom.may_have_few_values(self.by_column[c][0].pooled)]
            self._count_by_value(few, limits.EXACT_VALUES)

    def _count_by_value(self, columns: Sequence[Column], most: int) -> None:
        requests = [Request(column, most, most) for column in columns]
        for column, counts in zip(columns, self.counter.count(requests, "Counting"), strict=True):
            self.by_column[column] = counts or self.by_column[column]

    def at(self, place: ColumnInNode) -> ColumnCounts:
        return self.by_column[place[0]][place[1]]

    def refine(self, refinements: Mapping[ColumnInNode, Refinement]) -> None:
        """Count some cells again, more finely. A column's nodes share a request."""
        shared: dict[Column, list[dict[int, Refinement]]] = {}
        for (column, node), refinement in refinements.items():
            parts = shared.setdefault(column, [{}])
            spans = sum(len(each.spans) for each in (*parts[-1].values(), refinement))
            if parts[-1] and spans > zoom.SPANS_IN_A_REQUEST:
                parts.append({})
            parts[-1][node] = refinement
        parts_by_column = [(column, part) for column, parts in shared.items() for part in parts]
        requests = [
            zoom.request_for(self.by_column[column][0], part) for column, part in parts_by_column
        ]
        for (column, part), finer in zip(
            parts_by_column, self.counter.count(requests, "Zooming in"), strict=True
        ):
            for node, refinement in part.items():
                if finer is None or not _agree(
                    self.at((column, node)), refinement.cells, finer[node]
                ):
                    raise SourceChangedError
                self.by_column[column][node] = self.at((column, node)).splice(
                    refinement.cells, finer[node]
                )

    def separate(self, cuts: Mapping[ColumnInNode, Sequence[Ordinal]]) -> set[ColumnInNode]:
        """Split the cells that have a cut inside them, and say where there were any."""
        changed: set[ColumnInNode] = set()
        places = [place for place in cuts if len(cuts[place]) and self.at(place).pooled.any()]
        while places:
            found = {place: zoom.cells_across_cuts(self.at(place), cuts[place]) for place in places}
            refinements = {place: each for place, each in found.items() if each is not None}
            self.refine(refinements)
            places = list(refinements)
            changed.update(places)
        return changed


def _agree(counts: ColumnCounts, opened: Array, finer: ColumnCounts) -> bool:
    before, after = counts.within(opened), finer.within(np.ones(len(finer.low), dtype=bool))
    then, now = (np.bincount(each.label, each.rows, each.classes) for each in (before, after))
    return np.array_equal(then, now)
