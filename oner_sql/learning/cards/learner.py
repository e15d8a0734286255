"""From a training set to a scorecard for each fold that is held out, or for all the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from oner_sql.counting import products
from oner_sql.counting.products import ProductCounter
from oner_sql.errors import SourceChangedError
from oner_sql.learning import assembling
from oner_sql.learning.assembling import LearnedTree
from oner_sql.learning.best_splits import Choice
from oner_sql.learning.cards import rounding
from oner_sql.learning.cards.evidence import ColumnEvidence, evidence_of
from oner_sql.learning.cards.regression import Regression, regress
from oner_sql.learning.search import ColumnSearch
from oner_sql.learning.training import TrainingSet
from oner_sql.metrics import claims
from oner_sql.metrics.sums import Sums, against_rest
from oner_sql.results.scorecard import CardColumn, Scorecard
from oner_sql.rules.nodes import Leaf
from oner_sql.rules.points import ColumnPoints, Odds, Scale
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.criteria import Criterion
from oner_sql.splitting.splitters.from_options import splitter_for_lines
from oner_sql.sql import row_keys
from oner_sql.sql.counting import Deviation, Request
from oner_sql.sql.writer import Expression


class LearnedCard(NamedTuple):
    """A card that has one band for all its scores so far, and the sums of its rows."""

    card: Scorecard
    # Every column's bins, of which the card has some.
    choice: Choice
    # By score, with any deviations from that score's prediction. None if no rows were held out.
    training: Sums
    held_out: Sums | None
    # For each of the card's columns, its held-out rows by segment, about the target's centre.
    held_out_by_line: Sequence[Sums | None]


def learn_cards(
    training: TrainingSet, search: ColumnSearch, held_out: Sequence[int | None]
) -> list[LearnedCard]:
    """Return a card for each fold that is held out. Their bins share one count, in `search`."""
    options, constraints = training.options, training.setup.constraints
    splitters = [
        splitter_for_lines(training.criterion(fold), options, constraints, fold)
        for fold in held_out
    ]
    choices = search.choose(splitters, training.usable_features(), refine=len(splitters) == 1)
    for split in choices[0].ranking:
        splitters[0].check_given_cuts(split)
    bucket = products.sample_bucket(training.root.counter, training.root.profile)
    return [_CardLearner(training, search, choice, bucket).learn() for choice in choices]


@dataclass(frozen=True)
class _CardLearner:
    """A card learner makes one card of the bins in a choice."""

    training: TrainingSet
    search: ColumnSearch
    choice: Choice
    # What picks the regression's sample, if it takes one.
    bucket: Expression | None

    @property
    def _criterion(self) -> Criterion:
        return self.choice.splitter.criterion

    @property
    def _fold(self) -> int | None:
        return self.choice.splitter.held_out

    @property
    def _overall(self) -> float:
        return float(self._criterion.predict(self._criterion.node_sums))

    @property
    def _is_rate(self) -> bool:
        return self.training.predictor_type.has_classes

    def learn(self) -> LearnedCard:
        candidates = self._candidates()
        regression = self._regression(candidates)
        amounts = {at: factor * candidates[at].values for at, factor in regression.factors.items()}
        scale, points = self._rounded(list(amounts.values()), regression.typical_error)
        # Rounding may leave a column with nothing.
        kept = {at: own for at, own in zip(amounts, points, strict=True) if any(own)}
        in_order = sorted(kept, key=lambda at: -_spread(candidates[at].bins, kept[at]))
        columns = tuple(CardColumn(candidates[at].bins.tree, kept[at]) for at in in_order)
        p_value = claims.p_value_of_a_sum(
            [column.lines.p_value for column in columns],
            [regression.factors[at] for at in in_order],
        )

        everything = Leaf(self._overall, self._criterion.leaf_stats(self._criterion.node_sums))
        one_band = assembling.tree_at(self.training, self._criterion, everything)
        card = Scorecard(columns, scale, one_band, p_value)
        if not self._is_rate:
            card = _with_base(card, self._base_for_a_mean(card))
        in_training, held_out = self._count_by_score(card)
        if scale.odds is not None:
            card = _with_base(card, self._base_for_a_rate(card, scale.odds, in_training))
        by_line = [candidates[at].bins.held_out for at in in_order]
        return LearnedCard(card, self.choice, in_training, held_out, by_line)

    def _candidates(self) -> list[ColumnEvidence]:
        splitter, found = self.choice.splitter, []
        for split in self.choice.ranking:
            if split.rules > 1:
                bins = assembling.learned_split(self.training, self.search, splitter, split)
                is_monotonic = split.column in splitter.constraints.monotonic
                found.append(evidence_of(bins, split, is_monotonic))
        return [evidence for evidence in found if evidence is not None]

    def _regression(self, candidates: Sequence[ColumnEvidence]) -> Regression:
        criterion = self._criterion
        counter = ProductCounter.of(
            self.training.root.counter,
            criterion.node_sums,
            positive=criterion.target.positive if self._is_rate else None,
            observation=criterion.scale.typical,
            held_out=self._fold,
            bucket=self.bucket,
        )
        for each in candidates:
            counter.add(each.bins.tree.partition, each.values)
        rate = self._overall if self._is_rate else None
        return regress(counter, candidates, self.training.options.card_features, rate)

    def _rounded(
        self, amounts: Sequence[Array], typical_error: float
    ) -> tuple[Scale, list[tuple[int, ...]]]:
        """Return the scale without its base, and each column's amounts as whole units of it."""
        if self._is_rate:
            given = self.training.options.scale
            odds = Odds() if given is None else Odds(*given)
            return Scale(0, odds=odds), [rounding.from_least(a / odds.slope) for a in amounts]
        if not amounts:
            sums = self._criterion.node_sums
            typical_error = float(np.sqrt(max(sums.squared_errors, 0) / sums.weight))
        decimals = rounding.decimals_for_a_mean(amounts, typical_error, self._overall)
        return Scale(0, decimals), rounding.in_few_scores([a * 10.0**decimals for a in amounts])

    def _base_for_a_mean(self, card: Scorecard) -> int:
        """Return the base that makes the mean of the scores that of the target."""
        added = sum(
            float(np.average(column.points, weights=column.lines.predictor.training_sums.weight))
            for column in card.columns
        )
        return round(self._overall * 10.0**card.scale.decimals - added)

    def _base_for_a_rate(self, card: Scorecard, odds: Odds, by_score: Sums) -> int:
        weights = against_rest(by_score.weight_by_class, card.target.positive)
        # A fold may hold every row of a class. Half an observation of it keeps the base finite.
        lacking = weights.sum(axis=0) == 0
        weights[0, lacking] = self._criterion.scale.typical / 2
        return rounding.base_for_a_rate(odds, card.partition.totals, weights[:, 1], weights[:, 0])

    def _count_by_score(self, card: Scorecard) -> tuple[Sums, Sums | None]:
        """Return the sums by score of the rows that were learned from, and of any held out."""
        counter, scores = self.training.root.counter, card.partition
        writer, sums_type = counter.engine.writer, self.training.predictor_type.sums
        counted = scores
        if self._fold is None:  # only rows that were held out can need a fallback
            columns = [
                ColumnPoints(lines.without_fallbacks(), units[: lines.rule_count])
                for lines, units in scores.columns
            ]
            counted = replace(scores, columns=columns)
        if sums_type.terms:
            errors = row_keys.deviation_from_score(
                writer, self.training.target_rows.predicted, counted
            )
            terms = sums_type.terms_for_evaluating()
            counter = counter.summing(Deviation.with_terms(writer, errors, sums_type, terms))
        request = Request(row_keys.total_of_lines(writer, counted), len(scores), len(scores))
        (by_node,) = counter.count([request], "Scoring")
        if by_node is None:
            raise SourceChangedError
        (counts,) = by_node
        positions = scores.positions(counts.low)
        in_training = counts.histogram(self._fold).cells.added_by(positions, len(scores))
        if self._fold is None:
            return in_training, None
        return in_training, counts.fold_histogram(self._fold).cells.added_by(positions, len(scores))


def _with_base(card: Scorecard, base: int) -> Scorecard:
    return replace(card, scale=Scale(base, card.scale.decimals, card.scale.odds))


def _spread(bins: LearnedTree, points: Sequence[int]) -> float:
    """Return the variance of one column's points among the training rows."""
    rows = bins.tree.predictor.training_sums.rows
    return float(np.cov(points, aweights=rows, ddof=0))
