"""The base of every result that users get back."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from oner_sql.display.blocks import Block
from oner_sql.errors import MissingPackageError
from oner_sql.schema.checks import check_choice


class Shown(ABC):
    """A result that prints as text, displays in a notebook, and becomes a data frame."""

    @abstractmethod
    def blocks(self) -> Sequence[Block]:
        """Return what is shown, as paragraphs and tables."""

    @abstractmethod
    def records(self) -> list[dict[str, Any]]:
        """Return the main table, as a dict for each row."""

    def __str__(self) -> str:
        return as_text(self.blocks())

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from oner_sql.display import html

        return html.fragment(self.blocks())

    def to_frame(self, library: str = "pandas") -> Any:
        """Return `records()` as a pandas or Polars frame."""
        return as_frame(self.records(), library)


def as_text(blocks: Sequence[Block]) -> str:
    from oner_sql.display import text  # Rich is loaded only when something is printed

    return text.plain(blocks)


def as_frame(records: list[dict[str, Any]], library: str) -> Any:
    check_choice("library", library, ("pandas", "polars"))
    try:
        module = importlib.import_module(library)
    except ImportError:
        raise MissingPackageError("a data frame", library) from None
    return module.DataFrame(
        {name: [each[name] for each in records] for name in next(iter(records), ())}
    )
