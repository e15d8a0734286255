"""Every chart, as data. `display.plots` draws these with matplotlib, and the report with HTML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from oner_sql.display.colours import colours
from oner_sql.display.formats import Format, quantity_among


class Mark(NamedTuple):
    """A label on an axis."""

    text: str
    # How far along the axis it stands, from 0 to 1.
    position: float


def position_between(value: float, low: float, high: float) -> float:
    """Return how far a value lies along an axis, from 0 to 1."""
    if not high > low:
        return 0.5
    return min(max((value - low) / (high - low), 0), 1)


@dataclass(frozen=True)
class Legend:
    """The classes that a bar is divided among."""

    title: str
    names: Sequence[str]
    # Each class's weight in all the rows. Where there is no room for all, the heaviest are shown.
    weights: Sequence[float]

    @cached_property
    def colours(self) -> list[str]:
        return colours(len(self.names))


class ValueAxis(Struct, frozen=True):
    """The scale of bars that each show one number, with a line at that of all the rows."""

    title: str
    low: float
    high: float
    overall: float
    overall_text: str

    def position(self, value: float) -> float:
        return position_between(value, self.low, self.high)


class TreeBox(Struct, frozen=True, eq=False):
    """A node of a tree, as it is drawn."""

    condition: str
    # Its share of all the rows, and its size in words.
    share: float
    size: str
    children: Sequence["TreeBox"]
    # The rule's number, its prediction, and how good or how unusual that is.
    number: str
    answer: str
    detail: str
    # Under a `Legend`, the weight of each class. On a `ValueAxis`, the one value.
    bar: Sequence[float]

    @property
    def leaves(self) -> list["TreeBox"]:
        if not self.children:
            return [self]
        return [leaf for child in self.children for leaf in child.leaves]


class TreeChart(Struct, frozen=True):
    """A tree, with a bar beside each leaf."""

    title: str
    root: TreeBox
    scale: Legend | ValueAxis


class MosaicBand(NamedTuple):
    """One rule of a mosaic, or several that are drawn as one."""

    condition: str
    name: str
    weight_by_class: Sequence[float]
    # The position of the class that it predicts, if there is just one.
    predicted: int | None


class MosaicChart(Struct, frozen=True):
    """A band for each rule, as large as its share of the weight, and divided by class."""

    title: str
    feature: str
    bands: Sequence[MosaicBand]
    legend: Legend
    total_weight: float


class Trend(Struct, frozen=True):
    """The rate or the mean in each of some bins."""

    title: str
    values: Sequence[float]
    overall: float
    format: Format
    # Whether the values are shares, whose axis starts at zero and is marked in per cent.
    are_shares: bool


class BinBar(NamedTuple):
    """One bin of a chart, or several that are drawn as one."""

    name: str
    rows: int
    has_weight: bool
    # Only intervals have an order, for a line to follow.
    is_interval: bool
    # What is written under its rate or mean.
    note: str


class ClassRows(NamedTuple):
    """The rows of some bins, by class."""

    legend: Legend
    by_bin: Sequence[Sequence[int]]


class BinsChart(Struct, frozen=True):
    """A bar for the size of each bin, with any trend over the bars or any classes within them."""

    title: str
    feature: str
    bars: Sequence[BinBar]
    detail: Trend | ClassRows | None


class PointsBar(NamedTuple):
    """One line of a scorecard."""

    name: str
    points: float
    # Its points as they are written, and its size and rate or mean in words.
    text: str
    note: str
    rows: int


class PointsColumn(NamedTuple):
    title: str
    bars: Sequence[PointsBar]


class PointsChart(Struct, frozen=True):
    """A bar for each line of a scorecard, column by column, all on one axis from zero."""

    title: str
    axis_title: str
    columns: Sequence[PointsColumn]

    @property
    def most_points(self) -> float:
        return max((bar.points for column in self.columns for bar in column.bars), default=0) or 1


class ProfileChart(Struct, frozen=True):
    """The target along one feature, on an axis that spaces the rows evenly."""

    # For each slice of the feature's values, the weight of each class, or the one weight.
    slices: Sequence[Sequence[float]]
    cuts: Sequence[Mark]
    ticks: Sequence[Mark]
    # For a numeric target, each slice's mean.
    means: Sequence[float]


Points: TypeAlias = Sequence[tuple[float, float]]


class Lines(NamedTuple):
    """A line chart in a square of side 1."""

    # The points of each line, by the name of its style.
    points: Mapping[str, Points]
    ticks: list[Mark]
    hint: str


_GAINS_ORDER = "Rows run from the highest prediction to the lowest."


class TopTenth(NamedTuple):
    """The point of a capture chart for the tenth of the rows with the highest rates."""

    share: float
    captured: float
    label: str


class CaptureChart(Struct, frozen=True):
    """The share of the positive class that the rows with the highest predictions hold."""

    title: str
    # What the horizontal axis is a share of: "rows" or "weight".
    unit: str
    positive: str
    # Each point is a share of the rows, and the share of the positive class that they hold: by the
    # rules, at random and at best. There is no best, and no top tenth, without a positive row.
    by_rules: Points
    at_random: Points
    at_best: Points | None
    top_tenth: TopTenth | None

    def lines(self) -> Lines:
        return Lines(
            {"chance": self.at_random, "observed": self.by_rules},
            [Mark(f"{share:.0%}", share) for share in (0, 0.25, 0.5, 0.75, 1)],
            f"{_GAINS_ORDER} The line is the share of all {self.positive} that they capture; "
            "the dashed one is what a random order would.",
        )


class MeansChart(Struct, frozen=True):
    """The predicted and the observed mean of each rule, from the highest prediction down."""

    title: str
    unit: str
    # The cumulative shares between which each rule lies. They start at zero.
    shares: Sequence[float]
    predicted: Sequence[float]
    observed: Sequence[float]
    overall: float

    def lines(self) -> Lines:
        means = {
            "chance": [self.overall] * len(self.predicted),
            "predicted": self.predicted,
            "observed": self.observed,
        }
        low = min(map(min, means.values()))
        high = max(map(max, means.values()))
        points = {
            style: [
                (share, position_between(mean, low, high))
                for mean, ends in zip(steps, pairwise(self.shares), strict=True)
                for share in ends
            ]
            for style, steps in means.items()
        }
        written = quantity_among((low, high))
        positions = (0, 0.5, 1) if high > low else (0.5,)
        return Lines(
            points,
            [Mark(written(low + (high - low) * at), at) for at in positions],
            f"{_GAINS_ORDER} Blue is their observed mean, orange the predicted one, and dashed "
            "that of all.",
        )


GainsChart: TypeAlias = CaptureChart | MeansChart
