"""This module turns a table of text into a typed source, with SQL casts.

A sample of the first rows suggests each column's spelling, and the file is parsed once. A column
that later rows contradict is surveyed in full and the file is parsed again, so the result never
depends on the order of the rows.
"""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct, structs

from oner_sql.engines.embedded import WIDE, EmbeddedEngine
from oner_sql.errors import quoted
from oner_sql.schema import spellings
from oner_sql.schema.access import Reading
from oner_sql.schema.columns import Column, Kind
from oner_sql.schema.spellings import TEXT, Spelling
from oner_sql.sources.column_survey import MAX_EXAMPLES
from oner_sql.sources.parse_problems import ParseProblem, parse_error
from oner_sql.sources.source import POSITION, Source
from oner_sql.sources.text_table import TextTable
from oner_sql.sources.type_detection import TypeDetector
from oner_sql.sources.typed_views import ParsedRows, pass_through_view, typed_view
from oner_sql.sources.usage import Usage
from oner_sql.sql import text_casts
from oner_sql.sql.files import missing_words
from oner_sql.sql.relations import Scan
from oner_sql.sql.text_casts import ColumnCast, IgnoredText
from oner_sql.sql.writer import Expression

# The sample has about this many values, but no fewer rows than the minimum.
_SAMPLE_VALUES = 20_000
_MIN_SAMPLE_ROWS = 200
# A double holds any integer of up to this many digits.
_DOUBLE_DIGITS = 15
_ORDINARY_SPELLINGS = (TEXT, *spellings.PLAIN, *spellings.ISO)


def cast_table(engine: EmbeddedEngine, table: TextTable, usage: Usage) -> Source:
    """Return a text table as a source, with each column cast to a type that all its values fit."""
    # Optimising the casts takes time that grows with the square of the columns, for no gain.
    is_wide = usage.whole and len(table.names) > WIDE
    if is_wide:
        engine.rows(text_casts.disable_optimiser_statement(engine.writer))
    source = _TableCaster(engine, table, usage).run()
    if is_wide and not usage.passing:
        engine.rows(text_casts.enable_optimiser_statement(engine.writer))
    return source


class _ParseAttempt(Struct, frozen=True):
    """A parse attempt is one pass over the rows, with the spellings chosen so far."""

    scan: Scan
    # By position. A column with a problem is read as text.
    spellings: Mapping[int, Spelling]
    problems: Mapping[int, ParseProblem]
    # The columns whose spelling some row contradicts.
    contradicted: frozenset[int]
    notes: tuple[str, ...]


