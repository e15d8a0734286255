"""An output replaces no input and loses no column, and a run that is cut short leaves nothing."""

import os
import shlex
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import duckdb
import polars as pl
import pyarrow.dataset
import pytest
import xlsxwriter
from matplotlib.figure import Figure

import oner_sql
from oner_sql.outputs import output
from tests.support.tables import IRIS

PROGRAM = [sys.executable, "-m", "oner_sql"]
ENDLESS = 'SELECT i / 7 AS "Petal.Width" FROM range(1000000000000) AS r (i) WHERE hash(i) < 99'


@pytest.fixture(scope="module")
def model():
    return oner_sql.fit(IRIS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ONER_SQL_DB", raising=False)
    Path("iris.csv").write_text(IRIS.read_text())
    Path("scored.csv").write_text("Petal.Width,prediction\n0.2,setosa\n1.3,setosa\n")
    model.save("model.json")
    with closing(sqlite3.connect("s.db")) as connection:
        connection.executescript("CREATE TABLE t (x, y); INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    return tmp_path


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def refused(command):
    def run(line):
        before = contents()
        code, out, err = command(*shlex.split(line))
        assert (code, out, err.count("\n")) == (2, "", 1)
        assert contents() == before
        return err

    return run


@pytest.mark.parametrize(
    "line",
    [
        "fit t --db 'sqlite:///s.db?timeout=30' -o s.db",
        "fit iris.csv -o s.db",
        "fit t --db s.db -o s.db-wal",
        "fit iris.csv -o scored.csv",
        "fit iris.csv -o other.json",
        "fit iris.csv -o link.json",
        "fit iris.csv --plot page.svg",
        "fit \"SELECT * FROM 'iris.csv'\" --db :memory: -o iris.csv",
        "report model.json -o page.html",
        "report model.json -o iris.csv",
    ],
)
def test_a_file_of_another_kind_is_refused_before_any_statement(refused, line):
    Path("other.json").write_text('{"name": "x", "format": "oner_sql model"}')
    Path("link.json").symlink_to("s.db")
    Path("page.html").write_text("<!doctype html>\n<title>Predicting Species</title>")
    Path("page.svg").write_text('<?xml version="1.0"?><svg></svg>')
    assert "choose another name" in refused(f"{line} --show-sql")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("o.csv", "city,temp,prediction\nOslo,3,rain\n", "lost: 'city', 'temp';"),
        ("o.csv", "Species,prediction,notes\n", "lost: 'notes';"),
        ("o.csv", "Species,prediction,\nsetosa,setosa,called\n", "lost: one with no name;"),
        ("o.csv", "Species,prediction,species\na,b,c\n", "lost: 'species';"),
        (
            "o.csv",
            "Species,prediction\n" + "a,a\n" * 5000 + "a,a,called\n",
            "do not fit its header",
        ),
        ("o.csv", "Calls\nSpecies,prediction\na,a\n", "would be lost"),
        ("o.jsonl", '{"prediction": 1}\n' * 5000 + '{"notes": 1}\n', "lost: 'notes';"),
        ("o.json", '{"format": "oner_sql model"}', "lost: 'format';"),
        ("o.json", "[1, 2]", "one object for each row"),
        ("o.parquet", "prediction", "cannot be read"),
        ("o.xlsx", "prediction", "cannot be read"),
        ("o.csv.gz", "prediction", "would be lost"),
    ],
    ids=lambda each: each[:30],
)
def test_no_flag_lets_rows_take_a_files_columns_away(refused, name, content, cause):
    Path(name).write_text(content)
    assert cause in refused(f"score model.json iris.csv --keep Species -o {name} --replace")


@pytest.mark.parametrize(
    ("header", "sheets", "cause"),
    [
        (["Species", "notes", "prediction"], 1, "lost: 'notes';"),
        (["Species", "prediction", None], 1, "lost: one with no name;"),
        (["Species", "prediction", None, None], 1, "lost: 2 with no name;"),
        (["Species", "prediction"], 2, "has 2 sheets"),
    ],
)
def test_a_workbook_that_was_worked_on_is_kept(refused, header, sheets, cause):
    with xlsxwriter.Workbook("calls.xlsx") as workbook:
        for _ in range(sheets):
            sheet = workbook.add_worksheet()
            sheet.write_row(0, 0, header)
            sheet.write_row(9, 0, ["text"] * len(header))
    assert cause in refused("score model.json iris.csv --keep Species -o calls.xlsx --replace")


