"""A table with its binned columns replaced by labels, weights of evidence, rates or means."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from oner_sql.errors import InputError
from oner_sql.outputs.selection import Selection
from oner_sql.results.bins import Bins
from oner_sql.schema.checks import check_choice
from oner_sql.schema.columns import Column
from oner_sql.scoring.binding import NewRows, bound_for_output
from oner_sql.sources.source import Source
from oner_sql.sql import scoring
from oner_sql.sql.case import CaseBuilder
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import Expression

# What may stand for a bin, and the objective that gives it.
_OBJECTIVES = {"woe": "rate", "rate": "rate", "mean": "mean"}
ENCODINGS = ("label", *_OBJECTIVES)


def encoded(cases: CaseBuilder, bins: Bins, name: str, values: str) -> Expression:
    """Return the expression that stands for one binned column.

    A value that no bin holds has no label and no evidence, and gets the overall rate or mean.
    """
    check_choice("values", values, ENCODINGS)
    tree = bins.trees[name]
    if values == "label":
        return scoring.label_by_segment(cases, tree.partition, bins.labels[name])
    encodings = tree.predictor.encodings()
    if values not in encodings:
        raise InputError(
            f"these bins have no {values}; bin with a target and --objective {_OBJECTIVES[values]}"
        )
    return scoring.number_by_segment(cases, tree.partition, encodings[values])


def _in_order(bins: Bins, columns: Sequence[Column]) -> list[Column | str]:
    """Return each column, or the name of the bins that replace it. Date parts follow theirs."""
    by_source: dict[str, list[str]] = {}
    for name, tree in bins.trees.items():
        by_source.setdefault(tree.partition.sources[0].name.casefold(), []).append(name)
    exact_names = {column.name for column in columns}
    ordered: list[Column | str] = []
    for column in columns:
        names = [
            name
            for name in by_source.get(column.name.casefold(), ())
            if name == column.name or name not in exact_names
        ]
        is_replaced = any(bins.trees[name].partition.features[0].part is None for name in names)
        ordered += names if is_replaced else [column, *names]
    return ordered


def output_columns(
    bins: Bins, columns: Sequence[Column], keep: Sequence[Column] | None
) -> list[Column | str]:
    """Return the columns to pass through and the names of the bins, in the output's order."""
    if keep is None:
        return _in_order(bins, columns)
    passed = (each for each in _in_order(bins, keep) if isinstance(each, Column))
    return [*passed, *bins.trees]


def in_place(
    cases: CaseBuilder, bins: Bins, scan: Scan, columns: Sequence[Column | str], values: str
) -> Expression:
    """Return a SELECT of the columns in that order, for a view or a table."""
    writer = cases.writer
    named = []
    for each in columns:
        if isinstance(each, Column):
            named.append((writer.name(each.name, each.keeps_case), scan.as_it_came(writer, each)))
        else:
            (feature,) = bins.trees[each].partition.features
            named.append(
                (writer.name(each, feature.keeps_case), encoded(cases, bins, each, values))
            )
    return scoring.select(writer, scan, [], named)


@dataclass(frozen=True)
class BinningJob(NewRows):
    """Rows to bin, and the columns wanted."""

    bins: Bins
    values: str
    keep: Sequence[str] | None

    def __post_init__(self) -> None:
        check_choice("values", self.values, ENCODINGS)
        if not self.bins.trees:
            raise InputError("no column was binned, so there is nothing to write; bin again")

    @contextmanager
    def selected(self, passing: str | None) -> Iterator[Selection]:
        predictors = [tree.predictor for tree in self.bins.trees.values()]
        with bound_for_output(predictors, self, passing) as (source, binding):
            yield self._selection(source, CaseBuilder(source.engine.writer, binding.columns))

    def _selection(self, source: Source, cases: CaseBuilder) -> Selection:
        bins, writer = self.bins, cases.writer
        keep = None
        if self.keep is not None:
            keep = list(dict.fromkeys(source.column(name) for name in self.keep))
        columns = output_columns(bins, source.columns, keep)
        binned = [each for each in columns if isinstance(each, str)]
        named = [(writer.name(name), encoded(cases, bins, name, self.values)) for name in binned]
        return Selection(
            source,
            passed=[each for each in columns if isinstance(each, Column)],
            computed=binned,
            names=[each if isinstance(each, str) else each.name for each in columns],
            file_query=lambda keep: scoring.select(writer, source.scan, keep, named),
            table_query=lambda: in_place(cases, bins, source.scan, columns, self.values),
        )
