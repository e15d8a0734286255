"""The first look at the target: its classes, or its range."""

import math
from dataclasses import dataclass, replace

import numpy as np
from sqlglot import exp

from oner_sql.counting import identifiers, labels
from oner_sql.counting.counter import Counter
from oner_sql.counting.frontier import Frontier
from oner_sql.counting.labels import Labels
from oner_sql.counting.parsing import Axis
from oner_sql.counting.profile import Profile
from oner_sql.counting.roles import Roles
from oner_sql.engines.base import Engine
from oner_sql.errors import InputError, SourceChangedError, quoted
from oner_sql.metrics.tally import ROWS
from oner_sql.rules.target import Target
from oner_sql.rules.tests import intervals
from oner_sql.schema import limits
from oner_sql.schema.columns import Column, Kind, Ordinal
from oner_sql.schema.options import Options
from oner_sql.splitting import choosing
from oner_sql.splitting.candidates import Goal
from oner_sql.splitting.criteria import OBJECTIVES, Accuracy
from oner_sql.splitting.criteria.base import WeightScale
from oner_sql.splitting.methods import METHODS, points
from oner_sql.sql import profiling
from oner_sql.sql.case import CaseBuilder
from oner_sql.sql.counting import Rows
from oner_sql.sql.relations import Scan
from oner_sql.sql.writer import Node, Writer, between, case, cast, number

# Stands in where columns are binned by their values alone.
NO_TARGET = Target(Column("", Kind.INTEGER), (0,))
_SMALL = limits.MAX_NUMERIC_CLASSES
_LARGEST_AMOUNT = 1e100


@dataclass(frozen=True)
class Labelled:
    """The rows that have a target."""

    target: Target
    counter: Counter
    scale: WeightScale
    unlabelled: int
    # For a mean: what deviations are summed from, and the target's range.
    centre: float | None = None
    ends: tuple[float, float] = (0.0, 0.0)


def first_statement(engine: Engine, scan: Scan, roles: Roles, options: Options) -> str:
    assert roles.target is not None
    label, most, ranged = _Reader(engine, scan, roles, options).first_look(roles.target)
    return labels.statement(engine.writer, scan, label, most, roles.weight, ranged)


def labelled(
    engine: Engine, scan: Scan, roles: Roles, options: Options, may_be_mean: bool = False
) -> Labelled:
    """With `may_be_mean`, a number with many values is kept as a number, whatever the objective."""
    reader = _Reader(engine, scan, roles, options)
    column = roles.target
    if column is None:
        return reader.with_classes(
            NO_TARGET, number(0), reader.numbered(number(0), limits.MAX_BINS + 1)
        )
    if OBJECTIVES[options.objective].predicts == "mean":
        return reader.as_amount(column, reader.numbered(*reader.first_look(_amount(column, roles))))
    if column in roles.cuts:
        found = reader.at_given_cuts(column)
    elif not roles.is_ordered(column):
        found = reader.as_levels(column)
    else:
        found = reader.as_ordered(column, may_be_mean and column.kind.numeric)
    classes = found.target.classes
    if len(classes) == 1:
        raise InputError(
            f"the target {quoted(column.name)} has one class only, {quoted(classes[0])}, "
            f"so there is nothing to predict; check --target{reader.filters}"
            + (", or cut it with --cuts" if found.target.cuts is not None else "")
        )
    return found


def _amount(column: Column, roles: Roles) -> Column:
    if not (column.kind.numeric and roles.is_ordered(column)) or column in roles.cuts:
        held = (
            "is cut into classes"
            if column in roles.cuts
            else f"holds {'levels' if column.kind.numeric else column.kind}"
        )
        raise InputError(
            f"a mean needs a target of numbers, and {quoted(column.name)} {held}; "
            "use --objective rate for the share of a class, or name another --target"
        )
    return column


