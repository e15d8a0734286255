"""What a branch can ask of a value. Each kind of test gives its predicates and its clauses."""

from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from typing import ClassVar, Literal, NamedTuple, Self, TypeAlias

from msgspec import Struct

from oner_sql.rules.clauses import (
    Bound,
    Clause,
    IsMissing,
    IsUnseen,
    NoneOf,
    OneOf,
    Range,
    Remainder,
)
from oner_sql.schema.columns import Value

Closed: TypeAlias = Literal["right", "left"]
ValueMap: TypeAlias = Callable[[Value], Value]

_EVERYTHING = Range()


class Precedence(IntEnum):
    """The order in which a split tries its tests. Each may rely on the earlier having failed."""

    MISSING = 0
    # Only for `Levels`, as these are merged into IN lists.
    LISTED = 1
    ORDINARY = 2
    # For a branch with several tests.
    JOINT = 3
    # Only for `Interval`, as these are searched in ascending order.
    INTERVAL = 4
    LAST = 5


class SplitContext(NamedTuple):
    """What else is known of a column's values at a split, which a test takes for granted."""

    # The clauses that the column met on the way here. Empty if this is its first split.
    outer: tuple[Clause, ...]
    # The levels or special values that the split tests for.
    listed: tuple[Value, ...]
    # The ordered values that can reach the split, less the special ones.
    reachable: Range
    # Those of them that no branch takes for being outside the range of training.
    trained: Range
    is_root: bool
    # For `Otherwise`: the clauses of the split's other tests on values that are present.
    taken: tuple[Clause, ...] = ()


class Predicate(NamedTuple):
    """A comparison of a column with a value."""

    # One of <, <=, >, >=, "in" (with a tuple of values) and "missing" (with none).
    operator: str
    value: Value = None


IS_MISSING = Predicate("missing")
# A value passes if it meets every predicate of any one inner list.
Alternatives: TypeAlias = list[list[Predicate]]


class Test:
    """A question about one column's value. Each kind is a `SavedTest`, and is listed in `TESTS`."""

    __slots__ = ()

    precedence: ClassVar[Precedence] = Precedence.ORDINARY

    @classmethod
    def for_levels(cls, levels: tuple[Value, ...], others: Iterable[Value]) -> Self | None:
        """Return a test of this kind that passes these levels and none of the others, if any."""
        return None

    def predicates(self) -> Alternatives:
        """Return what a value must meet to pass. A test that takes whatever is left has none."""
        raise NotImplementedError

    def predicates_in_order(self) -> Alternatives:
        """Return what a value must meet if it has failed every test that is tried before this."""
        return self.predicates()

    def clauses(self, context: SplitContext) -> list[Clause]:
        """Return exactly the values that pass it there, as clauses of which they meet one."""
        raise NotImplementedError

    def converted(self, convert: ValueMap) -> Self:
        """Return the same test with each of the column's values in it converted."""
        return self

    def compared_values(self) -> list[Value]:
        """Return the values that the column is compared with."""
        values = []
        for alternative in self.predicates():
            for predicate in alternative:
                if predicate.operator == "in":
                    values.extend(predicate.value)
                elif predicate != IS_MISSING:
                    values.append(predicate.value)
        return values


class SavedTest(Test, Struct, frozen=True, tag=str.lower, tag_field="test", omit_defaults=True):
    """A test that is saved as its class's name, in lower case, and its fields."""


class Missing(SavedTest, frozen=True):
    """Passes NULL and NaN."""

    precedence = Precedence.MISSING

    def predicates(self) -> Alternatives:
        return [[IS_MISSING]]

    def clauses(self, context: SplitContext) -> list[Clause]:
        return [IsMissing()]


class Levels(SavedTest, frozen=True):
    """Passes some levels, or a special value of an ordered column."""

    values: tuple[Value, ...]
    precedence = Precedence.LISTED

    @classmethod
    def for_levels(cls, levels: tuple[Value, ...], others: Iterable[Value]) -> Self:
        return cls(levels)

    def predicates(self) -> Alternatives:
        return [[Predicate("in", self.values)]]

    def clauses(self, context: SplitContext) -> list[Clause]:
        return [OneOf(self.values)]

    def converted(self, convert: ValueMap) -> Self:
        return type(self)(tuple(map(convert, self.values)))


