import io
import json
import random
import re
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, quote, quote_plus

import pandas as pd
import pytest
from markets import walk, write_prices, write_spec

from freight.core import api
from freight.core.history.cutoff import Cutoff
from freight.core.sources.feed_times import feed_instants
from freight.core.sources.feeds import parse_feed
from freight.core.sources.news import read_news
from freight.core.spec.file import read_spec
from freight.core.spec.location import Location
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
            page = site.pages.get(self.path.partition("?")[0])
            status = 500 if page is None else 304 if self.headers["If-None-Match"] == f'"{hash(page)}"' else 200
            if callable(page):
                status, page = page(self.path.partition("?")[2])
            site.statuses.append(status)
            self.send_response(status)
            self.send_header("ETag", self.path if "echo" in self.path else f'"{hash(page)}"')
            self.end_headers()
            self.wfile.write(page.encode() if page and status != 304 else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        site.pages, site.statuses, site.address = {}, [], f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield site
        site.shutdown()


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
        ('{"status": "error", "code": "apiKeyInvalid", "message": "hunter2 is wrong"}', "Invalid: REDACTED is wrong"),
        (lambda _: (401, '{"status": "error", "message": "Your key hunter2 has expired"}'), "REDACTED has expired"),
        (rss("x" * 10_000_000), "limit of 10 MB"),
    ],
    ids=["down", "page", "cut", "key", "refused", "huge"],
)
def test_a_dead_feed_is_named_and_stops_no_other(freight, server, page, cause):
    server.pages |= {"/dead": page, "/live": rss("Capes firm")}
    result = freight("collect", spec_with(f"{server.address}/dead?apiKey=hunter2", f"{server.address}/live"))
    assert (result.exit_code, len(pd.read_csv(NEWS))) == (4, 1)
    assert f"{server.address}/dead" in result.stderr
    assert cause in result.stderr
    assert not any("hunter2" in text for text in (result.output, *(path.read_text() for path in Path().glob(".head*"))))


def items(*titles_and_dates):
    listed = (f"<item><title>{title}</title><pubDate>{date}</pubDate></item>" for title, date in titles_and_dates)
    Path("wire.rss").write_text(f"<rss><channel><title>Wire</title>{''.join(listed)}</channel></rss>", "utf-8")
    return "wire.rss"


# In Shanghai, eight hours ahead of UTC. None is for a date that cannot be read, or not without a guess.
STAMPS = {
    "12 Dec 2024 9:30:00 PM GMT": "2024-12-12T21:30:00Z",
    "Thu, 12 Dec 2024 14:00:00 CST": "2024-12-12T06:00:00Z",
    "Thu, 12 Dec 2024 14:00:00 CEST": "2024-12-12T12:00:00Z",
    "Thu, 12 Dec 24 14:00 -0500": "2024-12-12T19:00:00Z",
    "2024-12-12 17:00:00": "2024-12-12T09:00:00Z",
    "2024/08/04": "2024-08-04T15:59:59Z",
    "Dec 13, 2024 at 7:05 pm ET": "2024-12-14T00:05:00Z",
    "Do, 12 Dez 2024 21:30:00 +0100": "2024-12-12T20:30:00Z",
    "12 Dec 2024 (PM) 9:30": None,
    "1734000000": "2024-12-12T10:40:00Z",
    "Thu, 12 Dec 2024 14:00:00 IST": None,
    "Fri, 31 Dec 9999 23:00:00 GMT": None,
    "2199-12-31T23:00:00-05:00": None,
    "0001-01-01T00:00:00Z": None,
    "Thu, 01 Jan 1970 00:00:00 GMT": None,
    "December 2024": None,
    "yesterday": None,
    "": None,
}


@pytest.mark.parametrize("seed", range(6))
def test_each_item_has_its_own_time_or_is_dated_when_seen_whatever_stands_beside_it(seed):
    stamps = random.Random(seed).sample(list(STAMPS), 3 * seed + 1)
    feed = items(*((f"Item {place}", stamp) for place, stamp in enumerate(stamps)))
    target = {"path": "prices.csv", "timezone": "UTC"}
    spec = write_spec(data={"target": target, "news": {"path": str(NEWS), "feeds": feed, "timezone": "Asia/Shanghai"}})
    assert [api.collect(spec).added[0][1] for _ in range(2)] == [len(stamps), 0]
    rows = pd.read_csv(NEWS, index_col="text").loc[[f"Item {place}" for place in range(len(stamps))]]
    assert list(rows["published"]) == [STAMPS[stamp] or rows["first_seen"].iloc[0] for stamp in stamps]


