"""One column's best split for a goal."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from oner_sql.metrics.tally import ROWS, WEIGHT
from oner_sql.schema.columns import Ordinal
from oner_sql.schema.ordinals import Array
from oner_sql.splitting import levels
from oner_sql.splitting.candidates import MISSING, Candidate, Goal, Partition
from oner_sql.splitting.criteria.accuracy import Accuracy
from oner_sql.splitting.criteria.base import Likelihood
from oner_sql.splitting.histogram import Cells, Histogram, cells_below
from oner_sql.splitting.methods import optimal, points
from oner_sql.splitting.reasons import too_many_levels
from oner_sql.splitting.runs import Runs

_NO_LIMIT = 10**9


def best_split(histogram: Histogram, goal: Goal) -> Candidate | str:
    """The split, or why the column has none."""
    filled = histogram.rows > 0
    *special, missing = (bool(each.any()) for each in histogram.special_and_missing.array[:, ROWS])
    values = int(filled.sum() + histogram.pooled[filled].sum()) + sum(special)
    if values == 0:
        return "no values"
    if values + missing == 1:
        return "one value only"
    if not histogram.ordered and values > goal.options.max_levels:
        return too_many_levels(goal.options)
    if (given := _given_partition(histogram, goal)) is not None:
        return assess(histogram, goal, given)
    if goal.plain and isinstance(goal.objective, Accuracy):
        plain = assess(histogram, goal, _plain_partition(histogram, goal))
        if _is_within_limits(plain):
            return plain
    found = [assess(histogram, goal, each) for each in _partitions(histogram, goal)]
    allowed = [each for each in found if _is_within_limits(each)]
    if goal.is_fork:
        allowed = [each for each in allowed if each.rules > 1]
    return max(allowed, key=lambda each: each.gain, default="no split within the limits on rules")


def assess(histogram: Histogram, goal: Goal, partition: Partition) -> Candidate:
    objective, rows = goal.objective, histogram.rows
    filled = np.flatnonzero(rows)
    if goal.options.unseen == "null" and histogram.ordered and len(filled):
        ends = histogram.low.item(filled[0]), histogram.high.item(filled[-1])
        partition = replace(partition, bounds=partition.bounds or ends)
    table, specials = partition.grouped(histogram), len(histogram.special)
    statistics = objective.statistics(table)
    gain = float(objective.score(statistics).sum()) - objective.leaf_score
    sets = len(table) - specials - 2
    if goal.method.optimises and goal.plain and isinstance(objective, Accuracy):
        gain -= objective.penalty * len(partition.cuts)
        if not histogram.ordered and len(filled) > levels.TRUSTED:
            gain -= levels.memorised(histogram, objective, table)
    elif goal.method.optimises:
        gain = objective.net(gain, max(int(table[specials:, ROWS].any(axis=1).sum()) - 1, 0))
        if not histogram.ordered:
            gain -= objective.level_charge(
                objective.statistics(histogram.cells.array[filled]), sets
            )
    values = int(np.where(histogram.pooled, rows, rows > 0).sum())
    return Candidate(histogram.column, goal, partition, table, gain, values, specials)


def cells_of(histogram: Histogram, goal: Goal) -> tuple[Cells, Array]:
    """The cells that have weight, and their rows."""
    objective = goal.objective
    size = histogram.cells.array[:, WEIGHT].sum(axis=1) / objective.scale.unit
    filled = slice(None) if size.all() else size > 0
    cells = Cells(
        histogram.column.kind,
        histogram.low[filled],
        histogram.high[filled],
        objective.statistics(histogram.cells.array[filled]),
        size[filled],
        classes=int(np.count_nonzero(objective.statistics(objective.node))),
        has_missing=bool(histogram.special_and_missing.array[-1, WEIGHT].any()),
    )
    return cells, histogram.rows[filled]


def _given_partition(histogram: Histogram, goal: Goal) -> Partition | None:
    """Where the user or a published method says how to cut, and nothing is left to search for."""
    column = histogram.column
    if column in goal.groups and not goal.is_fork:
        return Partition(sets=levels.as_given(histogram, goal.groups[column]))
    if column in goal.cuts and goal.plain:
        return Partition(goal.cuts[column])
    if not histogram.ordered or goal.method.cuts is None:
        return None
    cells, _ = cells_of(histogram, goal)
    cuts = goal.method.cuts(cells, goal.options) if len(cells.low) > 1 else []
    return Partition(cuts, goal.method.closed)


def _plain_partition(histogram: Histogram, goal: Goal) -> Partition:
    if not histogram.ordered:
        return Partition(sets=levels.each_alone(histogram))
    cells, _ = cells_of(histogram, goal)
    starts = (
        optimal.interval_starts(cells.statistics, goal.objective.penalty) if len(cells.low) else []
    )
    return Partition(points.cuts_before(cells, starts))


def _is_within_limits(candidate: Candidate) -> bool:
    goal = candidate.goal
    sizes = candidate.table[candidate.specials : MISSING, ROWS].sum(axis=1)
    # One bin for all present values is no choice of ours, however few they are.
    is_forced = len(sizes) == 1 and goal.objective.for_bins
    is_large_enough = is_forced or (sizes[sizes > 0] >= goal.min_rows).all()
    return bool(is_large_enough and candidate.rules <= (goal.max_rules or _NO_LIMIT))


def _partitions(histogram: Histogram, goal: Goal) -> Iterator[Partition]:
    """The best with the missing values alone, and the best with them in another rule."""
    specials = np.count_nonzero(
        histogram.special_and_missing.array[:-1, ROWS].any(axis=1) | goal.plain
    )
    room = (goal.max_rules or _NO_LIMIT) - int(specials)
    search = _intervals if histogram.ordered else levels.best_sets
    has_missing = histogram.special_and_missing.array[-1, ROWS].any()
    most = min(
        room - bool(has_missing and goal.objective.for_bins), 2 if goal.is_fork else _NO_LIMIT
    )
    best = search(histogram, goal, most)
    if not has_missing or goal.objective.for_bins:
        yield best
        return
    table = best.grouped(histogram)[len(histogram.special) :]
    if (joins := _best_to_join(histogram, goal, table)) is not None:
        yield replace(best, missing_joins=joins)
    yield best if len(table) - 2 < room else search(histogram, goal, room - 1)
    if goal.is_fork:
        yield search(histogram, goal, 1)


def _best_to_join(histogram: Histogram, goal: Goal, table: Array) -> int | None:
    objective = goal.objective
    statistics, missing = (
        objective.statistics(table[:MISSING]),
        objective.statistics(table[MISSING]),
    )
    gains = objective.score(statistics + missing) - objective.score(statistics)
    # Of equal gains, the largest group takes them.
    for group in np.lexsort((-table[:MISSING, ROWS].sum(axis=1), -gains)).tolist():
        if histogram.column not in goal.monotonic or not histogram.ordered:
            return int(group)
        assert isinstance(objective, Likelihood)
        joined = statistics + missing * (np.arange(len(statistics)) == group)[:, None]
        before, after = (
            np.sign(np.diff(objective.trend(each)[0])) for each in (statistics, joined)
        )
        if np.array_equal(before, after):
            return int(group)
    return None


def _intervals(histogram: Histogram, goal: Goal, most: int) -> Partition:
    cells, rows = cells_of(histogram, goal)
    if len(rows) < 2 or most < 2:
        return Partition()
    runs = Runs(goal.objective, cells.statistics, rows, goal.min_rows)
    column, least = histogram.column, 1 + goal.is_fork
    given = _given_starts(cells, goal.cuts[column]) if column in goal.cuts else None
    allowed = np.arange(1, len(rows)) if given is None else np.array(list(given), dtype=np.intp)
    if column in goal.monotonic:
        rises = goal.monotonic[column]
        directions = (True, False) if rises is None else (rises,)
        found = (runs.monotonic(each, allowed, most, least) for each in directions)
        starts = max(found, key=lambda each: (len(each) >= least - 1, runs.net(each)))
    elif given is not None:
        starts = runs.among(allowed, most, least)
    elif isinstance(goal.objective, Accuracy):
        starts = optimal.interval_starts(cells.statistics, goal.objective.penalty)
        if len(starts) >= most or not runs.fits(starts):
            starts = runs.best(most, hints=starts)
    else:
        starts = runs.best(most, least)
    return Partition(
        points.cuts_before(cells, starts) if given is None else [given[s] for s in starts]
    )


def _given_starts(cells: Cells, cuts: Sequence[Ordinal]) -> dict[int, Ordinal]:
    """The user's cuts that have rows on both sides, by the cell that each comes before."""
    starts = cells_below(cells.high, cuts, cells.kind).tolist()
    return {at: cut for at, cut in zip(starts, cuts, strict=True) if 0 < at < len(cells.low)}
