"""A fitted model, and all that can be done with one."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oner_sql import storage
from oner_sql.display import plots
from oner_sql.display.blocks import Block
from oner_sql.display.shown import Shown, as_frame, as_text
from oner_sql.engines.connect import is_local
from oner_sql.errors import InputError
from oner_sql.evaluating import evaluate, monitor
from oner_sql.metrics.drift import Gates
from oner_sql.outputs import dbt_project, output
from oner_sql.outputs.destinations import Destination, write_rows
from oner_sql.outputs.output import FilePath
from oner_sql.outputs.to_image import to_image
from oner_sql.predictions import Predictor
from oner_sql.predictions.evaluation import Evaluation, no_such_figure
from oner_sql.predictions.records import Line, Ranked, Rule
from oner_sql.reporting import charting, model_text, page
from oner_sql.results.audit import Audit
from oner_sql.results.fit import CardFit, Fit, Stage, TreeFit
from oner_sql.schema.access import Access, access_options
from oner_sql.schema.columns import Value
from oner_sql.schema.ordinals import Array
from oner_sql.scoring import predicting
from oner_sql.scoring.binding import NewRows
from oner_sql.scoring.scores import ScoringJob
from oner_sql.sql import dbt
from oner_sql.sql.dialects import Dialect, dialect_named
from oner_sql.sql.exports import Export, Renaming
from oner_sql.sql.score_options import Outputs

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class Model(Shown):
    """A tree of rules, or a scorecard.

    Methods that take `**access` take `fit`'s options for reading a source. Those that take
    `**outputs` take `keep`, `name`, `probabilities`, `rule_number`, `points`, `reason`, `top`,
    `limit`, `value` and `key`, which docs/deploying.md describes.
    """

    learned: Fit
    # The files it came from, which it will not overwrite.
    inputs: Sequence[Path] = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.learned.agrees_with(other.learned)

    @property
    def predictor(self) -> Predictor:
        return self.learned.model.predictor

    @property
    def features(self) -> list[str]:
        """The source's columns that the rules read."""
        return [column.name for column in self.predictor.partition.sources]

    @property
    def feature(self) -> str | None:
        """Of the first split. None if there is no split, and so one answer for all rows."""
        split = self.predictor.partition.first_split
        return None if split is None else split.feature.name

    @property
    def cuts(self) -> list[Value]:
        """Of the first split."""
        split = self.predictor.partition.first_split
        return [] if split is None else split.cuts

    @property
    def target(self) -> str:
        return self.predictor.target.column.name

    @property
    def objective(self) -> str:
        return self.learned.objective

    @property
    def classes(self) -> list[Value]:
        return list(self.predictor.target.classes)

    @property
    def positive(self) -> Value:
        """The class that rates and lift are about; None for a mean."""
        return self.predictor.target.positive_class

    @property
    def rules(self) -> list[Rule] | list[Line]:
        """A tree's rules, or a card's lines."""
        return self.learned.model.rules[:]

    @property
    def base_points(self) -> float:
        """What a card's score starts from, before one line is added for each column."""
        if not isinstance(self.learned, CardFit):
            raise no_such_figure("base points", "scorecard=True")
        return self.learned.card.base_points

    @property
    def ranking(self) -> list[Ranked]:
        return list(self.learned.ranking)

    @property
    def leaks(self) -> dict[str, str]:
        """The columns that may give the answer away, set aside or not, with the reason."""
        return self.learned.all_leaks

    @property
    def stages(self) -> list[Stage]:
        """What the best tree of each depth achieved. A card has none."""
        return list(self.learned.stages) if isinstance(self.learned, TreeFit) else []

    @property
    def skipped(self) -> dict[str, str]:
        return dict(self.learned.skipped)

    @property
    def left_out(self) -> dict[str, int]:
        return dict(self.learned.left_out)

    @property
    def beats_baseline(self) -> bool:
        """Whether the rules should beat one answer for all rows on new rows too."""
        return self.learned.model.beats_baseline

    @property
    def training(self) -> Evaluation:
        """The full evaluation on the training rows."""
        training: Evaluation = self.predictor.training
        return training

    @property
    def holdout(self) -> Evaluation | None:
        return self.learned.holdout

    @property
    def correct(self) -> int:
        return int(self.training.correct)

    @property
    def total(self) -> int:
        return self.predictor.training_rows

    @property
    def accuracy(self) -> float:
        """By weight, where a weight column was given."""
        return float(self.training.accuracy)

    @property
    def balanced_accuracy(self) -> float:
        return float(self.training.balanced_accuracy)

    @property
    def baseline(self) -> float:
        return float(self.training.baseline)

    def blocks(self) -> Sequence[Block]:
        return model_text.overview(self.learned)

    def summary_blocks(self) -> Sequence[Block]:
        return model_text.summary(self.learned)

    def summary(self) -> str:
        """Return the ranking, the rules, their contingency table and its tests."""
        return as_text(self.summary_blocks())

    def records(self) -> list[dict[str, Any]]:
        """Return a record for each rule."""
        return self.learned.model.rule_records()

    def ranking_frame(self, library: str = "pandas") -> Any:
        hidden = ("cuts", "skipped", "beyond_chance")
        return as_frame(
            [{k: v for k, v in vars(e).items() if k not in hidden} for e in self.ranking], library
        )

    def to_dict(self) -> dict[str, Any]:
        """Return what `save` writes."""
        return storage.to_dict(self.learned)

    def save(self, path: FilePath) -> None:
        output.write_text(path, storage.to_text(self.learned), output.MODEL, self.inputs)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw a card's points, or the tree or, for one split, its rules side by side."""
        return plots.on_axes(charting.picture_of(self.learned.model), ax)

    def save_plot(self, path: FilePath) -> None:
        """Draw `plot` to a PNG, SVG, PDF or JPEG file."""
        to_image(path, lambda: plots.figure(charting.picture_of(self.learned.model)))

    def _export(self, dialect: Dialect, column: Renaming = None, count: bool = True) -> Export:
        """Return the export for a table that has any count column of training, or that lacks it."""
        fit, predictor = self.learned, self.predictor
        if not count:
            if predictor.count is None:
                raise InputError("the model was learned without a count, so there is none to drop")
            predictor = dataclasses.replace(predictor, count=None)
        card = fit.card.parts if isinstance(fit, CardFit) else None
        return Export(predictor, fit.columns, fit.reading, dialect, column, card)

    def _rows(self, source: Any, access: Access, where: str | None) -> NewRows:
        return NewRows(source, access, where, self.learned.reading)

    def to_sql(self, dialect: str = "duckdb", *, column: Renaming = None) -> str:
        """Return the bare expression. `column` gives the features' exact names, if they differ."""
        return self._export(dialect_named(dialect), column).expression()

    def scoring_sql(
        self,
        source: FilePath,
        *,
        dialect: str = "duckdb",
        view: str | None = None,
        where: str | None = None,
        column: Renaming = None,
        replace: bool = False,
        **outputs: Any,
    ) -> str:
        """Return a SELECT, or CREATE VIEW, that adds the prediction to a table's columns."""
        export = self._export(dialect_named(dialect), column)
        wanted = Outputs.named(outputs)
        scan = export.scan(source, where, labels=False, outputs=wanted)
        return export.scores(scan, wanted, view, replace)

    def audit_sql(
        self,
        source: FilePath,
        *,
        dialect: str = "duckdb",
        by: str | None = None,
        period: str | None = None,
        labels: bool = True,
        count: bool = True,
        where: str | None = None,
        column: Renaming = None,
    ) -> str:
        """Return a query with a row per rule, or per rule and value (or period) of `by`.

        `count=False` is for a table of single rows, where the model was learned from counts.
        """
        export = self._export(dialect_named(dialect), column, count)
        return export.audit(export.scan(source, where, labels=labels), by, period, labels=labels)

    def errors_sql(
        self,
        source: FilePath,
        *,
        dialect: str = "duckdb",
        rule: int | None = None,
        where: str | None = None,
        column: Renaming = None,
        **outputs: Any,
    ) -> str:
        """Return a query of the rows that the rules get wrong, or one rule does, by its number."""
        export = self._export(dialect_named(dialect), column)
        wanted = Outputs.named({"rule_number": export.card is None, **outputs})
        return export.errors(export.scan(source, where, labels=True, outputs=wanted), wanted, rule)

    def to_dbt(
        self,
        folder: FilePath,
        source: str,
        *,
        dialect: str = "duckdb",
        view: str | None = None,
        column: Renaming = None,
        replace: bool = False,
        count: bool = True,
        **outputs: Any,
    ) -> list[Path]:
        """Write a dbt model named `view`, its description and a drift test; return their paths.

        It also takes the gates of `Audit.failures`, and `count` as `audit_sql` does.
        """
        view = dbt.check_name(view or f"{source.rpartition('.')[2].replace('-', '_')}_scores")
        gates = Gates.named(
            {name: outputs.pop(name) for name in [*outputs] if name.startswith("max_")}
        )
        files = dbt.dbt_files(
            self._export(dialect_named(dialect).in_dbt, column, count),
            source,
            view,
            Outputs.named(outputs),
            gates,
        )
        return dbt_project.write(folder, view, files, replace)

    def predict(
        self, source: Any, *, db: Any = None, probabilities: bool = False, **access: Any
    ) -> Array:
        """Return a prediction for each row or, with `probabilities`, its shares of `classes`."""
        rows = self._rows(source, access_options({**access, "db": db}), where=None)
        if probabilities:
            return predicting.probabilities(self.predictor, rows)
        return predicting.predictions(self.predictor, rows)

    def score(
        self,
        source: Any,
        *,
        db: Any = None,
        path: FilePath | None = None,
        table: str | None = None,
        view: str | None = None,
        where: str | None = None,
        replace: bool = False,
        **outputs: Any,
    ) -> Any:
        """Write the scored rows to a file, or to a table or view in `db`; else return a frame.

        With `replace`, it overwrites one whose columns are all among the new ones. It takes
        `**access` too.
        """
        access = {name: outputs.pop(name) for name in [*outputs] if name not in Outputs.NAMES}
        options = access_options({**access, "db": db}, also_valid=Outputs.NAMES)
        job = ScoringJob(
            source, options, where, self.learned.reading, self.predictor, Outputs.named(outputs)
        )
        return write_rows(job, Destination(path, table, view, replace), self.inputs)

    def evaluate(
        self, source: Any, *, db: Any = None, where: str | None = None, **access: Any
    ) -> Evaluation:
        rows = self._rows(source, access_options({**access, "db": db}), where)
        (result,) = evaluate.evaluate([self.predictor], rows)
        return result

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
        """Return the figures of `audit_sql`, and those that gates are on. Labels are optional."""
        rows = self._rows(source, access_options({**access, "db": db}), where)
        return monitor.audit_model(self.learned.model, rows, by, period)

    def report(
        self,
        path: FilePath,
        source: Any = None,
        *,
        db: Any = None,
        by: str | None = None,
        period: str | None = None,
        where: str | None = None,
        **access: Any,
    ) -> None:
        """Write one HTML page. Given a source, it also evaluates and audits the rules on it."""
        output.check_output(path, output.REPORT, [*self.inputs, *output.input_files(source, db)])
        options = access_options({**access, "db": db})
        audit, dialect = None, options.dialect
        if source is not None:
            reading = dataclasses.replace(options, dialect=None) if is_local(db) else options
            rows = self._rows(source, reading, where)
            audit = monitor.audit_model(self.learned.model, rows, by, period)
            dialect = dialect or audit.dialect
        elif by or period or where:
            raise InputError("by, period and where need rows to audit; give a source")
        else:
            for_sources = {"db", *access} - {"dialect", "trace", "progress"}
            options.refuse(sorted(for_sources), "is for reading a source, and none was given")
        export = self._export(dialect_named(dialect or "duckdb"))
        sql = export.for_report(page.table_to_show(None if db is None else source), by, period)
        output.write_text(path, page.of_fit(self.learned, sql, audit), output.REPORT)
