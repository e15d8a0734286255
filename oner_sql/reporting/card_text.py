"""A scorecard in words and tables."""

from collections.abc import Iterator, Sequence

from oner_sql.display.blocks import (
    Block,
    Paragraph,
    Table,
    TableColumn,
    abridged,
    figure_column,
    position_column,
    table,
    text_column,
)
from oner_sql.display.formats import Format, amount, listed, percent, quantity_among, whole
from oner_sql.predictions import Predictor, rule_groups
from oner_sql.predictions.words import ColumnSpec
from oner_sql.results.fit import CardFit
from oner_sql.results.scorecard import Scorecard
from oner_sql.schema.columns import spell

_LINES_SHOWN = 150
_COLUMNS_NAMED = 10


def points_format(card: Scorecard) -> Format:
    """Return how the card's points are written: with the fewest decimals that they all need."""
    units = [each for column in card.columns for each in column.points]
    decimals = card.scale.decimals
    while decimals > 0 and all(
        each % 10 ** (card.scale.decimals - decimals + 1) == 0 for each in units
    ):
        decimals -= 1
    return lambda points: f"{points:,.{max(decimals, 0)}f}"


def how_to_score(card: Scorecard) -> str:
    """Return how a row's score is added up, and what it means."""
    text = f"Start from {spell(card.base_points)} points, and add one line for each column."
    odds, target = card.scale.odds, card.target
    if odds is None:
        return f"{text} The score is the predicted {card.predictor.noun}."
    side = "against" if odds.to_double > 0 else "of"
    return (
        f"{text} At {odds.points:g} points the odds {side} {target.event(target.positive)} are "
        f"{odds.odds:g} to 1, and every {abs(odds.to_double):g} more double them."
    )


def lines(card: Scorecard) -> Iterator[Block]:
    """Yield the card itself: how to score a row, its lines, and the points of all other values."""
    if not card.columns:
        yield Paragraph(f"The card has no lines, so every row scores {spell(card.base_points)}.")
        return
    write = points_format(card)
    predictors = [column.lines.predictor for column in card.columns]
    conditions = [group.condition for each in predictors for group in _groups(each)]
    columns = [
        position_column("#", len(conditions)),
        text_column("If", conditions),
        figure_column("Points", (write(line.points) for line in card.rules)),
        *_figures(predictors),
    ]
    yield Paragraph(how_to_score(card))
    yield abridged(table("", columns), _LINES_SHOWN, "lines")
    neutral = [
        f"{write(card.in_points(column.points)[-1])} in {column.name}"
        for column in card.columns
        if len(column.points) > column.lines.partition.rule_count
    ]
    if neutral:
        yield Paragraph(f"A value that has no line scores neutrally: {', '.join(neutral)}.")


def bands(card: Scorecard) -> Iterator[Table]:
    """Yield the training rows by band of scores, if there are several."""
    predictor = card.bands.predictor
    if len(predictor.rules) > 1:
        conditions = text_column("If", (rule.condition for rule in predictor.rules))
        yield table("By band of scores", [conditions, *_figures([predictor])])


def columns_left_off(fit: CardFit) -> Iterator[Paragraph]:
    """Yield which usable columns are not on the card."""
    chosen = {column.name for column in fit.card.columns}
    others = [entry.feature for entry in fit.ranking if entry.feature not in chosen]
    if chosen and others:
        yield Paragraph(
            f"Not on the card: {listed(others, _COLUMNS_NAMED)}. A column gets a place, of up to "
            "--max-features, only if its own order of risk adds to the others."
        )


def _groups(predictor: Predictor) -> list[rule_groups.RuleGroup]:
    return rule_groups.one_each(predictor.rules, predictor.partition.features)


def _figures(predictors: Sequence[Predictor]) -> list[TableColumn]:
    """Return the columns of figures for the rules of several partitions, one under another."""
    kind, rules = predictors[0], [rule for each in predictors for rule in each.rules]
    figure = kind.audited_attribute
    write = kind.figure_format
    if not kind.has_classes:
        write = quantity_among(average for each in predictors for average in each.averages)
    columns = [ColumnSpec("Rows", "rows", whole).column(rules)]
    if kind.weight is not None:
        columns.append(figure_column("Weight", (amount(rule.weight) for rule in rules)))
    columns.append(ColumnSpec("Share", "share", percent).column(rules))
    columns.append(ColumnSpec(kind.audited_header, figure, write).column(rules))
    if all(each.has_holdout for each in predictors):
        held_out = [o.held_out for each in predictors for o in each.outcomes[: len(each.rules)]]
        columns.append(ColumnSpec("Holdout rows", "rows", whole).column(held_out))
        columns.append(ColumnSpec(f"Holdout {figure}", "holdout", write).column(rules))
    return columns
