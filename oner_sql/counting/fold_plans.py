"""Chooses how rows are assigned to folds, in a way that does not depend on their order.

Ranking the rows gives exactly even folds, but it takes two sorts in every statement. So a large
table is assigned by a hash of a few columns, if one can be found that spreads its rows evenly.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from oner_sql.counting import labels
from oner_sql.counting.counter import RowCounter
from oner_sql.counting.parsing import Axis
from oner_sql.counting.profile import Profile
from oner_sql.counting.roles import Roles
from oner_sql.errors import InputError, quoted
from oner_sql.metrics.sums import Sums
from oner_sql.schema import limits
from oner_sql.schema.checks import check_whole
from oner_sql.schema.columns import Column, Kind
from oner_sql.schema.ordinals import Array
from oner_sql.sql import folds
from oner_sql.sql.folds import Folding, FoldScheme, HoldoutScheme, KFoldScheme
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import Expression

# A holdout's share is rounded to four decimals, and must leave rows on both sides.
_MIN_HOLDOUT = 0.0001
_MAX_HOLDOUT = 0.9999

# One column of these kinds often tells most rows apart.
_FINE_KINDS = (Kind.FLOAT, Kind.TIMESTAMP, Kind.TIMESTAMPTZ)
# Columns are hashed in this order of preference.
_HASHED_KINDS = (*_FINE_KINDS, Kind.INTEGER, Kind.DATE, Kind.TEXT)
# Each hashed column slows every count, so a few are tried before many.
_FEW_HASHED_COLUMNS = 4
_MAX_HASHED_COLUMNS = 24

# A hash of rows passes if each fold's size is within so many standard deviations of the expected,
# plus one row in so many for the rounding of a holdout's share.
_FOLD_SIZE_DEVIATIONS = 5
_ROWS_PER_ROUNDING_ERROR = 10_000
# No more than this share of the rows may hash to one bucket, and so be held out together.
_MAX_BUCKET_SHARE = 0.002
# A key may have many rows, so its folds need only be within this share of their expected size.
_KEY_FOLD_TOLERANCE = 0.25

_ASK_FOR_FEWER = "ask for fewer with --folds"


class FoldPlan(ABC):
    """The way in which the user asked for rows to be divided, to validate or to hold some out."""

    @property
    def fold_column(self) -> str | None:
        """The name of the column that gives each row its fold, if one does."""
        return None

    @abstractmethod
    def assign(self, counter: RowCounter, profile: Profile, seed: int) -> RowCounter:
        """Return a counter of the same rows that counts each fold apart."""

    def check_filled(self, totals: Sums, roles: Roles) -> None:
        """Raise an error if a fold has no rows. `totals` has the sums of each fold."""
        sizes = totals.rows
        if not sizes.all():
            raise self._empty_fold(sizes, "rows" if roles.key is None else "keys")

    @abstractmethod
    def _empty_fold(self, sizes: Array, unit: str) -> InputError:
        """Return the error for folds with these rows, of which some have none.

        `unit` names what is assigned to them.
        """


@dataclass(frozen=True)
class KFolds(FoldPlan):
    """So many folds of even size, to which rows are assigned by chance."""

    folds: int

    def __post_init__(self) -> None:
        check_whole("folds", self.folds, 2, limits.MAX_FOLDS)

    def assign(self, counter: RowCounter, profile: Profile, seed: int) -> RowCounter:
        return _by_chance(counter, profile, KFoldScheme(seed, self.folds))

    def _empty_fold(self, sizes: Array, unit: str) -> InputError:
        return _too_few_to_fill(unit, _ASK_FOR_FEWER)


@dataclass(frozen=True)
class FoldsFromColumn(FoldPlan):
    """One fold for each value of a column."""

    name: str

    @property
    def fold_column(self) -> str:
        return self.name

    def assign(self, counter: RowCounter, profile: Profile, seed: int) -> RowCounter:
        engine, column = counter.engine, profile.roles.fold_column
        assert column is not None
        fold = engine.writer.value(column)
        found = labels.count_labels(engine, counter.rows.scan, fold, column.kind, limits.MAX_FOLDS)
        if found is None or found.unlabelled > 0 or len(found.ordinals) < 2:
            raise InputError(
                f"the fold column {quoted(column.name)} must have 2 to {limits.MAX_FOLDS:,} values "
                "and none missing; to keep each entity's rows together, pass it as --key"
            )
        return counter.by_fold(Folding(fold), Axis.of(column.kind, found.ordinals))

    def _empty_fold(self, sizes: Array, unit: str) -> InputError:
        return _too_few_to_fill(unit, _ASK_FOR_FEWER)


@dataclass(frozen=True)
class HoldoutShare(FoldPlan):
    """A share of the rows, picked by chance, is held out."""

    share: float

    def __post_init__(self) -> None:
        if not (isinstance(self.share, Real) and _MIN_HOLDOUT <= self.share <= _MAX_HOLDOUT):
            raise InputError(
                f"holdout must be a share between 0 and 1, such as 0.2, not {quoted(self.share)}"
            )

    def assign(self, counter: RowCounter, profile: Profile, seed: int) -> RowCounter:
        return _by_chance(counter, profile, HoldoutScheme(seed, self.share))

    def _empty_fold(self, sizes: Array, unit: str) -> InputError:
        return _too_few_to_fill(unit, "change --holdout")


@dataclass(frozen=True)
class HoldoutFilter(FoldPlan):
    """The rows that meet the user's SQL condition are held out."""

    condition: str

    def assign(self, counter: RowCounter, profile: Profile, seed: int) -> RowCounter:
        unfiltered = Scan(counter.rows.scan.relation)
        (is_held_out,) = unfiltered.where(counter.engine.writer, self.condition).filters
        return counter.by_fold(folds.by_filter(is_held_out), Axis.numbered(folds.HOLDOUT_FOLDS))

    def _empty_fold(self, sizes: Array, unit: str) -> InputError:
        how_many = "no" if sizes[0] > 0 else "all"
        return InputError(f"{how_many} rows with a target pass holdout_where; change that filter")