def test_formulas_that_were_never_worked_out_are_kept(refused):
    with xlsxwriter.Workbook("calls.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["Species", "prediction"])
        sheet.write_formula("C2", "=A2", value="")
    assert "has formulas" in refused("score model.json iris.csv --keep Species -o calls.xlsx")


def test_scores_that_were_saved_with_semicolons_are_judged_by_their_columns(command, refused):
    line = "score model.json iris.csv --keep Species -o calls.csv"
    Path("calls.csv").write_text("Species;prediction;notes\nsetosa;setosa;1,5\n")
    assert "lost: 'notes';" in refused(line)
    Path("calls.csv").write_text("Species;prediction\nsetosa;setosa\n")
    assert command(*line.split())[0] == 0


def test_scores_with_a_semicolon_in_every_line_are_known_again(command):
    Path("places.csv").write_text("lat;lon,Petal.Width\n1;2,0.2\n3;4,2.0\n")
    line = "score model.json places.csv --delimiter , -o calls.csv"
    assert command(*line.split())[0] == command(*line.split())[0] == 0
    assert Path("calls.csv").read_text().startswith("lat;lon,Petal.Width,prediction\n1;2,")


def test_a_workbook_with_no_cells_may_hold_something_else(refused):
    with xlsxwriter.Workbook("calls.xlsx") as workbook:
        workbook.add_worksheet().insert_textbox("B2", "Call these first")
    assert "pass --replace" in refused("score model.json iris.csv -o calls.xlsx")


@pytest.mark.parametrize(
    "name", ["o.csv", "o.tsv.gz", "o.csv.zst", "[o].parquet", "o.json", "o.jsonl", "o.xlsx", "o"]
)
def test_the_same_header_needs_no_flag_and_a_wider_one_does(model, name):
    rows = pl.DataFrame({"Petal.Width": [0.2, 2.2]})
    Path(name).touch()
    model.score(rows, path=name, where="false")
    model.score(rows, path=name)
    model.score(rows, path=name)
    with pytest.raises(oner_sql.OneRError, match="pass --replace"):
        model.score(rows, path=name, reason="why")
    model.score(rows, path=name, reason="why", replace=True)
    with pytest.raises(oner_sql.OneRError, match="lost: 'why';"):
        model.score(rows, path=name, replace=True)


def test_a_header_of_the_sources_own_columns_may_be_its_backup(command, refused):
    Path("labels.csv").write_text("Petal.Width,Species\n0.2,setosa\n")
    line = "score model.json iris.csv --keep Petal.Width --name Species -o labels.csv"
    assert "pass --replace" in refused(line)
    assert command(*line.split(), "--replace")[0] == 0


def test_scores_with_odd_names_and_long_lines_are_known_again(model):
    frame = pl.DataFrame({'a\n"b",c': ["z" * 3_000_000], "": [1], "Petal.Width": [0.2]})
    for _ in range(2):
        model.score(frame, path="o.csv", name=" my, guess")
    assert Path("o.csv").read_text().startswith('"a\n""b"",c",,Petal.Width," my, guess"\nzzz')


def test_a_new_file_gets_the_usual_rights_and_an_old_one_keeps_its_own(model):
    Path("usual").touch()
    model.score("iris.csv", path="o.csv")
    assert Path("o.csv").stat().st_mode == Path("usual").stat().st_mode
    Path("o.csv").chmod(0o600)
    model.score("iris.csv", path="o.csv")
    assert Path("o.csv").stat().st_mode & 0o777 == 0o600


def test_on_windows_a_draft_inherits_its_folders_rights(monkeypatch):
    """There Python gives a folder of mode 0o700 an owner-only list, which a moved file keeps."""
    modes, mkdir = [], os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode: modes.append(mode) or mkdir(path, mode))
    monkeypatch.setattr(output, "_IS_WINDOWS", True)
    output.write_text("new.json", "{}", output.MODEL)
    assert (modes, Path("new.json").read_text()) == ([0o777], "{}")


