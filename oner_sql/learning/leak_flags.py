"""Whether to flag a column as a possible leak, from its histogram and its best split."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oner_sql.learning.training import TrainingSet
from oner_sql.metrics import measures, significance
from oner_sql.schema.columns import Column
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.criteria import Accuracy
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.leaks.checks import BY_PRESENCE, NEAR_PERFECT, LeakChecks, Strictness
from oner_sql.splitting.leaks.classes import is_near_perfect
from oner_sql.splitting.splitters.splitter import Splitter
from oner_sql.splitting.splitters.standalone import OneRSplitter
from oner_sql.sql.counting import Request

# A count of presence has two cells: the rows with a value, and those without.
_PRESENCE_CELLS = 2


def _checks_of(training: TrainingSet) -> LeakChecks:
    """Return the leak checks for this target and this many features."""
    rows_per_observation = training.key_effects.of_target * training.repeats.of_every_row
    strictness = Strictness(len(training.roles.features), rows_per_observation)
    return training.predictor_type.criterion.leak_checks(strictness)


def leak_of(
    training: TrainingSet, splitter: Splitter, split: Candidate, histogram: Histogram
) -> str | None:
    """Return why the column of a split may leak the answer, or None if there is no sign of it."""
    reason = _checks_of(training).reason(histogram)
    if reason in (BY_PRESENCE, NEAR_PERFECT) or not training.predictor_type.has_classes:
        return reason
    return NEAR_PERFECT if _is_near_perfect(training, splitter, split, histogram) else reason


def among_set_aside(training: TrainingSet) -> dict[str, str]:
    """Return the columns that were set aside and may still leak the answer, with the reasons."""
    never_missing = training.root.profile.row_numbers
    columns = [column for column in training.set_aside() if column not in never_missing]
    return {column.name: why for column, why in by_presence(training, columns).items()}


def by_presence(training: TrainingSet, columns: Sequence[Column]) -> dict[Column, str]:
    """Return the columns that leak by whether they have a value, which is all that is counted."""
    requests = [
        Request(column, expected=_PRESENCE_CELLS, allowed=_PRESENCE_CELLS, presence=True)
        for column in columns
    ]
    checks, leaks = _checks_of(training), {}
    counted = training.target_rows.counter.count(requests, "Checking for leaks")
    for column, by_node in zip(columns, counted, strict=True):
        if by_node is not None and checks.reason(by_node[0].histogram()) is not None:
            leaks[column] = BY_PRESENCE
    return leaks


def _is_near_perfect(
    training: TrainingSet, splitter: Splitter, split: Candidate, histogram: Histogram
) -> bool:
    """Return whether OneR's own rules on the column get nearly every row's class right."""
    weights = histogram.sums.weight_by_class
    baseline = float(weights.sum(axis=0).max() / weights.sum())
    with_a_rule_per_cell = float(weights.max(axis=1).sum() / weights.sum())
    if not is_near_perfect(with_a_rule_per_cell, baseline):
        return False

    rules = _oner_rules(splitter, split, histogram)
    if rules is None:
        return False
    predicted = rules.criterion.statistics(rules.groups).argmax(axis=1)
    right = rules.groups.weight_by_class[np.arange(len(predicted)), predicted]
    accuracy = float(measures.accuracy(right.sum(), weights.sum()))
    if not histogram.ordered:  # the score allows for levels that were only memorised
        accuracy = min(accuracy, rules.criterion.ranking_score(rules.gain))
    return is_near_perfect(accuracy, baseline) and training.p_value(rules) <= significance.LEVEL


def _oner_rules(splitter: Splitter, split: Candidate, histogram: Histogram) -> Candidate | None:
    """Return the column's rules that predict classes, with no limit on their number."""
    if splitter.is_unlimited_oner and splitter.criterion.scores_accuracy:
        return split
    criterion = replace(split.criterion.recast(Accuracy), class_weight=None)
    return OneRSplitter(criterion, splitter.options).best_split(histogram)
