"""A batch is the requests that share one statement, given as a list of their positions."""

import math
from collections.abc import Sequence

from oner_sql.sql.counting import Request
from oner_sql.sql.dialects import Dialect

# These two bound the size of a stacked statement's result, and of its text.
_MAX_STACKED_CELLS = 1_000_000
_MAX_STACKED_SPANS = 400
# Each further column makes every row's grouping key longer.
_MAX_GROUPED_COLUMNS = 8
# A batch is full once a column of even this few cells would not fit.
_FEWEST_CELLS = 2


def for_stacked_statements(
    requests: Sequence[Request], dialect: Dialect, nodes: int
) -> list[list[int]]:
    """Return batches of consecutive requests, each as large as one stacked statement can count."""
    max_spans = min(dialect.max_branches // 2, _MAX_STACKED_SPANS)
    batches: list[list[int]] = []
    batch_cells = 0
    batch_spans = 0
    for position, request in enumerate(requests):
        # A partial request already expects the cells of all its nodes.
        cells = request.expected if request.partial else request.expected * nodes
        # The values outside its spans take a branch too.
        spans = len(request.spans) + 1
        needs_new_batch = (
            not batches
            or len(batches[-1]) == dialect.stack_columns
            or batch_cells + cells > _MAX_STACKED_CELLS
            or batch_spans + spans > max_spans
        )
        if needs_new_batch:
            batches.append([])
            batch_cells = 0
            batch_spans = 0
        batches[-1].append(position)
        batch_cells += cells
        batch_spans += spans
    return batches


def for_grouped_statements(requests: Sequence[Request], max_combinations: float) -> list[list[int]]:
    """Return batches whose cells have at most so many combinations, or that have one request.

    Requests are taken from the largest down, and each joins the first batch that has room.
    """
    batches: list[list[int]] = []
    # For each batch that could take another request, its combinations of cells so far.
    unfilled: dict[int, float] = {}
    largest_first = sorted(range(len(requests)), key=lambda position: -requests[position].expected)
    for position in largest_first:
        request = requests[position]
        # A partial request goes alone, so that its statement can filter out the other rows.
        cells = math.inf if request.partial else request.expected
        batch = _first_with_room(unfilled, cells, max_combinations)
        if batch is None:
            batch = len(batches)
            batches.append([position])
            combinations = cells
        else:
            batches[batch].append(position)
            combinations = unfilled.pop(batch) * cells
        has_room = combinations * _FEWEST_CELLS <= max_combinations
        if has_room and len(batches[batch]) < _MAX_GROUPED_COLUMNS:
            unfilled[batch] = combinations
    return batches


def _first_with_room(
    unfilled: dict[int, float], cells: float, max_combinations: float
) -> int | None:
    for batch, combinations in unfilled.items():
        if combinations * cells <= max_combinations:
            return batch
    return None
