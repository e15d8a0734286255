"""The statements that ask a database what a name stands for, and what is tied to it."""

from collections.abc import Collection, Sequence

from sqlglot import exp

from oner_sql.sql.relations import Name, qualified
from oner_sql.sql.writer import Expression, Writer, verbatim


def definition_statement(writer: Writer, name: Name) -> str:
    """Return a statement that fetches the CREATE statement of a table or a view."""
    return writer.sql(writer.fill(writer.dialect.definition, **_spellings(writer, name)))


def duckdb_definitions_statement(writer: Writer) -> str:
    """Return a query of the name and the SQL of every view and macro in a DuckDB database."""
    return writer.render("sql/duckdb_definitions")


def attachments_statement(writer: Writer, name: Name) -> str:
    """Return a query of the triggers, policies and the like that are tied to a table or a view."""
    assert writer.dialect.attachments is not None
    return writer.render(writer.dialect.attachments, **_spellings(writer, name))


def function_bodies_statement(writer: Writer, functions: Collection[str]) -> str:
    """Return a query of the SQL inside each of the named functions."""
    assert writer.dialect.routines is not None
    names = [writer.string(name) for name in sorted(functions)]
    return writer.render(writer.dialect.routines, names=names)


def column_types_statement(writer: Writer, query: str) -> str:
    """Return a statement that fetches the name and the type of each column of a query."""
    assert writer.dialect.column_types is not None
    pattern = writer.dialect.column_types
    return writer.sql(writer.fill(pattern, query=verbatim(query), text=writer.string(query)))


def _spellings(writer: Writer, name: Name) -> dict[str, Expression]:
    """Return a name and its parts, in each form that a query of the catalogue may need."""
    *qualifiers, last = name
    full = qualified(writer, name)
    return {
        "name": full,
        "text": writer.string(writer.sql(full)),
        "table": writer.string(last.name),
        "schema": writer.string(qualifiers[-1].name) if qualifiers else exp.Null(),
        "prefix": _prefix(writer, qualifiers),
        "catalog": _prefix(writer, qualifiers[:-1]),
    }


def _prefix(writer: Writer, parts: Sequence[exp.Identifier]) -> Expression:
    """Return the parts with a dot after each, to go before another name."""
    return verbatim("".join(f"{writer.sql(part)}." for part in parts))
