"""This module finds where the table starts in a CSV file, and whether it has a header."""

from collections.abc import Sequence

from msgspec import Struct

from oner_sql.errors import InputError, quoted
from oner_sql.schema.access import Access
from oner_sql.sources import record_kinds
from oner_sql.sources.csv_records import (
    CsvRecord,
    common_width,
    count_filled,
    is_blank,
    without_blanks,
)
from oner_sql.sources.local_files import TextFile
from oner_sql.sources.usage import Usage

# In a narrower table, a title may well fill most of the columns.
_MIN_WIDE_COLUMNS = 3


class TableStart(Struct, frozen=True):
    """A table's start is its first record. Any records above it are a title."""

    index: int
    is_header: bool


def sniff_start(
    file: TextFile, records: Sequence[CsvRecord], access: Access, usage: Usage
) -> TableStart:
    """Return the start of the table among a file's first records."""
    skip = 0 if access.skip is None else access.skip
    candidates = [i for i in range(skip, len(records)) if not is_blank(records[i])]
    if not candidates:
        raise InputError(f"{file} has no header and no rows; check --skip, or export it again")
    if access.skip is not None:
        return TableStart(candidates[0], is_header=access.header)

    width = common_width(records).fields
    first_of_width = next(i for i in candidates if len(records[i]) == width)
    if not access.header:
        return TableStart(first_of_width, is_header=False)
    for index in candidates:
        if count_filled(records[index]) > width / 2 and usage.has_model_column(records[index]):
            return TableStart(index, is_header=True)
    trained_without_header = usage.trained.unnamed > 0
    if trained_without_header and not _names_numeric_column(records, first_of_width):
        return TableStart(first_of_width, is_header=False)

    header = _header_index(records, candidates, width)
    if header is None or _is_data(records, header):
        raise InputError(
            f"{file} seems to have no header, as it starts with "
            f"{quoted(', '.join(records[candidates[0]]))}; if it has, give the number of lines "
            "above it with --skip (even 0), and any unusual --delimiter; else add: --no-header"
        )
    return TableStart(header, is_header=True)


def _names_numeric_column(records: Sequence[CsvRecord], index: int) -> bool:
    return record_kinds.has_word_above_numbers(records[index], records[index + 1 :])


def _is_data(records: Sequence[CsvRecord], index: int) -> bool:
    return record_kinds.is_data(records[index], without_blanks(records[index + 1 :]))


def _header_index(
    records: Sequence[CsvRecord], candidates: Sequence[int], width: int
) -> int | None:
    """Return the index of the first record that names every column in use.

    Failing that, return that of the very first record, if it names most of them.
    """
    in_use = {i for record in records for i in _filled_positions(record[:width])}
    # The first column is often an index, which has no name.
    needing_names = in_use - {min(in_use, default=0)}
    for index in candidates:
        record = records[index]
        if needing_names <= _filled_positions(record):
            return index
        if len(in_use) >= _MIN_WIDE_COLUMNS and count_filled(record) > len(in_use) / 2:
            break  # this is too full for a title, so the header cannot be further down

    first = records[candidates[0]]
    names_most = count_filled(first) > (len(in_use) + 1) / 2
    if len(first) == width and names_most:
        return candidates[0]
    return None


def _filled_positions(record: CsvRecord) -> set[int]:
    return {i for i, field in enumerate(record) if field}
