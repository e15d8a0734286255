"""What a scorecard learns, and what it says of hard tables."""

import json
import re
from functools import cache
from itertools import combinations, pairwise

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss, mean_absolute_error, r2_score, roc_auc_score

import oner_sql
from oner_sql import OneRError
from tests.support import loans

COLUMNS = [*loans.FEATURES, "shoe"]


@cache
def frame(rows=6000, seed=0, older=0):
    return pd.DataFrame(loans.loans(rows, seed, older))


def fit(rows, target="bad", **options):
    return oner_sql.fit(rows, target, scorecard=True, **options)


@cache
def card(target="bad"):
    return fit(frame(), target, features=COLUMNS, special={"debt": [-1]})


def lines_by_row(model, rows):
    """For each column of the card, the line of each of its distinct values."""
    by_column = {}
    for name in model.features:
        own = [line for line in model.rules if line.feature == name]
        found = {
            value: next(line for line in own if loans.meets(line.condition, {name: value}))
            for value in rows[name].dropna().unique().tolist()
        }
        missing = next((line for line in own if line.condition.endswith("missing")), None)
        by_column[name] = [found.get(value, missing) for value in rows[name].tolist()]
    return by_column


def test_a_rates_points_are_scikit_learns_regression_on_the_weights_of_evidence():
    model, is_bad = card(), frame()["bad"] == "yes"
    lines = lines_by_row(model, frame())

    @cache
    def evidence(rate, rows):
        overall = logit(is_bad.mean())
        return brentq(lambda gap: rows * (rate - expit(overall + gap)) - gap / 2, -9, 9)

    x = pd.DataFrame({k: [evidence(at.rate, at.rows) for at in own] for k, own in lines.items()})
    theirs = LogisticRegression(C=1, tol=1e-10).fit(x, is_bad)
    for (name, own), factor in zip(lines.items(), theirs.coef_[0], strict=True):
        points = factor * (x[name] - x[name].min()) * 20 / np.log(2)
        assert [line.points for line in own] == pytest.approx(points, abs=0.52)
    assert model.predict(frame()) == pytest.approx(theirs.predict_proba(x)[:, 1], abs=0.015)


def test_a_means_points_are_least_squares_on_the_bins_means():
    model, loss = card("loss"), frame()["loss"]
    lines = lines_by_row(model, frame())

    def evidence(line):
        return (line.mean - loss.mean()) * line.rows / (line.rows + 2)

    x = pd.DataFrame({name: [*map(evidence, own)] for name, own in lines.items()})
    theirs = LinearRegression().fit(x, loss)
    assert model.predict(frame()) == pytest.approx(theirs.predict(x), abs=2)
    assert model.objective == "mean"


@pytest.mark.parametrize("target", ["bad", "loss"])
def test_the_card_has_the_real_columns_and_their_own_order_of_risk(target):
    model, figure = card(target), "rate" if target == "bad" else "mean"
    assert sorted(model.features) == loans.FEATURES
    assert {"debt = -1", "debt is missing"} <= {line.condition for line in model.rules}
    for one, other in combinations(model.rules, 2):
        if one.feature == other.feature:
            risk = getattr(one, figure) - getattr(other, figure)
            assert (one.points - other.points) * risk >= 0
    for name in model.features:
        assert min(line.points for line in model.rules if line.feature == name) == 0


def test_the_figures_are_those_of_the_predictions():
    new = frame(2000, seed=1)
    rates, is_bad = card().predict(new), new["bad"] == "yes"
    result = card().evaluate(new)
    assert result.auc == pytest.approx(roc_auc_score(is_bad, rates))
    assert result.log_loss == pytest.approx(log_loss(is_bad, rates))
    means, result = card("loss").predict(new), card("loss").evaluate(new)
    assert result.r2 == pytest.approx(r2_score(new["loss"], means))
    assert result.mae == pytest.approx(mean_absolute_error(new["loss"], means))
    assert card("loss").audit(new).drop == pytest.approx(card("loss").training.r2 - result.r2)


@pytest.mark.parametrize(("scale", "odds"), [(None, (0, 1, -20)), ((600, 50, 40), (600, 50, 40))])
def test_the_scale_says_what_a_score_means(scale, odds):
    model = fit(frame(), features=COLUMNS, scale=scale)
    rows = model.score(frame(), points="score", probabilities=True)
    at, against, to_double = odds
    expected = against * 2 ** ((rows["score"] - at) / to_double)
    assert ((1 - rows["prediction"]) / rows["prediction"]).tolist() == pytest.approx(expected)
    assert rows["prediction"].mean() == pytest.approx((rows["bad"] == "yes").mean(), abs=0.005)
    assert (rows["probability_no"] + rows["probability_yes"]).tolist() == pytest.approx([1] * 6000)
    assert rows["score"].dtype.kind == "i"
    assert rows["id"].tolist() == frame()["id"].tolist()


