"""Held-out quality on public sets, beside scikit-learn's trees and optbinning on the same folds."""

from statistics import mean

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import oner_sql
from benchmarks import tables
from benchmarks.measure import show


def reference_sets(two_classes=False):
    from tests.reference.data import SCHEMA, table

    frames = {n: table(n).to_pandas() for n, each in SCHEMA.items() if each["group"] != "textbook"}
    return {n: f for n, f in frames.items() if not two_classes or f.iloc[:, -1].nunique() == 2}


def folds(frame, count):
    """Row i is in fold i mod count. The target is the last column."""
    return [np.arange(len(frame)) % count == fold for fold in range(count)]


def _one_hot(frame):
    return pd.get_dummies(frame.iloc[:, :-1]).to_numpy(float), frame.iloc[:, -1].to_numpy()


def trees():
    from tests.reference.data import results, with_folds

    def theirs(frame, depth):
        (x, y), right, leaves = _one_hot(frame), 0, []
        for held in folds(frame, 10):
            tree = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(x[~held], y[~held])
            right += (tree.predict(x[held]) == y[held]).sum()
            leaves.append(int(tree.get_n_leaves()))
        return right / len(y), mean(leaves)

    def ours(name, depth):
        result = oner_sql.cross_validate(with_folds(name), fold_column="fold", depth=depth)
        return result.accuracy, mean(fold.rules for fold in result.folds)

    sets, rows = reference_sets(), []
    for depth in (1, 2, 3, 6):
        found = [[*ours(name, depth), *theirs(frame, depth)] for name, frame in sets.items()]
        rows.append([depth, *(np.mean(found, axis=0) * [100, 1, 100, 1]).tolist()])
    headers = ["Depth", "Accuracy (%)", "Rules", "scikit-learn's tree (%)", "Leaves"]
    show(f"Classes: ten folds, mean of {len(sets)} sets", headers, rows)
    weka = results("cv")["datasets"]
    programs = ["weka_oner", "j48"]
    row = [100 * mean(weka[name][program]["accuracy"] for name in sets) for program in programs]
    show("Weka on the same folds, accuracy in percent", programs, [row])


def _beside_a_tree(title, sets, measure, theirs, **options):
    rows = []
    for name, frame in sets.items():
        (x, y), found = _one_hot(frame), []
        for held in folds(frame, 5):
            model = oner_sql.fit(frame[~held], depth=3, max_rules=8, **options)
            actual = y if model.positive is None else y == model.positive
            answers = model.predict(frame[held]), theirs(x[~held], actual[~held], x[held])
            found.append([measure(actual[held], each) for each in answers])
        rows.append([name, *np.mean(found, axis=0).tolist()])
    rows.append(["Mean", *map(mean, list(zip(*rows, strict=True))[1:])])
    show(title, ["Set", "oner_sql", "scikit-learn's tree"], rows)


def rates():
    def theirs(x, y, new):
        return (
            DecisionTreeClassifier(max_depth=3, random_state=0).fit(x, y).predict_proba(new)[:, 1]
        )

    title, sets = "Rates at depth 3: AUC over five folds", reference_sets(two_classes=True)
    _beside_a_tree(title, sets, roc_auc_score, theirs, objective="rate")


def regression_sets():
    from mlxtend.data import autompg_data, boston_housing_data
    from sklearn.datasets import load_diabetes

    def framed(x, y):
        return pd.DataFrame(x).add_prefix("x").dropna(axis=1, how="all").assign(y=y)

    penguins = reference_sets()["penguins"]
    mass = next(name for name in penguins if "mass" in name)
    flights = pd.read_parquet(tables.flights()).sample(30_000, random_state=0)
    known = ["month", "day", "sched_dep_time", "carrier", "origin", "dest", "distance", "dep_delay"]
    sets = {
        "Auto MPG": framed(*autompg_data()),
        "Boston housing": framed(*boston_housing_data()),
        "Diabetes progression": framed(*load_diabetes(return_X_y=True)),
        "Penguins' body mass": penguins.assign(y=penguins.pop(mass)).dropna(subset="y"),
        "nycflights13 departure delay": flights[known],
    }
    return {name: frame.sample(frac=1, random_state=0) for name, frame in sets.items()}


def means():
    def theirs(x, y, new):
        return DecisionTreeRegressor(max_depth=3, random_state=0).fit(x, y).predict(new)

    title = "Means at depth 3: R² over five folds"
    _beside_a_tree(title, regression_sets(), r2_score, theirs, objective="mean")


def bins():
    from optbinning import OptimalBinning

    def areas(frame, held, monotonic):
        train, test = frame[~held], frame[held]
        columns = [name for name in frame.select_dtypes("number") if train[name].nunique() > 10]
        ours = oner_sql.bin(
            train, "y", features=columns, objective="rate", monotonic=monotonic, positive=True
        )
        rates = ours.transform(test, "rate")
        for name in columns:
            trend = "auto_asc_desc" if monotonic else None
            theirs = OptimalBinning(monotonic_trend=trend, max_n_bins=8, min_bin_size=0.05)
            theirs.fit(train[name], train.y)
            answers = (
                rates[name],
                theirs.transform(test[name], "event_rate", metric_missing="empirical"),
            )
            yield [roc_auc_score(test.y, each) for each in answers]

    sets, rows = reference_sets(two_classes=True), []
    frames = [
        sets[name] for name in ("adult_sample", "credit_a", "credit_g", "diabetes", "heart_c")
    ]
    frames = [f.iloc[:, :-1].assign(y=f.iloc[:, -1] == f.iloc[0, -1]) for f in frames]
    for monotonic in (False, True):
        found = [a for f in frames for held in folds(f, 3) for a in areas(f, held, monotonic)]
        title = "Monotonic" if monotonic else "Free"
        rows.append([title, len(found) // 3, *np.mean(found, axis=0).tolist()])
    headers = ["Bins", "Columns", "oner_sql", "optbinning"]
    show("Up to 8 bins of at least 5%: mean AUC over three folds", headers, rows)
