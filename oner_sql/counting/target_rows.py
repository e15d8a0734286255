"""Reads the target's classes or its range, before any feature is counted."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from msgspec import structs

from oner_sql.counting import identifiers, labels
from oner_sql.counting.counter import RowCounter
from oner_sql.counting.labels import Labels
from oner_sql.counting.node_counts import NodeCounts
from oner_sql.counting.parsing import Axis
from oner_sql.counting.profile import Profile
from oner_sql.counting.roles import ColumnSetup
from oner_sql.engines.base import Engine
from oner_sql.errors import InputError, SourceChangedError, quoted, vast_target
from oner_sql.metrics.sums import ClassSums
from oner_sql.predictions import PREDICTORS
from oner_sql.predictions.predictor import Predictor
from oner_sql.rules.target import Target
from oner_sql.rules.tests import intervals
from oner_sql.schema import limits
from oner_sql.schema.columns import Column, Kind, Ordinal
from oner_sql.schema.options import Options
from oner_sql.splitting.criteria import Accuracy
from oner_sql.splitting.criteria.criterion import TargetRange
from oner_sql.splitting.histogram import Histogram
from oner_sql.splitting.methods import METHODS, points
from oner_sql.splitting.splitters.standalone import PublishedSplitter
from oner_sql.splitting.weights import WeightScale
from oner_sql.sql import profiling, row_keys
from oner_sql.sql.counting import Deviation, Rows
from oner_sql.sql.relations import Scan
from oner_sql.sql.targets import predicted_column
from oner_sql.sql.writer import Expression

# Stands in for the target where columns are binned by their values alone.
NO_TARGET = Target(Column("", Kind.INTEGER), (0,))
# Room for each whole number that is small enough to be a class, of either sign.
_MOST_FIRST_GROUPS = 3 * limits.MAX_NUMERIC_CLASSES
# Beyond this, sums of squares could overflow.
_LARGEST_NUMBER = 1e100
# The objective for a number with more than two values, where the user has named none.
_MEAN = "mean"


@dataclass
class TargetRows:
    """The rows that have a target, with the target's classes or range and the scale of weights."""

    # The objective that the target was read for.
    objective: str
    target: Target
    # What is predicted: the target's column, or the predictor's formula of it.
    predicted: Column
    counter: RowCounter
    scale: WeightScale
    rows_without_target: int
    target_range: TargetRange = field(default_factory=TargetRange)


class _LabelQuery(NamedTuple):
    """What a fit's first statement asks: the rows under each label, and any column's range."""

    label: Expression
    most_labels: int
    ranged: Column | None = None


def first_statement(engine: Engine, scan: Scan, setup: ColumnSetup, options: Options) -> str:
    """Return the statement that `read_target` begins with."""
    label, most, ranged = _TargetReader(engine, scan, setup, options).label_query()
    roles = setup.roles
    return labels.statement(engine.writer, scan, label, most, roles.weight, roles.count, ranged)


def read_target(engine: Engine, scan: Scan, setup: ColumnSetup, options: Options) -> TargetRows:
    """Return the rows that have a target, which is read as classes or as a number.

    Under an objective that has classes, a number with many values is cut into some.
    """
    reader = _TargetReader(engine, scan, setup, options)
    if setup.roles.target is None:
        return reader.without_target()
    if reader.predictor_type.has_classes:
        return reader.as_classes()
    return reader.as_number()


def read_rate_or_mean(
    engine: Engine, scan: Scan, setup: ColumnSetup, options: Options
) -> TargetRows:
    """Return the rows that have a target, which is read for a mean or else as classes.

    A number with more than two values has a mean. Classes are for the objective in `options`.
    """
    return _RateOrMeanReader(engine, scan, setup, options).as_classes()


