"""The steps that fitting, validating, ranking and binning share: from a source to its counts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oner_sql.counting.fold_plans import FoldPlan
from oner_sql.counting.node_counts import NodeCounts
from oner_sql.counting.profile import Profile
from oner_sql.counting.roles import ColumnSetup, Roles, why_unsupported
from oner_sql.counting.target_rows import TargetRows, read_rate_or_mean, read_target
from oner_sql.engines.base import Engine
from oner_sql.errors import InputError, invalid_counts, quoted
from oner_sql.learning import applicability, key_effects, level_orders, screening
from oner_sql.learning.key_effects import KeyEffects
from oner_sql.learning.repeats import Repeats
from oner_sql.metrics.sums import Sums
from oner_sql.predictions import PREDICTORS
from oner_sql.predictions.predictor import Predictor
from oner_sql.rules.target import Target
from oner_sql.schema import limits
from oner_sql.schema.columns import Column
from oner_sql.schema.options import Options
from oner_sql.sources.source import Source
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.criteria import Criterion
from oner_sql.splitting.methods import METHODS
from oner_sql.splitting.weights import WeightScale
from oner_sql.sql import profiling, row_keys
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import count_rows

# Classes whose shares agree to this many decimals are equally rare.
_SHARE_DECIMALS = 11


@dataclass(eq=False)
class TrainingSet:
    """A training set is the rows to learn from, and all that has been counted of them so far.

    Its counts grow while it is used, and counting a column may show that it must be set aside.
    """

    source: Source
    options: Options
    setup: ColumnSetup
    # All the rows that pass the user's filter, those that are left out included.
    scan: Scan
    target_rows: TargetRows
    # The columns' counts in the whole table, by fold.
    root: NodeCounts
    # How many rows were left out, by reason.
    left_out: Mapping[str, int]
    # Whether a sample decides which columns are counted in full.
    is_screened: bool

    @property
    def roles(self) -> Roles:
        return self.setup.roles

    @property
    def predictor_type(self) -> type[Predictor]:
        return PREDICTORS[self.options.objective]

    @property
    def totals(self) -> Sums:
        """The sums of each fold. Without folds there is one."""
        return self.root.counter.totals[0]

    @cached_property
    def target(self) -> Target:
        """The target, with its positive class settled."""
        target = self.target_rows.target
        if not self.predictor_type.has_classes:
            return target
        if self.options.positive is not None:
            named = target.position(self.options.positive, "positive")
            return replace(target, positive=named, positive_is_chosen=True)
        affirmative = target.affirmative_class
        if affirmative is not None:
            return replace(target, positive=affirmative, positive_is_chosen=True)
        is_chosen = self.predictor_type.criterion.is_about_positive_class
        return replace(target, positive=self._rarest_class(), positive_is_chosen=is_chosen)

    def _rarest_class(self) -> int:
        """Return the lightest class that has any weight, and the last of them on a tie."""
        weights = self.totals.weight_by_class.sum(axis=0)
        shares = np.where(weights > 0, weights / weights.sum(), np.inf).round(_SHARE_DECIMALS)
        return int(np.flatnonzero(shares == shares.min())[-1])

    @cached_property
    def key_effects(self) -> KeyEffects:
        """How many rows of one key tell as much as an independent row. It takes statements."""
        if self.roles.key is None:
            return KeyEffects()
        by_rows = self._criterion(self.totals, self.target_rows.scale)
        return key_effects.measure(self.root, self.target_rows, self.roles.key, by_rows)

    @property
    def scale(self) -> WeightScale:
        """What counts as one row."""
        scale = self.target_rows.scale.in_keys(self.key_effects.largest)
        return scale if METHODS[self.options.method].optimises else scale.for_published_methods()

    def criterion(self, held_out: int | None = None) -> Criterion:
        """Return the criterion at the root of a tree that is learned without that fold."""
        learned = self.totals
        if held_out is not None:
            _check_has_weight(learned[held_out])
            learned = learned.without(held_out)
        _check_has_weight(learned)
        return self._criterion(learned, self.scale)

    def _criterion(self, folds: Sums, scale: WeightScale) -> Criterion:
        root_sums = folds.total()
        return self.predictor_type.criterion(
            self.target,
            root_sums=root_sums,
            node_sums=root_sums,
            scale=scale,
            class_weight=self._class_weight(),
            target_range=self.target_rows.target_range,
        )

    def _class_weight(self) -> tuple[float, ...] | str | None:
        """Return the option `class_weight`, with any mapping turned into a weight per class."""
        given = self.options.class_weight
        if not isinstance(given, Mapping):
            return given
        weights = [1.0] * len(self.target.classes)
        for label, weight in given.items():
            weights[self.target.position(label, "class_weight")] = float(weight)
        return tuple(weights)

    def usable_features(self) -> list[Column]:
        """Return the features that have not been set aside so far."""
        skipped = self.root.profile.skipped
        return [column for column in self.roles.features if column not in skipped]

    def set_aside(self) -> dict[Column, str]:
        """Return the columns that have been set aside so far, with the reasons."""
        unsupported = {column: why_unsupported(column) for column in self.roles.unsupported}
        return {**unsupported, **self.root.profile.skipped}

    @cached_property
    def repeats(self) -> Repeats:
        """What the columns show of rows that repeat. It is first asked once the search is over."""
        row_weight = self.target_rows.scale.typical if self.roles.key is None else None
        return Repeats(self.root, row_weight)

    def p_value(self, split: Candidate) -> float:
        """Return a split's p-value, allowing for the columns searched and for rows that repeat."""
        columns = 1 if split.column == self.roles.per else len(self.roles.features)
        # The split's own scale already counts the largest of the key's effects.
        by_key = self.key_effects.of(split.column) / self.key_effects.largest
        return split.p_value(columns, by_key * self.repeats.under(split.column))


