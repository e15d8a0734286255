"""The scale of a weight column."""

from msgspec import Struct


class WeightScale(Struct, frozen=True):
    """A weight scale says what one row weighs, so that the weight column's unit does not matter."""

    # The weight that counts as one row: the least if weights are whole, and otherwise the mean.
    unit: float = 1.0
    mean: float = 1.0
    # The mean weight when each row counts by its weight. Uneven weights put it above `mean`.
    typical: float = 1.0
    # Whether every weight is a whole number, as counts of rows are.
    whole: bool = True
