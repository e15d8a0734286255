"""The branches of a split: the tests that send a row to each of a candidate's groups."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from oner_sql.counting.counts import ColumnCounts
from oner_sql.rules.tests import (
    Levels,
    Missing,
    Otherwise,
    Outside,
    Test,
    intervals,
    tests_for_level_sets,
)
from oner_sql.schema.columns import Column, Kind, Ordinal, Value
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.groupings import MISSING, UNSEEN, IntervalGrouping, LevelGrouping
from oner_sql.splitting.splitters.splitter import Splitter

# A row takes a branch if it passes any of these.
BranchTests: TypeAlias = tuple[Test, ...]
# For each column that was split on the way to a node, the tests of the last branch taken.
TestsPassed: TypeAlias = Mapping[Column, BranchTests]


class GroupBranch(NamedTuple):
    """One branch of a split: the tests that a row passes to take it, and where its sums are."""

    # The position of its sums in `Candidate.groups`.
    group: int
    tests: BranchTests
    # False for a fallback, which no training row takes.
    is_rule: bool


def branches_of(
    candidate: Candidate, splitter: Splitter, counts: ColumnCounts, passed: TestsPassed
) -> list[GroupBranch]:
    """Return a branch for each rule, and a fallback for each other value that can come this way.

    `counts` are those that the splitter found the candidate in.
    """
    grouping, kind = candidate.grouping, candidate.column.kind
    earlier = passed.get(candidate.column)
    ordinary: list[BranchTests]
    if isinstance(grouping, LevelGrouping):
        sets = _level_sets(grouping, counts.low, kind)
        # After an earlier split on this column, a test could not know all that it must exclude.
        if splitter.lists_levels or earlier is not None:
            ordinary = [(Levels(levels),) for levels in sets]
        else:
            ordinary = [(test,) for test in tests_for_level_sets(sets)]
        unseen = _test_for_other_levels(sets, earlier)
    else:
        ordinary = [(each,) for each in intervals(candidate.cut_values, grouping.closed)]
        unseen = _test_for_out_of_range(grouping, kind)
    if grouping.missing_joins is not None:
        ordinary[grouping.missing_joins] += (Missing(),)

    branches = []
    of_special: list[BranchTests] = [(Levels((kind.to_value(each),)),) for each in counts.special]
    for group, tests in enumerate([*of_special, *ordinary]):
        is_rule = bool(candidate.is_rule[group])
        # An earlier split on this column took its special values away.
        if is_rule or earlier is None:
            branches.append(GroupBranch(group, tests, is_rule))
    may_be_missing = earlier is None or Missing() in earlier
    if may_be_missing and grouping.missing_joins is None:
        branches.append(GroupBranch(MISSING, (Missing(),), bool(candidate.is_rule[MISSING])))
    if unseen is not None:
        branches.append(GroupBranch(UNSEEN, (unseen,), is_rule=False))
    return branches


def _level_sets(grouping: LevelGrouping, levels: Array, kind: Kind) -> list[tuple[Value, ...]]:
    """Return the levels of each set, as values."""
    places = np.arange(len(levels)) if grouping.places is None else grouping.places
    order = np.lexsort((places, grouping.sets))
    starts = np.searchsorted(grouping.sets[order], np.arange(grouping.set_count))
    _unseen, *sets = np.split(levels[order], starts)
    return [tuple(map(kind.to_value, each.tolist())) for each in sets]


def _test_for_other_levels(
    sets: list[tuple[Value, ...]], earlier: BranchTests | None
) -> Test | None:
    """Return the test for levels that no set has, or None if an earlier split lets none through."""
    if earlier is None or not all(isinstance(test, Levels | Missing) for test in earlier):
        return Otherwise()
    arriving = {value for test in earlier if isinstance(test, Levels) for value in test.values}
    covered = {value for values in sets for value in values}
    return None if arriving <= covered else Otherwise()


def _test_for_out_of_range(grouping: IntervalGrouping, kind: Kind) -> Test | None:
    """Return the test for values beyond the training range, or None if there can be none."""
    if grouping.bounds is None:
        return None
    least, greatest = grouping.bounds
    test = Outside(_as_literal(least, kind), _as_literal(greatest, kind))
    return None if test == Outside() else test


def _as_literal(ordinal: Ordinal, kind: Kind) -> Value:
    """Return an ordinal's value, or None if no literal can spell it, as for an infinity."""
    least, most = kind.bounds
    return kind.to_value(ordinal) if least - 1 < ordinal < most + 1 else None
