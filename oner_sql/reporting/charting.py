"""Works out the charts of a model and of bins, once, for both pictures and the report."""

from collections.abc import Sequence
from itertools import accumulate

from oner_sql.display.charts import (
    BinBar,
    BinsChart,
    Mark,
    MosaicChart,
    PointsBar,
    PointsChart,
    PointsColumn,
    ProfileChart,
    TreeBox,
    TreeChart,
)
from oner_sql.display.formats import clipped, percent, plural, tick
from oner_sql.predictions import Predictor, rule_groups
from oner_sql.reporting import bins_text, card_text
from oner_sql.reporting.outline import OutlineNode, outline
from oner_sql.results.bins import Bins
from oner_sql.results.fit import TreeFit
from oner_sql.results.scorecard import Scorecard
from oner_sql.results.tree import Tree
from oner_sql.rules import paths
from oner_sql.rules.clauses import Clause, Range
from oner_sql.schema.columns import spell

# The leaves that a picture has room for.
_PICTURE_LEAVES = 48
_LINES_IN_A_COLUMN = 16
# With more intervals, the cuts would hide the profile.
_MARKED_INTERVALS = 40


def picture_of(tree: Tree | Scorecard) -> TreeChart | MosaicChart | BinsChart | PointsChart:
    """Return a card's points, or the tree or, for one split, its rules side by side."""
    if isinstance(tree, Scorecard):
        return points_chart(tree)
    if tree.is_branched:
        return tree_chart(tree, _PICTURE_LEAVES)
    return mosaic(tree) or _rules_chart(tree)


def mosaic(tree: Tree) -> MosaicChart | None:
    """Return the mosaic of a tree that is one split, if its kind of prediction has one."""
    return None if tree.is_branched else tree.predictor.mosaic(_caption(tree))


def _caption(tree: Tree | Scorecard) -> str:
    """Return the verdict for a picture's title, as a picture travels without the text."""
    predictor = tree.predictor
    rules = plural(tree.partition.listed_rules, tree.partition.rule_noun)
    size = f"{rules} on {plural(predictor.training_rows, 'row')}"
    caption = f"{size}: {predictor.measure_caption()}"
    return caption if tree.beats_baseline else f"{caption}, which is no finding"


def points_chart(card: Scorecard) -> PointsChart:
    """Return a bar for each line's points. Of a column's many lines, the largest are drawn."""
    predictor, write = card.predictor, card_text.points_format(card)
    columns = []
    for column in card.columns:
        own = column.lines.predictor
        names = [group.name for group in rule_groups.one_each(own.rules, own.partition.features)]
        bars = []
        for name, line in zip(names, card.lines_of(column), strict=True):
            figure = own.figure_format(getattr(line, own.audited_attribute))
            note = f"{percent(line.share)} of rows, {own.noun} {figure}"
            bars.append(PointsBar(name, line.points, write(line.points), note, line.rows))
        largest = sorted(bars, key=lambda bar: -bar.rows)[:_LINES_IN_A_COLUMN]
        title = column.name
        if len(largest) < len(bars):
            title += f" (the largest {len(largest)} of {len(bars):,} lines)"
        columns.append(PointsColumn(title, [bar for bar in bars if bar in largest]))
    subject = clipped(predictor.subject(card.target), 70)
    meaning = "lower" if card.scale.direction < 0 else "raise"
    return PointsChart(
        f"Predicting {subject}\n{_caption(card)}",
        f"Points, which are added to {spell(card.base_points)} and {meaning} the {predictor.noun}",
        columns,
    )


def tree_chart(tree: Tree, most_leaves: int) -> TreeChart:
    """Return the tree, with a bar beside each of at most so many leaves."""
    predictor = tree.predictor
    root = outline(tree, most_leaves)
    return TreeChart(
        title=f"Predicting {clipped(predictor.subject(tree.target), 70)}\n{_caption(tree)}",
        root=_box(predictor, root),
        scale=predictor.bar_scale([leaf.rule_set for leaf in root.leaves]),
    )


def _box(predictor: Predictor, node: OutlineNode) -> TreeBox:
    rules, stats = node.rule_set
    share = stats.rows / predictor.training_rows
    answer, detail = predictor.leaf_answer(node.rule_set)
    return TreeBox(
        condition=node.condition,
        share=share,
        size=f"{plural(stats.rows, 'row')} ({percent(share)})",
        children=[_box(predictor, child) for child in node.children],
        number=f"#{rules[0] + 1}" if len(rules) == 1 else plural(len(rules), "rule"),
        answer=answer,
        detail=detail,
        bar=predictor.leaf_bar(node.rule_set),
    )


def _rules_chart(tree: Tree) -> BinsChart:
    """Return the rules of one split as bins."""
    predictor, features = tree.predictor, tree.partition.features
    leaves = outline(tree, _PICTURE_LEAVES).leaves
    bars = []
    for leaf in leaves:
        _, detail = predictor.leaf_answer(leaf.rule_set)
        bars.append(_bar(leaf, leaf.name, detail))
    feature = clipped(features[0].name, 32) if features else "no column"
    subject = clipped(predictor.subject(tree.target), 40)
    title = f"Predicting {subject} from {feature}\n{_caption(tree)}"
    return BinsChart(
        title, feature, bars, predictor.bins_detail([each.rule_set for each in leaves])
    )


def column_chart(binned: Bins, name: str) -> BinsChart:
    """Return one column's bins, under their labels."""
    tree = binned.trees[name]
    predictor, evidence = tree.predictor, tree.predictor.evidence
    leaves = outline(tree, _PICTURE_LEAVES).leaves
    bars = []
    for leaf in leaves:
        if len(leaf.rule_set.rules) > 1:
            bars.append(_bar(leaf, leaf.name, note=""))
            continue
        (position,) = leaf.rule_set.rules
        note = "" if evidence is None else f"WoE {evidence.weights_of_evidence[position]:+.2f}"
        bars.append(_bar(leaf, binned.labels[name][position] or leaf.name, note))
    title = bins_text.title(clipped(name, 48), tree)
    return BinsChart(title, "", bars, predictor.bins_detail([each.rule_set for each in leaves]))


def _bar(leaf: OutlineNode, name: str, note: str) -> BinBar:
    stats = leaf.rule_set.stats
    return BinBar(name, stats.rows, bool(stats.weight), _has_range(leaf.clauses), note)


def _has_range(clauses: Sequence[Clause]) -> bool:
    return any(isinstance(clause, Range) for clause in clauses)


def profile(fit: TreeFit) -> ProfileChart | None:
    """Return the target along the one feature of a model, if that is ordered."""
    tree, split = fit.tree, fit.tree.partition.first_split
    slices = [each for each in fit.slices if any(each.weights)]
    if len(slices) < 2 or split is None or tree.is_branched:
        return None
    *ends, total = accumulate(sum(each.weights) for each in slices)
    ticks = [
        Mark(tick(each.high), end / total)
        for each, end in zip(slices[:-1], ends, strict=True)
        if each.high is not None
    ]
    intervals = [rule for rule in tree.predictor.rules if _has_range(paths.clauses_of(rule.path))]
    cuts = []
    if len(intervals) <= _MARKED_INTERVALS:
        shares_below = accumulate(rule.weight / total for rule in intervals)
        cuts = [Mark(spell(cut), at) for cut, at in zip(split.cuts, shares_below, strict=False)]
    means = [each.mean for each in slices if each.mean is not None]
    return ProfileChart([each.weights for each in slices], cuts, ticks, means)
