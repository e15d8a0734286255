"""Whether to flag a column as a possible leak, from its histogram and its best split."""

from dataclasses import replace

import numpy as np

from oner_sql.learning.training import TrainingSet
from oner_sql.metrics import measures, significance
from oner_sql.splitting import leaks
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.criteria import Accuracy
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.leaks import LeakChecks
from oner_sql.splitting.splitters.splitter import Splitter
from oner_sql.splitting.splitters.standalone import OneRSplitter


def checks_of(training: TrainingSet) -> LeakChecks:
    """Return the leak checks for this target and this many features."""
    return training.predictor_type.criterion.leak_checks(columns=len(training.roles.features))


def leak_of(
    training: TrainingSet, splitter: Splitter, split: Candidate, histogram: Histogram
) -> str | None:
    """Return why the column of a split may leak the answer, or None if there is no sign of it."""
    checks = checks_of(training)
    reason = checks.by_presence(histogram)
    if reason is not None:
        return reason
    if training.predictor_type.has_classes and _is_near_perfect(
        training, splitter, split, histogram
    ):
        return leaks.NEAR_PERFECT
    return checks.by_values(histogram)


def _is_near_perfect(
    training: TrainingSet, splitter: Splitter, split: Candidate, histogram: Histogram
) -> bool:
    """Return whether OneR's own rules on the column get nearly every row's class right."""
    weights = histogram.sums.weight_by_class
    baseline = float(weights.sum(axis=0).max() / weights.sum())
    with_a_rule_per_cell = float(weights.max(axis=1).sum() / weights.sum())
    if not leaks.is_near_perfect(with_a_rule_per_cell, baseline):
        return False

    rules = _oner_rules(splitter, split, histogram)
    predicted = rules.criterion.statistics(rules.groups).argmax(axis=1)
    right = rules.groups.weight_by_class[np.arange(len(predicted)), predicted]
    accuracy = float(measures.accuracy(right.sum(), weights.sum()))
    if not histogram.ordered:  # the score allows for levels that were only memorised
        accuracy = min(accuracy, rules.criterion.ranking_score(rules.gain))
    p_value = rules.p_value(len(training.roles.features), training.copies_per_row)
    return p_value <= significance.LEVEL and leaks.is_near_perfect(accuracy, baseline)


def _oner_rules(splitter: Splitter, split: Candidate, histogram: Histogram) -> Candidate:
    """Return the column's rules that predict classes, with no limit on their number."""
    if splitter.is_unlimited_oner and splitter.criterion.scores_accuracy:
        return split
    criterion = replace(split.criterion.recast(Accuracy), class_weight=None)
    rules = OneRSplitter(criterion, splitter.options).best_split(histogram)
    return split if rules is None else rules
