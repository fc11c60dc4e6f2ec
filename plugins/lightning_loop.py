"""The one Lightning loop, which trains every network: forecasters and text scorers alike."""

import logging
import math
import signal
import warnings
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import EarlyStopping
from pytorch_lightning.loggers import Logger
from pytorch_lightning.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR, ReduceLROnPlateau
from torch.utils.data import DataLoader

from freight.core import State, progress
from freight.plugins.devices import deterministic_kernels, device
from freight.plugins.loggers import opened
from freight.plugins.training import ONE_AT_A_TIME, Batch, Lesson, weights_of

STEPS_BETWEEN_LOGS = 50


class _Loop(pl.LightningModule):
    """What a training and a retraining share."""

    def __init__(self, lesson: Lesson, batches: int, watcher: Logger | None) -> None:
        super().__init__()
        self.network, self.lesson, self.batches, self.watcher = lesson.build().train(), lesson, batches, watcher
        self.totals: dict[str, tuple[float, int]] = {}
        self.rates: list[float] = []  # at the start of each epoch

    def step(self, batch: Batch, curve: str) -> Tensor:
        loss = self.lesson.loss(self.network(*batch[:-1]), batch[-1])
        total, count = self.totals.get(curve, (0.0, 0))
        self.totals[curve] = total + loss.item() * len(batch[-1]), count + len(batch[-1])
        return loss

    def on_train_epoch_start(self) -> None:
        self.totals = {}
        self.rates.append(float(self.trainer.optimizers[0].param_groups[0]["lr"]))

    def training_step(self, batch: Batch) -> Tensor:
        progress(self.lesson.task, self.global_step, self.batches * (self.trainer.max_epochs or 1))
        loss = self.step(batch, "training")
        if self.watcher and self.global_step % STEPS_BETWEEN_LOGS == 0:
            self.watcher.log_metrics({"batch_loss": loss.item()}, self.global_step)
        return loss

    def finish_epoch(self) -> dict[str, float]:
        """Log the epoch's mean losses, and return them."""
        losses = {curve: total / count for curve, (total, count) in self.totals.items()}
        if self.watcher:
            row = {"epoch": len(self.rates), "learning_rate": self.rates[-1]}
            self.watcher.log_metrics(row | {f"{curve}_loss": loss for curve, loss in losses.items()}, self.global_step)
            self.watcher.save()
        if not all(map(math.isfinite, losses.values())):
            raise FloatingPointError("the training diverged. Lower learning_rate.")
        return losses

    @abstractmethod
    def plateau_schedule(self, optimizer: torch.optim.Optimizer) -> dict[str, Any]:
        """Lightning's description of the scheduler for `schedule: plateau`."""

    def configure_optimizers(self) -> Any:
        settings = self.lesson.settings
        learned = [weight for weight in self.network.parameters() if weight.requires_grad]
        optimizer = torch.optim.AdamW(learned, settings.learning_rate, weight_decay=settings.weight_decay, fused=True)
        if settings.schedule == "plateau":
            return {"optimizer": optimizer, "lr_scheduler": self.plateau_schedule(optimizer)}
        steps = self.batches * settings.epochs
        ramp = LambdaLR(optimizer, lambda step: min(1, (step + 1) / (0.1 * steps), (steps - step) / (0.9 * steps)))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": ramp, "interval": "step"}}


class _Validated(_Loop):
    """Keeps the epoch with the lowest validation loss, and stops when that no longer falls."""

    def __init__(self, lesson: Lesson, batches: int, watcher: Logger | None) -> None:
        super().__init__(lesson, batches, watcher)
        self.curves: dict[str, list[float]] = {"training": [], "validation": []}
        self.best: State = {}

    def validation_step(self, batch: Batch) -> None:
        self.step(batch, "validation")

    def on_validation_epoch_end(self) -> None:
        losses = self.finish_epoch()
        if losses["validation"] < min(self.curves["validation"], default=math.inf):
            self.best = {"weights": weights_of(self.network), "training_loss": losses["training"]}
            self.best["rates"] = self.rates.copy()
        for curve, loss in losses.items():
            self.curves[curve].append(loss)
        self.log("validation", losses["validation"])

    def configure_callbacks(self) -> EarlyStopping:
        return EarlyStopping("validation", patience=self.lesson.settings.patience)

    def plateau_schedule(self, optimizer: torch.optim.Optimizer) -> dict[str, Any]:
        return {"scheduler": ReduceLROnPlateau(optimizer, factor=0.5, patience=3), "monitor": "validation"}


class _Replayed(_Loop):
    """Has no validation, and so takes each epoch's learning rate from a training that had."""

    def __init__(self, lesson: Lesson, batches: int, watcher: Logger | None, rates: Sequence[float]) -> None:
        super().__init__(lesson, batches, watcher)
        self.shares = [rate / lesson.settings.learning_rate for rate in rates]

    def on_train_epoch_end(self) -> None:
        self.last_loss = self.finish_epoch()["training"]

    def plateau_schedule(self, optimizer: torch.optim.Optimizer) -> dict[str, Any]:
        return {"scheduler": LambdaLR(optimizer, lambda epoch: self.shares[min(epoch, len(self.shares) - 1)])}


def train(lesson: Lesson, training: DataLoader[Any], validation: DataLoader[Any]) -> State:
    """Build the network and train it.

    The state has its best epoch's "weights", the learning "rates" of the epochs up to it, and the loss "curves".
    """
    with _prepared(lesson, f"seed_{lesson.seed}") as watcher:
        loop = _Validated(lesson, len(training), watcher)
        _fit(loop, lesson.settings.epochs, training, validation)
    return {**loop.best, "curves": loop.curves}


def retrain(lesson: Lesson, examples: DataLoader[Any], trained: State) -> State:
    """Start again from the same first weights, on other examples, for as many epochs as were best in `trained`."""
    with _prepared(lesson, f"seed_{lesson.seed}_retrained") as watcher:
        loop = _Replayed(lesson, len(examples), watcher, trained["rates"])
        _fit(loop, len(trained["rates"]), examples)
    return trained | {"weights": weights_of(loop.network), "training_loss": loop.last_loss}


@contextmanager
def _prepared(lesson: Lesson, name: str) -> Iterator[Logger | None]:
    """Seed torch for the length of a block, and open the log of that name."""
    settings = lesson.settings
    logged = settings.model_dump(mode="json") | {"seed": lesson.seed, "device": device().type}
    with (
        ONE_AT_A_TIME,
        torch.random.fork_rng(devices=range(torch.cuda.device_count())),
        deterministic_kernels(),
        _quietly(),
        opened(settings.logger, (settings.use, *lesson.place, name), logged) as watcher,
    ):
        torch.manual_seed(lesson.seed)
        yield watcher
    progress(lesson.task, 1, 1)


def _fit(loop: _Loop, epochs: int, training: DataLoader[Any], validation: DataLoader[Any] | None = None) -> None:
    trainer = pl.Trainer(
        accelerator=device().type,
        devices=1,
        max_epochs=epochs,
        plugins=[LightningEnvironment()],  # One process, even inside a SLURM or MPI job.
        num_sanity_val_steps=0,
        logger=False,  # The loop writes to its logger itself, one row for both of an epoch's losses.
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    with _usual_signals(trainer):
        trainer.fit(loop, training, validation)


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
