"""Files as people save them give the clean file's model, or a message with the way out."""

import gzip
import io
import json
import math
import re
import zipfile
from datetime import UTC, date, datetime, timedelta

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import oner_sql
from oner_sql import OneRError
from tests.support.tables import IRIS, WEATHER, thrice

CLEAN = IRIS.read_text()
HEADER, *LINES = CLEAN.splitlines()


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def table(*values, labels="aaabbb"):
    return "x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(values, labels, strict=True))


def essence(model):
    return model.rules, model.ranking, model.skipped


def commas(text):
    return re.sub(r"(\d)\.(\d)", r"\1,\2", text)


VARIANTS = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": commas(CLEAN.replace(",", ";")),
    "quoted decimal commas": commas(re.sub(r"(\d\.\d)", r'"\1"', CLEAN)),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "byte order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "space after": CLEAN.replace(",", ", "),
    "spaces around": CLEAN.replace(",", " , "),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "blank lines": "\n\n" + CLEAN.replace("setosa\n", "setosa\n\n") + "\n\n",
    "lines of spaces": CLEAN.replace("setosa\n", "setosa\n   \n"),
    "empty rows": CLEAN + ",,,,\n,,,,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": f"{HEADER}\n" + "".join(f"{line},\n" for line in LINES),
    "trailing separator in header": CLEAN.replace("\n", ",\n", 1),
    "title": f"Iris, as measured\n\n{CLEAN}",
    "padded title": f"Iris,,,,\nExported 2024-03-01,,,,\n,,,,\n{CLEAN}",
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "repeated header": "\n".join([HEADER, *LINES[:70], HEADER, *LINES[70:]]),
}


@pytest.fixture(scope="module")
def iris():
    return oner_sql.fit(IRIS)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_files_model_and_scores_as_it_trained(save, iris, variant):
    path = save(VARIANTS[variant])
    model = oner_sql.fit(path)
    assert essence(model) == essence(iris)
    assert model.evaluate(path).correct == 144


def test_the_textbook_results(iris):
    weather = oner_sql.fit(WEATHER)
    assert (weather.feature, weather.correct, weather.total, weather.baseline) == (
        "outlook",
        10,
        14,
        9 / 14,
    )
    assert (iris.feature, iris.correct, iris.total) == ("Petal.Width", 144, 150)


def test_every_kind_of_source_gives_the_same_model(save, tmp_path):
    frame = pd.read_csv(IRIS)
    arrow = pa.Table.from_pandas(frame)
    frame.to_parquet(tmp_path / "iris.parquet")
    save("\n".join([HEADER, *LINES[:60]]), "part1.csv")
    save(frame[60:].iloc[:, ::-1].to_csv(index=False, sep=";"), "part2.csv")
    attributes = "".join(f"@attribute {name} real\n" for name in frame.columns[:-1])
    arff = (
        f"@relation iris\n{attributes}@attribute Species {{setosa,versicolor,virginica}}\n@data\n"
    )
    with duckdb.connect(tmp_path / "iris.duckdb") as connection:
        connection.from_df(frame).create("iris")
    sources = [
        frame,
        frame.astype({"Species": "category"}),
        pl.from_pandas(frame),
        pl.from_pandas(frame).lazy(),
        arrow,
        arrow.to_reader(),
        duckdb.connect().from_df(frame),
        tmp_path / "iris.parquet",
        str(tmp_path / "part*.csv"),
        save(gzip.compress(CLEAN.encode()), "iris.csv.gz"),
        save(frame.to_json(orient="records", lines=True), "iris.jsonl"),
        save(frame.to_json(orient="records"), "iris.json"),
        save(arff + "\n".join(LINES), "iris.arff"),
        save(CLEAN, 'it\'s [my] "data".CSV'),
    ]
    save(table(1, 2, 3, 4, 5, 6), 'it\'s m "data".CSV')
    expected = oner_sql.fit(IRIS)
    for source in sources:
        assert oner_sql.fit(source) == expected, source
    assert oner_sql.fit("iris", db=tmp_path / "iris.duckdb") == expected
    assert (
        oner_sql.fit("SELECT * FROM iris ORDER BY 1", db=f"duckdb:///{tmp_path}/iris.duckdb")
        == expected
    )


