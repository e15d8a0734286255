"""Whether a tree's rules may be said to predict."""

import math
from collections import Counter

import numpy as np

from oner_sql.metrics import stats
from oner_sql.metrics.significance import LEVEL
from oner_sql.rules import nodes
from oner_sql.rules.tree import Tree
from oner_sql.schema.ordinals import Array

# A rule that removes a smaller share of the baseline's errors is not worth deploying.
USEFUL_ERROR_REDUCTION = 0.05
_LEAST_Z = 2


def p_values_by_depth(tree: Tree) -> list[float]:
    """For each depth, the p-value of its best split, allowing for the others at that depth."""
    found = list(nodes.splits(tree.root))
    sizes = Counter(depth for _, depth in found)
    best: dict[int, float] = {}
    for split, depth in found:
        best[depth] = min(best.get(depth, 1.0), split.p_value * sizes[depth])
    return [best[depth] for depth in sorted(best)]


def is_significant(tree: Tree) -> bool:
    by_depth = p_values_by_depth(tree)
    return bool(by_depth) and min(by_depth) * len(by_depth) <= LEVEL


def _near_one(weights: Array) -> Array:
    """Scaled by a power of two, which rounds nothing, so that their squares cannot overflow."""
    return np.ldexp(weights, -math.frexp(weights.max())[1])


def is_useful(tree: Tree) -> bool:
    """Whether the rules beat the best constant class by a margin, under the class weights."""
    class_weights = np.array(tree.class_weights or 1.0)
    mass = _near_one(tree.weights) * _near_one(class_weights)
    majority = int(mass.sum(axis=0).argmax())
    changed = np.flatnonzero((tree.predicted >= 0) & (tree.predicted != majority))
    sides = (changed, tree.predicted[changed]), (changed, majority)
    gain = mass[sides[0]].sum() - mass[sides[1]].sum()
    variance = sum((mass[side] ** 2 / np.maximum(tree.counts[side], 1)).sum() for side in sides)
    baseline = mass[:, majority].sum() / mass.sum()
    reduction = stats.error_reduction(baseline + gain / mass.sum(), baseline)
    return bool(reduction >= USEFUL_ERROR_REDUCTION and gain >= _LEAST_Z * math.sqrt(variance))


def beats_baseline(tree: Tree) -> bool:
    return is_significant(tree) and (tree.predicts != "class" or is_useful(tree))
