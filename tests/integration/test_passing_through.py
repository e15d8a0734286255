"""A column that is passed through comes out as it went in, from every source to every output."""

import csv
import json
import os
import sqlite3
import subprocess
import sys
from datetime import date

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

import oner_sql
from tests.support.files import save

TEXTS = {
    "id": ["12345678901234567890", "12345678901234567891"],
    "phone": ["+4412345", "+4412346"],
    "price": ["1.10", "2.25"],
    "note": ["=1+1", "<r>a, 'b'</r>"],
}
ROWS = pd.DataFrame({"x": [1, 9], **TEXTS})


@pytest.fixture(scope="module")
def model():
    return oner_sql.fit(pd.DataFrame({"x": [1, 2, 3, 7, 8, 9], "y": list("aaabbb")}))


def read_back(path):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    if path.suffix == ".jsonl":
        return [json.loads(line, parse_constant=refuse) for line in path.read_text().splitlines()]
    if path.suffix == ".xlsx":
        sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
        names, *rows = sheet.to_python()
        return [dict(zip(names, row, strict=True)) for row in rows]
    delimiter = "\t" if path.suffix == ".tsv" else ","
    return list(csv.DictReader(path.read_text().splitlines(), delimiter=delimiter))


def source_of(kind, folder):
    if kind == "csv":
        return save(folder, ROWS.to_csv(index=False)), None
    if kind == "jsonl":
        return save(folder, ROWS.to_json(orient="records", lines=True), "t.jsonl"), None
    if kind == "arff":
        head = "@relation r\n@attribute x real\n" + "".join(
            f"@attribute {n} string\n" for n in TEXTS
        )
        return save(
            folder, f"{head}@data\n{ROWS.to_csv(index=False, header=False)}", "t.arff"
        ), None
    if kind == "xlsx":
        with xlsxwriter.Workbook(folder / "t.xlsx", {"strings_to_formulas": False}) as book:
            sheet = book.add_worksheet()
            for place, (name, values) in enumerate(ROWS.items()):
                sheet.write_column(0, place, [name, *values])
            sheet.write_rich_string(2, 4, "<", book.add_format(), TEXTS["note"][1][1:])
        return folder / "t.xlsx", None
    if kind == "sqlite":
        ROWS.to_sql("t", connection := sqlite3.connect(":memory:"), index=False)
        return "t", connection
    return ROWS, None


@pytest.mark.parametrize("kind", ["csv", "jsonl", "arff", "xlsx", "frame", "sqlite"])
def test_every_source_to_every_output(tmp_path, model, kind):
    source, db = source_of(kind, tmp_path)
    for place, suffix in enumerate(("csv", "tsv", "jsonl", "parquet", "xlsx")):
        path, where = tmp_path / f"out.{suffix}", "x + 1 > 0" if place % 2 else None
        model.score(source, db=db, path=path, where=where)
        rows = read_back(path)
        assert {name: [row[name] for row in rows] for name in TEXTS} == TEXTS, suffix
        assert [row["x"] for row in rows] == (["1", "9"] if "sv" in suffix else [1, 9])


def test_a_filter_sees_numbers_and_plain_columns_keep_their_types(tmp_path, model):
    path = save(tmp_path, "x,cost,n,day\n1,$9.50,3,2024-01-02\n9,$10.00,NA,2024-01-03\n")
    model.score(path, path=tmp_path / "out.parquet", where="cost > 9.9")
    assert read_back(tmp_path / "out.parquet") == [
        {"x": 9, "cost": "$10.00", "n": None, "day": date(2024, 1, 3), "prediction": "b"}
    ]


def test_json_keeps_its_own_types(tmp_path, model):
    row = {"x": "9", "code": "12", "long": 10**25 + 1, "tags": [{"a/b": None}], "~/": True}
    model.score(save(tmp_path, json.dumps(row), "t.jsonl"), path=tmp_path / "out.jsonl")
    assert read_back(tmp_path / "out.jsonl") == [{**row, "prediction": "b"}]


