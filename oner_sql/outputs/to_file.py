"""Rows into a file. DuckDB writes it, unless it is a workbook."""

import json
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from sqlglot import exp

from oner_sql.engines.duck import DuckDBEngine
from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.errors import InputError, quoted
from oner_sql.outputs import lost_columns, output, to_workbook
from oner_sql.outputs.fetching import fetched
from oner_sql.outputs.headers import NotOneTableError, header_of
from oner_sql.outputs.output import FilePath
from oner_sql.outputs.selection import RowJob, Selection
from oner_sql.schema.access import Access
from oner_sql.sql.files import delimiter_of, format_of, strings, suffix_of
from oner_sql.sql.relations import Scan

_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}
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
    """The name of the file tells its format."""
    suffix = suffix_of(path.name)
    if suffix in _NOT_WRITTEN or suffix == ".xlsx" != path.suffix.lower():
        raise InputError(
            f"cannot write {quoted(path.name)}; choose .csv, .tsv, .jsonl, .parquet or .xlsx"
        )
    return "workbook" if suffix == ".xlsx" else format_of(path.name) or "delimited"


def _write(selection: Selection, header: Sequence[str], path: Path) -> None:
    file_format, engine = _format_of(path), selection.source.engine
    with ExitStack() as resources:
        if isinstance(engine, DuckDBEngine):
            scan = Scan(exp.Paren(this=selection.file_query(selection.passed)))
        else:
            own = resources.enter_context(closing(EmbeddedEngine(Access())))
            engine, scan = own, fetched(engine, selection, own, file_format)
        if file_format == "workbook":
            to_workbook.write(engine, scan, header, path)
        else:
            engine.rows(_copy_statement(engine, scan, header, path))


def _copy_statement(engine: DuckDBEngine, scan: Scan, header: Sequence[str], path: Path) -> str:
    writer, file_format, described = engine.writer, _format_of(path), engine.describe(scan)
    columns = [(writer.name(column.name), column.type_name) for column in described]
    # DuckDB's own header cannot have an empty name, or two that differ only in case.
    has_own_header = list(header) == [column.name for column in described]
    if file_format == "json":
        keys = strings(writer, (f"{json.dumps(name, ensure_ascii=False)}:" for name in header))
        query = writer.fragment("output/objects", scan=scan, columns=columns, keys=keys)
    elif has_own_header:
        query = writer.fragment("output/values", scan=scan, columns=columns, format=file_format)
    else:
        query = writer.fragment("output/under_header", scan=scan, header=strings(writer, header))
    return writer.render(
        "output/copy",
        query=query,
        path=writer.string(str(path)),
        format=file_format,
        has_own_header=has_own_header,
        is_array=suffix_of(path.name) == ".json",
        delimiter=writer.string(delimiter_of(path.name)),
        compression=writer.string(_COMPRESSIONS.get(path.suffix.lower(), "none")),
    )
