"""Rounds a regression to whole points, and finds the base that they start from."""

import math
from collections.abc import Sequence
from itertools import count

import numpy as np

from oner_sql.rules.points import Odds, possible_totals
from oner_sql.schema.ordinals import Array

# A mean's unit is at most this share of its typical error, and of the range of its scores (or,
# where there is one score, of that).
_UNITS_IN_AN_ERROR = 100
# It is never so small that a total needs over 32 bits, or a score more digits than a double has.
_MOST_UNITS_IN_THE_RANGE = 1e7
_MOST_UNITS_IN_A_SCORE = 1e14
# A mean's points are made rounder until they give at most so many scores. Rows are counted by
# score, and under `compare` by each pair of scores.
_MOST_SCORES = 999
# Points that agree to this many decimals round alike, whatever order the engine added in.
_DECIMALS = 6
# The base is sought within so many log odds of those that would make any score even.
_WIDEST_LOGIT = 40
_HALVINGS = 50


def from_least(amounts: Array, step: int = 1) -> tuple[int, ...]:
    """Return one column's amounts as multiples of a step, of which the least is 0."""
    steps = np.rint(((amounts - amounts.min()) / step).round(_DECIMALS))
    return tuple(int(each) * step for each in steps.tolist())


def decimals_for_a_mean(by_column: Sequence[Array], typical_error: float, mean: float) -> int:
    """Return the decimals of the unit, given what each line of each column adds to the mean."""
    extent = sum(float(np.ptp(amounts)) for amounts in by_column)
    fine_enough = min(typical_error, extent or abs(mean) or typical_error) / _UNITS_IN_AN_ERROR
    finest = max(extent / _MOST_UNITS_IN_THE_RANGE, abs(mean) / _MOST_UNITS_IN_A_SCORE, 1e-290)
    return -math.floor(round(math.log10(max(fine_enough, finest)), _DECIMALS))


def in_few_scores(by_column: Sequence[Array]) -> list[tuple[int, ...]]:
    """Return the columns' units, in the least step (1, 2, 5, 10...) that gives few scores."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    rounded = ([from_least(units, step) for units in by_column] for step in steps)
    return next(each for each in rounded if possible_totals(each, _MOST_SCORES) is not None)


def base_for_a_rate(odds: Odds, totals: Array, positives: Array, others: Array) -> int:
    """Return the base under which the card expects as many positives as there are.

    The arrays are by total. Both classes must have some weight.
    """
    logits = totals * odds.slope
    low, high = -logits.max() - _WIDEST_LOGIT, -logits.min() + _WIDEST_LOGIT
    for _ in range(_HALVINGS):
        intercept = (low + high) / 2
        odds_by_total = np.exp(intercept + logits)
        is_too_high = ((others * odds_by_total - positives) / (1 + odds_by_total)).sum() > 0
        low, high = (low, intercept) if is_too_high else (intercept, high)
    return round(round(float(odds.even + intercept / odds.slope), _DECIMALS))
