"""A tree as an outline: whole, or cut down to what can be drawn by opening the heaviest nodes."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import count
from operator import add

import numpy as np

from oner_sql.display.formats import plural
from oner_sql.predictions import Predictor
from oner_sql.predictions.words import RuleSet
from oner_sql.results.tree import Tree
from oner_sql.rules import nodes, paths
from oner_sql.rules.clauses import Clause, OneOf, Range
from oner_sql.rules.nodes import Leaf, Node, Split
from oner_sql.rules.paths import Path
from oner_sql.schema.columns import Column, Value

# A split with more branches is drawn with this many intervals, or this many levels and the rest.
_MOST_BRANCHES = 24
_INTERVALS_KEPT = 12
_LEVELS_KEPT = 16


@dataclass(eq=False)
class OutlineNode:
    """A branch, or several that are drawn as one."""

    # Its condition, with the column's name and without it.
    condition: str
    name: str
    clauses: tuple[Clause, ...]
    rule_set: RuleSet
    # Where it leads, and the path there. There is no node where it stands for several branches.
    node: Node | None = None
    path: Path = field(default_factory=dict)
    # Empty unless it was opened.
    children: list["OutlineNode"] = field(default_factory=list)

    @property
    def leaves(self) -> list["OutlineNode"]:
        if not self.children:
            return [self]
        return [leaf for child in self.children for leaf in child.leaves]


def outline(tree: Tree, most_leaves: int) -> OutlineNode:
    """Return the root of an outline that has at most so many leaves."""
    predictor = tree.predictor
    root = _all_rows(tree)
    arrival = count()  # breaks ties, so that nodes are never compared
    waiting = [(0.0, next(arrival), root)]
    leaves = 1
    while waiting:
        _, _, parent = heapq.heappop(waiting)
        if not isinstance(parent.node, Split):
            continue
        children = _fewer(predictor, parent.node.feature, list(_branches(parent, parent.node)))
        if leaves + len(children) - 1 > most_leaves:
            continue
        parent.children = children
        leaves += len(children) - 1
        for child in children:
            heapq.heappush(waiting, (-child.rule_set.stats.weight, next(arrival), child))
    return root


def every_branch(tree: Tree) -> Iterator[tuple[int, OutlineNode]]:
    """Yield each branch with the splits above its own, in the order of the rules' numbers."""

    def below(parent: OutlineNode, depth: int) -> Iterator[tuple[int, OutlineNode]]:
        if isinstance(parent.node, Split):
            for branch in _branches(parent, parent.node):
                yield depth, branch
                yield from below(branch, depth + 1)

    return below(_all_rows(tree), 0)


def _all_rows(tree: Tree) -> OutlineNode:
    everything = RuleSet(range(len(tree.predictor.rules)), tree.predictor.stats)
    return OutlineNode("All rows", "All rows", (), everything, tree.root)


def _branches(parent: OutlineNode, split: Split) -> Iterator[OutlineNode]:
    """Yield a split's branches, less those that only answer for values that training never met."""
    positions = iter(parent.rule_set.rules)
    for branch, path in paths.branch_paths(parent.path, split):
        rules = [next(positions) for leaf in nodes.leaves(branch.then) if not leaf.fallback]
        if rules:
            clauses = path[split.feature]
            rule_set = RuleSet(rules, nodes.stats_of(branch.then))
            condition, name = _words(split.feature, clauses)
            yield OutlineNode(condition, name, clauses, rule_set, branch.then, path)


def _words(feature: Column, clauses: tuple[Clause, ...]) -> tuple[str, str]:
    return paths.short_condition({feature: clauses}), paths.short_label(clauses)


def _fewer(predictor: Predictor, feature: Column, branches: list[OutlineNode]) -> list[OutlineNode]:
    """Return few enough branches to draw, by joining runs of intervals or the lightest levels."""
    if len(branches) <= _MOST_BRANCHES:
        return branches
    intervals = [b for b in branches if len(b.clauses) == 1 and isinstance(b.clauses[0], Range)]
    if len(intervals) > _INTERVALS_KEPT:
        runs = np.array_split(np.arange(len(intervals)), _INTERVALS_KEPT)
        wider = [_joined_intervals(feature, [intervals[i] for i in run]) for run in runs]
        return [*wider, *_without(branches, intervals)]
    levels = [b for b in branches if all(isinstance(clause, OneOf) for clause in b.clauses)]
    lightest = sorted(levels, key=lambda branch: -branch.rule_set.stats.weight)[_LEVELS_KEPT:]
    by_answer: dict[Value, list[OutlineNode]] = {}
    for branch in lightest:
        answer = None
        if predictor.has_few_answers and isinstance(branch.node, Leaf):
            answer = branch.node.prediction
        by_answer.setdefault(answer, []).append(branch)
    others = [_joined_levels(feature, alike) for alike in by_answer.values()]
    return [*_without(branches, lightest), *others]


def _without(branches: Sequence[OutlineNode], taken: Sequence[OutlineNode]) -> list[OutlineNode]:
    left_out = set(taken)
    return [branch for branch in branches if branch not in left_out]


def _clauses(branches: Sequence[OutlineNode]) -> tuple[Clause, ...]:
    return tuple(clause for branch in branches for clause in branch.clauses)


def _joined_intervals(feature: Column, run: Sequence[OutlineNode]) -> OutlineNode:
    ranges = [clause for clause in _clauses(run) if isinstance(clause, Range)]
    return _joined(run, *_words(feature, (paths.spanning(ranges),)))


def _joined_levels(feature: Column, branches: Sequence[OutlineNode]) -> OutlineNode:
    levels = sum(len(clause.values) for clause in _clauses(branches) if isinstance(clause, OneOf))
    name = plural(levels, "other level")
    return _joined(branches, f"{feature.name}: {name}", name)


def _joined(branches: Sequence[OutlineNode], condition: str, name: str) -> OutlineNode:
    if len(branches) == 1:
        return branches[0]
    rules = [rule for branch in branches for rule in branch.rule_set.rules]
    stats = reduce(add, (branch.rule_set.stats for branch in branches))
    return OutlineNode(condition, name, _clauses(branches), RuleSet(rules, stats))
