"""The statements that users take away. They need no connection and no driver."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, TypeAlias

from msgspec import structs

from oner_sql.errors import InputError, quoted
from oner_sql.predictions import Predictor
from oner_sql.predictions.auditing import CardParts
from oner_sql.schema.columns import Column, Kind, find_column
from oner_sql.sql import auditing, creating, scoring
from oner_sql.sql.auditing import AuditSteps, TreeSteps
from oner_sql.sql.card_auditing import CardSteps
from oner_sql.sql.case import CaseBuilder
from oner_sql.sql.dialects import Dialect
from oner_sql.sql.files import named_scan
from oner_sql.sql.relations import Scan, name_parts
from oner_sql.sql.score_options import Outputs, refuse_repeats
from oner_sql.sql.segment_sums import Binding, breakdown_by
from oner_sql.sql.writer import Expression, Writer, verbatim
from oner_sql.sql.wrong_rows import wrong_rows

# The one feature's exact name in the table at hand, or a mapping of features to theirs.
Renaming: TypeAlias = str | Mapping[str, str] | None


class Export:
    """One predictor's statements in one dialect. `columns` and `reading` are those of training."""

    def __init__(
        self,
        predictor: Predictor,
        columns: Sequence[Column],
        reading: Mapping[str, Any],
        dialect: Dialect,
        renaming: Renaming = None,
        card: CardParts | None = None,
    ) -> None:
        self.predictor = predictor
        # Set where the predictor is a card's.
        self.card = card
        self.columns = columns
        self.reading = reading
        self.writer = Writer(dialect)
        self.cases = CaseBuilder(self.writer, _renamed(predictor, renaming))

    def binding(self, labels: bool) -> Binding:
        weight, count = self.predictor.weight, self.predictor.count
        return Binding(
            self.cases.found,
            labels,
            weight=Column(weight, Kind.FLOAT) if labels and weight is not None else None,
            count=None if count is None else Column(count, Kind.FLOAT),
        )

    def audit_steps(self, scan: Scan, labels: bool) -> AuditSteps:
        if self.card is None:
            return TreeSteps(self.writer, self.predictor, scan, self.binding(labels))
        return CardSteps(self.writer, self.card, scan, self.binding(labels))

    def scan(
        self,
        source: str | PathLike[str],
        where: str | None = None,
        *,
        labels: bool,
        outputs: Outputs | None = None,
    ) -> Scan:
        """Return the rows of a source. `outputs` is given if its columns pass through."""
        read = self.predictor.partition.sources
        if labels:
            read = [*read, *self.predictor.target.column.sources]
        found = [self.cases.found.get(column.name, column) for column in read]
        value = None if outputs is None else outputs.value
        if value is not None and value.name.casefold() not in {c.name.casefold() for c in found}:
            found.append(value)
        scan = named_scan(
            self.writer,
            source,
            found,
            self.reading,
            is_passing=outputs is not None,
            reads_others=outputs is None or where is not None,
            key=None if outputs is None else outputs.key,
        )
        return scan.where(self.writer, where)

    def commented(self, purpose: str, statement: Expression, legend: Sequence[str] = ()) -> str:
        comment = [*scoring.heading(self.predictor, purpose), *map(verbatim, legend)]
        return scoring.commented(self.writer, comment, statement)

    def expression(self) -> str:
        case = scoring.prediction(structs.replace(self.cases, qualified=False), self.predictor)
        return self.writer.within_limits(self.writer.sql(case))

    def _query(self, scan: Scan, outputs: Outputs, is_view: bool = False) -> Expression:
        """Return the scoring query. `is_view` is for one that a view or a dbt model is made of."""
        kept = self.columns if outputs.keep is None else outputs.keep
        added = outputs.added_names(self.predictor)
        refuse_repeats([column.name for column in kept], added)
        # There a column that the source gains would otherwise show under the prediction's name.
        is_star_last = (
            is_view and outputs.keep is None and self.writer.dialect.views_bind_by_position
        )
        return scoring.scoring_query(
            self.cases,
            self.predictor,
            scan,
            outputs,
            is_sorted=not is_view,
            is_star_last=is_star_last,
        )

    def _kind_of(self, name: str) -> Kind:
        return next((column.kind for column in self.columns if column.name == name), Kind.OTHER)

    def scores(
        self, scan: Scan, outputs: Outputs, view: str | None = None, overwrite: bool = False
    ) -> str:
        query = self._query(scan, outputs, is_view=view is not None)
        return self.commented("Scores", as_view(self.writer, query, view, overwrite))

    def dbt_model(self, scan: Scan, outputs: Outputs) -> str:
        return self.commented("Scores", self._query(scan, outputs, is_view=True))

    def audit(self, scan: Scan, by: str | None, period: str | None, *, labels: bool) -> str:
        # Any type can be told apart as text. Only a column known to be text can hold the word NaN,
        # and only one known to be zoned can have its periods taken in UTC.
        telling = Kind.TEXT if period is None else Kind.TIMESTAMPTZ
        kind = telling if by and self._kind_of(by) is telling else Kind.OTHER
        breakdown = breakdown_by(self.writer, None if by is None else Column(by, kind), period)
        query = auditing.audit_query(self.audit_steps(scan, labels), breakdown)
        each = "rule" if self.card is None else "line and band of scores"
        figure = self.predictor.audited_attribute
        legend = [f"One row per {each}: its share of rows now, and in training."]
        if labels:
            legend = [
                f"One row per {each}: its rows, share and {figure} now, beside those in training.",
                f"row_count counts all rows; {figure} is over the labelled ones.",
            ]
        return self.commented("Audit", query, legend)

    def errors(self, scan: Scan, outputs: Outputs, rule: int | None) -> str:
        wrong = wrong_rows(self.cases, self.predictor, scan, rule)
        return self.commented("Wrong predictions", self._query(wrong, outputs))

    def for_report(self, source: str, by: str | None, period: str | None) -> list[tuple[str, str]]:
        """Return the statements worth copying, each with its title."""
        points = None if self.card is None else self._free_name("score")
        outputs = Outputs(name=self._free_name("prediction"), points=points)
        scores = self.scores(self.scan(source, labels=False, outputs=outputs), outputs)
        audit = self.audit(self.scan(source, labels=True), by, period, labels=True)
        return [
            (f"Score a table in {self.writer.dialect.title}", scores),
            ("Audit the rules", audit),
        ]

    def _free_name(self, name: str) -> str:
        while name in (column.name.casefold() for column in self.columns):
            name = f"oner_{name}"
        return name


