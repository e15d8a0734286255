"""The one builder of a tree's CASE, shared by counting, scoring, evaluating and auditing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from sqlglot import exp

from oner_sql.rules import nodes
from oner_sql.rules.nodes import Branch, Leaf, Split
from oner_sql.rules.stats import ClassCounts
from oner_sql.rules.target import Target
from oner_sql.rules.tests import JOINT_TURN, Comparison, Interval, Levels, intervals
from oner_sql.rules.tree import Tree
from oner_sql.schema.columns import Column, Kind, Value
from oner_sql.sql.writer import Node, Writer, all_of, any_of, case, negated, number, verbatim

_OPERATORS = {"<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE}
# Past this many intervals, CASEs nest, so that a row meets few comparisons.
_FLAT_INTERVALS = 64
_FAN_OUT = 16
# Past this many levels, those that get the ELSE answer are not listed.
_LISTED_LEVELS = 20
# Past this many rules of one split's levels, a rule's number is added up from its binary digits.
_NUMBERED_LEVELS = 120
_LIST_WIDTH = 80
_INDENT = "  "


class _When(NamedTuple):
    turn: int
    # A row passes if it meets all the comparisons of one list. With none, every row passes.
    alternatives: list[list[Comparison]]
    then: Node


@dataclass(frozen=True)
class CaseBuilder:
    """`found` has each source column, by its name in training, as the table at hand has it."""

    writer: Writer
    found: Mapping[str, Column] = field(default_factory=dict)
    qualified: bool = True

    def by_rule(self, tree: Tree, answers: Sequence[Node]) -> Node:
        """Gives each row the answer of its rule or fallback."""
        by_leaf = {id(place.leaf): each for place, each in zip(tree.places, answers, strict=True)}
        return self.by_leaf(tree.root, lambda leaf: by_leaf[id(leaf)])

    def by_leaf(self, root: nodes.Node, answer: Callable[[Leaf], Node]) -> Node:
        # Equal answers become one node, so that branches can be merged by identity.
        distinct: dict[str, Node] = {}

        def build(node: nodes.Node) -> Node:
            if isinstance(node, Split):
                return self._split(node, build)
            given = answer(node)
            return distinct.setdefault(self.writer.sql(given), given)

        built, dialect = build(root), self.writer.dialect
        branches, depth = _size(built)
        if branches > dialect.max_branches:
            raise self.writer.too_large(f"{dialect.max_branches:,} branches in a CASE")
        if depth > dialect.max_case_depth:
            raise self.writer.too_large(f"{dialect.max_case_depth} CASEs, one inside another")
        return built

    def rule_number(self, tree: Tree) -> Node:
        """From 1, with the fallbacks after the rules."""
        numbers = range(1, len(tree.places) + 1)
        widest = (len(s.branches) for s, _ in nodes.splits(tree.root) if not s.ordered)
        if max(widest, default=0) <= _NUMBERED_LEVELS:
            return self.by_rule(tree, rule_numbers(tree))
        # A WHEN for every level is slow, and more than some engines take. An IN list is neither.
        digits = [1 << place for place in range(len(numbers).bit_length())]
        first, *rest = (self.by_rule(tree, [number(n & d) for n in numbers]) for d in digits)
        for each in rest:
            first = exp.Add(this=first, expression=each)
        return exp.Paren(this=first)

    def by_interval(self, column: Column, cuts: Sequence[Value], answers: Sequence[Node]) -> Node:
        """One answer per interval, and NULL for a missing value."""
        leaves = (Leaf(answer, ClassCounts(())) for answer in answers)
        split = Split(column, tuple(map(Branch, zip(intervals(tuple(cuts))), leaves)))
        found = self.found.get(column.name, column)
        missing = self.writer.is_missing(self.writer.column(found), found.kind)
        return _before(missing, exp.Null(), self.by_leaf(split, lambda leaf: leaf.prediction))

    def class_of(self, target: Target) -> tuple[Node, Kind]:
        """A row's class or number, NULL if it has none, and the kind of that expression."""
        writer, trained = self.writer, target.column
        found = self.found.get(trained.name, trained)
        if target.cuts is not None:
            labels = [writer.string(label) for label in target.classes]
            return self.by_interval(trained, target.cuts, labels), Kind.TEXT
        node = writer.column(found)
        kind = found.kind if found.kind.numeric and trained.kind.numeric else trained.kind
        value = writer.subject(node, kind) if kind is Kind.DATE or kind.numeric else node
        if found.kind.numeric and found.kind in writer.dialect.missing:
            value = case([(writer.is_missing(node, found.kind), exp.Null())], value)
        return value, kind

    def _split(self, split: Split, build: Callable[[nodes.Node], Node]) -> Node:
        trained = split.feature
        source = self.found.get(trained.source.name, trained.source)
        whens = sorted((_when(b, build(b.then)) for b in split.branches), key=lambda w: w.turn)
        missing = next((w for w in whens if [Comparison("missing")] in w.alternatives), None)
        if source.kind is Kind.EMPTY:
            return (missing or whens[-1]).then
        feature = trained.reading(source)
        column = self.writer.column(feature, self.qualified)
        subject = self.writer.subject(column, trained.kind)
        is_missing = self.writer.is_missing(column, feature.kind)

        def compare(comparison: Comparison) -> Node:
            if comparison.operator == "missing":
                return is_missing
            if comparison.operator != "in":
                value = self.writer.operand(comparison.value, trained.kind)
                return _OPERATORS[comparison.operator](this=subject, expression=value)
            values = [self.writer.operand(value, trained.kind) for value in comparison.value]
            if len(values) == 1:
                return exp.EQ(this=subject, expression=values[0])
            return exp.In(this=subject, expressions=values)

        def test(when: _When) -> Node:
            passes = any_of([all_of([*map(compare, each)]) for each in when.alternatives])
            # NaN compares as a number, so it must be ruled out if its own test comes later.
            is_early = split.ordered and missing is not None and when.turn < missing.turn
            return all_of([passes, negated(is_missing)]) if is_early else passes

        def choose(among: Sequence[_When]) -> Node:
            return case([(test(when), when.then) for when in among[:-1]], among[-1].then)

        first = [when for when in whens if when.turn != Interval.turn]
        if not split.ordered:
            return choose(_merged_levels(first))
        ascending = (when for when in whens if when.turn == Interval.turn)
        runs = [[*run][-1] for _, run in groupby(ascending, key=lambda when: id(when.then))]
        while len(runs) > _FLAT_INTERVALS:
            groups = [runs[start : start + _FAN_OUT] for start in range(0, len(runs), _FAN_OUT)]
            runs = [group[-1]._replace(then=choose(group)) for group in groups]
        return choose([*first, *runs])


