"""The path from a tree's root to a node, and the condition that says it in words."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import TypeAlias

from oner_sql.display.formats import listed
from oner_sql.rules.clauses import (
    Clause,
    NoneOf,
    OneOf,
    Range,
    column_in_words,
    value_as_label,
    value_in_words,
)
from oner_sql.rules.nodes import Branch, Leaf, Node, Split
from oner_sql.rules.tests import Missing, Otherwise, Outside, SplitContext
from oner_sql.schema.columns import Column, Value

# For each column that was tested, the clauses of which a row meets one.
Path: TypeAlias = Mapping[Column, tuple[Clause, ...]]

# In characters: where a list of levels is cut short.
_LIST_WIDTH = 55


def branch_paths(path: Path, split: Split) -> Iterator[tuple[Branch, Path]]:
    """Yield each branch of the split at the end of a path, with the whole path to that branch."""
    context = _context(path, split)
    for branch in split.branches:
        clauses = tuple(clause for test in branch.tests for clause in test.clauses(context))
        yield branch, {**path, split.feature: clauses}


def _context(path: Path, split: Split) -> SplitContext:
    outer = path.get(split.feature, ())
    levels = tuple(value for values in split.level_sets for value in values)
    reachable = next((clause for clause in outer if isinstance(clause, Range)), Range())
    if split.ordered:
        reachable &= Range(excluded=levels)
    trained = reachable
    for test in split.tests:
        if isinstance(test, Outside):
            trained &= test.inside
    context = SplitContext(outer, levels, reachable, trained, is_root=not path)
    if context.is_root or split.ordered:
        return context
    others = (test for test in split.tests if not isinstance(test, Missing | Otherwise))
    return context._replace(taken=tuple(each for test in others for each in test.clauses(context)))


def leaf_paths(node: Node, path: Path) -> Iterator[Path]:
    """Yield the path to each leaf below the node at the end of a path, from left to right."""
    if isinstance(node, Leaf):
        yield path
        return
    for branch, longer in branch_paths(path, node):
        yield from leaf_paths(branch.then, longer)


def clauses_of(path: Path) -> list[Clause]:
    """Return the clauses of all the path's columns."""
    return [clause for clauses in path.values() for clause in clauses]


def condition(path: Path) -> str:
    """Return a path as a condition that reads as SQL does, with `and` binding closer than `or`."""
    return _in_words(path, lambda clause, name: clause.words(name))


def short_condition(path: Path) -> str:
    """Return the same as `condition`, with long lists of levels cut short."""
    return _in_words(path, _short_words)


def short_label(clauses: Sequence[Clause]) -> str:
    """Return one column's clauses without its name, and with long lists of levels cut short."""
    return " or ".join(map(_short_label, clauses))


def spanning(neighbours: Sequence[Range]) -> Range:
    """Return the one range that a run of neighbouring ranges makes."""
    excluded = tuple(value for each in neighbours for value in each.excluded)
    return Range(neighbours[0].low, neighbours[-1].high, excluded)


def _in_words(path: Path, words: Callable[[Clause, str], str]) -> str:
    parts = []
    for column, clauses in path.items():
        name = column_in_words(column)
        part = " or ".join(words(_plainest(clause, column), name) for clause in clauses)
        needs_brackets = len(clauses) > 1 and len(path) > 1
        parts.append(f"({part})" if needs_brackets else part)
    return " and ".join(parts) or "any row"


def _plainest(clause: Clause, column: Column) -> Clause:
    """Return a range that holds one value, such as `7 < month <= 8`, as that value."""
    value = clause.only_value(column.kind) if isinstance(clause, Range) else None
    return clause if value is None else OneOf((value,))


def _short_words(clause: Clause, name: str) -> str:
    if isinstance(clause, OneOf | NoneOf) and len(clause.values) > 1:
        verb = "in" if isinstance(clause, OneOf) else "not in"
        return f"{name} {verb} ({_first_levels(clause.values, value_in_words)})"
    return clause.words(name)


def _short_label(clause: Clause) -> str:
    if isinstance(clause, OneOf):
        return _first_levels(clause.values, value_as_label)
    return clause.label()


def _first_levels(levels: Sequence[Value], write: Callable[[Value], str]) -> str:
    """Return as many levels as fit in a line, and say how many more there are."""
    written = [write(level) for level in levels]
    widths = accumulate(len(each) + len(", ") for each in written)
    fitting = sum(1 for width in widths if width <= _LIST_WIDTH)
    if len(written) <= fitting + 1:  # "and 1 more" is no shorter than the level
        return listed(written, len(written))
    return listed(written, max(fitting, 1))
