"""LightGBM's and XGBoost's regressors, which are kept in their own formats, since skops will not vouch for them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from freight.core import Floats, State


@dataclass(frozen=True)
class Booster:
    package: str
    defaults: Mapping[str, Any]  # for one thread, and silence
    dump: Callable[[Any], bytes]
    load: Callable[[Any, bytes], Callable[[Floats], Floats]]  # given the package, to a function that predicts

    def library(self) -> Any:
        try:
            return import_module(self.package)
        except ImportError as error:
            raise ValueError(
                f"it needs the package {self.package}. Install it with `pip install {self.package}`"
            ) from error

    def saved(self, regressor: Any) -> State:
        return {"model": np.frombuffer(self.dump(regressor), np.uint8)}

    def restored(self, saved: State) -> Callable[[Floats], Floats]:
        return self.load(self.library(), saved["model"].tobytes())


def _load_lightgbm(lightgbm: Any, model: bytes) -> Callable[[Floats], Floats]:
    booster = lightgbm.Booster(model_str=model.decode())
    return lambda rows: np.asarray(booster.predict(rows, num_threads=1))


def _load_xgboost(xgboost: Any, model: bytes) -> Callable[[Floats], Floats]:
    regressor = xgboost.XGBRegressor(n_jobs=1)
    regressor.load_model(bytearray(model))
    if regressor.booster == "gblinear":  # It alone cannot predict in place.
        return lambda rows: np.asarray(regressor.predict(rows))
    booster = regressor.get_booster()  # For one row, the regressor's checks take longer than the trees.
    return lambda rows: np.asarray(booster.inplace_predict(rows, validate_features=False))


BOOSTERS = {
    "LGBMRegressor": Booster(
        "lightgbm",
        # Left alone, it times two ways to build its histograms, and takes the quicker.
        {"n_jobs": 1, "verbose": -1, "deterministic": True, "force_col_wise": True},
        lambda regressor: regressor.booster_.model_to_string().encode(),
        _load_lightgbm,
    ),
    "XGBRegressor": Booster(
        "xgboost", {"n_jobs": 1}, lambda regressor: bytes(regressor.get_booster().save_raw("ubj")), _load_xgboost
    ),
}
