"""Each column's line in a ranking: its figures, its information value, and any sign of a leak."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from oner_sql.learning import leak_flags
from oner_sql.learning.best_splits import Choice
from oner_sql.learning.screening import Screen
from oner_sql.learning.search import ColumnSearch
from oner_sql.learning.training import TrainingSet
from oner_sql.metrics import contingency, significance
from oner_sql.metrics.measures import roc_area
from oner_sql.metrics.sums import ClassSums
from oner_sql.predictions.records import Ranked
from oner_sql.schema.columns import Column
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.criteria import BinaryEntropy, Criterion
from oner_sql.splitting.criteria.criterion import RankingFigures
from oner_sql.splitting.groupings import LevelGrouping
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.splitters.from_options import splitter_for_bins
from oner_sql.splitting.splitters.splitter import Splitter
from oner_sql.splitting.splitters.standalone import OneRSplitter
from oner_sql.sql.counting import Request

# Figures are rounded, so that every engine gives the same ones.
_FIGURE_DECIMALS = 10
# A count of presence has two cells: the rows with a value, and those without.
_PRESENCE_CELLS = 2
# Groups whose rates agree to this many decimals tie in the AUC.
_RATE_DECIMALS = 12


def for_model(training: TrainingSet, search: ColumnSearch, choice: Choice) -> list[Ranked]:
    """Return a model's ranking, with estimates for the columns that a sample ruled out."""
    splitter = choice.splitter
    bin_splitter = _splitter_for_rate_bins(training, splitter.criterion)
    lines = []
    for split in choice.ranking:
        histogram = search.histogram(split.column, splitter)
        bins = None if bin_splitter is None else bin_splitter.best_split(histogram)
        leak = leak_flags.leak_of(training, splitter, split, histogram)
        lines.append(_line(training, split, bins, leak=leak))
    if search.screen is None:
        return lines

    counted = {*choice.skipped, *(split.column for split in choice.ranking)}
    ruled_out = [column for column in training.usable_features() if column not in counted]
    others = lines[1:] + _estimated_lines(training, search.screen, splitter, ruled_out)
    return lines[:1] + sorted(others, key=lambda line: -line.score)


def for_bins(training: TrainingSet, search: ColumnSearch, choice: Choice) -> list[Ranked]:
    """Return the line of each column's own bins, which says whether they are beyond chance."""
    lines = []
    for split in choice.ranking:
        histogram = search.histogram(split.column, choice.splitter)
        leak = leak_flags.leak_of(training, choice.splitter, split, histogram)
        p_value = split.p_value(len(training.roles.features), training.copies_per_row)
        is_beyond_chance = p_value <= significance.LEVEL
        lines.append(_line(training, split, leak=leak, beyond_chance=is_beyond_chance))
    return lines


def for_presence(training: TrainingSet, columns: Sequence[Column]) -> list[Ranked]:
    """Return lines for columns that were set aside, judged only by whether they have a value."""
    splitter = splitter_for_bins(training.criterion(), training.options, training.setup.constraints)
    checks, reasons = leak_flags.checks_of(training), training.set_aside()
    requests = [
        Request(column, expected=_PRESENCE_CELLS, allowed=_PRESENCE_CELLS, presence=True)
        for column in columns
    ]
    lines = []
    for by_node in training.target_rows.counter.count(requests, "Checking for leaks"):
        if by_node is None:
            continue
        histogram = by_node[0].histogram()
        in_one_set = LevelGrouping(np.zeros(len(histogram.low), dtype=np.intp))
        split = splitter.assess(histogram, in_one_set)
        leak = checks.by_presence(histogram)
        lines.append(_line(training, split, leak=leak, skipped=reasons[split.column]))
    return lines


def without_split(training: TrainingSet, column: Column, reason: str) -> Ranked:
    """Return the line of a column that has no split."""
    figures = training.predictor_type.criterion.figures_without_split
    return Ranked(column.name, column.kind, 0.0, 1, [], skipped=reason, **figures)


def _estimated_lines(
    training: TrainingSet, screen: Screen, splitter: Splitter, columns: Sequence[Column]
) -> list[Ranked]:
    """Return the columns' lines as the sample shows them."""
    table_rows = float(splitter.criterion.node_sums.rows)
    lines = []
    for column in columns:
        histogram = screen.coarse_histogram(column, splitter)
        split = screen.split_in_sample(histogram, splitter)
        if split is not None:
            line = _line(training, split, _rate_bins_in_sample(training, split, histogram))
            figures = split.criterion.estimated_figures(split.groups, table_rows)
            lines.append(replace(line, estimated=True, **figures))
    return lines


def _line(
    training: TrainingSet, split: Candidate, bins: Candidate | None = None, **remarks: Any
) -> Ranked:
    """Return a split's line. Its information value is that of `bins`, or else of its own groups."""
    criterion = split.criterion
    return Ranked(
        split.column.name,
        split.column.kind,
        criterion.ranking_score(split.gain),
        split.rules,
        split.cut_values,
        **criterion.ranking_figures(split.groups),
        **_evidence_figures(training, split, split if bins is None else bins),
        **remarks,
    )


def _evidence_figures(training: TrainingSet, split: Candidate, bins: Candidate) -> RankingFigures:
    """Return the information value and the AUC, if one class is in question."""
    target = training.target
    if target.evidence_for is None:
        return {}
    binned = ClassSums.of(bins.groups).against_rest(target.positive)
    _, information_value = contingency.weight_of_evidence(
        binned.rows_by_class, binned.weight_by_class
    )
    # Rules that predict a number put the rows in an order of their own.
    if training.predictor_type.predicts_numbers:
        area = _roc_area(ClassSums.of(split.groups).against_rest(target.positive))
    else:
        area = _roc_area(binned)
    return {"information_value": round(information_value, _FIGURE_DECIMALS), "auc": area}


def _roc_area(groups: ClassSums) -> float | None:
    """Return the AUC of groups of two classes, each scored by its own rate of the second."""
    weights = groups.weight_by_class[groups.weight_by_class.any(axis=1)]
    negatives, positives = weights[:, 0], weights[:, 1]
    rates = (positives / weights.sum(axis=1)).round(_RATE_DECIMALS)
    area = roc_area(rates, positives, negatives)
    return None if area is None else round(area, _FIGURE_DECIMALS)


def _splitter_for_rate_bins(training: TrainingSet, criterion: Criterion) -> Splitter | None:
    """Return the splitter of the bins that `rank` would choose, if one class is in question.

    A model's own cuts are too few, and would hide most of the information value.
    """
    if training.target.evidence_for is None:
        return None
    for_rates = replace(criterion.recast(BinaryEntropy), class_weight=None)
    options = replace(training.options, method="optimal", max_rules=None, min_share=None)
    return splitter_for_bins(for_rates, options, training.setup.constraints)


def _rate_bins_in_sample(
    training: TrainingSet, split: Candidate, histogram: Histogram
) -> Candidate | None:
    """Return the bins that a column's information value is estimated from, in a sample.

    They have the penalties of rules, or they would fit the sample's noise.
    """
    splitter = _splitter_for_rate_bins(training, split.criterion)
    if splitter is None:
        return None
    with_rule_penalties = splitter.criterion.recast(BinaryEntropy)
    return splitter.recast(OneRSplitter, with_rule_penalties).best_split(histogram)
