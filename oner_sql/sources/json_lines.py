"""This module reads JSON lines, or a JSON array of objects.

Values are read as text, so that they get the types that they would get in a CSV file.
"""

from collections.abc import Iterable, Sequence

from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.errors import InputError
from oner_sql.sources.casting import cast_table
from oner_sql.sources.local_files import TextFile
from oner_sql.sources.source import Source, check_width
from oner_sql.sources.text_table import (
    StoredTypes,
    TextOrigin,
    TextTable,
    distinct_names,
    nested_column,
)
from oner_sql.sources.usage import Usage
from oner_sql.sql import file_scans
from oner_sql.sql.files import path_literal
from oner_sql.sql.writer import Expression

# These are results of DuckDB's json_type.
_NESTED_TYPES = frozenset({"OBJECT", "ARRAY"})
_NUMBER_TYPES = frozenset({"DOUBLE", "BIGINT", "UBIGINT"})


def keys_of(engine: EmbeddedEngine, paths: Sequence[Expression]) -> dict[str, list[str]]:
    """Return each key with its values' types. The key None stands for rows that are not objects."""
    return dict(engine.rows(file_scans.json_keys_statement(engine.writer, paths)))


def read(engine: EmbeddedEngine, files: Sequence[TextFile], usage: Usage) -> Source:
    """Return JSON files as one source, with a column for each key that any row has."""
    paths = [path_literal(engine.writer, str(file.path)) for file in files]
    types_by_key = keys_of(engine, paths)
    if not types_by_key or None in types_by_key:
        raise InputError(f"{files[0]} does not hold one object for each row; export it as records")
    keys = list(types_by_key)
    check_width(len(keys))
    names = distinct_names(keys)
    table = TextTable(
        TextOrigin.JSON,
        file_scans.json_relation(engine.writer, paths, keys, usage.passing),
        names,
        headings=keys,
        stored=_stored_types(names, types_by_key.values()),
    )
    return cast_table(engine, table, usage)


def _stored_types(names: Sequence[str], json_types: Iterable[list[str]]) -> StoredTypes:
    declared = {}
    numbers = set()
    strings = set()
    for position, found in enumerate(json_types):
        types = set(found) - {"NULL"}
        if types & _NESTED_TYPES:
            declared[position] = nested_column(names[position])
        elif types <= _NUMBER_TYPES:
            numbers.add(position)
        elif types == {"VARCHAR"}:
            strings.add(position)
    return StoredTypes(declared, frozenset(numbers), frozenset(strings))