@dataclass(frozen=True)
class _TargetReader:
    """A target reader has one method for each way in which a target can be read."""

    engine: Engine
    scan: Scan
    setup: ColumnSetup
    options: Options

    @property
    def predictor_type(self) -> type[Predictor]:
        return PREDICTORS[self.options.objective]

    @property
    def column(self) -> Column:
        """The target as the user named it, which is what options name and what a model saves."""
        target = self.setup.roles.target
        return NO_TARGET.column if target is None else target

    @cached_property
    def predicted(self) -> Column:
        """The target as it is counted."""
        return predicted_column(self.column, self.predictor_type.target_formula)

    @property
    def _given_cuts(self) -> list[Ordinal] | None:
        return self.setup.constraints.cuts.get(self.column)

    @property
    def _is_ordered(self) -> bool:
        return self.setup.treatment.is_ordered(self.column)

    def label_query(self) -> _LabelQuery:
        writer, predicted = self.engine.writer, self.predicted
        if not self.predictor_type.has_classes:
            label = row_keys.one_if_zero(writer, predicted)
            return _LabelQuery(label, _MOST_FIRST_GROUPS, ranged=predicted)
        if self._given_cuts is not None:
            label = row_keys.interval_number(writer, predicted, self._given_cuts)
            return _LabelQuery(label, limits.MAX_BINS + 1)
        if self._is_ordered:
            label = row_keys.small_whole_value(writer, predicted, limits.MAX_NUMERIC_CLASSES)
            return _LabelQuery(label, _MOST_FIRST_GROUPS, ranged=predicted)
        return _LabelQuery(writer.value(predicted), limits.MAX_CLASSES)

    def without_target(self) -> TargetRows:
        """Return all the rows, in one class."""
        query = _LabelQuery(row_keys.one_class(), limits.MAX_BINS + 1)
        return self._with_counted_classes(NO_TARGET, query.label, self._count_numbered(query))

    def as_number(self) -> TargetRows:
        """Return the rows of a target that must be a number."""
        self._check_is_number()
        return self._with_range(self._count_numbered(self.label_query()), self.options.objective)

    def as_classes(self) -> TargetRows:
        """Return the rows of a target that has classes, or can be cut into some."""
        if self._given_cuts is not None:
            found = self._at_given_cuts(self._given_cuts)
        elif self._is_ordered:
            found = self._from_ordered_values(self._count_numbered(self.label_query()))
        else:
            found = self._from_levels()
        self._check_has_several_classes(found.target)
        return found

    def _at_given_cuts(self, cuts: list[Ordinal]) -> TargetRows:
        query = self.label_query()
        found = self._count_numbered(query)
        # A class without rows is merged into the one above it, or at the top into the one below.
        kept = [cuts[position] for position in found.ordinals[:-1]]
        return self._with_counted_classes(self._cut_target(kept), query.label, found)

    def _from_levels(self) -> TargetRows:
        query, name = self.label_query(), quoted(self.column.name)
        found = self._count(query, self.predicted.kind)
        if found is None:
            raise InputError(
                f"the target {name} has more than {query.most_labels:,} classes; "
                "name another column with --target, or group its values in a query"
            )
        is_declared = self.column in self.setup.treatment.categorical
        if not is_declared and identifiers.mostly_differ(found.totals.rows_by_class):
            raise InputError(
                f"the target {name} differs in most rows, like an identifier or "
                "free text; name another with --target, or list it in --categorical to keep it"
            )
        self._check_has_rows(found)
        return self._with_a_class_per_value(found)

    def _from_ordered_values(self, found: Labels) -> TargetRows:
        """Return the rows with a class for each value if there are few, and else for intervals."""
        has_one_value_each = all(low == high for low, high in found.ends)
        if has_one_value_each and len(found.ends) <= limits.MAX_NUMERIC_CLASSES:
            order = sorted(range(len(found.ends)), key=found.ends.__getitem__)
            values = [found.ends[position][0] for position in order]
            totals = found.totals.of_classes(order)
            return self._with_a_class_per_value(
                structs.replace(found, ordinals=values, totals=totals)
            )

        counter = self._counter(found, row_keys.one_class(), Axis.numbered(1))
        histogram = self._histogram_of_target(counter, found)
        if len(histogram.low) <= limits.MAX_NUMERIC_CLASSES and not histogram.pooled.any():
            values = histogram.low.tolist()
            totals = ClassSums.with_a_class_per_group(histogram.cells)
            return self._with_a_class_per_value(
                structs.replace(found, ordinals=values, totals=totals)
            )

        # It has too many values for classes, and is cut into intervals.
        cuts = self._cuts_into_classes(histogram, counter, found.scale)
        label = row_keys.interval_number(self.engine.writer, self.predicted, cuts)
        counter = self._counter(found, label, Axis.numbered(len(cuts) + 1))
        return self._target_rows(self._cut_target(cuts), counter, found)

    @cached_property
    def _cutting_options(self) -> Options:
        """The options for cutting the target itself, which takes a method that needs no target."""
        if METHODS[self.options.method].uses_target:
            return replace(self.options, method="content")
        return self.options

    def _histogram_of_target(self, counter: RowCounter, found: Labels) -> Histogram:
        """Return the target's own histogram, which is counted as a feature's would be."""
        ends = _overall_ends(found)
        profile = Profile(
            self.engine,
            counter.rows.scan,
            # Columns that were named are never taken for identifiers.
            structs.replace(self.setup.roles, features_are_named=True),
            self.setup.treatment,
            self._cutting_options,
            rows=counter.size,
            source_rows=counter.size,
            ends={self.predicted: ends} if all(map(math.isfinite, ends)) else {},
        )
        counts = NodeCounts(counter, profile, self._cutting_options)
        counts.fetch([self.predicted])
        return counts.at((self.predicted, 0)).histogram()

    def _cuts_into_classes(
        self, histogram: Histogram, counter: RowCounter, scale: WeightScale
    ) -> list[Ordinal]:
        totals = counter.totals[0, 0]
        criterion = Accuracy(NO_TARGET, totals, totals, scale)
        split = PublishedSplitter(criterion, self._cutting_options).best_split(histogram)
        cells, _ = criterion.filled_cells(histogram)
        return points.without_empty_bins(cells, [] if split is None else split.grouping.cuts)

    def _cut_target(self, cuts: list[Ordinal]) -> Target:
        values = tuple(map(self.predicted.kind.to_value, cuts))
        return Target(self.column, tuple(each.range.label() for each in intervals(values)), values)

    def _with_a_class_per_value(self, found: Labels) -> TargetRows:
        if any(isinstance(label, float) and math.isinf(label) for label in found.ordinals):
            raise vast_target(self.column.name)
        kind = self.predicted.kind
        target = Target(self.column, tuple(map(kind.to_value, found.ordinals)))
        label = self.engine.writer.value(self.predicted)
        return self._with_counted_classes(target, label, found, kind)

    def _with_counted_classes(
        self, target: Target, label: Expression, found: Labels, kind: Kind = Kind.INTEGER
    ) -> TargetRows:
        """Return the rows where `found` has counted the classes themselves."""
        classes = Axis.of(kind, found.ordinals)
        in_one_node_and_fold = found.totals[None, None]
        counter = self._counter(found, label, classes).with_totals(in_one_node_and_fold)
        return self._target_rows(target, counter, found)

    def _with_range(self, found: Labels, objective: str) -> TargetRows:
        """Return the rows of a numeric target, whose range `found` has."""
        low, high = map(float, _overall_ends(found))
        if not -_LARGEST_NUMBER <= low <= high <= _LARGEST_NUMBER:
            raise vast_target(self.column.name)
        if low == high:
            raise InputError(
                f"the target {quoted(self.column.name)} has one value only, or one sample, so "
                f"there is nothing to predict; check --target{self._filter_flags}"
            )
        # The centre is the value in range that is nearest to zero, as sums about a large offset
        # would lose the variance.
        centre = min(max(0.0, low), high)
        sums_type = PREDICTORS[objective].sums
        writer = self.engine.writer
        from_centre = row_keys.deviation_from_centre(writer, self.predicted, centre)
        terms = sums_type.terms_for_splitting()
        # Under either query for a number's labels, any zeros are the lowest values of one.
        if any(lowest == 0 for lowest, _ in found.ends):
            terms += sums_type.zero_terms
        deviation = Deviation.with_terms(writer, from_centre, sums_type, terms)
        counter = self._counter(found, row_keys.one_class(), Axis.numbered(1)).summing(deviation)
        rows = self._target_rows(Target(self.column), counter, found)
        return replace(rows, objective=objective, target_range=TargetRange(low, high, centre))

    def _target_rows(self, target: Target, counter: RowCounter, found: Labels) -> TargetRows:
        return TargetRows(
            self.options.objective, target, self.predicted, counter, found.scale, found.unlabelled
        )

    def _counter(self, found: Labels, label: Expression, classes: Axis) -> RowCounter:
        """Return a counter of the rows that have a target."""
        writer, scan = self.engine.writer, self.scan
        if found.unlabelled:
            scan = scan.filtered(profiling.is_present(writer, self.predicted))
        roles = self.setup.roles
        weight, count = row_keys.factor(writer, roles.weight), row_keys.factor(writer, roles.count)
        rows = Rows(scan, label, weight, count)
        return RowCounter(self.engine, self.setup.treatment, rows, int(found.totals.rows), classes)

    def _count(self, query: _LabelQuery, kind: Kind) -> Labels | None:
        label, most, ranged = query
        weight, count = self.setup.roles.weight, self.setup.roles.count
        return labels.count_labels(self.engine, self.scan, label, kind, most, weight, count, ranged)

    def _count_numbered(self, query: _LabelQuery) -> Labels:
        """Return the rows under each label, where the labels are a few numbers of our own."""
        found = self._count(query, Kind.INTEGER)
        if found is None:
            raise SourceChangedError
        self._check_has_rows(found)
        return found

    def _check_has_rows(self, found: Labels) -> None:
        if found.ordinals:
            return
        if found.unlabelled:
            name = quoted(self.column.name)
            raise InputError(f"the target {name} is missing in every row; check --target")
        raise InputError(f"there are no rows to learn from; check the source{self._filter_flags}")

    def _check_is_number(self) -> None:
        kind = self.column.kind
        if self._given_cuts is not None:
            problem = "is cut into classes"
        elif not kind.numeric:
            problem = f"holds {kind}"
        elif not self._is_ordered:
            problem = "holds levels"
        else:
            return
        raise InputError(
            f"a {self.predictor_type.noun} needs a target of numbers, and "
            f"{quoted(self.column.name)} {problem}; use --objective rate for the share of a class, "
            "or name another --target"
        )

    def _check_has_several_classes(self, target: Target) -> None:
        if len(target.classes) != 1:
            return
        advice = f"check --target{self._filter_flags}"
        if target.cuts is not None:
            advice += ", or cut it with --cuts"
        raise InputError(
            f"the target {quoted(self.column.name)} has one class only, "
            f"{quoted(target.classes[0])}, so there is nothing to predict; {advice}"
        )

    @property
    def _filter_flags(self) -> str:
        """The flags that may have left rows out, as the end of a piece of advice."""
        flags = ""
        if self.options.where is not None:
            flags += " and --where"
        if self.options.missing == "omit":
            flags += " and --missing omit"
        return flags


class _RateOrMeanReader(_TargetReader):
    """A reader that takes the mean of a number with more than two values, such as a rating."""

    def _from_ordered_values(self, found: Labels) -> TargetRows:
        if not self.column.kind.numeric:
            return super()._from_ordered_values(found)
        ends = {end for pair in found.ends for end in pair}
        if len(ends) <= 2:  # more may lie between them
            as_classes = super()._from_ordered_values(found)
            if len(as_classes.target.classes) <= 2 and as_classes.target.cuts is None:
                return as_classes
        return self._with_range(found, _MEAN)


def _overall_ends(found: Labels) -> tuple[Ordinal, Ordinal]:
    return min(low for low, _ in found.ends), max(high for _, high in found.ends)
