import gc
import os
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

from freight.cli.app import app
from freight.core import Entry, hookimpl
from freight.core.contract.events import EventLog, listening
from freight.core.report import charts

gc.set_threshold(100_000)  # By default, Python keeps searching the objects of torch and its like for garbage.


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    places = Counter()
    for item in items:
        if marker := item.get_closest_marker("sampled"):
            if places[item.function] % marker.kwargs["every"]:
                item.add_marker("slow")
            places[item.function] += 1


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def nothing_at_home(tmp_path_factory):
    """For the runs of fixtures that several tests share, which come before `scratch`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FREIGHT_STATE", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def scratch(tmp_path, tmp_path_factory, monkeypatch):
    """Every test works in a folder of its own, with an empty cache, and has agreed to nothing."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FREIGHT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("FREIGHT_STATE", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(autouse=True)
def blank_charts(request, monkeypatch):
    """Drawing takes most of a small run's time, so only the tests marked `charts` draw.

    Those marked `charts("svg")` draw the charts of their pages, and leave the PDFs blank, which take twice as long.
    """
    marker, drawn = request.node.get_closest_marker("charts"), charts._drawn
    kinds = (marker.args or ("svg", "pdf")) if marker else ()

    def draw(chart, width, kind, metadata):
        return drawn(chart, width, kind, metadata) if kind in kinds else b"<svg></svg>"

    monkeypatch.setattr(charts, "_drawn", draw)


@pytest.fixture
def real_data():
    if not os.environ.get("FREIGHT_DATA"):
        pytest.skip("FREIGHT_DATA does not name a folder of real data")
    return Path(os.environ["FREIGHT_DATA"])


@pytest.fixture
def notices():
    with listening(log := EventLog()):
        yield log.notices


@pytest.fixture
def freight():
    """Calls the command line."""
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def offer():
    """Registers plugin classes by name, through the hook that any package may implement."""
    offered = []

    class Provider:
        @hookimpl
        def freight_plugins(self):
            return [Entry(cls.kind, name, f"{cls.__module__}:{cls.__name__}", "", "tests") for name, cls in offered]

    with listening(Provider()):
        yield lambda name, cls: offered.append((name, cls))
