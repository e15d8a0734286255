"""How many rows count as one observation, where the user has named a key.

A store's rows share much of their target, so they say little about a column that they share too,
such as the store's size. About a column that varies among them, each row still has its say.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from oner_sql.counting.node_counts import NodeCounts
from oner_sql.counting.target_rows import TargetRows
from oner_sql.engines import keys
from oner_sql.learning.branches import branches_of
from oner_sql.rules.nodes import BLANK_LEAF, Branch, Split
from oner_sql.schema.columns import Column
from oner_sql.splitting.criteria import Criterion
from oner_sql.splitting.splitters.in_trees import BinarySplitter
from oner_sql.sql import row_keys
from oner_sql.sql.keys import KeyedRows, Quantity, one_if_equal

# Columns are measured too only where it can matter: if the key takes away more than a third of
# the evidence, and leaves fewer observations than the second number.
NOTABLE_EFFECT = 1.5
_AMPLE_OBSERVATIONS = 5_000


@dataclass(frozen=True)
class KeyEffects:
    """Key effects are the rows that count as one: for the target alone, and with each column."""

    of_target: float = 1.0
    # Only for the columns that were measured.
    by_column: Mapping[Column, float] = field(default_factory=dict)

    def of(self, column: Column) -> float:
        return self.by_column.get(column, self.of_target)

    @property
    def largest(self) -> float:
        """The rows that count as one where any column may be chosen."""
        return max(self.by_column.values(), default=self.of_target)


def measure(
    root: NodeCounts, target_rows: TargetRows, key: Column, by_rows: Criterion
) -> KeyEffects:
    """Return a key's effects. `by_rows` is the criterion that takes all rows to be independent."""
    counter, engine = root.counter, root.counter.engine
    rows = KeyedRows(counter.rows.scan, key, counter.rows.weight, counter.rows.count)
    of_the_target = _target(root, target_rows, by_rows.target.positive)
    of_target = max(keys.rows_per_observation(engine, rows, of_the_target))
    if of_target < NOTABLE_EFFECT or counter.size / of_target >= _AMPLE_OBSERVATIONS:
        return KeyEffects(of_target)

    roles = root.profile.roles
    features = roles.features if roles.per is None else [*roles.features, roles.per]
    root.fetch(features)
    splitter = BinarySplitter(by_rows.likelihood, root.options)
    sides = {each: _side(root, splitter, each) for each in features if each in root.by_column}
    measured = {column: side for column, side in sides.items() if side is not None}
    effects = keys.rows_per_observation(engine, rows, list(measured.values()))
    by_column = {each: min(own, of_target) for each, own in zip(measured, effects, strict=True)}
    return KeyEffects(of_target, by_column)


def _target(root: NodeCounts, target_rows: TargetRows, positive: int) -> list[Quantity]:
    """Return a numeric target, or else whether a row is of a class, for each that matters."""
    counter, rows, mean_weight = root.counter, root.counter.rows, target_rows.scale.mean
    totals = counter.totals.total(axis=(0, 1))
    means = (totals.target_totals / totals.weight).tolist()
    if rows.target_deviation is not None:
        low, high, _ = target_rows.target_range
        return [Quantity(rows.target_deviation.expression, means[0], (high - low) * mean_weight)]
    labels, quantities = list(counter.classes.positions), []
    for position in keys.classes_to_measure(totals.weight_by_class, positive):
        label = counter.engine.writer.ordinal_literal(labels[position], counter.classes.kind)
        quantities.append(Quantity(one_if_equal(rows.label, label), means[position], mean_weight))
    return quantities


def _side(root: NodeCounts, splitter: BinarySplitter, column: Column) -> Quantity | None:
    """Return whether a row is on one side of the column's best split in two, if it has one."""
    counts = root.at((column, 0))
    split = splitter.best_split(counts.histogram())
    if split is None:
        return None
    side = int(split.groups.weight.argmax())
    branches = branches_of(split, splitter, counts, passed={})
    tree = Split(column, tuple(Branch(each.tests, BLANK_LEAF) for each in branches))
    is_on_side = [int(each.group == side) for each in branches]
    return Quantity(
        row_keys.node_number(root.counter.engine.writer, tree, is_on_side),
        mean=float(split.groups.weight[side] / split.groups.weight.sum()),
        size=splitter.criterion.scale.mean,
    )
