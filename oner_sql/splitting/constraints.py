"""What the user has decided about the splits of particular columns."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct, field

from oner_sql.schema.columns import Column, Kind, Ordinal
from oner_sql.splitting import scales
from oner_sql.splitting.histogram import Histogram


class Constraints(Struct, frozen=True):
    """Constraints are the options `cuts`, `monotonic` and `ordered`, by column and as ordinals."""

    cuts: Mapping[Column, list[Ordinal]] = field(default_factory=dict)
    level_sets: Mapping[Column, list[list[Ordinal]]] = field(default_factory=dict)
    # Whether predictions must rise (True), fall (False), or do either (None) as the column rises.
    monotonic: Mapping[Column, bool | None] = field(default_factory=dict)
    # The levels of some columns from the lowest up, or None for their natural order.
    level_orders: Mapping[Column, Sequence[Ordinal] | None] = field(default_factory=dict)
    # The columns that the user called categorical, whose levels are never taken for a scale.
    unordered: Collection[Column] = ()

    def level_order(self, histogram: Histogram) -> list[int] | None:
        """Return the positions of a column's levels in their order, or None if they have none.

        It leaves out any level that has no place in the order, such as "unknown".
        """
        column, is_text = histogram.column, histogram.column.kind is Kind.TEXT
        if histogram.ordered:
            return None
        levels = histogram.low.tolist()
        if column not in self.level_orders:
            return scales.scale_order(levels) if is_text and column not in self.unordered else None
        given = self.level_orders[column]
        if given is not None:
            positions = {level: position for position, level in enumerate(levels)}
            return [positions[level] for level in given if level in positions]
        if is_text:
            return scales.scale_order(levels) or scales.natural_order(levels)
        return list(range(len(levels)))
