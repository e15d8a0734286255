"""What a name in a database stands for, what is tied to it, and which tables a query reaches."""

import re
from collections.abc import Collection
from typing import NamedTuple

from msgspec import Struct

from oner_sql.engines.base import Engine
from oner_sql.errors import EngineError
from oner_sql.schema.columns import Column
from oner_sql.sql.catalogue import (
    attachments_statement,
    definition_statement,
    function_bodies_statement,
)
from oner_sql.sql.relations import Name, beside, functions_called, names_in, table_scan, tables_read

_DEFINITION = re.compile(r"\s*CREATE\b.*?\b(TABLE|VIEW)\b", re.IGNORECASE | re.DOTALL)


class Entry(Struct, frozen=True):
    """A table or a view that exists."""

    # None where the engine will not say.
    is_view: bool | None
    definition: str
    # None for a view that can no longer be read, as its table has changed.
    columns: list[Column] | None


class Attachment(NamedTuple):
    """Something that is tied to a table or a view, such as a trigger or a row policy."""

    words: str
    # A policy survives new rows, but not a DROP. Anything else, such as a trigger, lets new rows
    # change other tables.
    is_policy: bool


class Reach(NamedTuple):
    """The tables and views that a query may read."""

    names: Collection[Name]
    # False if the query may read more, through a table function whose body we cannot get.
    is_complete: bool


def look_up(engine: Engine, name: Name) -> Entry | None:
    definitions = _definitions(engine, name)
    # A statement that fails can spoil the caller's transaction.
    if definitions == [] and engine.dialect.transactional_ddl:
        return None
    try:
        with engine.snapshot():
            columns = engine.describe(table_scan(engine.writer, name))
    except EngineError:
        columns = None
    definition = definitions[0] if definitions else ""
    is_view = _is_view(definition) if definitions else None
    return Entry(is_view, definition, columns) if columns is not None or is_view else None


def reached(engine: Engine, sql: str) -> Reach:
    """Find every table or view that a query may read, itself or through views and functions."""
    writer = engine.writer
    # Each query comes with the name of its view, in whose database or schema its names may lie.
    queries: list[tuple[str, Name]] = [(sql, ())]
    names: set[Name] = set()
    functions: set[str] = set()
    is_complete = True
    while queries:
        query, view = queries.pop()
        tables = tables_read(writer, query)
        if tables is None:
            tables = names_in(writer, query)
            is_complete = engine.dialect.routines is not None
        for name in {*tables, *(beside(view, table) for table in tables)} - names:
            names.add(name)
            views = filter(_is_view, _definitions(engine, name) or ())
            queries += [(definition, name) for definition in views]
        called = functions_called(writer, query) - functions
        functions |= called
        queries += [(body, view) for body in _bodies(engine, called)]
    return Reach(names, is_complete)


def _bodies(engine: Engine, functions: Collection[str]) -> list[str]:
    if not functions or engine.dialect.routines is None:
        return []
    statement = function_bodies_statement(engine.writer, functions)
    with engine.snapshot():
        rows = engine.rows(statement)
    return [str(body) for (body,) in rows]


def attachments(engine: Engine, name: Name) -> list[Attachment]:
    """Return what ties a table or a view to other tables, or guards its rows."""
    dialect = engine.dialect
    if dialect.attachments is None:
        return []
    try:
        with engine.snapshot():
            rows = engine.rows(attachments_statement(engine.writer, name))
    except EngineError:
        if dialect.attachments_are_private:
            return []
        raise
    return [Attachment(str(words), bool(is_policy)) for words, is_policy in rows]


def _definitions(engine: Engine, name: Name) -> list[str] | None:
    """Return the CREATE statements under a name, likeliest first, or None if they are withheld."""
    statement = definition_statement(engine.writer, name)
    try:
        with engine.snapshot():
            rows = engine.rows(statement)
    except EngineError:
        return None
    if not rows:
        return []
    cells = [cell for row in rows for cell in row if isinstance(cell, str)]
    return [cell for cell in cells if _DEFINITION.match(cell)] or None


def _is_view(definition: str) -> bool:
    match = _DEFINITION.match(definition)
    return match is not None and match[1].upper() == "VIEW"