def test_numbers_that_a_format_would_round(tmp_path, model):
    query = "SELECT 1 AS x, 12345678901234567891::HUGEINT AS id, 0.1::DOUBLE + 0.2 AS share"
    for name in ("out.parquet", "out.xlsx", "out.jsonl"):
        model.score(query, db=duckdb.connect(), path=tmp_path / name)
        (row,) = read_back(tmp_path / name)
        assert (str(row["id"]), row["share"]) == ("12345678901234567891", 0.1 + 0.2)


def test_json_numbers_reach_a_csv_file_as_typed(tmp_path, model):
    line = r'{"x": 9, "price": 1.10, "long": 0.12345678901234567890123, "s": "\": 2.50,", "n": [1]}'
    model.score(save(tmp_path, line, "t.jsonl"), path=tmp_path / "out.csv")
    (row,) = read_back(tmp_path / "out.csv")
    assert list(row.values()) == ["9", "1.10", "0.12345678901234567890123", '": 2.50,', "[1]", "b"]


@pytest.mark.parametrize("suffix", ["jsonl", "json"])
def test_json_numbers_reach_json_as_typed(tmp_path, model, suffix):
    line = (
        r'{"x":9,"sum":12345678901234567.89,"price":1.10,"e":1E+2,"zero":-0,"small":0.0000001,'
        r'"s":"\": 2.50,\\","t":"","in":{"a":[1.50,"2.50",{"b":1e400}]},"":null,"ok":true'
    )
    source = save(tmp_path, f"{line}}}\n" * 2, "t.jsonl")
    model.score(source, path=(path := tmp_path / f"out.{suffix}"))
    row = f'{line},"prediction":"b"}}'
    expected = f"{row}\n{row}\n" if suffix == "jsonl" else f"[\n\t{row},\n\t{row}\n]\n"
    assert path.read_text() == expected


def test_json_numbers_that_a_double_would_round_become_text(tmp_path, model):
    line = '{"x": 9, "sum": 12345678901234567.89, "price": 1.10, "long": 0.10000000000000001}'
    model.score(save(tmp_path, line, "t.jsonl"), path=tmp_path / "out.parquet")
    (row,) = read_back(tmp_path / "out.parquet")
    assert list(row.values()) == [9, "12345678901234567.89", 1.1, 0.1, "b"]


def test_a_json_column_keeps_its_numbers(tmp_path, model):
    query = """SELECT 9 AS x, CAST(e'{"a":\n1.10}' AS JSON) AS j"""
    model.score(query, db=":memory:", path=tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_text() == '{"x":9,"j":{"a": 1.10},"prediction":"b"}\n'


HEADER = ["", "x", "note", "Note", "a "]


def odd_header(kind, folder):
    values = [0, 9, "p", "q", "r"]
    if kind == "csv":
        return save(folder, ",x,note,Note,a \n0,9,p,q,r\n")
    if kind == "jsonl":
        return save(folder, json.dumps(dict(zip(HEADER, values, strict=True))), "t.jsonl")
    table = pa.table([[value] for value in values], HEADER)
    if kind == "parquet":
        pq.write_table(table, folder / "t.parquet")
    return folder / "t.parquet" if kind == "parquet" else table.to_pandas()


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "frame"])
def test_blank_names_and_names_that_differ_in_case_stay(tmp_path, model, kind):
    source = odd_header(kind, tmp_path)
    for suffix in ("csv", "jsonl", "xlsx"):
        model.score(source, path=(path := tmp_path / f"out.{suffix}"))
        (row,) = read_back(path)
        assert (list(row), row["Note"]) == ([*HEADER, "prediction"], "q")
    assert list(model.score(source).columns) == [*HEADER, "prediction"]


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
def test_an_exact_name_wins_over_one_that_differs_in_case(tmp_path, model, name):
    rows = pd.DataFrame({"x": [1, 9], "note": ["p", "q"], "Note": ["P", "Q"]})
    text = rows.to_csv(index=False) if name == "t.csv" else rows.to_json(orient="records")
    source = save(tmp_path, text, name)
    model.score(source, path=tmp_path / "out.csv", keep=["Note"])
    assert (tmp_path / "out.csv").read_text() == "Note,prediction\nP,a\nQ,b\n"


