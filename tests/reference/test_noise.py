"""How often a fit announces a finding: on 40 tables of noise, and on data that has one."""

import pytest

import oner_sql
from tests.reference import data
from tests.support import noise

TABLES = 40


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("name", noise.OPTIONS)
def test_at_most_one_noise_table_in_twenty_gets_a_claim(name, report):
    most = (20_000, 50) if "scorecard" in name else (100_000, 200)  # as a card screens nothing out
    tables = (noise.table(seed, *most, name.endswith("mean")) for seed in range(TABLES))
    models = (oner_sql.fit(table, **noise.OPTIONS[name]) for table in tables)
    claimed = [seed for seed, model in enumerate(models) if noise.claims_something(model)]
    report(f"noise, {name}: {len(claimed)} of {TABLES} tables got a claim {claimed}")
    assert len(claimed) <= TABLES / 20


@pytest.mark.parametrize("name", noise.FLATTERING)
def test_noise_that_flatters_a_search_seldom_gets_a_claim(name, report):
    claims = sum(noise.claims_something(noise.flattered(name, seed)) for seed in range(20))
    report(f"noise, {name}: {claims} of 20 tables got a claim")
    assert claims <= 2


@pytest.mark.parametrize("options", [{}, {"depth": 3}, {"objective": "rate"}], ids=str)
@pytest.mark.parametrize("name", ["iris", "vote", "diabetes"])
def test_real_findings_get_one(name, options):
    model = oner_sql.fit(data.table(name), data.SCHEMA[name]["target"], **options)
    assert model.beats_baseline
    assert " predict" in str(model)
