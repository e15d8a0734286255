"""The lines of an audit: each rule's figures, and those of all the rules together."""

from dataclasses import dataclass, fields
from typing import Any

from oner_sql.predictions.records import Record
from oner_sql.schema.columns import Value, spell


@dataclass(frozen=True)
class RuleAudit(Record):
    """One rule's figures, under the names that the audit query gives them.

    A subclass adds its figures now, which are None without labelled rows, and those in training.
    """

    rule_number: int
    rule_condition: str
    prediction: Value
    row_count: int
    row_share: float
    labelled: int
    training_rows: int
    training_share: float

    def record(self) -> dict[str, Any]:
        """Return the figures in the query's order, with those of training last."""
        names = sorted((each.name for each in fields(self)), key=_is_of_training)
        return {name: getattr(self, name) for name in names}


def _is_of_training(name: str) -> bool:
    return name.startswith("training_")


@dataclass(frozen=True)
class ClassRuleAudit(RuleAudit):
    """The audit of a rule that predicts a class."""

    correct: int
    accuracy: float | None
    training_correct: int
    training_accuracy: float | None


@dataclass(frozen=True)
class RateRuleAudit(RuleAudit):
    """The audit of a rule that predicts a rate."""

    rate: float | None
    training_rate: float | None


@dataclass(frozen=True)
class MeanRuleAudit(RuleAudit):
    """The audit of a rule that predicts a mean."""

    mean: float | None
    training_mean: float | None


@dataclass(frozen=True)
class GroupAudit(Record):
    """The audit of all rows, or of those with one value of `by`. See `metrics.drift`."""

    value: Value
    rules: tuple[RuleAudit, ...]
    rows: int
    psi: float
    unseen: float
    # The rest are None without labels. `reached` is in the model's own measure.
    drop: float | None
    shift: float | None
    reached: float | None

    @property
    def name(self) -> str:
        return "missing" if self.value is None else spell(self.value)


@dataclass(frozen=True)
class ClassGroupAudit(GroupAudit):
    """The audit of a group under a model of classes, which has both accuracies."""

    accuracy: float | None
    balanced_accuracy: float | None
