"""An option that cannot apply is refused, and one that can is not."""

import itertools
import shlex
import sqlite3
import zoneinfo
from contextlib import closing, suppress
from dataclasses import fields
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyarrow as pa
import pytest

import oner_sql
from oner_sql import OneRError
from oner_sql.schema.options import Options
from tests.support.shops import shop
from tests.support.tables import IRIS

COMMANDS = {
    "fit": oner_sql.fit,
    "cv": oner_sql.cross_validate,
    "rank": oner_sql.rank,
    "bin": oner_sql.bin,
}
UNSUPERVISED = ("length", "content", "clusters")
METHODS = ("optimal", "holte", "logreg", "infogain", "naive", *UNSUPERVISED)
CLASSES = ("accuracy", "rate")
# "none" is `bin` without a target.
OBJECTIVES = (*CLASSES, "mean", "none")
EVERY = {"commands": tuple(COMMANDS), "objectives": OBJECTIVES, "methods": METHODS}
MODELS, OPTIMAL = ("fit", "cv"), ("optimal",)

# Each option with a value that is not its default, and where it applies, as the manual has it.
TABLE = {
    "depth": (2, {"commands": MODELS, "methods": OPTIMAL}),
    "per": ("plan", {"commands": MODELS}),
    "unseen": ("null", {"commands": MODELS}),
    "max_rules": (3, {"methods": OPTIMAL}),
    "min_share": (0.1, {"methods": OPTIMAL}),
    "monotonic": (True, {"methods": OPTIMAL, "objectives": ("rate", "mean")}),
    "min_bucket": (6, {"methods": ("holte",)}),
    "positive": ("yes", {"objectives": CLASSES}),
    "class_weight": ("balanced", {"objectives": CLASSES}),
    "ties": ("chisq", {"commands": (*MODELS, "rank"), "objectives": CLASSES}),
    "seed": (1, {"commands": ("cv",)}),
    "bins": (5, {}),
    "features": (["age"], {}),
    "exclude": (["w"], {}),
    "where": ("age > 0", {}),
    "categorical": (["age"], {}),
    "cuts": ({"age": [40]}, {}),
    "special": ({"age": [40]}, {}),
    "missing": ("omit", {}),
    "max_levels": (5, {}),
    "weight": ("w", {}),
    "count": ("stars", {}),
    "key": ("plan", {"objectives": (*CLASSES, "mean")}),
    "exact": (True, {}),
    "screen": (False, {}),
    "date_parts": (True, {}),
    "time_zone": ("Europe/Paris", {}),
    "ordered": (["plan"], {}),
    "scorecard": (True, {"commands": MODELS, "objectives": ("rate", "mean")}),
    # These two apply only beside `scorecard`.
    "max_features": (3, {"commands": ()}),
    "scale": ((600, 50, 20), {"commands": ()}),
}


def applies(option, command, objective, method):
    """Before the source is seen."""
    scope = {**EVERY, **TABLE[option][1]}
    if option == "bins" and objective == "mean" and method == "optimal":
        return False
    if option == "class_weight" and command not in MODELS and method in UNSUPERVISED:
        return False
    place = (command, objective, method)
    return all(each in allowed for each, allowed in zip(place, scope.values(), strict=True))


def places():
    """Each command, objective and method that go together."""
    for command, objective, method in itertools.product(*EVERY.values()):
        if objective == "none":
            is_valid = command == "bin" and method in UNSUPERVISED
        elif objective == "mean":
            is_valid = method in (*OPTIMAL, *UNSUPERVISED)
        else:
            is_valid = (command, objective) != ("rank", "accuracy")
        if is_valid:
            yield command, objective, method


def call(command, objective, method, source, **options):
    target = {"mean": "spend", "none": None}.get(objective, "churned")
    objective = "accuracy" if objective == "none" else objective
    return COMMANDS[command](source, target, objective=objective, method=method, **options)


class Opened(BaseException):
    pass


class Unopenable:
    """A connection which shows that the options got past their checks."""

    def cursor(self):
        raise Opened


def refusal_before_opening(*place, **options):
    with suppress(Opened):
        try:
            call(*place, "t", db=Unopenable(), dialect="trino", **options)
        except OneRError as error:
            return str(error)
    return None


def test_the_table_has_every_option():
    assert {*TABLE, "objective", "method"} == {each.name for each in fields(Options)}


@pytest.mark.parametrize("option", TABLE)
def test_the_whole_table_is_settled_before_the_source_is_opened(option):
    for place in places():
        refusal = refusal_before_opening(*place, **{option: TABLE[option][0]})
        assert (refusal is None) == applies(option, *place), (place, refusal)
        assert refusal is None or refusal.startswith(option)


def test_no_other_objective_and_method_go_together():
    valid = set(places())
    for place in itertools.product(COMMANDS, (*CLASSES, "mean"), METHODS):
        assert (refusal_before_opening(*place) is None) == (place in valid), place


@pytest.fixture(scope="module")
def table():
    start = datetime(2024, 1, 1)
    naive = [start + timedelta(hours=7 * i) for i in range(200)]
    zoned = [each.replace(tzinfo=UTC) for each in naive]
    return pa.table({"naive": naive, "zoned": zoned, "stars": [1, 2, 3, 4] * 50, **shop(200)})


