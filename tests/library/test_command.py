"""The command line: its outputs, its errors and its exit codes."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import time

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import oner_sql
from tests.support import tables
from tests.support.tables import IRIS, WEATHER

COMMANDS = ("fit", "cv", "bin", "sql", "score", "evaluate", "audit", "report")
PROGRAM = [sys.executable, "-m", "oner_sql"]
ENDLESS = "SELECT i % 7 AS x, i % 2 AS y FROM range(1000000000000) AS r (i)"


@pytest.fixture(scope="module")
def prepared_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    (folder / "iris.csv").write_text(IRIS.read_text())
    oner_sql.fit(IRIS).save(folder / "model.json")
    with duckdb.connect(folder / "shop.duckdb") as connection:
        connection.read_csv(str(IRIS)).create("iris")
    return folder


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, prepared_files):
    """A working folder with model.json, learned on iris.csv, and shop.duckdb."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ONER_SQL_DB", raising=False)
    shutil.copytree(prepared_files, tmp_path, dirs_exist_ok=True)
    return tmp_path


@pytest.fixture
def as_json(command):
    def run(*arguments):
        code, out, _ = command(*arguments, "--json")
        assert code == 0
        return json.loads(out)

    return run


def test_fit_says_it_in_words(command):
    code, out, err = command("fit", IRIS)
    assert (code, err) == (0, "")
    assert out.startswith(
        "Petal.Width predicts Species: 144 of 150 rows right (96.0%).\n"
        "The baseline, always setosa, gets 50 of 150 (33.3%).\n"
    )
    assert out == f"{oner_sql.fit(IRIS)}\n"


def test_flags_become_options(as_json):
    flags = (
        "-t species --features Petal.Width,Sepal.Width --cuts Petal.Width=0.5,1.5 "
        "--special Petal.Width=1 --class-weight setosa=2 --unseen null --where true "
        "--holdout 0.2 --seed 3 --threads 1 --memory-limit 1GB"
    )
    model = oner_sql.fit(
        IRIS,
        features=["Petal.Width", "Sepal.Width"],
        cuts={"Petal.Width": [0.5, 1.5]},
        special={"Petal.Width": [1]},
        class_weight={"setosa": 2},
        unseen="null",
        holdout=0.2,
        seed=3,
    )
    assert as_json("fit", "iris.csv", *flags.split()) == json.loads(json.dumps(model.to_dict()))


def test_every_command_speaks_json(as_json, command):
    assert as_json("fit", "iris", "--db", "shop.duckdb")["correct"] == 144
    assert len(as_json("cv", "iris.csv", "--folds", 3)["folds"]) == 3
    assert as_json("bin", "iris.csv", "--bins", 3)["cuts"]["Petal.Width"] == [0.9, 1.7]
    assert as_json("sql", "model.json")["sql"].startswith("CASE")
    assert as_json("evaluate", "model.json", "iris.csv")["confusion"][0] == [50, 0, 0]
    assert as_json("audit", "model.json", "iris.csv", "--by", "Species")["passed"] is True
    _, out, _ = command(
        "score",
        "model.json",
        "iris.csv",
        "--json",
        "--keep",
        "Species",
        "--probability",
        "setosa=p",
    )
    assert json.loads(out.splitlines()[0]) == {"Species": "setosa", "prediction": "setosa", "p": 1}


@pytest.mark.parametrize(
    ("arguments", "rows"),
    [
        ("sql model.json --from iris --probabilities --rule-number r", 150),
        ("sql model.json --from iris --audit --by Species", 12),
        ("sql model.json --from iris --audit --no-labels", 4),
        ("sql model.json --from iris --errors", 6),
        ("bin iris --db shop.duckdb -t Species --sql", 150),
    ],
)
def test_printed_sql_runs(command, arguments, rows):
    _, sql, _ = command(*arguments.split())
    with duckdb.connect("shop.duckdb") as connection:
        assert len(connection.execute(sql).fetchall()) == rows


@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz", "out.parquet", "out.jsonl", "out.json"])
def test_scores_go_to_any_file_format(command, name):
    assert command("score", "model.json", "iris.csv", "-o", name)[0] == 0
    assert duckdb.sql(f"SELECT COUNT(*) FROM '{name}' WHERE Species = prediction").fetchall() == [
        (144,)
    ]


def test_learning_leaves_a_database_file_untouched_and_the_environment_can_name_it(
    command, folder, monkeypatch
):
    before = (folder / "shop.duckdb").read_bytes()
    monkeypatch.setenv("ONER_SQL_DB", "shop.duckdb")
    code, out, err = command("fit", "iris", "--show-sql")
    assert (code, out) == (0, command("fit", "iris.csv")[1])
    assert all(statement.startswith("SELECT") for statement in err.split(";\n\n")[:-1])
    assert "GROUP BY" in err
    assert (folder / "shop.duckdb").read_bytes() == before


def test_a_database_file_that_is_open_elsewhere():
    with duckdb.connect("shop.duckdb", read_only=True):
        assert oner_sql.fit("shop.main.iris", db="shop.duckdb").correct == 144
    with duckdb.connect("shop.duckdb"), pytest.raises(oner_sql.OneRError, match="pass that one"):
        oner_sql.fit("iris", db="shop.duckdb")


def test_a_dry_run_scans_nothing(command):
    code, out, _ = command("fit", ENDLESS, "--db", "shop.duckdb", "--where", "x > 1", "--dry-run")
    assert code == 0
    assert out.count("WHERE (x > 1)") == len(duckdb.extract_statements(out)) == 2


