"""Trees, rates and means: every engine learns DuckDB's, and its SQL scores as reported."""

import math
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pytest

import oner_sql
from oner_sql import OneRError
from tests.support.checks import assert_rules_hold_their_rows, scored


def subscribers(rows, seed=0):
    """Monthly contracts leave early on fibre; others leave when the bill is high."""
    rng = np.random.default_rng(seed)
    contract = rng.choice(["monthly", "one year", "two years"], rows, p=[0.5, 0.3, 0.2])
    line = rng.choice(["cable", "dsl", "fibre", "none"], rows)
    months, bill = rng.integers(0, 72, rows), rng.lognormal(4, 0.5, rows).round(3)
    at_risk = np.where(contract == "monthly", (line == "fibre") | (months < 16), bill > 110)
    spend = 1e6 + 40 * at_risk + 25 * (months > 40) + rng.normal(0, 5, rows)
    gaps = rng.random(rows) < 0.05
    return {
        "customer_id": rng.permutation(rows).tolist(),
        "contract": contract.tolist(),
        "line": line.tolist(),
        "months": months.tolist(),
        "bill": [None if gap else each for gap, each in zip(gaps, bill.tolist(), strict=True)],
        "share": rng.uniform(0.5, 2, rows).round(3).tolist(),
        "spend": spend.round(2).tolist(),
        "y": np.where(rng.random(rows) < np.where(at_risk, 0.85, 0.06), "left", "stayed").tolist(),
    }


FEATURES = ["contract", "line", "months", "bill"]
CASES = {
    "classes": {"depth": 3},
    "rate": {"depth": 3, "objective": "rate", "max_rules": 6},
    "mean": {"target": "spend", "depth": 3, "objective": "mean"},
    "per": {"per": "contract", "depth": 2, "features": FEATURES[1:]},
    "limits": {"depth": 3, "min_share": 0.1, "special": {"months": [0]}, "cuts": {"bill": [100]}},
    "weights": {"depth": 2, "objective": "rate", "weight": "share", "monotonic": True},
}


def assert_same_rules(model, expected):
    assert [(r.condition, r.rows) for r in model.rules] == [
        (r.condition, r.rows) for r in expected.rules
    ]
    assert [r.prediction for r in model.rules] == pytest.approx(
        [r.prediction for r in expected.rules]
    )


@pytest.mark.parametrize("case", CASES)
def test_every_engine_learns_the_same_tree_and_scores_as_it_counted(warehouse, case):
    columns, options = subscribers(600), {"features": FEATURES, **CASES[case]}
    source = warehouse.load(columns)
    model = oner_sql.fit(source, **options, **warehouse.access)
    assert len(model.features) > 1
    assert_same_rules(model, oner_sql.fit(pa.table(columns), **options))
    assert_rules_hold_their_rows(model, warehouse, source)
    audited = warehouse.run(model.audit_sql(source, dialect=warehouse.dialect))
    assert [int(row[3]) for row in audited[: len(model.rules)]] == [r.rows for r in model.rules]
    assert not model.audit(source, **warehouse.access).failures(max_psi=1e-6, max_shift=1e-6)
    if "monotonic" in options:
        assert set(directions(model)) <= {"up", "down"}


def directions(model):
    """Yield, for each split into intervals, how its branches' predictions run along the column."""
    pending = [model.to_dict()["tree"]["root"]]
    while pending:
        branches = pending.pop().get("branches", [])
        pending += [branch["then"] for branch in branches]
        intervals = [each["then"] for each in branches if each["tests"][0]["test"] == "interval"]
        if len(intervals) < 2:
            continue
        steps = np.diff([total / weight for total, weight in map(total_and_weight, intervals)])
        if (steps >= 0).all():
            yield "up"
        elif (steps <= 0).all():
            yield "down"
        else:
            yield "both ways"


def total_and_weight(node):
    """Return a saved node's weighted sum of the target, or its first class, and its weight."""
    if node["node"] == "split":
        return np.sum([total_and_weight(branch["then"]) for branch in node["branches"]], axis=0)
    stats = node["stats"]
    if stats["of"] == "moments":
        return stats["mean"] * stats["weight"], stats["weight"]
    weights = stats.get("weighted") or stats["counts"]
    return weights[0], sum(weights)


