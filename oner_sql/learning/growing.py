"""Grows a tree one depth at a time, with one count for all the nodes at that depth.

Each node gets two candidates: the best terminal split, whose branches are leaves, and the best
binary split by a likelihood, whose branches may be split again. `pruning` chooses between them.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from oner_sql.counting.node_counts import NodeCounts
from oner_sql.learning import assembling, monotonic, pruning
from oner_sql.learning.best_splits import Choice
from oner_sql.learning.growing_nodes import GrowingNode
from oner_sql.learning.search import ColumnSearch
from oner_sql.learning.training import TrainingSet
from oner_sql.rules.nodes import BLANK_LEAF, Branch, Node, Split
from oner_sql.rules.paths import Path
from oner_sql.schema import limits
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.groupings import LevelGrouping
from oner_sql.splitting.splitters.from_options import splitter_for_rules
from oner_sql.splitting.splitters.in_trees import BinarySplitter
from oner_sql.splitting.splitters.splitter import Splitter
from oner_sql.sql import row_keys
from oner_sql.sql.counting import NodeNumbering

# The node number of rows that are in none of the nodes that are being searched.
_NO_NODE = -1
# If those nodes hold less than this share of the rows, filtering out the others saves time.
_SPARSE_SHARE = 0.7


class GrownTree(NamedTuple):
    """All the splits that pruning will choose among, and the ranking of the root's columns."""

    root: GrowingNode
    root_choice: Choice


def grow_trees(
    training: TrainingSet, search: ColumnSearch, held_out: Sequence[int | None]
) -> list[GrownTree]:
    """Return a tree for each fold that is held out. Their roots share one count, in `search`."""
    options, per = training.options, training.roles.per
    splitters = [
        splitter_for_rules(training.criterion(fold), options, training.setup.constraints, fold)
        for fold in held_out
    ]
    if options.depth > 1 or per is not None:
        splitters = [monotonic.with_directions(splitter, training.root) for splitter in splitters]
    # Under `per`, the root's search only ranks the columns.
    root_depth = options.depth if per is None else 1
    by_root = [_splitters_of_node(splitter, root_depth) for splitter in splitters]
    choices = search.choose(
        _flattened(by_root), training.usable_features(), refine=len(splitters) == 1
    )
    choice_of = {choice.splitter: choice for choice in choices}
    for split in choice_of[splitters[0]].ranking:
        splitters[0].check_given_cuts(split)

    trees = []
    for splitter, own_splitters in zip(splitters, by_root, strict=True):
        first = _best_splits(own_splitters, choice_of)
        root = _grown(training, search, splitter, first)
        if splitter.constraints.monotonic:
            root = _made_monotonic(training, root, own_splitters, first)
        trees.append(GrownTree(root, choice_of[splitter]))
    return trees


class _NodeSplits(NamedTuple):
    """One node's best terminal split and best binary split, if it has them."""

    terminal: Candidate | None
    binary: Candidate | None


def _grown(
    training: TrainingSet, search: ColumnSearch, splitter: Splitter, first: _NodeSplits
) -> GrowingNode:
    """Return the root of a tree that begins with these splits, or with the levels of `per`."""
    root = GrowingNode(splitter, training.options.depth, search, passed={})
    if training.roles.per is None:
        _take_splits(root, first)
    else:
        root.split_by_level(training.roles.per)
    _grow_below(training, root)
    return root


class _NodeSplitters(NamedTuple):
    """The splitters that find one node's terminal split and its binary split."""

    terminal: Splitter
    # None where there is no depth, or there are no rules, left for a split below.
    binary: BinarySplitter | None


def _splitters_of_node(terminal: Splitter, depth: int) -> _NodeSplitters:
    if depth == 1 or terminal.max_rules == 2:
        return _NodeSplitters(terminal, None)
    return _NodeSplitters(terminal, terminal.recast(BinarySplitter, terminal.criterion.likelihood))


def _flattened(by_node: Sequence[_NodeSplitters]) -> list[Splitter]:
    return [splitter for pair in by_node for splitter in pair if splitter is not None]


def _best_splits(splitters: _NodeSplitters, choice_of: Mapping[Splitter, Choice]) -> _NodeSplits:
    binary = None if splitters.binary is None else choice_of[splitters.binary].best
    return _NodeSplits(choice_of[splitters.terminal].best, binary)


def _take_splits(node: GrowingNode, splits: _NodeSplits) -> None:
    if splits.terminal is not None:
        node.take_terminal_split(splits.terminal)
    if splits.binary is not None:
        node.take_binary_split(splits.binary)


