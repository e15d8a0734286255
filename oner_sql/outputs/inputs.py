"""The files that a call reads, which its output must not replace."""

import os
import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import duckdb

from oner_sql.engines.connect import connect, database_file
from oner_sql.engines.duck import RelationEngine
from oner_sql.engines.locations import database_files
from oner_sql.schema.access import Access
from oner_sql.sources.files import matching
from oner_sql.sql.catalogue import duckdb_definitions_statement
from oner_sql.sql.dialects import DUCKDB
from oner_sql.sql.relations import Word, words_in
from oner_sql.sql.writer import Writer

_STANDARD_INPUT = "/dev/stdin"


def input_files(*given: Any) -> list[Path]:
    """Return the files among sources, databases and model paths."""
    named = (_STANDARD_INPUT if isinstance(each, str) and each == "-" else each for each in given)
    paths = (database_file(each) for each in named)
    return [Path(found) for path in paths if path is not None for found in matching(str(path))]


def files_read(source: Any, access: Access, where: str | None) -> Iterator[Path]:
    """Yield every file that a job reads, including those named in a SELECT, a filter or a view.

    The database is not asked anything until the files are iterated over.
    """
    yield from input_files(source)
    yield from database_files(access.db)
    yield from input_files(*_files_of_lazy_frame(source))
    relation = source if isinstance(source, duckdb.DuckDBPyRelation) else None
    definitions = _definitions(relation, access)
    pending = [where] if isinstance(where, str) else []
    if relation is not None:
        pending.append(relation.sql_query())
    elif access.db is not None and isinstance(source, str):
        pending.append(source)
    while pending:
        words = words_in(Writer(DUCKDB), pending.pop())
        for word in words:
            pending += definitions.pop(word.text.casefold(), [])
        yield from input_files(*_paths(words))


def _files_of_lazy_frame(source: Any) -> list[str]:
    """Return the files that an Arrow dataset lists, or that a Polars plan names."""
    package = type(source).__module__.partition(".")[0]
    if package == "pyarrow":
        return list(getattr(source, "files", ()))
    if package == "polars" and hasattr(source, "explain"):
        return re.findall(r"SCAN \[([^,\]\n]+)", source.explain())
    return []


def _definitions(relation: Any, access: Access) -> dict[str, list[str]]:
    """Return the SQL of each view and macro by its name, if the database can read files."""
    db = access.db
    is_server = isinstance(db, str | os.PathLike) and database_file(db) is None
    if relation is None and (db is None or is_server):
        return {}
    definitions: dict[str, list[str]] = {}
    with closing(
        connect(access) if relation is None else RelationEngine(relation, access)
    ) as engine:
        if engine.dialect.reads_files:
            for name, sql in engine.rows(duckdb_definitions_statement(engine.writer)):
                definitions.setdefault(name.casefold(), []).append(sql)
    return definitions


def _paths(words: list[Word]) -> list[str]:
    """Return the words that may be paths: quoted ones, and dotted ones such as scores.csv."""
    quoted = [word.text.removeprefix("file://") for word in words if word.is_quoted]
    bare = " ".join(word.text for word in words if not word.is_quoted)
    dotted = re.findall(r"\w+(?:\.\w+)+", bare.replace(" . ", "."))
    # A string such as '/' is seldom meant as a folder, and would take long to search.
    reads_folders = "parquet" in bare.lower()
    return [
        os.path.abspath(path)  # noqa: PTH100
        for path in map(os.path.expanduser, (*quoted, *dotted))
        if re.search(r"\w", path) and (reads_folders or not os.path.isdir(path))  # noqa: PTH112
    ]
