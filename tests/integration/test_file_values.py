"""Numbers and dates as people spell them, in training and in every way of scoring."""

import csv
import io
import json
import random
from datetime import date, timedelta

import duckdb
import pandas as pd
import pytest

import oner_sql
from oner_sql import OneRError
from tests.support.files import pasted, refusal, save, table

STEPS = (1, 2, 3, 7, 8, 9)


def scored_every_way(model, path):
    """Which must agree."""
    model.score(path, path=path.with_name("out.jsonl"))
    lines = path.with_name("out.jsonl").read_text().splitlines()
    written = [json.loads(line)["prediction"] for line in lines]
    emitted = [row[-1] for row in duckdb.sql(model.scoring_sql(path)).fetchall()]
    assert written == emitted == list(model.predict(path))
    return "".join(written)


@pytest.mark.parametrize(
    ("spelling", "first", "unit"),
    [
        ("{}.5%", 1.5, "%"),
        ('"${},200.00"', 1200, "$"),
        ('"{}.200,50 €"', 1200.5, "€"),
        ("({}.10)", -1.1, None),
        ("-£{}.10", -1.1, "£"),
        ("{}.10-", -1.1, None),
        (" {}6 months", 16, "month"),
        ("${}.459", 1.459, "$"),
        ('"${},200"', 1200, "$"),
        ("{}kg", 1, "kg"),
        ("0{}.00", 1, None),
    ],
)
def test_one_sign_or_unit_throughout_gives_the_numbers_as_written(tmp_path, spelling, first, unit):
    path = save(tmp_path, table(*map(spelling.format, STEPS)))
    oner_sql.fit(path).save(tmp_path / "model.json")
    model = oner_sql.load(tmp_path / "model.json")
    assert model.evaluate(path, where=f"x = {first}").total == 1
    assert (f"as numbers in '{unit}'" in model.summary()) == (unit is not None)
    assert scored_every_way(model, path) == "aaabbb"


def test_another_unit_than_in_training_is_refused(tmp_path):
    model = oner_sql.fit(save(tmp_path, table(*(f"{n} kg" for n in STEPS))))
    assert list(model.predict(save(tmp_path, "x\n1\n9\n"))) == ["a", "b"]
    pounds = save(tmp_path, "x\n1 lb\n9 lb\n")
    with pytest.raises(OneRError, match="'lb', but was learned in 'kg'"):
        model.predict(pounds)
    with pytest.raises(duckdb.Error, match="not spelt as in training: 1 lb"):
        duckdb.sql(model.scoring_sql(pounds)).fetchall()


def test_a_unit_that_changes_far_down_the_file(tmp_path):
    values = [f"${n % 9}.5" for n in range(12_000)] + ["€4.5"]
    assert "mixes units" in refusal(save(tmp_path, table(*values, labels="ab" * 6000 + "a")))


@pytest.mark.parametrize(
    "values",
    [
        ["007xx", "007xx", "123xx", "860xx", "860xx", "941xx"],
        ["18.00.00", "18.00.00", "19.00.00", "20.30.00", "20.30.00", "00.00.00"],
        ["01.02.03", "02.03.04", "03.04.05", "04.05.06", "18.45.00", "05.06.07"],
        ["0", "1", "2", "2", "3+", "3+"],
        ["12A", "12A", "14C", "3B", "3B", "7D"],
        ["< 1 year", "1 year", "2 years", "3 years", "10+ years", "10+ years"],
        ["1 day", "1 day", "1 day", "1 week", "1 week", "1 month"],
    ],
)
def test_codes_clock_times_and_names_are_text(tmp_path, values):
    model = oner_sql.fit(save(tmp_path, table(*values * 3, labels="aaabbb" * 3)))
    assert model.ranking[0].kind == "text"


def test_a_target_keeps_its_labels(tmp_path):
    path = save(tmp_path, table(*STEPS, labels=["36 months"] * 3 + ["60 months"] * 3))
    assert oner_sql.fit(path).classes == ["36 months", "60 months"]


