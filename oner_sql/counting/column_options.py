"""Reads the options that are given by column: `cuts`, `special`, `monotonic` and `ordered`."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from msgspec import Struct

from oner_sql.counting.column_names import UsedColumns
from oner_sql.errors import InputError, quoted
from oner_sql.schema.checks import as_tuple
from oner_sql.schema.columns import Column, Ordinal
from oner_sql.schema.options import EVERY_NUMBER, Options
from oner_sql.splitting.constraints import Constraints


class ColumnOptionReader(Struct, frozen=True):
    """Matches the options to columns, and parses each value as its column's kind."""

    options: Options
    used: UsedColumns
    features: Sequence[Column]
    # The names that an option may give besides the features: those of the target and of `per`.
    other_names: Collection[str]
    # The columns that are declared to be levels, whatever their kind.
    categorical: Collection[Column]
    # The orders that the source itself gives its levels, by the column's name.
    declared_orders: Mapping[str, Sequence[Any]]

    def read(self) -> tuple[Constraints, dict[Column, list[Ordinal]]]:
        """Return the constraints on splits, and each column's special values."""
        given_cuts = self._by_column("cuts", self.options.cuts)
        level_orders = self._level_orders()

        # `cuts` holds cut points for some columns, and sets of levels for others.
        given_sets = {column: given for column, given in given_cuts.items() if _has_sets(given)}
        cuts = {
            column: self._ordinals("cuts", column, given)
            for column, given in given_cuts.items()
            if column not in given_sets
        }
        level_sets = {column: _level_sets(column, given) for column, given in given_sets.items()}
        # An order of a number's values makes them levels, as sets of them do.
        levels = {*self.categorical, *level_sets, *level_orders}
        constraints = Constraints(
            cuts, level_sets, self._monotonic(), level_orders, self._unordered
        )
        return constraints, self._special(levels)

    @property
    def _unordered(self) -> set[Column]:
        return set(self.used.resolve(self.options.categorical).values())

    def _level_orders(self) -> dict[Column, list[Ordinal] | None]:
        """Return the orders that the user gave, and any others that the source declares."""
        unordered = self._unordered
        orders: dict[Column, list[Ordinal] | None] = {}
        for column in self.features:
            if column.name in self.declared_orders and column not in unordered:
                orders[column] = _declared_levels(column, self.declared_orders[column.name])
        for column, given in self._by_column("ordered", self.options.ordered).items():
            if column not in self.features:
                raise InputError(f"ordered is for features, and {quoted(column.name)} is none")
            if given is not None:
                orders[column] = levels = [_ordinal("ordered", column, each) for each in given]
                if len(set(levels)) < len(levels):
                    raise InputError(f"ordered lists a level of {quoted(column.name)} twice")
            elif column in self.categorical or not column.kind.ordered:
                orders.setdefault(column, None)
        return orders

    def _special(self, levels: Collection[Column]) -> dict[Column, list[Ordinal]]:
        """Return each column's special values: its own, and any that are for every number."""
        given = dict(self.options.special)
        is_a_name = EVERY_NUMBER in self.used.by_name
        for_all = () if is_a_name else given.pop(EVERY_NUMBER, ())
        by_column = self._by_column("special", given)
        for column in by_column:
            _check_is_ordered("special", column, levels)
        numbers = [c for c in self.features if c.kind.numeric and not c.part and c not in levels]
        if for_all and not numbers:
            raise InputError(
                f"special has values for {EVERY_NUMBER}, but no feature is a number; drop it"
            )
        for column in numbers if for_all else ():
            by_column[column] = (*by_column.get(column, ()), *for_all)
        return {column: self._ordinals("special", column, own) for column, own in by_column.items()}

    def _by_column(self, option: str, given: Mapping[str, Any]) -> dict[Column, Any]:
        """Return an option's values by column, after checking that it may name each column."""
        columns = self.used.resolve(given)
        for name in given:
            column = columns.get(name)
            if column is None or not (column in self.features or column.name in self.other_names):
                raise InputError(
                    f"{option} names {quoted(name)}, which is not among the features; "
                    "drop it there, or check --features, --exclude and --date-parts"
                )
        return {column: given[str(name)] for name, column in columns.items()}

    def _monotonic(self) -> dict[Column, bool | None]:
        """Return whether each monotonic column must rise. None lets it either rise or fall."""
        monotonic = self.options.monotonic
        if isinstance(monotonic, Mapping):
            by_column = self._by_column("monotonic", monotonic)
            return {column: direction == "up" for column, direction in by_column.items()}
        if monotonic:
            return dict.fromkeys(self.features)
        return {}

    def _ordinals(self, option: str, column: Column, given: Sequence[Any]) -> list[Ordinal]:
        """Return an option's distinct values for an ordered column, in ascending order."""
        _check_is_ordered(option, column, self.categorical)
        return sorted({_ordinal(option, column, value) for value in given})


def _check_is_ordered(option: str, column: Column, levels: Collection[Column]) -> None:
    if column.kind.ordered and column not in levels:
        return
    advice = "drop the option for it"
    if option == "cuts":
        advice += ", or give sets of levels, as in [['a', 'b'], ['c']] or a|b,c"
    raise InputError(
        f"{option} needs numbers, dates or times, and {quoted(column.name)} is treated as "
        f"levels; {advice}"
    )


def _declared_levels(column: Column, categories: Sequence[Any]) -> list[Ordinal]:
    """Return a frame's ordered categories, less any that no level can be, such as an infinity."""
    levels = []
    for category in categories:
        with suppress(InputError):
            levels.append(_ordinal("ordered", column, category))
    return list(dict.fromkeys(levels))


def _ordinal(option: str, column: Column, value: object) -> Ordinal:
    return column.kind.to_ordinal(column.parse(value, option))


def _has_sets(given: Sequence[Any]) -> bool:
    return any(isinstance(member, list | tuple | set) for member in given)


def _level_sets(column: Column, given: Sequence[Any]) -> list[list[Ordinal]]:
    """Return the sets of levels that `cuts` gives for a column. A bare level is a set of one."""
    level_sets = []
    levels: list[Ordinal] = []
    for member in given:
        level_set = [_ordinal("cuts", column, value) for value in as_tuple(member)]
        level_sets.append(level_set)
        levels.extend(set(level_set))
    if len(set(levels)) < len(levels):
        raise InputError(f"cuts puts a level of {quoted(column.name)} in two sets; keep it in one")
    return level_sets
