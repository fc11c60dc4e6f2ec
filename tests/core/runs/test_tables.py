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


def test_the_only_target_is_named_in_memory_and_not_in_the_files_even_if_a_signal_is_called_series():
    write_prices(walk(120))
    run = run_desk({"capesize": "prices.csv"}, data={"covariates": {"series": "prices.csv"}})
    stored = freight.load("out").stored
    assert [target.name for target in stored.record.targets] == ["capesize"]
    assert all(set(table["series"]) == {"capesize"} for table in stored.tables.values() if len(table))
    assert "series" not in pd.read_csv("out/metrics.csv")
    for table in (run.series, pd.read_csv("out/series.csv")):
        assert list(table) == ["date", "target", "series"]
        assert table["series"].tolist() == table["target"].tolist()


def test_a_loaded_run_keeps_its_own_tables_when_a_new_run_takes_its_folder():
    write_prices(walk(120))
    first = run_desk({"a": "prices.csv"}, backtest={"horizon": 2}).forecasts
    loaded = freight.load("out")
    run_desk({"a": "prices.csv"}, backtest={"horizon": 3})
    pd.testing.assert_frame_equal(loaded.forecasts, first)
