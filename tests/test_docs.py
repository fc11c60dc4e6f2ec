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
from typer.main import get_command

from freight.cli.app import app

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


def anchors(page):
    """As GitHub makes them from the headings."""
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_every_link_leads_to_a_file_and_a_heading_that_exist(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def commands_and_options(command, name="freight"):
    yield name
    for parameter in command.params:
        # Of a pair such as --report and --no-report, only the second changes anything.
        yield from (word for word in parameter.secondary_opts or parameter.opts if word.startswith("--"))
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands_and_options(inner, f"{name} {word}")


def test_the_manual_names_every_command_and_option():
    manual = " ".join(page.read_text("utf-8") for page in PAGES)
    names = set(commands_and_options(get_command(app)))
    assert {"freight text check", "--misses"} <= names
    assert [name for name in names if not re.search(rf"{name}(?![\w-])", manual)] == []
