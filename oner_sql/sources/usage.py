"""What a source's columns are wanted for, which the reader of a file or a frame must know."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from oner_sql.schema.access import Reading
from oner_sql.schema.columns import Kind


def is_among(name: str, names: Iterable[str]) -> bool:
    """Return whether a name is one of these, in any letter case."""
    return any(name.casefold() == each.casefold() for each in names)


@dataclass(frozen=True, kw_only=True)
class Usage(ABC):
    """The questions that a reader asks about the columns. Names match in any letter case."""

    # The user's filter, which sees parsed values.
    where: str | None = None
    # Whether even an empty row must stay, as when each row gets a prediction.
    every_row: bool = False

    @property
    @abstractmethod
    def names(self) -> set[str]:
        """All the columns that are asked for by name."""

    @abstractmethod
    def uses(self, name: str, *, is_last: bool) -> bool:
        """Return whether this column's values must parse."""

    @property
    def whole(self) -> bool:
        """Whether the columns that are not used must be read too."""
        return True

    @property
    def passing(self) -> str | None:
        """The output that columns pass through to: a file format, or "frame".

        They are then kept unchanged, and their parsed values are added as `Source.converted`.
        """
        return None

    @property
    def schema_only(self) -> bool:
        """Whether only the columns are wanted, and not the rows."""
        return False

    @property
    def trained(self) -> Reading:
        """How a model's training data was read. Without a model, it is all defaults."""
        return Reading()

    @property
    def has_model(self) -> bool:
        """Whether some column's kind is known from a model."""
        return False

    def is_target(self, name: str, *, is_last: bool) -> bool:
        """Return whether this column is to be learned."""
        return False

    def is_categorical(self, name: str) -> bool:
        """Return whether the user declared this column categorical."""
        return False

    def kind_of(self, name: str) -> Kind | None:
        """Return the kind that a model learned this column as, or None if it did not."""
        return None

    def has_model_column(self, names: Iterable[str]) -> bool:
        """Return whether any of these names is one of a model's columns."""
        return any(self.kind_of(name) is not None for name in names)


@dataclass(frozen=True, kw_only=True)
class LearningUsage(Usage):
    """The columns are to be learned from, so their kinds are not yet known."""

    # The columns whose values must parse. None stands for all but the `unused`.
    used: tuple[str, ...] | None
    unused: tuple[str, ...]
    categorical: tuple[str, ...]
    # The target's name, if one was given.
    target: str | None
    target_is_last: bool
    schema_only: bool = False

    @property
    def names(self) -> set[str]:
        named = {*(self.used or ()), *self.unused, *self.categorical}
        return named if self.target is None else named | {self.target}

    def uses(self, name: str, *, is_last: bool) -> bool:
        if self.is_target(name, is_last=is_last):
            return True
        if self.used is None:
            return not is_among(name, self.unused)
        return is_among(name, self.used)

    def is_target(self, name: str, *, is_last: bool) -> bool:
        if self.target is None:
            return is_last and self.target_is_last
        return is_among(name, [self.target])

    def is_categorical(self, name: str) -> bool:
        return is_among(name, self.categorical)


@dataclass(frozen=True, kw_only=True)
class ModelUsage(Usage):
    """A model is to be applied to the columns, so they are read as they were in training."""

    # The kinds that the model learned its columns as, and any other columns that must parse.
    kinds: Mapping[str, Kind]
    also: tuple[str, ...]
    # How the model's training data was read, as plain JSON data.
    reading: Mapping[str, Any]
    passing: str | None = None
    # Whether a key is wanted, which is read as an unused column is: it need not parse.
    has_key: bool = False

    @property
    def names(self) -> set[str]:
        return {*self.kinds, *self.also}

    def uses(self, name: str, *, is_last: bool) -> bool:
        return is_among(name, [*self.kinds, *self.also])

    @property
    def whole(self) -> bool:
        return self.passing is not None or self.where is not None or self.has_key

    @property
    def trained(self) -> Reading:
        return msgspec.convert(self.reading, Reading)

    @property
    def has_model(self) -> bool:
        return bool(self.kinds)

    def kind_of(self, name: str) -> Kind | None:
        for learned_name, kind in self.kinds.items():
            if learned_name.casefold() == name.casefold():
                return kind
        return None
