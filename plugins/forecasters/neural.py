"""The path that every neural forecaster takes: scale, train with Lightning, restore, forecast."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

from freight.core import Examples, Floats, Forecaster, State, Window
from freight.plugins.training import Training, restore, train


@dataclass(frozen=True)
class Shape:
    """What a network is given, and what it must return.

    It is called with channels (batch, lookback, sum(groups)) and signals (batch, lookback, signals), both
    scaled, and returns each step's scaled difference from the step before (batch, horizon).
    """

    lookback: int
    groups: Sequence[int]  # channels in each group, low before high; one may be 0
    signals: int
    horizon: int


class NeuralForecaster(Forecaster, Training):
    """A subclass supplies only its network."""

    lookback: PositiveInt = Field(14, description="Periods that the network reads.")
    loss_decay: NonNegativeFloat = Field(0.1, description="Step h weighs exp(−loss_decay × h) in the loss.")
    validation: float = Field(0.15, gt=0, le=0.5, description="The newest share of examples, for early stopping.")
    relative: bool = Field(False, description="Read channels as distances from their last values.")
    threads: PositiveInt = Field(1, description="Fixed, so that results do not depend on the number of cores.")

    @abstractmethod
    def network(self, shape: Shape) -> nn.Module:
        """With random weights."""

    @property
    def history(self) -> int:
        return self.lookback

    def fewest_examples(self, horizon: int) -> int:
        return 2 * (horizon + 10)

    def fit(self, examples: Examples) -> State:
        first, horizon = examples.windows[0], examples.horizon
        shape = Shape(self.lookback, [group.shape[1] for group in first.groups.values()], len(first.signals), horizon)
        channels, signals = map(np.array, zip(*map(self._inputs, examples.windows), strict=True))
        differences = np.diff(np.hstack([examples.latest, examples.targets]))
        held = max(1, round(self.validation * len(differences)))
        # A gap of one horizon keeps the validation targets out of the training examples.
        training, validation = slice(-held - horizon), slice(-held, None)
        scales: State = {
            "channels": _moments(channels[training]),
            "signals": _moments(signals[training]),
            "differences": float(np.sqrt(np.mean(differences[training] ** 2))),
        }
        wanted = torch.tensor(differences / (scales["differences"] or 1), dtype=torch.float32)
        tensors = (*_scaled(scales, channels, signals), wanted)
        weights = torch.softmax(-self.loss_decay * torch.arange(horizon, dtype=torch.float32), dim=0)

        def loss(output: Tensor, wanted: Tensor) -> Tensor:
            return ((output - wanted) ** 2 @ weights.to(output.device)).mean()

        with _on_threads(self.threads):
            trained = train(
                partial(self.network, shape),
                loss,
                DataLoader(TensorDataset(*(part[training] for part in tensors)), self.batch_size, shuffle=True),
                DataLoader(TensorDataset(*(part[validation] for part in tensors)), 512),
                self,
                examples.seed,
                f"Training {self.use}",
            )
        return {"shape": vars(shape), "scales": scales, **trained}

    def bind(self, state: State) -> Callable[[Window], Floats]:
        network, scales = restore(partial(self.network, Shape(**state["shape"])), state), state["scales"]

        def predict(window: Window) -> Floats:
            with _on_threads(self.threads), torch.inference_mode():
                output = network(*(part[None] for part in _scaled(scales, *self._inputs(window))))[0]
            forecast: Floats = window.target[-1] + scales["differences"] * output.double().numpy().cumsum()
            return forecast

        return predict

    def predict(self, state: State, window: Window) -> Floats:
        return self.bind(state)(window)

    def _inputs(self, window: Window) -> tuple[Floats, Floats]:
        channels = window.channels
        signals = np.array(list(window.signals.values())).reshape(-1, len(channels)).T
        return channels - channels[-1] if self.relative else channels, signals


def _moments(values: Floats) -> State:
    mean, deviation = values.mean(axis=(0, 1)), values.std(axis=(0, 1))
    return {"mean": mean, "deviation": np.where(deviation > 1e-9 * np.abs(mean), deviation, 1)}


def _scaled(scales: State, channels: Floats, signals: Floats) -> list[Tensor]:
    return [
        torch.tensor((values - scales[name]["mean"]) / scales[name]["deviation"], dtype=torch.float32)
        for name, values in (("channels", channels), ("signals", signals))
    ]


@contextmanager
def _on_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
