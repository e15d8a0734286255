"""A naive OneR on lists of rows, which shares no code with the package."""

import math
from collections import Counter
from fractions import Fraction
from itertools import pairwise


def is_missing(value):
    return value is None or value != value


def top(labels):
    """The commonest label, and the smallest on a tie."""
    counts = Counter(labels)
    return min(counts, key=lambda label: (-counts[label], label))


def right(labels):
    return max(Counter(labels).values(), default=0)


def by_value(values, labels):
    groups = {}
    for value, label in zip(values, labels, strict=True):
        groups.setdefault(None if is_missing(value) else value, []).append(label)
    return groups


def penalty(labels):
    errors = len(labels) - right(labels)
    exact = 1 + min(0.01 * errors, 1.5 * math.sqrt(errors), errors / (len(set(labels)) - 1) / 2)
    return Fraction(2 * math.floor(exact * 1024) + 1, 2048)


def best_intervals(groups, cost):
    """The best labelled intervals over ordered groups of labels, as (score, the groups' ends).

    Of equal scores, the last interval gets the smallest class, then the earliest start.
    """
    classes = sorted({label for group in groups for label in group})
    best = [(0, [])]
    # For each class: the best score, and its ends, with an interval of that class still open.
    open_as = dict.fromkeys(classes, (-cost, []))
    for position, group in enumerate(groups):
        for label in classes:
            fresh = (best[-1][0] - cost, best[-1][1])
            score, ends = max(open_as[label], fresh, key=lambda each: each[0])
            open_as[label] = (score + group.count(label), ends)
        score, ends = max(open_as.values(), key=lambda each: each[0])
        best.append((score, [*ends, position + 1]))
    return best[-1][0] + cost, best[-1][1]


def leave_one_out(groups, majority):
    hits = 0
    for group in groups:
        for label, count in Counter(group).items():
            others = list(group)
            others.remove(label)
            hits += count * ((top(others) if others else majority) == label)
    return hits


def column_rules(values, labels, ordered):
    """One column's score, and the labels under each of its rules."""
    groups = by_value(values, labels)
    missing = [groups.pop(None)] if None in groups else []
    present = [groups[value] for value in sorted(groups)]
    if not ordered:
        rules = present + missing
        is_many = len(present) > 20
        return leave_one_out(rules, top(labels)) if is_many else sum(map(right, rules)), rules
    score, ends = best_intervals(present, penalty(labels))
    rules = [[y for group in present[a:b] for y in group] for a, b in pairwise([0, *ends])]
    return score + sum(map(right, missing)), rules + missing


def fit(columns, labels, ordered):
    """The usable columns, best first, as (name, the class counts of each rule)."""
    kept = [i for i, label in enumerate(labels) if not is_missing(label)]
    labels = [labels[i] for i in kept]
    ranking = []
    for name, values in columns.items():
        values = [values[i] for i in kept]
        if len(by_value(values, labels)) > 1:
            score, rules = column_rules(values, labels, name in ordered)
            ranking.append((score, name, [Counter(rule) for rule in rules]))
    return [(name, rules) for _, name, rules in sorted(ranking, key=lambda each: -each[0])]


def holte(values, labels, bucket):
    """The class counts of Weka's intervals, walking through the values one at a time."""
    groups = by_value(values, labels)
    buckets = []
    for value in sorted(value for value in groups if value is not None):
        if buckets and (right(buckets[-1]) < bucket or top(groups[value]) == top(buckets[-1])):
            buckets[-1] += groups[value]
        else:
            buckets.append(list(groups[value]))
    fused = []
    for each in buckets:
        if fused and top(fused[-1]) == top(each):
            fused[-1] += each
        else:
            fused.append(each)
    return [Counter(each) for each in fused]


def assert_same(model, ranking):
    """Columns that only tie with the baseline go by their information value, which is not here."""
    correct = {name: sum(max(rule.values()) for rule in rules) for name, rules in ranking}
    assert {entry.feature: entry.correct for entry in model.ranking} == correct
    for entry, (name, _) in zip(model.ranking, ranking, strict=True):
        assert entry.feature == name or abs(entry.score - model.baseline) < 1e-9
    assert model.feature == next(iter(correct), None)
    if ranking:
        assert [+Counter(rule.counts) for rule in model.rules] == ranking[0][1]
        assert [r.prediction for r in model.rules] == [top(r.elements()) for r in ranking[0][1]]
