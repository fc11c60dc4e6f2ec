"""Single stages beside their peers."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from common import EXAMPLES, ROOT, command, data, peer_python, prices, seconds, show
from engine import desk_of, pipeline_of

from freight.core.spec.file import read_spec

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ITERATIONS = 499  # vmdpy's most, which a tolerance of 0 makes it run


@contextmanager
def _on_cores(count: int) -> Iterator[None]:
    """For this process and those that it starts."""
    usable = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(usable)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, usable)


def _seconds_in_a_run(decomposer: dict[str, object]) -> float:
    """For one window of the whole BDI, as run.json gives it. The cache starts empty, but for numba's."""
    with tempfile.TemporaryDirectory() as folder:
        spec = {"data": {"target": str(data("prices/bdi.csv"))}, "backtest": {"horizon": 1, "test": 0.02}}
        spec["model"] = {"decomposer": decomposer, "forecaster": "sklearn"}
        Path(folder, "spec.yaml").write_text(json.dumps(spec))
        command("run", f"{folder}/spec.yaml", "--out", f"{folder}/run", FREIGHT_CACHE=f"{folder}/cache")
        record = json.loads(Path(folder, "run/run.json").read_bytes())
    return record["timings"]["decompose"] / record["windows"]


def vmd() -> None:
    """Inside `freight run`, with numba's start and the cache's writing. Both sides have one core, and the same work.

    The slow peers are called plainly, on an even sample of the windows. Each side's best of three turns counts.
    """
    from vmdpy import VMD

    from freight.plugins.decomposers.vmd import Vmd

    windows = np.lib.stride_tricks.sliding_window_view(prices("bdi").first_release, 256)
    sample = (windows - windows.mean(axis=1, keepdims=True))[::200]
    settings = {"window": 256, "modes": 6, "tolerance": 0, "iterations": ITERATIONS}
    # vmdpy returns its last iteration but one, and leaves the mean to us. This also compiles the kernel.
    same, gaps = Vmd(**settings | {"iterations": ITERATIONS - 1}), []
    for values in sample:
        modes, _, centres = VMD(values, 1000, 0, 6, False, 1, 0)
        gaps.append(np.abs(same.decompose(values) - modes[centres[-1].argsort()]).max() / values.std())
    works = (
        lambda: _seconds_in_a_run({"use": "vmd", **settings}),
        lambda: seconds(lambda: [VMD(values, 1000, 0, 6, False, 1, 0) for values in sample]) / len(sample),
        lambda: seconds(lambda: list(map(Vmd(**settings).decompose, sample)), 10) / len(sample),
    )
    with _on_cores(1), tempfile.TemporaryDirectory() as folder:
        ours, reference, alone = np.min([[work() for work in works] for _ in range(3)], axis=0)
        np.save(path := Path(folder, "windows.npy"), sample)
        peer = float(subprocess.check_output([peer_python(), ROOT / "benchmarks/peer_fast_vmdpy.py", path]))
    with _on_cores(2):
        on_two = min(works[0]() for _ in range(3))
    rows = [
        [name, f"{time * 1000:.3f}", f"{reference / time:.0f}", f"{peer / time:.0f}"]
        for name, time in (("in a run", ours), ("the decomposer alone", alone), ("in a run, on two cores", on_two))
    ]
    title = f"Rolling VMD: {len(windows):,} windows of 256, 6 modes, {ITERATIONS} iterations"
    show(title, ["", "ms a window", "× vmdpy on one core", "× fast-vmdpy on one core"], rows)
    row = [len(sample), f"{reference * 1000:.1f}", f"{max(gaps):.0e}"]
    show("vmdpy", ["windows", "ms a window", "largest gap in sd"], [row])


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
