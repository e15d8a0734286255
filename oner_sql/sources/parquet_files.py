"""This module reads Parquet files, which have types of their own and are scanned in place."""

from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.sources.local_files import is_url
from oner_sql.sources.source import Source
from oner_sql.sources.usage import Usage
from oner_sql.sql import file_scans
from oner_sql.sql.relations import Scan


def read(engine: EmbeddedEngine, pattern: str, paths: list[str], usage: Usage) -> Source:
    """Return the Parquet files that a pattern matched as one source."""
    writer = engine.writer
    engine.rows(file_scans.parquet_settings_statement(writer))
    # Folders such as year=2024 become columns, unless one local file was named outright.
    is_named_outright = paths == [pattern] and not is_url(pattern)
    scan = Scan(file_scans.parquet_relation(writer, paths, hive_partitioning=not is_named_outright))
    columns = engine.describe(scan)
    headings = {}
    if usage.passing:
        names = [column.name for column in columns]
        headings = dict(zip(names, _stored_names(engine, paths[0]), strict=False))
    return Source(engine, scan.where(writer, usage.where), columns, headings=headings)


def _stored_names(engine: EmbeddedEngine, path: str) -> list[str]:
    """Return a file's columns as it spells them. Its schema lists nested fields among them."""
    _root, *fields = engine.rows(file_scans.parquet_schema_statement(engine.writer, path))
    names = []
    nested_to_come = 0
    for name, children in fields:
        if nested_to_come:
            nested_to_come -= 1
        else:
            names.append(name)
        if children is not None:
            nested_to_come += children
    return names
