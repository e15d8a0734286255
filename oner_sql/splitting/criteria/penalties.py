"""The penalties of a likelihood criterion, in nats.

A nat is the unit of a log-likelihood: a rule that gains one makes the data e times as likely.
"""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

# Even in a small table, a rule must make the data about 20 times as likely.
_LEAST_RULE_PENALTY = 3.0
_BIN_PENALTY = 0.5
# A line of a scorecard must gain this share of the whole table's loss.
_LINE_SHARE_OF_LOSS = 0.0002
# As shares of the whole table's loss: a rule's usual penalty, and the most that uneven weights
# can raise any penalty to.
_USUAL_SHARE_OF_LOSS = 0.005
_LARGEST_SHARE_OF_LOSS = 0.01
# Noise stays under this many nats, plus half the logarithm of the rows.
_NATS_OF_NOISE = 6


def nats_of_noise(table_rows: float) -> float:
    """Return the gain that the best rule on noise stays under."""
    return _NATS_OF_NOISE + math.log(max(table_rows, 1)) / 2


class Penalties(ABC):
    """The gain that an extra rule must beat, and that sorting a level into a set must beat."""

    per_level: ClassVar[float]
    # The same in a column of many levels, where a column of noise must not get by.
    per_level_of_many: ClassVar[float]

    @abstractmethod
    def per_rule(self, table_rows: float, table_nats: float, noise: float) -> float:
        """Return the penalty for a rule in a table with that loss.

        `noise` is how many times more a split gains by chance because the weights are uneven.
        """


class RulePenalties(Penalties):
    """A model's penalties are high enough that the best of many columns does not win on noise."""

    per_level = 0.75
    per_level_of_many = 1.0

    def per_rule(self, table_rows: float, table_nats: float, noise: float) -> float:
        affordable = max(_USUAL_SHARE_OF_LOSS * table_nats / noise, _LEAST_RULE_PENALTY)
        nats = min(affordable, nats_of_noise(table_rows)) * noise
        return max(min(nats, _LARGEST_SHARE_OF_LOSS * table_nats), _LEAST_RULE_PENALTY)


class BinPenalties(Penalties):
    """One column's bins have low penalties, as they compete with no other column's."""

    per_level = 0.5
    per_level_of_many = 0.75

    def per_rule(self, table_rows: float, table_nats: float, noise: float) -> float:
        most = max(_LARGEST_SHARE_OF_LOSS * table_nats, _BIN_PENALTY)
        return min(_BIN_PENALTY * noise, most)


class LinePenalties(BinPenalties):
    """A scorecard's lines are bins that are read, so in a large table each must also matter."""

    def per_rule(self, table_rows: float, table_nats: float, noise: float) -> float:
        of_a_bin = super().per_rule(table_rows, table_nats, noise)
        return max(of_a_bin, _LINE_SHARE_OF_LOSS * table_nats)


FOR_RULES = RulePenalties()
FOR_BINS = BinPenalties()
FOR_LINES = LinePenalties()
