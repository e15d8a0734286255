"""Expressions that assign rows to folds, alike in every engine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from oner_sql.schema.columns import Column, Kind, Ordinal
from oner_sql.sql.writer import Node, Writer, between, case, cast, number, verbatim

_PRIME = 2_147_483_647
_HOLDOUT_STEPS = 10_000


@dataclass(frozen=True)
class FoldScheme:
    """Turns a whole number into a fold: one of `folds`, or 1 for a `holdout` share and else 0."""

    folds: int
    seed: int
    holdout: float | None = None

    def fold(self, position: Node) -> Node:
        if self.holdout is None:
            return _mod(position, self.folds)
        held = round(self.holdout * _HOLDOUT_STEPS)
        step = _mod(_times(position, held), _HOLDOUT_STEPS)
        return case([(exp.LT(this=step, expression=number(held)), number(1))], number(0))

    @property
    def buckets(self) -> int:
        """Hashed rows are first spread over these, which shows whether they come in lumps."""
        return _HOLDOUT_STEPS if self.holdout else self.folds * math.ceil(2_000 / self.folds)

    def fold_of_bucket(self, bucket: int) -> int:
        if self.holdout is None:
            return bucket % self.folds
        return int(bucket < round(self.holdout * _HOLDOUT_STEPS))

    def shuffle(self, wholes: Sequence[Node]) -> Node:
        """A hash of integers that stays inside 64 bits at every step."""
        mixed = number(2 * _PRIME * 48_271 + (self.seed * 1_103_515_245 + 12_345) % _PRIME)
        for position, whole in enumerate(wholes):
            factor = (48_271, 39_373, 16_807, 40_692)[position % 4] + position // 4
            if position > 1:
                mixed = _plus(_mod(mixed, _PRIME), number(_PRIME * 48_271))
            mixed = _plus(mixed, _times(_mod(cast(whole, "BIGINT"), _PRIME), factor))
        mixed = _mod(mixed, _PRIME)
        return _mod(_times(mixed, _plus(mixed, number(1_013_904_223))), _PRIME)


@dataclass(frozen=True)
class Folding:
    """Each row's fold. With an `order`, rows are first ranked by it, and then dealt in turn."""

    fold: Node
    order: tuple[Node, ...] = ()
    shuffled: Node | None = None
    # Whether rows that tie in the order stay together. Otherwise each class is dealt apart.
    keyed: bool = False
    # Whether the fold is too slow to work out once per column.
    costly: bool = False


def by_rank(writer: Writer, scheme: FoldScheme, columns: Sequence[Column], keyed: bool) -> Folding:
    """Exactly even folds, at the cost of two sorts. Identical rows are dealt like any others."""
    order = tuple(exp.Ordered(this=writer.value(column), nulls_first=True) for column in columns)
    shuffled = scheme.shuffle([verbatim("a.oner_rank")])
    return Folding(scheme.fold(verbatim("c.oner_turn")), order, shuffled, keyed, costly=True)


def by_bucket(scheme: FoldScheme, wholes: Sequence[Node]) -> Folding:
    return Folding(_mod(scheme.shuffle(wholes), scheme.buckets))


def by_hash(scheme: FoldScheme, wholes: Sequence[Node], costly: bool) -> Folding:
    """Each bucket's fold. Folds are even in expectation, and equal rows stay together."""
    if scheme.holdout is None:
        return Folding(_mod(scheme.shuffle(wholes), scheme.folds), costly=costly)
    held = number(round(scheme.holdout * _HOLDOUT_STEPS))
    return by_filter(exp.LT(this=by_bucket(scheme, wholes).fold, expression=held), costly)


def by_filter(is_held: Node, costly: bool = False) -> Folding:
    return Folding(case([(exp.Paren(this=is_held), number(1))], number(0)), costly=costly)


def as_whole(writer: Writer, column: Column, ends: tuple[Ordinal, Ordinal] | None) -> Node | None:
    """An integer that tells a column's values apart, if there is a cheap one. NULL becomes 0."""
    value = writer.value(column)
    if column.kind is Kind.TEXT:
        pattern = writer.dialect.text_hash
        return None if pattern is None else _or_zero(writer.fill(pattern, x=value))
    if column.kind.whole:
        # An integer may be too wide for the cast to 64 bits that the hash begins with.
        return _or_zero(_mod(value, _PRIME) if column.kind is Kind.INTEGER else value)
    # Engines round long decimals to different doubles.
    if ends is None or column.kind is Kind.DECIMAL:
        return None
    largest = max(abs(ends[0]), abs(ends[1]))
    scale = 2.0 ** min(50 - math.frexp(largest)[1], 1000)
    scaled = exp.Floor(this=exp.Mul(this=value, expression=writer.double(scale)))
    low, high = (writer.ordinal_literal(end, column.kind) for end in ends)
    missing = writer.is_missing(value, column.kind)
    return case([(missing, number(0)), (between(value, low, high), scaled)], number(0))


def _or_zero(node: Node) -> Node:
    return exp.Coalesce(this=node, expressions=[number(0)])


def _mod(node: Node, divisor: int) -> Node:
    return exp.Paren(this=exp.Mod(this=node, expression=number(divisor)))


def _times(node: Node, factor: Node | int) -> Node:
    other = number(factor) if isinstance(factor, int) else factor
    # In some engines a remainder is as narrow as its divisor.
    return exp.Paren(this=exp.Mul(this=cast(node, "BIGINT"), expression=other))


def _plus(node: Node, other: Node) -> Node:
    return exp.Paren(this=exp.Add(this=node, expression=other))
