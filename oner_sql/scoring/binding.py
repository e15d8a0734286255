"""Opens a source for some predictors, and finds their columns in it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, TypeAlias

from msgspec import structs

from oner_sql.errors import InputError, quoted
from oner_sql.predictions import Predictor
from oner_sql.schema.access import Access
from oner_sql.schema.columns import Column, Kind, Value, find_column
from oner_sql.scoring.type_pairs import compatible
from oner_sql.sources.opening import opened
from oner_sql.sources.source import Source
from oner_sql.sources.usage import ModelUsage, is_among
from oner_sql.sql.segment_sums import Binding

BoundSource: TypeAlias = tuple[Source, Binding]


@dataclass(frozen=True)
class NewRows:
    """The rows that a model is applied to, in a source that is not yet open."""

    source: Any
    access: Access
    where: str | None
    # How the model's training data was read, as a file like it is read the same way.
    reading: Mapping[str, Any]


class TargetUse(Enum):
    """Whether the target, the weight and the count are read too."""

    REQUIRED = auto()
    IF_PRESENT = auto()
    UNUSED = auto()


@contextmanager
def bound(
    predictors: Sequence[Predictor], rows: NewRows, target_use: TargetUse, also: Sequence[str] = ()
) -> Iterator[BoundSource]:
    """Open the rows to be read, but not written anywhere. `also` names more columns to read."""
    features = _compared_values(predictors)
    wanted = list(features)
    if target_use is not TargetUse.UNUSED:
        wanted += _target_and_weight(predictors[0])
        wanted += _count_columns(predictors)
    keys = [each.key for each in predictors if each.key and target_use is TargetUse.REQUIRED]
    every_row = target_use is TargetUse.UNUSED
    usage = replace(_usage(wanted, also, rows), every_row=every_row, has_key=bool(keys))
    with opened(rows.source, rows.access, usage, rows.where) as source:
        columns = _features_in(source, predictors, features, may_be_empty=True)
        has_target = all(_has_column(source, c.name) for c in predictors[0].target.column.sources)
        binding = Binding(columns)
        if target_use is TargetUse.REQUIRED or (target_use is TargetUse.IF_PRESENT and has_target):
            source, binding = _with_labels(source, predictors[0], columns)
        if target_use is not TargetUse.UNUSED:
            source, binding = _with_count(source, predictors, binding)
        yield _with_key(source, keys, binding)


@contextmanager
def bound_for_output(
    predictors: Sequence[Predictor], rows: NewRows, passing: str | None, also: Sequence[str] = ()
) -> Iterator[BoundSource]:
    """Open the rows for an output in the format `passing`, or with None in their own database."""
    features = _compared_values(predictors)
    usage = replace(_usage(list(features), also, rows), passing=passing, every_row=True)
    is_in_database = passing is None
    with opened(rows.source, rows.access, usage, rows.where, writable=is_in_database) as source:
        # A view outlives today's values, so there an empty column must have the right type.
        columns = _features_in(source, predictors, features, may_be_empty=not is_in_database)
        yield source, Binding(columns)


def _usage(wanted: Sequence[Column], also: Sequence[str], rows: NewRows) -> ModelUsage:
    kinds = {column.name: column.kind for column in wanted}
    return ModelUsage(kinds=kinds, also=tuple(also), reading=rows.reading)


def _compared_values(predictors: Sequence[Predictor]) -> dict[Column, list[Value]]:
    """Return the source's columns that the splits read, each with what it is compared with."""
    found: dict[Column, list[Value]] = {}
    for split in (split for each in predictors for split in each.partition.splits):
        for column in split.feature.sources:
            values = found.setdefault(column, [])
            if column == split.feature:  # and not only a part of it, or an input to it
                values += [value for test in split.tests for value in test.compared_values()]
    return found


def _target_and_weight(predictor: Predictor) -> list[Column]:
    if predictor.weight is None:
        return predictor.target.column.sources
    return [*predictor.target.column.sources, Column(predictor.weight, Kind.FLOAT)]


