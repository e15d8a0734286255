"""What a dialect's record holds.

A pattern is SQL in its dialect, with `{x}` for an expression and `{text}` for a string literal.
Each can stand as an operand without brackets, except the tests in `missing`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from oner_sql.errors import InputError
from oner_sql.schema.columns import Kind

PERIODS = ("day", "week", "month")

STANDARD_LITERALS = {
    Kind.DATE: "DATE {text}",
    Kind.TIMESTAMP: "TIMESTAMP {text}",
    Kind.TIMESTAMPTZ: "TIMESTAMP {text}",
    Kind.TIME: "TIME {text}",
}
STANDARD_PERIODS = {unit: f"CAST(DATE_TRUNC('{unit}', {{x}}) AS DATE)" for unit in PERIODS}

COPY_ROWS = "INSERT INTO {name} SELECT * FROM {staged}"
DELETE_AND_COPY = ("DELETE FROM {name}", COPY_ROWS)
# The old table is moved aside first, so that nothing is lost where tables cannot be renamed.
RENAME_BOTH = ("ALTER TABLE {name} RENAME TO {spare}", "ALTER TABLE {staged} RENAME TO {name}")


def definition_in_information_schema(fold: str, current_schema: str) -> str:
    """Of views only. `fold` is a pattern that puts a name in the catalogue in lower case."""
    return (
        "SELECT 'CREATE VIEW AS ' || COALESCE(view_definition, '')"
        " FROM {catalog}information_schema.views"
        f" WHERE {fold.format(x='table_name')} = LOWER({{table}})"
        f" AND {fold.format(x='table_schema')} = LOWER(COALESCE({{schema}}, {current_schema}))"
    )


class Savepoint(NamedTuple):
    make: str = "SAVEPOINT oner_sql"
    undo: str = "ROLLBACK TO SAVEPOINT oner_sql"
    release: str | None = "RELEASE SAVEPOINT oner_sql"


@dataclass(frozen=True)
class Dialect:
    name: str
    title: str
    # Other names for it, among them its URL schemes.
    aliases: tuple[str, ...]
    # SQLAlchemy's name for it and for the driver that we choose, and what pip needs for those.
    url_scheme: str | None = None
    packages: str = ""
    # Whether a database is a file.
    in_files: bool = False
    # Which adapter in `engines` knows the engine's habits.
    adapter: str = "generic"
    # Type names, or a driver's type codes, that do not mean what they mean elsewhere.
    types: Mapping[object, str] = field(default_factory=dict)
    # Lists the names and types of a `{query}`'s columns, where drivers are too vague about them.
    column_types: str | None = None

    # Text compared byte for byte, whatever its type and collation.
    exact_text: str = "CAST({x} AS VARCHAR)"
    # Added by `exact_text` where comparisons would ignore trailing spaces.
    text_suffix: str = ""
    # Sequences that the engine or its driver would alter inside a literal, and their escapes.
    escapes: Mapping[str, str] = field(default_factory=dict)
    # How to spell the strings that need it; the first match wins. `{hex}` is the UTF-8 bytes,
    # and `{utf16}` the UTF-16LE ones. In dbt's files, `dbt_strings` come first.
    strings: tuple[tuple[re.Pattern[str], str], ...] = ()
    dbt_strings: tuple[tuple[re.Pattern[str], str], ...] = ()
    literals: Mapping[Kind, str] = field(default_factory=lambda: STANDARD_LITERALS)
    # Whether `0.5e0` is a decimal, so that a result needs a cast to be a double.
    exponent_is_decimal: bool = False
    # Days or microseconds since 1970, whatever the session's time zone; doubles for floats.
    # A time of day or an interval is in microseconds, and has no entry where there is no such type.
    ordinals: Mapping[Kind, str] = field(default_factory=dict)
    ordinals_by_type: Mapping[str, str] = field(default_factory=dict)
    # Kinds that rules compare by ordinal, as no literal is reliable.
    compared_as_ordinals: frozenset[Kind] = frozenset()
    # What a rule compares with a literal, where that is not the column itself.
    subjects: Mapping[Kind, str] = field(default_factory=lambda: {Kind.DATE: "CAST({x} AS DATE)"})
    # Where IS NULL is not enough: a value is missing if any of these holds.
    missing: Mapping[Kind, tuple[str, ...]] = field(default_factory=dict)
    periods: Mapping[str, str] = field(default_factory=lambda: STANDARD_PERIODS)
    # The hour, ISO weekday, day and month of a date or a naive timestamp, as integers.
    date_parts: Mapping[str, str] = field(default_factory=dict)
    # A zoned timestamp as the wall clock in `{zone}` shows it, for `date_parts` to read.
    in_time_zone: str = "({x} AT TIME ZONE {zone})"
    # False where `in_time_zone` can be trusted only with UTC, and so ignores `{zone}`.
    named_time_zones: bool = True
    # A new uniform double in [0, 1) for each row. Without it, no sample is drawn.
    random: str | None = "random()"
    # The first 32 bits of the MD5 of an `exact_text`, without its suffix, as an integer.
    text_hash: str | None = None
    # The dialect whose quotes mark a column name.
    quotes_like: str | None = None
    drop_quotes_like: str | None = None
    # Whether `a.b` within one pair of quotes is still two parts of a name.
    quotes_span_dots: bool = False
    folds_to_upper_case: bool = False

    # "grouped" sends a GROUP BY for each pack of columns; "stacked" counts many in one scan.
    shape: str = "stacked"
    # Columns with few values share one GROUP BY while it has at most this many groups.
    pack_groups: int = 6_000
    stack_columns: int = 32
    # Aggregates in one select list.
    max_aggregates: int = 1_000
    # Set where a LIMIT saves nothing, so that levels are estimated while ranges are read.
    approx_distinct: str | None = None
    # A cell's key, where another type groups faster than a double.
    cell_key: str = "{x}"
    limit_is_top: bool = False
    # Ends a subquery whose columns the engine would otherwise work out at each use.
    computes_once: str = ""
    # The largest of two or more integers, and the most tables that one SELECT may join.
    greatest: str = "GREATEST({x})"
    max_joined_tables: int = 256
    # Set where LIMIT or TOP takes a subquery: the operator that divides two integers into one.
    limit_division: str | None = None
    # Whether a sort then holds only that many rows.
    computes_limits: bool = False
    # How some columns are left out of a star, if they can be; see templates/top/by_rule.sql.j2.
    leaves_out_columns: Literal["exclude", "except", "struct", "using"] | None = None
    # For a value of any type: a sort key that is its bytes if it is text, and otherwise the value
    # or NULL. Without one, text is sorted as its column is.
    byte_order: str | None = None
    # Whether a scan has an order that can settle ties, which the engine's sort would not keep.
    numbers_rows: bool = False
    # How a table of constants is written; see templates/sql/constants.sql.j2.
    constants: str = "values"

    max_branches: int = 10_000
    # How many CASEs may lie one inside another.
    max_case_depth: int = 32
    max_statement_bytes: int = 16 * 2**20
    bills_by_bytes: bool = False
    # What opens a read-only transaction with one snapshot, and what tunes it.
    begin: tuple[str, ...] = ()
    tuning: tuple[str, ...] = ()
    begin_writing: tuple[str, ...] = ()
    savepoint: Savepoint | None = None
    # Counts the open transactions, where drivers cannot tell.
    open_transactions: str | None = None

    # Gives the CREATE statement of `{name}`, or its first words for a table. It may use the
    # literals `{text}`, `{table}` and `{schema}`, and the name's start up to its last part
    # or its schema, as `{prefix}` and `{catalog}`.
    definition: str = "SHOW CREATE TABLE {name}"
    # A template of the bodies of the users' functions or macros with these `names`, in lower case.
    routines: str | None = None
    # A template, with the names of `definition`, of what ties a table or a view to others or guards
    # its rows. Each row has a few words on one such thing, and then 1 if it is a policy, or else 0.
    attachments: str | None = None
    # Whether that query fails for any role but the owner, who alone can replace the table.
    attachments_are_private: bool = False
    # Whether a table may have policies that a DROP removes and that its owner cannot list.
    hides_policies: bool = False
    create_table: str = "CREATE TABLE {name} AS {query}"
    # Types that queries have, but that a table or a view cannot hold.
    unstorable_types: re.Pattern[str] | None = None
    # Set where one statement replaces a table and keeps its policies. Elsewhere the new rows are
    # first put in `{staged}`. A table with the same columns is then refilled, and any other is
    # swapped, or else dropped and made again. These statements may use the free name `{spare}`.
    replace_table: str | None = None
    refill_table: tuple[str, ...] = ()
    swap_table: tuple[str, ...] = ()
    # None where there is no such statement; the old one is then dropped.
    replace_view: str | None = "CREATE OR REPLACE VIEW"
    # Whether that statement can change a view's columns, and whether it must ask to keep grants.
    reshapes_views: bool = True
    copies_grants: bool = False
    # Whether views look their tables up when they are read, and so need them named in full.
    late_bound_views: Literal["never", "optional", "always"] = "never"
    # Whether a view looks for a table in its own schema: before the session's, or only there.
    views_search_own_schema: Literal["no", "first", "only"] = "no"
    # Where it does so first: a query of the session's database and schema.
    current_schema: str = ""
    # Whether a view keeps its columns' names by position when a star comes to stand for more.
    views_bind_by_position: bool = False
    # Whether a rollback undoes DROP and CREATE.
    transactional_ddl: bool = False
    reads_files: bool = False

    @property
    def in_dbt(self) -> "Dialect":
        return replace(self, strings=(*self.dbt_strings, *self.strings))

    def check_has(self, kind: Kind) -> None:
        if kind.clock and kind not in self.ordinals:
            raise InputError(
                f"there is no SQL for {kind} values in {self.title}; learn from a number of seconds"
            )
