"""This module works out how a CSV file is laid out, from its first and last lines."""

import csv
import re
from collections.abc import Sequence
from enum import StrEnum
from itertools import islice

from msgspec import Struct

from oner_sql.schema.access import Access
from oner_sql.sources import record_kinds
from oner_sql.sources.csv_records import (
    WHITESPACE,
    CsvRecord,
    not_csv,
    raw_records,
    stripped_records,
    without_blanks,
)
from oner_sql.sources.delimiter_sniffing import sniff_delimiter
from oner_sql.sources.header_sniffing import TableStart, sniff_start
from oner_sql.sources.local_files import TextFile, not_utf8
from oner_sql.sources.source import check_width
from oner_sql.sources.usage import Usage

# This many lines are read at each end of a file. At the bottom, they must lie within the bytes.
_SAMPLE_LINES = 100
_TAIL_BYTES = 2**16


class NonDataReason(StrEnum):
    """A non-data reason is why a record is left out, in the words of the note that says so."""

    FOOTER = "totals or notes at the foot"
    UNITS = "units under the header"
    REPEATED_HEADER = "repeats of the header"
    TEXT_LINE = "lines of text"


class NonDataRecord(Struct, frozen=True):
    """A non-data record is one that is left out wherever it stands below the header."""

    fields: CsvRecord
    reason: NonDataReason


class Layout(Struct, frozen=True):
    """A layout says how the lines of one CSV file make a table."""

    delimiter: str
    # There is one for each field. It is blank where the header has none.
    names: Sequence[str]
    has_header: bool = False
    # The number of records above the table.
    title_records: int = 0
    # Whether fields have spaces around them that are no part of their values.
    padded: bool = False
    non_data: tuple[NonDataRecord, ...] = ()
    # Whether DuckDB would misread the file as it stands.
    needs_rewriting: bool = False
    # The names with any spaces around them, if those may be meant. Otherwise it is empty.
    typed_names: Sequence[str] = ()

    @property
    def records_above_data(self) -> int:
        if self.has_header:
            return self.title_records + 1
        return self.title_records

    @property
    def headings(self) -> Sequence[str]:
        """Return the names as they pass through to an output."""
        return self.typed_names if self.typed_names else self.names


class CsvFile(Struct, frozen=True):
    """A CSV file is a text file together with its layout."""

    text: TextFile
    layout: Layout

    @property
    def delimiter(self) -> str:
        """Return the delimiter on disk. A rewritten copy has its own, and keeps the old layout."""
        if self.text.delimiter is not None:
            return self.text.delimiter
        return self.layout.delimiter

    @property
    def rejects_id(self) -> int:
        """Return the number in the name of DuckDB's table of this file's rejected lines."""
        return abs(hash(self.text.path))


class _FileEnds(Struct, frozen=True):
    """A file's ends are its first and last records, as one delimiter splits them."""

    delimiter: str
    first: list[CsvRecord]
    # The first records again, with any spaces around their fields.
    first_raw: list[CsvRecord]
    last: list[CsvRecord]


def sniff_layout(file: TextFile, access: Access, usage: Usage) -> Layout:
    """Return a file's layout, as the options give it or else as its lines suggest."""
    skip = 0 if access.skip is None else access.skip
    lines = _first_lines(file, skip + _SAMPLE_LINES)
    try:
        delimiter = _delimiter(file, lines[skip:], access, usage)
        ends = _FileEnds(
            delimiter,
            first=stripped_records(lines, delimiter),
            first_raw=list(raw_records(lines, delimiter)),
            last=_last_records(file, delimiter),
        )
    except (csv.Error, ValueError) as error:
        raise not_csv(file.title, error) from None

    start = sniff_start(file, ends.first, access, usage)
    if start.is_header:
        return _layout_with_header(ends, lines, start, access)
    return _layout_without_header(ends, lines, start)


def _first_lines(file: TextFile, count: int) -> list[str]:
    with file.opened() as text:
        lines = list(islice(text, count))
    if lines and "\0" in lines[0]:  # as in UTF-16 without a byte order mark
        raise not_utf8(file.title)
    return lines


