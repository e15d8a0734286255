"""The choice of a grid that divides a range of values into about so many cells."""

import math

from oner_sql.schema.columns import Ordinal
from oner_sql.sql.cell_keys import KEY_RANGE, Grid

# A round scale is one of these times a power of ten.
_ROUND_DIGITS = (1, 2, 5, 10)
# These keep the scale finite for a range that is too narrow to divide by.
_SMALLEST_FLOAT = 5e-324
_MAX_SCALE = 1e300


def even(low: Ordinal, high: Ordinal, cells: int) -> Grid:
    """Return a grid whose cells have equal widths."""
    return Grid(low, _scale(low, high, cells))


def rounded(low: Ordinal, high: Ordinal, cells: int) -> Grid:
    """Return an even grid whose edges are round numbers, where R's methods tend to cut."""
    exact_scale = _scale(low, high, cells)
    power = math.floor(math.log10(exact_scale))
    round_scales = [float(f"{digit}e{power}") for digit in _ROUND_DIGITS]
    scale = min(round_scales, key=lambda candidate: abs(math.log(candidate / exact_scale)))
    # The edges are round only from an origin of zero, which must not make the keys too large.
    largest_key = max(abs(float(low)), abs(float(high))) * scale
    origin = 0 if largest_key < KEY_RANGE else low
    return Grid(origin, scale)


def graded(low: Ordinal, high: Ordinal, cells: int) -> Grid:
    """Return a grid whose cells are finest at `low`, and widen towards `high`."""
    return Grid(low, cells / math.sqrt(math.sqrt(high - low)), graded=True)


def _scale(low: Ordinal, high: Ordinal, cells: int) -> float:
    """Return the cells for each unit of the range."""
    # Floats are halved first, as their difference may overflow. Other types subtract exactly.
    half_width = high / 2 - low / 2 if isinstance(low, float) else float(high - low) / 2
    return min(cells / 2 / max(half_width, _SMALLEST_FLOAT), _MAX_SCALE)
