"""The sufficient statistics that the engine adds up for each group of rows, by name."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, cast

import numpy as np
from msgspec import structs

from oner_sql.metrics.arithmetic import Formula
from oner_sql.metrics.arrays import sum_of_last_axis
from oner_sql.metrics.tolerances import TINY
from oner_sql.rules.stats import ClassCounts, Moments, Stats, tidy
from oner_sql.schema.ordinals import Array

# A mean keeps this many digits of its deviations. Those are taken to be at least this share of its
# centre, as a double has no more digits, and never zero.
_MEAN_DIGITS = 11
_LEAST_SCALE_OF_CENTRE = 1e-4
_LEAST_SCALE = 1e-280
# Sums of squares that cancel to within this share hold nothing but rounding.
_CANCELLED = 1e-12
# Groups are pure if less than the first share of the rarer classes' rows are in mixed groups, or
# if at most the second share of a number's squares is left within the groups.
_MIXED_SHARE = 0.1
_SQUARES_LEFT = 1e-9


def against_rest(by_class: Array, position: int) -> Array:
    """Return the last axis as two classes: all the others, and then the one at that position."""
    own = by_class[..., position]
    return np.stack([np.maximum(sum_of_last_axis(by_class) - own, 0), own], axis=-1)


@dataclass(frozen=True, eq=False, slots=True)
class Sums(ABC):
    """The sums of any number of groups. Indexing picks groups, and sums of groups add.

    The array's last two axes are the sum and the class, and those before them are the groups'.
    Along the sum's axis come the rows, each of `terms`, and the weight. Without terms or a weight
    column, one entry may serve as both the rows and the weight.
    """

    # What is summed besides the rows and their weight: functions of a row's deviation from some
    # centre, each times the row's weight.
    terms: ClassVar[Mapping[str, Formula]] = {}
    # Those of the terms that mean something only about a leaf's own prediction. They are zero
    # while a tree grows, and take one more count once it is known.
    error_terms: ClassVar[tuple[str, ...]] = ()
    # Those that only the leak test reads, and that are counted only if the target is ever zero.
    zero_terms: ClassVar[tuple[str, ...]] = ()

    array: Array

    @classmethod
    def terms_for_splitting(cls) -> tuple[str, ...]:
        """Return the names of the terms that are counted while a tree grows."""
        return tuple(name for name in cls.terms_for_evaluating() if name not in cls.error_terms)

    @classmethod
    def terms_for_evaluating(cls) -> tuple[str, ...]:
        """Return the names of the terms that are counted about a tree's own predictions."""
        return tuple(name for name in cls.terms if name not in cls.zero_terms)

    @classmethod
    def arranged(cls, rows: Array, terms: Mapping[str, Array], weight: Array | None) -> Array:
        """Return what was counted in the order of the sum's axis, which comes first here."""
        ordered = [rows]
        for name in cls.terms:
            ordered.append(terms[name] if name in terms else np.zeros(len(rows)))
        if weight is not None:
            ordered.append(weight)
        elif cls.terms:
            ordered.append(rows)
        return np.array(ordered)

    @classmethod
    def of(cls, sums: "Sums") -> Self:
        """Return the same sums as this type, for code that knows which terms they have."""
        return cls(sums.array)

    @classmethod
    def concatenated(cls, parts: Sequence[Self]) -> Self:
        """Return the groups of all the parts, one after another."""
        return cls(np.concatenate([part.array for part in parts]))

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """Return the parts along a new first axis."""
        return cls(np.stack([part.array for part in parts]))

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, groups: Any) -> Self:
        if isinstance(groups, np.ndarray) and groups.dtype == bool:  # much quicker than indexing
            return type(self)(self.array.compress(groups, axis=0))
        return type(self)(self.array[groups])

    def __add__(self, other: Self) -> Self:
        return type(self)(self.array + other.array)

    def __sub__(self, other: Self) -> Self:
        return type(self)(self.array - other.array)

    def total(self, axis: int | tuple[int, ...] = 0) -> Self:
        """Return the sums with the groups along an axis added together."""
        if axis == 0:  # much quicker than indexing over many groups
            return type(self)(np.einsum("i...->...", self.array))
        return type(self)(self.array.sum(axis=axis))

    def with_array(self, array: Array) -> Self:
        """Return sums of the same type for other groups."""
        return type(self)(array)

    def without(self, group: int, axis: int = 0) -> Self:
        """Return the sums with one group along an axis left out."""
        return type(self)(np.delete(self.array, group, axis=axis))

    def added_by(self, owners: Array | Sequence[int], size: int) -> Self:
        """Return `size` groups, each the total of the groups whose entry in `owners` names it."""
        totals = np.zeros((size, *self.array.shape[1:]))
        np.add.at(totals, owners, self.array)
        return type(self)(totals)

    @property
    def rows_by_class(self) -> Array:
        """The rows, by group and class."""
        return self.array[..., 0, :]

    @property
    def weight_by_class(self) -> Array:
        """The weight, by group and class."""
        return self.array[..., -1, :]

    @property
    def rows(self) -> Array:
        """The rows of each group."""
        return sum_of_last_axis(self.rows_by_class)

    @property
    def weight(self) -> Array:
        """The weight of each group."""
        return sum_of_last_axis(self.weight_by_class)

    @abstractmethod
    def to_stats(self, centre: float) -> Stats:
        """Return one group's sums as a leaf keeps them. Any deviations are from `centre`."""

    @property
    @abstractmethod
    def target_totals(self) -> Array:
        """By group and class, what gives the target's class shares or mean when over the weight."""

    @abstractmethod
    def with_target_totals(self, totals: Array) -> Self:
        """Return the sums of groups of the same weight, whose `target_totals` are these."""

    @property
    @abstractmethod
    def squared_errors(self) -> Array:
        """The weighted sum of each group's squared deviations from its own shares, or mean."""

    @abstractmethod
    def groups_are_pure(self) -> bool:
        """Return whether the rows within each group nearly all have the same target."""

    def target_mean(self, centre: float) -> float | None:
        """Return the mean of one group's target, or None if it is not a number."""
        return None

    def recentred(self, shifts: Array) -> Self:
        """Return the sums with the centre of each group's deviations moved up by its shift."""
        return self

    def with_errors(self, stats: Stats, centre: float) -> Stats:
        """Return a leaf's statistics, completed by these sums about its prediction `centre`."""
        return stats


