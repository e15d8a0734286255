"""Our files other than rows carry a mark, and each replaces only a file with its own mark."""

import re
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

# In the metadata of the images that we draw.
PLOT_MARK = "Drawn by oner_sql"
_HEAD_BYTES = 4096


class OutputKind(Struct, frozen=True):
    title: str
    is_marked: Callable[[Path], bool]

    def __call__(self, earlier: Path) -> str | None:
        """Return why this kind may not replace that file, if it may not."""
        if self.is_marked(earlier):
            return None
        return f"exists, and does not look like {self.title}; delete it, or choose another name"


def _starts_with(pattern: str) -> Callable[[Path], bool]:
    def recognises(path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(pattern.encode("latin-1"), file.read(_HEAD_BYTES)) is not None

    return recognises


def _is_plot(path: Path) -> bool:
    """Return whether a file is an image that we drew.

    A PDF has its metadata last, so all of it is searched. It must also begin as matplotlib's do,
    because a paper that includes our plot includes that plot's mark too.
    """
    if _starts_with("%PDF-1.4\n%\xac\xdc \xab\xba")(path):  # as matplotlib begins one
        return PLOT_MARK.encode() in path.read_bytes()
    return _starts_with(rf"(?s)(\x89PNG|\xff\xd8|<\?xml.*<svg).*{PLOT_MARK}")(path)


MODEL = OutputKind(
    "a saved model", _starts_with(r'\s*\{\s*"format":\s*"oner_sql (model|scorecard)"')
)
BINNING = OutputKind("a saved binning", _starts_with(r'\s*\{\s*"format":\s*"oner_sql binning"'))
REPORT = OutputKind(
    "a report of ours",
    _starts_with(
        r"(?s)\s*<!doctype html>.*default-src 'none'.*"
        r'<link rel="icon" href="data:,">\s*<title>Predicting '
    ),
)
PLOT = OutputKind("a plot of ours", _is_plot)
