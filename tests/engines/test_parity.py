"""The same data gives the same model on every engine, and a model deploys on any of them."""

import re
from collections import Counter
from functools import cache

import pytest

import oner_sql
from tests.support import tables
from tests.support.checks import assert_deploys, assert_scores_as_learned, scored
from tests.support.warehouses import DuckDB

FEATURES = [name for name in tables.every_kind(25) if name != "y"]


@cache
def loaded(warehouse, rows):
    columns = tables.every_kind(rows)
    if warehouse.dialect == "sqlite":
        del columns["price"]  # SQLite has no decimals
    home = DuckDB()
    return warehouse.load(columns), home.load(columns), home


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "holte", "unseen": "null"},
        {"method": "infogain", "missing": "omit"},
        {"target": "amount", "exclude": ["y"], "method": "clusters"},
        {"holdout": 0.25, "class_weight": "balanced", "special": {"mostly_zero": [0]}},
    ],
    ids=["default", "holte", "omit", "numeric target", "holdout"],
)
def test_a_small_table_gives_duckdbs_model(warehouse, options):
    source, twin, home = loaded(warehouse, 300)
    model = oner_sql.fit(source, **warehouse.access, **options)
    assert model == oner_sql.fit(twin, db=home.db, **options)


@pytest.mark.parametrize(
    "options",
    [{}, {"method": "logreg", "special": {"mostly_zero": [0]}}, {"holdout": 0.2}],
    ids=["default", "logreg", "holdout"],
)
@pytest.mark.large
def test_a_skewed_table_above_the_exactness_limit_gives_duckdbs_model(warehouse, options):
    source, twin, home = loaded(warehouse, 24_000)
    model = oner_sql.fit(source, **warehouse.access, **options)
    assert model == oner_sql.fit(twin, db=home.db, **options)
    if "holdout" not in options:
        assert_deploys(model, warehouse, source)


@pytest.mark.engines("zetasql")
def test_cells_and_zooming_in_bigquerys_dialect(warehouse, monkeypatch):
    monkeypatch.setattr("oner_sql.schema.limits.EXACT_ROWS", 100)
    monkeypatch.setattr("oner_sql.counting.refinement.CELLS", 30)
    source, twin, home = loaded(warehouse, 300)
    for options in ({"method": "logreg"}, {"holdout": 0.3, "key": "city"}):
        assert oner_sql.fit(source, **warehouse.access, **options) == oner_sql.fit(
            twin, db=home.db, **options
        )


@pytest.mark.parametrize(
    ("rows", "key"),
    [
        (300, None),
        (300, "city"),
        pytest.param(
            24_000,
            "city",
            marks=pytest.mark.large,
        ),
    ],
)
def test_cross_validation_gives_duckdbs_folds(warehouse, rows, key):
    source, twin, home = loaded(warehouse, rows)
    options = {"folds": 3, "key": key, "seed": 5, "features": ["visits", "plan", "joined"]}
    result = oner_sql.cross_validate(source, **warehouse.access, **options)
    assert result == oner_sql.cross_validate(twin, db=home.db, **options)


@pytest.mark.parametrize("feature", FEATURES)
def test_a_model_from_elsewhere_reproduces_its_counts_as_a_view(warehouse, feature, tmp_path):
    """Every engine learns DuckDB's model, so deploying that one covers each pair of engines."""
    source, twin, home = loaded(warehouse, 300)
    if feature == "price" and warehouse.dialect == "sqlite":
        columns = tables.every_kind(300)
        source, twin = warehouse.load(columns), home.load(columns)
    oner_sql.fit(twin, db=home.db, features=[feature], method="content").save(tmp_path / "m.json")
    model = oner_sql.load(tmp_path / "m.json")
    options = {"dialect": warehouse.dialect, "keep": ["y"], "rule_number": "number"}
    view = f"({model.scoring_sql(source, **options)}) AS scores"
    if warehouse.has_views:
        view = warehouse.fresh_name()
        warehouse.run(model.scoring_sql(source, view=view, **options))
    assert_scores_as_learned(model, warehouse, view)
    assert_deploys(model, warehouse, source)


