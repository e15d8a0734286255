"""These rules choose the spelling of a text column from its survey. They run no SQL.

A spelling is one way to write values of a type, such as dates with the day first. Its family is
its decimal mark, or its order of day, month and year.
"""

import re
from collections.abc import Mapping

from msgspec import Struct

from oner_sql.errors import quoted
from oner_sql.schema import spellings
from oner_sql.schema.columns import Kind
from oner_sql.schema.spellings import BOOLEAN, FLOAT, INTEGER, TEXT, Spelling
from oner_sql.sources.column_survey import (
    DAY_MONTH_ORDERS,
    DECIMAL_COMMA,
    DECIMAL_POINT,
    MAX_EXAMPLES,
    ColumnSurvey,
    ParsableValues,
)
from oner_sql.sources.parse_problems import (
    ParseProblem,
    SuggestedFlag,
    categorical_flag,
    null_flags,
)

# A target, or a frame's column of digits, with up to this many different values holds labels.
_MAX_LABELS = 20
# With too many strays to list, a column is refused only if this share of its values parses.
_NEARLY_ALL = 0.9
_MAX_SHOWN_LENGTH = 40
# These currencies are always written with a decimal point.
_POINT_CURRENCIES = ("$", "£")
# The open end of a short scale, as in 1, 2, 3+.
_SCALE_END = re.compile(r"(?i)\s*(\d+ ?\+|(\d+ ?(or )?)?(more|less)|[<>≤≥]=? ?\d+)\s*")
_DAY_THEN_MONTH_NAME = re.compile(r"\d+\W[A-Za-z]")


class ColumnHints(Struct, frozen=True):
    """Column hints are what is known about a column apart from its own values."""

    # The families that the options or the format give, and those that the file's columns prove.
    given_families: frozenset[str]
    proven_families: frozenset[str]
    # The spelling that `date_format` gives.
    given_date: Spelling | None
    # What a model learned the column as. The spelling is `TEXT` if none was recorded.
    trained_kind: Kind | None
    trained_spelling: Spelling
    comma_is_likely: bool
    is_categorical: bool
    is_target: bool
    is_in_frame: bool

    def preferred(self, by_family: Mapping[str, Spelling]) -> Spelling | None:
        """Return the one of these spellings that the surest hint singles out, if any does."""
        surest_first = (self.given_families, self.proven_families, {self.trained_spelling.family})
        for families in surest_first:
            matches = [each for family, each in by_family.items() if family in families]
            if len(matches) == 1:
                return matches[0]
        return None


def choose_spelling(column: ColumnSurvey, hints: ColumnHints) -> Spelling | ParseProblem:
    """Return the spelling to read a column in, or the reason why it cannot be read."""
    kind = hints.trained_kind
    if not column.present:
        return _spelling_without_values(kind)
    if kind is Kind.BOOLEAN and column.fits(spellings.ANY_BOOLEAN):
        return spellings.ANY_BOOLEAN
    if hints.is_categorical:
        chosen = column.first_fit(BOOLEAN, INTEGER)
        return TEXT if chosen is None else chosen
    if kind is None and _holds_labels(column, hints):
        return TEXT
    if kind is Kind.INTERVAL and column.fits(spellings.ANY_INTERVAL):
        return spellings.ANY_INTERVAL
    for rule in (_as_unambiguous, _as_number, _as_date, _as_last_resort, _unparsed_problem):
        outcome = rule(column, hints)
        if outcome is not None:
            return outcome
    return TEXT


def _spelling_without_values(trained_kind: Kind | None) -> Spelling:
    if trained_kind is None:
        return TEXT
    if trained_kind is Kind.INTEGER:
        return INTEGER
    return spellings.usual(trained_kind)


def _holds_labels(column: ColumnSurvey, hints: ColumnHints) -> bool:
    """Return whether a column's few values are names of classes, even though they may parse."""
    if column.distinct > _MAX_LABELS:
        return False
    if hints.is_in_frame:
        return hints.is_target or column.fits(INTEGER)
    return hints.is_target and any(column.units)


