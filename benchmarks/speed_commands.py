"""Whole commands, each in a new process."""

import shutil
import sys
import tempfile
from os import environ
from pathlib import Path

from common import EXAMPLES, OUT, command, measured, show

from freight.core.sources.simulated import simulate

BDI = EXAMPLES / "bdi-dual-gated.yaml"
MORNINGS_LIBRARIES = (
    "pandas, numpy, typer, pydantic.main, rich.console, rich.table, ruamel.yaml, pluggy, filelock, xlsxwriter, "
    "holidays, safetensors.numpy"
)


def forget() -> None:
    shutil.rmtree(environ["FREIGHT_CACHE"], ignore_errors=True)
    Path(environ["FREIGHT_CACHE"]).mkdir()


def _importing(modules: str) -> float:
    return min(measured(sys.executable, "-c", f"import {modules}").seconds for _ in range(7))


def start_up() -> None:
    ours = min(command("--help").seconds for _ in range(7))
    show("freight --help", ["seconds", "over importing typer"], [[f"{ours:.2f}", f"{ours / _importing('typer'):.2f}"]])


def morning() -> None:
    """With auto and lexicon on the BDI and its headlines, a month after the fit."""
    model = "model={scorer: lexicon, aggregators: csi}"
    command("run", BDI, "--set", model, "--set", "data.target.end=2016-06-30", "--out", OUT / "morning")
    floor, rows = _importing("pandas, numpy"), []
    for option in ("--report", "--no-report"):
        ask = ["forecast", OUT / "morning", "--as-of", "2016-08-01", "--set", "data.target.end=null", option]
        ours = min(command(*ask).seconds for _ in range(3))
        rows.append([option, f"{ours:.2f}", f"{ours / floor:.2f}"])
    libraries = _importing(MORNINGS_LIBRARIES)
    rows.append(["importing its libraries alone", f"{libraries:.2f}", f"{libraries / floor:.2f}"])
    show("freight forecast", ["", "seconds", "over importing pandas and NumPy"], rows)


def scale() -> None:
    """Simulated markets of the BDI paper's size and of ten times that, with every headline distinct."""
    results = []
    for periods in (1_900, 19_000):
        with tempfile.TemporaryDirectory() as folder:
            prices, news = simulate(periods, 540_000 / 19_000)
            prices.to_csv(f"{folder}/prices.csv", index=False)
            news.assign(text=news["text"] + " " + news.index.astype(str)).to_csv(f"{folder}/news.csv", index=False)
            spec = "data: {target: prices.csv, news: news.csv}\n"
            spec += "model: {scorer: lexicon, aggregators: csi, decomposer: vmd}"
            Path(folder, "spec.yaml").write_text(spec)
            forget()
            results.append(
                (periods, len(news), command("run", f"{folder}/spec.yaml", "--out", OUT / f"scale {periods}"))
            )
    rows = [
        [periods, headlines, f"{run.seconds:.1f}", f"{run.seconds / results[0][2].seconds:.1f}", f"{run.megabytes:.0f}"]
        for periods, headlines, run in results
    ]
    show("lexicon, vmd and auto", ["periods", "headlines", "seconds", "ratio", "peak MB"], rows)
