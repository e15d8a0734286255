"""Predictions for every row, into an array."""

import numpy as np

from oner_sql.predictions import Predictor
from oner_sql.rules.points import Scores
from oner_sql.schema.ordinals import Array
from oner_sql.scoring.binding import NewRows, TargetUse, bound
from oner_sql.sql import scoring
from oner_sql.sql.case import CaseBuilder

# Stands for NaN among shares, since NaNs are never equal to each other.
_NO_SHARE = -1


def predictions(predictor: Predictor, rows: NewRows) -> Array:
    """Return each row's class, rate or mean."""
    return _looked_up(predictor, rows, *predictor.distinct_answers())


def probabilities(predictor: Predictor, rows: NewRows) -> Array:
    """Return each row's share of each class."""
    shares = np.nan_to_num(predictor.class_shares(), nan=_NO_SHARE)
    distinct, codes = np.unique(shares, axis=0, return_inverse=True)
    return _looked_up(predictor, rows, np.where(distinct == _NO_SHARE, np.nan, distinct), codes)


def _looked_up(predictor: Predictor, rows: NewRows, answers: Array, codes: Array) -> Array:
    """Return each row's answer. The engine gives only a code for it, which is quicker."""
    partition, codes = predictor.partition, codes.ravel()
    with bound([predictor], rows, TargetUse.UNUSED) as (source, binding):
        engine, scan = source.engine, source.scan
        cases = CaseBuilder(engine.writer, binding.columns)
        if isinstance(partition, Scores):  # which has too many segments for a CASE of codes
            totals = engine.integers(scoring.codes_statement(cases, partition, scan, None))
            return np.asarray(answers[codes[partition.positions(totals)]])
        sql = scoring.codes_statement(cases, partition, scan, codes.tolist())
        return np.asarray(answers[engine.integers(sql)])
