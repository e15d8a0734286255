"""The kinds of prediction: a class, a rate and a mean. Other code asks them what differs."""

from oner_sql.errors import quoted
from oner_sql.predictions.classes import ClassPredictor
from oner_sql.predictions.mean import MeanPredictor
from oner_sql.predictions.predictor import Predictor
from oner_sql.predictions.rate import RatePredictor

__all__ = ["PREDICTORS", "Predictor", "predictor_named"]

# Every kind of prediction, by the value of the option `objective` that asks for it.
PREDICTORS: dict[str, type[Predictor]] = {
    "accuracy": ClassPredictor,
    "rate": RatePredictor,
    "mean": MeanPredictor,
}


def predictor_named(predicts: str) -> type[Predictor]:
    """Return the kind of prediction that a tree names. Raises ValueError if there is none."""
    for kind in PREDICTORS.values():
        if kind.predicts == predicts:
            return kind
    raise ValueError(f"{quoted(predicts, 40)} is no kind of prediction")
