"""The search among the columns, for all the nodes at one depth of a tree at once."""

from collections.abc import Sequence
from typing import NamedTuple

from oner_sql.counting.node_counts import ColumnInNode, NodeCounts
from oner_sql.counting.refinement import cells_near_cuts
from oner_sql.learning.best_splits import BestSplits, Choice, ranked
from oner_sql.learning.screening import Screen
from oner_sql.schema.columns import Column, Ordinal
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.splitters.splitter import Splitter

# At most this many of a splitter's best columns get finer cells near their cuts.
_LEADERS = 3


class _Leader(NamedTuple):
    """A leader is a split that could win, and that finer cells could improve."""

    found_by: BestSplits
    split: Candidate


class ColumnSearch:
    """A column search finds the best column for each splitter, among the nodes at one depth.

    It counts no more than it must: a sample may rule columns out, and only the best get fine cells.
    """

    def __init__(self, counts: NodeCounts, is_screened: bool) -> None:
        self.counts = counts
        self._is_screened = is_screened
        # The sample, once one has been drawn.
        self.screen: Screen | None = None

    def histogram(self, column: Column, splitter: Splitter) -> Histogram:
        """Return a column's histogram of the rows that a splitter learns from."""
        return self.counts.at((column, splitter.node_position)).histogram(splitter.held_out)

    def held_out_histogram(self, column: Column, splitter: Splitter) -> Histogram:
        """Return a column's histogram of the rows that are held out from a splitter."""
        assert splitter.held_out is not None
        return self.counts.at((column, splitter.node_position)).fold_histogram(splitter.held_out)

    def choose(
        self, splitters: Sequence[Splitter], columns: Sequence[Column], refine: bool = True
    ) -> list[Choice]:
        """Return each splitter's choice. Every cut in them has exact counts on both sides.

        With `refine`, the best columns are cut again on finer cells.
        """
        by_splitter = [BestSplits(splitter) for splitter in splitters]
        if self._is_screened and any(column not in self.counts.by_column for column in columns):
            self._enter_contenders(by_splitter, columns)
        else:
            self._enter(by_splitter, columns)
        if refine:
            self._refine_leaders(by_splitter)

        kept = [self._worth_keeping(each, columns) for each in by_splitter]
        found = [
            (splitter, split)
            for splitter, splits in zip(splitters, kept, strict=True)
            for split in splits
        ]
        exact = iter(self.with_exact_counts(found))
        choices = []
        for each, splits in zip(by_splitter, kept, strict=True):
            ranking = self._ranked([next(exact) for _ in splits], columns)
            choices.append(Choice(each.splitter, ranking, each.skipped()))
        return choices

    def with_exact_counts(self, found: Sequence[tuple[Splitter, Candidate]]) -> list[Candidate]:
        """Return the splitters' splits, each counted again if a cut fell inside a cell."""
        cuts: dict[ColumnInNode, list[Ordinal]] = {}
        for splitter, split in found:
            cuts.setdefault((split.column, splitter.node_position), []).extend(split.grouping.cuts)
        recounted = self.counts.split_cells_at(cuts)
        exact = []
        for splitter, split in found:
            if (split.column, splitter.node_position) in recounted:
                histogram = self.histogram(split.column, splitter)
                exact.append(splitter.assess(histogram, split.grouping))
            else:
                exact.append(split)
        return exact

    def _ranked(self, splits: Sequence[Candidate], columns: Sequence[Column]) -> list[Candidate]:
        return ranked(splits, columns, self.counts.options.ties)

    def _worth_keeping(self, best_splits: BestSplits, columns: Sequence[Column]) -> list[Candidate]:
        """Return every split at the root, for the model's ranking, and elsewhere only the best."""
        if self.counts.is_root:
            return best_splits.candidates()
        return self._ranked(best_splits.candidates(), columns)[:1]

    def _enter(self, by_splitter: Sequence[BestSplits], columns: Sequence[Column]) -> None:
        """Count the columns in full, and enter each in every splitter's best splits."""
        self.counts.fetch(columns)
        counted = [column for column in columns if column in self.counts.by_column]
        given_cuts = {
            (column, each.splitter.node_position): each.splitter.constraints.cuts[column]
            for each in by_splitter
            for column in counted
            if column in each.splitter.constraints.cuts
        }
        self.counts.split_cells_at(given_cuts)
        for column in counted:
            for each in by_splitter:
                each.enter(self.histogram(column, each.splitter))

    def _enter_contenders(
        self, by_splitter: Sequence[BestSplits], columns: Sequence[Column]
    ) -> None:
        """Count and enter only the columns that a sample cannot prove to lose."""
        if self.screen is None:
            self.screen = Screen(self.counts, columns)
        screen = self.screen
        waiting = [column for column in columns if column not in self.counts.by_column]
        self._enter(by_splitter, [column for column in columns if column in self.counts.by_column])
        waiting = [column for column in waiting if column not in self.counts.profile.skipped]

        # The first round goes by the sample's best gain. Only the true one can end the search.
        favourites = set()
        to_beat = {}
        for each in by_splitter:
            favourite, to_beat[each.splitter] = screen.favourite(each.splitter, waiting)
            favourites.add(favourite)

        def contends(column: Column) -> bool:
            if column in favourites:
                return True
            return any(screen.can_reach(column, *each) for each in to_beat.items())

        while contenders := list(filter(contends, waiting)):
            self._enter(by_splitter, contenders)
            entered = set(contenders)
            waiting = [column for column in waiting if column not in entered]
            to_beat = {each.splitter: each.best_gain() for each in by_splitter}

    def _refine_leaders(self, by_splitter: Sequence[BestSplits]) -> None:
        """Count the cells near the cuts of the columns that could win again, and cut them again."""
        for done in range(max(each.splitter.refinement_rounds for each in by_splitter)):
            leaders: dict[ColumnInNode, list[_Leader]] = {}
            for each in by_splitter:
                if done < each.splitter.refinement_rounds:
                    for split in self._leading_splits(each):
                        column_in_node = split.column, each.splitter.node_position
                        leaders.setdefault(column_in_node, []).append(_Leader(each, split))

            refinements = {}
            for column_in_node, sharing in leaders.items():
                cuts = sorted({cut for leader in sharing for cut in leader.split.grouping.cuts})
                refinement = cells_near_cuts(self.counts.at(column_in_node).histogram(), cuts)
                if refinement is not None:
                    refinements[column_in_node] = refinement
            if not refinements:
                return

            self.counts.refine(refinements)
            for column_in_node in refinements:
                for each, split in leaders[column_in_node]:
                    each.enter(self.histogram(split.column, each.splitter))

    def _leading_splits(self, best_splits: BestSplits) -> list[Candidate]:
        """Return those of the best splits with cuts that finer cells could improve."""
        splitter = best_splits.splitter
        if not any(
            each[splitter.node_position].pooled.any() for each in self.counts.by_column.values()
        ):
            return []
        ranking = self._ranked(best_splits.candidates(), self.counts.profile.roles.features)

        def could_improve(split: Candidate) -> bool:
            if split.column in splitter.constraints.cuts:
                return False
            if not self.counts.at((split.column, splitter.node_position)).pooled.any():
                return False
            histogram = self.histogram(split.column, splitter)
            return splitter.needs_finer_cells(split, histogram, ranking[0].gain - split.gain)

        with_cuts = [split for split in ranking if split.grouping.cuts]
        return list(filter(could_improve, with_cuts[:_LEADERS]))
