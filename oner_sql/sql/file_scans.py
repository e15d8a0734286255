"""The SQL with which the embedded DuckDB reads files and frames."""

import uuid
from collections.abc import Collection, Sequence
from typing import Any

from msgspec import Struct
from sqlglot import exp

from oner_sql.schema.columns import Column
from oner_sql.schema.spellings import NUMERIC_LOOKING
from oner_sql.sql.files import missing_words, path_literal, strings
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import Expression, Writer, verbatim

# The length of the random word that marks numbers while they go through the JSON parser.
_MARK_LENGTH = 12


def glob_statement(writer: Writer, pattern: str) -> str:
    """Return the query for the remote files that match a pattern."""
    return writer.render("files/glob", path=writer.string(pattern))


def unpack_statement(writer: Writer, path: str, copy: str) -> str:
    """Return the statement that makes a plain local copy of a remote or compressed text file."""
    return writer.render("files/unpack", path=path_literal(writer, path), copy=writer.string(copy))


def parquet_settings_statement(writer: Writer) -> str:
    """Return the statement that makes DuckDB cache the metadata of Parquet files."""
    return writer.render("files/parquet_settings")


def parquet_relation(
    writer: Writer, paths: Sequence[str], *, hive_partitioning: bool
) -> Expression:
    """Return the rows of Parquet files. `hive_partitioning` is DuckDB's option of that name."""
    literals = [path_literal(writer, path) for path in paths]
    return writer.fragment("files/parquet", paths=literals, partitioned=hive_partitioning)


def parquet_schema_statement(writer: Writer, path: str) -> str:
    """Return the query for each field of a Parquet file, with the number of its children."""
    return writer.render("files/parquet_names", path=path_literal(writer, path))


class CsvOptions(Struct, frozen=True):
    """CSV options are what DuckDB needs to know to read one file as text."""

    path: str
    delimiter: str
    # The number of records above the data, the header included.
    skip: int
    # For each field of the file, the position of its column in the table.
    positions: tuple[int, ...]
    # Whether fields have spaces around them that are no part of their values.
    padded: bool
    # Whether lines are known to end in CRLF. If not, DuckDB goes by the first line break.
    has_crlf: bool
    # The number in the name of the table where DuckDB lists the lines that it rejects.
    rejects_id: int


def csv_relation(
    writer: Writer, files: Sequence[CsvOptions], width: int, *, keep_empty_rows: bool
) -> Expression:
    """Return the rows of CSV files, as the text columns c0, c1 and so on."""
    parts = [
        {
            "path": path_literal(writer, file.path),
            "delimiter": writer.string(file.delimiter),
            "skip": file.skip,
            "positions": file.positions,
            "padded": file.padded,
            "has_crlf": file.has_crlf,
            "rejects_id": file.rejects_id,
        }
        for file in files
    ]
    return writer.fragment(
        "files/delimited", parts=parts, width=width, keep_empty_rows=keep_empty_rows
    )


def rejects_statement(writer: Writer, rejects_id: int, limit: int) -> str:
    """Return the query for the number, error type and text of the first rejected lines."""
    return writer.render("files/rejects", rejects_id=rejects_id, limit=limit)


def no_row() -> Expression:
    """Return a condition that is true of no row."""
    return exp.false()


def is_among(writer: Writer, rows: Collection[Sequence[str]], width: int) -> Expression:
    """Return the condition that a row of `csv_relation` is one of these rows."""
    if not rows:
        return no_row()
    first_fields = {row[0] for row in rows if row[0]}
    # Files that were concatenated may have a byte order mark before each header.
    first_fields |= {f"\N{BYTE ORDER MARK}{field}" for field in first_fields}
    firsts = strings(writer, sorted(first_fields))
    if any(not row[0] for row in rows):
        firsts.append(verbatim("NULL"))
    literal_rows = [strings(writer, row) for row in rows]
    return writer.fragment("files/is_among", rows=literal_rows, firsts=firsts, width=width)


def json_keys_statement(writer: Writer, paths: Sequence[Expression]) -> str:
    """Return the query for each key in some JSON files, with the types of its values."""
    return writer.render("files/json_keys", paths=paths)


def json_relation(
    writer: Writer, paths: Sequence[Expression], keys: Sequence[str], output_format: str | None
) -> Expression:
    """Return the rows of JSON files, as the text columns c0, c1 and so on.

    If there is an output, the columns j0, j1 and so on hold the values that pass through to it.
    """
    return writer.fragment(
        "files/json_lines",
        paths=paths,
        pointers=strings(writer, map(_json_pointer, keys)),
        passing=output_format,
        mark=writer.string(uuid.uuid4().hex[:_MARK_LENGTH]),
    )


def _json_pointer(key: str) -> str:
    """Return the JSON Pointer (RFC 6901) to a key of the top-level object."""
    return "/" + key.replace("~", "~0").replace("/", "~1")


class FrameCast(Struct, frozen=True):
    """A frame cast says how one column of a frame is selected."""

    name: str
    # Whether the column has no values, and so becomes text.
    is_empty: bool
    # The type to cast it to, if any.
    sql_type: str | None

    @property
    def changes_type(self) -> bool:
        return self.is_empty or self.sql_type is not None


def frame_relation(writer: Writer, scan: Scan, casts: Sequence[FrameCast]) -> Expression:
    """Return a frame's rows with these casts applied."""
    columns = _frame_columns(writer, casts)
    return writer.fragment("files/frame", scan=scan, columns=columns, numbered=False)


def numbered_frame_relation(writer: Writer, scan: Scan, casts: Sequence[FrameCast]) -> Expression:
    """Return the same as `frame_relation`, with a last column for each row's position."""
    columns = _frame_columns(writer, casts)
    return writer.fragment("files/frame", scan=scan, columns=columns, numbered=True)


def _frame_columns(writer: Writer, casts: Sequence[FrameCast]) -> list[tuple[Any, ...]]:
    columns = []
    for cast in casts:
        sql_type = None if cast.sql_type is None else verbatim(cast.sql_type)
        columns.append((writer.name(cast.name), cast.is_empty, sql_type))
    return columns


def looks_numeric_statement(
    writer: Writer, scan: Scan, columns: Sequence[Column], nulls: Sequence[str], limit: int
) -> str:
    """Return the query for whether each text column starts with mostly numbers or dates."""
    return writer.render(
        "files/frame_digits",
        scan=scan,
        values=[writer.column(column) for column in columns],
        limit=limit,
        numeric_looking=writer.string(NUMERIC_LOOKING),
        missing_words=missing_words(writer, nulls),
    )
