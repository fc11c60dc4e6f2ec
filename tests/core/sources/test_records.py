import json
from pathlib import Path

import pandas as pd
import pytest
from markets import series_in, walk

from freight.core import InputError
from freight.core.history.cutoff import Cutoff
from freight.core.sources.news import read_news
from freight.core.spec.sources import NewsSource

PRICES = pd.DataFrame({"date": pd.bdate_range("2024-01-01", periods=30), "value": walk(30).round(3)})
ARRAY = PRICES.to_json(orient="records", date_format="iso")


@pytest.mark.parametrize(
    "content",
    [
        ARRAY.encode(),
        json.dumps(json.loads(ARRAY), indent=2).encode("utf-16"),
        PRICES.to_json(orient="records", date_format="iso", lines=True).replace("\n", "\r\n").encode("utf-8-sig"),
        f'{{"units": "lin", "observations": {ARRAY}}}'.encode(),
        json.dumps([{"value": str(value), "date": day.value // 10**6} for day, value in PRICES.to_numpy()]).encode(),
    ],
    ids=["array", "indented", "lines", "under a key", "milliseconds"],
)
def test_prices_in_json_are_read_as_they_were_written(content):
    Path("prices.json").write_bytes(content)
    series = series_in("prices.json")
    assert (list(series.dates), list(series.first_release)) == (list(PRICES["date"]), list(PRICES["value"]))


def test_records_may_differ_in_their_keys_and_hold_others():
    records = [
        {"story": {"title": 'Owners say "no", rates firm'}, "pubDate": "2024-01-02", "tags": ["a", "b"]},
        {"pubDate": "2024-01-03", "by": None, "story": {"title": "Capes \ud83d"}},
    ]
    Path("news.json").write_text(json.dumps(records))
    texts = read_news(NewsSource(path="news.json", text="story.title"), Cutoff())[0]["text"]
    assert list(texts) == ['Owners say "no", rates firm', "Capes"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"\n{ARRAY[:-9]}", "prices.json:2: this is not valid JSON"),
        (PRICES.to_json(date_format="iso"), "not one list of records"),
        ("[[1, 2]]", "not one list of records"),
        ("[]", "no rows"),
        ("[" * 100_000, "too many levels"),
    ],
    ids=["cut", "by column", "no records", "empty", "deep"],
)
def test_other_json_is_refused_with_its_cause(content, message):
    Path("prices.json").write_text(content)
    with pytest.raises(InputError, match=message):
        series_in("prices.json")
