"""The BDI paper's protocol, which uses the future. Nothing else in freight does."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from freight.core.contract.errors import InputError
from freight.core.contract.frequency import DAY, Frequency
from freight.core.contract.stages import Decomposer
from freight.core.contract.views import Floats
from freight.core.engine.modes import rolling_modes, with_chosen_settings
from freight.core.history.history import History
from freight.core.history.series import Series
from freight.core.spec.keys import Spec


def interpolated(history: History) -> History:
    """With every calendar day filled linearly, so that a Saturday holds part of Monday's value."""
    target = history.target
    if target.frequency is not Frequency.DAILY:
        raise InputError(
            f"only a daily series can be interpolated, and this is {target.frequency}.", "backtest.hindsight"
        )
    days = np.arange(target.dates[0], target.dates[-1] + DAY)
    values = np.interp(days.astype(np.int64), target.dates.astype(np.int64), target.latest_release)
    filled = Series(target.name, target.frequency, days, history.cutoff.on(days), values, calendar=target.calendar)
    return replace(history, target=filled)


def decomposed(decomposer: Decomposer, target: Series) -> tuple[Decomposer, Floats]:
    """Windows cut from one decomposition of the whole sample, test span and all."""
    whole = decomposer.model_copy(update={"window": len(target)})
    whole = with_chosen_settings(whole, target, range(len(target) - 1, len(target)))
    windows = sliding_window_view(rolling_modes(whole, target)[0], decomposer.window, axis=1)
    return whole.model_copy(update={"window": decomposer.window}), windows.transpose(1, 0, 2)


def hindsight_note(spec: Spec) -> str:
    """What every output of the spec must say; nothing, if it is honest."""
    kinds = ", ".join(sorted(set(spec.backtest.hindsight)))
    return f"used the future ({kinds})" if kinds else ""
