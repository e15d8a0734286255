from oner_sql.metrics.sums import ClassSums
from oner_sql.predictions.predictor import Predictor
from oner_sql.splitting.criteria import Accuracy


class ClassPredictor(Predictor):
    predicts = noun = "class"
    sums = ClassSums
    criterion = Accuracy
    has_classes = True
    is_numeric = False
