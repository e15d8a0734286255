"""Whether a tree's rules may be said to predict: beyond chance, and by a useful margin."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from oner_sql.metrics import contingency
from oner_sql.metrics.significance import LEVEL
from oner_sql.rules import nodes
from oner_sql.rules.nodes import Node
from oner_sql.schema.ordinals import Array

# A rule that removes a smaller share of the baseline's errors is not worth deploying.
USEFUL_ERROR_REDUCTION = 0.05
# Below this ratio of the commonest class to the rarest, accuracy is a fair measure.
_UNEVEN_RATIO = 1.5
# The search that found a rule is taken to have flattered its gain by this many standard errors,
# or by the second number if it went through the columns again below the first split.
FLATTERY_OF_ONE_SPLIT = 1.5
FLATTERY_OF_A_TREE = 2.0


def p_values_by_depth(root: Node) -> list[float]:
    """Return for each depth the p-value of its best split, allowing for the others there."""
    found = list(nodes.splits(root))
    splits_at = Counter(depth for _, depth in found)
    best: dict[int, float] = {}
    for split, depth in found:
        best[depth] = min(best.get(depth, 1.0), split.p_value * splits_at[depth])
    return [best[depth] for depth in sorted(best)]


def p_value(root: Node) -> float:
    """Return the p-value of a tree's best split, allowing for all its others."""
    by_depth = p_values_by_depth(root)
    if not by_depth:
        return 1.0
    return min(min(by_depth) * len(by_depth), 1.0)


def p_value_of_a_sum(p_values: Sequence[float], factors: Sequence[float]) -> float:
    """Return the p-value of a scorecard, from each column's own and its factor in the regression.

    The evidence of independent columns multiplies, and they have factors of about 1. Copies share
    one such factor, so their evidence counts once. The best column alone is tried too.
    """
    if len(p_values) < 2:
        return min(p_values, default=1.0)
    together = math.prod(p ** min(factor, 1) for p, factor in zip(p_values, factors, strict=True))
    return float(f"{min(2 * min(together, *p_values), 1.0):.3g}")


def is_significant(root: Node) -> bool:
    return p_value(root) <= LEVEL


def are_uneven(weight_by_class: Array) -> bool:
    """Return whether the classes differ in size by enough to mislead accuracy."""
    return bool(weight_by_class.max() >= _UNEVEN_RATIO * weight_by_class[weight_by_class > 0].min())


def beats_majority(
    counts: Array,
    weights: Array,
    class_weights: Array,
    predicted: Array,
    design_effect: float,
    flattery: float,
) -> bool:
    """Return whether predicted classes beat the heaviest class by a useful margin.

    The first two arrays are by segment and class. `predicted` is -1 where there is no answer.
    """
    weights, class_weights = _near_one(weights), _near_one(class_weights)
    # One observation is a row of its rule and class, or a typical one if that is heavier.
    typical = design_effect * weights.sum() / counts.sum()
    variances = weights * np.maximum(weights / np.maximum(counts, 1), typical) * class_weights**2
    weights = weights * class_weights
    majority = int(weights.sum(axis=0).argmax())
    changed = np.flatnonzero((predicted >= 0) & (predicted != majority))
    won = (changed, predicted[changed])
    lost = (changed, majority)
    gain = weights[won].sum() - weights[lost].sum()
    by_rule = variances[won] + variances[lost]
    baseline = weights[:, majority].sum() / weights.sum()
    reduction = contingency.error_reduction(baseline + gain / weights.sum(), baseline)
    is_sure = gain - flattery * np.sqrt(by_rule).sum() >= math.sqrt(by_rule.sum())
    return bool(reduction >= USEFUL_ERROR_REDUCTION and is_sure)


def _near_one(weights: Array) -> Array:
    """Return weights whose squares cannot overflow. A power of two scales without rounding."""
    return np.ldexp(weights, -math.frexp(weights.max())[1])
