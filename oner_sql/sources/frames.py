"""This module reads pandas, Polars and Arrow frames, which the embedded DuckDB scans in place.

The libraries are optional, so a frame is known by its attributes and its module's name.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import duckdb
from msgspec import structs

from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.engines.failures import explain
from oner_sql.errors import InputError
from oner_sql.schema.columns import Column, Kind
from oner_sql.sources import pandas_frames
from oner_sql.sources.casting import cast_table
from oner_sql.sources.pandas_frames import PreparedFrame
from oner_sql.sources.source import POSITION, Source, check_width
from oner_sql.sources.text_table import StoredTypes, TextOrigin, TextTable
from oner_sql.sources.usage import Usage, is_among
from oner_sql.sql import file_scans, text_casts
from oner_sql.sql.file_scans import FrameCast
from oner_sql.sql.profiling import count_present
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import Expression

# This many rows show whether a text column may spell numbers or dates.
_SAMPLE_ROWS = 500
# The names of categorical dtypes start so, in one library or another.
_CATEGORICAL_DTYPES = ("categor", "dictionary", "enum")
_TABLE_DIMENSIONS = 2
# DuckDB gives this type to a column that holds only None.
_NULL_TYPE = '"null"'


def read(engine: EmbeddedEngine, frame: Any, usage: Usage) -> Source:
    """Return a frame as a source. Text that spells numbers or dates is parsed as in a file."""
    library = type(frame).__module__.partition(".")[0]
    frame = _materialised(frame, library)
    prepared = _prepared(engine, frame, usage)
    scan = _register(engine, prepared.frame)
    columns = engine.describe(scan)
    check_width(len(columns))

    casts = _frame_casts(engine, scan, columns, prepared.sql_types, usage)
    passes_through = usage.passing == "frame" and _can_take_rows(frame, library)
    if passes_through:
        relation = file_scans.numbered_frame_relation(engine.writer, scan, casts)
        scan, columns = _with_relation(engine, scan, relation)
    elif any(cast.changes_type for cast in casts):
        relation = file_scans.frame_relation(engine.writer, scan, casts)
        scan, columns = _with_relation(engine, scan, relation)

    categorical = _categorical_names(columns, _dtypes(frame, library))
    to_parse = _text_to_parse(engine, scan, columns, categorical, usage)
    source = _parsed(engine, scan, columns, to_parse, usage)

    own_columns = [column for column in source.columns if column != POSITION]
    labelled = zip(own_columns, _labels(frame, library), strict=False)
    return structs.replace(
        source,
        columns=own_columns,
        levels=categorical,
        level_orders=_level_orders(frame, columns, categorical),
        headings={column.name: str(label) for column, label in labelled},
        frame=frame if passes_through else None,
    )


def _materialised(frame: Any, library: str) -> Any:
    """Return a lazy Polars frame or an Arrow reader as a frame in memory. Others are unchanged."""
    if library == "polars" and hasattr(frame, "collect"):
        frame = frame.collect()
    if hasattr(frame, "read_all"):
        frame = frame.read_all()
    return frame


def _is_pandas(frame: Any) -> bool:
    return hasattr(frame, "isetitem")


def _can_take_rows(frame: Any, library: str) -> bool:
    """Return whether scoring knows how to take this frame's own rows by their positions."""
    return _is_pandas(frame) or library in ("polars", "pyarrow")


def _dtypes(frame: Any, library: str) -> Any:
    if library == "pyarrow":
        return frame.schema.types
    return getattr(frame, "dtypes", ())


def _labels(frame: Any, library: str) -> Any:
    if library == "pyarrow":
        return frame.schema.names
    return getattr(frame, "columns", ())


def _prepared(engine: EmbeddedEngine, frame: Any, usage: Usage) -> PreparedFrame:
    """Return a frame in a form that DuckDB can scan, or raise if it is no frame."""
    if _is_pandas(frame):
        return pandas_frames.prepare(frame, engine.access.null, usage)
    # A series has an Arrow stream too, but only one dimension. A bare stream has no shape.
    is_table = not hasattr(frame, "shape") or len(frame.shape) == _TABLE_DIMENSIONS
    if is_table and hasattr(frame, "__arrow_c_stream__"):
        return PreparedFrame(frame)
    raise InputError(
        f"a {type(frame).__name__} cannot be a source; pass a file, a pandas, Polars or "
        "Arrow frame, or a table name with db="
    )


