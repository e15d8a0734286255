"""Expressions that assign rows to folds, alike in every engine and in any row order."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from msgspec import Struct, structs
from sqlglot import exp

from oner_sql.schema.columns import Column, Kind, Ordinal
from oner_sql.sql.writer import Expression, Writer, between, case, cast, number, verbatim

# The hash works modulo 2**31 - 1, so that the product of two remainders fits in 64 bits.
# Its other numbers come from common linear congruential generators.
_PRIME = 2_147_483_647
_MULTIPLIERS = (48_271, 39_373, 16_807, 40_692)
_SEED_MULTIPLIER = 1_103_515_245
_SEED_INCREMENT = 12_345
_FINAL_INCREMENT = 1_013_904_223
# The remainder of a negative integer is negative in SQL. Adding this multiple of the prime for
# each integer keeps the sum positive.
_OFFSET_PER_INTEGER = _PRIME * max(_MULTIPLIERS)
# So many integers can be added up before the sum is first reduced modulo the prime.
_INTEGERS_BEFORE_REDUCING = 2

# A holdout has two folds: the rows that are learned from, and then those that are held out.
HOLDOUT_FOLDS = 2
HELD_OUT_FOLD = 1
# A holdout's share is rounded to a whole number of these buckets.
_HOLDOUT_BUCKETS = 10_000
# With so many buckets, one that many equal rows hash to stands out from the rest.
_MIN_FOLD_BUCKETS = 2_000

# A row that stands for many is divided into at most this many pieces that go to folds by chance.
_PIECES_BY_CHANCE = 16
# The rest of its rows are shared out in steps of one part in this many.
_SHARE_STEPS = 2**20

# Floats are scaled to integers of this many bits, which a double holds exactly.
_FLOAT_BITS = 50
# A larger power of two would come close to overflowing a double.
_MAX_SCALE_EXPONENT = 1000


@dataclass(frozen=True)
class FoldScheme(ABC):
    """A fold scheme turns a row's position, or its hash, into the number of a fold."""

    seed: int
    folds: int

    @property
    @abstractmethod
    def buckets(self) -> int:
        """How many buckets hashes are counted in to test a hash. Each lies within one fold."""

    @abstractmethod
    def fold_of_bucket(self, bucket: int) -> int:
        """Return the fold of the rows that hash to a bucket."""

    @abstractmethod
    def fold_of_hash(self, hashed: Expression) -> Expression:
        """Return the fold of a row with this hash."""

    @abstractmethod
    def fold_of_position(self, position: Expression) -> Expression:
        """Return the fold of the row at this position. Any run of positions is divided evenly."""

    @abstractmethod
    def expected_sizes(self, rows: int) -> list[float]:
        """Return how many of so many rows each fold should get."""


@dataclass(frozen=True)
class KFoldScheme(FoldScheme):
    """A k-fold scheme deals the rows out in turn, so that the folds have equal sizes."""

    @property
    def buckets(self) -> int:
        return self.folds * math.ceil(_MIN_FOLD_BUCKETS / self.folds)

    def fold_of_bucket(self, bucket: int) -> int:
        return bucket % self.folds

    def fold_of_hash(self, hashed: Expression) -> Expression:
        return _mod(hashed, self.folds)

    def fold_of_position(self, position: Expression) -> Expression:
        return _mod(position, self.folds)

    def expected_sizes(self, rows: int) -> list[float]:
        return [rows / self.folds] * self.folds