def test_a_feed_that_is_read_directly_leaves_out_only_what_it_cannot_date(notices):
    source = NewsSource(path=items(*(("Capes firm", stamp) for stamp in STAMPS)), timezone="Asia/Shanghai")
    known = read_news(source, Cutoff())[0]["known_at"].dt.strftime("%FT%TZ")
    assert list(known) == sorted(filter(None, STAMPS.values()))
    assert "left out 9 headlines" in notices[0]


def test_a_time_without_a_zone_is_in_that_of_the_target_that_makes_it_latest():
    targets = {zone: {"path": "p.csv", "timezone": zone} for zone in ("Asia/Tokyo", "Asia/Dubai")}
    news = {"path": str(NEWS), "feeds": items(("Capes firm", "2024-12-12 17:00"))}
    api.collect({"data": {"targets": targets, "news": news}})
    assert pd.read_csv(NEWS)["published"][0] == "2024-12-12T13:00:00Z"


def test_a_file_that_was_collected_with_the_year_9999_opens_again():
    NEWS.write_text(
        "published,first_seen,source,link,text\n9999-12-31T23:00:00Z,2024-12-12T09:00:00Z,Wire,,Capes firm\n"
    )
    assert api.collect(spec_with(items(("Capes firm", "31 Dec 9999"), ("Ore falls", "")))).added[0][1] == 1
    assert read_news(NewsSource(path=NEWS), Cutoff())[0]["known_at"][0] == pd.Timestamp("2024-12-12 09:00")


def test_titles_lose_their_markup_and_nothing_else():
    titles = {
        "S&P firms, R&D & more": "S&P firms, R&D & more",
        "<![CDATA[P&I clubs &amp; owners]]>": "P&I clubs & owners",
        "&lt;![CDATA[Capes surge]]&gt;": "Capes surge",
        "&lt;b&gt;Ore&lt;/b&gt; at M&amp;A high &amp;#8211; ship&amp;regulation": "Ore at M&A high – ship&regulation",
        "Miner &lt;BHP.AX&gt; falls &lt;5%": "Miner <BHP.AX> falls <5%",
        "&#36816;&#x4ef7; &#55357;&#56832; &#99999999999;": "运价 \ufffd\ufffd \ufffd",
        "Caf&eacute; cargo": "Café cargo",
    }
    for written in (list(titles), list(titles)[:-1]):  # The last is no XML, and brings in the library's other parser.
        read = read_news(NewsSource(path=items(*((title, "2024-12-12") for title in written))), Cutoff())[0]
        assert list(read["text"]) == [titles[title] for title in written]


@pytest.mark.parametrize("address", ["/echo?q=${TOPIC}&k=${T}", "/echo?q=capesize&token=s3cr3t%2F%2B%209", "${WHOLE}"])
def test_a_key_that_the_feed_echoes_is_saved_nowhere(freight, server, monkeypatch, address):
    key = "s3cr3t/+ 9"
    whole = f"{server.address}/echo?q=capesize&apiKey={quote(key, safe='')}"
    for name, value in {"TOPIC": "capesize", "T": key, "WHOLE": whole}.items():
        monkeypatch.setenv(name, value)
    echoes = [key, key.upper(), quote(key), quote_plus(key), quote(quote_plus(key)), b64encode(key.encode()).decode()]
    item = "<item><title>capesize {0} {1}</title><link>http://a/?k={0}</link><source>{0}</source><pubDate>{0}</pubDate>"
    page = "</item>".join(item.format(escape(echo.rstrip("=")), place) for place, echo in enumerate(echoes))
    server.pages["/echo"] = f"<rss><channel>{page}</item></channel></rss>"
    result = freight("collect", spec_with(address.replace("/echo", f"{server.address}/echo")))
    rows = pd.read_csv(NEWS)
    assert list(rows["text"]) == [f"capesize REDACTED {place}" for place in range(len(echoes))]
    assert {*rows["link"], *rows["source"]} == {"http://a/?k=REDACTED", "REDACTED"}
    assert "s3" not in (result.output + Path(".headlines.csv.feeds.json").read_text()).replace(str(Path.cwd()), "")


@pytest.mark.parametrize("value", ["xk29fj38dk1", "kqzwmvhx"])
def test_any_variable_is_taken_out_of_a_link(monkeypatch, value):
    monkeypatch.setenv("T", value)
    for place in ("/f?id=${T}", "/f?s=${T}&a=1", "/f/$T/rss", "/f?t=$T", "/feed-${T}.xml", "/f/${T}.rss"):
        link = f"http://a{place}".replace("${T}", value).replace("$T", value)
        page = f"<rss><channel><item><title>Up</title><link>{escape(link)}</link></item></channel></rss>"
        assert value not in parse_feed(page.encode(), Location(f"http://a{place}")).headlines[0].link


