"""The estimators pass scikit-learn's own checks."""

import sklearn
from sklearn.utils.estimator_checks import parametrize_with_checks

from oner_sql import OneRClassifier, OneRRegressor


def unsound_checks(estimator):
    if estimator.scorecard and sklearn.__version__ == "1.6.0":
        reason = "that release makes two classes of three in another way for each of its two fits"
        return {"check_sample_weight_equivalence_on_dense_data": reason}
    return {}


@parametrize_with_checks(
    [OneRClassifier(), OneRRegressor(depth=3), OneRClassifier(scorecard=True)],
    expected_failed_checks=unsound_checks,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
