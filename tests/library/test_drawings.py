"""Trees, bins and gains, as plots and in the report."""

import io
from functools import cache

import numpy as np
import pyarrow as pa
import pytest
from matplotlib.figure import Figure

import oner_sql
from tests.library.test_display import MARKUP, Page
from tests.support import loans
from tests.support.shops import MODELS, shop

SHOP = pa.table(shop(1500))


@cache
def fitted(name):
    target, options = MODELS[name]
    return oner_sql.fit(SHOP, target, features=["age", "plan"], **options)


def axes(size=(14, 8)):
    return Figure(figsize=size).add_subplot()


def texts(ax):
    return [text.get_text().replace("\n", " ") for text in ax.texts]


def report_of(model, tmp_path, *source):
    model.report(tmp_path / "report.html", *source)
    return (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("name", ["weighted", "rate", "mean", "weighted mean"])
def test_a_tree_is_drawn_with_a_line_for_each_rule(name, tmp_path):
    model = fitted(name)
    drawn, html = texts(model.plot(axes())), report_of(model, tmp_path, SHOP)
    tree = Page(html[html.index('<ul class="tree">') : html.index("<h2>The rules")]).text
    assert len(model.rules) > 2
    for number, rule in enumerate(model.rules, 1):
        parts = [f"#{number}", f"{rule.rows:,} rows ({rule.share:.1%})"]
        if name == "rate":
            parts += [f"{rule.rate:.1%}", f"lift {rule.lift:.2f}"]
        assert all(part in drawn and part in tree for part in parts)
        assert any(test in drawn and test in tree for test in rule.condition.split(" and "))
    assert ("<svg" in html) == (name != "weighted")
    assert "What each level of depth bought" in html or name == "weighted mean"


def test_means_far_from_zero_are_told_apart():
    model = fitted("mean")
    lines = [line for line in str(model).splitlines() if "% " in line]
    shown = [float(line.split()[-1].replace(",", "")) for line in lines]
    assert shown == pytest.approx([rule.mean for rule in model.rules], abs=0.01)


def test_a_trees_labels_stay_text_and_do_not_overlap(tmp_path):
    rng = np.random.default_rng(0)
    kind, x = rng.integers(0, 6, 3000), rng.integers(0, 5, 3000)
    names = [each + " and so on" * 9 for each in MARKUP]
    rows = {MARKUP[2]: np.take(names, kind), "$x^": x, "y": np.take(MARKUP, (kind + x) % 6)}
    model = oner_sql.fit(pa.table(rows), per=MARKUP[2])
    assert len(model.rules) == 30
    ax = model.plot(axes((14, 22)))
    ax.figure.savefig(io.BytesIO(), dpi=ax.figure.dpi)  # it would fail on $a_{b$ as mathematics
    boxes = [text.get_window_extent() for text in ax.texts if text.get_text()]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert not any("\x1b" in text for text in texts(ax))
    assert "img" not in Page(report_of(model, tmp_path)).tags


def test_a_tree_too_large_to_draw_is_folded_and_still_holds_every_row():
    rng = np.random.default_rng(0)
    store, x = rng.integers(0, 40, 8000), rng.integers(0, 4, 8000)
    rows = pa.table({"store": [f"s{n}" for n in store], "x": x, "y": (store + x) % 3})
    model = oner_sql.fit(rows, per="store")
    drawn = texts(model.plot(axes()))
    sizes = [int(text.split()[0].replace(",", "")) for text in drawn if " rows (" in text]
    assert len(sizes) <= 48 < len(model.rules)
    assert sum(sizes) == 8000
    assert "store: 24 other levels" in drawn
    assert "more lines" in str(model)


@pytest.mark.parametrize(("target", "objective"), [("churned", "rate"), ("spend", "mean")])
def test_bins_show_their_sizes_and_their_rates_or_means(target, objective):
    binning = oner_sql.bin(SHOP, target, objective=objective, features=["age", "plan"])
    for column, bins in binning.bins.items():
        sizes, levels = binning.plot(column, axes()).figure.axes
        assert [bar.get_height() for bar in sizes.patches] == [each.rows for each in bins]
        assert list(levels.lines[-1].get_ydata()) == pytest.approx(
            [getattr(each, objective) for each in bins]
        )
        assert objective == "mean" or f"WoE {bins[0].woe:+.2f}" in texts(levels)[0]
    with pytest.raises(oner_sql.OneRError, match="did you mean 'age'"):
        binning.plot("agee")


def test_bins_without_a_rate_show_their_sizes():
    for binning in (
        oner_sql.bin(SHOP, features=["age"], bins=3),
        oner_sql.bin(SHOP, "plan", features=["age"], method="content"),
    ):
        (ax,) = binning.plot(ax=axes()).figure.axes
        assert sum(bar.get_height() for bar in ax.patches) == len(SHOP)


def test_the_gains_chart_is_the_gains_table():
    result = fitted("rate").evaluate(SHOP)
    curve = result.plot(axes()).lines[0].get_xydata().tolist()
    assert curve == [[0, 0], *([gain.share, gain.captured] for gain in result.gains)]
    result = fitted("mean").evaluate(SHOP)
    observed, predicted = (each.get_data().values for each in result.plot(axes()).patches)
    assert list(zip(predicted, observed, strict=True)) == [
        (gain.predicted, gain.observed) for gain in result.gains
    ]


@pytest.mark.parametrize("objective", ["accuracy", "rate", "mean"])
def test_a_model_that_found_nothing_says_so_in_its_picture(objective, tmp_path):
    rows = pa.table({"x": [1, 2, 3, 4] * 10, "y": [0] * 20 + [1] * 20})
    model = oner_sql.fit(rows, objective=objective)
    assert "no finding" in model.plot(axes()).get_title("left")
    assert "Nothing beats the baseline" in report_of(model, tmp_path, rows)


def test_estimates_are_marked_wherever_they_show(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.random(150_000)
    noise = {name: rng.random(len(x)) for name in "abc"}
    model = oner_sql.fit(pa.table({"x": x, **noise, "y": x > rng.random(len(x))}))
    marks = [each.estimated for each in model.ranking]
    assert marks == [False, True, True, True]
    assert list(model.ranking_frame()["estimated"]) == marks
    assert [each["estimated"] for each in model.to_dict()["ranking"]] == marks
    for shown in (str(model), model.summary(), model._repr_html_(), report_of(model, tmp_path)):
        assert "~ marks an estimate" in shown
        for each in model.ranking:
            assert (f"~{each.accuracy:.1%}" in shown) == each.estimated


@pytest.mark.parametrize("target", ["bad", "loss"])
def test_a_scorecard_is_drawn_with_a_bar_for_each_lines_points(target, tmp_path):
    card = oner_sql.fit(pa.table(loans.loans(400)), target, scorecard=True, features=loans.FEATURES)
    ax = card.plot(axes())
    assert [bar.get_width() for bar in ax.patches] == [line.points for line in card.rules]
    assert set(card.features) <= {label.get_text() for label in ax.get_yticklabels()}
    assert all(f">{name}<" in report_of(card, tmp_path) for name in card.features)
