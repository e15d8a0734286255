"""Draws charts with matplotlib, which is loaded only when something is drawn."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

from oner_sql.display.charts import (
    BinsChart,
    CaptureChart,
    GainsChart,
    MeansChart,
    MosaicChart,
    PointsChart,
    TreeChart,
)
from oner_sql.display.plots import bars, canvas, diagram, gains_curves, mosaic, points
from oner_sql.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Chart: TypeAlias = TreeChart | MosaicChart | BinsChart | PointsChart | GainsChart

# Widths and heights, in inches.
_SIZE = (9.0, 5.5)
_GAINS_SIZE = (7.0, 5.5)
_PANEL_WIDTH, _PANEL_HEIGHT = 7.5, 4.2
_MOST_PANELS = 120
_MOST_PANELS_ACROSS = 4


def on_axes(chart: Chart, ax: "Axes | None") -> "Axes":
    """Draw a chart on the user's axes, or else on a new figure of pyplot's."""
    if ax is None:
        return _draw(chart, canvas.pyplot_figure(_size(chart)).add_subplot())
    if isinstance(chart, TreeChart):
        return diagram.draw(chart, ax, diagram.scale_to_fit(chart, ax))
    return _draw(chart, ax)


def figure(chart: Chart) -> "Figure":
    """Return a figure of one chart, to be saved."""
    drawn = canvas.detached_figure(_size(chart))
    _draw(chart, drawn.add_subplot())
    return drawn


def panels(charts: Sequence[BinsChart]) -> "Figure":
    """Return a figure with a panel for each column's bins, to be saved."""
    if not charts:
        raise InputError("no column was binned, so there is nothing to draw; check --features")
    if len(charts) > _MOST_PANELS:
        raise InputError(
            f"{len(charts):,} columns do not fit in one picture; "
            f"choose up to {_MOST_PANELS} with --features"
        )
    across = min(math.ceil(math.sqrt(len(charts) / 2)), _MOST_PANELS_ACROSS)
    down = math.ceil(len(charts) / across)
    drawn = canvas.detached_figure((_PANEL_WIDTH * across, _PANEL_HEIGHT * down))
    for position, chart in enumerate(charts, 1):
        bars.draw(chart, drawn.add_subplot(down, across, position))
    return drawn


def _size(chart: Chart) -> tuple[float, float]:
    if isinstance(chart, TreeChart):
        return diagram.size(chart)
    if isinstance(chart, PointsChart):
        return points.size(chart)
    return _GAINS_SIZE if isinstance(chart, GainsChart) else _SIZE


def _draw(chart: Chart, ax: "Axes") -> "Axes":
    match chart:
        case TreeChart():
            return diagram.draw(chart, ax)
        case MosaicChart():
            return mosaic.draw(chart, ax)
        case BinsChart():
            return bars.draw(chart, ax)
        case PointsChart():
            return points.draw(chart, ax)
        case CaptureChart():
            return gains_curves.draw_capture(chart, ax)
        case MeansChart():
            return gains_curves.draw_means(chart, ax)
