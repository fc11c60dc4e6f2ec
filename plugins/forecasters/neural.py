"""The path that every neural forecaster takes: scale, train with Lightning, restore, forecast."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from threadpoolctl import threadpool_limits
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

from freight.core import Examples, Floats, Forecaster, Prediction, State, Window
from freight.plugins.devices import device
from freight.plugins.forecasters.ahead import AheadTerms, effects_of
from freight.plugins.forecasters.quantiles import PROBABILITIES, WithQuantiles, pinball
from freight.plugins.training import Lesson, Loss, Training, restore

WORTH_A_PROCESS = 8000  # passes of an example through a network, which take about twice as long as importing torch

# Each gives (batch, horizon). Differences are scaled to a root mean square of 1, which is where Huber's loss bends.
LOSSES: dict[str, Loss] = {
    "squared": lambda output, wanted: (output - wanted) ** 2,
    "absolute": lambda output, wanted: (output - wanted).abs(),
    "huber": partial(nn.functional.huber_loss, reduction="none"),
    "quantile": pinball,
}


@dataclass(frozen=True)
class Shape:
    """What a network is given, and what it must return.

    It is called with channels (batch, lookback, sum(groups)) and signals (batch, lookback, signals), both
    scaled, and returns each step's scaled difference from the step before (batch, horizon).
    """

    lookback: int
    groups: Sequence[int]  # channels in each group, from low to high; some may be 0
    signals: int
    horizon: int


class NeuralForecaster(Forecaster, Training):
    """A subclass supplies only its network."""

    imports_to_fit = ("freight.plugins.lightning_loop",)

    lookback: PositiveInt = Field(14, description="Periods that the network reads.")
    loss: Literal["squared", "absolute", "huber", "quantile"] = Field(
        "squared",
        description="Huber's is squared up to a typical change, and absolute beyond. "
        "With quantile it forecasts the median and its own 80% interval, at three times the work.",
    )
    loss_decay: NonNegativeFloat = Field(0.1, description="Step h weighs exp(−loss_decay × h) in the loss.")
    validation: float = Field(0.15, gt=0, le=0.5, description="The newest share of examples, for early stopping.")
    retrain: bool = Field(False, description="Then train anew on all examples, for the epochs that validated best.")
    relative: bool = Field(False, description="Read and forecast changes, as shares of the window's level.")
    season: int = Field(0, ge=0, le=26, description="Yearly harmonics that join each group as channels.")
    seeds: int = Field(1, ge=1, le=100, description="Networks trained from different seeds, and averaged.")
    learn_across: bool = Field(False, description="Train on the examples of the spec's other targets too.")
    threads: PositiveInt = Field(1, description="Fixed, so that results do not depend on the number of cores.")

    @abstractmethod
    def network(self, shape: Shape) -> nn.Module:
        """With random weights."""

    @property
    def history(self) -> int:
        return self.lookback

    def fewest_examples(self, horizon: int) -> int:
        return 2 * (horizon + 10)

    def fits_slowly(self, examples: int) -> bool:
        fewest_epochs = min(self.epochs, self.patience + 1)
        is_long = examples * fewest_epochs * self.seeds >= WORTH_A_PROCESS
        return is_long and self.threads == 1 and device().type == "cpu"

    def borrows(self, examples: Examples) -> bool:
        return self.learn_across

    def fit(self, examples: Examples) -> State:
        from freight.plugins.lightning_loop import retrain, train

        first, horizon, count = examples.windows[0], examples.horizon, len(examples.windows)
        widths = [group.shape[1] + 2 * self.season if group.size else 0 for group in first.groups.values()]
        shape = Shape(self.lookback, widths, len(first.signals), horizon)
        (fold,) = examples.walk_forward(count - max(1, round(self.validation * count)), folds=1)
        # One example fewer keeps even the value at the first validation origin out of the training targets.
        training, validation = slice(fold.training.stop - 1), fold.tested
        tensors, learned = self._prepared(examples, training)
        weights = torch.softmax(-self.loss_decay * torch.arange(horizon, dtype=torch.float32), dim=0)

        def loss(output: Tensor, wanted: Tensor) -> Tensor:
            return (LOSSES[self.loss](output, wanted) @ weights.to(output.device)).mean()

        place = (first.series, f"{examples.span.dates[-1]}_horizon_{horizon}")
        seeds = range(examples.seed * self.seeds, (examples.seed + 1) * self.seeds)
        lessons = [Lesson(partial(self._built, shape), loss, self, seed, place) for seed in seeds]
        # Other series move with this one, so their examples too must end before the validation begins.
        batches = self._batches([part[training] for part in tensors], examples.known_at(fold).others)
        held_out = DataLoader(TensorDataset(*(part[validation] for part in tensors)), 512)
        with _on_threads(self.threads), threadpool_limits(self.threads, "blas"):  # NumPy has a part in training.
            networks = [train(lesson, batches, held_out) for lesson in lessons]
            if self.retrain:
                tensors, learned = self._prepared(examples, slice(None))
                batches = self._batches(tensors, examples.others)
                networks = [
                    retrain(lesson, batches, trained) for lesson, trained in zip(lessons, networks, strict=True)
                ]
        return {"shape": vars(shape), "networks": networks, "curves": networks[0]["curves"], **learned}

    def _batches(self, tensors: list[Tensor], others: Sequence[Examples]) -> DataLoader[tuple[Tensor, ...]]:
        """Of this series' prepared examples, and those that the others lend."""
        lent = (other for other in others if len(other.windows) >= self.fewest_examples(other.horizon))
        every = [tensors, *([part[:-1] for part in self._prepared(lender, slice(-1))[0]] for lender in lent)]
        return DataLoader(TensorDataset(*map(torch.cat, zip(*every, strict=True))), self.batch_size, shuffle=True)

    def _prepared(self, examples: Examples, training: slice) -> tuple[list[Tensor], State]:
        """One series' channels, signals and differences, scaled by its own training examples; and how they were."""
        channels, signals = map(np.array, zip(*map(self._inputs, examples.windows), strict=True))
        units = np.array([[self._unit(window)] for window in examples.windows])
        differences = np.diff(np.hstack([examples.latest, examples.targets])) / units
        # The network learns what the curve and the values known ahead leave over.
        expected = np.array([_curve_changes(window) for window in examples.windows]) / units
        follows = _share_followed(expected[training], differences[training].cumsum(axis=1))
        differences = differences - np.diff(follows * expected, prepend=0)
        ahead = AheadTerms.of(examples.stack[training])
        terms = ahead.by_window(examples.stack)
        effects = effects_of(terms[training], differences[training])
        differences = differences - terms @ effects
        scales: State = {
            "channels": _moments(channels[training]),
            "signals": _moments(signals[training]),
            "differences": float(np.sqrt(np.mean(differences[training] ** 2))),
        }
        wanted = torch.tensor(differences / (scales["differences"] or 1), dtype=torch.float32)
        learned = {"scales": scales, "ahead": ahead.centres, "effects": effects, "follows": follows}
        return [*_scaled(scales, channels, signals), wanted], learned

    def bind(self, state: State) -> Callable[[Window], Floats]:
        build, scales = partial(self._built, Shape(**state["shape"])), state["scales"]
        networks = [restore(build, trained) for trained in state["networks"]]

        def predict(window: Window) -> Floats:
            inputs = [part[None] for part in _scaled(scales, *self._inputs(window))]
            with _on_threads(self.threads), torch.inference_mode():
                output = torch.cat([network(*inputs) for network in networks]).double().mean(dim=0).numpy()
            changes = output if self.loss == "quantile" else output.cumsum()
            forecast: Floats = window.target[-1] + self._unit(window) * scales["differences"] * changes
            if window.ahead:
                forecast += (
                    self._unit(window) * (AheadTerms(state["ahead"]).by_step(window) @ state["effects"]).cumsum()
                )
            if window.curve is not None:
                forecast += state["follows"] * _curve_changes(window)
            if self.loss == "quantile":
                return Prediction(forecast[1], dict(zip(PROBABILITIES, forecast, strict=True)))
            return forecast

        return predict

    def predict(self, state: State, window: Window) -> Floats:
        return self.bind(state)(window)

    def loss_curves(self, state: State) -> Mapping[str, Sequence[float]]:
        return dict(state["curves"])

    def _built(self, shape: Shape) -> nn.Module:
        return WithQuantiles(partial(self.network, shape)) if self.loss == "quantile" else self.network(shape)

    def _inputs(self, window: Window) -> tuple[Floats, Floats]:
        angles = np.outer(window.dates.astype(np.int64), np.arange(1, self.season + 1)) * 2 * np.pi / 365.2425
        channels = [
            block
            for group in window.groups.values()
            if group.size
            for block in (
                np.diff(group, axis=0, prepend=group[:1]) / self._unit(window) if self.relative else group,
                np.sin(angles),
                np.cos(angles),
            )
        ]
        return np.hstack(channels), np.array(list(window.signals.values())).reshape(-1, len(window.dates)).T

    def _unit(self, window: Window) -> float:
        return (self.relative and float(np.abs(window.target).mean())) or 1.0


def _curve_changes(window: Window) -> Floats:
    """From the last value to each step of the forward curve, or 0 where there is none."""
    return np.zeros(len(window.future)) if window.curve is None else window.curve - float(window.target[-1])


def _share_followed(expected: Floats, changes: Floats) -> Floats:
    """(horizon,): the share of the curve's expected change that has come about, from 0 to 1."""
    sizes = (expected**2).sum(axis=0)
    return np.asarray((expected * changes).sum(axis=0) / np.where(sizes > 0, sizes, np.inf)).clip(0, 1)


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
