"""Claims on seeded tables of realistic shapes, and the leak gate on honest public data."""

from itertools import product

import pytest

import oner_sql
from tests.reference import data
from tests.support import realistic

SEEDS = range(5)
MODELS = {"depth 1": {}, "depth 3": {"depth": 3}, "card": {"scorecard": True}}
every_model = pytest.mark.parametrize(
    ("objective", "sort"),
    [
        *product(["accuracy", "rate", "mean"], ["depth 1", "depth 3"]),
        *product(["rate", "mean"], ["card"]),
    ],
)


def fitted(objective, sort, has_signal):
    for shape, seed in product(realistic.SHAPES, SEEDS):
        case = realistic.case(shape, objective, seed, has_signal)
        table, options = case.table, {**MODELS[sort], **case.options}
        if shape == "grouped":
            table, options = realistic.grouped(table), {"count": "n", **options}
        yield f"{shape} {seed}", oner_sql.fit(table, "y", **options), case


@every_model
def test_at_most_one_table_in_twenty_without_signal_gets_a_claim(objective, sort, report):
    models = {name: model for name, model, _ in fitted(objective, sort, has_signal=False)}
    claimed = [name for name, model in models.items() if model.beats_baseline or model.leaks]
    report(f"realistic noise, {objective}, {sort}: {len(claimed)} of {len(models)} claims")
    assert len(claimed) <= len(models) / 20


@every_model
def test_no_model_with_a_claim_is_worse_than_its_baseline_on_new_rows(objective, sort, report):
    gains = {
        name: realistic.gain_on_new_rows(model, case.new_rows)
        for name, model, case in fitted(objective, sort, has_signal=True)
        if model.beats_baseline
    }
    report(f"realistic signal, {objective}, {sort}: {len(gains)} claims")
    assert len(gains) >= 8
    assert {name: gain for name, gain in gains.items() if gain <= 0} == {}


@every_model
def test_a_grouped_table_gives_the_model_of_its_rows(objective, sort):
    rows = realistic.case("grouped", objective, seed=0, has_signal=True).table
    options = {"objective": objective, **MODELS[sort]}
    model = oner_sql.fit(realistic.grouped(rows), "y", count="n", **options)
    assert str(model) == str(oner_sql.fit(rows, "y", **options))


@pytest.mark.parametrize(
    "name",
    ["credit_g", "credit_a", "adult_sample", "diabetes", "titanic", "heart_c", "breastcancer"],
)
def test_the_leak_gate_passes_honest_data(name):
    assert oner_sql.rank(data.table(name), data.SCHEMA[name]["target"]).failures() == []