def _count_columns(predictors: Sequence[Predictor]) -> list[Column]:
    return [Column(each.count, Kind.FLOAT) for each in predictors if each.count is not None]


def _has_column(source: Source, name: str) -> bool:
    return is_among(name, (column.name for column in source.columns))


def _matched(
    source: Source, trained: Column, role: str, values: Sequence[Value], may_be_empty: bool
) -> Column:
    """Return a column of training as the source has it, if its type suits those values."""
    match = find_column(source.columns, trained.name, role)
    parsed = source.converted.get(match.name, match)
    return compatible(trained, parsed, source, may_be_empty, values)


def number_column(source: Source, name: str, role: str) -> Column:
    """Return a column that a call list multiplies by, which must hold numbers."""
    match = find_column(source.columns, name, f"{role} column")
    (column,) = source.engine.settle_kinds(source.scan, [source.converted.get(match.name, match)])
    if not column.kind.numeric:
        raise InputError(f"the {role} {quoted(match.name)} is not a number; name a numeric column")
    return column


def _features_in(
    source: Source,
    predictors: Sequence[Predictor],
    features: Mapping[Column, Sequence[Value]],
    may_be_empty: bool,
) -> dict[str, Column]:
    """Return the columns that the splits read, as the source has them, by their trained names."""
    columns = {
        column.name: _matched(source, column, "column", values, may_be_empty)
        for column, values in features.items()
    }
    for predictor in predictors:
        _check_has_hours(predictor.partition.features, columns)
    return columns


def _check_has_hours(features: Sequence[Column], found: Mapping[str, Column]) -> None:
    """Refuse dates for a rule on the hour. They stand for midnight, so all would be alike."""
    for feature in features:
        is_hour = feature.part is not None and feature.part.unit == "hour"
        if is_hour and found[feature.source.name].kind is Kind.DATE:
            raise InputError(
                f"the rules read {quoted(feature.name)}, but the source has "
                f"{quoted(feature.source.name)} as dates, with no time of day; give it timestamps"
            )


def _with_labels(
    source: Source, predictor: Predictor, features: Mapping[str, Column]
) -> BoundSource:
    """Bind the target too, and the weight if the model has one and the source has it."""
    target, weight = predictor.target, predictor.weight
    compared = target.classes if target.cuts is None else target.cuts
    found = {}
    for column in target.column.sources:
        values = compared if column == target.column else ()
        found[column.name] = _matched(source, column, "target column", values, may_be_empty=True)
    has_labels = all(column.kind is not Kind.EMPTY for column in found.values())
    binding = Binding({**features, **found}, has_labels)
    if not binding.has_labels or weight is None:
        return source, binding
    if not _has_column(source, weight):
        note = f"The source has no weight column '{weight}', so each row counts once."
        return structs.replace(source, notes=(*source.notes, note)), binding
    column = _matched(source, Column(weight, Kind.FLOAT), "weight column", (), may_be_empty=False)
    return source, structs.replace(binding, weight=column)


def _with_count(source: Source, predictors: Sequence[Predictor], binding: Binding) -> BoundSource:
    """Bind the count too, if a model was learned with one and the source has it."""
    counts = _count_columns(predictors)
    for count in counts:
        if _has_column(source, count.name):
            column = _matched(source, count, "count column", (), may_be_empty=False)
            return source, structs.replace(binding, count=column)
    if not counts:
        return source, binding
    note = f"The source has no count column '{counts[0].name}', so each row counts once."
    return structs.replace(source, notes=(*source.notes, note)), binding


def _with_key(source: Source, keys: Sequence[str], binding: Binding) -> BoundSource:
    """Bind the first of the models' keys that the source has."""
    usable = [column for column in source.columns if column.kind is not Kind.OTHER]
    for key in keys:
        if is_among(key, (column.name for column in usable)):
            return source, structs.replace(binding, key=find_column(usable, key, "key"))
    if not keys:
        return source, binding
    note = f"The source has no key column '{keys[0]}', so its rows are taken to be independent."
    return structs.replace(source, notes=(*source.notes, note)), binding
