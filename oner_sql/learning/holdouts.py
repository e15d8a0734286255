"""What a holdout says of a tree: of each rule, and of the claim that the rules predict."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from oner_sql.metrics import significance
from oner_sql.metrics.drift import ROUNDING
from oner_sql.metrics.measures import Measurement
from oner_sql.metrics.sums import Sums
from oner_sql.results.tree import Tree
from oner_sql.rules import nodes
from oner_sql.splitting.criteria import Criterion

# A small holdout may be unable to prove a gain, so it is enough that it keeps this share of it.
_SHARE_OF_GAIN_KEPT = 0.5


def tested(tree: Tree, held_out: Sums, criterion: Criterion) -> Tree:
    """Return the tree with each leaf's held-out rows, and with the holdout's verdict.

    `held_out` is by segment, with any deviations from each segment's own prediction.
    """
    predictor = tree.predictor
    about_one_centre = held_out.recentred(criterion.target_range.centre - predictor.averages)
    in_holdout = predictor.evaluate(held_out).measure
    holds = is_borne_out(predictor.training_measure, in_holdout, about_one_centre, criterion)
    tree = with_held_out(tree, held_out, predictor.averages.tolist())
    return replace(tree, fails_holdout=not holds)


def with_held_out(tree: Tree, held_out: Sums, centres: Sequence[float]) -> Tree:
    """Return the tree with each leaf's held-out rows, whose deviations are from these centres."""
    by_segment = [held_out[position].to_stats(each) for position, each in enumerate(centres)]
    stats = iter(tree.partition.in_leaf_order(by_segment))
    root = nodes.with_leaves(tree.root, lambda leaf: structs.replace(leaf, held_out=next(stats)))
    return replace(tree, root=root)


def is_borne_out(
    in_training: Measurement, in_holdout: Measurement, held_out: Sums, criterion: Criterion
) -> bool:
    """Return whether rules beat the holdout's baseline beyond chance, or as in training.

    `held_out` is by segment, with any deviations from the target's centre.
    """
    if not criterion.for_child(held_out.total()).loss:
        return True  # its rows are all alike, so no rules could show a gain there
    if in_holdout.gain <= ROUNDING:
        return False
    if in_holdout.gain >= _SHARE_OF_GAIN_KEPT * in_training.gain:
        return True
    log_factor = criterion.log_bayes_factor(held_out, criterion.scale.typical)
    return significance.p_value(log_factor, log_choices=0) <= significance.LEVEL
