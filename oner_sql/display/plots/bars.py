"""Draws one column's bins: their sizes as bars, and their rates or means as points."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from oner_sql.display.charts import BinBar, BinsChart, ClassRows, Trend
from oner_sql.display.plots import canvas
from oner_sql.display.plots.canvas import HIGH, INK, SOFT

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BAR_COLOUR = "#cbd5e1"
_FONT_SIZE = 9
# With more bins, their names are slanted and the points go without their figures.
_FEW_BINS = 10
_NAME_LINES = 5
_SLANTED_NAME_WIDTH = 24
# The room that is left around the points, as shares of their range.
_ROOM_BELOW, _ROOM_ABOVE = 0.1, 0.22
_FIGURE_BOX = {"boxstyle": "round,pad=0.2", "facecolor": "white", "alpha": 0.8, "linewidth": 0}


def draw(chart: BinsChart, ax: "Axes") -> "Axes":
    positions = np.arange(len(chart.bars))
    if isinstance(chart.detail, ClassRows):
        _draw_stacks(chart.detail, ax)
    else:
        ax.bar(positions, [bar.rows for bar in chart.bars], color=_BAR_COLOUR)
    _name_bars(chart.bars, ax)
    ax.set(ylabel="Rows", xlim=(-0.6, len(chart.bars) - 0.4))
    ax.yaxis.set_major_formatter("{x:,.0f}")
    ax.locator_params(axis="y", integer=True)
    ax.spines[["top", "right"]].set_visible(False)
    if isinstance(chart.detail, Trend):
        _draw_trend(chart.detail, chart.bars, ax.twinx())
    ax.set_xlabel(canvas.escaped(chart.feature))
    canvas.set_title(chart.title, ax)
    return ax


def _draw_stacks(classes: ClassRows, ax: "Axes") -> None:
    rows = np.array(classes.by_bin)
    bottoms = rows.cumsum(axis=1) - rows
    for position, colour in enumerate(classes.legend.colours):
        ax.bar(np.arange(len(rows)), rows[:, position], bottom=bottoms[:, position], color=colour)
    canvas.add_legend(classes.legend, ax)


def _name_bars(bars: Sequence[BinBar], ax: "Axes") -> None:
    positions = np.arange(len(bars))
    if len(bars) > _FEW_BINS:
        names = [canvas.short(bar.name, _SLANTED_NAME_WIDTH) for bar in bars]
        ax.set_xticks(
            positions, names, size=_FONT_SIZE, rotation=50, ha="right", rotation_mode="anchor"
        )
        return
    width, _ = canvas.size_in_points(ax)
    letters = int(width / len(bars) / (_FONT_SIZE * canvas.CHARACTER_WIDTH)) - 1
    names = [canvas.wrapped(bar.name, letters, _NAME_LINES) for bar in bars]
    ax.set_xticks(positions, names, size=_FONT_SIZE)


def _draw_trend(trend: Trend, bars: Sequence[BinBar], ax: "Axes") -> None:
    """Draw a point for each bin that has weight, and a line through the intervals."""
    from matplotlib.ticker import PercentFormatter

    if trend.are_shares:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    points = {i: trend.values[i] for i, bar in enumerate(bars) if bar.has_weight}
    line = {i: value for i, value in points.items() if bars[i].is_interval}
    ax.axhline(trend.overall, color=SOFT, linestyle="--", linewidth=0.9)
    ax.plot(list(line), list(line.values()), color=HIGH)
    ax.plot(list(points), list(points.values()), "o", color=HIGH)
    if len(bars) <= _FEW_BINS:
        for position, value in points.items():
            ax.annotate(
                f"{trend.format(value)}\n{bars[position].note}".strip(),
                (position, value),
                (0, 8),
                textcoords="offset points",
                ha="center",
                color=INK,
                size=8,
                bbox=_FIGURE_BOX,
            )
    _set_range(trend, [trend.overall, *points.values()], ax)
    ax.set_ylabel(f"{canvas.escaped(trend.title)}\n(dashed: overall)", color=HIGH)
    ax.spines["top"].set_visible(False)


def _set_range(trend: Trend, values: Sequence[float], ax: "Axes") -> None:
    low = 0 if trend.are_shares else min(values)
    high = max(values)
    span = high - low or abs(high) or 1
    top = high + _ROOM_ABOVE * span
    if not trend.are_shares:
        ax.set_ylim(low - _ROOM_BELOW * span, top)
        return
    ax.set_ylim(0, top)
    # The room for the figures may reach past 100%, which gets no tick.
    ax.set_yticks([tick for tick in ax.get_yticks() if 0 <= tick <= min(top, 1)])
