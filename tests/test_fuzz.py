"""Generated input gives a result or a clear error. FUZZ sets how many seeds to try."""

import copy
import io
import json
import os
import random
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets import ROOT, made_once, run_spec, series_in, walk, write_curve, write_prices
from ruamel.yaml import YAML

from freight import load
from freight.core import InputError
from freight.core.commands.compare.sides import read_sides
from freight.core.history.cutoff import Cutoff
from freight.core.runs import ledger
from freight.core.runs.ledger_file import append, read_ledger
from freight.core.sources.feeds import parse_feed
from freight.core.sources.labels import read_labels
from freight.core.sources.news import read_news
from freight.core.sources.read import reading_once
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import read_spec
from freight.core.spec.keys import Spec
from freight.core.spec.sources import LabelsSource, NewsSource
from freight.core.spec.variants import variants_of

SEEDS = pytest.mark.parametrize("seed", range(int(os.environ.get("FUZZ", "3"))))
BITS = [
    *',;\t"\n\r -:/.[]{}&*!#%\0',
    "",
    "\n\n",
    "9" * 30,
    "1e400",
    "Jan",
    "T25:61Z",
    " 23:00",
    "+99:00",
    "运",
    "٣",
    "0",
    "2024",
    "<<: ",
    "${",
]
VALUES = [
    None,
    True,
    -1,
    0,
    10**30,
    1e400,
    "",
    "x",
    "\0",
    "auto",
    "~nobody/x",
    "http://[",
    [],
    [[]],
    [None],
    {},
    {1: 2},
    {"use": 3},
    {"a.b": [{}]},
]
DAYS = pd.bdate_range("2024-01-08", periods=8)
TABLE = pd.DataFrame(
    {"date": DAYS, "value": np.arange(8) * 1000.5, "text": "Rates rise", "label": ["1", "-1"] * 4, "score": 0.5}
)
ODD_CELLS = [
    *("", " ", "x", "n/a", "inf", "nan", "0", "-1", "0.5", "1e17", "9" * 30, "1,5", "45300", "运"),
    *("0001-01-01", "1700-01-01", "2199-12-31", "9999-12-31", "2024-02-30", "2024-01-09 23:30+14:00", "Jan-24"),
    *("M+99", "Y+0", "M+999999999999", "Q4 99", "Cal 2099", "Q3+Q4", "CURQ", "+99CAL"),
]
RSS = """<?xml version="1.0" encoding="UTF-8"?><rss version="2.0"><channel><title>Wire</title><item>
<title>Rates &#114;ise &#x1F6A2;</title><link>x</link><pubDate>Mon, 08 Jan 2024 10:00:00 +0800</pubDate>
<source url="x">Daily</source></item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Port</title><entry><link href="http://127.0.0.1/a"/>
<title type="html">Rates &lt;b&gt;rise&lt;/b&gt;</title><updated>2024-01-08T09:00:00+01:00</updated></entry></feed>"""
NEWSAPI = {
    "articles": [{"source": {"name": "Daily"}, "title": "Ore", "url": "x", "publishedAt": "2024-01-08T01:02:03Z"}]
}


def mutated(content, chance):
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(content) + 1)
        bit = chance.choice([chance.choice(BITS).encode(), chance.choice(BITS).encode(), chance.randbytes(1)])
        content = content[:at] + bit + content[at + chance.choice([0, 0, 1, 5, 40]) :]
    return content


@cache
def workbook():
    TABLE.to_excel(book := io.BytesIO(), index=False)
    return book


