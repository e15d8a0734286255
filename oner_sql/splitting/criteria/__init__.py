"""What rules are chosen for, one record each."""

from oner_sql.splitting.criteria.accuracy import Accuracy
from oner_sql.splitting.criteria.base import Criterion
from oner_sql.splitting.criteria.entropy import BinaryEntropy
from oner_sql.splitting.criteria.squared_error import SquaredError

__all__ = ["OBJECTIVES", "Accuracy", "BinaryEntropy", "Criterion", "SquaredError"]

OBJECTIVES: dict[str, type[Criterion]] = {
    "accuracy": Accuracy,
    "rate": BinaryEntropy,
    "mean": SquaredError,
}
