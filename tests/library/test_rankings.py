"""The figures that rank or gate: memorised levels, rare values, and which class they are about."""

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import oner_sql
from tests.library.test_model_files import SAVED


def levels(rng, count, rows):
    return np.char.add("level ", rng.integers(0, count, rows).astype(str))


def beside_random_levels(is_numeric=False):
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    y = np.exp(0.4 * x + rng.normal(size=3000))
    return pa.table({"noise": levels(rng, 600, 3000), "x": x, "y": y if is_numeric else y > 1.5})


def test_600_random_levels_rank_last_with_nothing_to_show():
    table = beside_random_levels()
    ranking = oner_sql.rank(table)
    assert ranking.failures(max_auc=0.75) == []
    for entries in (ranking, oner_sql.fit(table).ranking):
        real, noise = entries
        assert (real.feature, noise.auc, noise.information_value) == ("x", 0.5, 0)
    assert oner_sql.bin(table, "y", objective="rate").information_value["noise"] == 0
    assert oner_sql.rank(beside_random_levels(is_numeric=True))[1].r2 == 0


@pytest.mark.parametrize("objective", ["rate", "mean"])
def test_a_tree_beside_600_random_levels_validates_near_its_training_figure(objective):
    table, options = beside_random_levels(objective == "mean"), {"objective": objective, "depth": 3}
    model = oner_sql.fit(table, **options)
    validated = oner_sql.cross_validate(table, folds=3, **options)
    assert model.features == ["x"]
    assert model.training.measure.reached == pytest.approx(validated.measure.reached, abs=0.04)


@pytest.mark.parametrize("spread", [1, 2])
def test_many_real_levels_show_the_auc_that_they_reach_on_new_rows(spread):
    rng = np.random.default_rng(0)
    rates = 1 / (1 + np.exp(1 + spread * rng.normal(size=600)))

    def drawn(rows):
        level = rng.integers(0, 600, rows)
        return pa.table(
            {"x": np.char.add("x", level.astype(str)), "y": rng.random(rows) < rates[level]}
        )

    table, new = drawn(3000), drawn(20_000)
    bins = oner_sql.bin(table, "y", objective="rate")
    reached = roc_auc_score(new["y"], bins.transform(new, "rate")["x"])
    (entry,) = oner_sql.rank(table)
    assert entry.auc == pytest.approx(reached, abs=0.03)
    assert f"expect an IV of about {entry.information_value:.2f}" in str(bins)


def with_rare_flag(rate=0.8, usual=0.02):
    """Each column tells the same 4% of the rows apart."""
    rng = np.random.default_rng(0)
    flag = np.arange(10_000) < 400
    columns = {
        "flag": flag,
        "number": flag.astype(int),
        "tail": rng.random(10_000) + flag,
        "spike": np.where(flag, 0.5, rng.random(10_000)),
        "level": np.where(flag, "rare", levels(rng, 600, 10_000)),
    }
    return pa.table({**columns, "y": rng.random(10_000) < np.where(flag, rate, usual)})


@pytest.mark.parametrize("options", [{}, {"min_share": 0.1}], ids=str)
def test_a_rare_strong_value_keeps_its_evidence_in_rank(options):
    for entry in oner_sql.rank(with_rare_flag(), **options):
        assert entry.auc == pytest.approx(0.82, abs=0.035)
        assert entry.information_value == pytest.approx(3.2, abs=0.35)


def test_it_keeps_it_in_bins_unless_their_least_size_is_given():
    table = with_rare_flag()
    assert min(oner_sql.bin(table, "y", objective="rate").information_value.values()) > 2.85
    limited = oner_sql.bin(table, "y", objective="rate", min_share=0.05)
    assert min(rows for counts in limited.counts.values() for rows in counts) >= 500


def test_a_perfect_rare_flag_has_both_figures_in_a_fit():
    best = oner_sql.fit(with_rare_flag(1, 0), objective="rate").ranking[0]
    assert (best.auc, best.information_value > 10) == (1, True)


def test_a_smooth_effect_gets_no_small_bin():
    rng = np.random.default_rng(0)
    x = rng.normal(size=20_000)
    table = pa.table({"x": x, "y": rng.random(20_000) < 1 / (1 + np.exp(1 - x))})
    assert min(oner_sql.bin(table, "y", objective="rate").counts["x"]) >= 1000


