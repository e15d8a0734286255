"""Each column's line in a ranking: its figures, its information value, and any sign of a leak."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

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
from oner_sql.splitting.credibility import expected_groups
from oner_sql.splitting.criteria import BinaryEntropy, Criterion
from oner_sql.splitting.criteria.criterion import RankingFigures
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.methods import METHODS
from oner_sql.splitting.splitters.from_options import splitter_for_bins
from oner_sql.splitting.splitters.splitter import Splitter

# Figures are rounded, so that every engine gives the same ones.
_FIGURE_DECIMALS = 10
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
        lines.append(_line(training, histogram, split, bins, leak=leak))
    if search.screen is not None:
        counted = {*choice.skipped, *(split.column for split in choice.ranking)}
        ruled_out = [column for column in training.usable_features() if column not in counted]
        others = lines[1:] + _estimated_lines(training, search.screen, splitter, ruled_out)
        lines[1:] = sorted(others, key=lambda line: -line.score)
    return _with_ties_by_evidence(lines, splitter)


def _with_ties_by_evidence(lines: Sequence[Ranked], splitter: Splitter) -> list[Ranked]:
    """Return the lines, with those that only tie with the baseline by their information value.

    Where classes are uneven, that is most of them. Other methods, and `ties`, keep their own order.
    """
    options, ordered = splitter.options, list(lines)
    if not METHODS[options.method].optimises or options.ties != "first":
        return ordered
    baseline = splitter.criterion.ranking_score(0.0)
    tied = [position for position, line in enumerate(lines) if line.score == baseline]
    by_evidence = sorted(tied, key=lambda position: -(lines[position].information_value or 0))
    for position, source in zip(tied, by_evidence, strict=True):
        ordered[position] = lines[source]
    return ordered


def for_bins(training: TrainingSet, search: ColumnSearch, choice: Choice) -> list[Ranked]:
    """Return the line of each column's own bins, which says whether they are beyond chance."""
    lines = []
    for split in choice.ranking:
        histogram = search.histogram(split.column, choice.splitter)
        leak = leak_flags.leak_of(training, choice.splitter, split, histogram)
        is_beyond_chance = training.p_value(split) <= significance.LEVEL
        lines.append(_line(training, histogram, split, leak=leak, beyond_chance=is_beyond_chance))
    return lines


def unmeasured(column: Column, reason: str, leak: str | None) -> Ranked:
    """Return the line of a column that was set aside, which has no figures."""
    return Ranked(column.name, column.kind, score=0.0, rules=0, cuts=[], leak=leak, skipped=reason)


def _estimated_lines(
    training: TrainingSet, screen: Screen, splitter: Splitter, columns: Sequence[Column]
) -> list[Ranked]:
    """Return the columns' lines as the sample shows them."""
    table_rows = float(splitter.criterion.node_sums.rows)
    lines = []
    for column in columns:
        histogram = screen.coarse_histogram(column, splitter)
        split = screen.split_in_sample(histogram, splitter)
        if split is None:
            continue
        line = _line(training, histogram, split, _rate_bins_in_sample(training, split, histogram))
        figures = dict(split.criterion.estimated_figures(split.groups, table_rows))
        if not split.gain:  # it ties with the baseline, which is known exactly
            figures["score"] = splitter.criterion.ranking_score(0.0)
        lines.append(replace(line, estimated=True, **figures))
    return lines


def _line(
    training: TrainingSet,
    histogram: Histogram,
    split: Candidate,
    bins: Candidate | None = None,
    **remarks: Any,
) -> Ranked:
    """Return a split's line. Its information value is that of `bins`, or else of its own groups.

    The rows that are right are those of training. The other figures allow for memorised levels.
    """
    criterion = split.criterion
    if training.predictor_type.has_classes:
        evidence = _evidence_figures(training, histogram, split, split if bins is None else bins)
        figures = {**criterion.ranking_figures(split.groups), **evidence}
    else:
        figures = dict(criterion.ranking_figures(expected_groups(split, histogram)))
    score = criterion.ranking_score(split.gain)
    column = split.column
    return Ranked(
        column.name, column.kind, score, split.rules, split.cut_values, **figures, **remarks
    )


def _evidence_figures(
    training: TrainingSet, histogram: Histogram, split: Candidate, bins: Candidate
) -> RankingFigures:
    """Return the information value and the AUC, if one class is in question."""
    if training.target.evidence_for is None:
        return {}
    binned = _in_two_classes(training, histogram, bins)
    evidence = contingency.weight_of_evidence(binned.rows_by_class, binned.weight_by_class)
    if evidence is None:
        return {}
    # Rules that predict a number put the rows in an order of their own.
    has_own_order = training.predictor_type.predicts_numbers and split is not bins
    area = _roc_area(_in_two_classes(training, histogram, split) if has_own_order else binned)
    return {"information_value": round(evidence.information_value, _FIGURE_DECIMALS), "auc": area}


def expected_information_value(
    training: TrainingSet, histogram: Histogram, bins: Candidate
) -> float | None:
    """Return the information value that some bins will have on new rows, if they have any."""
    return _evidence_figures(training, histogram, bins, bins).get("information_value")


def _in_two_classes(training: TrainingSet, histogram: Histogram, split: Candidate) -> ClassSums:
    return ClassSums.of(expected_groups(split, histogram)).against_rest(training.target.positive)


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
    return splitter_for_bins(for_rates, options, training.setup.constraints, for_ranking=True)


def _rate_bins_in_sample(
    training: TrainingSet, split: Candidate, histogram: Histogram
) -> Candidate | None:
    """Return the bins that a column's information value is estimated from, in a sample.

    They have the penalties of rules, or they would fit the sample's noise.
    """
    splitter = _splitter_for_rate_bins(training, split.criterion)
    if splitter is None:
        return None
    return replace(splitter, criterion=splitter.criterion.recast(BinaryEntropy)).best_split(
        histogram
    )
