"""Fitting a scorecard: from a training set to the card, and to all that is reported with it."""

from dataclasses import replace

import numpy as np

from oner_sql.learning import holdouts, leaf_counts, leak_flags, ranking_lines, remarks
from oner_sql.learning.assembling import LearnedTree
from oner_sql.learning.cards.learner import LearnedCard, learn_cards
from oner_sql.learning.search import ColumnSearch
from oner_sql.learning.training import TrainingSet
from oner_sql.metrics.sums import Sums
from oner_sql.predictions.evaluation import Evaluation
from oner_sql.results.fit import CardFit
from oner_sql.results.scorecard import CardColumn
from oner_sql.results.tree import Tree
from oner_sql.rules.nodes import Leaf
from oner_sql.rules.points import score_split
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import band_starts, merge_runs, sum_runs
from oner_sql.sql.folds import HELD_OUT_FOLD

# Scores are shown and audited in about so many bands of equal rows, each of at least this many.
_BANDS = 10
_LEAST_BAND_ROWS = 30


def fit(training: TrainingSet, has_holdout: bool) -> CardFit:
    """Return the card, with its ranking of the columns, any holdout, and the remarks."""
    source, options = training.source, training.options
    search = ColumnSearch(training.root, is_screened=False)
    (learned,) = learn_cards(training, search, [HELD_OUT_FOLD if has_holdout else None])
    card, choice = learned.card, learned.choice

    in_training, holdout = card.predictor.evaluate(learned.training), None
    if learned.held_out is not None:
        as_one = training.key_effects.of_target
        holdout = replace(card.predictor.evaluate(learned.held_out), rows_per_observation=as_one)
    columns = tuple(
        _completed(training, column, held_out)
        for column, held_out in zip(card.columns, learned.held_out_by_line, strict=True)
    )
    bands = _bands(training, learned, in_training, holdout)

    ranking = ranking_lines.for_bins(training, search, choice)
    trees = [column.lines for column in columns]
    return CardFit(
        card=replace(card, columns=columns, bands=bands, training=in_training),
        ranking=tuple(sorted(ranking, key=lambda line: -line.strength)),
        skipped=remarks.skipped_columns(training, [choice]),
        left_out=training.left_out,
        columns=tuple(source.columns),
        method=options.method,
        objective=options.objective,
        leaks=leak_flags.among_set_aside(training),
        holdout=holdout,
        reading=source.reading,
        notes=(*remarks.on_the_data(training), *remarks.repeated_rows(training, trees)),
    )


def _completed(training: TrainingSet, column: CardColumn, held_out: Sums | None) -> CardColumn:
    """Return a column whose lines know the rows that were held out or left out."""
    lines = leaf_counts.with_rows_left_out(training, LearnedTree(column.lines, held_out))
    if held_out is not None:
        centre = training.target_rows.target_range.centre
        lines = holdouts.with_held_out(lines, held_out, [centre] * len(held_out))
    return replace(column, lines=lines)


def _bands(
    training: TrainingSet, learned: LearnedCard, in_training: Evaluation, holdout: Evaluation | None
) -> Tree:
    """Return the rows by band of scores, with any holdout's verdict on the card."""
    card, criterion = learned.card, learned.choice.splitter.criterion
    centre, starts = criterion.target_range.centre, _band_starts(learned.training)

    def by_band(by_score: Sums) -> Sums:
        return merge_runs(by_score.recentred(centre - card.predictor.averages), starts)

    trained = by_band(learned.training)
    leaves = [
        Leaf(criterion.predict(trained[band]), criterion.leaf_stats(trained[band]))
        for band in range(len(trained))
    ]
    tops = card.partition.totals[np.append(starts, 0) - 1]
    bands = replace(card.bands, root=score_split(card.scale, tops, leaves))
    left_out = leaf_counts.rows_left_out(
        training, card.predictor, learned.training.rows, learned.held_out
    )
    bands = leaf_counts.with_left_out(bands, sum_runs(left_out, starts))
    if holdout is None or learned.held_out is None:
        return bands
    held_out = by_band(learned.held_out)
    holds = holdouts.is_borne_out(in_training.measure, holdout.measure, held_out, criterion)
    bands = holdouts.with_held_out(bands, held_out, [centre] * len(held_out))
    return replace(bands, fails_holdout=not holds)


def _band_starts(by_score: Sums) -> Array:
    """Return the position of each band's lowest score, but for the first band's."""
    filled = np.flatnonzero(by_score.weight)
    rows = by_score.rows[filled]
    starts = band_starts(rows, _BANDS, _LEAST_BAND_ROWS)
    return np.asarray(filled[starts])
