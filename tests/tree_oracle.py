"""Naive trees on lists of rows, which share no code and no tuning with the package.

Columns are numbers, and a row's target is its last value. In these trees a node is a leaf, or cuts
one column into intervals that are leaves, or is the binary split that leaves the least entropy.
Nothing here knows what the package charges for a rule, so trees are compared at equal sizes.
"""

import math
from collections import Counter
from itertools import combinations, combinations_with_replacement, pairwise, product

from tests import oracle

_ENTROPY_TOLERANCE = 1e-6


def entropy(labels):
    return -sum(n * math.log(n / len(labels)) for n in Counter(labels).values())


def squares(values):
    mean = sum(values) / len(values)
    return sum((value - mean) ** 2 for value in values)


def groups_of(rows, column):
    """Return the targets under each of a column's values, in order."""
    groups = oracle.by_value([row[column] for row in rows], [row[-1] for row in rows])
    return [groups[value] for value in sorted(groups)]


def targets(rows):
    return [row[-1] for row in rows]


def columns(rows):
    return range(len(rows[0]) - 1)


def best_binary_splits(rows):
    """Return the two sides of the split that leaves the least entropy, and of any that tie."""
    splits = []
    for column in columns(rows):
        for cut in sorted({row[column] for row in rows})[:-1]:
            low = [row for row in rows if row[column] <= cut]
            high = [row for row in rows if row[column] > cut]
            splits.append((entropy(targets(low)) + entropy(targets(high)), (low, high)))
    least = min((loss for loss, _ in splits), default=0)
    return [sides for loss, sides in splits if loss <= least + _ENTROPY_TOLERANCE]


def most_correct_by_intervals(rows, most_rules):
    """Return, for each number of rules, the most rows that intervals of one column get right."""
    best = dict.fromkeys(range(1, most_rules + 1), 0)
    for column in columns(rows):
        groups = groups_of(rows, column)
        ends = range(len(groups) + 1)
        correct = {
            (start, end): oracle.right([label for group in groups[start:end] for label in group])
            for start, end in combinations_with_replacement(ends, 2)
        }
        # For each end: the most that the intervals so far get right in the groups before it.
        so_far = [0] + [-math.inf] * len(groups)
        for rules in best:
            so_far = [max(so_far[at] + correct[at, end] for at in range(end + 1)) for end in ends]
            best[rules] = max(best[rules], so_far[-1])
    return best


def most_correct_by_size(rows, depth, most_rules):
    """Return, for each number of rules, the most rows that a tree with no more of them gets right.

    Where binary splits tie, it takes the worst, so that every way of breaking ties does as well.
    """
    best = most_correct_by_intervals(rows, most_rules)
    if depth == 1 or most_rules == 1 or best[1] == len(rows):
        return best
    by_split = []
    for sides in best_binary_splits(rows):
        low, high = (most_correct_by_size(side, depth - 1, most_rules - 1) for side in sides)
        with_split = dict(best)
        for low_rules, high_rules in product(low, high):
            rules = low_rules + high_rules
            if rules <= most_rules:
                with_split[rules] = max(with_split[rules], low[low_rules] + high[high_rules])
        by_split.append(with_split)
    return {rules: min(each[rules] for each in by_split or [best]) for rules in best}


def is_tree_of_best_splits(rows, rule_of, depth):
    """Return whether the rules, given as each row's number, form such a tree within that depth.

    Intervals must also be as accurate as any others of the same number in their node.
    """
    by_rule = oracle.by_value([rule_of[row] for row in rows], targets(rows))
    if len(by_rule) == 1:
        return True
    if any(_are_intervals(rows, rule_of, column) for column in columns(rows)):
        correct = sum(map(oracle.right, by_rule.values()))
        if correct == most_correct_by_intervals(rows, len(by_rule))[len(by_rule)]:
            return True
    if depth == 1:
        return False
    for low, high in best_binary_splits(rows):
        share_a_rule = {rule_of[row] for row in low} & {rule_of[row] for row in high}
        if not share_a_rule and all(
            is_tree_of_best_splits(side, rule_of, depth - 1) for side in (low, high)
        ):
            return True
    return False


def _are_intervals(rows, rule_of, column):
    by_rule = oracle.by_value([rule_of[row] for row in rows], [row[column] for row in rows])
    ranges = sorted((min(values), max(values)) for values in by_rule.values())
    return all(end < start for (_, end), (start, _) in pairwise(ranges))


def least_loss(groups, rules, loss, least_rows=1, rising=False):
    """Return the least loss of all the ways to cut ordered groups into so many runs."""
    losses = []
    for cuts in combinations(range(1, len(groups)), rules - 1):
        runs = [[y for g in groups[a:b] for y in g] for a, b in pairwise([0, *cuts, len(groups)])]
        means = [sum(run) / len(run) for run in runs]
        if min(map(len, runs)) >= least_rows and (not rising or means == sorted(means)):
            losses.append(sum(map(loss, runs)))
    return min(losses)
