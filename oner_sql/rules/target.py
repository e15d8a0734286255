"""The column that is predicted, and its classes."""

from dataclasses import dataclass

from oner_sql.display.formats import label
from oner_sql.errors import InputError, quoted, suggestion
from oner_sql.schema.columns import Column, Kind, Value, spell

_AFFIRMATIVE_WORDS = ("true", "1", "yes")


@dataclass(frozen=True)
class Target:
    column: Column
    # Empty where the target is read as a number.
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
    def labels(self) -> tuple[Value, ...]:
        """What rows are counted under: the classes or, for a number, one label for any value."""
        return self.classes or (0,)

    @property
    def is_absent(self) -> bool:
        """Whether this only stands in for a target, with all rows in one class."""
        return len(self.classes) == 1

    @property
    def positive_class(self) -> Value:
        """The class that rates and lift are about, or None if there are no classes."""
        return self.classes[self.positive] if self.classes else None

    @property
    def affirmative_class(self) -> int | None:
        """The position of the one class of two that is true, 1 or yes, if just one is."""
        named = [
            position
            for position, value in enumerate(self.classes)
            if value == 1 or spell(value).casefold() in _AFFIRMATIVE_WORDS
        ]
        return named[0] if len(self.classes) == 2 and len(named) == 1 else None

    @property
    def evidence_for(self) -> int | None:
        """The position of the class that weights of evidence are about, if there is one."""
        if self.positive_is_chosen:
            return self.positive
        return 1 if len(self.classes) == 2 else None

    def position(self, given: Value, option: str) -> int:
        """Return the position of the class that a user named, by its value or by its spelling."""
        try:
            return self.classes.index(self.kind.parse(given))
        except (ValueError, ArithmeticError):
            advice = suggestion(str(given), map(spell, self.classes))
            raise InputError(
                f"{option} names {quoted(given)}, which is no class; {advice}"
            ) from None

    def event(self, position: int) -> str:
        """Return one class in the words that follow "the rate of"."""
        name = self.column.name
        written = label(self.classes[position])
        if self.cuts is not None:
            is_one_sided = written[0] in "<>"
            return f"{name} {written}" if is_one_sided else f"{name} in {written}"
        if self.kind is Kind.TEXT:
            return f"{written} in {name}"
        return f"{name} = {written}"
