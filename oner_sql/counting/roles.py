"""Which column is what, from the options and the source's columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from oner_sql.errors import InputError, quoted
from oner_sql.schema.checks import as_tuple
from oner_sql.schema.columns import Column, DatePart, Kind, Ordinal, find_column
from oner_sql.schema.options import Options
from oner_sql.sources.source import Source, Usage
from oner_sql.splitting.constraints import Constraints

_PART = re.compile(r"(hour|weekday|day|month)\((.+)\)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Roles:
    """The roles say what each of the source's columns is used for."""

    # None where columns are binned by their values alone. It may be a `ComputedColumn`.
    target: Column | None
    weight: Column | None
    # The key or the fold column, which only says how rows are assigned to folds.
    fold_columns: list[Column]
    per: Column | None
    features: list[Column]
    # Whether the user named the features, which are then never taken for identifiers.
    features_are_named: bool
    # Columns that would be features, but whose type rules cannot read.
    unsupported: list[Column]


@dataclass(frozen=True)
class Treatment:
    """The treatment says which columns have an order, and which values are counted apart."""

    # The columns that are treated as levels, whatever their kind.
    categorical: frozenset[Column]
    special: Mapping[Column, list[Ordinal]]

    def is_ordered(self, column: Column) -> bool:
        return column.kind.ordered and column not in self.categorical


@dataclass(frozen=True)
class ColumnSetup:
    """A column setup is all that the options say about columns, matched to those of a source."""

    roles: Roles
    treatment: Treatment
    constraints: Constraints


def usage_of(
    options: Options, target: str | None, fold_columns: Sequence[str], labelled: bool
) -> Usage:
    per = [] if options.per is None else [str(options.per)]
    others = [name for name in (target, options.weight) if name is not None]
    used = None
    if options.features is not None:
        sources = (
            match[2] for name in (*options.features, *per) if (match := _PART.fullmatch(name))
        )
        used = (*options.features, *sources, *others, *per, *fold_columns)
    return Usage(
        used=used,
        unused=(*options.exclude, *fold_columns),
        last=labelled and target is None,
        levels=(*options.categorical, *per),
        target=target,
    )


def assign(
    source: Source,
    options: Options,
    target: str | None,
    fold_columns: Sequence[str] = (),
    labelled: bool = True,
    look: bool = True,
) -> ColumnSetup:
    """`look` allows a scan where declared types do not settle a column's kind."""

    def own(name: object, role: str = "column") -> str:
        return find_column(source.columns, str(name), role).name

    def read_for(name: object) -> str:
        """The source's column that a name reads, which may be that of a date part."""
        part = _PART.fullmatch(str(name))
        is_own = any(column.name.casefold() == str(name).casefold() for column in source.columns)
        return own(name if is_own or part is None else part[2])

    weights = [
        own(name, "weight column") for name in [options.weight or source.weight] if name is not None
    ]
    aside = [*weights, *map(own, fold_columns)]
    per = [str(name) for name in [options.per] if name is not None]
    targets = [] if target is None else [own(target, "target column")]
    if labelled and not targets:
        targets = [c.name for c in source.columns if c.name not in (*aside, *map(read_for, per))][
            -1:
        ]
    if set(targets) & {*aside, *map(read_for, per)} or (labelled and not targets):
        raise InputError(
            "the target cannot also be the weight, the key, the fold or per; name another"
        )
    chosen = None if options.features is None else [*map(read_for, options.features)]
    if set(chosen or ()) & set(targets):
        raise InputError(f"{quoted(targets[0])} is the target; take it out of the features")
    excluded = {
        read for name in options.exclude if (read := read_for(name)).casefold() == name.casefold()
    }
    wanted = {c.name for c in source.columns if chosen is None or c.name in chosen}
    wanted -= {*aside, *targets, *excluded}
    needed = {*wanted, *aside, *targets, *map(read_for, per)}
    used = [column for column in source.columns if column.name in needed]
    used = source.engine.settle_kinds(source.scan, used) if look else used
    by_name = {column.name: column for column in used}

    def resolved(names: Iterable[object]) -> dict[object, Column]:
        """Those of the names that are in use."""
        return {
            name: _column_or_part(by_name[read_for(name)], str(name), options.time_zone)
            for name in names
            if read_for(name) in by_name
        }

    named = list(resolved(options.features or ()).values())
    left_out = {*resolved(options.exclude).values(), *resolved(per).values()}
    features = [
        feature
        for column in used
        if column.name in wanted
        for feature in _features_of(column, named, options)
        if feature not in left_out
    ]
    if not features:
        raise InputError(
            "there is no column to learn from"
            + (f" besides the target {quoted(targets[0])}" if targets else "")
            + "; check --features and --exclude, or a file's --delimiter"
        )
    levels = set(resolved([*options.categorical, *per, *source.levels]).values())

    def values(option: str, given: Mapping[str, Any]) -> dict[Column, Any]:
        """An option's values by column. Each must be one that is learned from, or the target."""
        columns = resolved(given)
        for name in given:
            column = columns.get(name)
            if column is None or not (column in features or column.name in (*targets, *per)):
                raise InputError(
                    f"{option} names {quoted(name)}, which is not among the features; "
                    "drop it there, or check --features, --exclude and --date-parts"
                )
        return {column: given[str(name)] for name, column in columns.items()}

    cuts, special = values("cuts", options.cuts), values("special", options.special)
    directions: dict[Column, bool | None] = dict.fromkeys(features if options.monotonic else ())
    if isinstance(options.monotonic, Mapping):
        directions = _directions(values("monotonic", options.monotonic), levels)
    groups = {
        c: each for c, each in cuts.items() if any(isinstance(g, list | tuple | set) for g in each)
    }
    roles = Roles(
        target=by_name[targets[0]] if targets else None,
        weight=by_name[weights[0]] if weights else None,
        fold_columns=[by_name[name] for name in aside[len(weights) :]],
        per=next(iter(resolved(per).values()), None),
        features=[column for column in features if column.kind is not Kind.OTHER],
        features_are_named=chosen is not None,
        unsupported=[column for column in features if column.kind is Kind.OTHER],
    )
    constraints = Constraints(
        cuts={c: _ordinals(c, each, "cuts", levels) for c, each in cuts.items() if c not in groups},
        level_sets={column: _groups(column, each) for column, each in groups.items()},
        monotonic=directions,
    )
    treatment = Treatment(
        categorical=frozenset(levels | set(groups)),
        special={c: _ordinals(c, each, "special", levels) for c, each in special.items()},
    )
    setup = ColumnSetup(roles, treatment, constraints)
    _check(setup)
    return setup


