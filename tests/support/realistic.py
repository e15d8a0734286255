"""Seeded tables of the shapes that businesses have, each with new rows to test on."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

NEW_ROWS = 20_000
SHAPES = ("skewed", "zero-heavy", "customers", "levels", "rare flag", "grouped")


class Case(NamedTuple):
    table: pa.Table
    options: dict
    new_rows: pa.Table


def _usual_columns(rng, rows):
    return {
        "age": rng.integers(18, 80, rows),
        "income": rng.lognormal(10, 0.8, rows).round(2),
        "plan": rng.choice(["free", "plus", "pro", "team"], rows, p=[0.5, 0.3, 0.15, 0.05]),
        "refunds": np.where(rng.random(rows) < 0.85, 0, rng.lognormal(3, 1, rows).round(2)),
        "score": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
    }


def _usual_signal(columns):
    return 0.8 * (columns["age"] - 49) / 18 + 0.8 * (columns["plan"] == "free") - 0.4


def _draw(shape, rng, rows, level_effects):
    """Return the features, the signal in them, and the luck that rows share through a customer."""
    columns, shared_luck = _usual_columns(rng, rows), np.zeros(rows)
    signal = _usual_signal(columns)
    if shape == "customers":
        customer = rng.integers(0, rows // 12, rows)
        columns = {name: values[customer] for name, values in columns.items()}
        columns |= {"customer_id": customer, "basket": rng.lognormal(3, 1, rows)}
        signal, shared_luck = signal[customer], rng.normal(0, 2, rows)[customer]
    elif shape == "levels":
        level = (len(level_effects) * rng.random(rows) ** 1.5).astype(int)
        columns |= {"city": np.char.add("c", level.astype(str))}
        columns |= {"agent": np.char.add("a", rng.integers(0, 300, rows).astype(str))}
        signal = signal / 2 + level_effects[level]
    elif shape == "rare flag":
        flags = rng.random((3, rows)) < np.array([[0.03], [0.01], [0.002]])
        columns |= {f"flag{i}": flag for i, flag in enumerate(flags)}
        signal = 4.0 * flags[0] - 1
    elif shape == "grouped":
        columns = {"age": columns["age"] // 10 * 10, "plan": columns["plan"]}
    return columns, signal, shared_luck


def _target(shape, objective, rng, propensity, spread, base):
    rows = len(propensity)
    happens = rng.random(rows) < 1 / (1 + np.exp(-(base + 1.5 * propensity)))
    if objective != "mean":
        return happens
    amounts = np.exp(3 + propensity / 2 + spread * rng.normal(size=rows))
    if shape == "zero-heavy":
        return np.where(happens, amounts, 0).round(2)
    return amounts.round(-1 if shape == "grouped" else 2)


def case(shape, objective, seed, has_signal):
    """A table of 300 to 10,000 rows. A mean's target is an amount, and any other a boolean."""
    rng = np.random.default_rng([SHAPES.index(shape), seed])
    rows = int(np.exp(rng.uniform(np.log(300), np.log(10_000))))
    rows = max(rows, 1200) if shape in ("customers", "levels") else rows
    strength = rng.choice([0.3, 0.6, 1.0]) * has_signal
    spread, base = rng.choice([0.7, 1.0, 1.5]), rng.choice([-3.0, -1.5, -0.3])
    level_effects = rng.normal(size=rng.choice([100, 300, 600]))

    def table(rows):
        columns, signal, luck = _draw(shape, rng, rows, level_effects)
        y = _target(shape, objective, rng, strength * signal + luck, spread, base)
        return pa.table({**columns, "y": y})

    options = {"objective": objective}
    if shape == "customers":
        options["key"] = "customer_id"
    return Case(table(rows), options, table(NEW_ROWS))


def grouped(table):
    """The table's distinct rows, each with its count in `n`."""
    counts = Counter(zip(*table.to_pydict().values(), strict=True))
    columns = dict(zip(table.column_names, zip(*counts, strict=True), strict=True))
    return pa.table({"n": list(counts.values()), **columns})


def gain_on_new_rows(model, new_rows):
    """What the model gains on new rows over the one answer that training would give them all."""
    actual, answers = new_rows["y"].to_numpy(), model.predict(new_rows)
    if model.objective == "accuracy":
        counts = sum((Counter(rule.counts) for rule in model.rules), Counter())
        return np.mean(answers == actual) - np.mean(actual == counts.most_common(1)[0][0])
    overall = model.predictor.overall
    return 1 - np.mean((answers - actual) ** 2) / np.mean((overall - actual) ** 2)
