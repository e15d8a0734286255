"""What keeps a whole tree monotonic, and not only each of its splits.

Each column gets one direction for the tree. Rules in different branches may still be out of order.
A tree that is grown with boundaries has no such rules: below a split on such a column, a boundary
lies between the two sides' predictions, and no rule further down may cross it.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np
from msgspec import structs

from oner_sql.counting.node_counts import NodeCounts
from oner_sql.rules import nodes, paths
from oner_sql.rules.clauses import Clause, OneOf, Range, may_overlap
from oner_sql.rules.nodes import Node
from oner_sql.rules.paths import Path
from oner_sql.schema.columns import Column, Kind, Ordinal
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.constraints import Constraints
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.splitters.splitter import Splitter
from oner_sql.splitting.splitters.standalone import BinSplitter


def with_directions(splitter: Splitter, root: NodeCounts) -> Splitter:
    """Return the splitter with each open direction settled, as suits the whole table better.

    The orders of those columns' levels are settled too, as a node may not have all the levels.
    """
    given = splitter.constraints
    root.fetch(list(given.monotonic))
    directions, level_orders = {}, dict(given.level_orders)
    for column, rises in given.monotonic.items():
        if column not in root.by_column:
            continue
        histogram = root.at((column, 0)).histogram(splitter.held_out)
        order = given.level_order(histogram)
        if order is not None:
            level_orders[column] = histogram.low[order].tolist()
        if histogram.ordered or order is not None:
            directions[column] = _rises(splitter, histogram) if rises is None else rises
    constraints = structs.replace(given, monotonic=directions, level_orders=level_orders)
    return replace(splitter, constraints=constraints)


def _rises(splitter: Splitter, histogram: Histogram) -> bool:
    """Return whether bins that rise gain at least as much as bins that fall."""

    def gain(rises: bool) -> float:
        constraints = Constraints(
            monotonic={histogram.column: rises}, level_orders=splitter.constraints.level_orders
        )
        criterion = splitter.criterion.for_bins()
        bins = BinSplitter(criterion, splitter.options, constraints, criterion.default_max_rules)
        split = bins.best_split(histogram)
        return -math.inf if split is None else split.gain

    return gain(True) >= gain(False)


def rules_out_of_order(root: Node, constraints: Constraints) -> tuple[Path, Path] | None:
    """Return two rules between which a column moves the prediction the wrong way, if any."""
    directions = constraints.monotonic
    leaves = zip(nodes.leaves(root), paths.leaf_paths(root, {}), strict=True)
    answers = [(leaf.prediction, path) for leaf, path in leaves if leaf.prediction is not None]
    for (less, of_less), (more, of_more) in permutations(answers, 2):
        column = _only_column_between(of_less, of_more) if less < more else None
        if column is None or column not in directions:
            continue
        first, second = (of_more, of_less) if directions[column] else (of_less, of_more)
        if _lies_below(
            first[column], second[column], constraints.level_orders.get(column), column.kind
        ):
            return of_less, of_more
    return None


def _only_column_between(one: Path, other: Path) -> Column | None:
    """Return the column that alone can take a row from one path to the other, if there is one."""
    apart = [each for each in one if each in other and not may_overlap(one[each], other[each])]
    return apart[0] if len(apart) == 1 else None


def _lies_below(
    one: Sequence[Clause], other: Sequence[Clause], levels: Sequence[Ordinal] | None, kind: Kind
) -> bool:
    """Return whether one has an interval, or a level in this order, below one of the other's."""
    if levels is None:
        ends = [each.high for each in one if isinstance(each, Range) and each.high is not None]
        starts = [each.low for each in other if isinstance(each, Range) and each.low is not None]
        return any(end.value <= start.value for end in ends for start in starts)

    def places(clauses: Sequence[Clause]) -> list[int]:
        held = {value for each in clauses if isinstance(each, OneOf) for value in each.values}
        return [place for place, level in enumerate(levels) if kind.to_value(level) in held]

    return min(places(one), default=math.inf) < max(places(other), default=-math.inf)


def with_boundaries(splitter: Splitter) -> Splitter:
    """Return the splitter of a root whose tree is to be grown with boundaries."""
    return replace(splitter, prediction_range=(-math.inf, math.inf))


def range_below(splitter: Splitter, split: Candidate, group: int) -> tuple[float, float] | None:
    """Return the least and the most that rules may predict under one group of a binary split."""
    if splitter.prediction_range is None:
        return None
    column, side = split.column, group - split.specials
    is_cut = len(split.groups_in_order) == 2
    if column not in splitter.constraints.monotonic or not is_cut or side not in (0, 1):
        return splitter.prediction_range
    criterion = splitter.criterion.likelihood
    predictions, _ = criterion.trend(criterion.statistics(split.groups_in_order))
    boundary = float(np.mean(predictions))
    least, most = splitter.prediction_range
    is_lower_side = (side == 0) == splitter.constraints.monotonic[column]
    return (least, boundary) if is_lower_side else (boundary, most)
