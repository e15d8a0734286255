"""What a query reads from: a user's table name or SELECT, and their filter, used as written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from sqlglot import exp
from sqlglot.errors import SqlglotError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from oner_sql.errors import InputError, is_plain_location
from oner_sql.schema.columns import Column
from oner_sql.sql.writer import SOURCE_ALIAS, Expression, Writer, verbatim

# A table's name, part by part.
Name: TypeAlias = tuple[exp.Identifier, ...]

_QUERY = re.compile(r"(?is)\s*(--|/\*|\(|(select|with|from|values)[\s(*])")
_NAME_PART = re.compile(r'"((?:[^"]|"")+)"|`([^`]+)`|\[([^\]]+)\](?=\.|$)|([^.]+)')
_BARE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# The only strings in a user's SQL that errors may show. Any other might be a credential.
_HARMLESS = re.compile(r"[\w./*-]+\.(csv|tsv|jsonl?|parquet)(\.gz)?|\d{4}-\d\d-\d\d[\d :.]*|.?")
_COSTLY = {
    TokenType.JOIN,
    TokenType.GROUP_BY,
    TokenType.ORDER_BY,
    TokenType.DISTINCT,
    TokenType.OVER,
    TokenType.LIMIT,
    TokenType.UNION,
    TokenType.EXCEPT,
    TokenType.INTERSECT,
    TokenType.TABLE_SAMPLE,
}
_QUOTED = (TokenType.STRING, TokenType.HEREDOC_STRING, TokenType.IDENTIFIER)


@dataclass(frozen=True)
class Scan:
    """A relation and the filters on it. Templates alias it as `t`."""

    relation: Expression
    filters: tuple[Expression, ...] = ()
    # Set for a table or view: its name, part by part.
    parts: tuple[str, ...] = ()
    # Whether reading it again costs much more than a scan of the columns wanted.
    costly: bool = False
    # What the user wrote in it that must not reach an error message.
    secrets: tuple[str, ...] = ()
    # Set where columns were cast for the rules: the one that holds each row as it was typed.
    typed_row: Expression | None = None
    # Set where the key of the top rows cannot be sorted as it stands: what stands in for it.
    sort_key: Expression | None = None
    # Tables of ours that are joined to each row, and the star that leaves out any working columns.
    joins: tuple[Expression, ...] = ()
    own_star: Expression | None = None

    @property
    def star(self) -> Expression:
        """Every column, to be passed through."""
        return self.own_star or verbatim(f"{self._row}.*")

    def as_it_came(self, writer: Writer, column: Column) -> Expression:
        """One column, to be passed through."""
        return verbatim(f"{self._row}.{writer.sql(writer.name(column.name, column.keeps_case))}")

    def passed(self, writer: Writer, keep: Sequence[Column] | None) -> list[Expression]:
        """The start of a select list that passes these columns through, or with None all."""
        return [self.star] if keep is None else [self.as_it_came(writer, each) for each in keep]

    @property
    def _row(self) -> str:
        return SOURCE_ALIAS if self.typed_row is None else self.typed_row.name

    def filtered(self, *conditions: Expression) -> "Scan":
        return replace(self, filters=(*self.filters, *conditions))

    def where(self, writer: Writer, condition: str | None) -> "Scan":
        if condition is None:
            return self
        sql, tokens = _single(writer, condition, "where")
        return replace(self.filtered(verbatim(sql)), secrets=(*self.secrets, *_secrets(tokens)))


def scan_of(writer: Writer, source: str) -> Scan:
    if not isinstance(source, str):
        raise InputError(
            f"the source must be a table name or a SELECT, not a {type(source).__name__}"
        )
    if not _QUERY.match(source):
        scan = table_scan(writer, name_parts(writer, source))
        # It may be a URL or a connection string in the wrong place.
        return scan if all(map(is_plain_location, scan.parts)) else replace(scan, secrets=(source,))
    sql, tokens = _single(writer, source, "the source")
    is_costly = any(token.token_type in _COSTLY for token in tokens)
    return Scan(verbatim(f"({sql})"), costly=is_costly, secrets=_secrets(tokens))


def table_scan(writer: Writer, name: Name) -> Scan:
    return Scan(qualified(writer, name), parts=tuple(part.name for part in name))


def query_scan(query: Expression) -> Scan:
    """Return a scan of the rows that a query of ours gives."""
    return Scan(exp.Paren(this=query))


def describe_statement(writer: Writer, scan: Scan) -> str:
    """Return a query that has the scan's columns and no rows."""
    return writer.render("sql/describe", scan=scan)


def _secrets(tokens: list[Token]) -> tuple[str, ...]:
    strings = [token.text for token in tokens if token.token_type.name.endswith("STRING")]
    names = [token.text for token in tokens if token.token_type is TokenType.IDENTIFIER]
    return (
        *(text for text in strings if not _HARMLESS.fullmatch(text)),
        *(text for text in names if not is_plain_location(text)),
    )


