import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from markets import ROOT, forecasts_of

from freight import ablate, run
from freight.core.spec.combination import checked_spec
from freight.core.spec.file import read_spec

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_example_is_a_valid_spec(path, monkeypatch):
    monkeypatch.setenv("FREIGHT_DATA", "data")
    assert checked_spec(read_spec(path)).name == path.stem


@pytest.mark.parametrize("cleaning", [[], ["links", "numbers", "special", "stopwords"]])
def test_the_iron_ore_example_gives_the_published_index_and_forecasts(real_data, cleaning):
    result = run(EXAMPLES / "iron-ore-wmvfts.yaml", changes={"data.news.clean": cleaning})
    published = pd.read_csv(real_data / "iron-ore/published_index.csv")
    np.testing.assert_allclose(result.series[["hfwa", "count"]], published[["hfwa", "count"]], rtol=0, atol=1e-9)
    forecasts = forecasts_of(result, result.name)[1]
    np.testing.assert_allclose(forecasts, [214.55, 211.99, 160.03, 114.44, 121.30, 98.58, 116.43], atol=0.05)


def test_the_iron_ore_example_gives_table_6(real_data):
    result = ablate(EXAMPLES / "iron-ore-wmvfts.yaml")
    table = pd.concat([result.table, result.baselines]).set_index("variant").loc[["base", "P + S", "P + C", "naive"]]
    assert result.forecasts["origin"].nunique() == 7
    assert list(table["rmse"]) == pytest.approx([28.20, 28.62, 29.65, 28.54], abs=0.005)
    assert list(table["mape"]) == pytest.approx([17.86, 18.36, 19.98, 18.03], abs=0.005)
    assert table.loc["base", "mda"] == pytest.approx(2 / 7)


@pytest.mark.slow
def test_the_iron_ore_benchmark_gives_table_7_as_published(real_data):
    script = [sys.executable, "-c", "import iron_ore_paper; iron_ore_paper.tables()"]
    printed = subprocess.check_output(script, cwd=ROOT / "benchmarks", text=True)
    assert "| P + S | 3.98 / 2.96 / 0.80 | 3.98 / 2.96 /" in printed


def test_the_bdi_benchmark_has_its_known_origins_and_baselines(real_data):
    result = run(EXAMPLES / "bdi-benchmark.yaml")
    means = result.metrics.query("step == 'mean'").set_index("model")
    assert result.forecasts["origin"].nunique() == 1235
    assert means.loc["naive", "rmse"] == pytest.approx(311.6, abs=0.05)
    assert means.loc["ar", "u"] <= 0.97
    assert list(means.loc[result.name, ["coverage_80", "coverage_95"]]) == pytest.approx([0.8, 0.95], abs=0.03)
