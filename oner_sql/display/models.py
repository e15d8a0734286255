"""A model in words and tables. It says that columns predict only where that is beyond chance."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from oner_sql.display import outline, rules
from oner_sql.display.blocks import (
    Block,
    Paragraph,
    amount,
    event,
    figure,
    joined,
    label,
    level,
    listed,
    measured,
    p_value,
    percent,
    remarks,
    subject,
    table,
)
from oner_sql.metrics import claims, drift, significance, stats
from oner_sql.rules import nodes
from oner_sql.rules.tree import Tree
from oner_sql.schema.columns import spell

if TYPE_CHECKING:
    from oner_sql.results.evaluation import Evaluation
    from oner_sql.results.fit import Fit
    from oner_sql.results.ranking import Ranked

ESTIMATE = "~ marks an estimate, from a sample which showed that the column cannot win alone."
_RUNNERS_UP = 4
_SUMMARY_ROWS = 60
_LEAKS_EXPLAINED = 3
# Below this ratio of the commonest class to the rarest, accuracy is a fair measure.
_IMBALANCE = 1.5


def overview(fit: "Fit") -> list[Block]:
    """What `print(model)` shows."""
    best = fit.ranking[: 1 + _RUNNERS_UP]
    alone = " alone" * outline.is_branched(fit.tree)
    title = f"Best columns{alone}" + f" (of {len(fit.ranking):,})" * (len(fit.ranking) > len(best))
    return [
        *headline(fit),
        *rules.shown(fit.tree),
        *stages(fit),
        *warnings(fit),
        *(ranking_table(fit, best, title) if len(best) > 1 else []),
        *remarks(fit.skipped, fit.left_out, fit.notes),
    ]


def summary(fit: "Fit") -> list[Block]:
    return [
        *headline(fit),
        *(ranking_table(fit, fit.ranking, "Columns (* chosen)") if fit.ranking else []),
        *rules.shown(fit.tree, "Rules", _SUMMARY_ROWS),
        *stages(fit),
        *_tests(fit.tree),
        *warnings(fit),
        *remarks(fit.skipped, fit.left_out, fit.notes),
    ]


def _tests(tree: Tree) -> Iterator[Block]:
    if tree.target.classes:
        test = stats.chi_squared(tree.weights)
        name = "Pearson's chi-squared test" + " with Yates's correction" * (test.df == 1)
        yield rules.contingency_table(tree, _SUMMARY_ROWS)
        yield Paragraph(
            f"{name}: X-squared = {test.statistic:.5g}, df = {test.df}, p-value "
            f"{p_value(test.p_value)}"
        )
        yield Paragraph("That p-value does not allow for the search over columns, cuts and levels.")
    if by_depth := claims.p_values_by_depth(tree):
        bound = min(min(by_depth) * len(by_depth), 1)
        yield Paragraph(
            f"Allowing for the search, the p-value is at most {max(bound, 1e-300):.3g}."
        )


def headline(fit: "Fit") -> Iterator[Paragraph]:
    tree, result = fit.tree, fit.training
    target, names = subject(tree), joined([feature.name for feature in tree.features])
    outcome = _outcome(tree, result)
    if not fit.ranking and not tree.features:
        answer = "its majority class" if tree.predicts == "class" else "one answer"
        yield Paragraph(f"No column is usable, so {target} gets {answer}: {outcome}.", "lead")
        return
    if claims.beats_baseline(tree):
        finding = f"{names} {'predict' if tree.features[1:] else 'predicts'} {target}:"
    elif len({rule.prediction for rule in tree.rules}) == 1:
        finding = f"No column does better for {target} than one answer for all rows:"
    else:
        finding = f"No finding for {target}. The best rules, on {names}, get"
    yield Paragraph(f"{finding} {outcome}.", "lead")
    yield from _baseline(tree, result)
    if fit.holdout is not None:
        yield Paragraph(f"On the holdout: {_held(fit.holdout)}.")


def _outcome(tree: Tree, result: "Evaluation") -> str:
    name, reached, baseline = drift.training_measure(tree)
    size = f"{len(tree.rules):,} {'rules' if tree.rules[1:] else 'rule'} on {result.total:,} rows"
    if tree.predicts == "mean":
        return (
            f"R² {figure(reached)} and a typical error (RMSE) of {level(result.rmse)}, with {size}"
        )
    if tree.predicts == "rate":
        return f"AUC {figure(reached)}, with {size}"
    right = f"{result.correct:,} of {result.total:,} rows right"
    if tree.class_weights:
        right = f"{name} {percent(reached)}, against {percent(baseline)} with no rule; {right}"
    if tree.weight is None:
        return f"{right} ({percent(result.accuracy)})"
    weights = f"{amount(result.correct_weight)} of {amount(result.total_weight)}"
    return f"{right}, and {percent(result.accuracy)} of the weight in {tree.weight} ({weights})"


def _baseline(tree: Tree, result: "Evaluation") -> Iterator[Paragraph]:
    by_weight = "" if tree.weight is None else f", weighted by {tree.weight},"
    if tree.predicts == "mean":
        yield Paragraph(f"The overall mean{by_weight} is {level(tree.overall)}.")
    elif tree.predicts == "rate":
        top = f"; in the top tenth of the rows it is {figure(result.lift(0.1), 2)} times that" * (
            len(tree.rules) > 1
        )
        yield Paragraph(f"The overall rate{by_weight} is {percent(tree.overall)}{top}.")
    else:
        commonest = int(tree.weights.sum(axis=0).argmax())
        rows = f"{tree.counts[:, commonest].sum():,} of {result.total:,}"
        gets = percent(result.baseline) if tree.weight else f"{rows} ({percent(result.baseline)})"
        yield Paragraph(
            f"The baseline, always {label(tree.target.classes[commonest])}, gets {gets}."
        )
        if tree.weight and not tree.class_weights:
            chance = percent(1 / len(tree.target.classes))
            yield Paragraph(
                f"Balanced accuracy is {percent(result.balanced_accuracy)}, against "
                f"the baseline's {chance}."
            )


def _held(held: "Evaluation") -> str:
    if held.predicts == "mean":
        return (
            f"R² {figure(held.r2)}, RMSE {level(held.rmse)} and MAE "
            f"{level(held.mae)}, on {held.total:,} rows"
        )
    if held.predicts == "rate":
        return (
            f"AUC {figure(held.auc)} and a lift of {figure(held.lift(0.1), 2)} in the top "
            f"tenth, on {held.total:,} rows"
        )
    return (
        f"{held.correct:,} of {held.total:,} rows right ({percent(held.accuracy)}), "
        f"baseline {percent(held.baseline)}, balanced accuracy {percent(held.balanced_accuracy)}"
    )


def stages(fit: "Fit") -> Iterator[Block]:
    """What each further level of depth bought."""
    tree = fit.tree
    by_depth = claims.p_values_by_depth(tree)[tree.per :]
    shown = fit.stages[: max(len(by_depth), 1)]
    if not shown:
        return
    name, _, baseline = drift.training_measure(tree)
    gains = [
        now - then
        for then, now in zip(
            [baseline, *(s.training for s in shown)], (s.training for s in shown), strict=False
        )
    ]
    is_chance = [p * len(by_depth) > significance.LEVEL for p in by_depth] or [False]
    columns = [
        ("Depth", "r", [str(each.depth) for each in shown]),
        ("Rules", "r", [f"{each.rules:,}" for each in shown]),
        (name[0].upper() + name[1:], "r", [measured(name, each.training) for each in shown]),
        ("Gain", "r", [f"{'+' * (gain >= 0)}{measured(name, gain)}" for gain in gains]),
        ("Holdout", "r", [measured(name, each.holdout) for each in shown]) if fit.holdout else None,
        ("", "l", ["may be chance" * each for each in is_chance[: len(shown)]])
        if any(is_chance)
        else None,
    ]
    yield table("What each level of depth bought", columns)
    if len(shown) < len(fit.stages):
        yield Paragraph(f"No split below depth {len(shown)} paid for its rules.")


def warnings(fit: "Fit") -> Iterator[Block]:
    yield from _verdict(fit)
    yield from _better_objective(fit)
    for split, _ in nodes.splits(fit.tree.root):
        if split.feature.kind.temporal and split.cuts:
            name = split.feature.name
            last = max(
                s.cuts[-1]
                for s, _ in nodes.splits(fit.tree.root)
                if s.feature == split.feature and s.cuts
            )
            yield Paragraph(
                f"{name} is a time, and every row after {spell(last)} falls in "
                "its last interval, so "
                "it cannot tell later rows apart. If it is when rows arrive, test on the latest "
                "ones with --holdout-where, and use --date-parts or --exclude it.",
                "warning",
            )
            break
    leaks = list(fit.all_leaks.items())
    for name, why in leaks[:_LEAKS_EXPLAINED]:
        way_out = (
            "It was set aside."
            if name in fit.leaks
            else "If it is not known in time to predict, leave it out with --exclude."
        )
        yield Paragraph(f"Possible leak in {name}: {why}. {way_out}", "warning")
    if others := [name for name, _ in leaks[_LEAKS_EXPLAINED:]]:
        yield Paragraph(f"Possible leaks too: {listed(others, 10)}.", "warning")


def _verdict(fit: "Fit") -> Iterator[Paragraph]:
    tree, result = fit.tree, fit.training
    if claims.beats_baseline(tree) or not (fit.ranking or tree.features):
        return
    if len(tree.rules) == 1 or (
        tree.predicts == "class" and not tree.class_weights and result.accuracy <= result.baseline
    ):
        why = ": this rule adds nothing to it"
    elif not claims.is_significant(tree):
        why = " beyond chance: with this many rows, columns and cuts, noise alone can do as well"
    else:
        why = " by a useful margin: this rule adds next to nothing to it"
    yield Paragraph(f"Nothing beats the baseline{why}.", "warning")


def _better_objective(fit: "Fit") -> Iterator[Block]:
    tree = fit.tree
    if tree.predicts != "class":
        return
    if (balanced := fit.balanced) is not None:
        accuracy = (
            sum((rule.accuracy or 0) * rule.weight for rule in balanced.rules)
            / balanced.stats.weight
        )
        yield Paragraph(
            f'The classes are uneven. With --class-weight balanced (class_weight="balanced"), '
            f"{balanced.features[0].name} tells them apart: balanced accuracy "
            f"{percent(drift.training_measure(balanced).reached)} against "
            f"{percent(fit.training.balanced_accuracy)}, accuracy {percent(accuracy)}."
        )
        yield rules.rules_table(balanced)
    totals = tree.weights.sum(axis=0)
    is_uneven = totals.max() >= _IMBALANCE * totals[totals > 0].min()
    if is_uneven and fit.ranking and not claims.is_useful(tree):
        positive = event(tree.target, tree.target.positive)
        yield Paragraph(
            f"Accuracy sees little where classes are uneven. For the rate of {positive} "
            'under each rule, use --objective rate (objective="rate").'
        )
    if tree.target.cuts is not None and tree.target.column.kind.numeric:
        yield Paragraph(
            f"{tree.target.column.name} was cut into {len(totals)} classes. To predict the number "
            'itself, use --objective mean (objective="mean").'
        )


def ranking_table(fit: "Fit", entries: Sequence["Ranked"], title: str) -> Iterator[Block]:
    tree, chosen = fit.tree, {feature.name for feature in fit.tree.features}

    def column(header: str, name: str, spelled: Callable[[Any], str]) -> tuple[str, str, list[str]]:
        return header, "r", [f"{'~' * e.estimated}{spelled(getattr(e, name))}" for e in entries]

    figures: list[tuple[str, str, list[str]] | None] = [column("R²", "r2", figure)]
    if tree.predicts == "rate":
        figures = [column("AUC", "auc", figure)]
    elif tree.predicts == "class":
        differs = any(abs(e.score - (e.accuracy or 0)) > 1e-9 for e in entries)
        figures = [
            column("Right", "correct", lambda n: f"{n or 0:,}"),
            column("Accuracy", "accuracy", percent),
            column("Balanced", "balanced_accuracy", percent)
            if tree.class_weights or tree.weight
            else None,
            column("Score", "score", percent) if differs else None,
        ]
    strengths = [entry.strength for entry in entries]
    is_reordered = tree.predicts != "class" and strengths != sorted(strengths, reverse=True)
    has_value = entries[0].information_value is not None
    yield table(
        title,
        [
            ("", "r", ["*" * (entry.feature in chosen) for entry in entries]),
            ("Column", "l", [entry.feature for entry in entries]),
            column("Rules", "rules", lambda n: f"{n:,}"),
            *figures,
            column("IV", "information_value", lambda value: figure(value, 2))
            if has_value
            else None,
            ("", "l", ["possible leak" * bool(e.leak) for e in entries])
            if any(e.leak for e in entries)
            else None,
        ],
    )
    if is_reordered:
        yield Paragraph("They are in the order of their fit, less a charge for each extra rule.")
    if any(entry.estimated for entry in entries):
        yield Paragraph(ESTIMATE)
