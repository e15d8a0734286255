"""Prunes a grown tree from the bottom up, to the subtree with the best net gain.

Each node becomes a leaf, takes a terminal split, or keeps its inner split and its children. A limit
on rules makes that a knapsack problem, so each node offers its best subtree of every size.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from oner_sql.learning.growing_nodes import GrowingNode
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.criteria import Criterion

# A larger subtree must gain more than a smaller one by this share, which rounding cannot give it.
_TOLERANCE = 1e-9
# Rules that remove this share of the loss have a margin for the few that noise made.
_AMPLE_SHARE_OF_LOSS = 0.3
# The surcharges that are tried on a thin tree, in penalties.
_SURCHARGES = (0.25, 0.5, 0.75, 1, 1.5, 2)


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
    def of(cls, split: Candidate, surcharge: float = 0.0) -> "Subtree":
        """Return the subtree of just this split, less a surcharge for each extra rule."""
        return cls(split, split.gain - surcharge * (split.rules - 1), split.rules)

    def splits(self) -> Iterator[Candidate]:
        """Yield its own split, if it has one, and all those below."""
        if self.split is not None:
            yield self.split
        for child in self.below.values():
            yield from child.splits()

    def with_child(self, group: int, child: "Subtree") -> "Subtree":
        """Return this subtree with another in place of one group's leaf."""
        rules = self.rules + child.rules - 1
        return Subtree(self.split, self.gain + child.gain, rules, {**self.below, group: child})


LEAF = Subtree()


def is_thin(subtree: Subtree, criterion: Criterion) -> bool:
    """Return whether a subtree gains so little for its rules that noise may have made most of them.

    A rule that noise made loses on new rows about what it gained in training. So a few of them can
    undo all that the real ones gain.
    """
    extra_rules = subtree.rules - 1
    if extra_rules < 2:
        return False
    likelihood = criterion.likelihood
    by_split = (likelihood.statistics(split.groups) for split in subtree.splits())
    gain = sum(map(likelihood.gain_of_groups, by_split))
    return gain < min(
        likelihood.gain_of_noise * extra_rules, _AMPLE_SHARE_OF_LOSS * likelihood.loss
    )


def best_subtree(root: GrowingNode, depth: int, surcharge: float = 0.0) -> Subtree:
    """Return the best subtree that is at most so many splits deep.

    Each extra rule must gain the `surcharge` on top of its penalty.
    """
    best = _useful_subtrees(root, depth, surcharge)[-1]
    if best.split is None and root.terminal_splits and root.terminal_splits[0].rules == 1:
        # A split that gains nothing still says which column came nearest.
        return Subtree.of(root.terminal_splits[0])
    return best


def pruned_until_sound(root: GrowingNode, depth: int) -> Subtree:
    """Return the best subtree under the least surcharge that leaves it no longer thin."""
    root.add_smaller_splits()
    for factor in _SURCHARGES:
        subtree = best_subtree(root, depth, factor * root.criterion.penalty)
        if not is_thin(subtree, root.criterion):
            break
    return subtree


def best_subtree_per_level(root: GrowingNode, depth: int) -> Subtree:
    """Return the root's split by the levels of `per`, with the best subtree under each."""
    assert root.inner_split is not None
    subtree = Subtree.of(root.inner_split)
    for group, child in root.children.items():
        subtree = subtree.with_child(group, _useful_subtrees(child, depth, surcharge=0.0)[-1])
    return subtree


def _useful_subtrees(node: GrowingNode, depth: int, surcharge: float) -> list[Subtree]:
    """Return the node's subtrees that no smaller one is as good as, from the smallest up."""
    if depth == 0:
        return [LEAF]
    terminal = [Subtree.of(split, surcharge) for split in node.terminal_splits]
    if not node.splitter.is_prunable:
        # OneR's own rules are kept even where they gain nothing.
        is_kept = terminal and terminal[0].rules > 1
        return _undominated(terminal if is_kept else [LEAF, *terminal], max_rules=None)
    subtrees = [LEAF, *terminal]
    if node.inner_split is not None and depth > 1:
        subtrees += _subtrees_with_children(node, node.inner_split, depth, surcharge)
    return _undominated(subtrees, node.splitter.max_rules)


def _subtrees_with_children(
    node: GrowingNode, split: Candidate, depth: int, surcharge: float
) -> list[Subtree]:
    """Return the useful subtrees that begin with the inner split, adding one child at a time."""
    subtrees = [Subtree.of(split, surcharge)]
    for group, child in node.children.items():
        of_child = _useful_subtrees(child, depth - 1, surcharge)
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
