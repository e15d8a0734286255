"""The criteria that splits are chosen by. Each kind of prediction names one."""

from oner_sql.splitting.criteria.accuracy import Accuracy
from oner_sql.splitting.criteria.criterion import Criterion
from oner_sql.splitting.criteria.entropy import BinaryEntropy
from oner_sql.splitting.criteria.squared_error import SquaredError

__all__ = ["Accuracy", "BinaryEntropy", "Criterion", "SquaredError"]
