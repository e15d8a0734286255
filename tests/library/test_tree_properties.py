"""On generated tables, trees, rates and means are the best of their size and deploy as learned."""

import random
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oner_sql
from tests import oracle, tree_oracle
from tests.library.test_properties import awkward_tables, duck
from tests.support.checks import assert_rules_hold_their_rows, scored


def table_of(rows):
    return pa.table(dict(zip("abcy"[-len(rows[0]) :], zip(*rows, strict=True), strict=True)))


def loaded(rows):
    return duck().load(table_of(rows).to_pydict())


def noisy_rows(seed):
    """Three columns, and a class that follows a tree of five rules in 85% of the rows."""
    rng = random.Random(seed)
    rows = []
    for _ in range(rng.randint(80, 240)):
        a, b, c = (rng.randrange(12) for _ in range(3))
        in_band = 2 if 3 < c < 8 else 0
        label = 1 + int(b > 6) if a > 4 else in_band
        rows.append((a, b, c, label if rng.random() < 0.85 else rng.randrange(3)))
    return rows


def test_a_tree_is_made_of_the_best_splits_and_none_of_its_size_is_more_accurate():
    branching = 0
    for seed in range(24):
        rows, depth = noisy_rows(seed), 2 + seed % 2
        source = loaded(rows)
        model = oner_sql.fit(source, db=duck().db, depth=depth)
        answers = scored(model, duck(), source, keep=list("abcy"), rule_number="rule")
        rule_of = {tuple(row): rule for *row, _, rule in answers}
        assert tree_oracle.is_tree_of_best_splits(rows, rule_of, depth), seed

        correct = sum(label == prediction for *_, label, prediction, _ in answers)
        size = len(model.rules)
        assert correct == model.correct
        best = tree_oracle.most_correct_by_size(rows, depth, most_rules=size + 1)
        assert correct >= best[size], seed
        # Whatever a rule is charged, one that puts a twentieth of the table right is worth having.
        assert best[size + 1] - correct < len(rows) / 20, seed
        branching += len(model.features) > 1
    assert branching >= 15


def planted_rows(noise):
    """Each combination of values, four times. The tree has four rules and takes three splits."""
    rng = random.Random(0)
    rows = []
    for a, b, c in list(product(range(6), repeat=3)) * 4:
        if a > 2:
            label = "first"
        elif b > 2:
            label = "second"
        else:
            label = "third" if c > 2 else "fourth"
        rows.append((a, b, c, rng.choice(PLANTED_RULES)[1] if rng.random() < noise else label))
    return rows


PLANTED_RULES = [
    ("a <= 2 and b <= 2 and c <= 2", "fourth"),
    ("a <= 2 and b <= 2 and c > 2", "third"),
    ("a <= 2 and b > 2", "second"),
    ("a > 2", "first"),
]


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize(
    ("limits", "rules"),
    [
        ({"depth": 1}, 2),
        ({"depth": 2}, 3),
        ({"depth": 3}, 4),
        ({"depth": 7}, 4),
        ({"depth": 7, "max_rules": 3}, 3),
    ],
    ids=str,
)
def test_a_planted_tree_is_found_as_far_as_the_limits_allow_and_no_further(noise, limits, rules):
    model = oner_sql.fit(loaded(planted_rows(noise)), db=duck().db, **limits)
    found = [(rule.condition, rule.prediction) for rule in model.rules]
    assert len(found) == rules
    # Where a limit binds, the first rule stands for the planted ones that it could not part.
    assert found[1:] == PLANTED_RULES[1 - rules :]


def test_a_deeper_tree_is_never_both_larger_and_less_accurate():
    for seed in range(3):
        source = loaded(noisy_rows(seed))
        models = [oner_sql.fit(source, db=duck().db, depth=depth) for depth in (1, 2, 4)]
        for shallow, deep in pairwise(models):
            assert deep.correct >= shallow.correct or len(deep.rules) < len(shallow.rules)
        assert models[-1].correct > models[0].correct


@pytest.mark.parametrize("objective", ["rate", "mean"])
@pytest.mark.parametrize("limit", [{}, {"min_share": 0.2}, {"monotonic": {"c": "up"}}], ids=str)
def test_no_other_cuts_make_as_many_rules_with_less_loss(objective, limit):
    loss = tree_oracle.entropy if objective == "rate" else tree_oracle.squares
    sizes = set()
    for seed in range(8):
        rng = np.random.default_rng(seed)
        x = rng.integers(0, 9, 400)
        level = (rng.random(9) / 2 + np.arange(9) / 18)[x]
        y = rng.normal(level, 0.2) if objective == "mean" else 1 * (rng.random(400) < level)
        rows = list(zip(x.tolist(), y.tolist(), strict=True))
        options = {"objective": objective, "positive": 1 if objective == "rate" else None}
        model = oner_sql.fit(loaded(rows), db=duck().db, max_rules=2 + seed % 4, **options, **limit)
        runs = oracle.by_value(np.searchsorted(model.cuts, x).tolist(), y.tolist()).values()
        best = tree_oracle.least_loss(
            tree_oracle.groups_of(rows, 0),
            len(model.rules),
            loss,
            400 * limit.get("min_share", 0),
            "monotonic" in limit,
        )
        assert sum(map(loss, runs)) == pytest.approx(best)
        sizes.add(len(model.rules))
        assert len(model.rules) <= 2 + seed % 4
    assert len(sizes) > 1


