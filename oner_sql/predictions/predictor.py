"""What every kind of prediction offers."""

from typing import ClassVar

from oner_sql.metrics.arithmetic import Formula
from oner_sql.metrics.sums import Sums
from oner_sql.splitting.criteria import Criterion


class Predictor:
    # Its name in a saved model, and in a sentence: "a rule predicts a ...".
    predicts: ClassVar[str]
    noun: ClassVar[str]
    sums: ClassVar[type[Sums]]
    criterion: ClassVar[type[Criterion]]
    # Whether the target is read as classes, and not as a number.
    has_classes: ClassVar[bool]
    # Whether a prediction is a number, which has an order.
    is_numeric: ClassVar[bool]
    # What is predicted, as a function of the target's value. None for the value itself.
    target_formula: ClassVar[Formula | None] = None
