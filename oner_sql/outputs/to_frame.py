"""Rows into a frame: of the source's own library, or else of pandas."""

import sys
from decimal import Decimal
from typing import Any

from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.errors import InputError, MissingPackageError
from oner_sql.outputs.selection import RowJob, Selection
from oner_sql.schema.columns import Kind
from oner_sql.sources.source import POSITION
from oner_sql.sql.outputs import frame_statement
from oner_sql.sql.relations import Scan, query_scan


def to_frame(job: RowJob) -> tuple[Any, list[str]]:
    """Return the frame, and a note on each column whose name had to change."""
    with job.selected("frame") as selection:
        header, notes = selection.header(selection.names, "frame")
        return _as_frame(selection, header), notes


def _as_frame(selection: Selection, header: list[str]) -> Any:
    """Return the selection as a frame.

    If the source is a frame, its own columns are taken from it by row position, so that DuckDB
    cannot change their types.
    """
    source, names = selection.source, list(selection.names)
    engine, frame = source.engine, source.frame
    if not isinstance(engine, EmbeddedEngine) or engine.access.db is not None:
        raise InputError("a database's rows stay there; give a file, a table or a view to write")
    query = selection.file_query(selection.passed if frame is None else [POSITION])
    scan = engine.stage("oner_sql_result", query_scan(query).relation)
    if frame is None:
        return _pandas(engine, scan)[names].set_axis(header, axis="columns")
    # The source's own labels may be numbers, or differ only in case.
    places = {column.name: place for place, column in enumerate(source.columns)}
    passed = {column.name: places[column.name] for column in selection.passed}
    if hasattr(frame, "iloc"):
        computed = _pandas(engine, scan)
        taken = frame.iloc[
            computed[POSITION.name].to_numpy(), [passed[n] for n in names if n in passed]
        ]
        taken = taken.copy(deep=False)
        for place, name in enumerate(names):
            if name not in passed:
                taken.insert(place, name, computed[name].array)
        return taken
    result = engine.connection.table(engine.writer.sql(scan.relation))
    if hasattr(frame, "to_series"):
        computed = type(frame)(result)
        taken = frame[computed[POSITION.name]]
        return type(frame)(
            [taken.to_series(passed[n]) if n in passed else computed[n] for n in names]
        )
    arrow = sys.modules["pyarrow"]
    computed = arrow.table(result)
    taken = arrow.table(frame).take(computed[POSITION.name])
    return arrow.table(
        [taken[passed[name]] if name in passed else computed[name] for name in names],
        [taken.column_names[passed[name]] if name in passed else name for name in names],
    )


def _pandas(engine: EmbeddedEngine, scan: Scan) -> Any:
    """Return a pandas frame. Decimals and long integers go as text, or DuckDB would round them."""
    try:
        import pandas
    except ImportError:
        raise MissingPackageError("a frame of a file's rows", "pandas") from None
    columns = engine.describe(scan)
    sql = frame_statement(engine.writer, scan, columns)
    frame = engine.connection.sql(sql).df(date_as_object=True)
    for column in columns:
        if column.kind.numeric and not pandas.api.types.is_numeric_dtype(frame[column.name]):
            exact = int if column.kind is Kind.INTEGER else Decimal
            values = [exact(v) if isinstance(v, str) else None for v in frame[column.name]]
            frame[column.name] = pandas.Series(values, dtype=object)
    return frame