def _as_unambiguous(column: ColumnSurvey, hints: ColumnHints) -> Spelling | None:
    """Return the given date format, boolean or integer, if the column fits one."""
    if hints.given_date is not None and column.fits(hints.given_date):
        return hints.given_date
    return column.first_fit(BOOLEAN, INTEGER, spellings.LONG_INTEGER)


def _as_number(column: ColumnSurvey, hints: ColumnHints) -> Spelling | ParseProblem | None:
    """Return the spelling of a column of decimals or amounts, or None if it is not one."""
    by_mark = _fitting_numbers(column, hints)
    if not by_mark:
        return None
    preferred = hints.preferred(by_mark)
    chosen = next(iter(by_mark.values())) if preferred is None else preferred
    may_have_commas = DECIMAL_COMMA in by_mark and hints.comma_is_likely
    if chosen is FLOAT and not may_have_commas:
        return FLOAT
    if len(column.units) > 1:
        return _mixed_units_problem(column, hints)

    unit = column.units[0] if column.units else ""
    if problem := _changed_unit_problem(unit, hints):
        return problem
    fits_either_mark = len(by_mark) > 1 and preferred is None
    if fits_either_mark and (problem := _unclear_mark_problem(column, unit, hints)):
        return problem
    if chosen is FLOAT:
        return FLOAT
    return chosen._replace(unit=unit)


def _fitting_numbers(column: ColumnSurvey, hints: ColumnHints) -> dict[str, Spelling]:
    """Return a spelling for each decimal mark that is allowed and fits, the point first."""
    candidates = {DECIMAL_POINT: (FLOAT, *spellings.POINT), DECIMAL_COMMA: spellings.COMMA}
    if DECIMAL_POINT in hints.given_families:
        del candidates[DECIMAL_COMMA]
    elif DECIMAL_COMMA in hints.given_families:
        del candidates[DECIMAL_POINT]
    by_mark = {}
    for mark, with_that_mark in candidates.items():
        if spelling := column.first_fit(*with_that_mark):
            by_mark[mark] = spelling
    return by_mark


def _mixed_units_problem(column: ColumnSurvey, hints: ColumnHints) -> ParseProblem | None:
    # Different words after each number make names, such as "1 day" and "1 week".
    if len(column.units) > MAX_EXAMPLES or len(column.units) == column.distinct:
        return None
    examples = " and ".join(_shown(each) for each in sorted(column.unit_examples))
    return _suggesting_categorical(column, hints, f"mixes units, as in {examples}")


def _changed_unit_problem(unit: str, hints: ColumnHints) -> ParseProblem | None:
    """Return a problem if numbers in this unit cannot be compared with those of training."""
    trained_unit = hints.trained_spelling.unit
    if hints.trained_kind is None or not unit or unit == trained_unit:
        return None
    if trained_unit:
        return ParseProblem(f"is in {quoted(unit)}, but was learned in {quoted(trained_unit)}")
    if unit == "%":
        return ParseProblem(f"is in {quoted(unit)}, but was learned without a unit")
    return None


def _unclear_mark_problem(
    column: ColumnSurvey, unit: str, hints: ColumnHints
) -> ParseProblem | None:
    """Return a problem if a value such as 1,200 could well be read in two ways."""
    if not column.mark_examples or unit in _POINT_CURRENCIES:
        return None
    example = column.mark_examples[0]
    if "," in example:
        likeliest_decimal = "."
    elif hints.comma_is_likely:
        likeliest_decimal = ","
    else:
        return None
    return ParseProblem(
        f"has {_shown(example)}, whose mark may be a decimal one or separate thousands",
        (SuggestedFlag("decimal", likeliest_decimal),),
    )


def _as_date(column: ColumnSurvey, hints: ColumnHints) -> Spelling | ParseProblem | None:
    """Return the spelling of a column of dates or timestamps, or None if it is not one."""
    by_family: dict[str, Spelling] = {}
    for spelling in (*spellings.DATES, *spellings.SHORT_DATES):
        if column.fits(spelling):
            # A family's date comes before its timestamp, and wins.
            by_family.setdefault(spelling.family, spelling)
    if not by_family:
        return None

    first = next(iter(by_family.values()))
    if first in spellings.SHORT_DATES:
        doubt = "a year of two digits"
    elif DAY_MONTH_ORDERS.issubset(by_family):
        doubt = "the day or the month first"
    else:
        return first
    if preferred := hints.preferred(by_family):
        return preferred
    (example,) = column.date_examples
    return ParseProblem(
        f"has dates such as {_shown(example)}, with {doubt}",
        (SuggestedFlag("date-format", _date_format_like(example, first)),),
    )


