"""This module has DuckDB survey columns of text, and puts the results to `spelling_rules`."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from oner_sql.engines.embedded import EmbeddedEngine
from oner_sql.schema import spellings
from oner_sql.schema.columns import Kind
from oner_sql.schema.spellings import FLOAT, TEXT, Spelling
from oner_sql.sources.column_survey import DECIMAL_COMMA, DECIMAL_POINT, MAX_EXAMPLES, ColumnSurvey
from oner_sql.sources.parse_problems import ParseProblem
from oner_sql.sources.spelling_rules import ColumnHints, choose_spelling
from oner_sql.sources.text_table import TextTable
from oner_sql.sources.usage import Usage
from oner_sql.sql import text_casts
from oner_sql.sql.text_casts import IgnoredText
from oner_sql.sql.writer import Expression


class TypeDetector:
    """A type detector keeps the latest survey of each column, and chooses spellings by them."""

    def __init__(
        self, engine: EmbeddedEngine, table: TextTable, usage: Usage, ignored: IgnoredText
    ) -> None:
        self._engine = engine
        self._table = table
        self._usage = usage
        self._ignored = ignored
        self._trained = usage.trained
        self._last_named = table.last_named
        date_format = engine.access.date_format
        self._given_date = spellings.given(date_format) if date_format else None
        self._proven_families: frozenset[str] = frozenset()
        # By position.
        self.surveys: dict[int, ColumnSurvey] = {}

    def survey(self, relation: Expression, positions: Collection[int]) -> None:
        """Try the plain spellings on these columns, and the others only where they may matter."""
        plain = self._plain_structs(relation, sorted(positions))
        for position in positions:
            # A column without values has no struct.
            self._keep(position, plain.get(position, {}), spellings.PLAIN)

        candidates = list(spellings.UNUSUAL)
        if self._given_date is not None:
            candidates.append(self._given_date)
        unusual = self._unusual_structs(relation, self._may_be_unusual(list(plain)), candidates)
        for position, struct in unusual.items():
            self._keep(position, plain[position] | struct, [*spellings.PLAIN, *candidates])

        self._proven_families = frozenset(
            family for column in self.surveys.values() for family in column.proven_families()
        )

    def spelling_of(self, position: int) -> Spelling | ParseProblem:
        """Return a column's spelling by the surveys so far. It is text if it has had none."""
        if position not in self.surveys:
            return TEXT
        name = self._table.names[position]
        trained_spelling = self._trained.spelling(name)
        hints = ColumnHints(
            given_families=self._given_families(position),
            proven_families=self._proven_families,
            given_date=self._given_date,
            trained_kind=self._usage.kind_of(name),
            trained_spelling=TEXT if trained_spelling is None else trained_spelling,
            comma_is_likely=self._table.comma_is_likely,
            is_categorical=self._usage.is_categorical(name),
            is_target=self._usage.is_target(name, is_last=position == self._last_named),
            is_in_frame=self._table.is_frame,
        )
        return choose_spelling(self.surveys[position], hints)

    def is_unclear(self, position: int) -> bool:
        """Return whether the rows surveyed so far leave a column's spelling open."""
        chosen = self.spelling_of(position)
        column = self.surveys[position]
        if isinstance(chosen, ParseProblem) or not column.present:
            return True
        parsable = column.count_fitting(FLOAT) + column.numbers.count + column.dates.count
        return chosen is TEXT and parsable > 0

    def _keep(self, position: int, struct: dict[str, Any], tried: Sequence[Spelling]) -> None:
        name = self._table.names[position]
        self.surveys[position] = ColumnSurvey.from_struct(name, struct, tried)

    def _plain_structs(
        self, relation: Expression, positions: list[int]
    ) -> dict[int, dict[str, Any]]:
        if not positions:
            return {}
        writer = self._engine.writer
        sql = text_casts.plain_survey_statement(writer, relation, positions, self._ignored)
        return dict(self._engine.rows(sql))

    def _unusual_structs(
        self, relation: Expression, positions: list[int], candidates: Sequence[Spelling]
    ) -> dict[int, dict[str, Any]]:
        if not positions:
            return {}
        sql = text_casts.unusual_survey_statement(
            self._engine.writer, relation, positions, self._ignored, candidates, MAX_EXAMPLES + 1
        )
        return dict(self._engine.rows(sql))

    def _may_be_unusual(self, positions: list[int]) -> list[int]:
        """Return those of these columns that the plain spellings do not settle."""
        unsettled = {i for i in positions if self._is_unsettled(self.surveys[i])}
        has_commas = any(self.surveys[i].with_comma for i in unsettled)
        if has_commas or self._table.comma_is_likely:
            unsettled |= {i for i in positions if _may_group_thousands(self.surveys[i])}
        return [i for i in positions if i in unsettled]

    def _is_unsettled(self, column: ColumnSurvey) -> bool:
        """Return whether a column may have an unusual spelling, whatever the others have."""
        if self._given_date is not None:
            return True
        plain = column.first_fit(*spellings.PLAIN)
        trained_kind = self._usage.kind_of(column.name)
        if trained_kind is Kind.BOOLEAN:
            return True
        if plain is None:
            return trained_kind is not None or column.is_majority(column.numeric_looking)
        if plain is not FLOAT:
            return False
        # Floats without a decimal mark are integers that are long or signed.
        if not column.with_mark or self._engine.access.decimal == ",":
            return True
        was_unusual = self._trained.spelling(column.name) is not None
        return was_unusual and _may_group_thousands(column)

    def _given_families(self, position: int) -> frozenset[str]:
        """Return the families that the options, or the way a column is stored, settle for it."""
        access = self._engine.access
        families = _date_families(access.date_format) if access.date_format else set()
        if position in self._table.stored.numbers or access.decimal == ".":
            families.add(DECIMAL_POINT)
        elif access.decimal == ",":
            families.add(DECIMAL_COMMA)
        return frozenset(families)


def _may_group_thousands(column: ColumnSurvey) -> bool:
    """Return whether a column reads as floats, but its points could all separate thousands."""
    is_float = column.first_fit(*spellings.PLAIN) is FLOAT
    return is_float and column.grouped_by_points == column.present


def _date_families(date_format: str) -> set[str]:
    """Return the families with a format's order of day, month and year.

    That order settles the file's other dates too.
    """
    codes = re.findall("%-?([dmbByY])", date_format)
    order = re.sub("[bB]", "m", "".join(codes))
    # The second keeps any capital Y, so only a format with %y names a family of short years.
    return {order.lower(), f"short_{order}"}
