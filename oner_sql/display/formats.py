"""How numbers, labels and lists are written for people to read."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from oner_sql.errors import printable
from oner_sql.schema.columns import Value, spell

# A function that writes a figure. One that is not known is written as a dash.
Format: TypeAlias = Callable[[float | None], str]

# A smaller p-value is near underflow, and is not written out.
LEAST_P_VALUE = 1e-300
_UNKNOWN = "-"
# From here on a number is written with an exponent.
_HUGE = 1e15
# Means that differ by less than this differ only by rounding.
_NEGLIGIBLE = 1e-7


def percent(share: float | None) -> str:
    """Return a share with one decimal, or with more where one would pass for none or all."""
    if share is None:
        return _UNKNOWN
    for digits in (1, 2):
        if share in (0, 1) or 0 < round(abs(share) * 100, digits) < 100:
            return f"{share:.{digits}%}"
    return f"{share:.3%}"


def fixed(value: float | None, digits: int = 3) -> str:
    """Return a figure with that many decimals."""
    return _UNKNOWN if value is None else f"{value:.{digits}f}"


def whole(count: float | None) -> str:
    """Return a count with its thousands marked."""
    return f"{count or 0:,}"


def amount(weight: float) -> str:
    """Return a weight, which is often a count."""
    if weight >= 1000 or float(weight).is_integer():
        return f"{weight:,.0f}"
    return f"{weight:.4g}"


def quantity(value: float | None) -> str:
    """Return a figure in the target's own unit, such as a mean or an error."""
    if value is None:
        return _UNKNOWN
    if not 10 <= abs(value) < _HUGE:
        return f"{value:.4g}"
    decimals = 2 if abs(value) < 10_000 else 0
    return f"{value:,.{decimals}f}"


def quantity_among(values: Iterable[float]) -> Format:
    """Return a format that writes quantities alike, with enough decimals to tell these apart."""
    known = list(values)
    spread = max(known, default=0) - min(known, default=0)
    if not _NEGLIGIBLE < spread < _HUGE or max(map(abs, known)) >= _HUGE:
        return quantity
    decimals = max(3 - math.floor(math.log10(spread)), 0)
    return lambda value: _UNKNOWN if value is None else f"{value:z,.{decimals}f}"


def p_value(value: float) -> str:
    """Return what follows the word "p-value", with its sign of equality or inequality."""
    return f"= {value:.4g}" if value > LEAST_P_VALUE else f"< {LEAST_P_VALUE}"


def tick(value: Value) -> str:
    """Return a value as a mark on an axis, which needs fewer digits than a cut."""
    if not isinstance(value, float):
        return spell(value)
    return spell(float(f"{value:.4g}") if abs(value) < 1000 else round(value, 0))


def label(value: Value) -> str:
    """Return a class or a level, in quotes if it could be mistaken without them."""
    if value is None:
        return "NULL"
    is_unclear = isinstance(value, str) and (value != value.strip() or value in ("", "NULL"))
    return f"'{value}'" if is_unclear else spell(value)


def shortened(text: str, width: int) -> str:
    """Return text that is cut in the middle if it is too long, as names differ at their ends."""
    if len(text) <= width:
        return text
    return f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def clipped(text: str, width: int = 30) -> str:
    """Return a user's text as one short line of a picture."""
    return shortened(printable(text), width)


def capitalised(text: str) -> str:
    """Return text with its first letter in upper case, and the others as they are."""
    return text[0].upper() + text[1:]


def plural(count: int, noun: str) -> str:
    """Return a count and its noun, as in "1 rule" and "2 rules"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(names: Sequence[str], most: int) -> str:
    """Return the first names with commas between, and say how many more there are."""
    shown = ", ".join(names[:most])
    if len(names) > most:
        return f"{shown} and {len(names) - most:,} more"
    return shown


def joined(names: Sequence[str], most: int = 6) -> str:
    """Return names as a sentence has them, as in "a, b and c"."""
    if not 1 < len(names) <= most:
        return listed(names, most)
    return f"{', '.join(names[:-1])} and {names[-1]}"
