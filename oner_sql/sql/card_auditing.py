"""A scorecard's audit as SQL: its lines and its bands of scores, from one scan."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sqlglot import exp

from oner_sql.metrics.drift import Gates
from oner_sql.predictions import Predictor
from oner_sql.predictions.auditing import CardParts
from oner_sql.predictions.predictor import Outcome
from oner_sql.rules.nodes import BLANK_LEAF
from oner_sql.rules.partition import Partition
from oner_sql.schema.ordinals import Array
from oner_sql.sql import auditing
from oner_sql.sql.auditing import AuditSteps, Constants, Context
from oner_sql.sql.case import CaseBuilder, laid_out
from oner_sql.sql.formulas import InSql, Term
from oner_sql.sql.lookups import by_key
from oner_sql.sql.points import added_up, prediction_of, score_of
from oner_sql.sql.relations import Scan
from oner_sql.sql.segment_sums import Binding, Breakdown, SumsQuery
from oner_sql.sql.writer import Expression, Writer, cast, computed, number, verbatim


class _ScoreDrop(NamedTuple):
    steps: Expression
    limit: Expression


class CardSteps(AuditSteps):
    """A card is audited in several parts: its bands of scores, and then each column's lines."""

    def __init__(self, writer: Writer, card: CardParts, scan: Scan, binding: Binding) -> None:
        super().__init__(writer, card.by_score, scan, binding)
        self.card = card

    @property
    def parts(self) -> Sequence[Predictor]:
        return [self.card.bands, *self.card.columns]

    def errors_are_from(self, part: Predictor) -> Array:
        """All the parts share each row's error, so it is measured from the overall mean."""
        return np.full(len(part.partition), self.predictor.overall)

    def render(self, breakdown: Breakdown | None, constants: Constants, **context: Any) -> Context:
        writer, card = self.writer, self.card
        query = SumsQuery(writer, [self._one_answer], self.binding)
        del query.keys["rule_number"]
        columns = {**self._about_rules(), **constants}
        context = self._context(query, breakdown, columns) | context

        cases = CaseBuilder(writer, self.binding.columns)
        lines, keys, units = [], [], []
        for part, (column, numbers) in enumerate(
            zip(card.scores.columns, card.line_numbers, strict=True), 1
        ):
            line = cases.by_segment(column.lines, [*map(number, numbers)])
            lines.append((verbatim(f"line_{part}"), laid_out(writer, line, 2)))
            keys.append(verbatim(f"l.line_{part}"))
            units.append(by_key(writer, keys[-1], numbers, [*map(number, column.units)]))
        parts = range(len(self.parts))
        context |= {
            # A SELECT needs a column, which a card with no lines and no labels would not give it.
            "scored": [*lines, *context["scored"]] or [(verbatim("line_0"), number(0))],
            "groups": [verbatim("part"), verbatim("part_key"), *context["groups"]],
            "parts": writer.constants({"part": [*map(number, parts)]}),
            "part_key": by_key(writer, verbatim("k.part"), parts, [added_up(units), *keys]),
            "band_number": self._band_number(verbatim("c.part_key")),
            "about": [verbatim("feature"), verbatim("points")],
            "part_names": [verbatim("part"), verbatim("feature")],
        }
        return {**context, "steps": writer.fragment("card/audit_steps", **context)}

    def gates(self, gates: Gates) -> tuple[dict[str, float], Context]:
        limits = dict(gates.limits)
        most, score_drop = limits.pop("drop", None), None
        if most is not None:
            score_drop = _ScoreDrop(self._drop_steps(), auditing.limit_literal(self.writer, most))
        return limits, {"is_card": True, "score_drop": score_drop}

    @cached_property
    def _one_answer(self) -> Predictor:
        """A predictor of the overall rate or mean for every row."""
        bands = self.card.bands
        outcome = Outcome(bands.overall, bands.stats, bands.stats, left_out=0)
        return replace(bands, partition=Partition(BLANK_LEAF), outcomes=(outcome,))

    def _about_rules(self) -> dict[str, list[Expression]]:
        """Return each rule's number, part, feature and points. A band has neither of the last."""
        writer, card = self.writer, self.card
        numbers, bands = list(card.band_numbers), len(card.band_numbers)
        parts = [0] * bands
        features = [writer.no_constant_text()] * bands
        points: list[Expression] = [exp.Null()] * bands
        for part, (column, own) in enumerate(
            zip(card.scores.columns, card.line_numbers, strict=True), 1
        ):
            numbers += own
            parts += [part] * len(own)
            features += [writer.string(column.lines.features[0].name)] * len(own)
            points += map(number, card.scores.scale.in_points(np.array(column.units)).tolist())
        return {
            "rule_number": [*map(number, numbers)],
            "part": [*map(number, parts)],
            "feature": features,
            "points": points,
        }

    def _band_number(self, total: Expression) -> Expression:
        writer, scale = self.writer, self.card.scores.scale
        score = computed(scale.column, score_of(writer, scale, total))
        numbers = [*map(number, self.card.band_numbers)]
        by_band = CaseBuilder(writer, {score.name: score})
        return laid_out(writer, by_band.by_segment(self.card.bands.partition, numbers), 2)

    def _drop_steps(self) -> Expression:
        writer, predictor = self.writer, self.predictor
        level = prediction_of(writer, self.card.scores.scale, verbatim("total_points"))
        measure = predictor.measure
        reached = auditing.AGGREGATES[measure.combine](this=verbatim("measure_term"))
        kind, watched = predictor.target.kind, predictor.watched_class
        return writer.fragment(
            "card/drop_steps",
            watched=None if watched is None else writer.operand(watched, kind),
            one=cast(number(1), "DOUBLE"),
            has_classes=predictor.has_classes,
            level=level,
            gap=exp.Paren(this=(Term(writer, level) - predictor.overall).node),
            term=measure.term(auditing.segment_table(writer, predictor), InSql(writer)).node,
            drop=(predictor.training_measure.reached - Term(writer, reached)).node,
        )