@pytest.mark.parametrize(
    ("command", "target", "options", "cause"),
    [
        ("rank", "spend", {"method": "holte"}, "a mean needs the method optimal"),
        ("rank", "spend", {"method": "naive"}, "a mean needs the method optimal"),
        ("rank", "spend", {"method": "logreg"}, "a mean needs the method optimal"),
        ("rank", "spend", {"class_weight": "balanced"}, "class_weight does not apply to a mean"),
        ("rank", "spend", {"bins": 3}, "bins does not apply"),
        ("fit", "churned", {"objective": "rate", "bins": 3}, "bins does not apply"),
        ("bin", "churned", {"objective": "rate", "bins": 3}, "--max-rules"),
        ("fit", "stars", {"bins": 3}, "bins does not apply"),
        ("fit", "spend", {"bins": 3, "cuts": {"spend": [10_030]}}, "bins does not apply"),
        ("fit", "churned", {"time_zone": "Asia/Tokyo"}, "would change nothing"),
        ("fit", "churned", {"time_zone": "Asia/Tokyo", "features": ["hour(naive)"]}, "nothing"),
        ("fit", "churned", {"date_parts": True, "features": ["age"]}, "none holds dates"),
        ("fit", "churned", {"special": {"age": [0]}, "exclude": ["age"]}, "not among the features"),
        ("fit", "churned", {"cuts": {"w": [1]}, "weight": "w"}, "not among the features"),
        ("fit", "churned", {"cuts": {"naive": ["2024-02-01"]}, "date_parts": True}, "not among"),
        ("bin", "churned", {"monotonic": True, "features": ["plan"]}, "levels have no order"),
        ("rank", "spend", {"monotonic": {"spend": "up"}}, "not for the target"),
        (
            "bin",
            "churned",
            {"monotonic": True, "cuts": {"age": [30, 31, 32, 33, 45]}},
            "break mono",
        ),
        (
            "fit",
            "churned",
            {"objective": "rate", "per": "plan", "features": ["age"]}
            | {"monotonic": {"age": "down"}, "cuts": {"age": [30, 36, 38, 40, 42, 45, 55]}},
            "break monotonic",
        ),
        ("fit", "churned", {"seed": 1, "holdout_where": "age > 50"}, "none are dealt"),
        ("cv", "churned", {"seed": 1, "fold_column": "stars"}, "none are dealt"),
        ("cv", "churned", {"folds": 10, "fold_column": "stars"}, "give one of them"),
        ("fit", "churned", {"dialect": "postgres"}, "is read by DuckDB"),
    ],
    ids=lambda each: str(each)[:40],
)
def test_what_the_source_leaves_no_use_for_is_refused(table, command, target, options, cause):
    with pytest.raises(OneRError, match=cause):
        COMMANDS[command](table, target, **options)


def test_those_options_take_effect_where_they_apply(table):
    assert len(oner_sql.fit(table, "spend", objective="rate", bins=3).classes) == 3
    assert len(oner_sql.bin(table, "churned", method="length", bins=3).bins["age"]) == 3
    hours = {"features": ["hour(zoned)"], "method": "length"}
    tokyo = oner_sql.fit(table, time_zone="Asia/Tokyo", **hours)
    assert tokyo.rules != oner_sql.fit(table, **hours).rules
    assert oner_sql.fit(table, holdout=0.3, seed=1) != oner_sql.fit(table, holdout=0.3)


def test_time_zones_are_known_where_the_system_has_none(table):
    """As on Windows."""
    zoneinfo.reset_tzpath([])
    try:
        assert "Asia/Tokyo" in zoneinfo.available_timezones()
        assert oner_sql.fit(table, features=["hour(zoned)"], time_zone="Asia/Tokyo").rules
    finally:
        zoneinfo.reset_tzpath()


def test_an_estimator_ignores_only_the_settings_of_a_method_that_was_not_chosen():
    x, y = [[1], [2], [8], [9]], [0, 0, 1, 1]
    assert oner_sql.OneRClassifier(method="naive", bins=2).fit(x, y).model_.cuts == [5]
    with pytest.raises(OneRError, match="bins does not apply"):
        oner_sql.OneRClassifier(bins=2).fit(x, y)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flags")
    oner_sql.fit(IRIS).save(folder / "m.json")
    (folder / "iris.csv").write_text(IRIS.read_text())
    (folder / "rows.jsonl").write_text('{"x": 1, "y": 2}\n')
    with closing(sqlite3.connect(folder / "s.db")) as connection:
        connection.execute("CREATE TABLE t (x, y)")
    return folder


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        ("fit iris.csv --dry-run -o new.json", "--output"),
        ("fit iris.csv --json --summary", "--summary"),
        ("fit t --db s.db --threads 2", "threads"),
        ("fit t --db s.db --memory-limit 1GB", "memory_limit"),
        ("fit t --db s.db --dialect mysql", "dialect"),
        ("fit rows.jsonl --delimiter ;", "delimiter"),
        ("fit rows.jsonl --no-header", "header"),
        ("fit iris.csv --sheet One", "sheet"),
        ("rank iris.csv --allow Petal.Width", "--allow"),
        ("bin iris.csv --sql --replace", "--replace"),
        ("score m.json iris.csv --replace", "--replace"),
        ("score m.json iris.csv --json -o new.csv", "--json"),
        ("score m.json iris.csv --probabilities --probability setosa", "--probabilities"),
        ("sql m.json --from t --replace", "replace"),
        ("report m.json --db s.db", "db"),
    ],
)
def test_a_flag_with_nothing_to_do_is_refused(command, folder, monkeypatch, line, flag):
    monkeypatch.chdir(folder)
    before = sorted(Path().iterdir())
    code, out, err = command(*shlex.split(line))
    assert (code, out, err.count("\n"), sorted(Path().iterdir())) == (2, "", 1, before)
    assert err.startswith(f"error: {flag} ")


def test_a_dialect_applies_to_the_sql_that_bin_and_report_write(command, folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert "`Species`" in command("bin", "iris.csv", "--from", "t", "--dialect", "mysql")[1]
    assert command("report", "m.json", "iris.csv", "--dialect", "mysql")[0] == 0
    assert "Score a table in MySQL" in Path("report.html").read_text()
