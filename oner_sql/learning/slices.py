"""A summary of the target along a model's first feature, which its plot is drawn from."""

from collections.abc import Sequence

from oner_sql.learning.search import ColumnSearch
from oner_sql.results.fit import Slice
from oner_sql.results.tree import Tree
from oner_sql.rules.stats import tidy
from oner_sql.schema.columns import Ordinal, Value
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import Cells, cells_below, even_starts, merge_runs
from oner_sql.splitting.methods import points
from oner_sql.splitting.splitters.splitter import Splitter

# Enough to show a shape in a plot, and few enough to save with the model.
_SLICES = 40


def slices_of_first_split(
    search: ColumnSearch, splitter: Splitter, tree: Tree
) -> tuple[Slice, ...]:
    """Return the first feature's values in runs of about equal rows, or none if it has no order."""
    split = tree.partition.first_split
    if split is None or not split.ordered:
        return ()
    histogram, kind = search.histogram(split.feature, splitter), split.feature.kind
    cells, rows = splitter.criterion.filled_cells(histogram)
    if len(rows) < 2:
        return ()
    ends = _slice_ends(cells, rows, split.cuts)
    runs = merge_runs(histogram.cells, cells_below(histogram.high, ends, kind))
    is_filled = ((runs.rows != 0) & (runs.weight != 0)).tolist()
    weights = runs.weight_by_class.tolist()
    centre = splitter.criterion.target_range.centre

    slices = []
    for position, high in enumerate([*map(kind.to_value, ends), None]):
        if is_filled[position]:
            mean = runs[position].target_mean(centre)
            slices.append(Slice(high, tuple(map(tidy, weights[position])), mean))
    return tuple(slices)


def _slice_ends(cells: Cells, rows: Array, cuts: Sequence[Value]) -> list[Ordinal]:
    """Return where each slice but the last ends: at round values, and at the cuts if they are few.

    The ends lie in the gaps between cells, so that a saved model shows no row's own value.
    """
    starts = set(even_starts(rows, _SLICES).tolist())
    if len(cuts) <= _SLICES:
        ordinals = [cells.kind.to_ordinal(cut) for cut in cuts]
        starts.update(cells_below(cells.high, ordinals, cells.kind).tolist())
    return points.cuts_before(cells, [start for start in sorted(starts) if 0 < start < len(rows)])
