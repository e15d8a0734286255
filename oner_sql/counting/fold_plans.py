"""Chooses how rows are assigned to folds, in a way that does not depend on their order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from oner_sql.counting import labels
from oner_sql.counting.counter import RowCounter
from oner_sql.counting.parsing import Axis
from oner_sql.counting.profile import Profile
from oner_sql.errors import InputError, quoted
from oner_sql.metrics.sums import Sums
from oner_sql.schema import limits
from oner_sql.schema.checks import check_whole
from oner_sql.schema.columns import Column, Kind
from oner_sql.schema.ordinals import Array
from oner_sql.sql import folds
from oner_sql.sql.folds import Folding, FoldScheme
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import Node

# The kinds that tell most rows apart come first.
_HASHED_KINDS = (Kind.FLOAT, Kind.TIMESTAMP, Kind.TIMESTAMPTZ, Kind.INTEGER, Kind.DATE, Kind.TEXT)
_FEW_HASHED, _MOST_HASHED = 4, 24
# The largest share of the rows that may hash alike, and so be held out together.
_LARGEST_LUMP = 0.002


@dataclass(frozen=True)
class FoldPlan:
    """k folds, those that a column names, or two with a share or a filter's rows in the second."""

    folds: int = 10
    key: str | None = None
    fold_column: str | None = None
    holdout: float | None = None
    holdout_where: str | None = None

    def __post_init__(self) -> None:
        check_whole("folds", self.folds, 2, limits.MAX_FOLDS)
        if self.key is not None and self.fold_column is not None:
            raise InputError("key and fold_column both decide the folds; give one of them")
        if self.holdout_where is not None and (self.holdout, self.key) != (None, None):
            raise InputError("holdout_where says which rows to hold out; drop holdout and key")
        share = self.holdout
        if share is not None and not (isinstance(share, Real) and 0.0001 <= share <= 0.9999):
            raise InputError(
                f"holdout must be a share between 0 and 1, such as 0.2, not {quoted(share)}"
            )

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.key, self.fold_column) if name is not None]

    def check_filled(self, totals: Sums) -> None:
        """From the totals by fold."""
        sizes = totals.rows
        if self.holdout_where is not None and not sizes.all():
            how_many = "no" if sizes[0] else "all"
            raise InputError(
                f"{how_many} rows with a target pass holdout_where; change that filter"
            )
        if not sizes.all():
            advice = "change --holdout" if self.holdout else "ask for fewer with --folds"
            what = "keys" if self.key else "rows"
            raise InputError(f"there are too few {what} to fill every fold; {advice}")


def assign_folds(counter: RowCounter, profile: Profile, plan: FoldPlan, seed: int) -> RowCounter:
    roles, writer = profile.roles, counter.engine.writer
    if plan.fold_column is not None:
        return _by_column(counter, roles.fold_columns[0])
    axis = Axis.numbered(plan.folds)
    if plan.holdout_where is not None:
        (is_held,) = Scan(counter.rows.scan.relation).where(writer, plan.holdout_where).filters
        return counter.regrouped(axis, folding=folds.by_filter(is_held))
    scheme = FoldScheme(plan.folds, seed, plan.holdout)
    if counter.size > limits.EXACT_ROWS:
        by_hash = _hashed_key if plan.key else _hashed_rows
        if (folded := by_hash(counter, profile, scheme)) is not None:
            return folded
    assert roles.target is not None
    columns = roles.fold_columns or [
        *roles.features,
        *filter(None, [roles.per, roles.target, roles.weight]),
    ]
    return counter.regrouped(axis, folding=folds.by_rank(writer, scheme, columns, bool(plan.key)))


def _by_column(counter: RowCounter, column: Column) -> RowCounter:
    engine = counter.engine
    fold = engine.writer.value(column)
    found = labels.count_labels(engine, counter.rows.scan, fold, column.kind, limits.MAX_FOLDS)
    if found is None or found.unlabelled or len(found.ordinals) < 2:
        raise InputError(
            f"the fold column {quoted(column.name)} must have 2 to {limits.MAX_FOLDS:,} values and "
            "none missing; to keep each entity's rows together, pass it as --key"
        )
    axis = Axis(column.kind, {ordinal: position for position, ordinal in enumerate(found.ordinals)})
    return counter.regrouped(axis, folding=Folding(fold))


def _wholes(profile: Profile, columns: Sequence[Column]) -> list[Node]:
    profile.look([column for column in columns if column.kind is Kind.FLOAT])
    found = (folds.as_whole(profile.engine.writer, c, profile.ends.get(c)) for c in columns)
    return [whole for whole in found if whole is not None]


def _hashed(
    counter: RowCounter, scheme: FoldScheme, columns: Sequence[Column], wholes: Sequence[Node]
) -> RowCounter:
    is_costly = any(column.kind is Kind.TEXT for column in columns)
    return counter.regrouped(
        Axis.numbered(scheme.folds), folding=folds.by_hash(scheme, wholes, is_costly)
    )


def _hashed_key(counter: RowCounter, profile: Profile, scheme: FoldScheme) -> RowCounter | None:
    """Keys come in lumps, so their folds need only be roughly even."""
    key = profile.roles.fold_columns
    if not (wholes := _wholes(profile, key)):
        return None
    folded = _hashed(counter, scheme, key, wholes)
    sizes, expected = folded.totals[0].rows, _expected(scheme, counter.size)
    return folded if (np.abs(sizes - expected) <= expected / 4).all() else None


def _hashed_rows(counter: RowCounter, profile: Profile, scheme: FoldScheme) -> RowCounter | None:
    """A hash of a few columns stands in for a row's number, if it spreads the rows as one would."""
    for columns in _columns_to_hash(profile):
        wholes = _wholes(profile, columns)
        if not wholes:
            continue
        folded = _hashed(counter, scheme, columns, wholes)
        if columns[0] in profile.row_numbers:
            return folded
        buckets = Axis.numbered(scheme.buckets)
        by_bucket = counter.regrouped(buckets, folding=folds.by_bucket(scheme, wholes)).totals[0]
        owners = [scheme.fold_of_bucket(each) for each in range(scheme.buckets)]
        totals = by_bucket.added_by(owners, scheme.folds)
        sizes, expected = totals.rows, _expected(scheme, counter.size)
        is_even = (np.abs(sizes - expected) <= 5 * np.sqrt(expected) + counter.size / 10_000).all()
        if is_even and by_bucket.rows.max() <= _LARGEST_LUMP * counter.size:
            return folded.with_totals(totals[None])
    return None


def _columns_to_hash(profile: Profile) -> Iterator[list[Column]]:
    """More at each attempt, as each column hashed slows every count."""
    columns = list(dict.fromkeys(feature.source for feature in profile.roles.features))
    columns = [column for kind in _HASHED_KINDS for column in columns if column.kind is kind]
    is_fine = bool(columns) and columns[0].kind in _HASHED_KINDS[:3]
    if is_fine:
        yield columns[:1]
    profile.look([column for column in columns if column.kind is Kind.INTEGER])
    numbers = [column for column in columns if column in profile.row_numbers]
    if numbers:
        yield numbers[:1]
    if len(columns) > is_fine:
        yield columns[:_FEW_HASHED]
    if len(columns) > _FEW_HASHED:
        yield columns[:_MOST_HASHED]


def _expected(scheme: FoldScheme, rows: int) -> Array:
    if scheme.holdout is None:
        return np.full(scheme.folds, rows / scheme.folds)
    return np.array([(1 - scheme.holdout) * rows, scheme.holdout * rows])
