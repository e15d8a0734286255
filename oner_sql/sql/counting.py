"""A count statement adds up sufficient statistics by cell, class, fold and node.

It has two shapes. A grouped statement groups by all its columns at once, so it has a result row
for each combination of their cells. A stacked statement repeats each source row once for each
column, so each result row is about one column.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct
from sqlglot import exp

from oner_sql.metrics.sums import ClassSums, Sums
from oner_sql.schema.columns import Column, Kind, Ordinal
from oner_sql.sql.cell_keys import CellKeyBuilder, Grid, Span
from oner_sql.sql.folds import Folding
from oner_sql.sql.formulas import as_factor
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import Expression, Writer, any_of, case, count_rows, number, verbatim

# Names in `Statement.outputs`. The first four are spelled in the templates too.
REQUEST_COLUMN = "request"
LABEL_COLUMN = "oner_label"
FOLD_COLUMN = "oner_fold"
NODE_COLUMN = "oner_node"
WEIGHT_COLUMN = "weight"
ROWS_COLUMN = "rows"

# What text columns hold where they mean NULL.
_PLACEHOLDERS = ("", "-", "?", "NA", "N/A", "n/a", "NULL", "null", "None", "none", "unknown")
# Every row is tested against each range, so more than this many give way to one wide range.
_MAX_FILTER_RANGES = 8


class Request(Struct, frozen=True):
    """A request says how to divide one column's values into cells.

    With neither spans nor a grid, each value is a cell. Otherwise a value is assigned by its span,
    or else by the grid. With spans and no grid, the other values are of no interest.
    """

    column: Column
    # The cells expected in one node, and the most that are worth fetching.
    expected: int
    allowed: int
    spans: tuple[Span, ...] = ()
    grid: Grid | None = None
    # The special values, which get a cell each wherever they lie.
    special: tuple[Ordinal, ...] = ()
    # Whether to count only if there is a value, so that no value leaves the engine.
    presence: bool = False

    @property
    def kind(self) -> Kind:
        """The kind of what is counted, which for presence is not the column's own."""
        return Kind.BOOLEAN if self.presence else self.column.kind

    @property
    def by_value(self) -> bool:
        """Whether each distinct value is a cell."""
        return not self.spans and self.grid is None

    @property
    def partial(self) -> bool:
        """Whether rows outside the spans are of no interest."""
        return bool(self.spans) and self.grid is None


class NodeNumbering(Struct, frozen=True):
    """The assignment of rows to the tree nodes that are counted together."""

    # The position of a row's node, or -1 for a row that is in none.
    position: Expression
    count: int
    # Whether so many rows are in no node that filtering them out saves time.
    is_sparse: bool = False


class Deviation(Struct, frozen=True):
    """A numeric target's deviation from some centre, and the functions of it that are summed."""

    expression: Expression
    sums_type: type[Sums]
    # The terms that are counted, by their names in `sums_type`.
    terms: Mapping[str, Expression]

    @classmethod
    def with_terms(
        cls, writer: Writer, expression: Expression, sums_type: type[Sums], names: Iterable[str]
    ) -> "Deviation":
        """Return a deviation with the named terms, written once for all the statements."""
        amount = verbatim("s.oner_amount")
        terms = {
            name: verbatim(writer.sql(as_factor(writer, sums_type.terms[name], amount)))
            for name in names
        }
        return cls(verbatim(writer.sql(expression)), sums_type, terms)


@dataclass(frozen=True)
class Rows:
    """The rows to count, with the expressions that group them and that are summed."""

    scan: Scan
    # Each row's class.
    label: Expression
    weight: Expression | None = None
    # How many rows each row stands for, if not one.
    count: Expression | None = None
    # None where there are no folds, where all rows are in the root, and for a target of classes.
    folding: Folding | None = None
    nodes: NodeNumbering | None = None
    target_deviation: Deviation | None = None
    # Set where the scan is a random sample: more rows than it will have.
    sample_limit: int | None = None

    @cached_property
    def node_count(self) -> int:
        return 1 if self.nodes is None else self.nodes.count

    @cached_property
    def sums_type(self) -> type[Sums]:
        """The type of the sums that a count gives."""
        return ClassSums if self.target_deviation is None else self.target_deviation.sums_type

    @cached_property
    def terms(self) -> Mapping[str, Expression]:
        """What is summed besides the rows and their weight, by name."""
        return {} if self.target_deviation is None else self.target_deviation.terms


