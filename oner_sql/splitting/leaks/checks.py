"""What the leak checks for classes and for numbers share."""

from abc import ABC, abstractmethod
from typing import Self

from msgspec import Struct

from oner_sql.splitting.histogram import Histogram

# The reasons that users are given.
NEAR_PERFECT = "it predicts almost perfectly"
BY_PRESENCE = "whether it is missing gives the answer away"
BY_VALUES = "some of its values give the answer away"

# A sample only says which columns to count in full, so it lets this many times the errors pass.
_SAMPLE_SLACK = 3


class Strictness(Struct, frozen=True):
    """Strictness says how much a sign of a leak must show."""

    # How many columns are checked, which makes a chance match likelier.
    columns: int
    # How many rows count as one, as they are copies or share a key.
    rows_per_observation: float = 1
    # The tolerances are multiplied by this.
    slack: float = 1
    # Whether a sign must be beyond chance. In a sample, a suspicion is enough.
    needs_proof: bool = True


class LeakChecks(ABC):
    """Leak checks look for what a column's rules cannot show. A criterion names its own."""

    def __init__(self, strictness: Strictness) -> None:
        self.strictness = strictness

    @classmethod
    def for_sample(cls) -> Self:
        """Return checks that are loose enough to let no leak pass in a sample."""
        return cls(Strictness(columns=1, slack=_SAMPLE_SLACK, needs_proof=False))

    @abstractmethod
    def reason(self, histogram: Histogram) -> str | None:
        """Return why the column may leak the answer, or None if there is no sign of it."""
