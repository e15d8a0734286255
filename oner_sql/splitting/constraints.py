"""What the user has decided about the splits of particular columns."""

from collections.abc import Mapping

from msgspec import Struct, field

from oner_sql.schema.columns import Column, Ordinal


class Constraints(Struct, frozen=True):
    """Constraints are the options `cuts` and `monotonic`, by column and as ordinals."""

    cuts: Mapping[Column, list[Ordinal]] = field(default_factory=dict)
    level_sets: Mapping[Column, list[list[Ordinal]]] = field(default_factory=dict)
    # Whether predictions must rise (True), fall (False), or do either (None) as the column rises.
    monotonic: Mapping[Column, bool | None] = field(default_factory=dict)