@dataclass(frozen=True)
class HoldoutScheme(FoldScheme):
    """A holdout scheme puts a share of the rows in fold 1, and the rest in fold 0."""

    folds: int = field(default=HOLDOUT_FOLDS, init=False)
    share: float

    @property
    def buckets(self) -> int:
        return _HOLDOUT_BUCKETS

    @property
    def _held_out_buckets(self) -> int:
        return round(self.share * _HOLDOUT_BUCKETS)

    def fold_of_bucket(self, bucket: int) -> int:
        return 1 if bucket < self._held_out_buckets else 0

    def fold_of_hash(self, hashed: Expression) -> Expression:
        is_held_out = self._is_held_out(_mod(hashed, _HOLDOUT_BUCKETS))
        return _one_if(exp.Paren(this=is_held_out))

    def fold_of_position(self, position: Expression) -> Expression:
        # Stepping by the share spaces the held-out rows evenly.
        bucket = _mod(_times(position, number(self._held_out_buckets)), _HOLDOUT_BUCKETS)
        return _one_if(self._is_held_out(bucket))

    def expected_sizes(self, rows: int) -> list[float]:
        return [(1 - self.share) * rows, self.share * rows]

    def _is_held_out(self, bucket: Expression) -> Expression:
        return exp.LT(this=bucket, expression=number(self._held_out_buckets))


class Pieces(Struct, frozen=True):
    """Pieces are the parts of a row with a count, which go to different folds.

    `pieces.sql.j2` says how many rows each gets.
    """

    # A table of literals: each piece's number and, if it is a fold's own, its span of shares.
    table: Expression
    # How many of them come first, and go to folds by chance.
    by_chance: int
    # Shares are in steps of one part in so many. The offset is a hash of the row, below that.
    steps: int
    offset: Expression


class Folding(Struct, frozen=True):
    """A folding is the SQL that gives each row its fold."""

    fold: Expression
    # With an order, `ranked_rows.sql.j2` ranks the rows by it and sorts them again by `shuffled`,
    # which is a hash of the rank. `fold` is then a function of the resulting position.
    order: tuple[Expression, ...] = ()
    shuffled: Expression | None = None
    # Whether rows that tie in the order share a fold. Otherwise folds are stratified by class.
    keyed: bool = False
    # Whether the fold is too slow to work out once per column.
    costly: bool = False
    pieces: Pieces | None = None


def by_row_rank(writer: Writer, scheme: FoldScheme, columns: Sequence[Column]) -> Folding:
    """Return stratified folds that are exactly even, at the cost of two sorts.

    Identical rows are assigned like any others, so they may fall in different folds.
    """
    order = tuple(exp.Ordered(this=writer.value(column), nulls_first=True) for column in columns)
    shuffled = _hash([verbatim("a.oner_rank")], scheme.seed)
    fold = scheme.fold_of_position(verbatim("c.oner_turn"))
    return Folding(fold, order, shuffled, costly=True)


def by_key_rank(writer: Writer, scheme: FoldScheme, key: Sequence[Column]) -> Folding:
    """Return folds that share out the keys evenly, and keep each key's rows together."""
    return structs.replace(by_row_rank(writer, scheme, key), keyed=True)


def by_rank_of_pieces(writer: Writer, scheme: FoldScheme, columns: Sequence[Column]) -> Folding:
    """Return folds that divide each row's count among them, as chance would divide that many rows.

    Even shares would make each fold a copy of the others, and so flatter any rules.
    """
    edges = [0, *(round(edge) for edge in accumulate(scheme.expected_sizes(_SHARE_STEPS)))]
    none = [0] * _PIECES_BY_CHANCE
    by_name = {
        "piece": list(range(_PIECES_BY_CHANCE + scheme.folds)),
        "share_start": none + edges[:-1],
        "share_end": none + edges[1:],
    }
    table = writer.constants({name: [*map(number, each)] for name, each in by_name.items()})
    offset = _mod(_hash([verbatim("w.oner_rank")], scheme.seed + 1), _SHARE_STEPS)
    pieces = Pieces(table, _PIECES_BY_CHANCE, _SHARE_STEPS, offset)
    shuffled = _hash([verbatim("a.oner_rank"), verbatim("a.oner_piece")], scheme.seed)
    return structs.replace(by_row_rank(writer, scheme, columns), shuffled=shuffled, pieces=pieces)


def by_hash(scheme: FoldScheme, integers: Sequence[Expression], *, costly: bool) -> Folding:
    """Return folds that are even in expectation, and keep rows with equal integers together."""
    return Folding(scheme.fold_of_hash(_hash(integers, scheme.seed)), costly=costly)


