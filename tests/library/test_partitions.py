"""Evaluating, auditing, `top` and the report take one partition or several, whatever made them.

A model has just one, so these tests go below the public interface.
"""

import duckdb
import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from sklearn.metrics import roc_auc_score
from sqlglot import exp

import oner_sql
from oner_sql.counting import roles
from oner_sql.evaluating import evaluate, monitor
from oner_sql.learning import fitting
from oner_sql.learning.training import prepare
from oner_sql.results.tree import Tree
from oner_sql.rules.nodes import Branch, Leaf, Split
from oner_sql.rules.stats import ClassCounts
from oner_sql.rules.tests import intervals
from oner_sql.schema.access import Access
from oner_sql.schema.columns import Kind
from oner_sql.schema.options import Options
from oner_sql.scoring.binding import NewRows
from oner_sql.sources.opening import opened
from oner_sql.sql.case import CaseBuilder
from oner_sql.sql.dialects import DUCKDB
from oner_sql.sql.exports import Export
from oner_sql.sql.scoring import Outputs
from oner_sql.sql.writer import ComputedColumn, case


def loans(seed, oldest=70, rows=500):
    rng = np.random.default_rng(seed)
    age, debt = rng.integers(20, oldest, rows), rng.integers(0, 100, rows)
    bad = rng.random(rows) < 0.05 + 0.3 * (age <= 35) + 0.4 * (debt > 60)
    return pd.DataFrame({"id": range(rows), "age": age, "debt": debt, "bad": bad})


def points_of(frame):
    return (frame["age"] <= 35) * 1 + (frame["debt"] > 60) * 2


def rows_of(frame):
    return NewRows(frame, Access(), where=None, reading={})


@pytest.fixture(scope="module")
def trees():
    cuts = {"age": [35], "debt": [60]}
    bins = oner_sql.bin(loans(0), "bad", objective="rate", features=list(cuts), cuts=cuts)
    return bins.learned.trees


@pytest.fixture(scope="module")
def bands(trees):
    """A predictor whose segments are the bands of a sum of two partitions' points."""
    points = {"age": [1, 0, 0], "debt": [0, 2, 0]}

    def total(writer, columns):
        cases = CaseBuilder(writer, columns)
        first, second = (cases.doubles(trees[name].partition, points[name]) for name in points)
        return exp.Add(this=first, expression=second)

    inputs = {name: tree.partition.sources[0] for name, tree in trees.items()}
    score = ComputedColumn("score", Kind.FLOAT, inputs=inputs, expression=total)
    counts = pd.crosstab(points_of(loans(0)), loans(0)["bad"]).to_numpy().tolist()
    leaves = [Leaf(bad / (good + bad), ClassCounts((good, bad))) for good, bad in counts]
    branches = zip(intervals([0.5, 1.5, 2.5]), leaves, strict=True)
    root = Split(score, tuple(Branch((test,), leaf) for test, leaf in branches))
    return Tree(root, trees["age"].target, "rate").predictor


def test_several_partitions_are_each_audited(trees):
    predictors = [tree.predictor for tree in trees.values()]
    age, debt = monitor.audit(predictors, rows_of(loans(1, oldest=40)), by=None, period=None)
    assert age.failures(max_psi=0.2) != []
    assert debt.failures(max_psi=0.2) == []
    assert debt.rules[1].row_count == (loans(1, oldest=40)["debt"] > 60).sum()


def test_bands_of_a_sum_are_evaluated_and_audited(bands):
    new = loans(1)
    (result,) = evaluate.evaluate([bands], rows_of(new.rename(columns=str.upper)))
    assert result.auc == pytest.approx(roc_auc_score(new["bad"], bands.averages[points_of(new)]))
    (audit,) = monitor.audit([bands], rows_of(new), by=None, period=None)
    assert [rule.row_count for rule in audit.rules] == np.bincount(points_of(new)).tolist()
    assert "2.5" in str(audit)


def test_bands_of_a_sum_give_the_top_rows(bands):
    new = loans(1)
    export, outputs = Export(bands, [], {}, DUCKDB), Outputs.named({"top": 0.2, "key": "id"})
    top = duckdb.sql(export.scores(export.scan("new", labels=False, outputs=outputs), outputs)).df()
    ranked = new.assign(rate=bands.averages[points_of(new)]).sort_values(
        ["rate", "id"], ascending=[False, True]
    )
    assert top["id"].tolist() == ranked["id"][:100].tolist()


def test_a_target_may_be_an_expression():
    given = {"objective": "mean", "features": ("age", "debt"), "depth": 2}
    frame, options = loans(0), Options(**given)

    def signed_debt(writer, columns):
        debt = exp.Mul(this=writer.column(columns["debt"]), expression=writer.double(1.0))
        return case([(writer.column(columns["bad"]), exp.Neg(this=debt))], debt)

    with opened(frame, Access(), roles.usage_of(options, "id", [], True)) as source:
        inputs = {name: source.column(name) for name in ("debt", "bad")}
        target = ComputedColumn("signed", Kind.FLOAT, inputs=inputs, expression=signed_debt)
        setup = roles.assign_roles(source, options, "id")
        setup = replace(setup, roles=replace(setup.roles, target=target))
        fit = fitting.fit(prepare(source, setup, options), has_holdout=False)

    with_column = frame.assign(signed=np.where(frame["bad"], -1.0, 1.0) * frame["debt"])
    expected = oner_sql.fit(with_column, "signed", **given)
    assert len(expected.rules) > 2
    assert fit.tree.predictor.rules == expected.rules
    (result,) = evaluate.evaluate([fit.tree.predictor], rows_of(frame))
    (audit,) = monitor.audit([fit.tree.predictor], rows_of(frame), by=None, period=None)
    assert result.r2 == pytest.approx(expected.training.r2)
    assert audit.drop == pytest.approx(0, abs=1e-6)
