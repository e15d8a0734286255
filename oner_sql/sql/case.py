"""The one builder of a partition's CASE, shared by counting, scoring, evaluating and auditing."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct, field
from sqlglot import exp

from oner_sql.predictions import Predictor
from oner_sql.rules import nodes
from oner_sql.rules.nodes import BLANK_LEAF, Branch, Split
from oner_sql.rules.partition import Partition
from oner_sql.rules.points import Scores
from oner_sql.rules.tests import (
    IS_MISSING,
    Alternatives,
    Precedence,
    Predicate,
    intervals,
)
from oner_sql.schema.columns import Column, Kind, Value
from oner_sql.sql.points import added_up, prediction_of, score_of
from oner_sql.sql.targets import predicted_column
from oner_sql.sql.writer import (
    Expression,
    Writer,
    all_of,
    any_of,
    case,
    computed,
    negated,
    number,
    verbatim,
)

_OPERATORS = {"<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE}
# Past this many intervals, CASEs nest, so that a row meets few comparisons.
_FLAT_INTERVALS = 64
_FAN_OUT = 16
# Past this many levels, those that get the ELSE answer are not listed.
_LISTED_LEVELS = 20
# Past this many branches on levels, a segment's number is added up from its binary digits.
_NUMBERED_LEVELS = 120
_LIST_WIDTH = 80
_INDENT = "  "


class _When(NamedTuple):
    """One WHEN of a CASE, before it is spelled. With no alternatives, every row passes."""

    precedence: Precedence
    alternatives: Alternatives
    then: Expression


class CaseBuilder(Struct, frozen=True):
    """Builds expressions that give each row the answer of its segment."""

    writer: Writer
    # Each source column, by its name in training, as the table at hand has it.
    found: Mapping[str, Column] = field(default_factory=dict)
    qualified: bool = True

    def by_segment(self, partition: Partition, answers: Sequence[Expression]) -> Expression:
        """Return a CASE that gives these answers, one for each segment."""
        builder = self._reading_score(partition) if isinstance(partition, Scores) else self
        return builder.by_leaf(partition.root, partition.in_leaf_order(answers))

    def _reading_score(self, scores: Scores) -> "CaseBuilder":
        """Return a builder for splits of a card's score, which no table has as a column."""
        score = score_of(self.writer, scores.scale, self.total(scores))
        column = scores.scale.column
        return CaseBuilder(self.writer, {column.name: computed(column, score)})

    def by_leaf(self, root: nodes.Node, answers: Sequence[Expression]) -> Expression:
        """Return a CASE that gives these answers, one for each leaf from left to right."""
        # Equal answers become one node, so that branches can be merged by identity.
        distinct: dict[str, Expression] = {}
        shared = (distinct.setdefault(self.writer.sql(answer), answer) for answer in answers)
        built = self._node(root, shared)
        dialect = self.writer.dialect
        branches, depth = _size(built)
        if branches > dialect.max_branches:
            raise self.writer.too_large(f"{dialect.max_branches:,} branches in a CASE")
        if depth > dialect.max_case_depth:
            raise self.writer.too_large(f"{dialect.max_case_depth} CASEs, one inside another")
        return built

    def doubles(self, partition: Partition, values: Sequence[float]) -> Expression:
        """Return a CASE that gives these numbers, one for each segment."""
        return self.by_segment(partition, [self.writer.double(value) for value in values])

    def segment_number(self, partition: Partition) -> Expression:
        """Return the number of a row's segment, from 1."""
        widths = [len(split.branches) for split in partition.splits if not split.ordered]
        if max(widths, default=0) <= _NUMBERED_LEVELS:
            return self.by_segment(partition, segment_numbers(partition))
        # A WHEN for every level is slow, and more than some engines take. An IN list is neither.
        numbers = range(1, len(partition) + 1)
        bits = [1 << place for place in range(len(partition).bit_length())]
        return added_up(
            [self.by_segment(partition, [number(each & bit) for each in numbers]) for bit in bits]
        )

    def segment_key(self, partition: Partition) -> Expression:
        """Return a whole number that tells a row's segment, for `Partition.positions` to read."""
        if isinstance(partition, Scores):
            return self.total(partition)
        return self.segment_number(partition)

    def total(self, scores: Scores, depth: int | None = None) -> Expression:
        """Return the units that a row's lines add up to. A depth lays it out to be read."""
        parts = [self.by_segment(lines, [*map(number, units)]) for lines, units in scores.columns]
        if depth is not None:
            parts = [laid_out(self.writer, part, depth) for part in parts]
        return added_up(parts)

    def average(self, predictor: Predictor) -> Expression:
        """Return the rate or the mean that a row's answer rests on."""
        partition = predictor.partition
        if isinstance(partition, Scores):
            return prediction_of(self.writer, partition.scale, self.total(partition))
        return self.doubles(partition, predictor.averages.tolist())

    def by_interval(
        self, column: Column, cuts: Sequence[Value], answers: Sequence[Expression]
    ) -> Expression:
        """Return a CASE that gives one answer for each interval, and NULL for a missing value."""
        split = Split(column, tuple(Branch((test,), BLANK_LEAF) for test in intervals(cuts)))
        found = column.in_table(self.found)
        missing = self.writer.is_missing(self.writer.column(found), found.kind)
        return _before(missing, exp.Null(), self.by_leaf(split, answers))

    def actual(self, predictor: Predictor) -> tuple[Expression, Kind]:
        """Return a row's true class or number, or NULL, and the kind of that expression."""
        writer, target = self.writer, predictor.target
        if target.cuts is not None:
            labels = [writer.string(label) for label in target.classes]
            return self.by_interval(target.column, target.cuts, labels), Kind.TEXT
        trained = predicted_column(target.column, type(predictor).target_formula)
        found = trained.in_table(self.found)
        node = writer.column(found)
        kind = found.kind if found.kind.numeric and trained.kind.numeric else trained.kind
        value = writer.subject(node, kind) if kind is Kind.DATE or kind.numeric else node
        if found.kind.numeric and found.kind in writer.dialect.missing:
            value = case([(writer.is_missing(node, found.kind), exp.Null())], value)
        return value, kind

    def _node(self, node: nodes.Node, answers: Iterator[Expression]) -> Expression:
        if not isinstance(node, Split):
            return next(answers)
        whens = [_when(branch, self._node(branch.then, answers)) for branch in node.branches]
        return self._split(node, sorted(whens, key=lambda when: when.precedence))

    def _split(self, split: Split, whens: list[_When]) -> Expression:
        trained = split.feature
        feature = trained.in_table(self.found)
        missing = next((when for when in whens if [IS_MISSING] in when.alternatives), None)
        if feature.source.kind is Kind.EMPTY:
            return (missing or whens[-1]).then
        column = self.writer.column(feature, self.qualified)
        subject = self.writer.subject(column, trained.kind)
        is_missing = self.writer.is_missing(column, feature.kind)
        # NaN compares as a number, so the tests that come before its own must rule it out.
        nan_precedence = Precedence.MISSING
        if split.ordered and missing is not None:
            nan_precedence = missing.precedence

        def spelled(predicate: Predicate) -> Expression:
            if predicate == IS_MISSING:
                return is_missing
            return self._comparison(subject, predicate, trained.kind)

        def condition(when: _When) -> Expression:
            passes = any_of([all_of([*map(spelled, each)]) for each in when.alternatives])
            if when.precedence < nan_precedence:
                return all_of([passes, negated(is_missing)])
            return passes

        def choice(among: Sequence[_When]) -> Expression:
            return case([(condition(when), when.then) for when in among[:-1]], among[-1].then)

        others = [when for when in whens if when.precedence != Precedence.INTERVAL]
        if not split.ordered:
            return choice(_merged_levels(others))
        ascending = (when for when in whens if when.precedence == Precedence.INTERVAL)
        # Of neighbouring intervals with one answer, only the last needs a WHEN.
        runs = [list(run)[-1] for _, run in groupby(ascending, key=lambda when: id(when.then))]
        while len(runs) > _FLAT_INTERVALS:
            groups = [runs[start : start + _FAN_OUT] for start in range(0, len(runs), _FAN_OUT)]
            runs = [group[-1]._replace(then=choice(group)) for group in groups]
        return choice([*others, *runs])

    def _comparison(self, subject: Expression, predicate: Predicate, kind: Kind) -> Expression:
        if predicate.operator != "in":
            value = self.writer.operand(predicate.value, kind)
            return _OPERATORS[predicate.operator](this=subject, expression=value)
        values = [self.writer.operand(value, kind) for value in predicate.value]
        if len(values) == 1:
            return exp.EQ(this=subject, expression=values[0])
        return exp.In(this=subject, expressions=values)