class _TableCaster:
    """A table caster takes one text table through the steps of `cast_table`."""

    def __init__(self, engine: EmbeddedEngine, table: TextTable, usage: Usage) -> None:
        self._engine = engine
        self._writer = engine.writer
        self._table = table
        self._usage = usage
        self._ignored = IgnoredText(
            table.non_data.condition, missing_words(engine.writer, engine.access.null)
        )
        self._detector = TypeDetector(engine, table, usage, self._ignored)

        last = table.last_named
        # The positions of the columns that must parse, and of those that the source will have.
        self._used = {
            i for i, name in enumerate(table.names) if usage.uses(name, is_last=i == last)
        }
        if usage.whole or not self._used:
            self._kept = list(range(len(table.names)))
        else:
            self._kept = sorted(self._used)

    def run(self) -> Source:
        limit = max(_SAMPLE_VALUES // len(self._table.names), _MIN_SAMPLE_ROWS)
        sample = self._stage_sample(limit)
        ((sample_size,),) = self._engine.rows(text_casts.count_statement(self._writer, sample))
        to_detect = {i for i in self._kept if self._needs_survey(i)}
        self._detector.survey(sample, to_detect)

        if self._usage.schema_only or sample_size < limit:
            rows = sample
            fully_surveyed = set(to_detect)
        else:
            rows = self._table.relation
            fully_surveyed = {i for i in to_detect if self._detector.is_unclear(i)}
            self._detector.survey(rows, fully_surveyed)

        while True:
            attempt = self._parse(rows, only_sampled=to_detect - fully_surveyed)
            to_survey = attempt.contradicted - fully_surveyed
            if not to_survey:
                return self._source(attempt)
            self._detector.survey(rows, to_survey)
            fully_surveyed |= to_survey

    def _stage_sample(self, limit: int) -> Expression:
        """Copy the first rows to a table and return it, unless the file has a broken line."""
        first_rows = text_casts.first_rows(self._writer, self._table.relation, limit)
        sample = self._engine.stage("oner_sql_sample", first_rows)
        self._table.non_data.check(matched=0)
        return sample.relation

    def _needs_survey(self, position: int) -> bool:
        usage = self._usage
        is_only_copied = (
            usage.passing == "delimited" and usage.where is None and position not in self._used
        )
        if is_only_copied or position in self._table.stored.declared:
            # Its type does not matter or is known, but an unnamed column goes if it is empty.
            return position in self._table.unnamed
        return usage.kind_of(self._table.names[position]) is not Kind.TEXT

    def _parse(self, rows: Expression, only_sampled: set[int]) -> _ParseAttempt:
        """Cast the rows into a table, and check the spellings that rest only on the sample."""
        chosen: dict[int, Spelling] = {}
        problems: dict[int, ParseProblem] = {}
        for position in self._kept:
            outcome = self._detector.spelling_of(position)
            if isinstance(outcome, ParseProblem):
                problems[position] = outcome
                chosen[position] = TEXT
            else:
                chosen[position] = outcome

        scan = self._stage_parsed(rows, chosen, only_sampled)
        # A sample with so few words may be a run of strays at the top of a column of numbers.
        few_words = [
            i
            for i in only_sampled
            if chosen[i] is TEXT and self._detector.surveys[i].distinct <= MAX_EXAMPLES
        ]
        sql = text_casts.misfits_statement(self._writer, scan, few_words)
        misfits: dict[int, int] = dict(self._engine.rows(sql))
        non_data_count = misfits.pop(text_casts.NOT_DATA, 0)
        notes = self._table.non_data.check(non_data_count)
        if non_data_count:
            scan = text_casts.without_misfits(scan)
        return _ParseAttempt(scan, chosen, problems, frozenset(misfits), tuple(notes))

    def _stage_parsed(
        self, rows: Expression, chosen: Mapping[int, Spelling], only_sampled: set[int]
    ) -> Scan:
        casts = []
        for position, spelling in chosen.items():
            is_checked = position in only_sampled and spelling is not TEXT
            casts.append(ColumnCast(position, spelling, self._nulls_of(position), is_checked))
        original_prefix = self._table.original_prefix if self._usage.passing else None
        parsed = text_casts.parsed_relation(
            self._writer, rows, casts, self._ignored, original_prefix
        )
        return self._engine.stage("oner_sql_typed", parsed)

    def _nulls_of(self, position: int) -> tuple[str, ...]:
        """Return the texts that the option `null` makes missing in this column."""
        nulls = self._engine.access.null
        declared = self._table.stored.declared.get(position)
        if declared is None or declared.kind is Kind.TEXT:
            return nulls
        if declared.kind.numeric and declared != POSITION:
            # A frame's float -999 is compared as the text -999.0.
            return (*nulls, *(f"{each}.0" for each in nulls))
        return ()

    def _source(self, attempt: _ParseAttempt) -> Source:
        """Return the source for the final attempt, or raise if a used column has a problem."""
        notes = (*attempt.notes, *self._problem_notes(attempt), *self._spelling_notes(attempt))
        parsed = ParsedRows(attempt.scan, self._columns(attempt), attempt.spellings)
        if self._usage.passing:
            source = pass_through_view(self._engine, parsed, self._table, self._usage)
        else:
            source = typed_view(self._engine, parsed, self._usage)
        return structs.replace(
            source,
            notes=notes,
            headings=dict(zip(self._table.names, self._table.headings, strict=False)),
            reading={"spellings": self._spellings_to_remember(attempt)},
        )

    def _problem_notes(self, attempt: _ParseAttempt) -> list[str]:
        """Raise for the used columns that have problems, or return notes where text will do.

        It will when learning from a frame, whose types say that those columns are text.
        """
        names = self._table.names
        problems = {names[i]: each for i, each in attempt.problems.items() if i in self._used}
        may_stay_text = self._table.is_frame and not self._usage.has_model
        if problems and not may_stay_text:
            raise parse_error(problems)
        return [
            f"Column {quoted(name)} is stored as text and was left so: it {problem.cause}."
            for name, problem in problems.items()
        ]

    def _spelling_notes(self, attempt: _ParseAttempt) -> list[str]:
        """Return notes on the units that were found, and on a frame's text that was parsed."""
        trained = self._usage.trained
        notes = []
        for position in sorted(self._used):
            name, spelling = self._table.names[position], attempt.spellings[position]
            if spelling is TEXT:
                continue
            if _has_new_unit(spelling, name, trained):
                unit = quoted(spelling.unit)
                notes.append(f"Column {quoted(name)} was read as numbers in {unit}.")
            elif self._table.is_frame and not self._usage.has_model:
                notes.append(
                    f"Column {quoted(name)} is stored as text, and was read as {spelling.kind}."
                )
        return notes

    def _columns(self, attempt: _ParseAttempt) -> dict[int, Column]:
        """Return the source's columns by position, without those that have no name or value."""
        table = self._table
        columns = {}
        for position, spelling in attempt.spellings.items():
            survey = self._detector.surveys.get(position)  # none for a model's column of text
            if position in table.unnamed and survey is not None and not survey.present:
                continue
            if position in table.stored.declared:
                columns[position] = table.stored.declared[position]
            else:
                type_name = spelling.sql_type.lower()
                columns[position] = Column(table.names[position], spelling.kind, type_name)
        return columns

    def _spellings_to_remember(self, attempt: _ParseAttempt) -> dict[str, list[Any]]:
        """Return the name and unit of each spelling that a column's kind would not imply."""
        remembered = {}
        for position, spelling in attempt.spellings.items():
            is_long_integer = (
                spelling is spellings.INTEGER
                and self._detector.surveys[position].max_length > _DOUBLE_DIGITS
            )
            if is_long_integer or spelling not in _ORDINARY_SPELLINGS:
                remembered[self._table.names[position]] = [spelling.name, spelling.unit]
        return remembered


def _has_new_unit(spelling: Spelling, column: str, trained: Reading) -> bool:
    """Return whether a column has a unit that the model, if there is one, does not know of."""
    if not spelling.unit:
        return False
    trained_spelling = trained.spelling(column)
    return trained_spelling is None or trained_spelling.unit != spelling.unit
