"""Fitting: from a training set to a tree, and to all that is reported with it."""

from dataclasses import replace

from oner_sql.learning import assembling, holdouts, leaf_counts, leak_flags, ranking_lines, remarks
from oner_sql.learning.growing import grow_trees
from oner_sql.learning.growing_nodes import GrowingNode
from oner_sql.learning.search import ColumnSearch
from oner_sql.learning.slices import slices_of_first_split
from oner_sql.learning.training import TrainingSet
from oner_sql.metrics import claims, contingency
from oner_sql.metrics.measures import BALANCED_ACCURACY
from oner_sql.results.fit import Stage, TreeFit
from oner_sql.results.tree import Tree
from oner_sql.splitting.splitters.splitter import Splitter
from oner_sql.sql.folds import HELD_OUT_FOLD

# A stage's figures are rounded, so that every engine gives the same ones.
_STAGE_DECIMALS = 6


def fit(training: TrainingSet, has_holdout: bool) -> TreeFit:
    """Return the best tree, with its ranking of the columns, any holdout, and the remarks."""
    source, options = training.source, training.options
    fold = HELD_OUT_FOLD if has_holdout else None
    search = ColumnSearch(training.root, training.is_screened)
    ((root, choice),) = grow_trees(training, search, [fold])
    learned = assembling.pruned_tree(training, root, options.depth)
    learned = leaf_counts.with_errors(training, learned, fold)
    tree, held_out = learned

    ranking = ranking_lines.for_model(training, search, choice)
    slices = slices_of_first_split(search, choice.splitter, tree)
    notes = [*remarks.on_the_data(training), *remarks.repeated_rows(training, [tree])]
    deployed = leaf_counts.with_rows_left_out(training, learned)
    holdout = None
    if held_out is not None:
        deployed = holdouts.tested(deployed, held_out, root.criterion)
        as_one = training.key_effects.of_target
        holdout = replace(tree.predictor.evaluate(held_out), rows_per_observation=as_one)
    skipped = remarks.skipped_columns(training, [choice])
    leaks = leak_flags.among_set_aside(training)
    # This must come last. Its search may count more columns, refine their cells and set some aside.
    # The ranking, the p-values, the slices and the remarks must describe the tree's own search.
    balanced = _balanced_alternative(training, search, choice.splitter, tree)
    return TreeFit(
        tree=deployed,
        ranking=tuple(ranking),
        skipped=skipped,
        left_out=training.left_out,
        columns=tuple(source.columns),
        method=options.method,
        objective=options.objective,
        leaks=leaks,
        balanced=balanced,
        holdout=holdout,
        stages=_stages(training, root),
        slices=slices,
        reading=source.reading,
        notes=tuple(notes),
    )


def _balanced_alternative(
    training: TrainingSet, search: ColumnSearch, splitter: Splitter, tree: Tree
) -> Tree | None:
    """Return the rules that would find a rare class, if the tree's own are of little use."""
    criterion = splitter.criterion.balanced_alternative()
    if criterion is None or tree.predictor.is_useful:
        return None
    splitter = replace(splitter, criterion=criterion)
    (choice,) = search.choose([splitter], training.usable_features())
    if choice.best is None:
        return None
    balanced = assembling.tree_of_split(training, search, splitter, choice.best)
    baseline = BALANCED_ACCURACY.baseline(criterion.node_sums.weight_by_class)
    reduction = contingency.error_reduction(criterion.ranking_score(choice.best.gain), baseline)
    if reduction >= claims.USEFUL_ERROR_REDUCTION and balanced.beats_baseline:
        return balanced
    return None


def _stages(training: TrainingSet, root: GrowingNode) -> tuple[Stage, ...]:
    """Return what the best tree of each depth achieves, unless there is only one depth."""
    most = training.options.depth
    if most == 1:
        return ()
    return tuple(_stage(training, root, depth) for depth in range(1, most + 1))


def _stage(training: TrainingSet, root: GrowingNode, depth: int) -> Stage:
    tree, held_out = assembling.pruned_tree(training, root, depth)
    in_training = round(tree.predictor.training_measure.reached, _STAGE_DECIMALS)
    if held_out is None:
        return Stage(depth, tree.partition.rule_count, in_training)
    # An evaluation takes any deviations to be from each leaf's own prediction.
    held_out = held_out.recentred(tree.predictor.averages - root.criterion.target_range.centre)
    in_holdout = round(tree.predictor.evaluate(held_out).measure.reached, _STAGE_DECIMALS)
    return Stage(depth, tree.partition.rule_count, in_training, in_holdout)
