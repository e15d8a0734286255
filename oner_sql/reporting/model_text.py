"""A model in words and tables. It says that columns predict only where that is beyond chance."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from oner_sql.display.blocks import (
    Block,
    Paragraph,
    Table,
    TableColumn,
    abridged,
    figure_column,
    position_column,
    remarks,
    table,
    text_column,
)
from oner_sql.display.formats import (
    LEAST_P_VALUE,
    capitalised,
    fixed,
    joined,
    listed,
    whole,
)
from oner_sql.metrics import claims, significance
from oner_sql.metrics.measures import Measurement
from oner_sql.predictions import rule_groups
from oner_sql.predictions.records import Ranked
from oner_sql.predictions.rule_table import RULES_SHOWN, figure_columns, rules_table
from oner_sql.predictions.words import ColumnSpec
from oner_sql.reporting import card_text, outline
from oner_sql.results.fit import CardFit, Fit, Stage, TreeFit
from oner_sql.results.scorecard import Scorecard
from oner_sql.results.tree import Tree
from oner_sql.rules.nodes import Leaf
from oner_sql.rules.partition import Partition
from oner_sql.schema.columns import spell

ESTIMATE = "~ marks an estimate, from a sample which showed that the column cannot win alone."
_COLUMNS_SHOWN = 5
_OUTLINE_LINES_SHOWN = 120
_INDENT = "  "
_RULES_IN_A_SUMMARY = 60
_LEAKS_EXPLAINED = 3
_LEAKS_NAMED = 10


def overview(fit: Fit) -> list[Block]:
    """Return what `print(model)` shows."""
    blocks = [*headline(fit), *_body(fit), *warnings(fit)]
    best = fit.ranking[:_COLUMNS_SHOWN]
    if len(best) > 1:
        title = "Best columns alone" if fit.model.is_branched else "Best columns"
        if len(fit.ranking) > len(best):
            title += f" (of {len(fit.ranking):,})"
        blocks += _ranking(fit, best, title)
    return [*blocks, *remarks(fit.skipped, fit.left_out, fit.notes)]


def summary(fit: Fit) -> list[Block]:
    """Return what `Model.summary` shows."""
    blocks: list[Block] = list(headline(fit))
    if fit.ranking:
        blocks += _ranking(fit, fit.ranking, "Columns (* chosen)")
    blocks += _body(fit, "Rules", _RULES_IN_A_SUMMARY)
    if isinstance(fit, TreeFit):
        blocks += fit.tree.predictor.statistical_tests(_RULES_IN_A_SUMMARY)
    if fit.model.partition.splits:
        bound = max(fit.model.p_value, LEAST_P_VALUE)
        blocks.append(Paragraph(f"Allowing for the search, the p-value is at most {bound:.3g}."))
    return [*blocks, *warnings(fit), *remarks(fit.skipped, fit.left_out, fit.notes)]


def _body(fit: Fit, title: str = "", most: int = RULES_SHOWN) -> list[Block]:
    """Return the card and its bands, or the rules and what each depth bought."""
    if isinstance(fit, CardFit):
        return [
            *card_text.lines(fit.card),
            *card_text.bands(fit.card),
            *card_text.columns_left_off(fit),
        ]
    assert isinstance(fit, TreeFit)
    return [*rules(fit.tree, title, most), *stages(fit)]


def _has_usable_column(fit: Fit) -> bool:
    return bool(fit.ranking or fit.model.partition.features)


def headline(fit: Fit) -> Iterator[Paragraph]:
    """Yield the finding, then the baseline, then any result on the holdout."""
    predictor = fit.model.predictor
    subject = predictor.subject(predictor.target)
    result = predictor.training_result()
    if not _has_usable_column(fit):
        lead = f"No column is usable, so {subject} gets {predictor.constant_answer}: {result}."
        yield Paragraph(lead, "lead")
        return
    yield Paragraph(f"{_finding(fit.model, subject)} {result}.", "lead")
    yield from map(Paragraph, predictor.baseline_sentences())
    if fit.holdout is not None:
        yield Paragraph(f"On the holdout: {fit.holdout.in_one_line()}.")


def _finding(tree: Tree | Scorecard, subject: str) -> str:
    names = [feature.name for feature in tree.partition.features]
    if tree.beats_baseline:
        verb = "predicts" if len(names) == 1 else "predict"
        return f"{joined(names)} {verb} {subject}:"
    if len(set(tree.predictor.predictions[: tree.partition.rule_count])) == 1:
        return f"No column does better for {subject} than one answer for all rows:"
    return f"No finding for {subject}. The best rules, on {joined(names)}, get"


def is_table(tree: Tree) -> bool:
    """Return whether the rules are shown side by side. Those on several columns are an outline."""
    return len(tree.partition.features) < 2


def rules(tree: Tree, title: str = "", most: int = RULES_SHOWN) -> list[Block]:
    """Return the rules, side by side or as an outline."""
    if is_table(tree):
        return [rules_table(tree.predictor, title, most)]
    blocks: list[Block] = [abridged(_outline_table(tree, title), _OUTLINE_LINES_SHOWN, "lines")]
    if not tree.predictor.answered.all():
        blocks.append(Paragraph("Values that training never met get no answer."))
    return blocks


def _outline_table(tree: Tree, title: str) -> Table:
    """Return a line for each branch, indented under its parent. A rule's line has its figures."""
    predictor = tree.predictor
    groups = rule_groups.one_each(predictor.rules, tree.partition.features)
    conditions = []
    # For each line, the position of its rule, or None if it leads to a further split.
    positions: list[int | None] = []
    for depth, branch in outline.every_branch(tree):
        conditions.append(_INDENT * depth + branch.condition)
        positions.append(branch.rule_set.rules[0] if isinstance(branch.node, Leaf) else None)

    def by_line(by_rule: TableColumn) -> TableColumn:
        return by_rule._replace(cells=["" if at is None else by_rule.cells[at] for at in positions])

    columns = [
        by_line(position_column("#", len(groups))),
        text_column("If", conditions),
        *map(by_line, figure_columns(predictor, groups)),
    ]
    return table(title, columns)


