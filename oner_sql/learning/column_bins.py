"""The command `bin`: every column's own bins, with no choice among the columns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from msgspec import structs

from oner_sql.counting.roles import ColumnSetup
from oner_sql.errors import InputError, quoted
from oner_sql.learning import assembling, leaf_counts, ranking_lines, remarks
from oner_sql.learning.best_splits import Choice
from oner_sql.learning.search import ColumnSearch
from oner_sql.learning.training import TrainingSet, prepare
from oner_sql.predictions import PREDICTORS
from oner_sql.results.bins import Bins
from oner_sql.results.tree import Tree
from oner_sql.rules.clauses import IsMissing, OneOf, Range
from oner_sql.schema.checks import as_tuple
from oner_sql.schema.columns import Column, find_column
from oner_sql.schema.options import Options
from oner_sql.sources.source import Source
from oner_sql.splitting.splitters.from_options import splitter_for_bins

# The user's names for the bins: one list for every ordered column, or a list for each column.
BinLabels: TypeAlias = Sequence[str] | Mapping[str, Sequence[str]] | None

# An information value is remarked on if less than this share of it will hold on new rows.
_HOLDS = 0.8
_LEVELS_ARE_NOT_BINNED = "levels, which only --objective rate or mean groups"


def search_bins(training: TrainingSet, *, for_ranking: bool) -> tuple[ColumnSearch, Choice]:
    """Return the bins of every usable column, and the search that holds their counts."""
    search = ColumnSearch(training.root, is_screened=False)
    splitter = splitter_for_bins(
        training.criterion(), training.options, training.setup.constraints, for_ranking=for_ranking
    )
    (choice,) = search.choose([splitter], training.usable_features())
    for split in choice.ranking:
        splitter.check_given_cuts(split)
    return search, choice


def bin_columns(source: Source, setup: ColumnSetup, options: Options, labels: BinLabels) -> Bins:
    """Return the bins of each column that can have any, as a tree of one split."""
    wanted = _columns_to_bin(setup, options)
    unwanted = [column.name for column in setup.roles.features if column not in wanted]
    # As in R, rows that lack any value are omitted, so the other columns still matter then.
    if options.missing != "omit":
        setup = structs.replace(setup, roles=structs.replace(setup.roles, features=wanted))
    training = prepare(source, setup, options)

    search, choice = search_bins(training, for_ranking=False)
    splits = {split.column: split for split in choice.ranking}
    trees = {
        column.name: leaf_counts.with_rows_left_out(
            training, assembling.learned_split(training, search, choice.splitter, splits[column])
        )
        for column in wanted
        if column in splits
    }
    given = _labels_by_column(labels, wanted, setup)
    skipped = remarks.skipped_columns(training, [choice])
    return Bins(
        trees=trees,
        labels={name: _bin_labels(name, tree, given.get(name)) for name, tree in trees.items()},
        columns=tuple(source.columns),
        skipped=skipped | dict.fromkeys(unwanted, _LEVELS_ARE_NOT_BINNED),
        left_out=training.left_out,
        dialect=source.engine.dialect.name,
        reading=source.reading,
        notes=(*remarks.on_the_data(training), *_flattered_bins(training, search, choice, trees)),
    )


def _flattered_bins(
    training: TrainingSet, search: ColumnSearch, choice: Choice, trees: Mapping[str, Tree]
) -> Iterator[str]:
    """Yield a note for each column whose bins of small levels will tell much less on new rows."""
    for split in choice.ranking:
        tree = trees.get(split.column.name)
        if tree is None or split.grouping.is_ordered or split.rules < 2:
            continue
        histogram = search.histogram(split.column, choice.splitter)
        as_counted = tree.predictor.evidence
        expected = ranking_lines.expected_information_value(training, histogram, split)
        if as_counted is None or expected is None:
            continue
        if expected < _HOLDS * as_counted.information_value:
            yield (
                f"The bins of {split.column.name} were sorted from many small levels, which "
                f"flatters them. On new rows, expect an IV of about {expected:.2f}."
            )


def _columns_to_bin(setup: ColumnSetup, options: Options) -> list[Column]:
    """Return the features that get bins. Levels are grouped by a number, or as the user says."""
    if PREDICTORS[options.objective].criterion.bins_levels:
        columns = list(setup.roles.features)
    else:
        columns = [
            column
            for column in setup.roles.features
            if setup.treatment.is_ordered(column)
            or column in setup.constraints.level_sets
            or column.name in options.ordered
        ]
    if not columns:
        raise InputError(
            "there is no column of numbers, dates or times to bin; check --features, "
            "or group levels with --objective rate"
        )
    return columns


def _labels_by_column(
    labels: BinLabels, columns: Sequence[Column], setup: ColumnSetup
) -> dict[str, Sequence[str]]:
    if labels is None:
        return {}
    if isinstance(labels, Mapping):
        return {
            find_column(columns, name, "binned column").name: own for name, own in labels.items()
        }
    return {column.name: labels for column in columns if setup.treatment.is_ordered(column)}


def _bin_labels(name: str, tree: Tree, given: Sequence[str] | None) -> tuple[str | None, ...]:
    """Return a label for each rule. Special values keep their spelling, and missing ones get None.

    The user's labels are for the intervals, or for the sets of levels.
    """
    split = tree.partition.first_split
    assert split is not None
    clauses = [rule.path[split.feature][0] for rule in tree.predictor.rules]
    labels = [None if clause == IsMissing() else clause.label() for clause in clauses]
    if given is None:
        return tuple(labels)

    given = as_tuple(given)
    nameable = Range if split.ordered else OneOf
    positions = [index for index, clause in enumerate(clauses) if isinstance(clause, nameable)]
    if len(given) != len(positions):
        raise InputError(
            f"{quoted(name)} has {len(positions)} bins, but there are {len(given)} labels; "
            "give one label per bin, or choose the columns with --features"
        )
    for position, label in zip(positions, given, strict=True):
        labels[position] = str(label)
    commonest, bins = Counter(labels).most_common(1)[0]
    if bins > 1:
        raise InputError(
            f"{bins} bins of {quoted(name)} would have the label {quoted(commonest)}; give each "
            "its own, or join bins with --cuts"
        )
    return tuple(labels)
