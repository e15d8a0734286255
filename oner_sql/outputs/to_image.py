"""A plot into a PNG, SVG, PDF or JPEG file."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from oner_sql.display.plots import canvas
from oner_sql.outputs import output
from oner_sql.outputs.output import FilePath

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_image(path: FilePath, inputs: Iterable[Path] = ()) -> Path:
    """Refuse, before any work is done, a picture that could not or must not be written."""
    place = output.check_output(path, output.PLOT, inputs)
    canvas.check_can_save(place)
    return place


def to_image(path: FilePath, draw: Callable[[], "Figure"]) -> None:
    check_image(path)
    with output.whole_file(path, output.PLOT) as draft:
        canvas.save(draw(), draft, output.PLOT_MARK)
