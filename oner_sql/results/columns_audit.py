"""The audit of several columns' bins, each by itself: a scorecard's, or saved ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from oner_sql.display.blocks import (
    Block,
    Paragraph,
    Table,
    abridged,
    figure_column,
    table,
    text_column,
)
from oner_sql.display.formats import fixed, percent
from oner_sql.metrics.drift import Gates
from oner_sql.predictions.audit_records import GroupAudit, RuleAudit
from oner_sql.results.audit import Audit
from oner_sql.rules import paths
from oner_sql.rules.partition import Segment
from oner_sql.rules.points import line_numbers
from oner_sql.schema.columns import jsonable, spell

_LINES_SHOWN = 120


class _Place(NamedTuple):
    """A place is where one line or fallback is found, and what it adds to a score."""

    number: int
    column: int
    position: int
    points: float | None


@dataclass(frozen=True, repr=False, kw_only=True)
class ColumnsAudit(Audit):
    """Each column's drift, line by line, and for a scorecard that of its scores.

    Its `rules` are the lines, and then the fallbacks. Its `psi` and `drop` are those of the scores
    or, for bins, the largest of any column. Its `unseen` and `shift` are always the largest. For
    bins, any other figure is that of the column with the largest PSI.
    """

    columns: Mapping[str, Audit]
    # In the order of `rules`.
    places: Sequence[_Place]
    # A card's audit by band of scores.
    scores: Audit | None

    @classmethod
    def of(
        cls,
        columns: Sequence[Audit],
        points: Sequence[Sequence[float]] | None = None,
        scores: Audit | None = None,
    ) -> "ColumnsAudit":
        """Return the audit of these columns together. A card gives its points and its scores."""
        partitions = [each.predictor.partition for each in columns]
        places = sorted(
            _Place(number, column, position, None if points is None else points[column][position])
            for column, numbers in enumerate(line_numbers(partitions))
            for position, number in enumerate(numbers)
        )
        lead = scores or max(columns, key=lambda each: each.psi)

        def merged(own: GroupAudit, by_column: Sequence[GroupAudit]) -> GroupAudit:
            rules = (
                replace(by_column[at.column].rules[at.position], rule_number=at.number)
                for at in places
            )
            names = ("unseen", "shift") if scores else ("unseen", "shift", "psi", "drop")
            largest = {name: _largest(name, [own, *by_column]) for name in names}
            return replace(own, rules=tuple(rules), **largest)

        segments = zip(lead.segments, *(each.segments for each in columns), strict=True)
        return cls(
            **{
                **vars(lead),
                "overall": merged(lead.overall, [each.overall for each in columns]),
                "segments": tuple(merged(own, by_column) for own, *by_column in segments),
            },
            columns={p.features[0].name: each for p, each in zip(partitions, columns, strict=True)},
            places=places,
            scores=scores,
        )

    @property
    def features(self) -> dict[str, float]:
        return {name: audit.psi for name, audit in self.columns.items()}

    @property
    def bands(self) -> tuple[RuleAudit, ...]:
        """A card's bands of scores, from the lowest up. Their numbers follow those of `rules`."""
        return () if self.scores is None else self._bands_in(self.scores.overall)

    def _bands_in(self, group: GroupAudit) -> tuple[RuleAudit, ...]:
        before = len(self.places)
        return tuple(replace(band, rule_number=before + band.rule_number) for band in group.rules)

    def past(self, gates: Gates, part: str) -> list[str]:
        found = []
        if self.scores is not None:
            found += self.scores.past(gates, " for the scores")
            gates = replace(gates, max_drop=None)  # a card's columns have no measure of their own
        for name, audit in self.columns.items():
            found += audit.past(gates, f" for {name}")
        return found

    def records(self) -> list[dict[str, Any]]:
        """Return a record for each line and band. With `by`, each group has its own."""
        if not self.segments:
            return self._records(None)
        return [
            {"segment": group.value, **record}
            for position, group in enumerate(self.segments)
            for record in self._records(position)
        ]

    def _records(self, segment: int | None) -> list[dict[str, Any]]:
        """Return the records of one group, or with None of all the rows."""

        def group_of(audit: Audit) -> GroupAudit:
            return audit.overall if segment is None else audit.segments[segment]

        names, rules = list(self.columns), list(group_of(self).rules)
        about: list[dict[str, Any]] = [{"feature": names[at.column]} for at in self.places]
        if self.scores is not None:
            bands = self._bands_in(group_of(self.scores))
            about = [
                {**own, "points": at.points} for own, at in zip(about, self.places, strict=True)
            ]
            about += [{"feature": None, "points": None}] * len(bands)
            rules += bands
        return [
            {"rule_number": rule.rule_number, "rule_condition": rule.rule_condition, **own}
            | rule.record()
            for rule, own in zip(rules, about, strict=True)
        ]

    def to_dict(self) -> Mapping[str, Any]:
        document = super().to_dict()

        def with_parts(group: Mapping[str, Any], segment: int | None) -> dict[str, Any]:
            records = [
                {**record, "prediction": jsonable(record["prediction"])}
                for record in self._records(segment)
            ]
            lines, bands = records[: len(self.places)], records[len(self.places) :]
            features = self.features if segment is None else self._psi_by_column(segment)
            return {**group, "rules": lines, "bands": bands, "features": features}

        segments = [with_parts(group, at) for at, group in enumerate(document["segments"])]
        return {**with_parts(document, None), "segments": segments}

    def _psi_by_column(self, segment: int) -> dict[str, float]:
        return {name: audit.segments[segment].psi for name, audit in self.columns.items()}

    def overall_blocks(self) -> list[Block]:
        blocks: list[Block] = [Paragraph(self._lead, "lead")]
        if self.scores is not None:
            bands = self.bands
            conditions = text_column("If", (band.rule_condition for band in bands))
            blocks.append(Paragraph(self.measure_text()))
            blocks.append(table("By band of scores", [conditions, *self.figure_columns(bands)]))
        if self.columns:
            blocks += [self._columns_table(), self.rules_table()]
        return blocks

    @property
    def _lead(self) -> str:
        findings = [] if self.scores is None else [f"{self.psi:.4f} for the scores"]
        if self.columns:
            name = max(self.features, key=self.features.__getitem__)
            findings.append(f"{self.features[name]:.4f} for {name}, the column that moved most")
        return f"{self.total:,} rows. Population stability index (PSI) {', and '.join(findings)}."

    def _columns_table(self) -> Table:
        most_first = sorted(self.columns.items(), key=lambda each: -each[1].psi)
        columns = [
            text_column("Column", (name for name, _ in most_first)),
            figure_column("PSI", (fixed(audit.psi, 4) for _, audit in most_first)),
            figure_column("Unseen", (percent(audit.unseen) for _, audit in most_first)),
        ]
        return abridged(table("By column", columns), _LINES_SHOWN, "columns")

    @cached_property
    def _segments(self) -> list[Segment]:
        """The segment of each of `rules`."""
        partitions = [audit.predictor.partition for audit in self.columns.values()]
        return [partitions[at.column].segments[at.position] for at in self.places]

    def rules_table(self) -> Table:
        """Return the lines column by column, each with any fallback that is in use."""
        lines = zip(self.places, self._segments, self.rules, strict=True)
        shown = sorted(
            (line for line in lines if line[2].row_count or not line[1].is_fallback),
            key=lambda line: (line[0].column, line[0].position),
        )
        places, segments, rules = zip(*shown, strict=True)
        columns = [
            figure_column("#", (str(at.number) for at in places)),
            text_column("If", (paths.short_condition(segment.path) for segment in segments)),
        ]
        if self.scores is not None:
            columns.append(figure_column("Points", (spell(at.points) for at in places)))
        columns += self.figure_columns(rules)
        return abridged(table("Line by line", columns), _LINES_SHOWN, "lines")

    def groups_table(self) -> Table:
        if not self.columns:
            return super().groups_table()
        by_group = map(self._psi_by_column, range(len(self.segments)))
        most = [max(each.items(), key=lambda column: column[1]) for each in by_group]
        columns = [
            *self.group_columns(with_measures=self.scores is not None),
            text_column("Moved most", (name for name, _ in most)),
            figure_column("Its PSI", (fixed(psi, 4) for _, psi in most)),
        ]
        return self.table_of_groups(columns)


def _largest(figure: str, groups: Sequence[GroupAudit]) -> Any:
    known = (getattr(group, figure) for group in groups)
    return max((each for each in known if each is not None), default=None)
