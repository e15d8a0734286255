"""The statement that counts rows by cell and class, in its two shapes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from sqlglot import exp

from oner_sql.metrics.sums import ClassSums, Sums
from oner_sql.schema.columns import Column, Kind, Ordinal
from oner_sql.sql.folds import Folding
from oner_sql.sql.formulas import InSql, Term
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import (
    Node,
    Writer,
    any_of,
    between,
    case,
    cast,
    count_rows,
    number,
    verbatim,
)

# Keys on a whole column's grid stay below this; each span's keys lie in their own range above.
KEY_RANGE = 2**40
_SPAN_KEYS = 2**20
_FLAT_SPANS = 6
# Those that pick the request, the node, the special values and, at the bottom, the span.
_CASES_AROUND_A_SEARCH = 4
# What text columns hold where they mean NULL.
_PLACEHOLDERS = ("", "-", "?", "NA", "N/A", "n/a", "NULL", "null", "None", "none", "unknown")


@dataclass(frozen=True)
class Grid:
    """Cell keys `CEIL((x - origin) * scale)`, which rise with x in every engine."""

    origin: Ordinal
    scale: float
    # Takes the fourth root of the distance, for cells that are finest near the origin.
    # Unlike a logarithm, a square root is rounded alike everywhere.
    graded: bool = False


@dataclass(frozen=True)
class Span:
    """The values from `low` to `high` that no earlier span holds: one cell, or a grid of them."""

    low: Ordinal
    high: Ordinal
    grid: Grid | None = None
    # The only node whose rows it holds, where rows are counted by node.
    node: int = 0


@dataclass(frozen=True)
class Request:
    """How to count a column: by value, or else by its spans and a grid for all other values."""

    column: Column
    # The cells expected in one node, and the most that are worth fetching.
    expected: int
    allowed: int
    spans: tuple[Span, ...] = ()
    grid: Grid | None = None
    # Values that get a cell each, wherever they lie.
    apart: tuple[Ordinal, ...] = ()
    # Counts only whether there is a value, so that none leaves the engine.
    presence: bool = False

    @property
    def kind(self) -> Kind:
        return Kind.BOOLEAN if self.presence else self.column.kind

    @property
    def by_value(self) -> bool:
        return not self.spans and self.grid is None

    @property
    def partial(self) -> bool:
        """Whether rows outside the spans are of no interest."""
        return bool(self.spans) and self.grid is None


@dataclass(frozen=True)
class Rows:
    """The rows to count, and what each one is counted under."""

    scan: Scan
    label: Node
    weight: Node | None = None
    folding: Folding | None = None
    # The type of sums that the count gives, and the names of those of its terms that are counted.
    sums_type: type[Sums] = ClassSums
    terms: tuple[str, ...] = ()
    # What the terms are functions of: the target's deviation from some centre.
    deviation: Node | None = None
    # The number of each row's node, or -1 for a row that is in none of them.
    node: Node | None = None
    nodes: int = 1
    # Whether so many rows are in no node that filtering them out saves time.
    sparse: bool = False
    # Set where the scan is a random sample: more rows than it will have.
    sample_limit: int | None = None


@dataclass(frozen=True)
class Statement:
    sql: str
    # The names of its columns, in order.
    outputs: list[str]
    # For each request, the column of its keys, and the stem of its `_low` and `_high` columns.
    slots: list[tuple[str, str | None]]
    # A result with this many rows was cut short.
    limit: int


def count_statement(
    writer: Writer, rows: Rows, requests: Sequence[Request], stacked: bool, limit: int
) -> Statement:
    """Stacked, each result row is about one request. Otherwise it is about all, jointly."""
    inputs = []
    slots: list[tuple[str, str | None]] = []
    gathered: dict[str, list[tuple[int, Node]]] = {}
    kinds: dict[object, int] = {}
    for position, request in enumerate(requests):
        column = request.column
        inputs.append(_presence(writer, column) if request.presence else writer.value(column))
        value = verbatim(f"r.oner_x{position}")
        slot = kinds.setdefault(_sharing_group(request), len(kinds)) if stacked else position
        if request.by_value:
            slots.append((f"level_{slot}", None))
            gathered.setdefault(f"level_{slot}", []).append((position, value))
        else:
            key = "cell_0" if stacked else f"cell_{slot}"
            slots.append((key, f"value_{slot}"))
            gathered.setdefault(key, []).append(
                (
                    position,
                    writer.fill(writer.dialect.cell_key, x=_cell_key(writer, rows, request, value)),
                )
            )
            gathered.setdefault(f"value_{slot}", []).append((position, value))
    keys = [name for name in gathered if not name.startswith("value")]
    values = [name for name in gathered if name.startswith("value")]
    groups = [
        *(["request"] if stacked else []),
        *keys,
        "oner_label",
        *(["oner_fold"] if rows.folding else []),
        *(["oner_node"] if rows.node is not None else []),
    ]
    positions = [[number(position)] for position in range(len(requests))]
    sql = writer.render(
        "sql/count",
        rows=rows,
        scan=rows.scan,
        inputs=inputs,
        slots=[(verbatim(name), _pick(each, stacked)) for name, each in gathered.items()],
        groups=[verbatim(name) for name in groups],
        values=[verbatim(name) for name in values],
        terms=[(verbatim(name), _term(writer, rows, name)) for name in rows.terms],
        requests=writer.constants(["request"], positions) if stacked else None,
        ranges=_ranges(writer, requests[0]) if len(requests) == 1 and requests[0].partial else [],
        count_rows=count_rows(),
        limit=limit,
    )
    ends = [f"{name}_{end}" for name in values for end in ("low", "high")]
    weight = ["weight"] if rows.weight is not None else []
    return Statement(sql, [*groups, *ends, *rows.terms, *weight, "rows"], slots, limit)


def _term(writer: Writer, rows: Rows, name: str) -> Node:
    """Return one of the terms for a row, in a form that can be multiplied by the row's weight."""
    formula = rows.sums_type.terms[name]
    term: Node = formula(Term(writer, verbatim("s.oner_amount")), InSql(writer)).node
    return exp.Paren(this=term) if isinstance(term, exp.Add | exp.Sub) else term