OPTIONS = st.fixed_dictionaries(
    {"depth": st.integers(1, 4), "objective": st.sampled_from(["accuracy", "rate"])},
    optional={
        "max_rules": st.integers(2, 6),
        "min_share": st.sampled_from([0.1, 0.3]),
        "unseen": st.just("null"),
        "class_weight": st.just("balanced"),
        "date_parts": st.just(True),
    },
)


@settings(max_examples=60)
@given(awkward_tables(), OPTIONS)
def test_any_tree_keeps_its_limits_deploys_and_survives_saving(tmp_path_factory, table, options):
    columns, types, labels = table
    columns = {name: values * 6 for name, values in {**columns, "y": labels}.items()}
    source = duck().load(columns, {**types, "y": "text"})
    if not {"date", "timestamp", "timestamptz"} & {*types.values()}:
        options = {**options, "date_parts": False}
    model = oner_sql.fit(source, db=duck().db, **options)
    assert_rules_hold_their_rows(model, duck(), source)
    assert len(model.rules) <= options.get("max_rules", 1000)
    small = [rule for rule in model.rules if rule.share < options.get("min_share", 0) - 1e-9]
    assert all("is missing" in rule.condition for rule in small)
    assert sum((Counter(rule.counts) for rule in model.rules), Counter()) == Counter(
        label for label in columns["y"] if label is not None
    )
    if options["objective"] == "accuracy" and "class_weight" not in options:
        for rule in filter(lambda rule: rule.rows, model.rules):
            assert rule.counts[rule.prediction] == max(rule.counts.values())
    model.save(path := tmp_path_factory.getbasetemp() / "tree.json")
    assert oner_sql.load(path) == model


@pytest.mark.parametrize("objective", ["accuracy", "rate", "mean"])
def test_cuts_below_the_first_split_are_as_sharp_as_exact_ones(objective):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=60_000), rng.lognormal(0, 3, 60_000)
    y = np.where(a > 0.3, b > 0.013, b > 270) ^ (rng.random(60_000) < 0.02)
    table = pa.table({"a": a, "b": b, "y": 1 * y})
    model, exact = (
        oner_sql.fit(table, depth=3, objective=objective, exact=each) for each in (False, True)
    )
    measure = {"accuracy": "accuracy", "rate": "auc", "mean": "r2"}[objective]
    reached = getattr(model.evaluate(table), measure)
    assert reached >= max(getattr(exact.training, measure) - 0.001, 0.9)
    assert reached == pytest.approx(getattr(model.training, measure))


def test_statements_grow_with_the_depth_and_not_with_the_rules():
    rng = np.random.default_rng(1)
    x = rng.integers(0, 64, (3, 15_000))
    table = pa.table({"a": x[0], "b": x[1], "c": x[2], "y": (x[0] + 2 * x[1] + 3 * x[2]) // 40})
    sent = {depth: [] for depth in (1, 6)}
    models = [oner_sql.fit(table, depth=depth, trace=each.append) for depth, each in sent.items()]
    assert len(models[1].rules) > 12
    assert len(sent[6]) <= len(sent[1]) + 5


@pytest.mark.parametrize("options", [{"depth": 3}, {"depth": 2, "objective": "rate"}], ids=str)
def test_cross_validated_trees_equal_separate_fits(options):
    rng = np.random.default_rng(2)
    a, b, fold = rng.integers(0, 30, (3, 900))
    y = np.where(a > 10, b > 20, b < 8) ^ (rng.random(900) < 0.15)
    table = pa.table({"fold": fold % 3, "a": a, "b": b.astype(str), "y": y})
    result = oner_sql.cross_validate(table, fold_column="fold", **options)
    for number, each in enumerate(result.folds):
        model = oner_sql.fit(table, where=f"fold <> {number}", exclude=["fold"], **options)
        tested = model.evaluate(table, where=f"fold = {number}")
        assert (each.rules, each.correct) == (len(model.rules), tested.correct)
        held = oner_sql.fit(table, holdout_where=f"fold = {number}", exclude=["fold"], **options)
        assert (held.rules, held.holdout.confusion) == (model.rules, tested.confusion)
