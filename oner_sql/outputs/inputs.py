"""The files that a call reads, which its output must not replace."""

import os
import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import duckdb
from sqlglot.tokenizer_core import Token, TokenType

from oner_sql.engines.connect import connect, database_file
from oner_sql.engines.duck import RelationEngine
from oner_sql.engines.locations import database_files
from oner_sql.schema.access import Access
from oner_sql.sources.files import matching
from oner_sql.sql.dialects import DUCKDB
from oner_sql.sql.relations import tokens_of
from oner_sql.sql.writer import Writer

_STANDARD_INPUT = "/dev/stdin"
_QUOTED = (TokenType.STRING, TokenType.HEREDOC_STRING, TokenType.IDENTIFIER)


def input_files(*given: Any) -> list[Path]:
    """The files among sources, databases and model paths."""
    named = (_STANDARD_INPUT if isinstance(each, str) and each == "-" else each for each in given)
    paths = (database_file(each) for each in named)
    return [Path(found) for path in paths if path is not None for found in matching(str(path))]


def files_read(source: Any, access: Access, where: str | None) -> Iterator[Path]:
    """Also the files inside a SELECT or a filter, and behind views. It asks only when iterated."""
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
        tokens = tokens_of(Writer(DUCKDB), pending.pop())
        for token in tokens:
            pending += definitions.pop(token.text.casefold(), [])
        yield from input_files(*_paths(tokens))


def _files_of_lazy_frame(source: Any) -> list[str]:
    """An Arrow dataset lists its files, and a Polars plan names them."""
    package = type(source).__module__.partition(".")[0]
    if package == "pyarrow":
        return list(getattr(source, "files", ()))
    if package == "polars" and hasattr(source, "explain"):
        return re.findall(r"SCAN \[([^,\]\n]+)", source.explain())
    return []


def _definitions(relation: Any, access: Access) -> dict[str, list[str]]:
    """The SQL behind each name, in a database that reads files."""
    db = access.db
    is_server = isinstance(db, str | os.PathLike) and database_file(db) is None
    if relation is None and (db is None or is_server):
        return {}
    definitions: dict[str, list[str]] = {}
    with closing(
        connect(access) if relation is None else RelationEngine(relation, access)
    ) as engine:
        if engine.dialect.reads_files:
            for name, sql in engine.rows(engine.writer.render("sql/duckdb_definitions")):
                definitions.setdefault(name.casefold(), []).append(sql)
    return definitions


def _paths(tokens: list[Token]) -> list[str]:
    """Whatever is quoted, and dotted names: DuckDB takes a bare scores.csv for a file too."""
    quoted = [token.text.removeprefix("file://") for token in tokens if token.token_type in _QUOTED]
    bare = " ".join(token.text for token in tokens if token.token_type not in _QUOTED)
    dotted = re.findall(r"\w+(?:\.\w+)+", bare.replace(" . ", "."))
    # A string such as '/' is seldom meant as a folder, and would take long to search.
    reads_folders = "parquet" in bare.lower()
    return [
        os.path.abspath(path)  # noqa: PTH100
        for path in map(os.path.expanduser, (*quoted, *dotted))
        if re.search(r"\w", path) and (reads_folders or not os.path.isdir(path))  # noqa: PTH112
    ]