def _renamed(predictor: Predictor, renaming: Renaming) -> dict[str, Column]:
    """Return the columns that have another name in the table at hand, by their old one."""
    sources = predictor.partition.sources
    if not isinstance(renaming, Mapping):
        if renaming is not None and len(sources) > 1:
            raise InputError(
                f"the rules read {len(sources)} columns, so {quoted(renaming)} could be any; "
                f"say which, as in {{{quoted(sources[0].name)}: {quoted(renaming)}}} or "
                f"--column {sources[0].name}={renaming}"
            )
        renaming = {} if renaming is None else {column.name: renaming for column in sources}
    renamed = {}
    for name, new in renaming.items():
        column = find_column(
            [*sources, predictor.target.column], str(name), "column in the rules named"
        )
        renamed[column.name] = replace(column, name=str(new), keeps_case=True)
    return renamed


def as_view(writer: Writer, query: Expression, view: str | None, overwrite: bool) -> Expression:
    if view is None:
        if overwrite:
            raise InputError("replace is for a view here; name one with --view, or drop it")
        return query
    name = name_parts(writer, view)
    creating.check_not_own_source(writer, name, query, overwrite)
    statements = creating.create_view(writer, name, query, overwrite)
    return verbatim(";\n".join(map(writer.sql, statements)))
