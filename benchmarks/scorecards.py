"""Scorecards beside optbinning's and beside boosting: held-out quality, and speed.

As a program, it runs one learner on a file and prints its figures, so that each has its own
process and so its own peak memory.
"""

import json
import sys
import warnings
from functools import partial

import numpy as np

import oner_sql
from benchmarks.measure import COMMAND, bare_scan, peak_megabytes, process, race, seconds, show

_LARGE = 1_000


def _optbinning(x, y):
    """Its usual card: every column, with lines for missing values. Returns (predict, lines)."""
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    levels = [name for name, values in x.items() if values.dtype.kind not in "iuf"]

    def as_wanted(frame):
        return frame.astype(dict.fromkeys(levels, object))

    card = Scorecard(BinningProcess(list(x), categorical_variables=levels), LogisticRegression())
    with warnings.catch_warnings(action="ignore"):
        card.fit(as_wanted(x), y, metric_missing="empirical")
    lines = int((card.table("detailed")["Count"] > 0).sum())
    return lambda new: card.predict_proba(as_wanted(new))[:, 1], lines


def _lightgbm(x, y):
    import lightgbm

    from benchmarks.peers import as_numbers

    settings = {"objective": "binary", "verbose": -1}
    booster = lightgbm.train(settings, lightgbm.Dataset(as_numbers(x), y), num_boost_round=100)
    return lambda new: booster.predict(as_numbers(new)), None


PEERS = {"optbinning": _optbinning, "lightgbm": _lightgbm}


def quality():
    from sklearn.metrics import r2_score, roc_auc_score

    from benchmarks.accuracy import folds, reference_sets, regression_sets

    def measured(frame, measure, peer=None):
        x, found = frame.iloc[:, :-1], []
        for held in folds(frame, 5):
            card = oner_sql.fit(frame[~held], scorecard=True)
            objective = "mean" if card.positive is None else "rate"
            tree = oner_sql.fit(frame[~held], objective=objective, depth=3, max_rules=8)
            y = frame.iloc[:, -1] if card.positive is None else frame.iloc[:, -1] == card.positive
            ours = measure(y[held], card.predict(frame[held]))
            found.append([ours, len(card.features), len(card.rules)])
            found[-1].append(measure(y[held], tree.predict(frame[held])))
            if peer:
                predict, lines = peer(x[~held], y[~held].astype(int))
                found[-1] += [measure(y[held], predict(x[held])), lines]
        return np.mean(found, axis=0).tolist()

    def mean_of(title, rows):
        return [title, *np.mean([row[1:] for row in rows], axis=0).tolist()]

    sets = reference_sets(two_classes=True)
    rows = [[name, *measured(frame, roc_auc_score, _optbinning)] for name, frame in sets.items()]
    large = [row for row in rows if len(sets[row[0]]) >= _LARGE]
    means = [
        mean_of(f"Mean of these {len(large)}", large),
        mean_of(f"Mean of all {len(rows)}", rows),
    ]
    headers = ["Set", "Scorecard", "Columns", "Lines", "Tree of depth 3"]
    show(
        "Scorecards: AUC over five folds",
        [*headers, "optbinning's `Scorecard`", "Its lines"],
        [*large, *means],
    )
    rows = [[name, *measured(frame, r2_score)] for name, frame in regression_sets().items()]
    show("Scorecards of a mean: R² over five folds", headers, [*rows, mean_of("Mean", rows)])


