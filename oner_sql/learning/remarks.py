"""What a result should mention besides its rules: columns set aside, and oddities in the data."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from oner_sql.errors import quoted
from oner_sql.learning.best_splits import Choice
from oner_sql.learning.training import TrainingSet
from oner_sql.metrics.significance import copies_per_row
from oner_sql.results.tree import Tree
from oner_sql.schema.columns import Kind

# Notes on lookalikes stay short: they describe this many columns, with this many values each.
_COLUMNS_DESCRIBED = 5
_LOOKALIKES_SHOWN = 3
# A tree with fewer rules is too coarse to tell the copies of a row from other rows.
_RULES_THAT_CAN_MEMORISE = 6
# From this many copies of each row on average, a test may be flattered.
_NOTABLE_COPIES = 1.1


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


def lookalikes(training: TrainingSet) -> list[str]:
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


def repeated_rows(training: TrainingSet, trees: Iterable[Tree]) -> list[str]:
    """Return a note if copies of a row may lie on both sides of a test, and flatter the trees."""
    if training.roles.fold_columns:  # the user has said which rows belong together
        return []
    finely_split = {
        feature
        for tree in trees
        if tree.partition.rule_count >= _RULES_THAT_CAN_MEMORISE
        for feature in tree.partition.features
    }
    if not finely_split:
        return []
    by_value = {
        column: counts.histogram().cells
        for column, (counts,) in training.root.by_column.items()
        if not counts.pooled.any()
    }
    # Copies may show in the columns taken together, or in any one that the rules read.
    views = [list(by_value.values())]
    views += [[cells] for column, cells in by_value.items() if column in finely_split]
    if all(copies_per_row(columns) < _NOTABLE_COPIES for columns in views):
        return []
    return [
        "Repeated rows may have made this too good: rows that share a value share their "
        "target, so copies of the test rows were learned from. Name the column that "
        "identifies each row's entity with --key (key=), which keeps its copies together."
    ]
