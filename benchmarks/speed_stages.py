"""Single stages beside their peers."""

import os
import subprocess
import tempfile
from pathlib import Path
from time import process_time
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import EXAMPLES, ROOT, command, data, peer_python, prices, seconds, show
from engine import desk_of, pipeline_of

from freight.core import Decomposer
from freight.core.engine.modes import rolling_modes
from freight.core.history.series import Series
from freight.core.spec.file import read_spec

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ITERATIONS = 499  # vmdpy's most, which a tolerance of 0 makes it run
WINDOWS = 2000  # the newest of the BDI


def _rolling_seconds(decomposer: Decomposer, series: Series, threads: int) -> float:
    """For one window, with all of the engine's work. The cache starts empty, and writing to it is counted."""
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, FREIGHT_CACHE=cache):
        return seconds(lambda: rolling_modes(decomposer, series, len(series) - WINDOWS, threads)) / WINDOWS


def vmd() -> None:
    """On rolling windows of the BDI. The slow peers get an even sample of them.

    The peers are compared with the engine, which also writes the cache. The divisions are compared with the
    decomposer alone.
    """
    from numba import njit
    from vmdpy import VMD

    from freight.plugins.decomposers.vmd import Vmd

    @njit(fastmath=True, error_model="numpy")
    def divide(values: np.ndarray, divisors: np.ndarray, times: int) -> None:
        for _ in range(times):
            for i in range(len(values)):
                values[i] = divisors[i] / values[i]

    bdi, rows = prices("bdi"), []
    for length in (256, 512):
        windows = np.lib.stride_tricks.sliding_window_view(bdi.first_release, length)[-WINDOWS:]
        centred = (windows - windows.mean(axis=1, keepdims=True))[::100]
        ours = Vmd(window=length, tolerance=0, iterations=ITERATIONS)
        one, two = (min(_rolling_seconds(ours, bdi, threads) for _ in range(5)) for threads in (1, 2))
        alone = seconds(lambda: list(map(ours.decompose, windows)), 5) / WINDOWS  # noqa: B023
        reference = seconds(lambda: [VMD(values, 1000, 0, 6, False, 1, 0) for values in centred]) / len(centred)  # noqa: B023
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := Path(folder, "windows.npy"), centred)
            peer = float(subprocess.check_output([peer_python(), ROOT / "benchmarks/peer_fast_vmdpy.py", path]))
        # vmdpy returns its last iteration but one, and leaves the mean to us.
        modes, _, centres = VMD(centred[0], 1000, 0, 6, False, 1, 0)
        same = ours.model_copy(update={"iterations": ITERATIONS - 1}).decompose(centred[0])
        gap = np.abs(same - modes[centres[-1].argsort()]).max() / centred[0].std()
        bound = seconds(lambda: divide(np.ones(length), np.full(length, 2.0), 6 * ITERATIONS), 20)  # noqa: B023
        figures = (one * 1000, reference / one, peer / one, one / two, alone * 1000, alone / bound)
        rows.append([length, *(f"{figure:.2f}" for figure in figures), f"{gap:.0e}"])
    header = ["window", "ms with cache writing", "× vmdpy", "× fast-vmdpy", "two cores"]
    header += ["ms of the decomposer alone", "that over the divisions alone", "largest gap in sd"]
    show(f"Rolling VMD, 6 modes, {ITERATIONS} iterations", header, rows)


def transformer() -> None:
    """Processor time on one thread, with the models loaded. A label is the sign of a score."""
    import torch
    from transformers import pipeline

    from freight.plugins.scorers.transformer import Transformer

    torch.set_num_threads(1)
    texts = list(pd.read_csv(data("news/shipping.csv"))["text"].sample(1024, random_state=0))
    classify = pipeline("text-classification", CLASSIFIER, top_k=None, device="cpu")

    def by_pipeline(texts: list[str]) -> np.ndarray:
        found = ({item["label"]: item["score"] for item in labels} for labels in classify(texts, batch_size=32))
        return np.array([labels["POSITIVE"] - labels["NEGATIVE"] for labels in found])

    scorers = {name: Transformer(model=CLASSIFIER, precision=name).bind({}) for name in ("float32", "bf16")}
    times, scores = {}, {}
    for name, score in 2 * [("pipeline", by_pipeline), *scorers.items()]:
        start = process_time()
        scores[name] = score(texts)
        times[name] = min(process_time() - start, times.get(name, np.inf))
    rows = []
    for name in scorers:
        gaps = np.abs(scores[name] - scores["pipeline"])
        speeds = f"{len(texts) / times[name]:.0f}", f"{times['pipeline'] / times[name]:.2f}"
        rows.append([name, *speeds, f"{np.median(gaps):.0e}", f"{gaps.max():.0e}"])
    header = ["precision", "a second", "× the pipeline in batches of 32", "median gap", "largest gap"]
    show(f"transformer, on {len(texts):,} headlines", header, rows)

    labels = pd.read_csv(data("labelled/sentfin_en.csv")).query("label != 'neutral'").sample(2000, random_state=0)
    exact, coarse = (score(list(labels["text"])) > 0 for score in scorers.values())
    right = [f"{np.mean(said == (labels['label'] == 'positive')):.2%}" for said in (exact, coarse)]
    header = ["SEntFiN headlines", "labels that change", "right in float32", "right in bf16"]
    show("What bf16 changes", header, [[f"{len(labels):,}", np.sum(exact != coarse), *right]])


