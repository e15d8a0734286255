"""Turns a pruned subtree into a `Tree`, with its tests, its predictions and its p-values."""

from dataclasses import replace
from typing import NamedTuple

from oner_sql.learning import pruning
from oner_sql.learning.growing_nodes import GrowingNode
from oner_sql.learning.pruning import Subtree
from oner_sql.learning.search import ColumnSearch
from oner_sql.learning.training import TrainingSet
from oner_sql.metrics.sums import Sums
from oner_sql.predictions import saved_name
from oner_sql.results.tree import Tree
from oner_sql.rules.nodes import Branch, Leaf, Node, Split
from oner_sql.rules.stats import tidy
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.criteria import Criterion
from oner_sql.splitting.splitters.splitter import Splitter

# The design effect is rounded, so that every engine saves the same one.
_DESIGN_EFFECT_DIGITS = 6


class LearnedTree(NamedTuple):
    """A pruned tree, and the sums of the rows that were held out from it."""

    tree: Tree
    # By segment. None if no rows were held out.
    held_out: Sums | None


def pruned_tree(training: TrainingSet, root: GrowingNode, depth: int) -> LearnedTree:
    """Return the best tree that is at most so many splits deep, not counting that of `per`."""
    if training.roles.per is not None:
        tree, held_out = _assembled(training, root, pruning.best_subtree_per_level(root, depth))
        return LearnedTree(replace(tree, per=True), held_out)
    subtree = pruning.best_subtree(root, depth)
    learned = _assembled(training, root, subtree)
    # Rules for classes keep OneR's penalties, and it is their claim that allows for noise.
    may_be_pruned = training.predictor_type.predicts_numbers
    if may_be_pruned and learned.tree.beats_baseline and pruning.is_thin(subtree, root.criterion):
        return _assembled(training, root, pruning.pruned_until_sound(root, depth))
    return learned


def tree_of_split(
    training: TrainingSet, search: ColumnSearch, splitter: Splitter, split: Candidate
) -> Tree:
    """Return the tree of just one split of the whole table."""
    return learned_split(training, search, splitter, split).tree


def learned_split(
    training: TrainingSet, search: ColumnSearch, splitter: Splitter, split: Candidate
) -> LearnedTree:
    """Return the same tree, with the sums of any rows that were held out from it."""
    root = GrowingNode(splitter, depth=1, search=search, passed={})
    return _assembled(training, root, Subtree.of(split))


def _assembled(training: TrainingSet, root: GrowingNode, subtree: Subtree) -> LearnedTree:
    tree = tree_at(training, root.criterion, _node(training, root, subtree))
    fold = root.splitter.held_out
    if fold is None:
        return LearnedTree(tree, None)
    if subtree.split is None:
        left_to_right = [training.totals[fold]]
    else:
        left_to_right = _held_out_by_leaf(root, subtree)
    by_segment = tree.partition.in_segment_order(left_to_right)
    return LearnedTree(tree, training.predictor_type.sums.stacked(by_segment))


def tree_at(training: TrainingSet, criterion: Criterion, root: Node) -> Tree:
    """Return the tree that has this root, and the training set's target, weight and the like."""
    weight, count, key = training.roles.weight, training.roles.count, training.roles.key
    scale = criterion.scale
    class_weights = None
    if criterion.class_weight is not None:
        class_weights = tuple(map(tidy, criterion.class_weights.tolist()))
    return Tree(
        root,
        criterion.target,
        saved_name(training.predictor_type),
        weight=None if weight is None else weight.name,
        count=None if count is None else count.name,
        key=None if key is None else key.name,
        class_weights=class_weights,
        design_effect=float(f"{scale.typical / scale.mean:.{_DESIGN_EFFECT_DIGITS}g}"),
    )


def _node(training: TrainingSet, node: GrowingNode, subtree: Subtree) -> Node:
    """Return the leaf or the split that a subtree makes of a growing node."""
    criterion, split = node.criterion, subtree.split
    if split is None:
        return Leaf(
            criterion.predict(criterion.node_sums), criterion.leaf_stats(criterion.node_sums)
        )

    # The answer for values that have no training rows, or none with any weight.
    overall = (
        criterion.predict(criterion.node_sums) if training.options.unseen == "majority" else None
    )
    branches = []
    for group, tests, is_rule in node.branches(split):
        below = subtree.below.get(group, pruning.LEAF)
        if below.split is None:
            sums = split.groups[group]
            prediction = criterion.predict(sums) if sums.weight_by_class.any() else overall
            then: Node = Leaf(prediction, criterion.leaf_stats(sums), fallback=not is_rule)
        else:
            then = _node(training, node.children[group], below)
        branches.append(Branch(tests, then))

    return Split(split.column, tuple(branches), training.p_value(split))


def _held_out_by_leaf(node: GrowingNode, subtree: Subtree) -> list[Sums]:
    """Return the sums of the held-out rows in each leaf under a split, from left to right."""
    split = subtree.split
    assert split is not None
    groups = split.grouping.group_sums(node.search.held_out_histogram(split.column, node.splitter))
    by_leaf = []
    for branch in node.branches(split):
        below = subtree.below.get(branch.group, pruning.LEAF)
        if below.split is None:
            by_leaf.append(groups[branch.group])
        else:
            by_leaf += _held_out_by_leaf(node.children[branch.group], below)
    return by_leaf