def stages(fit: TreeFit) -> Iterator[Block]:
    """Yield what each further level of depth bought."""
    p_values = claims.p_values_by_depth(fit.tree.root)
    if fit.tree.per:  # whose split was not learned
        del p_values[:1]
    shown = fit.stages[: max(len(p_values), 1)]
    if not shown:
        return
    measure, _, baseline = fit.tree.predictor.training_measure
    reached = [stage.training for stage in shown]
    gains = [now - before for before, now in pairwise([baseline, *reached])]
    signed_gains = (f"+{measure.format(g)}" if g >= 0 else measure.format(g) for g in gains)
    columns = [
        figure_column("Depth", (str(stage.depth) for stage in shown)),
        figure_column("Rules", (whole(stage.rules) for stage in shown)),
        figure_column(capitalised(measure.name), map(measure.format, reached)),
        figure_column("Gain", signed_gains),
    ]
    if fit.holdout is not None:
        columns.append(figure_column("Holdout", (measure.format(s.holdout) for s in shown)))
    flags = ["may be chance" if p * len(p_values) > significance.LEVEL else "" for p in p_values]
    if any(flags):
        columns.append(text_column("", flags[: len(shown)]))
    yield table("What each level of depth bought", columns)
    if len(shown) < len(fit.stages):
        yield Paragraph(f"No split below depth {len(shown)} paid for its rules.")
    if fit.holdout is not None:
        yield from _fall_on_the_holdout(shown, fit.holdout.measure)


def _fall_on_the_holdout(shown: Sequence[Stage], held_out: Measurement) -> Iterator[Paragraph]:
    """Yield a warning if a shallower tree did visibly better on the holdout than the deepest."""
    best, last = max(shown, key=lambda stage: stage.holdout or 0), shown[-1]
    measure = held_out.measure
    before, after = measure.format(best.holdout), measure.format(last.holdout)
    if before != after:
        advice = f" Try --depth {best.depth}." if (best.holdout or 0) > held_out.baseline else ""
        yield Paragraph(
            f"On the holdout, {measure.name} falls from {before} at depth {best.depth} to {after} "
            f"at depth {last.depth}, so the deeper rules may fit noise.{advice}",
            "warning",
        )


