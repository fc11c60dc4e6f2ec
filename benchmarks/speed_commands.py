"""Whole commands, each in a new process."""

import json
import shutil
import sys
import tempfile
from os import environ
from pathlib import Path

from common import EXAMPLES, OUT, ROOT, command, measured, show

from freight.core.api import write_demo
from freight.core.sources.simulated import simulate

BDI = EXAMPLES / "bdi-dual-gated.yaml"


def _forget() -> None:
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
    show("freight forecast", ["", "seconds", "over importing pandas and NumPy"], rows)


def jobs() -> None:
    """The demo's ablation: three variants of its network, here with four seeds."""
    with tempfile.TemporaryDirectory() as folder:
        spec, times, tables = write_demo(Path(folder)), [], set()
        for count in (1, 2):
            _forget()
            times.append(
                command(
                    "ablate", spec, "--set", "ablation.seeds=[0, 1, 2, 3]", "--jobs", count, "--out", OUT / "demo"
                ).seconds
            )
            tables.add((OUT / "demo/ablation.csv").read_text())
    row = [*(f"{time:.0f}" for time in times), f"{times[0] / times[1]:.2f}", len(tables) == 1]
    show("freight ablate", ["one job, seconds", "two jobs", "ratio", "the same table"], [row])


def whole_run() -> None:
    """The BDI example, cold, beside a plain script. Early stopping is off in both, so the epochs are the same."""
    epochs = 10
    settings = ["--set", f"model.forecaster.epochs={epochs}", "--set", f"model.forecaster.patience={epochs}"]
    with tempfile.TemporaryDirectory() as compiled:  # Cold for numba too.
        ours = command("run", BDI, *settings, "--out", OUT / "whole", NUMBA_CACHE_DIR=compiled).seconds
        plain = measured(
            sys.executable, ROOT / "benchmarks/plain_script.py", (OUT / "whole").resolve(), epochs, compiled
        ).seconds
    cold = json.loads((OUT / "whole/run.json").read_bytes())
    command("run", BDI, "--set", "model.forecaster=ar", "--set", "model.fusion=null", "--out", OUT / "whole")
    again = json.loads((OUT / "whole/run.json").read_bytes())
    scored = any(notice.startswith("Scored") for notice in again["notices"])
    row = [
        f"{ours:.0f}",
        f"{cold['timings']['fit']:.0f}",
        f"{plain:.0f}",
        f"{plain / ours:.2f}",
        again["windows"],
        scored,
    ]
    show(
        "The BDI example",
        ["seconds", "of them fitting", "plain script", "ratio", "windows in a rerun", "scores again"],
        [row],
    )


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
            _forget()
            results.append(
                (periods, len(news), command("run", f"{folder}/spec.yaml", "--out", OUT / f"scale {periods}"))
            )
    rows = [
        [periods, headlines, f"{run.seconds:.1f}", f"{run.seconds / results[0][2].seconds:.1f}", f"{run.megabytes:.0f}"]
        for periods, headlines, run in results
    ]
    show("lexicon, vmd and auto", ["periods", "headlines", "seconds", "ratio", "peak MB"], rows)
