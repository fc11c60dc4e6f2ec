"""The manual's specs, `freight` commands and Python run, in each page's order, on simulated files that end today.

A block marked `console` needs something that a test does not have, such as a cluster or a download.
"""

import re
import runpy
import shlex
from pathlib import Path

import pandas as pd
import pytest
from markets import ROOT, walk, write_news, write_prices
from tiny import labelled

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(DOCS.rglob("*.md"))]
BLOCK = re.compile(r"^```(yaml|sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=name_of)
def test_what_a_page_shows_works(freight, page, monkeypatch):
    start = pd.bdate_range(end=pd.Timestamp.now("UTC").date(), periods=500)[0]
    write_news(write_prices(walk(500), start=start), "headlines.csv")
    write_prices(walk(500, seed=1), "capesize.csv", start=start)
    labelled()
    monkeypatch.setenv("DATA", str(Path.cwd()))
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            Path("block.py").write_text(text, "utf-8")
            runpy.run_path("block.py")
        elif language == "yaml" and re.search("^data:", text, re.MULTILINE):
            Path("spec.yaml").write_text(text, "utf-8")
            text = "freight run spec.yaml"
        for line in re.findall(r"^freight ([^>\n]*)", text, re.MULTILINE):
            result = freight(*shlex.split(line, comments=True))
            assert result.exit_code == 0, f"freight {line}\n{result.output}"


def anchors(page):
    """As GitHub makes them from the headings."""
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_every_link_leads_to_a_file_and_a_heading_that_exist(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\((docs/[^)#]*)", (ROOT / "README.md").read_text("utf-8")))
    assert [name_of(page) for page in DOCS.rglob("*.md") if name_of(page) not in linked] == []


def test_the_task_pages_have_at_most_22000_words():
    assert sum(len(page.read_text("utf-8").split()) for page in DOCS.glob("*.md")) <= 22_000


@pytest.fixture(scope="module")
def generated():
    return runpy.run_path(str(DOCS / "generate.py"))["pages"]()


def test_the_generated_pages_are_current(generated):
    outdated = [name for name, text in generated.items() if (DOCS / "reference" / name).read_text("utf-8") != text]
    assert outdated == [], "Run `make docs`."


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("commands.md", "`--misses`: How many of the worst misses to show. By default 10."),
        ("keys.md", "`folds` (3): The fits on an expanding window"),
        ("built-ins.md", "`epochs` (30; 3 for `bert` and `roberta`)"),
        ("plugin-api.md", "`predict(state: State, window: Window) -> Floats` (**required**)"),
        ("plugin-api.md", "`age: Ints`: (headlines,) whole calendar days"),
        ("limits.md", "| Rows in a file | 2,000,000 |"),
    ],
)
def test_a_generated_page_says_what_the_source_declares(generated, page, shown):
    assert shown in generated[page]
