import os
from pathlib import Path

import numpy as np
from markets import forecasts_of, run_spec, walk, write_news, write_prices
from strangers import Counting

from freight.core.store import cache
from freight.plugins.forecasters.ar import Autoregression
from freight.plugins.forecasters.dual_gated import DualGated

MODEL = {"scorer": "lexicon", "aggregators": "csi", "decomposer": {"use": "vmd", "window": 32}, "forecaster": "ar"}


def test_past_its_limit_the_cache_drops_what_was_used_longest_ago(monkeypatch):
    monkeypatch.setenv("FREIGHT_CACHE_GB", "0.00002")  # 20 kB: room for two of these
    paths = [cache.entry("modes", place) for place in range(3)]
    for place, path in enumerate(paths[:2]):
        cache.store(path, {"values": np.zeros(1000)})
        os.utime(path, (place, place))
    cache.load(paths[0])
    cache.store(paths[2], {"values": np.zeros(1000)})
    assert [path.exists() for path in paths] == [True, False, True]


def test_clearing_leaves_files_that_are_not_entries(freight):
    cache.store(path := cache.entry("modes", 1), {})
    path.with_name("mine.safetensors").touch()
    assert "holds 0 MB" in freight("cache", "--clear").stdout
    assert [entry.name for entry in path.parent.iterdir()] == ["mine.safetensors"]


def test_a_rerun_with_another_forecaster_repeats_no_scoring_and_no_decomposition(offer):
    offer("counting", Counting)
    write_news(write_prices(walk()))
    run_spec({**MODEL, "scorer": "counting"})
    Counting.seen.clear()
    run_spec({**MODEL, "scorer": "counting", "forecaster": "auto"})
    assert not Counting.seen
    assert '"windows": 0' in Path("out/run.json").read_text()


def test_a_damaged_cache_and_one_that_cannot_be_written_give_the_same_forecasts(monkeypatch, notices):
    write_news(write_prices(walk()))
    expected = forecasts_of(run_spec(MODEL))
    for path in Path("cache").rglob("*.safetensors"):
        path.write_bytes(path.read_bytes()[:-9] + bytes(range(9)))
    assert forecasts_of(run_spec(MODEL)).equals(expected)
    monkeypatch.setenv("FREIGHT_CACHE", "prices.csv/cache")
    assert forecasts_of(run_spec(MODEL)).equals(expected)
    assert any("cannot be written" in notice for notice in notices)


def test_one_new_price_decomposes_one_window():
    for periods, windows in ((200, 200 - 32 + 1), (201, 1)):
        write_prices(walk(201)[:periods])
        run_spec({"decomposer": MODEL["decomposer"], "forecaster": "ar"})
        assert f'"windows": {windows},' in Path("out/run.json").read_text()


def test_a_network_has_other_results_on_a_gpu_and_a_plain_model_the_same(monkeypatch):
    """The GPU is only pretended."""
    plugins = DualGated(), Autoregression()
    on_the_cpu = [cache.fingerprint(plugin) for plugin in plugins]
    monkeypatch.setattr("freight.core.store.cache.gpu_name", lambda: "Pretended")
    assert [cache.fingerprint(plugin) == key for plugin, key in zip(plugins, on_the_cpu, strict=True)] == [False, True]
