"""What a fit should mention, beyond its rules."""

import unicodedata
from collections.abc import Iterable, Iterator

import numpy as np

from oner_sql.errors import quoted
from oner_sql.learning.search import Search
from oner_sql.learning.training import TrainingSet
from oner_sql.metrics.significance import copies
from oner_sql.metrics.tally import ROWS, SUM, WEIGHT
from oner_sql.results.fit import Slice
from oner_sql.rules.stats import tidy
from oner_sql.rules.tree import Tree
from oner_sql.schema.columns import Kind
from oner_sql.splitting import choosing
from oner_sql.splitting.candidates import Goal
from oner_sql.splitting.histogram import cells_below, even_starts, sum_runs
from oner_sql.splitting.methods import points

_SLICES = 40
_COLUMNS_NAMED = 5


def lookalikes(training: TrainingSet) -> Iterator[str]:
    """Levels and classes that differ only in case, outer spaces or Unicode form."""
    target = training.target
    named = [("classes", target.column.name, target.classes)] * (target.kind is Kind.TEXT)
    named += [
        ("levels", column.name, tuple(counts[0].low.tolist()))
        for column, counts in training.root.by_column.items()
        if column.kind is Kind.TEXT
    ]
    found = [(what, name, alike) for what, name, values in named if (alike := _alike(values))]
    for what, name, (first, *others) in found[:_COLUMNS_NAMED]:
        more = f", as do {len(others)} more sets" if others else ""
        yield (
            f"The {what} {' and '.join(map(_shown, first[:3]))} of {name} differ only in case, "
            f"spaces or Unicode form{more}, and were kept apart. If they are one, mend the source."
        )
    if found[_COLUMNS_NAMED:]:
        yield f"So do levels of {', '.join(name for _, name, _ in found[_COLUMNS_NAMED:])}."


def _alike(values: Iterable[str]) -> list[list[str]]:
    by_form: dict[str, list[str]] = {}
    for value in values:
        by_form.setdefault(unicodedata.normalize("NFKC", value).strip().casefold(), []).append(
            value
        )
    return [each for each in by_form.values() if len(each) > 1]


def _shown(value: str) -> str:
    return quoted(value if unicodedata.is_normalized("NFC", value) else ascii(value)[1:-1])


def repeated_rows(training: TrainingSet, trees: Iterable[Tree]) -> Iterator[str]:
    """Where copies of a row may lie on both sides of a test, and the rules could tell."""
    fine = {feature for tree in trees if len(tree.rules) >= 6 for feature in tree.features}
    exact = {
        column: counts[0].histogram().cells.array
        for column, counts in training.root.by_column.items()
        if fine and not counts[0].pooled.any()
    }
    used = [cells for column, cells in exact.items() if column in fine]
    if any(copies(each) >= 1.1 for each in ([*exact.values()], *([cells] for cells in used))):
        yield (
            "Repeated rows may have made this too good: rows that share a value share their "
            "target, so copies of the test rows were learned from. Name the column that "
            "identifies each row's entity with --key (key=), which keeps its copies together."
        )


def slices(search: Search, goal: Goal, tree: Tree) -> tuple[Slice, ...]:
    """The first feature in runs of about equal size. They end at round values, never at a row's."""
    split = tree.first_split
    if split is None or not split.ordered:
        return ()
    histogram, kind = search.histogram(split.feature, goal), split.feature.kind
    cells, rows = choosing.cells_of(histogram, goal)
    if len(rows) < 2:
        return ()
    cuts = [kind.to_ordinal(cut) for cut in split.cuts] if len(split.cuts) <= _SLICES else []
    starts = np.unique([*even_starts(rows, _SLICES), *cells_below(cells.high, cuts, kind)])
    highs = points.cuts_before(
        cells, [at for at in starts.astype(int).tolist() if 0 < at < len(rows)]
    )
    runs = sum_runs(histogram.cells.array, cells_below(histogram.high, highs, kind))
    values = [*(highs if kind.numeric else map(kind.to_value, highs)), None]
    centre = goal.objective.centre
    return tuple(
        Slice(
            high,
            tuple(map(tidy, run[WEIGHT].tolist())),
            None if centre is None else float(f"{centre + run[SUM, 0] / run[WEIGHT, 0]:.9g}"),
        )
        for high, run in zip(values, runs, strict=True)
        if run[ROWS].any() and run[WEIGHT].any()
    )
