"""The steps that fitting, validating, ranking and binning share: from a source to its counts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from oner_sql.counting import fold_plans, targets
from oner_sql.counting.fold_plans import FoldPlan
from oner_sql.counting.node_counts import NodeCounts
from oner_sql.counting.profile import Profile
from oner_sql.counting.roles import ColumnSetup, Roles, why_unsupported
from oner_sql.counting.targets import TargetRows
from oner_sql.engines.base import Engine
from oner_sql.errors import InputError, quoted
from oner_sql.learning import applicability, screening
from oner_sql.metrics import significance
from oner_sql.metrics.tally import WEIGHT
from oner_sql.rules.target import Target
from oner_sql.schema import limits
from oner_sql.schema.columns import Column
from oner_sql.schema.options import Options
from oner_sql.schema.ordinals import Array
from oner_sql.sources.source import Source
from oner_sql.splitting.criteria import OBJECTIVES, Criterion
from oner_sql.sql import profiling
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import count_rows


@dataclass(frozen=True)
class TrainingSet:
    source: Source
    options: Options
    setup: ColumnSetup
    # All rows that pass the user's filter.
    scan: Scan
    labelled: TargetRows
    # The counts of the rows to learn from, by fold.
    root: NodeCounts
    left_out: Mapping[str, int]
    screens: bool

    @property
    def roles(self) -> Roles:
        return self.setup.roles

    @property
    def totals(self) -> Array:
        """By (fold, measure, class)."""
        return self.root.counter.totals[0].array

    @cached_property
    def target(self) -> Target:
        target, named = self.labelled.target, self.options.positive
        if not target.classes:
            return target
        if named is not None:
            return replace(
                target, positive=target.position(named, "positive"), positive_is_chosen=True
            )
        weights = self.totals[:, WEIGHT].sum(axis=0)
        weights = np.where(weights > 0, weights / weights.sum(), 2).round(11)
        rarest = int(np.flatnonzero(weights == weights.min())[-1])
        is_rate = OBJECTIVES[self.options.objective].predicts == "rate"
        return replace(target, positive=rarest, positive_is_chosen=is_rate)

    @property
    def columns(self) -> list[Column]:
        """The features that are not known to be set aside."""
        return [c for c in self.roles.features if c not in self.root.profile.skipped]

    @property
    def set_aside(self) -> dict[Column, str]:
        unsupported = {column: why_unsupported(column) for column in self.roles.unsupported}
        return {**unsupported, **self.root.profile.skipped}

    def objective(self, held_out: int | None = None) -> Criterion:
        totals, found = self.totals, self.labelled
        kept = totals if held_out is None else np.delete(totals, held_out, axis=0)
        if not kept[:, WEIGHT].any() or (
            held_out is not None and not totals[held_out, WEIGHT].any()
        ):
            raise InputError(
                "a fold has no weight at all; leave out the rows of weight zero with --where"
            )
        root, kind = kept.sum(axis=0), OBJECTIVES[self.options.objective]
        return kind(
            self.target, root, root, found.scale, self._class_weight, found.centre, found.ends
        )

    @property
    def _class_weight(self) -> tuple[float, ...] | str | None:
        given = self.options.class_weight
        if not isinstance(given, Mapping):
            return given
        weights = [1.0] * len(self.target.classes)
        for label, weight in given.items():
            weights[self.target.position(label, "class_weight")] = float(weight)
        return tuple(weights)

    @cached_property
    def repeats(self) -> float:
        """About how many copies of each row there are, where a numeric column shows it."""
        columns = (counts[0] for counts in self.root.by_column.values() if counts[0].ordered)
        exact = [each for each in columns if not each.pooled.any()]
        if self.screens or self.root.counter.size > limits.MAX_EXACT_VALUES:
            return 1.0
        return significance.copies([each.histogram().cells.array for each in exact])


def prepare(
    source: Source,
    setup: ColumnSetup,
    options: Options,
    plan: FoldPlan | None = None,
    may_be_mean: bool = False,
) -> TrainingSet:
    engine = source.engine
    everything = engine.settled(source.scan)
    scan, source_rows = _complete_rows(engine, everything, setup, options)
    found = targets.read_target(engine, scan, setup, options, "mean" if may_be_mean else None)
    if found.centre is not None and may_be_mean:
        options = replace(options, objective="mean")
        applicability.check("rank", options)
    applicability.check_bins(options, may_cut_target=found.target.cuts is not None)
    counter = found.counter
    incomplete = source_rows and source_rows - counter.size - found.rows_without_target
    left_out = {"no target": found.rows_without_target, "a missing value": incomplete}
    profile = Profile(
        engine,
        counter.rows.scan,
        setup.roles,
        setup.treatment,
        options,
        counter.size,
        counter.size + sum(left_out.values()),
    )
    if profile.pays_per_scan:
        profile.look([*filter(None, [setup.roles.per]), *setup.roles.features])
    if plan is not None:
        counter = fold_plans.assign_folds(counter, profile, plan, options.seed)
    root = NodeCounts(counter, profile, options)
    if setup.roles.per is not None:
        _fetch_per(root, setup.roles.per)
    screens = screening.applies(root, setup.roles.features)
    if not screens:
        root.fetch(setup.roles.features)
    if plan is not None:
        plan.check_filled(counter.totals[0])
    left_out = {reason: rows for reason, rows in left_out.items() if rows}
    return TrainingSet(source, options, setup, everything, found, root, left_out, screens)


def _fetch_per(root: NodeCounts, per: Column) -> None:
    root.fetch([per])
    if per not in root.by_column:
        raise InputError(
            f"per takes a column of up to {limits.MAX_PER_LEVELS} levels, and {quoted(per.name)} "
            "has more; group its values in a query, or name another"
        )


def _complete_rows(
    engine: Engine, scan: Scan, setup: ColumnSetup, options: Options
) -> tuple[Scan, int]:
    """Under missing="omit": the rows that lack no feature, and how many rows there were."""
    if options.missing != "omit":
        return scan, 0
    present = [profiling.count_present(engine.writer, column) for column in setup.roles.features]
    rows, *counts = map(int, engine.aggregates(scan, [count_rows(), *present]))
    # An empty column is set aside, and so costs no rows.
    gappy = [column for column, n in zip(setup.roles.features, counts, strict=True) if 0 < n < rows]
    return scan.filtered(*(profiling.is_present(engine.writer, column) for column in gappy)), rows
