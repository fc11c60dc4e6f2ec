import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from markets import call, walk, write_prices, write_spec
from matplotlib.figure import Figure

from freight import ablate
from freight.core.evaluation.ranks import Ranking
from freight.core.evaluation.standings import Standings
from freight.core.report.charts import pdf
from freight.core.report.comparison.figures import rank_figures
from freight.core.report.document import Chart

AWKWARD = r"[50% & _up_ $x$ ^~\input{x} #1 α<θ≥Ω→ϵΑς₁％"


def ablation(**variants):
    write_prices(walk(300))
    write_prices(walk(300, seed=1), "other.csv")
    data = {"target": None, "targets": {"one": "prices.csv", "t_w&o": "other.csv"}}
    model, backtest = {"decomposer": {"use": "vmd", "window": 32}, "forecaster": "ar"}, {"horizon": 2, "test": 0.5}
    return ablate(write_spec(model, data, backtest=backtest, ablation={"variants": variants}), "out")


def test_a_table_has_a_label_its_best_honest_value_in_bold_and_the_disclosures():
    result = ablation(leaky={"backtest.hindsight": ["decompose"]})
    errors, tests = (Path(f"out/tables/one-{kind}.tex").read_text() for kind in ("errors", "tests"))
    ratios = pd.concat([result.table, result.baselines]).query("series == 'one'").set_index("variant")["u"]
    assert ratios.idxmin() == "leaky"
    assert rf"\textbf{{{ratios.drop('leaky').min():.3f}}}" in errors
    assert "textbf" not in next(line for line in errors.splitlines() if "leaky" in line)
    assert r"\label{tab:one-errors}" in errors
    assert "RMSE is the mean over the steps" in errors
    described = "leaky has decomposer vmd: window 32; forecaster ar. It also sets backtest.hindsight="
    paper = Path("out/results.tex").read_text()
    assert described in paper
    assert r"The series t\_w\&o has 300 daily values, from 2020-01-01 to 2021-02-23, in other.csv." in paper
    freedoms = list(map(int, re.search(r"with (\d+)(?: to (\d+))? degrees of freedom", tests).groups(0)))
    assert freedoms[0] <= result.table["freedom"].iloc[1] <= max(freedoms) <= 0.4 * 150 ** (2 / 3)


@pytest.mark.charts
def test_the_results_compile_with_every_table_and_figure_inside_the_margins():
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    ablation(**{AWKWARD: {"model.forecaster.lags": 1}})
    log = call("sh", "-c", "cd out && pdflatex -interaction=nonstopmode -halt-on-error -no-shell-escape results.tex")
    for path in (*Path("out/tables").iterdir(), *Path("out/figures").iterdir()):
        assert path.name in log.replace("\n", "")
    assert "Overfull" not in log
    assert {"critical-difference-over-time.pdf", "one-forecasts-against-outcomes.pdf"} <= {
        path.name for path in Path("out/figures").iterdir()
    }


@pytest.mark.charts
@pytest.mark.parametrize("names", [1, 12])
def test_a_charts_warning_lies_inside_the_figure_and_under_its_axes_and_their_labels(names):
    drawn = []

    def draw(axes):
        drawn.append(axes)
        axes.set_xlabel("step", labelpad=1)

    pdf(Chart(draw), "A VARIANT WITH HINDSIGHT used the future (interpolate, decompose). " * names)
    figure = drawn[0].figure
    warning = figure.texts[0].get_window_extent()
    assert 0 <= warning.y0 < warning.y1 < drawn[0].get_tightbbox().y0
    assert warning.x1 < figure.bbox.x1


def test_a_bar_joins_each_largest_group_within_the_critical_difference():
    ranking = Ranking(pd.Series([1.0, 1.8, 2.5, 2.6, 5.0], list("abcde")), blocks=37, p_value=0.01)
    assert ranking.critical_difference == pytest.approx(2.728 * (5 * 6 / (6 * 37)) ** 0.5, abs=1e-3)  # Demšar: 1.003
    (chart,) = rank_figures(Standings([], {"time": ranking}, {}))
    chart.draw(axes := Figure().subplots())
    assert [tuple(line.get_xdata()) for line in axes.lines if line.get_linewidth() > 2] == [(1.0, 1.8), (1.8, 2.6)]
