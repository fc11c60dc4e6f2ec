"""Amazon's pretrained Chronos models, zero-shot."""

import inspect
from collections.abc import Callable

import torch
from pydantic import Field

from freight.core import Examples, Floats, Forecaster, InputError, ModelName, Prediction, State, Window, extra_hint
from freight.plugins import hub
from freight.plugins.devices import deterministic_kernels, device

try:
    from chronos import BaseChronosPipeline
except ImportError as error:
    raise ImportError(f"it needs the package chronos-forecasting. {extra_hint('chronos')}") from error

PROBABILITIES = (0.1, 0.3, 0.5, 0.7, 0.9)  # Every generation of Chronos was trained on these.


class Chronos(Forecaster):
    """Forecasts its median and its own quantiles. Its pretraining on other data may have included the test years."""

    takes_gpu = True

    model: ModelName = Field("amazon/chronos-2", description="A Chronos model on the hub, or a folder.")
    context: int = Field(1024, ge=8, description="The most periods that it reads.")

    @property
    def history(self) -> int:
        return 8

    @property
    def reach(self) -> int:
        return self.context

    @property
    def reads(self) -> frozenset[str]:
        return frozenset({"signals"})

    def revision(self) -> str:
        return hub.revision(self.model, hub.FORECASTER)

    def fit(self, examples: Examples) -> State:
        return {"revision": self.revision()}

    def bind(self, state: State) -> Callable[[Window], Floats]:
        if self.revision() != state["revision"]:
            raise InputError(f'"{self.model}" has changed since this was fitted. Run the spec again.')
        with hub.loading(self.model, hub.FORECASTER):
            pipeline = BaseChronosPipeline.from_pretrained(
                self.model, device_map=device().type, trust_remote_code=False, weights_only=True
            )
        # No attribute says whether a pipeline reads covariates, but those that do also take their future values.
        reads_signals = "future_df" in inspect.signature(pipeline.predict_df).parameters

        def predict(window: Window) -> Floats:
            target = torch.tensor(window.target)
            signals = {name: torch.tensor(signal) for name, signal in window.signals.items()}
            if signals and not reads_signals:
                raise InputError(
                    f'"{self.model}" reads no signals. Remove them, or use Chronos-2 or later.', "model.forecaster"
                )
            task = {"target": target, "past_covariates": signals} if signals else target
            with torch.random.fork_rng(devices=range(torch.cuda.device_count())), deterministic_kernels():
                torch.manual_seed(0)  # The first generation of Chronos samples.
                found, _ = pipeline.predict_quantiles([task], len(window.future), quantile_levels=list(PROBABILITIES))
            by_probability = found[0].double().numpy().reshape(len(window.future), -1).T
            quantiles = dict(zip(PROBABILITIES, by_probability, strict=True))
            median = quantiles.pop(0.5)  # The model's quantiles may cross it.
            sides = {
                key: quantile.clip(max=median) if key < 0.5 else quantile.clip(min=median)
                for key, quantile in quantiles.items()
            }
            return Prediction(median, sides)

        return predict

    def predict(self, state: State, window: Window) -> Floats:
        return self.bind(state)(window)