def _presence(writer: Writer, column: Column) -> Node:
    node = writer.column(column)
    absent = [writer.is_missing(node, column.kind)]
    if column.kind is Kind.TEXT:
        blanks = [writer.operand(word, Kind.TEXT) for word in _PLACEHOLDERS]
        absent.append(exp.In(this=writer.subject(node, Kind.TEXT), expressions=blanks))
    return case([(any_of(absent), exp.Null())], number(1))


def _sharing_group(request: Request) -> object:
    """Columns in one group can share a result column without a value changing."""
    if request.kind is Kind.DECIMAL and "(" not in request.column.type_name:
        return request.column  # its driver did not give its scale
    if request.kind in (Kind.INTEGER, Kind.DECIMAL):
        return request.kind, request.column.type_name
    return "whole" if request.kind.whole else request.kind


def _pick(choices: list[tuple[int, Node]], stacked: bool) -> Node:
    if not stacked:
        return choices[0][1]
    branches = [exp.If(this=number(position), true=node) for position, node in choices]
    return exp.Case(this=verbatim("k.request"), ifs=branches)


def _cell_key(writer: Writer, rows: Rows, request: Request, value: Node) -> Node:
    if rows.node is None or not request.partial:
        return _key_in_node(writer, request, value)
    return case(
        [
            (
                exp.EQ(this=verbatim("r.oner_node"), expression=number(node)),
                _key_in_node(writer, replace(request, spans=tuple(spans)), value),
            )
            for node, spans in groupby(request.spans, key=lambda span: span.node)
        ]
    )


def _key_in_node(writer: Writer, request: Request, value: Node) -> Node:
    kind = request.column.kind
    otherwise = None if request.grid is None else _grid_key(writer, request.grid, value, kind)
    branches: list[tuple[Node, Node]] = []
    spans = [*(Span(each, each) for each in request.apart), *request.spans]
    for position, span in enumerate(spans):
        key = writer.double(float(2 * KEY_RANGE + position * _SPAN_KEYS))
        if span.grid is not None:
            key = exp.Add(this=key, expression=_grid_key(writer, span.grid, value, kind))
        branches.append((_within(writer, value, span.low, span.high, kind), key))

    levels, ways = writer.dialect.max_case_depth - _CASES_AROUND_A_SEARCH, 2
    while _FLAT_SPANS * ways**levels < len(request.spans):
        ways += 1

    def search(start: int, stop: int) -> Node:
        """Divides the spans, which ascend, so that a row meets few comparisons."""
        if stop - start <= _FLAT_SPANS:
            return case(branches[start:stop], otherwise)
        ends = sorted({start + (stop - start) * part // ways for part in range(ways + 1)})
        lower: list[tuple[Node, Node]] = []
        for begin, end in pairwise(ends[:-1]):
            top = writer.ordinal_literal(spans[end - 1].high, kind)
            lower.append((exp.LTE(this=value, expression=top), search(begin, end)))
        return case(lower, search(ends[-2], stop))

    first = branches[: len(request.apart)]
    if kind is Kind.FLOAT and spans:
        first.insert(0, (writer.is_missing(value, kind), exp.Null()))
    if kind is Kind.FLOAT and request.grid is not None and request.grid.graded:
        # The range that chose this grid left out -inf, whose root would be an error.
        first.append((exp.LT(this=value, expression=number(0)), writer.double(-1.0)))
    return case(first, search(len(request.apart), len(spans)))


def _grid_key(writer: Writer, grid: Grid, value: Node, kind: Kind) -> Node:
    if grid.origin:
        origin = writer.ordinal_literal(grid.origin, kind)
        value = exp.Paren(this=exp.Sub(this=value, expression=origin))
    if kind is not Kind.FLOAT:
        value = cast(value, "DOUBLE")
    if grid.graded:
        value = exp.Sqrt(this=exp.Sqrt(this=value))
    return exp.Ceil(this=exp.Mul(this=value, expression=writer.double(grid.scale)))


def _ranges(writer: Writer, request: Request) -> list[Node]:
    """Filters that pass every row of the spans: each span, or just their outer ends if many."""
    ends = sorted({(span.low, span.high) for span in request.spans})
    if len(ends) > 8:
        ends = [(ends[0][0], max(high for _, high in ends))]
    value, kind = verbatim("r.oner_x0"), request.column.kind
    return [_within(writer, value, low, high, kind) for low, high in ends]


def _within(writer: Writer, value: Node, low: Ordinal, high: Ordinal, kind: Kind) -> Node:
    return between(value, writer.ordinal_literal(low, kind), writer.ordinal_literal(high, kind))
