"""This module puts a view over parsed rows, which gives their columns their real names."""

from collections.abc import Mapping

from msgspec import Struct

from oner_sql.engines.embedded import WIDE, EmbeddedEngine
from oner_sql.schema import spellings
from oner_sql.schema.columns import Column
from oner_sql.schema.spellings import Spelling
from oner_sql.sources.source import Source
from oner_sql.sources.text_table import TextOrigin, TextTable
from oner_sql.sources.usage import Usage
from oner_sql.sql import text_casts
from oner_sql.sql.files import cast_text
from oner_sql.sql.relations import Scan
from oner_sql.sql.text_casts import RoundTrip
from oner_sql.sql.writer import Expression

# Only in these spellings can an output write a value just as it was typed.
_REVERSIBLE_SPELLINGS = (
    *spellings.PLAIN,
    spellings.BY_NAME["iso_date"],
    spellings.BY_NAME["iso_time"],
)


class ParsedRows(Struct, frozen=True):
    """Parsed rows are a text table after its casts. Their columns are known by position."""

    scan: Scan
    columns: Mapping[int, Column]
    spellings: Mapping[int, Spelling]


def typed_view(engine: EmbeddedEngine, parsed: ParsedRows, usage: Usage) -> Source:
    """Return a source whose columns hold the parsed values."""
    relation = text_casts.named_relation(engine.writer, parsed.scan, parsed.columns)
    scan = _create_view(engine, relation, len(parsed.columns))
    return Source(engine, scan.where(engine.writer, usage.where), list(parsed.columns.values()))


def pass_through_view(
    engine: EmbeddedEngine, parsed: ParsedRows, table: TextTable, usage: Usage
) -> Source:
    """Return a source whose columns hold the original values, with the parsed ones beside them."""
    originals = {i: text_casts.column_at(table.original_prefix, i) for i in parsed.spellings}
    if _output_needs_casts(table, usage):
        originals |= _lossless_casts(engine, parsed, table, originals)
    relation = text_casts.pass_through_relation(
        engine.writer, parsed.scan, parsed.columns, originals, usage.where
    )
    scan = _create_view(engine, relation, len(parsed.columns))
    converted = {
        column.name: text_casts.converted_column(position, column)
        for position, column in parsed.columns.items()
    }
    return Source(engine, scan, list(parsed.columns.values()), converted=converted)


def _output_needs_casts(table: TextTable, usage: Usage) -> bool:
    """Return whether the output has types, and the original values have none that it can keep."""
    if usage.passing == "delimited" or table.is_frame:
        return False
    is_json_to_json = table.origin is TextOrigin.JSON and usage.passing == "json"
    return not is_json_to_json


def _lossless_casts(
    engine: EmbeddedEngine, parsed: ParsedRows, table: TextTable, texts: Mapping[int, Expression]
) -> dict[int, Expression]:
    """Return the cast of each column whose values would all be written as they were typed."""
    round_trips = {}
    for position, spelling in parsed.spellings.items():
        if spelling in _REVERSIBLE_SPELLINGS and position not in table.stored.strings:
            text = texts[position]
            value = cast_text(engine.writer, spelling, text)
            round_trips[position] = RoundTrip(text, value, position in table.stored.numbers)
    if not round_trips:
        return {}

    sql = text_casts.round_trips_statement(engine.writer, parsed.scan, list(round_trips.values()))
    (answers,) = engine.rows(sql)
    casts = {}
    for position, is_unchanged in zip(round_trips, answers, strict=True):
        # The answer is NULL for a column without values, which has nothing to lose.
        if is_unchanged is not False:
            casts[position] = round_trips[position].value
    return casts


def _create_view(engine: EmbeddedEngine, relation: Expression, width: int) -> Scan:
    view = engine.writer.name("oner_sql_source")
    engine.rows(text_casts.view_statement(engine.writer, view, relation))
    return Scan(view, costly=width > WIDE)
