"""Arithmetic that is written once, and runs both on NumPy arrays and as SQL.

A formula uses +, - and * on its operands, and asks an `Arithmetic` for anything else.
`sql.formulas` has the one that writes SQL.
"""

from collections.abc import Callable
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np

from oner_sql.schema.ordinals import Array

# A number, an array with one entry for each segment, or a SQL expression.
Operand: TypeAlias = Any
Function: TypeAlias = Literal["ln", "sqrt", "abs"]


class Arithmetic(Protocol):
    """The operations beyond +, - and *. An unknown operand (NULL or NaN) gives an unknown."""

    def ratio(self, part: Operand, whole: Operand) -> Operand:
        """Return the quotient, which is unknown where `whole` is zero."""

    def when_above(
        self, value: Operand, limit: Operand, then: Operand, otherwise: Operand
    ) -> Operand:
        """Return `then` where the value is above the limit, and elsewhere `otherwise`."""

    def call(self, function: Function, value: Operand) -> Operand:
        """Return a function of the value."""

    def total(self, value: Operand) -> Operand:
        """Return the sum over all segments, beside each of them."""

    def below(self, value: Operand, order: Operand) -> Operand:
        """Return the sum over the segments that come earlier in the order. Ties count half."""


# A function of one value, such as its square or its logarithm.
Formula: TypeAlias = Callable[[Operand, Arithmetic], Operand]


def running_with_half_ties(tied: Array) -> Array:
    """Return for each entry the sum of those before it, and half of itself."""
    return np.asarray(np.cumsum(tied) - tied / 2)


class ArrayArithmetic:
    """`Arithmetic` on NumPy arrays."""

    def ratio(self, part: Operand, whole: Operand) -> Operand:
        return part / np.where(whole != 0, whole, np.nan)

    def when_above(
        self, value: Operand, limit: Operand, then: Operand, otherwise: Operand
    ) -> Operand:
        return np.where(value > limit, then, otherwise)

    def call(self, function: Function, value: Operand) -> Operand:
        return {"ln": np.log, "sqrt": np.sqrt, "abs": np.abs}[function](value)

    def total(self, value: Operand) -> Operand:
        return np.full(len(value), value.sum())

    def below(self, value: Operand, order: Operand) -> Operand:
        _, rank = np.unique(order, return_inverse=True)
        return running_with_half_ties(np.bincount(rank, value))[rank]


ON_ARRAYS = ArrayArithmetic()