@pytest.mark.parametrize("y", [[0, 1] * 50, [0.5, 1, 7, 2] * 25], ids=["rate", "mean"])
def test_a_column_that_was_set_aside_has_no_figures(y):
    ranking = oner_sql.rank(pa.table({"id": range(100), "one": [1] * 100, "x": y, "y": y}))
    assert [each.feature for each in ranking] == ["x", "id", "one"]
    assert all(each.auc is each.information_value is each.r2 is None for each in ranking[1:])
    lines = [line.split() for line in str(ranking).splitlines() if line.endswith("set aside")]
    assert [set(line[2:-2]) for line in lines] == [{"-"}, {"-"}]


@pytest.mark.parametrize("stars", [[1, 2, 3, 4, 5], [0, 1, 2, 3, 9], [0.1, 0.2, 0.3, 0.4, 0.5]])
def test_rank_on_a_number_with_few_values_is_about_its_mean(stars):
    rng = np.random.default_rng(0)
    position = np.append(rng.integers(0, 4, 498), [4, 4])
    columns = {"noise": rng.random(500), "x": rng.normal(position), "y": np.take(stars, position)}
    ranking = oner_sql.rank(pa.table(columns))
    assert (ranking.objective, ranking[0].feature) == ("mean", "x")
    assert oner_sql.rank(pa.table(columns), categorical=["y"]).objective == "rate"


@pytest.mark.parametrize(
    ("no", "yes"), [(0, 1), (0.0, 1.0), (False, True), ("No", "YES"), ("no", "Yes"), ("F", "True")]
)
def test_the_positive_class_is_settled_by_its_name_however_common_it_is(no, yes):
    x = np.arange(100)
    table = pa.table({"x": x, "y": [yes if each >= 48 else no for each in x]})
    options = {"features": ["x"], "categorical": ["y"]}
    for where in (None, "x < 70"):
        assert oner_sql.fit(table, objective="rate", where=where, **options).positive == yes
    assert oner_sql.bin(table, "y", **options).bins["x"][-1].woe > 0


@pytest.mark.parametrize("labels", [["left", "stayed"], ["no", "yes", "maybe"], ["yes", "true"]])
def test_otherwise_it_is_the_rarest(labels):
    y = labels + labels[1:] * 10
    model = oner_sql.fit(pa.table({"x": range(len(y)), "y": y}), objective="rate")
    assert model.positive == labels[0]


def test_a_saved_model_keeps_its_positive_class():
    model = oner_sql.load(SAVED / "v2_rate_of_zeros.json")
    assert (model.positive, model.predict(pa.table({"x": [1]})).tolist()) == (0, [0.8])


def test_a_small_bin_without_positives_is_no_evidence_for_them():
    table = pa.table({"x": [0] * 20 + [1] * 1980, "y": [False] * 1980 + [True] * 20})
    options = {"objective": "rate", "cuts": {"x": [0]}}
    assert oner_sql.bin(table, "y", **options).bins["x"][0].woe <= 0
    assert oner_sql.bin(table, "y", positive=False, **options).bins["x"][0].woe >= 0


def test_a_target_with_one_class_that_counts_has_no_information_value():
    table = pa.table({"x": [1, 2, 3, 4] * 25, "w": [1.5, 0] * 50, "y": [0, 1] * 50})
    assert oner_sql.bin(table, "y", weight="w", cuts={"x": [2]}).information_value == {}
    assert oner_sql.rank(table, weight="w")[0].information_value is None
    assert oner_sql.fit(table, weight="w").ranking[0].information_value is None
    with pytest.raises(oner_sql.OneRError, match="one class only"):
        oner_sql.bin(table, "y", where="y = 1")


@pytest.mark.parametrize("with_winner", [False, True])
def test_columns_that_tie_with_the_baseline_go_by_their_information_value(with_winner):
    rng = np.random.default_rng(0)
    y = rng.random(5000) < 0.05
    columns = {f"noise{i}": rng.random(5000) < 0.5 for i in range(6)}
    columns["telling"] = rng.random(5000) < np.where(y, 0.8, 0.3)
    if with_winner:
        columns["winner"] = rng.random(5000) < np.where(y, 0.6, 0.005)
    model = oner_sql.fit(pa.table({**columns, "y": y}))
    expected = ["winner", "telling"] if with_winner else ["telling"]
    assert [each.feature for each in model.ranking][: len(expected)] == expected
    assert str(model).count("--objective rate") == 1
