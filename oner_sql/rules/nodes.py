"""The nodes of a tree, and ways to walk them."""

from collections.abc import Callable, Iterator
from functools import reduce
from operator import add
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct
from msgspec.structs import replace

from oner_sql.rules.stats import ClassCounts, Count, Stats
from oner_sql.rules.tests import Interval, Levels, Test
from oner_sql.schema.columns import Column, Value


class Leaf(Struct, frozen=True, tag="leaf", tag_field="node", omit_defaults=True):
    """The end of a path, with its prediction and its training rows."""

    prediction: Value
    stats: Stats
    # True where it only answers for values that training never met.
    fallback: bool = False
    # Rows of the source that fall here and were not learned from, so that drift compares alike.
    left_out: Count = 0
    # The rows of a holdout that fall here. None if the fit had no holdout.
    held_out: Stats | None = None


# The leaf of a tree that only sorts rows, and has learned nothing of them.
BLANK_LEAF = Leaf(None, ClassCounts(()))


class Branch(Struct, frozen=True):
    """One way out of a split. A row takes it if it passes any of the tests."""

    tests: Annotated[tuple[Test, ...], Meta(min_length=1)]
    then: "Node"


class Split(Struct, frozen=True, tag="split", tag_field="node"):
    """A node that tests one column. Its branches are disjoint, and cover all that can reach it."""

    feature: Column
    branches: Annotated[tuple[Branch, ...], Meta(min_length=1)]
    # At least the chance of so good a split on noise, allowing for the search that found it.
    p_value: Annotated[float, Meta(ge=0, le=1)] = 1.0

    @property
    def tests(self) -> list[Test]:
        return [test for branch in self.branches for test in branch.tests]

    @property
    def ordered(self) -> bool:
        return any(isinstance(test, Interval) for test in self.tests)

    @property
    def cuts(self) -> list[Value]:
        return [t.high for t in self.tests if isinstance(t, Interval) and t.high is not None]

    @property
    def level_sets(self) -> list[list[Value]]:
        return [list(test.values) for test in self.tests if isinstance(test, Levels)]


Node: TypeAlias = Leaf | Split


def stats_of(node: Node) -> Stats:
    """Return the statistics of all the training rows that reached a node."""
    if isinstance(node, Leaf):
        return node.stats
    return reduce(add, (stats_of(branch.then) for branch in node.branches))


def leaves(node: Node) -> Iterator[Leaf]:
    """Yield the leaves from left to right."""
    if isinstance(node, Leaf):
        yield node
        return
    for branch in node.branches:
        yield from leaves(branch.then)


def splits(node: Node, depth: int = 0) -> Iterator[tuple[Split, int]]:
    """Yield each split, with the number of splits above it."""
    if isinstance(node, Split):
        yield node, depth
        for branch in node.branches:
            yield from splits(branch.then, depth + 1)


def with_leaves(node: Node, change: Callable[[Leaf], Leaf]) -> Node:
    """Return the same splits, with the leaves changed from left to right."""
    if isinstance(node, Leaf):
        return change(node)
    branches = (replace(each, then=with_leaves(each.then, change)) for each in node.branches)
    return replace(node, branches=tuple(branches))
