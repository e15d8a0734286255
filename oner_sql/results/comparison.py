"""Two models on the same rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from oner_sql.display.blocks import Block, Paragraph
from oner_sql.display.formats import fixed, percent, plural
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
    # How far chance could move the gain. On few rows, that is further than the interval says.
    by_chance: float
    # How much further from the truth its rates surely are, as a share of the target's variance.
    calibration_loss: float
    # Of all rows, labelled or not: those whose prediction differs.
    changed: int
    total: int
    notes: tuple[str, ...] = ()

    @property
    def measure(self) -> str:
        return self.new.measure.name

    @property
    def is_better(self) -> bool:
        """Whether the gain is beyond chance, with rates that are no further from the truth."""
        return self.gain > self.by_chance and not self._is_further_from_the_truth

    @property
    def _is_further_from_the_truth(self) -> bool:
        return self.calibration_loss > ROUNDING

    def failures(self, min_gain: float | None = None) -> list[str]:
        """Return why the new model should not replace the old, if it must gain `min_gain`.

        The gain must also be beyond chance. A `min_gain` below 0 is the loss that is tolerated.
        """
        check_min_gain(min_gain)
        if min_gain is None:
            return []
        found = []
        tolerated = max(-min_gain, 0) + ROUNDING
        gain = f"the gain in {self.measure} is {self.gain:.4g}"
        if self.gain < min_gain - ROUNDING:
            found.append(f"{gain}, below the least of {min_gain:g}")
        elif self.by_chance - self.gain > tolerated:
            found.append(
                f"{gain}, but on {plural(self.new.total, 'row')} chance could move it by "
                f"{self.by_chance:.4g}; compare on more rows"
            )
        if self.calibration_loss > tolerated:
            found.append(f"the new model's {self._distance}")
        return found

    @property
    def _distance(self) -> str:
        new, old = self.new, self.old
        return (
            f"rates are further from the truth: log loss {fixed(new.log_loss)} against "
            f"{fixed(old.log_loss)}, and Brier score {fixed(new.brier, 4)} against "
            f"{fixed(old.brier, 4)}"
        )

    @property
    def _verdict(self) -> str:
        if self.is_better:
            return "is better"
        if self.gain > self.by_chance:
            return "sorts the rows more truly, but its rates are worse"
        if -self.gain > self.by_chance:
            return "is worse"
        return "is not clearly better or worse"

    def _warnings(self) -> Iterator[Paragraph]:
        low, high = self.confidence_interval
        if (low > 0 or high < 0) and abs(self.gain) <= self.by_chance:
            yield Paragraph("Too few rows make that difference to rule out chance.", "warning")
        if self._is_further_from_the_truth:
            yield Paragraph(f"Its {self._distance}.", "warning")

    def blocks(self) -> Sequence[Block]:
        low, high = self.confidence_interval
        return [
            Paragraph(
                f"The new model {self._verdict}: {self.measure} {self.new.measure.reached_text} "
                f"against {self.old.measure.reached_text}, on {self.new.total:,} rows.",
                "lead",
            ),
            Paragraph(f"The gain is {self.gain:+.4f} (95% interval {low:+.4f} to {high:+.4f})."),
            *self._warnings(),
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
        names = ("measure", "gain", "confidence_interval", "is_better", "changed", "total", "notes")
        return {
            **{name: getattr(self, name) for name in names},
            "old": self.old.to_dict(),
            "new": self.new.to_dict(),
        }


def check_min_gain(limit: object) -> None:
    if limit is not None and not (isinstance(limit, Real) and -1 <= float(limit) <= 1):
        raise InputError(f"min_gain must be from -1 to 1 (0.01 is one point), not {quoted(limit)}")
