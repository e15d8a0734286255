"""What keeps a whole tree monotonic, and not only each of its splits.

Each column gets one direction for the tree. Below a split on such a column, a boundary lies
between the two sides' predictions, and no rule further down may cross it.
"""

import math
from dataclasses import replace

import numpy as np
from msgspec import structs

from oner_sql.counting.node_counts import NodeCounts
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.constraints import Constraints
from oner_sql.splitting.groupings import IntervalGrouping
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.splitters.splitter import Splitter
from oner_sql.splitting.splitters.standalone import BinSplitter


def with_directions(splitter: Splitter, root: NodeCounts) -> Splitter:
    """Return the splitter with each open direction settled, as suits the whole table better."""
    given = splitter.constraints.monotonic
    is_ordered = root.counter.treatment.is_ordered
    undecided = [column for column, rises in given.items() if rises is None and is_ordered(column)]
    root.fetch(undecided)
    settled = {
        column: _rises(splitter, root.at((column, 0)).histogram(splitter.held_out))
        for column in undecided
        if column in root.by_column
    }
    constraints = structs.replace(splitter.constraints, monotonic={**given, **settled})
    return replace(splitter, constraints=constraints)


def _rises(splitter: Splitter, histogram: Histogram) -> bool:
    """Return whether bins that rise gain at least as much as bins that fall."""

    def gain(rises: bool) -> float:
        constraints = Constraints(monotonic={histogram.column: rises})
        criterion = splitter.criterion.for_bins()
        bins = BinSplitter(criterion, splitter.options, constraints, criterion.default_max_rules)
        split = bins.best_split(histogram)
        return -math.inf if split is None else split.gain

    return gain(True) >= gain(False)


def range_below(splitter: Splitter, split: Candidate, group: int) -> tuple[float, float] | None:
    """Return the least and the most that rules may predict under one group of a binary split."""
    column, side = split.column, group - split.specials
    is_cut = isinstance(split.grouping, IntervalGrouping) and len(split.ordinary_groups) == 2
    if column not in splitter.constraints.monotonic or not is_cut or side not in (0, 1):
        return splitter.prediction_range
    criterion = splitter.criterion.likelihood
    predictions, _ = criterion.trend(criterion.statistics(split.ordinary_groups))
    boundary = float(np.mean(predictions))
    least, most = splitter.prediction_range or (-math.inf, math.inf)
    is_lower_side = (side == 0) == splitter.constraints.monotonic[column]
    return (least, boundary) if is_lower_side else (boundary, most)
