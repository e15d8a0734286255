"""A tree with its target: all that a model deploys, and each of its leaves as a rule."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np

from oner_sql.rules import nodes
from oner_sql.rules.nodes import Node, Path, Place, Split
from oner_sql.rules.stats import Amount, ClassCounts, Moments, Stats, tidy
from oner_sql.rules.target import Target
from oner_sql.schema.columns import Column, Kind, Value
from oner_sql.schema.ordinals import Array

Prediction: TypeAlias = str


@dataclass(frozen=True)
class Rule:
    """A leaf, with the whole way to it. Figures that do not apply to it are None."""

    condition: str
    prediction: Value
    rows: int
    share: float
    weight: float
    # By class. The weights are the counts unless a weight column was given.
    counts: Mapping[Value, int]
    weights: Mapping[Value, float]
    correct: int
    accuracy: float | None
    rate: float | None
    lift: float | None
    mean: float | None
    path: Path = field(compare=False, repr=False)


@dataclass(frozen=True)
class Tree:
    """Its arrays have a row for each rule and then for each fallback, which is how they number."""

    root: Node
    target: Target
    predicts: Prediction = "class"
    weight: str | None = None
    # One weight per class, where class weights were asked for.
    class_weights: tuple[Amount, ...] | None = None
    # How many rows carry the information of one, given how uneven the weights are.
    design_effect: Amount = 1.0
    # Whether the first split was asked for with `per`, and not learned.
    per: bool = False

    @cached_property
    def _numbered(self) -> list[tuple[int, Place]]:
        return sorted(enumerate(nodes.places(self.root)), key=lambda each: each[1].leaf.fallback)

    @cached_property
    def places(self) -> list[Place]:
        return [place for _, place in self._numbered]

    @cached_property
    def positions(self) -> list[int]:
        """For each leaf from left to right, its row in the arrays."""
        return list(np.argsort([position for position, _ in self._numbered]).tolist())

    @cached_property
    def stats(self) -> Stats:
        return nodes.stats_of(self.root)

    @cached_property
    def features(self) -> list[Column]:
        return list(dict.fromkeys(split.feature for split, _ in nodes.splits(self.root)))

    @property
    def sources(self) -> list[Column]:
        """The source's columns that the rules read."""
        return list(dict.fromkeys(feature.source for feature in self.features))

    @property
    def first_split(self) -> Split | None:
        return self.root if isinstance(self.root, Split) else None

    @property
    def kind(self) -> Kind:
        """The kind of the predictions."""
        return self.target.kind if self.predicts == "class" else Kind.FLOAT

    @cached_property
    def rules(self) -> list[Rule]:
        return self.all_rules[: sum(not place.leaf.fallback for place in self.places)]

    @cached_property
    def all_rules(self) -> list[Rule]:
        """The rules, then the fallbacks."""
        return [self._rule(*each) for each in zip(self.places, self.predicted, strict=True)]

    def _rule(self, place: Place, predicted: int) -> Rule:
        stats, classes = place.leaf.stats, self.target.classes
        counts, weights = (
            (stats.counts, stats.weights) if isinstance(stats, ClassCounts) else ((), ())
        )
        level = self.level(stats) if stats.weight else None
        is_answered = bool(classes) and predicted >= 0
        right = weights[predicted] if is_answered else 0
        return Rule(
            condition=nodes.in_words(place.path),
            prediction=place.leaf.prediction,
            rows=stats.rows,
            share=stats.rows / self.rows,
            weight=stats.weight,
            counts=dict(zip(classes, counts, strict=True)),
            weights=dict(zip(classes, weights, strict=True)),
            correct=counts[predicted] if is_answered else 0,
            accuracy=right / stats.weight if classes and stats.weight else None,
            rate=level if classes else None,
            lift=level / self.overall if classes and level is not None and self.overall else None,
            mean=None if classes else level,
            path=place.path,
        )

    def level(self, stats: Stats) -> float:
        """The rate of the positive class, or the mean."""
        if isinstance(stats, Moments):
            return stats.mean
        return tidy(stats.weights[self.target.positive] / stats.weight)

    @cached_property
    def overall(self) -> float:
        return self.level(self.stats)

    @cached_property
    def rows(self) -> int:
        return self.stats.rows

    @cached_property
    def levels(self) -> Array:
        """The rate or the mean that each leaf's answer rests on."""
        return np.array([self.level(place.basis) for place in self.places])

    @cached_property
    def answered(self) -> Array:
        return np.array([place.leaf.prediction is not None for place in self.places])

    @cached_property
    def counts(self) -> Array:
        """Training rows by leaf and class."""
        return np.array([getattr(p.leaf.stats, "counts", ()) for p in self.places], dtype=np.int64)

    @cached_property
    def weights(self) -> Array:
        return np.array([getattr(p.leaf.stats, "weights", ()) for p in self.places], dtype=float)

    @cached_property
    def probabilities(self) -> Array:
        """Class shares by leaf; NaN for no answer."""
        weights = np.array([getattr(p.basis, "weights", ()) for p in self.places], dtype=float)
        weights[~self.answered] = np.nan
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    @cached_property
    def predicted(self) -> Array:
        """Each leaf's class by position, or -1 for none. Under a rate it is the likeliest."""
        if self.predicts == "rate":
            return np.where(self.answered, self.probabilities.argmax(axis=1), -1)
        positions = {label: i for i, label in enumerate(self.target.classes)}
        return np.array([positions.get(place.leaf.prediction, -1) for place in self.places])

    @cached_property
    def population(self) -> Array:
        """All rows of the training source by leaf, those not learned from included."""
        return np.array([place.leaf.stats.rows + place.leaf.left_out for place in self.places])
