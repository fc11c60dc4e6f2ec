"""neuralforecast's models as a freight plugin. The state is their weights, as arrays."""

import inspect
import logging
import os
import random
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from neuralforecast import models
from neuralforecast.tsdataset import TimeSeriesDataset
from pydantic import Field, JsonValue, ValidationInfo, field_validator

from freight.core import Examples, Floats, Forecaster, State, Window, suggest

# HINT reconciles the forecasts of a hierarchy, and TimeLLM downloads a language model.
NAMES = sorted(set(models.__all__) - {"HINT", "TimeLLM"})
SET_HERE = {"h", "input_size", "n_series", "random_seed", "loss", "hist_exog_list", "futr_exog_list", "stat_exog_list"}
TRAINER = {"accelerator": "cpu", "logger": False, "enable_progress_bar": False, "enable_model_summary": False}


class Neuralforecast(Forecaster):
    """Trained by neuralforecast on the training span. A model that takes past covariates is given the signals."""

    model: str = Field("NHITS", description="A class in neuralforecast.models, such as PatchTST, NHITS or TFT.")
    lookback: int = Field(64, ge=2, description="Periods that it reads.")
    params: dict[str, JsonValue] = Field(default_factory=dict, description="Its parameters, such as {max_steps: 200}.")

    @field_validator("model")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in NAMES:
            raise ValueError(f'neuralforecast has no model "{name}" that can be used here. {suggest(name, NAMES)}')
        return name

    @field_validator("params")
    @classmethod
    def _accepted(cls, params: dict[str, JsonValue], info: ValidationInfo) -> dict[str, JsonValue]:
        if name := info.data.get("model"):  # Or else that has an error of its own.
            known = inspect.signature(getattr(models, name)).parameters.keys() - SET_HERE
            for key in params.keys() - known:
                raise ValueError(f'{name} has no parameter "{key}" that can be set. {suggest(key, known)}')
        return params

    @property
    def history(self) -> int:
        return self.lookback + 1  # A recurrent model reads one more.

    @property
    def reads(self) -> frozenset[str]:
        return frozenset({"signals"} if getattr(models, self.model).EXOGENOUS_HIST else ())

    def fewest_examples(self, horizon: int) -> int:
        return horizon + 10

    def fit(self, examples: Examples) -> State:
        signals = list(examples.span.signals) if self.reads else []
        state: State = {"horizon": examples.horizon, "seed": examples.seed, "signals": signals}
        stops_early = self.params.get("early_stop_patience_steps", -1) != -1
        held_out = max(examples.horizon, len(examples.windows) // 7) if stops_early else 0
        with _contained():
            network = self._network(state)
            network.fit(_dataset(examples.span, signals), val_size=held_out)
        return state | {"weights": {name: tensor.numpy() for name, tensor in _real_weights(network).items()}}

    def bind(self, state: State) -> Callable[[Window], Floats]:
        with _contained():
            network = self._network(state)
        for name, tensor in _real_weights(network).items():
            tensor.copy_(torch.tensor(state["weights"][name]))
        network.set_test_size(state["horizon"])

        def predict(window: Window) -> Floats:
            with _contained():
                found = network.predict(_dataset(window, state["signals"], state["horizon"]))
            return np.asarray(found, dtype=float)[:, 0]  # A model of a distribution gives its mean first.

        return predict

    def predict(self, state: State, window: Window) -> Floats:
        return self.bind(state)(window)

    def _network(self, state: State) -> Any:
        kind = getattr(models, self.model)
        # Most models read raw values unless they are told to scale each window.
        settings = {"scaler_type": "standard", **self.params, **TRAINER, "random_seed": state["seed"]}
        settings |= {"hist_exog_list": _columns(state["signals"])} if state["signals"] else {}
        # The default is one object for every network of that class, and DeepAR's keeps the tensors of its last batch.
        settings["loss"] = deepcopy(inspect.signature(kind).parameters["loss"].default)
        settings |= {"n_series": 1} if kind.MULTIVARIATE else {}
        return kind(h=state["horizon"], input_size=self.lookback, **settings)


def _real_weights(network: Any) -> dict[str, torch.Tensor]:
    """Views of the network's own. A state holds no complex numbers, and FEDformer has some."""
    weights = network.state_dict().items()
    return {name: torch.view_as_real(tensor) if tensor.is_complex() else tensor for name, tensor in weights}


def _columns(signals: list[str]) -> list[str]:
    """A signal may have any name, and neuralforecast gives some a meaning."""
    return [f"signal {place}" for place in range(len(signals))]


def _dataset(window: Window, signals: list[str], steps: int = 0) -> Any:
    """The window, and after it a row of zeros for each step that is to be forecast."""
    values = np.column_stack([window.target, *(window.signals[name] for name in signals)])
    table = pd.DataFrame(np.pad(values, ((0, steps), (0, 0))), columns=["y", *_columns(signals)])
    return TimeSeriesDataset.from_df(table.assign(unique_id=0, ds=range(len(table))))[0]


@contextmanager
def _contained() -> Iterator[None]:
    """neuralforecast seeds every global generator, notes the seed in the environment, and reports on each call."""
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    threads, silenced = torch.get_num_threads(), logging.root.manager.disable
    torch.set_num_threads(1)  # so that results do not depend on the number of cores
    logging.disable(logging.WARNING)
    try:
        with torch.random.fork_rng(devices=[]), patch.dict(os.environ), warnings.catch_warnings(action="ignore"):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
        torch.set_num_threads(threads)
        logging.disable(silenced)
