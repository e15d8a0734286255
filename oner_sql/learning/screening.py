"""Screening: a sample proves which columns cannot win, so that only the others are counted."""

import math
from collections.abc import Sequence
from dataclasses import replace

from oner_sql.counting import sampling
from oner_sql.counting.node_counts import NodeCounts
from oner_sql.counting.profile import Profile
from oner_sql.learning import repeats
from oner_sql.predictions import PREDICTORS
from oner_sql.schema.columns import Column
from oner_sql.splitting import bounds
from oner_sql.splitting.bounds import GainEstimate
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.splitters.splitter import Splitter
from oner_sql.splitting.weights import WeightScale

# Tables with fewer rows or features are counted in full.
LEAST_ROWS = 100_000
_LEAST_FEATURES = 3
# The chance that screening changes any rule of a fit.
_RISK = 1e-6
# A node's terminal and binary splitters each take a share of that risk.
_SPLITTERS_IN_A_NODE = 2
# Finer cells may still add this share of a node's loss to a column that was counted in full.
_MARGIN = 0.002
# Quick estimates are made from about this many cells.
_COARSE_CELLS = 64
# A sample whose weight is off the node's by more than this share was not drawn as we asked.
_TRUSTED_ERROR = 0.2
# A column may be an identifier if this share of the sample's rows have values of their own.
_MOSTLY_DISTINCT = 0.8


def is_worth_trying(profile: Profile) -> bool:
    """Return whether the options allow screening, and the table is large enough to gain by it."""
    # A sample of rows with counts would be no sample of the rows that they stand for.
    if not profile.options.screen or profile.is_exact or profile.roles.count is not None:
        return False
    return profile.rows >= LEAST_ROWS and len(profile.roles.features) >= _LEAST_FEATURES


def applies(root: NodeCounts) -> bool:
    """Return whether to screen the features of this table."""
    counter = root.counter
    dialect, folding = counter.engine.dialect, counter.rows.folding
    if not is_worth_trying(root.profile) or dialect.random is None:
        return False
    if folding is not None and folding.order:  # a sample's rows would get other ranks
        return False
    # Where the totals or the folds already take a read, a sample would only add to the bill.
    needs_a_read = counter.known_totals is None or len(counter.folds) > 1
    return not (dialect.bills_by_bytes and needs_a_read)


