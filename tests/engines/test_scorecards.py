"""A scorecard is learned, scored and audited alike on every engine, by every route."""

import math
from collections import Counter
from functools import cache

import pyarrow as pa
import pytest

import oner_sql
from oner_sql.counting import products
from tests.support import loans
from tests.support.checks import scored

ROWS = 600
TRAINING = loans.loans(ROWS)
CARDS = {
    "rate": ("bad", {"weight": "w", "scale": (600, 50, 20), "special": {"*": [-1]}}),
    "mean": ("loss", {"count": "n"}),
}
every_card = pytest.mark.parametrize("name", CARDS)


def fit(name, source, **more):
    target, options = CARDS[name]
    return oner_sql.fit(source, target, scorecard=True, features=loans.FEATURES, **options, **more)


@cache
def card_for(name):
    return fit(name, pa.table(TRAINING))


@pytest.fixture(scope="session")
def source(warehouse):
    return warehouse.load(TRAINING)


def test_a_sampled_card_for_a_rate_is_that_of_duckdb(warehouse, source, monkeypatch):
    monkeypatch.setattr(products, "LARGEST_UNSAMPLED", 100)
    monkeypatch.setattr(products, "_SAMPLE_ROWS", 400)
    # So few rows cannot show that a hash is even.
    monkeypatch.setattr("oner_sql.counting.fold_plans._MAX_BUCKET_SHARE", 1)
    monkeypatch.setattr("oner_sql.counting.fold_plans._FOLD_SIZE_DEVIATIONS", 50)
    card = fit("rate", source, **warehouse.access)
    monkeypatch.setattr(products, "_SAMPLE_ROWS", ROWS * 2)
    whole = fit("rate", pa.table(TRAINING))
    monkeypatch.setattr(products, "_SAMPLE_ROWS", 400)
    at_home = fit("rate", pa.table(TRAINING))
    assert (card.base_points, card.rules) == (at_home.base_points, at_home.rules)
    assert card.rules != whole.rules
    assert len(card.features) == 4


def test_a_card_for_a_mean_with_a_holdout_is_that_of_duckdb(warehouse, source):
    card = fit("mean", source, holdout=0.3, **warehouse.access)
    assert card == fit("mean", pa.table(TRAINING), holdout=0.3)
    assert card.holdout.r2 > 0.6


@every_card
def test_the_emitted_query_gives_each_rows_score_and_reasons(warehouse, source, name):
    card, rows = card_for(name), loans.as_rows(TRAINING)
    found = scored(card, warehouse, source, points="score", reason="why")
    by_id = {row[0]: row[len(TRAINING) :] for row in found}
    predictions, on_lines = card.predict(pa.table(TRAINING)), Counter()
    for row, expected in zip(rows, predictions, strict=True):
        prediction, score, *reasons = by_id[row["id"]]
        assert score == pytest.approx(loans.score_of(card, row), abs=1e-9)
        assert prediction == pytest.approx(expected, rel=1e-9)
        assert reasons == loans.reasons_of(card, row, are_safer=name == "rate")
        copies = row["n"] if name == "mean" else 1
        on_lines.update({line.condition: copies for line in loans.lines_of(card, row)})
    assert on_lines == Counter({line.condition: line.rows for line in card.rules})


@every_card
def test_the_query_and_the_dbt_test_compute_the_librarys_figures(warehouse, tmp_path, name):
    now = loans.loans(ROWS, seed=1, older=9)
    now["home"][:40] = ["boat"] * 25 + [None] * 15
    for target in ("bad", "loss"):
        now[target][30:70] = [None] * 40
    now["loss"] = [each and each * 1.2 for each in now["loss"]]
    card, source = card_for(name), warehouse.load(now)
    result = card.audit(pa.table(now))

    rows = warehouse.run(card.audit_sql(source, dialect=warehouse.dialect))
    for row, record in zip(rows, result.records(), strict=True):
        expected = list(record.values())
        pairs = zip(row, expected, strict=True)
        found = [float(a) if isinstance(b, int | float) else a for a, b in pairs]
        assert found == pytest.approx(expected, abs=1e-6)

    gates = dict.fromkeys(("max_psi", "max_unseen", "max_shift", "max_drop"), 0)
    *_, path = card.to_dbt(tmp_path, "rows", dialect=warehouse.dialect, **gates)
    test = path.read_text().split("\n", 1)[1].replace("{{ ref('rows') }}", source)
    _, features, psi, unseen, shift, _, drop = zip(*warehouse.run(test), strict=True)
    by_feature = dict(zip(features, map(float, psi), strict=True))
    assert by_feature == pytest.approx({None: result.psi, **result.features}, abs=1e-6)
    largest = [float(max(each)) for each in (unseen, shift, drop)]
    assert largest == pytest.approx([result.unseen, result.shift, result.drop], abs=1e-6)
    assert result.unseen > 0.05


def test_the_emitted_audit_reproduces_every_lines_count(warehouse, source):
    card = card_for("rate")
    rows = warehouse.run(card.audit_sql(source, dialect=warehouse.dialect, labels=False))
    found = [(row[1], int(row[5])) for row in rows[: len(card.rules)]]
    assert found == [(line.condition, line.rows) for line in card.rules]


@cache
def tree():
    return oner_sql.fit(pa.table(TRAINING), "bad", features=loans.FEATURES, depth=2)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("rate", {"limit": 25, "points": "score"}),
        ("rate", {"top": 0.051, "value": "debt"}),
        ("mean", {"top": 0.051, "keep": ["id"]}),
        ("tree", {"limit": 25, "value": "debt", "keep": ["id"]}),
        ("tree", {"top": 0.97, "value": "debt"}),
    ],
    ids=str,
)
def test_a_call_list_is_that_of_a_plain_sort(warehouse, source, model, options):
    table = pa.table(TRAINING)
    if model == "tree":
        fitted, levels = tree(), tree().predict(table, probabilities=True)[:, 1]
    else:
        fitted, levels = card_for(model), card_for(model).predict(table)
    values = TRAINING[options["value"]] if "value" in options else [1] * ROWS
    worth = [-math.inf if v is None else level * v for level, v in zip(levels, values, strict=True)]
    best_first = sorted(zip(worth, TRAINING["id"], strict=True), key=lambda r: (-r[0], r[1]))
    size = options.get("limit") or math.ceil(options["top"] * ROWS)

    rows = scored(fitted, warehouse, source, key="id", **options)
    assert [row[0] for row in rows] == [key for _, key in best_first[:size]]
    assert len(rows[0]) == len(options.get("keep", TRAINING)) + 1 + ("points" in options)


@pytest.mark.cannot_run_on("zetasql", reason="it has no DDL")
def test_a_view_and_an_evaluation_in_the_engine(warehouse, source):
    card, view = card_for("rate"), warehouse.fresh_name()
    card.score(source, view=view, keep=["id"], points="score", **warehouse.access)
    scores = {key: score for key, _, score in warehouse.run(f"SELECT * FROM {view}")}
    assert scores == {row["id"]: loans.score_of(card, row) for row in loans.as_rows(TRAINING)}
    assert card.evaluate(source, **warehouse.access).auc == pytest.approx(card.training.auc)
