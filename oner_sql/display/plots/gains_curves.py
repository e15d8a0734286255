"""Draws what is gained by taking the rows with the highest predictions first."""

from typing import TYPE_CHECKING, Any

from oner_sql.display.charts import CaptureChart, GainsChart, MeansChart, Points
from oner_sql.display.formats import quantity
from oner_sql.display.plots import canvas
from oner_sql.display.plots.canvas import HIGH, LINE, LOW, SOFT

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_MARKERS = 30


def draw_capture(chart: CaptureChart, ax: "Axes") -> "Axes":
    from matplotlib.ticker import PercentFormatter

    steps = len(chart.by_rules) - 1
    marker = "o" if steps <= _MOST_MARKERS else None
    _line(ax, chart.by_rules, color=LOW, marker=marker, label="The rules", clip_on=False, zorder=3)
    _line(ax, chart.at_random, color=SOFT, linestyle="--", linewidth=0.9, label="At random")
    if chart.at_best is not None:
        _line(ax, chart.at_best, color=LINE, linestyle=":", label="At best")
    if chart.top_tenth is not None:
        share, captured, meaning = chart.top_tenth
        ax.plot(share, captured, "D", color=HIGH, zorder=4, label=meaning)
    ax.set(ylim=(0, 1.02), ylabel=f"Share of all {canvas.short(chart.positive)} captured")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="lower right", frameon=False)
    return _finished(chart, ax)


def _line(ax: "Axes", points: Points, **style: Any) -> None:
    ax.plot(*zip(*points, strict=True), **style)


def draw_means(chart: MeansChart, ax: "Axes") -> "Axes":
    overall = chart.overall
    ax.stairs(
        chart.observed, chart.shares, baseline=overall, fill=True, color=LINE, label="Observed"
    )
    ax.stairs(
        chart.predicted, chart.shares, baseline=None, color=HIGH, linewidth=1.6, label="Predicted"
    )
    ax.axhline(overall, color=SOFT, linestyle="--", lw=0.9, label=f"Overall: {quantity(overall)}")
    ax.use_sticky_edges = False
    ax.set_ylabel("Mean")
    ax.legend(loc="upper right", frameon=False)
    return _finished(chart, ax)


def _finished(chart: GainsChart, ax: "Axes") -> "Axes":
    from matplotlib.ticker import PercentFormatter

    canvas.set_title(chart.title, ax)
    ax.set(xlim=(0, 1), xlabel=f"Share of the {chart.unit}, from the highest prediction down")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.spines[["top", "right"]].set_visible(False)
    return ax