def test_an_audit_past_a_limit_exits_with_1(command):
    code, out, err = command(
        "audit", "model.json", "iris.csv", "--where", "Species <> 'setosa'", "--max-psi", 0.2
    )
    assert code == 1
    assert "stability index" in out
    assert err.startswith("audit failed: the stability index is")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit nowhere.csv", "no file 'nowhere.csv'"),
        ("fit iris --db nowhere.duckdb", "cannot open the database"),
        ("fit iris --db iris.csv", "not a DuckDB or SQLite database"),
        ("fit irs --db shop.duckdb", "irs does not exist"),
        ("fit iris.csv --db shop.duckdb", "drop --db"),
        ("fit shop.duckdb", "pass it with --db"),
        ("fit iris.csv -t Specis -o new.json", "did you mean 'Species'"),
        ("fit iris.csv --method hotle", "did you mean 'holte'"),
        ("fit iris.csv --bins many", "--bins"),
        ("fit iris.csv --max-levels 1000000", "from 1 to 100,000"),
        ("fit iris.csv --cuts Species=1", "treated as levels"),
        ("fit iris.csv --special Petal.Width=low", "finite float"),
        ("fit iris.csv --class-weight setossa=2", "did you mean 'setosa'"),
        ("fit iris.csv --memory-limit lots", "such as 2GB"),
        ("fit iris.csv --where nonsense", "nonsense"),
        ("fit iris.csv -o iris.csv", "also an input"),
        ("fit iris.csv -o no/folder.json", "no folder"),
        ("fit iris.csv -o new.json --plot new.txt", "cannot draw"),
        ("fit iris.csv --nonsense", "No such option"),
        ("fit t --db postgresql://me:p@ss@127.0.0.1:1/x", "%40"),
        ("fit postgresql://me:secret@127.0.0.1:1/x", "me:***@"),
        ("fit t --db nonsense://127.0.0.1:1/x", "--dialect"),
        ("fit t --db snowflake://me:secret@127.0.0.1:1/x", "pip install 'oner-sql[snowflake]'"),
        ("sql iris.csv", "not a model"),
        ("sql model.json --dialect snowflak", "did you mean 'snowflake'"),
        ("sql model.json --view v", "--from"),
        ("sql model.json --from t --by day", "--by does not apply"),
        ("score model.json iris.csv -o model.json", "also an input"),
        ("score model.json iris.csv -o new.csv --name species", "two columns named"),
        ("score model.json iris.csv --view v", "needs a database"),
        ("score model.json iris --db shop.duckdb --table iris", "--replace"),
        (f"evaluate model.json {WEATHER}", "no column 'Petal.Width'"),
        ("audit model.json iris.csv --max-drop 5", "0.05 is 5%"),
        ("audit model.json iris.csv --by Species --period month", "dates or times"),
        ("bin iris.csv --labels a,b", "5 bins"),
    ],
)
def test_bad_input_gets_one_line_exit_code_2_and_no_output(command, folder, arguments, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    code, out, err = command(*arguments.split())
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert "secret" not in err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_too_many_columns_are_refused(command):
    pq.write_table(pa.table({f"c{i}": [1] for i in range(10_001)}), "wide.parquet")
    code, _, err = command("fit", "wide.parquet")
    assert (code, "limit of 10,000" in err) == (2, True)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples(command, name):
    code, out, _ = command(name, "--help")
    assert code == 0
    assert f"\n    oner-sql {name} " in out


def test_standard_input():
    done = subprocess.run(
        [*PROGRAM, "fit", "-"], input=IRIS.read_text(), capture_output=True, text=True
    )
    assert done.stdout.startswith("Petal.Width predicts Species: 144 of 150")


@pytest.mark.parametrize("step", ["classes", "counts"])
def test_ctrl_c_stops_the_query_and_leaves_nothing(folder, step):
    slow = "SELECT i % 7 + hash(repeat(CAST(i AS TEXT), 999)) % 2 = 0 AS x, i % 2 AS y "
    slow += "FROM range(50000000) AS r (i)"
    source = ENDLESS if step == "classes" else slow
    (folder / "scratch").mkdir()
    command = [
        *PROGRAM,
        "fit",
        source,
        "--db",
        "shop.duckdb",
        "-o",
        "new.json",
        "--show-sql",
    ]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env={**os.environ, "TMPDIR": "scratch"}
    ) as process:
        marker = "GROUP BY oner_label" if step == "classes" else "GROUP BY s."
        try:
            assert any(marker in line for line in process.stderr)
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 130
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()
    assert not (folder / "new.json").exists()
    assert not list((folder / "scratch").iterdir())


def test_a_terminal_gets_a_progress_bar_on_long_work():
    ours, theirs = pty.openpty()
    command = [*PROGRAM, "fit", ENDLESS, "--db", "shop.duckdb"]
    with subprocess.Popen(
        command, stderr=theirs, env={**os.environ, "TERM": "xterm", "TMPDIR": "."}
    ) as process:
        os.close(theirs)
        try:
            seen = b""
            while b"0:00:0" not in seen:
                seen += os.read(ours, 1000)
        finally:
            process.kill()
    os.close(ours)
    assert b"Reading" in seen


def test_a_source_of_the_wrong_type_for_the_rule_is_refused():
    with pytest.raises(oner_sql.OneRError, match="'age' as integer"):
        oner_sql.fit(pa.table(tables.customers(200)), features=["age"]).predict(
            pa.table({"age": [True]})
        )
