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

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(yaml|sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.stem
)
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
