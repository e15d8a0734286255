"""The column that is predicted, and its classes."""

from dataclasses import dataclass

from oner_sql.errors import InputError, quoted, suggestion
from oner_sql.schema.columns import Column, Kind, Value, spell


@dataclass(frozen=True)
class Target:
    column: Column
    # Empty where the rules predict a mean.
    classes: tuple[Value, ...] = ()
    # Set where a numeric target was cut into classes, which are then the intervals' labels.
    cuts: tuple[Value, ...] | None = None
    # The position of the class that rates and lift are about.
    positive: int = 0
    # Whether weights of evidence are about that class too, and not about the second of two.
    positive_is_chosen: bool = False

    @property
    def kind(self) -> Kind:
        """The kind of the classes."""
        return self.column.kind if self.cuts is None else Kind.TEXT

    @property
    def evidence_for(self) -> int | None:
        if self.positive_is_chosen:
            return self.positive
        return 1 if len(self.classes) == 2 else None

    def position(self, given: Value, option: str) -> int:
        """The class that a user named, by its value or by its spelling."""
        try:
            return self.classes.index(self.kind.parse(given))
        except (ValueError, ArithmeticError):
            advice = suggestion(str(given), map(spell, self.classes))
            raise InputError(
                f"{option} names {quoted(given)}, which is no class; {advice}"
            ) from None
