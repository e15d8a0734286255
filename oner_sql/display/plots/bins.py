"""One column's bins: their sizes as bars, and their rates or means as points."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from oner_sql.display import outline
from oner_sql.display.blocks import event, figure, level_among, percent, subject
from oner_sql.display.colours import colours
from oner_sql.display.outline import Twig
from oner_sql.display.plots import canvas
from oner_sql.display.plots.canvas import HIGH, INK, SOFT
from oner_sql.metrics import claims
from oner_sql.metrics.tally import evidence_of
from oner_sql.rules.clauses import Range
from oner_sql.rules.tree import Tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from oner_sql.results.bins import Bins

_BARS = "#cbd5e1"
_TYPE = 9
# With more bins, labels are slanted and the points go without their figures.
_ROOMY = 10


def of_model(tree: Tree, ax: "Axes") -> "Axes":
    twigs = outline.outline(tree).ends
    _sizes(tree, twigs, [twig.short for twig in twigs], ax, by_class=False)
    notes = [outline.answer(tree, twig)[1] for twig in twigs]
    _levels(tree, twigs, tree.target.positive if tree.target.classes else None, notes, ax)
    feature = canvas.short(tree.features[0].name, 32) if tree.features else "no column"
    ax.set_xlabel(feature)
    ax.set_title(
        f"Predicting {canvas.short(subject(tree), 40)} from {feature}\n{canvas.result(tree)}",
        loc="left",
    )
    return ax


def of_column(binned: "Bins", name: str, ax: "Axes") -> "Axes":
    tree, labels = binned.trees[name], binned.labels[name]
    twigs, evidence = outline.outline(tree).ends, evidence_of(tree)
    own = [None if twig.rules[1:] else twig.rules[0] for twig in twigs]
    names = [(i is not None and labels[i]) or t.short for i, t in zip(own, twigs, strict=True)]
    _sizes(tree, twigs, names, ax, by_class=evidence is None and len(tree.target.classes) > 1)
    title = canvas.short(name, 48)
    if evidence is not None:
        notes = ["" if i is None else f"WoE {evidence[0][i]:+.2f}" for i in own]
        _levels(tree, twigs, tree.target.evidence_for, notes, ax)
        chance = ", may be chance" * (len(twigs) > 1 and not claims.is_significant(tree))
        title += f" (IV {figure(evidence[1])}{chance})"
    elif tree.predicts == "mean":
        _levels(tree, twigs, None, [""] * len(twigs), ax)
    ax.set_title(title, loc="left")
    return ax


def _sizes(
    tree: Tree, twigs: Sequence[Twig], names: Sequence[str], ax: "Axes", by_class: bool
) -> None:
    places, rows = np.arange(len(twigs)), [twig.stats.rows for twig in twigs]
    if by_class:
        counts = np.array([tree.counts[twig.rules].sum(axis=0) for twig in twigs])
        bottoms = counts.cumsum(axis=1) - counts
        for i, colour in enumerate(colours(counts.shape[1])):
            ax.bar(places, counts[:, i], bottom=bottoms[:, i], color=colour)
        canvas.class_legend(tree, ax)
    else:
        ax.bar(places, rows, color=_BARS)
    if len(twigs) <= _ROOMY:
        letters = int(canvas.points(ax)[0] / len(twigs) / (_TYPE * canvas.CHARACTER)) - 1
        ax.set_xticks(places, [canvas.wrapped(name, letters, 5) for name in names], size=_TYPE)
    else:
        slanted = [canvas.short(name, 24) for name in names]
        ax.set_xticks(places, slanted, size=_TYPE, rotation=50, ha="right", rotation_mode="anchor")
    ax.set(ylabel="Rows", xlim=(-0.6, len(twigs) - 0.4))
    ax.yaxis.set_major_formatter("{x:,.0f}")
    ax.locator_params(axis="y", integer=True)
    ax.spines[["top", "right"]].set_visible(False)


def _levels(
    tree: Tree, twigs: Sequence[Twig], position: int | None, notes: Sequence[str], ax: "Axes"
) -> None:
    """The rate of the class at `position`, or else the mean, on an axis of its own."""
    from matplotlib.ticker import PercentFormatter

    right, target = ax.twinx(), canvas.short(tree.target.column.name, 24)
    if position is None:
        values, overall = [outline.level_of(tree, twig) for twig in twigs], tree.overall
        title = f"Mean of {target}"
    else:
        values = [outline.class_shares(twig)[position] for twig in twigs]
        overall = float(tree.weights[:, position].sum() / tree.weights.sum())
        title = f"Rate of {canvas.short(event(tree.target, position), 32)}"
        right.yaxis.set_major_formatter(PercentFormatter(1))
    held = [i for i, twig in enumerate(twigs) if twig.stats.weight]
    # Only intervals have an order, for a line to follow.
    ordered = [i for i in held if any(isinstance(each, Range) for each in twigs[i].clauses)]
    right.axhline(overall, color=SOFT, linestyle="--", linewidth=0.9)
    right.plot(ordered, [values[i] for i in ordered], color=HIGH)
    right.plot(held, [values[i] for i in held], "o", color=HIGH)
    spelled = level_among(values) if position is None else percent
    backing = {"boxstyle": "round,pad=0.2", "facecolor": "white", "alpha": 0.8, "linewidth": 0}
    for i in held if len(twigs) <= _ROOMY else ():
        text = f"{spelled(values[i])}\n{notes[i]}".strip()
        right.annotate(
            text,
            (i, values[i]),
            (0, 8),
            textcoords="offset points",
            ha="center",
            color=INK,
            size=8,
            bbox=backing,
        )
    low, high = min(overall, *(values[i] for i in held)), max(overall, *(values[i] for i in held))
    low = low if position is None else 0
    span = high - low or abs(high) or 1
    right.set_ylim(low - 0.1 * span * (position is None), high + 0.22 * span)
    if position is not None:  # the room for the figures may reach past 100%
        right.set_yticks([t for t in right.get_yticks() if 0 <= t <= min(right.get_ylim()[1], 1)])
    right.set_ylabel(f"{title}\n(dashed: overall)", color=HIGH)
    right.spines["top"].set_visible(False)
