"""Prunes a grown tree from the bottom up, to the subtree with the best net gain.

Each node becomes a leaf, takes a terminal split, or keeps its inner split and its children. A limit
on rules makes that a knapsack problem, so each node offers its best subtree of every size.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from oner_sql.learning.growing_nodes import GrowingNode
from oner_sql.splitting.candidates import Candidate

# A larger subtree must gain more than a smaller one by this share, which rounding cannot give it.
_TOLERANCE = 1e-9


@dataclass(frozen=True, slots=True)
class Subtree:
    """A subtree is one way to finish a node. With no split it is a leaf."""

    split: Candidate | None = None
    # The net gain and the rules of all its splits together.
    gain: float = 0.0
    rules: int = 1
    # By the split's group. The groups that are not here are leaves.
    below: Mapping[int, "Subtree"] = field(default_factory=dict)

    @classmethod
    def of(cls, split: Candidate) -> "Subtree":
        """Return the subtree of just this split."""
        return cls(split, split.gain, split.rules)

    def with_child(self, group: int, child: "Subtree") -> "Subtree":
        """Return this subtree with another in place of one group's leaf."""
        rules = self.rules + child.rules - 1
        return Subtree(self.split, self.gain + child.gain, rules, {**self.below, group: child})


LEAF = Subtree()


def best_subtree(root: GrowingNode, depth: int) -> Subtree:
    """Return the best subtree that is at most so many splits deep."""
    best = _useful_subtrees(root, depth)[-1]
    if best.split is None and root.terminal_splits and root.terminal_splits[0].rules == 1:
        # A split that gains nothing still says which column came nearest.
        return Subtree.of(root.terminal_splits[0])
    return best


def best_subtree_per_level(root: GrowingNode, depth: int) -> Subtree:
    """Return the root's split by the levels of `per`, with the best subtree under each."""
    assert root.inner_split is not None
    subtree = Subtree.of(root.inner_split)
    for group, child in root.children.items():
        subtree = subtree.with_child(group, _useful_subtrees(child, depth)[-1])
    return subtree


def _useful_subtrees(node: GrowingNode, depth: int) -> list[Subtree]:
    """Return the node's subtrees that no smaller one is as good as, from the smallest up."""
    if depth == 0:
        return [LEAF]
    terminal = [Subtree.of(split) for split in node.terminal_splits]
    if not node.splitter.is_prunable:
        # OneR's own rules are kept even where they gain nothing.
        if terminal and terminal[0].rules > 1:
            return terminal
        return _undominated([LEAF, *terminal], max_rules=None)
    subtrees = [LEAF, *terminal]
    if node.inner_split is not None and depth > 1:
        subtrees += _subtrees_with_children(node, node.inner_split, depth)
    return _undominated(subtrees, node.splitter.max_rules)


def _subtrees_with_children(node: GrowingNode, split: Candidate, depth: int) -> list[Subtree]:
    """Return the useful subtrees that begin with the inner split, adding one child at a time."""
    subtrees = [Subtree.of(split)]
    for group, child in node.children.items():
        of_child = _useful_subtrees(child, depth - 1)
        combined = [subtree.with_child(group, each) for subtree in subtrees for each in of_child]
        subtrees = _undominated(combined, node.splitter.max_rules)
    return subtrees


def _undominated(subtrees: Sequence[Subtree], max_rules: int | None) -> list[Subtree]:
    """Return the subtrees within the limit that beat all smaller ones; with no limit, the best."""
    kept: list[Subtree] = []
    for subtree in sorted(subtrees, key=lambda each: (each.rules, -each.gain)):
        if max_rules is not None and subtree.rules > max_rules:
            break
        if not kept or subtree.gain > kept[-1].gain + _TOLERANCE * abs(kept[-1].gain):
            kept.append(subtree)
    return kept[-1:] if max_rules is None else kept
