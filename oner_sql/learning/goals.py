"""From options to goals: the defaults that depend on each other, and the limits on rules."""

from dataclasses import replace

import numpy as np

from oner_sql.counting.roles import ColumnSetup
from oner_sql.errors import InputError, quoted
from oner_sql.metrics.tally import ROWS
from oner_sql.schema.options import Options
from oner_sql.splitting.candidates import MISSING, Candidate, Goal
from oner_sql.splitting.criteria import OBJECTIVES, Criterion
from oner_sql.splitting.criteria.base import Likelihood

# For rates and means, which can always gain a little from one more rule.
DEFAULT_MAX_RULES = 8
LEAST_SHARE_OF_A_BIN = 0.05


def check_room_for_special_values(options: Options) -> None:
    most = max_rules(options)
    for name, values in options.special.items():
        if most is not None and len(set(map(str, values))) >= most:
            raise InputError(
                f"the special values of {quoted(name)} need a rule each, which leaves none of "
                f"{most} for the other values; raise --max-rules"
            )


def max_rules(options: Options) -> int | None:
    is_open = OBJECTIVES[options.objective].predicts == "class"
    return options.max_rules or (None if is_open else DEFAULT_MAX_RULES)


def for_rules(
    objective: Criterion, options: Options, setup: ColumnSetup, held_out: int | None = None
) -> Goal:
    return Goal(
        objective,
        options,
        max_rules(options),
        _least_rows(options.min_share or 0, objective),
        plain=options.depth == 1,
        cuts=setup.constraints.cuts,
        monotonic=setup.constraints.monotonic,
        groups=setup.constraints.level_sets,
        held_out=held_out,
    )


def for_bins(objective: Criterion, options: Options, setup: ColumnSetup) -> Goal:
    options = replace(options, depth=1, unseen="majority")
    goal = for_rules(replace(objective, for_bins=True), options, setup)
    share = LEAST_SHARE_OF_A_BIN if options.min_share is None else options.min_share
    return replace(goal, min_rows=_least_rows(share, objective) * goal.method.optimises)


def _least_rows(share: float, objective: Criterion) -> float:
    return round(float(share * objective.node[ROWS].sum()), 6)


def check_own_cuts(candidate: Candidate) -> None:
    """The user's cuts are used as they are, so they must suit the limits that the user gave too."""
    goal, column = candidate.goal, candidate.column
    if not goal.plain or not (column in goal.cuts or column in goal.groups):
        return
    options, inner = goal.options, candidate.table[candidate.specials : MISSING]
    broken = {
        "max_rules": options.max_rules is not None and candidate.rules > options.max_rules,
        "min_share": options.min_share is not None
        and inner[:, ROWS].sum(axis=1).min() < goal.min_rows,
    }
    if column in goal.monotonic and column in goal.cuts and isinstance(goal.objective, Likelihood):
        trend, weight = goal.objective.trend(goal.objective.statistics(inner))
        steps, rises = np.diff(trend[weight > 0]), goal.monotonic[column]
        allowed = [
            (steps >= 0).all() and rises is not False,
            (steps <= 0).all() and rises is not True,
        ]
        broken["monotonic"] = not any(allowed)
    for name in (name for name, is_broken in broken.items() if is_broken):
        raise InputError(
            f"the cuts given for {quoted(column.name)} break {name}; change the one or the other"
        )