def _check_has_weight(folds: Sums) -> None:
    if not folds.weight_by_class.any():
        raise InputError(
            "a fold has no weight at all; leave out the rows of weight zero with --where"
        )


class SelectedRows(NamedTuple):
    """The source's rows, before and after the option `missing` has omitted any."""

    all_rows: Scan
    kept: Scan
    # How many there are in all. None if the option omits none, as they are then not counted.
    count_before_omitting: int | None


def prepare(
    source: Source, setup: ColumnSetup, options: Options, plan: FoldPlan | None = None
) -> TrainingSet:
    """Return a training set: read the target, assign any folds, and count the features.

    The target in `setup` may be a `ComputedColumn`.
    """
    rows = select_rows(source, setup.roles, options)
    target_rows = read_target(source.engine, rows.kept, setup, options)
    return count_features(source, setup, options, rows, target_rows, plan)


def prepare_for_rate_or_mean(
    command: str, source: Source, setup: ColumnSetup, options: Options, plan: FoldPlan | None
) -> TrainingSet:
    """Return a training set whose objective is decided by what the target proves to be."""
    rows = select_rows(source, setup.roles, options)
    target_rows = read_rate_or_mean(source.engine, rows.kept, setup, options)
    if target_rows.objective != options.objective:
        options = replace(options, objective=target_rows.objective)
        applicability.check(command, options)  # so far they were checked only for a rate
    return count_features(source, setup, options, rows, target_rows, plan)


def count_features(
    source: Source,
    setup: ColumnSetup,
    options: Options,
    rows: SelectedRows,
    target_rows: TargetRows,
    plan: FoldPlan | None = None,
) -> TrainingSet:
    """Return the training set of rows whose target has been read.

    On a large table the features are left for screening to choose among.
    """
    engine, roles = source.engine, setup.roles
    applicability.check_bins(options, may_cut_target=target_rows.target.cuts is not None)
    left_out = _left_out(target_rows, rows.count_before_omitting)

    counter = target_rows.counter
    source_rows = counter.size + sum(left_out.values())
    profile = Profile(
        engine, counter.rows.scan, roles, setup.treatment, options, counter.size, source_rows
    )
    if profile.pays_per_scan:
        profile.inspect(roles.features if roles.per is None else [roles.per, *roles.features])
    if plan is not None:
        counter = plan.assign(counter, profile, options.seed)

    root = NodeCounts(counter, profile, options)
    if roles.per is not None:
        _count_per(root, roles.per)
    is_screened = screening.applies(root)
    if not is_screened:
        root.fetch(roles.features)
    level_orders.check(options, setup, root)
    if plan is not None:
        plan.check_filled(counter.totals[0], roles)
    return TrainingSet(
        source, options, setup, rows.all_rows, target_rows, root, left_out, is_screened
    )


def select_rows(source: Source, roles: Roles, options: Options) -> SelectedRows:
    """Return the rows that pass the user's filter, and those that the option `missing` keeps."""
    engine = source.engine
    scan = engine.settled(source.scan)
    if roles.count is not None:
        scan = _rows_that_count(engine, scan, roles.count)
    if options.missing != "omit":
        return SelectedRows(scan, scan, None)
    writer = engine.writer
    count = row_keys.factor(writer, roles.count)
    aggregates = [profiling.count_present(writer, column, count) for column in roles.features]
    rows, *present = (
        int(n or 0) for n in engine.aggregates(scan, [count_rows(count), *aggregates])
    )
    filters = [
        profiling.is_present(writer, column)
        for column, with_value in zip(roles.features, present, strict=True)
        if 0 < with_value < rows  # an empty column is set aside, and so costs no rows
    ]
    return SelectedRows(scan, scan.filtered(*filters), rows)


def _rows_that_count(engine: Engine, scan: Scan, column: Column) -> Scan:
    """Return the rows whose count is above zero, after checking that every count is valid."""
    count = row_keys.factor(engine.writer, column)
    assert count is not None
    checks = [profiling.count_invalid_counts(engine.writer, count), count_rows(count)]
    invalid, total = engine.aggregates(scan, checks)
    if invalid or (total or 0) > limits.MAX_COUNTED_ROWS:
        raise invalid_counts(column.name)
    return scan.filtered(profiling.is_not_zero(engine.writer, column))


def _left_out(target_rows: TargetRows, rows_before_omitting: int | None) -> dict[str, int]:
    """Return how many rows are not learned from, for each reason that applies to any."""
    without_target = target_rows.rows_without_target
    by_reason = {"no target": without_target}
    if rows_before_omitting:
        complete = target_rows.counter.size + without_target
        by_reason["a missing value"] = rows_before_omitting - complete
    return {reason: rows for reason, rows in by_reason.items() if rows}


def _count_per(root: NodeCounts, per: Column) -> None:
    root.fetch([per])
    if per not in root.by_column:
        raise InputError(
            f"per takes a column of up to {limits.MAX_PER_LEVELS} levels, and {quoted(per.name)} "
            "has more; group its values in a query, or name another"
        )
