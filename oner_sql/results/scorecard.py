"""A scorecard: a few columns' bins, with points that add up to a score."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, cast

import numpy as np
from msgspec import Meta

from oner_sql.metrics import significance
from oner_sql.predictions import Predictor
from oner_sql.predictions.auditing import CardParts
from oner_sql.predictions.numeric import NumericPredictor
from oner_sql.predictions.records import Line, MeanLine, RateLine
from oner_sql.results.tree import Tree
from oner_sql.rules.points import ColumnPoints, Scale, Scores
from oner_sql.rules.stats import Count
from oner_sql.rules.target import Target


@dataclass(frozen=True)
class CardColumn:
    """One column of a card. Its lines are a tree of one split."""

    lines: Tree
    # What each segment adds to the score, in the scale's units. A fallback's are neutral.
    points: tuple[Count, ...]

    @property
    def name(self) -> str:
        return self.lines.partition.features[0].name


@dataclass(frozen=True)
class Scorecard:
    """A learned card, as it is saved. It answers the same questions as a `Tree`."""

    # The columns that move the score most come first.
    columns: tuple[CardColumn, ...]
    scale: Scale
    # The training rows by band of scores. It also holds the target, the weight and the like.
    bands: Tree
    # It allows for all the columns and cuts that were searched.
    p_value: Annotated[float, Meta(ge=0, le=1)]
    # The `Evaluation` on the training rows. It is None while the card is being counted or read.
    training: Any = field(default=None, compare=False)

    @property
    def target(self) -> Target:
        return self.bands.target

    @cached_property
    def partition(self) -> Scores:
        columns = [ColumnPoints(each.lines.partition, each.points) for each in self.columns]
        return Scores.of(columns, self.scale)

    @cached_property
    def predictor(self) -> Predictor:
        """The card's predictions, with a segment for each score."""
        by_score = cast(NumericPredictor, self.bands.predictor).by_score(self.partition)
        return replace(by_score, on_record=self.training)

    @property
    def parts(self) -> CardParts:
        columns = [column.lines.predictor for column in self.columns]
        return CardParts(self.predictor, self.bands.predictor, columns)

    @property
    def base_points(self) -> float:
        return self.in_points([self.scale.base])[0]

    def in_points(self, units: Sequence[int]) -> list[float]:
        return list(self.scale.in_points(np.array(units, dtype=np.int64)).tolist())

    @cached_property
    def rules(self) -> list[Line]:
        """Every column's lines, without the fallbacks."""
        return [line for column in self.columns for line in self.lines_of(column)]

    def rule_records(self) -> list[dict[str, Any]]:
        """Return a record for each line."""
        names = ["feature", "condition", "points", "rows", "weight"]
        names += [self.predictor.audited_attribute, "share"]
        if self.bands.predictor.has_holdout:
            names.append("holdout")
        return [{name: getattr(line, name) for name in names} for line in self.rules]

    def lines_of(self, column: CardColumn) -> list[Line]:
        predictor = column.lines.predictor
        kind = RateLine if predictor.has_classes else MeanLine
        return [
            kind(
                column.name,
                rule.condition,
                points,
                rule.rows,
                rule.share,
                rule.weight,
                rule.holdout,
                getattr(rule, predictor.audited_attribute),
            )
            for rule, points in zip(predictor.rules, self.in_points(column.points), strict=False)
        ]

    @property
    def is_branched(self) -> bool:
        """Whether there is more to it than the rules of one column."""
        return len(self.columns) > 1

    @property
    def is_significant(self) -> bool:
        return self.p_value <= significance.LEVEL

    @property
    def beats_baseline(self) -> bool:
        """Whether the card should beat one answer for all rows on new rows too."""
        return self.is_significant and not self.bands.fails_holdout
