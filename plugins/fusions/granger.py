"""The weighted lagged sentiment of section 3.2.1 of the BDI paper."""

from dataclasses import replace
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field, PositiveInt
from statsmodels.regression.linear_model import OLS

from freight.core import Examples, Floats, Fusion, State, Window, notice


class Granger(Fusion):
    """Tests whether each lag of a signal predicts a component's next change, beyond its own past changes.

    The significant lags make one channel for that component, each weighted by −log p.
    """

    most_groups = 3

    max_lag: PositiveInt = Field(21, description="Lag 1 is the signal one period before the change.")
    own_lags: PositiveInt = Field(5, description="The component's own changes in each test.")
    level: float = Field(0.05, gt=0, le=1, description="The p-value that a lag must fall below.")

    @property
    def delay(self) -> int:
        return self.max_lag - 1

    def fit(self, examples: Examples) -> State:
        span, tests, channels = examples.span, [], []
        for (group, components), (name, signal) in product(span.groups.items(), span.signals.items()):
            for place, component in enumerate(components.T):
                p_values = self.p_values(component, signal)
                tests.append({"group": group, "component": place, "signal": name, "p_values": p_values})
                if (weights := self._weights(p_values)).any():
                    channels.append({"group": group, "signal": name, "weights": weights})
        if not channels:
            notice(f"No signal had a significant lag for {span.series} by {span.dates[-1]}, so granger's fit has none.")
        return {"channels": channels, "tests": tests}

    def _weights(self, p_values: Floats) -> Floats:
        weights = np.where(p_values < self.level, -np.log(p_values.clip(1e-300)), 0)
        return weights / (weights.sum() or 1)

    def describe(self, state: State) -> str:
        """Components are numbered within their group. A state that was saved without its tests has nothing to say."""
        lines = []
        for test in state.get("tests", ()):
            p_values, weights = test["p_values"], self._weights(test["p_values"])
            component = f"component {test['component'] + 1}"
            if test["group"] != "all":
                component = f"the {test['group']} group's {component}"
            lags = [f"lag {k + 1} (p = {p_values[k]:.2g}, weight {weights[k]:.2f})" for k in np.flatnonzero(weights)]
            lags = lags or [f"none; the best is lag {p_values.argmin() + 1} (p = {p_values.min():.2g})"]
            lines.append(f"{test['signal']} on {component}:")
            lines += [f"  {', '.join(lags[first : first + 3])}" for first in range(0, len(lags), 3)]
        heading = f"Of lags 1 to {self.max_lag}, those with p under {self.level:g}, unadjusted for the number of tests:"
        return "\n".join([heading, *lines]) if lines else ""

    def p_values(self, component: Floats, signal: Floats) -> Floats:
        """For lags 1 to max_lag. Errors are robust to changing volatility."""
        length = max(self.max_lag, self.own_lags + 1) + 1
        p_values = np.ones(self.max_lag)
        if len(component) < length + 3 * self.own_lags or not np.ptp(component):
            return p_values
        changes = np.diff(sliding_window_view(component / component.std(), length))
        past_changes = np.column_stack([np.ones(len(changes)), changes[:, -1 - self.own_lags : -1]])
        for place, lagged in enumerate(sliding_window_view(signal, length).T[-2::-1][: self.max_lag]):
            if np.ptp(lagged):
                regressors = np.column_stack([past_changes, (lagged - lagged.mean()) / lagged.std()])
                p_values[place] = OLS(changes[:, -1], regressors).fit(cov_type="HC1").pvalues[-1]
        return np.nan_to_num(p_values, nan=1)

    def fuse(self, state: State, window: Window) -> Window:
        groups = dict(window.groups)
        for channel in state["channels"]:
            mixed = np.convolve(window.signals[channel["signal"]], channel["weights"])[: len(window.target)]
            groups[channel["group"]] = np.column_stack([groups[channel["group"]], mixed])
        return replace(window, groups=groups, signals={})
