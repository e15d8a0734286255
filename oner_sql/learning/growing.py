"""Grows a tree with one count for each of its levels, and prunes it from the bottom up.

Each node offers its best split as an end, and a split by likelihood to go on below. Pruning then
picks a leaf, the end or the subtree, and charges for every extra rule.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from oner_sql.counting.node_counts import NodeCounts
from oner_sql.errors import SourceChangedError
from oner_sql.learning import branches
from oner_sql.learning.branches import Outlet, Passed
from oner_sql.learning.goals import check_own_cuts
from oner_sql.learning.search import Choice, Search
from oner_sql.learning.training import TrainingSet
from oner_sql.metrics.tally import ROWS, WEIGHT
from oner_sql.rules.nodes import Branch, Leaf, Node, Split
from oner_sql.rules.stats import ClassCounts, tidy
from oner_sql.rules.tree import Tree
from oner_sql.schema import limits
from oner_sql.schema.ordinals import Array
from oner_sql.splitting import choosing, levels
from oner_sql.splitting.candidates import Candidate, Goal, Partition
from oner_sql.sql import row_keys

# Where rules are rationed, an end is also tried with up to this many fewer sizes.
_SHORTER_ENDS = 12


@dataclass(eq=False)
class Bud:
    """A node while the tree grows."""

    goal: Goal
    # How many more splits may follow.
    depth: int
    path: Passed
    search: Search
    ends: list[Candidate] = field(default_factory=list)
    fork: Candidate | None = None
    # By the fork's group, for those that are worth searching.
    children: dict[int, "Bud"] = field(default_factory=dict)

    def goals(self) -> list[Goal]:
        """An end and, where splits may follow it, a fork."""
        objective, room = self.goal.objective, self.goal.max_rules
        if self.depth == 1 or room == 2:
            return [self.goal]
        return [self.goal, replace(self.goal, objective=objective.fork, is_fork=True)]

    def outlets(self, candidate: Candidate) -> list[Outlet]:
        counts = self.search.frontier.at((candidate.column, self.goal.node))
        return branches.outlets(candidate, counts.special, counts.low, self.path)


class Plan(NamedTuple):
    """One way to finish a node: a leaf if it has no split."""

    gain: float = 0.0
    rules: int = 1
    split: Candidate | None = None
    below: Mapping[int, "Plan"] = {}


class Grown(NamedTuple):
    tree: Tree
    # The rows that were held out, by (leaf, measure, class).
    tested: Array | None


def grow(training: TrainingSet, search: Search, end: Choice, fork: Choice | None) -> Bud:
    """From the root's choices, which all folds share one count for."""
    root = Bud(end.goal, training.options.depth, {}, search)
    if training.roles.per is None:
        _record(root, end, fork)
    else:
        _split_by_level(root, training)
    buds = [*root.children.values()]
    while buds := sorted(buds, key=lambda bud: -bud.goal.objective.loss)[: limits.MAX_OPEN_NODES]:
        search = _count_level(training, root, buds)
        goals = [bud.goals() for bud in buds]
        choices = iter(_choose(training, search, [goal for each in goals for goal in each]))
        for bud, each in zip(buds, goals, strict=True):
            _record(bud, next(choices), next(choices) if each[1:] else None)
        buds = [child for bud in buds for child in bud.children.values()]
    return root


def _choose(training: TrainingSet, search: Search, goals: Sequence[Goal]) -> list[Choice]:
    while True:
        columns = training.columns
        choices = search.choose(goals, columns)
        # Only the whole table shows whether a column that was screened out has too many levels.
        winners = (choice.best for choice in choices if choice.best is not None)
        training.root.fetch(
            [*dict.fromkeys(c.column for c in winners if c.partition.sets is not None)]
        )
        if training.columns == columns:
            return choices


