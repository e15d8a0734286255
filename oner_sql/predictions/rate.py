from oner_sql.metrics.sums import ClassSums
from oner_sql.predictions.predictor import Predictor
from oner_sql.splitting.criteria import BinaryEntropy


class RatePredictor(Predictor):
    predicts = noun = "rate"
    sums = ClassSums
    criterion = BinaryEntropy
    has_classes = True
    is_numeric = True
