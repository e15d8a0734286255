"""What a result should mention besides its rules: columns set aside, and oddities in the data."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from oner_sql.counting import identifiers
from oner_sql.display.formats import percent
from oner_sql.errors import quoted
from oner_sql.learning import level_orders
from oner_sql.learning.best_splits import Choice
from oner_sql.learning.key_effects import NOTABLE_EFFECT
from oner_sql.learning.training import TrainingSet
from oner_sql.results.tree import Tree
from oner_sql.schema.columns import Column, Kind

# Notes on lookalikes stay short: they describe this many columns, with this many values each.
_COLUMNS_DESCRIBED = 5
_LOOKALIKES_SHOWN = 3
# A row is remarked on if it has this share of the squared error, and is so many standard deviations
# from the mean.
_DOMINANT_SHARE = 0.1
_DEVIATIONS_TO_DOMINATE = 5
# Whole numbers in a range of up to this width may be codes.
_WIDEST_CODES = 10


def skipped_columns(training: TrainingSet, choices: Sequence[Choice]) -> dict[str, str]:
    """Return the columns that no choice could use, with the reasons, in the source's order."""
    reasons = {
        column: reason
        for column, reason in choices[0].skipped.items()
        if all(column in choice.skipped for choice in choices)
    }
    reasons |= training.set_aside()
    position = {column.name: index for index, column in enumerate(training.source.columns)}
    in_order = sorted(reasons, key=lambda column: position[column.source.name])
    return {column.name: reasons[column] for column in in_order}


def on_the_data(training: TrainingSet) -> list[str]:
    """Return the notes that any result of learning from these rows should carry."""
    return [
        *training.source.notes,
        *_lookalikes(training),
        *level_orders.notes(training.options, training.setup, training.root),
        *_whole_weights(training),
        *_shared_keys(training),
        *_dominant_row(training),
    ]


def possible_class_codes(training: TrainingSet) -> list[str]:
    """Return a note if the target is taken for an amount, and has only a few whole numbers."""
    column = training.target.column
    if training.predictor_type.has_classes or column.kind is not Kind.INTEGER:
        return []
    low, high, _ = training.target_rows.target_range
    if high - low > _WIDEST_CODES:
        return []
    return [
        f"The figures are about the mean of {column.name}. If its numbers are codes of classes, "
        "name it with --categorical."
    ]


def _shared_keys(training: TrainingSet) -> list[str]:
    """Return a note if a key leaves much less evidence than the rows would give."""
    key, as_one = training.roles.key, training.key_effects.largest
    if key is None or as_one < NOTABLE_EFFECT:
        return []
    rows = int(training.totals.rows.sum())
    return [
        f"Rows with the same {key.name} have much in common, so as evidence the {rows:,} rows "
        f"count as about {rows / as_one:,.0f}."
    ]


def _dominant_row(training: TrainingSet) -> list[str]:
    """Return a note if the most extreme value of a numeric target outweighs many of the others."""
    if training.predictor_type.has_classes or training.roles.weight is not None:
        return []  # that row's weight is not known
    totals = training.totals.total()
    rows, squared_errors = float(totals.rows), float(totals.squared_errors)
    low, high, centre = training.target_rows.target_range
    mean = centre + float(totals.target_totals[0]) / rows
    extreme = max(low, high, key=lambda end: abs(end - mean))
    share = min((extreme - mean) ** 2 / squared_errors, 1) if squared_errors > 0 else 0
    if share < max(_DOMINANT_SHARE, _DEVIATIONS_TO_DOMINATE**2 / rows):
        return []
    held = f"{percent(share)} of the variance"
    if low >= 0 and extreme >= _DOMINANT_SHARE * mean * rows:
        held = f"{percent(extreme / mean / rows)} of the total"
    return [
        f"One row holds {held} of {training.target.column.name}, so it and any like it can hide "
        "what the others show. If they are mistakes, leave them out with --where."
    ]


