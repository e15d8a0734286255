"""The lines that results are made of: a rule, a card's line, a fold, a bin and a column."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from oner_sql.errors import NoSuchFigureError
from oner_sql.rules.paths import Path
from oner_sql.rules.stats import Count, Finite
from oner_sql.schema.columns import Kind, Value

BIN_FIGURES = ("rate", "weight_of_evidence", "mean")


class Record:
    """A line of a result. Each kind of prediction has a subclass that adds its own figures."""

    def __getattr__(self, name: str) -> Any:
        raise NoSuchFigureError(
            f"a {type(self).__name__} has no {name}; it has {', '.join(vars(self))}"
        )


@dataclass(frozen=True)
class Rule(Record):
    """A segment, with its prediction and its training rows."""

    condition: str
    prediction: Value
    rows: int
    share: float
    weight: float
    path: Path = field(compare=False, repr=False)
    # Its accuracy, rate or mean on the rows of a holdout, if it has any.
    holdout: float | None = field(compare=False)


@dataclass(frozen=True)
class ClassRule(Rule):
    """A rule for a target with classes. A rate is right where its likeliest class is.

    Its shares are None if it has no weight.
    """

    # By class. The weights are the counts unless a weight column was given.
    counts: Mapping[Value, int]
    weights: Mapping[Value, float]
    correct: int
    accuracy: float | None
    rate: float | None
    lift: float | None


@dataclass(frozen=True)
class MeanRule(Rule):
    """A rule for a numeric target. Its mean is None if it has no weight."""

    mean: float | None


@dataclass(frozen=True)
class Line(Record):
    """One line of a scorecard: a bin of one column, with its points and its training rows."""

    feature: str
    condition: str
    points: float
    rows: int
    share: float
    weight: float
    # Its rate or mean on the rows of a holdout, if it has any.
    holdout: float | None = field(compare=False)


@dataclass(frozen=True)
class RateLine(Line):
    """A line of a card for a rate. Its rate is None if it has no weight."""

    rate: float | None


@dataclass(frozen=True)
class MeanLine(Line):
    """A line of a card for a mean. Its mean is None if it has no weight."""

    mean: float | None


@dataclass(frozen=True)
class Fold(Record):
    """One fold of a cross-validation: the rules learned without it, tested on it."""

    feature: str | None
    rules: int
    total: int


@dataclass(frozen=True)
class ClassFold(Fold):
    """A fold for a target with classes."""

    correct: int
    accuracy: float
    # What the heaviest class of the other folds gets right.
    zeror_correct: int


@dataclass(frozen=True)
class RateFold(ClassFold):
    """A fold for a rate. Its AUC is None if all of its rows are positive, or none are."""

    auc: float | None


@dataclass(frozen=True)
class MeanFold(Fold):
    """A fold for a numeric target."""

    r2: float


@dataclass(frozen=True)
class Bin(Record):
    """One bin of a column."""

    # None for the missing values, which stay NULL.
    label: str | None
    condition: str
    rows: int
    share: float

    def with_every_figure(self) -> dict[str, Any]:
        """Return the fields that any bin may have, as in JSON. Those that it lacks are empty."""
        common = {field.name: getattr(self, field.name) for field in fields(Bin)}
        return {**common, "counts": {}, **dict.fromkeys(BIN_FIGURES), **vars(self)}


@dataclass(frozen=True)
class ClassBin(Bin):
    """A bin with its rows by class."""

    counts: Mapping[Value, int]


@dataclass(frozen=True)
class RateBin(ClassBin):
    """A bin where one class is in question. Its rate is None if it has no weight."""

    rate: float | None
    weight_of_evidence: float

    @property
    def woe(self) -> float:
        return self.weight_of_evidence


@dataclass(frozen=True)
class MeanBin(Bin):
    """A bin for a numeric target. Its mean is None if it has no weight."""

    mean: float | None


@dataclass(frozen=True)
class Ranked:
    """One column, and how its own rules did on the training rows.

    This is a row of a saved table, so it has every column of that table. What was not measured
    is None.
    """

    feature: str
    kind: Kind
    # What a fit ranks by, as a share: the criterion, less the penalties for extra rules.
    score: Finite
    rules: Count
    cuts: list[Value]
    correct: Count | None = None
    accuracy: Finite | None = None
    balanced_accuracy: Finite | None = None
    # Of bins chosen for the rate of the positive class.
    information_value: Finite | None = None
    auc: Finite | None = None
    r2: Finite | None = None
    # Why the column may leak the answer.
    leak: str | None = None
    # Whether a sample showed that it cannot win, and gave these figures.
    estimated: bool = False
    # Why it was set aside. It then has no figures, and no rules.
    skipped: str | None = None
    # Whether its rules are better than noise would give, allowing for the search. `rank` sets it.
    beyond_chance: bool | None = None

    @property
    def strength(self) -> float:
        """Its AUC or, failing that, its R²."""
        measured = self.r2 if self.auc is None else self.auc
        return measured or 0.0