@pytest.mark.engines("duckdb", "sqlite")
@pytest.mark.parametrize("depth", [1, 2])
@pytest.mark.parametrize(("target", "objective"), [("y", "rate"), ("spend", "mean")])
def test_each_monotonic_split_runs_one_way_along_its_column(warehouse, target, objective, depth):
    rng = np.random.default_rng(0)
    months, is_monthly = rng.integers(0, 60, 1500), rng.random(1500) < 0.5
    # It falls with the months, but for a peak in the third year.
    risk = np.array([0.45, 0.1, 0.45, 0.1, 0.02])[months // 12] + 0.5 * is_monthly
    columns = {
        "months": months.tolist(),
        "contract": np.where(is_monthly, "monthly", "yearly").tolist(),
        "spend": rng.normal(risk, 0.2).round(3).tolist(),
        "y": np.where(rng.random(1500) < risk, "left", "stayed").tolist(),
    }
    source = warehouse.load(columns)
    features = ["months"] if depth == 1 else ["months", "contract"]
    options = {"features": features, "objective": objective, "depth": depth}

    def directions_under(monotonic):
        model = oner_sql.fit(source, target, monotonic=monotonic, **options, **warehouse.access)
        return set(directions(model))

    assert "both ways" in directions_under(False)
    assert directions_under(True) == {"down"}
    assert directions_under({"months": "down"}) == {"down"}
    assert directions_under({"months": "up"}) <= {"up"}


@pytest.mark.large
def test_a_large_table_is_screened_and_gives_the_rules_of_a_full_count(warehouse):
    columns = subscribers(110_000)
    source = warehouse.load(columns)
    for options in (
        {"depth": 2, "objective": "rate", "weight": "share", "holdout_where": "months = 30"},
        {"target": "spend", "objective": "mean"},
    ):
        options = {"features": FEATURES, **options}
        model = oner_sql.fit(source, **options, **warehouse.access)
        assert_same_rules(model, oner_sql.fit(pa.table(columns), screen=False, **options))


def test_missing_and_unseen_values_have_an_answer_at_every_split(warehouse):
    rows = pa.table(subscribers(900))
    odd = {
        "contract": ["weekly", None, "monthly", "monthly", "one year"],
        "line": ["dsl", "dsl", "satellite", None, "dsl"],
        "months": [30, 30, 30, None, None],
        "bill": [50.0, None, 50.0, 50.0, 1e9],
    }
    source = warehouse.load({"position": list(range(5)), **odd})
    for unseen in ("majority", "null"):
        model = oner_sql.fit(rows, features=FEATURES, depth=3, unseen=unseen)
        answers = [a for _, a in sorted(scored(model, warehouse, source, keep=["position"]))]
        assert answers == model.predict(pa.table(odd)).tolist()
        assert answers.count(None) == (0 if unseen == "majority" else 5)


def test_the_top_share_is_exact_and_comes_with_reasons(warehouse):
    columns = subscribers(305)
    model = oner_sql.fit(pa.table(columns), features=FEATURES, depth=2, objective="rate")
    outputs = {"keep": ["customer_id"], "top": 0.1, "key": "customer_id", "reason": "why"}
    found = scored(model, warehouse, warehouse.load(columns), **outputs)
    rates = model.predict(pa.table(columns)).tolist()
    best = sorted(zip(rates, columns["customer_id"], strict=True), key=lambda e: (-e[0], e[1]))
    assert [row[0] for row in found] == [key for _, key in best[: math.ceil(30.5)]]
    reasons = {rule.condition: rule.rate for rule in model.rules}
    assert [rate for _, rate, _ in found] == pytest.approx([reasons[why] for *_, why in found])


def test_bins_and_ranks_are_the_same_everywhere_and_deploy_as_evidence(warehouse):
    columns, options = subscribers(600), {"features": FEATURES, "objective": "rate"}
    source = warehouse.load(columns)
    bins = oner_sql.bin(source, "y", **options, **warehouse.access)
    assert bins.bins == oner_sql.bin(pa.table(columns), "y", **options).bins
    ranking = oner_sql.rank(source, "y", **options, **warehouse.access)
    assert {e.feature: e.information_value for e in ranking} == pytest.approx(
        bins.information_value, abs=1e-5
    )
    rows = warehouse.run(bins.to_sql(source, "woe", dialect=warehouse.dialect, keep=[]))
    for each, values in zip(bins.bins.values(), zip(*rows, strict=True), strict=True):
        assert Counter(round(value, 5) for value in values) == {
            round(b.weight_of_evidence, 5): b.rows for b in each
        }


def shifts(zone):
    """Busy on weekend evenings, by the clocks of that zone."""
    hours = np.random.default_rng(0).integers(0, 24 * 365, 500).tolist()
    times = [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=hour) for hour in hours]
    local = (each.astimezone(ZoneInfo(zone)) for each in times)
    return {"at": times, "y": [("calm", "busy")[t.weekday() > 4 and t.hour > 13] for t in local]}


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
def test_date_parts_deploy_on_the_raw_column(warehouse, zone):
    columns, options = shifts(zone), {"date_parts": True, "time_zone": zone, "depth": 2}
    model, source = oner_sql.fit(pa.table(columns), **options), warehouse.load(columns)
    assert (model.features, model.accuracy) == (["at"], 1)
    if zone != "UTC" and warehouse.dialect in ("sqlite", "mysql"):
        with pytest.raises(OneRError, match="time zone"):
            model.to_sql(warehouse.dialect)
        return
    assert_rules_hold_their_rows(model, warehouse, source)
    assert_same_rules(oner_sql.fit(source, **options, **warehouse.access), model)


@pytest.mark.engines("duckdb")
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"depth": 9}, "depth must be"),
        ({"max_rules": 1}, "max_rules must be"),
        ({"min_share": 5}, "min_share must be"),
        ({"per": "bill"}, "per takes a column of up to 100 levels"),
        ({"depth": 2, "method": "holte"}, "needs the method optimal"),
        ({"objective": "mean"}, "'y'"),
        ({"objective": "rate", "positive": "gone"}, "'gone'"),
        ({"monotonic": True}, "rates and means"),
        ({"max_rules": 2, "special": {"months": [0, 1]}}, "raise --max-rules"),
        ({"holdout_where": "months > 100"}, "no rows with a target pass"),
        ({"date_parts": True, "time_zone": "Mars/Olympus"}, "Mars/Olympus"),
    ],
    ids=str,
)
def test_what_cannot_be_learned_is_refused(warehouse, options, cause):
    with pytest.raises(OneRError, match=cause):
        oner_sql.fit(warehouse.load(subscribers(300)), **options, **warehouse.access)
