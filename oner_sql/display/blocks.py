"""The paragraphs and tables that every printed result is made of."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

from oner_sql.display.formats import listed, plural

_NAMES_SHOWN = 10


@dataclass(frozen=True)
class Paragraph:
    text: str
    # A "lead" is the finding, and a "warning" is what must not be missed.
    tone: Literal["lead", "warning", "plain"] = "plain"


@dataclass(frozen=True)
class Table:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    # One letter for each column: "l" for text, on the left, and "r" for figures.
    align: str


Block: TypeAlias = Paragraph | Table


class TableColumn(NamedTuple):
    header: str
    cells: Sequence[str]
    align: str


def text_column(header: str, cells: Iterable[str]) -> TableColumn:
    return TableColumn(header, list(cells), "l")


def figure_column(header: str, cells: Iterable[str]) -> TableColumn:
    return TableColumn(header, list(cells), "r")


def position_column(header: str, rows: int) -> TableColumn:
    """Return a column that counts the rows from 1."""
    return figure_column(header, (str(position + 1) for position in range(rows)))


def table(title: str, columns: Sequence[TableColumn]) -> Table:
    """Return the table that has these columns."""
    headers, cells, align = zip(*columns, strict=True)
    return Table(title, headers, list(zip(*cells, strict=True)), "".join(align))


def named_figures(figures: Sequence[tuple[str, str]]) -> Table:
    """Return a table with no header, and a name and a figure on each line."""
    return Table("", (), figures, "ll")


def abridged(full: Table, most: int, what: str) -> Table:
    """Return the first and last rows of a long table, and a row that says how many lie between."""
    if len(full.rows) <= most:
        return full
    first = most * 2 // 3
    last = most // 3
    gap = [""] * len(full.align)
    first_text_column = max(full.align.find("l"), 0)
    gap[first_text_column] = f"... {len(full.rows) - first - last:,} more {what}"
    return replace(full, rows=[*full.rows[:first], gap, *full.rows[-last:]])


def remarks(
    skipped: Mapping[str, str], left_out: Mapping[str, int], notes: Sequence[str]
) -> Iterator[Block]:
    """Yield which columns and rows were not used and why, and then any other notes."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in skipped.items():
        by_reason.setdefault(reason, []).append(name)
    for reason, names in by_reason.items():
        yield Paragraph(f"Set aside {listed(names, _NAMES_SHOWN)}: {reason}.")
    for reason, rows in left_out.items():
        yield Paragraph(f"Left out {plural(rows, 'row')} with {reason}.")
    yield from map(Paragraph, notes)
