"""The one Lightning loop, which trains every network: forecasters and text scorers alike."""

import logging
import math
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Literal

import pytorch_lightning as pl
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from pytorch_lightning.callbacks import EarlyStopping
from pytorch_lightning.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from torch import Tensor, nn
from torch.utils.data import DataLoader

from freight.core import Settings, State, progress
from freight.plugins.devices import deterministic_kernels, device

Batch = Sequence[Tensor]  # the network's inputs, and last what it should put out
Loss = Callable[[Tensor, Tensor], Tensor]

_ONE_AT_A_TIME = threading.RLock()  # torch has one generator for all threads.


class Training(Settings):
    """The settings that every trained network has."""

    epochs: PositiveInt = Field(50, description="The most passes over the training examples.")
    batch_size: PositiveInt = Field(16, description="Examples in one step.")
    learning_rate: PositiveFloat = Field(1e-3, description="Adam's, at its highest.")
    weight_decay: NonNegativeFloat = Field(0, description="Above 0, Adam becomes AdamW.")
    patience: PositiveInt = Field(8, description="Epochs without a better validation loss before it stops.")
    schedule: Literal["plateau", "linear"] = Field(
        "plateau", description="Halve the rate when validation stalls, or warm up and fall to zero."
    )


class _Loop(pl.LightningModule):
    def __init__(self, network: nn.Module, loss: Loss, settings: Training, task: str) -> None:
        super().__init__()
        self.network, self.loss, self.settings, self.task = network, loss, settings, task
        self.curves: dict[str, list[float]] = {"training": [], "validation": []}
        self.totals = dict.fromkeys(self.curves, (0.0, 0))
        self.best: State = {}

    @cached_property
    def steps(self) -> int:
        return int(self.trainer.estimated_stepping_batches)

    def _step(self, batch: Batch, curve: str) -> Tensor:
        loss = self.loss(self.network(*batch[:-1]), batch[-1])
        total, count = self.totals[curve]
        self.totals[curve] = total + loss.item() * len(batch[-1]), count + len(batch[-1])
        return loss

    def training_step(self, batch: Batch) -> Tensor:
        progress(self.task, self.global_step, self.steps)
        return self._step(batch, "training")

    def validation_step(self, batch: Batch) -> None:
        self._step(batch, "validation")

    def on_validation_epoch_end(self) -> None:
        losses = {curve: total / count for curve, (total, count) in self.totals.items()}
        if not all(map(math.isfinite, losses.values())):
            raise FloatingPointError("the training diverged. Lower learning_rate.")
        if losses["validation"] < min(self.curves["validation"], default=math.inf):
            self.best = {"weights": weights_of(self.network), "training_loss": losses["training"]}
        for curve, loss in losses.items():
            self.curves[curve].append(loss)
            self.totals[curve] = 0.0, 0
        self.log("validation", losses["validation"])

    def configure_optimizers(self) -> Any:
        settings = self.settings
        learned = [weight for weight in self.network.parameters() if weight.requires_grad]
        optimizer = torch.optim.AdamW(learned, settings.learning_rate, weight_decay=settings.weight_decay, fused=True)
        schedule: dict[str, Any]
        if settings.schedule == "plateau":
            halving = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.5, patience=3)
            schedule = {"scheduler": halving, "monitor": "validation"}
        else:
            steps = self.steps
            ramp = torch.optim.lr_scheduler.LambdaLR(
                optimizer, lambda step: min(1, (step + 1) / (0.1 * steps), (steps - step) / (0.9 * steps))
            )
            schedule = {"scheduler": ramp, "interval": "step"}
        return {"optimizer": optimizer, "lr_scheduler": schedule}


def train(
    build: Callable[[], nn.Module],
    loss: Loss,
    training: DataLoader[Any],
    validation: DataLoader[Any],
    settings: Training,
    seed: int,
    task: str,
) -> State:
    """Build a network and train it. The state has its best epoch's "weights", and the loss "curves"."""
    with (
        _ONE_AT_A_TIME,
        torch.random.fork_rng(devices=range(torch.cuda.device_count())),
        deterministic_kernels(),
        _quietly(),
    ):
        torch.manual_seed(seed)
        loop = _Loop(build().train(), loss, settings, task)
        trainer = pl.Trainer(
            accelerator=device().type,
            devices=1,
            max_epochs=settings.epochs,
            callbacks=[EarlyStopping("validation", patience=settings.patience)],
            plugins=[LightningEnvironment()],  # One process, even inside a SLURM or MPI job.
            num_sanity_val_steps=0,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        with _usual_signals(trainer):
            trainer.fit(loop, training, validation)
    progress(task, 1, 1)
    return {**loop.best, "curves": loop.curves}


def weights_of(network: nn.Module) -> State:
    return {name: weight.detach().cpu().numpy().copy() for name, weight in network.state_dict().items()}


def restore(build: Callable[[], nn.Module], state: State) -> nn.Module:
    """The trained network, in eval mode."""
    # Building draws weights, and must not move the caller's generator.
    with _ONE_AT_A_TIME, torch.random.fork_rng(devices=[]):
        network = build()
    network.load_state_dict({name: torch.tensor(weight) for name, weight in state["weights"].items()})
    return network.eval().requires_grad_(False)


@contextmanager
def _usual_signals(trainer: pl.Trainer) -> Iterator[None]:
    """Let a signal do during training just what it does at any other time. Lightning has no setting for this."""
    # Lightning's own handler would turn SIGTERM into an exit with 0.
    trainer._signal_connector.register_signal_handlers = lambda: None  # type: ignore[method-assign]
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        yield
    except SystemExit as stop:
        # Lightning answers a KeyboardInterrupt by ignoring SIGINT from then on, and exiting with 1.
        if isinstance(stop.__context__, KeyboardInterrupt):
            signal.signal(signal.SIGINT, on_interrupt)
            raise stop.__context__ from None
        raise


@contextmanager
def _quietly() -> Iterator[None]:
    """Without Lightning's tips, device lines and advice on worker processes."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
