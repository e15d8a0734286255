"""Figures, their files, and users' text on them."""

import textwrap
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from oner_sql.display.charts import Legend
from oner_sql.display.formats import clipped, shortened
from oner_sql.errors import InputError, MissingPackageError, printable, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
INK, SOFT, LINE, WASH = "#1c2430", "#5b6676", "#a9b8c9", "#f4f6f9"
HIGH, LOW = "#d55e00", "#0072b2"
POINTS_PER_INCH = 72
# The mean width of a character, as a share of the font's size.
CHARACTER_WIDTH = 0.6
_LEGEND_CLASSES = 16
_DPI = 130
_MOST_PIXELS = 9_000  # on the longer side
_NARROWEST_LINE = 4


def check_can_save(path: Path) -> None:
    _require_matplotlib()
    if path.suffix.lower() not in FORMATS:
        raise InputError(
            f"cannot draw to {quoted(path.name)}; end the name in {', '.join(FORMATS)}"
        )


def _require_matplotlib() -> None:
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise MissingPackageError("plotting", "'oner-sql[plot]'") from None


def pyplot_figure(size: tuple[float, float]) -> "Figure":
    """Return a new figure that a notebook or `pyplot.show` displays."""
    _require_matplotlib()
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="constrained")


def detached_figure(size: tuple[float, float]) -> "Figure":
    """Return a new figure outside pyplot, which would keep it and might open a window."""
    _require_matplotlib()
    from matplotlib.figure import Figure

    return Figure(figsize=size, layout="constrained")


def size_in_points(ax: "Axes") -> tuple[float, float]:
    """Return the width and height of the axes before layout, which only makes them larger."""
    per_pixel = POINTS_PER_INCH / ax.figure.figure.dpi
    return ax.bbox.width * per_pixel, ax.bbox.height * per_pixel


def save(figure: "Figure", path: Path, mark: str) -> None:
    """Write a figure with our mark in it, by which the next plot knows that it may replace it."""
    dpi = min(_DPI, _MOST_PIXELS / max(figure.get_size_inches()))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        if path.suffix.lower() in (".jpg", ".jpeg"):
            figure.savefig(path, dpi=dpi, pil_kwargs={"comment": mark})
        else:
            figure.savefig(path, dpi=dpi, metadata={"Creator": mark})


def escaped(text: str) -> str:
    """Return text that matplotlib shows as it is, since a $ would start mathematics."""
    return text.replace("$", r"\$")


def short(text: str, width: int = 30) -> str:
    """Return a user's text on one short line."""
    return escaped(clipped(text, width))


def wrapped(text: str, width: int, most_lines: int) -> str:
    """Return a user's text on a few lines. What does not fit is cut from its middle."""
    text = printable(text)
    width = max(width, _NARROWEST_LINE)
    room = width * most_lines
    while len(lines := textwrap.wrap(shortened(text, room), width)) > most_lines:
        room -= 1
    return escaped("\n".join(lines))


def set_title(title: str, ax: "Axes") -> None:
    ax.set_title(escaped(title), loc="left")


def add_legend(legend: Legend, ax: "Axes") -> None:
    """Put the heaviest classes, in their own order, to the right of the axes."""
    from matplotlib.patches import Patch

    palette = legend.colours
    shown = sorted(np.argsort(-np.array(legend.weights), kind="stable")[:_LEGEND_CLASSES])
    title = short(legend.title)
    if len(shown) < len(legend.names):
        title += f"\n({len(shown)} of {len(legend.names)})"
    ax.legend(
        [Patch(color=palette[position]) for position in shown],
        [short(legend.names[position]) for position in shown],
        title=title,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
    )
