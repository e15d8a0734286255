"""The figures of an audit, and the gates that are set on them. Each is defined once."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from oner_sql.errors import InputError, quoted, suggestion
from oner_sql.metrics.arithmetic import Arithmetic, Operand
from oner_sql.metrics.measures import Aggregate, Measurement, SegmentTable

# Stands in for an empty share in a logarithm, as is usual for the stability index.
PSI_FLOOR = 1e-4
# Above this stability index, a shift is usually worth a look.
NOTABLE_PSI = 0.2
# Keeps rounding in sums from tripping a limit of 0.
ROUNDING = 1e-9
# The chance that some rule is said to have shifted when none has.
_FALSE_ALARMS = 0.01
_LARGEST_LIMIT = 1e300


def _at_least(value: Operand, floor: Operand, arithmetic: Arithmetic) -> Operand:
    return arithmetic.when_above(value, floor, value, floor)


def _psi_terms(table: SegmentTable, arithmetic: Arithmetic) -> Operand:
    now = _at_least(table.row_share, PSI_FLOOR, arithmetic)
    then = _at_least(table.trained.training_share, PSI_FLOOR, arithmetic)
    return (now - then) * arithmetic.call("ln", arithmetic.ratio(now, then))


def _unseen_terms(table: SegmentTable, arithmetic: Arithmetic) -> Operand:
    growth = table.row_share - table.trained.training_share
    return table.trained.is_fallback * _at_least(growth, 0, arithmetic)


PSI = Aggregate("the stability index", _psi_terms, "sum")
UNSEEN = Aggregate("the share of unseen values", _unseen_terms, "sum")


def drop_from(training: Measurement, segments: int) -> Aggregate:
    """Return the figure for how far a measure has fallen since training."""
    measure = training.measure
    # Where the terms are added up, each starts from an even part of the figure in training.
    part = 1 / segments if measure.combine == "sum" else 1

    def terms(table: SegmentTable, arithmetic: Arithmetic) -> Operand:
        return training.reached * part - measure.term(table, arithmetic)

    return Aggregate(f"the drop in {measure.name}", terms, measure.combine)


def largest_shift(what: str, rules: int, design_effect: float, row_range: float) -> Aggregate:
    """Return the figure for the largest change in one rule's `what` that is beyond chance.

    The test is Bernstein's form of a two-sample test. `row_range` is about the most by which one
    row's value can differ from the rest.
    """
    from statistics import NormalDist  # only an audit pays for loading it

    z = NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2 / rules)

    def terms(table: SegmentTable, arithmetic: Arithmetic) -> Operand:
        trained, observed = table.trained, table.observed
        now = arithmetic.ratio(observed.hits, observed.labelled_weight)
        variance = arithmetic.ratio(observed.squares, observed.labelled_weight) - now * now
        variance = _at_least(variance, trained.expected_variance, arithmetic)
        inverse_size = (
            arithmetic.ratio(1, observed.labelled) + arithmetic.ratio(1, trained.training_rows)
        ) * design_effect
        standard_error = arithmetic.call("sqrt", variance * inverse_size)
        by_chance = standard_error * z + inverse_size * (z * z / 6 * row_range)
        change = arithmetic.call("abs", now - trained.expected)
        # Unlike a plain 0, `change * 0` stays unknown for a rule that has no labelled rows.
        return arithmetic.when_above(change, by_chance, change, change * 0)

    return Aggregate(f"the largest shift in a rule's {what}", terms, "max")


@dataclass(frozen=True)
class Gates:
    """The most that an audit may find. Shares are fractions: 0.05 is 5%."""

    max_psi: float | None = None
    max_drop: float | None = None
    max_unseen: float | None = None
    max_shift: float | None = None

    def __post_init__(self) -> None:
        for name, limit in vars(self).items():
            if name in ("max_drop", "max_unseen"):
                _check_limit(name, limit, 1, "a share from 0 to 1 (0.05 is 5%)")
            else:
                _check_limit(name, limit, _LARGEST_LIMIT, "0 or more")

    @classmethod
    def named(cls, given: dict[str, Any]) -> Self:
        """Return the gates of a user's keyword arguments."""
        known = [field.name for field in fields(cls)]
        for name in given:
            if name not in known:
                raise InputError(f"there is no gate {quoted(name)}; {suggestion(name, known)}")
        return cls(**given)

    @property
    def limits(self) -> dict[str, float]:
        """The limits that are set, by the name of their figure."""
        return {k.removeprefix("max_"): float(v) for k, v in vars(self).items() if v is not None}

    @property
    def need_labels(self) -> list[str]:
        """The gates that are set, and whose figures need the target."""
        return [f"max_{name}" for name in ("drop", "shift") if name in self.limits]


def _check_limit(name: str, limit: object, most: float, allowed: str) -> None:
    if limit is None:
        return
    if not (isinstance(limit, int | float | np.number) and 0 <= limit <= most):
        raise InputError(f"{name} must be {allowed}, not {quoted(limit)}")
