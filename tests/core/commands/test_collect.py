import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest
from markets import walk, write_prices, write_spec

from freight.core import api
from freight.core.history.cutoff import Cutoff
from freight.core.sources.news import read_news
from freight.core.spec.file import read_spec
from freight.core.spec.sources import NewsSource

NEWS = Path("headlines.csv")


def rss(*titles, day="Mon, 01 Mar 2021"):
    items = (
        f"<item><title>{title}</title><link>http://127.0.0.1/{len(title)}?utm_source=x</link>"
        f"<pubDate>{day} 10:00:00 +0800</pubDate></item>"
        for title in titles
    )
    return f'<?xml version="1.0"?><rss version="2.0"><channel><title>Wire</title>{"".join(items)}</channel></rss>'


ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Port</title>
<entry><title type="html">Rates &lt;b&gt;rise&lt;/b&gt; &amp;amp; more</title>
<updated>2021-03-02T09:00:00+01:00</updated></entry>
<entry><title>=1+1; "运价", undated</title></entry></feed>"""
ARTICLES = [
    {"source": {"name": "Daily"}, "title": "Ore falls - Daily", "url": "u", "publishedAt": "2021-03-03T01:02:03Z"},
    {"source": {"name": "[Removed]"}, "title": "[Removed]", "publishedAt": "1970-01-01T00:00:00Z"},
]


@pytest.fixture
def server():
    """Serves `pages` with an ETag, and keeps each answer's status."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            page = own.pages.get(self.path.partition("?")[0])
            status = 500 if page is None else 304 if self.headers["If-None-Match"] == f'"{hash(page)}"' else 200
            own.statuses.append(status)
            self.send_response(status)
            self.send_header("ETag", f'"{hash(page)}"')
            self.end_headers()
            self.wfile.write(page.encode() if status == 200 else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as own:
        own.pages, own.statuses, own.address = {}, [], f"http://127.0.0.1:{own.server_port}"
        threading.Thread(target=own.serve_forever, args=(0.01,), daemon=True).start()
        yield own
        own.shutdown()


def spec_with(*feeds):
    return write_spec(data={"news": {"path": str(NEWS), "feeds": list(feeds)}})


def test_three_formats_are_collected_once_and_a_feed_is_asked_only_for_what_has_changed(freight, server):
    server.pages |= {"/rss": rss("Capes firm", "Capes firm"), "/api": json.dumps({"articles": ARTICLES})}
    Path("port.atom").write_text(ATOM, "utf-8")
    spec = spec_with(f"{server.address}/rss", "port.atom", f"{server.address}/api")
    assert freight("collect", spec).exit_code == 0
    rows, first = pd.read_csv(NEWS), NEWS.read_bytes()
    assert list(rows) == ["published", "first_seen", "source", "link", "text"]
    assert abs(pd.Timestamp(rows["first_seen"][0]) - pd.Timestamp.now("UTC")) < pd.Timedelta(minutes=5)
    assert rows[["published", "source", "text"]].to_numpy().tolist() == [
        ["2021-03-01T02:00:00Z", "Wire", "Capes firm"],
        ["2021-03-02T08:00:00Z", "Port", "Rates rise & more"],
        ["2021-03-03T01:02:03Z", "Daily", "Ore falls"],
        [rows["first_seen"][0], "Port", '\'=1+1; "运价", undated'],
    ]
    assert "Added 0 headlines" in freight("collect", spec).stdout
    assert (NEWS.read_bytes(), server.statuses) == (first, [200, 200, 304, 304])

    server.pages["/rss"] = rss("Capes firm", "Panamaxes slip")
    freight("collect", spec)
    assert NEWS.read_bytes().startswith(first)
    assert list(pd.read_csv(NEWS)["text"][4:]) == ["Panamaxes slip"]
    NEWS.unlink()
    assert "Added 5 headlines" in freight("collect", spec).stdout


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (None, "answered 500"),
        ("<html>Sign in</html>", "is no RSS or Atom feed"),
        (rss("Cut off")[:-40], "breaks off"),
        ('{"status": "error", "code": "apiKeyInvalid", "message": "hunter2 is wrong"}', "apiKeyInvalid"),
        (rss("x" * 10_000_000), "limit of 10 MB"),
    ],
    ids=["down", "page", "cut", "key", "huge"],
)
def test_a_dead_feed_is_named_and_stops_no_other(freight, server, page, cause):
    server.pages |= {"/dead": page, "/live": rss("Capes firm")}
    result = freight("collect", spec_with(f"{server.address}/dead?apiKey=hunter2", f"{server.address}/live"))
    assert (result.exit_code, len(pd.read_csv(NEWS))) == (4, 1)
    assert f"{server.address}/dead" in result.stderr
    assert cause in result.stderr
    assert not any("hunter2" in text for text in (result.output, *(path.read_text() for path in Path().glob(".head*"))))


def test_a_file_of_the_users_own_keeps_its_rows_and_its_habits(freight):
    rows = b"2021-03-01;Capes firm;x\r\n2021-02-01;Old news;y"
    NEWS.write_bytes(b"\xef\xbb\xbfMy clippings\r\nDate;Headline;topic\r\n" + rows)
    Path("wire.rss").write_text(rss("Capes firm", "+5%; Capes jump"))
    write_prices(walk(320))
    spec = spec_with("wire.rss")
    assert [freight("collect", spec).stdout.split("Added ")[1][0] for _ in range(2)] == ["1", "0"]
    assert b"Date;Headline;topic;first_seen;source;link\r\n" + rows + b"\r\n2021-03-01T02:00:00Z;" in NEWS.read_bytes()
    scored = freight("text", "score", spec, "--set", "model.scorer=lexicon").stdout.splitlines()
    assert [line[:10] for line in scored[1:]] == ["2021-02-01", "2021-03-01", f"{pd.Timestamp.now('UTC'):%F}"]


