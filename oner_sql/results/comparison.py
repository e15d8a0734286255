"""Two models on the same rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from oner_sql.display.blocks import Block, Paragraph
from oner_sql.display.formats import percent
from oner_sql.display.shown import Shown
from oner_sql.errors import InputError, quoted
from oner_sql.metrics.drift import ROUNDING
from oner_sql.predictions.evaluation import Evaluation


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    """What a new model gains over an old one, in the measure that both were chosen for."""

    old: Evaluation
    new: Evaluation
    # The new model's measure less the old one's, and its paired 95% interval.
    gain: float
    confidence_interval: tuple[float, float]
    # Of all rows, labelled or not: those whose prediction differs.
    changed: int
    total: int
    notes: tuple[str, ...] = ()

    @property
    def measure(self) -> str:
        return self.new.measure.name

    def failures(self, min_gain: float | None = None) -> list[str]:
        """Return a message if the gain is below `min_gain`."""
        check_min_gain(min_gain)
        if min_gain is None or self.gain >= min_gain - ROUNDING:
            return []
        return [f"the gain in {self.measure} is {self.gain:.4g}, below the least of {min_gain:g}"]

    @property
    def _verdict(self) -> str:
        low, high = self.confidence_interval
        if low > 0:
            return "is better"
        if high < 0:
            return "is worse"
        return "is not clearly better or worse"

    def blocks(self) -> Sequence[Block]:
        low, high = self.confidence_interval
        return [
            Paragraph(
                f"The new model {self._verdict}: {self.measure} {self.new.measure.reached_text} "
                f"against {self.old.measure.reached_text}, on {self.new.total:,} rows.",
                "lead",
            ),
            Paragraph(f"The gain is {self.gain:+.4f} (95% interval {low:+.4f} to {high:+.4f})."),
            Paragraph(
                f"{self.changed:,} of {self.total:,} rows ({percent(self.changed / self.total)}) "
                "get another prediction."
            ),
            *map(Paragraph, self.notes),
        ]

    def records(self) -> list[dict[str, Any]]:
        both = {"old": self.old, "new": self.new}
        return [
            {"model": name, self.measure: each.measure.reached, "rows": each.total}
            for name, each in both.items()
        ]

    def to_dict(self) -> Mapping[str, Any]:
        names = ("measure", "gain", "confidence_interval", "changed", "total", "notes")
        return {
            **{name: getattr(self, name) for name in names},
            "old": self.old.to_dict(),
            "new": self.new.to_dict(),
        }


def check_min_gain(limit: object) -> None:
    if limit is not None and not (isinstance(limit, Real) and -1 <= float(limit) <= 1):
        raise InputError(f"min_gain must be from -1 to 1 (0.01 is one point), not {quoted(limit)}")