def test_a_model_and_a_report_replace_their_own_kind(command):
    assert command("report", "model.json")[0] == 0
    assert command("fit", "t", "--db", "s.db", "-o", "model.json")[0] == 0
    assert command("report", "model.json")[0] == 0
    assert "<title>Predicting y" in Path("report.html").read_text()


@pytest.mark.parametrize("name", ["p.png", "p.svg", "p.pdf", "p.jpg"])
def test_a_plot_replaces_only_a_plot_of_ours(model, name):
    Figure(figsize=(1, 1)).savefig(name)
    with pytest.raises(oner_sql.OneRError, match="delete it"):
        model.save_plot(name)
    Path(name).unlink()
    model.save_plot(name)
    output.write_text(name, "next", output.PLOT)
    assert Path(name).read_text() == "next"


@pytest.fixture
def views():
    with duckdb.connect("views.duckdb") as connection:
        connection.execute(
            "CREATE VIEW inner_view AS FROM 'sc*.csv'; CREATE VIEW \"Outer\" AS FROM inner_view;"
            "CREATE MACRO rows_of() AS TABLE FROM 'scored.csv'; CREATE VIEW iris AS FROM 'iris.csv'"
        )


@pytest.mark.parametrize(
    "source",
    [
        "./scored.csv",
        "link.csv",
        "'sc*.csv'",
        "\"SELECT * /* it's */ FROM read_csv(['scored.csv'])\" --db :memory:",
        "'SELECT * FROM scored.csv' --db :memory:",
        "iris.csv --where \"EXISTS (FROM 'link.csv')\"",
        "main.OUTER --db views.duckdb",
        "'SELECT * FROM rows_of()' --db duckdb:///views.duckdb",
    ],
)
def test_scores_that_are_an_input_are_kept(refused, views, source):
    Path("link.csv").symlink_to("scored.csv")
    assert "also an input" in refused(f"score model.json {source} --keep Petal.Width -o scored.csv")


def test_scores_behind_a_connection_or_a_lazy_frame_are_kept(model, views):
    with duckdb.connect("views.duckdb") as connection:
        for source, db in (
            ("inner_view", connection),
            (connection.view("Outer"), None),
            (connection.read_csv("scored.csv"), None),
            (pl.scan_csv("scored.csv"), None),
            (pyarrow.dataset.dataset("scored.csv", format="csv"), None),
        ):
            with pytest.raises(oner_sql.OneRError, match="also an input"):
                model.score(source, db=db, path="scored.csv", keep=["Petal.Width"])
        # The other views are not read.
        model.score("iris", db=connection, path="scored.csv", replace=True)
    assert len(Path("scored.csv").read_text().splitlines()) == 151


def test_a_name_that_only_resembles_an_input_is_replaced(model):
    Path("old").mkdir()
    Path("old/scored.csv").write_text(IRIS.read_text())
    model.score(
        "old/scored.csv",
        path="scored.csv",
        where="Species NOT IN ('/', '.', '~x', '')",
        replace=True,
    )
    model.score("SELECT * FROM 'old/scored.csv'", db=":memory:", path="scored.csv")
    assert len(Path("scored.csv").read_text().splitlines()) == 151


def test_scores_on_stdin_are_kept():
    line = [*PROGRAM, "score", "model.json", "-", "--name", "again", "-o", "scored.csv"]
    with Path("scored.csv").open() as stdin:
        done = subprocess.run(line, stdin=stdin, capture_output=True, text=True)
    assert (done.returncode, "also an input" in done.stderr) == (2, True)


def test_a_file_that_appears_during_the_work_is_kept(model):
    with pytest.raises(oner_sql.OneRError, match="delete it"):
        model.score("iris.csv", path="new.csv", trace=lambda _: Path("new.csv").write_text("a\n1"))
    assert Path("new.csv").read_text() == "a\n1"


