"""Cross-validation: a model is learned without each fold, and tested on that fold."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from oner_sql.learning import assembling, leaf_counts, remarks
from oner_sql.learning.best_splits import Choice
from oner_sql.learning.cards.learner import learn_cards
from oner_sql.learning.growing import grow_trees
from oner_sql.learning.search import ColumnSearch
from oner_sql.learning.training import TrainingSet
from oner_sql.metrics.sums import Sums
from oner_sql.predictions import Predictor
from oner_sql.predictions.evaluation import Evaluation
from oner_sql.predictions.predictor import TestedFold
from oner_sql.results.tree import Tree


class _FoldModel(NamedTuple):
    """What was learned without one fold, and the sums of that fold's rows."""

    predictor: Predictor
    held_out: Sums | None
    # The splits of the whole table that it was chosen from, and its own trees.
    choice: Choice
    trees: Sequence[Tree]


def cross_validate(training: TrainingSet) -> Evaluation:
    """Return the evaluation of all the folds' models together, with a line for each fold."""
    totals = training.totals
    search = ColumnSearch(training.root, training.is_screened)
    learn = _cards if training.options.scorecard else _trees
    models = list(learn(training, search, range(len(totals))))
    tested = []
    for fold, (predictor, held_out, choice, _) in enumerate(models):
        assert held_out is not None
        # ZeroR is the baseline that always predicts the heaviest class of the training rows.
        majority = choice.splitter.criterion.majority
        zeror_correct = int(totals.rows_by_class[fold, majority])
        zeror_share = float(totals.weight_by_class[fold, majority] / totals.weight_by_class.sum())
        tested.append(TestedFold(predictor, held_out, zeror_correct, zeror_share))
    trees = [tree for model in models for tree in model.trees]
    notes = _notes(training, [model.choice for model in models], trees)
    result = training.predictor_type.cross_validation(tested)
    return replace(result, rows_per_observation=training.key_effects.of_target, notes=notes)


def _trees(training: TrainingSet, search: ColumnSearch, folds: range) -> Iterator[_FoldModel]:
    for fold, (root, choice) in enumerate(grow_trees(training, search, folds)):
        learned = assembling.pruned_tree(training, root, training.options.depth)
        tree, held_out = leaf_counts.with_errors(training, learned, fold)
        yield _FoldModel(tree.predictor, held_out, choice, [tree])


def _cards(training: TrainingSet, search: ColumnSearch, folds: range) -> Iterator[_FoldModel]:
    for learned in learn_cards(training, search, folds):
        trees = [column.lines for column in learned.card.columns]
        yield _FoldModel(learned.card.predictor, learned.held_out, learned.choice, trees)


def _notes(
    training: TrainingSet, choices: Sequence[Choice], trees: Sequence[Tree]
) -> tuple[str, ...]:
    notes = []
    for reason, rows in training.left_out.items():
        notes.append(f"{rows:,} rows with {reason} were left out.")
    for name, reason in remarks.skipped_columns(training, choices).items():
        notes.append(f"'{name}' was set aside: {reason}.")
    return (*notes, *remarks.on_the_data(training), *remarks.repeated_rows(training, trees))
