"""These rules tell what a record is: a header, data, a row of units, totals or a note.

A field is a number, a missing value, or else a word.
"""

import re
from collections.abc import Collection, Iterable, Sequence

from oner_sql.schema.spellings import MISSING_WORDS
from oner_sql.sources.csv_records import CsvRecord, count_filled, is_blank

# A column is numeric if it has more than this many numbers for each word.
_NUMBERS_PER_WORD = 4
_NUMBER = re.compile(r"\W{0,2}\d[\d.,]*([eE][-+]?\d+)?\W?")
_STARTS_AS_NUMBER = re.compile(r"\W*\d")
_YEAR = re.compile(r"(19|20)\d\d")
_TOTAL = re.compile(r"(?i)\W*((grand |sub-?)?totals?|sum|summe|gesamt|average|mean)\b\W*")
# A comment or footnote, "Source: ...", four words or more, or "12 rows".
_NOTE = re.compile(r"[#*(].*|.*[^\W\d]: .*|(\S+ ){3}.*|\d+ (rows|records).*")


def is_number(field: str) -> bool:
    """Return whether a field looks like a number, which may have a sign or a symbol."""
    return _NUMBER.fullmatch(field) is not None


def has_number(fields: Iterable[str]) -> bool:
    return any(map(is_number, fields))


def _is_word(field: str) -> bool:
    return field.lower() not in MISSING_WORDS and not is_number(field)


def _has_word(fields: Iterable[str]) -> bool:
    return any(map(_is_word, fields))


def _column(rows: Sequence[CsvRecord], position: int) -> list[str]:
    return [row[position] for row in rows if position < len(row)]


def _is_numeric(column: Sequence[str]) -> bool:
    numbers = list(filter(is_number, column))
    words = list(filter(_is_word, column))
    return len(numbers) > _NUMBERS_PER_WORD * len(words)


def _fields_above_numbers(record: CsvRecord, rows: Sequence[CsvRecord]) -> list[str]:
    """Return the record's fields in those columns where the rows hold numbers."""
    return [field for i, field in enumerate(record) if _is_numeric(_column(rows, i))]


def _recurring_fields(record: CsvRecord, rows: Sequence[CsvRecord]) -> list[str]:
    """Return the record's fields that some row also has, in the same column."""
    return [field for i, field in enumerate(record) if field and field in _column(rows, i)]


def has_word_above_numbers(record: CsvRecord, rows: Sequence[CsvRecord]) -> bool:
    """Return whether a record has a word above a numeric column, as a header would."""
    return _has_word(_fields_above_numbers(record, rows))


def is_data(record: CsvRecord, rows: Sequence[CsvRecord]) -> bool:
    """Return whether a first record is too like the rows below it to be their header."""
    rows = [row for row in rows if row != record]
    if has_word_above_numbers(record, rows):
        return False
    recurring = _recurring_fields(record, rows)
    if len(recurring) > len(record) / 2:
        return True
    numbers = list(filter(is_number, record))
    if not numbers:
        return False
    return _has_word(recurring) or not _could_be_names(numbers)


def _could_be_names(numbers: list[str]) -> bool:
    """Return whether numbers make believable column names, as years or 0, 1, 2 do."""
    if all(map(_YEAR.fullmatch, numbers)):
        return True
    return all(map(str.isdecimal, numbers)) and numbers == sorted(set(numbers), key=int)


def is_units(record: CsvRecord, rows: Sequence[CsvRecord], nulls: Collection[str]) -> bool:
    """Return whether a record gives the units of the rows below it.

    Such a record has words and no number above the numeric columns, and no word that recurs.
    """
    above_numbers = _fields_above_numbers(record, rows)
    if any(map(_STARTS_AS_NUMBER.match, above_numbers)):
        return False
    if _has_word(_recurring_fields(record, rows)):
        return False
    units = [field for field in above_numbers if _is_word(field) and field not in nulls]
    if len(units) == 1:
        # One word may be a stray value, unless all the other fields are blank.
        return count_filled(record) == 1 and len(record) > 1
    return len(units) > 1


def is_note(record: CsvRecord) -> bool:
    """Return whether a record has a comment or a sentence in its first field, and nothing else."""
    return count_filled(record) == 1 and _NOTE.fullmatch(record[0]) is not None


def footer(last_records: Sequence[CsvRecord], first_rows: Sequence[CsvRecord]) -> list[CsvRecord]:
    """Return the totals and notes that end a file, from the bottom up."""
    # If the first column holds sentences, one at the end may be a row with missing values.
    data_has_prose = any(_NOTE.fullmatch(row[0]) for row in first_rows if count_filled(row) > 1)
    found = []
    for index in reversed(range(1, len(last_records))):
        record = last_records[index]
        others = [row for row in (*first_rows, *last_records) if row != record]
        if (
            _stands_apart(record, above=last_records[index - 1])
            or (is_note(record) and not data_has_prose)
            or _is_totals(record, others)
        ):
            found.append(record)
        elif not is_blank(record):
            break
    return found


def _stands_apart(record: CsvRecord, above: CsvRecord) -> bool:
    """Return whether a record is a lone word after a blank line."""
    return count_filled(record) == 1 and is_blank(above) and _is_word(record[0])


def _is_totals(record: CsvRecord, others: Sequence[CsvRecord]) -> bool:
    """Return whether a record's only word is a label such as Total, which does not recur."""
    filled = [field for field in record if field]
    if not filled:
        return False
    label, *rest = filled
    # A name may start with such a word, but its row would be complete.
    is_complete = len(filled) == len(record)
    match = _TOTAL.fullmatch(label) if is_complete else _TOTAL.match(label)
    if match is None or _has_word(rest):
        return False
    return label not in _recurring_fields(record, others)
