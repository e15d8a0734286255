"""The files behind a database, so that no output is written over one."""

from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import duckdb

from oner_sql.engines.connect import connect, database_file
from oner_sql.engines.drivers import comes_from
from oner_sql.engines.duck import RelationEngine
from oner_sql.schema.access import Access

_FILE_DRIVERS = ("sqlite3", "_duckdb", "duckdb")


def database_files(db: Any) -> list[Path]:
    """Return the files behind a `db` argument or a DuckDB relation. A server has none."""
    if (path := database_file(db)) is not None:
        # SQLAlchemy decodes a URL's path from version 2.1 on.
        return list(dict.fromkeys([path, Path(unquote(str(path)))]))
    if isinstance(db, duckdb.DuckDBPyRelation):
        with closing(RelationEngine(db, Access())) as relation:
            return relation.files()
    is_pooled = comes_from(db, "sqlalchemy") and getattr(db, "engine", None) is not None
    if (is_pooled and db.dialect.name in ("sqlite", "duckdb")) or any(
        comes_from(db, module) for module in _FILE_DRIVERS
    ):
        with closing(connect(Access(db))) as engine:
            return engine.files()
    return []
