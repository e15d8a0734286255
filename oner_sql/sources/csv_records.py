"""This module splits lines of delimited text into records, with Python's csv module."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from oner_sql.errors import InputError

# The fields of one row of a file. A record has several lines if a quoted field has line breaks.
CsvRecord: TypeAlias = list[str]

# This delimiter stands for any run of spaces and tabs.
WHITESPACE = " "


class CommonWidth(NamedTuple):
    """The common width is the number of fields that most records have."""

    fields: int
    # How many records have it.
    records: int


def raw_records(lines: Iterable[str], delimiter: str) -> Iterator[CsvRecord]:
    """Return the records with their fields as typed."""
    if delimiter == WHITESPACE:
        return _split_on_whitespace(lines)
    return csv.reader(lines, delimiter=delimiter)


def strict_records(lines: Iterable[str], delimiter: str) -> Iterator[CsvRecord]:
    """Return the same as `raw_records`, but raise `csv.Error` at a misplaced quote."""
    if delimiter == WHITESPACE:
        return _split_on_whitespace(lines)
    return csv.reader(lines, delimiter=delimiter, strict=True)


def stripped_records(lines: Iterable[str], delimiter: str) -> list[CsvRecord]:
    """Return the records without any spaces around their fields."""
    if delimiter == WHITESPACE:
        records = _split_on_whitespace(lines)
    else:
        records = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return [[field.strip() for field in record] for record in records]


def _split_on_whitespace(lines: Iterable[str]) -> Iterator[CsvRecord]:
    spaced = (line.expandtabs().strip() for line in lines)
    return csv.reader(spaced, delimiter=" ", skipinitialspace=True)


def count_filled(record: CsvRecord) -> int:
    """Return how many of a record's fields are not blank."""
    return len([field for field in record if field.strip()])


def is_blank(record: CsvRecord) -> bool:
    return count_filled(record) == 0


def without_blanks(records: Iterable[CsvRecord]) -> list[CsvRecord]:
    return [record for record in records if not is_blank(record)]


def common_width(records: Iterable[CsvRecord]) -> CommonWidth:
    """Return the commonest width among the records that are not blank. The wider wins a tie."""
    counts = Counter(len(record) for record in without_blanks(records))
    widths = [CommonWidth(fields, count) for fields, count in counts.items()]
    return max(widths, key=lambda each: (each.records, each.fields), default=CommonWidth(1, 0))


def not_csv(title: str, error: Exception) -> InputError:
    """Return the error for a file that the csv module could not split."""
    return InputError(f"{title} is not laid out as CSV ({error}); check its quotes")