def test_collections_at_once_or_cut_short_lose_and_repeat_nothing(server, monkeypatch):
    server.pages["/rss"] = rss(*("x" * length for length in range(1, 30)))
    spec = spec_with(f"{server.address}/rss")
    with monkeypatch.context() as killed:
        killed.setattr("os.fsync", lambda _: (_ for _ in ()).throw(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            api.collect(spec)
    assert not NEWS.exists()
    with ThreadPoolExecutor(4) as pool:
        added = [own.added[0][1] for own in pool.map(api.collect, [spec] * 4)]
    assert (sorted(added), len(pd.read_csv(NEWS))) == ([0, 0, 0, 29], 29)


def test_a_new_user_gets_from_a_feeds_address_to_a_note_with_todays_headlines(freight, server):
    today = pd.Timestamp.now("UTC")
    write_prices(walk(150), start=today.date() - pd.Timedelta(days=150), frequency="D")
    server.pages["/rss"] = rss("Capesize rates rise", day=f"{today:%a, %d %b %Y}")
    assert (
        "freight collect spec.yaml and then freight run"
        in freight("init", "prices.csv", f"{server.address}/rss").stdout
    )
    assert "Collect its first headlines" in freight("run", "spec.yaml").stderr
    for command in (("collect", "spec.yaml"), ("run", "spec.yaml"), ("forecast", "runs/prices")):
        assert freight(*command).exit_code == 0
    assert "Capesize rates rise" in Path("runs/prices/live/latest/report.html").read_text("utf-8")


def test_the_real_feeds_are_read_whole(freight, real_data):
    feeds = sorted((real_data / "feeds").iterdir())
    assert freight("collect", spec_with(*map(str, feeds))).exit_code == 0
    rows = pd.read_csv(NEWS)
    entries = sum(feed.read_bytes().count(mark) for feed in feeds for mark in (b"<item>", b"<entry>", b'"publishedAt"'))
    assert 0.95 * entries < len(rows) <= entries
    assert rows["text"].str.startswith("Mãe de utente é").any()
    assert rows.notna().all(axis=None)


@pytest.mark.parametrize(
    ("rows", "known"),
    [
        ("date,text\n2021-01-05 00:00:00,Old\n2021-01-06 00:00:00,Older", "2021-01-05 23:59:59"),
        ("date,time,text\n2021-01-05,09:00,Old\n2021-01-06,10:00,Older", "2021-01-05 09:00:00"),
        ('date,text\n1609837200,Old\n1609937200,"Two\nlines"\n\n', "2021-01-05 09:00:00"),
    ],
    ids=["padded dates", "times beside", "unix times"],
)
def test_collecting_does_not_change_when_the_earlier_rows_count(freight, rows, known):
    NEWS.write_text(rows)
    for count in (5, 6):
        Path("wire.rss").write_text(rss(*("x" * length for length in range(1, count))))
        assert freight("collect", spec_with("wire.rss")).exit_code == 0
    news = read_news(NewsSource(path=NEWS, timezone="UTC"), Cutoff())[0]
    assert (len(news), f"{news['known_at'][0]:%F %T}") == (7, known)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("date;text;remark", "only a header"),
        ("date,text\n2021-01-05,Old\n2021-01-06,New\nSource: Wire", "a note below"),
    ],
)
def test_a_file_that_cannot_take_rows_is_left_as_it_is(freight, rows, cause):
    NEWS.write_text(rows)
    Path("wire.rss").write_text(rss("Capes firm"))
    assert cause in freight("collect", spec_with("wire.rss")).stderr
    assert NEWS.read_text() == rows


def test_init_takes_several_searches_even_if_they_are_empty_and_collect_tells_them_apart(freight, server):
    write_prices(walk(150))
    server.pages["/rss"] = rss()
    searches = [f"{server.address}/rss?q={word}&hl=en-US&gl=US&ceid=US:en" for word in ("capesize", "panamax")]
    assert freight("init", "prices.csv", *searches).exit_code == 0
    server.pages["/rss"] = rss("Capes firm")
    said = freight("collect", "spec.yaml").stdout
    assert said.splitlines()[:2] == [f"{server.address}/rss (feed 1): 1 new", f"{server.address}/rss (feed 2): 0 new"]


def test_init_gives_a_feeds_own_keys_to_the_file_that_collects_it(freight, server):
    write_prices(walk(150))
    server.pages["/rss"] = rss("Capes firm", "Tankers slip")
    feed = f"{server.address}/rss"
    assert freight("init", "prices.csv", "--news", feed, "--set", "news.include=capes").exit_code == 0
    news = read_spec(Path("spec.yaml")).raw["data"]["news"]
    assert news == {"path": "headlines.csv", "include": "capes", "feeds": [feed]}
    assert freight("collect", "spec.yaml").exit_code == 0
    read = pd.read_csv(io.StringIO(freight("text", "score", "spec.yaml").stdout))
    assert list(read["text"]) == ["Capes firm"]


def test_init_writes_no_spec_that_would_collect_a_feed_into_a_file_of_scores(freight, server):
    pd.DataFrame({"date": write_prices(walk(150)), "score": 0.5}).to_csv("scores.csv", index=False)
    server.pages["/rss"] = rss("Capes firm")
    refused = freight("init", "prices.csv", "scores.csv", f"{server.address}/rss")
    assert (refused.exit_code, "Give either the feed or the file" in refused.stderr) == (2, True)
    assert not Path("spec.yaml").exists()
