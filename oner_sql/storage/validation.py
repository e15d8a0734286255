"""What types cannot say about a saved tree. Each check raises ValueError with what is wrong."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from oner_sql.errors import quoted
from oner_sql.predictions import predictor_named
from oner_sql.predictions.numeric import LARGEST_AVERAGE
from oner_sql.results.bins import Bins
from oner_sql.results.fit import TreeFit
from oner_sql.results.scorecard import CardColumn, Scorecard
from oner_sql.results.tree import Tree
from oner_sql.rules import nodes
from oner_sql.rules.nodes import Leaf, Split
from oner_sql.rules.points import possible_totals
from oner_sql.rules.tests import Interval, Missing, Otherwise, Precedence, intervals
from oner_sql.schema import limits
from oner_sql.schema.checks import check_time_zone, require
from oner_sql.schema.columns import Column, Kind, Value

# Beyond these log odds, EXP overflows.
_LARGEST_LOGIT = 700


def parsed(kind: Kind, given: Any) -> Value:
    """Return a value from JSON in its column's own type."""
    if given is None:
        return None
    require(
        isinstance(given, str if kind is Kind.TEXT else str | int | float),
        f"{quoted(given, 40)} is no {kind}",
    )
    value = kind.parse(given)
    require(not kind.numeric or math.isfinite(value), "a value is not finite")
    return value


def _ascend(values: Sequence[Value]) -> bool:
    return None not in values and all(a < b for a, b in pairwise(values))


def _check_column(column: Column) -> None:
    source = column.source
    require(
        source.kind not in (Kind.OTHER, Kind.EMPTY, Kind.WEEKDAY),
        f"{quoted(column.name)} has no usable kind",
    )
    if column.part is not None:
        require(source.kind.temporal and source.part is None, "a date part is not of a date")
        check_time_zone(column.part.time_zone)


def _check_split(split: Split) -> None:
    _check_column(split.feature)
    tests = split.tests
    own_intervals = [test for test in tests if isinstance(test, Interval)]
    levels = [level for each in split.level_sets for level in each]
    require(
        all(split.level_sets) and None not in levels and len(set(levels)) == len(levels),
        "a level is repeated or empty",
    )
    most_otherwise = 0 if own_intervals else 1
    require(
        tests.count(Missing()) <= 1 and tests.count(Otherwise()) <= most_otherwise,
        "a rule is repeated",
    )
    # Only the tests that come last may take whatever is left, and not in a branch with others.
    need_predicates = [test for test in tests if test.precedence < Precedence.INTERVAL]
    if split.cuts:
        for branch in split.branches:
            if len(branch.tests) > 1:
                need_predicates += branch.tests
    require(all(test.predicates() for test in need_predicates), "a test is empty")
    if own_intervals:
        expected = intervals(split.cuts, own_intervals[0].closed)
        is_whole = split.feature.kind.ordered and own_intervals == expected
        require(_ascend(split.cuts) and is_whole, "the intervals are not in order")
    require(nodes.stats_of(split).weight > 0, "a split has no rows")


def _check_target(tree: Tree) -> None:
    target, size = tree.target, len(tree.target.classes)
    _check_column(target.column)
    require(
        _ascend(target.classes if target.cuts is None else target.cuts),
        "the classes are not in order",
    )
    if target.cuts is not None:
        labels = tuple(each.range.label() for each in intervals(target.cuts))
        require(
            target.column.kind.ordered and labels == target.classes,
            "the classes do not match their cuts",
        )
    suits_kind = predictor_named(tree.predicts).has_classes == bool(size)
    require(suits_kind and 0 <= target.positive < len(target.labels), "the target does not suit")
    require(
        tree.class_weights is None or (len(tree.class_weights) == size and any(tree.class_weights)),
        "the class weights do not suit",
    )


