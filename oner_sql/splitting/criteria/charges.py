"""What a likelihood criterion charges for each extra rule, in nats.

A nat is the unit of a log-likelihood: a rule that gains one makes the data e times as likely.
"""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

_LEAST_NATS_FOR_A_RULE = 3.0
_NATS_FOR_A_BIN = 0.5
# As shares of the whole table's loss: what a rule is charged, and the most that uneven weights
# can raise any charge to.
_USUAL_SHARE_OF_LOSS = 0.005
_LARGEST_SHARE_OF_LOSS = 0.01
# Noise stays under this many nats, plus half the logarithm of the rows.
_NATS_OF_NOISE = 6


class Charges(ABC):
    """Charges are the price of a rule, and of each level whose place in a set was learned."""

    nats_per_level: ClassVar[float]

    @abstractmethod
    def nats_per_rule(self, table_rows: float, table_nats: float, noise: float) -> float:
        """Return the charge in a table with that loss.

        `noise` is how many times more a split gains by chance because the weights are uneven.
        """


class RuleCharges(Charges):
    """A model's rules are charged enough that the best of many columns does not win on noise."""

    nats_per_level = 0.75

    def nats_per_rule(self, table_rows: float, table_nats: float, noise: float) -> float:
        above_noise = _NATS_OF_NOISE + math.log(max(table_rows, 1)) / 2
        affordable = max(_USUAL_SHARE_OF_LOSS * table_nats / noise, _LEAST_NATS_FOR_A_RULE)
        nats = min(affordable, above_noise) * noise
        return max(min(nats, _LARGEST_SHARE_OF_LOSS * table_nats), _LEAST_NATS_FOR_A_RULE)


class BinCharges(Charges):
    """One column's bins are charged little, as they compete with no other column's."""

    nats_per_level = 0.5

    def nats_per_rule(self, table_rows: float, table_nats: float, noise: float) -> float:
        most = max(_LARGEST_SHARE_OF_LOSS * table_nats, _NATS_FOR_A_BIN)
        return min(_NATS_FOR_A_BIN * noise, most)


FOR_RULES = RuleCharges()
FOR_BINS = BinCharges()
