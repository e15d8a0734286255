"""Each column's line in a ranking: its figures, its information value, and any sign of a leak."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oner_sql.learning import branches, goals
from oner_sql.learning.search import Choice, Search
from oner_sql.learning.training import TrainingSet
from oner_sql.metrics import significance, stats
from oner_sql.metrics.tally import ROWS, WEIGHT, against_rest
from oner_sql.results.ranking import Ranked
from oner_sql.schema.columns import Column
from oner_sql.splitting import choosing, leaks
from oner_sql.splitting.candidates import Candidate, Goal, Partition
from oner_sql.splitting.criteria import Accuracy, BinaryEntropy, SquaredError
from oner_sql.splitting.histogram import Histogram
from oner_sql.sql.counting import Request


def entries(training: TrainingSet, search: Search, choice: Choice) -> list[Ranked]:
    """The columns that were counted in full, then those that a sample ruled out."""
    goal = choice.goal
    found = [_entry(training, each, search.histogram(each.column, goal)) for each in choice.ranking]
    if search.screen is None:
        return found
    counted = {*choice.skipped, *(each.column for each in choice.ranking)}
    estimates = (search.screen.estimate(c, goal) for c in training.columns if c not in counted)
    ruled_out = [
        _entry(training, each, histogram)
        for each, histogram in estimates
        if isinstance(each, Candidate)
    ]
    return [*found[:1], *sorted([*found[1:], *ruled_out], key=lambda each: -each.score)]


def _entry(training: TrainingSet, candidate: Candidate, histogram: Histogram) -> Ranked:
    objective, table = candidate.goal.objective, candidate.table
    entry = Ranked(
        candidate.column.name,
        candidate.column.kind,
        objective.share(candidate.gain),
        candidate.rules,
        branches.cut_values(candidate),
        estimated=candidate.estimated,
    )
    if isinstance(objective, SquaredError):
        explained = float(objective.score(objective.statistics(table)).sum())
        entry = replace(entry, r2=min(objective.share(explained), 1.0))
    else:
        entry = _with_class_figures(entry, training, candidate, histogram)
    return (
        entry if candidate.estimated else replace(entry, leak=_leak(training, candidate, histogram))
    )


def _with_class_figures(
    entry: Ranked, training: TrainingSet, candidate: Candidate, histogram: Histogram
) -> Ranked:
    objective, table = candidate.goal.objective, candidate.table
    totals = table[:, WEIGHT].sum(axis=0)
    top = objective.recast(Accuracy).statistics(table).argmax(axis=1)
    right = table[np.arange(len(top)), :, top]
    accuracy = float(right[:, WEIGHT].sum() / totals.sum())
    balanced = stats.mean_recall(np.bincount(top, right[:, WEIGHT], len(totals)), totals)
    rows = (
        training.objective(candidate.goal.held_out).node[ROWS].sum() if candidate.estimated else 0
    )
    correct = round(accuracy * rows) if candidate.estimated else int(right[:, ROWS].sum())
    entry = replace(entry, correct=correct, accuracy=accuracy, balanced_accuracy=balanced)
    if objective.target.evidence_for is None:
        return entry
    bins = candidate if objective.for_bins else _rate_bins(training, candidate, histogram)
    table = against_rest(table, objective.target.positive)
    binned = table if isinstance(bins, str) else against_rest(bins.table, objective.target.positive)
    value = stats.weight_of_evidence(binned[:, ROWS], binned[:, WEIGHT])[1]
    table = table if isinstance(objective, BinaryEntropy) else binned

    weights = table[table[:, WEIGHT].any(axis=1), WEIGHT]
    area = stats.roc_area(
        (weights[:, 1] / weights.sum(axis=1)).round(12), weights[:, 1], weights[:, 0]
    )
    return replace(entry, information_value=round(value, 10), auc=area and round(area, 10))


def _rate_bins(
    training: TrainingSet, candidate: Candidate, histogram: Histogram
) -> Candidate | str:
    """The bins that `rank` would choose, as cuts chosen for accuracy hide most of the evidence."""
    goal = candidate.goal
    objective = replace(goal.objective.recast(BinaryEntropy), class_weight=None)
    options = replace(
        goal.options, objective="rate", method="optimal", max_rules=None, min_share=None
    )
    for_bins = goals.for_bins(objective, options, training.setup)
    # The light charge for a bin would find evidence in a sample's noise.
    chosen = replace(for_bins, objective=objective) if candidate.estimated else for_bins
    return choosing.best_split(histogram, chosen)


def _leak(training: TrainingSet, candidate: Candidate, histogram: Histogram) -> str | None:
    columns, totals = len(training.roles.features), histogram.sums.array.sum(axis=0)
    if found := leaks.by_presence(histogram.special_and_missing.array[-1], totals, columns):
        return found
    if training.target.classes and _is_near_perfect(training, candidate, histogram):
        return leaks.NEAR_PERFECT
    return leaks.by_values(histogram, columns)


def _is_near_perfect(training: TrainingSet, candidate: Candidate, histogram: Histogram) -> bool:
    weights = histogram.sums.array[:, WEIGHT]
    baseline = float(weights.sum(axis=0).max() / weights.sum())
    if not leaks.is_near_perfect(float(weights.max(axis=1).sum() / weights.sum()), baseline):
        return False  # not even with a rule for every cell
    goal, plain = candidate.goal, candidate
    if not (isinstance(goal.objective, Accuracy) and goal.plain and not goal.max_rules):
        objective = replace(goal.objective.recast(Accuracy), class_weight=None, for_bins=False)
        found = choosing.best_split(
            histogram, Goal(objective, replace(goal.options, method="optimal"))
        )
        plain = candidate if isinstance(found, str) else found
    top = plain.goal.objective.statistics(plain.table).argmax(axis=1)
    accuracy = float(plain.table[np.arange(len(top)), WEIGHT, top].sum() / weights.sum())
    if not histogram.ordered:
        accuracy = min(accuracy, plain.goal.objective.share(plain.gain))
    is_real = plain.p_value(len(training.roles.features), training.repeats) <= significance.LEVEL
    return is_real and leaks.is_near_perfect(accuracy, baseline)


def by_presence(training: TrainingSet, goal: Goal, columns: Sequence[Column]) -> list[Ranked]:
    """Columns that were set aside, judged only by whether they have a value."""
    counter = training.labelled.counter
    objective = replace(training.objective(), for_bins=True)
    requests = [Request(column, 2, 2, presence=True) for column in columns]
    found = []
    for counts in filter(None, counter.count(requests, "Checking for leaks")):
        histogram = counts[0].histogram()
        partition = Partition(sets=np.zeros(len(histogram.low), dtype=np.intp))
        candidate = choosing.assess(histogram, Goal(objective, goal.options), partition)
        leak = leaks.by_presence(
            histogram.special_and_missing.array[-1],
            histogram.sums.array.sum(axis=0),
            len(training.roles.features),
        )
        entry = _entry(training, candidate, histogram)
        found.append(replace(entry, leak=leak, skipped=training.set_aside[histogram.column]))
    return found