def test_pandas_columns_that_duckdb_cannot_scan():
    x = pd.Series([1, 2, 3, 7, 8, 9])
    months = pd.PeriodIndex(thrice(["2024-01", "2024-02"]), freq="M")
    frame = pd.DataFrame(
        {0: pd.cut(x, 2), 1: months, 2: x.astype("Sparse[int]"), 3: list("aaabbb")}
    )
    assert [entry.correct for entry in oner_sql.fit(frame).ranking] == [6, 6, 6]
    assert frame[1].dtype == months.dtype


def test_a_relation_leaves_nothing_on_its_connection():
    connection = duckdb.connect()
    oner_sql.fit(connection.read_csv(str(IRIS)))
    assert connection.sql("SHOW ALL TABLES").fetchall() == []


def test_nan_and_null_are_one_rule_from_every_source(tmp_path):
    columns = {"x": [1, 2, 3, 7, 8, 9, None, math.nan, math.nan], "y": list("aaabbbccc")}
    path = tmp_path / "nan.parquet"
    pq.write_table(pa.table(columns), path)
    connection = duckdb.connect()
    connection.from_arrow(pa.table(columns)).create("t")
    expected = oner_sql.fit("t", db=connection)
    assert [rule.rows for rule in expected.rules] == [3, 3, 3]
    for source in (pd.DataFrame(columns), pa.table(columns), path):
        assert oner_sql.fit(source) == expected
        assert list(expected.predict(source)) == columns["y"]
    # Here the file's statistics claim that there is no NaN.
    assert [row[-1] for row in connection.sql(expected.scoring_sql(path)).fetchall()] == columns[
        "y"
    ]


@pytest.mark.parametrize("words", [("no", "yes"), ("f", "t"), ("007", "010"), ("NA", "SA")])
def test_words_and_codes_stay_text(save, words):
    path = save(table(*thrice(words), labels=thrice(words)))
    model = oner_sql.fit(path)
    assert model.classes == list(words)
    assert all(word in rule.condition for word, rule in zip(words, model.rules, strict=True))
    assert duckdb.sql(model.scoring_sql(path, keep=["x"])).fetchall() == [
        (word,) * 2 for word in thrice(words)
    ]


@pytest.mark.parametrize("word", ["NA", "?", "n/a", "NULL", "#N/A", ""])
@pytest.mark.parametrize("rows", [6, 100_000])
def test_words_for_missing_keep_a_column_numeric(save, word, rows):
    values = [i % 6 for i in range(rows)]
    model = oner_sql.fit(save(table(*values, word, labels=["ab"[v > 2] for v in values] + ["b"])))
    assert [rule.condition for rule in model.rules] == ["x <= 2", "x > 2", "x is missing"]


@pytest.mark.parametrize(
    ("early", "late", "kind"),
    [
        ("1", "2.5", "float"),
        ("", "7", "integer"),
        ("1", "007", "text"),
        ("1.5", '"1,234.5"', "float"),
    ],
)
def test_rows_far_down_a_file_count_as_much_as_the_first(save, early, late, kind):
    values = [early] * 40_000 + [late] * 30_000
    model = oner_sql.fit(save(table(*values, labels="a" * 40_000 + "b" * 30_000)))
    assert (model.ranking[0].kind, model.accuracy) == (kind, 1)