def test_an_unseen_value_scores_as_a_line_with_the_overall_rate_would():
    homes = sorted((line for line in card().rules if line.feature == "home"), key=lambda x: x.rate)
    rows = pd.concat([frame().head(1)] * 3).assign(home=["own", "boat", None])
    own, boat, missing = card().score(rows, points="score")["score"]
    logits = [
        np.log(rate / (1 - rate))
        for rate in (homes[0].rate, card().predictor.overall, homes[-1].rate)
    ]
    share = (logits[1] - logits[0]) / (logits[2] - logits[0])
    on_own = next(line for line in homes if "'own'" in line.condition).points
    assert boat == missing == pytest.approx(own - on_own + share * homes[-1].points, abs=1)


def test_monotonic_holds_and_noise_makes_no_zigzag():
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 3000))
    rows = pd.DataFrame({"x": x, "z": z, "y": rng.random(3000) < 1 / (1 + np.exp(1 - x**2 - z))})

    def turns(model, name):
        points = [line.points for line in model.rules if line.feature == name]
        return sum(a != b for a, b in pairwise(np.sign([d for d in np.diff(points) if d])))

    free, steady = fit(rows, "y"), fit(rows, "y", monotonic=True)
    assert [turns(free, "x"), turns(free, "z"), turns(steady, "x")] == [1, 0, 0]


def test_edited_bins_are_the_cards_lines():
    bins = oner_sql.bin(frame(), "bad", objective="rate", features=["age", "grade"])
    cuts = {**bins.cuts, "age": [34.5, 50]}
    model = fit(frame(), features=["age", "grade"], cuts=cuts)
    edited = oner_sql.bin(frame(), "bad", objective="rate", features=["age", "grade"], cuts=cuts)
    expected = {each.condition for own in edited.bins.values() for each in own}
    assert {line.condition for line in model.rules} == expected


@pytest.mark.parametrize("target", ["bad", "loss"])
def test_copies_of_a_column_change_nothing(target):
    copies = {f"debt_{i}": frame()["debt"] for i in range(30)}
    rows = frame()[[*loans.FEATURES, target]]
    assert fit(rows.assign(**copies), target).rules == fit(rows, target).rules


def test_counts_give_the_card_of_the_rows_that_they_stand_for():
    rows = frame(1000)[[*loans.FEATURES, "n", "bad"]]
    expanded = rows.loc[rows.index.repeat(rows["n"])].drop(columns="n")
    assert fit(rows, count="n").rules == fit(expanded).rules


def test_the_unit_of_the_weights_does_not_matter():
    rows = frame(1000)[[*loans.FEATURES, "w", "bad"]]
    one, other = (fit(rows.assign(w=rows["w"] * unit), weight="w") for unit in (1, 1e-6))
    assert [line.points for line in one.rules] == [line.points for line in other.rules]
    assert one.training.auc != fit(rows.drop(columns="w")).training.auc


def test_a_column_that_decides_the_target_gives_finite_points_and_is_flagged():
    rows = frame()[[*loans.FEATURES, "bad"]].assign(repaid=frame()["bad"] == "no")
    model = fit(rows, "bad")
    assert (model.features, list(model.leaks)) == (["repaid"], ["repaid"])
    assert 0 < model.predict(rows).min() < 0.01
    assert "Possible leak in repaid" in str(model)


@pytest.mark.parametrize(
    "target", [np.arange(1000) < 3, np.arange(1000) % 7 * 1.5], ids=["rare", "mean"]
)
def test_a_card_with_no_lines_says_so_and_still_deploys(target, tmp_path):
    rows = pd.DataFrame({"id": range(1000), "same": "a", "y": target})
    model = fit(rows, "y")
    assert (model.rules, model.beats_baseline) == ([], False)
    assert "no lines" in str(model)
    listed = model.score(rows, points="score", reason="why", limit=2, key="id")
    assert listed["prediction"].tolist() == pytest.approx([target.mean()] * 2, rel=0.02)
    assert listed["why_1"].isna().all()
    assert model.audit(rows).failures(max_psi=0) == []
    assert len(duckdb.sql(model.audit_sql("rows", labels=False)).fetchall()) == 1
    model.save(tmp_path / "card.json")
    assert oner_sql.load(tmp_path / "card.json") == model