class Screen:
    """A screen holds one random sample of some nodes, and the bounds that it puts on columns."""

    def __init__(self, counts: NodeCounts, columns: Sequence[Column]) -> None:
        """Draw the sample."""
        profile = counts.profile
        profile.inspect([column for column in columns if not profile.treatment.is_ordered(column)])
        self._counts = counts
        self._sample = sampling.draw(
            counts, [column for column in columns if column not in profile.skipped]
        )
        # The sample's counts in a few cells, which is enough for all but the bounds.
        self._coarse_counts = {
            column: [in_node.coarsened(_COARSE_CELLS) for in_node in by_node]
            for column, by_node in self._sample.counts.items()
        }
        # These two must be counted whatever their bounds. The first may yet be set aside.
        self._suspects = {column for column in columns if column not in self._sample.counts}
        self._remarkable: set[Column] = set()
        if counts.is_root:
            self._suspects.update(filter(self._may_be_set_aside, self._sample.counts))
            self._remarkable.update(filter(self._may_be_remarkable, self._sample.counts))
        self._estimates: dict[tuple[Splitter, Column], GainEstimate] = {}
        self._bounds: dict[tuple[Splitter, Column], float] = {}

    def favourite(
        self, splitter: Splitter, columns: Sequence[Column]
    ) -> tuple[Column | None, float]:
        """Return the column that seems best, if there are any, and about what it gains."""
        gains = {column: self._estimate(column, splitter).gain for column in columns}
        if not gains:
            return None, -math.inf
        favourite = max(gains, key=gains.__getitem__)
        return favourite, gains[favourite]

    def can_reach(self, column: Column, splitter: Splitter, gain: float) -> bool:
        """Return False only if the sample proves that the column gains less than this."""
        if column in self._remarkable:
            return True
        criterion = splitter.criterion
        to_reach = gain - _MARGIN * criterion.loss
        if self._counts.is_root:
            to_reach = min(to_reach, criterion.gain_of_a_leak)
        # The estimate is quick, and counting a column needlessly does no harm.
        if self._estimate(column, splitter).bound >= to_reach:
            return True
        return self._bound(column, splitter) >= to_reach

    def coarse_histogram(self, column: Column, splitter: Splitter) -> Histogram:
        """Return the sample's histogram of a column, in a few cells."""
        return self._coarse_counts[column][splitter.node_position].histogram(splitter.held_out)

    def split_in_sample(self, histogram: Histogram, splitter: Splitter) -> Candidate | None:
        """Return the best split of a sample's histogram, with the sample taken for a table."""
        criterion, totals = splitter.criterion, histogram.sums.total()
        unit = self._largest_step(splitter) * criterion.scale.unit
        scale = WeightScale(unit=unit, mean=unit, typical=unit)
        sampled_share = float(totals.rows / criterion.node_sums.rows)
        in_sample = replace(
            splitter,
            criterion=replace(criterion, root_sums=totals, node_sums=totals, scale=scale),
            min_rows=splitter.least_rows * sampled_share,
            ample_rows=splitter.ample_rows * sampled_share,
        )
        return in_sample.best_split(histogram)

    def _may_be_set_aside(self, column: Column) -> bool:
        """Return whether a column may be constant or an identifier, as a full count would tell."""
        counts = self._sample.counts[column][0]
        if len(counts.low) < 2 or self._counts.is_like_text(counts):
            return True
        histogram = self._coarse_counts[column][0].histogram()
        is_distinct = counts.ordered and len(counts.low) >= _MOSTLY_DISTINCT * histogram.rows.sum()
        return bool(is_distinct and self._has_range_of_identifier(histogram))

    def _may_be_remarkable(self, column: Column) -> bool:
        """Return whether a column may leak the answer, or show that rows repeat."""
        if repeats.may_be_entities(self._sample.counts[column][0]):
            return True
        checks = PREDICTORS[self._counts.options.objective].criterion.leak_checks.for_sample()
        return checks.reason(self._coarse_counts[column][0].histogram()) is not None

    def _has_range_of_identifier(self, histogram: Histogram) -> bool:
        profile = self._counts.profile
        ends = histogram.low.item(0), histogram.high.item(-1)
        if not profile.seeks_identifiers or not all(map(math.isfinite, ends)):
            return False
        return profile.identifier_reason(histogram.column, ends) is not None

    def _estimate(self, column: Column, splitter: Splitter) -> GainEstimate:
        if column in self._suspects or not splitter.criterion.loss:
            return bounds.NO_ESTIMATE
        if (splitter, column) not in self._estimates:
            self._estimates[splitter, column] = self._new_estimate(column, splitter)
        return self._estimates[splitter, column]

    def _new_estimate(self, column: Column, splitter: Splitter) -> GainEstimate:
        criterion, coarse = splitter.criterion, self.coarse_histogram(column, splitter)
        error = coarse.sums.weight_by_class.sum() / criterion.node_sums.weight - 1
        if abs(error) <= _TRUSTED_ERROR:
            limits = splitter.cut_limits(column)
            return criterion.estimate_gain(coarse, limits, self._risk_term(splitter))
        return bounds.NO_ESTIMATE

    def _bound(self, column: Column, splitter: Splitter) -> float:
        if (splitter, column) not in self._bounds:
            self._bounds[splitter, column] = splitter.criterion.gain_bound(
                fine=self._sample.counts[column][splitter.node_position].histogram(
                    splitter.held_out
                ),
                coarse=self.coarse_histogram(column, splitter),
                limits=splitter.cut_limits(column),
                risk_term=self._risk_term(splitter),
            )
        return self._bounds[splitter, column]

    def _largest_step(self, splitter: Splitter) -> float:
        """Return the most that a row drawn by chance counts for, in the criterion's unit."""
        return float((self._sample.steps * splitter.criterion.rows_per_weight).max())

    def _risk_term(self, splitter: Splitter) -> float:
        """Return the risk term for one search's share of the risk, which only its winner runs."""
        counter = self._counts.counter
        at_this_depth = _SPLITTERS_IN_A_NODE * counter.rows.node_count * len(counter.folds)
        searches = at_this_depth * (self._counts.options.depth + 1)
        return bounds.risk_term_for(self._largest_step(splitter), _RISK, searches)
