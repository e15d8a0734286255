"""Every column's own bins, with no choice among the columns: for `bin` and for `rank`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from oner_sql.counting.roles import ColumnSetup
from oner_sql.errors import InputError, quoted
from oner_sql.learning import fitting, goals, growing, ranking, remarks
from oner_sql.learning.search import Choice, Search
from oner_sql.learning.training import TrainingSet, prepare
from oner_sql.metrics import significance
from oner_sql.results.bins import Bins
from oner_sql.results.ranking import Ranked, Ranking
from oner_sql.rules.clauses import IsMissing, OneOf, Range
from oner_sql.rules.tree import Tree
from oner_sql.schema.checks import as_tuple
from oner_sql.schema.columns import find_column
from oner_sql.schema.options import Options
from oner_sql.sources.source import Source
from oner_sql.splitting.criteria import OBJECTIVES

BinLabels: TypeAlias = Sequence[str] | Mapping[str, Sequence[str]] | None


def _binned(training: TrainingSet) -> tuple[Search, Choice]:
    search = Search(training.root, screens=False)
    goal = goals.for_bins(training.objective(), training.options, training.setup)
    (choice,) = search.choose(
        [goal],
        training.columns,
        sharpen=not goal.method.optimises or goal.objective.predicts == "class",
    )
    for candidate in choice.ranking:
        goals.check_own_cuts(candidate)
    return search, choice


def bin_columns(source: Source, setup: ColumnSetup, options: Options, labels: BinLabels) -> Bins:
    takes_levels = OBJECTIVES[options.objective].predicts != "class"
    wanted = [
        c
        for c in setup.roles.features
        if takes_levels or setup.treatment.is_ordered(c) or c in setup.constraints.level_sets
    ]
    if not wanted:
        raise InputError(
            "there is no column of numbers, dates or times to bin; check --features, "
            "or group levels with --objective rate"
        )
    why = "levels, which only --objective rate or mean groups"
    unwanted = {column.name: why for column in setup.roles.features if column not in wanted}
    # As in R, rows that lack any value are omitted, so the other columns still matter then.
    training = prepare(
        source,
        setup
        if options.missing == "omit"
        else replace(setup, roles=replace(setup.roles, features=wanted)),
        options,
    )
    search, choice = _binned(training)
    found = {each.column: each for each in choice.ranking}
    trees = {c.name: growing.alone(training, search, found[c]) for c in wanted if c in found}
    given: Mapping[str, Sequence[str] | None] = {}
    if isinstance(labels, Mapping):
        given = {
            find_column(wanted, name, "binned column").name: each for name, each in labels.items()
        }
    elif labels is not None:
        given = {column.name: labels for column in wanted if setup.treatment.is_ordered(column)}
    return Bins(
        trees=trees,
        labels={name: _labels(name, tree, given.get(name)) for name, tree in trees.items()},
        columns=tuple(source.columns),
        skipped={**fitting.skipped(training, [choice]), **unwanted},
        left_out=training.left_out,
        dialect=source.engine.dialect.name,
        reading=source.reading,
        notes=(*source.notes, *remarks.lookalikes(training)),
    )


def _labels(name: str, tree: Tree, given: Sequence[str] | None) -> tuple[str | None, ...]:
    """One per rule. Special values keep their spelling, and missing ones stay NULL."""
    split = tree.first_split
    assert split is not None
    clauses = [rule.path[split.feature][0] for rule in tree.rules]
    labels = [None if each == IsMissing() else each.label() for each in clauses]
    nameable = Range if split.ordered else OneOf
    named = [i for i, each in enumerate(clauses) if isinstance(each, nameable)]
    if given is not None and len(as_tuple(given)) != len(named):
        raise InputError(
            f"{quoted(name)} has {len(named)} bins, but there are {len(as_tuple(given))} labels; "
            "give one label per bin, or choose the columns with --features"
        )
    for position, label in zip(named, () if given is None else as_tuple(given), strict=False):
        labels[position] = str(label)
    if given is not None:
        label, bins = Counter(labels).most_common(1)[0]
        if bins > 1:
            raise InputError(
                f"{bins} bins of {quoted(name)} would have the label {quoted(label)}; give each "
                "its own, or join bins with --cuts"
            )
    return tuple(labels)


def rank_columns(training: TrainingSet) -> Ranking:
    search, choice = _binned(training)
    columns = len(training.roles.features)
    entries = [
        replace(entry, beyond_chance=each.p_value(columns, training.repeats) <= significance.LEVEL)
        for entry, each in zip(
            ranking.entries(training, search, choice), choice.ranking, strict=True
        )
    ]
    entries += ranking.by_presence(training, choice.goal, list(training.set_aside))
    nothing = {"auc": 0.5, "information_value": 0.0} if training.target.classes else {"r2": 0.0}
    entries += (
        replace(Ranked(column.name, column.kind, 0.0, 1, [], skipped=why), **nothing)  # type: ignore[arg-type]
        for column, why in choice.skipped.items()
    )
    entries.sort(key=lambda each: (-each.strength, each.skipped is not None))
    notes = (*training.source.notes, *remarks.lookalikes(training))
    return Ranking(tuple(entries), training.target, training.left_out, notes)