def test_cross_validation_fits_a_card_without_each_fold():
    rows = frame(1500)[[*loans.FEATURES, "bad"]].assign(fold=np.arange(1500) % 2)
    result = oner_sql.cross_validate(rows, "bad", scorecard=True, fold_column="fold")
    for number, fold in enumerate(result.folds):
        model = fit(rows, holdout_where=f"fold = {number}", exclude="fold")
        held_out = rows[rows["fold"] == number]
        assert (fold.auc, fold.rules) == (model.holdout.auc, len(model.rules))
        assert fold.auc == pytest.approx(roc_auc_score(held_out["bad"], model.predict(held_out)))


def test_a_holdout_withdraws_the_claim():
    rows = frame(3000)[[*loans.FEATURES, "id", "bad"]].copy()
    later = rows["id"] >= 1500
    rows.loc[later, "bad"] = rows.loc[later, "bad"].sample(frac=1, random_state=0).to_numpy()
    model = fit(rows, features=loans.FEATURES, holdout_where="id >= 1500")
    assert not model.beats_baseline
    assert "on the holdout" in str(model)


@pytest.mark.parametrize("target", ["bad", "loss"])
def test_a_card_beats_a_tree_and_a_saved_one_is_the_same(target, tmp_path):
    model, new = card(target), frame(2000, seed=1)
    tree = oner_sql.fit(frame(), target, features=COLUMNS, objective=model.objective, depth=2)
    model.save(tmp_path / "card.json")
    assert oner_sql.compare(tree, tmp_path / "card.json", new).is_better
    loaded = oner_sql.load(tmp_path / "card.json")
    assert (loaded, str(loaded), loaded.to_sql()) == (model, str(model), model.to_sql())
    assert oner_sql.compare(model, loaded, new).changed == 0


def test_each_columns_drift_is_gated_for_a_card_and_for_bins():
    older = frame(2000, seed=1, older=15)
    bins = oner_sql.bin(frame(), "bad", objective="rate", features=loans.FEATURES)
    for audit in (card().audit(older), bins.audit(older.drop(columns="bad"))):
        (failure,) = audit.failures(max_psi=0.2)
        assert "index for age is" in failure
        assert sorted(audit.features) == loans.FEATURES
    then, now = (
        np.array(
            [getattr(r, name) for r in audit.rules if "age" in r.rule_condition and r.row_count]
        )
        for name in ("training_share", "row_share")
    )
    assert audit.psi == audit.features["age"] == pytest.approx((now - then) @ np.log(now / then))
    by_home = card().audit(older, by="home").failures(max_psi=0.2)
    assert any("for home is" in each and "where home is own" in each for each in by_home)


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres", "spark", "sqlserver"])
def test_each_columns_case_is_spelled_once(dialect):
    cut = next(line for line in card().rules if line.feature == "age").condition.split()[-1]
    everything = {"points": "score", "reason": "why", "probabilities": True}
    for outputs in ({}, everything, {**everything, "limit": 9, "key": "id", "value": "w"}):
        sql = card().scoring_sql("t", dialect=dialect, **outputs)
        assert len(re.findall(rf'age["`\]]( AS NUMERIC\))? <= {cut}\b', sql)) == 1


def test_only_sums_over_all_the_rows_leave_the_engine():
    connection, sent = duckdb.connect(), []
    connection.register("loans", frame())
    fit("loans", db=connection, features=COLUMNS, trace=sent.append)
    of_the_regression = [sql for sql in sent if "curvature" in sql]
    assert {len(connection.execute(sql).fetchall()) for sql in of_the_regression} == {1}
    assert not any("CREATE" in sql for sql in sent)


