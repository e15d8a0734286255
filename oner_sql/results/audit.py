"""How rules behave on new rows, beside how they behaved in training."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from oner_sql.display.blocks import (
    Block,
    Paragraph,
    Table,
    TableColumn,
    abridged,
    figure_column,
    table,
    text_column,
)
from oner_sql.display.formats import capitalised, fixed, percent, whole
from oner_sql.display.shown import Shown
from oner_sql.errors import InputError, quoted
from oner_sql.metrics.drift import ROUNDING, Gates
from oner_sql.metrics.measures import Measurement
from oner_sql.predictions import Predictor
from oner_sql.predictions.audit_records import GroupAudit, RuleAudit
from oner_sql.predictions.auditing import gated_figures
from oner_sql.predictions.evaluation import Evaluation
from oner_sql.predictions.words import ColumnSpec
from oner_sql.rules import paths
from oner_sql.schema.columns import jsonable

# Of more rules than this, only those that moved most are printed.
_RULES_SHOWN = 24
_MOVERS_SHOWN = 10
# One split has up to two fallbacks. Of more, only those in use are worth a line.
_FALLBACKS_SHOWN = 2
_GROUPS_SHOWN = 120
# The JSON has these keys for every kind of prediction, and null where they do not apply.
_ALWAYS_IN_JSON = ("accuracy", "balanced_accuracy")


@dataclass(frozen=True, repr=False)
class Audit(Shown):
    """Each rule's rows, and its accuracy, rate or mean, beside those in training."""

    predictor: Predictor
    # What the model reached in training.
    trained: Measurement
    overall: GroupAudit
    # The same rows' evaluation, if they have labels.
    evaluation: Evaluation | None
    # Of the engine that counted them.
    dialect: str
    # What the rows were grouped by, and the audit of each group.
    by: str | None = None
    segments: tuple[GroupAudit, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def rules(self) -> tuple[RuleAudit, ...]:
        return self.overall.rules

    @property
    def total(self) -> int:
        return self.overall.rows

    @property
    def psi(self) -> float:
        return self.overall.psi

    @property
    def features(self) -> dict[str, float]:
        """Each column's own PSI. Rules on several columns have only the one of them all."""
        features = self.predictor.partition.features
        return {features[0].name: self.psi} if len(features) == 1 else {}

    @property
    def unseen(self) -> float:
        return self.overall.unseen

    @property
    def accuracy(self) -> Any:
        """For a model of classes, its accuracy now, or None without labels."""
        return self.overall.accuracy

    @property
    def drop(self) -> float | None:
        return self.overall.drop

    @property
    def shift(self) -> float | None:
        return self.overall.shift

    def failures(self, **limits: float | None) -> list[str]:
        """Return what is past `max_psi`, `max_drop`, `max_unseen` or `max_shift`, in any group."""
        gates = Gates.named(limits)
        if gates.limits and not self.total:
            return ["the source has no rows"]
        self._check_has_labels(gates)
        return self.past(gates, part="")

    def past(self, gates: Gates, part: str) -> list[str]:
        """Return the figures that are past their gates. `part` follows each figure's name."""
        if not self.segments:
            return list(self._failures_in(self.overall, gates, part, place=""))
        return [
            failure
            for group in self.segments
            for failure in self._failures_in(
                group, gates, part, f" where {self.by} is {group.name}"
            )
        ]

    def _check_has_labels(self, gates: Gates) -> None:
        for gate in gates.need_labels:
            if getattr(self.overall, gate.removeprefix("max_")) is None:
                labels = "labels" if self.evaluation is None else "more than one kind of labels"
                target = quoted(self.predictor.target.column.name)
                raise InputError(f"{gate} needs {labels} in {target}; gate on max_psi instead")

    def _failures_in(self, group: GroupAudit, gates: Gates, part: str, place: str) -> Iterator[str]:
        for name, limit in gates.limits.items():
            figure = getattr(group, name)
            if figure is not None and figure > limit + ROUNDING:
                what = gated_figures(self.predictor)[name].name
                yield f"{what}{part} is {figure:.4g}{place}, above the limit of {limit:g}"

    def records(self) -> list[dict[str, Any]]:
        """Return a record for each rule or, with `by`, for each group and rule."""
        if not self.segments:
            return [rule.record() for rule in self.rules]
        return [
            {"segment": group.value, **rule.record()}
            for group in self.segments
            for rule in group.rules
        ]

    def to_dict(self) -> Mapping[str, Any]:
        overall = _as_json(self.overall)
        del overall["value"]
        return {
            **overall,
            "measure": self.predictor.measure.name,
            "features": self.features,
            "by": self.by,
            "segments": [_as_json(group) for group in self.segments],
            "notes": self.notes,
        }

    def blocks(self) -> Sequence[Block]:
        blocks = self.overall_blocks()
        if self.segments:
            blocks.append(self.groups_table())
        return [*blocks, *map(Paragraph, self.notes)]

    def overall_blocks(self) -> list[Block]:
        """Return the findings for all the rows together, and the table of rules."""
        lead = (
            f"{self.total:,} rows. Population stability index (PSI) {self.psi:.4f}; "
            f"{percent(self.unseen)} have unseen values."
        )
        return [Paragraph(lead, "lead"), Paragraph(self.measure_text()), self.rules_table()]

    def measure_text(self) -> str:
        if self.evaluation is None:
            return "There are no labels, so this shows drift alone."
        predictor, trained = self.predictor, self.trained
        text = (
            f"{capitalised(trained.name)} {trained.measure.format(self.overall.reached)}, "
            f"against {trained.reached_text} in training."
        )
        if self.shift:
            what = gated_figures(predictor)["shift"].name
            text += f" Beyond chance, {what} is {predictor.shift_text(self.shift)}."
        return text

    def _rules_to_show(self) -> tuple[str, list[RuleAudit]]:
        """Return the title of the table of rules, and the rules in it."""
        rule_count = self.predictor.partition.rule_count
        rules = list(self.rules[:rule_count])
        fallbacks = list(self.rules[rule_count:])
        title = ""
        if len(rules) > _RULES_SHOWN:
            title = f"The {_MOVERS_SHOWN} of {len(rules):,} rules whose share moved most"
            rules.sort(key=lambda r: (-abs(r.row_share - r.training_share), -r.row_count))
            del rules[_MOVERS_SHOWN:]
        if len(fallbacks) > _FALLBACKS_SHOWN:
            fallbacks = [rule for rule in fallbacks if rule.row_count]
        return title, [*rules, *fallbacks]

    def rules_table(self) -> Table:
        predictor = self.predictor
        title, rules = self._rules_to_show()
        segments = [predictor.partition.segments[rule.rule_number - 1] for rule in rules]
        columns = [
            figure_column("#", (str(rule.rule_number) for rule in rules)),
            text_column("If", (paths.short_condition(segment.path) for segment in segments)),
            *predictor.audited_answers(rules),
            *self.figure_columns(rules),
        ]
        return table(title, columns)

    def figure_columns(self, rules: Sequence[RuleAudit]) -> list[TableColumn]:
        """Return the columns that set some rules' figures now beside those in training."""
        predictor, has_labels = self.predictor, self.evaluation is not None
        figures = [ColumnSpec("Rows", "row_count", whole)]
        if has_labels and any(rule.labelled < rule.row_count for rule in rules):
            figures.append(ColumnSpec("Labelled", "labelled", whole))
        figures += [
            ColumnSpec("Trained on", "training_rows", whole),
            ColumnSpec("Share", "row_share", percent),
            ColumnSpec("Was", "training_share", percent),
        ]
        if has_labels:
            name, write = predictor.audited_attribute, predictor.figure_format
            figures.append(ColumnSpec(predictor.audited_header, name, write))
            figures.append(ColumnSpec("Was", f"training_{name}", write))
        return [figure.column(rules) for figure in figures]

    def groups_table(self) -> Table:
        return self.table_of_groups(self.group_columns(with_measures=True))

    def group_columns(self, with_measures: bool) -> list[TableColumn]:
        groups = self.segments
        columns = [
            text_column("Segment", (group.name for group in groups)),
            figure_column("Rows", (whole(group.rows) for group in groups)),
            figure_column("PSI", (fixed(group.psi, 4) for group in groups)),
            figure_column("Unseen", (percent(group.unseen) for group in groups)),
        ]
        if with_measures and self.evaluation is not None:
            columns += [figure.column(groups) for figure in self.predictor.group_audit_columns()]
        return columns

    def table_of_groups(self, columns: Sequence[TableColumn]) -> Table:
        return abridged(table(f"By {self.by}", columns), _GROUPS_SHOWN, "segments")


def _as_json(group: GroupAudit) -> dict[str, Any]:
    rules = [{**rule.record(), "prediction": jsonable(rule.prediction)} for rule in group.rules]
    document = {**vars(group), "value": jsonable(group.value), "rules": rules}
    for name in _ALWAYS_IN_JSON:
        document.setdefault(name, None)
    return document