class CellColumns(NamedTuple):
    """The names under which a statement returns one request's cells."""

    key: str
    # The stem of the columns of each cell's lowest and highest value. None if the key is the value.
    value: str | None = None


def range_columns(value: str) -> tuple[str, str]:
    """Return the names of the result columns that hold the lowest and the highest of a value."""
    return f"{value}_low", f"{value}_high"


class Statement(Struct, frozen=True):
    """A statement is the text of a count, with what is needed to read its result."""

    sql: str
    # The names of the result's columns, in order.
    outputs: list[str]
    # One for each request.
    cell_columns: list[CellColumns]
    # A result with this many rows was cut short.
    limit: int


class _CellExpressions(Struct, frozen=True):
    """The part of a statement that depends on its requests."""

    cell_columns: list[CellColumns]
    # For each request, what is read from the source.
    inputs: list[Expression]
    # For each cell column, its expression by the position of each request that uses it.
    by_name: dict[str, dict[int, Expression]]
    # A row is counted if it passes any of these, or if there are none.
    filters: list[Expression]


def grouped_statement(
    writer: Writer, rows: Rows, requests: Sequence[Request], limit: int
) -> Statement:
    """Return a statement that counts each combination of the requests' cells."""
    cell_columns = []
    for position, request in enumerate(requests):
        if request.by_value:
            cell_columns.append(CellColumns(f"level_{position}"))
        else:
            cell_columns.append(CellColumns(f"cell_{position}", f"value_{position}"))
    cells = _cell_expressions(writer, rows, requests, cell_columns)
    selected = {}
    for name, by_request in cells.by_name.items():
        (selected[name],) = by_request.values()
    return _render(writer, rows, cells, selected, request_numbers=None, limit=limit)


def stacked_statement(
    writer: Writer, rows: Rows, requests: Sequence[Request], limit: int
) -> Statement:
    """Return a statement that counts each request's cells apart, in one scan."""
    cell_columns = []
    type_numbers: dict[object, int] = {}
    for request in requests:
        type_number = type_numbers.setdefault(_result_type(request), len(type_numbers))
        if request.by_value:
            cell_columns.append(CellColumns(f"level_{type_number}"))
        else:
            # All cell keys have one type, whatever their columns' types are.
            cell_columns.append(CellColumns("cell_0", f"value_{type_number}"))
    cells = _cell_expressions(writer, rows, requests, cell_columns)
    selected = {name: _case_on_request(by_request) for name, by_request in cells.by_name.items()}
    positions = [number(position) for position in range(len(requests))]
    request_numbers = writer.constants({REQUEST_COLUMN: positions})
    return _render(writer, rows, cells, selected, request_numbers, limit)


def _render(
    writer: Writer,
    rows: Rows,
    cells: _CellExpressions,
    selected: Mapping[str, Expression],
    request_numbers: Expression | None,
    limit: int,
) -> Statement:
    """Return the statement. `request_numbers` is the table that a stacked one joins each row to."""
    value_names = {columns.value for columns in cells.cell_columns}
    values = [name for name in selected if name in value_names]

    groups = [] if request_numbers is None else [REQUEST_COLUMN]
    groups += [name for name in selected if name not in value_names]
    groups.append(LABEL_COLUMN)
    if rows.folding is not None:
        groups.append(FOLD_COLUMN)
    if rows.nodes is not None:
        groups.append(NODE_COLUMN)

    sql = writer.render(
        "sql/count",
        rows=rows,
        scan=rows.scan,
        inputs=cells.inputs,
        slots=[(verbatim(name), expression) for name, expression in selected.items()],
        groups=[verbatim(name) for name in groups],
        values=[verbatim(name) for name in values],
        terms=[(verbatim(name), term) for name, term in rows.terms.items()],
        requests=request_numbers,
        ranges=cells.filters,
        count_rows=count_rows(None if rows.count is None else verbatim("s.oner_count")),
        limit=limit,
    )
    return Statement(sql, _output_names(rows, groups, values), cells.cell_columns, limit)


