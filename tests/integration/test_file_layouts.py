"""Files without a header or with rows that are no data, workbooks and ARFF."""

import errno
import io
import shutil
import sys
from datetime import date, datetime

import duckdb
import pandas as pd
import pytest
import xlsxwriter

import oner_sql
from oner_sql import OneRError
from tests.support.files import essence, pasted, refusal, save, table
from tests.support.tables import IRIS

CLEAN = IRIS.read_text()
HEADER, *LINES = CLEAN.splitlines()


@pytest.fixture(scope="module")
def iris():
    return oner_sql.fit(IRIS)


@pytest.mark.parametrize(
    ("lines", "note"),
    [
        ([HEADER, *LINES, "Total,458.6,563.7,179.9,"], "1 row that is not data: totals"),
        ([HEADER, *LINES, "", "Total amount funded: 12", "(150 rows)"], "2 rows that are not data"),
        ([HEADER, "cm,cm,cm,cm,", *LINES], "1 row that is not data: units"),
        ([HEADER, *LINES[:9], HEADER, *LINES[9:], HEADER], "2 rows that are not data: repeats"),
        ([HEADER, *LINES[:50], "Plants from the second field", *LINES[50:]], "lines of text"),
    ],
)
def test_rows_that_are_no_data_are_left_out_and_reported(tmp_path, iris, lines, note):
    path = save(tmp_path, "\n".join(lines))
    model = oner_sql.fit(path)
    assert essence(model) == essence(iris)
    assert note in " ".join(model.summary().split())
    assert list(model.predict(path)) == list(iris.predict(IRIS))
    with pytest.raises(OneRError, match="SQL alone cannot read"):
        model.scoring_sql(path)


@pytest.mark.parametrize(
    "text",
    ["g,x,y\nAverage,1,0\nGood,2,1\nAverage,3,0\n", "firm,x,y\nShell,1,a\nBP,2,b\nTotal,3,a\n"],
)
def test_a_last_row_that_only_resembles_totals_is_kept(tmp_path, text):
    assert oner_sql.fit(save(tmp_path, text)).total == 3


@pytest.mark.parametrize("ends", [("\n", "\r\n"), ("\r\n", "\n"), ("\r", "\n")])
def test_mixed_line_ends(tmp_path, iris, ends):
    text = "".join(line + ends[i > 120] for i, line in enumerate([HEADER, *LINES]))
    assert essence(oner_sql.fit(save(tmp_path, text))) == essence(iris)


@pytest.mark.parametrize(("inside", "end"), [("\n", "\r\n"), ("\r\n", "\n")])
def test_a_line_break_in_a_header_cell(tmp_path, inside, end):
    path = save(tmp_path, end.join([f'x,"a{inside}b",y', "1,0,a", "2,0,a", "8,0,b", "9,0,b", ""]))
    oner_sql.fit(path).score(path, path=tmp_path / "out.csv")
    scores = pd.read_csv(tmp_path / "out.csv")
    assert (scores.columns[1], list(scores.prediction)) == (f"a{inside}b", list("aabb"))


@pytest.mark.parametrize("text", ["x,z\n1,p\n,\n\n9,q\n,\n", 'x\n1\n""\n\n9\n\n'])
def test_predict_answers_each_row_that_pandas_reads(tmp_path, text):
    model, path = oner_sql.fit(save(tmp_path, table(1, 2, 3, 7, 8, 9))), save(tmp_path, text)
    assert list(model.predict(path)) == list(model.predict(pd.read_csv(path)))


@pytest.mark.parametrize("gap", [",", ", ", " ", "   ", "\t"])
def test_a_file_without_a_header(tmp_path, command, gap):
    path = save(tmp_path, "\n".join(LINES).replace(",", gap), "iris.data")
    assert pasted(refusal(path)) == ["--no-header"]
    assert command("fit", path, "--no-header", "-o", tmp_path / "model.json")[0] == 0
    model = oner_sql.load(tmp_path / "model.json")
    assert (model.feature, model.target, model.correct) == ("column4", "column5", 144)
    assert model.evaluate(path).correct == 144


def test_emitted_sql_reads_a_file_laid_out_as_in_training(tmp_path):
    text = "Iris\n" + "\n".join(LINES).replace(",", ": ").replace("setosa", "sétosa")
    path = save(tmp_path, text.encode("latin-1"))
    model = oner_sql.fit(path, header=False, delimiter=":", skip=1, encoding="latin-1")
    rows = duckdb.sql(model.scoring_sql(path)).fetchall()
    assert sum(row[-2].strip() == row[-1] for row in rows) == 144


def test_scoring_follows_or_recalls_the_flags_of_training(tmp_path):
    path = save(tmp_path, "a:b:c:d:e\n" + CLEAN.replace(",", ":"))
    model = oner_sql.fit(path, skip=1, delimiter=":")
    assert model.evaluate(path).correct == model.evaluate(IRIS).correct == 144
    text = table(1, 2, 3, 7, 8, 9, labels="ééé€€€")
    model = oner_sql.fit(save(tmp_path, text.encode("cp1252")), encoding="cp1252")
    with pytest.raises(OneRError, match=r"learned with: --encoding cp1252$"):
        model.evaluate(path)
    assert model.evaluate(save(tmp_path, text)).correct == 6


def test_one_column_whose_values_hold_semicolons_keeps_its_header(tmp_path):
    model = oner_sql.fit(save(tmp_path, table(*["p;q"] * 3, *["r;s"] * 3)))
    path = save(tmp_path, "x\np;q\nr;s\np;q\n")
    assert list(model.predict(path)) == ["a", "b", "a"]
    assert "besides the target 'x'" in refusal(path)