def speed():
    from benchmarks import tables

    def alone(name, path):
        test = tables.as_two_classes(tables.headline(100_000, seed=2))
        output = process(sys.executable, "-m", "benchmarks.scorecards", name, path, test)
        return json.loads(output.splitlines()[-1])

    titles = {
        "oner_sql": "oner_sql",
        "lightgbm": "LightGBM, 100 trees",
        "optbinning": "optbinning's `Scorecard`",
    }
    rows = []
    for millions, peers in ((10, ["lightgbm"]), (1, ["lightgbm", "optbinning"])):
        path = tables.as_two_classes(tables.headline(millions * 10**6))
        found = {name: alone(name, path) for name in ("oner_sql", *peers)}
        (scan,), ours = race({"scan": bare_scan(path)}).values(), found["oner_sql"]["seconds"]
        for name, each in found.items():
            ratios = [each["seconds"] / scan, each["seconds"] / ours]
            figures = [each["megabytes"], each["auc"], each["lines"]]
            rows.append([f"{millions}M", titles[name], each["seconds"], *ratios, *figures])
    headers = ["Rows", "Program", "Seconds", "Bare scans", "Times ours", "Peak MB"]
    show("Scorecards on the headline table", [*headers, "Held-out AUC", "Lines"], rows)
    _in_postgres(path)
    _interfaces()


def _in_postgres(path):
    import pandas as pd
    import pyarrow.parquet as pq

    from benchmarks.engines import loaded
    from benchmarks.measure import scan_sql

    def pull_and_learn():
        with warnings.catch_warnings(action="ignore"):  # pandas prefers SQLAlchemy, which is slower
            frame = pd.read_sql(f"SELECT * FROM {source}", warehouse.db)
        _optbinning(frame.drop(columns="y"), frame.y.astype(int))

    with loaded("postgres", pq.read_table(path).to_pydict()) as (warehouse, source):
        fit = partial(oner_sql.fit, source, db=warehouse.db, scorecard=True)
        if fit() != oner_sql.fit(path, scorecard=True):
            raise RuntimeError("PostgreSQL learned another card than DuckDB")
        jobs = {"scan": partial(warehouse.run, scan_sql(path, source)), "fit": fit}
        (scan, ours), theirs = race(jobs, repeats=2).values(), seconds(pull_and_learn)
    headers = ["Fit (s)", "Bare scans", "read_sql and optbinning's `Scorecard` (s)", "Times ours"]
    show(
        "A scorecard in PostgreSQL, 1M rows", headers, [[ours, ours / scan, theirs, theirs / ours]]
    )


def _interfaces():
    import pandas as pd

    from benchmarks import tables

    rows = []
    for size in (1_000, 50_000, 1_000_000):
        path = tables.as_two_classes(tables.headline(size))
        card, frame = oner_sql.fit(path, scorecard=True), pd.read_parquet(path)
        estimator = oner_sql.OneRClassifier(scorecard=True)
        jobs = {
            "API": partial(oner_sql.fit, path, scorecard=True),
            "Command": partial(process, COMMAND, "fit", path, "--scorecard"),
            "Estimator": partial(estimator.fit, frame.drop(columns="y"), frame.y),
            "A mean": partial(oner_sql.fit, path, "x9", scorecard=True),
            "Five folds": partial(oner_sql.cross_validate, path, scorecard=True, folds=5),
            "predict": partial(card.predict, path),
            "evaluate": partial(card.evaluate, path),
            "audit": partial(card.audit, path),
        }
        rows.append([size, *race(jobs, repeats=2).values()])
    show("Scorecards by interface, in seconds", ["Rows", *jobs], rows)


def main(name, path, test):
    def learn():
        if name == "oner_sql":
            card = oner_sql.fit(path, scorecard=True)
            return card.predict, len(card.rules)
        frame = pd.read_parquet(path)
        return PEERS[name](frame, frame.pop("y").astype(int))

    if name in PEERS:  # loaded before the clock starts, and only where they are needed
        import pandas as pd

        __import__(name)
    results = []
    taken = [seconds(lambda: results.append(learn())) for _ in range(1 if name in PEERS else 3)]
    megabytes, (predict, lines) = peak_megabytes(), results[-1]

    import pandas as pd
    from sklearn.metrics import roc_auc_score

    frame = pd.read_parquet(test)
    auc = roc_auc_score(frame.pop("y"), predict(frame))
    print(json.dumps({"seconds": min(taken), "megabytes": megabytes, "auc": auc, "lines": lines}))


if __name__ == "__main__":
    main(*sys.argv[1:])
