from pathlib import Path

import pandas as pd
import pytest
from markets import run_desk, walk, write_prices

import freight
from freight.core.engine.jobs import Workers
from freight.core.runs.schema import TABLES
from freight.core.runs.tables import write_run_tables


def test_a_table_that_is_written_in_pieces_has_one_header_and_every_row(monkeypatch):
    monkeypatch.setattr("freight.core.runs.tables.ROWS_IN_A_PIECE", 2)
    table = pd.DataFrame({"two\nlines": ["a", "=b", "=c", "é", "e"], "value": [1, 2, None, 0.1, 5]})
    write_run_tables(Path(), {"long": table}, Workers())
    assert Path("long.csv").read_text("utf-8") == "\"two\nlines\",value\na,1.0\n'=b,2.0\n'=c,\né,0.1\ne,5.0\n"


@pytest.mark.parametrize("names", [["a"], ["=a", "7"]])
def test_a_run_returns_exactly_the_tables_that_its_folder_holds(names):
    write_prices(walk(120))
    run = run_desk(dict.fromkeys(names, "prices.csv"))
    for table in TABLES:
        pd.testing.assert_frame_equal(getattr(run, table), getattr(freight.load("out"), table), check_exact=True)
