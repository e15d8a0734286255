"""Decides what each of a source's columns is used for, from the options."""

from collections.abc import Mapping, Sequence

from msgspec import Struct, structs

from oner_sql.counting import column_names
from oner_sql.counting.column_names import UsedColumns
from oner_sql.counting.column_options import ColumnOptionReader
from oner_sql.errors import InputError, quoted
from oner_sql.schema.columns import Column, Kind, Ordinal, find_column
from oner_sql.schema.options import Options
from oner_sql.sources.source import Source
from oner_sql.sources.usage import LearningUsage
from oner_sql.splitting.constraints import Constraints

_TARGET_HAS_ANOTHER_ROLE = (
    "the target cannot also be the weight, the count, the key, the fold or per; name another"
)


class Roles(Struct, frozen=True):
    """The roles say what each of the source's columns is used for."""

    # None where columns are binned by their values alone. It may be a `ComputedColumn`.
    target: Column | None
    weight: Column | None
    # How many rows each row stands for.
    count: Column | None
    # Rows that share its value are of one entity, such as a customer's orders.
    key: Column | None
    fold_column: Column | None
    # The column whose levels each get rules of their own.
    per: Column | None
    features: list[Column]
    # Whether the user named the features, which are then never taken for identifiers.
    features_are_named: bool
    # Columns that would be features, but whose type rules cannot read.
    unsupported: list[Column]


class Treatment(Struct, frozen=True):
    """The treatment says which columns have an order, and which values are counted apart."""

    # The columns that are treated as levels, whatever their kind.
    categorical: frozenset[Column]
    special: Mapping[Column, list[Ordinal]]

    def is_ordered(self, column: Column) -> bool:
        """Return whether a column is cut into intervals, and not treated as levels."""
        return column.kind.ordered and column not in self.categorical


class ColumnSetup(Struct, frozen=True):
    """A column setup is all that the options say about columns, matched to those of a source."""

    roles: Roles
    treatment: Treatment
    constraints: Constraints


class _RoleNames(Struct, frozen=True):
    """The names, as the source spells them, of the columns that are used for more than a split."""

    target: str | None
    weight: str | None
    count: str | None
    key: str | None
    fold_column: str | None
    # The column that `per` reads. If `per` is only a date part of it, it may be a feature too.
    per_source: str | None

    @property
    def never_features(self) -> set[str]:
        return set(_given(self.target, self.weight, self.count, self.key, self.fold_column))

    @property
    def never_target(self) -> set[str]:
        return set(_given(self.weight, self.count, self.key, self.fold_column, self.per_source))


def usage_of(
    options: Options, target: str | None, fold_column: str | None, needs_target: bool
) -> LearningUsage:
    """Return how the columns will be used, as far as is known before the source is opened.

    `needs_target` says that there must be a target, which is the last column unless one is named.
    """
    per = _per_names(options)
    only_compared = _given(options.key, fold_column)
    used = None
    if options.features is not None:
        used = (
            *options.features,
            *column_names.names_inside_date_parts([*options.features, *per]),
            *_given(target, options.weight, options.count),
            *per,
            *only_compared,
        )
    return LearningUsage(
        used=used,
        unused=(*options.exclude, *only_compared),
        target_is_last=needs_target and target is None,
        categorical=(*options.categorical, *per),
        target=target,
    )


def assign_roles(
    source: Source,
    options: Options,
    target: str | None,
    fold_column: str | None = None,
    needs_target: bool = True,
    may_scan: bool = True,
) -> ColumnSetup:
    """Return what the options say about each of the source's columns, or raise if they conflict.

    With `needs_target`, the last free column is the target unless one is named.
    `may_scan` allows a scan where declared types do not settle a column's kind.
    """
    names = _role_names(source, options, target, fold_column)
    if needs_target and names.target is None:
        names = structs.replace(names, target=_default_target(source, names))
    feature_names = _feature_names(source, options, names)

    used_names = feature_names | names.never_features | names.never_target
    columns = [column for column in source.columns if column.name in used_names]
    if may_scan:
        columns = source.engine.settle_kinds(source.scan, columns)
    used = UsedColumns(source.columns, columns, options.time_zone)

    features = _features(used, feature_names, options)
    if not features:
        raise _no_features(names.target)

    per = _per_names(options)
    categorical = frozenset(used.resolve([*options.categorical, *per, *source.levels]).values())
    other_names = _given(names.target, *per)
    reader = ColumnOptionReader(
        options, used, features, other_names, categorical, source.level_orders
    )
    constraints, special = reader.read()
    treatment = Treatment(
        categorical.union(constraints.level_sets, constraints.level_orders), special
    )

    setup = ColumnSetup(_roles(used, names, features, options), treatment, constraints)
    _check_kinds(setup.roles)
    _check_target_options(setup)
    return setup


def why_unsupported(column: Column) -> str:
    """Return the reason that is given for not using a column of a type that rules cannot read."""
    return f"an unsupported type ({column.type_name}); cast it in a query"


