"""A table's columns in bins. Each column's bins are a tree of one split."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from oner_sql.predictions.records import Bin
from oner_sql.results.tree import Tree
from oner_sql.rules.stats import Count
from oner_sql.schema.columns import Column


@dataclass(frozen=True)
class Bins:
    """What a binning holds and saves."""

    trees: Mapping[str, Tree]
    # For each column, a label for each rule.
    labels: Mapping[str, tuple[str | None, ...]]
    columns: tuple[Column, ...] = field(compare=False)
    skipped: Mapping[str, str]
    left_out: Mapping[str, Count]
    # Of the engine that counted them.
    dialect: str = field(compare=False)
    reading: Mapping[str, Any] = field(default_factory=dict, compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False)

    @cached_property
    def by_column(self) -> dict[str, tuple[Bin, ...]]:
        return {
            name: tuple(tree.predictor.bins(self.labels[name])) for name, tree in self.trees.items()
        }
