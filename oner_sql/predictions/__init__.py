"""The kinds of prediction: a class, a rate and a mean. Other code asks them what differs."""

from oner_sql.errors import quoted
from oner_sql.predictions.classes import ClassPredictor
from oner_sql.predictions.mean import MeanPredictor
from oner_sql.predictions.predictor import Predictor
from oner_sql.predictions.rate import RatePredictor

__all__ = ["PREDICTORS", "Predictor", "predictor_named", "saved_name"]

# Every kind of prediction, by the value of the option `objective` that asks for it.
PREDICTORS: dict[str, type[Predictor]] = {
    "accuracy": ClassPredictor,
    "rate": RatePredictor,
    "mean": MeanPredictor,
}
# A saved tree names its kind by the objective, but for this one.
_SAVED_NAMES = {"accuracy": "class"}


def _by_saved_name() -> dict[str, type[Predictor]]:
    return {_SAVED_NAMES.get(objective, objective): kind for objective, kind in PREDICTORS.items()}


def saved_name(kind: type[Predictor]) -> str:
    """Return the name by which a tree knows its kind of prediction."""
    return next(name for name, each in _by_saved_name().items() if each is kind)


def predictor_named(name: str) -> type[Predictor]:
    """Return the kind of prediction that a tree names. Raises ValueError if there is none."""
    kinds = _by_saved_name()
    if name not in kinds:
        raise ValueError(f"it predicts {quoted(name, 40)}, which is not a known kind")
    return kinds[name]
