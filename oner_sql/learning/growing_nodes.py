"""A node while its tree grows, with the splits that pruning will choose among."""

from dataclasses import replace

from oner_sql.errors import SourceChangedError
from oner_sql.learning import monotonic
from oner_sql.learning.branches import GroupBranch, TestsPassed, branches_of
from oner_sql.learning.search import ColumnSearch
from oner_sql.schema.columns import Column
from oner_sql.splitting.candidates import Candidate
from oner_sql.splitting.criteria import Criterion
from oner_sql.splitting.groupings import LevelGrouping
from oner_sql.splitting.splitters.splitter import Splitter


class GrowingNode:
    """A growing node keeps two ways to split its rows, until pruning picks one or neither.

    The branches of a terminal split are leaves. Those of the inner split lead to child nodes,
    which may be split again. The inner split is binary, unless `per` asked for it.
    """

    def __init__(
        self, splitter: Splitter, depth: int, search: ColumnSearch, passed: TestsPassed
    ) -> None:
        # The splitter of its terminal splits.
        self.splitter = splitter
        # How many splits deep its subtree may be.
        self.depth = depth
        # The search that holds its counts.
        self.search = search
        self.passed = passed
        # The best terminal split, and then any with fewer rules.
        self.terminal_splits: list[Candidate] = []
        self.inner_split: Candidate | None = None
        # By the inner split's group, for the groups that are worth searching.
        self.children: dict[int, GrowingNode] = {}

    @property
    def criterion(self) -> Criterion:
        return self.splitter.criterion

    @property
    def rows(self) -> float:
        return float(self.criterion.node_sums.rows)

    def branches(self, split: Candidate) -> list[GroupBranch]:
        """Return the branches of one of its splits."""
        counts = self.search.counts.at((split.column, self.splitter.node_position))
        return branches_of(split, self.splitter, counts, self.passed)

    def join(self, search: ColumnSearch, position: int) -> None:
        """Become the node at that position in the search of all the nodes at its depth."""
        self.search = search
        self.splitter = replace(self.splitter, node_position=position)

    def take_terminal_split(self, split: Candidate) -> None:
        """Keep the best terminal split and, where rules are rationed, smaller ones like it."""
        self.splitter.check_given_cuts(split)
        if split.groups.rows.sum() != self.rows:
            raise SourceChangedError
        self.terminal_splits = [split]
        is_root = not self.passed
        if not is_root:  # the root has all the rules to itself
            self.add_smaller_splits()

    def add_smaller_splits(self) -> None:
        """Add splits of the terminal split's column that have fewer rules, if it has none yet."""
        if len(self.terminal_splits) != 1:
            return
        (split,) = self.terminal_splits
        splitters = self.splitter.for_fewer_rules(split.rules)
        if not splitters:
            return
        histogram = self.search.histogram(split.column, self.splitter)
        found = []
        for splitter in splitters:
            smaller = splitter.best_split(histogram)
            if smaller is not None:
                found.append((splitter, smaller))
        self.terminal_splits += self.search.with_exact_counts(found)

    def take_binary_split(self, split: Candidate) -> None:
        """Keep the best binary split, and make a child for each branch that could be split."""
        # It was chosen by a likelihood, but pruning compares gains by the node's own criterion.
        histogram = self.search.histogram(split.column, self.splitter)
        split = self.splitter.assess(histogram, split.grouping)
        self.inner_split = split
        max_rules = self.splitter.max_rules
        if max_rules is not None:
            max_rules -= split.rules - 1  # each other branch needs a rule
        for branch in self.branches(split):
            criterion = self.criterion.for_child(split.groups[branch.group])
            if branch.is_rule and max_rules != 1 and self._is_worth_searching(criterion):
                splitter = replace(
                    self.splitter,
                    criterion=criterion,
                    max_rules=max_rules,
                    prediction_range=monotonic.range_below(self.splitter, split, branch.group),
                )
                passed = {**self.passed, split.column: branch.tests}
                child = GrowingNode(splitter, self.depth - 1, self.search, passed)
                self.children[branch.group] = child

    def _is_worth_searching(self, child: Criterion) -> bool:
        if child.node_sums.rows < max(self.splitter.least_rows, 2) or not child.node_sums.weight:
            return False
        return child.loss > child.penalty

    def split_by_level(self, per: Column) -> None:
        """Make a child for each level of a column, to be learned as a table of its own would be."""
        histogram = self.search.histogram(per, self.splitter)
        split = self.splitter.assess(histogram, LevelGrouping.each_alone(histogram))
        self.inner_split = split
        for branch in self.branches(split):
            criterion = self.criterion.for_own_table(split.groups[branch.group])
            if branch.is_rule and criterion.node_sums.weight and criterion.loss > 0:
                splitter = replace(self.splitter, criterion=criterion)
                child = GrowingNode(splitter, self.depth, self.search, {per: branch.tests})
                self.children[branch.group] = child
