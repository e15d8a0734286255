"""A partition maps each row to one segment. It says nothing of what is predicted there."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, TypeVar

from oner_sql.rules import nodes, paths
from oner_sql.rules.nodes import Node, Split
from oner_sql.rules.paths import Path
from oner_sql.schema.columns import Column
from oner_sql.schema.ordinals import Array

_Item = TypeVar("_Item")


class Segment(NamedTuple):
    """The rows that meet one condition."""

    path: Path
    # True where it only holds values that training never met.
    is_fallback: bool

    @property
    def condition(self) -> str:
        return paths.condition(self.path)


@dataclass(frozen=True)
class Partition:
    """The segments that a tree's splits make: first its rules, and then its fallbacks.

    Users number them from 1 in that order, and every array by segment has it. A split's feature
    may be a computed column, so the bands of any expression are a partition too.
    """

    # What a reader calls each of `listed_rules`.
    rule_noun: ClassVar[str] = "rule"

    root: Node

    def __len__(self) -> int:
        return len(self._are_fallbacks)

    @cached_property
    def _are_fallbacks(self) -> list[bool]:
        """For each leaf from left to right, whether it is a fallback."""
        return [leaf.fallback for leaf in nodes.leaves(self.root)]

    @cached_property
    def _leaf_positions(self) -> list[int]:
        """For each segment, the position of its leaf from left to right."""
        return sorted(range(len(self)), key=self._are_fallbacks.__getitem__)

    def in_segment_order(self, by_leaf: Sequence[_Item]) -> list[_Item]:
        """Return items that are given for the leaves from left to right, by segment."""
        return [by_leaf[position] for position in self._leaf_positions]

    def in_leaf_order(self, by_segment: Sequence[_Item]) -> list[_Item]:
        """Return items that are given by segment, for the leaves from left to right."""
        by_position = dict(zip(self._leaf_positions, by_segment, strict=True))
        return [by_position[position] for position in range(len(self))]

    @cached_property
    def segments(self) -> list[Segment]:
        by_leaf = map(Segment, paths.leaf_paths(self.root, {}), self._are_fallbacks)
        return self.in_segment_order(list(by_leaf))

    @cached_property
    def rule_count(self) -> int:
        """How many of the segments are not fallbacks."""
        return self._are_fallbacks.count(False)

    @property
    def listed_rules(self) -> int:
        """How many rules a reader is shown."""
        return self.rule_count

    def positions(self, keys: Array) -> Array:
        """Return the positions of the segments with these values of `CaseBuilder.segment_key`."""
        return keys - 1

    @cached_property
    def splits(self) -> list[Split]:
        return [split for split, _ in nodes.splits(self.root)]

    def without_fallbacks(self) -> "Partition":
        """Return one split's rules alone. They hold all its training rows, and take fewer tests."""
        assert isinstance(self.root, Split)
        branches = zip(self.root.branches, self._are_fallbacks, strict=True)
        return Partition(
            Split(self.root.feature, tuple(each for each, is_one in branches if not is_one))
        )

    @property
    def first_split(self) -> Split | None:
        return self.root if isinstance(self.root, Split) else None

    @cached_property
    def features(self) -> list[Column]:
        """The columns that are split on. One may be a part of a date, or computed."""
        return list(dict.fromkeys(split.feature for split in self.splits))

    @property
    def sources(self) -> list[Column]:
        """The source's columns that the features read."""
        return list(dict.fromkeys(c for feature in self.features for c in feature.sources))
