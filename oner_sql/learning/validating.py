"""Cross-validation: a tree is learned without each fold, and tested on that fold."""

from collections.abc import Sequence
from dataclasses import replace

from oner_sql.learning import assembling, leaf_counts, remarks
from oner_sql.learning.best_splits import Choice
from oner_sql.learning.growing import grow_trees
from oner_sql.learning.search import ColumnSearch
from oner_sql.learning.training import TrainingSet
from oner_sql.predictions.evaluation import Evaluation
from oner_sql.predictions.predictor import TestedFold
from oner_sql.results.tree import Tree


def cross_validate(training: TrainingSet) -> Evaluation:
    """Return the evaluation of all the folds' trees together, with a line for each fold."""
    totals = training.totals
    search = ColumnSearch(training.root, training.is_screened)
    grown = grow_trees(training, search, range(len(totals)))

    trees = []
    tested = []
    for fold, (root, _) in enumerate(grown):
        learned = assembling.pruned_tree(training, root, training.options.depth)
        tree, held_out = leaf_counts.with_errors(training, learned, fold)
        assert held_out is not None
        trees.append(tree)
        # ZeroR is the baseline that always predicts the heaviest class of the training rows.
        majority = root.criterion.majority
        zeror_correct = int(totals.rows_by_class[fold, majority])
        zeror_share = float(totals.weight_by_class[fold, majority] / totals.weight_by_class.sum())
        tested.append(TestedFold(tree.predictor, held_out, zeror_correct, zeror_share))

    notes = _notes(training, [each.root_choice for each in grown], trees)
    result = training.predictor_type.cross_validation(tested)
    return replace(result, rows_per_observation=training.key_effects.of_target, notes=notes)


def _notes(
    training: TrainingSet, choices: Sequence[Choice], trees: Sequence[Tree]
) -> tuple[str, ...]:
    notes = []
    for reason, rows in training.left_out.items():
        notes.append(f"{rows:,} rows with {reason} were left out.")
    for name, reason in remarks.skipped_columns(training, choices).items():
        notes.append(f"'{name}' was set aside: {reason}.")
    return (*notes, *remarks.on_the_data(training), *remarks.repeated_rows(training, trees))