def _check_leaves(tree: Tree) -> None:
    """Check each leaf without recursion, as the tree's depth is not yet known to be sane."""
    kind = predictor_named(tree.predicts)
    pending = [(tree.root, 0)]
    while pending:
        node, depth = pending.pop()
        require(depth <= limits.MAX_DEPTH + 1, "the tree is too deep")
        if isinstance(node, Leaf):
            kind.check_stats(node, tree.target)
            kind.check_prediction(node, tree.target)
            if node.held_out is not None:
                kind.check_stats(Leaf(None, node.held_out), tree.target)
            require(not (node.fallback and node.stats.rows), "a fallback has rows")
        else:
            pending += ((branch.then, depth + 1) for branch in node.branches)


def check_tree(tree: Tree) -> None:
    _check_target(tree)
    _check_leaves(tree)  # before the splits, whose checks add them up
    for split in tree.partition.splits:
        _check_split(split)
    stats = nodes.stats_of(tree.root)
    require(stats.weight > 0 and stats.rows > 0, "the rules have no rows")


def check_fit(fit: TreeFit) -> None:
    target, balanced = fit.tree.target, fit.balanced
    check_tree(fit.tree)
    if balanced is not None:
        check_tree(balanced)
    require(not target.is_absent, "there are too few classes")
    require(
        balanced is None
        or (balanced.partition.features and not balanced.predictor.predicts_numbers),
        "the balanced rules are not whole",
    )
    require(
        all(len(each.weights) == len(target.labels) for each in fit.slices),
        "a slice has the wrong length",
    )


def check_card(card: Scorecard) -> None:
    bands, scale = card.bands, card.scale
    check_tree(bands)
    kind = predictor_named(bands.predicts)
    has_odds = scale.odds is not None and scale.decimals == 0
    suits_scale = has_odds if kind.has_classes else scale.odds is None
    require(kind.predicts_numbers and suits_scale, "the scale does not suit")
    require(not bands.target.is_absent, "there are too few classes")
    is_one_split = all(
        split is bands.root
        and split.feature == scale.column
        and split.tests == intervals(split.cuts)
        for split in bands.partition.splits
    )
    require(
        is_one_split and bands.partition.rule_count == len(bands.partition),
        "the bands are not whole",
    )
    names = {column.name for column in card.columns if _is_whole_column(column, bands)}
    require(len(names) == len(card.columns) <= limits.MAX_CARD_FEATURES, "a column is not whole")

    most = sum(max(column.points) for column in card.columns)
    require(most < 2**31 and abs(scale.base) < 2**53, "the points are too large")
    totals = possible_totals((column.points for column in card.columns), limits.MAX_SCORES)
    require(totals is not None, "there are too many scores")
    for total in (0, most):
        score = (scale.base + total) * 10.0**-scale.decimals
        require(abs(score) < LARGEST_AVERAGE, "a mean is too large")
        logit = 0 if scale.odds is None else (score - scale.odds.even) * scale.odds.slope
        require(abs(logit) < _LARGEST_LOGIT, "the points are too large")


def _is_whole_column(column: CardColumn, bands: Tree) -> bool:
    """Return whether a column has one split of the card's own rows, with points for each line."""
    lines = column.lines
    check_tree(lines)
    is_alike = (lines.target, lines.predicts) == (bands.target, bands.predicts)
    has_points = len(column.points) == len(lines.partition) and any(column.points)
    has_all_rows = nodes.stats_of(lines.root).rows == nodes.stats_of(bands.root).rows
    return is_alike and has_points and has_all_rows and len(lines.partition.splits) == 1


def check_bins(bins: Bins) -> None:
    require(list(bins.trees) == list(bins.labels), "the labels do not match the columns")
    names = {column.name for column in bins.columns}
    for name, tree in bins.trees.items():
        check_tree(tree)
        require(
            all(each.name in names for each in tree.partition.sources),
            "a binned column is not listed",
        )
        require(
            [each.name for each in tree.partition.features] == [name], "bins read another column"
        )
        require(
            len(bins.labels[name]) == tree.partition.rule_count, "the labels do not match the bins"
        )
