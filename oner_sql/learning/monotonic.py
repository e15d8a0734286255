"""What keeps a whole tree monotonic, and not only each of its splits.

Each column gets one direction for the tree. Rules in different branches may still be out of order.
A tree that is grown with boundaries has no such rules: below a split on such a column, a boundary
lies between the two sides' predictions, and no rule further down may cross it.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import permutations

import numpy as np
from msgspec import structs

from oner_sql.counting.node_counts import NodeCounts
from oner_sql.rules import nodes, paths
from oner_sql.rules.clauses import Range, may_overlap
from oner_sql.rules.nodes import Node
from oner_sql.rules.paths import Path
from oner_sql.schema.columns import Column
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


def rules_out_of_order(
    root: Node, directions: Mapping[Column, bool | None]
) -> tuple[Path, Path] | None:
    """Return two rules between which a column moves the prediction the wrong way, if any."""
    leaves = zip(nodes.leaves(root), paths.leaf_paths(root, {}), strict=True)
    answers = [(leaf.prediction, path) for leaf, path in leaves if leaf.prediction is not None]
    for (less, of_less), (more, of_more) in permutations(answers, 2):
        column = _only_column_between(of_less, of_more) if less < more else None
        if column is None or column not in directions:
            continue
        first, second = (of_more, of_less) if directions[column] else (of_less, of_more)
        if _lies_below(first, second, column):
            return of_less, of_more
    return None


def _only_column_between(one: Path, other: Path) -> Column | None:
    """Return the column that alone can take a row from one path to the other, if there is one."""
    apart = [each for each in one if each in other and not may_overlap(one[each], other[each])]
    return apart[0] if len(apart) == 1 else None


def _lies_below(one: Path, other: Path, column: Column) -> bool:
    """Return whether one path has an interval of the column that ends before the other's begins."""
    ends = [each.high for each in one[column] if isinstance(each, Range) and each.high is not None]
    starts = [
        each.low for each in other[column] if isinstance(each, Range) and each.low is not None
    ]
    return any(end.value <= start.value for end in ends for start in starts)


def with_boundaries(splitter: Splitter) -> Splitter:
    """Return the splitter of a root whose tree is to be grown with boundaries."""
    return replace(splitter, prediction_range=(-math.inf, math.inf))


def range_below(splitter: Splitter, split: Candidate, group: int) -> tuple[float, float] | None:
    """Return the least and the most that rules may predict under one group of a binary split."""
    if splitter.prediction_range is None:
        return None
    column, side = split.column, group - split.specials
    is_cut = isinstance(split.grouping, IntervalGrouping) and len(split.ordinary_groups) == 2
    if column not in splitter.constraints.monotonic or not is_cut or side not in (0, 1):
        return splitter.prediction_range
    criterion = splitter.criterion.likelihood
    predictions, _ = criterion.trend(criterion.statistics(split.ordinary_groups))
    boundary = float(np.mean(predictions))
    least, most = splitter.prediction_range
    is_lower_side = (side == 0) == splitter.constraints.monotonic[column]
    return (least, boundary) if is_lower_side else (boundary, most)
