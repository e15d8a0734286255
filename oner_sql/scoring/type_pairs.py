"""Which types a column may have now, given the type that it had in training.

Rules test for a missing value by the kind that is found, and compare as the kind that was learned.
A pair is allowed only where that gives the right answer on every engine.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal, InvalidOperation

from msgspec import Struct, structs

from oner_sql.engines.base import Engine
from oner_sql.errors import InputError, quoted
from oner_sql.schema.columns import Column, Kind, Value
from oner_sql.sources.source import Source
from oner_sql.sql.profiling import count_present
from oner_sql.sql.relations import Scan
from oner_sql.sql.value_checks import is_not_blank, is_not_zero_or_one

# Beyond this, neighbouring integers are the same float.
_EXACT_IN_A_FLOAT = 2**53


class _Found(Struct, frozen=True):
    """A column in its table, and the values that the rules compare it with."""

    column: Column
    engine: Engine
    scan: Scan
    levels: Sequence[Value]

    def count(self, kind: Kind) -> int:
        """Count the values that are not missing when the column is read as this kind."""
        present = count_present(self.engine.writer, replace(self.column, kind=kind))
        return int(self.engine.aggregates(self.scan, [present])[0])


def _always(found: _Found) -> bool:
    return True


def _floats_hold_the_levels(found: _Found) -> bool:
    return all(abs(level) <= _EXACT_IN_A_FLOAT for level in found.levels)


def _levels_spell_integers(found: _Found) -> bool:
    """Return whether an integer column can stand for text levels.

    It can if some level is an integer, and all such levels are written plainly. The integer 7
    matches the level '7', but not '007'. Where all levels are words, integers are codes for them.
    """
    numbers = {}
    for level in found.levels:
        with suppress(InvalidOperation):
            if (value := Decimal(level)).is_finite() and value == value.to_integral_value():
                numbers[level] = value.to_integral_value()
    is_plain = all(
        value.adjusted() < len(level) and level == f"{value or 0:.0f}"
        for level, value in numbers.items()
    )
    return is_plain and (bool(numbers) or not found.levels)


def _integers_are_flags(found: _Found) -> bool:
    """Return whether the engine keeps booleans as integers, and the column has only 0 and 1."""
    if found.engine.has_strict_types and not found.engine.booleans_are_integers:
        return False
    others = found.scan.filtered(is_not_zero_or_one(found.engine.writer, found.column))
    return not structs.replace(found, scan=others).count(Kind.INTEGER)


# (trained, found): when it is allowed. Equal kinds always are, and any other pair is refused:
# a time with a zone against one without, for one, would be read in the session's zone.
_ALLOWED: dict[tuple[Kind, Kind], Callable[[_Found], bool]] = {
    (Kind.INTEGER, Kind.FLOAT): _floats_hold_the_levels,
    (Kind.INTEGER, Kind.DECIMAL): _always,
    (Kind.FLOAT, Kind.INTEGER): _always,
    (Kind.FLOAT, Kind.DECIMAL): _always,
    (Kind.DECIMAL, Kind.INTEGER): _always,
    (Kind.DECIMAL, Kind.FLOAT): _floats_hold_the_levels,
    (Kind.DATE, Kind.TIMESTAMP): _always,  # its day
    (Kind.TIMESTAMP, Kind.DATE): _always,  # its midnight
    (Kind.TEXT, Kind.INTEGER): _levels_spell_integers,
    (Kind.BOOLEAN, Kind.INTEGER): _integers_are_flags,
}


def compatible(
    trained: Column, found: Column, source: Source, may_be_empty: bool, levels: Sequence[Value] = ()
) -> Column:
    """Return the column as the table has it, or raise if the rules cannot read that type.

    `levels` are the values that it is compared with: levels, classes, cuts and special values.
    A column of no values has kind EMPTY if its type would be refused: a frame can only guess it.
    A view outlives today's values, so for one `may_be_empty` is False.
    """
    here = _Found(found, source.engine, source.scan, levels)
    if not source.engine.has_strict_types:
        here = _by_contents(here, trained.kind)
    kind = here.column.kind
    allows = _ALLOWED.get((trained.kind, kind))
    if kind is trained.kind or (allows is not None and allows(here)):
        return replace(found, kind=kind)
    if (may_be_empty or not source.engine.has_strict_types) and not here.count(kind):
        return replace(found, kind=Kind.EMPTY if may_be_empty else trained.kind)
    has = here.column.type_name or kind
    raise InputError(
        f"the model was learned with {quoted(trained.name)} as {trained.kind}, but the source has "
        f"it as {has}; cast it in a query or a view"
    )


def _by_contents(found: _Found, trained: Kind) -> _Found:
    """Return the column with the kind of its values, for an engine that does not enforce types.

    Text counts as the numbers or the times that it spells.
    """
    engine, column, writer = found.engine, found.column, found.engine.writer
    if trained is column.kind is Kind.TEXT:
        return found
    if trained.ordered:  # an imported file has blanks for missing values, and the rules agree
        found = structs.replace(found, scan=found.scan.filtered(is_not_blank(writer, column)))
    undeclared = Column(column.name, Kind.TIME if trained is Kind.TIME else Kind.FLOAT)
    (settled,) = engine.settle_kinds(found.scan, [undeclared])
    if trained is Kind.TEXT and settled.kind.temporal:
        settled = replace(settled, kind=Kind.TEXT)
    if trained.numeric and settled.kind in (Kind.TEXT, Kind.OTHER):
        if found.count(Kind.FLOAT) == found.count(Kind.TEXT):
            settled = Column(column.name, Kind.FLOAT, "text")
        else:
            settled = Column(column.name, Kind.TEXT, "text that is not all numbers")
    return structs.replace(found, column=settled)
