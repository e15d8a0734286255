"""The counts by leaf that can be made only once a tree is known."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from oner_sql.errors import SourceChangedError
from oner_sql.evaluating.grouped_rows import rows_by_segment
from oner_sql.learning.assembling import LearnedTree
from oner_sql.learning.training import TrainingSet
from oner_sql.metrics.sums import Sums
from oner_sql.predictions import Predictor
from oner_sql.results.tree import Tree
from oner_sql.rules import nodes
from oner_sql.rules.nodes import Leaf
from oner_sql.schema.ordinals import Array
from oner_sql.sql import row_keys
from oner_sql.sql.counting import Deviation, NodeNumbering


def with_errors(training: TrainingSet, learned: LearnedTree, held_out: int | None) -> LearnedTree:
    """Return the tree with any sums that are about its own predictions, such as absolute errors.

    Those take one more count. Deviations in the held-out sums are then from the predictions too.
    """
    if not training.predictor_type.sums.error_terms:
        return learned
    tree = learned.tree
    centres = tree.predictor.averages.tolist()
    by_leaf_and_fold = _count_about_leaves(training, tree, centres)
    if held_out is None:
        by_leaf = by_leaf_and_fold.total(axis=1)
    else:
        by_leaf = by_leaf_and_fold.without(held_out, axis=1).total(axis=1)
    if by_leaf.rows.tolist() != [outcome.stats.rows for outcome in tree.predictor.outcomes]:
        raise SourceChangedError

    positions = iter(tree.partition.in_leaf_order(range(len(tree.partition))))

    def completed(leaf: Leaf) -> Leaf:
        position = next(positions)
        stats = by_leaf[position].with_errors(leaf.stats, centres[position])
        return structs.replace(leaf, stats=stats)

    tree = replace(tree, root=nodes.with_leaves(tree.root, completed))
    return LearnedTree(tree, None if held_out is None else by_leaf_and_fold[:, held_out])


def _count_about_leaves(training: TrainingSet, tree: Tree, centres: list[float]) -> Sums:
    """Return the sums by leaf and fold, with deviations from each leaf's own centre."""
    writer, predicted = training.source.engine.writer, training.target_rows.predicted
    sums_type = training.predictor_type.sums
    from_centres = row_keys.deviation_by_segment(writer, predicted, tree.partition, centres)
    deviation = Deviation.with_terms(
        writer, from_centres, sums_type, sums_type.terms_for_evaluating()
    )
    leaves = NodeNumbering(row_keys.segment_position(writer, tree.partition), len(centres))
    return training.root.counter.summing(deviation).by_node(leaves).totals


def with_rows_left_out(training: TrainingSet, learned: LearnedTree) -> Tree:
    """Return the tree with each leaf's count of the source's rows that were not learned from.

    An audit compares with all the rows of the source, those held out or left out included.
    """
    tree, held_out = learned
    predictor = tree.predictor
    return with_left_out(tree, rows_left_out(training, predictor, predictor.population, held_out))


def rows_left_out(
    training: TrainingSet, predictor: Predictor, learned_rows: Array, held_out: Sums | None
) -> Array:
    """Return each segment's rows in the source, less those that were learned from."""
    if not training.left_out:
        return np.zeros(len(learned_rows)) if held_out is None else held_out.rows
    engine, count = training.source.engine, training.roles.count
    left_out = rows_by_segment(engine, training.scan, predictor, count) - learned_rows
    if (left_out < 0).any():
        raise SourceChangedError
    return np.asarray(left_out)


def with_left_out(tree: Tree, left_out: Array) -> Tree:
    """Return the tree with these rows left out of its segments."""
    rows = iter(tree.partition.in_leaf_order(left_out.astype(int).tolist()))
    root = nodes.with_leaves(tree.root, lambda leaf: structs.replace(leaf, left_out=next(rows)))
    return replace(tree, root=root)
