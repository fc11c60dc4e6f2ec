"""What every trained network has: its settings, and its weights as a state.

Lightning takes three times as long to import as torch, and only a training needs it. So the loop has a file of its own,
`lightning_loop.py`, which each `fit` imports.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from freight.core import LOGS, Layout, Plugin, State, notice

Batch = Sequence[Tensor]  # the network's inputs, and last what it should put out
Loss = Callable[[Tensor, Tensor], Tensor]
LoggerName = Literal["csv", "tensorboard", "mlflow", "wandb"]

ONE_AT_A_TIME = threading.RLock()  # torch has one generator for all threads.


class Training(Plugin):
    """The settings that every trained network has."""

    takes_gpu = True

    epochs: PositiveInt = Field(50, description="The largest number of passes over the training examples.")
    batch_size: PositiveInt = Field(16, description="Examples in one step.")
    learning_rate: PositiveFloat = Field(1e-3, description="Adam's learning rate, at its highest.")
    weight_decay: NonNegativeFloat = Field(0, description="Above 0, Adam becomes AdamW.")
    patience: PositiveInt = Field(8, description="Epochs without a better validation loss before it stops.")
    schedule: Literal["plateau", "linear"] = Field(
        "plateau", description="Halve the rate when validation stalls, or warm up and fall to zero."
    )
    logger: LoggerName | None = Field(None, description=f"Lightning's logger that watches each training, in {LOGS}/.")

    def check(self, layout: Layout) -> None:
        if self.logger:
            check_installed(self.logger)
            notice(
                f'Each training of "{self.use}" is logged with {self.logger}, in {LOGS}/. A scorer or an ablation\'s '
                "backtest that comes from the cache is not trained again, and adds no log. "
                "To repeat it, run `freight cache --clear`."
            )


@dataclass(frozen=True)
class Lesson:
    """One network to be trained."""

    build: Callable[[], nn.Module]
    loss: Loss
    settings: Training
    seed: int
    place: tuple[str, ...] = ()  # names its log among the plugin's others, such as by the series and the origin

    @property
    def task(self) -> str:
        return f"Training {self.settings.use}"


def check_installed(name: LoggerName) -> None:
    """Raises ValueError. Each logger but csv needs the package of its own name."""
    if name != "csv" and not find_spec(name):
        raise ValueError(
            f"the logger {name} needs the package {name}. Install it with `pip install {name}`, or set logger: csv."
        )


def weights_of(network: nn.Module) -> State:
    return {name: weight.detach().cpu().numpy().copy() for name, weight in network.state_dict().items()}


def restore(build: Callable[[], nn.Module], state: State) -> nn.Module:
    """The trained network, in eval mode."""
    # Building draws weights, and must not move the caller's generator.
    with ONE_AT_A_TIME, torch.random.fork_rng(devices=[]):
        network = build()
    network.load_state_dict({name: torch.tensor(weight) for name, weight in state["weights"].items()})
    return network.eval().requires_grad_(False)