def _made_monotonic(
    training: TrainingSet, root: GrowingNode, splitters: _NodeSplitters, first: _NodeSplits
) -> GrowingNode:
    """Return the same root if its rules are in order, or else the better of two that are.

    One is grown with boundaries. The other begins with the column that put rules out of order: a
    rare, strong flag is out of order in one branch, and does no harm above them all.
    """
    pair = _rules_out_of_order(training, root)
    if pair is None:
        return root
    search, splitter = root.search, root.splitter
    sound = [_grown(training, search, monotonic.with_boundaries(splitter), first)]
    if splitters.binary is not None and first.binary is not None:
        last_first = [column for path in pair for column in reversed(list(path))]
        others = [column for column in last_first if column != first.binary.column]
        (choice,) = search.choose([splitters.binary], others[:1], refine=False)
        if choice.best is not None:
            other = _grown(training, search, splitter, first._replace(binary=choice.best))
            if _rules_out_of_order(training, other) is None:
                sound.append(other)
    return max(sound, key=lambda each: pruning.best_subtree(each, each.depth).gain)


def _rules_out_of_order(training: TrainingSet, root: GrowingNode) -> tuple[Path, Path] | None:
    tree, _ = assembling.pruned_tree(training, root, root.depth)
    return monotonic.rules_out_of_order(tree.root, root.splitter.constraints)


def _grow_below(training: TrainingSet, root: GrowingNode) -> None:
    """Search the nodes below the root. The open nodes are those at the depth that is next."""
    open_nodes = list(root.children.values())
    while open_nodes:
        most_to_gain_first = sorted(open_nodes, key=lambda node: -node.criterion.loss)
        open_nodes = most_to_gain_first[: limits.MAX_OPEN_NODES]
        search = _search_of_nodes(training, root, open_nodes)
        for position, node in enumerate(open_nodes):
            node.join(search, position)

        by_node = [_splitters_of_node(node.splitter, node.depth) for node in open_nodes]
        choices = _choose_among_usable(training, search, _flattened(by_node))
        choice_of = {choice.splitter: choice for choice in choices}
        for node, splitters in zip(open_nodes, by_node, strict=True):
            _take_splits(node, _best_splits(splitters, choice_of))
        open_nodes = [child for node in open_nodes for child in node.children.values()]


def _choose_among_usable(
    training: TrainingSet, search: ColumnSearch, splitters: Sequence[Splitter]
) -> list[Choice]:
    """Return the splitters' choices, among the columns that the whole table does not set aside.

    A column of levels that was screened out at the root may win here, and only its count in the
    whole table shows whether it has too many. If any is set aside, the choices are made without it.
    """
    columns = training.usable_features()
    choices = search.choose(splitters, columns)
    winners = [choice.best for choice in choices if choice.best is not None]
    of_levels = [split.column for split in winners if isinstance(split.grouping, LevelGrouping)]
    training.root.fetch(list(dict.fromkeys(of_levels)))
    set_aside = training.set_aside()
    if any(column in set_aside for column in columns):
        return _choose_among_usable(training, search, splitters)
    return choices


def _search_of_nodes(
    training: TrainingSet, root: GrowingNode, open_nodes: Sequence[GrowingNode]
) -> ColumnSearch:
    """Return a search whose counts are by these nodes, in this order."""
    positions = {node: position for position, node in enumerate(open_nodes)}
    tree, numbers = _numbering_tree(root, positions)
    numbering = NodeNumbering(
        row_keys.node_number(training.source.engine.writer, tree, numbers),
        count=len(open_nodes),
        is_sparse=sum(node.rows for node in open_nodes) < _SPARSE_SHARE * root.rows,
    )
    counter = training.root.counter.by_node(numbering)
    if root.splitter.held_out is None:
        by_node = training.predictor_type.sums.stacked(
            [node.criterion.node_sums for node in open_nodes]
        )
        in_one_fold = by_node[:, None]
        counter = counter.with_totals(in_one_fold)
    counts = NodeCounts(counter, training.root.profile, training.options)
    return ColumnSearch(counts, training.is_screened)


def _numbering_tree(
    node: GrowingNode | None, positions: Mapping[GrowingNode, int]
) -> tuple[Node, list[int]]:
    """Return the inner splits so far as a tree, and its leaves' node numbers from left to right."""
    if node is None:
        return BLANK_LEAF, [_NO_NODE]
    if node.inner_split is None:
        return BLANK_LEAF, [positions.get(node, _NO_NODE)]
    # Only rows that were held out can need a fallback, and testing for one costs time.
    needs_fallbacks = node.splitter.held_out is not None
    branches = []
    numbers = []
    in_order = node.branches(node.inner_split)
    if isinstance(node.inner_split.grouping, LevelGrouping):  # the last one's levels need no test
        in_order.sort(key=lambda branch: sum(len(test.compared_values()) for test in branch.tests))
    for branch in in_order:
        if branch.is_rule or needs_fallbacks:
            below, numbers_below = _numbering_tree(node.children.get(branch.group), positions)
            branches.append(Branch(branch.tests, below))
            numbers += numbers_below
    return Split(node.inner_split.column, tuple(branches)), numbers
