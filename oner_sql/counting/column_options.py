"""Reads the options that are given by column: `cuts`, `special` and `monotonic`."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from msgspec import Struct

from oner_sql.counting.column_names import UsedColumns
from oner_sql.errors import InputError, quoted
from oner_sql.schema.checks import as_tuple
from oner_sql.schema.columns import Column, Ordinal
from oner_sql.schema.options import Options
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

    def read(self) -> tuple[Constraints, dict[Column, list[Ordinal]]]:
        """Return the constraints on splits, and each column's special values."""
        given_cuts = self._by_column("cuts", self.options.cuts)
        given_special = self._by_column("special", self.options.special)
        monotonic = self._monotonic()

        # `cuts` holds cut points for some columns, and sets of levels for others.
        given_sets = {column: given for column, given in given_cuts.items() if _has_sets(given)}
        cuts = {
            column: self._ordinals("cuts", column, given)
            for column, given in given_cuts.items()
            if column not in given_sets
        }
        level_sets = {column: _level_sets(column, given) for column, given in given_sets.items()}
        special = {
            column: self._ordinals("special", column, given)
            for column, given in given_special.items()
        }
        return Constraints(cuts=cuts, level_sets=level_sets, monotonic=monotonic), special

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
            directions: dict[Column, bool | None] = {}
            for column, direction in self._by_column("monotonic", monotonic).items():
                self._check_is_ordered("monotonic", column)
                directions[column] = direction == "up"
            return directions
        if monotonic:
            return dict.fromkeys(self.features)
        return {}

    def _ordinals(self, option: str, column: Column, given: Sequence[Any]) -> list[Ordinal]:
        """Return an option's distinct values for an ordered column, in ascending order."""
        self._check_is_ordered(option, column)
        return sorted({_ordinal(option, column, value) for value in given})

    def _check_is_ordered(self, option: str, column: Column) -> None:
        if column.kind.ordered and column not in self.categorical:
            return
        advice = "drop the option for it"
        if option == "cuts":
            advice += ", or give sets of levels, as in [['a', 'b'], ['c']] or a|b,c"
        raise InputError(
            f"{option} needs numbers, dates or times, and {quoted(column.name)} is treated as "
            f"levels; {advice}"
        )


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