def test_one_message_names_every_troubled_column_and_its_flags_can_be_pasted(tmp_path, command):
    rows = [
        f'0{n}/02/24,{n if n > 1 else "not known"},{n} {"kg" if n > 2 else "g"},"{n},100",{y}'
        for n, y in zip(STEPS, "aaabbb", strict=True)
    ]
    path = save(tmp_path, "\n".join(['day,size,"net, dry",cost,y', *rows * 2]))
    message = refusal(path)
    assert all(f"column '{name}'" in message for name in ("day", "size", "net, dry", "cost"))
    code, out, _ = command("fit", path, "--json", *pasted(message))
    kinds = {entry["feature"]: entry["kind"] for entry in json.loads(out)["ranking"]}
    assert (code, kinds) == (
        0,
        {"day": "date", "size": "integer", "net, dry": "text", "cost": "integer"},
    )


def test_a_file_is_scored_with_the_order_of_dates_that_training_showed(tmp_path):
    model = oner_sql.fit(save(tmp_path, table(*(f"2{n}/0{n}/2024" for n in STEPS))))
    assert scored_every_way(model, save(tmp_path, "x\n09/01/2024\n01/09/2024\n")) == "ab"


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
def test_emitted_sql_knows_the_words_for_missing(tmp_path, name):
    frame = pd.DataFrame({"x": [*STEPS, -1, -1, "NA"], "y": list("aaabbbccc")})
    text = (
        frame.to_csv(index=False) if "csv" in name else frame.to_json(orient="records", lines=True)
    )
    path = save(tmp_path, text, name)
    assert scored_every_way(oner_sql.fit(path, null="-1"), path) == "aaabbbccc"


def test_a_decimal_comma_does_not_apply_to_numbers_that_json_stores(tmp_path):
    rows = [json.dumps({"x": n + 0.125, "y": "ab"[n > 5]}) for n in STEPS]
    assert oner_sql.fit(save(tmp_path, "\n".join(rows), "t.jsonl"), decimal=",").cuts == [5]


def swapped(text):
    return text.translate(str.maketrans(",.", ".,"))


NUMBERS = ["{:.2f}", "{:,.2f}", "${:,.2f}", "{:.2f} kg", "{:.2f}%", "{:.6e}", "EUR {:.2f}"]
DAYS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y", "%B %d, %Y", "%d/%m/%y"]


@pytest.mark.parametrize("seed", range(12))
def test_a_random_table_in_random_spellings_gives_the_same_model_or_a_message(tmp_path, seed):
    rng = random.Random(seed)
    size, scale = rng.choice([8, 40]), rng.choice([500, 900_000])
    columns = {
        "amount": [rng.randint(-scale, scale) / 100 for _ in range(size)],
        "count": [rng.randint(0, 9) for _ in range(size)],
        "day": [date(2024, 1, 1) + timedelta(rng.randrange(300)) for _ in range(size)],
        "word": rng.choices(["a, b", 'say "c"', "d;e", "f"], k=size),
    }
    columns["amount"][rng.randrange(size)] = None
    decisive = columns[rng.choice(["count", "day", "word"])]
    columns["y"] = ["low" if each <= min(decisive[:3]) else "high" for each in decisive]
    columns["y"][:2] = "low", "high"
    number, day, mark = rng.choice(NUMBERS), rng.choice(DAYS), rng.choice([str, swapped])
    missing, brackets = rng.choice(["", "NA", "?"]), rng.random() < 0.3

    def spelt(value):
        if isinstance(value, float):
            text = mark(number.format(abs(value)))
            return text if value >= 0 else f"({text})" if brackets else f"-{text}"
        return (
            missing if value is None else value.strftime(day) if isinstance(value, date) else value
        )

    text = io.StringIO(newline="")
    out = csv.writer(text, delimiter=rng.choice(",;\t|"), lineterminator=rng.choice(["\n", "\r\n"]))
    out.writerows(rng.choice([[], [["Monthly figures"], []]]))
    out.writerow(columns)
    out.writerows(map(spelt, row) for row in zip(*columns.values(), strict=True))
    out.writerows(rng.choice([[], [["Total", 5, "", "", ""]]]))
    path = save(tmp_path, text.getvalue())
    if day.endswith("%y"):
        assert "--date-format" in pasted(refusal(path))
    model = oner_sql.fit(path, date_format=day if day.endswith("%y") else None)
    expected = oner_sql.fit(pd.DataFrame(columns))
    assert (model.rules, model.ranking) == (expected.rules, expected.ranking)


