"""The kinds of prediction: a class, a rate and a mean. Other code asks them, and tests for none."""

from oner_sql.predictions.classes import ClassPredictor
from oner_sql.predictions.mean import MeanPredictor
from oner_sql.predictions.predictor import Predictor
from oner_sql.predictions.rate import RatePredictor

# By the value of the option `objective`.
PREDICTORS: dict[str, type[Predictor]] = {
    "accuracy": ClassPredictor,
    "rate": RatePredictor,
    "mean": MeanPredictor,
}
