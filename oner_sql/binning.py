"""A table's columns in bins, and all that can be done with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oner_sql import storage
from oner_sql.display import plots
from oner_sql.display.blocks import Block
from oner_sql.display.shown import Shown
from oner_sql.errors import InputError, quoted, suggestion
from oner_sql.evaluating import monitor
from oner_sql.outputs import output
from oner_sql.outputs.destinations import Destination, write_rows
from oner_sql.outputs.output import FilePath
from oner_sql.outputs.to_image import to_image
from oner_sql.predictions.records import BIN_FIGURES, Bin
from oner_sql.reporting import bins_text, charting
from oner_sql.results.audit import Audit
from oner_sql.results.bins import Bins
from oner_sql.results.columns_audit import ColumnsAudit
from oner_sql.schema.access import access_options
from oner_sql.schema.checks import as_tuple
from oner_sql.schema.columns import Column, Kind, Value, jsonable
from oner_sql.scoring import encoding
from oner_sql.scoring.binding import NewRows
from oner_sql.scoring.encoding import BinningJob
from oner_sql.sql.case import CaseBuilder
from oner_sql.sql.dialects import dialect_named
from oner_sql.sql.exports import as_view
from oner_sql.sql.files import named_scan
from oner_sql.sql.writer import Writer

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Binning(Shown):
    """Each column's bins, with their counts and, given a target, their rates or means."""

    learned: Bins
    # The files it came from, which it will not overwrite.
    inputs: Sequence[Path] = field(default=(), compare=False)

    @property
    def bins(self) -> Mapping[str, tuple[Bin, ...]]:
        """Any special values, the intervals or sets of levels, then any missing values."""
        return self.learned.by_column

    @property
    def cuts(self) -> dict[str, list[Value]]:
        """As the option `cuts` takes them: cut points, or for levels their sets."""
        splits = {name: tree.partition.first_split for name, tree in self.learned.trees.items()}
        return {
            name: split.cuts if split.ordered else split.level_sets
            for name, split in splits.items()
            if split
        }

    @property
    def counts(self) -> dict[str, list[int]]:
        return {name: [each.rows for each in bins] for name, bins in self.bins.items()}

    @property
    def information_value(self) -> dict[str, float]:
        found = {name: tree.predictor.evidence for name, tree in self.learned.trees.items()}
        return {name: each.information_value for name, each in found.items() if each is not None}

    @property
    def skipped(self) -> dict[str, str]:
        return dict(self.learned.skipped)

    @property
    def left_out(self) -> dict[str, int]:
        return dict(self.learned.left_out)

    @property
    def dialect(self) -> str:
        """Of the engine that counted the bins."""
        return self.learned.dialect

    def blocks(self) -> Sequence[Block]:
        return bins_text.overview(self.learned)

    def records(self) -> list[dict[str, Any]]:
        """Return a record for each bin, with the figures that any of them has."""
        every = [
            {"column": column, **each.with_every_figure()}
            for column, bins in self.bins.items()
            for each in bins
        ]
        known = [name for name in BIN_FIGURES if any(each[name] is not None for each in every)]
        names = ("column", "label", "condition", "rows", *known)
        return [{name: each[name] for name in names} for each in every]

    def to_dict(self) -> Mapping[str, Any]:
        return {
            "cuts": {name: [*map(_cut_as_json, cuts)] for name, cuts in self.cuts.items()},
            "bins": {name: [*map(_bin_as_json, bins)] for name, bins in self.bins.items()},
            "information_value": self.information_value,
            "skipped": self.skipped,
            "left_out": self.left_out,
        }

    def save(self, path: FilePath) -> None:
        """Write the JSON that `load` opens."""
        output.write_text(path, storage.to_text(self.learned), output.BINNING, self.inputs)

    def plot(self, column: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw one column's bins: their sizes, and their rates or means."""
        names = list(self.bins)
        if column is None and len(names) == 1:
            column = names[0]
        if column is None or column not in names:
            advice = suggestion(str(column or ""), names)
            raise InputError(f"plot takes one binned column, not {quoted(column)}; {advice}")
        return plots.on_axes(charting.column_chart(self.learned, column), ax)

    def save_plot(self, path: FilePath) -> None:
        """Draw every column's bins to one PNG, SVG, PDF or JPEG file."""
        charts = [charting.column_chart(self.learned, name) for name in self.learned.trees]
        to_image(path, lambda: plots.panels(charts))

    def transform(self, frame: Any, values: str = "label", **access: Any) -> Any:
        """Return a frame, or a file as one, with these values in the binned columns."""
        return self.score(frame, values=values, path=None, table=None, view=None, **access)

    def score(
        self,
        source: Any,
        *,
        db: Any = None,
        path: FilePath | None = None,
        table: str | None = None,
        view: str | None = None,
        values: str = "label",
        keep: Sequence[str] | None = None,
        where: str | None = None,
        replace: bool = False,
        **access: Any,
    ) -> Any:
        """Write the rows of `to_sql` to a file, or to a table or view in `db`; else return a frame.

        With `replace`, it overwrites one whose columns are all among the new ones.
        """
        options = access_options({**access, "db": db}, also_valid=("values", "keep", "where"))
        names = None if keep is None else [*map(str, as_tuple(keep))]
        job = BinningJob(source, options, where, self.learned.reading, self.learned, values, names)
        return write_rows(job, Destination(path, table, view, replace), self.inputs)

    def audit(
        self,
        source: Any,
        *,
        db: Any = None,
        by: str | None = None,
        period: str | None = None,
        where: str | None = None,
        **access: Any,
    ) -> Audit:
        """Return each column's drift, bin by bin. Labels are optional."""
        predictors = [tree.predictor for tree in self.learned.trees.values()]
        if not predictors:
            raise InputError("no column was binned, so there is nothing to audit; bin again")
        rows = NewRows(source, access_options({**access, "db": db}), where, self.learned.reading)
        return ColumnsAudit.of(monitor.audit(predictors, rows, by, period))

    def to_sql(
        self,
        source: FilePath,
        values: str = "label",
        *,
        dialect: str = "duckdb",
        view: str | None = None,
        keep: Sequence[str] | None = None,
        where: str | None = None,
        replace: bool = False,
    ) -> str:
        """Return a SELECT or a view, with labels, "woe", "rate" or "mean" in the binned columns.

        `keep` names the other columns to pass through; by default, all that training had.
        """
        bins, writer = self.learned, Writer(dialect_named(dialect))
        known = {column.name: column for column in bins.columns}
        names = dict.fromkeys(map(str, () if keep is None else as_tuple(keep)))
        kept = [known.get(name, Column(name, Kind.OTHER)) for name in names]
        listed = encoding.output_columns(bins, bins.columns, None if keep is None else kept)
        read = [column for tree in bins.trees.values() for column in tree.partition.sources]
        scan = named_scan(
            writer, source, read, bins.reading, is_passing=True, reads_others=where is not None
        ).where(writer, where)
        query = encoding.in_place(CaseBuilder(writer), bins, scan, listed, values)
        return writer.within_limits(writer.sql(as_view(writer, query, view, replace)))


def _cut_as_json(cut: Value) -> Any:
    """Return a cut point, or a set of levels, as JSON holds it."""
    return [*map(jsonable, cut)] if isinstance(cut, list) else jsonable(cut)


def _bin_as_json(each: Bin) -> dict[str, Any]:
    record = each.with_every_figure()
    return {**record, "counts": {jsonable(label): n for label, n in record["counts"].items()}}
