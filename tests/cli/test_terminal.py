import json
from pathlib import Path

import pytest
from markets import walk, write_news, write_prices, write_spec
from rich.console import Console
from typer.testing import CliRunner

from freight.cli.app import app
from freight.cli.bars import Bars
from freight.cli.terminal import reporting, show_table
from freight.core.api import Table
from freight.core.contract.events import notice

CLEAR = "a\x1b[2J\x9b2J\x07\rb"
SHOWN = r"a\u001b[2J\u009b2J\u0007"


def write_column(name):
    rows = "".join(f"2024-01-{day:02},{100 + day}\n" for day in range(1, 29))
    Path("p.csv").write_text(f'date,"{name}"\n{rows}', "utf-8")


@pytest.mark.parametrize("options", [[], ["--json"], ["--value", "missing"]])
def test_control_characters_in_a_name_are_shown_as_text(freight, options):
    write_column(CLEAR)
    output = freight("inspect", "p.csv", *options).output
    assert SHOWN in output
    assert not set(output) & set("\x1b\x9b\x07\r")


def test_control_characters_in_notices_and_tables_are_shown_as_text(capsys):
    with reporting():
        notice(CLEAR)
    show_table(Table.of_text([[CLEAR]], header=[CLEAR]))
    printed = capsys.readouterr()
    assert (printed.err.count(SHOWN + r"\u000db"), printed.out.count(SHOWN)) == (1, 2)


def test_a_terminal_has_a_bar_for_each_task_that_is_under_way():
    bars = Bars(Console(force_terminal=True))
    for name, done in (("[red]one", 1), ("two", 0), ("[red]one", 3), ("two", 4), ("never shown", 4)):
        bars.move(name, done, total=4)
    with bars.console.capture() as shown:
        bars.console.print(bars)
    (line,) = shown.get().splitlines()
    assert "[red]one" in line
    assert "75%" in line


def test_control_characters_in_a_headline_are_shown_as_text(freight):
    write_news(write_prices(walk()))
    with Path("news.csv").open("a") as news:
        news.write("2020-03-02,Rates \x1b[2J rise\n")
    write_spec({"scorer": "lexicon", "aggregators": ["csi"]})
    assert r"Rates \u001b[2J rise" in freight("text", "score", "spec.yaml").stdout


@pytest.mark.parametrize(("encoding", "shown"), [("gbk", r"R\xb2 运价"), ("cp1252", r"R² \u8fd0\u4ef7")])
def test_a_character_that_the_console_lacks_is_shown_by_its_number_and_json_stays_whole(encoding, shown):
    write_column("R² 运价")
    console = CliRunner(charset=encoding)
    assert shown in console.invoke(app, ["inspect", "p.csv"], catch_exceptions=False).stdout
    assert "R² 运价" in json.loads(console.invoke(app, ["inspect", "p.csv", "--json"]).stdout_bytes).values()
