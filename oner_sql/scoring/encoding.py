"""A table with its binned columns replaced by labels, weights of evidence, rates or means."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from oner_sql.errors import InputError
from oner_sql.metrics.tally import evidence_of
from oner_sql.outputs.selection import Selection
from oner_sql.results.bins import Bins, rates_of
from oner_sql.rules.tree import Tree
from oner_sql.schema.access import Access
from oner_sql.schema.checks import check_choice
from oner_sql.schema.columns import Column, Kind
from oner_sql.scoring.binding import bound
from oner_sql.sources.source import Source
from oner_sql.sql import scoring
from oner_sql.sql.case import CaseBuilder, laid_out
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import Node

ENCODINGS = ("label", "woe", "rate", "mean")


def encoded(cases: CaseBuilder, bins: Bins, name: str, values: str) -> Node:
    """A value that no bin holds has no label and no evidence, and gets the overall rate or mean."""
    check_choice("values", values, ENCODINGS)
    writer, tree = cases.writer, bins.trees[name]
    if values == "label":
        labels = [*bins.labels[name], *[None] * (len(tree.places) - len(tree.rules))]
        return laid_out(
            writer, cases.by_rule(tree, [writer.literal(each, Kind.TEXT) for each in labels])
        )
    figures = _figures(tree, values)
    if figures is None:
        objective = "mean" if values == "mean" else "rate"
        raise InputError(
            f"these bins have no {values}; bin with a target and --objective {objective}"
        )
    return writer.as_double(laid_out(writer, cases.by_rule(tree, [*map(writer.double, figures)])))


def _figures(tree: Tree, values: str) -> list[float] | None:
    if values == "mean":
        return None if tree.target.classes else tree.levels.tolist()
    evidence = evidence_of(tree)
    if evidence is None:
        return None
    return evidence[0] if values == "woe" else rates_of(tree)


def _in_order(bins: Bins, columns: Sequence[Column]) -> list[Column | str]:
    """Each column, or the name of the bins that take its place. Date parts follow their column."""
    by_source: dict[str, list[str]] = {}
    for name, tree in bins.trees.items():
        by_source.setdefault(tree.sources[0].name.casefold(), []).append(name)
    exact = {column.name for column in columns}
    listed: list[Column | str] = []
    for column in columns:
        names = [
            n
            for n in by_source.get(column.name.casefold(), ())
            if n == column.name or n not in exact
        ]
        is_replaced = any(bins.trees[name].features[0].part is None for name in names)
        listed += names if is_replaced else [column, *names]
    return listed


def listed(
    bins: Bins, columns: Sequence[Column], keep: Sequence[Column] | None
) -> list[Column | str]:
    """`keep` names the columns to pass through, which then come before the binned ones."""
    if keep is None:
        return _in_order(bins, columns)
    passed = (each for each in _in_order(bins, keep) if isinstance(each, Column))
    return [*passed, *bins.trees]


def in_place(
    cases: CaseBuilder, bins: Bins, scan: Scan, columns: Sequence[Column | str], values: str
) -> Node:
    """A SELECT of the columns in that order, for a view or a table."""
    writer = cases.writer
    named = [
        (writer.name(each.name, each.keeps_case), scan.as_it_came(writer, each))
        if isinstance(each, Column)
        else (
            writer.name(each, bins.trees[each].features[0].keeps_case),
            encoded(cases, bins, each, values),
        )
        for each in columns
    ]
    return scoring.select(writer, scan, [], named)


@dataclass(frozen=True)
class BinningJob:
    """A source to bin, and the columns wanted."""

    bins: Bins
    source: Any
    access: Access
    where: str | None
    values: str
    keep: Sequence[str] | None

    def __post_init__(self) -> None:
        check_choice("values", self.values, ENCODINGS)
        if not self.bins.trees:
            raise InputError("no column was binned, so there is nothing to write; bin again")

    @contextmanager
    def selected(self, passing: str | None) -> Iterator[Selection]:
        with bound(
            list(self.bins.trees.values()),
            self.bins.reading,
            self.source,
            self.access,
            labels=False,
            where=self.where,
            passing=passing,
            writable=passing is None,
        ) as (found, binding):
            yield self._selection(found, CaseBuilder(found.engine.writer, binding.columns))

    def _selection(self, found: Source, cases: CaseBuilder) -> Selection:
        bins, writer, keep = self.bins, cases.writer, None
        if self.keep is not None:
            keep = list(dict.fromkeys(found.column(name) for name in self.keep))
        columns = listed(bins, found.columns, keep)
        binned = [each for each in columns if isinstance(each, str)]
        named = [(writer.name(name), encoded(cases, bins, name, self.values)) for name in binned]
        return Selection(
            found,
            passed=[each for each in columns if isinstance(each, Column)],
            computed=binned,
            names=[each if isinstance(each, str) else each.name for each in columns],
            file_query=lambda keep: scoring.select(writer, found.scan, keep, named),
            table_query=lambda: in_place(cases, bins, found.scan, columns, self.values),
        )
