"""Models that were stored when `auto` blended several members. They are linear in the same features."""

import numpy as np

from freight.core import State
from freight.plugins.forecasters.auto.features import TEMPOS


def migrated(state: State) -> State:
    """The state in today's form. Its points stay the same."""
    if "members" not in state["differences"]:
        return state
    tempo, horizon = TEMPOS[state["setting"]["tempo"]], len(state["differences"]["weights"])
    setting = {"ahead": {}, "gap_steps": [min(lag, horizon) for lag in tempo.edges[1:]]} | state["setting"]
    setting["other_targets"] = "other targets" in state["differences"]["members"]
    # The harmonics stood in bands, each with its sines before its cosines.
    bands = np.searchsorted(
        (1, 2) if tempo.year == 4 else (2, 4) if tempo.year == 12 else (4, 8), 1 + np.arange(tempo.harmonics)
    )
    start = len(tempo.edges) - 1 + len(tempo.means)
    order = np.arange(len(state["differences"]["limit"]))
    order[start : start + 2 * tempo.harmonics] = start + np.tile(bands, 2).argsort(kind="stable").argsort()

    def summed(blend: State, model: State) -> State:
        weights, members = blend["weights"].T, blend["coefficients"].shape[2]
        return {
            "coefficients": blend["coefficients"].sum(axis=2)[order],
            "ahead_factors": weights[members:],
            "factors": dict(zip(model["members"], weights, strict=True)),
        }

    def of(model: State) -> State:
        today = summed(model, model) | {"limit": model["limit"][order], "effects": model.get("effects", [])}
        if quoted := model.get("quoted"):
            today["quoted"] = summed(quoted, model) | {"kept": np.ones(horizon), "curve": quoted["curve"]}
        return today | {"levels": np.zeros((2, 1))}

    return {"setting": setting} | {name: of(state[name]) for name in ("differences", "logs") if name in state}
