"""Levels that have an order share a rule only with their neighbours."""

from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import oner_sql
from oner_sql import OneRError

SIZES = ["small", "medium", "large", "vast"]


def table(levels, rates=(0.1, 0.8, 0.1, 0.8)):
    """Levels that alternate in risk, so that sorting them by it breaks their order."""
    positives = [np.arange(100) < 100 * rate for rate in rates]
    return pd.DataFrame({"x": np.repeat(levels, 100), "y": np.concatenate(positives)})


def sets_of(rows, **options):
    return oner_sql.bin(rows, "y", objective="rate", **options).cuts["x"]


@pytest.mark.parametrize(
    "levels",
    [
        ["95-99", "100-104", "660-664", "1000-1004"],
        ["< 1 year", "1 year", "2 years", "10+ years"],
        ["2017-12", "2018-01", "2018-02", "2018-10"],
        ["2017Q4", "2018Q1", "2018Q2", "2019Q1"],
        ["Under $10k", "$10k-$25k", "$25k to $100k", "$100k or more"],
        ["(-inf, -5]", "(-5, 2.5]", "(2.5, 10]", "(10, inf)"],
        ["0", "1", "2-3", "4-6"],
        ["<0", "0<=X<200", "200<=X<1,000", ">=1,000"],
    ],
    ids=lambda levels: levels[0],
)
def test_a_scale_is_ordered_unasked(levels):
    assert sets_of(table(levels)) == [[level] for level in levels]
    assert len(sets_of(table(levels), categorical="x")) == 2
    assert "are taken for a scale" in str(oner_sql.fit(table(levels), objective="rate"))


@pytest.mark.parametrize(
    "levels",
    [
        ["01234", "02134", "03100", "04400"],
        ["A1", "A2", "A10", "A11"],
        ["6 months", "9 months", "2 years", "3 years"],
        ["11", "21", "31-33", "44-45"],
        ["500m", "1km", "2km", "5km"],
        ["2018-01", "2018Q2", "2018-07", "2018Q4"],
        ["100-900", "200-800", "300-700", "400-600"],
    ],
    ids=lambda levels: levels[0],
)
def test_codes_are_not(levels):
    assert len(sets_of(table(levels))) == 2


def test_an_order_may_be_natural_listed_or_the_frames_own():
    grades = ["A1", "A2", "A10", "B1"]
    assert sets_of(table(grades), ordered=["x"]) == [[each] for each in grades]
    each_alone, rows = [[size] for size in SIZES], table(SIZES)
    assert sets_of(rows, ordered={"x": SIZES}) == each_alone
    assert sets_of(table([3, 1, 4, 2]), ordered={"x": [3, 1, 4, 2]}) == [[3], [1], [4], [2]]
    declared = rows.assign(x=pd.Categorical(rows["x"], SIZES, ordered=True))
    as_enum = pl.from_pandas(rows).cast({"x": pl.Enum(SIZES)})
    for frame in (declared, pa.table(declared), as_enum):
        assert sets_of(frame) == each_alone
    assert len(sets_of(rows.astype({"x": "category"}))) == 2


@pytest.mark.parametrize(
    ("unknown", "sets"),
    [
        (0.8, [["0-9", "unknown"], ["10-19"], ["20+"]]),
        (0.4, [["0-9"], ["10-19", "unknown"], ["20+"]]),
        (0.6, [["0-9"], ["10-19"], ["20+"], ["unknown"]]),
        (0.95, [["0-9"], ["10-19"], ["20+"], ["unknown"]]),
    ],
)
def test_a_level_outside_the_order_is_outside_the_trend(unknown, sets):
    rows = table(["0-9", "10-19", "20+", "unknown"], rates=(0.8, 0.4, 0.1, unknown))
    assert sets_of(rows) == sets_of(rows, monotonic=True) == sets
    card = oner_sql.fit(rows, scorecard=True, monotonic=True, cuts={"x": sets})
    assert len(card.rules) == len(sets)