def _too_few_to_fill(unit: str, advice: str) -> InputError:
    return InputError(f"there are too few {unit} to fill every fold; {advice}")


def _by_chance(counter: RowCounter, profile: Profile, scheme: FoldScheme) -> RowCounter:
    """Return a counter of the scheme's folds: by a hash if that will do, and otherwise by rank.

    The rows of one key stay together. Without a key, those that one row stands for do not.
    """
    roles, writer = profile.roles, counter.engine.writer
    is_large = counter.size > limits.EXACT_ROWS
    axis = Axis.numbered(scheme.folds)
    if roles.key is not None:
        if is_large and (hashed := _by_hash_of_key(counter, profile, scheme, [roles.key])):
            return hashed
        return counter.by_fold(folds.by_key_rank(writer, scheme, [roles.key]), axis)
    columns = _columns_in_use(roles)
    if roles.count is not None:
        return counter.by_fold(folds.by_rank_of_pieces(writer, scheme, columns), axis)
    if is_large and (hashed := _by_hash_of_features(counter, profile, scheme)):
        return hashed
    return counter.by_fold(folds.by_row_rank(writer, scheme, columns), axis)


def _columns_in_use(roles: Roles) -> list[Column]:
    """Return the columns to rank rows by, so that only rows that count alike tie."""
    others = (roles.per, roles.target, roles.weight, roles.count)
    return [*roles.features, *(column for column in others if column is not None)]


def _by_hash_of_key(
    counter: RowCounter, profile: Profile, scheme: FoldScheme, key: Sequence[Column]
) -> RowCounter | None:
    """Return a counter whose folds are a hash of the key, or None if they are too uneven."""
    integers = _as_integers(profile, key)
    if not integers:
        return None
    hashed = _by_hash(counter, scheme, key, integers)
    sizes = hashed.totals[0].rows
    expected = np.array(scheme.expected_sizes(counter.size))
    if (np.abs(sizes - expected) <= expected * _KEY_FOLD_TOLERANCE).all():
        return hashed
    return None


