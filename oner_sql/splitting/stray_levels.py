"""Where the levels go that have no place in their column's order, such as "unknown".

Like missing values, they stand outside any trend. Each joins the set that suits it best, or has one
of its own if that is worth a rule.
"""

import numpy as np

from oner_sql.schema.ordinals import Array
from oner_sql.splitting.criteria import Criterion
from oner_sql.splitting.runs import GroupLimits


def sets_for(
    strays: Array,
    rows: Array,
    runs: Array,
    criterion: Criterion,
    limits: GroupLimits,
    is_monotonic: bool,
) -> list[int]:
    """Return each stray level's set: one of the runs of ordered levels, or one after them.

    `strays` and `runs` are statistics, and `rows` are those of each stray.
    """
    sets, chosen = runs.copy(), []
    for stray, own_rows in zip(strays, rows.tolist(), strict=True):
        # What is lost by joining each set, as against standing alone.
        losses = criterion.score(sets) + criterion.score(stray) - criterion.score(sets + stray)
        for run in range(len(runs) if is_monotonic else 0):
            if not keeps_trend(criterion, sets[: len(runs)], run, stray):
                losses[run] = np.inf
        least_loss = float(losses.min(initial=np.inf))
        if own_rows < limits.ample_rows:
            least_loss -= limits.small_group_charge
        has_room = len(sets) < limits.most and own_rows >= limits.min_rows
        if least_loss == np.inf or (
            has_room and criterion.net(least_loss, 1) > criterion.net(0, 0)
        ):
            chosen.append(len(sets))
            sets = np.vstack([sets, stray])
        else:
            chosen.append(int(losses.argmin()))
            sets[chosen[-1]] += stray
    return chosen


def keeps_trend(criterion: Criterion, statistics: Array, group: int, added: Array) -> bool:
    """Return whether some groups' predictions still rise and fall alike once one is added to."""
    joined = statistics.copy()
    joined[group] += added
    before, _ = criterion.likelihood.trend(statistics)
    after, _ = criterion.likelihood.trend(joined)
    return np.array_equal(np.sign(np.diff(before)), np.sign(np.diff(after)))
