"""Values that Python's drivers hold as objects reach a file as their usual text."""

import pytest

import oner_sql
from tests.integration.test_passing_through import read_back

QUERIES = {
    "duckdb": "'a\\xFF'::BLOB AS b, 'inf'::DOUBLE AS f, '{\"k\": true}'::JSON AS j, "
    "INTERVAL 1 MONTH AS i, 'infinity'::DATE AS d",
    "postgres": "'\\x61ff'::BYTEA AS b, 'inf'::FLOAT8 AS f, '{\"k\": true}'::JSONB AS j, "
    "INTERVAL '1 month' AS i, 'infinity'::DATE AS d",
    "sqlite": "x'61ff' AS b, 9e999 AS f",
}


@pytest.mark.engines(*QUERIES)
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_json_bytes_intervals_and_infinities(warehouse, request, tmp_path, suffix):
    (tmp_path / "t.csv").write_text("x,y\n1,a\n2,a\n8,b\n9,b\n")
    path = tmp_path / f"out.{suffix}"
    query = f"SELECT 9 AS x, {QUERIES[request.node.callspec.params['warehouse']]}"
    keep = ["b", "f", "j"][: 2 + (" j," in query)] if suffix == "parquet" else None
    oner_sql.fit(tmp_path / "t.csv").score(query, db=warehouse.db, path=path, keep=keep)
    (row,) = read_back(path)
    assert row["b"] == (b"a\xff" if suffix == "parquet" else "a\\xFF")
    assert (float(row["f"]), row["prediction"]) == (float("inf"), "b")
    if "j" in row:
        assert row["j"] == ({"k": True} if suffix == "jsonl" else '{"k": true}')
    if "i" in row:
        assert (row["i"][:5], row["d"]) == ("1 mon", "infinity")