def _register(engine: EmbeddedEngine, frame: Any) -> Scan:
    try:
        return engine.register("oner_sql_frame", frame)
    except (duckdb.Error, ImportError) as error:
        raise explain(error, "DuckDB could not read the frame") from error


def _frame_casts(
    engine: EmbeddedEngine,
    scan: Scan,
    columns: Sequence[Column],
    sql_types: Mapping[int, str],
    usage: Usage,
) -> list[FrameCast]:
    """Return how to select each column.

    A frame can only guess the type of a column without values. Such a column becomes text if it
    has no type at all, or one that the model did not learn it as.
    """
    mismatched = [each for each in columns if usage.kind_of(each.name) not in (None, each.kind)]
    counts = engine.aggregates(scan, [count_present(engine.writer, each) for each in mismatched])
    empty = [column for column, count in zip(mismatched, counts, strict=True) if not count]
    casts = []
    for position, column in enumerate(columns):
        is_empty = column.type_name == _NULL_TYPE or column in empty
        casts.append(FrameCast(column.name, is_empty, sql_types.get(position)))
    return casts


def _with_relation(
    engine: EmbeddedEngine, scan: Scan, relation: Expression
) -> tuple[Scan, list[Column]]:
    """Return the scan with another relation in it, and that relation's columns."""
    return replace(scan, relation=relation), engine.describe(Scan(relation))


def _categorical_names(columns: Sequence[Column], dtypes: Any) -> frozenset[str]:
    return frozenset(
        column.name
        for column, dtype in zip(columns, dtypes, strict=False)
        if str(dtype).lower().startswith(_CATEGORICAL_DTYPES)
    )


def _level_orders(
    frame: Any, columns: Sequence[Column], categorical: frozenset[str]
) -> dict[str, list[Any]]:
    """Return the categories of each column whose type puts them in order."""
    orders = {}
    for position, column in enumerate(columns):
        if column.name in categorical and (levels := _ordered_categories(frame, position)):
            orders[column.name] = levels
    return orders


def _ordered_categories(frame: Any, position: int) -> list[Any]:
    if hasattr(frame, "iloc"):
        dtype = frame.dtypes.iloc[position]
        return list(dtype.categories) if getattr(dtype, "ordered", False) else []
    if hasattr(frame, "to_series"):  # of Polars' types, only an Enum has an order
        dtype = frame.dtypes[position]
        return list(dtype.categories) if str(dtype).startswith("Enum") else []
    if not hasattr(frame, "column") or not frame.schema.field(position).type.ordered:
        return []
    values = frame.column(position)
    chunks = getattr(values, "chunks", [values])
    return [level for chunk in chunks for level in chunk.dictionary.to_pylist()]


def _text_to_parse(
    engine: EmbeddedEngine,
    scan: Scan,
    columns: Sequence[Column],
    categorical: frozenset[str],
    usage: Usage,
) -> list[Column]:
    """Return the text columns that a model needs in another kind, or that look numeric."""
    texts = [
        column
        for column in columns
        if column.type_name == "varchar" and usage.uses(column.name, is_last=column == columns[-1])
    ]
    if usage.has_model:
        return [each for each in texts if usage.kind_of(each.name) not in (None, Kind.TEXT)]

    texts = [
        column
        for column in texts
        if not (usage.is_categorical(column.name) or is_among(column.name, categorical))
    ]
    if not texts:
        return []
    sql = file_scans.looks_numeric_statement(
        engine.writer, scan, texts, engine.access.null, _SAMPLE_ROWS
    )
    (looks_numeric,) = engine.rows(sql)
    return list(compress(texts, looks_numeric))


def _parsed(
    engine: EmbeddedEngine,
    scan: Scan,
    columns: list[Column],
    to_parse: Sequence[Column],
    usage: Usage,
) -> Source:
    """Return the source with these columns parsed, and the option `null` applied to all."""
    if not to_parse and not engine.access.null:
        return Source(engine, scan.where(engine.writer, usage.where), columns)
    declared = {i: column for i, column in enumerate(columns) if column not in to_parse}
    table = TextTable(
        TextOrigin.FRAME,
        text_casts.by_position(engine.writer, scan, columns),
        [column.name for column in columns],
        stored=StoredTypes(declared),
    )
    return cast_table(engine, table, usage)