def _count_level(training: TrainingSet, root: Bud, buds: Sequence[Bud]) -> Search:
    numbers = {bud: position for position, bud in enumerate(buds)}

    def skeleton(bud: Bud | None) -> Node:
        """The splits so far, with each open node's number at its leaf."""
        if bud is None or bud.fork is None:
            return Leaf(numbers.get(bud, -1) if bud else -1, ClassCounts(()))
        # Only rows that were held out can need a fallback, and testing for one costs time.
        taken = (o for o in bud.outlets(bud.fork) if o.is_rule or bud.goal.held_out is not None)
        below = (Branch(o.tests, skeleton(bud.children.get(o.group))) for o in taken)
        return Split(bud.fork.column, tuple(below))

    counter = training.root.counter
    node = row_keys.node_number(counter.engine.writer, skeleton(root))
    rows = sum(bud.goal.objective.node[ROWS].sum() for bud in buds)
    is_sparse = rows < 0.7 * root.goal.objective.node[ROWS].sum()
    counter = counter.regrouped(node=node, nodes=len(buds), sparse=bool(is_sparse))
    if root.goal.held_out is None:
        counter = counter.with_totals(
            counter.rows.sums_type(np.array([[b.goal.objective.node] for b in buds]))
        )
    search = Search(NodeCounts(counter, training.root.profile, training.options), training.screens)
    for position, bud in enumerate(buds):
        bud.search, bud.goal = search, replace(bud.goal, node=position)
    return search


def _record(bud: Bud, end: Choice, fork: Choice | None) -> None:
    goal = bud.goal
    if end.best is not None:
        check_own_cuts(end.best)
        bud.ends = [end.best]
        if end.best.table[:, ROWS].sum() != goal.objective.node[ROWS].sum():
            raise SourceChangedError
    if end.best is not None and goal.max_rules is not None and not goal.plain and bud.path:
        histogram = bud.search.histogram(end.best.column, goal)
        sizes = range(2, min(end.best.rules, _SHORTER_ENDS))
        shorter = (choosing.best_split(histogram, replace(goal, max_rules=size)) for size in sizes)
        bud.ends += bud.search.exact([each for each in shorter if isinstance(each, Candidate)])
    if fork is None or fork.best is None:
        return
    histogram = bud.search.histogram(fork.best.column, goal)
    bud.fork = choosing.assess(histogram, goal, fork.best.partition)
    room = goal.max_rules and goal.max_rules - bud.fork.rules + 1
    for outlet in bud.outlets(bud.fork):
        objective = goal.objective.at(bud.fork.table[outlet.group])
        is_large = (
            objective.node[ROWS].sum() >= max(goal.min_rows, 2) and objective.node[WEIGHT].any()
        )
        if outlet.is_rule and is_large and room != 1 and objective.loss > objective.penalty:
            path = {**bud.path, bud.fork.column: outlet.tests}
            child = replace(goal, objective=objective, max_rules=room)
            bud.children[outlet.group] = Bud(child, bud.depth - 1, path, bud.search)


def _split_by_level(root: Bud, training: TrainingSet) -> None:
    """Each level of `per` is learned as a table of its own would be."""
    assert training.roles.per is not None
    goal, histogram = root.goal, root.search.histogram(training.roles.per, root.goal)
    root.fork = choosing.assess(histogram, goal, Partition(sets=levels.each_alone(histogram)))
    weights = goal.objective.class_weight and tuple(goal.objective.class_weights.tolist())
    for outlet in root.outlets(root.fork):
        totals = root.fork.table[outlet.group]
        objective = replace(goal.objective, root=totals, node=totals, class_weight=weights)
        if outlet.is_rule and totals[WEIGHT].any() and objective.loss > 0:
            path = {histogram.column: outlet.tests}
            root.children[outlet.group] = Bud(
                replace(goal, objective=objective), root.depth, path, root.search
            )


def _plans(bud: Bud | None, depth: int) -> list[Plan]:
    """The plans that no smaller one is as good as, from the smallest up."""
    if bud is None or depth == 0:
        return [Plan()]
    # OneR's own rules are kept even where they gain nothing.
    plans = [] if bud.goal.plain and bud.ends and bud.ends[0].rules > 1 else [Plan()]
    plans += (Plan(end.gain, end.rules, end) for end in bud.ends)
    if bud.fork is not None and depth > 1:
        partial = [Plan(bud.fork.gain, bud.fork.rules, bud.fork)]
        for group, child in bud.children.items():
            below = _plans(child, depth - 1)
            partial = _worthwhile(
                [
                    Plan(
                        plan.gain + each.gain,
                        plan.rules + each.rules - 1,
                        plan.split,
                        {**plan.below, group: each},
                    )
                    for plan in partial
                    for each in below
                ],
                bud.goal.max_rules,
            )
        plans += partial
    return _worthwhile(plans, None if bud.goal.plain else bud.goal.max_rules)