@dataclass(frozen=True, eq=False, slots=True)
class ClassSums(Sums):
    """The rows and the weight of each class."""

    @classmethod
    def with_a_class_per_group(cls, groups: Sums) -> Self:
        """Return one group whose classes are these groups, which have one class each."""
        return cls(np.array(groups.array[:, :, 0].T))

    def of_classes(self, positions: Sequence[int]) -> Self:
        """Return the sums of these classes, in this order."""
        return type(self)(self.array[..., positions])

    def against_rest(self, position: int) -> Self:
        """Return the sums of two classes: all the others, and then the one at that position."""
        return type(self)(against_rest(self.array, position))

    @property
    def target_totals(self) -> Array:
        return self.weight_by_class

    def with_target_totals(self, totals: Array) -> Self:
        changed = type(self)(self.array.copy())
        changed.weight_by_class[...] = totals
        return changed

    @property
    def squared_errors(self) -> Array:
        explained = sum_of_last_axis(self.weight_by_class**2) / np.maximum(self.weight, TINY)
        return np.asarray(self.weight - explained)

    def groups_are_pure(self) -> bool:
        by_class, rows = self.rows_by_class, self.rows
        in_rarer_classes = rows - by_class[:, by_class.sum(axis=0).argmax()]
        is_mixed = np.count_nonzero(by_class, axis=1) > 1
        could_be_mixed = in_rarer_classes[rows > 1].sum()
        return bool(in_rarer_classes[is_mixed].sum() < _MIXED_SHARE * could_be_mixed)

    @property
    def is_weighted(self) -> bool:
        return bool(self.array.shape[-2] > 1)

    def to_stats(self, centre: float) -> ClassCounts:
        counts = tuple(self.rows_by_class.astype(np.int64).tolist())
        if not self.is_weighted:
            return ClassCounts(counts)
        return ClassCounts(counts, tuple(map(tidy, self.weight_by_class.tolist())))