def warnings(fit: Fit) -> Iterator[Block]:
    """Yield what a reader must know before trusting the rules."""
    tree = fit.model
    if _has_usable_column(fit) and not tree.beats_baseline:
        yield Paragraph(f"Nothing beats the baseline{_why_no_finding(tree)}.", "warning")
    balanced = fit.balanced.predictor if isinstance(fit, TreeFit) and fit.balanced else None
    yield from tree.predictor.advice(balanced, has_columns=bool(fit.ranking))
    yield from _time_warning(tree.partition)
    yield from _leak_warnings(fit)


def _why_no_finding(tree: Tree | Scorecard) -> str:
    these_rules_add = "these rules add" if tree.is_branched else "this rule adds"
    if tree.predictor.adds_nothing:
        return f": {these_rules_add} nothing to it"
    if not tree.is_significant:
        return " beyond chance: with this many rows, columns and cuts, noise alone can do as well"
    if not tree.predictor.is_useful:
        return f" by a useful margin: {these_rules_add} next to nothing to it"
    return " on the holdout, which does not bear out what training found"


def _time_warning(partition: Partition) -> Iterator[Paragraph]:
    """Yield a warning for the first feature that is a time and was cut, if there is one."""
    cut_times = [split for split in partition.splits if split.feature.kind.temporal and split.cuts]
    if not cut_times:
        return
    feature = cut_times[0].feature
    last = max(split.cuts[-1] for split in cut_times if split.feature == feature)
    yield Paragraph(
        f"{feature.name} is a time, and every row after {spell(last)} falls in its last interval, "
        "so it cannot tell later rows apart. If it is when rows arrive, test on the latest ones "
        "with --holdout-where, and use --date-parts or --exclude it.",
        "warning",
    )


def _leak_warnings(fit: Fit) -> Iterator[Paragraph]:
    leaks = list(fit.all_leaks.items())
    for name, why in leaks[:_LEAKS_EXPLAINED]:
        if name in fit.leaks:
            way_out = "It was set aside."
        else:
            way_out = "If it is not known in time to predict, leave it out with --exclude."
        yield Paragraph(f"Possible leak in {name}: {why}. {way_out}", "warning")
    others = [name for name, _ in leaks[_LEAKS_EXPLAINED:]]
    if others:
        yield Paragraph(f"Possible leaks too: {listed(others, _LEAKS_NAMED)}.", "warning")


def _ranking(fit: Fit, entries: Sequence[Ranked], title: str) -> Iterator[Block]:
    """Yield a table of how some columns did alone, and what is needed to read it."""
    predictor = fit.model.predictor
    chosen = {feature.name for feature in fit.model.partition.features}
    figures = [ColumnSpec("Rules", "rules", whole), *predictor.fit_ranking_columns(entries)]
    if entries[0].information_value is not None:
        figures.append(ColumnSpec("IV", "information_value", lambda value: fixed(value, 2)))
    columns = [
        figure_column("", ("*" if entry.feature in chosen else "" for entry in entries)),
        text_column("Column", (entry.feature for entry in entries)),
        *(_with_estimates_marked(figure, entries) for figure in figures),
    ]
    if any(entry.leak for entry in entries):
        columns.append(text_column("", ("possible leak" if e.leak else "" for e in entries)))
    yield table(title, columns)
    yield from map(Paragraph, predictor.ranking_remarks(entries))
    if any(entry.estimated for entry in entries):
        yield Paragraph(ESTIMATE)


def _with_estimates_marked(figure: ColumnSpec, entries: Sequence[Ranked]) -> TableColumn:
    cells = zip(entries, figure.column(entries).cells, strict=True)
    return figure_column(figure.header, (f"~{c}" if entry.estimated else c for entry, c in cells))