@pytest.mark.parametrize("place", ["user=baltic", "app=shipping", "author=Reuters", "key=capesize", "q=${T}", "y=$Y"])
def test_a_word_in_an_address_stays_in_headlines_and_their_links(monkeypatch, place):
    for name, value in {"T": "capesize", "Y": "2024", "SITE": "http://baltic.example"}.items():
        monkeypatch.setenv(name, value)
    title, link = "Baltic: Capesize shipping in 2024, Reuters", "http://baltic.example/shipping/2024/capesize-rates"
    page = f"<rss><channel><item><title>{title}</title><link>{link}</link></item></channel></rss>"
    assert parse_feed(page.encode(), Location(f"${{SITE}}/f?{place}")).headlines[0][2:] == (link, title)


@pytest.mark.parametrize("written", ["Tue, 03/05/2024 - 21:30", "Tuesday 03.05.2024 21:30", "03-05-2024 21:30"])
def test_the_format_that_is_advised_for_a_feeds_date_reads_it(written):
    source = NewsSource(path="wire.rss")
    advised = re.search('such as "(.*)"', feed_instants([written], source, "UTC")[1])[1]
    instants, _ = feed_instants([written], source.model_copy(update={"date_format": advised}), "UTC")
    assert str(instants[0]).startswith("2024-05-03T21:30")


@pytest.mark.parametrize(
    ("plan", "query", "rows", "said"),
    [
        ("paid", "", 25, ""),
        ("paid", "&page=1", 25, ""),
        ("free", "", 10, "15 more articles were found, and are left out. Page 2 failed"),
        ("deaf", "", 10, "15 more articles"),
    ],
)
def test_newsapi_is_paged_through_or_what_was_left_is_counted(freight, server, plan, query, rows, said):
    def answer(query):
        page = 1 if plan == "deaf" else int(parse_qs(query).get("page", [1])[0])
        if plan == "free" and page > 1:
            return 426, json.dumps({"status": "error", "code": "maximumResultsReached", "message": "Please upgrade."})
        articles = [ARTICLES[0] | {"title": f"Ore {number}"} for number in range(25)][10 * page - 10 : 10 * page]
        return 200, json.dumps({"status": "ok", "totalResults": 25, "articles": articles})

    server.pages["/api"] = answer
    result = freight("collect", spec_with(f"{server.address}/api?q=ore{query}"))
    assert (result.exit_code, len(pd.read_csv(NEWS)), bool(result.stderr)) == (0, rows, bool(said))
    assert said in result.stderr
    assert ("Please upgrade." in result.stderr) == (plan == "free")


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
        added = [collected.added[0][1] for collected in pool.map(api.collect, [spec] * 4)]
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


def test_a_file_that_was_joined_from_two_can_still_be_read_after_a_collection():
    NEWS.write_text("date,text\n2021-01-05,Old\ndate,text\n2021-01-06,New\n")
    Path("wire.rss").write_text(rss("Capes firm"))
    api.collect(spec_with("wire.rss"))
    assert list(read_news(NewsSource(path=NEWS), Cutoff())[0]["text"]) == ["Old", "New", "Capes firm"]


def test_a_files_own_first_seen_keeps_its_format_beside_the_collected_ones():
    NEWS.write_text("date,first_seen,text\n01/02/2021,03/02/2021,Old\n")
    Path("wire.rss").write_text(rss("Capes firm"))
    news = {"path": str(NEWS), "date_format": "%d/%m/%Y"}
    api.collect(write_spec(data={"news": news | {"feeds": "wire.rss"}}))
    read = read_news(NewsSource(**news), Cutoff())[0]
    assert (list(read["text"]), f"{read['known_at'][0]:%F}") == (["Old", "Capes firm"], "2021-02-03")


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


@pytest.mark.parametrize("option", [["--news"], []])
def test_init_gives_a_feeds_own_keys_to_the_file_that_collects_it(freight, server, option):
    write_prices(walk(150))
    server.pages["/rss"] = rss("Capes firm", "Tankers slip")
    feed = f"{server.address}/rss"
    assert freight("init", "prices.csv", *option, feed, "--set", "news.include=capes").exit_code == 0
    news = read_spec(Path("spec.yaml")).raw["data"]["news"]
    assert news == {"path": "headlines.csv", "include": "capes", "feeds": [feed]}
    assert freight("collect", "spec.yaml").exit_code == 0
    read = pd.read_csv(io.StringIO(freight("text", "score", "spec.yaml").stdout))
    assert list(read["text"]) == ["Capes firm"]


def test_init_writes_no_spec_that_would_collect_a_feed_into_a_file_of_scores(freight, server):
    pd.DataFrame({"date": write_prices(walk(150)), "score": 0.5}).to_csv("scores.csv", index=False)
    server.pages["/rss"] = rss("Capes firm")
    refused = freight("init", "prices.csv", "scores.csv", f"{server.address}/rss")
    assert (refused.exit_code, "without scores made elsewhere" in refused.stderr) == (2, True)
    assert not Path("spec.yaml").exists()
