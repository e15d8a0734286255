import numpy as np
import pyarrow as pa
import pytest
from playwright.sync_api import sync_playwright

import oner_sql
from tests.support import loans, servers, tables

MARKUP = "<img src=x onerror=\"document.title='ran'\"></pre></script>"
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=servers.find("chromium"), args=OFFLINE)


@pytest.mark.parametrize("width", [1200, 375])
@pytest.mark.parametrize("feature", ["age", "plan"])
def test_the_page_is_self_contained_and_shows_markup_as_text(browser, tmp_path, feature, width):
    columns = tables.customers(500)
    columns["plan"] = [MARKUP + plan for plan in columns["plan"]]
    rows = pa.table(
        {
            MARKUP: columns[feature],
            "day": columns["day"],
            "y": [MARKUP + y for y in columns["churned"]],
        }
    )
    path = tmp_path / "report.html"
    oner_sql.fit(rows).report(path, rows, by="day", period="month")
    page, complaints, requests = browser.new_page(viewport={"width": width, "height": 800}), [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    page.get_by_role("button").first.click()
    assert (complaints, requests) == ([], [path.as_uri()])
    assert page.inner_text("h1") == f"Predicting y from {MARKUP}"
    assert (page.title(), page.locator("img").count()) == ("Predicting y", 0)
    assert page.evaluate("getSelection().toString()").startswith("-- Scores")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("objective", ["accuracy", "rate", "mean"])
def test_a_deep_tree_with_long_names_fits_the_window(browser, tmp_path, objective):
    rng = np.random.default_rng(0)
    bits = rng.integers(0, 2, (5, 4000))
    columns = {f"{MARKUP}{i}": np.take([MARKUP, "w" * 80], bit) for i, bit in enumerate(bits)}
    total = bits.sum(axis=0)
    rows = pa.table({**columns, "y": total if objective == "mean" else total > 2})
    model = oner_sql.fit(rows, objective=objective, depth=5, max_rules=30)
    model.report(tmp_path / "report.html", rows)
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator(".tree .end").count() == len(model.rules) >= 20
    assert page.locator("img").count() == 0
    for width in (1200, 800, 375):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert min(each.bounding_box()["width"] for each in page.locator(".end .test").all()) > 200


@pytest.mark.parametrize("width", [1200, 375])
def test_a_scorecard_with_long_names_fits_the_window(browser, tmp_path, width):
    columns = loans.loans(2000)
    columns[MARKUP] = [MARKUP + home for home in columns.pop("home")]
    rows = pa.table(columns)
    card = oner_sql.fit(rows, "bad", scorecard=True, features=["age", "debt", MARKUP], holdout=0.2)
    card.report(tmp_path / "report.html", rows, by="grade")
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator(".points .track").count() == len(card.rules)
    assert MARKUP in page.locator(".points th").all_inner_texts()
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
