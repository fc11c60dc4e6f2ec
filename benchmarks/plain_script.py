"""The BDI example as one would write it without freight: RUN_DIR EPOCHS SCRATCH.

vmdpy runs at every origin, and Lightning has its defaults. It takes the target and the index from a run's
series.csv, so it reads and scores nothing, and it makes no intervals, baselines or report. It shares the network's
class with freight. That has no dropout, and in eval mode runs on torch's own layers alone, so it trains in that mode.
"""

import sys

import numpy as np
import pandas as pd
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader, TensorDataset
from vmdpy import VMD

from freight.plugins.forecasters.dual_gated import DualGated
from freight.plugins.forecasters.neural import Shape
from freight.plugins.regroupers.fcm import FuzzyCMeans
from freight.plugins.splitters.sample_entropy import SampleEntropy

WINDOW, LOOKBACK, HORIZON = 256, 14, 14


class Model(pl.LightningModule):
    def __init__(self, groups: list[int]) -> None:
        super().__init__()
        self.network = DualGated().network(Shape(LOOKBACK, groups, 1, HORIZON)).eval()

    def training_step(self, batch: list[torch.Tensor]) -> torch.Tensor:
        return ((self.network(*batch[:2]) - batch[2]) ** 2 * torch.exp(-0.1 * torch.arange(HORIZON))).mean()

    def validation_step(self, batch: list[torch.Tensor]) -> None:
        self.log("validation", self.training_step(batch))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters())


def decompose(values: np.ndarray) -> np.ndarray:
    modes, _, centres = VMD(values - values.mean(), 1000, 0, 6, False, 1, 1e-7)
    modes = modes[centres[-1].argsort()]
    modes[0] += values.mean()
    return modes


def fit_and_forecast(modes: np.ndarray, known: int, asked: range) -> list[torch.Tensor]:
    """Rows count origins from the first whole window."""
    count = known - HORIZON + 1
    members = FuzzyCMeans().regroup(modes[: count : count // 128])
    parts = np.stack([modes[:, component].sum(axis=1) for component in members], axis=1)
    groups = SampleEntropy().split(parts[: count : count // 128])
    arrays = parts[:, np.argsort(groups)[::-1], -LOOKBACK:].transpose(0, 2, 1), signals, changes
    tensors = [
        torch.tensor((array - array[:count].mean(axis=(0, 1))) / array[:count].std(axis=(0, 1))).float()
        for array in arrays
    ]
    split = round(0.85 * count)
    sets = (
        TensorDataset(*(tensor[rows] for tensor in tensors)) for rows in (slice(split - HORIZON), slice(split, count))
    )
    model = Model([groups.count("low"), groups.count("high")])
    trainer = pl.Trainer(max_epochs=int(sys.argv[2]), default_root_dir=sys.argv[3])
    trainer.fit(model, DataLoader(next(sets), 16, shuffle=True), DataLoader(next(sets), 16))
    with torch.no_grad():
        return [model.network(tensors[0][[row]], tensors[1][[row]]) for row in asked]


if __name__ == "__main__":
    table, slide = pd.read_csv(f"{sys.argv[1]}/series.csv"), np.lib.stride_tricks.sliding_window_view
    target = table["target"].to_numpy()
    signals = slide(table["csi"].to_numpy(), LOOKBACK)[WINDOW - LOOKBACK :, :, np.newaxis]
    changes = slide(np.diff(target), HORIZON)[WINDOW - 1 :]
    every = np.array([decompose(values) for values in slide(target, WINDOW)])
    first, last = int(0.8 * len(target)) - WINDOW, len(every) - 1
    fit_and_forecast(every, first, range(first, last - HORIZON + 1))
    fit_and_forecast(every, last, range(last, last + 1))
