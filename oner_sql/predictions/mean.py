from oner_sql.metrics.sums import MomentSums
from oner_sql.predictions.predictor import Predictor
from oner_sql.splitting.criteria import SquaredError


class MeanPredictor(Predictor):
    predicts = noun = "mean"
    sums = MomentSums
    criterion = SquaredError
    has_classes = False
    is_numeric = True
