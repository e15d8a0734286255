"""Signs that a column gives the answer away. Each must be beyond chance."""

import math

import numpy as np

from oner_sql.metrics import significance, stats
from oner_sql.metrics.tally import ROWS, SQUARES, SUM, WEIGHT, against_rest
from oner_sql.schema.ordinals import Array
from oner_sql.splitting.histogram import Histogram, even_starts, sum_runs

NEAR_PERFECT = "it predicts almost perfectly"
_BY_PRESENCE = "whether it is missing gives the answer away"
_RARE_CLASS = "it picks out a rare class almost perfectly"

_LEVEL = 0.001
_LEAST_ROWS = 10
# One or two odd rows are no pattern, however well they match a class as small.
_LEAST_GAPS = 3
# A sample only says which columns to count in full, so it lets this many times the errors pass.
SAMPLE_SLACK = 3


def by_presence(missing: Array, totals: Array, columns: int, slack: float = 1) -> str | None:
    """From tallies by (measure, class): of the rows where the column is missing, and of all."""
    if not 0 < missing[ROWS].sum() < totals[ROWS].sum():
        return None
    if slack == 1 and min(missing[ROWS].sum(), (totals - missing)[ROWS].sum()) < _LEAST_GAPS:
        return None
    if len(totals) > 2:  # a numeric target
        explained = _explained(np.stack([missing, totals - missing]))
        return _BY_PRESENCE if explained >= 1 - 0.1 * slack and totals[ROWS, 0] >= 30 else None
    sizes = totals[WEIGHT]
    for side in (missing, totals - missing):
        hits, strays = side[WEIGHT], side[WEIGHT].sum() - side[WEIGHT]
        marks_it = sizes - hits + strays < 0.1 * slack * np.minimum(sizes, sizes.sum() - sizes)
        # Only the commonest class is also met alone in honest columns.
        is_only_it = (strays <= 0.01 * slack * hits) & (hits * slack >= 0.05 * sizes)
        is_only_it &= (side[ROWS] * slack >= _LEAST_ROWS) & (sizes <= 0.6 * sizes.sum())
        for label in np.flatnonzero((marks_it | is_only_it) & (side[ROWS] >= 3)).tolist():
            table = against_rest(np.stack([side[ROWS], totals[ROWS] - side[ROWS]]), label)
            # Few columns have as many gaps as a class has rows, so an exact match is no search.
            is_exact = not table[0, 0] and not table[1, 1]
            level = significance.LEVEL if is_exact else _LEVEL / columns
            if slack > 1 or _chance_of(table) <= level * (1 + 1e-9):
                return _BY_PRESENCE
    return None


def _chance_of(table: Array) -> float:
    """The hypergeometric probability of a table, which is nearly all of an extreme one's tail."""
    margins = [*table.sum(axis=0), *table.sum(axis=1)]
    cells = [*table.ravel(), table.sum()]
    return math.exp(
        sum(math.lgamma(n + 1) for n in margins) - sum(math.lgamma(n + 1) for n in cells)
    )


def is_near_perfect(accuracy: float, baseline: float, slack: float = 1) -> bool:
    left = 1 - stats.error_reduction(accuracy, baseline)
    return left <= 0.025 * slack + 1e-12 or (
        1 - accuracy <= 0.01 * slack + 1e-12 and left <= 0.2 * slack
    )


def by_values(histogram: Histogram, columns: int, slack: float = 1) -> str | None:
    """What accuracy cannot show: a rare class that is picked out, or a number that is copied."""
    totals = histogram.sums.array.sum(axis=0)
    if len(totals) > 2:
        return NEAR_PERFECT if _gives_the_number(histogram, slack) else None
    sizes = totals[WEIGHT]
    is_rare = (sizes > 0) & (sizes <= sizes.sum() / np.count_nonzero(sizes) / 2)
    for label in np.flatnonzero(is_rare & (totals[ROWS] >= 3))[:20].tolist():
        shares = against_rest(histogram.sums.array[:, WEIGHT], label) / against_rest(sizes, label)
        lead = shares[:, 1] - shares[:, 0]
        marked, cells = lead > 0, len(histogram.low)
        choices = int(marked.sum()) * math.log(len(lead))
        if histogram.ordered and cells:
            running = np.concatenate([[0], np.cumsum(lead[:cells])])
            end = int((running - np.minimum.accumulate(running)).argmax())
            marked[:cells] = False
            marked[int(running[: end + 1].argmin()) : end] = True
            choices = 2 * math.log(cells + 1) + len(lead) - cells
        if 1 - lead[marked].sum() > 0.04 * slack:
            continue
        rows = against_rest(histogram.sums.array[:, ROWS], label)
        table = np.stack([rows[marked].sum(axis=0), rows[~marked].sum(axis=0)])
        choices = min(choices, len(lead) * math.log(2)) + math.log(columns)
        if slack > 1 or significance.class_evidence(table) - choices >= -math.log(_LEVEL):
            return _RARE_CLASS
    return None


def _explained(tally: Array) -> float:
    """The adjusted R² of groups of a numeric target."""
    rows, sums, squares, weights = (
        tally[tally[:, WEIGHT, 0] > 0, at, 0] for at in (ROWS, SUM, SQUARES, WEIGHT)
    )
    spread = squares.sum() - sums.sum() ** 2 / weights.sum()
    if spread <= 1e-11 * squares.sum() or rows.sum() < 2 * len(rows):
        return 0.0
    left = (squares - sums**2 / weights).sum() / (rows.sum() - len(rows))
    return float(1 - left / (spread / (rows.sum() - 1)))


def _gives_the_number(histogram: Histogram, slack: float) -> bool:
    rows = histogram.rows
    if rows.sum() < 30:
        return False
    cells = histogram.cells.array[rows > 0]
    rows = rows[rows > 0]
    runs = cells
    if histogram.ordered:
        runs = sum_runs(cells, even_starts(rows, int(min(rows.sum() // 4, 2_000))))
    if _explained(np.concatenate([runs, histogram.special_and_missing.array])) >= 1 - 0.02 * slack:
        return True
    # A heavy tail hides a copy from that test, but not from the order of single rows.
    single = cells[(rows == 1) & (cells[:, WEIGHT, 0] > 0)]
    steps = np.sign(np.diff(single[:, SUM, 0] / single[:, WEIGHT, 0]))
    return bool(histogram.ordered and len(steps) >= 30 and abs(steps.mean()) >= 1 - 0.05 * slack)
