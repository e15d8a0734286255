"""Tests that recognise identifiers: row counters, keys, names and free text.

They make perfect, useless predictors in a sorted export, and a rule on them would publish them.
"""

import re

from oner_sql.schema.columns import Column, Ordinal
from oner_sql.schema.ordinals import Array

# With fewer values than this, an ordinary number may differ in every row by chance.
MIN_ROWS = 50
# A number is an identifier if its distinct values are at least this share of its values.
_NEARLY_ALL = 0.9
# A small table may have this many levels of one row each, and still be no identifier.
_MAX_ORDINARY_SINGLETONS = 10

_KEY_NAME = re.compile(
    r"""
    (?i:
        (^|[\W_]) (id|key|uuid|guid|pk|sk|index|idx|no|nr|num|number|row(id|num)?) $  # order_id
        | ^ (id|key|pk) [\W_]                                                         # id_order
        | ^ unnamed:[ ]\d+ $ | ^ __index_level_\d+__ $                         # pandas's index
    )
    | [a-z] (Id|ID|Key|No|Number) $                                                   # orderId
    """,
    re.VERBOSE,
)

# The reasons that are given for setting a column aside.
_ADVICE = "different in nearly every row; name it in --features to use it"
ROW_COUNTER_REASON = f"a row counter, {_ADVICE}"
KEY_REASON = f"an identifier, {_ADVICE}"
TEXT_REASON = f"an identifier or free text, {_ADVICE}"


def is_named_like_a_key(column: Column) -> bool:
    """Return whether a column has a name such as `order_id`."""
    return column.part is None and _KEY_NAME.search(column.name) is not None


def integers_in_range(column: Column, ends: tuple[Ordinal, Ordinal] | None) -> int | None:
    """Return how many integers a numeric column's range holds, or None unless both ends are whole.

    Floats count too, as exports often write 1 as 1.0.
    """
    if not column.kind.numeric or ends is None:
        return None
    low, high = ends
    if low != int(low) or high != int(high):
        return None
    return int(high) - int(low) + 1


def may_be_row_counter(integers: int, rows: int, source_rows: int) -> bool:
    """Return whether a range of so many integers has about one for each row.

    A counter may have numbered the `source_rows`, of which only `rows` are learned from.
    """
    return _NEARLY_ALL * rows <= integers <= source_rows / _NEARLY_ALL


def may_be_key(column: Column, integers: int) -> bool:
    """Return whether a column is named like a key, and its range has enough integers to be one."""
    return is_named_like_a_key(column) and integers >= MIN_ROWS * _NEARLY_ALL


def nearly_all_differ(distinct: int, present: int) -> bool:
    """Return whether so many distinct numbers, in so many rows with a value, are an identifier."""
    return present >= MIN_ROWS and distinct >= _NEARLY_ALL * present


def mostly_differ(rows: Array) -> bool:
    """Return whether half of the rows have a level to themselves, given the rows of each level.

    The commonest level is left out, as it may stand for "unknown".
    """
    singletons = int((rows == 1).sum())
    return singletons > _MAX_ORDINARY_SINGLETONS and 2 * singletons >= rows.sum() - rows.max()
