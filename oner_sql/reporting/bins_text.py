"""A binning in words and tables."""

from collections.abc import Sequence

from oner_sql.display.blocks import (
    Block,
    Paragraph,
    Table,
    abridged,
    figure_column,
    remarks,
    table,
    text_column,
)
from oner_sql.display.formats import fixed, label, shortened, whole
from oner_sql.predictions import rule_groups
from oner_sql.predictions.records import Bin
from oner_sql.results.bins import Bins
from oner_sql.results.tree import Tree
from oner_sql.rules import paths

_BINS_SHOWN = 24
_LABEL_WIDTH = 40


def overview(binned: Bins) -> list[Block]:
    """Return what `print(binning)` shows."""
    blocks: list[Block] = [
        _table(name, binned.trees[name], bins) for name, bins in binned.by_column.items()
    ]
    target = next((tree.target for tree in binned.trees.values()), None)
    has_evidence = any(tree.predictor.evidence for tree in binned.trees.values())
    if target is not None and target.evidence_for is not None and has_evidence:
        event = target.event(target.evidence_for)
        blocks.append(Paragraph(f"Rates are of {event}, and a WoE above 0 means more of it."))
    return [*blocks, *remarks(binned.skipped, binned.left_out, binned.notes)]


def title(name: str, tree: Tree) -> str:
    """Return a column's name with its information value, if its bins have one."""
    evidence = tree.predictor.evidence
    if evidence is None:
        return name
    if tree.partition.rule_count > 1 and not tree.is_significant:
        return f"{name} (IV {fixed(evidence.information_value)}, may be chance)"
    return f"{name} (IV {fixed(evidence.information_value)})"


def _table(name: str, tree: Tree, bins: Sequence[Bin]) -> Table:
    predictor = tree.predictor
    groups = rule_groups.one_each(predictor.rules, tree.partition.features)
    columns = [text_column("Bin", (group.name for group in groups))]
    if _has_users_labels(tree, bins):
        labels = (shortened(label(each.label), _LABEL_WIDTH) for each in bins)
        columns.append(text_column("Label", labels))
    columns.append(figure_column("Rows", (whole(each.rows) for each in bins)))
    columns += predictor.bin_columns(bins)
    return abridged(table(title(name, tree), columns), _BINS_SHOWN, "bins")


def _has_users_labels(tree: Tree, bins: Sequence[Bin]) -> bool:
    defaults = (paths.clauses_of(rule.path)[0].label() for rule in tree.predictor.rules)
    return any(each.label not in (None, own) for each, own in zip(bins, defaults, strict=True))
