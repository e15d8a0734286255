"""What is printed: a tree as an outline, plain conditions, gains in tenths, and the help."""

from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pytest

import oner_sql
from tests.support.shops import MODELS, shop


def table_under(text, header):
    """The lines of the printed table whose header starts with these words."""
    lines = text.splitlines()
    start = next(i for i, line in enumerate(lines) if line.split()[: len(header)] == header)
    return lines[start + 1 : [*lines, ""].index("", start)]


def test_a_tree_is_an_outline_with_its_rules_in_the_order_of_their_numbers():
    a, b = np.arange(400) % 2 == 0, np.arange(400) % 4 < 2
    table = pa.table({"a": a, "b": b, "y": np.where(a, np.where(b, 1, 20), 100)})
    assert table_under(str(oner_sql.fit(table, objective="mean", depth=2)), ["#", "If"]) == [
        "  1  a = false     200  50.0%  100.00",
        "     a = true",
        "  2    b = false   100  25.0%   20.00",
        "  3    b = true    100  25.0%    1.00",
    ]


@pytest.mark.parametrize("name", ["class", "weighted", "rate", "mean"])
def test_each_rule_has_its_holdout_figure_beside_it(name, tmp_path):
    (target, options), table = MODELS[name], pa.table(shop(900))
    fitted = oner_sql.fit(table, target, features=["age", "plan"], holdout_where="w > 2", **options)
    fitted.save(tmp_path / "model.json")
    model = oner_sql.load(tmp_path / "model.json")
    audited = model.audit(table, where="w > 2").rules[: len(model.rules)]
    figures = [getattr(each, model.objective) for each in audited]
    assert [rule.holdout for rule in model.rules] == pytest.approx(figures)
    assert [each["holdout"] for each in model.records()] == pytest.approx(figures)

    lines = [line.split() for line in table_under(str(model), ["#", "If"]) if "%" in line]
    assert [int(line[-2]) for line in lines] == [each.row_count for each in audited]
    printed = [float(line[-1].strip("%").replace(",", "")) for line in lines]
    scale = 1 if model.objective == "mean" else 100
    assert printed == pytest.approx([scale * each for each in figures], abs=0.06)


@pytest.mark.parametrize(
    ("value_of", "condition"),
    [
        (int, "month = 8"),
        (lambda n: date(2024, 1, 1) + timedelta(days=n - 1), "month = 2024-01-08"),
        (float, "7.5 < month <= 8.5"),
    ],
)
def test_an_interval_that_holds_one_value_is_that_value(value_of, condition):
    months = list(range(1, 13)) * 5
    model = oner_sql.fit(
        pa.table({"month": [*map(value_of, months)], "y": [m == 8 for m in months]})
    )
    assert model.rules[1].condition == condition
    assert condition in str(model)


def test_gains_are_printed_in_tenths():
    """A quarter of the rows have a rate of 80%, and the others one of 20%."""
    y = [True] * 20 + [False] * 5 + [True] * 15 + [False] * 60
    table = pa.table({"x": ["high"] * 25 + ["low"] * 75, "y": y})
    result = oner_sql.fit(table, objective="rate").evaluate(table)
    lines = [line.split() for line in table_under(str(result), ["Tenth"])]
    assert [line[2] for line in lines] == ["80.0%", "80.0%", "50.0%", *["20.0%"] * 7]
    assert [lines[at][3] for at in (0, 2, 9)] == [f"{8 / 35:.1%}", f"{21 / 35:.1%}", "100.0%"]


def test_no_sentence_is_the_same_for_two_unrelated_tables():
    def sentences(table):
        model = oner_sql.fit(table)
        results = (model.summary(), model.evaluate(table), oner_sql.bin(table, model.target))
        return {line for each in results for line in str(each).splitlines() if line.endswith(".")}

    x = np.arange(300) % 100
    assert not sentences(pa.table(shop(300))) & sentences(pa.table({"x": x, "y": x > 40}))


@pytest.mark.parametrize("name", ["fit", "cv", "rank", "bin"])
def test_help_lists_the_flags_from_weka_and_r_apart(name, command):
    usual, inherited = command(name, "--help")[1].split("Options from Weka and R:")
    for flag in ("--method", "--bins", "--min-bucket", "--ties", "--missing"):
        assert (f"\n  {flag} " in usual, f"\n  {flag} " in inherited) == (False, True)
    assert "\n  --count " in usual
