"""A tree with its target, which is all that a model deploys."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from oner_sql.metrics import claims
from oner_sql.predictions import Predictor, predictor_named
from oner_sql.predictions.predictor import Outcome
from oner_sql.predictions.records import Rule
from oner_sql.rules import nodes
from oner_sql.rules.nodes import Leaf, Node
from oner_sql.rules.partition import Partition
from oner_sql.rules.stats import Amount, Stats
from oner_sql.rules.target import Target


@dataclass(frozen=True)
class Tree:
    """A learned tree, as it is saved.

    Its splits make a `partition`, and its leaves a `predictor` on that partition. Code that does
    not care how the segments were made takes one of those, and not the tree.
    """

    root: Node
    target: Target
    # The name of the kind of prediction. `Predictor` describes the next three fields.
    predicts: str = "class"
    weight: str | None = None
    class_weights: tuple[Amount, ...] | None = None
    design_effect: Amount = 1.0
    # Whether the first split was asked for with `per`, and not learned.
    per: bool = False
    # The name of the column that says how many rows each row stands for.
    count: str | None = None
    # Whether a holdout failed to bear the rules out, which withdraws any claim for them.
    fails_holdout: bool = False
    # The name of the column that says which rows are of one entity.
    key: str | None = None

    @cached_property
    def partition(self) -> Partition:
        return Partition(self.root)

    @cached_property
    def predictor(self) -> Predictor:
        stats = nodes.stats_of(self.root)
        outcomes = list(_outcomes(self.root, stats))
        return predictor_named(self.predicts)(
            self.partition,
            tuple(self.partition.in_segment_order(outcomes)),
            stats,
            self.target,
            self.weight,
            self.class_weights,
            self.design_effect,
            self.count,
            self.key,
        )

    @property
    def rules(self) -> list[Rule]:
        return self.predictor.rules

    def rule_records(self) -> list[dict[str, Any]]:
        """Return a record for each rule."""
        return self.predictor.rule_records(self.predictor.record_attributes)

    @property
    def is_branched(self) -> bool:
        """Whether there is more to it than the rules of one split, side by side."""
        return self.per or len(self.partition.splits) > 1

    @property
    def p_value(self) -> float:
        """The p-value of its best split, allowing for the search."""
        return claims.p_value(self.root)

    @property
    def is_significant(self) -> bool:
        """Whether some split is beyond chance."""
        return claims.is_significant(self.root)

    @property
    def beats_baseline(self) -> bool:
        """Whether the rules should beat one answer for all rows on new rows too."""
        return self.is_significant and self.predictor.is_useful and not self.fails_holdout


def _outcomes(node: Node, above: Stats) -> Iterator[Outcome]:
    """Yield each leaf's outcome from left to right. One with no weight rests on the rows above."""
    own = nodes.stats_of(node)
    basis = own if own.weight else above
    if isinstance(node, Leaf):
        yield Outcome(node.prediction, own, basis, node.left_out, node.held_out)
        return
    for branch in node.branches:
        yield from _outcomes(branch.then, basis)