def test_levels_outside_the_order_may_differ_and_take_the_last_rule():
    levels = ["0-9", "10-19", "20+", "none", "unknown"]
    rows = table(levels, rates=(0.4, 0.5, 0.5, 0, 1))
    assert sets_of(rows, max_rules=3) == [levels[:3], ["none"], ["unknown"]]


def test_levels_that_a_given_order_lacks_are_named():
    model = oner_sql.fit(table(SIZES), ordered={"x": ["small", "medium", "Large", "vast"]})
    assert "ordered gives no place to 'large' in x" in str(model)


@pytest.mark.parametrize(
    "options",
    [{"max_rules": 3}, {"objective": "rate", "depth": 2}, {"scorecard": True}],
    ids=str,
)
def test_only_neighbours_share_a_rule_in_any_model(options):
    levels = [f"{10 * i}-{10 * i + 9}" for i in range(12)]
    rows = table(levels, np.random.default_rng(0).choice([0.1, 0.9], 12))
    model = oner_sql.fit(rows, **options)
    assert len(model.rules) > 1
    for rule in model.rules:
        held = [at for at, level in enumerate(levels) if f"'{level}'" in rule.condition]
        assert held == list(range(held[0], held[-1] + 1))


@pytest.mark.parametrize(
    "options", [{"objective": "rate", "depth": 3}, {"scorecard": True}], ids=str
)
def test_monotonic_holds_along_ordered_levels(options):
    rng, levels = np.random.default_rng(0), ["0-9", "10-19", "20-29", "30+"]
    step, side = rng.integers(0, 4, 4000), rng.integers(0, 2, 4000)
    rates = np.array([[0.1, 0.6, 0.3, 0.7], [0.5, 0.3, 0.9, 0.6]])[side, step]
    rows = pd.DataFrame({"x": np.take(levels, step), "side": side, "y": rng.random(4000) < rates})
    model = oner_sql.fit(rows, monotonic={"x": "up"}, **options)
    for each in (0, 1):
        along = model.predict(pd.DataFrame({"x": levels, "side": each}))
        assert all(a <= b for a, b in pairwise(along)) and along[0] < along[-1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ordered": ["nope"]}, "no column"),
        ({"ordered": ["y"]}, "for features"),
        ({"ordered": {"x": ["Small", "Large"]}}, "fewer than two of the levels"),
        ({"ordered": True}, "must list columns"),
        ({"ordered": {"x": ["small", "small"]}}, "twice"),
        ({"monotonic": {"x": "up"}}, "unless --ordered"),
        ({"special": {"*": [0]}}, "no feature is a number"),
        (
            {"ordered": {"x": SIZES}, "monotonic": True, "cuts": {"x": [[s] for s in SIZES]}},
            "break",
        ),
    ],
    ids=str,
)
def test_what_cannot_apply_is_refused(options, cause):
    with pytest.raises(OneRError, match=cause):
        sets_of(table(SIZES), **options)


def test_special_values_may_be_for_every_number(command, tmp_path):
    rng = np.random.default_rng(0)
    a, b = rng.choice([-9, 1, 2, 3], (2, 400))
    rows = pd.DataFrame({"a": a, "b": b / 1, "x": np.repeat(SIZES, 100), "y": (a > 1) & (b < 3)})
    rows.to_parquet(path := tmp_path / "rows.parquet")
    named = {"special": {"a": [-9, 2], "b": [-9]}, "ordered": {"x": SIZES}}
    flags = ["--special", "*=-9", "--special", "a=2", "--ordered", f"x={','.join(SIZES)}"]
    assert (
        command("bin", path, "-t", "y", "--objective", "rate", *flags, "-o", tmp_path / "b.json")[0]
        == 0
    )
    assert oner_sql.load(tmp_path / "b.json") == oner_sql.bin(rows, "y", objective="rate", **named)
