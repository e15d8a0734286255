"""Tells whether some levels are a scale, such as `660-664` or `10+ years`, and puts them in order.

Levels are taken for a scale only on clear evidence. Bare numbers in text are more often codes.
"""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

# A scale has at least so many steps, and at most so many other levels, such as "unknown".
_LEAST_STEPS = 3
_MOST_OTHERS = 2
_MULTIPLES = {"": 1, "k": 1e3, "m": 1e6}

_NUMBER = r"[$€£]?-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:[km]\b)?%?"
_UNIT = r"(?: ?(?P<unit>[a-z]{2,}(?: old)?))?"
_LOW, _HIGH = rf"(?P<low>{_NUMBER})", rf"(?P<high>{_NUMBER})"
_BANDS = [
    re.compile(pattern)
    for pattern in (
        rf"{_LOW} ?(?:-|\u2013|to) ?{_HIGH}{_UNIT}",
        rf"[(\[](?:{_LOW}|-inf), ?(?:{_HIGH}|inf)[)\]]",
        rf"{_LOW} ?<=? ?[a-z.]+ ?<=? ?{_HIGH}{_UNIT}",
        rf"(?:<=?|≤|under|below|less than|up to) ?{_HIGH}{_UNIT}",
        rf"{_HIGH}{_UNIT} (?:or|and) (?:less|fewer|under|below|younger)",
        rf"(?:>=?|≥|over|above|more than) ?{_LOW}{_UNIT}",
        rf"{_LOW} ?\+{_UNIT}",
        rf"{_LOW}{_UNIT} (?:or|and) (?:more|over|above|older|up)",
    )
]
_AMOUNT = re.compile(rf"(?P<amount>{_NUMBER}){_UNIT}")
_PERIOD = re.compile(r"(?:19|20)\d\d(?:[-/](?:0[1-9]|1[0-2])|[- ]?[qw]\d\d?)")
_MULTIPLE = re.compile(r"\d[km]\b")
_DIGITS = re.compile(r"(\d+)")


class _Step(NamedTuple):
    """The amounts that one level of a scale stands for."""

    low: float
    high: float
    unit: str
    # Whether it is a number and no more.
    is_bare: bool = False


def natural_order(levels: Sequence[str]) -> list[int]:
    """Return the positions of some text in order, with its digits read as numbers: A2, then A10."""

    def key(position: int) -> list[tuple[int, str]]:
        # Comparing digits by their count first spares turning a long run of them into a number.
        parts = _DIGITS.split(levels[position].casefold())
        digits = [part.lstrip("0") for part in parts]
        return [(len(digits[i]), digits[i]) if i % 2 else (0, parts[i]) for i in range(len(parts))]

    return sorted(range(len(levels)), key=key)


def scale_order(levels: Sequence[str]) -> list[int] | None:
    """Return the positions of a scale's steps from the lowest up, or None if this is no scale."""
    spelled: dict[int, str] = {}
    for position, level in enumerate(levels):
        if _DIGITS.search(level):
            spelled[position] = text = level.strip().casefold()
            if not _PERIOD.fullmatch(text) and _step(text) is None:  # most columns end here
                return None
        elif position - len(spelled) >= _MOST_OTHERS:
            return None
    if len(spelled) < _LEAST_STEPS:
        return None
    if all(map(_PERIOD.fullmatch, spelled.values())):
        if len({_DIGITS.sub("", text) for text in spelled.values()}) > 1:  # months and quarters
            return None
        positions = list(spelled)
        return [positions[at] for at in natural_order(list(spelled.values()))]
    steps = {}
    for position, text in spelled.items():
        if (step := _step(text)) is None:
            return None
        steps[position] = step
    order = sorted(steps, key=steps.__getitem__)
    has_one_unit = len({step.unit for step in steps.values()} - {""}) <= 1
    are_apart = all(steps[a].high <= steps[b].low for a, b in pairwise(order))
    are_codes = _are_codes([steps[position] for position in order])
    return order if has_one_unit and are_apart and not are_codes else None


def _are_codes(steps: Sequence[_Step]) -> bool:
    """Return whether these are bare numbers alone, or among ranges with gaps: 11, 21, 31-33."""
    if not any(step.is_bare for step in steps):
        return False
    is_open_ended = math.isinf(steps[0].low) or math.isinf(steps[-1].high)
    has_gaps = any(b.low - a.high > 1 for a, b in pairwise(steps))
    return all(step.is_bare for step in steps) or (has_gaps and not is_open_ended)


def _step(text: str) -> _Step | None:
    for pattern in _BANDS:
        if match := pattern.fullmatch(text):
            ends = match.groupdict()
            low, high = _amount(ends.get("low"), -math.inf), _amount(ends.get("high"), math.inf)
            return _Step(low, high, _unit(ends.get("unit"), text)) if low <= high else None
    if match := _AMOUNT.fullmatch(text):
        amount = _amount(match["amount"], 0)
        return _Step(amount, amount, _unit(match["unit"], text), is_bare=not match["unit"])
    return None


def _amount(text: str | None, otherwise: float) -> float:
    if text is None:
        return otherwise
    digits = text.strip("$€£%").replace(",", "")
    number = digits.rstrip("km")
    return float(number) * _MULTIPLES[digits[len(number) :]]


def _unit(word: str | None, text: str) -> str:
    """Return a unit in the singular. A bare multiple counts as one, as 500m may be metres."""
    if word is None:
        return "multiple" if _MULTIPLE.search(text) else ""
    return word.removesuffix(" old").removesuffix("s")
