import shutil
from pathlib import Path

import pandas as pd
import pytest
from markets import BDI_SYSTEM, IRON_ORE_SYSTEM, run_spec, walk, write_news, write_prices, write_spec
from playwright.sync_api import sync_playwright

from freight import ablate, run

pytestmark = pytest.mark.charts

HOSTILE = ["<script>alert(1)</script> rates rise", "=cmd|' /C calc'!A0 rates fall", "50% & _up_ $x$", "干散货运价上涨"]
NAME = "_<b>$运价$ & 50%"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("neither chromium nor google-chrome is on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic", "--disable-gpu"])


@pytest.fixture(autouse=True)
def market(scratch):
    dates = write_prices(walk())
    pd.DataFrame({"date": dates[[20, 70, 120, 199]], "text": HOSTILE}).to_csv("news.csv", index=False)


@pytest.mark.parametrize("width", [1280, 375])
@pytest.mark.slow
def test_every_report_opens_offline_with_no_error_and_keeps_text_as_text(browser, width):
    result = run(write_spec(BDI_SYSTEM), "out", {"name": NAME})
    live = result.forecast(result.series["date"].iloc[-1])
    ablation = ablate(write_spec(ablation={"variants": {HOSTILE[0]: {"model.forecaster": "ar"}}}))
    for folder, texts in (
        (result.folder, [*HOSTILE, NAME]),
        (live.folder, HOSTILE[-1:]),
        (ablation.folder, HOSTILE[:1]),
    ):
        page, events = browser.new_page(viewport={"width": width, "height": 800}), []
        for event in ("console", "pageerror", "dialog", "request"):
            page.on(event, lambda happened, events=events: events.append(getattr(happened, "url", happened)))
        page.goto(address := (folder / "report.html").resolve().as_uri())
        assert events == [address]
        assert all(text in page.inner_text("body") for text in texts)
        assert page.locator("script, b").count() == 0
        assert page.locator("svg:visible").count() > 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize(
    ("model", "parts"),
    [(BDI_SYSTEM, ["The latest window", "entropy", "Training"]), (IRON_ORE_SYSTEM, ["IF target ≈"])],
    ids=["bdi", "iron-ore"],
)
def test_a_report_has_its_parts_in_order_and_no_folder_of_this_machine(model, parts):
    write_news(pd.bdate_range("2020-01-01", periods=200))
    html = run_spec(model).report.html
    first = ["naive: its error", "The periods ahead", "Error by step", "Past forecasts", "Error by year", "Coverage"]
    places = [html.index(part) for part in (*first, *parts, "How it was made")]
    assert places == sorted(places)
    assert str(Path.cwd()) not in html


def test_every_chart_of_a_run_is_also_a_pdf_with_fonts_that_journals_accept():
    result = run_spec({"forecaster": "ar"})
    files = {path.name: path.read_bytes() for path in (result.folder / "figures").iterdir()}
    assert len(files) == result.report.html.count('role="img"') - result.report.html.count("chart for-wide")
    assert "error-by-step.pdf" in files
    assert all(file.startswith(b"%PDF") and b"/Type3" not in file for file in files.values())