@dataclass(frozen=True, eq=False, slots=True)
class MomentSums(Sums):
    """The moments of a numeric target about some centre. All its rows are of one class."""

    # The names are those of the SQL's columns. Here they are `deviations`, `squares`,
    # `absolute_errors` and `by_zero`.
    terms: ClassVar[Mapping[str, Formula]] = {
        "sum": lambda deviation, arithmetic: deviation,
        "squares": lambda deviation, arithmetic: deviation * deviation,
        "distance": lambda deviation, arithmetic: arithmetic.call("abs", deviation),
        "zeros": lambda deviation, arithmetic: arithmetic.when_above(
            arithmetic.call("abs", deviation), 0, 0, 1
        ),
    }
    error_terms: ClassVar[tuple[str, ...]] = ("distance",)
    zero_terms: ClassVar[tuple[str, ...]] = ("zeros",)

    _positions: ClassVar[Mapping[str, int]] = {name: at for at, name in enumerate(terms, 1)}

    @classmethod
    def about_own_means(cls, groups: Sequence[Moments]) -> Self:
        """Return the sums of groups, with each one's deviations taken from its own mean."""
        rows = np.array([group.rows for group in groups], dtype=float)
        weight = np.array([group.weight for group in groups], dtype=float)
        terms = {
            "squares": np.array([group.squares for group in groups]),
            "distance": np.array([group.absolute_error for group in groups]),
        }
        return cls(np.ascontiguousarray(cls.arranged(rows, terms, weight).T)[:, :, None])

    def _term(self, name: str) -> Array:
        return self.array[..., self._positions[name], 0]

    @property
    def deviations(self) -> Array:
        """The weighted sum of each group's deviations."""
        return self._term("sum")

    @property
    def squares(self) -> Array:
        """The weighted sum of each group's squared deviations."""
        return self._term("squares")

    @property
    def absolute_errors(self) -> Array:
        """The weighted sum of each group's absolute deviations; zero if it was not counted."""
        return self._term("distance")

    @property
    def squared_errors(self) -> Array:
        return np.asarray(self.squares - self.deviations**2 / np.maximum(self.weight, TINY))

    @property
    def target_totals(self) -> Array:
        return self.deviations[..., None]

    def with_target_totals(self, totals: Array) -> Self:
        changed = type(self)(self.array.copy())
        changed.deviations[...] = totals[..., 0]
        return changed

    @property
    def has_zeros(self) -> bool:
        """Whether any row's target is known to be zero."""
        return bool(self._term("zeros").any())

    def by_zero(self) -> ClassSums:
        """Return the sums of two classes: the rows whose target is not zero, and the others."""
        zero_share = np.clip(self._term("zeros") / np.maximum(self.weight, TINY), 0, 1)
        by_class = np.empty((len(self), 2, 2))
        for position, total in enumerate((self.rows, self.weight)):
            by_class[:, position, 1] = total * zero_share
            by_class[:, position, 0] = total - by_class[:, position, 1]
        return ClassSums(by_class)

    def groups_are_pure(self) -> bool:
        return bool(self.squared_errors.sum() <= _SQUARES_LEFT * self.squares.sum())

    def target_mean(self, centre: float) -> float:
        return float(f"{centre + float(self.deviations / self.weight):.9g}")

    def recentred(self, shifts: Array) -> Self:
        deviations = self.deviations - shifts * self.weight
        squares = np.maximum(self.squares - shifts * (self.deviations + deviations), 0)
        moved = type(self)(self.array.copy())
        moved.deviations[...] = deviations
        moved.squares[...] = squares
        return moved

    def with_errors(self, stats: Stats, centre: float) -> Moments:
        return structs.replace(self.to_stats(centre), mean=cast(Moments, stats).mean)

    def to_stats(self, centre: float) -> Moments:
        rows = self.rows
        weight = float(self.weight)
        if not weight:
            return Moments(int(rows), 0.0, 0.0, 0.0, 0.0)
        deviations = float(self.deviations)
        squares = float(self.squares)
        # The mean keeps as many digits as its deviations have, however large the centre is.
        scale = max((squares / weight) ** 0.5, abs(centre) * _LEAST_SCALE_OF_CENTRE, _LEAST_SCALE)
        decimals = _MEAN_DIGITS - math.floor(np.log10(scale))
        mean = round(centre + deviations / weight, decimals) + 0.0  # never -0.0
        spread = max(squares - deviations * deviations / weight, 0.0)
        is_only_rounding = spread <= _CANCELLED * squares
        spread = 0.0 if is_only_rounding else float(f"{spread:.9g}")
        return Moments(
            int(rows), tidy(weight), mean, spread, float(f"{float(self.absolute_errors):.9g}")
        )