def _date_format_like(example: str, spelling: Spelling) -> str:
    """Return a spelling's strptime format for the day, with the separators of an example."""
    # A spelling's second format is the one with the month's name.
    format_index = 1 if _DAY_THEN_MONTH_NAME.match(example) else 0
    day_format = spelling.formats[format_index].split(" ")[0]
    codes = day_format.split("/")
    separators = re.findall(r"\W+", example.strip())
    return f"{codes[0]}{separators[0]}{codes[1]}{separators[1]}{codes[2]}"


def _as_last_resort(column: ColumnSurvey, hints: ColumnHints) -> Spelling | None:
    """Return any number that DuckDB can cast, if a model needs numbers, or else a time of day."""
    needs_numbers = hints.trained_kind is not None and hints.trained_kind.numeric
    if needs_numbers and column.fits(spellings.ANY_NUMBER):
        return spellings.ANY_NUMBER
    return column.first_fit(spellings.CLOCK)


def _unparsed_problem(column: ColumnSurvey, hints: ColumnHints) -> ParseProblem | None:
    """Return a problem if a column that fits no spelling must not silently stay text.

    That is so if most of its values are numbers or dates, or if a model needs another kind.
    """
    values = max(column.dates, column.numbers, key=lambda each: each.count)
    mostly_parses = column.is_majority(values.count) and not column.codes
    if mostly_parses and (problem := _strays_problem(column, hints, values)):
        return problem
    if hints.trained_kind is None:
        return None
    example = next(iter((*column.numbers.strays, *column.unit_examples)), "")
    return ParseProblem(
        f"holds {_shown(example)}, and the model needs {hints.trained_kind} values "
        f"in column {quoted(column.name)}"
    )


def _strays_problem(
    column: ColumnSurvey, hints: ColumnHints, values: ParsableValues
) -> ParseProblem | None:
    """Return the problem of a column of mostly numbers or dates, or None if it is text anyway."""
    is_scale = column.distinct <= _MAX_LABELS and any(map(_SCALE_END.fullmatch, values.strays))
    if is_scale or len(column.units) > MAX_EXAMPLES:
        return None
    if not values.strays:
        return _mixed_spellings_problem(column, hints, values)

    listed = ", ".join(map(_shown, values.strays[:MAX_EXAMPLES]))
    cause = f"holds {values.noun}, but also {listed}"
    if len(values.strays) > MAX_EXAMPLES:
        if values.count < _NEARLY_ALL * column.present:
            return None
        return _suggesting_categorical(column, hints, f"{cause} and more")

    # Any problem that would come up once the strays are missing is reported now.
    flags = null_flags(stray.strip() for stray in values.strays)
    without_strays = choose_spelling(column.without_strays(values), hints)
    if isinstance(without_strays, ParseProblem):
        return ParseProblem(f"{cause}, and {without_strays.cause}", flags + without_strays.flags)
    if without_strays is TEXT:
        return None
    return ParseProblem(cause, flags)


def _mixed_spellings_problem(
    column: ColumnSurvey, hints: ColumnHints, values: ParsableValues
) -> ParseProblem | None:
    examples = (*column.date_examples, *column.mark_examples)
    if not examples:
        return None
    cause = f"holds {values.noun} such as {_shown(examples[0])}, but not in one spelling"
    return _suggesting_categorical(column, hints, cause)


def _suggesting_categorical(column: ColumnSurvey, hints: ColumnHints, cause: str) -> ParseProblem:
    """Return a problem that offers to keep the column as text, unless a model rules that out."""
    if hints.trained_kind is not None:
        return ParseProblem(cause)
    return ParseProblem(cause, (categorical_flag(column.name),))


def _shown(value: str) -> str:
    return quoted(value, _MAX_SHOWN_LENGTH)