def test_dbt_files_replace_only_their_own(command, refused):
    line = "sql model.json --dbt project --from iris"
    assert command(*line.split())[0] == command(*line.split())[0] == 0
    description = Path("project/models/iris_scores.yml")
    both = f"{description.read_text()}  - name: another_model\n"
    for text in (both, both.replace("\n  ", "\n    ")):
        description.write_text(text)
        assert "--replace" in refused(line)
    assert command(*line.split(), "--replace")[0] == 0
    assert "would read itself" in refused(f"{line}_scores --view iris_scores")
    Path("project/models/iris_scores.sql").write_text("select 1 -- as advised by oner_sql.\n")
    assert "not written by us" in refused(f"{line} --replace")


@pytest.mark.parametrize(
    ("source", "shown"),
    [("SELECT *, 'hunter2' AS password FROM 'iris.csv'", "your_table"), ("main.iris", "main.iris")],
)
def test_a_report_holds_no_source_sql(model, views, source, shown):
    model.report("report.html", source, db="views.duckdb", where="'hunter2' <> ''")
    page = Path("report.html").read_text()
    assert (shown in page, "hunter2" in page) == (True, False)


@pytest.mark.parametrize(
    "line",
    [
        "me:hunter2@127.0.0.1/db",
        "fit t me:hunter2@127.0.0.1/db",
        "fit t --db postgresql://me:my hunter2 word@127.0.0.1:1/db",
        "fit t '--db me:hunter2@127.0.0.1/db'",
        "fit t --password=hunter2",
        "fit t -phunter2",
        "fit t --threads 'Server=x;Key=hunter2'",
        "fit t --threads=me:hunter2@127.0.0.1",
        "fit iris.csv -o s3://me:hunter2@127.0.0.1/model.json",
    ],
)
def test_a_usage_error_repeats_no_credential(refused, line):
    assert "hunter2" not in refused(line)


def test_the_saved_line_repeats_no_credential(command):
    code, _, err = command("report", "model.json", "-o", "report?token=hunter2")
    assert (code, err.startswith("Wrote the report"), "hunter2" in err) == (0, True, False)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("line", ["score model.json iris.csv", "--help"])
def test_a_full_disk_on_stdout(line):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*PROGRAM, *line.split()], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert b"No space left" in done.stderr


def test_a_closed_pipe_does_not_hide_a_failed_audit(command, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:  # noqa: PTH123
        monkeypatch.setattr(sys, "stdout", pipe)
        assert command("audit", "model.json", "scored.csv", "--max-psi", 0.01)[0] == 1


SCORING = f"""import oner_sql, sys
oner_sql.load("model.json").score(
    {ENDLESS!r}, db=":memory:", path="scored.csv", trace=lambda sql: print(sql, file=sys.stderr)
)"""


@pytest.mark.parametrize(
    ("line", "number"),
    [
        ([*PROGRAM, "score", "model.json", ENDLESS, "--db", ":memory:", "--show-sql"], "SIGHUP"),
        ([sys.executable, "-c", SCORING], "SIGTERM"),
    ],
    ids=["command", "python"],
)
def test_termination_leaves_nothing(folder, line, number):
    before = sorted(folder.iterdir()), contents()
    environment = {**os.environ, "TMPDIR": str(folder)}
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            assert any("CASE" in each for each in process.stderr)
            time.sleep(0.2)
            assert sorted(folder.iterdir()) != before[0]
            process.send_signal(signal.Signals[number])
            assert process.wait(20) == -signal.Signals[number]
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()
    assert (sorted(folder.iterdir()), contents()) == before


def test_a_program_keeps_its_own_handlers_and_may_use_threads(model):
    during = []
    earlier = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        model.score(
            IRIS, path="a.csv", trace=lambda _: during.append(signal.getsignal(signal.SIGHUP))
        )
    finally:
        signal.signal(signal.SIGHUP, earlier)
    assert set(during) == {signal.SIG_IGN}
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    with ThreadPoolExecutor() as threads:
        threads.submit(model.score, IRIS, path="b.csv").result()
    assert Path("a.csv").read_text() == Path("b.csv").read_text()
