"""How well predictions match the target: what all kinds of prediction share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar

from oner_sql.display import plots
from oner_sql.display.blocks import (
    Block,
    Paragraph,
    Table,
    TableColumn,
    abridged,
    figure_column,
    named_figures,
    position_column,
    remarks,
    table,
    text_column,
)
from oner_sql.display.charts import GainsChart
from oner_sql.display.formats import Format, whole
from oner_sql.display.shown import Shown
from oner_sql.errors import InputError, NoSuchFigureError, quoted
from oner_sql.metrics import gains
from oner_sql.metrics.gains import Gain, PredictionGroup
from oner_sql.metrics.measures import Measurement
from oner_sql.predictions.records import Fold
from oner_sql.predictions.words import ColumnSpec

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The share of the rows that the lift is printed for.
TOP_TENTH = 0.1
LINES_SHOWN = 24


def no_such_figure(what: str, needs: str) -> NoSuchFigureError:
    return NoSuchFigureError(f"this model has no {what}; that takes one fitted with {needs}")


@dataclass(frozen=True, repr=False, kw_only=True)
class Evaluation(Shown):
    """The result of `evaluate`, `cross_validate` or a holdout.

    Each kind of prediction has a subclass, with the figures that are true of it.
    """

    # Its figures by attribute: those that `to_dict` gives, and the few that a saved model has.
    all_figures: ClassVar[tuple[str, ...]]
    main_figures: ClassVar[tuple[str, ...]]
    # Figures of other kinds that a user may ask for: what each is, and the objective that has it.
    foreign_figures: ClassVar[Mapping[str, tuple[str, str]]]

    # The rows by their predicted rate or mean, from the highest down.
    groups: tuple[PredictionGroup, ...]
    # Rows without a label, which take no part.
    unlabelled: int = 0
    # How many rows count as one in an interval or a p-value, as they share a key.
    rows_per_observation: float = 1.0
    folds: tuple[Fold, ...] = ()
    notes: tuple[str, ...] = field(default=(), compare=False)

    def __getattr__(self, name: str) -> Any:
        if name in self.foreign_figures:
            raise no_such_figure(*self.foreign_figures[name])
        return object.__getattribute__(self, name)  # which raises the usual error

    @property
    @abstractmethod
    def total(self) -> int:
        """The labelled rows."""

    @property
    @abstractmethod
    def total_weight(self) -> float:
        """The weight of the labelled rows."""

    @property
    @abstractmethod
    def weighted(self) -> bool:
        """Whether the rows have weights other than 1."""

    @property
    @abstractmethod
    def measure(self) -> Measurement:
        """What was reached in the measure that the rules were chosen for."""

    @property
    def gains(self) -> list[Gain]:
        """A line for each predicted rate or mean, from the highest down."""
        return gains.cumulative(self._recorded_groups)

    def lift(self, share: float = TOP_TENTH) -> float | None:
        """Return the rate or mean in the share of the rows predicted highest, over that in all."""
        if not (isinstance(share, Real) and 0 < share <= 1):
            raise InputError(f"lift takes a share above 0 and up to 1, not {quoted(share)}")
        return gains.lift_in_top(self._recorded_groups, share)

    @property
    def _recorded_groups(self) -> tuple[PredictionGroup, ...]:
        """The groups, which a holdout that was saved in format 1 lacks."""
        if not self.groups:
            raise no_such_figure("gains on record for its holdout", "this release")
        return self.groups

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the gains chart or, for means, each rule's prediction beside what was observed."""
        return plots.on_axes(self.chart(), ax)

    @abstractmethod
    def chart(self) -> GainsChart:
        """Return what `plot` draws."""

    @property
    def _chart_unit(self) -> str:
        return "weight" if self.weighted else "rows"

    def records(self) -> list[dict[str, Any]]:
        """Return a record for each line of the gains."""
        return [gain._asdict() for gain in self.gains]

    def to_dict(self) -> Mapping[str, Any]:
        names = ("total", "total_weight", "unlabelled", *self.all_figures, "notes")
        return {
            **{name: getattr(self, name) for name in names},
            **self._tables_as_json(),
            "folds": [_fold_as_json(fold) for fold in self.folds],
        }

    def _tables_as_json(self) -> dict[str, Any]:
        return {"lift": self.lift(), "gains": self.records()}

    @property
    def scarcest_rows(self) -> int:
        """The rows that the measure rests on: all, or those of the rarest class that it weighs."""
        return self.total

    def check_can_compare(self) -> None:
        """Refuse to compare two models on rows that leave the measure undefined."""

    @abstractmethod
    def as_fold(self, feature: str | None, rules: int, zeror_correct: int) -> Fold:
        """Return the line of a cross-validation, where this is the evaluation of one fold."""

    @abstractmethod
    def in_one_line(self) -> str:
        """Return the main figures, as they follow "On the holdout:"."""

    def blocks(self) -> Sequence[Block]:
        blocks = self._figure_blocks()
        if self.folds:
            blocks.append(self._folds_table())
        left_out = {"no target": self.unlabelled} if self.unlabelled else {}
        return [*blocks, *remarks({}, left_out, self.notes)]

    @abstractmethod
    def _figure_blocks(self) -> list[Block]:
        """Return the finding and its tables."""

    @abstractmethod
    def _fold_columns(self) -> list[TableColumn]:
        """Return the columns of each fold's size and result."""

    @abstractmethod
    def gains_table(self) -> Table:
        """Return the gains, as they are printed."""

    def _finding_and_gains(self, finding: str, others: Sequence[tuple[str, str]]) -> list[Block]:
        """Return a sentence on the measure, then some other named figures, then the gains."""
        sentence = f"{finding}, on {self.total:,} rows"
        if self.folds:
            sentence = f"{len(self.folds)}-fold cross-validation: {sentence}"
        if self.weighted:
            sentence += ", by weight"
        blocks: list[Block] = [Paragraph(f"{sentence}.", "lead"), named_figures(others)]
        return [*blocks, self.gains_table()] if len(self.groups) > 1 else blocks

    @property
    def _tenths(self) -> list[Gain]:
        return gains.in_tenths(self._recorded_groups)

    def _gains_table(self, write: Format, more: Sequence[TableColumn] = ()) -> Table:
        lines = self._tenths
        columns = [
            position_column("Tenth", len(lines)),
            figure_column("Predicted", (write(line.predicted) for line in lines)),
            figure_column("Observed", (write(line.observed) for line in lines)),
            *more,
        ]
        return table("Gains, from the highest prediction down", columns)

    def _fold_column(self, header: str, name: str, write: Format = whole) -> TableColumn:
        return ColumnSpec(header, name, write).column(self.folds)

    def _folds_table(self) -> Table:
        columns = [
            position_column("Fold", len(self.folds)),
            text_column("Column", (fold.feature or "(none)" for fold in self.folds)),
            self._fold_column("Rules", "rules"),
            *self._fold_columns(),
        ]
        return abridged(table("By fold", columns), LINES_SHOWN, "folds")


def _fold_as_json(fold: Fold) -> dict[str, Any]:
    """Return a fold's figures, less any that its rows leave undefined."""
    known = {name: figure for name, figure in vars(fold).items() if figure is not None}
    return {"feature": fold.feature, **known}