def segment_numbers(partition: Partition) -> list[Expression]:
    return [number(position + 1) for position in range(len(partition))]


def prediction_literals(writer: Writer, predictor: Predictor) -> list[Expression]:
    """Return each segment's prediction, as a literal."""
    kind, predictions = predictor.value_kind(predictor.target), predictor.predictions
    literals = {prediction: writer.literal(prediction, kind) for prediction in set(predictions)}
    return [literals[prediction] for prediction in predictions]


def _when(branch: Branch, then: Expression) -> _When:
    if len(branch.tests) == 1:
        (test,) = branch.tests
        return _When(test.precedence, test.predicates_in_order(), then)
    tests = sorted(branch.tests, key=lambda test: test.precedence)
    return _When(Precedence.JOINT, [each for test in tests for each in test.predicates()], then)


def _merged_levels(whens: list[_When]) -> list[_When]:
    """Return the same WHENs, with one IN list for all the levels that have one answer."""
    *tested, otherwise = whens
    by_answer: dict[int, tuple[Expression, list[Value]]] = {}
    merged = []
    for when in tested:
        if when.precedence != Precedence.LISTED:
            merged.append(when)
            continue
        ((is_among,),) = when.alternatives
        _, levels = by_answer.setdefault(id(when.then), (when.then, []))
        levels.extend(is_among.value)
    is_long = sum(len(levels) for _, levels in by_answer.values()) > _LISTED_LEVELS
    for then, levels in by_answer.values():
        if not (is_long and then is otherwise.then):
            merged.append(_When(Precedence.LISTED, [[Predicate("in", tuple(levels))]], then))
    return [*sorted(merged, key=lambda when: when.precedence), otherwise]