def _small_values(writer: Writer, column: Column) -> Node:
    """Few groups, in which the usual codes for classes each get one of their own."""
    value = writer.value(column)
    whole = cast(value if column.kind.whole else exp.Floor(this=value), "INT")
    missing = writer.is_missing(writer.column(column), column.kind)
    is_small = between(value, number(-_SMALL), number(_SMALL))
    return case([(missing, exp.Null()), (is_small, whole)], number(_SMALL + 1))


@dataclass(frozen=True)
class _Reader:
    engine: Engine
    scan: Scan
    roles: Roles
    options: Options

    @property
    def filters(self) -> str:
        omits = self.options.missing == "omit"
        return " and --where" * (self.options.where is not None) + " and --missing omit" * omits

    def checked(self, found: Labels | None) -> Labels:
        if found is None:
            raise SourceChangedError
        if found.unlabelled and not found.ordinals and self.roles.target is not None:
            name = quoted(self.roles.target.name)
            raise InputError(f"the target {name} is missing in every row; check --target")
        if not found.ordinals:
            raise InputError(f"there are no rows to learn from; check the source{self.filters}")
        return found

    def first_look(self, column: Column) -> tuple[Node, int, Column | None]:
        """What the first statement groups by, the most groups it may have, and what it ranges."""
        writer = self.engine.writer
        if OBJECTIVES[self.options.objective].predicts == "mean":
            is_missing = writer.is_missing(writer.column(column), column.kind)
            return case([(is_missing, exp.Null())], number(0)), 3 * _SMALL, column
        if column in self.roles.cuts:
            return self.interval_number(column, self.roles.cuts[column]), limits.MAX_BINS + 1, None
        if self.roles.is_ordered(column):
            return _small_values(writer, column), 3 * _SMALL, column
        return writer.value(column), limits.MAX_CLASSES, None

    def numbered(self, label: Node, most: int, ranged: Column | None = None) -> Labels:
        weight = self.roles.weight
        return self.checked(
            labels.count_labels(self.engine, self.scan, label, Kind.INTEGER, most, weight, ranged)
        )

    def counter(self, found: Labels, label: Node, classes: Axis) -> Counter:
        writer, scan = self.engine.writer, self.scan
        if found.unlabelled and self.roles.target is not None:
            scan = scan.filtered(profiling.is_present(writer, self.roles.target))
        rows = Rows(scan, label, labels.weight_of(writer, self.roles.weight))
        return Counter(self.engine, self.roles, rows, int(found.totals[ROWS].sum()), classes)

    def with_classes(
        self, target: Target, label: Node, found: Labels, kind: Kind = Kind.INTEGER
    ) -> Labelled:
        """Where `found` has counted the classes themselves."""
        counter = self.counter(
            found, label, Axis(kind, {o: i for i, o in enumerate(found.ordinals)})
        )
        counter.known_totals = found.totals[None, None]
        return Labelled(target, counter, found.scale, found.unlabelled)

    def as_values(self, column: Column, found: Labels) -> Labelled:
        if any(isinstance(label, float) and math.isinf(label) for label in found.ordinals):
            raise _infinite(column)
        target = Target(column, tuple(map(column.kind.to_value, found.ordinals)))
        return self.with_classes(target, self.engine.writer.value(column), found, column.kind)

    def as_levels(self, column: Column) -> Labelled:
        label, most, _ = self.first_look(column)
        found = labels.count_labels(
            self.engine, self.scan, label, column.kind, most, self.roles.weight
        )
        if found is None:
            raise InputError(
                f"the target {quoted(column.name)} has more than {most:,} classes; "
                "name another column with --target, or group its values in a query"
            )
        if column not in self.roles.levels and identifiers.mostly_differ(found.totals[ROWS]):
            raise InputError(
                f"the target {quoted(column.name)} differs in most rows, like an identifier or "
                "free text; name another with --target, or list it in --categorical to keep it"
            )
        return self.as_values(column, self.checked(found))

    def as_amount(self, column: Column, found: Labels) -> Labelled:
        low, high = (float(end) for end in _ends(found))
        if not -_LARGEST_AMOUNT <= low <= high <= _LARGEST_AMOUNT:
            raise _infinite(column)
        if low == high:
            raise InputError(
                f"the target {quoted(column.name)} has one value only, or one sample, so there is "
                f"nothing to predict; check --target{self.filters}"
            )
        # Sums about a large offset would lose the variance.
        centre, writer = min(max(0.0, low), high), self.engine.writer
        amount = exp.Sub(
            this=cast(writer.value(column), "DOUBLE"),
            expression=exp.Paren(this=writer.double(centre)),
        )
        counter = self.counter(found, number(0), Axis.numbered(1)).regrouped(amount=amount)
        return Labelled(Target(column), counter, found.scale, found.unlabelled, centre, (low, high))

    def at_given_cuts(self, column: Column) -> Labelled:
        cuts = self.roles.cuts[column]
        label, most, _ = self.first_look(column)
        found = self.numbered(label, most)
        # A class without rows is merged into the one above it, or at the top into the one below.
        kept = [cuts[position] for position in found.ordinals[:-1]]
        return self.with_classes(_cut_target(column, kept), label, found)

    def interval_number(self, column: Column, cuts: list[Ordinal]) -> Node:
        numbers = [number(position) for position in range(len(cuts) + 1)]
        values = [column.kind.to_value(cut) for cut in cuts]
        return CaseBuilder(self.engine.writer).by_interval(column, values, numbers)

    def as_ordered(self, column: Column, may_be_mean: bool) -> Labelled:
        found = self.numbered(*self.first_look(column))
        if len(found.ends) <= _SMALL and all(low == high for low, high in found.ends):
            order = sorted(range(len(found.ends)), key=found.ends.__getitem__)
            values = [found.ends[position][0] for position in order]
            return self.as_values(
                column, replace(found, ordinals=values, totals=found.totals[:, order])
            )
        counter = self.counter(found, number(0), Axis.numbered(1))
        is_unsupervised = not METHODS[self.options.method].uses_target
        options = replace(
            self.options, method=self.options.method if is_unsupervised else "content"
        )
        roles = replace(self.roles, named=True)
        profile = Profile(
            self.engine, counter.rows.scan, roles, options, counter.size, counter.size
        )
        if all(map(math.isfinite, _ends(found))):
            profile.ends[column] = _ends(found)
        frontier = Frontier(counter, profile, options)
        frontier.fetch([column])
        histogram = frontier.counts[column][0].histogram()
        if len(histogram.low) <= _SMALL and not histogram.pooled.any():
            values, totals = histogram.low.tolist(), histogram.cells[:, :, 0].T
            return self.as_values(column, replace(found, ordinals=values, totals=np.array(totals)))
        if may_be_mean:
            return self.as_amount(column, found)
        totals = counter.totals[0, 0]
        goal = Goal(Accuracy(NO_TARGET, totals, totals, found.scale), options)
        split = choosing.best_split(histogram, goal)
        cuts = [] if isinstance(split, str) else split.partition.cuts
        cuts = points.without_empty_bins(choosing.cells_of(histogram, goal)[0], cuts)
        counter = self.counter(
            found, self.interval_number(column, cuts), Axis.numbered(len(cuts) + 1)
        )
        return Labelled(_cut_target(column, cuts), counter, found.scale, found.unlabelled)


def _ends(found: Labels) -> tuple[Ordinal, Ordinal]:
    return min(low for low, _ in found.ends), max(high for _, high in found.ends)


def _cut_target(column: Column, cuts: list[Ordinal]) -> Target:
    values = tuple(map(column.kind.to_value, cuts))
    return Target(column, tuple(each.range.label() for each in intervals(values)), values)


def _infinite(column: Column) -> InputError:
    return InputError(
        f"the target {quoted(column.name)} has infinite or vast values; leave them out with --where"
    )
