"""The statements that make a view or a table of a query, or put one in another's place."""

import uuid
from collections.abc import Collection, Sequence

from sqlglot import exp

from oner_sql.errors import InputError, quoted
from oner_sql.schema.columns import Column
from oner_sql.sql.relations import Name, beside, dotted, qualified, query_scan, tables_read
from oner_sql.sql.scoring import select
from oner_sql.sql.writer import Expression, Writer, cast, verbatim


def create_view(
    writer: Writer, name: Name, query: Expression, replace: bool, reshaped: bool = False
) -> list[Expression]:
    """`reshaped` says that the view to be replaced has other columns."""
    dialect, view = writer.dialect, qualified(writer, name)
    must_drop = dialect.replace_view is None or (reshaped and not dialect.reshapes_views)
    verb = verbatim(dialect.replace_view or "") if replace and not must_drop else None
    if dialect.views_search_own_schema == "only":
        for table in tables_read(writer, writer.sql(query)) or ():
            if len(table) < len(name):
                raise misplaced(name, table)
    late_bound = _is_late_bound(writer, query)
    create = writer.fragment("sql/view", view=view, query=query, verb=verb, late_bound=late_bound)
    if replace and must_drop:
        return [writer.fragment("sql/drop", name=view, is_view=True), create]
    return [create]


def check_not_own_source(writer: Writer, view: Name, query: Expression, replace: bool) -> None:
    """Refuse a view that would take its source's place, as far as the names alone can tell."""
    for table in tables_read(writer, writer.sql(query)) or ():
        ends = zip(reversed(view), reversed(table), strict=False)
        if any(ours.name.casefold() != theirs.name.casefold() for ours, theirs in ends):
            continue
        if len(view) == len(table):
            raise InputError(
                f"the view {quoted(dotted(view))} would read itself; choose another name"
            )
        if replace:
            raise InputError(
                f"the view {quoted(dotted(view))} may be its own source {quoted(dotted(table))}, "
                "and would then replace it; name both in as many parts, or choose another name"
            )


def misplaced(view: Name, table: Name) -> InputError:
    written, found = dotted(table), dotted(beside(view, table))
    return InputError(
        f"that view would take {quoted(written)} for {quoted(found)}; name the source in as many "
        "parts as the view, such as shop.customers for reports.scores"
    )


def _is_late_bound(writer: Writer, query: Expression) -> bool:
    """Whether the view is to look its tables up when it is read, which takes their full names."""
    dialect = writer.dialect
    if dialect.late_bound_views == "never":
        return False
    tables = tables_read(writer, writer.sql(query)) or []
    bare = [table[0].name for table in tables if len(table) == 1]
    if bare and dialect.late_bound_views == "always":
        raise InputError(
            f"a view in {dialect.title} cannot read {quoted(bare[0])} by that name alone; "
            "put its dataset before it, as in shop.customers"
        )
    return dialect.late_bound_views == "optional" and bool(tables) and not bare


def exact_types(writer: Writer, query: Expression, columns: Sequence[Column]) -> str:
    values = [writer.column(column) for column in columns]
    return writer.render("engines/trino_types", query=query, columns=values)


def with_columns_listed(
    writer: Writer, query: Expression, columns: Sequence[Column], as_text: Collection[Column]
) -> Expression:
    """The same rows, with every column taken by its name, and some of them as text."""
    named = []
    for column in columns:
        value = writer.column(column)
        name = writer.name(column.name, column.keeps_case)
        named.append((name, cast(value, "VARCHAR") if column in as_text else value))
    return select(writer, query_scan(query), [], named)


def temporary_name(table: Name) -> Name:
    """Return a random name in the same schema as a table."""
    return (*table[:-1], exp.to_identifier(f"oner_sql_{uuid.uuid4().hex[:12]}"))


def create_table(
    writer: Writer, table: Name, query: Expression, replace: bool = False
) -> Expression:
    dialect = writer.dialect
    pattern = (replace and dialect.replace_table) or dialect.create_table
    return writer.fill(pattern, name=qualified(writer, table), query=query)


def drop_table(writer: Writer, table: Name) -> Expression:
    name = qualified(writer, table, writer.dialect.drop_quotes_like)
    return writer.fragment("sql/drop", name=name, is_view=False)


def take_rows(
    writer: Writer, table: Name, staged: Name, spare: Name, reshaped: bool
) -> list[Expression]:
    """Statements after which `table` holds the rows of `staged`. They may use the name `spare`."""
    dialect = writer.dialect
    names = {"name": table, "staged": staged, "spare": spare}
    nodes = {gap: qualified(writer, name) for gap, name in names.items()}
    if patterns := (not reshaped and dialect.refill_table) or dialect.swap_table:
        return [writer.fill(pattern, **nodes) for pattern in patterns]
    everything = writer.fragment("sql/everything", relation=nodes["staged"])
    return [drop_table(writer, table), create_table(writer, table, everything)]