def by_bucket(scheme: FoldScheme, integers: Sequence[Expression]) -> Folding:
    """Return a fold for each of the scheme's buckets, to show how a hash spreads the rows."""
    return Folding(_mod(_hash(integers, scheme.seed), scheme.buckets))


def by_filter(is_held_out: Expression) -> Folding:
    """Return two folds, with the rows that pass the filter in fold 1."""
    return Folding(_one_if(exp.Paren(this=is_held_out)))


def as_integer(
    writer: Writer, column: Column, ends: tuple[Ordinal, Ordinal] | None
) -> Expression | None:
    """Return an integer that tells a column's values apart, or None if there is no cheap one.

    A missing value becomes 0. A float needs its `ends`: its lowest and highest finite value.
    """
    value = writer.value(column)
    if column.kind is Kind.TEXT:
        if writer.dialect.text_hash is None:
            return None
        return _zero_if_null(writer.fill(writer.dialect.text_hash, x=value))
    if column.kind is Kind.INTEGER:
        # An integer may be too wide for the cast to 64 bits that the hash begins with.
        return _zero_if_null(_mod(value, _PRIME))
    if column.kind.whole:
        return _zero_if_null(value)
    # Engines round long decimals to different doubles.
    if ends is None or column.kind is Kind.DECIMAL:
        return None
    return _scaled_to_integer(writer, value, column.kind, ends)


def _scaled_to_integer(
    writer: Writer, value: Expression, kind: Kind, ends: tuple[Ordinal, Ordinal]
) -> Expression:
    """Return a float times a power of two, rounded down. It is 0 outside the ends."""
    low, high = ends
    _, largest_exponent = math.frexp(max(abs(low), abs(high)))
    scale = 2.0 ** min(_FLOAT_BITS - largest_exponent, _MAX_SCALE_EXPONENT)
    scaled = exp.Floor(this=exp.Mul(this=value, expression=writer.double(scale)))
    in_range = between(value, writer.ordinal_literal(low, kind), writer.ordinal_literal(high, kind))
    return case([(writer.is_missing(value, kind), number(0)), (in_range, scaled)], number(0))


def _hash(integers: Sequence[Expression], seed: int) -> Expression:
    """Return a seeded hash of some integers, which stays inside 64 bits at every step."""
    start = (seed * _SEED_MULTIPLIER + _SEED_INCREMENT) % _PRIME
    total = number(_INTEGERS_BEFORE_REDUCING * _OFFSET_PER_INTEGER + start)
    for position, integer in enumerate(integers):
        # Each integer has a multiplier of its own, so that swapping two changes the hash.
        cycle, index = divmod(position, len(_MULTIPLIERS))
        multiplier = number(_MULTIPLIERS[index] + cycle)
        if position >= _INTEGERS_BEFORE_REDUCING:
            total = _plus(_mod(total, _PRIME), number(_OFFSET_PER_INTEGER))
        total = _plus(total, _times(_mod(cast(integer, "BIGINT"), _PRIME), multiplier))
    linear = _mod(total, _PRIME)
    # A quadratic step breaks up the regular pattern that consecutive integers would make.
    return _mod(_times(linear, _plus(linear, number(_FINAL_INCREMENT))), _PRIME)


def _one_if(test: Expression) -> Expression:
    return case([(test, number(1))], number(0))


def _zero_if_null(node: Expression) -> Expression:
    return exp.Coalesce(this=node, expressions=[number(0)])


def _mod(node: Expression, divisor: int) -> Expression:
    return exp.Paren(this=exp.Mod(this=node, expression=number(divisor)))


def _times(node: Expression, factor: Expression) -> Expression:
    # In some engines a remainder is as narrow as its divisor.
    return exp.Paren(this=exp.Mul(this=cast(node, "BIGINT"), expression=factor))


def _plus(node: Expression, other: Expression) -> Expression:
    return exp.Paren(this=exp.Add(this=node, expression=other))