def test_names_that_a_format_cannot_hold_are_changed_with_a_note(tmp_path, model):
    source = save(tmp_path, "x,note,note\n9,p,q\n")
    for suffix in ("parquet", "jsonl"):
        with pytest.warns(UserWarning, match="'note' is written as 'note_3'"):
            model.score(source, path=(path := tmp_path / f"out.{suffix}"))
        assert read_back(path) == [{"x": 9, "note": "p", "note_3": "q", "prediction": "b"}]
    with pytest.warns(UserWarning, match="'note' is written as 'note_3'"):
        assert list(model.score(source).columns) == ["x", "note", "note_3", "prediction"]
    model.score(source, path=tmp_path / "out.csv", where="false")
    assert (tmp_path / "out.csv").read_text() == "x,note,note,prediction\n"


@pytest.mark.parametrize(
    "options",
    [{}, {"where": "n > 9"}, {"keep": ["price", "x"]}, {"top": 0.5, "key": "n"}],
    ids=str,
)
def test_emitted_sql_passes_a_text_files_values_through_as_score_does(tmp_path, model, options):
    text = "n,x,price,ok,day\n10,1.50,1.10,yes,3/21/2024\n9,2.0,2.00,no,3/22/2024\n"
    source = save(tmp_path, text)
    model.score(source, path=tmp_path / "out.csv", **options)
    rows = duckdb.sql(model.scoring_sql(source, **options)).fetchall()
    assert rows == [tuple(row.values()) for row in read_back(tmp_path / "out.csv")]
    assert len(rows) == (1 if {"where", "top"} & options.keys() else 2)


@pytest.mark.parametrize(
    "ascending",
    [
        ["2", "9", "10", "NA"],
        ["-1.5", "2", "1e1", ""],
        ["9", *(f"1234567890123456789{digit}" for digit in "012")],
        ["007", "10", "9", ""],
        ["10", "12e3", "9f", "ab"],
        ["DE", "NA", "US", "us"],
        ["$9", "$10", "$100", "n/a"],
        ["+5", "+9", "+44", "+100"],
        ["30/01/2024", "13/02/2024", "01/03/2024", "NA"],
    ],
    ids=" ".join,
)
def test_emitted_sql_orders_a_text_files_key_as_score_does(tmp_path, ascending):
    rows = [f"{ascending[place]},1,{'ab'[place % 2]}\n" for place in (3, 1, 0, 2)]
    source = save(tmp_path, "k,x,y\n" + "".join(rows))
    fitted, top = oner_sql.fit(source, objective="rate"), {"top": 1, "key": "k", "keep": ["k"]}
    fitted.score(source, path=tmp_path / "out.csv", **top)
    assert [row["k"] for row in read_back(tmp_path / "out.csv")] == ascending
    for where in (None, "x = 1"):
        emitted = duckdb.sql(fitted.scoring_sql(source, where=where, **top)).fetchall()
        assert [key or "" for key, _ in emitted] == ascending


def test_emitted_bins_and_wrong_rows_do_too(tmp_path, model):
    source = save(tmp_path, "x,price,y\n1,1.10,b\n9,2.50,b\n")
    assert duckdb.sql(model.errors_sql(source)).fetchall() == [("1", "1.10", "b", "a", 1)]
    binning = oner_sql.bin(source, features=["x"], bins=2)
    assert duckdb.sql(binning.to_sql(source)).fetchall()[0] == ("<= 5", "1.10", "b")


@pytest.mark.parametrize(
    "locale", [{"PYTHONIOENCODING": "cp1252"}, {"LC_ALL": "C", "PYTHONUTF8": "0"}], ids=str
)
def test_a_pipe_gets_utf_8_in_any_locale(tmp_path, locale):
    source = save(tmp_path, "city,y\n" + "東京,é\nOslo,b\n" * 3)
    oner_sql.fit(source).save(saved := tmp_path / "model.json")
    lines = [["sql", str(saved)], ["score", str(saved), str(source), "--show-sql"]]
    program = f"from oner_sql.cli import main\nfor line in {lines!r}: main(line)"
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, env={**os.environ, **locale}
    )
    assert all(each in done.stdout.decode() for each in ("= '東京' THEN 'é'", "\n東京,é,é\n"))
    assert "'東京'" in done.stderr.decode()
