"""Validated options, and the only home of their defaults."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from oner_sql.errors import InputError, quoted
from oner_sql.schema import limits
from oner_sql.schema.access import Access, access_options
from oner_sql.schema.checks import as_tuple, check_choice, check_time_zone, check_whole

DEFAULT_BINS = 5
DEFAULT_MIN_BUCKET = 6
DEFAULT_MAX_FEATURES = 10
# Under this name, `special` is for every numeric feature.
EVERY_NUMBER = "*"

# Whole points up to here add up in 32 bits.
_LARGEST_SCORE = 1_000_000


@dataclass(frozen=True)
class Options:
    """What to learn from, and how."""

    features: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    where: str | None = None
    categorical: tuple[str, ...] = ()
    method: str = "optimal"
    # These two are None unless they were given; see `bin_count` and `bucket_rows`.
    bins: int | None = None
    min_bucket: int | None = None
    cuts: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    special: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    missing: str = "separate"
    unseen: str = "majority"
    ties: str = "first"
    max_levels: int = 1000
    weight: str | None = None
    count: str | None = None
    key: str | None = None
    class_weight: str | Mapping[Any, float] | None = None
    exact: bool = False
    seed: int = 0
    depth: int = 1
    # Where these two are None, `splitting.splitters.from_options` says what holds.
    max_rules: int | None = None
    min_share: float | None = None
    per: str | None = None
    objective: str = "accuracy"
    positive: Any = None
    monotonic: bool | Mapping[str, str] = False
    # Each column's levels from the lowest up, or None for their natural order.
    ordered: Mapping[str, tuple[Any, ...] | None] = field(default_factory=dict)
    date_parts: bool = False
    time_zone: str = "UTC"
    screen: bool = True
    scorecard: bool = False
    # None unless it was given; see `card_features`.
    max_features: int | None = None
    # A score, the odds against the positive class there, and the points that double them.
    scale: tuple[float, float, float] | None = None

    def __post_init__(self) -> None:
        for name in ("features", "exclude", "categorical"):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(map(str, as_tuple(given))))
        for name, most in (("cuts", limits.MAX_BINS), ("special", limits.MAX_SPECIAL_VALUES)):
            object.__setattr__(self, name, _per_column(name, getattr(self, name), most))
        for name, low, high in (
            ("bins", 2, limits.MAX_BINS),
            ("min_bucket", 1, 2**53),
            ("max_levels", 1, limits.MAX_LEVELS),
            ("seed", 0, 2**32),
            ("depth", 1, limits.MAX_DEPTH),
            ("max_rules", 2, limits.MAX_RULES),
            ("max_features", 1, limits.MAX_CARD_FEATURES),
        ):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, check_whole(name, given, low, high))
        for name in ("exact", "date_parts", "screen", "scorecard"):
            if getattr(self, name) not in (True, False):
                raise InputError(f"{name} must be True or False, not {quoted(getattr(self, name))}")
        share = self.min_share
        if share is not None and not (isinstance(share, Real) and 0 <= share <= 0.5):
            raise InputError(
                f"min_share must be from 0 to 0.5, which leaves room for two rules, not "
                f"{quoted(share)}; 0.05 is 5% of the rows"
            )
        for name in ("per", "count", "key"):
            if not isinstance(given := getattr(self, name), str | int | None):
                raise InputError(f"{name} takes one column's name, not {quoted(given)}")
        object.__setattr__(self, "ordered", _level_orders(self.ordered))
        if self.scale is not None:
            object.__setattr__(self, "scale", _checked_scale(self.scale))
        self._check_monotonic()
        check_time_zone(self.time_zone)
        check_choice("missing", self.missing, ("separate", "omit"))
        check_choice("unseen", self.unseen, ("majority", "null"))
        check_choice("ties", self.ties, ("first", "chisq"))
        self._check_class_weight()

    @property
    def bin_count(self) -> int:
        return self.bins or DEFAULT_BINS

    @property
    def bucket_rows(self) -> int:
        return self.min_bucket or DEFAULT_MIN_BUCKET

    @property
    def card_features(self) -> int:
        return self.max_features or DEFAULT_MAX_FEATURES

    def _check_monotonic(self) -> None:
        if isinstance(self.monotonic, Mapping):
            for direction in self.monotonic.values():
                check_choice("monotonic", direction, ("up", "down"))
        elif self.monotonic not in (True, False):
            raise InputError(
                "monotonic must be True, or a mapping of column to 'up' or 'down', "
                f"not {quoted(self.monotonic)}"
            )

    def _check_class_weight(self) -> None:
        if isinstance(self.class_weight, Mapping):
            for label, weight in self.class_weight.items():
                if not isinstance(weight, Real) or not 0 < float(weight) < math.inf:
                    raise InputError(
                        f"class_weight for {quoted(label)} must be a number above 0, "
                        f"not {quoted(weight)}"
                    )
        elif self.class_weight not in (None, "balanced"):
            raise InputError(
                "class_weight must be 'balanced' or a mapping of class to weight, "
                f"not {quoted(self.class_weight)}"
            )


def split_options(given: Mapping[str, Any]) -> tuple[Options, Access]:
    """Sort keyword arguments into the two groups. None stands for the default."""
    learning = {option.name for option in fields(Options)}
    options = {k: v for k, v in given.items() if k in learning and v is not None}
    rest = {k: v for k, v in given.items() if k not in learning}
    return Options(**options), access_options(rest, also_valid=learning)


def _level_orders(given: Any) -> dict[str, tuple[Any, ...] | None]:
    if isinstance(given, bool):
        raise InputError(
            "ordered must list columns, or map each to its levels, as in {'size': ['S', 'M', 'L']}"
        )
    if not isinstance(given, Mapping):
        return dict.fromkeys(map(str, as_tuple(given)))
    return {str(name): None if own is None else as_tuple(own) for name, own in given.items()}


def _checked_scale(given: object) -> tuple[float, float, float]:
    parts = as_tuple(given)
    if len(parts) == 3 and all(isinstance(each, Real) for each in parts):
        points, odds, to_double = map(float, parts)
        is_usable = abs(points) <= _LARGEST_SCORE and 1e-12 <= odds <= 1e12
        if is_usable and 1 <= to_double <= limits.MAX_POINTS_TO_DOUBLE:
            return points, odds, to_double
    raise InputError(
        f"scale takes a score, the odds against the positive class there, and the points (1 to "
        f"{limits.MAX_POINTS_TO_DOUBLE:,}) that double them, such as (600, 50, 20), not "
        f"{quoted(given)}"
    )


def _per_column(name: str, given: object, most: int) -> dict[str, tuple[Any, ...]]:
    if not isinstance(given, Mapping):
        raise InputError(f"{name} must map each column to its values, as in {{'age': [30, 50]}}")
    values = {str(column): as_tuple(each) for column, each in given.items()}
    if any(len(each) > most for each in values.values()):
        raise InputError(f"{name} takes at most {most:,} values for a column; give fewer")
    return values