@pytest.mark.parametrize(
    ("values", "example"),
    [
        ([1, 2, 3, "seven", 8, 9], "seven"),
        (["unknown"] * 35_000 + list(range(40_000)), "unknown"),
        ([*range(50_000), "oops"], "oops"),
        (["1 kg", "2 kg", "3 kg", "7 kg", "8 kg", "900 g"], "900 g"),
        (["$1", "$2", "$3", "€7", "€8", "€9"], "$1"),
        (["1%", "2%", "3%", "7%", "8%", "0.09"], "0.09"),
        (['"1,200"', '"1,300"', "950", '"7,100"', '"8,100"', '"9,100"'], "1,200"),
        (["1.5", '"2,5"', "3", "7", "8", "9"], "1.5"),
        ([f"0{day}/02/2024" for day in range(1, 7)], "01/02/2024"),
    ],
)
def test_numbers_and_dates_never_turn_into_levels_silently(save, values, example):
    path = save(table(*values, labels=["ab"[i % 2] for i in range(len(values))]))
    with pytest.raises(OneRError, match=rf"'x'.*'{re.escape(example)}'.*--"):
        oner_sql.fit(path)
    assert "x" not in {
        entry.feature for entry in oner_sql.fit(path, categorical=["x"]).ranking if entry.cuts
    }


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (['"1,000.5"', '"2,000"', "3000", '"7,000"', '"8,000"', '"9,000"'], {}),
        (["1 000", "2 000", "3 000", "7 000", "8 000", "9 000"], {}),
        (['"1,000"', '"2,000"', '"3,000"', '"7,000"', '"8,000"', '"9,000"'], {"decimal": "."}),
        (["1.000", "2.000", "3.000", "7.000", "8.000", "9.000"], {"decimal": ","}),
        (["oops", 2000, 3000, 7000, 8000, 9000], {"null": ["oops"]}),
    ],
)
def test_options_settle_what_values_mean_and_the_model_remembers_them(save, values, options):
    path = save(table(*values))
    oner_sql.fit(path, **options).save(path.with_suffix(".json"))
    model = oner_sql.load(path.with_suffix(".json"))
    assert model.cuts == [5000]
    assert model.evaluate(path).accuracy == 1


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%d-%b-%Y",
        '"%B %d, %Y"',
        "%-d %b %Y",
    ],
)
@pytest.mark.parametrize("clock", ["", " %H:%M", " %I:%M:%S %p"])
def test_dates_in_any_clear_spelling(save, spelling, clock):
    days = [datetime(2024, 3, day, 14, 30) for day in (1, 2, 10, 20, 21, 22)]
    spelling = spelling.rstrip('"') + clock + '"' * spelling.endswith('"')
    model = oner_sql.fit(save(table(*(day.strftime(spelling) for day in days))))
    assert model.cuts == [datetime(2024, 3, 16) if clock else date(2024, 3, 15)]


def test_zoned_times_and_a_given_date_format(save):
    times = [datetime(2024, 3, 1, tzinfo=UTC) + timedelta(hours=h) for h in (1, 2, 3, 7, 8, 9)]
    assert oner_sql.fit(save(table(*(t.isoformat() for t in times)))).cuts == [
        times[2] + timedelta(hours=2)
    ]
    path = save(table(*(f"0{day}/02/24" for day in (1, 2, 3, 7, 8, 9))))
    assert oner_sql.fit(path, date_format="%d/%m/%y").cuts == [date(2024, 2, 5)]


def workbook():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("xl/workbook.xml", "")
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", CLEAN.replace("setosa", "sétosa").encode("cp1252"), "--encoding"),
        ("t.csv", (CLEAN * 500 + "1,1,1,1,é\n").encode("cp1252"), "--encoding"),
        ("t.csv", CLEAN.encode("utf-16"), "--encoding"),
        ("t.xlsx", workbook(), "save it as CSV"),
        ("t.csv", b"", "empty"),
        ("t.csv", HEADER, "no rows"),
        ("t.csv", CLEAN[:-20], "line 151.*truncated"),
        ("t.csv", CLEAN + "1,2,3,4,5,6\n", "line 152.*more fields"),
        ("t.csv", "\n".join(LINES), "no header"),
        ("t.csv.gz", gzip.compress(CLEAN.encode())[:300], "truncated"),
        ("t.parquet", b"PAR1" + bytes(100), "truncated"),
        ("t.jsonl", '{"x": 1, "y": "a"}\n{"x": 2, "y', "truncated"),
        ("t.arff", "@relation r\n@attribute x nonsense\n", "not valid ARFF"),
    ],
    ids=lambda each: each if isinstance(each, str) and len(each) < 25 else "",
)
def test_an_unreadable_file_names_the_cause(save, name, content, message):
    with pytest.raises(OneRError, match=message):
        oner_sql.fit(save(content, name))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding(save, encoding):
    path = save(table(1, 2, 3, 7, 8, 9, labels="ééé€€€").encode(encoding))
    assert oner_sql.fit(path, encoding=encoding).classes == ["é", "€"]


