"""Learn short rules inside a database, and deploy them as plain SQL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from oner_sql.api import bin, compare, cross_validate, fit, load, rank
    from oner_sql.binning import Binning
    from oner_sql.errors import OneRError
    from oner_sql.estimator import OneRClassifier as OneRClassifier
    from oner_sql.estimator import OneRRegressor as OneRRegressor
    from oner_sql.model import Model
    from oner_sql.predictions.evaluation import Evaluation
    from oner_sql.results.audit import Audit
    from oner_sql.results.comparison import Comparison
    from oner_sql.results.ranking import Ranking

# The estimators are left out, so that `import *` works without scikit-learn.
__all__ = [
    "Audit",
    "Binning",
    "Comparison",
    "Evaluation",
    "Model",
    "OneRError",
    "Ranking",
    "bin",
    "compare",
    "cross_validate",
    "fit",
    "load",
    "rank",
]

# Names load on first use, which lets the command turn the garbage collector off while they do.
_HOMES = {
    **dict.fromkeys(("bin", "compare", "cross_validate", "fit", "load", "rank"), "api"),
    **dict.fromkeys(("OneRClassifier", "OneRRegressor"), "estimator"),
    "Audit": "results.audit",
    "Comparison": "results.comparison",
    "Evaluation": "predictions.evaluation",
    "Ranking": "results.ranking",
    "Binning": "binning",
    "Model": "model",
    "OneRError": "errors",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("oner-sql")
    if name not in _HOMES:
        raise AttributeError(f"module 'oner_sql' has no attribute '{name}'")
    return getattr(import_module(f"oner_sql.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
