"""One test finds a leak, whether it is in missing values, zeros, levels or intervals."""

import numpy as np
import pyarrow as pa
import pytest

import oner_sql
from tests.support.noise import numbers
from tests.support.tables import IRIS

ROWS = 3000


def flagged(columns, **options):
    """The columns that fit calls leaks. Rank must agree, and its gate must fail on them."""
    table = pa.table(columns)
    model, ranking = oner_sql.fit(table, **options), oner_sql.rank(table)
    assert set(model.leaks) == {each.feature for each in ranking if each.leak}
    assert len(ranking.failures()) == len(model.leaks)
    assert all(f"Possible leak in {name}" in str(model) for name in model.leaks)
    return set(model.leaks)


def some(rng, y, share):
    return y & (rng.random(len(y)) < share)


def tickets(y):
    return np.array([f"T-{i}" for i in range(len(y))])


def amounts(rng, y):
    return rng.lognormal(5, 1, len(y)).round(2)


def days(offsets):
    return np.datetime64("2024-01-01") + np.round(offsets).astype("timedelta64[D]")


def statuses(rng, y):
    return rng.choice(["new", "open", "late"], len(y))


# Each with the share of the positive class, and the column for that target.
LEAKS = {
    "a copy": (0.2, lambda rng, y: y),
    "a copy with 1.5% flipped": (0.2, lambda rng, y: y ^ (rng.random(len(y)) < 0.015)),
    "a ticket exactly when y": (0.3, lambda rng, y: pa.array(tickets(y), mask=~y)),
    "a ticket exactly when not y": (0.3, lambda rng, y: pa.array(tickets(y), mask=y)),
    "a ticket for a rare class": (0.01, lambda rng, y: pa.array(tickets(y), mask=~y)),
    "a counter exactly when y": (0.3, lambda rng, y: pa.array(np.cumsum(y), mask=~y)),
    "a list exactly when y": (0.3, lambda rng, y: [[1] if each else None for each in y]),
    "a ticket or an empty text": (0.3, lambda rng, y: np.where(y, tickets(y), "")),
    "a ticket or a word for none": (0.3, lambda rng, y: np.where(y, tickets(y), "none")),
    "a ticket for 40% of positives": (
        0.2,
        lambda rng, y: pa.array(tickets(y), mask=~some(rng, y, 0.4)),
    ),
    "closed for 40% of positives": (
        0.2,
        lambda rng, y: np.where(some(rng, y, 0.4), "closed", statuses(rng, y)),
    ),
    "one of 40 reasons for half of the positives": (
        0.2,
        lambda rng, y: np.where(some(rng, y, 0.5), tickets(y)[rng.integers(0, 40, len(y))], "-"),
    ),
    "one of 60 agents for 60% of positives": (
        0.15,
        lambda rng, y: np.where(
            some(rng, y, 0.6), tickets(y)[rng.integers(3, 63, len(y))], statuses(rng, y)
        ),
    ),
    "recoveries for 70% of positives, or NULL": (
        0.2,
        lambda rng, y: pa.array(amounts(rng, y), mask=~some(rng, y, 0.7)),
    ),
    "recoveries for 70% of positives, or 0": (
        0.2,
        lambda rng, y: np.where(some(rng, y, 0.7), amounts(rng, y), 0),
    ),
    "a code of -1 for 40% of positives": (
        0.2,
        lambda rng, y: np.where(some(rng, y, 0.4), -1, amounts(rng, y)),
    ),
    "a date with an AUC of 0.996": (0.2, lambda rng, y: days(30 * rng.normal(-3.75 * y))),
    "a score with an AUC of 0.99": (0.2, lambda rng, y: rng.normal(y, 0.3)),
    "a renewal for 80% of negatives": (
        0.2,
        lambda rng, y: pa.array(days(amounts(rng, y)), mask=~some(rng, ~y, 0.8)),
    ),
    "a flag on a 1% class and 1.5% of the rest": (
        0.01,
        lambda rng, y: y | (rng.random(len(y)) < 0.015),
    ),
    "a number that marks a 1% class": (0.01, lambda rng, y: rng.normal(6 * y)),
}
HONEST = {
    "a number with an AUC of 0.9": (0.5, lambda rng, y: rng.normal(1.8 * y)),
    "the same for a rare class": (0.02, lambda rng, y: rng.normal(1.8 * y)),
    "a number with an AUC of 0.97, whose ends are pure": (0.5, lambda rng, y: rng.normal(2.7 * y)),
    "hundreds of small levels that differ": (
        0.5,
        lambda rng, y: tickets(y)[
            rng.integers(0, 150, len(y)) + 150 * (y ^ (rng.random(len(y)) < 0.2))
        ],
    ),
    "a rare flag with forty times the rate": (
        0.05,
        lambda rng, y: rng.random(len(y)) < np.where(y, 0.62, 0.0085),
    ),
    "hundreds of small levels": (0.2, lambda rng, y: tickets(y)[rng.integers(0, 600, len(y))]),
    "a blank or two in a rare class": (
        0.004,
        lambda rng, y: pa.array(amounts(rng, y), mask=y & (np.cumsum(y) <= 2)),
    ),
}