def _worthwhile(plans: Sequence[Plan], max_rules: int | None) -> list[Plan]:
    kept: list[Plan] = []
    for plan in sorted(plans, key=lambda plan: (plan.rules, -plan.gain)):
        is_better = not kept or plan.gain > kept[-1].gain + 1e-9 * abs(kept[-1].gain)
        if is_better and plan.rules <= (max_rules or plan.rules):
            kept.append(plan)
    return kept if max_rules else kept[-1:]


def pruned(training: TrainingSet, root: Bud, depth: int) -> Grown:
    """The best tree of at most that depth."""
    if training.roles.per is not None:
        below = {group: _plans(child, depth)[-1] for group, child in root.children.items()}
        plan = Plan(split=root.fork, below=below)
    else:
        plan = _plans(root, depth)[-1]
        # A split that gains nothing still says which column came nearest.
        if plan.split is None and root.ends and root.ends[0].rules == 1:
            plan = Plan(split=root.ends[0])
    return assembled(training, root, plan)


def assembled(training: TrainingSet, root: Bud, plan: Plan) -> Grown:
    objective, held_out = root.goal.objective, root.goal.held_out
    tested: list[Array] = []

    def build(bud: Bud, plan: Plan) -> Node:
        objective, split = bud.goal.objective, plan.split
        assert split is not None
        fallback = (
            objective.predict(objective.node) if training.options.unseen == "majority" else None
        )
        held = split.table
        if held_out is not None:
            held = split.partition.grouped(
                bud.search.histogram(split.column, bud.goal, tested=True)
            )
        built = []
        for group, tests, is_rule in bud.outlets(split):
            if group in plan.below and plan.below[group].split is not None:
                built.append(Branch(tests, build(bud.children[group], plan.below[group])))
                continue
            tally = split.table[group]
            prediction = objective.predict(tally) if tally[WEIGHT].any() else fallback
            built.append(Branch(tests, Leaf(prediction, objective.stats(tally), not is_rule)))
            tested.append(held[group])
        columns = 1 if split.column == training.roles.per else len(training.roles.features)
        return Split(split.column, tuple(built), split.p_value(columns, training.repeats))

    if plan.split is None:
        node: Node = Leaf(objective.predict(objective.node), objective.stats(objective.node))
        tested.append(training.totals[held_out or 0])
    else:
        node = build(root, plan)
    weight, scale = training.roles.weight, objective.scale
    class_weights = objective.class_weight and tuple(map(tidy, objective.class_weights.tolist()))
    tree = Tree(
        node,
        objective.target,
        objective.predicts,
        None if weight is None else weight.name,
        class_weights or None,
        float(f"{scale.typical / scale.mean:.6g}"),
        training.roles.per is not None and not objective.for_bins,
    )
    return Grown(tree, None if held_out is None else np.array(tested)[np.argsort(tree.positions)])


def alone(training: TrainingSet, search: Search, candidate: Candidate) -> Tree:
    """The tree of just this split."""
    return assembled(training, Bud(candidate.goal, 1, {}, search), Plan(split=candidate)).tree


def root_choices(
    training: TrainingSet, search: Search, goals: Sequence[Goal]
) -> Iterator[tuple[Choice, Choice | None]]:
    """For each goal, the root's best end and its best fork."""
    depth = training.options.depth if training.roles.per is None else 1
    wanted = [Bud(goal, depth, {}, search).goals() for goal in goals]
    every = [goal for each in wanted for goal in each]
    choices = iter(search.choose(every, training.columns, sharpen=len(goals) == 1))
    for each in wanted:
        yield next(choices), next(choices) if each[1:] else None
