"""The SQL that surveys a table of text, casts its columns, and gives them their names.

Until the last step, a column is known by a letter and its position: c0 is the first column's
text, and p0 is its parsed value. In JSON, j0 is its value as it passes through to an output.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from msgspec import Struct

from oner_sql.schema import spellings
from oner_sql.schema.columns import Column, Kind
from oner_sql.schema.spellings import Spelling
from oner_sql.sql.files import cast_text, missing_words
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import SOURCE_ALIAS, Expression, Writer, verbatim

TEXT_PREFIX = "c"
JSON_PREFIX = "j"
_PARSED_PREFIX = "p"
# What `misfits_statement` gives in place of a position, for the rows that are not data.
NOT_DATA = -1


class IgnoredText(Struct, frozen=True):
    """Ignored text is what need not fit a column's type: some rows, and the words for missing."""

    is_not_data: Expression
    missing_words: Sequence[Expression]


class ColumnCast(Struct, frozen=True):
    """A column cast says how one column of text is parsed."""

    position: int
    spelling: Spelling
    # The values that become NULL.
    nulls: Sequence[str]
    # Whether a value that does not fit is to be reported as a misfit.
    is_checked: bool


class RoundTrip(Struct, frozen=True):
    """A round trip is a column's text and its cast, which may or may not print as that text."""

    text: Expression
    value: Expression
    # A column that the file stores as numbers need only keep its significant digits.
    is_stored_as_numbers: bool


def disable_optimiser_statement(writer: Writer) -> str:
    return writer.render("files/optimiser", enabled=False)


def enable_optimiser_statement(writer: Writer) -> str:
    return writer.render("files/optimiser", enabled=True)


def by_position(writer: Writer, scan: Scan, columns: Sequence[Column]) -> Expression:
    """Return a scan's rows, with its columns renamed to c0, c1 and so on."""
    aliases = [(writer.column(column), f"{TEXT_PREFIX}{i}") for i, column in enumerate(columns)]
    return _select(writer, scan, aliases)


def first_rows(writer: Writer, relation: Expression, limit: int) -> Expression:
    return writer.fragment("files/sample", relation=relation, limit=limit)


def count_statement(writer: Writer, relation: Expression) -> str:
    return writer.render("files/count", relation=relation)


def plain_survey_statement(
    writer: Writer, relation: Expression, positions: Sequence[int], ignored: IgnoredText
) -> str:
    """Return the query that counts, in each column, the values that fit each plain spelling."""
    context = _survey_context(writer, relation, positions, ignored, spellings.PLAIN)
    return writer.render(
        "files/survey_plain", numeric_looking=writer.string(spellings.NUMERIC_LOOKING), **context
    )


def unusual_survey_statement(
    writer: Writer,
    relation: Expression,
    positions: Sequence[int],
    ignored: IgnoredText,
    candidates: Sequence[Spelling],
    examples: int,
) -> str:
    """Return the query that does the same for other spellings, and lists example values."""
    return writer.render(
        "files/survey_unusual",
        numbers=[verbatim(each.name) for each in candidates if each.kind is Kind.FLOAT],
        dates=[verbatim(each.name) for each in candidates if _has_date(each)],
        not_unit=writer.string(spellings.NOT_UNIT),
        examples=examples,
        **_survey_context(writer, relation, positions, ignored, candidates),
    )


def _has_date(spelling: Spelling) -> bool:
    return spelling.kind in (Kind.DATE, Kind.TIMESTAMP, Kind.TIMESTAMPTZ)


def _survey_context(
    writer: Writer,
    relation: Expression,
    positions: Sequence[int],
    ignored: IgnoredText,
    candidates: Sequence[Spelling],
) -> dict[str, Any]:
    """Return the inputs that both survey templates take."""
    value = verbatim("v")
    return {
        "relation": relation,
        "positions": positions,
        "v": value,
        "casts": [(verbatim(each.name), cast_text(writer, each, value)) for each in candidates],
        "is_not_data": ignored.is_not_data,
        "missing_words": ignored.missing_words,
    }


