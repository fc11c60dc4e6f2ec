import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from markets import run_spec, walk, write_prices

from freight.core import InputError
from freight.core.reading import fetch


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if "slow" in self.path:
            time.sleep(1)
        content = Path("prices.csv").read_bytes()
        self.send_response(200 if self.path.endswith("key=secret") else 403)
        self.send_header("Content-Length", str(len(content) + ("broken" in self.path)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch):
    write_prices(walk())
    monkeypatch.setenv("KEY", "secret")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_url_reads_like_a_file_and_its_key_is_saved_nowhere(site):
    assert list(run_spec(data={"target": site + "/bdi?key=${KEY}"}).series["target"]) == list(walk())
    assert not any(b"secret" in path.read_bytes() for path in Path("out").rglob("*.*"))


@pytest.mark.parametrize(
    ("page", "limits", "message"),
    [
        ("bdi?key=secret2", {}, "Forbidden"),
        ("broken?key=secret", {}, "broke off"),
        ("slow?key=secret", {"TIMEOUT": 0.1}, "timed out"),
        ("bdi?key=secret", {"MAX_BYTES": 100}, "larger than the limit"),
    ],
)
def test_a_failed_download_is_named_without_its_key(site, monkeypatch, page, limits, message):
    for name, limit in limits.items():
        monkeypatch.setattr(fetch, name, limit)
    with pytest.raises(InputError, match=message) as error:
        run_spec(data={"target": f"{site}/{page}"})
    assert "secret" not in str(error.value)
