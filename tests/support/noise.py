"""Tables in which no column has any bearing on the target."""

import numpy as np
import pyarrow as pa

import oner_sql

# Where a model says that it has found something.
CLAIMS = (" predicts ", " predict ", "tells them apart", "leak")
OPTIONS = {
    "one column": {},
    "depth 3": {"depth": 3},
    "rate": {"objective": "rate"},
    "mean": {"objective": "mean"},
    "scorecard": {"objective": "rate", "scorecard": True},
    "scorecard of a mean": {"objective": "mean", "scorecard": True},
}


def _column(rng, rows):
    shape = rng.integers(5)
    if shape == 0:
        values = rng.normal(size=rows)
    elif shape == 1:
        values = np.where(rng.random(rows) < 0.7, 0, rng.lognormal(0, 2, rows))
    elif shape == 2:
        values = rng.integers(0, rng.choice([2, 5, 30]), rows)
    else:
        levels = np.array([f"level {i}" for i in range(rng.choice([2, 6, 25, 500]))])
        values = levels[rng.integers(0, len(levels), rows)]
    return pa.array(values, mask=rng.random(rows) < rng.choice([0, 0, 0.01, 0.3]))


def _classes(rng, rows):
    shares = [[0.5, 0.5], [0.8, 0.2], [0.99, 0.01], [0.4, 0.3, 0.3], [0.9, 0.08, 0.02], [0.1] * 10]
    shares = shares[rng.integers(len(shares))]
    labels = rng.choice(len(shares), rows, p=shares)
    labels[: len(shares)] = range(len(shares))
    return labels


def _numbers(rng, rows):
    shapes = [
        rng.normal(1e6, 1, rows),
        rng.lognormal(0, 2, rows),
        np.where(rng.random(rows) < 0.9, 0, rng.exponential(100, rows)) + np.eye(1, rows)[0],
    ]
    return shapes[rng.integers(len(shapes))]


def table(seed, most_rows, most_columns, is_numeric=False):
    """Its rows and columns are spread evenly on a logarithmic scale, from 50 and from 1."""
    rng = np.random.default_rng(seed)
    rows, columns = np.exp(rng.uniform(np.log([50, 1]), np.log([most_rows, most_columns]))).round()
    features = {f"x{i}": _column(rng, int(rows)) for i in range(int(columns))}
    return pa.table({**features, "y": (_numbers if is_numeric else _classes)(rng, int(rows))})


def numbers(rng, rows, columns):
    return {f"x{i}": rng.normal(size=rows) for i in range(columns)}


def _even(rng, rows, copies=1):
    columns = {**numbers(rng, rows, 10), "y": rng.integers(0, 2, rows)}
    return {name: values.repeat(copies) for name, values in columns.items()}


def _levels(rng):
    return {"x": rng.integers(0, 500, 1000).astype(str), "y": rng.integers(0, 2, 1000)}


def _rare(rng):
    return {**numbers(rng, 1000, 10), "y": rng.permutation(1000) < 10}


# Tables, and the options under which a search makes the most of them.
FLATTERING = {
    "100 rows": (lambda rng: _even(rng, 100), {}),
    "Holte on 100 rows": (lambda rng: _even(rng, 100), {"method": "holte", "min_bucket": 1}),
    "1,000 rows": (lambda rng: _even(rng, 1000), {}),
    "each row thrice": (lambda rng: _even(rng, 200, copies=3), {}),
    "uneven weights": (
        lambda rng: {"w": rng.lognormal(0, 2, 1000), **_even(rng, 1000)},
        {"weight": "w"},
    ),
    "500 levels": (_levels, {}),
    "the rates of 500 levels": (_levels, {"objective": "rate"}),
    "a scorecard of 500 levels": (_levels, {"scorecard": True}),
    "a 1% class": (_rare, {}),
    "a 1% class, balanced": (_rare, {"class_weight": "balanced"}),
}


def flattered(name, seed):
    columns, options = FLATTERING[name]
    return oner_sql.fit(pa.table(columns(np.random.default_rng(seed))), **options)


def claims_something(model):
    words = " ".join(str(model).split())
    return model.beats_baseline or any(claim in words for claim in CLAIMS)
