"""This module is the entry point for sources: it opens a path, a frame, a table or a query."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import duckdb
from msgspec import structs

from oner_sql.engines.base import Engine
from oner_sql.engines.connect import connect
from oner_sql.engines.duck import RelationEngine
from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.engines.spark import SparkEngine
from oner_sql.errors import InputError, quoted
from oner_sql.schema.access import Access, Reading
from oner_sql.schema.columns import Column
from oner_sql.signals import unwinding_on_termination
from oner_sql.sources import files, frames
from oner_sql.sources.local_files import MAX_PATH_SHOWN
from oner_sql.sources.source import Source, check_width
from oner_sql.sources.usage import Usage
from oner_sql.sql.dialects import SPARK, dialect_named
from oner_sql.sql.files import format_of, named_scan
from oner_sql.sql.relations import Scan, scan_of

# The options that say what text means, and those that say how a file is laid out.
_VALUE_OPTIONS = ("decimal", "null", "date_format")
_LAYOUT_OPTIONS = ("delimiter", "encoding", "skip", "sheet")
_ONLY_FOR_TEXT = "is for reading text, and this source has types of its own"
_URL = re.compile(r"\s*[\w+]+://")


@contextmanager
def opened(
    source: Any, access: Access, usage: Usage, where: str | None = None, writable: bool = False
) -> Iterator[Source]:
    """Open a source for the length of a `with` block.

    A database is read under one snapshot. If it is `writable`, the snapshot ends once its columns
    are known, so that the caller can start a transaction.
    """
    _refuse_text_options(source, access)
    with unwinding_on_termination(), closing(_engine_for(source, access, writable)) as engine:
        _check_engine_options(engine, access)
        if isinstance(engine, EmbeddedEngine) and access.db is None:
            yield _file_or_frame(engine, source, replace(usage, where=where))
            return
        access.refuse(_VALUE_OPTIONS, _ONLY_FOR_TEXT)
        scan = _database_scan(engine, source).where(engine.writer, where)
        if writable:
            with engine.snapshot():
                described = _described(engine, scan, usage)
            yield described
        else:
            with engine.snapshot():
                yield _described(engine, scan, usage)


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _refuse_text_options(source: Any, access: Access) -> None:
    """Raise for any option of reading text that cannot apply to this source."""
    if access.db is not None or (_is_path(source) and files.is_parquet(os.fspath(source))):
        access.refuse((*_VALUE_OPTIONS, *_LAYOUT_OPTIONS, "header"), _ONLY_FOR_TEXT)
    elif not _is_path(source):
        # A frame has no layout, but it may have columns of text.
        access.refuse((*_LAYOUT_OPTIONS, "header"), _ONLY_FOR_TEXT)


def _engine_for(source: Any, access: Access, writable: bool) -> Engine:
    if isinstance(source, duckdb.DuckDBPyRelation):
        return RelationEngine(source, access)
    if hasattr(type(source), "sparkSession"):
        dialect = dialect_named(access.dialect) if access.dialect else SPARK
        return SparkEngine(source.sparkSession, dialect, access)
    if access.db is None:
        return EmbeddedEngine(access)
    return connect(access, writable)


def _check_engine_options(engine: Engine, access: Access) -> None:
    """Raise for any option that is meant for another engine."""
    if not isinstance(engine, EmbeddedEngine):
        access.refuse(
            ("memory_limit", "threads"), "is for the embedded DuckDB, and this source is elsewhere"
        )
    if access.dialect is not None and dialect_named(access.dialect) is not engine.dialect:
        raise InputError(
            f"dialect names a connection's SQL, and this source is read by {engine.dialect.title}; "
            "drop it, and give it where the SQL is written"
        )


def _file_or_frame(engine: EmbeddedEngine, source: Any, usage: Usage) -> Source:
    """Return a file or a frame, whose values mean what they did when the model was learned."""
    trained = usage.trained
    engine.access = _with_trained_options(engine.access, trained)
    try:
        if _is_path(source):
            found = files.read(engine, os.fspath(source), usage)
        else:
            found = frames.read(engine, source, usage)
    except InputError as error:
        if trained.encoding and not engine.access.encoding and "--encoding" in str(error):
            raise _recalling_encoding(error, trained.encoding) from None
        raise
    options = {name: getattr(engine.access, name) for name in (*_VALUE_OPTIONS, *_LAYOUT_OPTIONS)}
    reading = Reading(**{**options, **found.reading})
    _check_columns(found.columns, usage)
    return structs.replace(found, reading=reading.plain())


def _with_trained_options(given: Access, trained: Reading) -> Access:
    """Return the given options, with what they leave open about values taken from training."""
    return replace(
        given,
        decimal=given.decimal if given.decimal else trained.decimal,
        null=tuple(dict.fromkeys((*trained.null, *given.null))),
        date_format=given.date_format if given.date_format else trained.date_format,
    )


def _recalling_encoding(error: InputError, encoding: str) -> InputError:
    """Return an error of `not_utf8`, with the encoding of training in place of its advice."""
    complaint = str(error).partition("; name its")[0]
    return InputError(
        f"{complaint}; the model was learned with: --encoding {shlex.quote(encoding)}"
    )


def _database_scan(engine: Engine, source: Any) -> Scan:
    """Return the scan of a source that the user's own engine reads."""
    if isinstance(engine, RelationEngine):
        return engine.scan
    if isinstance(engine, SparkEngine) and not isinstance(source, str):
        return engine.adopt(source)
    if isinstance(source, str) and _URL.match(source):
        raise InputError("the source is a URL, and --db is for tables; name one, or drop --db")
    if _is_path(source) and files.exists(path := os.fspath(source)):
        # Another database's reader would guess at a text file's types, where ours checks them.
        if not engine.dialect.reads_files or format_of(path) != "parquet":
            raise InputError(
                f"{quoted(path, MAX_PATH_SHOWN)} is a file, and --db is for tables; "
                "drop --db, or load the file into a table first"
            )
        return named_scan(engine.writer, path, ())
    return scan_of(engine.writer, source)


def _described(engine: Engine, scan: Scan, usage: Usage) -> Source:
    """Return a scan as a source, with the columns that its engine reports."""
    columns = engine.describe(scan)
    _check_columns(columns, usage)
    return Source(engine, scan, columns)


def _check_columns(columns: Sequence[Column], usage: Usage) -> None:
    """Raise if there are too many columns, or if a name does not single one out."""
    names = [column.name for column in columns]
    check_width(len(names))
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise InputError(f"the source has two columns named {quoted(repeated)}; rename one")
    _check_not_renamed(names, usage)


def _check_not_renamed(names: Sequence[str], usage: Usage) -> None:
    """Raise if the user named a column that had to be renamed, and so would get another.

    DuckDB cannot tell label from Label, so the second of them gets a number, as in Label_3.
    """
    absent = usage.names.difference(names)
    without_suffixes = {name.rpartition("_")[0] for name in names}
    for name in sorted(absent & without_suffixes):
        same_but_for_case = [each for each in names if each.casefold() == name.casefold()]
        numbered = [each for each in names if re.fullmatch(rf"{re.escape(name)}_\d+", each)]
        if same_but_for_case and numbered:
            raise InputError(
                f"the columns {quoted(same_but_for_case[0])} and {quoted(name)} differ only in "
                f"case, so the second is called {quoted(numbered[0])} here; use that name, or "
                "rename one"
            )