def _column_or_part(column: Column, name: str, time_zone: str) -> Column:
    part = _PART.fullmatch(name)
    if part is None or name.casefold() == column.name.casefold():
        return column
    for each in _parts(column, time_zone):
        if each.part is not None and each.part.unit == part[1].lower():
            return each
    raise InputError(
        f"{quoted(column.name)} is {column.kind}, which has no {part[1].lower()}; "
        "name a part of a column of dates or timestamps"
    )


def _parts(column: Column, time_zone: str) -> list[Column]:
    if not column.kind.temporal:
        return []
    zone = time_zone if column.kind is Kind.TIMESTAMPTZ else "UTC"
    parts = [DatePart(unit, column, zone).column for unit in ("hour", "weekday", "day", "month")]
    return parts[1:] if column.kind is Kind.DATE else parts


def _features_of(column: Column, named: Sequence[Column], options: Options) -> list[Column]:
    parts = _parts(column, options.time_zone)
    if options.features is not None and column not in named:
        return [part for part in parts if part in named]
    if options.date_parts and parts:
        return parts
    return [column, *(part for part in parts if part in named)]


def _directions(given: Mapping[Column, str], levels: set[Column]) -> dict[Column, bool | None]:
    for column in given:
        _ordinals(column, (), "monotonic", levels)
    return {column: direction == "up" for column, direction in given.items()}


def _check(setup: ColumnSetup) -> None:
    roles = setup.roles
    if roles.weight is not None and not roles.weight.kind.numeric:
        raise InputError(
            f"the weight {quoted(roles.weight.name)} is not a number; name a numeric column"
        )
    for column in filter(None, (roles.target, roles.per, *roles.fold_columns)):
        if column.kind is Kind.OTHER:
            raise InputError(f"{quoted(column.name)} has {why_unsupported(column)}")
    if roles.target in setup.constraints.monotonic:
        raise InputError("monotonic is for features, not for the target; name one of those")
    if roles.target in setup.treatment.special or roles.target in setup.constraints.level_sets:
        raise InputError(
            "special values and sets of levels are for features, not for the target; "
            "leave those rows out with --where, or recode them in a query"
        )


def why_unsupported(column: Column) -> str:
    return f"an unsupported type ({column.type_name}); cast it in a query"


def _ordinals(
    column: Column, given: Sequence[Any], option: str, levels: set[Column]
) -> list[Ordinal]:
    if column in levels or not column.kind.ordered:
        sets = ", or give sets of levels, as in [['a', 'b'], ['c']] or a|b,c" * (option == "cuts")
        raise InputError(
            f"{option} needs numbers, dates or times, and {quoted(column.name)} is treated as "
            f"levels; drop the option for it{sets}"
        )
    return sorted({column.kind.to_ordinal(column.parse(value, option)) for value in given})


def _groups(column: Column, given: Sequence[Any]) -> list[list[Ordinal]]:
    groups = [[column.kind.to_ordinal(column.parse(v, "cuts")) for v in as_tuple(g)] for g in given]
    levels = [level for group in groups for level in set(group)]
    if len(set(levels)) < len(levels):
        raise InputError(f"cuts puts a level of {quoted(column.name)} in two sets; keep it in one")
    return groups
