import gzip
import logging
import os
import time
import traceback
from base64 import b64encode
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qs, unquote

import pytest
from markets import run_spec, walk, write_prices, write_spec

from freight.core import InputError
from freight.core.contract.addresses import redacted
from freight.core.sources import download, fetch
from freight.core.sources.news import news_table
from freight.core.spec.sources import NewsSource

SECRET = "hunter2"
AWKWARD = "a&b#c/d?e+f=g@h é"


class Handler(BaseHTTPRequestHandler):
    """Serves prices.csv to whoever has a key or a password. The path names what goes wrong."""

    def do_GET(self):
        self.server.asked.append(self.path)
        page, _, query = self.path.partition("?")
        logins = [f"Basic {b64encode(f'me:{word}'.encode()).decode()}" for word in (SECRET, AWKWARD)]
        known = parse_qs(query).get("key") in ([SECRET], [AWKWARD]) or self.headers["Authorization"] in logins
        content, status, headers = Path("prices.csv").read_bytes(), 200 if known or "open" in page else 403, {}
        if page == "/slow":
            time.sleep(0.2)
        elif page in ("/drips", "/heavy", "/loops"):
            self.without_end(page)
            return
        elif page == "/echo":
            content = f"date,text,value\n2024-01-02,Sent to {unquote(query)},123456\n".encode()
            content += b"Capesize,C5TC_180,Capesize 5TC\n"
        elif page == "/moved":
            status, headers = 302, {"Location": f"/bdi?{query}"}
        elif page in ("/packed", "/bomb"):
            content, headers = gzip.compress(content * (1 if page == "/packed" else 99)), {"Content-Encoding": "gzip"}
        elif page == "/down" or (page == "/busy" and len(self.server.asked) < 3):
            status = 503 if len(self.server.asked) > 1 else 429
        elif page == "/hangs-up" and len(self.server.asked) < 2:
            return
        self.send_response(status, f"about {self.path}")
        for name, value in {"Content-Length": len(content) + (page == "/broken"), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def without_end(self, page):
        """A header that drips, a redirect's body, or redirects that each take less than the limit on silence."""
        moved = b"HTTP/1.0 302 Found\r\nLocation: %b\r\n\r\n"
        start = {"/drips": b"HTTP/1.0 200 OK\r\nX: ", "/heavy": moved % b"/open", "/loops": moved % b"/loops"}[page]
        with suppress(OSError):
            time.sleep(0.05 * (page == "/loops"))
            self.wfile.write(start)
            for _ in range(300):
                self.wfile.write(b"x")
                time.sleep(0.01)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    write_prices(walk())
    monkeypatch.setattr(download, "FIRST_PAUSE", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.host = [], f"127.0.0.1:{server.server_port}"
        variables = {"KEY": AWKWARD, "SITE": f"http://{server.host}", "URL": f"http://{server.host}/bdi?key={SECRET}"}
        for name, value in {**variables, "no_proxy": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def fetched(server, address):
    return fetch.fetch(NewsSource(path=address.replace("HOST", server.host)).path)


def saved_secrets():
    files = (path for path in Path("out").rglob("*") if path.is_file())
    return [path for path in files if SECRET.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    "address",
    [
        *(f"http://HOST/{page}?key=${{KEY}}" for page in ("bdi", "moved", "packed", "busy", "hangs-up")),
        "http://me:${KEY}@HOST/moved",
        f"http://me:{AWKWARD.replace('@h ', '%40h ')}@HOST/bdi",
        "${URL}",
        "${SITE}/bdi?key=${KEY}",
    ],
)
def test_a_download_gives_the_files_bytes_and_logs_no_address(server, caplog, address):
    with caplog.at_level(logging.DEBUG):
        assert fetched(server, address) == Path("prices.csv").read_bytes()
    assert "key=" not in caplog.text


def test_spaces_and_chinese_reach_the_server_quoted(server):
    fetched(server, "http://HOST/open 运价.csv?name=干 散")
    assert unquote(server.asked[0]) == "/open 运价.csv?name=干 散"


@pytest.mark.parametrize(
    ("address", "message", "requests"),
    [
        ("http://HOST/bdi?key=hunter22", "403 Forbidden. Check the key", 1),
        ("http://me:hunter22@HOST/bdi", "403 Forbidden", 1),
        ("http://HOST/down?key=hunter2", "503 Service Unavailable", 4),
        ("http://HOST/broken?key=hunter2", "broke off", 4),
        ("http://HOST/bomb?key=hunter2", "larger than the limit", 1),
        ("http://me:hunter2@HOST:x/bdi", "not a valid address", 0),
    ],
)
def test_a_failed_download_is_explained_without_its_key(server, monkeypatch, address, message, requests):
    monkeypatch.setattr(fetch, "MAX_BYTES", 50_000)
    with pytest.raises(InputError, match=message) as error:
        fetched(server, address)
    assert SECRET not in "".join(traceback.format_exception(error.value))
    assert len(server.asked) == requests


@pytest.mark.parametrize(("page", "silence"), [("slow", 0.01), ("drips", 0.1), ("loops", 0.1)])
def test_a_server_that_is_silent_or_never_done_times_out(server, monkeypatch, page, silence):
    monkeypatch.setattr(download, "TIMEOUT", silence)
    with pytest.raises(InputError, match="timed out"):
        fetched(server, f"http://HOST/{page}")


def test_the_body_of_a_redirect_is_not_waited_for(server, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT", 0.5)
    assert fetched(server, "http://HOST/heavy") == Path("prices.csv").read_bytes()


@pytest.mark.parametrize("scheme", ["socks5", "socks4", "socks"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(server, monkeypatch, scheme):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:{SECRET}@{server.host}")  # It speaks HTTP, and no SOCKS.
    monkeypatch.setattr(Handler, "handle", lambda handler: handler.wfile.write(b"HTTP/1.0 400 No\r\n\r\n"))
    with pytest.raises(InputError, match=r"proxy|broke off") as error:
        fetched(server, "http://HOST/open")
    assert SECRET not in "".join(traceback.format_exception(error.value))


def test_a_table_loses_a_key_that_its_server_echoes_and_keeps_its_numbers_and_names(server, monkeypatch):
    monkeypatch.setenv("ROUTE", "C5TC_180")
    table = news_table(NewsSource(path=f"http://{server.host}/echo?key={SECRET}&pin=123456&code=capesize&r=${{ROUTE}}"))
    assert [cells for _, cells in table.rows] == [
        ["2024-01-02", "Sent to key=REDACTED&pin=REDACTED&code=capesize&r=C5TC_180", "123456"],
        ["Capesize", "C5TC_180", "Capesize 5TC"],
    ]


def test_another_scheme_is_refused_without_its_password():
    with pytest.raises(InputError, match="must begin with http") as error:
        run_spec(data={"target": "ftp://me:hunter2@127.0.0.1/bdi"})
    assert SECRET not in str(error.value)


def test_an_address_in_a_variable_is_saved_nowhere_and_is_read_again_each_morning(server, freight, monkeypatch):
    assert list(run_spec(data={"target": "${URL}"}).series["target"]) == list(walk())
    monkeypatch.setenv("URL", f"http://{server.host}/today?key={SECRET}")
    assert freight("forecast", "out", "--as-of", "2020-10-06").exit_code == 0
    assert server.asked[-1].startswith("/today")
    assert saved_secrets() == []


def test_init_writes_a_variable_in_place_of_an_address_with_a_key(server, freight, monkeypatch):
    address = f"http://{server.host}/bdi?key={SECRET}"
    output = freight("init", address).output
    assert "PRICES_URL" in output
    assert SECRET not in output + Path("spec.yaml").read_text()
    monkeypatch.setenv("PRICES_URL", address)
    assert freight("run", "spec.yaml", "--set", "model.forecaster=naive").exit_code == 0


@pytest.mark.parametrize("address", ["http://HOST/bdi?id=BDI&key=hunter2", "http://me:hunter2@HOST/bdi?id=BDI"])
def test_a_secret_that_is_written_out_is_saved_nowhere_and_comes_from_the_spec_each_morning(server, freight, address):
    write_spec({"forecaster": "naive"}, data={"target": address.replace("HOST", server.host)})
    morning = ("forecast", "out", "--as-of", "2020-10-06")
    assert [freight(*command).exit_code for command in (("run", "spec.yaml", "--out", "out"), morning)] == [0, 0]
    assert saved_secrets() == []
    Path("spec.yaml").write_text(Path("spec.yaml").read_text().replace("id=BDI", "id=BCI"))
    assert "`path` with --set" in freight(*morning).output


@pytest.mark.parametrize(("command", "key"), [("ablate", "ablation"), ("run", "tuning")])
def test_addresses_in_a_grid_are_each_read_and_are_saved_without_their_secrets(server, freight, command, key):
    addresses = [f"http://{server.host}/open?key={SECRET}{end}" for end in "ab"]
    data = {"target": "prices.csv", "covariates": {"other": "prices.csv"}}
    write_spec({"forecaster": "ar"}, data=data, **{key: {"grid": {"data.covariates.other.path": addresses}}})
    result = freight(command, "spec.yaml", "--out", "out")
    assert (result.exit_code, SECRET in result.output, saved_secrets()) == (0, False, [])
    assert {asked[-1] for asked in server.asked} == {"a", "b"}


@pytest.mark.parametrize(
    "data",
    [
        f"{{target: ['http://me:hunter2{'x' * 60}@127.0.0.1/a']}}",
        "{target: {path: 'http://127.0.0.1/a?key=hunter2', path: 'http://127.0.0.1/b?key=hunter2'}}",
        "{target: {'http://127.0.0.1/a?key=hunter2': 1}}",
    ],
)
def test_a_mistake_in_a_spec_does_not_quote_a_secret(freight, data):
    Path("spec.yaml").write_text(f"data: {data}")
    result = freight("run", "spec.yaml")
    assert (result.exit_code, SECRET in result.output) == (2, False)


@pytest.mark.parametrize(
    ("address", "key"),
    [
        ("${BASE}/v1/KEY/p.csv", "3f9a8b7c6d5e4f3a2b1c0d9e"),
        ("https://example.org/v1/KEY/", "aBcD-eFgH_iJkL-mNoP_qR7s"),
        ("https://example.org/v1/KEY/", "123456789012345678901234"),
        ("https://example.org/p.csv?id=KEY", "xKqTmZpLwRvNcYhB"),
        ("https://example.org/p.csv?code=KEY", "hunter"),
        ("https://example.org/p.csv#KEY", "hunter"),
    ],
)
def test_keys_of_other_shapes_and_places_are_not_kept(address, key):
    assert key not in redacted(address.replace("KEY", key))