def test_evaluating_predicting_and_probabilities_agree_with_training(warehouse):
    source, _, _ = loaded(warehouse, 300)
    model = oner_sql.fit(source, features=["visits"], **warehouse.access)
    assert model.evaluate(source, **warehouse.access) == model.training
    by_prediction = Counter()
    for rule in model.rules:
        by_prediction[rule.prediction] += rule.rows
    assert Counter(model.predict(source, **warehouse.access)) == by_prediction
    class_sizes = [sum(rule.counts[label] for rule in model.rules) for label in model.classes]
    shares = model.predict(source, probabilities=True, **warehouse.access)
    assert shares.sum(axis=0) == pytest.approx(class_sizes)
    _, *columns = zip(*scored(model, warehouse, source, keep=[], probabilities=True), strict=True)
    assert [sum(column) for column in columns] == pytest.approx(class_sizes)
    assert all(isinstance(share, float) for share in columns[0])


def test_a_select_is_used_as_written_and_a_filter_reaches_every_scan(warehouse):
    source, twin, home = loaded(warehouse, 300)
    statements, where = [], "visits > 5 OR plan = 'none' -- a comment"
    options = {"exclude": ["active"], **warehouse.access}  # a SELECT in SQLite has no booleans
    model = oner_sql.fit(source, where=where, trace=statements.append, **options)
    scans = [sql for sql in statements if f"FROM {source} AS t" in sql and "LIMIT 0" not in sql]
    assert scans
    assert all(re.search(r"AS t\s+WHERE \(visits > 5 OR plan = 'none'\)", sql) for sql in scans)
    assert model == oner_sql.fit(twin, db=home.db, where=where, exclude=["active"])
    assert model == oner_sql.fit(f"SELECT * FROM {source} WHERE {where}\n;", **options)
    changes = re.compile(r"\s*(CREATE|DROP|INSERT|UPDATE|DELETE|ALTER)", re.IGNORECASE)
    assert not [sql for sql in statements if changes.match(sql)]


@pytest.mark.cannot_run_on("zetasql", reason="it has no DDL")
@pytest.mark.parametrize("kind", ["view", "table"])
def test_scores_go_to_a_new_view_or_table_and_overwrite_only_on_request(warehouse, kind):
    source = warehouse.load({"x": [1, 2, 3, 7, 8, 9], "y": list("aaabbb")})
    model, name = oner_sql.fit(source, **warehouse.access), warehouse.fresh_name()
    model.score(source, **{kind: name}, **warehouse.access)
    with pytest.raises(oner_sql.OneRError, match="--replace"):
        model.score(source, **{kind: name}, where="x > 8", **warehouse.access)
    with pytest.raises(oner_sql.OneRError):
        model.score(source, **{kind: name}, where="nonsense > 8", replace=True, **warehouse.access)
    assert len(warehouse.run(f"SELECT * FROM {name}")) == 6
    model.score(source, **{kind: name}, where="x > 8", replace=True, **warehouse.access)
    assert warehouse.run(f"SELECT * FROM {name}") == [(9, "b", "b")]
    with pytest.raises(oner_sql.OneRError, match="being scored"):
        model.score(source, **{kind: source}, replace=True, **warehouse.access)


def test_scores_go_to_a_file(warehouse, tmp_path):
    source = warehouse.load({"x": [1, 2, 3, 7, 8, 9], "y": list("aaabbb")})
    model = oner_sql.fit(source, **warehouse.access)
    model.score(source, path=tmp_path / "out.csv", keep=["x"], where="x = 8", **warehouse.access)
    assert (tmp_path / "out.csv").read_text() == "x,prediction\n8,b\n"


def test_the_binned_table_has_the_reported_counts(warehouse):
    source, _, _ = loaded(warehouse, 300)
    binning = oner_sql.bin(
        source,
        features=["amount", "joined"],
        bins=3,
        method="content",
        labels=["lo", "mid", "hi"],
        **warehouse.access,
    )
    rows = warehouse.run(
        f"SELECT joined FROM ({binning.to_sql(source, dialect=warehouse.dialect)}) AS b"
    )
    assert Counter(label for (label,) in rows) == dict(
        zip(["lo", "mid", "hi", None], binning.counts["joined"], strict=True)
    )