def test_times_of_day_are_ordered(tmp_path):
    path = save(tmp_path, table(*(f"{2 * n}:30" for n in STEPS)))
    model = oner_sql.fit(path)
    assert (model.ranking[0].kind, len(model.cuts)) == ("time", 1)
    assert scored_every_way(model, path) == "aaabbb"


def test_a_rule_on_intervals_scores_a_file(tmp_path):
    spans = pd.DataFrame({"x": pd.to_timedelta(STEPS, unit="D"), "y": list("aaabbb")})
    path = save(tmp_path, "x\n2 days\n8 days 04:00:00\n")
    assert scored_every_way(oner_sql.fit(spans), path) == "ab"


def test_a_rule_on_the_hour_refuses_a_file_of_dates(tmp_path):
    moments = [f"2024-01-01 {hour:02}:00" for hour in (1, 2, 3, 20, 21, 22)]
    model = oner_sql.fit(save(tmp_path, table(*moments)), features=["hour(x)"])
    with pytest.raises(oner_sql.OneRError, match="no time of day"):
        model.evaluate(save(tmp_path, table(*["2024-01-01"] * 6), "new.csv"))


IN_DOUBT = ["01/02/2024", "02/02/2024", "03/02/2024", "01/06/2024", "02/06/2024", "03/06/2024"]


@pytest.mark.parametrize(
    ("learned", "options", "tested"),
    [
        (["13/02/2024", *IN_DOUBT[1:]], {}, IN_DOUBT),
        (IN_DOUBT, {"date_format": "%d/%m/%Y"}, IN_DOUBT),
        (["1", "2", "gone", "7", "8", "9"], {"null": ["gone"]}, ["1", "gone", "3", "7", "8", "9"]),
    ],
    ids=["day first", "a format", "a word for missing"],
)
def test_a_comparison_reads_a_file_as_either_model_knows_how(tmp_path, learned, options, tested):
    def with_costs(values, name):
        rows = (f"{x},${i} ,{y}\n" for i, (x, y) in enumerate(zip(values, "aaabbb", strict=True)))
        return save(tmp_path, "x,cost,y\n" + "".join(rows), name)

    old = oner_sql.fit(with_costs(learned, "old.csv"), features=["x"], **options)
    new = oner_sql.fit(with_costs(["-"] * 6, "new.csv"), features=["cost"], null=["-"])
    source = with_costs(tested, "test.csv")
    forward, backward = oner_sql.compare(old, new, source), oner_sql.compare(new, old, source)
    assert forward.old == backward.new == old.evaluate(source)


def test_models_that_differ_on_a_spelling_leave_it_to_the_file(tmp_path):
    day_first = oner_sql.fit(save(tmp_path, table("13/02/2024", *IN_DOUBT[1:])))
    month_first = oner_sql.fit(save(tmp_path, table("01/13/2024", *IN_DOUBT[1:])))
    for models in ((day_first, month_first), (month_first, day_first)):
        with pytest.raises(oner_sql.OneRError, match="--date-format"):
            oner_sql.compare(*models, save(tmp_path, table(*IN_DOUBT)))
        assert (
            oner_sql.compare(*models, save(tmp_path, table("13/02/2024", *IN_DOUBT[1:]))).total == 6
        )
