"""The scikit-learn estimators: thin wrappers over `fit`."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from oner_sql.api import fit
from oner_sql.errors import InputError, MissingPackageError, quoted
from oner_sql.learning.applicability import options_of_other_methods
from oner_sql.predictions import PREDICTORS
from oner_sql.schema.checks import as_tuple
from oner_sql.schema.limits import MAX_COUNTED_ROWS
from oner_sql.schema.ordinals import Array

try:
    import pyarrow as pa
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import check_array, check_consistent_length, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError:
    raise MissingPackageError("an estimator", "'oner-sql[sklearn]'") from None


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """It takes text, dates and NaN as they are.

    The parameters are `fit`'s options, and None stands for `fit`'s default. An array's columns
    are named x0, x1 and so on. After fitting, `model_` is the `Model`, ready to export as SQL.
    """

    def __init__(
        self,
        *,
        method: str | None = None,
        bins: int | None = None,
        categorical: Sequence[str] | None = None,
        cuts: Mapping[str, Sequence[Any]] | None = None,
        special: Mapping[str, Sequence[Any]] | None = None,
        missing: str | None = None,
        ties: str | None = None,
        max_levels: int | None = None,
        exact: bool | None = None,
        depth: int | None = None,
        max_rules: int | None = None,
        min_share: float | None = None,
        per: str | None = None,
        monotonic: bool | Mapping[str, str] | None = None,
        date_parts: bool | None = None,
        time_zone: str | None = None,
        screen: bool | None = None,
        ordered: Sequence[str] | Mapping[str, Sequence[Any]] | None = None,
        scorecard: bool | None = None,
        max_features: int | None = None,
    ) -> None:
        self.method = method
        self.bins = bins
        self.categorical = categorical
        self.cuts = cuts
        self.special = special
        self.missing = missing
        self.ties = ties
        self.max_levels = max_levels
        self.exact = exact
        self.depth = depth
        self.max_rules = max_rules
        self.min_share = min_share
        self.per = per
        self.monotonic = monotonic
        self.date_parts = date_parts
        self.time_zone = time_zone
        self.screen = screen
        self.ordered = ordered
        self.scorecard = scorecard
        self.max_features = max_features

    def _checked(self, X: Any, y: Any, sample_weight: Any, dtype: Any) -> tuple[Any, Array, str]:
        """The features, the target, and a name for the target."""
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        X = self._validated(X, reset=True)
        name = self._free_name(getattr(y, "name", None) or "y")
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=dtype, input_name="y"), warn=True)
        check_consistent_length(X, y, sample_weight)
        return X, y, name

    def _fit(self, X: Any, target: str, y: Any, sample_weight: Any, **fixed: Any) -> None:
        columns = {name: _column(X, position) for position, name in enumerate(self._names)}
        options = {**self.get_params(), **fixed}
        if self.method is not None:  # a grid search crosses each method with the others' settings
            options |= dict.fromkeys(options_of_other_methods(self.method))
        if sample_weight is not None:
            weights = check_array(
                sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight"
            )
            if weights.ndim != 1:
                raise InputError("sample_weight must hold one number per row")
            # To scikit-learn, a weight of 3 is the row three times.
            role = "count" if _are_counts(weights) else "weight"
            options[role] = self._free_name(f"{target}_weight")
            columns[options[role]] = _arrow(weights)
        self.model_ = fit(pa.table({**columns, target: y}), target, **options)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @property
    def _names(self) -> list[str]:
        unnamed = [f"x{position}" for position in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", unnamed))

    def _free_name(self, wanted: object) -> str:
        name = str(wanted)
        while name.lower() in map(str.lower, self._names):
            name += "_"
        return name

    def _validated(self, X: Any, reset: bool) -> Any:
        if hasattr(X, "iloc"):  # a frame keeps its columns' types
            return validate_data(self, X, reset=reset, skip_check_array=True)
        if hasattr(X, "columns"):  # before 1.9, scikit-learn does not see a Polars frame's names
            self._check_names(X.column_names if isinstance(X, pa.Table) else X.columns, reset)
            return X
        if isinstance(X, list):  # NumPy would turn the numbers beside any text into text
            X = np.array(X, dtype=object)
        return validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)

    def _check_names(self, names: list[str], reset: bool) -> None:
        if reset:
            self.feature_names_in_ = np.array(names, dtype=object)
            self.n_features_in_ = len(names)
        was_named = hasattr(self, "feature_names_in_")
        if len(names) != self.n_features_in_ or (was_named and names != self._names):
            raise InputError(
                "the feature names should match those that were passed during fit; give "
                f"{quoted(', '.join(self._names), 200)}, in that order"
            )

    def _rows(self, X: Any) -> Any:
        """Just the columns that the rules read."""
        check_is_fitted(self)
        X = self._validated(X, reset=False)
        names = self.model_.features or self._names[:1]
        return pa.table({name: _column(X, self._names.index(name)) for name in names})


class OneRClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Rules as a classifier. Its parameters are `fit`'s options, and `model_` is the `Model`."""

    def __init__(
        self,
        *,
        method: str | None = None,
        bins: int | None = None,
        categorical: Sequence[str] | None = None,
        cuts: Mapping[str, Sequence[Any]] | None = None,
        special: Mapping[str, Sequence[Any]] | None = None,
        missing: str | None = None,
        ties: str | None = None,
        max_levels: int | None = None,
        exact: bool | None = None,
        depth: int | None = None,
        max_rules: int | None = None,
        min_share: float | None = None,
        per: str | None = None,
        monotonic: bool | Mapping[str, str] | None = None,
        date_parts: bool | None = None,
        time_zone: str | None = None,
        screen: bool | None = None,
        ordered: Sequence[str] | Mapping[str, Sequence[Any]] | None = None,
        scorecard: bool | None = None,
        max_features: int | None = None,
        scale: tuple[float, float, float] | None = None,
        min_bucket: int | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        objective: str | None = None,
        positive: Any = None,
    ) -> None:
        super().__init__(
            method=method,
            bins=bins,
            categorical=categorical,
            cuts=cuts,
            special=special,
            missing=missing,
            ties=ties,
            max_levels=max_levels,
            exact=exact,
            depth=depth,
            max_rules=max_rules,
            min_share=min_share,
            per=per,
            monotonic=monotonic,
            date_parts=date_parts,
            time_zone=time_zone,
            screen=screen,
            ordered=ordered,
            scorecard=scorecard,
            max_features=max_features,
        )
        self.scale = scale
        self.min_bucket = min_bucket
        self.class_weight = class_weight
        self.objective = objective
        self.positive = positive

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y, target = self._checked(X, y, sample_weight, dtype=None)
        labels = _arrow(y)
        distinct = np.asarray(labels.unique().to_pylist(), dtype=y.dtype)
        check_classification_targets(distinct[: 1 if y.dtype.kind in "OUiub" else None])
        kind = PREDICTORS.get(str(self.objective))
        if kind is not None and not kind.has_classes:
            raise InputError(f"a classifier cannot predict a {kind.noun}; use OneRRegressor")
        if self.scorecard and len(distinct) > 2:
            raise InputError(
                "Only binary classification is supported by a scorecard, which rates one class; "
                "wrap it in OneVsRestClassifier, or use depth"
            )
        self._fit(
            X,
            target,
            labels,
            sample_weight,
            categorical=[*as_tuple(self.categorical or ()), target],
        )
        self.classes_ = np.sort(distinct)
        return self

    def predict(self, X: Any) -> Array:
        rows = self._rows(X)
        if not self.model_.predictor.predicts_numbers:
            return self.model_.predict(rows).astype(self.classes_.dtype)
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def predict_proba(self, X: Any) -> Array:
        """Each class's share of a rule's rows, or its rate on a card, under any class weights."""
        rows = self._rows(X)
        shares = self.model_.predict(rows, probabilities=True)
        if (class_weights := self.model_.predictor.class_weights) is not None:
            shares *= class_weights
            shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # One column cannot separate the three blobs of scikit-learn's accuracy check.
        tags.classifier_tags.poor_score = True
        tags.classifier_tags.multi_class = not self.scorecard
        return tags


class OneRRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Rules as a regressor. Its parameters are `fit`'s options, and `model_` is the `Model`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y, target = self._checked(X, y, sample_weight, dtype=float)
        self._fit(X, target, _arrow(y), sample_weight, objective="mean")
        return self

    def predict(self, X: Any) -> Array:
        rows = self._rows(X)
        return self.model_.predict(rows)


def _are_counts(weights: Array) -> bool:
    are_whole = (weights >= 0).all() and (weights == np.floor(weights)).all()
    return bool(are_whole and 0 < weights.sum() <= MAX_COUNTED_ROWS)


def _column(X: Any, position: int) -> Any:
    if hasattr(X, "iloc"):
        return _arrow(X.iloc[:, position])
    if isinstance(X, pa.Table):
        return X.column(position)
    return X.to_series(position).to_arrow() if hasattr(X, "to_series") else _arrow(X[:, position])


def _arrow(values: Any) -> Any:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # values of several types are levels
        return pa.array(
            [None if value is None or value != value else str(value) for value in values]
        )