def _before(test: Expression, then: Expression, rest: Expression) -> Expression:
    """Return a CASE with one more WHEN at its start."""
    if not isinstance(rest, exp.Case):
        return case([(test, then)], rest)
    return exp.Case(
        ifs=[exp.If(this=test, true=then), *rest.args["ifs"]], default=rest.args["default"]
    )


def _size(node: Expression) -> tuple[int, int]:
    """Return a CASE's branches in all, and how deep it nests."""
    if not isinstance(node, exp.Case):
        return 0, 0
    inner = [_size(each.args["true"]) for each in node.args["ifs"]] + [_size(node.args["default"])]
    return len(inner) - 1 + sum(n for n, _ in inner), 1 + max(depth for _, depth in inner)


def laid_out(writer: Writer, node: Expression, depth: int = 1) -> Expression:
    """Return a CASE as indented text, for people to read. Nothing can be built on it after."""
    if not isinstance(node, exp.Case) or node.args.get("default") is None:
        return node
    branches = [
        (_wrapped(writer, each.this, depth + 1), laid_out(writer, each.args["true"], depth + 1))
        for each in node.args["ifs"]
    ]
    otherwise = laid_out(writer, node.args["default"], depth + 1)
    return writer.fragment("sql/case", branches=branches, otherwise=otherwise, pad=_pad(depth))


def _wrapped(writer: Writer, test: Expression, depth: int) -> Expression:
    """Return a condition with any long IN list on several lines."""
    if isinstance(test, exp.Or):
        return exp.Or(this=test.this, expression=_wrapped(writer, test.expression, depth))
    if not isinstance(test, exp.In):
        return test
    lines: list[list[Expression]] = [[]]
    width = 0
    for value in test.expressions:
        length = len(writer.sql(value)) + 2
        if lines[-1] and width + length > _LIST_WIDTH:
            lines.append([])
            width = 0
        lines[-1].append(value)
        width += length
    if len(lines) == 1:
        return test
    return writer.fragment("sql/in_list", subject=test.this, lines=lines, pad=_pad(depth))


def _pad(depth: int) -> Expression:
    return verbatim(_INDENT * depth)
