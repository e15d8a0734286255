"""Models are saved whole, and a damaged or edited file is refused or harmless."""

import itertools
import json
import random
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

import oner_sql
from oner_sql import OneRError
from tests.support import shops, tables
from tests.support.tables import IRIS

SAVED = Path(__file__).parent / "saved_models"
# Their conditions are worded afresh from the tree, to state special values, ranges and zones.
REWORDED = {"v1_intervals", "v1_special_and_bounds", "v2_tree_with_date_parts"}
EDITS = [None, -1, "'); DROP TABLE t; --\n", [], {}, True, [[1]], 10**30, 0, 1e299, 1e-320]


def saved(pattern):
    """Never regenerate these files: they stand for the models that users have."""
    return pytest.mark.parametrize("path", sorted(SAVED.glob(pattern)), ids=lambda path: path.stem)


def new_rows():
    return pa.table({"w": [0.5, 1, 2.25, 3] * 30, **tables.every_kind(120, seed=5)})


@saved("v1_*.json")
def test_format_1_opens_whole(path, tmp_path):
    model, document = oner_sql.load(path), saved_document(path)
    found = json.loads(json.dumps(model.to_dict()))
    for rule in document["rules"]:
        for name in ("test", "value", "weights"):  # these are in the tree now
            rule.pop(name, None)
    names = "target classes feature cuts total correct rules ranking skipped left_out notes holdout"
    assert_holds(found, {name: document[name] for name in names.split()})
    model.save(tmp_path / "again.json")
    assert oner_sql.load(tmp_path / "again.json") == model


@saved("v2_*.json")
def test_format_2_opens_whole(path, tmp_path):
    oner_sql.load(path).save(tmp_path / "again.json")
    assert_holds(json.loads((tmp_path / "again.json").read_text()), saved_document(path))


def without_conditions(document):
    if isinstance(document, dict):
        return {k: without_conditions(v) for k, v in document.items() if k != "condition"}
    return [*map(without_conditions, document)] if isinstance(document, list) else document


def saved_document(path):
    document = json.loads(path.read_text())
    return without_conditions(document) if path.stem in REWORDED else document


def assert_holds(found, expected):
    """A later release may add fields."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_holds(found[name], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == (pytest.approx(expected) if isinstance(expected, float) else expected)


@pytest.mark.parametrize(
    "expected",
    [json.loads(line) for line in (SAVED / "audits.jsonl").read_text().splitlines()],
    ids=lambda each: each["model"],
)
def test_a_saved_model_audits_as_it_did_in_the_release_that_saved_it(expected):
    result = oner_sql.load(SAVED / f"{expected['model']}.json").audit(new_rows())
    for name in ("psi", "unseen", "drop"):
        assert getattr(result, name) == pytest.approx(expected[name])
    assert [rule.row_count for rule in result.rules] == expected["rows"]
    assert [getattr(rule, "correct", None) for rule in result.rules] == expected["correct"]


def places(value, path=()):
    """Every field, but of a list only the first and the last item."""
    if isinstance(value, dict | list) and value:
        for key in value if isinstance(value, dict) else sorted({0, len(value) - 1}):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def edited(text, place, edit):
    document = holder = json.loads(text)
    for key in place[:-1]:
        holder = holder[key]
    holder[place[-1]] = edit
    return json.dumps(document)


def is_refused(path, tried=()):
    """Otherwise it must print, and its SQL must be the statements asked for and no more.

    `tried` describes what is known to do so.
    """
    try:
        found = oner_sql.load(path)
        if tried and repr(found.learned) in tried:
            return False
        if isinstance(found, oner_sql.Model):
            statements = [found.scoring_sql("t", reason=True), found.audit_sql("t")]
            assert found.summary()
        else:
            statements = [found.to_sql("t")]
    except OneRError:
        return True
    assert str(found)
    assert len(duckdb.extract_statements(";".join(statements))) == len(statements)
    return False


@saved("*.json")
def test_a_single_edit_is_refused_or_harmless(path, tmp_path):
    """Here a sample of them; tests/integration tries every field."""
    text, copy = path.read_text(), tmp_path / "edited.json"
    edits = list(itertools.product(places(json.loads(text)), EDITS))
    refused = 0
    for place, edit in random.Random(0).sample(edits, 20):
        copy.write_text(edited(text, place, edit))
        refused += is_refused(copy)
    assert refused > 3


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "not JSON"),
        (lambda text: "[" * 100_000, "not JSON"),
        (lambda text: "{}", "not an oner_sql model"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 3'), "newer.*upgrade"),
        (lambda text: text.replace('"tree": {', '"other": {'), "missing.*tree"),
        (lambda text: text.replace("[50, 0, 0]", "[51, 0, 0]"), "totals do not match"),
        (lambda text: text.replace("0.8", "2.8"), "not in order"),
    ],
)
def test_damage_is_named(tmp_path, damage, message):
    path = tmp_path / "model.json"
    oner_sql.fit(IRIS).save(path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(OneRError, match=message):
        oner_sql.load(path)


@pytest.mark.parametrize("name", ["v2_rate", "v2_mean"])
def test_an_edited_rate_or_mean_is_refused_as_its_measures_would_be_of_another(name, tmp_path):
    place = ("tree", "root", "branches", 0, "then", "prediction")
    (tmp_path / "model.json").write_text(edited((SAVED / f"{name}.json").read_text(), place, 0.5))
    with pytest.raises(OneRError, match="a prediction is not the"):
        oner_sql.load(tmp_path / "model.json")


@pytest.mark.parametrize("objective", ["accuracy", "rate", "mean"])
@pytest.mark.parametrize("weight", [1e-250, 1e-300])
def test_a_model_learned_with_tiny_weights_opens(objective, weight, tmp_path):
    columns = {"g": ["a"] * 40 + ["b"] * 4, "x": [*range(44)], "y": [0] * 20 + [1] * 22 + [0, 1]}
    table = pa.table({**columns, "w": [1.0] * 40 + [weight] * 4})
    model = oner_sql.fit(table, "y", weight="w", per="g", objective=objective)
    assert any(0 < rule.weight < 1e-200 for rule in model.rules)
    model.save(tmp_path / "model.json")
    assert oner_sql.load(tmp_path / "model.json") == model


@pytest.mark.parametrize("weight", [1e-320, 5e-324, 1e-308])
def test_a_weight_too_small_to_divide_by_is_refused(weight, tmp_path):
    document = oner_sql.fit(pa.table(shops.shop(200)), "spend", objective="mean").to_dict()
    document["tree"]["root"]["branches"][0]["then"]["stats"]["weight"] = weight
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(OneRError, match="a weight is too small"):
        oner_sql.load(tmp_path / "model.json")


@pytest.mark.parametrize("name", shops.MODELS)
def test_every_sort_of_model_survives_saving(name, tmp_path):
    target, options = shops.MODELS[name]
    model = oner_sql.fit(pa.table(shops.shop(400)), target, holdout=0.2, **options)
    model.save(tmp_path / "model.json")
    assert oner_sql.load(tmp_path / "model.json") == model


def test_a_file_above_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(2**30)
    with pytest.raises(OneRError, match="256 MB"):
        oner_sql.load(tmp_path / "huge.json")


def test_a_model_never_overwrites_its_source(tmp_path):
    source = tmp_path / "iris.csv"
    source.write_text(IRIS.read_text())
    (tmp_path / "link.json").symlink_to(source)
    with pytest.raises(OneRError, match="also an input"):
        oner_sql.fit(source).save(tmp_path / "link.json")
    assert source.read_text() == IRIS.read_text()
