"""Figures, their files, and users' text on them."""

import textwrap
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from oner_sql.display.blocks import label, measured, percent, plural, shortened
from oner_sql.display.colours import colours
from oner_sql.errors import InputError, MissingPackageError, printable, quoted
from oner_sql.metrics import claims, drift
from oner_sql.rules.tree import Tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
INK, SOFT, LINE, WASH = "#1c2430", "#5b6676", "#a9b8c9", "#f4f6f9"
HIGH, LOW = "#d55e00", "#0072b2"
# The mean width of a character, as a share of the font's size.
CHARACTER = 0.6
_LEGEND_CLASSES = 16
_DPI = 130
_LONGEST_SIDE = 9_000  # pixels


def check_can_save(path: Path) -> None:
    _require_matplotlib()
    if path.suffix.lower() not in FORMATS:
        raise InputError(
            f"cannot draw to {quoted(path.name)}; end the name in {', '.join(FORMATS)}"
        )


def check_panels(panels: int, most: int) -> None:
    if not panels:
        raise InputError("no column was binned, so there is nothing to draw; check --features")
    if panels > most:
        raise InputError(
            f"{panels:,} columns do not fit in one picture; choose up to {most} with --features"
        )


def _require_matplotlib() -> None:
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise MissingPackageError("plotting", "'oner-sql[plot]'") from None


def new_figure(size: tuple[float, float], in_pyplot: bool) -> "Figure":
    """One that is only saved stays out of pyplot, which would keep it and might open a window."""
    _require_matplotlib()
    if in_pyplot:
        from matplotlib import pyplot

        return pyplot.figure(figsize=size, layout="constrained")
    from matplotlib.figure import Figure

    return Figure(figsize=size, layout="constrained")


def new_axes(size: tuple[float, float], in_pyplot: bool) -> "Axes":
    return new_figure(size, in_pyplot).add_subplot()


def figure_of(ax: "Axes") -> "Figure":
    figure: Figure = ax.figure.figure
    return figure


def points(ax: "Axes") -> tuple[float, float]:
    """The width and height of the axes before layout, which only makes them larger."""
    per_pixel = 72 / figure_of(ax).dpi
    return ax.bbox.width * per_pixel, ax.bbox.height * per_pixel


def save(figure: "Figure", path: Path, mark: str) -> None:
    dpi = min(_DPI, _LONGEST_SIDE / max(figure.get_size_inches()))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        # The mark lets the next plot know that it may replace this one.
        if path.suffix.lower() in (".jpg", ".jpeg"):
            figure.savefig(path, dpi=dpi, pil_kwargs={"comment": mark})
        else:
            figure.savefig(path, dpi=dpi, metadata={"Creator": mark})


def short(text: str, width: int = 30) -> str:
    return _plain(shortened(printable(text), width))


def wrapped(text: str, width: int, lines: int) -> str:
    """What does not fit goes from the middle, as a condition ends in what sets it apart."""
    text, width = printable(text), max(width, 4)
    room = width * lines
    while len(parts := textwrap.wrap(shortened(text, room), width)) > lines:
        room -= 1
    return "\n".join(map(_plain, parts))


def _plain(text: str) -> str:
    """A $ would start mathematics."""
    return text.replace("$", r"\$")


def result(tree: Tree) -> str:
    """A picture travels without the text, so it carries the verdict too."""
    name, reached, baseline = drift.training_measure(tree)
    against = f" (baseline {percent(baseline)})" * (tree.predicts == "class")
    return (
        f"{plural(len(tree.rules), 'rule')} on {plural(tree.rows, 'row')}: "
        f"{name} {measured(name, reached)}{against}"
        + ", which is no finding"
        * (not claims.beats_baseline(tree))
    )


def class_legend(tree: Tree, ax: "Axes") -> None:
    from matplotlib.patches import Patch

    classes, palette = tree.target.classes, colours(len(tree.target.classes))
    largest = sorted(np.argsort(-tree.weights.sum(axis=0), kind="stable")[:_LEGEND_CLASSES])
    some = f"\n({len(largest)} of {len(classes)})" * (len(largest) < len(classes))
    keys = [Patch(color=palette[i]) for i in largest]
    ax.legend(
        keys,
        [short(label(classes[i])) for i in largest],
        title=short(tree.target.column.name) + some,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
    )
