"""Checks on the values of options and of saved files."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

from oner_sql.errors import InputError, quoted, suggestion


def as_tuple(given: Any) -> tuple[Any, ...]:
    """Return one value, or many, as a tuple."""
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


def require(holds: object, fault: str) -> None:
    """Check a saved file. The reader turns the ValueError into a message that names the file."""
    if not holds:
        raise ValueError(fault)


def check_choice(name: str, given: object, allowed: tuple[str, ...]) -> None:
    if given not in allowed:
        raise InputError(f"{name} cannot be {quoted(given)}; {suggestion(str(given), allowed)}")


def check_whole(name: str, given: object, low: int, high: int) -> int:
    if isinstance(given, bool) or not isinstance(given, Integral) or not low <= int(given) <= high:
        raise InputError(
            f"{name} must be a whole number from {low:,} to {high:,}, not {quoted(given)}"
        )
    return int(given)


def check_time_zone(given: object) -> None:
    """Engines read short names such as CET as fixed offsets, so only places are allowed."""
    if given == "UTC":
        return
    from zoneinfo import available_timezones

    places = sorted(name for name in available_timezones() if "/" in name)
    if given not in places:
        raise InputError(
            f"time_zone must be UTC or a name such as Europe/Paris, not {quoted(given)}; "
            + suggestion(str(given), places)
        )
