"""The statements that take rows out of a database, into a file, a workbook or a frame.

Only `with_text_casts` is for the source's engine. The rest are for the DuckDB that writes the rows.
"""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

from oner_sql.schema.columns import Column
from oner_sql.sql.files import delimiter_of, strings, suffix_of
from oner_sql.sql.relations import Scan
from oner_sql.sql.scoring import select
from oner_sql.sql.writer import Expression, Writer, cast

_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}
# The longest line of a CSV file that is read. DuckDB's buffers grow with it.
_LONGEST_LINE = 2**24


def with_text_casts(
    writer: Writer, scan: Scan, columns: Sequence[Column], positions: Collection[int]
) -> Expression:
    """Return a query of all the columns, with those at the given positions cast to text."""
    named = []
    for position, column in enumerate(columns):
        value = writer.column(column)
        if position in positions:
            value = cast(value, "TEXT")
        named.append((writer.name(column.name), value))
    return select(writer, scan, [], named)


def fetched_rows(
    writer: Writer,
    path: Path,
    names: Sequence[str],
    types: Sequence[str],
    json_positions: Collection[int],
    longest_line: int,
) -> Scan:
    """Return a scan of the file of JSON lines that holds another engine's rows.

    `types` are DuckDB's. The columns at `json_positions` hold text that is to be parsed as JSON.
    """
    # DuckDB 1.5 reads a BLOB from JSON as the text's own bytes, so it is read as text and cast.
    binary_positions = [position for position, each in enumerate(types) if each == "BLOB"]
    columns = [
        (writer.name(name), writer.string("VARCHAR" if type_name == "BLOB" else type_name))
        for name, type_name in zip(names, types, strict=True)
    ]
    relation = writer.fragment(
        "output/fetched",
        path=writer.string(str(path)),
        longest=longest_line,
        columns=columns,
        parsed=json_positions,
        binary=binary_positions,
    )
    return Scan(relation)


def copy_statement(
    writer: Writer,
    scan: Scan,
    columns: Sequence[Column],
    header: Sequence[str],
    path: Path,
    file_format: str,
) -> str:
    """Return the COPY that writes the scan's columns to a file, under the names in `header`."""
    typed = _names_and_types(writer, columns)
    # DuckDB's own header cannot have an empty name, or two that differ only in case.
    has_own_header = list(header) == [column.name for column in columns]
    if file_format == "json":
        keys = strings(writer, (f"{json.dumps(name, ensure_ascii=False)}:" for name in header))
        query = writer.fragment("output/objects", scan=scan, columns=typed, keys=keys)
    elif has_own_header:
        query = writer.fragment("output/values", scan=scan, columns=typed, format=file_format)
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


def frame_statement(writer: Writer, scan: Scan, columns: Sequence[Column]) -> str:
    """Return a query of the columns, with text for the numbers that a frame would round."""
    typed = _names_and_types(writer, columns)
    return writer.render("output/values", scan=scan, columns=typed, format="frame")


def workbook_statement(writer: Writer, scan: Scan, columns: Sequence[Column], limit: int) -> str:
    """Return a query of up to `limit` rows, with text for all but numbers and booleans."""
    typed = _names_and_types(writer, columns)
    return writer.render("output/values", scan=scan, columns=typed, format="workbook", limit=limit)


def _names_and_types(writer: Writer, columns: Sequence[Column]) -> list[tuple[Expression, str]]:
    return [(writer.name(column.name), column.type_name) for column in columns]


def first_line_statement(writer: Writer, path: Expression, delimiter: str) -> str:
    """Return a query of the first line of a delimited file, as one row of text."""
    return writer.render(
        "output/header", path=path, delimiter=writer.string(delimiter), longest=_LONGEST_LINE
    )


def width_check_statement(writer: Writer, path: Expression, delimiter: str, width: int) -> str:
    """Return a query that fails unless each line of a delimited file has `width` fields."""
    return writer.render(
        "output/fits_header",
        path=path,
        delimiter=writer.string(delimiter),
        longest=_LONGEST_LINE,
        width=width,
    )