def _whole_weights(training: TrainingSet) -> list[str]:
    """Return a note if the weights could be counts of rows, which only the user can know."""
    roles, scale = training.roles, training.target_rows.scale
    if roles.weight is None or roles.count is not None or scale.least_whole is None:
        return []
    if scale.typical == 1:  # every weight is 0 or 1
        return []
    return [
        f"The weights in {roles.weight.name} are whole numbers, and say only how much each row "
        "matters. If they count rows, as after a GROUP BY, give them as --count (count=)."
    ]


class _Lookalikes(NamedTuple):
    """One column's sets of values that differ only in case, outer spaces or Unicode form."""

    # "classes" or "levels".
    noun: str
    column: str
    sets: list[list[str]]

    def note(self) -> str:
        first, *others = self.sets
        examples = " and ".join(map(_shown, first[:_LOOKALIKES_SHOWN]))
        more = f", as do {len(others)} more sets" if others else ""
        return (
            f"The {self.noun} {examples} of {self.column} differ only in case, spaces or Unicode "
            f"form{more}, and were kept apart. If they are one, mend the source."
        )


def _lookalikes(training: TrainingSet) -> list[str]:
    """Return notes on classes and levels that differ only in case, outer spaces or Unicode form."""
    target = training.target
    checked = []
    if target.kind is Kind.TEXT:
        checked.append(_Lookalikes("classes", target.column.name, _alike(target.classes)))
    for column, (counts,) in training.root.by_column.items():
        if column.kind is Kind.TEXT:
            checked.append(_Lookalikes("levels", column.name, _alike(counts.low.tolist())))

    found = [each for each in checked if each.sets]
    notes = [each.note() for each in found[:_COLUMNS_DESCRIBED]]
    if len(found) > _COLUMNS_DESCRIBED:
        names = ", ".join(each.column for each in found[_COLUMNS_DESCRIBED:])
        notes.append(f"So do levels of {names}.")
    return notes


def _alike(values: Iterable[str]) -> list[list[str]]:
    """Return the sets of two or more values that are equal once they are normalised."""
    by_form: dict[str, list[str]] = {}
    for value in values:
        form = unicodedata.normalize("NFKC", value).strip().casefold()
        by_form.setdefault(form, []).append(value)
    return [alike for alike in by_form.values() if len(alike) > 1]


def _shown(value: str) -> str:
    """Return a value in quotes, with escapes if it would look just like its composed form."""
    if unicodedata.is_normalized("NFC", value):
        return quoted(value)
    return quoted(ascii(value)[1:-1])


class SplitColumn(NamedTuple):
    column: Column
    is_beyond_chance: bool


def repeated_rows(training: TrainingSet, trees: Iterable[Tree]) -> list[str]:
    """Return a note that suggests a key, if the trees may have learned entities by heart."""
    with_rules = (tree for tree in trees if tree.partition.rule_count > 1)
    used = [
        SplitColumn(each, tree.is_significant)
        for tree in with_rules
        for each in tree.partition.features
    ]
    return repeated_rows_under(training, used)


def repeated_rows_under(training: TrainingSet, used: Iterable[SplitColumn]) -> list[str]:
    """Return the same note for some columns that were split."""
    if training.roles.fold_column is not None:  # the user has said which rows belong together
        return []
    repeats = training.repeats
    is_suspect = any(
        repeats.of_every_row > 1
        or repeats.is_entity(feature)
        or (repeats.under(feature) > 1 and not is_beyond_chance)
        for feature, is_beyond_chance in used
    )
    if not is_suspect:
        return []
    likely_keys = filter(identifiers.is_named_like_a_key, training.roles.features)
    hint = next((f", which may be {column.name}" for column in likely_keys), "")
    return [
        "Repeated rows may make these figures look better than they are: rows that share a value "
        "share much of their target, as one customer's orders do. Name the column that identifies "
        f"each row's entity with --key (key=){hint}."
    ]
