"""The generated files, built by dbt itself on DuckDB and PostgreSQL."""

import json
import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

import oner_sql
from tests.support.shops import MODELS, shop
from tests.support.tables import thrice
from tests.support.warehouses import Postgres

LEVELS = ["{{ x }}", "{% endraw %}", "{# plain #}"]
TRAINING = {"{{ plan }}": thrice(LEVELS) * 10, "y": thrice(["{{ a }}", "b", "c"]) * 10}
PROJECT = {
    "dbt_project.yml": "name: shop\nprofile: shop\nflags: {send_anonymous_usage_stats: false}\n",
    "profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb}}}\n",
    "models/sources.yml": "sources: [{name: raw, schema: main, tables: [{name: customers}]}]\n",
    "models/staged.sql": "SELECT * FROM {{ source('raw', 'customers') }}\n",
}


@pytest.fixture
def project(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    for name, text in PROJECT.items():
        (tmp_path / name).write_text(text)
    oner_sql.fit(pa.table(TRAINING)).save("model.json")
    assert (
        command(
            "sql",
            "model.json",
            "--dbt",
            ".",
            "--from",
            "staged",
            "--max-drop",
            0.1,
            "--probabilities",
        )[0]
        == 0
    )
    assert command("sql", "model.json", "--dbt", "models/marts", "--from", "raw.customers")[0] == 0
    return tmp_path


def dbt_build(*flags):
    line = [Path(sys.executable).with_name("dbt"), "build", "--no-version-check", *flags]
    environment = {**os.environ, "DO_NOT_TRACK": "1"}
    return subprocess.run(line, capture_output=True, text=True, env=environment)


def build(columns):
    """The status of each drift test, after loading the source table and running `dbt build`."""
    with duckdb.connect("shop.duckdb") as database:
        database.execute("DROP TABLE IF EXISTS customers")
        database.from_arrow(pa.table(columns)).create("customers")
    done = dbt_build()
    assert Path("target/run_results.json").exists(), done.stdout
    results = json.loads(Path("target/run_results.json").read_text())["results"]
    tests = {
        each["unique_id"].split(".")[-1]: each["status"]
        for each in results
        if each["unique_id"].startswith("test.")
    }
    assert (done.returncode == 0) == (set(tests.values()) == {"pass"}), done.stdout
    return tests


def test_green_on_stable_data_and_red_on_drift(project):
    assert build(TRAINING) == {"staged_scores_drift": "pass", "customers_scores_drift": "pass"}
    with duckdb.connect("shop.duckdb") as database:
        for view in ("staged_scores", "customers_scores"):
            assert database.sql(f"SELECT COUNT(*) FROM {view} WHERE prediction = y").fetchall() == [
                (90,)
            ]
    described = json.loads(Path("target/manifest.json").read_text())["nodes"][
        "model.shop.staged_scores"
    ]
    assert "'{{ plan }}'" in described["description"]
    assert set(build({**TRAINING, "{{ plan }}": [LEVELS[0]] * 90}).values()) == {"fail"}
    relabelled = build({**TRAINING, "y": ["b"] * 90})
    assert relabelled == {"staged_scores_drift": "fail", "customers_scores_drift": "pass"}


def test_a_file_that_someone_else_wrote_is_kept(project, command):
    code, _, err = command(
        "sql", "model.json", "--dbt", ".", "--from", "raw.customers", "--view", "staged"
    )
    assert (code, "--replace" in err) == (2, True)
    assert (project / "models/staged.sql").read_text() == PROJECT["models/staged.sql"]


def test_dbt_and_the_library_give_one_verdict_for_every_sort_of_model(project):
    for path in (*project.glob("tests/*"), *project.glob("models/**/*_scores.*")):
        path.unlink()
    gates = {"drop": {"max_drop": 0.1}, "shift": {"max_shift": 0.1}}
    models, loose = {}, {"max_psi": 0.2, "max_unseen": 0.05}
    cards = {f"card of {target}": (target, {"scorecard": True}) for target in ("churned", "spend")}
    for name, (target, options) in (MODELS | cards).items():
        model = oner_sql.fit(pa.table(shop(1500)), target, features=["age", "plan"], **options)
        for gate, limit in gates.items():
            view = f"{name.replace(' ', '_')}_{gate}"
            model.to_dbt(".", "staged", view=view, reason="why", top=0.1, key="spend", **limit)
            models[f"{view}_drift"] = model, limit | loose
    verdicts = []
    for rows in (shop(1500), shop(1500, seed=1, young_churn=0.72)):
        verdicts.append(build(rows))
        assert verdicts[-1] == {
            name: "fail" if model.audit(pa.table(rows)).failures(**limits) else "pass"
            for name, (model, limits) in models.items()
        }
    assert [set(each.values()) for each in verdicts] == [{"pass"}, {"pass", "fail"}]
    with duckdb.connect("shop.duckdb") as database:
        assert database.sql("SELECT COUNT(why) FROM rate_shift").fetchall() == [(150,)]
    unlabelled = {"churned": pa.nulls(1500, pa.string()), "spend": pa.nulls(1500, pa.float64())}
    assert set(build(shop(1500) | unlabelled).values()) == {"fail"}


def test_an_empty_build_and_a_full_one_on_postgres(tmp_path, monkeypatch):
    """Under --empty, this adapter gives each ref an alias."""
    monkeypatch.chdir(tmp_path)
    warehouse = Postgres()
    with warehouse.resources:
        rows = shop(300)
        warehouse.run(f"ALTER TABLE {warehouse.load(rows)} RENAME TO customers")
        login = f"type: postgres, host: {warehouse.socket}, port: 5432, user: admin, password: ''"
        output = f"{{{login}, dbname: postgres, schema: public}}"
        Path("models").mkdir()
        for name, text in PROJECT.items():
            Path(name).write_text(text.replace("schema: main", "schema: public"))
        Path("profiles.yml").write_text(f"shop: {{target: dev, outputs: {{dev: {output}}}}}\n")
        model = oner_sql.fit(pa.table(rows), objective="rate", features=["age"])
        model.to_dbt(".", "staged", dialect="postgres", top=0.1, key="spend")
        model.to_dbt(".", "raw.customers", dialect="postgres")
        for flags, counts in ((["--empty"], (0, 0)), ([], (30, 300))):
            done = dbt_build(*flags)
            assert done.returncode == 0, done.stdout
            sizes = "SELECT (SELECT COUNT(*) FROM staged_scores), COUNT(*) FROM customers_scores"
            assert warehouse.run(sizes) == [counts]
