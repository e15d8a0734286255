"""A new model is better only beyond chance, and only if its rates are no further from the truth."""

import numpy as np
import pyarrow as pa
import pytest

import oner_sql


def drawn(seed, rows):
    rng = np.random.default_rng(seed)
    weak, strong = rng.normal(size=(2, rows))
    y = rng.random(rows) < 1 / (1 + np.exp(1.5 - weak / 2 - strong))
    return pa.table({"weak": weak, "strong": strong, "draw": rng.random(rows), "y": y})


@pytest.fixture(scope="module")
def models():
    table, options = drawn(0, 5000), {"objective": "rate", "positive": True}
    return {
        "old": oner_sql.fit(table, features=["weak"], **options),
        "new": oner_sql.fit(table, features=["strong"], **options),
        "downsampled": oner_sql.fit(table, features=["strong"], where="y or draw < 0.1", **options),
    }


def test_a_real_gain_is_better_and_passes(models):
    result = oner_sql.compare(models["old"], models["new"], drawn(1, 3000))
    assert (result.is_better, result.failures(0.005)) == (True, [])
    assert "is better" in str(result)


@pytest.mark.parametrize(
    ("new", "rows", "reason"),
    [("new", 27, "on 27 rows chance could"), ("downsampled", 3000, "further from the truth")],
)
def test_a_gain_on_few_rows_or_with_worse_rates_fails(models, new, rows, reason, command, tmp_path):
    result = oner_sql.compare(models["old"], models[new], drawn(2, rows))
    assert result.gain > 0.005
    assert not result.is_better
    assert "is better" not in str(result)

    files = [tmp_path / name for name in ("old.json", "new.json", "rows.csv")]
    models["old"].save(files[0])
    models[new].save(files[1])
    drawn(2, rows).to_pandas().to_csv(files[2], index=False)
    code, _, error = command("compare", *files, "--min-gain", "0.005")
    assert (code, reason in error) == (1, True)


@pytest.mark.parametrize(("mended", "is_better"), [(4, False), (5, False), (6, True)])
def test_a_few_mended_rows_count_as_in_the_exact_sign_test(mended, is_better):
    y = np.arange(28) % 2 == 0
    table = pa.table({"old": y ^ (np.arange(28) < mended), "new": y, "y": y})
    old, new = (oner_sql.fit(table, features=[name]) for name in ("old", "new"))
    assert oner_sql.compare(old, new, table).is_better == is_better


def test_a_min_gain_below_zero_is_a_loss_that_is_tolerated(models):
    result = oner_sql.compare(models["new"], models["old"], drawn(1, 3000))
    assert "is worse" in str(result)
    assert result.failures(-0.3) == []
    assert result.failures(-0.01)


def test_the_same_model_again_passes_only_a_gate_of_zero(models):
    result = oner_sql.compare(models["new"], models["new"], drawn(1, 100))
    assert (result.is_better, result.failures(0), len(result.failures(0.001))) == (False, [], 1)


def customers(seed, size):
    """Customers with 50 equal rows each, and two flags that are equally good."""
    rng = np.random.default_rng(seed)
    y = rng.random(size) < 0.5
    a, b = y ^ (rng.random((2, size)) < 0.3)
    names = [f"c{each}" if each % 9 == 0 else str(each) for each in range(size)]
    columns = {"customer": np.array(names), "a": a, "b": b, "y": y * 1}
    return pa.table({name: values.repeat(50) for name, values in columns.items()})


@pytest.mark.parametrize("objective", ["accuracy", "rate", "mean"])
def test_models_with_a_key_are_compared_on_keys(objective, tmp_path):
    options = {"key": "customer", "objective": objective}
    old, new = (oner_sql.fit(customers(0, 300), features=[name], **options) for name in "ab")
    new.save(tmp_path / "new.json")
    rows = customers(1, 60)
    rows.to_pandas().to_csv(tmp_path / "rows.csv", index=False)
    by_key = oner_sql.compare(old, tmp_path / "new.json", tmp_path / "rows.csv")
    one_row_each = oner_sql.compare(old, new, rows.take(np.arange(0, 3000, 50)))
    assert by_key.by_chance == pytest.approx(one_row_each.by_chance, rel=0.01)

    without_key = oner_sql.compare(old, new, rows.drop_columns("customer"))
    assert without_key.by_chance < by_key.by_chance / 5
    assert "no key column 'customer'" in str(without_key)
