"""Rankings and bins in words and tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from oner_sql.display import groups
from oner_sql.display.blocks import (
    Block,
    Paragraph,
    Table,
    abridged,
    event,
    figure,
    label,
    level_among,
    listed,
    percent,
    plural,
    remarks,
    shortened,
    table,
)
from oner_sql.metrics import claims
from oner_sql.metrics.tally import evidence_of
from oner_sql.rules.tree import Tree

if TYPE_CHECKING:
    from oner_sql.results.bins import Bin, Bins
    from oner_sql.results.ranking import Ranking

_COLUMNS_SHOWN = 90
_BINS_SHOWN = 24
_CLASSES_SHOWN = 12


def ranking(result: "Ranking") -> list[Block]:
    target, entries = result.target, list(result)
    about = target.column.name
    if target.classes:
        about = f"the rate of {event(target, target.positive)}"
    notes = [
        "possible leak"
        if e.leak
        else "set aside"
        if e.skipped
        else "may be chance" * (e.rules > 1 and not e.beyond_chance)
        for e in entries
    ]
    columns = [
        ("#", "r", [str(position + 1) for position in range(len(entries))]),
        ("Column", "l", [entry.feature for entry in entries]),
        ("AUC", "r", [figure(entry.auc) for entry in entries]) if target.classes else None,
        ("IV", "r", [figure(entry.information_value) for entry in entries])
        if target.classes
        else None,
        ("R²", "r", [figure(entry.r2) for entry in entries]) if not target.classes else None,
        ("Bins", "r", [f"{entry.rules:,}" for entry in entries]),
        ("", "l", notes) if any(notes) else None,
    ]
    leaks = [entry for entry in entries if entry.leak]
    return [
        Paragraph(
            f"{plural(len(entries), 'column')}, by how well each one's own bins sort {about}.",
            "lead",
        ),
        abridged(table("", columns), _COLUMNS_SHOWN, "columns"),
        *(Paragraph(f"Possible leak in {e.feature}: {e.leak}.", "warning") for e in leaks[:10]),
        *(
            [
                Paragraph(
                    f"Possible leaks too: {listed([e.feature for e in leaks[10:]], 20)}.", "warning"
                )
            ]
            if leaks[10:]
            else []
        ),
        *remarks(result.skipped, result.left_out, result.notes),
    ]


def binning(result: "Bins") -> list[Block]:
    blocks: list[Block] = [
        _bins(name, result.trees[name], bins) for name, bins in result.by_column.items()
    ]
    target = next((tree.target for tree in result.trees.values()), None)
    if target is not None and target.evidence_for is not None:
        about = event(target, target.evidence_for)
        blocks.append(
            Paragraph(
                f"Rates are of {about}. A weight of evidence (WoE) above 0 means "
                "more of it than overall."
            )
        )
    return [*blocks, *remarks(result.skipped, result.left_out, result.notes)]


def _bins(name: str, tree: Tree, bins: Sequence["Bin"]) -> Table:
    evidence, classes = evidence_of(tree), list(bins[0].counts)[:_CLASSES_SHOWN]
    title, is_doubtful = name, len(bins) > 1 and not claims.is_significant(tree)
    if evidence is not None:
        title += f" (IV {figure(evidence[1])}{', may be chance' * is_doubtful})"
    clauses = [next(iter(rule.path.values()))[0] for rule in tree.rules]
    is_named = any(b.label not in (None, c.label()) for b, c in zip(bins, clauses, strict=True))
    columns = [
        ("Bin", "l", [group.short for group in groups.each_rule(tree)]),
        ("Label", "l", [shortened(label(each.label), 40) for each in bins]) if is_named else None,
        ("Rows", "r", [f"{each.rows:,}" for each in bins]),
        *((label(c), "r", [f"{each.counts[c]:,}" for each in bins]) for c in classes),
        ("Rate", "r", [percent(each.rate) for each in bins]) if evidence else None,
        ("WoE", "r", [f"{each.weight_of_evidence:+.3f}" for each in bins]) if evidence else None,
        ("Mean", "r", [*map(level_among(tree.levels), (b.mean for b in bins))])
        if tree.predicts == "mean"
        else None,
    ]
    return abridged(table(title, columns), _BINS_SHOWN, "bins")
