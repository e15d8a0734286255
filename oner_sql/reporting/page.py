"""The report: one HTML page on a model, with any evaluation and audit."""

import re
from collections.abc import Iterator, Sequence

from oner_sql.display import html
from oner_sql.display.blocks import Block, Table, remarks
from oner_sql.display.formats import amount, joined, label
from oner_sql.reporting import charting, model_text
from oner_sql.results.audit import Audit
from oner_sql.results.fit import Fit
from oner_sql.rules.target import Target

_COLUMNS_SHOWN = 25
_FEATURES_NAMED = 3
# A page scrolls, so it has room for more leaves than a picture has.
_PAGE_LEAVES = 150
_NAME_PART = r'([\w$-]+|"[\w $-]+"|`[\w .$-]+`|\[[\w $-]+\])'
_TABLE_NAME = re.compile(rf"{_NAME_PART}(\.{_NAME_PART})*")


def table_to_show(source: object) -> str:
    """Return a table's plain name, or else a stand-in, as a query may hold a password."""
    return source if isinstance(source, str) and _TABLE_NAME.fullmatch(source) else "your_table"


def report(fit: Fit, sql: Sequence[tuple[str, str]], audit: Audit | None) -> str:
    """Return the page. `sql` holds statements to copy, each with its title."""
    tree, predictor = fit.tree, fit.tree.predictor
    features = [feature.name for feature in tree.partition.features]
    evaluation = fit.holdout if audit is None else audit.evaluation
    tested = predictor.training if evaluation is None else evaluation
    has_gains = predictor.is_numeric and len(tested.groups) > 1
    mosaic = charting.mosaic(tree)
    has_diagram = mosaic is None and bool(features)
    rules = model_text.rules(tree)
    return html.render(
        "report",
        fit=fit,
        predictor=predictor,
        subject=predictor.subject(tree.target),
        features=features,
        feature=joined(features, _FEATURES_NAMED),
        measure=predictor.training_measure,
        headline=list(model_text.headline(fit)),
        cards=list(_cards(fit)),
        warnings=list(model_text.warnings(fit)),
        rules=rules,
        evidence_class=_evidence_class(rules[0], tree.target),
        stages=list(model_text.stages(fit)),
        legend=predictor.legend(),
        mosaic=mosaic,
        diagram=charting.tree_chart(tree, _PAGE_LEAVES) if has_diagram else None,
        profile=charting.profile(fit),
        ranking=fit.ranking[:_COLUMNS_SHOWN],
        estimate=model_text.ESTIMATE,
        remarks=list(remarks({}, fit.left_out, fit.notes)),
        evaluation=evaluation,
        gains=tested if has_gains else None,
        audit=audit,
        sql=sql,
    )


def _evidence_class(rules: Block, target: Target) -> str | None:
    """Return the class that weights of evidence are for, if the table of rules shows them."""
    if not isinstance(rules, Table) or "WoE" not in rules.headers or target.evidence_for is None:
        return None
    return label(target.classes[target.evidence_for])


def _cards(fit: Fit) -> Iterator[tuple[str, str]]:
    """Yield the figures at the top of the page, each with its meaning."""
    predictor = fit.tree.predictor
    trained = predictor.training_measure
    yield trained.reached_text, f"{trained.name} in training"
    if fit.holdout is not None:
        yield trained.measure.format(fit.holdout.measure.reached), f"{trained.name} on the holdout"
    yield predictor.baseline_card()
    yield amount(len(predictor.rules)), "rule" if len(predictor.rules) == 1 else "rules"
    yield amount(predictor.training_rows), "training rows"