def _by_hash_of_features(
    counter: RowCounter, profile: Profile, scheme: FoldScheme
) -> RowCounter | None:
    """Return a counter whose folds are a hash of some features, if one spreads rows evenly."""
    found = even_hash(counter, profile, scheme)
    if found is None:
        return None
    hashed = _by_hash(counter, scheme, found.columns, found.integers)
    if found.by_fold is None:
        return hashed
    in_one_node = found.by_fold[None]
    return hashed.with_totals(in_one_node)


class EvenHash(NamedTuple):
    """Some columns whose hash may stand in for a row number, and the integers that they give."""

    columns: Sequence[Column]
    integers: Sequence[Expression]
    # The sums of each fold, if a count was needed to test it.
    by_fold: Sums | None


def even_hash(counter: RowCounter, profile: Profile, scheme: FoldScheme) -> EvenHash | None:
    """Return the first hash that spreads the rows as chance would, if any does."""
    for columns in _columns_to_hash(profile):
        integers = _as_integers(profile, columns)
        if not integers:
            continue
        if columns[0] in profile.row_numbers:  # it differs in every row, so it needs no test
            return EvenHash(columns, integers, None)
        by_fold = _fold_totals_if_even(counter, scheme, integers)
        if by_fold is not None:
            return EvenHash(columns, integers, by_fold)
    return None


def _fold_totals_if_even(
    counter: RowCounter, scheme: FoldScheme, integers: Sequence[Expression]
) -> Sums | None:
    """Count the rows by hash bucket. Return each fold's sums, or None if the hash is uneven."""
    folding = folds.by_bucket(scheme, integers)
    by_bucket = counter.by_fold(folding, Axis.numbered(scheme.buckets)).totals[0]
    fold_of_bucket = [scheme.fold_of_bucket(bucket) for bucket in range(scheme.buckets)]
    by_fold = by_bucket.added_by(fold_of_bucket, scheme.folds)

    expected = np.array(scheme.expected_sizes(counter.size))
    tolerance = _FOLD_SIZE_DEVIATIONS * np.sqrt(expected) + counter.size / _ROWS_PER_ROUNDING_ERROR
    folds_are_even = (np.abs(by_fold.rows - expected) <= tolerance).all()
    buckets_are_small = by_bucket.rows.max() <= _MAX_BUCKET_SHARE * counter.size
    return by_fold if folds_are_even and buckets_are_small else None


def _columns_to_hash(profile: Profile) -> Iterator[list[Column]]:
    """Yield the sets of columns whose hash may stand in for a row number, the cheapest first."""
    sources = list(dict.fromkeys(feature.source for feature in profile.roles.features))
    columns: list[Column] = []
    for kind in _HASHED_KINDS:
        columns += [column for column in sources if column.kind is kind]

    already_tried = 0
    if columns and columns[0].kind in _FINE_KINDS:
        yield columns[:1]
        already_tried = 1
    profile.inspect([column for column in columns if column.kind is Kind.INTEGER])
    row_numbers = [column for column in columns if column in profile.row_numbers]
    if row_numbers:
        yield row_numbers[:1]
    if len(columns) > already_tried:
        yield columns[:_FEW_HASHED_COLUMNS]
    if len(columns) > _FEW_HASHED_COLUMNS:
        yield columns[:_MAX_HASHED_COLUMNS]


def _as_integers(profile: Profile, columns: Sequence[Column]) -> list[Expression]:
    """Return an integer expression for each of the columns that can be hashed."""
    # A float is scaled by its range.
    profile.inspect([column for column in columns if column.kind is Kind.FLOAT])
    integers = []
    for column in columns:
        integer = folds.as_integer(profile.engine.writer, column, profile.ends.get(column))
        if integer is not None:
            integers.append(integer)
    return integers


def _by_hash(
    counter: RowCounter,
    scheme: FoldScheme,
    columns: Sequence[Column],
    integers: Sequence[Expression],
) -> RowCounter:
    hashes_text = any(column.kind is Kind.TEXT for column in columns)
    folding = folds.by_hash(scheme, integers, costly=hashes_text)
    return counter.by_fold(folding, Axis.numbered(scheme.folds))
