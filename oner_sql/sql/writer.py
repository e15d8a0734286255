"""Names and values as sqlglot nodes, and templates that accept nothing else."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from functools import cache, reduce
from typing import Any, TypeAlias

import jinja2
import sqlglot
from jinja2.runtime import Context
from sqlglot import exp

from oner_sql.errors import InputError, quoted
from oner_sql.schema.columns import Column, DatePart, Kind, Ordinal, Value, spell
from oner_sql.sql.dialects import Dialect

Expression: TypeAlias = exp.Expr

SOURCE_ALIAS = "t"
_PLAIN_NAME = re.compile(r"[a-z_][a-z0-9_]*", re.IGNORECASE | re.ASCII)
# Engines that read a literal as a decimal first still get the nearest double up to here.
_SAFE_DIGITS = 15


def verbatim(sql: str) -> Expression:
    """SQL that is already in the right dialect, and that needs no brackets where it is put."""
    return exp.Var(this=sql)


def number(value: Ordinal) -> Expression:
    """An integer, a decimal, or a double that every engine reads back exactly."""
    if not isinstance(value, float):
        # DuckDB counts a leading zero as a digit, and reads 39 digits as a double.
        return exp.Literal(this=re.sub(r"\b0(?=\.\d{38})", "", spell(value)), is_string=False)
    if math.isinf(value):
        raise InputError(
            "an infinite value cannot be a level or a class; leave it out with --where"
        )
    digits = spell(Decimal(repr(value)))
    is_short = len(digits.lstrip("-").replace(".", "")) <= _SAFE_DIGITS
    # The exponent makes it a double. A 32-bit column would otherwise round the cut instead.
    return exp.Literal(this=f"{digits}e0" if is_short else f"{value:.16e}", is_string=False)


def cast(node: Expression, type_name: str) -> Expression:
    return exp.Cast(this=node, to=exp.DataType(this=exp.DataType.Type[type_name]))


def case(
    branches: list[tuple[Expression, Expression]], otherwise: Expression | None = None
) -> Expression:
    if not branches:
        return otherwise or exp.Null()
    return exp.Case(
        ifs=[exp.If(this=test, true=then) for test, then in branches], default=otherwise
    )


def between(node: Expression, low: Expression, high: Expression) -> Expression:
    return exp.Between(this=node, low=low, high=high)


def any_of(tests: Sequence[Expression]) -> Expression:
    return reduce(lambda left, right: exp.Or(this=left, expression=right), tests)


def all_of(tests: Sequence[Expression]) -> Expression:
    bracketed = [exp.Paren(this=t) if isinstance(t, exp.Or) and tests[1:] else t for t in tests]
    return reduce(lambda left, right: exp.And(this=left, expression=right), bracketed)


def negated(test: Expression) -> Expression:
    return exp.Not(this=exp.Paren(this=test))


def count_rows(count: Expression | None = None) -> Expression:
    """Return the aggregate that counts rows, each of which stands for `count` if that is given."""
    if count is not None:
        return exp.Sum(this=count)
    return exp.Count(this=exp.Star(), big_int=True)


def count_failing(test: Expression) -> Expression:
    """Return the aggregate that counts the rows where a test is false or unknown."""
    return exp.Count(this=case([(test, exp.Null())], number(1)), big_int=True)


@jinja2.pass_context
def _only_nodes(context: Context, value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(_only_nodes(context, each) for each in value)
    if isinstance(value, exp.Expr):
        return str(context["writer"].sql(value))
    if type(value) is int:
        return str(value)
    raise TypeError(f"a SQL template takes nodes and integers, not {value!r}")


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("oner_sql"),
        undefined=jinja2.StrictUndefined,
        finalize=_only_nodes,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        optimized=False,  # most are rendered once, so folding constants costs more than it saves
    )


@dataclass(frozen=True, kw_only=True)
class ComputedColumn(Column):
    """An expression of ours, which can stand for a column: as a target, or as a split's feature.

    Like any column it is known by its name, so each expression needs its own. It is code, so it
    cannot be saved: a model saves what it is made from, as a kind's name stands for its formula.
    """

    # The source's columns that it reads, by the names that `expression` knows them by.
    inputs: Mapping[str, Column] = field(compare=False)
    expression: Callable[["Writer", Mapping[str, Column]], Expression] = field(compare=False)

    @property
    def sources(self) -> list[Column]:
        return list(self.inputs.values())

    def in_table(self, found: Mapping[str, Column]) -> Column:
        inputs = {name: column.in_table(found) for name, column in self.inputs.items()}
        return replace(self, inputs=inputs)


def computed(column: Column, value: Expression) -> ComputedColumn:
    """Return a column's stand-in, whose value is an expression that is already written."""
    return ComputedColumn(column.name, column.kind, inputs={}, expression=lambda _, __: value)


