"""Everything that a fit found. It is what a model holds and saves."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from oner_sql.predictions.evaluation import Evaluation
from oner_sql.predictions.records import Ranked
from oner_sql.results.scorecard import Scorecard
from oner_sql.results.tree import Tree
from oner_sql.rules.stats import Amount, Count, Finite
from oner_sql.schema.columns import Column, Value


@dataclass(frozen=True)
class Slice:
    """A run of the first feature's values, up to and including `high`."""

    high: Value
    # By class; for a numeric target, the one weight, with the target's mean.
    weights: tuple[Amount, ...]
    mean: Finite | None = None


@dataclass(frozen=True)
class Stage:
    """The best tree of one depth, in the model's own measure."""

    depth: Count
    rules: Count
    training: Finite
    holdout: Finite | None = None


@dataclass(frozen=True, kw_only=True)
class Fit(ABC):
    """The result of a fit. Two are equal if they learned the same, whatever they remarked."""

    ranking: tuple[Ranked, ...] = field(compare=False)
    skipped: Mapping[str, str] = field(compare=False)
    # Rows that were left out, by reason.
    left_out: Mapping[str, Count]
    # Every column of the source, so that scoring can refuse a name that is taken.
    columns: tuple[Column, ...] = field(compare=False)
    method: str
    objective: str = "accuracy"
    # The columns that were set aside and may leak the answer all the same, with the reason.
    leaks: Mapping[str, str] = field(default_factory=dict)
    holdout: Evaluation | None = None
    # How the training file or frame was read.
    reading: Mapping[str, Any] = field(default_factory=dict, compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False)

    @property
    @abstractmethod
    def model(self) -> Tree | Scorecard:
        """What is deployed."""

    @property
    def all_leaks(self) -> dict[str, str]:
        """The columns that may leak the answer, set aside or not, with the reason."""
        return {**{each.feature: each.leak for each in self.ranking if each.leak}, **self.leaks}

    def agrees_with(self, other: "Fit") -> bool:
        """Return whether the two are equal, and so is each column that neither fit estimated."""
        estimated = {each.feature for each in (*self.ranking, *other.ranking) if each.estimated}
        return self == other and self._columns_but(estimated) == other._columns_but(estimated)

    def _columns_but(self, names: set[str]) -> tuple[list[Ranked], dict[str, str]]:
        """Return the ranking and the columns set aside, without these."""
        ranking = [entry for entry in self.ranking if entry.feature not in names]
        return ranking, {name: why for name, why in self.skipped.items() if name not in names}


@dataclass(frozen=True, kw_only=True)
class TreeFit(Fit):
    """The fit of a tree, which may be of one split."""

    tree: Tree
    # The best rules under balanced class weights, where these rules are of little use.
    balanced: Tree | None = None
    stages: tuple[Stage, ...] = ()
    slices: tuple[Slice, ...] = field(default=(), compare=False)

    @property
    def model(self) -> Tree:
        return self.tree


@dataclass(frozen=True, kw_only=True)
class CardFit(Fit):
    """The fit of a scorecard."""

    card: Scorecard

    @property
    def model(self) -> Scorecard:
        return self.card
