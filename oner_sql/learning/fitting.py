"""Fitting and cross-validating: from a training set to results."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from oner_sql.errors import SourceChangedError
from oner_sql.evaluating.tally import rows_by_rule
from oner_sql.learning import goals, growing, ranking, remarks
from oner_sql.learning.growing import Bud, Grown
from oner_sql.learning.search import Choice, Search
from oner_sql.learning.training import TrainingSet
from oner_sql.metrics import claims, drift, stats
from oner_sql.metrics.tally import ROWS, SQUARES, SUM, WEIGHT, as_stats
from oner_sql.results.evaluation import Evaluation, Fold
from oner_sql.results.fit import Fit, Stage
from oner_sql.rules import nodes
from oner_sql.rules.nodes import Leaf
from oner_sql.rules.stats import Moments
from oner_sql.rules.tree import Tree
from oner_sql.schema.columns import Column
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.criteria import Accuracy
from oner_sql.sql import row_keys

# Below this ratio of the commonest class to the rarest, balancing changes little.
_IMBALANCE = 1.5


def fit(training: TrainingSet, has_holdout: bool) -> Fit:
    source, options, held_out = training.source, training.options, 1 if has_holdout else None
    search = Search(training.root, training.screens)
    ((choice, root),) = _grow(training, search, [held_out])
    tree, tested = _finished(training, growing.pruned(training, root, options.depth), held_out)
    entries = ranking.entries(training, search, choice)
    slices = remarks.slices(search, choice.goal, tree)
    notes = [*source.notes, *remarks.lookalikes(training)]
    if has_holdout and not training.roles.fold_columns:
        notes += remarks.repeated_rows(training, [tree])
    set_aside = [c for c in training.set_aside if c not in training.root.profile.row_numbers]
    return Fit(
        tree=_with_rows_left_out(training, tree, tested),
        ranking=tuple(entries),
        skipped=skipped(training, [choice]),
        left_out=training.left_out,
        columns=tuple(source.columns),
        method=options.method,
        objective=options.objective,
        leaks={
            e.feature: e.leak
            for e in ranking.by_presence(training, choice.goal, set_aside)
            if e.leak
        },
        balanced=_balanced_alternative(training, search, choice, tree),
        holdout=None if tested is None else Evaluation.of([(tree, tested)]),
        stages=_stages(training, root),
        slices=slices,
        reading=source.reading,
        notes=tuple(notes),
    )


def cross_validate(training: TrainingSet) -> Evaluation:
    totals, depth = training.totals, training.options.depth
    grown = _grow(training, Search(training.root, training.screens), range(len(totals)))
    tested, folds, zeror = [], [], 0.0
    for held_out, (choice, root) in enumerate(grown):
        tree, tally = _finished(training, growing.pruned(training, root, depth), held_out)
        assert tally is not None
        tested.append((tree, tally))
        majority = totals[held_out][:, choice.goal.objective.recast(Accuracy).majority]
        zeror += majority[WEIGHT] / totals[:, WEIGHT].sum()
        folds.append(Fold.of(tree, Evaluation.of(tested[-1:]), int(majority[ROWS])))
    notes = (
        *training.source.notes,
        *(f"{n:,} rows with {why} were left out." for why, n in training.left_out.items()),
        *(
            f"'{name}' was set aside: {why}."
            for name, why in skipped(training, [c for c, _ in grown]).items()
        ),
        *remarks.lookalikes(training),
        *remarks.repeated_rows(
            training, [] if training.roles.fold_columns else [t for t, _ in tested]
        ),
    )
    return Evaluation.of(tested, folds=tuple(folds), zeror_accuracy=float(zeror), notes=notes)


def _grow(
    training: TrainingSet, search: Search, held_out: Sequence[int | None]
) -> list[tuple[Choice, Bud]]:
    options, roles = training.options, training.setup
    wanted = [goals.for_rules(training.objective(fold), options, roles, fold) for fold in held_out]
    choices = list(growing.root_choices(training, search, wanted))
    for candidate in choices[0][0].ranking:
        goals.check_own_cuts(candidate)
    return [(end, growing.grow(training, search, end, fork)) for end, fork in choices]


def skipped(training: TrainingSet, choices: Sequence[Choice]) -> dict[str, str]:
    """The columns that no choice could use, in the source's order."""
    unusable = {
        c: why
        for c, why in choices[0].skipped.items()
        if all(c in each.skipped for each in choices)
    }
    reasons: dict[Column, str] = {**unusable, **training.set_aside}
    place = {column.name: position for position, column in enumerate(training.source.columns)}
    return {c.name: reasons[c] for c in sorted(reasons, key=lambda c: place[c.source.name])}