def _output_names(rows: Rows, groups: Sequence[str], values: Sequence[str]) -> list[str]:
    """Return the names of the result's columns, in the order in which the template selects them."""
    names = list(groups)
    for value in values:
        names += range_columns(value)
    names += rows.terms
    if rows.weight is not None:
        names.append(WEIGHT_COLUMN)
    names.append(ROWS_COLUMN)
    return names


def _cell_expressions(
    writer: Writer, rows: Rows, requests: Sequence[Request], cell_columns: list[CellColumns]
) -> _CellExpressions:
    inputs = []
    by_name: dict[str, dict[int, Expression]] = {}
    for position, (request, columns) in enumerate(zip(requests, cell_columns, strict=True)):
        if request.presence:
            inputs.append(_one_if_present(writer, request.column))
        else:
            inputs.append(writer.value(request.column))
        value = _input(position)
        if columns.value is None:
            by_name.setdefault(columns.key, {})[position] = value
        else:
            key = writer.fill(writer.dialect.cell_key, x=_cell_key(writer, rows, request, value))
            by_name.setdefault(columns.key, {})[position] = key
            by_name.setdefault(columns.value, {})[position] = value
    filters = []
    if len(requests) == 1 and requests[0].partial:
        filters = _span_filters(writer, requests[0])
    return _CellExpressions(cell_columns, inputs, by_name, filters)


def _input(position: int) -> Expression:
    """Return a request's column under the name that `rows.sql.j2` gives it."""
    return verbatim(f"r.oner_x{position}")


def _one_if_present(writer: Writer, column: Column) -> Expression:
    """Return an expression that is NULL for a missing value or a placeholder, and otherwise 1."""
    value = writer.column(column)
    signs_of_absence = [writer.is_missing(value, column.kind)]
    if column.kind is Kind.TEXT:
        placeholders = [writer.operand(word, Kind.TEXT) for word in _PLACEHOLDERS]
        text = writer.subject(value, Kind.TEXT)
        signs_of_absence.append(exp.In(this=text, expressions=placeholders))
    return case([(any_of(signs_of_absence), exp.Null())], number(1))


def _result_type(request: Request) -> object:
    """Return a key that is equal for requests whose values can share a result column unchanged."""
    kind = request.kind
    if kind is Kind.DECIMAL and "(" not in request.column.type_name:
        return request.column  # its driver did not give its scale, so it shares with no other
    if kind in (Kind.INTEGER, Kind.DECIMAL):
        return kind, request.column.type_name
    if kind.whole:
        return "whole"
    return kind


def _case_on_request(by_request: Mapping[int, Expression]) -> Expression:
    """Return the CASE that picks an expression by the request that a stacked row is about."""
    branches = [exp.If(this=number(position), true=node) for position, node in by_request.items()]
    return exp.Case(this=verbatim(f"k.{REQUEST_COLUMN}"), ifs=branches)


def _cell_key(writer: Writer, rows: Rows, request: Request, value: Expression) -> Expression:
    """Return a row's cell key. When cells are refined, each tree node has spans of its own."""
    builder = CellKeyBuilder(writer, value, request.column.kind)
    if rows.nodes is None or not request.partial:
        return builder.key(request.special, request.spans, request.grid)
    branches: list[tuple[Expression, Expression]] = []
    for position, spans in groupby(request.spans, key=lambda span: span.node_position):
        is_in_node = exp.EQ(this=verbatim(f"r.{NODE_COLUMN}"), expression=number(position))
        branches.append((is_in_node, builder.key(request.special, tuple(spans), request.grid)))
    return case(branches)


def _span_filters(writer: Writer, request: Request) -> list[Expression]:
    """Return tests of a statement's only request, one of which each row of its spans passes."""
    ranges = sorted({(span.low, span.high) for span in request.spans})
    if len(ranges) > _MAX_FILTER_RANGES:
        lowest = ranges[0][0]
        highest = max(high for _, high in ranges)
        ranges = [(lowest, highest)]
    builder = CellKeyBuilder(writer, _input(0), request.column.kind)
    return [builder.is_between(low, high) for low, high in ranges]
