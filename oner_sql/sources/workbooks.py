"""This module reads workbooks with calamine. A sheet is copied to CSV, and then read as one."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.errors import InputError, quoted, suggestion
from oner_sql.schema.columns import spell
from oner_sql.sources import delimited
from oner_sql.sources.casting import cast_table
from oner_sql.sources.layout import CsvFile, sniff_layout
from oner_sql.sources.local_files import title_of, write_csv_copy
from oner_sql.sources.source import Source
from oner_sql.sources.text_table import StoredTypes
from oner_sql.sources.usage import Usage

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook


class _Worksheet(Struct, frozen=True):
    """A worksheet is one sheet's name and its cells, as Python values."""

    name: str
    rows: Sequence[Sequence[Any]]


def read(engine: EmbeddedEngine, paths: Sequence[str], usage: Usage) -> Source:
    """Return one sheet from each workbook, together as one source."""
    sheets = [_read_sheet(path, engine.access.sheet, usage.trained.sheet) for path in paths]
    files = []
    for path, sheet in zip(paths, sheets, strict=True):
        copy = write_csv_copy(engine, title_of(path), (map(_cell_text, row) for row in sheet.rows))
        files.append(CsvFile(copy, sniff_layout(copy, engine.access, usage)))

    sheet, layout = sheets[0], files[0].layout
    stored = _stored_types(sheet.rows[layout.records_above_data :])
    table = structs.replace(delimited.text_table(engine, files, usage), stored=stored)
    source = cast_table(engine, table, usage)

    notes = source.notes
    if not usage.every_row:
        notes = (f"The rows are from the sheet {quoted(sheet.name)}.", *notes)
    reading = {**source.reading, **delimited.header_reading(layout)}
    return structs.replace(source, notes=notes, reading=reading)


def _cell_text(cell: Any) -> str:
    return spell(cell) if isinstance(cell, float | bool) else str(cell)


def _stored_types(rows: Sequence[Sequence[Any]]) -> StoredTypes:
    numbers = set()
    strings = set()
    for position, cells in enumerate(zip(*rows, strict=True)):
        types = set(map(type, cells))
        if types & {int, float}:
            numbers.add(position)
        elif types == {str}:
            strings.add(position)
    return StoredTypes(numbers=frozenset(numbers), strings=frozenset(strings))


def _read_sheet(path: str, given: str | None, trained: str | None) -> _Worksheet:
    """Return the sheet that was asked for, or that of training, or the only one with a table."""
    from python_calamine import CalamineError, CalamineWorkbook

    title = title_of(path)
    try:
        with Path(path).open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = _candidate_names(book, title, given, trained)
            sheets = [
                book.get_sheet_by_name(name, load_merged_cells=False) for name in names if name
            ]
            sheet = _only_table(sheets, title)
            return _Worksheet(sheet.name, sheet.to_python(skip_empty_area=False))
    except CalamineError as error:
        raise InputError(
            f"{title} is not a readable workbook ({error}); if it is an archive, unpack "
            "it; else save it as CSV, or as .xlsx without a password"
        ) from None


def _candidate_names(
    book: "CalamineWorkbook", title: str, given: str | None, trained: str | None
) -> list[str]:
    """Return the names of the sheets that may hold the table."""
    from python_calamine import SheetVisibleEnum

    names = book.sheet_names
    if given is not None:
        if given not in names:
            raise InputError(f"{title} has no sheet {quoted(given)}; {suggestion(given, names)}")
        return [given]
    if trained is not None and trained in names:
        return [trained]
    return [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]


def _only_table(sheets: Sequence["CalamineSheet"], title: str) -> "CalamineSheet":
    """Return the one sheet with a table. A lone row or column counts only if nothing else does."""
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1]
    if not tables:
        tables = [sheet for sheet in sheets if sheet.height > 0]
    if not tables:
        raise InputError(f"{title} has no rows; check --sheet, or export it again")
    if len(tables) > 1:
        largest = max(tables, key=lambda sheet: sheet.height * sheet.width)
        listed = ", ".join(quoted(sheet.name) for sheet in tables)
        raise InputError(
            f"{title} has tables on the sheets {listed}; "
            f"name one, as in: --sheet {shlex.quote(largest.name)}"
        )
    return tables[0]