def test_a_wide_file(save):
    frame = pd.concat(
        [
            pd.DataFrame([range(400)] * 450),
            pd.read_csv(IRIS).loc[[*range(150)] * 3].reset_index(drop=True),
        ],
        axis=1,
    )
    assert essence(oner_sql.fit(save(frame.to_csv(index=False)))) == essence(oner_sql.fit(frame))


@pytest.mark.parametrize("header", ["0,1,2", "0,1,y"])
def test_rows_that_resemble_the_header_are_kept(save, header):
    assert oner_sql.fit(save(f"{header}\n" + "0,1,2\n1,0,3\n" * 5), skip=0).total == 10


def test_skip_and_delimiter(save):
    path = save("a:b:c:d:e\n" + CLEAN.replace(",", ":"))
    assert essence(oner_sql.fit(path, skip=1, delimiter=":")) == essence(oner_sql.fit(IRIS))


def test_a_scoring_file_is_read_as_the_models_type(save):
    codes = oner_sql.fit(save(table("007", "007", "007", "12", "12", "12")))
    assert list(codes.predict(save("x\n12\n12\n"))) == ["b", "b"]
    numbers = oner_sql.fit(save(table(1, 2, 3, 7, 8, 9)))
    assert list(numbers.predict(save("X\n5.4\nNA\n008\n"))) == ["b", "a", "b"]
    assert list(numbers.predict(save("x\n"))) == []
    flags = oner_sql.fit(save(table(*thrice(["false", "TRUE"]))))
    for spelled in ("0\n1", "f\nt", "no\nyes"):
        assert list(flags.predict(save(f"x\n{spelled}\n"))) == ["a", "b"]
    with pytest.raises(OneRError, match="needs integer values in column 'x'"):
        numbers.predict(save("x\nred\ngreen\n"))


def test_scoring_passes_text_through_as_typed_and_in_order(save, tmp_path):
    model = oner_sql.fit(save(table(1, 2, 3, 7, 8, 9)))
    rows = [f"{i:06d},{i % 10}.50,NA" for i in range(300_000)]
    model.score(save("\n".join(["id,x,note", *rows])), path=tmp_path / "out.csv")
    expected = [f"{row},{'ab'[i % 10 > 4]}" for i, row in enumerate(rows)]
    assert (tmp_path / "out.csv").read_text().splitlines() == ["id,x,note,prediction", *expected]


def test_json_lines_with_late_keys_nesting_and_words_for_missing(save):
    rows = [{"y": "ab"[i % 2], "tags": [i]} for i in range(30_000)]
    rows += [{"y": "ab"[i > 2], "x": i if i else "NA"} for i in range(6)] * 9000
    model = oner_sql.fit(save("\n".join(map(json.dumps, rows)), "t.jsonl"), "y")
    assert (model.cuts, list(model.skipped)) == ([2], ["tags"])


def test_arff_keeps_its_declared_types(save):
    text = (
        "% a comment\n@relation r\n@attribute code {1,2}\n@attribute 'the size' integer\n"
        "@attribute class {0,1}\n@data\n" + "1,1.2,0\n1,?,1\n2,1.8,1\n" * 3
    )
    model = oner_sql.fit(save(text, "t.arff"))
    assert (model.feature, model.cuts, model.classes) == ("the size", [1.5], ["0", "1"])
    assert model.ranking[1].kind == "text"


def test_partitioned_parquet_and_a_single_file_inside_it(tmp_path):
    pd.read_csv(IRIS).assign(year=[2023, 2024] * 75).to_parquet(tmp_path, partition_cols=["year"])
    assert oner_sql.fit(tmp_path, "Species", where="year = 2024").total == 75
    assert oner_sql.fit(next(tmp_path.rglob("*.parquet"))).target == "Species"
