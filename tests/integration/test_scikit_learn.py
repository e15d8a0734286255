"""The estimators pass scikit-learn's own checks."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from oner_sql import OneRClassifier, OneRRegressor


@parametrize_with_checks([OneRClassifier(), OneRRegressor(depth=3), OneRClassifier(scorecard=True)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