def with_suspect(share, suspect, rows=ROWS):
    rng = np.random.default_rng(0)
    y = rng.permutation(rows) < rows * share
    return {**numbers(rng, rows, 2), "suspect": suspect(rng, y), "y": y}


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_of_a_class_is_flagged(name):
    assert flagged(with_suspect(*LEAKS[name])) == {"suspect"}


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_column_is_not(name):
    assert flagged(with_suspect(*HONEST[name])) == set()


def test_one_of_several_classes_may_well_lie_apart():
    assert oner_sql.rank(IRIS).failures() == []


@pytest.mark.parametrize(("share", "leaks"), [(0.15, set()), (0.4, {"status"})])
def test_a_level_must_hold_much_of_one_of_several_classes(share, leaks):
    rng = np.random.default_rng(0)
    y = rng.choice(["paid", "late", "lost"], ROWS)
    status = np.where(some(rng, y == "lost", share), "closed", statuses(rng, y))
    assert flagged({"status": status, "y": y}) == leaks


@pytest.mark.parametrize(
    "suspect",
    [
        lambda rng, y: np.where(some(rng, y, 0.1), "closed", statuses(rng, y)),
        lambda rng, y: np.where(some(rng, y, 0.1), 0, amounts(rng, y)),
        lambda rng, y: np.where(some(rng, y, 0.25), -amounts(rng, y), amounts(rng, y)),
    ],
    ids=["a level", "zero", "an interval"],
)
def test_a_sample_lets_no_leak_pass_although_its_column_cannot_win(suspect):
    columns = with_suspect(0.03, suspect, rows=100_000)
    columns["x0"] = np.random.default_rng(1).normal(columns["y"], 0.25)
    model = oner_sql.fit(pa.table(columns))
    assert (model.feature, "suspect" in model.leaks) == ("x0", True)
    assert [each.estimated for each in model.ranking if each.feature == "x1"] == [True]


# Each with the share of the amounts that are zero, and the column for those amounts.
LEAKS_OF_AN_AMOUNT = {
    "a date exactly when it is above 0": (
        0.7,
        lambda rng, y: pa.array(days(amounts(rng, y)), mask=y == 0),
    ),
    "a ticket exactly when it is above 0": (0.7, lambda rng, y: pa.array(tickets(y), mask=y == 0)),
    "paid for half of those above 0": (
        0.7,
        lambda rng, y: np.where(some(rng, y > 0, 0.5), "paid", statuses(rng, y)),
    ),
    "itself with 1% noise": (0, lambda rng, y: y * rng.normal(1, 0.01, len(y))),
    "the same among zeros": (0.7, lambda rng, y: y * rng.normal(1, 0.01, len(y))),
    "itself, but for 3% of the rows": (
        0,
        lambda rng, y: np.where(rng.random(len(y)) < 0.03, rng.permutation(y) + 0.01, y),
    ),
    "its reciprocal, where that is known": (
        0,
        lambda rng, y: pa.array(1 / y, mask=rng.random(len(y)) < 0.3),
    ),
}


def with_amount(zeros, suspect):
    rng = np.random.default_rng(0)
    y = np.where(rng.random(ROWS) < zeros, 0, rng.lognormal(3, 2.5, ROWS))
    return {**numbers(rng, ROWS, 2), "suspect": suspect(rng, y), "y": y}


@pytest.mark.parametrize("name", LEAKS_OF_AN_AMOUNT)
def test_a_leak_of_a_skewed_amount_is_flagged(name):
    assert flagged(with_amount(*LEAKS_OF_AN_AMOUNT[name]), objective="mean") == {"suspect"}


@pytest.mark.parametrize(
    ("zeros", "suspect"),
    [
        (0, lambda rng, y: y * rng.lognormal(0, 1, len(y))),
        (0.99, lambda rng, y: rng.random(len(y)) < 0.5),
        (0, lambda rng, y: pa.array(rng.random(len(y)), mask=y == y.max())),
    ],
    ids=["a loose likeness", "nearly all zeros", "missing for the largest"],
)
def test_an_honest_column_of_an_amount_is_not(zeros, suspect):
    assert flagged(with_amount(zeros, suspect), objective="mean") == set()