def parsed_relation(
    writer: Writer,
    relation: Expression,
    casts: Sequence[ColumnCast],
    ignored: IgnoredText,
    original_prefix: str | None,
) -> Expression:
    """Return the parsed columns, any originals, and the first column that each row misfits."""
    columns = []
    originals = []
    for cast in casts:
        text = verbatim(f"{TEXT_PREFIX}{cast.position}")
        value = cast_text(writer, cast.spelling, text, cast.nulls)
        columns.append((cast.position, cast.is_checked, value))
        if original_prefix is not None:
            originals.append(verbatim(f"{original_prefix}{cast.position}"))
    return writer.fragment(
        "files/typed",
        relation=relation,
        columns=columns,
        originals=originals,
        is_not_data=ignored.is_not_data,
        missing_words=ignored.missing_words,
    )


def misfits_statement(writer: Writer, parsed: Scan, text_positions: Sequence[int]) -> str:
    """Return the query for each column that some rows do not fit, with the number of those rows.

    It also lists those of the `text_positions` that hold a value which starts like a number.
    """
    return writer.render("files/misread", relation=parsed.relation, positions=text_positions)


def without_misfits(parsed: Scan) -> Scan:
    """Return a scan of `parsed_relation` that leaves out every row marked as a misfit."""
    return parsed.filtered(verbatim("misfit IS NULL"))


def column_at(prefix: str, position: int) -> Expression:
    """Return a reference to a column of `parsed_relation`."""
    return verbatim(f"{SOURCE_ALIAS}.{prefix}{position}")


def round_trips_statement(writer: Writer, scan: Scan, round_trips: Sequence[RoundTrip]) -> str:
    """Return the query for whether each column's values would be written as they were typed."""
    return writer.render(
        "files/unchanged",
        scan=scan,
        columns=[(each.text, each.value, each.is_stored_as_numbers) for each in round_trips],
        missing_words=missing_words(writer),
    )


def named_relation(writer: Writer, parsed: Scan, columns: Mapping[int, Column]) -> Expression:
    """Return the parsed values under their columns' names."""
    return _select(writer, parsed, _parsed_aliases(columns))


def converted_column(position: int, column: Column) -> Column:
    """Return the column of `pass_through_relation` that holds this one's parsed values."""
    return replace(column, name=f"oner_sql_{position}")


def pass_through_relation(
    writer: Writer,
    parsed: Scan,
    columns: Mapping[int, Column],
    originals: Mapping[int, Expression],
    where: str | None,
) -> Expression:
    """Return the originals under their columns' names, with the parsed values beside them.

    The filter `where` is applied first, while the names still stand for the parsed values.
    """
    hidden_prefix = "oner_sql_original_"
    hidden = [(originals[i], f"{hidden_prefix}{i}") for i in columns]
    both = _select(writer, parsed, [*_parsed_aliases(columns), *hidden])
    filtered = Scan(both).where(writer, where)

    converted = [(writer.column(c), converted_column(i, c).name) for i, c in columns.items()]
    restored = [(column_at(hidden_prefix, i), column.name) for i, column in columns.items()]
    return _select(writer, filtered, [*converted, *restored])


def view_statement(writer: Writer, view: Expression, relation: Expression) -> str:
    return writer.render("files/view", view=view, relation=relation)


def _parsed_aliases(columns: Mapping[int, Column]) -> list[tuple[Expression, str]]:
    return [(column_at(_PARSED_PREFIX, i), column.name) for i, column in columns.items()]


def _select(writer: Writer, scan: Scan, aliases: Sequence[tuple[Expression, str]]) -> Expression:
    """Return a subquery that selects each expression under the name that is paired with it."""
    pairs = [(value, writer.name(name)) for value, name in aliases]
    return writer.fragment("files/renamed", scan=scan, pairs=pairs)
