"""Works out an audit's figures from some rows' sums, for any kind of prediction."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, cast

from oner_sql.metrics import drift
from oner_sql.metrics.measures import Aggregate, SegmentTable, TrainingColumns
from oner_sql.metrics.sums import Sums
from oner_sql.predictions.audit_records import GroupAudit, RuleAudit
from oner_sql.predictions.predictor import Predictor
from oner_sql.rules.points import Scores, line_numbers
from oner_sql.schema.columns import Value
from oner_sql.schema.ordinals import Array


class AuditedRows(NamedTuple):
    """All the rows of a source, or those with one value of `by`, by segment."""

    value: Value
    labelled: Sums
    # The labelled rows and the others.
    rows: Array


class CardParts(NamedTuple):
    """What a scorecard is audited by: its scores, their bands, and each column's lines."""

    by_score: Predictor
    bands: Predictor
    columns: Sequence[Predictor]

    @property
    def scores(self) -> Scores:
        return cast(Scores, self.by_score.partition)

    @property
    def line_numbers(self) -> list[list[int]]:
        return line_numbers([column.partition for column in self.columns])

    @property
    def band_numbers(self) -> range:
        """The bands' numbers, which follow those of the lines and the fallbacks."""
        first = sum(len(column.partition) for column in self.columns) + 1
        return range(first, first + len(self.bands.partition))


def watched_rules(parts: Iterable[Predictor]) -> int:
    """Return how many rules one audit watches for a shift."""
    return sum(part.partition.rule_count for part in parts)


def gated_figures(predictor: Predictor, watched: int | None = None) -> dict[str, Aggregate]:
    """Return the figure behind each gate, by the gate's name without its `max_`.

    `watched` is from `watched_rules`, where the predictor is one of several parts.
    """
    partition = predictor.partition
    shift = drift.largest_shift(
        predictor.shift_subject,
        watched or partition.rule_count,
        predictor.design_effect,
        predictor.row_range,
    )
    return {
        "psi": drift.PSI,
        "drop": drift.drop_from(predictor.training_measure, len(partition)),
        "unseen": drift.UNSEEN,
        "shift": shift,
    }


def group_audits(
    predictor: Predictor, groups: Iterable[AuditedRows], watched: int
) -> Iterator[GroupAudit]:
    """Yield the audit of each group of rows."""
    figures = {**gated_figures(predictor, watched), "reached": predictor.measure}
    for group in groups:
        segments = predictor.segment_table(group.labelled, group.rows)
        common = {
            "value": group.value,
            "rules": tuple(_rule_audits(predictor, group, segments)),
            "rows": int(group.rows.sum()),
            **{name: figure.of(segments) for name, figure in figures.items()},
        }
        yield predictor.group_audit(common, segments)


def measure_by_score(by_score: Predictor, labelled: Sums) -> float | None:
    """Return a card's measure on some rows. Its scores have no training rows of their own."""
    trained = TrainingColumns(None, None, by_score.averages, None, None, None)
    table = SegmentTable(trained, by_score.observed_columns(labelled), None, by_score.overall)
    return by_score.measure.of(table)


def _rule_audits(
    predictor: Predictor, group: AuditedRows, segments: SegmentTable
) -> Iterator[RuleAudit]:
    columns = segments.observed
    for i, rule in enumerate(predictor.all_rules):
        common = {
            "rule_number": i + 1,
            "rule_condition": rule.condition,
            "prediction": rule.prediction,
            "row_count": int(group.rows[i]),
            "row_share": float(segments.row_share[i]),
            "labelled": int(columns.labelled[i]),
            "training_rows": rule.rows,
            "training_share": float(segments.trained.training_share[i]),
        }
        weight = columns.labelled_weight[i]
        observed = float(columns.hits[i] / weight) if weight else None
        yield predictor.rule_audit(common, i, group.labelled, observed)
