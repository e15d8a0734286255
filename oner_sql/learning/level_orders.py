"""What only a column's counted levels can show of the options `ordered` and `monotonic`."""

from collections.abc import Iterator, Mapping

from oner_sql.counting.node_counts import NodeCounts
from oner_sql.counting.roles import ColumnSetup
from oner_sql.display.formats import listed
from oner_sql.errors import InputError, quoted
from oner_sql.schema.columns import Column, Kind
from oner_sql.schema.options import Options

_LEVELS_NAMED = 5
_COLUMNS_NAMED = 10


def check(options: Options, setup: ColumnSetup, root: NodeCounts) -> None:
    """Refuse an order that fits no levels, and `monotonic` for levels that have no order."""
    for column, placed, others in _left_out_of_given_orders(options, setup, root):
        if placed < 2:
            raise InputError(
                f"ordered lists fewer than two of the levels of {quoted(column.name)}, which has "
                f"{others}; spell them as the table does"
            )
    if options.monotonic:
        _check_monotonic(isinstance(options.monotonic, Mapping), setup, root)


def notes(options: Options, setup: ColumnSetup, root: NodeCounts) -> list[str]:
    """Return notes on levels that the user's order lacks, and on any order that was inferred."""
    found = [
        f"The option ordered gives no place to {others} in {column.name}, so no order holds there."
        for column, _, others in _left_out_of_given_orders(options, setup, root)
    ]
    groups_levels = options.objective != "accuracy" or options.depth > 1 or options.max_rules
    if groups_levels and (scales := _taken_for_scales(setup, root)):
        found.append(
            f"The levels of {listed(scales, _COLUMNS_NAMED)} are taken for a scale, so only "
            "neighbours share a rule. If they are codes, name the column with --categorical."
        )
    return found


def _taken_for_scales(setup: ColumnSetup, root: NodeCounts) -> list[str]:
    constraints = setup.constraints
    settled = {*constraints.level_orders, *constraints.level_sets}
    return [
        column.name
        for column, (counts,) in root.by_column.items()
        if column.kind is Kind.TEXT
        and column not in settled
        and constraints.level_order(counts.histogram()) is not None
    ]


def _left_out_of_given_orders(
    options: Options, setup: ColumnSetup, root: NodeCounts
) -> Iterator[tuple[Column, int, str]]:
    """Yield each column whose list lacks some levels, how many it has, and the others in words."""
    if not options.ordered:
        return
    constraints = setup.constraints
    with_lists = [column for column, given in constraints.level_orders.items() if given is not None]
    root.fetch(with_lists)
    for column in (each for each in with_lists if each in root.by_column):
        levels, given = (
            root.at((column, 0)).low.tolist(),
            set(constraints.level_orders[column] or ()),
        )
        others = [quoted(column.kind.to_value(level)) for level in levels if level not in given]
        if others:
            yield column, len(levels) - len(others), listed(others, _LEVELS_NAMED)


def _check_monotonic(is_by_column: bool, setup: ColumnSetup, root: NodeCounts) -> None:
    """Refuse it unless each column that it names has an order or, if it names none, any has."""
    constraints = setup.constraints
    levels = [each for each in constraints.monotonic if not setup.treatment.is_ordered(each)]
    if not is_by_column and len(levels) < len(constraints.monotonic):
        return
    root.fetch(levels)
    unordered = [
        column
        for column in levels
        if column not in root.by_column
        or constraints.level_order(root.at((column, 0)).histogram()) is None
    ]
    if unordered and (is_by_column or unordered == levels):
        subject = quoted(unordered[0].name) if is_by_column else "these features"
        raise InputError(
            f"monotonic does not apply to {subject}; levels have no order unless --ordered gives "
            "them one, so drop it or add that"
        )
