"""Loans whose risk is a sum of a few columns' effects, and a naive reading of a scorecard."""

import re

import numpy as np
import pandas as pd

GRADES = ["A", "B", "C", "D"]
FEATURES = ["age", "debt", "grade", "home"]


def loans(rows, seed=0, older=0):
    """`debt` is sometimes missing, or the code -1. `shoe` is noise."""
    rng = np.random.default_rng(seed)
    age = np.round(rng.normal(45 + older, 12, rows)).astype(int)
    debt = np.round(rng.uniform(0, 100, rows), 3)
    grade, home = rng.integers(0, 4, rows), rng.choice(["own", "rent", "it's"], rows)
    is_missing, is_coded = rng.random((2, rows)) < 0.07
    by_debt = np.select([is_missing, is_coded], [1.5, -1], (debt > 60) * 1.2)
    risk = -2.2 + (age < 35) + by_debt + 0.6 * grade + 0.9 * (home == "rent")
    return {
        "id": rng.permutation(rows).tolist(),
        "age": age.tolist(),
        "debt": [
            None if gap else x
            for gap, x in zip(is_missing, np.where(is_coded, -1, debt).tolist(), strict=True)
        ],
        "grade": np.take(GRADES, grade).tolist(),
        "home": home.tolist(),
        "shoe": rng.integers(35, 48, rows).tolist(),
        "w": rng.uniform(0.2, 3, rows).round(2).tolist(),
        "n": rng.integers(1, 4, rows).tolist(),
        "loss": (500 + 100 * risk + rng.normal(0, 60, rows)).round(2).tolist(),
        "bad": np.where(rng.random(rows) < 1 / (1 + np.exp(-risk)), "yes", "no").tolist(),
    }


def meets(condition, row):
    """Whether a row meets a line's condition, read as the Python that it nearly is."""
    name = next(word for word in re.findall(r"[a-z_]\w*", condition) if word in row)
    value = None if pd.isna(row[name]) else row[name]
    if condition.endswith("is missing") or value is None:
        return condition.endswith("is missing") and value is None
    python = condition.replace(" = ", " == ").replace("<>", "!=").replace("''", "\\'")
    return eval(python, {}, {name: value})


def lines_of(card, row):
    """The lines that a row meets: one for each column whose value training met."""
    return [line for line in card.rules if meets(line.condition, row)]


def as_rows(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def score_of(card, row):
    return card.base_points + sum(line.points for line in lines_of(card, row))


def reasons_of(card, row, are_safer):
    """`are_safer` says that more points predict less."""
    sign, raised = -1 if are_safer else 1, []
    for line in lines_of(card, row):
        best = min(sign * other.points for other in card.rules if other.feature == line.feature)
        raised.append((round(sign * line.points - best, 9), line.condition))
    chief = sorted(raised, key=lambda each: -each[0])[:3]
    return [*(condition for by, condition in chief if by), None, None, None][:3]
