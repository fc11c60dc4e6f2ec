"""The limits of docs/reference/limits.md. Most are lowered here, so that small files reach them."""

import tracemalloc
from pathlib import Path

import pandas as pd
import pytest
from markets import run_desk, series_in, walk, write_prices, write_spec

from freight import run
from freight.core import InputError
from freight.core.history.cutoff import Cutoff
from freight.core.sources.curves.read import curve_table
from freight.core.sources.forecasts import forecast_table
from freight.core.sources.labels import read_labels
from freight.core.sources.news import news_table
from freight.core.sources.prices import price_table
from freight.core.spec.file import read_spec
from freight.core.spec.sources import CurveSource, ForecastSource, LabelsSource, NewsSource, SeriesSource

READERS = {
    "prices": (lambda: price_table(SeriesSource(path="file")), "date,value", "{day},10"),
    "curve": (lambda: curve_table(CurveSource(path="file")), "date,contract,price", "{day},Jun-24,10"),
    "news": (lambda: news_table(NewsSource(path="file")), "date,text", "{day},Rates rise"),
    "labels": (
        lambda: read_labels(LabelsSource(path="file"), Cutoff()),
        "text,label",
        "Up {day},1\nDown,-1",
    ),
    "forecasts": (lambda: forecast_table(ForecastSource(path="file")), "origin,date,forecast", "{day},2024-06-03,10"),
}


@pytest.mark.parametrize("title", ["A title", "Source,our desk", "Version,3"])
@pytest.mark.parametrize("reader", READERS)
def test_a_hundred_rows_may_stand_above_the_data_and_no_more(reader, title):
    read, header, row = READERS[reader]
    table = [header, *(row.format(day=f"2024-01-{day}") for day in range(10, 20))]
    Path("file").write_text("\n".join([title] * 99 + table))
    read()
    for titles in (100, 150, 250, 5000):
        Path("file").write_text("\n".join([title] * titles + table))
        with pytest.raises(InputError, match=f"file:{titles + 2}: .* limit of 100 rows above"):
            read()


def peak_memory_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_too_many_rows_are_refused_before_they_are_split(monkeypatch):
    def refused():
        with pytest.raises(InputError, match="limit of 100,000 rows"):
            series_in("prices.csv")

    monkeypatch.setattr("freight.core.sources.cells.MAX_ROWS", 100_000)
    monkeypatch.setattr("freight.core.sources.delimited.MAX_ROWS", 100_000)
    Path("prices.csv").write_text("date,value\n" + "2024-01-05,1\n" * 100_001)
    assert peak_memory_of(refused) < 4 * Path("prices.csv").stat().st_size


@pytest.mark.parametrize("name", ["prices.csv", "prices.csv.gz", "prices.zip"])
def test_a_small_file_reserves_little_memory(name):
    pd.DataFrame({"date": pd.bdate_range("2024-01-08", periods=30), "value": walk(30)}).to_csv(name, index=False)
    assert peak_memory_of(lambda: series_in(name)) < 20_000_000


@pytest.mark.parametrize("form", ["text", "text with empty lines", "frame"])
def test_the_limit_of_rows_counts_neither_the_header_nor_empty_lines(monkeypatch, form):
    def source(rows):
        frame = pd.DataFrame({"date": pd.bdate_range("2024-01-08", periods=rows), "value": walk(rows)})
        text = frame.to_csv(index=False)
        Path("prices.csv").write_text(text if form == "text" else text.strip().replace("\n", "\n\n"))
        return frame if form == "frame" else "prices.csv"

    monkeypatch.setattr("freight.core.sources.cells.MAX_ROWS", 20)
    monkeypatch.setattr("freight.core.sources.delimited.MAX_ROWS", 20)
    assert len(series_in(source(20))) == 20
    with pytest.raises(InputError, match="limit of 20 rows"):
        series_in(source(21))


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        ({"target": None, "targets": {f"t{place}": "a.csv" for place in range(1001)}}, "targets.*limit is 1,000"),
        ({"news": {"path": "a.csv", "feeds": [f"{place}.xml" for place in range(201)]}}, "feeds.*200"),
    ],
    ids=["targets", "feeds"],
)
def test_a_spec_that_lists_too_many_is_refused_before_any_file_is_read(data, problem):
    with pytest.raises(InputError, match=problem):
        read_spec(write_spec(data=data)).spec()


def test_the_series_of_all_long_tables_count_towards_one_limit(monkeypatch):
    monkeypatch.setattr("freight.core.sources.read.MOST_TARGETS", 3)
    for file, names in {"dry": "ab", "wet": "cd"}.items():
        rows = (f"2024-01-{day},{name},{day}" for name in names for day in range(15, 20))
        Path(f"{file}.csv").write_text("\n".join(["date,route,value", *rows]))
    with pytest.raises(InputError, match=r"the 2 series of .*wet.csv take the spec past the limit of 3 targets"):
        run_desk({file: {"path": f"{file}.csv", "series": "route"} for file in ("dry", "wet")})


def test_the_steps_of_all_targets_paths_count_towards_one_limit(monkeypatch):
    monkeypatch.setattr("freight.core.spec.combination.MOST_PATH_STEPS", 5)
    with pytest.raises(InputError, match="2 targets with up to 3 steps make 6, and the limit is 5"):
        run_desk({"a": "not read.csv", "b": "not read.csv"})
    write_prices(walk())
    with pytest.raises(InputError, match="2 targets with up to 14 steps"):  # A daily series has 14 by default.
        run({"data": {"targets": {"a": "prices.csv", "b": "not read.csv"}}})


def test_the_series_of_a_long_table_count_towards_the_limit_on_paths(monkeypatch):
    monkeypatch.setattr("freight.core.spec.combination.MOST_PATH_STEPS", 41)
    write_prices(walk())
    pd.concat(pd.read_csv("prices.csv").assign(route=route) for route in "abc").to_csv("long.csv", index=False)
    with pytest.raises(InputError, match="3 targets with up to 14 steps make 42"):
        run({"data": {"target": {"path": "long.csv", "series": "route"}}})


def nested(depth):
    return {"use": "corrected", "forecaster": nested(depth - 1)} if depth > 1 else "ar"


@pytest.mark.parametrize(
    ("keys", "refusal"),
    [
        ({"model": {"forecaster": nested(7)}}, "model.forecaster: its plugins are nested 7 deep, and the limit is 6"),
        ({"backtest": {"baselines": [nested(7)]}}, "backtest.baselines.0: its plugins are nested 7 deep"),
        ({"model": {"forecaster": {"use": "ensemble", "members": ["ar"] * 100}}}, "101 plugins, and the limit is 100"),
        ({"backtest": {"baselines": ["ar"] * 21}}, "baselines has 21 entries, and the limit is 20"),
        ({"backtest": {"metrics": ["smape"] * 21}}, "metrics has 21 entries, and the limit is 20"),
        ({"data": {"targets": {"sum": {"tracks": {f"r{n}": 1 for n in range(101)}}}}}, "tracks has 101 entries"),
    ],
)
def test_a_spec_past_a_limit_is_refused_before_a_file_is_read(keys, refusal):
    with pytest.raises(InputError, match=refusal):
        run({"data": {"target": "not read.csv"}} | keys)


def test_a_command_that_runs_out_of_memory_says_so(freight, monkeypatch):
    def greedy(*_):
        raise MemoryError

    monkeypatch.setattr("freight.core.sources.table.read_grid", greedy)
    write_prices(walk())
    result = freight("run", write_spec())
    assert result.exit_code == 1
    assert "not enough memory" in result.stderr
