"""The scale of a weight column, and of the evidence that one row gives."""

from msgspec import Struct, structs


class WeightScale(Struct, frozen=True):
    """A weight scale says what one row weighs, so that the weight column's unit does not matter."""

    # The weight that penalties count as one row: the mean of those above zero, without a key.
    unit: float = 1.0
    mean: float = 1.0
    # The weight that is one independent observation. Uneven weights put it above `mean`.
    typical: float = 1.0
    # The least weight above zero if every weight is a whole number, and otherwise None.
    least_whole: float | None = None

    @property
    def rows_per_unit(self) -> float:
        """How many rows the penalties count as one: more, with a key or with weights of zero."""
        return max(self.unit / self.mean, 1.0)

    def in_keys(self, rows_per_observation: float) -> "WeightScale":
        """Return the scale where it takes so many rows to tell as much as one on its own would."""
        return structs.replace(
            self, unit=self.unit * rows_per_observation, typical=self.typical * rows_per_observation
        )

    def for_published_methods(self) -> "WeightScale":
        """Return the scale on which whole weights fill a bucket as in Weka, whatever the keys."""
        return structs.replace(self, unit=self.least_whole or self.mean)