@pytest.mark.parametrize("kind", ["csv", "jsonl", "frame"])
def test_a_name_that_differs_only_in_case_is_never_taken_for_its_twin(tmp_path, kind):
    frame = pd.DataFrame({"x": [1, 2, 8, 9], "label": list("pqpq"), "Label": list("aabb")})
    texts = {"csv": frame.to_csv(index=False), "jsonl": frame.to_json(orient="records", lines=True)}
    source = frame if kind == "frame" else save(tmp_path, texts[kind], f"t.{kind}")
    message = refusal(source, "Label", features=["x"])
    assert "differ only in case" in message
    assert oner_sql.fit(source, message.split("'")[5]).classes == ["a", "b"]
    assert oner_sql.fit(source, "label").classes == ["p", "q"]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows, 1):
                sheet.write_row(at, 1, row)
    return path


def test_a_workbook_with_a_title_totals_and_other_sheets(tmp_path, iris):
    frame = pd.read_csv(IRIS)
    rows = [["Iris"], [], frame.columns, *frame.to_numpy().tolist(), ["Total", 458.6]]
    path = workbook(tmp_path / "t.xlsx", Notes=[["Measured in 1935"]], Plants=rows)
    assert essence(oner_sql.fit(path)) == essence(iris)
    days = [["x", "y"], *([date(2024, 3, day), "ab"[day > 5]] for day in (1, 2, 3, 7, 8, 9))]
    path = workbook(path, Days=days, Plants=rows)
    assert pasted(refusal(path)) == ["--sheet", "Plants"]
    assert "did you mean 'Days'" in refusal(path, sheet="Day")
    model = oner_sql.fit(path, sheet="Days")
    assert (model.cuts, model.evaluate(path).correct) == ([date(2024, 3, 5)], 6)


def test_line_breaks_in_a_workbooks_first_cells(tmp_path):
    rows = [
        ["Title\nand more"],
        ["x\nin cm", "y"],
        *([n, "a\r\nb"[: 1 + n // 2]] for n in (1, 1, 8, 9)),
    ]
    model = oner_sql.fit(workbook(tmp_path / "t.xlsx", Sheet=rows))
    assert (model.feature, model.classes, model.total) == ("x\nin cm", ["a", "a\r\nb"], 4)


ARFF = """\
% a comment
@RELATION 'a shop'
@attribute 'the day' date "yyyy-dd-MM HH:mm" % as declared
@attribute bread { t} % none is missing
@attribute size integer [0, 9]
@attribute class {low 'very, high'}
@data
'2024-09-01 10:00',t,1,low
"2024-08-01 10:00" ? 1 low % spaces part values too
{0 '2024-01-09 10:00', 3 'very, high'}
{0 '2024-01-08 10:00', 2 1, 3 'very, high'}
"""


def test_arff_as_weka_reads_it(tmp_path):
    model = oner_sql.fit(save(tmp_path, ARFF, "t.arff"), features=["the day"])
    assert model.classes == ["low", "very, high"]
    assert datetime(2024, 1, 9, 10) < model.cuts[0] < datetime(2024, 8, 1)
    model.score(tmp_path / "t.arff", path=tmp_path / "out.csv", keep=["bread", "size"])
    rows = [line.split(",")[:2] for line in (tmp_path / "out.csv").read_text().splitlines()[1:]]
    assert rows == [["t", "1"], ["", "1"], ["t", "0"], ["t", "1"]]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("?,t,1", "3 values for 4"),
        ("?,f,1,low", "'f' is not declared"),
        ("?,t,x,low", "'x'"),
        ("'2024-01-13 10:00',t,1,low", "does not match"),
        ("{7 t}", "past the last"),
    ],
)
def test_a_bad_arff_row_is_named(tmp_path, row, cause):
    message = refusal(save(tmp_path, ARFF + row, "t.arff"))
    assert message.startswith("line 12 of") and cause in message


def test_arff_row_weights(tmp_path):
    text = "@relation r\n@attribute x {p,q}\n@attribute y {a,b}\n@data\n"
    path = save(tmp_path, text + "p,a\np,a\np,b,{5}\n{0 q} {2.5}\n", "t.arff")
    assert list(oner_sql.fit(path, weight="row_weight").predict(path)) == list("bbba")


def test_a_full_disk_while_reading_standard_input(monkeypatch):
    def fill(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    monkeypatch.setattr(shutil, "copyfileobj", fill)
    assert "the input or keep a copy of it (No space left on device)" in refusal("-")


@pytest.mark.parametrize(
    "source",
    [
        "none://me:hunter2@host/db",
        "me:hunter2@host/db",
        f"none://host/{'hunter2' * 6}/t.csv",
        f"none://host/t.parquet?signature={'hunter2' * 60}",
        f"none://host/{'hunter2' * 6}",
        f"none://{'hunter2' * 6}:x-oauth-basic@host/data",
        "host=h pass=hunter2",
    ],
)
def test_a_secret_in_a_source_is_not_echoed(source):
    assert "hunter2" not in refusal(source)
    if "://" in source:
        assert "hunter2" not in refusal(source, db=duckdb.connect())


def test_a_rule_on_a_text_column_with_no_name_scores_its_own_file(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("a,,y\n" + "".join(f"{i % 3},u{i % 2},{'pq'[i % 2]}\n" for i in range(30)))
    model = oner_sql.fit(path, skip=0)
    assert model.feature == "Unnamed: 1"
    assert model.predict(path, skip=0).tolist() == ["p", "q"] * 15
