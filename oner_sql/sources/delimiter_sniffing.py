"""This module finds a CSV file's delimiter from its first lines."""

import csv
import re
from collections.abc import Sequence

from oner_sql.sources import record_kinds
from oner_sql.sources.csv_records import (
    WHITESPACE,
    CsvRecord,
    common_width,
    stripped_records,
    without_blanks,
)
from oner_sql.sources.usage import Usage

# They are in order of preference, for when several fit equally well.
_DELIMITERS = ("\t", ";", "|", ",")
# Spaces part the words of any text, so they must give over this share of rows the same width.
_WHITESPACE_AGREEMENT = 0.9
# Some files have one tab among the spaces of each line. This lets whitespace beat the tab there.
_LONE_TAB_BONUS = 1
# A semicolon, a pipe, or a comma that is not between digits.
_OTHER_DELIMITER = re.compile(r"[;|]|\D,|,\D")


def sniff_delimiter(lines: Sequence[str], usage: Usage) -> str:
    """Return the delimiter that gives the most lines the same number of fields."""
    candidates = [*_DELIMITERS, WHITESPACE]
    if trained := usage.trained.delimiter:
        candidates.insert(0, trained)
    scores = {candidate: _score(candidate, lines, usage) for candidate in candidates}
    best = max(scores, key=lambda candidate: scores[candidate])
    if scores[best] > 0:
        return best
    return _unused_delimiter(lines)


def _unused_delimiter(lines: Sequence[str]) -> str:
    """Return a delimiter for a file of one column: one that splits no line, if there is any."""
    for delimiter in (",", *_DELIMITERS):
        if not any(delimiter in line for line in lines):
            return delimiter
    return ","


def _score(delimiter: str, lines: Sequence[str], usage: Usage) -> int:
    """Return how many records have the same width with this delimiter, or 0 if it is ruled out."""
    try:
        records = without_blanks(stripped_records(lines, delimiter))
    except (csv.Error, ValueError):  # as for a long line that this delimiter does not split
        return 0
    width = common_width(records)
    if width.fields == 1 or _has_one_column_header(records, usage):
        return 0
    if delimiter == WHITESPACE:
        return _whitespace_score(lines, records, width.records, usage)
    return width.records


def _whitespace_score(
    lines: Sequence[str], records: Sequence[CsvRecord], agreeing: int, usage: Usage
) -> int:
    """Return the score of whitespace, which needs more proof than the other delimiters."""
    rows_below_first = len(records) - 1
    if agreeing <= _WHITESPACE_AGREEMENT * rows_below_first:
        return 0
    fields = [field for record in records for field in record]
    is_aligned = all("  " in line and "," not in line for line in lines[1:] if line.strip())
    if not is_aligned and not record_kinds.has_number(fields):
        return 0
    if _OTHER_DELIMITER.search(" ".join(fields)):
        return 0
    if usage.has_model_column([lines[0].strip()]):  # the whole line is one name with spaces
        return 0
    if is_aligned and lines[-1].count("\t") == 1:
        return agreeing + _LONE_TAB_BONUS
    return agreeing


def _has_one_column_header(records: Sequence[CsvRecord], usage: Usage) -> bool:
    """Return whether the first record is one field that names the only column, and is no title."""
    first, *rest = records
    if len(first) != 1 or not rest:
        return False
    second, *below = rest
    if len(second) == 1:
        return False
    if record_kinds.has_word_above_numbers(second, below) or usage.has_model_column(second):
        return False  # the second record is the header
    if usage.has_model_column(first) or first[0].isidentifier():
        return True
    # Words that come again are a value, so the header must be above them.
    return second in below and not record_kinds.has_number(second)
