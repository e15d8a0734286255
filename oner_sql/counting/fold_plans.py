"""Chooses how rows are assigned to folds, in a way that does not depend on their order.

Ranking the rows gives exactly even folds, but it takes two sorts in every statement. So a large
table is assigned by a hash of a few columns, if one can be found that spreads its rows evenly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real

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


@dataclass(frozen=True)
class FoldPlan:
    """A fold plan says which folds the user asked for.

    That is k even folds, or the folds that a column names, or a holdout. A holdout has two folds,
    and the second holds a share of the rows or those that pass a filter.
    """

    folds: int = 10
    # Rows with the same value in this column stay in one fold.
    key: str | None = None
    fold_column: str | None = None
    holdout: float | None = None
    holdout_where: str | None = None

    def __post_init__(self) -> None:
        check_whole("folds", self.folds, 2, limits.MAX_FOLDS)
        if self.key is not None and self.fold_column is not None:
            raise InputError("key and fold_column both decide the folds; give one of them")
        if self.holdout_where is not None and (self.holdout is not None or self.key is not None):
            raise InputError("holdout_where says which rows to hold out; drop holdout and key")
        share = self.holdout
        if share is None:
            return
        if not (isinstance(share, Real) and _MIN_HOLDOUT <= share <= _MAX_HOLDOUT):
            raise InputError(
                f"holdout must be a share between 0 and 1, such as 0.2, not {quoted(share)}"
            )

    @property
    def columns(self) -> list[str]:
        """The names of the columns that only say how rows are assigned to folds."""
        return [name for name in (self.key, self.fold_column) if name is not None]

    def check_filled(self, totals: Sums) -> None:
        """Raise an error if a fold has no rows. `totals` has the sums of each fold."""
        sizes = totals.rows
        if sizes.all():
            return
        if self.holdout_where is not None:
            how_many = "no" if sizes[0] > 0 else "all"
            raise InputError(
                f"{how_many} rows with a target pass holdout_where; change that filter"
            )
        advice = "ask for fewer with --folds" if self.holdout is None else "change --holdout"
        what = "keys" if self.key else "rows"
        raise InputError(f"there are too few {what} to fill every fold; {advice}")


def assign_folds(counter: RowCounter, profile: Profile, plan: FoldPlan, seed: int) -> RowCounter:
    """Return a counter of the same rows that counts each of the plan's folds apart."""
    if plan.fold_column is not None:
        return _by_column(counter, profile.roles.fold_columns[0])
    if plan.holdout_where is not None:
        return _by_filter(counter, plan.holdout_where, plan.folds)

    scheme = _scheme(plan, seed)
    if counter.size > limits.EXACT_ROWS:
        if plan.key:
            hashed = _by_hash_of_key(counter, profile, scheme)
        else:
            hashed = _by_hash_of_features(counter, profile, scheme)
        if hashed is not None:
            return hashed

    columns = _columns_to_rank_by(profile.roles)
    if plan.key:
        folding = folds.by_key_rank(counter.engine.writer, scheme, columns)
    else:
        folding = folds.by_row_rank(counter.engine.writer, scheme, columns)
    return counter.by_fold(folding, Axis.numbered(scheme.folds))


def _scheme(plan: FoldPlan, seed: int) -> FoldScheme:
    if plan.holdout is None:
        return KFoldScheme(plan.folds, seed)
    return HoldoutScheme(plan.folds, seed, plan.holdout)


def _by_column(counter: RowCounter, column: Column) -> RowCounter:
    """Return a counter with one fold for each value of the column."""
    engine = counter.engine
    fold = engine.writer.value(column)
    found = labels.count_labels(engine, counter.rows.scan, fold, column.kind, limits.MAX_FOLDS)
    if found is None or found.unlabelled > 0 or len(found.ordinals) < 2:
        raise InputError(
            f"the fold column {quoted(column.name)} must have 2 to {limits.MAX_FOLDS:,} values and "
            "none missing; to keep each entity's rows together, pass it as --key"
        )
    axis = Axis(column.kind, {ordinal: position for position, ordinal in enumerate(found.ordinals)})
    return counter.by_fold(Folding(fold), axis)


def _by_filter(counter: RowCounter, condition: str, fold_count: int) -> RowCounter:
    """Return a counter that holds out the rows that meet the user's SQL condition."""
    unfiltered = Scan(counter.rows.scan.relation)
    (is_held_out,) = unfiltered.where(counter.engine.writer, condition).filters
    return counter.by_fold(folds.by_filter(is_held_out), Axis.numbered(fold_count))


def _columns_to_rank_by(roles: Roles) -> list[Column]:
    """Return the key, or else all the columns in use, so that only rows that count alike tie."""
    if roles.fold_columns:
        return roles.fold_columns
    assert roles.target is not None
    others = [column for column in (roles.per, roles.target, roles.weight) if column is not None]
    return [*roles.features, *others]


def _by_hash_of_key(counter: RowCounter, profile: Profile, scheme: FoldScheme) -> RowCounter | None:
    """Return a counter whose folds are a hash of the key, or None if they are too uneven."""
    key = profile.roles.fold_columns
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
    """Return a counter whose folds are the first hash that spreads rows as chance would, if any."""
    for columns in _columns_to_hash(profile):
        integers = _as_integers(profile, columns)
        if not integers:
            continue
        hashed = _by_hash(counter, scheme, columns, integers)
        if columns[0] in profile.row_numbers:
            return hashed  # it differs in every row, so it needs no test
        by_fold = _fold_totals_if_even(counter, scheme, integers)
        if by_fold is not None:
            in_one_node = by_fold[None]
            return hashed.with_totals(in_one_node)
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
