"""This module reads ARFF files. Their rows are copied to CSV, and then read as such."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.schema.columns import Column, Kind
from oner_sql.sources import arff_parser, delimited
from oner_sql.sources.arff_parser import (
    ArffAttribute,
    ArffTable,
    NominalAttribute,
    NumericAttribute,
    RelationalAttribute,
    StringAttribute,
)
from oner_sql.sources.casting import cast_table
from oner_sql.sources.layout import CsvFile, Layout
from oner_sql.sources.local_files import TextFile, write_csv_copy
from oner_sql.sources.source import Source
from oner_sql.sources.text_table import StoredTypes, nested_column
from oner_sql.sources.usage import Usage

_WEIGHT = NumericAttribute("row_weight")


def read(engine: EmbeddedEngine, files: Sequence[TextFile], usage: Usage) -> Source:
    """Return ARFF files as one source. Any row weights become its first column."""
    parsed = [arff_parser.parse(file) for file in files]
    if any(map(_has_weights, parsed)):
        weight = _WEIGHT.name
        attributes = [_WEIGHT, *parsed[0].attributes]
        copies = [_weighted_copy(engine, each) for each in parsed]
    else:
        weight = None
        attributes = list(parsed[0].attributes)
        copies = [_unweighted_copy(engine, each) for each in parsed]

    # A row of missing values is still a row in ARFF.
    table = delimited.text_table(engine, copies, replace(usage, every_row=True))
    table = structs.replace(table, stored=_stored_types(table.names, attributes))
    return structs.replace(cast_table(engine, table, usage), weight=weight)


def _has_weights(table: ArffTable) -> bool:
    return any(row.weight != arff_parser.DEFAULT_WEIGHT for row in table.rows)


def _unweighted_copy(engine: EmbeddedEngine, table: ArffTable) -> CsvFile:
    copy = write_csv_copy(engine, table.title, (row.fields for row in table.rows))
    return CsvFile(copy, _layout(table.attributes))


def _weighted_copy(engine: EmbeddedEngine, table: ArffTable) -> CsvFile:
    copy = write_csv_copy(engine, table.title, ([row.weight, *row.fields] for row in table.rows))
    return CsvFile(copy, _layout([_WEIGHT, *table.attributes]))


def _layout(attributes: Sequence[ArffAttribute]) -> Layout:
    return Layout(",", [attribute.name for attribute in attributes])


def _stored_types(names: Sequence[str], attributes: Sequence[ArffAttribute]) -> StoredTypes:
    declared = {}
    numbers = set()
    strings = set()
    for position, attribute in enumerate(attributes):
        if isinstance(attribute, NominalAttribute):
            declared[position] = Column(names[position], Kind.TEXT)
        elif isinstance(attribute, RelationalAttribute):
            declared[position] = nested_column(names[position])
        elif isinstance(attribute, NumericAttribute):
            numbers.add(position)
        elif isinstance(attribute, StringAttribute):
            strings.add(position)
    return StoredTypes(declared, frozenset(numbers), frozenset(strings))