def _finished(training: TrainingSet, grown: Grown, held_out: int | None) -> Grown:
    """For a mean, one more count gives the errors, whose sizes cannot be had from sums."""
    tree, counter = grown.tree, training.root.counter
    if tree.predicts != "mean":
        return grown
    writer = counter.engine.writer
    error = row_keys.deviation_from_leaf(
        writer, training.labelled.predicted, tree, tree.levels.tolist()
    )
    by_fold = counter.regrouped(
        node=row_keys.leaf_position(writer, tree),
        nodes=len(tree.places),
        deviation=error,
        terms=tuple(counter.rows.sums_type.terms),
    ).totals.array
    learned = (by_fold if held_out is None else np.delete(by_fold, held_out, axis=1)).sum(axis=1)
    if learned[:, ROWS, 0].tolist() != [place.leaf.stats.rows for place in tree.places]:
        raise SourceChangedError
    positions = iter(tree.positions)

    def measured(leaf: Leaf) -> Leaf:
        position = next(positions)
        found = as_stats(learned[position], float(tree.levels[position]))
        assert isinstance(found, Moments) and isinstance(leaf.stats, Moments)
        return structs.replace(leaf, stats=structs.replace(found, mean=leaf.stats.mean))

    tree = replace(tree, root=nodes.with_leaves(tree.root, measured))
    return Grown(tree, None if held_out is None else by_fold[:, held_out])


def _stages(training: TrainingSet, root: Bud) -> tuple[Stage, ...]:
    """What the best tree of each depth achieves."""
    stages, depth = [], training.options.depth
    for limit in range(1, depth + 1) if depth > 1 else ():
        tree, tested = growing.pruned(training, root, limit)
        held = None
        if tested is not None:
            tested = _about_levels(tested, tree, training.labelled.centre)
            held = round(Evaluation.of([(tree, tested)]).measure.reached, 6)
        stages.append(
            Stage(limit, len(tree.rules), round(drift.training_measure(tree).reached, 6), held)
        )
    return tuple(stages)


def _about_levels(tally: Array, tree: Tree, centre: float | None) -> Array:
    """Deviations from one centre as deviations from each leaf's level."""
    if centre is None:
        return tally
    shift, moved = (tree.levels - centre)[:, None], tally.copy()
    moved[:, SUM] -= shift * tally[:, WEIGHT]
    moved[:, SQUARES] = np.maximum(tally[:, SQUARES] - shift * (tally[:, SUM] + moved[:, SUM]), 0)
    return moved


def _balanced_alternative(
    training: TrainingSet, search: Search, choice: Choice, tree: Tree
) -> Tree | None:
    """Where a rare class is drowned out, the rules that would find it."""
    objective = choice.goal.objective
    weights = objective.node[WEIGHT]
    is_lopsided = weights.max() >= _IMBALANCE * weights[weights > 0].min()
    if (
        tree.predicts != "class"
        or objective.class_weight
        or not is_lopsided
        or claims.is_useful(tree)
    ):
        return None
    goal = replace(choice.goal, objective=replace(objective, class_weight="balanced"))
    best = search.choose([goal], training.columns)[0].best
    if best is None:
        return None
    gain = stats.error_reduction(goal.objective.share(best.gain), 1 / np.count_nonzero(weights))
    balanced = replace(growing.alone(training, search, best), per=False)
    is_worth_showing = gain >= claims.USEFUL_ERROR_REDUCTION
    return balanced if is_worth_showing and claims.beats_baseline(balanced) else None


def _with_rows_left_out(training: TrainingSet, tree: Tree, tested: Array | None) -> Tree:
    """An audit compares with all rows of the source, those held out or left out included."""
    left_out = np.zeros(len(tree.places)) if tested is None else tested[:, ROWS].sum(axis=1)
    if training.left_out:
        left_out = rows_by_rule(training.source.engine, training.scan, tree) - tree.population
    if (left_out < 0).any():
        raise SourceChangedError
    rows = iter(left_out[tree.positions].astype(int).tolist())
    root = nodes.with_leaves(tree.root, lambda leaf: structs.replace(leaf, left_out=next(rows)))
    return replace(tree, root=root)
