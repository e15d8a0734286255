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
        return self.by_column.get(column, self.largest)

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
    (of_target,) = keys.rows_per_observation(engine, rows, [_target(root, target_rows)])
    if of_target < NOTABLE_EFFECT or counter.size / of_target >= _AMPLE_OBSERVATIONS:
        return KeyEffects(of_target)

    features = root.profile.roles.features
    root.fetch(features)
    splitter = BinarySplitter(by_rows.likelihood, root.options)
    sides = {each: _side(root, splitter, each) for each in features if each in root.by_column}
    measured = {column: side for column, side in sides.items() if side is not None}
    effects = keys.rows_per_observation(engine, rows, list(measured.values()))
    by_column = {each: min(own, of_target) for each, own in zip(measured, effects, strict=True)}
    return KeyEffects(of_target, by_column)


def _target(root: NodeCounts, target_rows: TargetRows) -> Quantity:
    """Return a numeric target, or else whether a row is of the heaviest class."""
    counter, rows = root.counter, root.counter.rows
    totals = counter.totals.total(axis=(0, 1))
    position = int(totals.weight_by_class.argmax())
    mean = float(totals.target_totals[position] / totals.weight)
    if rows.target_deviation is not None:
        low, high, _ = target_rows.target_range
        return Quantity(
            rows.target_deviation.expression, mean, (high - low) * target_rows.scale.mean
        )
    label = list(counter.classes.positions)[position]
    literal = counter.engine.writer.ordinal_literal(label, counter.classes.kind)
    return Quantity(one_if_equal(rows.label, literal), mean, target_rows.scale.mean)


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