class Outside(SavedTest, frozen=True):
    """Passes the values beyond the range of training. None leaves that side open."""

    low: Value = None
    high: Value = None

    @property
    def inside(self) -> Range:
        return Range(_bound(self.low, is_included=True), _bound(self.high, is_included=True))

    def predicates(self) -> Alternatives:
        sides = (Predicate("<", self.low), Predicate(">", self.high))
        return [[side] for side in sides if side.value is not None]

    def clauses(self, context: SplitContext) -> list[Clause]:
        below = Range(high=_bound(self.low, is_included=False))
        above = Range(low=_bound(self.high, is_included=False))
        sides = [side & context.reachable for side in (below, above) if side != _EVERYTHING]
        # Where no value can reach it, the rule still needs a condition, which then finds no rows.
        return [side for side in sides if not side.is_empty] or [sides[0]]

    def converted(self, convert: ValueMap) -> Self:
        return type(self)(convert(self.low), convert(self.high))


class Interval(SavedTest, frozen=True):
    """Passes (low, high], or [low, high) if closed on the left. None leaves that side open."""

    low: Value = None
    high: Value = None
    closed: Closed = "right"
    precedence = Precedence.INTERVAL

    @property
    def range(self) -> Range:
        is_left = self.closed == "left"
        return Range(_bound(self.low, is_left), _bound(self.high, not is_left))

    def predicates(self) -> Alternatives:
        return _all_bounded(self._above_low, self._below_high)

    def predicates_in_order(self) -> Alternatives:
        return _all_bounded(self._below_high)

    @property
    def _above_low(self) -> Predicate:
        return Predicate(">" if self.closed == "right" else ">=", self.low)

    @property
    def _below_high(self) -> Predicate:
        return Predicate("<=" if self.closed == "right" else "<", self.high)

    def clauses(self, context: SplitContext) -> list[Clause]:
        if context.trained == _EVERYTHING:
            return [self.range]
        return [self.range & context.trained]

    def converted(self, convert: ValueMap) -> Self:
        return type(self)(convert(self.low), convert(self.high), self.closed)


class Otherwise(SavedTest, frozen=True):
    """Passes a level that no other branch has."""

    precedence = Precedence.LAST

    def predicates(self) -> Alternatives:
        return []

    def clauses(self, context: SplitContext) -> list[Clause]:
        if context.is_root:
            return [IsUnseen()]
        # Below the root, training may have met the level under another rule.
        within = tuple(each for each in context.outer if each != IsMissing())
        if not all(isinstance(each, OneOf) for each in (*within, *context.taken)):
            return [Remainder(within, context.taken)]
        arriving = [v for each in within if isinstance(each, OneOf) for v in each.values]
        if not arriving:
            return [NoneOf(context.listed)]
        listed = set(context.listed)
        return [OneOf(tuple(value for value in arriving if value not in listed))]


# Every kind that a saved model may hold. A kind that is added later has the first say in
# `tests_for_level_sets`.
TESTS: list[type[SavedTest]] = [Missing, Outside, Interval, Otherwise, Levels]


def tests_for_level_sets(sets: Sequence[tuple[Value, ...]]) -> list[Test]:
    """Return a test for each set of levels, of the last kind in `TESTS` that can say it."""
    return [_test_for_set(position, sets) for position in range(len(sets))]


def _test_for_set(position: int, sets: Sequence[tuple[Value, ...]]) -> Test:
    for kind in reversed(TESTS):
        others = (level for i, each in enumerate(sets) if i != position for level in each)
        test = kind.for_levels(sets[position], others)
        if test is not None:
            return test
    raise AssertionError("Levels can say any set")


def intervals(cuts: Sequence[Value], closed: Closed = "right") -> list[Interval]:
    """Return the intervals that some ascending cuts divide all values into."""
    return [Interval(*ends, closed) for ends in zip([None, *cuts], [*cuts, None], strict=True)]


def _bound(value: Value, is_included: bool) -> Bound | None:
    return None if value is None else Bound(value, is_included)


def _all_bounded(*sides: Predicate) -> Alternatives:
    """Return one alternative that needs each side that is not open, or none if all are."""
    bounded = [side for side in sides if side.value is not None]
    return [bounded] if bounded else []
