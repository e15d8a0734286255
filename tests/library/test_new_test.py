"""A new kind of test on a column, defined here alone, works everywhere."""

import json

import duckdb
import numpy as np
import pandas as pd
import pytest

import oner_sql
from oner_sql.rules.clauses import Clause, value_in_words
from oner_sql.rules.tests import TESTS, Predicate, SavedTest


class HasInitial(Clause, frozen=True):
    letter: str

    def words(self, name):
        return f"{name} starts with {value_in_words(self.letter)}"

    def label(self):
        return f"{self.letter}..."


class Initial(SavedTest, frozen=True):
    """Passes text that starts with a letter."""

    letter: str

    @classmethod
    def for_levels(cls, levels, others):
        initials = {level[:1] if isinstance(level, str) else "" for level in levels}
        if len(levels) < 2 or len(initials) > 1 or "" in initials:
            return None
        (letter,) = initials
        return None if any(other.startswith(letter) for other in others) else cls(letter)

    def predicates(self):
        return [[Predicate(">=", self.letter), Predicate("<", chr(ord(self.letter) + 1))]]

    def clauses(self, context):
        return [HasInitial(self.letter)]


@pytest.fixture(autouse=True)
def registered():
    TESTS.append(Initial)
    yield
    TESTS.remove(Initial)


def parcels(seed, rows=900):
    """Codes that start with A are often late, and more so if they are heavy."""
    rng = np.random.default_rng(seed)
    code, kilos = rng.choice(["A1", "A2", "A3", "B1", "C1", "C2"], rows), rng.integers(1, 30, rows)
    rate = np.where(np.char.startswith(code, "A"), np.where(kilos > 15, 0.95, 0.55), 0.05)
    return pd.DataFrame({"code": code, "kilos": kilos, "late": rng.random(rows) < rate})


def fitted(**options):
    return oner_sql.fit(parcels(0), "late", objective="rate", positive=True, **options)


def test_it_is_learned_and_printed():
    model, frame = fitted(), parcels(0)
    starts_with_a = frame["code"].str.startswith("A")
    assert [(rule.condition, rule.rows) for rule in model.rules] == [
        ("code starts with 'A'", starts_with_a.sum()),
        ("code in ('B1', 'C1', 'C2')", (~starts_with_a).sum()),
    ]
    assert "code starts with 'A'" in str(model)
    assert "A..." in model.summary()


def test_a_tree_grows_below_it():
    conditions = [rule.condition for rule in fitted(depth=2).rules]
    assert "code starts with 'A' and kilos > 15" in conditions


def test_it_ranks_and_bins():
    options = {"objective": "rate", "positive": True}
    assert oner_sql.rank(parcels(0), "late", **options)[0].feature == "code"
    bins = oner_sql.bin(parcels(0), "late", max_rules=2, **options)
    assert bins.cuts["code"] == [["A1", "A2", "A3"], ["B1", "C1", "C2"]]
    labels = {"code": ["one", "two"]}
    labelled = oner_sql.bin(parcels(0), "late", max_rules=2, labels=labels, **options)
    assert labelled.transform(pd.DataFrame({"code": ["A2"], "kilos": [3]}))["code"][0] == "one"


def test_it_is_saved_and_scores_levels_that_training_never_met(tmp_path):
    path = tmp_path / "model.json"
    fitted(unseen="null").save(path)
    first_branch = json.loads(path.read_text(encoding="utf-8"))["tree"]["root"]["branches"][0]
    assert first_branch["tests"] == [{"test": "initial", "letter": "A"}]
    model = oner_sql.load(path)
    new = pd.DataFrame({"code": ["A1", "A9", "B1", "B9"]})
    high, low = (rule.rate for rule in model.rules)
    np.testing.assert_array_equal(model.predict(new), [high, high, low, np.nan])
    scored = duckdb.sql(model.scoring_sql("new")).df()
    np.testing.assert_allclose(scored["prediction"], [high, high, low, np.nan])


def test_it_is_audited(tmp_path):
    model, new = fitted(), parcels(1).replace({"A3": "A4", "C2": "D1"})
    expected = [new["code"].str.startswith("A").sum(), new["code"].isin(["B1", "C1"]).sum()]
    audit = model.audit(new)
    assert [rule.row_count for rule in audit.rules[:2]] == expected
    assert audit.unseen == pytest.approx((new["code"] == "D1").mean())
    assert duckdb.sql(model.audit_sql("new")).df()["row_count"][:2].tolist() == expected
    model.report(tmp_path / "report.html", new)
    assert "code starts with &#39;A&#39;" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_fallback_below_the_root_says_what_it_holds():
    rng = np.random.default_rng(0)
    kilos = rng.integers(1, 30, 3000)
    code = np.where(kilos > 15, rng.choice(["A1", "A2", "B1"], 3000), "C1")
    rate = np.where(kilos > 15, np.where(code == "B1", 0.6, 0.95), 0.02)
    frame = pd.DataFrame({"kilos": kilos, "code": code, "late": rng.random(3000) < rate})
    model = oner_sql.fit(frame, "late", objective="rate", positive=True, depth=2)
    scored = model.score(pd.DataFrame({"kilos": [20], "code": ["C1"]}), reason="why")
    assert scored["why"][0] == "kilos > 15 and not (code starts with 'A' or code = 'B1')"
