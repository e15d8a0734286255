"""The parts of a rule's condition, each true when read alone.

A test may rely on the tests that its split tries before it. A clause relies on nothing.
"""

import re
from collections.abc import Sequence
from functools import cache

from msgspec import Struct

from oner_sql.schema.columns import Column, Kind, Value, spell

# Bare, such a level could be read as two, as another's quoted form, or as one of our own labels.
_UNCLEAR_LEVEL = re.compile(r", |\A['\s]|\s\Z|\A(\((missing|unseen)\))?\Z")
_UNCLEAR_NAME = re.compile(r"""[<>='"]| (and|or|in|is|not) """)


def column_in_words(column: Column) -> str:
    """Return a column as a condition has it. A part of a time says its zone, unless that is UTC."""
    part = column.part
    if part is None or part.time_zone == "UTC":
        return _name_in_words(column.name)
    zone = value_in_words(part.time_zone)
    return f"{part.unit}({_name_in_words(part.of.name)} at time zone {zone})"


@cache
def _name_in_words(name: str) -> str:
    """Return a name, in double quotes if it could be read as part of a condition."""
    return _in_quotes(name, '"') if _UNCLEAR_NAME.search(name) else name


def value_in_words(value: Value) -> str:
    """Return a value as a condition has it: text goes in quotes, as in SQL."""
    return _in_quotes(value, "'") if isinstance(value, str) else spell(value)


def value_as_label(value: Value) -> str:
    """Return a value as a label has it: text goes in quotes only where it needs them."""
    needs_quotes = isinstance(value, str) and _UNCLEAR_LEVEL.search(value)
    return value_in_words(value) if needs_quotes else spell(value)


def _in_quotes(text: str, quote: str) -> str:
    return quote + text.replace(quote, quote * 2) + quote


class Clause(Struct, frozen=True, gc=False):
    """A set of one column's values, which can be put into words."""

    def words(self, name: str) -> str:
        """Return it as a condition on the column of that name."""
        raise NotImplementedError

    def label(self) -> str:
        """Return it without the column's name, as a bin is labelled."""
        raise NotImplementedError


class IsMissing(Clause, frozen=True):
    def words(self, name: str) -> str:
        return f"{name} is missing"

    def label(self) -> str:
        return "(missing)"


class IsUnseen(Clause, frozen=True):
    """A level that training never met, in any rule."""

    def words(self, name: str) -> str:
        return f"{name} is unseen"

    def label(self) -> str:
        return "(unseen)"


class OneOf(Clause, frozen=True):
    values: tuple[Value, ...]

    def words(self, name: str) -> str:
        spelled = ", ".join(map(value_in_words, self.values))
        return f"{name} = {spelled}" if len(self.values) == 1 else f"{name} in ({spelled})"

    def label(self) -> str:
        return ", ".join(map(value_as_label, self.values))


class NoneOf(Clause, frozen=True):
    """Any value but these. A missing one is no value."""

    values: tuple[Value, ...]

    def words(self, name: str) -> str:
        if not self.values:
            return f"{name} has any value"
        spelled = ", ".join(map(value_in_words, self.values))
        return f"{name} <> {spelled}" if len(self.values) == 1 else f"{name} not in ({spelled})"

    def label(self) -> str:
        return f"all except {OneOf(self.values).label()}" if self.values else "all"


class Remainder(Clause, frozen=True):
    """Any value that meets one of the clauses `within`, if there are any, and none of `taken`."""

    within: tuple[Clause, ...]
    taken: tuple[Clause, ...]

    def words(self, name: str) -> str:
        not_taken = f"not ({' or '.join(each.words(name) for each in self.taken)})"
        if not self.within:
            return not_taken
        return f"({' or '.join(each.words(name) for each in self.within)}) and {not_taken}"

    def label(self) -> str:
        return f"all except {', '.join(each.label() for each in self.taken)}"


class Bound(Struct, frozen=True, order=True, gc=False):
    value: Value
    is_included: bool


class Range(Clause, frozen=True):
    """The values between two bounds, less some special ones. None leaves that side open."""

    low: Bound | None = None
    high: Bound | None = None
    excluded: tuple[Value, ...] = ()

    def __contains__(self, value: Value) -> bool:
        point = Bound(value, is_included=True)
        return not (Range(self.low, point).is_empty or Range(point, self.high).is_empty)

    def __and__(self, other: "Range") -> "Range":
        """Return the values that are in both ranges."""
        lows = [bound for bound in (self.low, other.low) if bound is not None]
        highs = [bound for bound in (self.high, other.high) if bound is not None]
        # Of two bounds on one value, the one that leaves it out is the tighter.
        low = max(lows, key=lambda bound: (bound.value, not bound.is_included), default=None)
        high = min(highs, default=None)
        narrowed = Range(low, high)
        excluded = sorted(each for each in {*self.excluded, *other.excluded} if each in narrowed)
        return Range(low, high, tuple(excluded))

    @property
    def is_empty(self) -> bool:
        low, high = self.low, self.high
        if low is None or high is None:
            return False
        is_point = low.value == high.value and low.is_included and high.is_included
        return not (low.value < high.value or is_point)

    def only_value(self, kind: Kind) -> Value:
        """Return the value that it holds, if a column of that kind has just one, and else None."""
        low, high = self.low, self.high
        if kind not in (Kind.INTEGER, Kind.DATE) or low is None or high is None or self.excluded:
            return None
        first, last = kind.to_ordinal(low.value), kind.to_ordinal(high.value)
        if not (isinstance(first, int) and isinstance(last, int)):  # a cut at 7.5 is shown as it is
            return None
        first += 0 if low.is_included else 1
        last -= 0 if high.is_included else 1
        return kind.to_value(first) if first == last else None

    def words(self, name: str) -> str:
        low, high = self.low, self.high
        if low is None and high is None:
            return NoneOf(self.excluded).words(name)
        if low is None or high is None:
            bounds = f"{name} {self._bounds()}"
        else:
            above = "<=" if low.is_included else "<"
            below = "<=" if high.is_included else "<"
            bounds = f"{spell(low.value)} {above} {name} {below} {spell(high.value)}"
        return f"{bounds} and {NoneOf(self.excluded).words(name)}" if self.excluded else bounds

    def label(self) -> str:
        if not self.excluded:
            return self._bounds()
        return f"{self._bounds()} except {OneOf(self.excluded).label()}"

    def _bounds(self) -> str:
        low, high = self.low, self.high
        if low is not None and high is not None:
            opening = "[" if low.is_included else "("
            closing = "]" if high.is_included else ")"
            return f"{opening}{spell(low.value)}, {spell(high.value)}{closing}"
        if low is not None:
            return f"{'>=' if low.is_included else '>'} {spell(low.value)}"
        if high is not None:
            return f"{'<=' if high.is_included else '<'} {spell(high.value)}"
        return "all"


def may_overlap(some: Sequence[Clause], others: Sequence[Clause]) -> bool:
    """Return False only if no value can meet one of some clauses, and one of the others too."""
    return any(
        not (_rules_out(one, other) or _rules_out(other, one)) for one in some for other in others
    )


def _rules_out(one: Clause, other: Clause) -> bool:
    match one, other:
        case IsMissing(), _:
            return not isinstance(other, IsMissing)
        case OneOf(), IsUnseen():
            return True
        case OneOf(), OneOf():
            return set(one.values).isdisjoint(other.values)
        case OneOf(), NoneOf():
            return set(one.values) <= set(other.values)
        case OneOf(), Range():
            return all(value in other.excluded or value not in other for value in one.values)
        case Range(), Range():
            return (one & other).is_empty
    return False
