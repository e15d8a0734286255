"""Migrates format 1, a list of rules on one column, to format 2."""

import math
from typing import Any

import numpy as np

from oner_sql.metrics import significance
from oner_sql.metrics.sums import ClassSums
from oner_sql.schema.checks import require

Json = dict[str, Any]

_CUTS_TRIED = 32


def migrated(old: Json) -> Json:
    """Return a model of format 1 as format 2 would have it."""
    tree = _tree(old, old)
    kinds = {entry["feature"]: entry["kind"] for entry in old["ranking"]}
    columns = [{"name": name, "kind": kinds.get(name, "other")} for name in old["columns"]]
    new = {**old, "tree": tree, "columns": columns}
    if old["balanced"]:
        new["balanced"] = {**_tree(old["balanced"], old), "class_weights": _balancing(old)}
    if old["holdout"]:
        new["holdout"] = {
            **old["holdout"],
            "labels": old["classes"],
            "positive": tree["target"]["positive"],
            "is_balanced": old["class_weights"] is not None,
        }
    return new


def _column(old: Json, role: str) -> Json:
    return {"name": old[role], "kind": old[f"{role}_kind"], "keeps_case": old[f"{role}_keeps_case"]}


def _weights(rules: list[Json]) -> Any:
    return np.array([rule.get("weights", rule["counts"]) for rule in rules], dtype=float)


def _balancing(old: Json) -> list[float]:
    totals = _weights(old["rules"]).sum(axis=0)
    return list((totals.mean() / np.where(totals > 0, totals, np.inf)).tolist())


def _tree(part: Json, old: Json) -> Json:
    """Return the tree of `part`, which is the model itself or its balanced alternative."""
    totals = _weights(part["rules"]).sum(axis=0)
    rarest = int(np.flatnonzero(totals == totals[totals > 0].min())[-1])
    target = {
        "column": _column(old, "target"),
        "classes": old["classes"],
        "cuts": old["target_cuts"],
        "positive": rarest,
    }
    return {
        "root": _root(part, old),
        "target": target,
        "weight": old["weight"],
        "class_weights": old["class_weights"],
    }


def _tests(part: Json) -> list[Json]:
    """Return each rule's test. An interval was saved as its upper end alone."""
    tests = []
    below = None
    for rule in part["rules"]:
        if rule["test"] == "interval":
            tests.append(
                {"test": "interval", "low": below, "high": rule["value"], "closed": part["closed"]}
            )
            below = rule["value"]
        elif rule["test"] in ("level", "special"):
            tests.append({"test": "levels", "values": [rule["value"]]})
        else:
            tests.append({"test": rule["test"]})
    return tests


def _fallback_tests(tests: list[Json], low: Any, high: Any) -> list[Json]:
    """Return tests for the values that no rule covers, which format 1 left implicit."""
    fallbacks: list[Json] = []
    if {"test": "missing"} not in tests:
        fallbacks.append({"test": "missing"})
    if not any(test["test"] == "interval" for test in tests):
        fallbacks.append({"test": "otherwise"})
    elif [low, high] != [None, None]:
        fallbacks.append({"test": "outside", "low": low, "high": high})
    return fallbacks


def _root(part: Json, old: Json) -> Json:
    rules = part["rules"]
    low, high = part["bounds"]
    is_weighted = old["weight"] is not None
    leaves = [
        {"node": "leaf", "prediction": rule["prediction"], "stats": _stats(rule, is_weighted)}
        for rule in rules
    ]
    tests = _tests(part)
    if part["feature"] is not None:
        empty = {"of": "classes", "counts": [0] * len(old["classes"])}
        for test in _fallback_tests(tests, low, high):
            tests.append(test)
            leaves.append(
                {"node": "leaf", "prediction": part["fallback"], "stats": empty, "fallback": True}
            )
    for leaf, rows in zip(leaves, part["left_out_by_rule"] or [0] * len(leaves), strict=True):
        leaf["left_out"] = rows
    if part["feature"] is None:
        require(tests == [{"test": "always"}], "rules have no feature")
        return leaves[0]
    return {
        "node": "split",
        "feature": _column(part, "feature"),
        "branches": [
            {"tests": [test], "then": leaf} for test, leaf in zip(tests, leaves, strict=True)
        ],
        "p_value": _p_value(rules, len(part["cuts"]), max(len(old["ranking"]), 1)),
    }


def _stats(rule: Json, is_weighted: bool) -> Json:
    weighted = rule.get("weights", rule["counts"]) if is_weighted else []
    return {"of": "classes", "counts": rule["counts"], "weighted": weighted}


def _p_value(rules: list[Json], cuts: int, columns: int) -> float:
    """Return a cautious p-value. The file does not count the values, so each row is one."""
    counts = np.array([rule["counts"] for rule in rules], dtype=float)[:, None]
    require(np.isfinite(counts).all() and (counts >= 0).all(), "a count is out of range")
    rows = float(counts.sum())
    tried = [(counts, cuts)]
    if cuts > 1:  # one of them alone may show as much, at less cost
        below = np.cumsum(counts, axis=0)
        step = len(below) // _CUTS_TRIED + 1
        tried += [(np.stack([first, below[-1] - first]), 1) for first in below[:-1:step]]
    searched = math.log(2 * columns)
    return min(
        significance.p_value(
            significance.log_bayes_factor_for_classes(ClassSums(groups)),
            searched + significance.log_cuttings(rows, cuts_made),
        )
        for groups, cuts_made in tried
    )