def scoring_memory() -> None:
    """`freight text score` on distinct headlines. The classifier keeps one of its layers, to be done in minutes."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    texts, rows = pd.read_csv(data("news/shipping.csv"))["text"], []
    with tempfile.TemporaryDirectory() as folder:
        AutoModelForSequenceClassification.from_pretrained(CLASSIFIER, n_layers=1).save_pretrained(f"{folder}/model")
        AutoTokenizer.from_pretrained(CLASSIFIER).save_pretrained(f"{folder}/model")
        spec = f"data: {{target: {data('prices/bdi.csv')}, news: news.csv}}\n"
        spec += "model: {scorer: {use: transformer, model: ./model}}"
        Path(folder, "spec.yaml").write_text(spec)
        for count in (5_000, 50_000):
            drawn = texts.sample(count, replace=True, random_state=count)
            news = pd.DataFrame({"date": "2010-01-04", "text": [f"{text} {place}" for place, text in enumerate(drawn)]})
            news.to_csv(f"{folder}/news.csv", index=False)
            rows.append([count, f"{command('text', 'score', f'{folder}/spec.yaml').megabytes:.0f}"])
    show("Peak memory while scoring", ["headlines", "MB"], rows)


def wmvfts() -> None:
    """Fit on the BDI example's training span with two signals, and forecast one step from each later origin."""

    def timed(forecaster: dict[str, str]) -> float:
        model = {"scorer": "lexicon", "aggregators": ["hfwa", "count"], "forecaster": forecaster}
        file = read_spec(EXAMPLES / "bdi-dual-gated.yaml").changed({"model": model, "backtest.horizon": 1}, "")
        pipeline = pipeline_of(desk_of(file))
        origin, plugin = pipeline.task.origins[0], pipeline.stages.forecaster
        fitted = pipeline.fit(origin)
        examples = pipeline.examples(origin, fitted)
        windows = [pipeline.window(row, fitted) for row in pipeline.task.origins]
        return seconds(lambda: found.append(list(map(plugin.bind(plugin.fit(examples)), windows))), 3, process_time)

    found: list[list[np.ndarray]] = []
    times = timed({"use": "wmvfts"}), timed({"use": "pyfts", "method": "wmvfts"})
    gap = np.abs(np.divide(found[0], found[-1]) - 1).max()
    show(
        "wmvfts",
        ["ms", "× the mended pyFTS", "largest relative gap"],
        [[f"{times[0] * 1000:.0f}", f"{times[1] / times[0]:.1f}", f"{gap:.0e}"]],
    )


def epoch() -> None:
    """The paper's network on 1,500 examples: the shared Lightning loop, and a bare loop with the same parts."""
    import torch
    from torch.utils.data import DataLoader, TensorDataset

    from freight.plugins.forecasters.dual_gated import DualGated
    from freight.plugins.forecasters.neural import Shape
    from freight.plugins.lightning_loop import train
    from freight.plugins.training import Lesson

    torch.set_num_threads(1)
    settings, loss = DualGated(epochs=4, patience=9), torch.nn.functional.mse_loss
    parts = [TensorDataset(torch.randn(n, 14, 4), torch.randn(n, 14, 1), torch.randn(n, 14)) for n in (1500, 250)]
    training, validation = DataLoader(parts[0], 16, shuffle=True), DataLoader(parts[1], 512)

    def build() -> torch.nn.Module:
        return settings.network(Shape(14, [2, 2], 1, 14))

    def bare() -> None:
        network = build()
        optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0, fused=True)
        for _ in range(settings.epochs):
            for channels, signals, wanted in training:
                optimizer.zero_grad()
                loss(network(channels, signals), wanted).backward()
                optimizer.step()
            with torch.no_grad():
                [loss(network(channels, signals), wanted) for channels, signals, wanted in validation]

    works = (lambda: train(Lesson(build, loss, settings, 0), training, validation), bare)
    ours, plain = np.min([[seconds(work, clock=process_time) for work in works] for _ in range(3)], axis=0)
    show(
        "A training epoch",
        ["seconds", "over a bare loop's"],
        [[f"{ours / settings.epochs:.2f}", f"{ours / plain:.3f}"]],
    )
