"""The BDI paper's protocol, which uses the future. Nothing else in freight does."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from freight.core.contract.errors import InputError
from freight.core.contract.stages import Decomposer
from freight.core.contract.views import Floats
from freight.core.engine.modes import rolling_modes, settle
from freight.core.history.series import Series
from freight.core.sources.read import Data
from freight.core.spec.keys import Spec


def interpolated(data: Data) -> Data:
    """With every calendar day filled linearly, so that a Saturday holds part of Monday's value."""
    target = data.target
    if target.frequency != "daily":
        raise InputError(
            f"only a daily series can be interpolated, and this is {target.frequency}.", "backtest.hindsight"
        )
    days = np.arange(target.dates[0], target.dates[-1] + 1)
    values = np.interp(days.astype(np.int64), target.dates.astype(np.int64), target.values)
    return replace(data, target=replace(target, dates=days, values=values, leaps=()))


def decomposed(decomposer: Decomposer, target: Series) -> tuple[Decomposer, Floats]:
    """Windows cut from one decomposition of the whole sample, test span and all."""
    whole = settle(decomposer.model_copy(update={"window": len(target)}), target, len(target) - 1)
    windows = sliding_window_view(rolling_modes(whole, target)[0], decomposer.window, axis=1)
    return whole.model_copy(update={"window": decomposer.window}), windows.transpose(1, 0, 2)


def confession(spec: Spec) -> str:
    """What every output of the spec must say; nothing, if it is honest."""
    kinds = ", ".join(sorted(set(spec.backtest.hindsight)))
    return f"used the future ({kinds})" if kinds else ""


def marked(table: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    return table.assign(hindsight=confession(spec)) if spec.backtest.hindsight else table
