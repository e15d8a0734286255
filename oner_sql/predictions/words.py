"""What a kind of prediction says of itself, in text and in charts."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, Self

from oner_sql.display.blocks import Block, TableColumn, figure_column
from oner_sql.display.charts import ClassRows, Legend, MosaicChart, Trend, ValueAxis
from oner_sql.display.formats import Format
from oner_sql.predictions.audit_records import RuleAudit
from oner_sql.predictions.records import Bin, Ranked
from oner_sql.predictions.rule_groups import RuleGroup
from oner_sql.rules.target import Target


class ColumnSpec(NamedTuple):
    """A column of a printed table that shows one attribute of each line."""

    header: str
    attribute: str
    format: Format

    def column(self, lines: Sequence[object]) -> TableColumn:
        cells = (self.format(getattr(line, self.attribute)) for line in lines)
        return figure_column(self.header, cells)


class RuleSet(NamedTuple):
    """The rules under one box or one bar of a chart."""

    # The positions of the rules, and all their training rows.
    rules: Sequence[int]
    stats: Any


class Words(ABC):
    """The parts of every printed result that depend on what is predicted."""

    # What a rule predicts, as in "the model predicts a rate".
    noun: ClassVar[str]
    # What all rows get where no column is usable.
    constant_answer: ClassVar[str]
    # The figures that `rank` shows of a column. It sorts by the first.
    rank_columns: ClassVar[tuple[ColumnSpec, ...]]
    # Any figures that the report shows of a column, besides what it reached.
    report_ranking_columns: ClassVar[tuple[ColumnSpec, ...]] = ()

    # The model as a whole

    @classmethod
    def subject(cls, target: Target) -> str:
        """Return what is predicted, as it follows "Predicting"."""
        return target.column.name

    @abstractmethod
    def training_result(self) -> str:
        """Return how the rules did in training, as it ends the first sentence."""

    @abstractmethod
    def baseline_sentences(self) -> Iterator[str]:
        """Yield what one answer for all rows would be, or would reach."""

    @abstractmethod
    def baseline_card(self) -> tuple[str, str]:
        """Return the report's card on the baseline: a figure, and its meaning."""

    @abstractmethod
    def measure_caption(self) -> str:
        """Return the measure in training, for a picture's title."""

    def statistical_tests(self, most_rules: int) -> Iterator[Block]:
        """Yield the tables and tests that `summary` adds."""
        yield from ()

    def advice(self, balanced: Self | None, has_columns: bool) -> Iterator[Block]:
        """Yield any hints on another objective, given any rules under balanced class weights."""
        yield from ()

    # Its rules

    @property
    @abstractmethod
    def figure_format(self) -> Format:
        """How each rule's accuracy, rate or mean is written."""

    @abstractmethod
    def rule_columns(self, groups: Sequence[RuleGroup]) -> list[TableColumn]:
        """Return the columns that follow the conditions in a table of rules."""

    def class_of_evidence(self, groups: Sequence[RuleGroup]) -> str | None:
        """Return the class that a table of these rules shows weights of evidence for, if any."""
        return None

    # The columns that it chose among, and bins

    @abstractmethod
    def fit_ranking_columns(self, entries: Sequence[Ranked]) -> list[ColumnSpec]:
        """Return the figures that a fit's ranking shows of these columns."""

    def ranking_remarks(self, entries: Sequence[Ranked]) -> Iterator[str]:
        """Yield what a reader needs to make sense of their order."""
        yield from ()

    @abstractmethod
    def reached_by(self, entry: Ranked) -> float | None:
        """Return what a column's own rules reached, in the model's measure."""

    @abstractmethod
    def bin_columns(self, bins: Sequence[Bin]) -> list[TableColumn]:
        """Return the columns that follow the sizes in a table of bins."""

    # Audits

    @property
    @abstractmethod
    def audited_header(self) -> str:
        """The header of an audit's column for each rule's accuracy, rate or mean."""

    @property
    @abstractmethod
    def shift_subject(self) -> str:
        """What an audit watches in each rule, as it follows "a rule's"."""

    @abstractmethod
    def group_audit_columns(self) -> list[ColumnSpec]:
        """Return the measures that an audit shows for each value of `by`."""

    def shift_text(self, shift: float) -> str:
        """Return the size of a rule's shift, as an audit prints it."""
        return f"{shift * 100:.1f} points"

    def audited_answers(self, rules: Sequence[RuleAudit]) -> list[TableColumn]:
        """Return any columns that an audit needs to say what each rule predicts."""
        return []

    # Comments in SQL

    @abstractmethod
    def sql_subject(self) -> str:
        """Return what is predicted, with users' names in quotes."""

    @abstractmethod
    def sql_result(self) -> str:
        """Return how the rules did, as it follows "Training"."""

    @abstractmethod
    def prediction_meaning(self) -> str:
        """Return dbt's description of the column of predictions."""

    # Charts

    @property
    def has_few_answers(self) -> bool:
        """Whether a drawing has room to keep the levels of each prediction apart."""
        return False

    @abstractmethod
    def leaf_answer(self, rule_set: RuleSet) -> tuple[str, str]:
        """Return what some rules predict, and how well or how far from the overall figure."""

    @abstractmethod
    def leaf_bar(self, rule_set: RuleSet) -> Sequence[float]:
        """Return the bar beside some rules, on the scale of `bar_scale`."""

    @abstractmethod
    def bar_scale(self, leaves: Sequence[RuleSet]) -> Legend | ValueAxis:
        """Return the scale for the bars of these leaves."""

    @abstractmethod
    def tree_hint(self) -> str:
        """Return how to read the report's drawing of a tree."""

    @abstractmethod
    def bins_detail(self, bins: Sequence[RuleSet]) -> Trend | ClassRows | None:
        """Return what a chart of bins shows besides their sizes."""

    def legend(self) -> Legend | None:
        """Return the target's classes, if it has any."""
        return None

    def mosaic(self, caption: str) -> MosaicChart | None:
        """Return the rules of one split as a mosaic, if that is how they are best drawn."""
        return None
