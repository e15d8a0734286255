"""This module defines what DuckDB finds out about one column of text."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct, structs

from oner_sql.schema import spellings
from oner_sql.schema.spellings import Spelling

# A message lists up to this many stray values. A survey fetches one more, and so with units.
MAX_EXAMPLES = 5

# The families of spellings that can be mistaken for each other. See `Spelling.family`.
DECIMAL_POINT = "point"
DECIMAL_COMMA = "comma"
DECIMAL_MARKS = frozenset({DECIMAL_POINT, DECIMAL_COMMA})
DAY_MONTH_ORDERS = frozenset({"dmy", "mdy"})


class ParsableValues(Struct, frozen=True):
    """Parsable values are a column's numbers, or else its dates, in whichever spellings."""

    # What messages call them: "numbers" or "dates".
    noun: str
    count: int
    # Examples of the column's other values.
    strays: tuple[str, ...]


class ColumnSurvey(Struct, frozen=True):
    """A column survey counts the values of a text column that fit each spelling.

    Missing values are left out. The members from `codes` on are zero or empty unless the unusual
    spellings were tried.
    """

    name: str
    present: int
    # For each spelling's name, the number of values that fit it.
    fitting: Mapping[str, int]
    # The number of different values, which may be an estimate.
    distinct: int
    max_length: int
    # The numbers of values that have a point or a comma, and that have a comma.
    with_mark: int
    with_comma: int
    # The number of values that are integers, if any points in them separate thousands.
    grouped_by_points: int
    # The number of values that start as a number or a date does.
    numeric_looking: int

    # The number of values such as 007 and 18.00.00.
    codes: int
    numbers: ParsableValues
    dates: ParsableValues
    # The different units of the numbers. A number without one has the unit "".
    units: tuple[str, ...]
    # Up to one date, up to one number with a point or a comma, and two with units.
    date_examples: tuple[str, ...]
    mark_examples: tuple[str, ...]
    unit_examples: tuple[str, ...]

    @classmethod
    def from_struct(
        cls, name: str, struct: Mapping[str, Any], candidates: Sequence[Spelling]
    ) -> "ColumnSurvey":
        """Return the survey for the struct that the survey templates give for one column."""

        def count(key: str) -> int:
            found = struct.get(key)
            return 0 if found is None else int(found)

        def examples(key: str) -> tuple[str, ...]:
            found = struct.get(key)
            return () if found is None else tuple(found)

        return cls(
            name=name,
            present=count("present"),
            fitting={each.name: count(each.name) for each in candidates},
            distinct=count("words"),
            max_length=count("longest"),
            with_mark=count("marked"),
            with_comma=count("commas"),
            grouped_by_points=count("grouped"),
            numeric_looking=count("numeric_looking"),
            codes=count("codes"),
            numbers=ParsableValues("numbers", count("numbers"), examples("not_numbers")),
            dates=ParsableValues("dates", count("dates"), examples("not_dates")),
            units=examples("units"),
            date_examples=examples("a_date"),
            mark_examples=examples("with_marks"),
            unit_examples=examples("with_units"),
        )

    def count_fitting(self, spelling: Spelling) -> int:
        return self.fitting.get(spelling.name, 0)

    def fits(self, spelling: Spelling) -> bool:
        """Return whether every value fits this spelling."""
        return self.count_fitting(spelling) == self.present

    def first_fit(self, *candidates: Spelling) -> Spelling | None:
        """Return the first of these spellings that every value fits."""
        return next(filter(self.fits, candidates), None)

    def is_majority(self, count: int) -> bool:
        """Return whether so many values are more than half of the column's."""
        return 2 * count > self.present

    def proven_families(self) -> set[str]:
        """Return the decimal mark, or the order of day and month, if the values allow only one."""
        if not self.present:
            return set()
        possible = {each.family for each in spellings.UNUSUAL if self.fits(each)}
        if self.fits(spellings.FLOAT) and self.with_mark:
            possible.add(DECIMAL_POINT)
        proven: set[str] = set()
        for rivals in (DECIMAL_MARKS, DAY_MONTH_ORDERS):
            if len(possible & rivals) == 1:
                proven |= possible & rivals
        return proven

    def without_strays(self, values: ParsableValues) -> "ColumnSurvey":
        """Return the survey as it would be if all but these values were missing."""
        alone = structs.replace(values, strays=())
        if values is self.dates:
            return structs.replace(self, present=values.count, dates=alone)
        return structs.replace(self, present=values.count, numbers=alone)
