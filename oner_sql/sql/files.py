"""This module names the formats of files, and makes a file a relation in emitted SQL."""

import codecs
import glob
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from oner_sql.errors import InputError
from oner_sql.schema import spellings
from oner_sql.schema.access import Reading
from oner_sql.schema.columns import Column
from oner_sql.schema.spellings import Spelling
from oner_sql.sql.relations import Scan, scan_of
from oner_sql.sql.writer import SOURCE_ALIAS, Expression, Writer, verbatim

_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".tab", ".psv"), "delimited"),
    **dict.fromkeys((".parquet", ".pq", ".parq"), "parquet"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    ".arff": "arff",
}
_DELIMITERS = {".tsv": "\t", ".tab": "\t", ".psv": "|"}
_COMPRESSED = (".gz", ".zst")
# From Python's names to DuckDB's, for those that it reads without a download.
_ENCODINGS = {"utf-8": "", "utf-8-sig": "", "ascii": "", "iso8859-1": "latin-1", "utf-16": "utf-16"}


def suffix_of(path: str) -> str:
    """Return the suffix that tells a file's format, as .csv does in data.csv.gz."""
    name = Path(path.lower())
    if name.suffix in _COMPRESSED:
        name = name.with_suffix("")
    return name.suffix


def format_of(path: str) -> str | None:
    """Return the name of the format that a path's suffix stands for, if it is a known one."""
    return _FORMATS.get(suffix_of(path))


def delimiter_of(path: str) -> str:
    """Return the delimiter that an output of this name gets."""
    return _DELIMITERS.get(suffix_of(path), ",")


def path_literal(writer: Writer, path: str) -> Expression:
    """Return a path as a string literal. DuckDB reads it as a glob, so a real file's is escaped."""
    if "://" not in path and Path(path).exists():
        path = glob.escape(path)
    return writer.string(path)


def cast_text(
    writer: Writer, spelling: Spelling, text: Expression, nulls: Sequence[str] = ()
) -> Expression:
    """Return the value that a text spells. It is NULL for one of `nulls`, or for a misfit."""
    return writer.fragment(
        "files/cast",
        v=text,
        name=spelling.name,
        type=verbatim(spelling.sql_type),
        pattern=writer.string(spelling.pattern),
        edits=[strings(writer, edit) for edit in spelling.edits],
        formats=strings(writer, spelling.formats),
        unit=None if spelling.unit is None else writer.string(spelling.unit),
        not_unit=writer.string(spellings.NOT_UNIT),
        nulls=strings(writer, nulls),
    )


def strings(writer: Writer, texts: Iterable[str]) -> list[Expression]:
    return [writer.string(text) for text in texts]


def missing_words(writer: Writer, nulls: Sequence[str] = ()) -> list[Expression]:
    """Return the literals, in lower case, that stand for a missing number, date or boolean."""
    return strings(writer, (*spellings.MISSING_WORDS, *(word.strip().lower() for word in nulls)))


def named_scan(
    writer: Writer,
    source: str | PathLike[str],
    columns: Sequence[Column | None],
    reading: Mapping[str, Any] | None = None,
    *,
    is_passing: bool = False,
    reads_others: bool = True,
    key: Column | None = None,
) -> Scan:
    """Return the scan of a source that emitted SQL names, and that we do not open.

    `columns` are those that the query will use. In a text file they are read as in training, and
    a value that does not fit stops the query. Columns that pass through stay as they were typed.
    If a filter `reads_others`, it finds them in the types that DuckDB guesses. The `key` of the
    top rows gets a stand-in to sort by.
    """
    if isinstance(source, PathLike):
        source = fspath(source)
    scan = scan_of(writer, source)
    may_be_file = bool(scan.parts) and writer.dialect.reads_files
    file_format = format_of(source) if may_be_file else None
    if file_format is None:
        return scan
    path = path_literal(writer, source)
    if file_format == "parquet":
        return Scan(writer.fragment("files/named", format=file_format, path=path))

    trained = Reading() if reading is None else msgspec.convert(reading, Reading)
    encoding = _duckdb_encoding(trained.encoding)
    if file_format in ("arff", "workbook"):
        raise _needs_python("that file")
    if trained.untidy or encoding is None:
        raise _needs_python("a file like the model's")

    used = [column for column in columns if column is not None]
    casts = [_cast_as_trained(writer, column, file_format, trained) for column in used]
    sort_key = None
    if key is not None and _needs_stand_in(key, used, file_format):
        # The template reads the text a second time, as oner_row, if the first is for a filter.
        sort_key = _key_as_trained(
            writer, key, trained, "oner_row" if reads_others else "oner_file"
        )
    relation = writer.fragment(
        "files/named",
        format=file_format,
        path=path,
        casts=casts,
        missing_words=missing_words(writer, trained.null),
        delimiter=writer.string(trained.delimiter) if trained.delimiter else None,
        encoding=writer.string(encoding) if encoding else None,
        skip=trained.skip,
        names=strings(writer, (f"column{i + 1}" for i in range(trained.unnamed))),
        is_passing=is_passing,
        reads_others=reads_others,
        key=sort_key,
    )
    return Scan(
        relation,
        typed_row=verbatim("oner_row") if is_passing else None,
        sort_key=None if sort_key is None else verbatim(f"{SOURCE_ALIAS}.oner_sort_key"),
    )


def _duckdb_encoding(encoding: str | None) -> str | None:
    """Return DuckDB's name for an encoding: "" for its default, and None if it cannot read it."""
    if not encoding:
        return ""
    try:
        return _ENCODINGS.get(codecs.lookup(encoding).name)
    except (LookupError, ValueError):
        return None


def _needs_python(what: str) -> InputError:
    return InputError(
        f"SQL alone cannot read {what}; use score or audit on it, or load it into a table"
    )


class _TrainedCast(NamedTuple):
    """A trained cast is how emitted SQL reads one of the model's columns from a text file."""

    name: Expression
    # The name as a string literal.
    label: Expression
    text: Expression
    value: Expression
    is_text: bool


def _cast_as_trained(
    writer: Writer, column: Column, file_format: str, trained: Reading
) -> _TrainedCast:
    name = writer.name(column.name)
    text = writer.fragment("files/named_text", name=name, format=file_format, padded=trained.padded)
    spelling = trained.spelling(column.name)
    if spelling is None:
        spelling = spellings.usual(column.kind)
    if spelling.family in ("point", "comma"):
        # Amounts that were all whole in training may have fractions now.
        spelling = spellings.BY_NAME[f"{spelling.family}_float"]._replace(unit=spelling.unit)
    value = cast_text(writer, spelling, text, trained.null)
    return _TrainedCast(name, writer.string(column.name), text, value, spelling is spellings.TEXT)


def _needs_stand_in(key: Column, cast_columns: Sequence[Column], file_format: str) -> bool:
    """Return whether a key would be sorted as CSV text, or in a type that DuckDB guessed."""
    is_cast = any(key.name.casefold() == column.name.casefold() for column in cast_columns)
    return not is_cast and file_format != "json"


def _key_as_trained(
    writer: Writer, key: Column, trained: Reading, row: str
) -> dict[str, Expression]:
    """Return a key's row alias, its text, and its value as in training or as a plain number."""
    text = verbatim(f"{row}.{writer.sql(writer.name(key.name))}")
    spelling = trained.spelling(key.name)
    if spelling is None:
        spelling = spellings.FLOAT
    return {"row": verbatim(row), "text": text, "value": cast_text(writer, spelling, text)}
