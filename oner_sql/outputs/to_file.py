"""Rows into a file. DuckDB writes it, unless it is a workbook."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from oner_sql.engines.duck import DuckDBEngine
from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.errors import InputError, quoted
from oner_sql.outputs import lost_columns, output, to_workbook
from oner_sql.outputs.fetching import fetched
from oner_sql.outputs.headers import NotOneTableError, header_of
from oner_sql.outputs.output import FilePath
from oner_sql.outputs.selection import RowJob, Selection
from oner_sql.schema.access import Access
from oner_sql.sql.files import format_of, suffix_of
from oner_sql.sql.outputs import copy_statement
from oner_sql.sql.relations import query_scan

_NOT_WRITTEN = (".arff", ".xls", ".xlsm", ".xlsb", ".ods", ".duckdb", ".db", ".sqlite", ".zip")


def to_file(job: RowJob, path: FilePath, replace: bool, inputs: Iterable[Path]) -> list[str]:
    """Write the file, and return the notes on how its rows were read and named."""
    place = output.check_place(path, inputs)
    file_format = _format_of(place)
    with job.selected(file_format) as selection:
        header, notes = selection.header(selection.file_query_names, file_format)
        objection = partial(_objection, header, selection.adds_a_column, replace)
        with output.whole_file(place, objection) as draft:
            _write(selection, header, draft)
        return [*selection.source.notes, *notes]


def _objection(header: list[str], adds_a_column: bool, replace: bool, earlier: Path) -> str | None:
    try:
        earlier_header = header_of(earlier, _format_of(earlier))
    except NotOneTableError as fault:
        return f"{fault}, so something would be lost; choose another name, or delete it first"
    if losses := lost_columns.objection(earlier_header, header, "delete"):
        return losses
    # With no column that the source lacks, the same header may be that of the source's backup.
    is_same_job = earlier_header == header and adds_a_column
    # JSON with no rows has no header, and nothing to lose.
    is_empty = not earlier_header and _format_of(earlier) == "json"
    if replace or is_same_job or is_empty:
        return None
    return "exists; pass --replace to overwrite it, or choose another name"


def _format_of(path: Path) -> str:
    """Return the format that a file's name tells, or raise if we cannot write that format."""
    suffix = suffix_of(path.name)
    is_compressed_workbook = suffix == ".xlsx" and path.suffix.lower() != ".xlsx"
    if suffix in _NOT_WRITTEN or is_compressed_workbook:
        raise InputError(
            f"cannot write {quoted(path.name)}; choose .csv, .tsv, .jsonl, .parquet or .xlsx"
        )
    return "workbook" if suffix == ".xlsx" else format_of(path.name) or "delimited"


def _write(selection: Selection, header: Sequence[str], path: Path) -> None:
    file_format, engine = _format_of(path), selection.source.engine
    with ExitStack() as resources:
        if isinstance(engine, DuckDBEngine):
            scan = query_scan(selection.file_query(selection.passed))
        else:
            own = resources.enter_context(closing(EmbeddedEngine(Access())))
            engine, scan = own, fetched(engine, selection, own, file_format)
        if file_format == "workbook":
            to_workbook.write(engine, scan, header, path)
        else:
            columns = engine.describe(scan)
            engine.rows(copy_statement(engine.writer, scan, columns, header, path, file_format))