def _given(*names: str | None) -> list[str]:
    return [str(name) for name in names if name is not None]


def _per_names(options: Options) -> list[str]:
    """Return the name that `per` gives, in a list that is empty if it gives none."""
    return [] if options.per is None else [str(options.per)]


def _role_names(
    source: Source, options: Options, target: str | None, fold_column: str | None
) -> _RoleNames:
    """Return the columns that the user, or the source itself, has named for a role."""

    def spelled(name: str | None, role: str = "column") -> str | None:
        return None if name is None else find_column(source.columns, str(name), role).name

    per_source = None
    if options.per is not None:
        per_source = column_names.source_name(source.columns, str(options.per))
    names = _RoleNames(
        target=spelled(target, "target column"),
        weight=spelled(options.weight or source.weight, "weight column"),
        count=spelled(options.count, "count column"),
        key=spelled(options.key),
        fold_column=spelled(fold_column),
        per_source=per_source,
    )
    if names.count is not None and names.count == names.weight:
        raise InputError(
            f"{quoted(names.count)} cannot be both the count and the weight; give it as the count "
            "if it counts rows, and otherwise as the weight"
        )
    if names.target in names.never_target:
        raise InputError(_TARGET_HAS_ANOTHER_ROLE)
    return names


def _default_target(source: Source, names: _RoleNames) -> str:
    """Return the name of the last column that has no other role."""
    taken = names.never_target
    for column in reversed(source.columns):
        if column.name not in taken:
            return column.name
    raise InputError(_TARGET_HAS_ANOTHER_ROLE)


def _feature_names(source: Source, options: Options, names: _RoleNames) -> set[str]:
    """Return the names of the source's columns that are features, or whose date parts are."""
    if options.features is None:
        chosen = {column.name for column in source.columns}
    else:
        chosen = {column_names.source_name(source.columns, str(name)) for name in options.features}
        if names.target in chosen:
            raise InputError(f"{quoted(names.target)} is the target; take it out of the features")
    for name in options.exclude:
        column_name = column_names.source_name(source.columns, str(name))
        # Excluding a date part leaves its column, and the other parts, in use.
        if column_name.casefold() == name.casefold():
            chosen.discard(column_name)
    return chosen - names.never_features


def _features(used: UsedColumns, feature_names: set[str], options: Options) -> list[Column]:
    """Return the columns and date parts to learn from, in the source's order."""
    named = []
    if options.features is not None:
        named = list(used.resolve(options.features).values())
    left_out = set(used.resolve([*options.exclude, *_per_names(options)]).values())
    features = []
    for column in used.columns:
        if column.name not in feature_names:
            continue
        for feature in _features_of(column, named, options):
            if feature not in left_out:
                features.append(feature)
    return features


def _features_of(column: Column, named: Sequence[Column], options: Options) -> list[Column]:
    """Return the features that one column gives: itself, some of its date parts, or both."""
    parts = column_names.date_parts(column, options.time_zone)
    named_parts = [part for part in parts if part in named]
    if options.features is not None and column not in named:
        return named_parts
    if options.date_parts and parts:
        return parts
    return [column, *named_parts]


def _no_features(target: str | None) -> InputError:
    problem = "there is no column to learn from"
    if target is not None:
        problem += f" besides the target {quoted(target)}"
    return InputError(f"{problem}; check --features and --exclude, or a file's --delimiter")


def _roles(
    used: UsedColumns, names: _RoleNames, features: Sequence[Column], options: Options
) -> Roles:
    per = None
    if options.per is not None:
        (per,) = used.resolve(_per_names(options)).values()

    def column_named(name: str | None) -> Column | None:
        return None if name is None else used.by_name[name]

    return Roles(
        target=column_named(names.target),
        weight=column_named(names.weight),
        count=column_named(names.count),
        key=column_named(names.key),
        fold_column=column_named(names.fold_column),
        per=per,
        features=[column for column in features if column.kind is not Kind.OTHER],
        features_are_named=options.features is not None,
        unsupported=[column for column in features if column.kind is Kind.OTHER],
    )


def _check_kinds(roles: Roles) -> None:
    """Raise an error if a column's kind does not suit its role."""
    for role, column in (("weight", roles.weight), ("count", roles.count)):
        if column is not None and not column.kind.numeric:
            raise InputError(
                f"the {role} {quoted(column.name)} is not a number; name a numeric column"
            )
    for column in (roles.target, roles.per, roles.key, roles.fold_column):
        if column is not None and column.kind is Kind.OTHER:
            raise InputError(f"{quoted(column.name)} has {why_unsupported(column)}")


def _check_target_options(setup: ColumnSetup) -> None:
    """Raise an error if the target has an option that is only for features."""
    target = setup.roles.target
    if target in setup.constraints.monotonic:
        raise InputError("monotonic is for features, not for the target; name one of those")
    if target in setup.treatment.special or target in setup.constraints.level_sets:
        raise InputError(
            "special values and sets of levels are for features, not for the target; "
            "leave those rows out with --where, or recode them in a query"
        )
