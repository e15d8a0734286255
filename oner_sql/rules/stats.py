"""What a leaf keeps of its training rows. Statistics add, so a split's are those of its leaves."""

from operator import add
from typing import Annotated, Self, TypeAlias

from msgspec import Meta, Struct, field

# The ranges that a saved number must lie in.
Count: TypeAlias = Annotated[int, Meta(ge=0, le=2**53)]
Amount: TypeAlias = Annotated[float, Meta(ge=0, le=1e300)]
Finite: TypeAlias = Annotated[float, Meta(ge=-1e300, le=1e300)]

_DIGITS = 12


def tidy(figure: float) -> float:
    """Return a sum without its last digits, which depend on the order that an engine adds in."""
    if figure.is_integer() and figure < 2**53:
        return figure
    return float(f"{figure:.{_DIGITS}g}")


class ClassCounts(Struct, frozen=True, tag="classes", tag_field="of", omit_defaults=True):
    """The rows of each class."""

    counts: tuple[Count, ...]
    # The weight of each class. It is empty without a weight column.
    weighted: tuple[Amount, ...] = ()

    @property
    def weights(self) -> tuple[float, ...]:
        return self.weighted or self.counts

    @property
    def rows(self) -> int:
        return sum(self.counts)

    @property
    def weight(self) -> float:
        return sum(self.weights)

    def __add__(self, other: Self) -> Self:
        counts = tuple(map(add, self.counts, other.counts))
        if not (self.weighted or other.weighted):
            return type(self)(counts)
        return type(self)(counts, tuple(map(add, self.weights, other.weights)))


class Moments(Struct, frozen=True, tag="moments", tag_field="of"):
    """The size, the mean and the spread of a numeric target."""

    rows: Count
    weight: Amount
    mean: Finite
    # The weighted sum of squared deviations from the mean.
    squares: Amount
    # The weighted sum of absolute deviations from the prediction.
    absolute_error: Amount = field(name="distance")

    def __add__(self, other: Self) -> Self:
        weight = self.weight + other.weight
        gap = other.mean - self.mean
        share = other.weight / weight if weight else 0.0
        return type(self)(
            rows=self.rows + other.rows,
            weight=weight,
            mean=self.mean + gap * share if self.weight else other.mean,
            squares=self.squares + other.squares + gap * gap * self.weight * share,
            absolute_error=self.absolute_error + other.absolute_error,
        )


Stats: TypeAlias = ClassCounts | Moments