def rule_numbers(tree: Tree) -> list[Node]:
    return [number(position + 1) for position in range(len(tree.places))]


def predictions(writer: Writer, tree: Tree) -> list[Node]:
    """Each rule's and fallback's prediction, as a literal."""
    labels = [place.leaf.prediction for place in tree.places]
    literals = {label: writer.literal(label, tree.kind) for label in set(labels)}
    return [literals[label] for label in labels]


def _when(branch: Branch, then: Node) -> _When:
    is_alone = len(branch.tests) == 1
    tests = sorted(branch.tests, key=lambda test: test.turn)
    alternatives = [each for test in tests for each in test.alternatives(in_turn=is_alone)]
    return _When(tests[0].turn if is_alone else JOINT_TURN, alternatives, then)


def _merged_levels(whens: list[_When]) -> list[_When]:
    """Levels with one answer share an IN list."""
    *tested, last = whens
    by_answer: dict[int, tuple[list[Value], Node]] = {}
    for when in (each for each in tested if each.turn == Levels.turn):
        by_answer.setdefault(id(when.then), ([], when.then))[0].extend(
            when.alternatives[0][0].value
        )
    is_long = sum(len(values) for values, _ in by_answer.values()) > _LISTED_LEVELS
    lists = [
        _When(Levels.turn, [[Comparison("in", tuple(values))]], then)
        for values, then in by_answer.values()
        if not (is_long and then is last.then)
    ]
    others = [when for when in tested if when.turn != Levels.turn]
    return [*sorted([*others, *lists], key=lambda when: when.turn), last]


def _before(test: Node, then: Node, rest: Node) -> Node:
    if not isinstance(rest, exp.Case):
        return case([(test, then)], rest)
    return exp.Case(
        ifs=[exp.If(this=test, true=then), *rest.args["ifs"]], default=rest.args["default"]
    )


def _size(node: Node) -> tuple[int, int]:
    """A CASE's branches in all, and how deep it nests."""
    if not isinstance(node, exp.Case):
        return 0, 0
    inner = [_size(each.args["true"]) for each in node.args["ifs"]] + [_size(node.args["default"])]
    return len(inner) - 1 + sum(n for n, _ in inner), 1 + max(depth for _, depth in inner)


def laid_out(writer: Writer, node: Node, depth: int = 1) -> Node:
    """The last step: a CASE as indented text, for people to read."""
    if not isinstance(node, exp.Case) or node.args.get("default") is None:
        return node
    branches = [
        (_wrapped(writer, each.this, depth + 1), laid_out(writer, each.args["true"], depth + 1))
        for each in node.args["ifs"]
    ]
    otherwise = laid_out(writer, node.args["default"], depth + 1)
    return writer.fragment("sql/case", branches=branches, otherwise=otherwise, pad=_pad(depth))


def _wrapped(writer: Writer, test: Node, depth: int) -> Node:
    """A long IN list goes on several lines."""
    if isinstance(test, exp.Or):
        return exp.Or(this=test.this, expression=_wrapped(writer, test.expression, depth))
    if not isinstance(test, exp.In):
        return test
    lines: list[list[Node]] = [[]]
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


def _pad(depth: int) -> Node:
    return verbatim(_INDENT * depth)