def _last_records(file: TextFile, delimiter: str) -> list[CsvRecord]:
    with file.path.open("rb") as data:
        data.seek(max(file.path.stat().st_size - _TAIL_BYTES, 0))
        lines = data.read().splitlines()[-_SAMPLE_LINES:]
    # Each line is split by itself, since the first may start inside a quoted field.
    records = []
    for line in lines:
        records += stripped_records([line.decode(errors="replace")], delimiter)
    return records


def _delimiter(file: TextFile, lines: Sequence[str], access: Access, usage: Usage) -> str:
    if file.delimiter is not None:
        return file.delimiter
    if access.delimiter is not None:
        return access.delimiter
    return sniff_delimiter(lines, usage)


def _layout_with_header(
    ends: _FileEnds, lines: Sequence[str], start: TableStart, access: Access
) -> Layout:
    rows = without_blanks(ends.first[start.index + 1 :])
    names = _without_trailing_delimiters(ends.first[start.index], rows)
    check_width(len(names))

    footer = _footer(ends, rows, len(names))
    non_data = [NonDataRecord(record, NonDataReason.FOOTER) for record in footer]
    below_first = [row for row in rows[1:] if row not in footer]
    if below_first and record_kinds.is_units(rows[0], below_first, access.null):
        non_data.append(NonDataRecord(rows[0], NonDataReason.UNITS))
    # Under a header of numbers, a row that looks the same may well be data.
    if len(names) > 1 and not all(map(record_kinds.is_number, names)):
        non_data.append(NonDataRecord(names, NonDataReason.REPEATED_HEADER))

    padded = _is_padded(ends, lines, start)
    typed_names = ends.first_raw[start.index][: len(names)]
    if padded or [name.strip() for name in typed_names] != names:
        typed_names = []
    return Layout(
        ends.delimiter,
        names,
        has_header=True,
        title_records=start.index,
        padded=padded,
        non_data=tuple(non_data),
        needs_rewriting=_needs_rewriting(ends, start),
        typed_names=typed_names,
    )


def _layout_without_header(ends: _FileEnds, lines: Sequence[str], start: TableStart) -> Layout:
    width = len(ends.first[start.index])
    check_width(width)
    footer = _footer(ends, without_blanks(ends.first[start.index + 1 :]), width)
    return Layout(
        ends.delimiter,
        [f"column{i + 1}" for i in range(width)],
        title_records=start.index,
        padded=_is_padded(ends, lines, start),
        non_data=tuple(NonDataRecord(record, NonDataReason.FOOTER) for record in footer),
        needs_rewriting=_needs_rewriting(ends, start),
    )


def _without_trailing_delimiters(header: CsvRecord, rows: Sequence[CsvRecord]) -> CsvRecord:
    """Return a header without the blank names at its end that the first row has no field for."""
    row_width = len(rows[0]) if rows else 0
    names = list(header)
    while not names[-1] and len(names) > row_width:
        names.pop()
    return names


def _footer(ends: _FileEnds, rows: Sequence[CsvRecord], width: int) -> list[CsvRecord]:
    if width == 1:  # a note cannot be told from a value
        return []
    return record_kinds.footer(ends.last, rows)


def _is_padded(ends: _FileEnds, lines: Sequence[str], start: TableStart) -> bool:
    """Return whether spaces around fields are there for looks, and are no part of the values."""
    top = ends.first_raw[start.index : start.index + 1]
    below = ends.first_raw[start.index + 1 :]
    if _has_outer_spaces(top) and _has_outer_spaces(below):
        return True
    # A space may follow every delimiter, as in "1, 2, 3".
    first_characters = {field[0] for row in below for field in row[1:] if field}
    return first_characters == {" "} and f"{ends.delimiter} " in "".join(lines)


def _has_outer_spaces(records: Sequence[CsvRecord]) -> bool:
    return any(field != field.strip() for record in records for field in record)


def _needs_rewriting(ends: _FileEnds, start: TableStart) -> bool:
    """Return whether the file is split on whitespace, or has a line break in a title or name."""
    if ends.delimiter == WHITESPACE:
        return True
    top = ends.first_raw[: start.index + 1]
    return any(re.search("[\r\n]", field) for record in top for field in record)
