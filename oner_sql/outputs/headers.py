"""The names of the columns in a file of rows that is about to be replaced."""

import re
from contextlib import closing, suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.errors import EngineError
from oner_sql.schema.access import Access
from oner_sql.sources.json_lines import keys_of
from oner_sql.sql.file_scans import parquet_relation
from oner_sql.sql.files import delimiter_of, path_literal
from oner_sql.sql.outputs import first_line_statement, width_check_statement
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import Expression

# Scripts save such cells. They read as empty, so a column of them would not show.
_FORMULA_WITHOUT_VALUE = re.compile(rb"</f>(?!<v>[^<])")


class NotOneTableError(Exception):
    """A file is not one table in the format that its name tells. The message says how."""


def header_of(path: Path, file_format: str) -> list[str]:
    """Return every column that the file has in any row."""
    if file_format == "workbook":
        return _workbook_header(path)
    with closing(EmbeddedEngine(Access())) as engine:
        literal = path_literal(engine.writer, str(path))
        try:
            if file_format == "parquet":
                rows = parquet_relation(engine.writer, [str(path)], hive_partitioning=False)
                return [column.name for column in engine.describe(Scan(rows))]
            if file_format == "json":
                return _json_header(engine, literal)
            return _text_header(engine, literal, delimiter_of(path.name))
        except EngineError:
            raise NotOneTableError("cannot be read as a table in that format") from None


def _json_header(engine: EmbeddedEngine, path: Expression) -> list[str]:
    keys = keys_of(engine, [path])
    if None in keys:
        raise NotOneTableError("does not hold one object for each row")
    return list(keys)


def _text_header(engine: EmbeddedEngine, path: Expression, delimiter: str) -> list[str]:
    """Return a text file's header, trying Excel's semicolons if `delimiter` finds one column."""
    for tried in (delimiter, ";"):
        with suppress(EngineError, NotOneTableError):
            if len(header := _delimited_header(engine, path, tried)) > 1:
                return header
    return _delimited_header(engine, path, delimiter)


def _delimited_header(engine: EmbeddedEngine, path: Expression, delimiter: str) -> list[str]:
    first_lines = engine.rows(first_line_statement(engine.writer, path, delimiter))
    header = [name or "" for line in first_lines for name in line]
    if header:
        try:
            engine.rows(width_check_statement(engine.writer, path, delimiter, len(header)))
        except EngineError:
            raise NotOneTableError("has lines that do not fit its header") from None
    return header


def _workbook_header(path: Path) -> list[str]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            if len(workbook.sheet_names) != 1:
                raise NotOneTableError(f"has {len(workbook.sheet_names)} sheets")
            head = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python(nrows=1)
        with ZipFile(path) as archive:
            sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
            if any(_FORMULA_WITHOUT_VALUE.search(archive.read(name)) for name in sheets):
                raise NotOneTableError("has formulas that were never worked out")
    except (CalamineError, BadZipFile):
        raise NotOneTableError("cannot be read as a workbook") from None
    return [str(cell) for row in head for cell in row]