def test_wrong_rows_are_those_on_the_wrong_side_of_even_odds():
    rows = frame()
    wrong = duckdb.sql(card().errors_sql("rows", rule=2)).df()
    on_line = [
        line is card().rules[1] for line in lines_by_row(card(), rows)[card().rules[1].feature]
    ]
    expected = rows[np.array(on_line) & ((card().predict(rows) > 0.5) != (rows["bad"] == "yes"))]
    assert sorted(wrong["id"]) == sorted(expected["id"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"depth": 2}, "depth does not apply to a scorecard"),
        ({"objective": "accuracy"}, "predicts a rate or a mean"),
        ({"unseen": "null"}, "neutral"),
        ({"scale": (600, 50)}, "such as"),
        ({"scale": (600, 0, 20)}, "such as"),
        ({"target": "loss", "scale": (600, 50, 20)}, "target's own units"),
        ({"max_features": 0}, "from 1 to 100"),
    ],
    ids=str,
)
def test_what_cannot_apply_is_refused(options, cause):
    with pytest.raises(OneRError, match=cause):
        fit(frame(1000), **options)


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        ({"rule_number": "rule"}, "a line in each column"),
        ({"limit": 5}, "limit needs a key"),
        ({"limit": 0.5, "key": "id"}, "whole number"),
        ({"limit": 5, "top": 0.1, "key": "id"}, "one of them"),
        ({"value": "w"}, "orders a call list"),
        ({"limit": 5, "key": "id", "value": "home"}, "not a number"),
        ({"points": "age"}, "two columns named"),
    ],
    ids=str,
)
def test_outputs_that_cannot_apply_are_refused(outputs, cause):
    with pytest.raises(OneRError, match=cause):
        card().score(frame(1000), **outputs)


def test_the_command_and_the_estimators_give_the_librarys_card(command, tmp_path):
    rows, path = frame(1000)[[*loans.FEATURES, "bad"]], tmp_path / "loans.parquet"
    rows.to_parquet(path)
    options = {"scale": (600, 50, 20), "max_features": 3}
    expected = fit(rows, **options)
    assert len(expected.features) == 3
    flags = ["--scorecard", "--scale", "600,50,20", "--max-features", 3, "--json"]
    assert json.loads(command("fit", path, *flags)[1])["rules"] == expected.records()
    x = rows[loans.FEATURES]
    classifier = oner_sql.OneRClassifier(scorecard=True, **options).fit(x, rows["bad"])
    assert classifier.predict_proba(x)[:, 1] == pytest.approx(expected.predict(rows))
    regressor = oner_sql.OneRRegressor(scorecard=True).fit(x, frame(1000)["loss"])
    assert regressor.model_.rules == fit(frame(1000), "loss", features=loans.FEATURES).rules


def test_a_code_that_a_column_never_holds_has_no_line_and_is_neutral():
    model = fit(frame(), features=COLUMNS, special={"*": [-1]})
    assert [line.condition for line in model.rules if " = -1" in line.condition] == ["debt = -1"]
    coded, unknown = model.predict(pd.concat([frame().head(1)] * 2).assign(age=[-1, None]))
    assert coded == unknown


def test_columns_that_are_each_within_chance_can_bear_out_a_claim_together():
    model = fit(frame(600), features=loans.FEATURES, weight="w")
    assert not any(entry.beyond_chance for entry in model.ranking)
    assert model.beats_baseline
    assert model.evaluate(frame()).auc > 0.7


@pytest.mark.parametrize("seed", range(3))
def test_columns_of_noise_stay_off_a_card_and_steady_trends_do_not_zigzag(seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.normal(size=(4000, 13))).add_prefix("x")
    model = fit(rows.assign(bad=rng.random(4000) < expit(rows.x0 + rows.x1 / 2 + rows.x2 / 3 - 1)))
    assert model.features == ["x0", "x1", "x2"]
    for name in model.features:
        points = [line.points for line in model.rules if line.feature == name]
        assert points == sorted(points)


@pytest.mark.parametrize("label", ["yes", "no"])
def test_one_missing_value_earns_neither_the_most_points_nor_the_least(label):
    rows = frame().copy()
    rows.loc[(rows["bad"] == label).idxmax(), "grade"] = None
    *others, missing = (
        line for line in fit(rows, features=COLUMNS).rules if line.feature == "grade"
    )
    assert missing.rows == 1
    assert min(line.points for line in others) < missing.points < max(x.points for x in others)


def test_a_card_with_no_lines_scores_the_mean_of_a_skewed_amount():
    rows = pd.DataFrame({"x": [0, 1] * 2000, "loss": [1e7] + [0.0] * 3999})
    assert fit(rows, "loss", objective="mean").base_points == 2500


def test_a_few_missing_values_that_hold_a_rare_class_keep_their_points():
    rows = pd.DataFrame({"x": [None] * 40 + [1, 2] * 10_000, "bad": [1, 0] * 25 + [0] * 19_990})
    assert fit(rows).predict(rows.head(1))[0] == pytest.approx(0.5, abs=0.1)
