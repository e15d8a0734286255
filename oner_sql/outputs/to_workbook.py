"""Rows into a workbook. Text stays text, and so does a number that a cell would round."""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from oner_sql.engines.duck import DuckDBEngine
from oner_sql.errors import InputError, quoted
from oner_sql.schema.columns import Kind
from oner_sql.sql.outputs import workbook_statement
from oner_sql.sql.relations import Scan

_MOST_ROWS = 2**20 - 1
_MOST_CHARACTERS = 2**15 - 1
_DIGITS = 15
# Spreadsheets count a leap day in 1900 that never was.
_FIRST_DAY = datetime(1900, 3, 1)
_TIME_FORMATS = {Kind.DATE: "yyyy-mm-dd", Kind.TIMESTAMP: "yyyy-mm-dd hh:mm:ss"}


class _Exact(float):
    """This float is written with all its digits. XlsxWriter keeps 16, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self)


def write(engine: DuckDBEngine, scan: Scan, header: Sequence[str], path: Path) -> None:
    import xlsxwriter  # type: ignore[import-untyped, unused-ignore]

    columns = engine.describe(scan)
    rows = engine.rows(workbook_statement(engine.writer, scan, columns, limit=_MOST_ROWS + 1))
    if len(rows) > _MOST_ROWS:
        raise InputError(
            f"a sheet holds {_MOST_ROWS:,} rows, and there are more; "
            "write .csv or .parquet, or keep fewer with --where"
        )
    options = {"constant_memory": True, "tmpdir": str(path.parent)}
    try:
        with xlsxwriter.Workbook(path, options) as book:
            sheet, plain = book.add_worksheet("scores"), book.add_format()
            styles = {k: book.add_format({"num_format": f}) for k, f in _TIME_FORMATS.items()}
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(columns) - 1, len(_TIME_FORMATS[Kind.TIMESTAMP]))
            for at, row in enumerate([header, *rows]):
                for place, (value, column) in enumerate(zip(row, columns, strict=True)):
                    cell = _cell(value, is_time=at > 0 and column.kind in styles)
                    if not isinstance(cell, str):
                        sheet.write(at, place, cell, styles.get(column.kind))
                    elif len(cell) > _MOST_CHARACTERS:
                        raise InputError(
                            f"a value of {quoted(column.name)} is too long for a cell; "
                            "write .csv or .parquet, or leave the column out with --keep"
                        )
                    elif cell.startswith("<r>"):  # which XlsxWriter would take for its own XML
                        sheet.write_rich_string(at, place, cell[0], plain, cell[1:])
                    else:
                        sheet.write_string(at, place, cell)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _cell(value: Any, is_time: bool) -> Any:
    if is_time and value is not None:
        with suppress(ValueError):
            moment = datetime.fromisoformat(value)
            return moment if moment >= _FIRST_DAY and "." not in value else value
    if isinstance(value, float):
        return _Exact(value) if math.isfinite(value) else str(value)
    if isinstance(value, int | Decimal) and len(Decimal(value).as_tuple().digits) > _DIGITS:
        return f"{Decimal(value):f}"
    return value
