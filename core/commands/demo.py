"""`freight demo`: writes the simulated market and a spec for it."""

from pathlib import Path

from freight.core.contract.errors import InputError
from freight.core.sources.simulated import simulate
from freight.core.store.csv_files import csv_text

SPEC = """\
# A simulated market. Its headlines lead its price by design, so its results say nothing about a real one.
name: demo
data:
  target: prices.csv
  news: headlines.csv
model:
  scorer: lexicon
  aggregators: [{use: csi, window: 3, decay: 0.3}]
  decomposer: {use: vmd, modes: 6, window: 128}
  regrouper: {use: fcm, clusters: 4}
  splitter: sample-entropy
  fusion: gate
  forecaster:                  # smaller than the paper's, to be done within a minute
    use: dual-gated
    relative: true
    units: 24
    decoder_units: 32
    epochs: 15
    batch_size: 64
    learning_rate: 0.01
backtest:
  horizon: 14
  test: 0.4
seed: 0
ablation:                      # for `freight ablate`
  seeds: [0, 1, 2]
  placebo: true
  variants:
    no-news: {model.scorer: null, model.aggregators: [], model.fusion: null}
"""


def write_demo(folder: Path) -> Path:
    """Write the market and its spec, and return the spec's path."""
    prices, news = simulate()
    files = {"prices.csv": csv_text(prices), "headlines.csv": csv_text(news), "spec.yaml": SPEC}
    try:
        for name, text in files.items():
            if (folder / name).exists() and (folder / name).read_bytes() != text.encode():
                raise InputError(f"{folder / name} is not the demo's own file. Name another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_bytes(text.encode())
    except OSError as error:
        raise InputError(f"Could not write the demo in {folder}: {error.strerror}.") from error
    return folder / "spec.yaml"
