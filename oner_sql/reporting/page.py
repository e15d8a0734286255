"""The report: one HTML page on a model, with any evaluation and audit."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from oner_sql.display import html
from oner_sql.display.blocks import Block, remarks
from oner_sql.display.charts import MosaicChart, PointsChart, TreeChart
from oner_sql.display.formats import amount, joined
from oner_sql.metrics.drift import NOTABLE_PSI
from oner_sql.predictions import Predictor
from oner_sql.predictions.rule_table import RULES_SHOWN
from oner_sql.reporting import card_text, charting, model_text
from oner_sql.results.audit import Audit
from oner_sql.results.fit import CardFit, Fit, TreeFit

_COLUMNS_SHOWN = 25
_FEATURES_NAMED = 3
# A page scrolls, so it has room for more leaves than a picture has.
_PAGE_LEAVES = 150
_NAME_PART = r'([\w$-]+|"[\w $-]+"|`[\w .$-]+`|\[[\w $-]+\])'
_TABLE_NAME = re.compile(rf"{_NAME_PART}(\.{_NAME_PART})*")


def table_to_show(source: object) -> str:
    """Return a table's plain name, or else a stand-in, as a query may hold a password."""
    return source if isinstance(source, str) and _TABLE_NAME.fullmatch(source) else "your_table"


class Section(NamedTuple):
    """The part of the page that is about a tree's rules."""

    predictor: Predictor
    rules: Sequence[Block]
    # The class that weights of evidence are for, if the rules show them.
    evidence_class: str | None
    # At most one of these is drawn.
    mosaic: MosaicChart | None
    diagram: TreeChart | None
    stages: Sequence[Block]


class CardSection(NamedTuple):
    """The part of the page that is about a scorecard's lines."""

    chart: PointsChart
    lines: Sequence[Block]
    bands: Sequence[Block]


def _section_of(fit: TreeFit) -> Section:
    tree = fit.tree
    mosaic = charting.mosaic(tree)
    diagram = None
    if mosaic is None and tree.partition.features:
        diagram = charting.tree_chart(tree, _PAGE_LEAVES)
    evidence_class = None
    if model_text.is_table(tree):
        evidence_class = tree.predictor.class_of_evidence(tree.predictor.rule_groups(RULES_SHOWN))
    rules, stages = model_text.rules(tree), list(model_text.stages(fit))
    return Section(tree.predictor, rules, evidence_class, mosaic, diagram, stages)


def _card_section_of(fit: CardFit) -> CardSection:
    lines = [*card_text.lines(fit.card), *card_text.columns_left_off(fit)]
    return CardSection(charting.points_chart(fit.card), lines, list(card_text.bands(fit.card)))


def of_fit(fit: Fit, sql: Sequence[tuple[str, str]], audit: Audit | None) -> str:
    """Return the page. Each statement in `sql` has a title."""
    predictor = fit.model.predictor
    features = [feature.name for feature in predictor.partition.features]
    evaluation = fit.holdout if audit is None else audit.evaluation
    tested = predictor.training if evaluation is None else evaluation
    has_gains = predictor.predicts_numbers and len(tested.groups) > 1
    return html.render(
        "report",
        fit=fit,
        predictor=predictor,
        subject=predictor.subject(predictor.target),
        features=features,
        feature=joined(features, _FEATURES_NAMED),
        measure=predictor.training_measure,
        headline=list(model_text.headline(fit)),
        cards=list(_cards(fit)),
        warnings=list(model_text.warnings(fit)),
        legend=predictor.legend() if isinstance(fit, TreeFit) else None,
        section=_section_of(fit) if isinstance(fit, TreeFit) else None,
        scorecard=_card_section_of(fit) if isinstance(fit, CardFit) else None,
        profile=charting.profile(fit) if isinstance(fit, TreeFit) else None,
        ranking=fit.ranking[:_COLUMNS_SHOWN],
        estimate=model_text.ESTIMATE,
        remarks=list(remarks({}, fit.left_out, fit.notes)),
        evaluation=evaluation,
        gains=tested if has_gains else None,
        audit=audit,
        notable_psi=NOTABLE_PSI,
        sql=sql,
    )


def _cards(fit: Fit) -> Iterator[tuple[str, str]]:
    """Yield the figures at the top of the page, each with its meaning."""
    predictor, partition = fit.model.predictor, fit.model.partition
    trained = predictor.training_measure
    yield trained.reached_text, f"{trained.name} in training"
    if fit.holdout is not None:
        yield trained.measure.format(fit.holdout.measure.reached), f"{trained.name} on the holdout"
    yield predictor.baseline_card()
    rules, noun = partition.listed_rules, partition.rule_noun
    yield amount(rules), noun if rules == 1 else f"{noun}s"
    yield amount(predictor.training_rows), "training rows"
