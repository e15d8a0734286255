"""This module accounts for the rows of CSV files that are left out.

Some are records that the layout lists. The others are lines that DuckDB rejects because it cannot
split them into the table's columns. Those may only be notes and totals.
"""

from collections.abc import Sequence

from msgspec import Struct

from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.errors import InputError, quoted
from oner_sql.sources import record_kinds
from oner_sql.sources.csv_records import CsvRecord, stripped_records
from oner_sql.sources.layout import CsvFile, NonDataReason
from oner_sql.sources.local_files import not_utf8
from oner_sql.sql import file_scans
from oner_sql.sql.writer import Expression

# The note on rows that were left out starts with these words.
LEFT_OUT = "Left out"

_MAX_REJECTED_LINES = 100
# Only this many characters of a rejected line are looked at.
_MAX_LINE_LENGTH = 1000
# In a narrower table, a line of one field may be a row that was cut short.
_MIN_WIDTH_FOR_NOTES = 3
# What a message says for each of DuckDB's error types.
_FAULTS = {
    "MISSING COLUMNS": "has too few fields, as a truncated file would",
    "TOO MANY COLUMNS": "has more fields than the header",
    "UNQUOTED VALUE": "has a quote that is not closed or not doubled",
}


class CsvNonDataRows(Struct, frozen=True):
    """These are the `NonDataRows` of CSV files that are read as one table."""

    engine: EmbeddedEngine
    files: Sequence[CsvFile]
    condition: Expression

    def check(self, matched: int) -> list[str]:
        """Return notes on what the last scan left out, or raise if that may have been data."""
        notes = []
        title_records = self.files[0].layout.title_records
        if title_records and self.engine.access.skip is None:
            notes.append(f"The table was taken from line {title_records + 1}.")

        reasons = self._listed_reasons()
        left_out = matched
        for file in self.files:
            for record in self._rejected_records(file):
                left_out += 1
                if not _is_listed(record, file):
                    reasons.append(NonDataReason.TEXT_LINE)
        if left_out > len(reasons):
            reasons.append(NonDataReason.REPEATED_HEADER)
        if left_out:
            rows = "1 row that is" if left_out == 1 else f"{left_out:,} rows that are"
            notes.append(f"{LEFT_OUT} {rows} not data: {', '.join(dict.fromkeys(reasons))}.")
        return notes

    def _listed_reasons(self) -> list[NonDataReason]:
        """Return a reason for each non-data record that was seen. A header may never repeat."""
        listed = [record for file in self.files for record in file.layout.non_data]
        return [each.reason for each in listed if each.reason is not NonDataReason.REPEATED_HEADER]

    def _rejected_records(self, file: CsvFile) -> list[CsvRecord]:
        """Return the lines that DuckDB rejected. Raise if there are many, or one may be data."""
        sql = file_scans.rejects_statement(
            self.engine.writer, file.rejects_id, limit=_MAX_REJECTED_LINES + 1
        )
        records: list[CsvRecord] = []
        for line_number, error_type, line in self.engine.rows(sql):
            where = f"line {line_number} of {file.text}"
            if "ENCODING" in error_type:
                raise not_utf8(where)
            first_line = line.strip()[:_MAX_LINE_LENGTH].splitlines()[:1]
            (record,) = stripped_records(first_line, file.delimiter)
            is_text = _is_text_line(record, file)
            if len(records) == _MAX_REJECTED_LINES or not (is_text or _is_listed(record, file)):
                raise InputError(
                    f"{where} {_FAULTS.get(error_type, 'cannot be read')}: "
                    f"{quoted(line.strip())}; mend or remove it, or check --delimiter and --skip"
                )
            records.append(record)
        return records


def _is_listed(record: CsvRecord, file: CsvFile) -> bool:
    return any(record == listed.fields for listed in file.layout.non_data)


def _is_text_line(record: CsvRecord, file: CsvFile) -> bool:
    """Return whether a rejected line is a comment or a note."""
    if record[0].startswith("#"):
        return True
    return record_kinds.is_note(record) and len(file.layout.names) >= _MIN_WIDTH_FOR_NOTES
