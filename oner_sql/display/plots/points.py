"""Draws a scorecard: a heading for each column, and under it a bar for each line's points."""

from typing import TYPE_CHECKING, Any

from oner_sql.display.charts import PointsChart
from oner_sql.display.plots import canvas
from oner_sql.display.plots.canvas import INK, LINE, LOW, POINTS_PER_INCH, SOFT

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Lengths are in points, at this size of font. Smaller axes scale both down.
_FONT_SIZE = 9
_ROW_HEIGHT = 15
_NAME_LETTERS = 40
_WIDTH_IN_INCHES = 9.5
# The axis runs this far past the longest bar, for the figures at its end.
_ROOM_FOR_FIGURES = 1.6


def size(chart: PointsChart) -> tuple[float, float]:
    """Return the width and height in inches, with room for the title and the axis."""
    return _WIDTH_IN_INCHES, _rows(chart) * _ROW_HEIGHT / POINTS_PER_INCH + 1.3


def _rows(chart: PointsChart) -> int:
    return max(sum(len(column.bars) + 1 for column in chart.columns), 1)


def draw(chart: PointsChart, ax: "Axes") -> "Axes":
    _, height = canvas.size_in_points(ax)
    font_size = min(_FONT_SIZE, height / _rows(chart) * 0.8)
    names: list[str] = []
    headings = []
    for column in chart.columns:
        headings.append(len(names))
        ax.axhline(len(names) - 0.4, color=LINE, linewidth=0.6)
        names.append(canvas.short(column.title, 2 * _NAME_LETTERS))
        for bar in column.bars:
            end = (bar.points, len(names))
            ax.barh(len(names), bar.points, height=0.7, color=LOW)
            placed: dict[str, Any] = {
                "textcoords": "offset points",
                "va": "center",
                "size": font_size,
            }
            figure = ax.annotate(bar.text, end, (4, 0), color=INK, weight="bold", **placed)
            ax.annotate(bar.note, (1, 0.5), (6, 0), xycoords=figure, color=SOFT, **placed)
            names.append(canvas.short(bar.name, _NAME_LETTERS))
    ax.set_yticks(range(len(names)), names, size=font_size)
    for row in headings:
        ax.get_yticklabels()[row].set_fontweight("bold")
    ax.tick_params(axis="y", length=0)
    ax.set(xlim=(0, chart.most_points * _ROOM_FOR_FIGURES), ylim=(_rows(chart) - 0.4, -0.5))
    ax.set_xlabel(canvas.escaped(chart.axis_title))
    ax.spines[["top", "right"]].set_visible(False)
    canvas.set_title(chart.title, ax)
    return ax