def table_name(writer: Writer, name: str) -> Expression:
    return qualified(writer, name_parts(writer, name))


def qualified(writer: Writer, name: Name, quotes_like: str | None = None) -> Expression:
    parts = (part.sql(quotes_like) if quotes_like else writer.sql(part) for part in name)
    return verbatim(".".join(parts))


def dotted(name: Name) -> str:
    """Return a name as a message shows it."""
    return ".".join(part.name for part in name)


def beside(view: Name, table: Name) -> Name:
    """Return a table's name, with the database and the schema that it lacks taken from a view's."""
    return (*view[: -len(table)], *table)


def tables_read(writer: Writer, sql: str) -> list[Name] | None:
    """The tables and views that a query or a view's definition names. None if that is unclear."""
    try:
        (statement,) = writer.grammar.parse(_query_in(writer, sql))
    except (SqlglotError, RecursionError, ValueError):
        return None
    if not isinstance(statement, exp.Query):
        return None
    defined = {cte.alias for cte in statement.find_all(exp.CTE)}
    names = []
    for table in statement.find_all(exp.Table):
        parts = tuple(part for part in table.parts if isinstance(part, exp.Identifier))
        if not isinstance(table.this, exp.Identifier):  # a function, which may read anything
            return None
        defining = table.find_ancestor(exp.CTE)
        if table.db or table.name not in defined or (defining and defining.alias == table.name):
            names.append(parts)
    return names


def _query_in(writer: Writer, sql: str) -> str:
    """Without any CREATE VIEW before it, which each engine spells in its own way."""
    starts = (TokenType.SELECT, TokenType.WITH, TokenType.FROM)
    tokens = writer.grammar.tokenize(sql)
    return sql[next((token.start for token in tokens if token.token_type in starts), 0) :]


def names_in(writer: Writer, sql: str) -> list[Name]:
    """Every word or string that could name something, for SQL that cannot be parsed."""
    kinds = (TokenType.VAR, TokenType.IDENTIFIER, TokenType.STRING)
    words = [token.text for token in tokens_of(writer, sql) if token.token_type in kinds]
    return [name_parts(writer, word) for word in words if re.fullmatch(r"\w[\w. -]*", word)]


def functions_called(writer: Writer, sql: str) -> set[str]:
    """Every name that comes before a bracket, in lower case."""
    return {
        token.text.lower()
        for token, following in pairwise(tokens_of(writer, sql))
        if following.token_type is TokenType.L_PAREN
        and token.token_type in (TokenType.VAR, TokenType.IDENTIFIER)
    }


class Word(NamedTuple):
    """A keyword, name, literal or symbol in some SQL. Its text is without any quotes."""

    text: str
    is_quoted: bool


def words_in(writer: Writer, sql: str) -> list[Word]:
    """Return the words of some SQL in order, or none if it cannot be read."""
    return [Word(token.text, token.token_type in _QUOTED) for token in tokens_of(writer, sql)]


def tokens_of(writer: Writer, sql: str) -> list[Token]:
    """Return none for SQL that cannot be read, which its engine will refuse."""
    try:
        return writer.grammar.tokenize(sql)
    except TokenError:
        return []


def name_parts(writer: Writer, name: str) -> Name:
    """Parts are quoted if they were typed so, or need to be."""
    parts = []
    for double, backtick, bracket, bare in _NAME_PART.findall(name.strip()):
        if _BARE_NAME.fullmatch(bare):
            part = exp.Identifier(this=bare, quoted=False)
            if bare.upper() in writer.grammar.tokenizer_class.KEYWORDS:
                part = writer.grammar.normalize_identifier(part)
                part.set("quoted", True)
            parts.append(part)
        else:
            text = double.replace('""', '"') or backtick or bracket or bare
            pieces = text.split(".") if writer.dialect.quotes_span_dots else [text]
            parts += [exp.Identifier(this=piece, quoted=True) for piece in pieces]
    if not parts:
        raise InputError("the table name is empty; give a name such as analytics.customers")
    return tuple(parts)


def _single(writer: Writer, sql: str, role: str) -> tuple[str, list[Token]]:
    """The text, once it is known to stay inside the brackets that we put around it."""
    if not isinstance(sql, str):
        raise InputError(f"{role} must be SQL text, not a {type(sql).__name__}")
    try:
        tokens = writer.grammar.tokenize(sql)
    except TokenError:
        raise InputError(f"{role} has an unclosed quote or comment; close it") from None
    while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
        tokens.pop()
    depth = 0
    for token in tokens:
        depth += {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}.get(token.token_type, 0)
        if depth < 0 or token.token_type is TokenType.SEMICOLON:
            depth = -1
            break
    if depth or not tokens:
        raise InputError(
            f"{role} must be one piece of SQL with paired brackets; check its ; ( and )"
        )
    # Stopping at the last token leaves off a closing comment, which would swallow our bracket.
    return sql[: tokens[-1].end + 1].strip(), tokens
