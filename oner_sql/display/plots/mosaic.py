"""Draws the classes under each rule of one split."""

from typing import TYPE_CHECKING

import numpy as np

from oner_sql.display.charts import MosaicChart
from oner_sql.display.plots import canvas
from oner_sql.schema.ordinals import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# All lengths are shares of the axes.
_GAP = 0.006
_CHARACTER_WIDTH = 0.0125
_SLANTED_NAME_WIDTH = 0.04
# A smaller tile has no room for its figure.
_LEAST_WIDTH, _LEAST_HEIGHT = 0.07, 0.06
_FIGURE_BOX = {"boxstyle": "round", "facecolor": "white", "alpha": 0.85, "linewidth": 0}


def draw(chart: MosaicChart, ax: "Axes") -> "Axes":
    """Draw a column for each band, and write on the tile of the class that it predicts."""
    weights = np.array([band.weight_by_class for band in chart.bands])
    widths = weights.sum(axis=1) / weights.sum() * (1 - _GAP * (len(chart.bands) - 1))
    lefts = np.cumsum(widths + _GAP) - widths - _GAP
    centres = lefts + widths / 2
    heights = weights / weights.sum(axis=1, keepdims=True)
    bottoms = 1 - np.cumsum(heights, axis=1)
    for i, colour in enumerate(chart.legend.colours):
        ax.bar(lefts, heights[:, i], widths, bottoms[:, i], align="edge", color=colour)
    for i, band in enumerate(chart.bands):
        if band.predicted is None:
            continue
        height = heights[i, band.predicted]
        if widths[i] > _LEAST_WIDTH and height > _LEAST_HEIGHT:
            middle = (centres[i], bottoms[i, band.predicted] + height / 2)
            ax.text(*middle, f"{height:.0%}", ha="center", va="center", size=9, bbox=_FIGURE_BOX)
    _name_columns(ax, [canvas.short(band.name) for band in chart.bands], centres, widths)
    ax.set_xlabel(canvas.escaped(chart.feature))
    canvas.set_title(chart.title, ax)
    ax.set(xlim=(0, 1), ylim=(0, 1), ylabel="Share of the rule's rows")
    ax.set_yticks(np.linspace(0, 1, 5), ["0%", "25%", "50%", "75%", "100%"])
    ax.spines[:].set_visible(False)
    canvas.add_legend(chart.legend, ax)
    return ax


def _name_columns(ax: "Axes", names: list[str], centres: Array, widths: Array) -> None:
    needed = np.array([len(name) * _CHARACTER_WIDTH for name in names])
    if (needed <= widths).all():
        ax.set_xticks(centres, names)
        return
    # Slanted names are pushed apart until none overlap, and joined to their columns by lines.
    offsets = min(_SLANTED_NAME_WIDTH, 1 / len(names)) * np.arange(len(names))
    ticks = np.minimum(np.maximum.accumulate(centres - offsets), 1 - offsets[-1]) + offsets
    ax.set_xticks(ticks, names, rotation=50, ha="right", rotation_mode="anchor")
    ax.tick_params(axis="x", length=0, pad=14)
    for centre, tick in zip(centres, ticks, strict=True):
        ax.plot(
            [centre, tick], [0, -0.04], color="#555555", linewidth=0.7, clip_on=False, scaley=False
        )
