"""Rows into a table or a view of the source's own database."""

from collections.abc import Sequence
from contextlib import suppress

from oner_sql.engines import catalogue
from oner_sql.engines.base import Engine
from oner_sql.errors import EngineError, InputError, OneRError, quoted
from oner_sql.outputs.replacing import Replacement, replacement
from oner_sql.outputs.selection import RowJob
from oner_sql.schema.columns import Column
from oner_sql.sql import creating
from oner_sql.sql.relations import Name, beside, name_parts, query_scan, table_scan, tables_read
from oner_sql.sql.writer import Expression


def to_database(job: RowJob, name: str, is_view: bool, replace: bool) -> list[str]:
    """Write the table or the view, and return a note on each column whose type had to change."""
    if job.access.db is None:
        raise InputError(
            "a table or a view needs a database; pass --db, or write a file with --output"
        )
    with job.selected(None) as selection:
        engine, writer = selection.source.engine, selection.source.engine.writer
        output, query = name_parts(writer, name), selection.table_query()
        with engine.snapshot():  # SQLite would accept a view that cannot run
            columns = engine.describe(query_scan(query))
            as_text = _unstorable(engine, query, columns)
        if as_text or (is_view and engine.dialect.views_bind_by_position):
            query = creating.with_columns_listed(writer, query, columns, as_text)
        names = [column.name for column in columns]
        earlier = replacement(selection.source, output, is_view, names) if replace else None
        if is_view:
            _write_view(engine, output, query, earlier)
        elif earlier is None or engine.dialect.replace_table:
            _write(engine, [creating.create_table(writer, output, query, earlier is not None)])
        else:
            _replace_table(earlier, query)
        return [
            f"{engine.dialect.title} cannot store the type of {quoted(column.name)}, so it was "
            "written as text."
            for column in as_text
        ]


def _unstorable(engine: Engine, query: Expression, columns: Sequence[Column]) -> list[Column]:
    pattern, times = engine.dialect.unstorable_types, [c for c in columns if c.kind.temporal]
    if pattern is None or not times:
        return []
    types = engine.rows(creating.exact_types(engine.writer, query, times))[0]
    return [column for column, name in zip(times, types, strict=True) if pattern.fullmatch(name)]


def _write_view(engine: Engine, view: Name, query: Expression, earlier: Replacement | None) -> None:
    is_reshaped = False
    if earlier is not None:
        earlier.refuse_known_policies()
        with engine.snapshot():
            is_reshaped = _layout(engine, view) != engine.layout(query_scan(query))
        if is_reshaped and not engine.dialect.reshapes_views:
            earlier.refuse_possible_policies()
    _check_finds_its_tables(engine, view, query)
    overwrite = earlier is not None
    _write(engine, creating.create_view(engine.writer, view, query, overwrite, is_reshaped))


def _check_finds_its_tables(engine: Engine, view: Name, query: Expression) -> None:
    """Refuse a view that would read a table of its own schema in place of the one meant."""
    if engine.dialect.views_search_own_schema != "first" or len(view) == 1:
        return
    with engine.snapshot():
        (current,) = engine.rows(engine.dialect.current_schema)
    if {part.name.casefold() for part in view[:-1]} <= {str(each).casefold() for each in current}:
        return
    for table in tables_read(engine.writer, engine.writer.sql(query)) or ():
        namesake = beside(view, table)
        if namesake != table and (namesake == view or catalogue.look_up(engine, namesake)):
            raise creating.misplaced(view, table)


def _layout(engine: Engine, name: Name) -> object:
    return engine.layout(table_scan(engine.writer, name))


def _write(engine: Engine, statements: Sequence[Expression]) -> None:
    with engine.writing():
        _run(engine, statements)


def _run(engine: Engine, statements: Sequence[Expression]) -> None:
    for statement in statements:
        engine.rows(engine.writer.within_limits(engine.writer.sql(statement)))


def _replace_table(earlier: Replacement, query: Expression) -> None:
    """Replace a table's rows, but only once all the new ones exist in a table beside it."""
    engine, table, writer = earlier.engine, earlier.name, earlier.engine.writer
    staged = creating.temporary_name(table)
    spare = creating.temporary_name(table)
    tidy = [creating.drop_table(writer, staged)]
    if not engine.dialect.transactional_ddl:
        tidy.append(creating.drop_table(writer, spare))
    try:
        with engine.writing():
            _run(engine, [creating.create_table(writer, staged, query)])
            reshaped = _layout(engine, staged) != _layout(engine, table)
            if reshaped:
                earlier.refuse_possible_policies()
            _run(engine, [*creating.take_rows(writer, table, staged, spare, reshaped), *tidy])
    except BaseException as error:
        if engine.dialect.transactional_ddl:
            raise
        if catalogue.look_up(engine, table) is not None:
            with suppress(OneRError):
                _write(engine, tidy)
        elif isinstance(error, EngineError):
            raise EngineError(f"{error}; look for the new scores in {staged[-1].name}") from None
        raise