def table_file(chance):
    kind = chance.choice(["text"] * 6 + ["parquet", "workbook", "archive"])
    if kind == "text":
        form = chance.choice(
            ["%F", "%d.%m.%y", "%b %d %Y", "%FT%H:%M+08:00", "%Y%m%d", "%m/%d/%Y 11:30 PM", "9:05 ET %d %b %Y"]
        )
        return mutated(
            TABLE.to_csv(index=chance.random() < 0.2, sep=chance.choice(",;\t"), date_format=form).encode(), chance
        )
    if kind == "archive":
        TABLE.to_csv(packed := io.BytesIO(), compression=chance.choice([{"method": "gzip", "mtime": 0}, "zip"]))
        return mutated(packed.getvalue(), chance)
    if kind == "parquet":
        return mutated(TABLE.to_parquet(), chance)
    with zipfile.ZipFile(workbook()) as source, zipfile.ZipFile(changed := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            archive.writestr(name, mutated(source.read(name), chance) if chance.random() < 0.3 else source.read(name))
    return mutated(changed.getvalue(), chance) if chance.random() < 0.3 else changed.getvalue()


@SEEDS
@pytest.mark.sampled(every=3)
def test_the_readers_give_finite_ordered_data_or_a_clear_error(seed):
    chance, read = random.Random(seed), 0
    for _ in range(60):
        Path("file").write_bytes(table_file(chance))
        with suppress(InputError):
            series = series_in(
                "file", timezone=chance.choice([None, "Asia/Tokyo"]), released=chance.choice([None, None, "date"])
            )
            assert np.isfinite(series.first_release).all()
            assert (np.diff(series.dates).astype(int) > 0).all()
            read += 1
        with suppress(InputError):
            assert read_news(NewsSource(path="file", score=chance.choice([None, "score"])), Cutoff())[0][
                "day"
            ].is_monotonic_increasing
        with suppress(InputError):
            assert read_labels(LabelsSource(path="file"), Cutoff())[0]["class"].isin([0, 1, 2]).all()
    assert 0 < read < 60


def spoiled(table, chance):
    """As text, with some bytes changed, or with some cells replaced by others or by odd ones."""
    if chance.random() < 0.4:
        return mutated(table.to_csv(index=False, sep=chance.choice(",;")).encode(), chance)
    cells = table.astype(object).to_numpy().copy()
    for _ in range(chance.choice([1, 1, 3])):
        rows = chance.choice([chance.randrange(len(cells))] * 3 + [slice(None)])
        cells[rows, chance.randrange(cells.shape[1])] = chance.choice([*ODD_CELLS, *chance.choices(cells.ravel(), k=9)])
    return pd.DataFrame(cells, columns=table.columns)[: chance.choice([None] * 5 + [1, 2])].to_csv(index=False).encode()


def fuzz_tables(read, name, tables, chance, tries=15):
    """Each table must be read as it is. Of the spoiled ones, some must be refused."""
    for table in tables:
        table.to_csv(name, index=False)
        read()
    accepted = 0
    for _ in range(tries):
        Path(name).write_bytes(spoiled(chance.choice(tables), chance))
        with suppress(InputError):
            read()
            accepted += 1
    assert accepted < tries


def history_of(target):
    return reading_once(np.datetime64("2024-06-03"))(Spec.model_validate({"data": {"target": target}}))


@SEEDS
@pytest.mark.sampled(every=3)
def test_a_curve_gives_finite_ordered_quotes_or_a_clear_error(seed):
    def read():
        curve = history_of({"path": "prices.csv", "curve": "curve.csv"})["target"].curve
        assert np.isfinite(curve.values).all()
        assert (np.diff(curve.known_at).astype(int) >= 0).all()

    quotes = write_curve(write_prices(walk(8), start=DAYS[0]), lambda row, month: 100 + row + month.month / 10)
    wide = quotes.pivot(index="date", columns="contract", values="price").reset_index()
    rolling = [wide.set_axis(["date", *names], axis=1) for names in (["M+1", "Q+1"], ["5TC CURMON", "5TC +1MON"])]
    fuzz_tables(read, "curve.csv", [quotes, wide, *rolling], random.Random(seed))


@SEEDS
def test_a_long_table_gives_finite_ordered_series_or_a_clear_error(seed):
    def read():
        for history in history_of({"path": "routes.csv", "series": "route"}).values():
            assert np.isfinite(history.target.first_release).all()
            assert (np.diff(history.target.dates).astype(int) > 0).all()

    table = pd.concat(pd.DataFrame({"date": DAYS, "route": name, "value": walk(8).round(2)}) for name in ("C3", "C5"))
    fuzz_tables(read, "routes.csv", [table], random.Random(seed))


@SEEDS
def test_a_feed_gives_headlines_of_one_line_or_a_clear_error(seed):
    chance, read = random.Random(seed), 0
    for _ in range(tries := 60):
        reply = json.dumps(replaced(copy.deepcopy(NEWSAPI), chance)).encode()
        content = chance.choice([reply, *(mutated(feed.encode(), chance) for feed in (RSS, ATOM, json.dumps(NEWSAPI)))])
        with suppress(InputError):
            for headline in parse_feed(content, NewsSource(path="feed").path).headlines:
                assert len(headline.text.encode().splitlines()) == 1
            Path("feed").write_bytes(content)
            assert read_news(NewsSource(path="feed"), Cutoff())[0]["day"].is_monotonic_increasing
            read += 1
    assert 0 < read < tries


@made_once
def run_with_a_ledger():
    write_prices(walk(200)[:190])
    run_spec({"forecaster": "naive"}, backtest={"horizon": 3, "contracts": ["M+0"]}).forecast("2020-09-22")
    write_prices(walk(200))


@SEEDS
@pytest.mark.sampled(every=3)
def test_a_ledger_is_scored_and_continued_or_gives_a_clear_error(seed):
    def read():
        whole = read_ledger(Path("out"))
        entries = ledger.entries_of(
            whole, "target", ["target"], target, ledger.foreign_entries(whole, target, whole[:0])
        )
        scored = ledger.outcome_tables(entries, target)["scored"]
        assert np.isfinite(scored["error"]).all()
        assert (scored["date"] > scored["origin"]).all()
        append(Path("out"), entry, announce=lambda _: None)

    run_with_a_ledger()
    target, entry = series_in("prices.csv"), read_ledger(Path("out")).drop(columns="series")
    fuzz_tables(read, "out/ledger.csv", [pd.read_csv("out/ledger.csv")], random.Random(seed))


@SEEDS
@pytest.mark.slow
def test_a_file_of_forecasts_is_placed_beside_its_outcomes_or_gives_a_clear_error(seed):
    def read():
        for rows in read_sides(["out", "rival.csv"], {})[0].values():
            assert np.isfinite(rows.query("reason == ''")[["forecast", "actual"]]).all(axis=None)

    run_with_a_ledger()
    steps = load("out").forecasts[["model", "origin", "date", "forecast", "lower_80", "upper_80"]][:9]
    averages = steps.drop(columns="date").drop_duplicates("origin").assign(contract="M+0")
    tables = [steps, averages, pd.concat([steps, averages]), pd.read_csv("out/ledger.csv")]
    fuzz_tables(read, "rival.csv", tables, random.Random(seed))


def test_a_feed_that_breaks_the_parser_gives_a_clear_error():
    feed = RSS.encode().replace(b"UTF-8", b"\xcb")  # a damaged name of the encoding
    with pytest.raises(InputError, match="damaged feed"):
        parse_feed(feed, NewsSource(path="feed").path)


@pytest.mark.parametrize("curve", [b"date,M+1\n2024-01-08,100\n2024-01-\xf609,101", b"date,\xf6 M+1\n2024-01-08,100"])
def test_a_curves_date_or_heading_that_cannot_be_decoded_gives_a_clear_error(curve):
    write_prices(walk(8), start=DAYS[0])
    Path("curve.csv").write_bytes(curve)
    with pytest.raises(InputError, match="not valid utf-8"):
        history_of({"path": "prices.csv", "curve": "curve.csv"})


@pytest.mark.parametrize("cells", [{"forecast": "inf"}, {"latest": "nan"}, {"step": 0}, {"step": 1.5}, {"step": 1e17}])
def test_a_ledger_with_an_impossible_number_is_refused(cells):
    run_with_a_ledger()
    pd.read_csv("out/ledger.csv").assign(**cells).to_csv("out/ledger.csv", index=False)
    with pytest.raises(InputError, match=r"cannot be read: a (number|step) is"):
        read_ledger(Path("out"))


def replaced(node, chance):
    if isinstance(node, dict | list) and node and chance.random() < 0.8:
        key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        node[key] = replaced(node[key], chance)
        return node
    return copy.deepcopy(chance.choice(VALUES))


@SEEDS
@pytest.mark.sampled(every=3)
def test_the_spec_loader_gives_a_spec_or_an_error_that_names_the_file(seed, monkeypatch):
    monkeypatch.setenv("FREIGHT_DATA", "data")
    chance, examples, errors = random.Random(seed), sorted((ROOT / "examples").glob("*.yaml")), []
    raw = {example: read_spec(example).raw for example in examples}
    for _ in range(tries := 150):  # Only about one in twenty is still a spec.
        example = chance.choice(examples)
        if chance.random() < 0.5:
            Path("spec.yaml").write_bytes(mutated(example.read_bytes(), chance))
        else:
            YAML(typ="safe").dump(replaced(copy.deepcopy(raw[example]), chance), Path("spec.yaml"))
        try:
            file = read_spec(Path("spec.yaml"))
            with file.locating():
                variants_of(file, checked_spec(file))
        except InputError as error:
            errors.append(str(error))
    assert 0 < len(errors) < tries
    assert all(error.startswith("spec.yaml") for error in errors)


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)),
        "data: " + "[\n" * 5000,
        "#" * 300_000,
        "data: {target: a}\nablation: {grid: {" + ", ".join(f"k{n}: [1, 2, 3]" for n in range(40)) + "}}",
    ],
    ids=["aliases", "nesting", "size", "grid"],
)
def test_a_spec_past_a_limit_is_refused(text):
    Path("spec.yaml").write_text(text)
    with pytest.raises(InputError, match="limit"):
        read_spec(Path("spec.yaml")).spec()
