"""This module reads CSV and TSV files. Python sniffs their layout, and DuckDB reads their text."""

import csv
from collections.abc import Sequence

from msgspec import structs

from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.errors import EngineError, InputError, quoted
from oner_sql.sources.casting import cast_table
from oner_sql.sources.csv_records import not_csv, raw_records, strict_records
from oner_sql.sources.layout import CsvFile, Layout, sniff_layout
from oner_sql.sources.local_files import TextFile, write_csv_copy
from oner_sql.sources.non_data_rows import LEFT_OUT, CsvNonDataRows
from oner_sql.sources.source import Source
from oner_sql.sources.text_table import TextOrigin, TextTable, distinct_names
from oner_sql.sources.usage import Usage
from oner_sql.sql import file_scans
from oner_sql.sql.file_scans import CsvOptions

# DuckDB's error has these words when a file mixes line ends.
_MIXED_LINE_ENDS = "state machine"


def read(engine: EmbeddedEngine, texts: Sequence[TextFile], usage: Usage) -> Source:
    """Return CSV files with the same columns as one source."""
    files = [CsvFile(text, sniff_layout(text, engine.access, usage)) for text in texts]
    is_rewritten = any(file.layout.needs_rewriting for file in files)
    try:
        if is_rewritten:
            source = _read_copies(engine, files, usage)
        else:
            source = _read_in_place(engine, files, usage)
    except EngineError as error:
        if _MIXED_LINE_ENDS not in str(error):
            raise
        is_rewritten = True
        source = _read_copies(engine, files, usage)

    layout = files[0].layout
    has_non_data = any(note.startswith(LEFT_OUT) for note in source.notes)
    reading = {
        **source.reading,
        **header_reading(layout),
        "skip": layout.title_records if layout.title_records else engine.access.skip,
        "padded": layout.padded,
        "untidy": is_rewritten or has_non_data,
    }
    return structs.replace(source, reading=reading)


def header_reading(layout: Layout) -> dict[str, int]:
    """Return what a model remembers of a file without a header: its number of columns."""
    if layout.has_header:
        return {}
    return {"unnamed": len(layout.names)}


def _read_in_place(engine: EmbeddedEngine, files: Sequence[CsvFile], usage: Usage) -> Source:
    return cast_table(engine, text_table(engine, files, usage), usage)


def _read_copies(engine: EmbeddedEngine, files: Sequence[CsvFile], usage: Usage) -> Source:
    return _read_in_place(engine, [_rewritten(engine, file) for file in files], usage)


def _rewritten(engine: EmbeddedEngine, file: CsvFile) -> CsvFile:
    """Return a copy of a file in plain CSV, for one that Python can split and DuckDB cannot."""
    layout = file.layout
    with file.text.opened() as lines:
        if layout.padded:  # spaces may follow a closing quote
            records = raw_records(lines, layout.delimiter)
        else:
            records = strict_records(lines, layout.delimiter)
        try:
            return CsvFile(write_csv_copy(engine, file.text.title, records), layout)
        except csv.Error as error:
            raise not_csv(file.text.title, error) from None


def text_table(engine: EmbeddedEngine, files: Sequence[CsvFile], usage: Usage) -> TextTable:
    """Return CSV files as one table of text, whose columns are in the first file's order."""
    writer = engine.writer
    layout = files[0].layout
    names = distinct_names(layout.names)
    options = []
    non_data = []
    for file in files:
        _check_same_columns(files[0], file)
        options.append(_csv_options(file, names))
        non_data += _non_data_rows(file.layout, names)
    relation = file_scans.csv_relation(writer, options, len(names), keep_empty_rows=usage.every_row)
    is_not_data = file_scans.is_among(writer, dict.fromkeys(non_data), len(names))
    return TextTable(
        TextOrigin.CSV,
        relation,
        names,
        headings=layout.headings,
        unnamed=frozenset(i for i, name in enumerate(layout.names) if not name),
        non_data=CsvNonDataRows(engine, files, is_not_data),
        comma_is_likely=layout.delimiter == ";",
    )


def _check_same_columns(first: CsvFile, other: CsvFile) -> None:
    differing = set(distinct_names(first.layout.names)) ^ set(distinct_names(other.layout.names))
    if differing:
        raise InputError(
            f"only one of {first.text} and {other.text} has a column {quoted(min(differing))}; "
            "narrow the pattern to files with the same columns"
        )


def _csv_options(file: CsvFile, table_names: list[str]) -> CsvOptions:
    return CsvOptions(
        path=str(file.text.path),
        delimiter=file.delimiter,
        skip=file.layout.records_above_data,
        positions=tuple(table_names.index(name) for name in distinct_names(file.layout.names)),
        padded=file.layout.padded,
        # Left to itself, DuckDB would take a line break inside the first record for the line end.
        has_crlf=file.text.is_csv_copy,
        rejects_id=file.rejects_id,
    )


def _non_data_rows(layout: Layout, table_names: list[str]) -> list[tuple[str, ...]]:
    """Return a file's non-data records, with their fields in the order of the table's columns."""
    file_names = distinct_names(layout.names)
    rows = []
    for record in layout.non_data:
        by_name = dict(zip(file_names, record.fields, strict=False))
        rows.append(tuple(by_name.get(name, "") for name in table_names))
    return rows