class Writer:
    """Spells names, values and templates in one dialect."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.grammar = sqlglot.Dialect.get_or_raise(dialect.name)
        self._generator = self.grammar.generator(unsupported_level=sqlglot.ErrorLevel.RAISE)

    def sql(self, node: Expression) -> str:
        if type(node) is exp.Var:
            return str(node.this)
        return self._generator.generate(node, copy=False)

    def render(self, template: str, **context: Any) -> str:
        source = _templates().get_template(f"{template}.sql.j2")
        return source.render(context, writer=self, dialect=self.dialect).rstrip()

    def fragment(self, template: str, **context: Any) -> Expression:
        return verbatim(self.render(template, **context))

    def fill(self, pattern: str, **nodes: Expression) -> Expression:
        """One of the dialect's patterns, with its gaps filled."""
        return verbatim(pattern.format_map({name: self.sql(node) for name, node in nodes.items()}))

    def within_limits(self, statement: str) -> str:
        most = self.dialect.max_statement_bytes
        if len(statement.encode()) > most:
            raise self.too_large(f"{most:,} bytes in a statement")
        return statement

    def too_large(self, limit: str) -> InputError:
        return InputError(
            f"the rules need more SQL than {self.dialect.title} takes ({limit}); learn fewer "
            "with the default method, a larger --min-bucket, or a smaller --max-rules, --depth or "
            "--max-levels"
        )

    def name(self, name: str, keeps_case: bool = False) -> Expression:
        """A quoted name. Where the engine folds to upper case, plain names are folded too."""
        if self.dialect.folds_to_upper_case and not keeps_case and _PLAIN_NAME.fullmatch(name):
            name = name.upper()
        identifier = exp.Identifier(this=name, quoted=True)
        like = self.dialect.quotes_like
        return verbatim(identifier.sql(like) if like else self.sql(identifier))

    def column(self, column: Column, qualified: bool = True) -> Expression:
        if isinstance(column, ComputedColumn):
            return exp.Paren(this=column.expression(self, column.inputs))
        if column.part is not None:
            return self._date_part(column.part, qualified)
        name = self.sql(self.name(column.name, column.keeps_case))
        return verbatim(f"{SOURCE_ALIAS}.{name}" if qualified else name)

    def _date_part(self, part: DatePart, qualified: bool) -> Expression:
        moment = self.column(part.of, qualified)
        if part.of.kind is Kind.TIMESTAMPTZ:
            if part.time_zone != "UTC" and not self.dialect.named_time_zones:
                raise InputError(
                    f"{self.dialect.title} cannot be relied on to know the time zone "
                    f"{quoted(part.time_zone)}; convert {quoted(part.of.name)} to local time in a "
                    "view, or leave time_zone at UTC"
                )
            moment = self.fill(
                self.dialect.in_time_zone, x=moment, zone=self.string(part.time_zone)
            )
        return self.fill(self.dialect.date_parts[part.unit], x=moment)

    def string(self, text: str) -> Expression:
        if "\0" in text:
            raise InputError(
                f"{quoted(text)} holds a NUL character, which SQL cannot carry; "
                "clean the column or leave it out with --exclude"
            )
        literal = self.sql(exp.Literal.string(text))
        for sequence, escaped in self.dialect.escapes.items():
            literal = literal.replace(sequence, escaped)
        pattern = next((p for needed, p in self.dialect.strings if needed.search(text)), "{text}")
        utf8, utf16 = text.encode().hex(), text.encode("utf-16-le").hex()
        return verbatim(pattern.format(text=literal, hex=utf8, utf16=utf16))

    def no_text(self) -> Expression:
        """A NULL whose type is text, which a table or a view can hold."""
        return exp.Nullif(this=self.string(""), expression=self.string(""))

    def no_constant_text(self) -> Expression:
        """A NULL among the text of `constants`. Structs need its type, and VALUES a literal."""
        return self.no_text() if self.dialect.constants == "unnest" else exp.Null()

    def double(self, value: float) -> Expression:
        return self.literal(value, Kind.FLOAT)

    def as_double(self, node: Expression, is_double: bool = True) -> Expression:
        """An expression that chooses among double literals, with that type."""
        return cast(node, "DOUBLE") if is_double and self.dialect.exponent_is_decimal else node

    def literal(self, value: Value, kind: Kind) -> Expression:
        if value is None:
            return exp.Null()
        if kind is Kind.TEXT:
            return self.string(value)
        if kind is Kind.WEEKDAY:
            return number(kind.to_ordinal(value))
        self.dialect.check_has(kind)
        pattern = self.dialect.literals.get(kind)
        if pattern is None:
            return exp.Boolean(this=value) if kind is Kind.BOOLEAN else number(value)
        text = value.isoformat(" ") if isinstance(value, datetime) else spell(value)
        ordinal = kind.to_ordinal(value)
        return self.fill(
            pattern,
            text=exp.Literal.string(text),
            utc=exp.Literal.string(text.removesuffix("+00:00")),
            number=number(ordinal),
            seconds=number(Decimal(ordinal).scaleb(-6)),
            scale=number(len(text.partition(".")[2])),
        )

    def ordinal(self, node: Expression, kind: Kind) -> Expression:
        """What is counted and fetched for a value."""
        if kind is Kind.TEXT:
            return self.fill(self.dialect.exact_text, x=node)
        self.dialect.check_has(kind)
        if pattern := self.dialect.ordinals.get(kind):
            return self.fill(pattern, x=node)
        return cast(node, "INT") if kind is Kind.BOOLEAN else node

    def value(self, column: Column) -> Expression:
        """The ordinal of a source's column."""
        node, pattern = self.column(column), self.dialect.ordinals_by_type.get(column.type_name)
        return self.ordinal(node, column.kind) if pattern is None else self.fill(pattern, x=node)

    def ordinal_literal(self, ordinal: Ordinal, kind: Kind) -> Expression:
        if kind is Kind.TEXT:
            return self.string(ordinal + self.dialect.text_suffix)
        return number(ordinal) if kind.whole else self.literal(ordinal, kind)

    def subject(self, node: Expression, kind: Kind) -> Expression:
        """The side of a rule's comparison that holds the column."""
        if kind is Kind.TEXT or kind in self.dialect.compared_as_ordinals:
            return self.ordinal(node, kind)
        return self.fill(self.dialect.subjects.get(kind, "{x}"), x=node)

    def operand(self, value: Value, kind: Kind) -> Expression:
        """The side of a rule's comparison that holds the value."""
        if kind is Kind.TEXT or kind in self.dialect.compared_as_ordinals:
            return self.ordinal_literal(kind.to_ordinal(value), kind)
        return self.literal(value, kind)

    def is_missing(self, node: Expression, kind: Kind) -> Expression:
        tests = [self.fill(each, x=node) for each in self.dialect.missing.get(kind, ())]
        return any_of(tests or [exp.Is(this=node, expression=exp.Null())])

    def constants(self, columns: Mapping[str, Sequence[Expression]]) -> Expression:
        """A SELECT of literal rows, which are given column by column."""
        names = [verbatim(name) for name in columns]
        rows = [list(row) for row in zip(*columns.values(), strict=True)]
        return self.fragment("sql/constants", names=names, rows=rows)
